#include "runtime/host/lsp/imports.h"

#include "compiler/tungsten/front/parse/parse.h"
#include "lib/base/source.h"

CompileOptions import_options(const Project *project) {
    const Globals *globals = project->globals;
    return (CompileOptions){.library_paths = globals->library_paths, .unsaved = globals->unsaved};
}

static bool holds(GPtrArray *paths, const char *path) {
    return g_ptr_array_find_with_equal_func(paths, path, g_str_equal, NULL);
}

static bool imports(Project *project, char *path, const char *module) {
    g_autoptr(Arena) scratch = arena_new();
    g_autoptr(Diagnostics) unreported = diagnostics_new();
    g_autoptr(GPtrArray) imported = g_ptr_array_new_with_free_func(g_free);
    CompileOptions options = import_options(project);
    options.imports = imported;
    g_autoptr(Source) source = source_open(path, options.unsaved, NO_SPAN, unreported);
    if (!source || !strstr(source->text, "import") ||
        !strstr(source->text, path_stem(scratch, module)))
        return false;
    parse_kernel_recovering(scratch, source, &options);
    return holds(imported, module);
}

GPtrArray *chain_of_importers(Project *project) {
    GPtrArray *chain = arena_list(project->arena);
    const GPtrArray *files = files_in(project->arena, project->folder, ".w");
    g_ptr_array_add(chain, (char *)project->path);
    for (guint last = 0; last < chain->len; last++)
        for (guint i = 0; i < files->len && last == chain->len - 1; i++)
            if (!holds(chain, files->pdata[i]) &&
                imports(project, files->pdata[i], chain->pdata[last]))
                g_ptr_array_add(chain, files->pdata[i]);
    return chain;
}

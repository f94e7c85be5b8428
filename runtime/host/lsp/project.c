#include "runtime/host/lsp/project.h"

#include "compiler/paint/language/value.h"
#include "compiler/tungsten/front/parse/parse.h"
#include "lib/base/files.h"
#include "lib/base/source.h"

#include <sys/stat.h>

// A kernel that the first row does not place may be chosen by a later one.
enum { MOST_ROWS_TRIED = 16 };

static int compare_paths(const void *first, const void *second) {
    return strcmp(*(char *const *)first, *(char *const *)second);
}

GPtrArray *files_in(Arena *arena, const char *folder, const char *suffix) {
    GPtrArray *paths = arena_list(arena);
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name = NULL; entries && (name = g_dir_read_name(entries));) {
        if (!g_str_has_suffix(name, suffix)) continue;
        char *path = arena_own(arena, g_build_filename(folder, name, NULL), g_free);
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR)) g_ptr_array_add(paths, path);
    }
    g_ptr_array_sort(paths, compare_paths);
    return paths;
}

const char *path_stem(Arena *arena, const char *path) {
    char *name = arena_own(arena, g_path_get_basename(path), g_free), *dot = strrchr(name, '.');
    if (dot) *dot = '\0';
    return name;
}

const char *color_setting(Arena *arena, unsigned number) {
    return arena_printf(arena, "{.color=%u,.bus=0}", number % COLOR_COUNT);
}

static char *folder_stamp(const char *folder) {
    GString *stamp = g_string_new(NULL);
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name = NULL; entries && (name = g_dir_read_name(entries));) {
        if (!is_source_path(name) && !g_strv_contains(globals_files, name)) continue;
        g_autofree char *path = g_build_filename(folder, name, NULL);
        struct stat file;
        if (stat(path, &file) == 0)
            g_string_append_printf(stamp, "%s/%jd/%jd.%ld/", name, (intmax_t)file.st_size,
                                   (intmax_t)file.st_ctim.tv_sec, file.st_ctim.tv_nsec);
    }
    return g_string_free(stamp, false);
}

bool project_is_outdated(const Project *project) {
    g_autofree char *stamp = folder_stamp(project->folder);
    return !g_str_equal(stamp, project->stamp);
}

// Layouts

static bool is_open_setting(void *globals, const char *name) {
    return globals_leave_open(globals, name);
}

static bool is_same_path(const char *path, const char *canonical) {
    g_autofree char *whole = canonical_path(path);
    return g_str_equal(whole, canonical);
}

// Evaluates a layout, as far as it goes. The arena owns the result.
static Painting *try_layout(Project *project, Arena *arena, const char *path,
                            const Globals *globals) {
    EvaluationObserver observer = {is_open_setting, .context = (void *)globals};
    PaintOptions options = *globals->options;
    options.observer = arena_copy(arena, &observer, sizeof observer);
    Diagnostics *unreported = arena_own(arena, diagnostics_new(), (GDestroyNotify)diagnostics_free);
    Painting *painting = painting_new(arena_copy(arena, &options, sizeof options), unreported);
    arena_own(arena, painting, (GDestroyNotify)painting_free);
    evaluate_layout(painting, path);
    for (guint i = 0; i < painting->layout_files->len; i++) {
        const Source *file = painting->layout_files->pdata[i];
        g_hash_table_add(project->inputs,
                         arena_own(project->arena, canonical_path(file->path), g_free));
    }
    return painting;
}

// bench.paint, the make flow's usual name, comes first.
static GPtrArray *layouts_beside(const Project *project) {
    GPtrArray *paths = files_in(project->arena, project->folder, ".paint");
    for (guint i = 1; i < paths->len; i++)
        if (g_str_has_suffix(paths->pdata[i], "/bench.paint"))
            g_ptr_array_insert(paths, 0, g_ptr_array_remove_index(paths, i));
    return paths;
}

// Of the layouts that include this one, the outermost reads the most files.
static void find_includer(Project *project) {
    GPtrArray *layouts = layouts_beside(project);
    guint most_files = 0;
    for (guint i = 0; i < layouts->len; i++) {
        if (g_str_equal(layouts->pdata[i], project->path)) continue;
        g_autoptr(Arena) scratch = arena_new();
        const GPtrArray *files =
            try_layout(project, scratch, layouts->pdata[i], project->globals)->layout_files;
        for (guint j = 1; j < files->len && files->len > most_files; j++) {
            if (!is_same_path(((const Source *)files->pdata[j])->path, project->path)) continue;
            project->root = layouts->pdata[i];
            most_files = files->len;
        }
    }
}

// Modules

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

// A module may use what its importer has declared, so it can be checked only as part of that. This
// gives the project's path, then a file of its folder that imports it, then one that imports
// that...
static GPtrArray *chain_of_importers(Project *project) {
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

// Kernels

static bool holds_code(const Mark *mark) {
    return (mark->kind == MARK_CODE || mark->kind == MARK_OVERLAY) && mark->instance;
}

static const Mark *find_placement(const FlatLayout *flat, const char *path) {
    const char *refused = NULL; // marks share their paths
    for (guint i = 0; i < flat->marks->len; i++) {
        const Mark *mark = flat_mark(flat, i);
        if (!holds_code(mark) || mark->instance->path == refused) continue;
        if (is_same_path(mark->instance->path, path)) return mark;
        refused = mark->instance->path;
    }
    return NULL;
}

// Colors are numbered only late in painting, and no analysis depends on their numbers.
static void take_arguments(Project *project, Painting *painting, const KernelInstance *instance) {
    for (uint32_t i = 0; i < argument_count(instance); i++) {
        const KernelArgument *argument = &instance->arguments[i];
        const Color *color = argument->color;
        Setting setting = {argument->key, argument->text, argument->span};
        if (color) {
            setting.value = color_setting(
                project->arena, color->pin == UNPINNED ? color->id : (unsigned)color->pin);
            g_hash_table_insert(project->colors, (char *)argument->key,
                                (char *)color_title(painting, color));
        }
        g_array_append_val(project->settings, setting);
    }
}

static void take_placement(Project *project, Painting *painting, const Mark *mark) {
    const KernelInstance *code = NULL, *overlay = NULL;
    bool has_overlays = false;
    for (guint i = 0; i < painting->flat.marks->len; i++) {
        const Mark *other = flat_mark(&painting->flat, i);
        has_overlays |= other->kind == MARK_OVERLAY;
        if (holds_code(other) && other->first == mark->first)
            *(other->kind == MARK_CODE ? &code : &overlay) = other->instance;
    }
    take_arguments(project, painting, code);
    take_arguments(project, painting, overlay);
    project->root = arena_own(project->arena, canonical_path((code ?: overlay)->path), g_free);
    if (code && overlay)
        project->overlay = arena_own(project->arena, canonical_path(overlay->path), g_free);
    // Two kernels may also meet on a PE from different regions, which only later passes find out.
    project->is_complete = project->overlay || !has_overlays;
}

static bool names_any(Arena *arena, const Painting *painting, const GPtrArray *kernels) {
    for (guint i = 0; i < painting->layout_files->len; i++)
        for (guint j = 0; j < kernels->len; j++)
            if (strstr(((const Source *)painting->layout_files->pdata[i])->text,
                       path_stem(arena, kernels->pdata[j])))
                return true;
    return false;
}

// Takes the first of the kernels that the layout places. Sets `*is_named` if it might place one.
static bool try_placing(Project *project, const char *layout, int row, const GPtrArray *kernels,
                        bool *is_named) {
    g_autoptr(Arena) arena = arena_new();
    const Globals *globals =
        row ? globals_read(arena, project->folder, row, project->globals->unsaved)
            : project->globals;
    Painting *painting = try_layout(project, arena, layout, globals);
    if (!names_any(arena, painting, kernels)) return false;
    *is_named = true;
    if (!painting->root) return false;
    flatten_regions(painting); // what it has placed before an error is still of use
    for (guint i = 0; i < kernels->len; i++) {
        const Mark *mark = find_placement(&painting->flat, kernels->pdata[i]);
        if (!mark) continue;
        take_placement(project, painting, mark);
        project->layout = layout;
        project->globals = globals;
        arena_own(project->arena, g_steal_pointer(&arena), (GDestroyNotify)arena_free);
        return true;
    }
    return false;
}

static void find_settings(Project *project) {
    const GPtrArray *kernels = chain_of_importers(project), *layouts = layouts_beside(project);
    project->root = kernels->pdata[kernels->len - 1];
    if (!layouts->len) project->settings = project->globals->settings;
    int rows = CLAMP(project->globals->row_count, 1, MOST_ROWS_TRIED);
    bool is_named = false;
    for (int row = 0; row < rows && (!row || is_named); row++)
        for (guint i = 0; i < layouts->len; i++)
            if (try_placing(project, layouts->pdata[i], row, kernels, &is_named)) return;
}

Project *project_find(const char *path, bool is_layout, GHashTable *unsaved) {
    Arena *arena = arena_new();
    Project *project = ARENA_NEW(arena, Project, 1);
    *project = (Project){.arena = arena,
                         .path = arena_strdup(arena, path),
                         .folder = arena_own(arena, g_path_get_dirname(path), g_free),
                         .inputs = arena_table(arena, g_str_hash, g_str_equal),
                         .settings = arena_array(arena, sizeof(Setting)),
                         .colors = arena_table(arena, g_str_hash, g_str_equal)};
    project->root = project->path;
    project->stamp = arena_own(arena, folder_stamp(project->folder), g_free);
    project->globals = globals_read(arena, project->folder, 0, unsaved);
    for (const char *const *name = globals_files; *name; name++)
        g_hash_table_add(project->inputs,
                         arena_own(arena, g_build_filename(project->folder, *name, NULL), g_free));
    if (is_layout)
        find_includer(project);
    else
        find_settings(project);
    return project;
}

void project_free(Project *project) {
    if (project) arena_free(project->arena);
}

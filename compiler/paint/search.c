// Where kernels and included files are looked for.
#include "compiler/paint/painting.h"
#include "lib/base/files.h"

static void add_folder(GPtrArray *folders, char *folder) {
    if (g_ptr_array_find_with_equal_func(folders, folder, g_str_equal, NULL))
        g_free(folder);
    else
        g_ptr_array_add(folders, folder);
}

// An included file is looked for beside its includer first, as is a standard module's own kernel;
// any other kernel, along `lib=` first.
static GPtrArray *search_path(const Painting *painting, Span wanted_at, bool beside_first) {
    GPtrArray *folders = g_ptr_array_new_with_free_func(g_free);
    if (beside_first) add_folder(folders, g_path_get_dirname(wanted_at.source->path));
    for (const char *const *path = painting->options->library_paths; path && *path; path++)
        add_folder(folders, g_strdup(**path ? *path : "."));
    add_folder(folders, g_path_get_dirname(wanted_at.source->path));
    add_folder(folders, g_strdup("."));
    return folders;
}

static char *find_in(Painting *painting, const char *folder, const char *file) {
    bool as_it_is = g_str_equal(folder, ".") || g_path_is_absolute(file);
    char *path = as_it_is ? g_strdup(file) : g_build_filename(folder, file, NULL);
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR)) return path;
    if (!g_hash_table_contains(painting->misses, path))
        g_hash_table_add(painting->misses, arena_strdup(painting->arena, path));
    g_free(path);
    return NULL;
}

// Tries each file in every folder before the next file, and the standard modules last of all.
static char *find_any(Painting *painting, const GPtrArray *folders, char *const *files) {
    char *path = NULL;
    for (char *const *file = files; *file; file++)
        for (guint i = 0; i < folders->len && !path; i++)
            path = find_in(painting, folders->pdata[i], *file);
    g_autofree char *modules = path ? NULL : data_path("modules");
    for (char *const *file = files; *file && !path; file++)
        path = find_in(painting, modules, *file);
    return path;
}

static void explain_search(Painting *painting, GPtrArray *folders, const char *file) {
    g_autofree char *list = g_strjoinv(", ", (char **)list_strings(folders));
    diag_note(painting->diagnostics, NO_SPAN, "looked in %s and the standard modules", list);
    Suggestion suggestion = {.wanted = file};
    for (guint i = 0; i < folders->len; i++) {
        g_autoptr(GDir) folder = g_dir_open(folders->pdata[i], 0, NULL);
        for (const char *name = NULL; folder && (name = g_dir_read_name(folder));)
            suggestion_offer(&suggestion, arena_strdup(painting->arena, name));
    }
    diag_suggest(painting->diagnostics, &suggestion);
}

char *find_include(Painting *painting, const char *name, Span wanted_at) {
    g_autoptr(GPtrArray) folders = search_path(painting, wanted_at, true);
    char *path = find_any(painting, folders, (char *[]){(char *)name, NULL});
    if (path) return path;
    diag_error(painting->diagnostics, wanted_at, "cannot find %s", name);
    explain_search(painting, folders, name);
    return NULL;
}

char *find_kernel(Painting *painting, const char *name, Span wanted_at) {
    g_autoptr(GPtrArray) folders = search_path(painting, wanted_at, wanted_at.source->is_standard);
    g_autofree char *tungsten = g_strconcat(name, ".w", NULL);
    g_autofree char *yeti = g_strconcat(name, ".yeti", NULL);
    char *path = find_any(painting, folders,
                          painting->options->prefer_yeti ? (char *[]){yeti, tungsten, NULL}
                                                         : (char *[]){tungsten, yeti, NULL});
    if (path) return path;
    diag_error(painting->diagnostics, wanted_at, "cannot find the kernel %s or %s", tungsten, yeti);
    if (is_kernel_path(name))
        diag_hint(painting->diagnostics, "name the kernel without its suffix");
    else
        explain_search(painting, folders, tungsten);
    return NULL;
}

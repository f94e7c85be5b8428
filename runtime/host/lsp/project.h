// How a file takes part in the project around it: what imports or includes it, which layout places
// it, and with what settings.
#pragma once

#include "runtime/host/lsp/globals.h"

typedef struct Project {
    Arena *arena;
    const char *path, *folder;
    const Globals *globals;
    GHashTable *inputs; // the set of the paths that were read to find this out
    const char *stamp;  // of the folder's files, as they were then

    const char *root;    // the file that is built: this one, or one that takes it in
    const char *overlay; // a kernel that codeunion puts over the root, or NULL

    // For a kernel. With no layout in the folder, its settings are the globals.
    const char *layout; // that places it, or NULL
    GArray *settings;   // of Setting
    bool is_complete;   // they are exactly what a build would give it
    GHashTable *colors; // a socket's name to what the layout calls its color
} Project;

// `path` is canonical, and `unsaved` is for source_open.
Project *project_find(const char *path, bool is_layout, GHashTable *unsaved);
void project_free(Project *project);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Project, project_free)

// Whether a file of its folder has changed on disk since.
bool project_is_outdated(const Project *project);

// What any compilation in the project needs to find its modules.
CompileOptions import_options(const Project *project);

// The paths of the files in a folder that have this suffix, sorted.
GPtrArray *files_in(Arena *arena, const char *folder, const char *suffix);

// A file's name, without its folder and its suffix.
const char *path_stem(Arena *arena, const char *path);

// A socket's setting, where the number of its color makes no difference.
const char *color_setting(Arena *arena, unsigned number);

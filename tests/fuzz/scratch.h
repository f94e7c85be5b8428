// An empty working folder, for a target whose reader takes files.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

typedef struct Scratch {
    char *home, *folder;
} Scratch;

static inline Scratch scratch_enter(void) {
    Scratch scratch = {g_get_current_dir(), g_dir_make_tmp("fuzz-XXXXXX", NULL)};
    g_assert(chdir(scratch.folder) == 0);
    return scratch;
}

static inline void scratch_leave(Scratch *scratch) {
    g_autoptr(GDir) entries = g_dir_open(".", 0, NULL);
    for (const char *name; (name = g_dir_read_name(entries));) unlink(name);
    g_assert(chdir(scratch->home) == 0 && rmdir(scratch->folder) == 0);
    g_free(scratch->home);
    g_free(scratch->folder);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Scratch, scratch_leave)

// With a size of -1, the data is a string.
static inline void put_file(const char *path, const void *data, gssize size) {
    g_assert(g_file_set_contents_full(path, data, size, G_FILE_SET_CONTENTS_NONE, 0666, NULL));
}

// Whether a source could name a file that is neither in its folder nor a standard module.
static inline bool may_leave_folder(const uint8_t *text, size_t size) {
    return memmem(text, size, "\"/", 2) || memmem(text, size, "..", 2);
}

// A test can run in an empty folder of its own, with the kernel k.w in it.
#pragma once

#include "lib/base/files.h"
#include "tests/unit/unit.h"

#include <ftw.h>
#include <stdio.h>
#include <unistd.h>

static inline void put_file(const char *path, const char *text) {
    g_autofree char *folder = g_path_get_dirname(path);
    ck_assert_int_eq(g_mkdir_with_parents(folder, 0777), 0);
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    ck_assert(file_write(path, text, strlen(text), diagnostics));
}

static inline void enter_scratch_folder(void) {
    g_autofree char *folder = g_dir_make_tmp("paint-XXXXXX", NULL);
    ck_assert_int_eq(chdir(folder), 0);
    put_file("k.w", "xp param ID = 0;\nxp v[n=1] = {ID};\n");
}

static inline int remove_entry(const char *path, const struct stat *status, int kind,
                               struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static inline void leave_scratch_folder(void) {
    g_autofree char *folder = g_get_current_dir();
    ck_assert_int_eq(chdir("/"), 0);
    nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

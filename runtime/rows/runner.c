#include "runtime/rows/runner.h"

#include "lib/base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <spawn.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define RESULTS "status"
#define RESULT_SUFFIX ".result"
// Only a folder that holds this file is ours to empty: test-data may be the user's.
#define MARK ".test-row"

enum { TAIL_LINES = 25, TAIL_BYTES = 8192, OPEN_FOLDERS = 16 };

static bool fail_on(const char *action, const char *path, Diagnostics *diagnostics) {
    return diag_error(diagnostics, NO_SPAN, "cannot %s %s: %s", action, path, g_strerror(errno));
}

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status,
                        G_GNUC_UNUSED int kind, G_GNUC_UNUSED struct FTW *place) {
    return remove(path);
}

static bool remove_tree(const char *path, Diagnostics *diagnostics) {
    return nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT) == 0 ||
           fail_on("remove", path, diagnostics);
}

// A row starts from nothing, so that no file made with other settings or sources can pass. In a
// folder that is not ours, everything is made again instead.
static bool renew_folder(const char *folder, GPtrArray *command, Diagnostics *diagnostics) {
    g_autofree char *mark = g_build_filename(folder, MARK, NULL);
    if (access(mark, F_OK) == 0 && !remove_tree(folder, diagnostics)) return false;
    if (mkdir(folder, 0777) == 0) return file_write(mark, "", 0, diagnostics);
    if (errno != EEXIST) return fail_on("make", folder, diagnostics);
    g_ptr_array_add(command, "--always-make");
    return true;
}

static char *result_path(const TestRow *row) {
    return g_strconcat(RESULTS "/test-", row->name, RESULT_SUFFIX, NULL);
}

// make passes its own command line on to the row, so those settings are only shown.
static void add_settings(const TestRow *row, const MakeProject *project, GPtrArray *words,
                         GString *shown) {
    for (guint i = 0; i < row->settings->len; i++) {
        const char *setting = row->settings->pdata[i], *equals = strchr(setting, '=');
        g_autofree char *key = g_strndup(setting, equals - setting);
        const char *value = g_strv_contains(project->overridden, key) ? g_getenv(key) : NULL;
        if (!value) g_ptr_array_add(words, (char *)setting);
        g_string_append_printf(shown, "%s%s=%s", i ? " " : "", key, value ? value : equals + 1);
    }
}

static GPtrArray *command_for(Arena *arena, const TestRow *row, const MakeProject *project,
                              const char *folder, GString *settings) {
    const char *up = g_path_is_absolute(project->makefile) ? "" : "../";
    const char *const fixed[] = {
        project->make,
        "--no-print-directory",
        "-C",
        folder,
        "-I",
        "..",
        "-f",
        arena_printf(arena, "%s%s", up, project->makefile),
        "VPATH=..",
        arena_printf(arena, "TEST=%s", row->test),
        arena_printf(arena, "TEST_ROW=%d", row->number),
        "test",
    };
    GPtrArray *words = arena_list(arena);
    for (size_t i = 0; i < G_N_ELEMENTS(fixed); i++) g_ptr_array_add(words, (char *)fixed[i]);
    add_settings(row, project, words, settings);
    return words;
}

// Without make's -i, under which a row that failed would pass. Such letters come first in
// MAKEFLAGS.
static char **row_environment(void) {
    g_autoptr(GString) flags = g_string_new(g_getenv("MAKEFLAGS"));
    size_t at = strcspn(flags->str, "i -=");
    if (flags->str[at] == 'i') g_string_erase(flags, (gssize)at, 1);
    return g_environ_setenv(g_get_environ(), "MAKEFLAGS", flags->str, true);
}

// make's job server is inherited, so a row's own steps share the -j.
static bool run_logged(char **words, const char *log, int *status, Diagnostics *diagnostics) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log, O_WRONLY | O_CREAT | O_TRUNC,
                                     0666);
    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
    pid_t child;
    g_auto(GStrv) environment = row_environment();
    errno = posix_spawnp(&child, words[0], &actions, NULL, words, environment);
    bool ran =
        (errno == 0 && waitpid(child, status, 0) == child) || fail_on("run", words[0], diagnostics);
    posix_spawn_file_actions_destroy(&actions);
    return ran;
}

// The shape is that of the vendor's flow, which users' scripts match.
static void append_result(GString *out, const TestRow *row, int status, gint64 microseconds,
                          const char *settings) {
    g_autofree char *folder = g_get_current_dir(), *project = g_path_get_basename(folder);
    g_string_append_printf(out, "%s : ", project);
    if (WIFSIGNALED(status))
        g_string_append_printf(out, "Command terminated by signal %d ", WTERMSIG(status));
    else if (status)
        g_string_append_printf(out, "Command exited with non-zero status %d ", WEXITSTATUS(status));
    int hundredths = (int)(microseconds / 10000);
    g_string_append_printf(out, "%d:%02d.%02d %s %d [%s]\n", hundredths / 6000,
                           hundredths / 100 % 60, hundredths % 100, status ? "FAIL" : "PASS",
                           row->number, settings);
}

static void append_tail(GString *out, const char *path, Diagnostics *diagnostics) {
    g_autoptr(GBytes) log = file_map(path, diagnostics);
    if (!log) return;
    size_t size, kept = MIN(g_bytes_get_size(log), TAIL_BYTES);
    const char *text = g_bytes_get_data(log, &size);
    g_autofree char *tail = g_utf8_make_valid(text + size - kept, (gssize)kept);
    g_auto(GStrv) lines = g_strsplit(g_strchomp(tail), "\n", -1);
    g_string_append_printf(out, "  %s ends:\n", path);
    for (guint count = g_strv_length(lines), i = count - MIN(count, TAIL_LINES); i < count; i++)
        g_string_append_printf(out, "  | %s\n", lines[i]);
}

bool row_run(const TestRow *row, const MakeProject *project, Diagnostics *diagnostics) {
    g_autoptr(Arena) arena = arena_new();
    const char *folder = arena_printf(arena, "test-%s", row->name);
    const char *log = arena_printf(arena, "%s/make-log", folder);
    g_autofree char *result = result_path(row);
    g_autoptr(GString) settings = g_string_new(NULL), out = g_string_new(NULL);
    GPtrArray *words = command_for(arena, row, project, folder, settings);
    unlink(result);
    if (g_mkdir_with_parents(RESULTS, 0777) != 0) return fail_on("make", RESULTS, diagnostics);

    int status = 0;
    gint64 start = g_get_monotonic_time();
    if (!renew_folder(folder, words, diagnostics) ||
        !run_logged((char **)list_strings(words), log, &status, diagnostics))
        return false;
    append_result(out, row, status, g_get_monotonic_time() - start, settings->str);
    bool kept = file_write(result, status ? "FAIL\n" : "PASS\n", strlen("PASS\n"), diagnostics);
    if (status) append_tail(out, log, diagnostics);
    // In one write, so that rows which run side by side do not mix their lines.
    setvbuf(stdout, NULL, _IONBF, 0);
    fwrite(out->str, 1, out->len, stdout);
    return kept;
}

bool row_passed(const TestRow *row) {
    g_autofree char *path = result_path(row), *result = NULL;
    return g_file_get_contents(path, &result, NULL, NULL) && g_str_equal(result, "PASS\n");
}

bool rows_clean(Diagnostics *diagnostics) {
    glob_t found = {0};
    glob("test-*/" MARK, 0, NULL, &found);
    glob(RESULTS "/test-*" RESULT_SUFFIX, GLOB_APPEND, NULL, &found);
    bool removed = true;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *path = found.gl_pathv[i];
        g_autofree char *folder = g_path_get_dirname(path);
        removed &= remove_tree(g_str_has_suffix(path, MARK) ? folder : path, diagnostics);
    }
    globfree(&found);
    rmdir(RESULTS); // unless the user keeps something there too
    return removed;
}

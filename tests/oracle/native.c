#include "tests/oracle/native.h"

#include <dlfcn.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

// The evaluator promises the same for any room from 8 to 64.
enum { ROOM = 16, MOST_SOCKETS = 16, MOST_SECONDS = 20, WAITS_FOR_SOCKET = 1 };
enum { EXIT_MATCHES = 10, EXIT_DIFFERS, EXIT_STUCK };

typedef struct NativeArray {
    const char *name;
    void *data;
    size_t bytes;
} NativeArray;

typedef struct Inbox {
    uint32_t wavelets[ROOM];
    unsigned put, taken;
} Inbox;

// The kernel's two functions can be given no context.
static struct {
    const Bench *bench;
    const char *sockets[MOST_SOCKETS];
    Inbox queues[MOST_PES][MOST_SOCKETS];
    int pe;
    bool moved;
} fabric;

__attribute__((visibility("default"))) bool k_send_wavelet(int socket, uint32_t bits) {
    uint32_t receivers = bench_receivers(fabric.bench, fabric.sockets[socket], fabric.pe);
    for (uint32_t left = receivers; left; left &= left - 1) {
        const Inbox *queue = &fabric.queues[__builtin_ctz(left)][socket];
        if (queue->put - queue->taken == ROOM) return false;
    }
    for (uint32_t left = receivers; left; left &= left - 1) {
        Inbox *queue = &fabric.queues[__builtin_ctz(left)][socket];
        queue->wavelets[queue->put++ % ROOM] = bits;
    }
    return fabric.moved = true;
}

__attribute__((visibility("default"))) bool k_receive_wavelet(int socket, uint32_t *bits) {
    Inbox *queue = &fabric.queues[fabric.pe][socket];
    if (queue->put == queue->taken) return false;
    *bits = queue->wavelets[queue->taken++ % ROOM];
    return fabric.moved = true;
}

bool build_native(const GString *text, const char *compiler, const char *folder, GString *report) {
    g_autofree char *path = g_build_filename(folder, "k.c", NULL), *said = NULL;
    g_autofree char *command = g_strconcat(compiler, " -shared -fPIC k.c -o k.so -lm", NULL);
    int status = 0;
    if (!g_file_set_contents_full(path, text->str, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL) ||
        !g_spawn_sync(folder, (char *[]){"/bin/sh", "-c", command, NULL}, NULL, 0, NULL, NULL, NULL,
                      &said, &status, NULL))
        g_error("cannot run %s", command);
    g_string_append(report, status ? said : "");
    return !status;
}

// Each PE needs a file of its own, to have variables of its own.
static void *load_copy(const char *folder, int pe) {
    g_autofree char *built = g_build_filename(folder, "k.so", NULL), *bytes = NULL;
    g_autofree char *path = g_strdup_printf("%s.%d", built, pe);
    gsize size = 0;
    if (!g_file_get_contents(built, &bytes, &size, NULL) ||
        !g_file_set_contents_full(path, bytes, (gssize)size, G_FILE_SET_CONTENTS_NONE, 0700, NULL))
        g_error("cannot copy %s", built);
    void *library = dlopen(path, RTLD_NOW);
    unlink(path);
    if (!library) g_error("%s", dlerror());
    int16_t *row = dlsym(library, "k_pe_row"), *column = dlsym(library, "k_pe_column");
    if (row) *row = (int16_t)(pe / fabric.bench->width);
    if (column) *column = (int16_t)(pe % fabric.bench->width);
    return library;
}

static bool arrays_match(const Program *program, const Evaluation *evaluation, void *library,
                         int pe) {
    g_autoptr(GString) report = g_string_new(NULL);
    for (int id = 0; id < program->variable_count; id++) {
        const Variable *variable = program->variables[id];
        if (!variable->exported) continue;
        const NativeArray *array = dlsym(library, "k_array_table");
        while (array->name && !g_str_equal(array->name, variable->name)) array++;
        if (!array->name) g_error("'%s' is not exported", variable->name);
        if (evaluation_matches(evaluation, pe, variable, array->data, report)) continue;
        fputs(report->str, stderr);
        return false;
    }
    return true;
}

static int run_mesh(const Program *program, const Bench *bench, const Evaluation *evaluation,
                    const char *folder) {
    int count = bench->width * bench->height, statuses[MOST_PES], sockets = 0;
    void *libraries[MOST_PES];
    fabric.bench = bench;
    for (int id = 0; id < program->channel_count; id++)
        if (program->channels[id]->kind == CHANNEL_SOCKET)
            fabric.sockets[sockets++] = program->channels[id]->name;
    for (int pe = 0; pe < count; pe++) {
        libraries[pe] = load_copy(folder, pe);
        statuses[pe] = WAITS_FOR_SOCKET;
    }
    do {
        fabric.moved = false;
        for (fabric.pe = 0; fabric.pe < count; fabric.pe++)
            if (statuses[fabric.pe])
                statuses[fabric.pe] = ((int (*)(void))dlsym(libraries[fabric.pe], "k_run"))();
    } while (fabric.moved);
    for (int pe = 0; pe < count; pe++)
        if (statuses[pe] == WAITS_FOR_SOCKET) return EXIT_STUCK;
    for (int pe = 0; pe < count; pe++)
        if (!arrays_match(program, evaluation, libraries[pe], pe)) return EXIT_DIFFERS;
    return EXIT_MATCHES;
}

NativeRun run_native(const Program *program, const Bench *bench, const Evaluation *evaluation,
                     const char *folder, GString *account) {
    int ends[2], status = 0;
    pid_t child = pipe(ends) ? -1 : fork();
    if (child < 0) g_error("cannot start a process");
    if (!child) {
        dup2(ends[1], STDERR_FILENO);
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
        alarm(MOST_SECONDS);
        _exit(run_mesh(program, bench, evaluation, folder));
    }
    close(ends[1]);
    char part[4096];
    for (ssize_t length; (length = read(ends[0], part, sizeof part)) > 0;)
        g_string_append_len(account, part, length);
    close(ends[0]);
    waitpid(child, &status, 0);
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT && strstr(account->str, ": fault: "))
        return (NativeRun){.ending =
                               strstr(account->str, ": deadlock") ? ENDING_DEADLOCK : ENDING_FAULT};
    if (WIFSIGNALED(status)) g_string_append(account, g_strsignal(WTERMSIG(status)));
    int code = WIFEXITED(status) ? WEXITSTATUS(status) : 0;
    return (NativeRun){code < EXIT_MATCHES || code > EXIT_STUCK,
                       code == EXIT_STUCK ? ENDING_DEADLOCK : ENDING_FINISHED,
                       code == EXIT_MATCHES};
}

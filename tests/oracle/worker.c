#include "tests/oracle/worker.h"

#include "lib/base/source.h"
#include "tests/oracle/toolchain.h"

#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_SECONDS = 60 };

// In memory that both processes share, so that it outlasts a crash. A byte on the socket between
// them hands it over.
typedef struct Dossier {
    guint32 variant;
    Verdict verdict;
    char way_name[WAY_NAME_SIZE], reason[2000], text[MAX_SOURCE_BYTES + 1];
} Dossier;

struct Worker {
    const char *c_compiler;
    char *folder;
    Dossier *dossier;
    pid_t child; // or 0
    int socket;
};

Worker *worker_new(const char *c_compiler) {
    Worker *worker = g_new0(Worker, 1);
    worker->c_compiler = c_compiler;
    worker->folder = g_dir_make_tmp("differential-XXXXXX", NULL);
    worker->dossier =
        mmap(NULL, sizeof(Dossier), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (!worker->folder || worker->dossier == MAP_FAILED) g_error("cannot make room for trials");
    return worker;
}

static bool hand_over(int socket) { return send(socket, "", 1, MSG_NOSIGNAL) == 1; }

static bool take_over(int socket) { return read(socket, &(char){0}, 1) == 1; }

static void serve(const Worker *worker) {
    Dossier *dossier = worker->dossier;
    while (take_over(worker->socket)) {
        g_autoptr(GString) reason = g_string_new(NULL);
        alarm(MOST_SECONDS);
        dossier->verdict = judge_kernel(dossier->text, dossier->variant, worker->c_compiler,
                                        worker->folder, dossier->way_name, reason);
        alarm(0);
        g_strlcpy(dossier->reason, reason->str, sizeof dossier->reason);
        hand_over(worker->socket);
    }
}

static void start_child(Worker *worker) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) || (worker->child = fork()) < 0)
        g_error("cannot start a process");
    bool is_child = worker->child == 0;
    worker->socket = ends[is_child];
    close(ends[!is_child]);
    if (!is_child) return;
    serve(worker);
    _exit(0);
}

// Gives its status.
static int end_child(Worker *worker) {
    int status = 0;
    close(worker->socket);
    waitpid(worker->child, &status, 0);
    worker->child = 0;
    return status;
}

Verdict try_kernel(Worker *worker, const char *text, guint32 variant, GString *report) {
    Dossier *dossier = worker->dossier;
    g_strlcpy(dossier->text, text, sizeof dossier->text);
    dossier->variant = variant;
    dossier->way_name[0] = '\0';
    if (!worker->child) start_child(worker);
    const char *reason = dossier->reason;
    if (!hand_over(worker->socket) || !take_over(worker->socket)) {
        int status = end_child(worker);
        dossier->verdict = VERDICT_CRASHES;
        reason = WIFSIGNALED(status) ? g_strsignal(WTERMSIG(status)) : "the process ended early";
    }
    if (!verdict_agrees(dossier->verdict))
        g_string_append_printf(report, "%s%s", dossier->way_name, reason);
    remove_bench(worker->folder);
    return dossier->verdict;
}

void worker_free(Worker *worker) {
    if (worker->child) end_child(worker);
    munmap(worker->dossier, sizeof(Dossier));
    rmdir(worker->folder);
    g_free(worker->folder);
    g_free(worker);
}

#include "runtime/simfabric/run.h"

#include "runtime/simfabric/streams.h"

enum { MAX_THREADS = 4096 };

// A signal handler can reach nothing but a global.
static volatile sig_atomic_t interrupted;

static void interrupt(G_GNUC_UNUSED int signal) { interrupted = true; }

static void mask_broken_pipes(int how) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGPIPE);
    pthread_sigmask(how, &signals, NULL);
}

static bool choose_words(Run *run, Diagnostics *diagnostics) {
    const char *timing = argument(run->arguments, "timing"),
               *allow = argument(run->arguments, "allow");
    int errors = diagnostics->errors;
    if (g_strcmp0(timing, "exact") == 0)
        run->options.timing = TIMING_EXACT;
    else if (timing && !g_str_equal(timing, "fast"))
        command_line_error(diagnostics, "timing=%s: expected 'fast' or 'exact'", timing);
    run->allow_deadlock = allow != NULL;
    if (allow && !g_str_equal(allow, "deadlock"))
        command_line_error(diagnostics, "allow=%s: expected 'deadlock'", allow);
    return diagnostics->errors == errors;
}

static GArray *choose_streams(Run *run, bool feeds, Diagnostics *diagnostics) {
    const char *term = feeds ? "feed" : "collect";
    g_autoptr(GArray) streams = g_array_new(false, false, sizeof(HostStream));
    for (const char *const *text = argument_list(run->arguments, term); *text; text++) {
        HostStream stream;
        if (!stream_parse(*text, &stream)) {
            command_line_error(diagnostics,
                               "%s=%s: expected X,Y,PORT,COLOR:FILE, where PORT is L, R, "
                               "U or D and COLOR is below %d",
                               term, *text, COLOR_COUNT);
            return NULL;
        }
        g_array_append_val(streams, stream);
        (feeds ? run_files_read : run_files_write)(&run->files, stream.path, FILE_DATA);
    }
    return g_steal_pointer(&streams);
}

Run *run_new(const Arguments *arguments, Diagnostics *diagnostics) {
    g_autoptr(Run) run = g_new(Run, 1);
    *run = (Run){
        .arguments = arguments,
        .options = {.interrupted = &interrupted},
        .cap = NO_CYCLE_CAP,
        .files = run_files_new(),
    };
    mask_broken_pipes(SIG_BLOCK);
    run_files_write(&run->files, argument(arguments, "core"), FILE_PROGRAM);
    progress_attach(&run->progress, &run->options);
    uint64_t threads = 0;
    if (!argument_number(arguments, "cycles", 1, INT64_MAX, &run->cap, diagnostics) ||
        !argument_number(arguments, "threads", 0, MAX_THREADS, &threads, diagnostics) ||
        !choose_words(run, diagnostics) ||
        !insight_choose(&run->insight, arguments, &run->options, &run->files, diagnostics))
        return NULL;
    run->options.threads = (int)threads;
    run->feeds = choose_streams(run, true, diagnostics);
    run->collects = choose_streams(run, false, diagnostics);
    return run->feeds && run->collects ? g_steal_pointer(&run) : NULL;
}

void run_free(Run *run) {
    if (!run) return;
    g_clear_pointer(&run->feeds, g_array_unref);
    g_clear_pointer(&run->collects, g_array_unref);
    insight_clear(&run->insight);
    run_files_clear(&run->files);
    g_free(run);
    mask_broken_pipes(SIG_UNBLOCK);
}

bool run_attach(Run *run, const Image *image, Machine *machine, Diagnostics *diagnostics) {
    bool attached =
        !cluster_leads(run->options.cluster) || run_files_are_writable(&run->files, diagnostics);
    attached &= insight_attach(&run->insight, image, machine, diagnostics);
    for (guint i = 0; i < run->feeds->len; i++)
        attached &= stream_feed(&g_array_index(run->feeds, HostStream, i), machine, diagnostics);
    for (guint i = 0; i < run->collects->len; i++)
        attached &=
            machine_listen(machine, g_array_index(run->collects, HostStream, i).port, diagnostics);
    return attached;
}

void run_go(Run *run, Machine *machine) {
    // A second Ctrl-C ends the process at once.
    struct sigaction action = {.sa_handler = interrupt, .sa_flags = SA_RESETHAND | SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    progress_start(&run->progress);
    run->outcome = machine_run(machine, run->cap);
    progress_erase(&run->progress);
    interrupted = false; // the debugger may run on
}

static ExitStatus status_of(const Run *run) {
    switch (run->outcome.ending) {
    case ENDING_FINISHED: return EXIT_DONE;
    case ENDING_DEADLOCK: return run->allow_deadlock ? EXIT_DONE : EXIT_DEADLOCK;
    case ENDING_OUT_OF_CYCLES: return EXIT_OUT_OF_CYCLES;
    case ENDING_FAULT: return EXIT_FAULT;
    default: return EXIT_INTERRUPTED;
    }
}

ExitStatus run_finish(Run *run, const Image *image, Machine *machine, Diagnostics *diagnostics) {
    machine_explain(machine, diagnostics->text);
    bool written = insight_finish(&run->insight, image, machine, &run->outcome, diagnostics);
    for (guint i = 0; i < run->collects->len; i++) {
        const HostStream *stream = &g_array_index(run->collects, HostStream, i);
        g_autoptr(GArray) wavelets = machine_collect(machine, stream->port);
        if (cluster_leads(run->options.cluster))
            written &= stream_write(stream, wavelets, diagnostics);
    }
    const char *core = argument(run->arguments, "core");
    if (core) written &= machine_save(machine, core, diagnostics);
    return written ? status_of(run) : EXIT_BAD_INPUT;
}

ExitStatus run_refuse(const Run *run) {
    run_files_remove_stale(&run->files);
    return EXIT_BAD_INPUT;
}

#include "runtime/run/run.h"

#include "runtime/run/streams.h"

#include <inttypes.h>
#include <unistd.h>

enum { MAX_THREADS = 4096 };

// The line that shows, on a terminal, how a long run is going

#define ERASE_LINE "\r\033[K"
enum { PROGRESS_DELAY = G_USEC_PER_SEC, PROGRESS_INTERVAL = G_USEC_PER_SEC / 4 };

static void progress_show(void *context, uint64_t cycles) {
    ProgressLine *progress = context;
    gint64 now = g_get_monotonic_time();
    if (!progress->started || now < progress->next_due) return;
    progress->next_due = now + PROGRESS_INTERVAL;
    progress->shown = true;
    fprintf(stderr,
            ERASE_LINE "cycle %" PRIu64 " after %d s; Ctrl-C stops the run and keeps its state",
            cycles, (int)((now - progress->started) / G_USEC_PER_SEC));
}

static void progress_attach(ProgressLine *progress, MachineOptions *options) {
    if (!isatty(STDERR_FILENO)) return;
    options->progress = progress_show;
    options->progress_context = progress;
}

static void progress_start(ProgressLine *progress) {
    gint64 now = g_get_monotonic_time();
    *progress = (ProgressLine){.started = now, .next_due = now + PROGRESS_DELAY};
}

static void progress_erase(ProgressLine *progress) {
    if (progress->shown) fputs(ERASE_LINE, stderr);
    *progress = (ProgressLine){0};
}

// Signals

// A handler can reach nothing but a global.
static volatile sig_atomic_t stop_requested;

// A launcher often sends its signal twice, to the process and to its group. So only a key press,
// which the kernel sends, makes the next one fatal.
static void request_stop(int number, siginfo_t *info, G_GNUC_UNUSED void *context) {
    stop_requested = true;
    if (number == SIGINT && info->si_code == SI_KERNEL) signal(SIGINT, SIG_DFL);
}

static void catch_signal(int number) {
    struct sigaction action = {.sa_sigaction = request_stop, .sa_flags = SA_SIGINFO | SA_RESTART};
    sigaction(number, &action, NULL);
}

// Those by which a batch system, or the loss of a terminal, ends a job.
static void catch_batch_signals(void) {
    static const int numbers[] = {SIGTERM, SIGHUP, SIGXCPU, SIGUSR1, SIGUSR2, SIGALRM};
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
        // One that is ignored, as under nohup, stays so.
        struct sigaction old;
        if (sigaction(numbers[i], NULL, &old) == 0 && old.sa_handler != SIG_IGN)
            catch_signal(numbers[i]);
    }
}

static void mask_broken_pipes(int how) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGPIPE);
    pthread_sigmask(how, &signals, NULL);
}

// Options

static bool choose_words(Run *run, Diagnostics *diagnostics) {
    const char *timing = argument(run->arguments, "timing"),
               *allow = argument(run->arguments, "allow");
    int errors = diagnostics->errors;
    if (timing && !g_str_equal(timing, "exact") && !g_str_equal(timing, "fast"))
        command_line_error(diagnostics, "timing=%s: expected 'fast' or 'exact'", timing);
    run->allow_deadlock = allow != NULL;
    if (allow && !g_str_equal(allow, "deadlock"))
        command_line_error(diagnostics, "allow=%s: expected 'deadlock'", allow);
    return diagnostics->errors == errors;
}

static bool has_port(const GArray *streams, EdgePort port) {
    for (guint i = 0; i < streams->len; i++)
        if (same_port(g_array_index(streams, HostStream, i).port, port)) return true;
    return false;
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
        if (!feeds && has_port(streams, stream.port)) {
            command_line_error(diagnostics, "collect=%s: that port and color are collected twice",
                               *text);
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
        .options = {.interrupted = &stop_requested},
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
        !instruments_choose(&run->instruments, arguments, &run->options, &run->files,
                            diagnostics) ||
        !record_options_choose(&run->recording, arguments, argument(arguments, "report"),
                               &run->files, diagnostics))
        return NULL;
    run->instruments.recordings = recorder_recordings(run->recording.recorder);
    run->options.threads = (int)threads;
    run->feeds = choose_streams(run, true, diagnostics);
    run->collects = choose_streams(run, false, diagnostics);
    return run->feeds && run->collects ? g_steal_pointer(&run) : NULL;
}

void run_free(Run *run) {
    if (!run) return;
    g_clear_pointer(&run->feeds, g_array_unref);
    g_clear_pointer(&run->collects, g_array_unref);
    instruments_clear(&run->instruments);
    record_options_clear(&run->recording);
    run_files_clear(&run->files);
    g_free(run);
    mask_broken_pipes(SIG_UNBLOCK);
}

static uint64_t add_ports(uint64_t digest, const GArray *streams) {
    for (guint i = 0; i < streams->len; i++) {
        EdgePort port = g_array_index(streams, HostStream, i).port;
        uint32_t fields[] = {port.x, port.y, port.port, port.color};
        digest = digest_add_bytes(digest, fields, sizeof fields);
    }
    return digest_add(digest, streams->len);
}

uint64_t run_digest(const Run *run) {
    uint64_t terms[] = {run->cap, run->allow_deadlock, argument(run->arguments, "core") != NULL,
                        run->recording.digest};
    return add_ports(add_ports(digest_add_bytes(0, terms, sizeof terms), run->feeds),
                     run->collects);
}

// Running

static bool start_collecting(Run *run, const HostStream *stream, Diagnostics *diagnostics) {
    if (!host_would_lose(run->host, stream->port, stream->path))
        return stream_listen(stream, run->host, diagnostics);
    run_files_read(&run->files, stream->path, FILE_DATA); // so that it is not removed as stale
    diag_error(
        diagnostics, NO_SPAN,
        "cannot replace %s: a core of release 0.1 does not hold what was collected before it",
        stream->path);
    diag_hint(diagnostics, "collect the rest in another file");
    return false;
}

bool run_attach(Run *run, const Image *image, Machine *machine, HostState *host,
                Diagnostics *diagnostics) {
    run->host = host;
    bool attached =
        !cluster_leads(run->options.cluster) || run_files_are_writable(&run->files, diagnostics);
    attached = attached && recorder_attach(run->recording.recorder, image, machine, host,
                                           &run->options, diagnostics);
    if (!cluster_agrees(run->options.cluster, attached, diagnostics)) return false;
    if (run->options.probes) machine_refit(machine, &run->options);
    attached &= instruments_attach(&run->instruments, image, machine, diagnostics);
    for (guint i = 0; i < run->feeds->len; i++)
        attached &= stream_feed(&g_array_index(run->feeds, HostStream, i), host, &run->fed_digest,
                                diagnostics);
    for (guint i = 0; i < run->collects->len; i++)
        attached &=
            start_collecting(run, &g_array_index(run->collects, HostStream, i), diagnostics);
    return attached;
}

// Lines are printed in order of time, which is known only where the machine stops. Stopping is
// dear, so the stops grow further apart.
static Outcome run_showing(Run *run) {
    enum { FIRST_STRETCH = 1 << 18, LONGEST_STRETCH = 1 << 26 };
    bool stops = !run->options.cluster && !run->instruments.debugger;
    for (uint64_t left = run->cap, stretch = FIRST_STRETCH;;
         stretch = MIN(2 * stretch, LONGEST_STRETCH)) {
        uint64_t cycles = stops ? MIN(stretch, left) : left;
        Outcome outcome = host_run(run->host, cycles);
        progress_erase(&run->progress);
        if (!run->options.cluster) record_options_show(&run->recording);
        bool is_futile = ferror(stdout) && !run->files.outputs->len;
        if (outcome.idle || outcome.ending == ENDING_INTERRUPTED || !(left -= cycles) || is_futile)
            return outcome;
    }
}

void run_go(Run *run) {
    catch_signal(SIGINT);
    // The debugger would only go back to its prompt.
    if (!run->instruments.debugger) catch_batch_signals();
    progress_start(&run->progress);
    run->outcome = run->recording.shown->len ? run_showing(run) : host_run(run->host, run->cap);
    progress_erase(&run->progress);
    stop_requested = false; // the debugger may run on
}

static ExitStatus status_of(const Run *run) {
    switch (run->outcome.ending) {
    case ENDING_FINISHED: return EXIT_DONE;
    case ENDING_DEADLOCK: return run->allow_deadlock ? EXIT_DONE : EXIT_DEADLOCK;
    case ENDING_OUT_OF_CYCLES: return EXIT_OUT_OF_CYCLES;
    case ENDING_FAULT: return EXIT_FAULT;
    case ENDING_INTERRUPTED: return EXIT_INTERRUPTED;
    }
    g_assert_not_reached();
}

ExitStatus run_finish(Run *run, const Image *image, Machine *machine, Diagnostics *diagnostics) {
    host_explain(run->host, diagnostics->text);
    Recorder *recorder = run->recording.recorder;
    bool written = recorder_settle(recorder, diagnostics);
    if (run->options.cluster && cluster_leads(run->options.cluster))
        record_options_show(&run->recording);
    if (written) recorder_warn_of_gaps(recorder, diagnostics);
    written &= instruments_finish(&run->instruments, image, machine, &run->outcome, diagnostics);
    for (guint i = 0; i < run->collects->len; i++) {
        const HostStream *stream = &g_array_index(run->collects, HostStream, i);
        const GArray *wavelets = host_collect(run->host, stream->port);
        if (cluster_leads(run->options.cluster))
            written &= stream_write(stream, wavelets, diagnostics);
    }
    host_warn_of_uncollected(run->host, diagnostics);
    const char *core = argument(run->arguments, "core");
    if (core) recorder_note_progress(recorder, run->host);
    if (core) written &= host_save(run->host, core, diagnostics);
    return written ? status_of(run) : EXIT_BAD_INPUT;
}

ExitStatus run_refuse(const Run *run) {
    run_files_remove_stale(&run->files);
    return EXIT_BAD_INPUT;
}

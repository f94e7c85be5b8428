#include "runtime/simfabric/run.h"

#include "runtime/simfabric/signals.h"
#include "runtime/simfabric/streams.h"

enum { MAX_THREADS = 4096 };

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
        !insight_choose(&run->insight, arguments, &run->options, &run->files, diagnostics) ||
        !recordings_choose(&run->recordings, arguments, argument(arguments, "report"), &run->files,
                           diagnostics))
        return NULL;
    run->insight.recordings = recorder_recordings(run->recordings.recorder);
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
    recordings_clear(&run->recordings);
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
                        run->recordings.digest};
    return add_ports(add_ports(digest_add_bytes(0, terms, sizeof terms), run->feeds),
                     run->collects);
}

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
    attached = attached && recorder_attach(run->recordings.recorder, image, machine, host,
                                           &run->options, diagnostics);
    if (!cluster_agrees(run->options.cluster, attached, diagnostics)) return false;
    if (run->options.probes) machine_refit(machine, &run->options);
    attached &= insight_attach(&run->insight, image, machine, diagnostics);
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
    bool stops = !run->options.cluster && !run->insight.debugger;
    for (uint64_t left = run->cap, stretch = FIRST_STRETCH;;
         stretch = MIN(2 * stretch, LONGEST_STRETCH)) {
        uint64_t cycles = stops ? MIN(stretch, left) : left;
        Outcome outcome = host_run(run->host, cycles);
        progress_erase(&run->progress);
        if (!run->options.cluster) recordings_show(&run->recordings);
        bool is_futile = ferror(stdout) && !run->files.outputs->len;
        if (outcome.idle || outcome.ending == ENDING_INTERRUPTED || !(left -= cycles) || is_futile)
            return outcome;
    }
}

void run_go(Run *run) {
    catch_ctrl_c();
    // The debugger would only go back to its prompt.
    if (!run->insight.debugger) catch_batch_signals();
    progress_start(&run->progress);
    run->outcome = run->recordings.shown->len ? run_showing(run) : host_run(run->host, run->cap);
    progress_erase(&run->progress);
    stop_requested = false; // the debugger may run on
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
    host_explain(run->host, diagnostics->text);
    Recorder *recorder = run->recordings.recorder;
    bool written = recorder_settle(recorder, diagnostics);
    if (run->options.cluster && cluster_leads(run->options.cluster))
        recordings_show(&run->recordings);
    if (written) recorder_warn_of_gaps(recorder, diagnostics);
    written &= insight_finish(&run->insight, image, machine, &run->outcome, diagnostics);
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

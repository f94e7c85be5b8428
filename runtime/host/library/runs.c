// Running, and what watches a run.
#include "runtime/host/library/library.h"
#include "runtime/profile/profile.h"
#include "runtime/profile/sources.h"
#include "runtime/run/log.h"

bool refit_machine(Scheelite *session, const InstrumentRequest *request) {
    const Session *loaded = session->loaded;
    MachineOptions options = session->plain;
    bool attached = recorder_attach(session->recorder, loaded->image, loaded->machine, loaded->host,
                                    &options, session->diagnostics);
    if (request) instruments_init(&session->instruments, request, &options);
    session->is_watched = request;
    machine_refit(loaded->machine, &options);
    return attached;
}

void forget_profile(Scheelite *session) {
    g_clear_pointer(&session->profiled, arena_free);
    session->profile = NULL;
}

static void keep_profile(Scheelite *session) {
    const Image *image = session->loaded->image;
    g_autoptr(Profile) profile =
        profile_new(image, session->loaded->machine, session->instruments.began);
    g_autoptr(GArray) found = profile_lines(image, profile);
    g_autoptr(Sources) sources = sources_new(image);
    Arena *arena = session->profiled = arena_new();
    ScheeliteProfileLine *lines = ARENA_NEW(arena, ScheeliteProfileLine, found->len);
    for (guint i = 0; i < found->len; i++) {
        const Location *at = g_array_index(found, ProfileLine, i).location;
        const uint64_t *cycles = g_array_index(found, ProfileLine, i).tally.cycles;
        lines[i] = (ScheeliteProfileLine){
            arena_strdup(arena, at->file),
            at->line,
            at->function ? arena_strdup(arena, at->function) : NULL,
            arena_own(arena, sources_line(sources, at->file, at->line), g_free),
            cycles[SPENT_COMPUTING],
            cycles[SPENT_COPYING],
            cycles[SPENT_RECEIVING],
            cycles[SPENT_SENDING],
            cycles[SPENT_CONTENDED]};
    }
    g_autoptr(GString) text = g_string_new(NULL);
    profile_append(text, image, profile, false);
    session->profile =
        arena_copy(arena, &(ScheeliteProfile){found->len, lines, arena_strdup(arena, text->str)},
                   sizeof(ScheeliteProfile));
}

const ScheeliteProfile *scheelite_profile(const Scheelite *session) { return session->profile; }

bool outputs_are_writable(Scheelite *session, const InstrumentRequest *request) {
    RunFiles files = run_files_new();
    run_files_read(&files, session->build.path, FILE_PROGRAM);
    run_files_write(&files, request->report_path, FILE_REPORT);
    run_files_write(&files, request->trace_path, FILE_REPORT);
    bool sound = run_files_are_writable(&files, session->diagnostics);
    const GPtrArray *recordings = recorder_recordings(session->recorder);
    for (guint i = 0; i < recordings->len; i++)
        run_files_write(&files, recording_request(recordings->pdata[i])->path, FILE_FRAMES);
    sound = sound && run_files_are_distinct(&files, session->diagnostics);
    run_files_clear(&files);
    return sound;
}

static bool start_watching(Scheelite *session, const ScheeliteWatch *watch) {
    if (!watch || !(watch->profile || watch->report || watch->trace))
        return !session->is_watched || refit_machine(session, NULL);
    const uint32_t *area = watch->trace_area;
    InstrumentRequest request = {.profile = watch->profile,
                                 .report_path = watch->report,
                                 .trace_path = watch->trace,
                                 .window = {{area[0], area[1], area[2], area[3]},
                                            watch->trace_cycles[0],
                                            watch->trace_cycles[1] ?: UINT64_MAX}};
    if (!area[2] != !area[3] || request.window.from >= request.window.until)
        return diag_error(session->diagnostics, NO_SPAN,
                          "the trace would have no PEs, or no cycles");
    if (!outputs_are_writable(session, &request) || !refit_machine(session, &request)) return false;
    session->instruments.settings = list_strings(session->build.settings);
    session->instruments.recordings = recorder_recordings(session->recorder);
    return instruments_attach(&session->instruments, session->loaded->image,
                              session->loaded->machine, session->diagnostics);
}

static bool finish_watching(Scheelite *session, const Outcome *outcome) {
    Instruments *instruments = &session->instruments;
    if (instruments->request.profile || instruments->request.report_path) keep_profile(session);
    bool written = instruments_finish(instruments, session->loaded->image, session->loaded->machine,
                                      outcome, session->diagnostics);
    instruments_clear(instruments);
    return written;
}

bool scheelite_run_watched(Scheelite *session, uint64_t cycles, const ScheeliteWatch *watch,
                           ScheeliteOutcome *outcome) {
    LIBRARY_CALL_THAT_RUNS(session);
    static const ScheeliteEnding endings[] = {
        [ENDING_FINISHED] = SCHEELITE_FINISHED,           [ENDING_DEADLOCK] = SCHEELITE_DEADLOCK,
        [ENDING_OUT_OF_CYCLES] = SCHEELITE_OUT_OF_CYCLES, [ENDING_FAULT] = SCHEELITE_FAULT,
        [ENDING_INTERRUPTED] = SCHEELITE_INTERRUPTED,
    };
    forget_profile(session);
    if (!library_begin(session) || !start_watching(session, watch)) return false;
    HostState *host = session->loaded->host;
    Outcome ended = host_run(host, cycles);
    session->interrupted = false;
    session->plain.progress(session, ended.cycles);
    log_call(session, &(HostCall){CALL_RUN, .until = ended.idle ? NO_CYCLE_CAP : ended.cycles});
    host_explain(host, session->diagnostics->text);
    *outcome = (ScheeliteOutcome){endings[ended.ending], reported_cycles(&ended)};
    bool done = host_inputs_were_used(host, session->diagnostics);
    done &= recorder_settle(session->recorder, session->diagnostics);
    return (!session->is_watched || finish_watching(session, &ended)) && done;
}

bool scheelite_run(Scheelite *session, uint64_t cycles, ScheeliteOutcome *outcome) {
    return scheelite_run_watched(session, cycles, NULL, outcome);
}

void scheelite_interrupt(Scheelite *session) { session->interrupted = true; }

bool scheelite_save(Scheelite *session, const char *path) {
    LIBRARY_CALL(session);
    if (!library_begin(session)) return false;
    recorder_note_progress(session->recorder, session->loaded->host);
    return host_save(session->loaded->host, path, session->diagnostics);
}

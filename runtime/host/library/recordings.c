#include "lib/base/source.h"
#include "lib/formats/probe.h"
#include "runtime/host/library/library.h"
#include "runtime/machine/observe.h"

#include <inttypes.h>

static void drop(Scheelite *session, Recording *recording) {
    guint number;
    if (g_ptr_array_find(session->numbered, recording, &number))
        session->numbered->pdata[number] = NULL;
    g_ptr_array_remove(session->showing, recording);
    recorder_remove(session->recorder, recording);
}

// One whose file cannot be made is stopped.
bool attach_recordings(Scheelite *session) {
    const GPtrArray *all = recorder_recordings(session->recorder);
    if (!all->len) return true;
    bool attached = refit_machine(session, NULL);
    for (guint i = all->len; i--;)
        if (!recording_tiling(all->pdata[i])) drop(session, all->pdata[i]);
    return attached;
}

// The names in the stamps change with the caller's folder.
static bool has_same_sources(const Image *before, const Image *after) {
    g_autoptr(GHashTable) texts = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < before->source_hashes->len; i++)
        g_hash_table_add(
            texts, GUINT_TO_POINTER(g_array_index(before->source_hashes, SourceHash, i).text));
    for (guint i = 0; i < after->source_hashes->len; i++)
        if (!g_hash_table_contains(
                texts, GUINT_TO_POINTER(g_array_index(after->source_hashes, SourceHash, i).text)))
            return false;
    return true;
}

// NULL if the session has to stay as it is.
static Session *build_for(Scheelite *session, const RecordRequest *request) {
    Diagnostics *diagnostics = session->diagnostics;
    g_autoptr(Session) built = library_build(session);
    if (!built || !request_suits(request, built->image, diagnostics)) return NULL;
    g_string_truncate(diagnostics->text, 0); // its warnings were given when it was loaded
    if (!has_same_sources(session->loaded->image, built->image)) {
        diag_error(diagnostics, NO_SPAN,
                   "cannot record %s: a source has changed since %s was loaded", request->name,
                   session->build.path);
    } else if (!session->replay_log) {
        diag_error(diagnostics, NO_SPAN,
                   "to record %s the program must be built again, and what this session has done "
                   "cannot be done again",
                   request->name);
        diag_hint(diagnostics, "record before giving it inputs, or after a reset");
    } else {
        return g_steal_pointer(&built);
    }
    return NULL;
}

static bool start(Scheelite *session, Recording *recording) {
    const RecordRequest *request = recording_request(recording);
    g_autoptr(Diagnostics) ignored = diagnostics_new();
    bool builds = is_source_path(session->build.path) &&
                  !request_suits(request, session->loaded->image, ignored);
    bool sound = outputs_are_writable(session, &(InstrumentRequest){0}) &&
                 (!request->path || check_output_writable(request->path, session->diagnostics));
    Session *built = sound && builds ? build_for(session, request) : NULL;
    if (!sound || (builds && !built)) {
        drop(session, recording);
        return false;
    }
    if (!builds) return attach_recordings(session);
    library_adopt(session, built);
    bool started = library_connect(session);
    started &= replay_calls(session);
    return (!machine_clock(built->machine) ||
            recorder_settle(session->recorder, session->diagnostics)) &&
           started;
}

bool scheelite_record(Scheelite *session, const char *name, const ScheeliteRecordOptions *options,
                      int *recording) {
    LIBRARY_CALL_THAT_RUNS(session);
    if (!library_begin(session)) return false;
    const uint32_t *area = options->area;
    RecordRequest request = {name,
                             options->at,
                             options->every,
                             options->stride,
                             {area[0], area[1], area[2], area[3]},
                             options->field,
                             options->timed || options->shown,
                             options->file};
    const char *flaw = recorder_recordings(session->recorder)->len == MAX_PROBES
                           ? "the session has as many recordings as it can"
                           : request_flaw(&request);
    if (flaw)
        return diag_error(session->diagnostics, NO_SPAN, "cannot record '%s': %s", name, flaw);
    int number = (int)session->numbered->len;
    g_ptr_array_add(session->numbered, recorder_add(session->recorder, &request));
    if (options->shown) g_ptr_array_add(session->showing, session->numbered->pdata[number]);
    if (start(session, session->numbered->pdata[number])) return *recording = number, true;
    if (!session->numbered->pdata[number]) return false;
    drop(session, session->numbered->pdata[number]);
    refit_machine(session, NULL);
    return false;
}

static Recording *begin_with_recording(Scheelite *session, int number) {
    if (!library_begin(session)) return NULL;
    Recording *found =
        (guint)number < session->numbered->len ? session->numbered->pdata[number] : NULL;
    if (!found)
        diag_error(session->diagnostics, NO_SPAN,
                   "there is no recording %d, or it has been stopped", number);
    return found;
}

bool scheelite_stop_recording(Scheelite *session, int recording) {
    LIBRARY_CALL_THAT_RUNS(session);
    Recording *found = begin_with_recording(session, recording);
    if (found) drop(session, found);
    return found && refit_machine(session, NULL);
}

bool scheelite_frames(Scheelite *session, int recording, ScheeliteFrames *frames) {
    const Recording *found = begin_with_recording(session, recording);
    if (!found) return false;
    const Tiling *tiling = recording_tiling(found);
    Shape shape = frames_shape(found, recording_frames(found));
    *frames = (ScheeliteFrames){describe_values(tiling->type, &shape),
                                .layout = lend_layout(session, tiling->record)};
    frames->descriptor = recording_file(found, &frames->offset);
    return true;
}

bool scheelite_read_frames(Scheelite *session, int recording, uint64_t first, void *values,
                           size_t size) {
    const Recording *found = begin_with_recording(session, recording);
    if (!found) return false;
    size_t each = recording_tiling(found)->words * sizeof(uint16_t);
    uint64_t frames = recording_frames(found);
    if (size % each || first > frames || size / each > frames - first)
        return diag_error(session->diagnostics, NO_SPAN,
                          "cannot read %zu bytes from frame %" PRIu64 ": there are %" PRIu64
                          " frames of %zu",
                          size, first, frames, each);
    return recording_read(found, first, size / each, values, session->diagnostics);
}

// With no `frame`, the counts.
static bool fill_mesh(Scheelite *session, int recording, const uint64_t *frame, uint64_t *mesh) {
    Recording *found = begin_with_recording(session, recording);
    if (!found) return false;
    const Layout *layout = &session->loaded->image->layout;
    for (size_t pe = 0; pe < (size_t)layout->width * layout->height; pe++)
        mesh[pe] = frame ? SCHEELITE_NO_CYCLE : 0;
    const Tiling *tiling = recording_tiling(found);
    for (guint i = 0; i < tiling->tiles->len; i++) {
        const Tile *tile = tiling_tile(tiling, i);
        mesh[(size_t)tile->y * layout->width + tile->x] =
            frame ? recording_cycle(found, *frame, i)
                  : MIN(recording_frames_of(found, i), recording_frames(found));
    }
    return true;
}

bool scheelite_frame_counts(Scheelite *session, int recording, uint64_t *counts) {
    return fill_mesh(session, recording, NULL, counts);
}

bool scheelite_frame_cycles(Scheelite *session, int recording, uint64_t frame, uint64_t *cycles) {
    return fill_mesh(session, recording, &frame, cycles);
}

const char *scheelite_shown(Scheelite *session) {
    WITH_DEFAULT_THREAD_STATE;
    if (!session->loaded || !session->showing->len) return "";
    free(g_steal_pointer(&session->shown));
    size_t size;
    FILE *stream = open_memstream(&session->shown, &size);
    if (!stream) return "";
    ON_OUT_OF_MEMORY {
        fclose(stream);
        return "error: out of memory for the lines to show\n";
    }
    recordings_print(stream, (Recording **)session->showing->pdata, session->showing->len);
    fclose(stream);
    return session->shown;
}

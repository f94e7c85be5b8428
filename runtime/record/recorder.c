#include "lib/formats/probe.h"
#include "runtime/record/state.h"

#include <inttypes.h>
#include <string.h>

struct Recorder {
    GPtrArray *recordings;
    GPtrArray *probes; // of those that are attached
    const Cluster *cluster;
};

Recorder *recorder_new(void) {
    Recorder *recorder = g_new(Recorder, 1);
    *recorder =
        (Recorder){.recordings = g_ptr_array_new_with_free_func((GDestroyNotify)recording_free),
                   .probes = g_ptr_array_new()};
    return recorder;
}

void recorder_free(Recorder *recorder) {
    if (!recorder) return;
    g_ptr_array_unref(recorder->recordings);
    g_ptr_array_unref(recorder->probes);
    g_free(recorder);
}

const char *request_flaw(const RecordRequest *request) {
    g_autoptr(Arena) arena = arena_new();
    if (!*without_regions(request->name) || strstr(request->name, PROBE_SUFFIX))
        return "expected the name of a symbol or a variable";
    if (strchr(request->name, '[')) return "an array is recorded whole, without subscripts";
    if (request->at && request->every)
        return "it is recorded at a line or every so many cycles, but not both";
    if (!request->at && !request->every) return "say when, with 'at' or 'every'";
    if (request->at && !source_line_parse(arena, request->at, &(SourceLine){0}))
        return "'at' takes FILE:LINE";
    if (request->every > INT64_MAX / MAX(request->stride, 1))
        return "the frames would be further apart than any run is long";
    return !request->area.width == !request->area.height ? NULL : "the area has no PEs";
}

char *request_compiler_word(const RecordRequest *request) {
    return g_strconcat(PROBE_WORD, request->name, request->at ? PROBE_SUFFIX : NULL, request->at,
                       NULL);
}

bool request_suits(const RecordRequest *request, const Image *image, Diagnostics *diagnostics) {
    g_auto(Subject) subject = {0};
    return subject_find(&subject, image, request, diagnostics);
}

Recording *recorder_add(Recorder *recorder, const RecordRequest *request) {
    Recording *recording = recording_new(request);
    g_ptr_array_add(recorder->recordings, recording);
    return recording;
}

void recorder_remove(Recorder *recorder, Recording *recording) {
    g_ptr_array_remove(recorder->probes, &recording->probe);
    g_ptr_array_remove(recorder->recordings, recording);
}

const GPtrArray *recorder_recordings(const Recorder *recorder) { return recorder->recordings; }

void recorder_add_words(const Recorder *recorder, GStrvBuilder *words) {
    for (guint i = 0; i < recorder->recordings->len; i++) {
        g_autofree char *word =
            request_compiler_word(recording_request(recorder->recordings->pdata[i]));
        g_strv_builder_add(words, word);
    }
}

bool recorder_attach(Recorder *recorder, const Image *image, Machine *machine, HostState *host,
                     MachineOptions *options, Diagnostics *diagnostics) {
    const Cluster *cluster = recorder->cluster = options->cluster;
    GBytes *recorded = host_recording_progress(host);
    bool attached = true;
    for (guint i = 0; i < recorder->recordings->len; i++) {
        Recording *recording = recorder->recordings->pdata[i];
        if (recording->machine) continue;
        if (!recording_attach(recording, image, machine, cluster, diagnostics) ||
            (recorded &&
             !progress_resume(recording, recorded, cluster_leads(cluster), diagnostics))) {
            recording_detach(recording);
            attached = false;
        } else {
            g_ptr_array_add(recorder->probes, &recording->probe);
        }
    }
    options->probes = recorder->probes->len ? recorder->probes : NULL;
    return attached;
}

void recorder_detach(Recorder *recorder) {
    g_ptr_array_set_size(recorder->probes, 0);
    for (guint i = 0; i < recorder->recordings->len; i++)
        recording_detach(recorder->recordings->pdata[i]);
}

bool recorder_settle(Recorder *recorder, Diagnostics *diagnostics) {
    bool settled = true;
    for (guint i = 0; i < recorder->recordings->len; i++) {
        Recording *recording = recorder->recordings->pdata[i];
        bool kept = !recorder->cluster || gather_frames(recording, recorder->cluster, diagnostics);
        recording_count(recording);
        if (kept && cluster_leads(recorder->cluster)) kept = frames_settle(recording, diagnostics);
        if (!kept) recording->frames = 0;
        settled &= kept;
    }
    return settled;
}

void recorder_note_progress(const Recorder *recorder, HostState *host) {
    if (!recorder->probes->len) return;
    GByteArray *progress = g_byte_array_new();
    for (guint i = 0; i < recorder->recordings->len; i++)
        progress_append(progress, recorder->recordings->pdata[i]);
    host_set_recording_progress(host, g_byte_array_free_to_bytes(progress));
}

static void warn_of_gaps(const Recording *recording, Diagnostics *diagnostics) {
    const RecordRequest *request = &recording->request;
    const Tiling *tiling = recording->subject.tiling;
    const Tile *shortest = NULL;
    uint64_t least = UINT64_MAX, most = 0;
    for (size_t i = 0; i < tile_count(recording); i++) {
        if (tiling_tile(tiling, i)->is_hole) continue;
        uint64_t frames = recording_frames_of(recording, i);
        most = MAX(most, frames);
        if (frames < least) least = frames, shortest = tiling_tile(tiling, i);
    }
    if (!most)
        diag_warning(diagnostics, NO_SPAN, "no PE reached %s, so %s has no frames", request->at,
                     request->name);
    else if (least < most && request->path)
        diag_warning(diagnostics, NO_SPAN,
                     "%s has %" PRIu64 " frames, but PE (%u, %u) reached %s for only %" PRIu64
                     " of them; what is missing is %s",
                     request->path, most, shortest->x, shortest->y, request->at, least,
                     scalar_info[tiling->type].is_float ? "NaN" : "0");
}

void recorder_warn_of_gaps(const Recorder *recorder, Diagnostics *diagnostics) {
    for (guint i = 0; cluster_leads(recorder->cluster) && i < recorder->recordings->len; i++) {
        const Recording *recording = recorder->recordings->pdata[i];
        if (recording->request.at) warn_of_gaps(recording, diagnostics);
        if (recording->first_frame && recording->request.path)
            diag_note(diagnostics, NO_SPAN, "%s starts at frame %" PRIu64 " of the whole run",
                      recording->request.path, recording->first_frame);
    }
}

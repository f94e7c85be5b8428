#include "lib/base/headroom.h"
#include "runtime/machine/observe.h"
#include "runtime/record/state.h"

#include <string.h>

Recording *recording_new(const RecordRequest *request) {
    Arena *arena = arena_new();
    Recording *recording = ARENA_NEW(arena, Recording, 1);
    *recording = (Recording){arena, .request = *request};
    RecordRequest *own = &recording->request;
    own->name = arena_strdup(arena, request->name);
    own->at = request->at ? arena_strdup(arena, request->at) : NULL;
    own->path = request->path ? arena_strdup(arena, request->path) : NULL;
    own->stride = MAX(request->stride, 1);
    return recording;
}

void recording_detach(Recording *recording) {
    frames_close(recording);
    subject_clear(&recording->subject);
    g_free(recording->tile_at);
    g_free(recording->has_site);
    g_free(recording->arrivals);
    g_free(recording->leg_start);
    g_free(recording->passed);
    *recording = (Recording){recording->arena, .request = recording->request};
}

void recording_free(Recording *recording) {
    recording_detach(recording);
    arena_free(recording->arena);
}

// Frames that were wrongly taken are written over, or are past a tile's last.
static void begin_leg(void *context, bool again) {
    Recording *recording = context;
    if (recording->probe.period) return;
    memcpy(again ? recording->arrivals : recording->leg_start,
           again ? recording->leg_start : recording->arrivals,
           tile_count(recording) * sizeof(uint64_t));
    if (again) recording->padded = 0;
}

static void index_tiles(Recording *recording, const Image *image) {
    const Layout *layout = recording->layout = &image->layout;
    recording->tile_at = LARGE_NEW(uint32_t, (size_t)layout->width * layout->height);
    for (size_t i = 0; i < tile_count(recording); i++) {
        const Tile *tile = tiling_tile(recording->subject.tiling, i);
        if (!tile->is_hole) recording->tile_at[(size_t)tile->y * layout->width + tile->x] = i + 1;
    }
    const GArray *sites = recording->subject.sites;
    recording->has_site = g_new0(bool, image->kernels->len);
    for (guint i = 0; i < sites->len; i++)
        recording->has_site[g_array_index(sites, ProbeSite, i).kernel] = true;
}

bool recording_attach(Recording *recording, const Image *image, Machine *machine,
                      const Cluster *cluster, Diagnostics *diagnostics) {
    const RecordRequest *request = &recording->request;
    if (!subject_find(&recording->subject, image, request, diagnostics)) return false;
    if (!cluster_leads(cluster)) keep_own_tiles(recording->subject.tiling, machine);
    index_tiles(recording, image);
    recording->machine = machine;
    recording->arrivals = LARGE_NEW(uint64_t, tile_count(recording));
    recording->leg_start = LARGE_NEW(uint64_t, tile_count(recording));
    recording->passed = LARGE_NEW(uint64_t, tile_count(recording));
    uint64_t period = request->at ? 0 : request->every * request->stride;
    recording->probe = (Probe){period, recording->subject.sites, recording, frames_take, begin_leg};
    if (period) recording->first_frame = (machine_clock(machine) + period - 1) / period;
    return frames_open(recording, cluster_leads(cluster), diagnostics);
}

bool recording_reads_tile(const Recording *recording, size_t index) {
    const Tile *tile = tiling_tile(recording->subject.tiling, index);
    int kernel = layout_at(recording->layout, tile->x, tile->y)->kernel;
    return !tile->is_hole && kernel != NO_KERNEL && recording->has_site[kernel];
}

uint64_t recording_frames_of(const Recording *recording, size_t tile) {
    uint64_t period = recording->probe.period, stride = recording->request.stride;
    uint64_t end = !period ? (recording->arrivals[tile] + stride - 1) / stride
                   : recording_reads_tile(recording, tile)
                       ? machine_clock(recording->machine) / period + 1
                       : 0;
    return MAX(end, recording->first_frame) - recording->first_frame;
}

void recording_count(Recording *recording) {
    recording->frames = 0;
    for (size_t tile = 0; tile < tile_count(recording); tile++)
        recording->frames = MAX(recording->frames, recording_frames_of(recording, tile));
}

const RecordRequest *recording_request(const Recording *recording) { return &recording->request; }

const Tiling *recording_tiling(const Recording *recording) { return recording->subject.tiling; }

uint64_t recording_frames(const Recording *recording) { return recording->frames; }

uint64_t recording_cycle(Recording *recording, uint64_t frame, size_t tile) {
    if (frame >= recording_frames_of(recording, tile)) return NO_CYCLE;
    if (recording->probe.period) return (recording->first_frame + frame) * recording->probe.period;
    Stamp stamp = frames_stamp(recording, frame, tile);
    return stamp ? (stamp >> STAMP_SHIFT) - 1 : NO_CYCLE;
}

// What the files of the recorder share.
#pragma once

#include "lib/base/files.h"
#include "runtime/record/recorder.h"
#include "runtime/record/spool.h"
#include "runtime/record/subject.h"

// A PE gives frame k at its arrival number k * stride, or in cycle k * period, counting from reset.
// A run that starts from a core has only those from `first_frame` on, and its file starts there.
struct Recording {
    Arena *arena;
    RecordRequest request;
    uint64_t first_frame, frames; // `frames` counts those that are kept

    Output output;  // the file that `values` is, until it has its name
    bool is_direct; // `values` is the request's file
    size_t header;  // bytes before the first frame
    Spool *values;
    Spool *stamps; // for each frame and tile, a Stamp; NULL unless it is timed

    // While it is attached to a machine
    Machine *machine;
    Subject subject;
    Probe probe;
    uint32_t *tile_at; // by PE: 1 + the index of its tile, or 0
    bool *has_site;    // by kernel
    const Layout *layout;
    uint64_t *arrivals;  // by tile
    uint64_t *leg_start; // the same, as the leg began
    uint64_t *passed;    // by tile: the frames that were printed, or were given before the core
    uint64_t padded;     // no frame before this has a gap left to fill
};

// One more than a cycle, and under it the instruction, which orders the probes within that. 0 if it
// is not known.
typedef uint64_t Stamp;
enum { STAMP_SHIFT = 16 };

static inline size_t tile_count(const Recording *recording) {
    return recording->subject.tiling->tiles->len;
}

static inline size_t frame_bytes(const Recording *recording) {
    return recording->subject.tiling->words * sizeof(uint16_t);
}

// recording.c
Recording *recording_new(const RecordRequest *request);
void recording_free(Recording *recording);
bool recording_attach(Recording *recording, const Image *image, Machine *machine,
                      const Cluster *cluster, Diagnostics *diagnostics);
void recording_detach(Recording *recording);
// Whether the tile could ever give a frame.
bool recording_reads_tile(const Recording *recording, size_t index);
// Counts the frames that the runs so far have given.
void recording_count(Recording *recording);

// frames.c. A frame's number here counts the kept ones. Only frames_take is for a running machine.
bool frames_open(Recording *recording, bool leads, Diagnostics *diagnostics);
void frames_close(Recording *recording);
void frames_take(void *context, const Reading *reading); // as a Probe's
void frames_put(Recording *recording, uint64_t frame, size_t tile, const uint16_t *words,
                Stamp stamp);
// False if the frames are lost.
bool frames_get(Recording *recording, uint64_t frame, size_t tile, uint16_t *words);
Stamp frames_stamp(Recording *recording, uint64_t frame, size_t tile);
void frames_pad(Recording *recording, size_t tile, uint64_t first, uint64_t end);
void frames_append(Recording *recording, uint64_t offset, const void *bytes, size_t size);
// Fills the gaps, and makes the file whole.
bool frames_settle(Recording *recording, Diagnostics *diagnostics);

// gather.c
// On a rank but the first: keeps only the tiles of its own rows, close together.
void keep_own_tiles(Tiling *tiling, const Machine *machine);
bool gather_frames(Recording *recording, const Cluster *cluster, Diagnostics *diagnostics);

// resume.c
void progress_append(GByteArray *out, const Recording *recording);
bool progress_resume(Recording *recording, GBytes *recorded, bool leads, Diagnostics *diagnostics);

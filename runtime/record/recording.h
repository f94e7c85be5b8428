// The frames of one symbol or variable, as a run goes on. They are kept in a file, so their number
// is bounded only by the disk.
#pragma once

#include "lib/formats/object.h"
#include "runtime/data/tiling.h"

typedef struct RecordRequest {
    const char *name;
    const char *at;   // FILE:LINE; or NULL, and then...
    uint64_t every;   // ...the cycles from one frame to the next
    uint64_t stride;  // keep every nth frame; 0 is as 1
    Area area;        // with no width, every PE
    bool as_field;    // see arrange_as_field
    bool timed;       // keep the cycle of each arrival
    const char *path; // the file to keep them in, or NULL
} RecordRequest;

typedef struct Recording Recording;

// All that follows is as the last run left it.
const RecordRequest *recording_request(const Recording *recording);

// One frame: its name, type and shape, and where each PE's values are in it.
const Tiling *recording_tiling(const Recording *recording);

uint64_t recording_frames(const Recording *recording);

// How many frames the tile has given. In the later ones its floats are NaN, and its integers 0.
uint64_t recording_frames_of(const Recording *recording, size_t tile);

// The cycle at which a tile gave a frame; NO_CYCLE if it did not, or if the request was for a line
// and not `timed`.
#define NO_CYCLE UINT64_MAX
uint64_t recording_cycle(Recording *recording, uint64_t frame, size_t tile);

// The descriptor of the file that holds the frames, and where in it they start.
int recording_file(const Recording *recording, uint64_t *offset);
Shape frames_shape(const Recording *recording, uint64_t frames);

// Copies out frames [first, first + count), each of the tiling's `words`.
bool recording_read(const Recording *recording, uint64_t first, uint64_t count, uint16_t *words,
                    Diagnostics *diagnostics);

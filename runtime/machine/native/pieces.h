// The body of a loop. A piece is all its operations on one host vector of elements, or on less.
#pragma once

#include "runtime/machine/native/loops.h"

// The cache lines under some sources that are out of line with the destination. A load across two
// lines costs double, so each line is loaded once, and the sources are cut from the last two.
typedef struct Stream {
    Use source; // the first of them
    HostRegister last, next;
} Stream;

typedef struct Writer {
    HostCode *code;
    const Loop *loop;
    const Shape *shape;
    int block; // the bytes of the largest piece
    uint32_t skew;
    bool uses_pointers; // else it is straight code, which reaches all from the start of memory
    int64_t lead, each_trip, trips; // a row is a lead, then some trips of a loop, then the rest
    Stream streams[HOLDERS / 2];    // only during those trips
    int stream_count;
} Writer;

// Whether each of its rows is known to start at the same place in a cache line.
static inline bool has_known_shift(Use use) {
    return use.origin == ORIGIN_MEMORY && use.place == NO_PLACE && use.steps[0] &&
           (use.steps[1] | use.steps[2] | use.steps[3]) % CACHE_LINE == 0;
}

// Loads the scalars that stay in registers.
void hold_scalars(const Writer *writer);

// Until the writer is dropped, its pieces must be whole blocks, one after another from the lead.
void open_streams(Writer *writer);

// Covers the elements with the largest pieces that fit. They are counted from the pointers.
void put_pieces(const Writer *writer, int64_t element, int64_t count);

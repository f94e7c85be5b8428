// The records of the machine as a whole, and of the tiles of a row.
#pragma once

#include "runtime/machine/store/pe_record.h"
#include "runtime/machine/store/sorter.h"

// Memory is moved a band of rows at a time, and within that by strips, as the PEs of one gang share
// cache lines.
enum { BAND_ROWS = 16, STRIP_COLUMNS = 4 };

static inline uint32_t band_end(const Shard *shard, uint32_t top) {
    return MIN(top + BAND_ROWS, shard->bottom);
}

typedef struct RunState {
    uint64_t cycles, last_instruction, last_wavelet;
    uint32_t landing; // the cycles until the last wavelet that is on its way has arrived
    GBytes *host_record;
} RunState;

void code_run_state(Codec *codec, RunState *state, uint32_t format);

// A row that is being written or read, at one of its tiles.
typedef struct RowCodec {
    Codec codec;
    Shard *shard;
    uint16_t x, y;
    const Held *held; // when writing: its wavelets, from this tile on
    guint held_count;
    Sorter *sorter;     // when reading: where they go
    GHashTable *starts; // see find_channel
} RowCodec;

// Writes the tile's x and its record, if it is not as a finished one; or reads the record.
void code_tile(RowCodec *row);

// Parts of that which both formats share. Each checks what it is given.
void code_rule(Codec *codec, Rule *rule);
void code_queue(Codec *codec, Router *router, int queue, const Program *program);
void install_circuit(RowCodec *row, int color, const Circuit *stored);
bool buffer_exists(const Machine *machine, ChannelKey buffer);
void install_wavelets(RowCodec *row, const Held *wavelets, int count); // of one buffer

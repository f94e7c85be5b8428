// The state of a run, as a core holds it: numbers in LEB128. Each record is described once, by a
// function that both writes and reads it, and that checks on reading all that the simulator trusts.
#pragma once

#include "lib/cursor.h"
#include "runtime/machine/state.h"

typedef struct Codec {
    GByteArray *out; // NULL when reading
    Cursor in;
    bool invalid;
} Codec;

static inline bool codec_reads(const Codec *codec) { return !codec->out; }
static inline bool codec_failed(const Codec *codec) { return codec->invalid || codec->in.overran; }

// Writes `value` and returns it; or reads one, which is 0 if it is invalid or over `most`.
uint64_t codec_number(Codec *codec, uint64_t value, uint64_t most);
#define CODE(codec, field, most) ((field) = codec_number(codec, field, most))

void code_run_state(Codec *codec, Machine *machine);

// Whether a core needs a record of the tile. A PE that has none has finished.
bool tile_has_state(const Shard *shard, const Tile *tile);
void code_tile(Codec *codec, Shard *shard, Tile *tile);

// The parts of it that belong to the PE.
void code_threads(Codec *codec, Shard *shard, Tile *tile);
void code_registers(Codec *codec, Shard *shard, Tile *tile);

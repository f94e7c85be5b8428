// The interpreter and the vector kernels are compiled once for each host instruction set, with
// ENGINE as its name.
#pragma once

#include "runtime/machine/pe/kernels.h"
#include "runtime/machine/pe/uop.h"
#include "runtime/machine/state.h"

struct Engine {
    // Runs a task until it stops. Returns whether it is still in the middle of its turn.
    bool (*execute)(Shard *shard, Tile *tile, int slot);

    const Kernels *kernels; // for each opcode
};

Simd host_simd(void);
const Engine *engine_for(Simd simd);

#define ENGINE_NAME(name) G_PASTE(name##_, ENGINE)

extern const Engine engine_portable, engine_avx2;
extern const Kernels kernels_portable[OPCODE_COUNT], kernels_avx2[OPCODE_COUNT];

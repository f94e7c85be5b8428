// What the parts of the translator share.
#pragma once

#include "runtime/machine/code/core.h"
#include "runtime/machine/native/stencils.h"
#include "runtime/machine/native/steps.h"

// The host's registers. R8 to R14 and the spare vectors are for cached cells and loops; the
// stencils have the rest.
enum { HOST_FILE = RBX, HOST_MEMORY = RBP, HOST_SLACK = R15 };

// Translated code's frame on the host's stack.
// It keeps the stack aligned for calls.
enum {
    FRAME_CORE = 0,
    FRAME_DSRS = 8,
    FRAME_LAST_ADDRESSES = 16,
    FRAME_COUNTERS = 24, // of a loop's outer levels
    FRAME_TALLIES = 40,  // the Core's counters
    FRAME_SLACK = 48,    // before a loop whose cycles are counted
    FRAME_BYTES = 56
};

// Each step has these marks.
typedef enum Landing {
    LANDING_WARM, // with its live cells cached
    LANDING_COLD, // with none
    LANDING_EXIT, // it cannot be done in line this time, or the slack has run out before it
    LANDINGS
} Landing;

typedef struct Translation {
    HostCode code;
    const Program *program;
    InlineTransferFor *transfer_for;
    const Uop *uops;
    const Step *steps;
    uint8_t *landings; // for each step, the set of those that are jumped to
    Mark first_landing;
    Mark leave;            // returns the micro-operation in RAX
    uint32_t longest_loop; // the cycles by which a loop may pass a look at the clock
    Spot forwarded;        // where the last step left its result
} Translation;

static inline Mark landing(Translation *translation, const Step *step, Landing which) {
    ptrdiff_t index = step - translation->steps;
    translation->landings[index] |= 1 << which;
    return translation->first_landing + index * LANDINGS + which;
}

static inline Spot cell_in_file(Cell cell) { return in_memory(HOST_FILE, cell_offset(cell)); }

static inline void load_cached(HostCode *code, const Region *region, Cells cells) {
    FOR_EACH_BIT (cell, cells & region->cached)
        x86_move(code, in_register(region->hosts[cell]), cell_in_file(cell), cell_bytes(cell));
}

static inline void put_stencil(HostCode *code, const Stencil *stencil) {
    if (stencil->bytes)
        g_string_append_len(code->bytes, stencil->bytes, stencil->size);
    else
        x86_call(code, stencil->function);
}

// Each takes a step and its first micro-operation.
void translate_computation(Translation *translation, const Step *step, const Uop *uop);
void translate_descriptor_change(Translation *translation, const Step *step, const Uop *uop);
void translate_access(Translation *translation, const Step *step, const Uop *uop);

// Where one of the step's sources is.
Spot source_spot(const Translation *translation, const Step *step, Cell cell);

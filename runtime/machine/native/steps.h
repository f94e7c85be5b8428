// What the translator needs to know of each micro-operation: where control may arrive, which
// registers it reads and writes, and which of those the host's registers cache.
//
// Every result is stored in the task's file, so the file is always right and leaving translated
// code costs nothing. Caching only saves the wait for that store. A copy is valid wherever it is
// live.
#pragma once

#include "runtime/machine/code/program.h"
#include "runtime/machine/native/x86.h"

// A cell is one word of the file, or an aligned pair of them.
typedef int8_t Cell;
typedef uint64_t Cells;
enum { NO_CELL = -1, FIRST_PAIR = FILE_BYTES / 2, CELL_COUNT = FIRST_PAIR + FILE_BYTES / 4 };
_Static_assert(CELL_COUNT <= 64, "a set of cells is one word");

static inline Cells cell_bit(Cell cell) { return cell == NO_CELL ? 0 : (Cells)1 << cell; }
static inline int cell_bytes(Cell cell) { return cell >= FIRST_PAIR ? 4 : 2; }
static inline int cell_offset(Cell cell) {
    return cell >= FIRST_PAIR ? 4 * (cell - FIRST_PAIR) : 2 * cell;
}

// The others that share bytes with it.
static inline Cells cell_aliases(Cell cell) {
    if (cell == NO_CELL) return 0;
    return cell >= FIRST_PAIR ? (Cells)3 << 2 * (cell - FIRST_PAIR)
                              : cell_bit(FIRST_PAIR + cell / 2);
}

// An innermost loop, or the code between two.
typedef struct Region {
    Cells floats, cached;
    uint8_t hosts[CELL_COUNT];
} Region;

typedef struct Step {
    const Region *region;
    uint32_t length; // in micro-operations; 0 for one that an earlier step covers
    bool entry;      // it may be reached other than from the step before
    bool loop_head;
    bool selects;  // it is a jump over one computation, and is done as a choice of result
    bool loops;    // it is vector instructions, done as one loop
    bool clobbers; // it leaves no cached cell valid
    Cell sources[OPERAND_COUNT - 1], result, guard;
    Cell forwarded; // the result of the step before, which is still where that left it
    Cells live;     // on arrival: those that may be read before they are written or clobbered
} Step;

// The cells that it reads from host registers, if they are cached.
static inline Cells step_reads(const Step *step) {
    Cells read = 0;
    for (int i = 0; i < OPERAND_COUNT - 1; i++) read |= cell_bit(step->sources[i]);
    read &= ~cell_bit(step->forwarded);
    return step->selects ? read | cell_bit(step->guard) | cell_bit(step->result) : read;
}

static inline bool uop_sets_descriptor(const Uop *uop) {
    return uop->kind == UOP_REBASE || uop->kind == UOP_RESIZE;
}

// Both take the steps of `count` micro-operations. The first allocates them.
Step *steps_find(const Program *program, const Uop *uops, uint32_t count);
void steps_choose_caching(Step *steps, const Uop *uops, uint32_t count, GPtrArray *regions);

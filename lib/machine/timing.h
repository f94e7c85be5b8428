// The timing model: with the instruction table's cycles and lanes, every cost that the simulator
// charges and that the compiler plans by.
#pragma once

#include "lib/machine/isa.h"

#include <stddef.h>

enum {
    // Stalls
    FLOAT_RESULT_STALL = 1,   // a float operation that needs the one just before it
    LOAD_AFTER_STORE = 2,     // less one for each instruction in between
    DESCRIPTOR_LATENCY = 4,   // from loading or changing a descriptor to its use
    WIDE_CONSTANT_CYCLES = 1, // stands for the load of a constant that 16 bits cannot hold
    TAKEN_BRANCH_CYCLES = 2,  // what a guarded jump that is taken costs beyond its issue
    TASK_SWITCH_CYCLES = 6,   // stands for saving one task's registers and loading another's
    TIME_SLICE_CYCLES = 256,  // the head start of the task that ran last, over one that waits
    COMPLETION_CYCLES = 3,    // from the wavelet that a thread waited for to its next instruction

    // A wavelet's path is a ramp up, hops, and a ramp down. Each has a latency and holds some
    // wavelets, and news of a freed place takes CREDIT_CYCLES to cross it backwards.
    RAMP_UP_CYCLES = 4,
    RAMP_UP_CAPACITY = 9,
    HOP_CYCLES = 2,
    HOP_CAPACITY = 3,
    RAMP_DOWN_CYCLES = 3,
    CREDIT_CYCLES = 1,
    FIFO_CYCLES = 1,
};

static inline int input_queue_capacity(int queue) { return queue < 2 ? 8 : 4; }

static inline bool is_wide_constant(uint32_t bits) {
    return bits > UINT16_MAX && bits < (uint32_t)INT16_MIN;
}

// The cycles from the issue of code[index] to that of the next instruction, with the stalls that
// the instructions just before it cause. For a vector instruction it leaves out the elements.
// An instruction whose predicate is false takes as long.
int issue_cycles(const Instruction *code, int index);

// How many of those pass before the instruction has any effect.
static inline int stall_cycles(const Instruction *instruction, int issue) {
    return issue -
           (instruction_is_vector(instruction) ? 1 : opcode_info[instruction->opcode].cycles);
}

// What a jump adds to its issue when it is taken.
static inline int taken_cycles(const Instruction *instruction) {
    bool jumps = opcode_info[instruction->opcode].effect == EFFECT_JUMP;
    return jumps && instruction->guard ? TAKEN_BRANCH_CYCLES : 0;
}

// How one operand of a vector instruction is reached.
typedef struct Access {
    enum { ACCESS_SCALAR, ACCESS_MEMORY, ACCESS_QUEUE } kind;
    int address; // of the first element
    int stride;  // of the innermost loop, in words
} Access;

enum { RATE_UNIT = 8 };

static inline bool addresses_clash(int64_t a, int64_t b) {
    return a != b && (a - b) % MEMORY_BANKS == 0;
}

// Whether two sources would keep asking the same bank for different words. This is all that their
// addresses add to a rate. The mapped registers and the cache among them lie in no bank.
static inline bool sources_clash(const Access operands[OPERAND_COUNT]) {
    const Access *last = NULL;
    bool clash = false;
    for (const Access *source = operands + 1; source < operands + OPERAND_COUNT; source++) {
        if (source->kind != ACCESS_MEMORY || !source->stride || source->address >= MAPPED_FIRST)
            continue;
        clash |= last && last->stride == source->stride &&
                 addresses_clash(last->address, source->address);
        last = source;
    }
    return clash;
}

// Eighths of a cycle for each element. A scalar destination is a reduction.
int vector_rate_with_clash(Opcode opcode, const Access operands[OPERAND_COUNT], bool clash);

static inline int vector_rate(Opcode opcode, const Access operands[OPERAND_COUNT]) {
    return vector_rate_with_clash(opcode, operands, sources_clash(operands));
}

// The cycles that `count` elements add to the instruction's issue.
static inline uint32_t vector_cycles(int rate, uint32_t count) {
    return count ? (count * rate - 1) / RATE_UNIT : 0;
}

// A kernel, decoded once for all the PEs that run it.
#pragma once

#include "runtime/machine/code/core.h"
#include "runtime/machine/probes.h"

enum { NO_PLACE = -1, MOST_WAITS = 32 };
#define UNREACHABLE UINT32_MAX

typedef struct Decoded {
    uint32_t starts; // the cycle at which it is reached, in its straight run of code
    uint32_t acts;   // and at which it has effect, after its stalls
    uint32_t ends;
    uint32_t elements;  // the cycles that they add, where that is known in advance
    uint32_t lookahead; // the fewest cycles from then to an act that another actor could notice
    uint32_t phases;
    bool heeded;   // by the observer
    int8_t stream; // the place of an operand's register that may be given a queue; or NO_PLACE
    const Uop *fast, *stepped;
    Instruction vector; // a vector instruction, with hidden registers for its addressed operands
} Decoded;

typedef struct Tap {
    const Probe *probe;
    const ProbeSite *site;
} Tap;

struct Program {
    Arena *arena;
    const Object *object;
    const Kernels *kernels; // for each opcode
    Simd simd;
    int kernel;

    Decoded *code;
    Uop *fast;
    uint32_t fast_count;
    Translated *enter;
    uint32_t longest_run;   // the most cycles that start without a look at the clock
    uint8_t margin_planes;  // the most that a GangLoop needs
    uint32_t longest_sweep; // in elements, of those planned in advance

    bool configures; // it may use the routing registers
    bool reroutes;   // and is likely to reach routes, or its output queues' colors
    bool has_fifos;
    bool lives_on; // it has several threads, and some may wait for ever
    bool ordered;  // its router or its teardown task may act on it in any cycle
    bool ganged;   // the mesh is large enough for it to have a gang of full width
    bool apart;    // its PEs do better alone than in gangs: see schedule/regrouping.h
    bool tallied, journaled, observed;
    bool waves;
    uint32_t wait_count; // of places where a task may wait; each has its number as `d`
    uint32_t heeded;     // how many instructions the observer heeds
    uint32_t flip_colors;
    uint32_t control_colors;
    int watched_threads;     // see state/races.h
    GArray *taps, *samplers; // of Tap: those at an instruction, in order; and those with a period

    // Threads have slots: the microthreads, then the tasks.
    int slot_count, first_task;
    int8_t slot_of[THREAD_COUNT], thread_of[THREAD_COUNT];
    uint32_t task_slots;

    // A PE stores only the descriptor registers that can change.
    Dsr preloaded[DSR_COUNT];
    int8_t dsr_places[DSR_COUNT];
    int dsr_count;
    // Sets of them: those whose base is set, whose length is set, and that change in any other way.
    uint64_t rebased_dsrs, resized_dsrs, reshaped_dsrs;
    uint64_t saving_dsrs; // those that are reshaped only in that they keep their place
    uint64_t pair_dsrs;   // those whose elements are two words in some instruction
    uint64_t queue_dsrs;  // and those that may hold a queue's descriptor
    GHashTable *declared; // the address of a descriptor in memory, to its Dsr

    uint32_t memory_words;    // to the end of the data
    uint32_t skew;            // bytes from the start of a cache line to address 0
    uint16_t *initial;        // those words at reset
    uint32_t initial_words;   // to the last one that is not zero
    uint16_t *initial_mapped; // from MAPPED_FIRST; NULL if no symbol lies there
};

Program *program_new(const Image *image, int kernel, Simd simd, const MachineOptions *options);
void decoded_program_free(Program *program);

// The descriptor that is declared at this address, or NULL.
static inline const Dsr *program_declared(const Program *program, uint32_t address) {
    return g_hash_table_lookup(program->declared, GUINT_TO_POINTER(address));
}

// The same micro-operation in the stepped code, which checks the clock before each instruction.
static inline const Uop *program_stepped(const Program *program, uint32_t instruction, int phase) {
    return program->code[instruction].stepped + (phase ? 1 + phase : 0);
}

// Where a task is when its instruction has yet to start.
static inline const Uop *program_entry(const Program *program, uint32_t instruction) {
    return program->tallied ? program->code[instruction].stepped : program->code[instruction].fast;
}

// The same place in the fast code.
static inline const Uop *program_fast(const Program *program, const Uop *uop) {
    return G_UNLIKELY(uop->stepped) ? program->code[uop->instruction].fast + uop->phase : uop;
}

// The same place in the code that lanes in flow run.
static inline const Uop *program_usual(const Program *program, const Uop *uop) {
    if (uop->stepped == program->tallied) return uop;
    return program->tallied ? program_stepped(program, uop->instruction, uop->phase)
                            : program_fast(program, uop);
}

// A color and the one that it may swap with, as a set.
static inline uint32_t pair_of(int color) { return 3U << (color & ~1); }

// Whether what these words hold depends on when they are reached, relative to the router.
static inline bool touches_routes(int64_t first, int64_t end) {
    return first < MAPPED_SWITCHES + 4 * COLOR_COUNT && end > MAPPED_ROUTES &&
           (first < MAPPED_ROUTES + COLOR_COUNT || end > MAPPED_SWITCHES);
}

// A kernel, decoded once for all the PEs that run it.
#pragma once

#include "runtime/machine/pe/engine.h"
#include "runtime/machine/pe/plan.h"

enum { NO_PLACE = -1 };
#define UNREACHABLE UINT32_MAX

typedef struct Decoded {
    uint32_t starts; // the cycle at which it is reached, in its straight run of code
    uint32_t acts;   // and at which it has effect, after its stalls
    uint32_t ends;
    uint32_t lookahead; // the fewest cycles from then to a use of the routing registers
    uint32_t phases;
    bool unheeded; // by the observer
    uint64_t unheeded_runs, unheeded_cycles;
    const Uop *fast, *stepped;
    Instruction vector; // a vector instruction, with hidden registers for its addressed operands
} Decoded;

struct Program {
    Arena *arena;
    const Object *object;
    const Engine *engine;
    Simd simd;
    int kernel;

    Decoded *code;
    Action *enter;        // runs the translated code from a micro-operation's entry
    uint32_t longest_run; // the most cycles that start without a look at the clock

    bool concurrent;      // it has more than one thread
    bool ordered;         // its threads take turns, in time order
    bool shares_datapath; // and their transfers take cycles from each other
    bool configures;      // it may use the routing registers
    bool flips, observed;
    bool ignored; // by the observer, for now
    uint32_t control_colors;
    int watched_threads; // see races.h

    // Threads have slots: the microthreads, then the tasks.
    int slot_count, first_task;
    int8_t slot_of[THREAD_COUNT], thread_of[THREAD_COUNT];
    uint32_t task_slots;

    int8_t input_ends[QUEUE_COUNT], output_ends[QUEUE_COUNT]; // places in Tile.queues
    int end_count;

    // A tile stores only the descriptor registers that can change.
    Dsr preloaded[DSR_COUNT];
    int8_t dsr_places[DSR_COUNT];
    int dsr_count;
    // Sets of them: those whose base is set, whose length is set, and that change in any other way.
    uint64_t rebased_dsrs, resized_dsrs, reshaped_dsrs;
    GHashTable *declared; // the address of a descriptor in memory, to its Dsr

    uint32_t memory_words;    // to the end of the data
    uint32_t skew;            // bytes from the start of a cache line to address 0
    uint16_t *initial;        // those words at reset
    uint32_t initial_words;   // to the last one that is not zero
    uint16_t *initial_mapped; // from MAPPED_FIRST; NULL if no symbol lies there
    bool plans_transfers;     // at run time, so each slot needs room for a plan

    // Byte offsets of the parts of a tile
    uint32_t clocks_at, tasks_at, transfers_at, dsrs_at, plans_at, turns_at, memory_at;
    uint32_t tile_bytes;
};

Program *program_new(const Machine *machine, int kernel);
void decoded_program_free(Program *program);

// The descriptor that is declared at this address, or NULL.
static inline const Dsr *program_declared(const Program *program, uint32_t address) {
    return g_hash_table_lookup(program->declared, GUINT_TO_POINTER(address));
}

// The same micro-operation in the stepped code, which checks the clock before each instruction.
static inline const Uop *program_stepped(const Program *program, uint32_t instruction, int phase) {
    return program->code[instruction].stepped + (phase ? 1 + phase : 0);
}

// Whether what these words hold depends on when they are reached, relative to the router.
static inline bool touches_routes(int64_t first, int64_t end) {
    return first < MAPPED_SWITCHES + 4 * COLOR_COUNT && end > MAPPED_ROUTES &&
           (first < MAPPED_ROUTES + COLOR_COUNT || end > MAPPED_SWITCHES);
}

static inline bool access_is_ordered(const Program *program, int64_t first, int64_t end,
                                     bool writes) {
    if (first < MAPPED_FIRST || first >= MAPPED_CACHE) return false;
    return program->ordered || touches_routes(first, end) ||
           (writes && touches_routing((int)first, (int)(MIN(end, MAPPED_END) - first)));
}

// The state of one tile: a router and, where there is a kernel, a PE.
#pragma once

#include "lib/machine/timing.h"
#include "tests/machine/reference/reference.h"

typedef int64_t Cycle;

enum { NONE = -1 };

typedef struct Wavelet {
    uint32_t data;
    enum { KIND_DATA, KIND_CONTROL, KIND_FLIP } kind;
    Cycle arrival;
} Wavelet;

// A wavelet holds its place from the cycle in which it is put in, though it arrives later.
typedef struct Buffer {
    GQueue wavelets;
    Cycle next_take; // a buffer gives one wavelet a cycle, whose place is free from the next
} Buffer;

// One color of a router.
typedef struct Color {
    Route route;
    int position;
    bool suspended;
    Cycle next_act;
    Port next_input;
    Buffer inputs[PORT_COUNT];
    Buffer unread;              // what goes to the PE when no queue has this color
    Buffer outside[PORT_COUNT]; // what has left the fabric

    // On a color that carries messages, for each output.
    struct {
        Port owner, next_input;
        int left; // of the owner's payload; 0 when the output is free
    } messages[PORT_COUNT];
} Color;

// Its elements lie in its array in memory.
typedef struct Ring {
    int first, count;
    Cycle next_push, next_pop;
} Ring;

// A descriptor register.
typedef struct Dsr {
    uint32_t source; // 1 + the index of the declared descriptor that it came from; 0 when empty
    Descriptor fields;
    uint32_t position;
} Dsr;

// A vector instruction under way, with what it latched at issue.
typedef struct Vector {
    Instruction instruction;
    Dsr dsrs[OPERAND_COUNT];
    uint32_t scalars[OPERAND_COUNT];
    uint64_t count, done;
    int rate;
    int input, output, microthread; // each may be NONE
    Wavelet sent;                   // the kind of what it sends, and the last result
    Cycle issued;
    bool slept;
} Vector;

#define ENDLESS_COUNT UINT64_MAX

typedef enum ThreadState {
    THREAD_READY, // for the processor
    THREAD_TRANSFERRING,
    THREAD_JOINING,
    THREAD_AWAITING, // the microthread that its instruction needs
    THREAD_FAULTED,
} ThreadState;

// A task's registers, as indices of 16-bit words.
enum {
    FIRST_ACCUMULATOR = REGISTER_COUNT,
    FIRST_PREDICATE = FIRST_ACCUMULATOR + 2 * ACCUMULATOR_COUNT,
    STACK_POINTER = FIRST_PREDICATE + PREDICATE_COUNT,
    LOOP_EXIT,
    REGISTER_WORDS,
};

typedef struct Thread {
    int number;
    ThreadState state; // while it is live
    Cycle clock;       // when its next instruction or element may act; or when it finished
    Vector vector;

    // The rest is for tasks.
    uint32_t next; // index into the code
    uint16_t registers[REGISTER_WORDS];
    uint32_t sources[OPERAND_COUNT]; // the scalars of the present instruction
    bool fetched;                    // they are from an attempt that had to wait for a microthread
    bool owes_store;                 // of its last transfer's result
    bool activated, blocked, started;
    uint32_t awaits; // a set of threads
} Thread;

typedef struct Tile {
    Reference *machine;
    uint32_t x, y;
    const TileType *type;
    const Object *object; // NULL without a kernel
    bool configures;      // its kernel can change the color of a queue

    struct Tile *neighbours[PORT_COUNT]; // NULL where the port faces out of the fabric
    int waiting;                         // wavelets in the router's inputs
    Cycle link_free[PORT_COUNT];
    Color colors[COLOR_COUNT];
    Buffer queues[FABRIC_QUEUES];
    uint16_t filter_counts[FABRIC_QUEUES];

    uint32_t live; // the threads that have started and not finished
    Thread *holder, *last;
    bool last_yielded;
    Cycle turn_free, datapath_free, ramp_up_free, ramp_down_free;
    GList *transfers; // of Thread
    Thread threads[THREAD_COUNT];
    Dsr dsrs[DSR_COUNT];
    Ring fifos[FIFO_COUNT];

    uint64_t waited; // by the elements that have moved

    uint64_t counter, latched; // the count at `counter_since`, and at the last read of its low word
    Cycle counter_since;
    uint16_t words[MAPPED_END]; // memory, and the mapped registers that only store
} Tile;

struct Reference {
    const Layout *layout;
    GPtrArray *tiles; // row by row
    Cycle now;
    Cycle end; // the final cycle, if nothing more acts
    bool faulted;
};

static inline Cycle now(const Tile *tile) { return tile->machine->now; }

static inline void run_lasts_until(const Tile *tile, Cycle cycle) {
    tile->machine->end = MAX(tile->machine->end, cycle);
}

static inline void set_clock(const Tile *tile, Thread *thread, Cycle clock) {
    thread->clock = clock;
    run_lasts_until(tile, clock);
}

// What the files offer each other. The prefix keeps these names apart from the product's.

// router.c
const Wavelet *ref_buffer_front(const Tile *tile,
                                const Buffer *buffer); // NULL if it cannot be taken
bool ref_buffer_has_room(const Tile *tile, const Buffer *buffer, int capacity);
void ref_buffer_put(const Tile *tile, Buffer *buffer, Wavelet wavelet, int latency);
Wavelet ref_buffer_take(const Tile *tile, Buffer *buffer);
void ref_step_router(Tile *tile);

// memory.c. Each that returns a bool returns false for a fault.
int ref_queue_color_now(const Tile *tile, int queue, bool output);
uint16_t ref_peek(const Tile *tile, uint16_t address, Cycle cycle);
void ref_preset(Tile *tile, uint16_t address, uint32_t count, const uint16_t *words);
bool ref_load(Tile *tile, uint16_t address, int words, uint32_t *value);
bool ref_store(Tile *tile, const Instruction *by, uint16_t address, int words, uint32_t value);
int ref_register_index(Operand operand); // NONE if it is no register
uint16_t ref_address_of(const Thread *task, Operand operand);
bool ref_read_scalars(Tile *tile, Thread *task,
                      const Instruction *instruction); // into task->sources
bool ref_write_scalar(Tile *tile, Thread *task, const Instruction *instruction, uint32_t value);

static inline int operand_words(const Instruction *instruction, int position) {
    return MAX(class_words(opcode_info[instruction->opcode].classes[position]), 1);
}

// tasks.c
void ref_activate(Tile *tile, Thread *task, Cycle cycle);
void ref_go_to(Tile *tile, Thread *task, uint32_t instruction, Cycle start);
void ref_jump(Tile *tile, Thread *task, uint16_t address, Cycle start);
void ref_end_turn(Tile *tile);
void ref_await(Tile *tile, Thread *task, ThreadState state, uint32_t threads);
void ref_finish(Tile *tile, Thread *thread);
void ref_fault(Tile *tile, Thread *thread);
void ref_step_task(Tile *tile);

// vectors.c. Likewise.
bool ref_evaluate(const Tile *tile, Opcode opcode, const uint32_t operands[OPERAND_COUNT],
                  uint32_t *result);
Dsr ref_declared_dsr(const Object *object, uint32_t index);
bool ref_change_descriptor(Tile *tile, const Thread *task, const Instruction *instruction);
bool ref_issue_vector(Tile *tile, Thread *task, const Instruction *instruction);
bool ref_compute_element(Tile *tile, Vector *vector, uint32_t received);

// transfers.c
void ref_start_transfer(Tile *tile, Thread *task, const Vector *vector);
void ref_step_transfers(Tile *tile);

// Watching a run, counting what it does, and looking inside a machine that has stopped. A machine
// with an observer runs on one host thread; one that only keeps tallies runs as any other.
#pragma once

#include "runtime/machine/machine.h"

// A thread of a PE, at an instruction.
typedef struct ThreadPlace {
    uint32_t x, y;
    int kernel;           // index into the image's kernels
    int thread;           // a microthread or a task, by number
    uint32_t instruction; // index into the kernel's code
    uint64_t cycle;
} ThreadPlace;

typedef struct Observer {
    void *context;

    // Before each instruction of each task, whether or not its predicate holds. Returning false
    // stops the run there; when it is run on, that instruction is not reported again.
    bool (*instruction)(void *context, const ThreadPlace *place);

    // Optional. After a transfer, by the task or microthread that made it. It was issued at
    // place->cycle and ended at `end`; `working` of those cycles moved elements, the rest waited:
    // for room if `sending`, else for wavelets. With both ends, the last element decides.
    void (*transfer)(void *context, const ThreadPlace *place, uint64_t end, uint64_t working,
                     bool sending);

    // Report the instructions of all PEs in time order. Without it, only each thread's are. With
    // it, and no `transfer`, the run goes at full speed between those that are heeded.
    bool in_time_order;
} Observer;

// The observer is told of an instruction if it heeds either that or the PE. At first it heeds every
// instruction, and no PE. A kernel of which it heeds nothing runs at full speed, out of time order.
// Both may be called from its hooks.
void machine_heed(Machine *machine, int kernel, uint32_t instruction, bool heeded);
void machine_heed_pe(Machine *machine, uint32_t x, uint32_t y, bool heeded);

typedef struct InstructionView {
    uint32_t stall;  // cycles before it has any effect
    uint32_t cycles; // with those; for a vector instruction, without its elements
} InstructionView;

InstructionView machine_instruction(const Machine *machine, int kernel, uint32_t instruction);

// Where threads' cycles went. A transfer's waits are counted when they are over.
typedef enum Spent {
    SPENT_COMPUTING, // on the processor, which does one thing at a time
    SPENT_COPYING,   // moving elements that need no arithmetic
    SPENT_RECEIVING, // waiting for a wavelet
    SPENT_SENDING,   // waiting for room, once any wavelet has come
    SPENT_CONTENDED, // waiting for a ramp or the processor, once both have
    SPENT_KINDS
} Spent;

typedef struct Tally {
    uint64_t runs;
    uint64_t cycles[SPENT_KINDS];
} Tally;

// With MachineOptions.tallies: since the machine was made, for each instruction of a kernel over
// all its PEs; for one PE, without `runs`; and what wavelets have waited for one router's links.
const Tally *machine_tallies(const Machine *machine, int kernel);
Tally machine_pe_tally(const Machine *machine, uint32_t x, uint32_t y);
uint64_t machine_link_waits(const Machine *machine, uint32_t x, uint32_t y);

typedef enum Activity {
    ACTIVITY_RUNNING, // it could go on
    ACTIVITY_RECEIVING,
    ACTIVITY_SENDING,
    ACTIVITY_JOINING,
    ACTIVITY_FAULTED,
} Activity;

typedef struct ThreadView {
    ThreadPlace place; // its next instruction, or the transfer that it is in
    Activity activity;
    bool endless;
    int queue;       // when receiving or sending
    uint32_t awaits; // when joining: a set of thread numbers
    uint64_t moved;  // elements of its transfer so far
    uint64_t issued; // the cycle at which that began, if an observer saw it; else 0
} ThreadView;

// The cycle at which the last run ended, or the one that a core was written after.
uint64_t machine_clock(const Machine *machine);

// The threads of the PE that have started and not finished, in order. Returns how many.
int machine_threads(Machine *machine, uint32_t x, uint32_t y, ThreadView views[THREAD_COUNT]);

// Where the run's earliest fault happened. False if there was none.
bool machine_first_fault(Machine *machine, ThreadPlace *place);

// A stuck thread, and the PE or the router at which its wait can be followed no further.
typedef struct Blockage {
    ThreadPlace place;
    uint32_t x, y;
    bool in_circle; // that PE is the next of a circle of them
} Blockage;

// As machine_explain. After a deadlock, `blockages` also gets the thread that is told of first, if
// it waits for no other; and then the circle, if there is one.
void machine_diagnose(Machine *machine, GString *out, GArray *blockages);

// A task's register: an operand from OPERAND_REGISTER to OPERAND_JTR.
uint32_t machine_register(Machine *machine, uint32_t x, uint32_t y, int task, Operand operand);

// What descriptor register `number` holds now, and how many elements it has walked. False if empty.
bool machine_descriptor(Machine *machine, uint32_t x, uint32_t y, int number,
                        Descriptor *descriptor, uint32_t *position);

// The wavelets (uint32_t) in a declared queue, oldest first, and its present color. Those on a
// fixed route count as having gone as far along it as there is room.
GArray *machine_queue(Machine *machine, uint32_t x, uint32_t y, bool output, int queue, int *color);

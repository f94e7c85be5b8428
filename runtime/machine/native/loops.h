// A run of vector instructions of one shape becomes a single host loop, in which a result that a
// later instruction reads stays in a host register.
#pragma once

#include "runtime/machine/code/program.h"
#include "runtime/machine/code/sweep.h"
#include "runtime/machine/native/x86.h"

// A loop has all the host registers that cache cells elsewhere.
enum {
    MOST_OPERATIONS = 8,
    FIRST_POINTER = R8,
    POINTERS = 5,
    FIRST_COUNTER = R13,
    COUNTERS = 2,
    FIRST_HOLDER = FIRST_SPARE_VECTOR,
    HOLDERS = XMM15 + 1 - FIRST_HOLDER,
    NOT_FOUND = -1,
};

// One operand. Two that are equal are the same elements.
typedef struct Use {
    int32_t origin;
    int32_t place;  // of the descriptor register that gives its base at run time, or NO_PLACE
    int32_t offset; // in bytes from its origin; or a constant's value
    int32_t steps[MAX_RANK];
    int32_t row,
        row_words; // if that register keeps its place: it moves so far for so many elements
} Use;

static inline bool same_use(Use a, Use b) { return memcmp(&a, &b, sizeof a) == 0; }

typedef struct Operation {
    Sweep sweep;
    Use uses[OPERAND_COUNT];
    int operand_count;

    // In a moving loop
    int8_t counter;    // the place of the descriptor register that gives its length, or NO_PLACE
    uint16_t length;   // with NO_PLACE
    bool saves;        // it moves some descriptor on, and so has a loop to itself
    uint16_t rates[2]; // without a clash of banks, and with one
} Operation;

typedef struct Loop {
    Operation operations[MOST_OPERATIONS];
    int count;
    int size;       // of each element
    uint32_t skew;  // bytes from the start of a cache line to address 0
    bool moves;     // its bases and its length are known only at run time: see moving.h
    bool in_blocks; // else it does an element at a time
    Use pointers[POINTERS], held[HOLDERS];
    int pointer_count, held_count;
} Loop;

// Takes as many as it can of `most` micro-operations, and returns how many that is. The first is a
// UOP_SWEEP or a UOP_MOVING_SWEEP.
int loop_find(Loop *loop, const Program *program, const Uop *uops, int most);

// The pointer through which a use of memory is reached; or the register that holds a use.
int loop_pointer(const Loop *loop, Use use);
int loop_holder(const Loop *loop, Use use);

// The last operation before number `index` that writes just what `use` reads, or NOT_FOUND.
int loop_writer_before(const Loop *loop, int index, Use use);

// For a moving loop, the pointers must be set, and RAX must hold the outermost level's trips.
void translate_loop(HostCode *code, const Loop *loop, const Program *program);

// The same for a whole gang, from as many as it can of `most` micro-operations. Returns how many.
int translate_gang_loop(HostCode *code, GangLoop *made, const Program *program, const Uop *uops,
                        int most);

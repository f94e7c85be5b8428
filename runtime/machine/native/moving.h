// A moving loop's bases and length come from descriptor registers that change in nothing else. What
// a sweep checks once, it checks each time that it runs.
#pragma once

#include "runtime/machine/native/loops.h"
#include "runtime/machine/pe/core.h"

// Fills in all but the uses' origins, offsets and steps. False if it cannot be in such a loop.
bool moving_operation(Operation *operation, const Program *program, const Uop *uop);

// What has to be checked.
typedef struct Moving Moving;
const Moving *moving_new(Arena *arena, const Loop *loop);

// Sets the loop's pointers, charges its cycles, and returns the trips of its outermost level; or
// returns 0, and its instructions must be done one by one.
typedef size_t MovingBeginning(Core *core, const Moving *moving, char **pointers);
MovingBeginning *moving_beginning(const Loop *loop);

// A moving loop's bases and length come from descriptor registers that change in nothing else, but
// may keep their place. What a sweep checks once, it checks each time that it runs.
#pragma once

#include "runtime/machine/native/loops.h"

// With a length of 0 or 1, an instruction follows other rules.
enum { LEAST_MOVING_LENGTH = 2 };

// Fills in all but the uses' origins, offsets and steps. False if it cannot be in such a loop.
bool moving_operation(Operation *operation, const Program *program, const Uop *uop);

// Sets the loop's pointers and trips, and charges its cycles; or jumps to `refusal`, and its
// instructions must be done one by one.
void guard_moving_loop(HostCode *code, const Loop *loop, const Program *program, Mark refusal);

// The micro-operations that are functions. Most are short cuts, which leave whatever is unusual
// to core_hand_off.
#pragma once

#include "runtime/machine/pe/uop.h"

// For each kind from UOP_FIRST_ACTION on.
extern Action *const actions[UOP_KINDS];

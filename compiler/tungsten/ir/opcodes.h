// What opcodes.def says of each instruction.
#pragma once

#include "lib/machine/isa.h"

// What an instruction may do, apart from computing on its arguments.
typedef enum IrTrait {
    TRAIT_READS_MEMORY = 1,
    TRAIT_SIDE_EFFECT = 2, // so it must stay even if its result is not used
    TRAIT_USES_DESCRIPTOR = 4,
    TRAIT_SETS_CURSOR = 8,      // the descriptor of an iterator or a stream
    TRAIT_RUNS_OTHER_CODE = 16, // a subroutine, or another thread
    TRAIT_MAY_STALL = 32,       // it may hold up its thread, without using a queue
    TRAIT_TERMINATOR = 64,      // it ends its block
} IrTrait;

typedef enum IrOpcode {
    IR_BEFORE_FIRST = OPCODE_COUNT - 1,
#define IR_OPCODE(id, name, traits) IR_##id,
#include "compiler/tungsten/ir/opcodes.def"
    IR_OPCODE_COUNT
} IrOpcode;

extern const uint8_t ir_traits[IR_OPCODE_COUNT];

const char *ir_opcode_name(int op);

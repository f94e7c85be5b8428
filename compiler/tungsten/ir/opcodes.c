#include "compiler/tungsten/ir/opcodes.h"

// Short names for opcodes.def.
enum {
    READS = TRAIT_READS_MEMORY,
    EFFECT = TRAIT_SIDE_EFFECT,
    DESCRIPTOR = TRAIT_USES_DESCRIPTOR,
    RUNS_OTHERS = TRAIT_RUNS_OTHER_CODE,
    STALLS = TRAIT_MAY_STALL,
    TERMINATOR = TRAIT_TERMINATOR,
    SETS_CURSOR = EFFECT | DESCRIPTOR | TRAIT_SETS_CURSOR,
    YIELDS = EFFECT | RUNS_OTHERS | STALLS,
};

const uint8_t ir_traits[IR_OPCODE_COUNT] = {
#define IR_OPCODE(id, name, traits) [IR_##id] = (traits),
#include "compiler/tungsten/ir/opcodes.def"
};

const char *ir_opcode_name(int op) {
    static const char *const names[] = {
#define IR_OPCODE(id, name, traits) name,
#include "compiler/tungsten/ir/opcodes.def"
    };
    return op < OPCODE_COUNT ? opcode_info[op].mnemonic : names[op - OPCODE_COUNT];
}

#include "compiler/tungsten/ir/opcodes.h"

// Short names for the table.
enum {
    READS = TRAIT_READS,
    ACTS = TRAIT_ACTS,
    DESCRIBED = TRAIT_DESCRIBED,
    HANDS_OVER = TRAIT_HANDS_OVER,
    STALLS = TRAIT_STALLS,
    ENDS = TRAIT_ENDS,
    SETS_CURSOR = ACTS | DESCRIBED | TRAIT_STEERS,
    GIVES_WAY = ACTS | HANDS_OVER | STALLS,
};

#define X(opcode, name, traits) [IR_##opcode] = (traits),
const uint8_t ir_traits[IR_OPCODE_COUNT] = {IR_OPCODES(X)};
#undef X

const char *ir_opcode_name(int op) {
#define X(opcode, name, traits) name,
    static const char *const names[] = {IR_OPCODES(X)};
#undef X
    return op < OPCODE_COUNT ? opcode_info[op].mnemonic : names[op - OPCODE_COUNT];
}

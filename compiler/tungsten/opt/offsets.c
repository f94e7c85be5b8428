// Moves the constants inside a subscript out to the instruction's offset, so that `a[2 * (i + 1)]`
// and `a[2 * i]` share one index. Needs nothing; leaves the sharing to number_values.
#include "compiler/tungsten/ir/loops.h"
#include "compiler/tungsten/opt/passes.h"

enum { MOST_DEPTH = 6 };

// What is left of `value` once the constant that this adds to `*offset` is taken out. What was
// computed outside the loop is not computed again inside it.
static Value *without_constant(Builder *builder, Value *value, uint32_t *offset, int depth) {
    if (ir_is_constant(value)) {
        *offset += value->bits;
        return ir_word(builder, 0);
    }
    if (!depth || !ir_computes(value) || value->count != 2) return value;
    Value *a = ir_arg(value, 0), *b = ir_arg(value, 1), *rest = b;
    bool adds = value->op == OP_ADD16 || value->op == OP_SUB16;
    bool scales = (value->op == OP_IMUL16 || value->op == OP_SLL16) && ir_is_constant(b);
    if ((!adds && !scales) || value->block->loop != builder->block->loop) return value;
    uint32_t parts[3] = {0, scales ? b->bits : 0}, whole;
    Value *first = without_constant(builder, a, &parts[0], depth - 1);
    if (adds) rest = without_constant(builder, b, &parts[1], depth - 1);
    if (first == a && rest == b) return value;
    isa_evaluate(value->op, parts, &whole);
    *offset += whole;
    Builder at = *builder;
    at.site = value->site;
    return ir_binary(&at, value->op, first, rest);
}

void gather_offsets(Module *module, Routine *routine) {
    EACH_BLOCK (block, routine) {
        EACH_VALUE (value, block) {
            if (!ir_is_access(value)) continue;
            Builder builder = ir_before(module, routine, value);
            uint32_t offset = value->memory.offset;
            value->args[0] = without_constant(&builder, ir_arg(value, 0), &offset, MOST_DEPTH);
            value->memory.offset = (int16_t)offset;
        }
    }
}

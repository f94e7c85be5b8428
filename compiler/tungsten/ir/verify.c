// Checks the IR's rules.
#include "compiler/tungsten/ir/cfg.h"

static const char *argument_flaw(const Value *value, int index) {
    if (!value->args[index]) return "lacks an argument";
    const Value *arg = ir_arg(value, index);
    if (arg->width == WIDTH_NONE) return "uses what has no value";
    if (value->op == IR_PHI && arg->width != value->width) return "mixes widths";
    if (ir_computes(value) &&
        arg->width != ir_class_width(opcode_info[value->op].classes[index + 1]))
        return "has an argument of the wrong width";
    if (arg->op == IR_CONSTANT || arg->op == IR_ADDRESS) return NULL;
    if (!arg->block) return "uses a removed value";
    const Block *user = value->op == IR_PHI ? value->block->predecessors[index] : value->block;
    bool too_late = value->op != IR_PHI && arg->block == user && arg->id >= value->id;
    return too_late || !cfg_dominates(arg->block, user) ? "is not dominated by an argument" : NULL;
}

static const char *shape_flaw(const Value *value) {
    const Block *block = value->block;
    if (!value->site) return "has no site";
    if (ir_has(value, TRAIT_TERMINATOR) != (value == block->last))
        return "does not end its block rightly";
    if (value == block->last) {
        int wanted = value->op == IR_BRANCH ? 2 : value->op == IR_JUMP;
        if (ir_successor_count(block) != wanted) return "has the wrong number of successors";
        if (wanted == 2 && block->successors[0] == block->successors[1]) return "has one target";
    }
    if (value->op != IR_PHI) return NULL;
    if (value->width == WIDTH_PREDICATE) return "is a predicate";
    if (value->previous && value->previous->op != IR_PHI) return "follows other instructions";
    return value->count == block->predecessor_count ? NULL : "does not match the predecessors";
}

static void fail(const Module *module, const char *pass, const char *what) {
    GString *text = g_string_new(NULL);
    ir_print(text, module);
    g_error("internal error after %s: %s\n%s", pass, what, text->str);
}

void ir_verify(Module *module, const char *pass) {
    EACH (Routine, routine, module->routines) {
        cfg_analyse(module, routine);
        EACH_BLOCK (block, routine) {
            if (!block->last) fail(module, pass, "a block is empty");
            EACH_VALUE (value, block) {
                const char *flaw = shape_flaw(value);
                for (int i = 0; !flaw && i < value->count; i++) flaw = argument_flaw(value, i);
                if (!flaw) continue;
                fail(module, pass,
                     arena_printf(module->arena, "%s %%%u in b%d of %s %s",
                                  ir_opcode_name(value->op), value->id, block->id, routine->name,
                                  flaw));
            }
        }
    }
}

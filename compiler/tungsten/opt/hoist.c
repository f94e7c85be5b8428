// Loop-invariant motion. Needs `shared` to be known; moves instructions to preheaders, inner loops
// first. Nothing leaves a loop that holds a barrier.
//
// What is hoisted holds a register throughout the loop. When none is spare, a load stays where it
// is, since it is mostly a free operand; work still moves, since its spilled result is one too.
#include "compiler/tungsten/ir/loops.h"
#include "compiler/tungsten/opt/bounds.h"
#include "compiler/tungsten/opt/passes.h"

enum { MOST_WRITERS = 64, MOST_SPILLED = 4 };

typedef struct Hoisting {
    Module *module;
    const Loop *loop;
    GPtrArray *writers;
    int spare;      // registers
    bool reached;   // the first round is sure to get this far
    bool untouched; // and has had no effect yet
} Hoisting;

static bool stays_the_same(const Hoisting *hoisting, const Value *load) {
    if (hoisting->writers->len > MOST_WRITERS) return false;
    EACH (Value, writer, hoisting->writers)
        if (ir_may_write(writer, ir_footprint(load))) return false;
    return true;
}

static bool can_hoist(const Hoisting *hoisting, const Value *value) {
    if (!ir_computes(value) && value->op != IR_LOAD && value->op != IR_CHECK) return false;
    for (int i = 0; i < value->count; i++)
        if (!is_invariant(hoisting->loop, ir_arg(value, i))) return false;
    if (value->op == IR_CHECK) return hoisting->reached;
    if (value->op == IR_LOAD)
        return (hoisting->reached || is_in_bounds(value)) && stays_the_same(hoisting, value);
    if (opcode_info[value->op].divides && hoisting->reached && hoisting->untouched) return true;
    return ir_is_pure(hoisting->module, value);
}

// The registers that hoisting it would take, less those that it would free.
static int register_cost(const Value *value, const uint32_t *uses) {
    if (value->width == WIDTH_PREDICATE) return 0;
    int words = value->width;
    for (int i = 0; i < value->count; i++) {
        const Value *arg = ir_arg(value, i);
        if (arg->block && arg->width != WIDTH_PREDICATE && uses[arg->id] == 1) words -= arg->width;
    }
    return words;
}

static bool is_worth_hoisting(const Hoisting *hoisting, const Value *value, int cost) {
    if (cost <= 0 || cost <= hoisting->spare) return true;
    return ir_computes(value) &&
           (opcode_info[value->op].cycles > 2 || cost <= hoisting->spare + MOST_SPILLED);
}

static bool hoist_from_block(Hoisting *hoisting, Block *block, const uint32_t *uses) {
    Block *preheader = loop_preheader(hoisting->loop);
    bool moved = false;
    EACH_VALUE (value, block) {
        int cost = register_cost(value, uses);
        if (can_hoist(hoisting, value) && is_worth_hoisting(hoisting, value, cost)) {
            ir_move(value, preheader, preheader->last);
            hoisting->spare -= cost;
            moved |= value->width != WIDTH_PREDICATE;
        } else if (ir_has_effects(value)) {
            hoisting->untouched = false;
            hoisting->reached &= value->op == IR_STORE || value->op == IR_CHECK;
        }
    }
    return moved;
}

void hoist_invariants(Module *module, Routine *routine) {
    if (!routine->loops->len) return;
    g_autofree uint32_t *uses = ir_count_uses(routine);
    EACH (Loop, loop, routine->loops) {
        if (!loop_allows_motion(routine, loop)) continue;
        g_autoptr(GPtrArray) writers = g_ptr_array_new();
        EACH_LOOP_BLOCK (block, routine, loop)
            EACH_VALUE (value, block)
                if (ir_has(value, TRAIT_SIDE_EFFECT)) g_ptr_array_add(writers, value);
        Hoisting hoisting = {module, loop, writers, spare_registers(routine, loop), true, true};
        bool moved = false;
        EACH_LOOP_BLOCK (block, routine, loop)
            if (block->loop == loop) moved |= hoist_from_block(&hoisting, block, uses);
        if (moved) remark_on_loop(module, loop, "invariant work moved out");
    }
}

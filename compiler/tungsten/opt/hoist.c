// Loop-invariant motion. Needs `shared` to be known; moves instructions to preheaders, inner loops
// first. Nothing leaves a loop that holds a barrier.
//
// What is hoisted holds a register throughout the loop. When none is spare, a load stays where it
// is, since it is mostly a free operand; work still moves, since its spilled result is one too.
#include "compiler/tungsten/opt/bounds.h"
#include "compiler/tungsten/opt/loops.h"
#include "compiler/tungsten/opt/passes.h"
#include "lib/timing.h"

enum { MOST_WRITERS = 64, MOST_SPILLED = 4, MOST_CONSTANTS = REGISTER_COUNT / 2 };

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
    if (!ir_computes(value) && value->op != IR_LOAD) return false;
    for (int i = 0; i < value->count; i++)
        if (!is_invariant(hoisting->loop, ir_arg(value, i))) return false;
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
            hoisting->reached &= value->op == IR_STORE;
        }
    }
    return moved;
}

static bool is_open_to_motion(const Routine *routine, const Loop *loop) {
    return loop_preheader(loop) && !loop_holds(routine, loop, ir_is_barrier);
}

void hoist_invariants(Module *module, Routine *routine) {
    if (!routine->loops->len) return;
    g_autofree uint32_t *uses = ir_count_uses(routine);
    EACH (Loop, loop, routine->loops) {
        if (!is_open_to_motion(routine, loop)) continue;
        g_autoptr(GPtrArray) writers = g_ptr_array_new();
        EACH_LOOP_BLOCK (block, routine, loop)
            EACH_VALUE (value, block)
                if (value->op > IR_LOAD && value->op < IR_JUMP) g_ptr_array_add(writers, value);
        Hoisting hoisting = {module, loop, writers, spare_registers(routine, loop), true, true};
        bool moved = false;
        EACH_LOOP_BLOCK (block, routine, loop)
            if (block->loop == loop) moved |= hoist_from_block(&hoisting, block, uses);
        if (moved) remark_on_loop(module, loop, "invariant work moved out");
    }
}

// Wide constants

typedef struct Constants {
    int count, room;
    Value *moves[MOST_CONSTANTS];
} Constants;

static Value *held_constant(Builder *builder, Constants *held, Value *constant) {
    for (int i = 0; i < held->count; i++)
        if (held->moves[i]->args[0] == constant) return held->moves[i];
    if (held->count >= held->room) return constant;
    return held->moves[held->count++] = ir_emit(builder, OP_IMOV32, WIDTH_32, constant, NULL, NULL);
}

void hoist_constants(Module *module, Routine *routine) {
    EACH (Loop, loop, routine->loops) {
        if (module->frugal || loop->has_inner || !is_open_to_motion(routine, loop)) continue;
        Builder builder = before_loop(module, routine, loop);
        Constants held = {.room = (spare_registers(routine, loop) - 1) / WIDTH_32};
        EACH_LOOP_BLOCK (block, routine, loop) {
            EACH_VALUE (value, block) {
                builder.site = value->site;
                for (int i = 0; (ir_computes(value) || value->op == IR_STORE) && i < value->count;
                     i++)
                    if (ir_is_constant(ir_arg(value, i)) && is_wide_constant(value->args[i]->bits))
                        value->args[i] = held_constant(&builder, &held, value->args[i]);
            }
        }
    }
}

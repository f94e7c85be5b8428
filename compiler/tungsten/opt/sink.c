// Moves work down onto the one way out of its block that needs it: into an arm of a branch, or out
// of a loop. Needs nothing; may split edges that leave loops.
#include "compiler/tungsten/ir/effects.h"
#include "compiler/tungsten/ir/loops.h"
#include "compiler/tungsten/opt/passes.h"

// Where a value is needed, as a set: beyond either successor of its block, or in any other place.
enum { FIRST_WAY = 1, SECOND_WAY = 2, ELSEWHERE = 4 };

static int way_to(const Block *block, const Block *user) {
    for (int i = 0; i < ir_successor_count(block); i++) {
        const Block *next = block->successors[i];
        if (next->predecessor_count == 1 && cfg_dominates(next, user)) return 1 << i;
    }
    return ELSEWHERE;
}

static int way_to_phi(const Block *block, const Value *phi, int index) {
    const Block *from = phi->block->predecessors[index];
    if (from != block) return way_to(block, from);
    bool leaves = block->loop && !cfg_in_loop(block->loop, phi->block);
    return leaves ? 1 << (block->successors[0] != phi->block) : ELSEWHERE;
}

// Users in a value's own block are counted when it is known whether they move.
static void note_distant_uses(const Routine *routine, uint8_t *needs) {
    EACH_BLOCK (block, routine) {
        EACH_VALUE (value, block) {
            for (int i = 0; i < value->count; i++) {
                const Value *arg = ir_arg(value, i);
                if (arg->block && value->op == IR_PHI)
                    needs[arg->id] |= way_to_phi(arg->block, value, i);
                else if (arg->block && arg->block != block)
                    needs[arg->id] |= way_to(arg->block, block);
            }
        }
    }
}

// Returns whether it split an edge.
static bool sink_from_block(Module *module, Routine *routine, Block *block, uint8_t *needs) {
    bool split = false;
    for (Value *value = block->last, *previous; value && value->op != IR_PHI; value = previous) {
        if (ir_is_barrier(value)) break;
        previous = value->previous;
        int need = needs[value->id];
        if (!ir_is_pure(module, value) || (need != FIRST_WAY && need != SECOND_WAY))
            need = ELSEWHERE;
        for (int i = 0; i < value->count; i++)
            if (ir_arg(value, i)->block == block) needs[ir_arg(value, i)->id] |= need;
        if (need == ELSEWHERE) continue;
        Block *to = block->successors[need == SECOND_WAY];
        if (to->predecessor_count > 1) {
            to = cfg_split_edge(module, routine, block, to);
            split = true;
        }
        ir_move(value, to, to->first);
    }
    return split;
}

// From the end, so that nothing moves twice.
void sink_values(Module *module, Routine *routine) {
    g_autofree uint8_t *needs = g_new0(uint8_t, routine->value_count);
    note_distant_uses(routine, needs);
    bool split = false;
    for (int id = (int)routine->blocks->len - 1; id >= 0; id--) {
        Block *block = routine->blocks->pdata[id];
        if (block->last->op == IR_BRANCH) split |= sink_from_block(module, routine, block, needs);
    }
    if (split) cfg_analyse(module, routine);
}

// Ends each block with the jumps that its place in the listing calls for.
#include "compiler/tungsten/back/assembly.h"
#include "compiler/tungsten/ir/cfg.h"
#include "lib/machine/timing.h"

static AsmBlock *successor(const AsmBlock *block, int index) {
    return block->routine->blocks->pdata[block->source->successors[index]->id];
}

// Whether control can be sent past it. An empty endless loop has to stay.
static bool is_forwarder(const AsmBlock *block) {
    const Block *source = block->source;
    return source->id && !block->code->len && source->last->op == IR_JUMP && !block->labelled;
}

static AsmBlock *target(const AsmBlock *block, int index) {
    AsmBlock *next = successor(block, index);
    while (is_forwarder(next)) next = successor(next, 0);
    return next;
}

// A cycle of forwarders holds an edge back to a header.
static void keep_empty_loops(AsmRoutine *routine) {
    EACH (AsmBlock, block, routine->blocks) {
        if (!is_forwarder(block) || successor(block, 0)->source->id > block->source->id) continue;
        AsmBlock *header = successor(block, 0);
        if (is_forwarder(header)) header->labelled = true;
    }
}

static AsmInstruction *add_jump(Assembly *assembly, AsmBlock *block, Opcode opcode, AsmBlock *to) {
    AsmInstruction *jump = asm_new(assembly, opcode, block->exit.site);
    if (to) {
        jump->operands[1] = (AsmOperand){OPERAND_IMMEDIATE, .label = to};
        to->labelled = true;
    }
    g_ptr_array_add(block->code, jump);
    return jump;
}

typedef struct Exit {
    AsmBlock *block, *yes, *no; // `no` only for a branch
} Exit;

// A branch that is taken costs more than one that is not and a jump together. So a loop does better
// to branch out, once, and jump back.
static bool is_better_jumped_to(const Assembly *assembly, const AsmBlock *from,
                                const AsmBlock *to) {
    return opcode_info[OP_JMP].cycles < TAKEN_BRANCH_CYCLES && !assembly->module->optimises_size &&
           options_optimise(assembly->module->options) && to->source->id <= from->source->id;
}

static void end_block(Assembly *assembly, Exit exit, const AsmBlock *next) {
    AsmBlock *block = exit.block;
    if (!exit.yes && block->routine->source->kind == ROUTINE_SUBROUTINE) {
        add_jump(assembly, block, OP_JMP, NULL)->operands[1].kind = OPERAND_POP;
    } else if (!exit.yes) {
        add_jump(assembly, block, OP_TERM, NULL);
    } else if (exit.no && exit.no != exit.yes) {
        bool repeats[] = {is_better_jumped_to(assembly, block, exit.yes),
                          is_better_jumped_to(assembly, block, exit.no)};
        bool turned = repeats[0] != repeats[1] ? repeats[0] : exit.yes == next;
        AsmBlock *otherwise = turned ? exit.yes : exit.no;
        AsmInstruction *branch = add_jump(assembly, block, OP_JNC, turned ? exit.no : exit.yes);
        branch->guard = block->exit.guard;
        branch->negated = block->exit.negated != turned;
        if (otherwise != next) add_jump(assembly, block, OP_JMP, otherwise);
    } else if (exit.yes != next) {
        add_jump(assembly, block, OP_JMP, exit.yes);
    }
}

// The one move that is all there is to a block on an edge, or NULL.
static AsmInstruction *lone_move(const AsmBlock *block) {
    if (block->code->len != 1 || block->source->first->op != IR_JUMP ||
        block->source->predecessor_count != 1)
        return NULL;
    return block->code->pdata[0];
}

static bool same_asm_operand(const AsmOperand *a, const AsmOperand *b) {
    return a->kind == b->kind && a->number == b->number && a->value == b->value &&
           a->symbol == b->symbol;
}

// A move on an edge out of a branch would need a jump of its own; a predicate does as well.
static void lift_moves(AsmBlock *block) {
    AsmInstruction *moves[2] = {lone_move(successor(block, 0)), lone_move(successor(block, 1))};
    bool same = moves[0] && moves[1] && moves[0]->opcode == moves[1]->opcode &&
                same_asm_operand(&moves[0]->operands[0], &moves[1]->operands[0]) &&
                same_asm_operand(&moves[0]->operands[1], &moves[1]->operands[1]);
    for (int i = 0; i < 2; i++) {
        if (!moves[i]) continue;
        AsmBlock *edge = successor(block, i);
        bool leaves_loop = cfg_depth(edge->source) < cfg_depth(block->source);
        bool falls_through = edge->source->id == block->source->id + 1 &&
                             successor(edge, 0)->source->id == edge->source->id + 1;
        if (!same && (leaves_loop || falls_through || (moves[!i] && i == 0))) continue;
        g_ptr_array_set_size(edge->code, 0);
        if (!same) {
            moves[i]->guard = block->exit.guard;
            moves[i]->negated = block->exit.negated != i;
        }
        if (!same || i) g_ptr_array_add(block->code, moves[i]);
    }
}

static void lay_out_routine(Assembly *assembly, AsmRoutine *routine) {
    EACH (AsmBlock, block, routine->blocks)
        if (block->exit.guard) lift_moves(block);
    keep_empty_loops(routine);
    g_autofree Exit *exits = g_new(Exit, routine->blocks->len);
    int count = 0;
    EACH (AsmBlock, block, routine->blocks) {
        int ways = ir_successor_count(block->source);
        if (!is_forwarder(block))
            exits[count++] =
                (Exit){block, ways ? target(block, 0) : NULL, ways > 1 ? target(block, 1) : NULL};
    }
    g_ptr_array_set_size(routine->blocks, 0);
    for (int i = 0; i < count; i++) {
        AsmBlock *block = exits[i].block;
        end_block(assembly, exits[i], i + 1 < count ? exits[i + 1].block : NULL);
        block->index = assembly->code_count;
        assembly->code_count += block->code->len;
        g_ptr_array_add(routine->blocks, block);
    }
}

void lay_out_code(Assembly *assembly) {
    assembly->code_count = 0;
    EACH (AsmRoutine, routine, assembly->routines) lay_out_routine(assembly, routine);
    for (int task = 0; task < THREAD_COUNT; task++) // each is one jump, after all the routines
        assembly->code_count += assembly->entries[task] != NULL;
}

// Fills stalls. Where an instruction would wait for the one before it, a later one that can go at
// once is brought forward. It runs before registers are allocated, which would tie chains together.
#include "compiler/tungsten/back/assembly.h"
#include "compiler/tungsten/ir/effects.h"
#include "compiler/tungsten/ir/loops.h"
#include "lib/machine/timing.h"

enum {
    WINDOW = 12,                // how far ahead it looks
    LEAST_SPARE = 3,            // registers, as two chains at once need more of them
    HISTORY = LOAD_AFTER_STORE, // the instructions before one that can stall it here
};

// Whether `candidate` would wait if it were at code[index].
static bool stalls(AsmInstruction *const *code, int index, const AsmInstruction *candidate) {
    Instruction run[HISTORY + 1];
    int count = MIN(index, HISTORY);
    for (int i = 0; i < count; i++) run[i] = asm_for_timing(code[index - count + i]);
    run[count] = asm_for_timing(candidate);
    return issue_cycles(run, count) > issue_cycles(run + count, 0);
}

static bool is_memory(const AsmOperand *operand) {
    return operand->kind == OPERAND_MEMORY || operand->kind == OPERAND_INDEXED;
}

static bool may_be_same(const AsmOperand *a, const AsmOperand *b) {
    if (asm_is_register(a)) return asm_names_register(b) && a->number == b->number;
    if (!is_memory(a) || !is_memory(b)) return a->kind == b->kind && a->number == b->number;
    if (!a->symbol || !b->symbol) return true;
    if (a->symbol != b->symbol) return storages_may_overlap(a->symbol, b->symbol);
    return a->kind != b->kind || a->number != b->number ||
           ABS((int16_t)(a->value - b->value)) < WIDTH_32;
}

static bool touches_result(const AsmInstruction *user, const AsmInstruction *producer) {
    const AsmOperand *result = &producer->operands[0];
    if (result->kind == OPERAND_PREDICATE && user->guard == 1 + result->number) return true;
    for (int i = 0; i < OPERAND_COUNT; i++)
        if (may_be_same(result, &user->operands[i])) return true;
    return false;
}

static bool share_a_source(const AsmInstruction *first, const AsmInstruction *second) {
    for (int i = 1; i < OPERAND_COUNT; i++)
        for (int k = 0; asm_is_register(&first->operands[i]) && k < OPERAND_COUNT; k++)
            if (may_be_same(&first->operands[i], &second->operands[k])) return true;
    return false;
}

// A loop's variable is stepped after its last use, so that old and new can share a register.
static bool can_advance(AsmInstruction *const *code, int from, int to, const bool *copied) {
    const AsmInstruction *mover = code[from];
    bool steps = asm_is_register(&mover->operands[0]) && copied[mover->operands[0].number];
    if (asm_is_copy(mover)) return false;
    for (int i = to; i < from; i++)
        if (touches_result(mover, code[i]) || touches_result(code[i], mover) ||
            (steps && share_a_source(mover, code[i])))
            return false;
    return true;
}

static void schedule_block(AsmBlock *block, const bool *copied) {
    AsmInstruction **code = (AsmInstruction **)block->code->pdata;
    int length = (int)block->code->len;
    for (int i = 1; i < length; i++) {
        if (!asm_is_ordinary(code[i]) || !stalls(code, i, code[i])) continue;
        for (int k = i + 1; k < MIN(length, i + WINDOW) && asm_is_ordinary(code[k]); k++) {
            if (!can_advance(code, k, i, copied) || stalls(code, i, code[k])) continue;
            AsmInstruction *mover = code[k];
            for (; k > i; k--) code[k] = code[k - 1];
            code[i] = mover;
            break;
        }
    }
}

static void schedule_routine(AsmRoutine *routine) {
    g_autofree bool *copied = g_new0(bool, routine->register_count);
    EACH (AsmBlock, block, routine->blocks)
        EACH (AsmInstruction, instruction, block->code)
            if (asm_is_copy(instruction)) copied[instruction->operands[1].number] = true;
    g_autofree bool *crowded = g_new0(bool, routine->blocks->len); // by a loop's first block
    EACH (Loop, loop, routine->source->loops)
        crowded[loop->first] =
            cfg_is_innermost(loop) && spare_registers(routine->source, loop) < LEAST_SPARE;
    EACH (AsmBlock, block, routine->blocks)
        if (!block->source->loop || !crowded[block->source->loop->first])
            schedule_block(block, copied);
}

void schedule_instructions(Assembly *assembly) {
    EACH (AsmRoutine, routine, assembly->routines) schedule_routine(routine);
}

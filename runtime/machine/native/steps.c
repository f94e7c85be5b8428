#include "runtime/machine/native/steps.h"

#include "runtime/machine/native/loops.h"

enum { BRANCH_REACH = 4 };

static Cell cell_at(int offset, int words) {
    return (Cell)(words == 2 ? FIRST_PAIR + offset / 4 : offset / 2);
}

static void find_cells(Step *step, const Uop *uop) {
    int words = 1 + (uop->kind == UOP_LOAD32 || uop->kind == UOP_STORE32);
    if (uop->kind >= UOP_LOAD16 && uop->kind <= UOP_STORE32) {
        if (uop->a != FILE_ZERO) step->sources[0] = cell_at(uop->a, 1);
        if (uop->kind >= UOP_STORE16)
            step->sources[1] = cell_at(uop->b, words);
        else
            step->result = cell_at(uop->d, words);
    } else if (uop_sets_descriptor(uop)) {
        if (uop->a != FILE_ZERO) step->sources[0] = cell_at(uop->a, 1);
    } else if (uop->kind == UOP_JUMP_IF || uop->kind == UOP_JUMP_UNLESS) {
        step->sources[0] = cell_at(uop->c, 1);
    } else if (uop->kind == UOP_KINDS) {
        const OperandClass *classes = opcode_info[uop_opcode(uop)].classes;
        const uint8_t offsets[] = {uop->a, uop->b, uop->c};
        int i = 0;
        for (; i < OPERAND_COUNT - 1 && classes[i + 1]; i++)
            step->sources[i] = cell_at(offsets[i], class_words(classes[i + 1]));
        if (uop->number == UOP_COMPUTE(uop_opcode(uop), FORM_IMMEDIATE))
            step->sources[i - 1] = NO_CELL;
        step->result = cell_at(uop->d, class_words(classes[0]));
    }
}

static bool skips_one_computation(const Uop *uop) {
    if (uop->kind == UOP_JUMP || !uop_jumps(uop) || uop->target != uop + 2 || uop->cycles ||
        !uop[1].phase || uop[1].kind != UOP_KINDS)
        return false;
    const OpcodeInfo *info = &opcode_info[uop_opcode(uop + 1)];
    return !info->divides && info->classes[0] != CLASS_F32;
}

// Choosing a result spares the host a guess, unless a branch on the same predicate makes it guess
// anyway.
static bool is_better_as_choice(const Uop *uop, const Uop *end) {
    if (!skips_one_computation(uop)) return false;
    for (const Uop *next = uop + 2; next < MIN(end, uop + 2 + BRANCH_REACH); next++) {
        if (next->kind == UOP_KINDS && next->d == uop->c) break;
        if (uop_jumps(next) && next->c == uop->c && !skips_one_computation(next)) return false;
    }
    return true;
}

static void find_entries(Step *steps, const Program *program, const Uop *uops, uint32_t count) {
    for (int thread = MAIN_TASK; thread < THREAD_COUNT; thread++) {
        const Task *task = &program->object->tasks[thread];
        if (task->name) steps[program->code[task->entry].fast - uops].entry = true;
    }
    for (uint32_t k = 0; k < count; k++) {
        steps[k].selects = is_better_as_choice(&uops[k], uops + count);
        if (!uop_jumps(&uops[k]) || steps[k].selects) continue;
        Step *target = &steps[uops[k].target - uops];
        target->entry = true;
        target->loop_head |= target <= &steps[k];
    }
}

// How many micro-operations from `uop` on one loop can do; perhaps none.
static uint32_t loop_length(const Program *program, const Step *step, const Uop *uop,
                            const Uop *end) {
    if (uop->number != UOP_SWEEP && uop->number != UOP_MOVING_SWEEP) return 0;
    int most = 1;
    // The cycles of moving sweeps are counted for a whole loop.
    int room = program->tallied && uop->number == UOP_MOVING_SWEEP ? 1 : MOST_OPERATIONS;
    while (most < MIN(end - uop, room) && !step[most].entry) most++;
    Loop loop;
    return loop_find(&loop, program, uop, most);
}

static void find_steps(Step *steps, const Program *program, const Uop *uops, uint32_t count) {
    Cell last_result = NO_CELL;
    for (uint32_t k = 0; k < count; k += steps[k].length) {
        Step *step = &steps[k];
        memset(step->sources, NO_CELL, sizeof step->sources);
        step->result = NO_CELL;
        step->guard = step->selects ? cell_at(uops[k].c, 1) : NO_CELL;
        step->forwarded = step->entry ? NO_CELL : last_result;
        uint32_t sweeps = loop_length(program, step, &uops[k], uops + count);
        step->loops = sweeps;
        step->length = MAX(sweeps, 1U + step->selects);
        step->clobbers = uops[k].kind >= UOP_FIRST_ACTION && uops[k].kind < UOP_KINDS &&
                         !uop_sets_descriptor(&uops[k]);
        find_cells(step, &uops[k + step->selects]);
        last_result = step->result;
        // A task picks up there after it has waited, or returned from a call.
        if (step->clobbers || uops[k].kind == UOP_JUMP) step[step->length].entry = true;
    }
}

static Cells live_before(const Step *step, const Uop *uop) {
    Cells after = step->clobbers || uop->kind == UOP_JUMP ? 0 : step[step->length].live;
    if (uop_jumps(uop) && !step->selects) after |= step[uop->target - uop].live;
    return step_reads(step) | (after & ~cell_bit(step->result) & ~cell_aliases(step->result));
}

// Backward sweeps settle in as many passes as loops are nested. In tangled code they could take
// far more, so then all is taken to be live.
static void find_live_cells(Step *steps, const Uop *uops, uint32_t count) {
    enum { MOST_PASSES = 16 };
    for (int pass = 0, changed = true; changed; pass++) {
        changed = false;
        for (uint32_t k = count; k--;) {
            if (!steps[k].length) continue;
            Cells live = pass < MOST_PASSES ? live_before(&steps[k], &uops[k]) : ~(Cells)0;
            changed |= live != steps[k].live;
            steps[k].live = live;
        }
    }
}

Step *steps_find(const Program *program, const Uop *uops, uint32_t count) {
    Step *steps = g_new0(Step, count + 1);
    find_entries(steps, program, uops, count);
    find_steps(steps, program, uops, count);
    find_live_cells(steps, uops, count);
    return steps;
}

// Lays a kernel's micro-operations out twice: as fast code, and as stepped code, which stops before
// each instruction for an observer, a tally or a cycle cap.
#include "runtime/machine/code/decode.h"

#include "lib/machine/timing.h"
#include "runtime/machine/code/expand.h"

typedef struct Decoder {
    Program *program;

    Draft *drafts;
    uint32_t count;
    uint32_t *firsts; // each instruction's first draft
} Decoder;

static void locate_operands(const Program *program, Uop *uop) {
    uop->halves = (uop->d >> 1 & 1) | (uop->a & 2) | (uop->b & 2) << 1 | (uop->c & 2) << 2;
    uop->simple = (uop->kind == UOP_LOAD32 || uop->kind == UOP_STORE32) && uop->a == FILE_ZERO &&
                  uop->immediate % 2 == 0 && uop->immediate + 2ULL <= program->memory_words;
    if (uop->kind != UOP_KINDS) return;
    uop->simple = !opcode_info[uop_opcode(uop)].divides;
    if (uop->number != UOP_COMPUTE(uop_opcode(uop), FORM_IMMEDIATE)) return;
    uop->splats = OPERAND_COUNT - 1;
    while (!opcode_info[uop_opcode(uop)].classes[uop->splats]) uop->splats--;
}

static Uop *lay_out(const Decoder *decoder, bool stepped) {
    Program *program = decoder->program;
    uint32_t instructions = program->object->code_count;
    Uop *uops = ARENA_NEW(program->arena, Uop, decoder->count + stepped * instructions),
        *uop = uops;
    for (uint32_t i = 0; i < instructions; i++) {
        Decoded *decoded = &program->code[i];
        *(stepped ? &decoded->stepped : &decoded->fast) = uop;
        if (stepped)
            *uop++ = (Uop){.acts = (int32_t)decoded->acts,
                           .number = UOP_STEP,
                           .instruction = i,
                           .stepped = true,
                           .kind = UOP_STEP};
        for (uint32_t k = decoder->firsts[i]; k < decoder->firsts[i + 1]; k++, uop++) {
            const Draft *draft = &decoder->drafts[k];
            *uop = draft->uop;
            locate_operands(program, uop);
            uop->phase = k - decoder->firsts[i];
            uop->stepped = stepped;
            uop->acts = (int32_t)decoded[draft->trails].acts;
            if (!uop_jumps(uop)) continue;
            uop->target = uops + decoder->firsts[draft->target] + stepped * draft->target;
            uop->cycles = (int32_t)(decoded->ends - program->code[draft->target].starts);
            bool skips = k + 1 < decoder->firsts[i + 1];
            if (!skips) uop->cycles += taken_cycles(&program->object->code[i]);
        }
    }
    return uops;
}

static bool suits_exchange(const Plan *plan) {
    return plan->copies && plan->count <= MOST_EXCHANGED && plan_period(plan) == 1 &&
           (plan->count == 1 || plan->input == NO_QUEUE || plan->walks[0].strides[0]) &&
           plan->walks[0].kind != plan->walks[1].kind && plan->walks[1].kind != WALK_REGISTER;
}

// Each transfer has a microthread and a queue to itself, and the join awaits just those threads.
static void find_exchange(const Program *program, Uop *first) {
    uint32_t slots = 0, queues = 0;
    const Uop *uop = first;
    for (; uop->forks; uop++) {
        const Plan *plan = uop->plan;
        uint32_t queue =
            plan->input == NO_QUEUE ? 1U << FABRIC_QUEUES << plan->output : 1U << plan->input;
        if (!suits_exchange(plan) || slots >> plan->slot & 1 || queues & queue ||
            plan->end > program->memory_words)
            return;
        slots |= 1U << plan->slot;
        queues |= queue;
    }
    if (uop->kind != UOP_JOIN || uop->immediate != slots) return;
    first->exchanges = uop - first;
    while (uop-- != first)
        first->bulky |= uop->plan->input == NO_QUEUE && uop->plan->count > MOST_EXCHANGED / 2;
    if (!program->tallied || program->journaled || program->observed) return;
    Uop *stepped = (Uop *)program->code[first->instruction].stepped + 1 + first->phase;
    stepped->exchanges = first->exchanges;
    stepped->bulky = first->bulky;
}

static bool suits_inlining(const Program *program, const Uop *uop) {
    if (uop->kind != UOP_TRANSFER || program->tallied) return false;
    if (!uop->plan) return !uop[1].phase; // else it may be a sweep, which acts with its store
    return plan_inlines(uop->plan) && uop->plan->end <= program->memory_words;
}

void decode(Program *program) {
    const Object *object = program->object;
    g_autoptr(GArray) drafts = g_array_sized_new(false, false, sizeof(Draft), object->code_count);
    g_autofree uint32_t *firsts = g_new(uint32_t, object->code_count + 1);
    program->code = ARENA_NEW(program->arena, Decoded, object->code_count);
    for (uint32_t i = 0, clock = 0, label = 0, joined = 0, tap = 0; i < object->code_count; i++) {
        // Paths join at a label, so no stall is carried across one.
        while (label < object->label_count && object->labels[label].instruction <= i)
            joined = object->labels[label++].instruction;
        const Instruction *instruction = &object->code[i];
        int issue = issue_cycles(object->code + joined, (int)(i - joined));
        firsts[i] = drafts->len;
        program->code[i].heeded = program->observed;
        program->code[i].starts = clock;
        program->code[i].acts = clock + stall_cycles(instruction, issue);
        program->code[i].ends = clock += issue;
        for (; tap < program->taps->len &&
               g_array_index(program->taps, Tap, tap).site->instruction == i;
             tap++) {
            Uop probe = {
                .immediate = tap, .number = UOP_PROBE, .instruction = i, .kind = UOP_PROBE};
            g_array_append_val(drafts, ((Draft){.uop = probe}));
        }
        expand_instruction(program, i, drafts);
        program->code[i].phases = drafts->len - firsts[i];
        program->longest_run = MAX(program->longest_run, clock);
        if (!instruction_falls_through(instruction)) clock = 0;
    }
    firsts[object->code_count] = drafts->len;

    Decoder decoder = {program, (Draft *)drafts->data, drafts->len, firsts};
    lay_out(&decoder, true);
    program->fast = lay_out(&decoder, false);
    program->fast_count = decoder.count;
    for (uint32_t i = 0; i < decoder.count; i++) {
        find_exchange(program, &program->fast[i]);
        program->fast[i].inlines = suits_inlining(program, &program->fast[i]);
    }
}

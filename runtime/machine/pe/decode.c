// Lays a kernel's micro-operations out twice: as fast code, with short cuts and fused runs, and as
// stepped code, which stops before each instruction for an observer or a cycle cap.
#include "runtime/machine/pe/decode.h"

#include "lib/timing.h"
#include "runtime/machine/pe/expand.h"

typedef struct Decoder {
    Program *program;
    Handlers handlers;
    Draft *drafts;
    uint32_t count;
    uint32_t *firsts; // each instruction's first draft
} Decoder;

// Adds a micro-operation to the key of a run of them, which starts as 1.
static size_t extend_key(size_t key, int number, int chain) {
    return (key * UOP_COUNT + number) * OPERAND_COUNT + chain;
}

GHashTable *fusions_index(const Engine *engine) {
    GHashTable *index = g_hash_table_new(NULL, NULL);
    Handlers handlers = engine->handlers();
    for (int i = 0; i < handlers.fusion_count; i++) {
        const Fusion *fusion = &handlers.fusions[i];
        size_t key = 1;
        for (int k = 0; k < fusion->length; k++)
            key = extend_key(key, fusion->uops[k], fusion->chains[k]);
        g_hash_table_insert(index, GSIZE_TO_POINTER(key), (gpointer)fusion->handler);
    }
    return index;
}

static bool is_jump(const Draft *draft) {
    return draft->number >= UOP_JUMP && draft->number <= UOP_JUMP_UNLESS;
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
            *uop++ = (Uop){.handler = decoder->handlers.single[UOP_STEP],
                           .cycles = (int32_t)decoded->acts,
                           .instruction = i,
                           .stepped = true};
        for (uint32_t k = decoder->firsts[i]; k < decoder->firsts[i + 1]; k++, uop++) {
            const Draft *draft = &decoder->drafts[k];
            bool cuts = !stepped && draft->number == UOP_VECTOR;
            *uop = draft->uop;
            uop->handler = decoder->handlers.single[cuts ? draft->short_cut : draft->number];
            uop->phase = k - decoder->firsts[i];
            uop->stepped = stepped;
            uop->cycles = (int32_t)decoded->acts;
            if (!is_jump(draft)) continue;
            uop->target = uops + decoder->firsts[draft->target] + stepped * draft->target;
            uop->cycles = (int32_t)(decoded->ends - program->code[draft->target].starts);
        }
    }
    return uops;
}

// The position of a source that is just what the micro-operation before it wrote, or 0.
static int chained_source(const Draft *draft) {
    const Uop *uop = &draft->uop;
    int before = draft[-1].number;
    if (before < UOP_KINDS && before != UOP_LOAD16 && before != UOP_LOAD32) return 0;
    uint8_t result = draft[-1].uop.d;
    if (is_jump(draft)) return uop->c == result ? 3 : 0;
    return uop->a == result ? 1 : uop->b == result ? 2 : 0;
}

// A fused handler steps over the micro-operations that it covers, and they keep their own handlers,
// so any of them can still be jumped to. Each gets the fusion that leaves the least cost.
static void fuse(const Decoder *decoder, Uop *uops, GHashTable *fusions) {
    enum { DISPATCH_COST = 2, CHAIN_GAIN = 1 };
    g_autofree uint32_t *costs = g_new0(uint32_t, decoder->count + 1);
    for (uint32_t k = decoder->count; k--;) {
        const Draft *drafts = &decoder->drafts[k];
        // The second may have a handler that ignores its chain.
        size_t keys[2] = {extend_key(1, drafts->number, 0), extend_key(1, drafts->number, 0)};
        costs[k] = costs[k + 1] + DISPATCH_COST;
        for (int last = 1; last < LONGEST_FUSION && k + last < decoder->count; last++) {
            for (int chained = 0; chained < 2; chained++) {
                int chain = chained || last > 1 ? chained_source(&drafts[last]) : 0;
                keys[chained] = extend_key(keys[chained], drafts[last].number, chain);
                const void *handler = g_hash_table_lookup(fusions, GSIZE_TO_POINTER(keys[chained]));
                uint32_t cost = costs[k + last + 1] + DISPATCH_COST - (chain ? CHAIN_GAIN : 0);
                if (!handler || cost > costs[k]) continue;
                costs[k] = cost;
                uops[k].handler = handler;
            }
        }
    }
}

void decode(Program *program, GHashTable *fusions) {
    const Object *object = program->object;
    g_autoptr(GArray) drafts = g_array_sized_new(false, false, sizeof(Draft), object->code_count);
    g_autofree uint32_t *firsts = g_new(uint32_t, object->code_count + 1);
    program->code = ARENA_NEW(program->arena, Decoded, object->code_count);
    for (uint32_t i = 0, clock = 0, label = 0, joined = 0; i < object->code_count; i++) {
        // Paths join at a label, so no stall is carried across one.
        while (label < object->label_count && object->labels[label].instruction <= i)
            joined = object->labels[label++].instruction;
        const Instruction *instruction = &object->code[i];
        int issue = issue_cycles(object->code + joined, (int)(i - joined));
        firsts[i] = drafts->len;
        program->code[i].starts = clock;
        program->code[i].acts = clock + stall_cycles(instruction, issue);
        program->code[i].ends = clock += issue + expand_instruction(program, i, drafts);
        program->code[i].phases = drafts->len - firsts[i];
        program->longest_run = MAX(program->longest_run, clock);
        if (!instruction_falls_through(instruction)) clock = 0;
    }
    firsts[object->code_count] = drafts->len;

    Decoder decoder = {program, program->engine->handlers(), (Draft *)drafts->data, drafts->len,
                       firsts};
    lay_out(&decoder, true);
    if (!program->observed) {
        fuse(&decoder, lay_out(&decoder, false), fusions);
        return;
    }
    for (uint32_t i = 0; i < object->code_count; i++)
        program->code[i].fast = program->code[i].stepped;
}

// An intermediate result waits in the array that its final result goes to, if nothing else looks
// there meanwhile; otherwise in a buffer, and a long loop is then done a strip at a time.
#include "compiler/tungsten/vector/nest.h"

#include "compiler/tungsten/opt/unroll.h"
#include "lib/machine/timing.h"

enum {
    BUFFER_ELEMENTS = 256,
    FRUGAL_BUFFER_ELEMENTS = 32,
    USUAL_EXTENT = 16, // of a loop whose bounds are known only at run time
    START_CYCLES = 2,
};

// Whether the steps after `maker`, up to `last`, leave the destination of `last` alone.
static bool is_free_until(const Nest *nest, const Step *maker, const Step *last) {
    const Reach *room = last->taps[0].reach;
    for (const Step *step = maker + 1; step <= last; step++)
        for (const Tap *tap = step->taps; tap < step->taps + OPERAND_COUNT; tap++)
            if (tap->reach && tap->reach != room && !reaches_are_apart(nest, tap->reach, room))
                return false;
    return true;
}

static void lend_destination(const Nest *nest, Step *last) {
    const Reach *room = last->taps[0].reach;
    if (!room || !reach_is_injective(nest, room) || room->storage->shared ||
        shows_unfinished_work(nest, room))
        return;
    for (Step *step = last, *borrower; step; step = borrower) {
        borrower = NULL;
        for (int i = 1; i < OPERAND_COUNT && !borrower; i++) {
            Step *maker = step->taps[i].maker;
            if (!maker || maker->readers > 1 || maker->origin->width != room->width ||
                !is_free_until(nest, maker, last))
                continue;
            maker->taps[0] = step->taps[i] = last->taps[0];
            maker->readers = 0;
            step->is_idle = step == last && step->origin == maker->origin;
            borrower = maker;
        }
    }
}

// A buffer is taken again after its last reader, but not by that one: their widths may differ.
static void assign_buffers(Nest *nest) {
    int waiting[MAX_STEPS] = {0}; // how many readers each buffer still has
    for (Step *step = nest->steps; step < nest->steps + nest->step_count; step++) {
        if (step->readers) {
            for (step->buffer = 0; waiting[step->buffer];) step->buffer++;
            waiting[step->buffer] = step->readers;
            nest->buffer_count = MAX(nest->buffer_count, step->buffer + 1);
        }
        for (int i = 1; i < OPERAND_COUNT; i++)
            if (step->taps[i].maker) waiting[step->taps[i].maker->buffer]--;
    }
}

typedef bool ReachTest(const Nest *nest, const Reach *reach);

static bool some_reach(const Nest *nest, ReachTest *test) {
    for (const Step *step = nest->steps; step < nest->steps + nest->step_count; step++)
        for (const Tap *tap = step->taps; tap < step->taps + OPERAND_COUNT; tap++)
            if (tap->reach && test(nest, tap->reach)) return true;
    return false;
}

static bool moves_innermost(const Nest *nest, const Reach *reach) {
    return reach_is_known(nest, reach) && reach->strides[0];
}

static bool is_known_at_header(const Nest *nest, const Value *value) {
    return value->block == outermost(nest)->header || !cfg_in_loop(outermost(nest), value->block);
}

// A buffer need not be longer than the arrays that the outermost loop walks along.
static int likely_rounds(const Nest *nest) {
    int rounds = UNKNOWN_EXTENT;
    for (const Step *step = nest->steps; step < nest->steps + nest->step_count; step++) {
        for (const Tap *tap = step->taps; tap < step->taps + OPERAND_COUNT; tap++) {
            int stride = tap->reach ? ABS(tap->reach->strides[nest->depth - 1]) : 0;
            int held = stride ? (int)tap->reach->storage->words / stride : 0;
            if (held > 1) rounds = MIN(rounds, held);
        }
    }
    return rounds;
}

// Longer strips are fewer, so they take memory that is spare. But a loop that waits for a queue
// would then keep its neighbours waiting longer.
static int buffer_elements(const Nest *nest) {
    if (nest->module->frugal) return FRUGAL_BUFFER_ELEMENTS;
    if (nest->waits) return BUFFER_ELEMENTS;
    uint32_t smallest = (int)nest->buffers->len < nest->buffer_count ? 0 : UINT32_MAX;
    for (int i = 0; smallest && i < nest->buffer_count; i++)
        smallest = MIN(smallest, ((Storage *)nest->buffers->pdata[i])->words);
    int words = (int)smallest + MAX(*nest->spare_words, 0) / nest->buffer_count;
    return MAX(words / WIDTH_32 / BUFFER_ELEMENTS, 1) * BUFFER_ELEMENTS;
}

// An instruction's count has a limit, which memory keeps to if each element has its own word.
static bool choose_strip(Nest *nest) {
    int most = nest->buffer_count ? buffer_elements(nest) : MOST_ELEMENTS;
    int64_t row = 1;
    for (int level = 0; level + 1 < nest->depth; level++)
        row = MIN(row * nest->levels[level].extent, UNKNOWN_EXTENT);
    const Level *outer = &nest->levels[nest->depth - 1];
    if (is_endless(nest)) return row < UNKNOWN_EXTENT || obstruct(nest, "it has too many elements");
    if (row * outer->most <= most) return true;
    if (!nest->buffer_count && outer->extent == UNKNOWN_EXTENT &&
        some_reach(nest, reach_is_injective))
        return true;
    nest->strip = MIN(most / (int)row, likely_rounds(nest));
    if (nest->strip > 1) return true;
    const Level *inner = &nest->levels[0];
    nest->strip = STRIP_IF_NEEDED;
    if (nest->depth == 2 && inner->extent == UNKNOWN_EXTENT && !nest->buffer_count &&
        some_reach(nest, moves_innermost) && is_known_at_header(nest, inner->counter.lower) &&
        is_known_at_header(nest, inner->counter.upper))
        return true;
    return obstruct(nest, "it may have too many elements");
}

// Costs

static double rounds_of(const Level *level) {
    return level->extent == UNKNOWN_EXTENT ? MIN(level->most, USUAL_EXTENT) : level->extent;
}

// Whether the operand changes within the innermost `depth` loops, given the steps whose results do.
static bool streams_within(const Nest *nest, const Tap *tap, int depth, const bool *streaming) {
    if (tap->kind != LANE_MEMORY) return tap->kind == LANE_CHANNEL;
    if (tap->maker) return streaming[tap->maker - nest->steps];
    if (!tap->reach || depth == nest->depth || !reach_is_known(nest, tap->reach)) return true;
    for (int level = 0; level < depth; level++)
        if (tap->reach->strides[level]) return true;
    return false;
}

static Access access_of(const Tap *tap, int position) {
    if (tap->kind == LANE_CHANNEL) return (Access){.kind = ACCESS_QUEUE};
    bool strided = tap->reach && tap->reach->access;
    return (Access){ACCESS_MEMORY, .address = position, // placement will keep the banks apart
                    .stride = strided ? tap->reach->strides[0] : 1};
}

// The cycles of the nest if only its innermost `depth` loops are vectors. What those leave
// unchanged is then a scalar, but each round of the loop around them starts them again.
static double vector_cost(const Nest *nest, int depth) {
    double inner = 1, outer = 1, cycles = 0;
    for (int level = 0; level < nest->depth; level++)
        *(level < depth ? &inner : &outer) *= rounds_of(&nest->levels[level]);
    bool is_fixed = true;
    for (int level = 0; level < depth; level++)
        is_fixed &= nest->levels[level].extent != UNKNOWN_EXTENT;
    bool streaming[MAX_STEPS] = {false};
    for (const Step *step = nest->steps; step < nest->steps + nest->step_count; step++) {
        Access accesses[OPERAND_COUNT] = {0};
        int sources = 0, moved = 0;
        for (int i = 0; i < OPERAND_COUNT; i++) {
            const Tap *tap = &step->taps[i];
            if (!streams_within(nest, tap, depth, streaming)) continue;
            accesses[i] = access_of(tap, i);
            sources += i > 0;
            moved += tap->reach && depth < nest->depth && tap->reach->strides[depth];
        }
        bool is_dot = step->opcode == OP_FMACS && !accesses[0].kind && sources == 2;
        bool streams = sources || (step->sink && accesses[0].kind);
        streaming[step - nest->steps] = streams;
        cycles += START_CYCLES + (is_fixed ? 0 : 2 * moved);
        if (streams)
            cycles += inner * vector_rate(is_dot ? OP_FDPS : step->opcode, accesses) / RATE_UNIT;
    }
    if (depth == nest->depth) return cycles;
    return outer * (cycles + (is_fixed ? BOOKKEEPING : bookkeeping_cycles() + DESCRIPTOR_LATENCY));
}

static bool pays(const Nest *nest) {
    double count = 1, scalar = opcode_info[OP_JNC].cycles;
    for (int level = 0; level < nest->depth; level++) count *= rounds_of(&nest->levels[level]);
    for (const Value *value = nest->body->first; value != nest->body->last; value = value->next)
        if (value->op != IR_PHI && (variation_of(nest, value) != INVARIANT || !value->width))
            scalar += ir_computes(value) ? opcode_info[value->op].cycles : 1;
    return vector_cost(nest, nest->depth) < count * scalar;
}

// A branch that is one transfer can be a microthread, which is worth more than its rate.
static bool is_faster_as_a_loop(const Nest *nest) {
    if (is_endless(nest) || (nest->waits && nest->routine->kind != ROUTINE_MAIN)) return false;
    for (int depth = 1; depth < nest->depth; depth++)
        if (vector_cost(nest, depth) < vector_cost(nest, nest->depth)) return true;
    return false;
}

// Pointing a descriptor at a few elements takes longer than the unrolled loop does, and keeps a
// small local array out of the registers.
static bool suits_scalars(const Nest *nest, const Reach *reach) {
    const Storage *storage = reach->storage;
    return reach->count > 0 || (nest->levels[0].loop->parent && storage_is_private(storage) &&
                                storage->words <= MAX_PROMOTED_WORDS && !storage->initial_words);
}

static bool is_too_short(const Nest *nest) {
    return nest->depth == 1 && nest->levels[0].extent <= FEW_ELEMENTS && !nest->module->frugal &&
           !nest->waits && some_reach(nest, suits_scalars);
}

bool plan_economy(Nest *nest) {
    if (is_too_short(nest))
        return obstruct(nest, "it is short, and scalar instructions reach its arrays sooner");
    if (is_faster_as_a_loop(nest))
        return obstruct(nest, "it is faster as a loop, with scalars for what only it changes");
    if (nest->step_count > 1 && !pays(nest))
        return obstruct(nest, "%d of them would be slower than the loop", nest->step_count);
    for (Step *step = nest->steps; step < nest->steps + nest->step_count; step++)
        if (step->sink) lend_destination(nest, step);
    assign_buffers(nest);
    return choose_strip(nest);
}

// An intermediate result waits in the array that its final result goes to, if nothing else looks
// there meanwhile; otherwise in a buffer, and a long loop is then done a strip at a time.
#include "compiler/tungsten/vector/nest.h"

enum {
    BUFFER_ELEMENTS = 256,
    SMALL_BUFFER_ELEMENTS = 32,
};

// Whether the steps after `producer`, up to `last`, leave the destination of `last` alone.
static bool is_free_until(const VectorNest *nest, const VectorStep *producer,
                          const VectorStep *last) {
    const AccessPattern *room = last->operands[0].pattern;
    for (const VectorStep *step = producer + 1; step <= last; step++)
        for (const StepOperand *operand = step->operands; operand < step->operands + OPERAND_COUNT;
             operand++)
            if (operand->pattern && operand->pattern != room &&
                !patterns_are_disjoint(nest, operand->pattern, room))
                return false;
    return true;
}

static void reuse_destination(const VectorNest *nest, VectorStep *last) {
    const AccessPattern *room = last->operands[0].pattern;
    if (!room || !pattern_is_injective(nest, room) || room->storage->shared ||
        shows_unfinished_work(nest, room))
        return;
    for (VectorStep *step = last, *reuser; step; step = reuser) {
        reuser = NULL;
        for (int i = 1; i < OPERAND_COUNT && !reuser; i++) {
            VectorStep *producer = step->operands[i].producer;
            if (!producer || producer->readers > 1 || producer->origin->width != room->width ||
                !is_free_until(nest, producer, last))
                continue;
            producer->operands[0] = step->operands[i] = last->operands[0];
            producer->readers = 0;
            step->is_redundant = step == last && step->origin == producer->origin;
            reuser = producer;
        }
    }
}

// A buffer is taken again after its last reader, but not by that one: their widths may differ.
static void assign_buffers(VectorNest *nest) {
    int waiting[MAX_STEPS] = {0}; // how many readers each buffer still has
    for (VectorStep *step = nest->steps; step < nest->steps + nest->step_count; step++) {
        if (step->readers) {
            for (step->buffer = 0; waiting[step->buffer];) step->buffer++;
            waiting[step->buffer] = step->readers;
            nest->buffer_count = MAX(nest->buffer_count, step->buffer + 1);
        }
        for (int i = 1; i < OPERAND_COUNT; i++)
            if (step->operands[i].producer) waiting[step->operands[i].producer->buffer]--;
    }
}

bool some_pattern(const VectorNest *nest, PatternTest *test) {
    for (const VectorStep *step = nest->steps; step < nest->steps + nest->step_count; step++)
        for (const StepOperand *operand = step->operands; operand < step->operands + OPERAND_COUNT;
             operand++)
            if (operand->pattern && test(nest, operand->pattern)) return true;
    return false;
}

static bool moves_innermost(const VectorNest *nest, const AccessPattern *pattern) {
    return pattern_is_known(nest, pattern) && pattern->strides[0];
}

static bool is_known_at_header(const VectorNest *nest, const Value *value) {
    return value->block == outermost(nest)->header || !cfg_in_loop(outermost(nest), value->block);
}

// A buffer need not be longer than the arrays that the outermost loop walks along.
static int likely_rounds(const VectorNest *nest) {
    int rounds = UNKNOWN_EXTENT;
    for (const VectorStep *step = nest->steps; step < nest->steps + nest->step_count; step++) {
        for (const StepOperand *operand = step->operands; operand < step->operands + OPERAND_COUNT;
             operand++) {
            int stride = operand->pattern ? ABS(operand->pattern->strides[nest->depth - 1]) : 0;
            int held = stride ? (int)operand->pattern->storage->words / stride : 0;
            if (held > 1) rounds = MIN(rounds, held);
        }
    }
    return rounds;
}

// Longer strips are fewer, so they take memory that is spare. But a loop that waits for a queue
// would then keep its neighbours waiting longer.
static int buffer_elements(const VectorNest *nest) {
    if (nest->module->optimises_size) return SMALL_BUFFER_ELEMENTS;
    if (nest->waits) return BUFFER_ELEMENTS;
    uint32_t smallest = (int)nest->buffers->len < nest->buffer_count ? 0 : UINT32_MAX;
    for (int i = 0; smallest && i < nest->buffer_count; i++)
        smallest = MIN(smallest, ((Storage *)nest->buffers->pdata[i])->words);
    int words = (int)smallest + MAX(*nest->spare_words, 0) / nest->buffer_count;
    return MAX(words / WIDTH_32 / BUFFER_ELEMENTS, 1) * BUFFER_ELEMENTS;
}

// An instruction's count has a limit, which memory keeps to if each element has its own word.
static bool choose_strip(VectorNest *nest) {
    int most = nest->buffer_count ? buffer_elements(nest) : MOST_ELEMENTS;
    int64_t row = 1;
    for (int level = 0; level + 1 < nest->depth; level++)
        row = MIN(row * nest->levels[level].extent, UNKNOWN_EXTENT);
    const Level *outer = &nest->levels[nest->depth - 1];
    if (is_endless(nest)) return row < UNKNOWN_EXTENT || reject(nest, "it has too many elements");
    if (row * outer->most <= most) return true;
    if (!nest->buffer_count && outer->extent == UNKNOWN_EXTENT &&
        some_pattern(nest, pattern_is_injective))
        return true;
    nest->strip = MIN(most / (int)row, likely_rounds(nest));
    if (nest->strip > 1) return true;
    const Level *inner = &nest->levels[0];
    nest->strip = STRIP_IF_NEEDED;
    if (nest->depth == 2 && inner->extent == UNKNOWN_EXTENT && !nest->buffer_count &&
        some_pattern(nest, moves_innermost) && is_known_at_header(nest, inner->counter.lower) &&
        is_known_at_header(nest, inner->counter.upper))
        return true;
    return reject(nest, "it may have too many elements");
}

bool plan_buffers(VectorNest *nest) {
    for (VectorStep *step = nest->steps; step < nest->steps + nest->step_count; step++)
        if (step->sink) reuse_destination(nest, step);
    assign_buffers(nest);
    return choose_strip(nest);
}

// Whether a nest is faster as vector instructions than as it is, by the timing model.
#include "compiler/tungsten/vector/nest.h"

#include "compiler/tungsten/opt/unroll.h"
#include "lib/machine/timing.h"

enum {
    USUAL_EXTENT = 16, // of a loop whose bounds are known only at run time
    START_CYCLES = 2,
};

static double rounds_of(const Level *level) {
    return level->extent == UNKNOWN_EXTENT ? MIN(level->most, USUAL_EXTENT) : level->extent;
}

// Whether the operand changes within the innermost `depth` loops, given the steps whose results do.
static bool streams_within(const VectorNest *nest, const StepOperand *operand, int depth,
                           const bool *streaming) {
    if (operand->kind != VECTOR_MEMORY) return operand->kind == VECTOR_CHANNEL;
    if (operand->producer) return streaming[operand->producer - nest->steps];
    if (!operand->pattern || depth == nest->depth || !pattern_is_known(nest, operand->pattern))
        return true;
    for (int level = 0; level < depth; level++)
        if (operand->pattern->strides[level]) return true;
    return false;
}

static Access access_of(const StepOperand *operand, int position) {
    if (operand->kind == VECTOR_CHANNEL) return (Access){.kind = ACCESS_QUEUE};
    bool strided = operand->pattern && operand->pattern->access;
    return (Access){ACCESS_MEMORY, .address = position, // placement will keep the banks apart
                    .stride = strided ? operand->pattern->strides[0] : 1};
}

// The cycles of the nest if only its innermost `depth` loops are vectors. What those leave
// unchanged is then a scalar, but each round of the loop around them starts them again.
static double vector_cost(const VectorNest *nest, int depth) {
    double inner = 1, outer = 1, cycles = 0;
    for (int level = 0; level < nest->depth; level++)
        *(level < depth ? &inner : &outer) *= rounds_of(&nest->levels[level]);
    bool is_fixed = true;
    for (int level = 0; level < depth; level++)
        is_fixed &= nest->levels[level].extent != UNKNOWN_EXTENT;
    bool streaming[MAX_STEPS] = {false};
    for (const VectorStep *step = nest->steps; step < nest->steps + nest->step_count; step++) {
        Access accesses[OPERAND_COUNT] = {0};
        int sources = 0, moved = 0;
        for (int i = 0; i < OPERAND_COUNT; i++) {
            const StepOperand *operand = &step->operands[i];
            if (!streams_within(nest, operand, depth, streaming)) continue;
            accesses[i] = access_of(operand, i);
            sources += i > 0;
            moved += operand->pattern && depth < nest->depth && operand->pattern->strides[depth];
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

static bool pays(const VectorNest *nest) {
    double count = 1, scalar = opcode_info[OP_JNC].cycles;
    for (int level = 0; level < nest->depth; level++) count *= rounds_of(&nest->levels[level]);
    for (const Value *value = nest->body->first; value != nest->body->last; value = value->next)
        if (value->op != IR_PHI && (variation_of(nest, value) != INVARIANT || !value->width))
            scalar += ir_computes(value) ? opcode_info[value->op].cycles : 1;
    return vector_cost(nest, nest->depth) < count * scalar;
}

// A branch that is one transfer can be a microthread, which is worth more than its rate.
static bool is_faster_as_a_loop(const VectorNest *nest) {
    if (is_endless(nest) || (nest->waits && nest->routine->kind != ROUTINE_MAIN)) return false;
    for (int depth = 1; depth < nest->depth; depth++)
        if (vector_cost(nest, depth) < vector_cost(nest, nest->depth)) return true;
    return false;
}

// Pointing a descriptor at a few elements takes longer than the unrolled loop does, and keeps a
// small local array out of the registers.
static bool suits_scalars(const VectorNest *nest, const AccessPattern *pattern) {
    const Storage *storage = pattern->storage;
    return pattern->count > 0 || (nest->levels[0].loop->parent && storage_is_private(storage) &&
                                  storage->words <= MAX_PROMOTED_WORDS && !storage->initial_words);
}

static bool is_too_short(const VectorNest *nest) {
    return nest->depth == 1 && nest->levels[0].extent <= FEW_ELEMENTS &&
           !nest->module->optimises_size && !nest->waits && some_pattern(nest, suits_scalars);
}

bool is_profitable(VectorNest *nest) {
    if (is_too_short(nest))
        return reject(nest, "it is short, and scalar instructions reach its arrays sooner");
    if (is_faster_as_a_loop(nest))
        return reject(nest, "it is faster as a loop, with scalars for what only it changes");
    if (nest->step_count > 1 && !pays(nest))
        return reject(nest, "%d of them would be slower than the loop", nest->step_count);
    return true;
}

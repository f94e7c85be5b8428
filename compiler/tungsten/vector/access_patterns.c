// Addresses as affine functions of the indices.
#include "compiler/tungsten/ir/effects.h"
#include "compiler/tungsten/vector/nest.h"

enum { MOST_OPERATIONS = 64 }; // that are followed in one address

typedef struct AffineExpansion {
    const VectorNest *nest;
    AccessPattern *pattern;
    int budget;
} AffineExpansion;

// For invariants, where two loads of one address in a nest must agree.
static bool same_value(const VectorNest *nest, const Value *a, const Value *b, int depth) {
    if (a == b) return true;
    if (!a || !b || a->op != b->op || !depth) return false;
    const Loop *loop = outermost(nest);
    bool same_load = a->op == IR_LOAD && cfg_in_loop(loop, a->block) &&
                     cfg_in_loop(loop, b->block) && a->memory.storage == b->memory.storage &&
                     a->memory.offset == b->memory.offset;
    if (!ir_computes(a) && !same_load) return false;
    for (int i = 0; i < a->count; i++)
        if (!same_value(nest, ir_arg(a, i), ir_arg(b, i), depth - 1)) return false;
    return a->op == IR_LOAD || ir_is_pure(nest->module, a);
}

bool summands_are_alike(const VectorNest *nest, const Summand *a, const Summand *b) {
    return same_value(nest, a->atom, b->atom, MAX_RANK) &&
           same_value(nest, a->factor, b->factor, MAX_RANK);
}

static bool add_summand(AffineExpansion *expansion, Summand summand) {
    AccessPattern *pattern = expansion->pattern;
    for (int i = 0; i < pattern->count; i++) {
        Summand *known = &pattern->summands[i];
        if (!summands_are_alike(expansion->nest, known, &summand)) continue;
        known->coefficient = (int16_t)(known->coefficient + summand.coefficient);
        if (!known->coefficient) *known = pattern->summands[--pattern->count];
        return true;
    }
    if (pattern->count == MAX_TERMS) return false;
    pattern->summands[pattern->count++] = summand;
    return true;
}

static bool expand(AffineExpansion *expansion, Summand part);

static bool expand_product(AffineExpansion *expansion, Summand part, Value *a, Value *b) {
    if (ir_is_constant(b))
        return expand(expansion, (Summand){a, part.factor, part.coefficient * (int16_t)b->bits});
    return variation_of(expansion->nest, b) == INVARIANT && !part.factor &&
           expand(expansion, (Summand){a, b, part.coefficient});
}

// Adds `part` to the pattern, with its atom taken apart as far as it goes.
static bool expand(AffineExpansion *expansion, Summand part) {
    Value *value = part.atom;
    int times = part.coefficient = (int16_t)part.coefficient;
    if (--expansion->budget < 0) return false;
    if (ir_is_constant(value)) {
        times *= (int16_t)value->bits;
        if (part.factor) return expand(expansion, (Summand){part.factor, NULL, times});
        expansion->pattern->first = (int16_t)(expansion->pattern->first + times);
        return true;
    }
    bool invariant = variation_of(expansion->nest, value) == INVARIANT;
    if (invariant && expansion->budget < MOST_OPERATIONS / 2) return add_summand(expansion, part);
    Value *a = ir_computes(value) ? ir_arg(value, 0) : NULL;
    Value *b = a && value->count > 1 ? ir_arg(value, 1) : NULL;
    switch (value->op) {
    case OP_ADD16:
    case OP_SUB16:
        return expand(expansion, (Summand){a, part.factor, times}) &&
               expand(expansion, (Summand){b, part.factor, value->op == OP_ADD16 ? times : -times});
    case OP_NEG16: return expand(expansion, (Summand){a, part.factor, -times});
    case OP_SLL16:
        if (!ir_is_constant(b) || b->bits > 15) break;
        return expand(expansion, (Summand){a, part.factor, times * (1 << b->bits)});
    case OP_IMUL16:
        if (invariant && !ir_is_constant(b)) break;
        return variation_of(expansion->nest, b) == INVARIANT
                   ? expand_product(expansion, part, a, b)
                   : expand_product(expansion, part, b, a);
    default: break;
    }
    bool is_index = value->op == IR_PHI && variation_of(expansion->nest, value) == INDEXED;
    return (invariant || is_index) && add_summand(expansion, part);
}

static int level_of(const VectorNest *nest, const Value *index) {
    for (int level = 0; level < nest->depth; level++)
        if (nest->levels[level].counter.index == index) return level;
    return UNSET;
}

static AccessPattern *pattern_of(VectorNest *nest, Value *access, Footprint footprint) {
    AccessPattern *pattern = ARENA_NEW(nest->module->arena, AccessPattern, 1);
    *pattern = (AccessPattern){access, footprint.memory.storage, footprint.memory.offset,
                               .width = footprint.words};
    if (!expand(&(AffineExpansion){nest, pattern, MOST_OPERATIONS},
                (Summand){footprint.index, NULL, 1}))
        return NULL;
    for (int i = pattern->count - 1; i >= 0; i--) {
        Summand *summand = &pattern->summands[i];
        int level = level_of(nest, summand->atom);
        if (level == UNSET) continue;
        if (summand->coefficient % pattern->width) return NULL;
        if (summand->factor) continue;
        pattern->strides[level] = summand->coefficient;
        const Value *lower = nest->levels[level].counter.lower;
        if (!ir_is_constant(lower)) continue;
        pattern->first = (int16_t)(pattern->first + summand->coefficient * (int16_t)lower->bits);
        *summand = pattern->summands[--pattern->count];
    }
    return pattern;
}

AccessPattern *find_access_pattern(VectorNest *nest, Value *access) {
    return pattern_of(nest, access, ir_footprint(access));
}

AccessPattern *find_progression(VectorNest *nest, Value *index) {
    return pattern_of(nest, NULL, (Footprint){.index = index, .words = 1});
}

AccessPattern *channel_pattern(VectorNest *nest, const Channel *channel) {
    if (!channel_is_cursor(channel)) return NULL;
    AccessPattern *pattern = ARENA_NEW(nest->module->arena, AccessPattern, 1);
    pattern->storage = ir_walked_storage(nest->module, channel);
    return pattern;
}

bool pattern_is_known(const VectorNest *nest, const AccessPattern *pattern) {
    for (int i = 0; i < pattern->count; i++)
        if (pattern->summands[i].factor && level_of(nest, pattern->summands[i].atom) != UNSET)
            return false;
    return pattern->access != NULL;
}

Value *pattern_stride(const VectorNest *nest, Builder *builder, const AccessPattern *pattern,
                      int level) {
    Value *stride = ir_word(builder, pattern->strides[level] / pattern->width);
    for (int i = 0; i < pattern->count; i++) {
        const Summand *summand = &pattern->summands[i];
        if (!summand->factor || summand->atom != nest->levels[level].counter.index) continue;
        Value *times = ir_word(builder, summand->coefficient / pattern->width);
        stride = ir_binary(builder, OP_ADD16, ir_binary(builder, OP_IMUL16, summand->factor, times),
                           stride);
    }
    return stride;
}

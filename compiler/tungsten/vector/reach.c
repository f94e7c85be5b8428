// Addresses as affine functions of the indices.
#include "compiler/tungsten/ir/effects.h"
#include "compiler/tungsten/vector/nest.h"

enum { MOST_OPERATIONS = 64 }; // that are followed in one address

typedef struct Expansion {
    const Nest *nest;
    Reach *reach;
    int budget;
} Expansion;

// For invariants, where two loads of one address in a nest must agree.
static bool same_value(const Nest *nest, const Value *a, const Value *b, int depth) {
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

bool summands_are_alike(const Nest *nest, const Summand *a, const Summand *b) {
    return same_value(nest, a->atom, b->atom, MAX_RANK) &&
           same_value(nest, a->factor, b->factor, MAX_RANK);
}

static bool add_summand(Expansion *expansion, Summand summand) {
    Reach *reach = expansion->reach;
    for (int i = 0; i < reach->count; i++) {
        Summand *known = &reach->summands[i];
        if (!summands_are_alike(expansion->nest, known, &summand)) continue;
        known->coefficient = (int16_t)(known->coefficient + summand.coefficient);
        if (!known->coefficient) *known = reach->summands[--reach->count];
        return true;
    }
    if (reach->count == MAX_TERMS) return false;
    reach->summands[reach->count++] = summand;
    return true;
}

static bool expand(Expansion *expansion, Summand part);

static bool expand_product(Expansion *expansion, Summand part, Value *a, Value *b) {
    if (ir_is_constant(b))
        return expand(expansion, (Summand){a, part.factor, part.coefficient * (int16_t)b->bits});
    return variation_of(expansion->nest, b) == INVARIANT && !part.factor &&
           expand(expansion, (Summand){a, b, part.coefficient});
}

// Adds `part` to the reach, with its atom taken apart as far as it goes.
static bool expand(Expansion *expansion, Summand part) {
    Value *value = part.atom;
    int times = part.coefficient = (int16_t)part.coefficient;
    if (--expansion->budget < 0) return false;
    if (ir_is_constant(value)) {
        times *= (int16_t)value->bits;
        if (part.factor) return expand(expansion, (Summand){part.factor, NULL, times});
        expansion->reach->first = (int16_t)(expansion->reach->first + times);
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

static int level_of(const Nest *nest, const Value *index) {
    for (int level = 0; level < nest->depth; level++)
        if (nest->levels[level].counter.index == index) return level;
    return UNSET;
}

static Reach *reach_of(Nest *nest, Value *access, Footprint footprint) {
    Reach *reach = ARENA_NEW(nest->module->arena, Reach, 1);
    *reach = (Reach){access, footprint.memory.storage, footprint.memory.offset,
                     .width = footprint.words};
    if (!expand(&(Expansion){nest, reach, MOST_OPERATIONS}, (Summand){footprint.index, NULL, 1}))
        return NULL;
    for (int i = reach->count - 1; i >= 0; i--) {
        Summand *summand = &reach->summands[i];
        int level = level_of(nest, summand->atom);
        if (level == UNSET) continue;
        if (summand->coefficient % reach->width) return NULL;
        if (summand->factor) continue;
        reach->strides[level] = summand->coefficient;
        const Value *lower = nest->levels[level].counter.lower;
        if (!ir_is_constant(lower)) continue;
        reach->first = (int16_t)(reach->first + summand->coefficient * (int16_t)lower->bits);
        *summand = reach->summands[--reach->count];
    }
    return reach;
}

Reach *find_reach(Nest *nest, Value *access) {
    return reach_of(nest, access, ir_footprint(access));
}

Reach *find_progression(Nest *nest, Value *index) {
    return reach_of(nest, NULL, (Footprint){.index = index, .words = 1});
}

Reach *channel_reach(Nest *nest, const Channel *channel) {
    if (!channel_is_cursor(channel)) return NULL;
    Reach *reach = ARENA_NEW(nest->module->arena, Reach, 1);
    reach->storage = ir_walked_storage(nest->module, channel);
    return reach;
}

bool reach_is_known(const Nest *nest, const Reach *reach) {
    for (int i = 0; i < reach->count; i++)
        if (reach->summands[i].factor && level_of(nest, reach->summands[i].atom) != UNSET)
            return false;
    return reach->access != NULL;
}

Value *reach_stride(const Nest *nest, Builder *builder, const Reach *reach, int level) {
    Value *stride = ir_word(builder, reach->strides[level] / reach->width);
    for (int i = 0; i < reach->count; i++) {
        const Summand *summand = &reach->summands[i];
        if (!summand->factor || summand->atom != nest->levels[level].counter.index) continue;
        Value *times = ir_word(builder, summand->coefficient / reach->width);
        stride = ir_binary(builder, OP_ADD16, ir_binary(builder, OP_IMUL16, summand->factor, times),
                           stride);
    }
    return stride;
}

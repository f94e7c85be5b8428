// Addresses as affine functions of the indices, and the dependence tests on them.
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

static bool are_alike(const Nest *nest, const Summand *a, const Summand *b) {
    return same_value(nest, a->atom, b->atom, MAX_RANK) &&
           same_value(nest, a->factor, b->factor, MAX_RANK);
}

static bool add_summand(Expansion *expansion, Summand summand) {
    Reach *reach = expansion->reach;
    for (int i = 0; i < reach->count; i++) {
        Summand *known = &reach->summands[i];
        if (!are_alike(expansion->nest, known, &summand)) continue;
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

Reach *find_reach(Nest *nest, Value *access) {
    Footprint footprint = ir_footprint(access);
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

Reach *channel_reach(Nest *nest, const Channel *channel) {
    if (!channel_is_cursor(channel)) return NULL;
    Reach *reach = ARENA_NEW(nest->module->arena, Reach, 1);
    reach->storage = nest->module->channels[channel->id].storage;
    if (!reach->storage) reach->storage = nest->module->indirect;
    return reach;
}

bool reach_is_known(const Nest *nest, const Reach *reach) {
    for (int i = 0; i < reach->count; i++)
        if (reach->summands[i].factor && level_of(nest, reach->summands[i].atom) != UNSET)
            return false;
    return reach->access != NULL;
}

static int64_t travel(const Nest *nest, const Reach *reach, int level) {
    return (int64_t)reach->strides[level] * (nest->levels[level].extent - 1);
}

// Each stride must step over all that the shorter ones cover.
bool reach_is_injective(const Nest *nest, const Reach *reach) {
    for (int level = 0; level < nest->depth; level++) {
        int64_t covered = reach->width;
        for (int other = 0; other < nest->depth; other++)
            if (other != level && ABS(reach->strides[other]) <= ABS(reach->strides[level]))
                covered += ABS(travel(nest, reach, other));
        if (ABS(reach->strides[level]) < covered) return false;
    }
    return reach_is_known(nest, reach);
}

// 1 if the addresses only ever rise, -1 if they only fall, else 0.
static int direction(const Nest *nest, const Reach *reach) {
    int sign = reach->strides[0] < 0 ? -1 : 1;
    int64_t covered = reach->width;
    for (int level = 0; level < nest->depth; level++) {
        if (sign * reach->strides[level] < covered) return 0;
        covered += sign * travel(nest, reach, level);
    }
    return sign;
}

// Whether the distance between the two first elements is just that between their `first`s.
static bool are_comparable(const Nest *nest, const Reach *a, const Reach *b) {
    if (a->storage != b->storage || !reach_is_known(nest, a) || !reach_is_known(nest, b) ||
        a->count != b->count)
        return false;
    for (int i = 0; i < a->count; i++) {
        bool matched = false;
        for (int k = 0; k < b->count; k++)
            matched |= a->summands[i].coefficient == b->summands[k].coefficient &&
                       are_alike(nest, &a->summands[i], &b->summands[k]);
        if (!matched) return false;
    }
    return true;
}

static bool lies_below(const Nest *nest, const Reach *a, const Reach *b) {
    int64_t end = a->first + a->width, start = b->first;
    for (int level = 0; level < nest->depth; level++) {
        end += MAX(travel(nest, a, level), 0);
        start += MIN(travel(nest, b, level), 0);
    }
    return end <= start;
}

static int common_divisor(int a, int b) { return b ? common_divisor(b, a % b) : ABS(a); }

// As two members of an array of records do.
static bool interleave(const Nest *nest, const Reach *a, const Reach *b) {
    int period = 0;
    for (int level = 0; level < nest->depth; level++)
        period = common_divisor(common_divisor(period, a->strides[level]), b->strides[level]);
    int phase = period ? ((b->first - a->first) % period + period) % period : 0;
    return phase >= a->width && period - phase >= b->width;
}

bool reaches_are_apart(const Nest *nest, const Reach *a, const Reach *b) {
    if (!storages_may_overlap(a->storage, b->storage)) return true;
    return are_comparable(nest, a, b) &&
           (lies_below(nest, a, b) || lies_below(nest, b, a) || interleave(nest, a, b));
}

static bool keep_step(const Nest *nest, const Reach *a, const Reach *b) {
    for (int level = 0; level < nest->depth; level++)
        if (a->strides[level] != b->strides[level]) return false;
    return a->width == b->width && are_comparable(nest, a, b);
}

bool reaches_are_equal(const Nest *nest, const Reach *a, const Reach *b) {
    return a->first == b->first && keep_step(nest, a, b);
}

bool reach_may_precede(const Nest *nest, const Reach *first, const Reach *second) {
    if (reaches_are_apart(nest, first, second)) return true;
    if (!keep_step(nest, first, second)) return false;
    int lead = first->first - second->first;
    if (!lead) return first->access->id < second->access->id && reach_is_injective(nest, first);
    return lead * direction(nest, first) >=
           first->width; // it gets to each word in an earlier round
}

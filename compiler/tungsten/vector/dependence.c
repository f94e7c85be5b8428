// Whether two access patterns meet, and in which order.
#include "compiler/tungsten/opt/bounds.h"
#include "compiler/tungsten/vector/nest.h"

static int64_t travel(const VectorNest *nest, const AccessPattern *pattern, int level) {
    return (int64_t)pattern->strides[level] * (nest->levels[level].most - 1);
}

// Each stride must step over all that the shorter ones cover.
bool pattern_is_injective(const VectorNest *nest, const AccessPattern *pattern) {
    for (int level = 0; level < nest->depth; level++) {
        int64_t covered = pattern->width;
        for (int other = 0; other < nest->depth; other++)
            if (other != level && ABS(pattern->strides[other]) <= ABS(pattern->strides[level]))
                covered += ABS(travel(nest, pattern, other));
        if (ABS(pattern->strides[level]) < covered) return false;
    }
    return pattern_is_known(nest, pattern);
}

// 1 if the addresses only ever rise, -1 if they only fall, else 0.
static int direction(const VectorNest *nest, const AccessPattern *pattern) {
    int sign = pattern->strides[0] < 0 ? -1 : 1;
    int64_t covered = pattern->width;
    for (int level = 0; level < nest->depth; level++) {
        if (sign * pattern->strides[level] < covered) return 0;
        covered += sign * travel(nest, pattern, level);
    }
    return sign;
}

static int common_divisor(int a, int b) { return b ? common_divisor(b, a % b) : ABS(a); }

// From the first word of one pattern to that of another: `known`, plus any multiple of `period`.
typedef struct Distance {
    int known, period;
    int64_t largest; // that the sum could be, before it wraps at 16 bits
} Distance;

static bool has_summand(const VectorNest *nest, const AccessPattern *pattern,
                        const Summand *wanted) {
    for (const Summand *each = pattern->summands; each < pattern->summands + pattern->count; each++)
        if (each->coefficient == wanted->coefficient && summands_are_alike(nest, each, wanted))
            return true;
    return false;
}

static int64_t magnitude(const Value *value) {
    Bounds bounds = bounds_of(value, NULL);
    return MAX(-bounds.least, bounds.most);
}

// Adds the summands that `pattern` has and `other` lacks.
static void add_unmatched(const VectorNest *nest, const AccessPattern *pattern,
                          const AccessPattern *other, Distance *distance) {
    for (const Summand *each = pattern->summands; each < pattern->summands + pattern->count;
         each++) {
        if (has_summand(nest, other, each)) continue;
        distance->period = common_divisor(distance->period, each->coefficient);
        distance->largest += ABS(each->coefficient) * magnitude(each->atom) *
                             (each->factor ? magnitude(each->factor) : 1);
    }
}

static bool find_distance(const VectorNest *nest, const AccessPattern *from,
                          const AccessPattern *to, Distance *distance) {
    if (from->storage != to->storage || !pattern_is_known(nest, from) ||
        !pattern_is_known(nest, to))
        return false;
    *distance = (Distance){to->first - from->first, .largest = ABS(to->first - from->first)};
    add_unmatched(nest, from, to, distance);
    add_unmatched(nest, to, from, distance);
    // Only a power of two is still a period once the sum wraps.
    if (distance->largest > INT16_MAX) distance->period &= -distance->period;
    return true;
}

// The words that a pattern stays within, counted from its first.
typedef struct WordSpan {
    int64_t start, length;
} WordSpan;

static WordSpan span_of(const VectorNest *nest, const AccessPattern *pattern) {
    WordSpan span = {0, pattern->width};
    for (int level = 0; level < nest->depth; level++) {
        span.start += MIN(travel(nest, pattern, level), 0);
        span.length += ABS(travel(nest, pattern, level));
    }
    return span;
}

// Whether the two never meet, if `b` is moved by `known` and any multiple of `period`.
static bool spans_miss(WordSpan a, WordSpan b, int known, int period) {
    int64_t gap = known + b.start - a.start;
    if (!period) return gap >= a.length || -gap >= b.length;
    int64_t phase = (gap % period + period) % period;
    return phase >= a.length && period - phase >= b.length;
}

// As two members of an array of records do.
static bool interleave(const VectorNest *nest, const AccessPattern *a, const AccessPattern *b,
                       Distance distance) {
    int period = distance.period;
    for (int level = 0; level < nest->depth; level++)
        period = common_divisor(common_divisor(period, a->strides[level]), b->strides[level]);
    return spans_miss((WordSpan){0, a->width}, (WordSpan){0, b->width}, distance.known, period);
}

static bool find_fixed_distance(const VectorNest *nest, const AccessPattern *a,
                                const AccessPattern *b, Distance *distance) {
    for (int level = 0; level < nest->depth; level++)
        if (a->strides[level] != b->strides[level]) return false;
    return a->width == b->width && find_distance(nest, a, b, distance);
}

// From what the loop-nest optimiser has found of a store and another access.
static bool are_known_disjoint(const VectorNest *nest, const AccessPattern *a,
                               const AccessPattern *b) {
    if (!nest->dependences || !a->access || !b->access ||
        (a->access->op != IR_STORE && b->access->op != IR_STORE))
        return false;
    const Variable *first = a->access->array, *second = b->access->array;
    if (first && second && first != second &&
        (has_runtime_address(first) || has_runtime_address(second)))
        return true;
    // Where no two rounds meet, it is enough that they miss each other within one.
    Distance distance;
    return nest->dependences == DEPENDENCES_NONE && find_fixed_distance(nest, a, b, &distance) &&
           !distance.period && ABS((int16_t)distance.known) >= a->width;
}

bool patterns_are_disjoint(const VectorNest *nest, const AccessPattern *a, const AccessPattern *b) {
    if (!storages_may_overlap(a->storage, b->storage)) return true;
    Distance distance;
    if (are_known_disjoint(nest, a, b)) return true;
    return find_distance(nest, a, b, &distance) &&
           (spans_miss(span_of(nest, a), span_of(nest, b), distance.known, distance.period) ||
            interleave(nest, a, b, distance));
}

bool patterns_are_equal(const VectorNest *nest, const AccessPattern *a, const AccessPattern *b) {
    Distance distance;
    return find_fixed_distance(nest, a, b, &distance) && !distance.known && !distance.period;
}

bool pattern_may_precede(const VectorNest *nest, const AccessPattern *first,
                         const AccessPattern *second) {
    if (patterns_are_disjoint(nest, first, second)) return true;
    if (nest->dependences && first->access->id < second->access->id) return true;
    Distance lead;
    if (!find_fixed_distance(nest, second, first, &lead)) return false;
    // Two rows of a matrix are either one row, or apart.
    bool same_or_apart =
        lead.period ? lead.known % lead.period == 0 && span_of(nest, first).length <= lead.period
                    : !lead.known;
    if (same_or_apart)
        return first->access->id < second->access->id && pattern_is_injective(nest, first);
    // The first must get to each word in an earlier round.
    return !lead.period && lead.known * direction(nest, first) >= first->width;
}

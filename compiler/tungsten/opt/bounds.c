#include "compiler/tungsten/opt/bounds.h"

#include "compiler/tungsten/ir/loops.h"

enum { MOST_DEPTH = 5, MOST_DOMINATORS = 12, MOST_PHI_ARGUMENTS = 3 };

static void gather_conditions(Conditions *conditions, const Block *block) {
    for (int i = 0; i < MOST_DOMINATORS && block->dominator; i++, block = block->dominator)
        if (block->predecessor_count == 1 && block->dominator->last->op == IR_BRANCH &&
            conditions->count < MOST_CONDITIONS)
            conditions->items[conditions->count++] = edge_condition(block->dominator, block);
}

Conditions conditions_at(const Block *block) {
    Conditions conditions = {0};
    gather_conditions(&conditions, block);
    return conditions;
}

Conditions conditions_on_edge(const Block *from, const Block *to) {
    Conditions conditions = {0};
    if (from->last->op == IR_BRANCH)
        conditions.items[conditions.count++] = edge_condition(from, to);
    gather_conditions(&conditions, from);
    return conditions;
}

// Bounds from definitions

static Bounds any(Width width) {
    return width == WIDTH_16 ? (Bounds){INT16_MIN, INT16_MAX} : (Bounds){INT32_MIN, INT32_MAX};
}

static Bounds either(Bounds a, Bounds b) {
    return (Bounds){MIN(a.least, b.least), MAX(a.most, b.most)};
}

static Bounds scaled(Bounds a, int64_t factor) {
    return factor < 0 ? (Bounds){a.most * factor, a.least * factor}
                      : (Bounds){a.least * factor, a.most * factor};
}

static Bounds product(Bounds a, Bounds b) { return either(scaled(a, b.least), scaled(a, b.most)); }

static Bounds as_unsigned(Bounds a, Width width) {
    return a.least >= 0 ? a : (Bounds){0, 2 * any(width).most + 1};
}

// The true result's, before it wraps. `a` and `b` bound the first two sources.
static Bounds result_bounds(const Value *value, Bounds a, Bounds b) {
    Bounds unknown = any(value->width);
    bool natural = a.least >= 0 && b.least >= 0;
    bool shifts = b.least == b.most && b.least >= 0 && b.least < 16 * (int64_t)value->width;
    switch (value->op) {
    case OP_SXTD16:
    case OP_LOW32: return a;
    case OP_ZXTD16: return as_unsigned(a, WIDTH_16);
    case OP_SELECT16:
    case OP_SELECT32: return either(a, b);
    case OP_ADD16:
    case OP_ADD32: return (Bounds){a.least + b.least, a.most + b.most};
    case OP_SUB16:
    case OP_SUB32: return (Bounds){a.least - b.most, a.most - b.least};
    case OP_IMUL16:
    case OP_IMUL32:
    case OP_IMUL16SD: return product(a, b);
    case OP_IMUL16UD: return product(as_unsigned(a, WIDTH_16), as_unsigned(b, WIDTH_16));
    case OP_MIN16:
    case OP_MIN32: return (Bounds){MIN(a.least, b.least), MIN(a.most, b.most)};
    case OP_MAX16:
    case OP_MAX32: return (Bounds){MAX(a.least, b.least), MAX(a.most, b.most)};
    case OP_AND16:
    case OP_AND32:
        return (Bounds){0,
                        MIN(as_unsigned(a, value->width).most, as_unsigned(b, value->width).most)};
    case OP_OR16:
    case OP_OR32:
    case OP_XOR16:
    case OP_XOR32:
        return natural ? (Bounds){0, (INT64_C(1) << g_bit_storage(a.most | b.most)) - 1} : unknown;
    case OP_SLL16:
    case OP_SLL32: return shifts ? scaled(a, INT64_C(1) << b.least) : unknown;
    case OP_SLR16:
    case OP_SLR32: a = as_unsigned(a, value->width); G_GNUC_FALLTHROUGH;
    case OP_SAR16:
    case OP_SAR32: return shifts ? (Bounds){a.least >> b.least, a.most >> b.least} : unknown;
    case OP_IMOD16:
    case OP_IMOD32:
    case OP_UMOD16:
    case OP_UMOD32: return b.least > 0 ? (Bounds){0, b.most - 1} : unknown;
    case OP_IDIV16:
    case OP_IDIV32:
    case OP_UDIV16:
    case OP_UDIV32:
        return natural && b.least ? (Bounds){a.least / b.most, a.most / b.least} : unknown;
    default: return unknown;
    }
}

static Bounds defined_bounds(const Value *value, int depth);

static Bounds phi_bounds(const Value *phi, int depth) {
    if (!phi->count || phi->count > MOST_PHI_ARGUMENTS) return any(phi->width);
    for (int i = 0; i < phi->count; i++) {
        LoopCounter counter;
        int step = stepping_counter(phi->block->predecessors[i]->last, &counter);
        if (!step || counter.index != phi) continue;
        int64_t least = defined_bounds(counter.lower, depth).least;
        return (Bounds){least, MAX(least, defined_bounds(counter.upper, depth).most - step)};
    }
    Bounds bounds = defined_bounds(ir_arg(phi, 0), depth);
    for (int i = 1; i < phi->count; i++)
        bounds = either(bounds, defined_bounds(ir_arg(phi, i), depth / 2));
    return bounds;
}

static Bounds defined_bounds(const Value *value, int depth) {
    Bounds whole = any(value->width);
    if (ir_is_constant(value)) {
        int64_t number = value->width == WIDTH_16 ? (int16_t)value->bits : (int32_t)value->bits;
        return (Bounds){number, number};
    }
    if (depth && value->op == IR_PHI) return phi_bounds(value, depth - 1);
    if (!depth || !ir_computes(value) || class_is_float(opcode_info[value->op].classes[1]))
        return whole;
    Bounds a = defined_bounds(ir_arg(value, 0), depth - 1);
    Bounds b = value->count > 1 ? defined_bounds(ir_arg(value, 1), depth - 1) : a;
    Bounds result = result_bounds(value, a, b);
    return result.least < whole.least || result.most > whole.most ? whole : result;
}

// Comparisons

// An integer comparison, as the set of orders in which it holds.
enum { LESS = 1, EQUAL = 2, GREATER = 4, ANY_ORDER = 7 };

typedef struct Relation {
    int orders; // none for what is not an integer comparison
    bool is_unsigned;
} Relation;

static Relation relation_of(int opcode) {
    switch (opcode) {
    case OP_EQ16:
    case OP_EQ32: return (Relation){EQUAL, false};
    case OP_LT16:
    case OP_LT32: return (Relation){LESS, false};
    case OP_LTE16:
    case OP_LTE32: return (Relation){LESS | EQUAL, false};
    case OP_LTU16:
    case OP_LTU32: return (Relation){LESS, true};
    case OP_LTEU16:
    case OP_LTEU32: return (Relation){LESS | EQUAL, true};
    default: return (Relation){0, false};
    }
}

// How `value` stands to `*other` if the condition holds; no orders if it does not say.
static Relation stated_relation(Condition condition, const Value *value, const Value **other) {
    Relation relation = relation_of(condition.predicate->op);
    if (!relation.orders) return relation;
    bool mirrored = ir_arg(condition.predicate, 0) != value;
    if (ir_arg(condition.predicate, mirrored) != value) return (Relation){0, false};
    *other = ir_arg(condition.predicate, !mirrored);
    if (mirrored && relation.orders & LESS) relation.orders ^= LESS | GREATER;
    if (condition.negated) relation.orders ^= ANY_ORDER;
    return relation;
}

static Bounds narrowed(Bounds bounds, Relation relation, Bounds other) {
    int gap = !(relation.orders & EQUAL);
    if (relation.is_unsigned) {
        if (relation.orders & GREATER || other.least < 0) return bounds;
        bounds.least = MAX(bounds.least, 0);
    }
    if (!(relation.orders & GREATER)) bounds.most = MIN(bounds.most, other.most - gap);
    if (!(relation.orders & LESS)) bounds.least = MAX(bounds.least, other.least + gap);
    return bounds;
}

Bounds bounds_of(const Value *value, const Conditions *conditions) {
    Bounds bounds = defined_bounds(value, MOST_DEPTH);
    for (int i = 0; conditions && i < conditions->count && bounds.least < bounds.most; i++) {
        const Value *other = NULL;
        Relation relation = stated_relation(conditions->items[i], value, &other);
        if (relation.orders) bounds = narrowed(bounds, relation, defined_bounds(other, MOST_DEPTH));
    }
    return bounds;
}

Value *bounded_by(Condition condition, Bounds *bounds) {
    const Value *test = condition.predicate, *limit = NULL;
    if (!relation_of(test->op).orders) return NULL;
    Value *value = ir_arg(test, ir_is_constant(ir_arg(test, 0)));
    Relation relation = stated_relation(condition, value, &limit);
    if (!ir_is_constant(limit) || relation.is_unsigned || relation.orders == (LESS | GREATER))
        return NULL;
    *bounds = narrowed(any(value->width), relation, defined_bounds(limit, 0));
    return value;
}

static int possible_orders(const Value *a, const Value *b, Relation asked,
                           const Conditions *conditions) {
    if (a == b) return EQUAL;
    Bounds x = bounds_of(a, conditions), y = bounds_of(b, conditions);
    if (asked.is_unsigned) {
        x = as_unsigned(x, a->width);
        y = as_unsigned(y, a->width);
    }
    int orders = (x.least < y.most ? LESS : 0) | (x.most > y.least ? GREATER : 0) |
                 (x.least <= y.most && y.least <= x.most ? EQUAL : 0);
    for (int i = 0; i < conditions->count; i++) {
        const Value *other = NULL;
        Relation known = stated_relation(conditions->items[i], a, &other);
        if (other == b && known.is_unsigned == asked.is_unsigned) orders &= known.orders;
    }
    return orders;
}

int decide_comparison(Opcode opcode, const Value *a, const Value *b, const Conditions *conditions) {
    for (int i = 0; i < conditions->count; i++) {
        const Value *known = conditions->items[i].predicate;
        if (known->op == opcode && ir_arg(known, 0) == a && ir_arg(known, 1) == b)
            return !conditions->items[i].negated;
    }
    Relation asked = relation_of(opcode);
    if (!asked.orders) return UNSET;
    int orders = possible_orders(a, b, asked, conditions);
    return !(orders & asked.orders) ? false : orders & ~asked.orders ? UNSET : true;
}

// Whether the words from this address on are all of one array, or all mapped registers.
static bool is_known_place(const Value *address, int words) {
    if (ir_is_constant(address)) return address->bits >= MAPPED_FIRST;
    Bounds index = {0, 0};
    if (address->op == OP_ADD16) {
        int side = ir_arg(address, 1)->op == IR_ADDRESS;
        index = bounds_of(ir_arg(address, !side), NULL);
        address = ir_arg(address, side);
    }
    if (address->op != IR_ADDRESS) return false;
    int offset = (int16_t)address->memory.offset;
    return offset + index.least >= 0 &&
           offset + index.most + words <= address->memory.storage->words;
}

bool is_sure_to_pass(const Value *check) {
    const Value *value = ir_arg(check, 0);
    if (check->check == OP_BOUND) return is_within(value, 0, check->words - 1);
    if (check->check == OP_AVOID16) return is_known_place(value, check->words);
    return is_within(value, check->check == OP_FITS32 ? INT16_MIN : 0, INT16_MAX);
}

bool is_in_bounds(const Value *access) {
    Footprint footprint = ir_footprint(access);
    const Storage *storage = footprint.memory.storage;
    int64_t first = -footprint.memory.offset;
    return (storage->kind == STORAGE_PLAIN || storage->kind == STORAGE_PINNED) &&
           is_within(footprint.index, first, first + storage->words - footprint.words);
}

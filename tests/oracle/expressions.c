// Random expressions. Each draw is a statement of its own, since C leaves the order of arguments
// open, and a seed must mean the same kernel under every compiler.
#include "tests/oracle/generator.h"

enum { MOST_COST = 6000, MOST_INLINED = 150 };

static const char *float_digits(Generator *generator, ScalarType type) {
    if (percent(generator, 3))
        return ONE_OF("0.0", "-0.0", "6.0e-8", type == SCALAR_HP ? "-6.0e-8" : "1.0e-39", "65504.0",
                      "3.0e-5", "1024.5");
    if (percent(generator, 25))
        return ONE_OF("0.5", "2.0", "1.0", "-1.0", "0.25", "4.0", "0.0", "-2.0", "0.1");
    int thousandths = between(generator, -4000, 4000);
    return TEXT("%s%d.%03d", thousandths < 0 ? "-" : "", abs(thousandths) / 1000,
                abs(thousandths) % 1000);
}

const char *literal(Generator *generator, ScalarType type) {
    if (is_float(type)) return float_digits(generator, type);
    if (type == SCALAR_U1) return ONE_OF("0", "1");
    if (percent(generator, 45))
        return TEXT("%d", between(generator, scalar_info[type].is_signed ? -9 : 0, 20));
    if (percent(generator, 25)) return TEXT("%d", 1 << below(generator, 15));
    if (scalar_info[type].words == 1)
        return percent(generator, 30) ? ONE_OF("0x7fff", "0x8000", "0xffff", "255")
                                      : TEXT("0x%x", below(generator, 0x10000));
    return percent(generator, 30)
               ? ONE_OF("0x7fffffff", "0x80000000", "0xffffffff", "65536", "65535")
               : TEXT("0x%x", g_rand_int(generator->random));
}

static const char *typed_literal(Generator *generator, ScalarType type) {
    return TEXT("%s:%s", literal(generator, type), name_of(type));
}

// Every name that a kernel declares has an underscore, except those of the mesh's coordinates.
bool is_constant_text(const char *text) {
    return !strchr(text, '_') && !strstr(text, "column") && !strstr(text, "row");
}

// The front end works out a constant expression exactly, and refuses one that its type cannot hold.
static const char *unless_constant(Generator *generator, ScalarType type, const char *text) {
    return is_constant_text(text) ? typed_literal(generator, type) : text;
}

ScalarType any_integer(Generator *generator) {
    ScalarType type = any_type(generator);
    return is_float(type) || type == SCALAR_U1 ? SCALAR_XP : type;
}

static const char *affine_subscript(Generator *generator, int extent) {
    const char *text = NULL;
    int least = 0, most = 0;
    for (int tries = between(generator, 1, 4); tries--;) {
        Entity index;
        if (!pick_entity(generator, (Wish){SCALAR_XP, .bounded = true}, &index)) break;
        if (text && strstr(text, index.prefix)) continue;
        int factor = percent(generator, 60) ? 1 : between(generator, -3, 9);
        int low = MIN(factor * index.least, factor * index.most);
        int high = MAX(factor * index.least, factor * index.most);
        if (most + high - least - low >= extent) continue;
        least += low;
        most += high;
        const char *term = factor == 1 ? index.prefix : TEXT("%d * %s", factor, index.prefix);
        text = text ? TEXT("%s + %s", text, term) : term;
    }
    int slack = extent - 1 - (most - least);
    int offset = below(generator, 1 + (percent(generator, 50) ? MIN(slack, 2) : slack)) - least;
    return !text ? TEXT("%d", offset) : offset ? TEXT("%s + %d", text, offset) : text;
}

const char *subscript(Generator *generator, int extent, bool affine) {
    if (affine || percent(generator, 88)) return affine_subscript(generator, extent);
    const char *value = expression(generator, any_integer(generator), 1);
    return percent(generator, 50) ? TEXT("(u16)(%s) %% %d", value, extent)
                                  : TEXT("(%s) & %d", value, (1 << g_bit_nth_msf(extent, -1)) - 1);
}

const char *element(Generator *generator, const Entity *entity, bool affine) {
    const char *text = entity->prefix;
    for (int i = 0; i < entity->rank; i++)
        text = TEXT("%s[%s]%s", text, subscript(generator, entity->extents[i], affine),
                    entity->joints[i]);
    return text;
}

static const char *leaf(Generator *generator, ScalarType type) {
    Entity entity;
    if (percent(generator, 85) && pick_entity(generator, (Wish){.type = type}, &entity))
        return element(generator, &entity, false);
    if (percent(generator, 50) && pick_entity(generator, (Wish){.type = ANY_TYPE}, &entity))
        return TEXT("(%s)%s", name_of(type), element(generator, &entity, false));
    return typed_literal(generator, type);
}

static const char *operand(Generator *generator, ScalarType type, int depth) {
    return percent(generator, 25) ? literal(generator, type) : expression(generator, type, depth);
}

static const char *comparison(Generator *generator, int depth) {
    ScalarType type = any_type(generator);
    const char *left = expression(generator, type, depth), *right = operand(generator, type, depth);
    return TEXT("(%s %s %s)", left, ONE_OF("<", "<=", ">", ">=", "==", "!="), right);
}

static const char *truth(Generator *generator, int depth) {
    int kind = below(generator, depth > 0 ? 10 : 7);
    if (kind < 6) return comparison(generator, MAX(depth - 1, 0));
    if (kind == 6) return expression(generator, any_integer(generator), 0);
    const char *left = truth(generator, depth - 1);
    if (kind == 7) return TEXT("(!%s)", left);
    const char *right = truth(generator, depth - 1);
    return TEXT("(%s %s %s)", left, ONE_OF("&&", "||", "&&", "||", "&", "|", "^"), right);
}

const char *condition(Generator *generator) {
    generator->here.in_condition = true;
    const char *text = truth(generator, below(generator, 3));
    generator->here.in_condition = false;
    return text;
}

static const char *divisor(Generator *generator, ScalarType type, int depth) {
    if (percent(generator, 40)) return TEXT("(%s | 1)", expression(generator, type, depth));
    if (percent(generator, 40)) return TEXT("%d", 1 << below(generator, 15));
    if (percent(generator, 70)) return ONE_OF("3", "7", "10", "5", "1000", "32767", "6", "100");
    return scalar_info[type].is_signed ? ONE_OF("-1", "-3", "-8")
                                       : TEXT("0x%s%s", scalar_info[type].words == 2 ? "ffff" : "",
                                              ONE_OF("ffff", "fffd", "fff8"));
}

static const char *integer_operation(Generator *generator, ScalarType type, int depth) {
    const char *left = expression(generator, type, depth), *right = NULL;
    switch (below(generator, 12)) {
    case 0:
        right = divisor(generator, type, depth);
        return TEXT("(%s %s %s)", left, ONE_OF("/", "%"), right);
    case 1:
    case 2:
        right = percent(generator, 60)
                    ? TEXT("%d", below(generator, 16 * scalar_info[type].words + 2))
                    : TEXT("(%s & 63)", expression(generator, any_integer(generator), depth));
        return TEXT("(%s %s %s)", left, ONE_OF("<<", ">>", "x>>"), right);
    case 3:
        right = truth(generator, depth);
        return TEXT("(%s)(%s %s %s)", name_of(type), left, ONE_OF("+", "-", "*", "&"), right);
    case 4: return TEXT("(%s%s)", ONE_OF("-", "~"), left);
    default:
        right = operand(generator, type, depth);
        return TEXT("(%s %s %s)", left, ONE_OF("+", "+", "-", "-", "*", "&", "|", "^"), right);
    }
}

static const char *float_operation(Generator *generator, ScalarType type, int depth) {
    const char *left = expression(generator, type, depth);
    if (percent(generator, 8)) return TEXT("(-%s)", left);
    const char *right = operand(generator, type, depth);
    if (percent(generator, 20)) {
        const char *first = left;
        left = right;
        right = first;
    }
    return TEXT("(%s %s %s)", left, ONE_OF("+", "+", "+", "-", "-", "*", "*", "*", "/"), right);
}

// An ep's low bits, and a u1's high ones, must stay clear, so neither is made from raw bits.
static const char *reinterpreted(Generator *generator, ScalarType type, int depth) {
    bool wide = scalar_info[type].words == 2;
    if (type == SCALAR_EP) return leaf(generator, type);
    ScalarType from = is_float(type) ? (wide ? SCALAR_U32 : SCALAR_U16)
                      : wide         ? SCALAR_SP
                                     : SCALAR_HP;
    return TEXT("bitcast(%s, (%s)%s)", name_of(type), name_of(from),
                expression(generator, from, depth));
}

static const char *sum(Generator *generator, ScalarType type) {
    Scope scope = open_scope(generator);
    const char *head = binder(generator, between(generator, 1, 9));
    const char *term = vector_expression(generator, type, 1);
    leave_scope(generator, scope);
    return TEXT("(∑ %s %s)", head, term);
}

static const char *operation(Generator *generator, ScalarType type, int depth) {
    if (type == SCALAR_U1) return TEXT("(u1)%s", truth(generator, depth));
    const char *first = NULL, *second = NULL;
    switch (below(generator, 24)) {
    case 0:
    case 1: return TEXT("(%s)%s", name_of(type), expression(generator, any_type(generator), depth));
    case 2:
    case 3:
        first = truth(generator, depth);
        second = expression(generator, type, depth);
        return TEXT("(%s ? %s : %s)", first, second, operand(generator, type, depth));
    case 4:
        first = expression(generator, type, depth);
        second = operand(generator, type, depth);
        return TEXT("%s(%s, %s)", ONE_OF("min", "max"), first, second);
    case 5:
    case 6:
        first = generator->here.in_condition ? NULL : call(generator, true);
        return first ? TEXT("(%s)%s", name_of(type), first) : leaf(generator, type);
    case 7:
        return percent(generator, 50) ? reinterpreted(generator, type, depth)
                                      : sum(generator, type);
    default:
        return is_float(type) ? float_operation(generator, type, depth)
                              : integer_operation(generator, type, depth);
    }
}

const char *expression(Generator *generator, ScalarType type, int depth) {
    if (depth <= 0 || percent(generator, 15)) return leaf(generator, type);
    return unless_constant(generator, type, operation(generator, type, depth - 1));
}

static const char *vector_operand(Generator *generator, ScalarType type) {
    Entity entity;
    if (percent(generator, 5) && pick_entity(generator, (Wish){ANY_TYPE, .array = true}, &entity))
        return TEXT("(%s)%s", name_of(type), element(generator, &entity, true));
    bool array = percent(generator, 75);
    if (percent(generator, 90) && pick_entity(generator, (Wish){type, .array = array}, &entity))
        return element(generator, &entity, true);
    return typed_literal(generator, type);
}

static const char *vector_operation(Generator *generator, ScalarType type, int operators) {
    int on_left = below(generator, operators);
    const char *left = vector_expression(generator, type, on_left);
    if (percent(generator, 4)) return TEXT("(-%s)", left);
    if (!is_float(type) && percent(generator, 12)) {
        int count = between(generator, 1, 9);
        return TEXT("(%s %s %d)", left, ONE_OF("<<", ">>", "x>>", "/", "%"), count);
    }
    const char *right = vector_expression(generator, type, operators - 1 - on_left);
    if (percent(generator, 8)) return TEXT("%s(%s, %s)", ONE_OF("min", "max"), left, right);
    return TEXT("(%s %s %s)", left,
                is_float(type) ? ONE_OF("+", "+", "-", "*", "*", "*")
                               : ONE_OF("+", "+", "-", "*", "&", "|", "^"),
                right);
}

const char *vector_expression(Generator *generator, ScalarType type, int operators) {
    if (operators == 0) return vector_operand(generator, type);
    return unless_constant(generator, type, vector_operation(generator, type, operators));
}

const char *product(Generator *generator, ScalarType type, const char *factor) {
    return unless_constant(generator, type,
                           TEXT("%s * %s", factor, vector_operand(generator, type)));
}

// Calls

// An array, or a row of one, that is at least as long as the parameter and of its shape within.
static const char *array_argument(Generator *generator, const Entity *parameter) {
    Wish wish = {parameter->type, .writable = !parameter->read_only, .whole_array = true};
    Entity array;
    for (int tries = 0; tries < 6 && pick_entity(generator, wish, &array); tries++) {
        int skipped = array.rank - parameter->rank;
        bool fits = skipped >= 0;
        for (int i = 0; fits && i < parameter->rank; i++)
            fits = array.extents[skipped + i] >= parameter->extents[i];
        array.rank = skipped;
        if (fits) return element(generator, &array, true);
    }
    return NULL;
}

const char *call(Generator *generator, bool needs_result) {
    if (!generator->routines->len || generator->here.first_readable) return NULL;
    const Routine *routine = &g_array_index(generator->routines, Routine,
                                            below(generator, (int)generator->routines->len));
    int cost = routine->cost * generator->here.trips;
    if ((needs_result && !routine->has_result) || cost > MOST_COST ||
        generator->size + routine->size > MOST_INLINED ||
        (generator->here.first_writable && !routine->is_pure))
        return NULL;
    generator->cost += cost;
    generator->size += routine->size;
    const char *arguments = "";
    for (int i = 0; i < routine->parameter_count; i++) {
        const Entity *parameter = &routine->parameters[i];
        const char *argument = parameter->rank ? array_argument(generator, parameter)
                                               : operand(generator, parameter->type, 1);
        if (!argument) return NULL;
        arguments = TEXT("%s%s%s", arguments, i ? ", " : "", argument);
    }
    return TEXT("%s(%s)", routine->name, arguments);
}

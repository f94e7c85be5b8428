// Constant expressions, with C's operators. Integers are exact, and reals are doubles.
#include "assembler/assembly.h"
#include "lib/machine/values.h"

#include <inttypes.h>
#include <string.h>

static YetiValue refuse(YetiAssembly *assembly, Span span, const char *message) {
    diag_error(assembly->diagnostics, span, "%s", message);
    return (YetiValue){0};
}

static bool is_number(YetiValue value) {
    return value.kind == VALUE_INTEGER || value.kind == VALUE_REAL;
}

static double real_of(YetiValue value) {
    return value.kind == VALUE_REAL ? value.real : (double)value.integer;
}

static YetiValue real_value(double real) { return (YetiValue){.real = real, .kind = VALUE_REAL}; }

static YetiValue bits_value(Integer integer, bool bits) {
    return (YetiValue){integer, .kind = VALUE_INTEGER, .bits = bits};
}

int64_t value_between(YetiAssembly *assembly, YetiValue value, Span span, int64_t least,
                      int64_t most) {
    if (value.kind == VALUE_INTEGER && value.integer >= least && value.integer <= most)
        return (int64_t)value.integer;
    if (value.kind == VALUE_INVALID) return least;
    diag_error(assembly->diagnostics, span, "expected a whole number from %" PRId64 " to %" PRId64,
               least, most);
    if (is_number(value)) diag_note(assembly->diagnostics, NO_SPAN, "it is %.15g", real_of(value));
    return least;
}

int64_t evaluate_between(YetiAssembly *assembly, const YetiNode *node, int64_t least,
                         int64_t most) {
    return value_between(assembly, evaluate(assembly, node), node->span, least, most);
}

static uint32_t float_type_bits(YetiAssembly *assembly, double real, Span span, ScalarType type) {
    uint16_t words[2] = {0};
    if (!values_convert((NumberFormat){'f', sizeof real}, &real, 1, type, words))
        diag_error(assembly->diagnostics, span, "%g is too large for an %s", real,
                   scalar_info[type].name);
    return words[0] | (uint32_t)words[1] << 16;
}

uint64_t value_bits(YetiAssembly *assembly, YetiValue value, Span span, ScalarType type) {
    if (scalar_info[type].is_float && is_number(value) && !value.bits)
        return float_type_bits(assembly, real_of(value), span, type);
    if (value.kind == VALUE_REAL) {
        refuse(assembly, span, "a whole number is needed here");
        diag_hint(assembly->diagnostics, "hp(x), ep(x) and sp(x) give the bits of a float");
        return 0;
    }
    int width = 16 * scalar_info[type].words;
    if (width < 64) {
        int64_t limit = INT64_C(1) << width;
        return value_between(assembly, value, span, -limit / 2, limit - 1) & (limit - 1);
    }
    return value.kind == VALUE_INTEGER
               ? (uint64_t)value.integer
               : (uint64_t)value_between(assembly, value, span, 0, INT64_MAX);
}

#define ARITHMETIC_CASES(make, a, b)                                                               \
    case '+': return make((a) + (b));                                                              \
    case '-': return make((a) - (b));                                                              \
    case '/': return make((a) / (b));                                                              \
    case '<': return integer_value((a) < (b));                                                     \
    case '>': return integer_value((a) > (b));                                                     \
    case LESS_EQUAL: return integer_value((a) <= (b));                                             \
    case GREATER_EQUAL: return integer_value((a) >= (b));                                          \
    case EQUAL: return integer_value((a) == (b));                                                  \
    case NOT_EQUAL: return integer_value((a) != (b));                                              \
    case LOGICAL_AND: return integer_value((a) && (b));                                            \
    case LOGICAL_OR: return integer_value((a) || (b))

static YetiValue apply_to_reals(YetiAssembly *assembly, const YetiNode *node, double a, double b) {
    switch (node->code) {
        ARITHMETIC_CASES(real_value, a, b);
    case '*': return real_value(a * b);
    default: return refuse(assembly, node->span, "this operator takes whole numbers");
    }
}

static Integer saturating_product(Integer a, Integer b) {
    Integer product = 0;
    return __builtin_mul_overflow(a, b, &product) ? (Integer)UINT64_MAX + 1 : product;
}

static YetiValue apply_to_integers(YetiAssembly *assembly, const YetiNode *node, YetiValue left,
                                   YetiValue right) {
    Integer a = left.integer, b = right.integer;
    bool bits = left.bits || right.bits;
    if ((node->code == '/' || node->code == '%') && b == 0)
        return refuse(assembly, node->span, "division by zero");
    if ((node->code == SHIFT_LEFT || node->code == SHIFT_RIGHT) && (b < 0 || b > 64))
        return refuse(assembly, node->span, "a shift's count must be from 0 to 64");
    switch (node->code) {
        ARITHMETIC_CASES(integer_value, a, b);
    case '*': return integer_value(saturating_product(a, b));
    case '%': return integer_value(a % b);
    case SHIFT_LEFT: return bits_value(saturating_product(a, (Integer)1 << b), left.bits);
    case SHIFT_RIGHT: return bits_value(a >> b, left.bits);
    case '&': return bits_value(a & b, bits);
    case '^': return bits_value(a ^ b, bits);
    default: return bits_value(a | b, bits);
    }
}

static YetiValue apply_binary(YetiAssembly *assembly, const YetiNode *node, YetiValue left,
                              YetiValue right) {
    if (node->code == '+' && right.kind == VALUE_REGISTER && left.kind == VALUE_INTEGER)
        return apply_binary(assembly, node, right, left);
    if ((node->code == '+' || node->code == '-') && left.kind == VALUE_REGISTER &&
        right.kind == VALUE_INTEGER) {
        left.integer += node->code == '+' ? right.integer : -right.integer;
        return left;
    }
    if (!is_number(left) || !is_number(right))
        return refuse(assembly, node->span, "this operator takes constant numbers");
    if (left.kind == VALUE_REAL || right.kind == VALUE_REAL)
        return apply_to_reals(assembly, node, real_of(left), real_of(right));
    return apply_to_integers(assembly, node, left, right);
}

static YetiValue apply_unary(YetiAssembly *assembly, const YetiNode *node, YetiValue value) {
    if (node->code == '-' && value.kind == VALUE_REAL) return real_value(-value.real);
    if (value.kind != VALUE_INTEGER)
        return refuse(assembly, node->span, "this operator takes a whole number");
    // The complement of a number that needs all 64 bits is taken within them.
    if (node->code == '~')
        return bits_value(value.integer > INT64_MAX ? UINT64_MAX - value.integer : ~value.integer,
                          value.bits);
    return integer_value(node->code == '-' ? -value.integer : !value.integer);
}

static YetiValue evaluate_operation(YetiAssembly *assembly, const YetiNode *node) {
    const YetiNode *second = node->children->next;
    YetiValue left = evaluate(assembly, node->children);
    if (!second) return left.kind ? apply_unary(assembly, node, left) : left;
    if (node->code == '?') {
        if (!left.kind) return left;
        bool first = value_between(assembly, left, node->children->span, INT64_MIN, INT64_MAX);
        return evaluate(assembly, first ? second : second->next);
    }
    if (left.kind == VALUE_INTEGER && node->code == (left.integer ? LOGICAL_OR : LOGICAL_AND))
        return integer_value(left.integer != 0);
    YetiValue right = evaluate(assembly, second);
    return left.kind && right.kind ? apply_binary(assembly, node, left, right) : (YetiValue){0};
}

static YetiValue within_64_bits(YetiAssembly *assembly, const YetiNode *node, YetiValue value) {
    if (value.integer <= UINT64_MAX && value.integer >= INT64_MIN) return value;
    return refuse(assembly, node->span, "the value needs more than 64 bits");
}

static YetiValue evaluate_words(YetiAssembly *assembly, const YetiNode *name) {
    const Statement *data = declaration_of(assembly, name);
    const Symbol *symbols = assembly->object->symbols;
    if (data && data->kind == STATEMENT_DATA && symbols && symbols[data->index].name)
        return integer_value(symbols[data->index].words);
    return refuse(assembly, name->span,
                  "words() takes the name of data whose size is known by now");
}

static YetiValue evaluate_call(YetiAssembly *assembly, const YetiNode *call) {
    const YetiNode *argument = call->children;
    ScalarType type = SCALAR_XP;
    bool converts = scalar_from_name(call->name, &type) && scalar_info[type].is_float;
    if (argument->next || (!converts && strcmp(call->name, "words") != 0))
        return refuse(assembly, call->span,
                      "the functions are words(data), hp(x), ep(x) and sp(x)");
    if (!converts) return evaluate_words(assembly, argument);
    return bits_value(value_bits(assembly, evaluate(assembly, argument), argument->span, type),
                      true);
}

static YetiValue evaluate_node(YetiAssembly *assembly, const YetiNode *node) {
    switch (node->kind) {
    case NODE_LITERAL: return node->literal;
    case NODE_NAME: return name_value(assembly, node);
    case NODE_OPERATION: return within_64_bits(assembly, node, evaluate_operation(assembly, node));
    case NODE_CALL: return evaluate_call(assembly, node);
    default: return refuse(assembly, node->span, "a single constant is needed here");
    }
}

YetiValue evaluate(YetiAssembly *assembly, const YetiNode *node) {
    YetiValue value = {0};
    if (++assembly->depth <= MAX_YETI_NESTING)
        value = evaluate_node(assembly, node);
    else
        diag_error(assembly->diagnostics, node->span, "this is nested more than %d deep",
                   MAX_YETI_NESTING);
    assembly->depth--;
    return value;
}

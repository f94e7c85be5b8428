#include "compiler/paint/language/value.h"

#include <inttypes.h>
#include <math.h>

const char *value_kind_name(PaintValueKind kind) {
    static const char *const names[] = {
        [VALUE_NOTHING] = "nothing",
        [VALUE_INTEGER] = "an integer",
        [VALUE_REAL] = "a floating-point number",
        [VALUE_SYMBOL] = "a symbol",
        [VALUE_STRING] = "a string",
        [VALUE_GEO] = "a geo-variable",
        [VALUE_LINK] = "a symbol variable",
        [VALUE_LIST] = "a list",
        [VALUE_DICTIONARY] = "a dictionary",
        [VALUE_ROUTE] = "a route",
        [VALUE_COLOR] = "a color",
        [VALUE_BANK] = "a bank",
        [VALUE_PORT] = "a port",
        [VALUE_REGION] = "a region",
        [VALUE_UNKNOWN] = "unknown",
    };
    return names[kind];
}

bool evaluator_spend(Evaluator *evaluator, int64_t steps, Span span) {
    evaluator->steps += steps;
    return evaluator->steps <= MAX_EVALUATION_STEPS ||
           diag_error(evaluator->diagnostics, span, "evaluation runs past the limit of %d steps",
                      MAX_EVALUATION_STEPS);
}

bool evaluator_should_warn(Evaluator *evaluator, Span span) {
    return g_hash_table_add(evaluator->warned, span.source->text + span.end);
}

bool value_expect(Evaluator *evaluator, const PaintValue *value, PaintValueKind kind) {
    bool is_empty_list = value->kind == VALUE_LIST && value->count == 0;
    if (value->kind == kind || (kind == VALUE_SYMBOL && value->kind == VALUE_STRING) ||
        (kind == VALUE_DICTIONARY && is_empty_list))
        return true;
    diag_error(evaluator->diagnostics, value->span, "expected %s, but this is %s",
               value_kind_name(kind), value_kind_name(value->kind));
    if (kind == VALUE_COLOR && value->kind == VALUE_INTEGER)
        diag_hint(evaluator->diagnostics, "color() makes a color, and color(N) pins its number");
    return false;
}

bool value_in_range(Evaluator *evaluator, const PaintValue *value, const char *what, int64_t least,
                    int64_t most) {
    if (!value_expect(evaluator, value, VALUE_INTEGER)) return false;
    return (value->integer >= least && value->integer <= most) ||
           diag_error(evaluator->diagnostics, value->span,
                      "%s of %" PRId64 " is outside the limits, %" PRId64 " to %" PRId64, what,
                      value->integer, least, most);
}

// Quotients round down. Returns false on overflow.
static bool integer_arithmetic(char operation, int64_t a, int64_t b, int64_t *result) {
    switch (operation) {
    case '+': return !__builtin_add_overflow(a, b, result);
    case '-': return !__builtin_sub_overflow(a, b, result);
    case '*': return !__builtin_mul_overflow(a, b, result);
    default: break;
    }
    if (a == INT64_MIN && b == -1) return false;
    bool rounded_up = a % b != 0 && (a < 0) != (b < 0);
    *result = operation == '/' ? a / b - rounded_up : a % b + (rounded_up ? b : 0);
    return true;
}

static double real_arithmetic(char operation, double a, double b) {
    return operation == '+' ? a + b : operation == '-' ? a - b : operation == '*' ? a * b : a / b;
}

static double real_of(const PaintValue *value) {
    return value->kind == VALUE_REAL ? value->real : (double)value->integer;
}

static bool expect_operand(Evaluator *evaluator, const PaintValue *value, bool may_be_real) {
    if (may_be_real && value->kind == VALUE_REAL) return true;
    if (value_expect(evaluator, value, VALUE_INTEGER)) return true;
    if (value->kind == VALUE_GEO)
        diag_hint(evaluator->diagnostics, "pass the geo-variable to the kernel, and compute there");
    return false;
}

bool arithmetic(Evaluator *evaluator, const char *spelling, const PaintValue *left,
                const PaintValue *right, Span span, PaintValue *result) {
    char operation = spelling[0];
    bool may_be_real = operation != '%' && !spelling[1], fits = false;
    if (!expect_operand(evaluator, left, may_be_real) ||
        !expect_operand(evaluator, right, may_be_real))
        return false;
    if (strchr("/%", operation) && real_of(right) == 0)
        return diag_error(evaluator->diagnostics, span, "division by zero");
    if (left->kind == VALUE_REAL || right->kind == VALUE_REAL) {
        double real = real_arithmetic(operation, real_of(left), real_of(right));
        *result = (PaintValue){.kind = VALUE_REAL, .real = real};
        fits = isfinite(real);
    } else {
        // Paint has no bitwise operators, so masks are put together by adding.
        bool is_mask = strchr("+-", operation) && (left->is_mask || right->is_mask);
        *result = (PaintValue){.kind = VALUE_INTEGER, .is_mask = is_mask};
        fits = integer_arithmetic(operation, left->integer, right->integer, &result->integer);
        if (fits && g_str_equal(spelling, "/") && left->integer % right->integer &&
            evaluator_should_warn(evaluator, span)) {
            diag_warning(evaluator->diagnostics, span,
                         "%" PRId64 " / %" PRId64 " is rounded down to %" PRId64, left->integer,
                         right->integer, result->integer);
            diag_hint(evaluator->diagnostics, "write '//' if that is meant");
        }
    }
    return fits || diag_error(evaluator->diagnostics, span, "the result does not fit in 64 bits");
}

// The shortest of the usual precisions that reads back as the same number.
static const char *real_text(Arena *arena, double real) {
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_formatd(text, sizeof text, "%.15g", real);
    if (g_ascii_strtod(text, NULL) != real) g_ascii_dtostr(text, sizeof text, real);
    return arena_printf(arena, "%s%s", text, strpbrk(text, ".e") ? "" : ".0");
}

bool argument_from_value(Evaluator *evaluator, const PaintValue *value, KernelArgument *argument) {
    switch (value->kind) {
    case VALUE_INTEGER:
        argument->text = value->is_mask && value->integer > INT16_MAX
                             ? arena_printf(evaluator->arena, "0x%" PRIx64, value->integer)
                             : arena_printf(evaluator->arena, "%" PRId64, value->integer);
        return true;
    case VALUE_REAL: argument->text = real_text(evaluator->arena, value->real); return true;
    case VALUE_COLOR: argument->color = value->color; return true;
    case VALUE_LINK:
        return diag_error(evaluator->diagnostics, value->span,
                          "the symbol variable $%s is not a parameter value: it belongs to link()",
                          value->text);
    default:
        return diag_error(evaluator->diagnostics, value->span,
                          "'%s' needs a number or a color, but this is %s", argument->key,
                          value_kind_name(value->kind));
    }
}

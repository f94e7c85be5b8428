// Simplifies one operation by what its scope knows. Float arithmetic is left to the IR's folder,
// which knows the rounding mode.
#include "compiler/tungsten/front/opcodes.h"
#include "compiler/tungsten/loops/rewrites/rewrites.h"

#include <math.h>

enum { MOST_QUOTIENTS = 4 }; // that are tried for a division

static const Expr *make_truth(Tuner *tuner, bool truth) {
    return make_constant(tuner, SCALAR_U1, truth);
}

static const Expr *fold_constants(Tuner *tuner, const Expr *expr) {
    uint32_t sources[3] = {0}, result;
    for (int i = 0; i < operator_arity(expr->operation.op); i++) {
        if (!is_constant(operand(expr, i))) return NULL;
        sources[i] = operand(expr, i)->bits;
    }
    if (!evaluate_operation(expr, sources, &result)) return NULL;
    return make_constant(tuner, expr->type, result);
}

static const Expr *fold_logic(const Expr *expr) {
    bool decisive = is_operation(expr, OPERATOR_OR);
    for (int i = 0; i < 2; i++) {
        const Expr *known = operand(expr, i), *other = operand(expr, !i);
        if (!is_constant(known)) continue;
        if (known->bits != decisive) return other;
        if (!may_fault(other)) return known;
    }
    return expr;
}

static const Expr *fold_comparison(Tuner *tuner, const Scope *scope, const Expr *expr) {
    Operator op = expr->operation.op;
    const Expr *a = operand(expr, 0), *b = operand(expr, 1);
    if (a->type != SCALAR_XP || may_fault(expr)) return expr;
    Ordering order;
    if (!as_ordering(expr, &order)) {
        if (proves_order(tuner, scope, a, b, 1) || proves_order(tuner, scope, b, a, 1))
            return make_truth(tuner, op == OPERATOR_NOT_EQUAL);
        bool equal = proves_order(tuner, scope, a, b, 0) && proves_order(tuner, scope, b, a, 0);
        return equal ? make_truth(tuner, op == OPERATOR_EQUAL) : expr;
    }
    if (proves_order(tuner, scope, order.low, order.high, order.is_strict))
        return make_truth(tuner, true);
    return proves_order(tuner, scope, order.high, order.low, !order.is_strict)
               ? make_truth(tuner, false)
               : expr;
}

// Whether `quotient` is all that the division can give. Leaves the remainder in the dividend.
static bool take_quotient(Tuner *tuner, const Scope *scope, Division *division, int64_t quotient) {
    Linear remainder = division->dividend;
    linear_add(&remainder, &division->divisor, -quotient);
    Linear excess = remainder;
    linear_add(&excess, &division->divisor, -1);
    if (!proves(tuner, scope, 1, &remainder, 0) || !proves(tuner, scope, -1, &excess, 1))
        return false;
    division->dividend = remainder;
    return true;
}

// Moves the whole multiples of a constant divisor from the dividend to the sum that it gives.
static Linear take_multiples(Division *division) {
    Linear whole = {0}, dividend = division->dividend;
    int64_t divisor = division->divisor.constant;
    if (division->divisor.count) return whole;
    EACH_TERM (term, &dividend)
        if (term->times % divisor == 0)
            whole.terms[whole.count++] = (Multiple){term->atom, term->times / divisor};
    linear_add(&division->dividend, &whole, -divisor);
    return whole;
}

static const Expr *fold_division(Tuner *tuner, const Scope *scope, const Expr *expr) {
    Division division;
    if (!as_division(tuner, scope, expr, &division) || may_fault(operand(expr, 0))) return expr;
    Linear whole = take_multiples(&division);
    Interval quotients = likely_quotients(tuner, scope, &division);
    const Expr *result = NULL;
    for (int64_t q = quotients.least; q <= quotients.most && !result; q++) {
        if (quotients.most - quotients.least >= MOST_QUOTIENTS) break;
        if (!take_quotient(tuner, scope, &division, q)) continue;
        whole.constant = q;
        result = expr_of(tuner, division.is_remainder ? &division.dividend : &whole);
    }
    if (!result && whole.count && is_exact(tuner, scope, &division.dividend)) {
        result = make_binary(tuner, division.is_remainder ? OPERATOR_REMAINDER : OPERATOR_DIVIDE,
                             expr_of(tuner, &division.dividend), expr_of(tuner, &division.divisor));
        if (!division.is_remainder)
            result = make_binary(tuner, OPERATOR_ADD, expr_of(tuner, &whole), result);
    }
    return result ? make_cast(tuner, OPERATOR_CONVERT, expr->type, result) : expr;
}

static bool is_zero(const Expr *expr) { return is_constant(expr) && float_value(expr) == 0; }

// Whether `inner` is `op` of `x` and a constant that lies strictly to the `sign` side of `limit`.
static bool is_other_limit(const Expr *inner, Operator op, const Expr *x, const Expr *limit,
                           int sign) {
    if (!is_operation(inner, op) || !same_expr(operand(inner, 0), x) || !is_constant(limit) ||
        !is_constant(operand(inner, 1)))
        return false;
    if (x->type == SCALAR_XP) return sign * (number_of(operand(inner, 1)) - number_of(limit)) > 0;
    return scalar_info[x->type].is_float &&
           sign * (float_value(operand(inner, 1)) - float_value(limit)) > 0;
}

// What positive, finite constant times `x` the expression is; or 0.
static double slope_of(const Expr *expr, const Expr *x) {
    if (same_expr(expr, x)) return 1;
    for (int i = 0; i < 2 && is_operation(expr, OPERATOR_MULTIPLY); i++) {
        const Expr *factor = operand(expr, i);
        if (is_constant(factor) && same_expr(operand(expr, !i), x) && isfinite(float_value(factor)))
            return MAX(float_value(factor), 0);
    }
    return 0;
}

// Two rising lines through the origin cross only there, where they have the same bits. Rounding
// may make them equal elsewhere, but never turns their order.
static const Expr *choice_of_lines(Tuner *tuner, const Expr *low, const Expr *high, const Expr *yes,
                                   const Expr *no) {
    bool is_above = is_zero(low);
    if (yes->type == SCALAR_EP || (!is_above && !is_zero(high))) return NULL;
    double if_so = slope_of(yes, is_above ? high : low),
           if_not = slope_of(no, is_above ? high : low);
    if (if_so == 0 || if_not == 0) return NULL;
    return make_binary(tuner, (if_so > if_not) == is_above ? OPERATOR_MAX : OPERATOR_MIN, no, yes);
}

// `max(a, b)` is `a < b ? b : a`, which settles what becomes of NaNs and of the two zeros.
const Expr *choice_as_extreme(Tuner *tuner, const Expr *condition, const Expr *yes,
                              const Expr *no) {
    if (is_operation(condition, OPERATOR_NOT))
        return choice_as_extreme(tuner, operand(condition, 0), no, yes);
    Ordering order;
    if (!as_ordering(condition, &order) || order.low->type != yes->type || may_fault(condition))
        return NULL;
    const Expr *low = order.low, *high = order.high;
    bool is_float = scalar_info[yes->type].is_float;
    const Expr *line = is_float ? choice_of_lines(tuner, low, high, yes, no) : NULL;
    if (line || (is_float && !order.is_strict)) return line;
    if (same_expr(yes, high) &&
        (same_expr(no, low) || is_other_limit(no, OPERATOR_MIN, low, high, 1)))
        return make_binary(tuner, OPERATOR_MAX, no, yes);
    if (same_expr(yes, low) &&
        (same_expr(no, high) || is_other_limit(no, OPERATOR_MAX, high, low, -1)))
        return make_binary(tuner, OPERATOR_MIN, no, yes);
    bool is_magnitude = is_float && is_zero(high) && same_expr(no, low) &&
                        is_operation(yes, OPERATOR_NEGATE) && same_expr(operand(yes, 0), low);
    return is_magnitude ? make_binary(tuner, OPERATOR_MAX, no, yes) : NULL;
}

// A table that nothing writes, not even the host.
static const Expr *fold_load(Tuner *tuner, const Expr *load) {
    const Variable *table = load->place->variable;
    Linear address = address_of(load->place);
    if (!table->initial_words || table->exported || table->written || table->address_taken ||
        !linear_is_constant(&address) || scalar_info[load->type].words != 1 ||
        !interval_fits((Interval){address.constant, address.constant},
                       (Interval){0, table->initial_words - 1}))
        return load;
    return make_constant(tuner, load->type, table->initial[address.constant]);
}

const Expr *fold(Tuner *tuner, const Scope *scope, const Expr *expr) {
    if (expr->kind == EXPR_LOAD) return is_element(expr) ? fold_load(tuner, expr) : expr;
    if (expr->kind != EXPR_OPERATION || is_checked(expr)) return expr;
    Operator op = expr->operation.op;
    const Expr *a = operand(expr, 0), *b = operand(expr, 1);
    if (op == OPERATOR_SELECT) {
        if (is_constant(a)) return operand(expr, a->bits ? 1 : 2);
        return choice_as_extreme(tuner, a, b, operand(expr, 2)) ?: expr;
    }
    const Expr *constant = fold_constants(tuner, expr);
    if (constant) return constant;
    if (operator_compares(op)) return fold_comparison(tuner, scope, expr);
    if (expr->type == SCALAR_U1)
        return op == OPERATOR_AND || op == OPERATOR_OR ? fold_logic(expr) : expr;
    if (is_extreme(expr) && same_expr(a, b) && !may_fault(a)) return a;
    if (op == OPERATOR_ADD && !scalar_info[expr->type].is_float && is_constant(a) && !a->bits)
        return b;
    if (is_extreme(expr) && expr->type == SCALAR_XP && !may_fault(expr)) {
        if (proves_order(tuner, scope, a, b, 0)) return op == OPERATOR_MIN ? a : b;
        if (proves_order(tuner, scope, b, a, 0)) return op == OPERATOR_MIN ? b : a;
    }
    return fold_division(tuner, scope, expr);
}

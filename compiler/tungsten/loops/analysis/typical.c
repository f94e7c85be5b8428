#include "compiler/tungsten/loops/analysis/typical.h"

#include <math.h>

enum { USUAL_VALUE = 32 }; // of a bound about which nothing is known

static const Scope *find_index(const Scope *scope, const Expr *atom) {
    while (scope && (scope->kind != KNOWN_INDEX || !same_expr(scope->atom, atom)))
        scope = scope->outer;
    return scope;
}

SupposedValue *find_supposed(const Scenario *scenario, const Expr *atom) {
    for (guint i = 0; scenario && i < scenario->supposed->len; i++) {
        SupposedValue *supposed = &g_array_index(scenario->supposed, SupposedValue, i);
        if (same_expr(supposed->atom, atom)) return supposed;
    }
    return NULL;
}

Interval likely_range(Tuner *tuner, const Scope *scope, const Expr *atom) {
    Interval range = atom_range(tuner, scope, atom);
    for (guint i = 0; i < tuner->guesses->len; i++) {
        const RangeGuess *guess = &g_array_index(tuner->guesses, RangeGuess, i);
        if (same_expr(guess->atom, atom)) range = intersect(range, guess->range);
    }
    return range;
}

static bool divides_by_constant(const Expr *expr) {
    return (is_operation(expr, OPERATOR_DIVIDE) || is_operation(expr, OPERATOR_REMAINDER)) &&
           is_constant(operand(expr, 1)) && number_of(operand(expr, 1)) > 0;
}

// Whether the scenario gives its value.
static bool is_supposed(const Tuner *tuner, const Expr *atom) {
    if (find_supposed(tuner->scenario, atom)) return true;
    if (!tuner->scenario || !(is_extreme(atom) || divides_by_constant(atom))) return false;
    for (int i = 0; i < 2; i++) {
        Linear sum = linear_of(operand(atom, i));
        EACH_TERM (term, &sum)
            if (!is_supposed(tuner, term->atom)) return false;
    }
    return true;
}

double typical_atom(Tuner *tuner, const Scope *scope, const Expr *atom, bool high) {
    const Scope *index = find_index(scope, atom);
    if (index) return index->typical;
    const SupposedValue *supposed = find_supposed(tuner->scenario, atom);
    if (supposed) return supposed->value;
    if (atom->kind == EXPR_OPERATION && operator_arity(atom->operation.op) == 2) {
        double a = typical_value(tuner, scope, operand(atom, 0), high);
        double b = typical_value(tuner, scope, operand(atom, 1), high);
        if (divides_by_constant(atom) && is_supposed(tuner, atom))
            return is_operation(atom, OPERATOR_DIVIDE) ? floor(a / b) : a - b * floor(a / b);
        if (is_operation(atom, OPERATOR_MIN)) return MIN(a, b);
        if (is_operation(atom, OPERATOR_MAX)) return MAX(a, b);
        if (is_operation(atom, OPERATOR_MULTIPLY)) return a * b;
        if (operator_shifts(atom->operation.op) && b >= 0 && b < 16)
            return a * exp2(is_operation(atom, OPERATOR_SHIFT_LEFT) ? b : -b);
        if (is_operation(atom, OPERATOR_DIVIDE) && b >= 1) return a / b;
    }
    Interval range = likely_range(tuner, scope, atom);
    if (range.most - range.least < MEMORY_WORDS) return (double)(range.least + range.most) / 2;
    return (double)CLAMP(high ? USUAL_VALUE : 0, range.least, range.most);
}

double typical_value(Tuner *tuner, const Scope *scope, const Expr *expr, bool high) {
    if (is_constant(expr)) return number_of(expr);
    Linear sum = linear_of(expr);
    double value = (double)sum.constant;
    EACH_TERM (term, &sum)
        value += term->times * typical_atom(tuner, scope, term->atom, high == (term->times > 0));
    return value;
}

double typical_rounds(Tuner *tuner, const Scope *scope, const Stmt *loop) {
    if (constant_rounds(loop) != UNSET) return constant_rounds(loop);
    Linear difference = linear_difference(loop->loop.upper, loop->loop.lower);
    double rounds = linear_is_constant(&difference)
                        ? (double)difference.constant
                        : typical_value(tuner, scope, loop->loop.upper, true) -
                              typical_value(tuner, scope, loop->loop.lower, false);
    int most = most_rounds(tuner, scope, loop);
    return MIN(MAX(rounds, tuner->scenario ? 0 : 1), most);
}

// Conditions

// The indices are taken to spread the difference of the two sides evenly about its typical value.
static double chance_of_comparison(Tuner *tuner, const Scope *scope, const Expr *comparison) {
    Linear lead = linear_difference(operand(comparison, 0), operand(comparison, 1));
    double centre = (double)lead.constant, values = 1;
    bool is_foreseen = !lead.lost;
    EACH_TERM (term, &lead) {
        const Scope *index = find_index(scope, term->atom);
        Interval range = atom_range(tuner, scope, term->atom); // a branch may have narrowed it
        double typical = typical_atom(tuner, scope, term->atom, true);
        if (index)
            values += (double)ABS(term->times) * MIN(index->spread, range.most - range.least);
        is_foreseen &= index || is_supposed(tuner, term->atom);
        centre += (double)term->times * CLAMP(typical, range.least, range.most);
    }
    Operator op = comparison->operation.op;
    if (op == OPERATOR_EQUAL || op == OPERATOR_NOT_EQUAL) {
        if (!is_foreseen && values == 1) return UNKNOWN_CHANCE;
        double equal = is_foreseen && fabs(centre) > values / 2 ? 0 : 1 / values;
        return op == OPERATOR_EQUAL ? equal : 1 - equal;
    }
    if (!is_foreseen) return UNKNOWN_CHANCE;
    double turn = op == OPERATOR_LESS || op == OPERATOR_GREATER_EQUAL ? -0.5 : 0.5;
    double below = CLAMP(0.5 + (turn - centre) / values, 0, 1);
    return op < OPERATOR_GREATER ? below : 1 - below;
}

static double chance_against(double chance) { return chance < 0 ? chance : 1 - chance; }

static double chance_of_both(double a, double b) {
    if (a >= 0 && b >= 0) return a * b;
    return MAX(a, b) >= 0 && MAX(a, b) < 1 ? MAX(a, b) / 2 : UNKNOWN_CHANCE;
}

double chance_of(Tuner *tuner, const Scope *scope, const Expr *condition) {
    if (is_constant(condition)) return condition->bits;
    if (condition->kind != EXPR_OPERATION) return UNKNOWN_CHANCE;
    Operator op = condition->operation.op;
    if (operator_compares(op) && operand(condition, 0)->type == SCALAR_XP)
        return chance_of_comparison(tuner, scope, condition);
    if (op != OPERATOR_NOT && op != OPERATOR_AND && op != OPERATOR_OR) return UNKNOWN_CHANCE;
    double a = chance_of(tuner, scope, operand(condition, 0));
    if (op == OPERATOR_NOT) return chance_against(a);
    double b = chance_of(tuner, scope, operand(condition, 1));
    return op == OPERATOR_AND
               ? chance_of_both(a, b)
               : chance_against(chance_of_both(chance_against(a), chance_against(b)));
}

#include "compiler/tungsten/loops/analysis/scope.h"

#include "compiler/tungsten/loops/analysis/query.h"
#include "compiler/tungsten/loops/analysis/typical.h"

// Ranges

static Interval unless_it_wraps(Interval range) {
    return interval_fits(range, ANY_XP) ? range : ANY_XP;
}

static Interval product_range(Interval a, Interval b) {
    int64_t p = a.least * b.least, q = a.least * b.most, r = a.most * b.least, s = a.most * b.most;
    return (Interval){MIN(MIN(p, q), MIN(r, s)), MAX(MAX(p, q), MAX(r, s))};
}

static Interval operation_range(Tuner *tuner, const Scope *scope, const Expr *expr) {
    Operator op = expr->operation.op;
    if (op == OPERATOR_CONVERT && operand(expr, 0)->type == SCALAR_U1) return (Interval){0, 1};
    if (operator_arity(op) == 1) return ANY_XP;
    Interval a = expr_range(tuner, scope, operand(expr, op == OPERATOR_SELECT ? 2 : 0));
    Interval b = expr_range(tuner, scope, operand(expr, 1));
    bool is_signed = expr->type == SCALAR_XP || (a.least >= 0 && b.least >= 0);
    switch (op) {
    case OPERATOR_SELECT: return (Interval){MIN(a.least, b.least), MAX(a.most, b.most)};
    case OPERATOR_MULTIPLY: return unless_it_wraps(product_range(a, b));
    case OPERATOR_MIN:
        return is_signed ? (Interval){MIN(a.least, b.least), MIN(a.most, b.most)} : ANY_XP;
    case OPERATOR_MAX:
        return is_signed ? (Interval){MAX(a.least, b.least), MAX(a.most, b.most)} : ANY_XP;
    case OPERATOR_REMAINDER: return b.least > 0 ? (Interval){0, b.most - 1} : ANY_XP;
    case OPERATOR_AND:
        return b.least >= 0 ? (Interval){0, b.most} : a.least >= 0 ? (Interval){0, a.most} : ANY_XP;
    case OPERATOR_SHIFT_LEFT:
        if (!interval_fits(b, (Interval){0, 15})) return ANY_XP;
        return unless_it_wraps(product_range(a, (Interval){1 << b.least, 1 << b.most}));
    case OPERATOR_SHIFT_RIGHT:
    case OPERATOR_SHIFT_ARITHMETIC:
        if (a.least < 0 || !interval_fits(b, (Interval){0, 15})) return ANY_XP;
        return (Interval){a.least >> b.most, a.most >> b.least};
    case OPERATOR_DIVIDE:
        if (!is_signed || b.least <= 0) return ANY_XP;
        return (Interval){floor_quotient(a.least, a.least < 0 ? b.least : b.most),
                          floor_quotient(a.most, a.most < 0 ? b.most : b.least)};
    default: return ANY_XP;
    }
}

// The innermost entry about an atom includes all that the outer ones say.
Interval atom_range(Tuner *tuner, const Scope *scope, const Expr *atom) {
    for (const Scope *known = scope; known; known = known->outer)
        if (known->atom && same_expr(known->atom, atom)) return known->range;
    if (atom->kind == EXPR_LOAD) return facts_of(tuner, atom->place->variable)->range;
    if (atom->kind == EXPR_ADDRESS) return ANY_XP;
    return atom->kind == EXPR_OPERATION ? operation_range(tuner, scope, atom) : ANY_XP;
}

Interval sum_range(Tuner *tuner, const Scope *scope, const Linear *sum) {
    if (sum->lost) return (Interval){INT32_MIN, INT32_MAX};
    Interval total = {sum->constant, sum->constant};
    EACH_TERM (term, sum) {
        Interval range = atom_range(tuner, scope, term->atom);
        total.least += term->times * (term->times > 0 ? range.least : range.most);
        total.most += term->times * (term->times > 0 ? range.most : range.least);
    }
    return total;
}

Interval expr_range(Tuner *tuner, const Scope *scope, const Expr *expr) {
    if (is_constant(expr)) return (Interval){number_of(expr), number_of(expr)};
    Linear sum = linear_of(expr);
    return unless_it_wraps(sum_range(tuner, scope, &sum));
}

bool is_exact(Tuner *tuner, const Scope *scope, const Linear *sum) {
    return interval_fits(sum_range(tuner, scope, sum), ANY_XP);
}

bool exact_difference(Tuner *tuner, const Scope *scope, const Expr *first, const Expr *second,
                      Linear *difference) {
    if (first->type != SCALAR_XP) return false;
    Linear taken = linear_of(second);
    *difference = linear_of(first);
    if (!is_exact(tuner, scope, difference) || !is_exact(tuner, scope, &taken)) return false;
    linear_add(difference, &taken, -1);
    return !difference->lost;
}

// Proofs

bool proves(Tuner *tuner, const Scope *scope, int sign, const Linear *sum, int64_t least) {
    Interval range = sum_range(tuner, scope, sum);
    if ((sign > 0 ? range.least : -range.most) >= least) return true;
    if (!scope || !scope->relates || (sign > 0 ? range.most : -range.least) < least) return false;
    Query query;
    begin_query(&query, tuner, NULL);
    add_sum(&query, add_constraint(&query, least - 1), scope, 0, sum, -sign);
    add_relations(&query, scope, NULL, 0);
    return !may_hold(&query);
}

bool proves_order(Tuner *tuner, const Scope *scope, const Expr *first, const Expr *second,
                  int margin) {
    for (int side = 0; side < 2; side++) {
        const Expr *extreme = side ? second : first;
        bool greatest = is_operation(extreme, OPERATOR_MAX), needs_both = greatest != side;
        if (!greatest && !is_operation(extreme, OPERATOR_MIN)) continue;
        for (int i = 0; i < 2; i++) {
            const Expr *part = operand(extreme, i);
            if (proves_order(tuner, scope, side ? first : part, side ? part : second, margin) !=
                needs_both)
                return !needs_both;
        }
        return needs_both;
    }
    Linear difference;
    return exact_difference(tuner, scope, second, first, &difference) &&
           proves(tuner, scope, 1, &difference, margin);
}

typedef struct Where {
    Tuner *tuner;
    const Scope *scope;
} Where;

static bool may_stray(const Expr *expr, void *context) {
    if (!is_element(expr)) return false;
    const Where *where = context;
    const Variable *variable = expr->place->variable;
    Linear address = address_of(expr->place);
    int64_t last = (int64_t)variable->type->words - expr->place->type->words;
    return has_runtime_address(variable) || !proves(where->tuner, where->scope, 1, &address, 0) ||
           !proves(where->tuner, where->scope, -1, &address, -last);
}

bool is_safe(Tuner *tuner, const Scope *scope, const Expr *expr) {
    return !may_fault(expr) && !any_subexpression(expr, may_stray, &(Where){tuner, scope});
}

// Counts of rounds

int constant_rounds(const Stmt *loop) {
    if (!is_constant(loop->loop.lower) || !is_constant(loop->loop.upper)) return UNSET;
    return MAX(number_of(loop->loop.upper) - number_of(loop->loop.lower), 0);
}

int most_rounds(Tuner *tuner, const Scope *scope, const Stmt *loop) {
    int64_t most = expr_range(tuner, scope, loop->loop.upper).most -
                   expr_range(tuner, scope, loop->loop.lower).least;
    Linear rounds;
    if (exact_difference(tuner, scope, loop->loop.upper, loop->loop.lower, &rounds))
        most = MIN(most, sum_range(tuner, scope, &rounds).most);
    return (int)MAX(most, 0);
}

const Stmt *if_it_runs(Tuner *tuner, const Scope *scope, const Stmt *loop, const Stmt *list) {
    if (proves_order(tuner, scope, loop->loop.lower, loop->loop.upper, 1)) return list;
    const Expr *runs = make_binary(tuner, OPERATOR_LESS, loop->loop.lower, loop->loop.upper);
    return add_if(tuner, &(List){0}, runs, list, NULL);
}

// Making scopes

static const Scope *push(Tuner *tuner, const Scope *outer, Scope known) {
    known.outer = outer;
    known.relates = known.kind == KNOWN_SIGN || (outer && outer->relates);
    return arena_copy(tuner->scratch, &known, sizeof known);
}

// Notes that the sum is at least 0, and what that says about each of its atoms.
static const Scope *assume_sign(Tuner *tuner, const Scope *scope, const Linear *sum) {
    if (sum->lost) return scope;
    Interval total = sum_range(tuner, scope, sum);
    if (total.least >= 0 || total.most < 0) return scope;
    const Scope *before = scope;
    EACH_TERM (term, sum) {
        Interval range = atom_range(tuner, before, term->atom), narrower = range;
        int64_t slack = total.most / ABS(term->times);
        if (slack >= range.most - range.least) continue;
        if (term->times > 0) narrower.least = range.most - slack;
        if (term->times < 0) narrower.most = range.least + slack;
        scope = push(tuner, scope, (Scope){.atom = term->atom, .range = narrower});
    }
    if (sum->count == 1) return scope;
    sum = arena_copy(tuner->scratch, sum, sizeof *sum);
    return push(tuner, scope, (Scope){.kind = KNOWN_SIGN, .sum = sum});
}

// Notes that `first + margin <= second` in the statement, as far as it leaves them alone. `index`
// is that of the statement if it is a loop.
static const Scope *assume_order(Tuner *tuner, const Scope *scope, const Stmt *stmt,
                                 const Expr *index, const Expr *first, const Expr *second,
                                 int margin) {
    if (is_operation(first, OPERATOR_MAX) || is_operation(second, OPERATOR_MIN)) {
        bool left = is_operation(first, OPERATOR_MAX);
        for (int i = 0; i < 2; i++)
            scope = assume_order(tuner, scope, stmt, index, left ? operand(first, i) : first,
                                 left ? second : operand(second, i), margin);
        return scope;
    }
    Linear difference;
    if (!exact_difference(tuner, scope, second, first, &difference) ||
        (first != index && changes(tuner, stmt, first)) ||
        (second != index && changes(tuner, stmt, second)))
        return scope;
    difference.constant -= margin;
    return assume_sign(tuner, scope, &difference);
}

const Scope *scope_in_round(Tuner *tuner, const Scope *scope, const Stmt *loop, double fraction) {
    const Expr *lower = loop->loop.lower, *upper = loop->loop.upper;
    const Expr *index = load_of(tuner, loop->loop.index);
    Interval range = {expr_range(tuner, scope, lower).least,
                      expr_range(tuner, scope, upper).most - 1};
    range.most = MAX(range.most, range.least); // any range will do for a loop that never runs
    double last = MAX(typical_rounds(tuner, scope, loop) - 1, 0);
    scope = push(tuner, scope,
                 (Scope){.kind = KNOWN_INDEX,
                         .atom = index,
                         .range = range,
                         .typical = typical_value(tuner, scope, lower, false) + fraction * last,
                         .spread = 2 * MIN(fraction, 1 - fraction) * last});
    if (!is_constant(upper)) scope = assume_order(tuner, scope, loop, index, index, upper, 1);
    if (!is_constant(lower)) scope = assume_order(tuner, scope, loop, index, lower, index, 0);
    return scope;
}

static const Scope *assume(Tuner *tuner, const Scope *scope, const Stmt *branch,
                           const Expr *condition, bool holds) {
    if (condition->kind != EXPR_OPERATION) return scope;
    Operator op = condition->operation.op;
    const Expr *a = operand(condition, 0), *b = operand(condition, 1);
    if (op == OPERATOR_NOT) return assume(tuner, scope, branch, a, !holds);
    if (op == (holds ? OPERATOR_AND : OPERATOR_OR))
        return assume(tuner, assume(tuner, scope, branch, a, holds), branch, b, holds);
    if (!operator_compares(op) || a->type != SCALAR_XP) return scope;
    Ordering order;
    if (!as_ordering(condition, &order)) {
        if (holds != (op == OPERATOR_EQUAL)) {
            bool ascends = proves_order(tuner, scope, a, b, 0);
            if (!ascends && !proves_order(tuner, scope, b, a, 0)) return scope;
            return assume_order(tuner, scope, branch, NULL, ascends ? a : b, ascends ? b : a, 1);
        }
        scope = assume_order(tuner, scope, branch, NULL, a, b, 0);
        return assume_order(tuner, scope, branch, NULL, b, a, 0);
    }
    if (!holds) order = (Ordering){order.high, order.low, !order.is_strict};
    return assume_order(tuner, scope, branch, NULL, order.low, order.high, order.is_strict);
}

const Scope *scope_in_arm(Tuner *tuner, const Scope *scope, const Stmt *branch, bool holds) {
    return assume(tuner, scope, branch, branch->branch.condition, holds);
}

bool any_in_scope(Tuner *tuner, const Scope *scope, const Stmt *stmt, ScopedTest *test,
                  void *context) {
    if (test(scope, stmt, context)) return true;
    if (stmt->kind != STMT_LOOP && stmt->kind != STMT_IF) return false;
    Parts parts;
    find_parts(stmt, &parts);
    for (int i = 0; i < 2; i++) {
        if (!parts.lists[i]) continue;
        const Scope *inside = stmt->kind == STMT_LOOP ? scope_in_loop(tuner, scope, stmt)
                                                      : scope_in_arm(tuner, scope, stmt, i == 0);
        EACH_STATEMENT (inner, parts.lists[i])
            if (any_in_scope(tuner, inside, inner, test, context)) return true;
    }
    return false;
}

// Divisions

bool as_division(Tuner *tuner, const Scope *scope, const Expr *expr, Division *division) {
    if (expr->kind != EXPR_OPERATION || !is_narrow_integer(expr->type)) return false;
    Operator op = expr->operation.op;
    const Expr *b = operand(expr, 1);
    bool shifts = op == OPERATOR_SHIFT_RIGHT || op == OPERATOR_SHIFT_ARITHMETIC;
    if (op == OPERATOR_DIVIDE || op == OPERATOR_REMAINDER)
        division->divisor = linear_of(b);
    else if (shifts && is_constant(b) && b->bits < 15)
        division->divisor = (Linear){.constant = 1 << b->bits};
    else if (op == OPERATOR_AND && is_constant(b) && !(b->bits & (b->bits + 1)))
        division->divisor = (Linear){.constant = b->bits + 1};
    else
        return false;
    division->dividend = linear_of(operand(expr, 0));
    division->is_remainder = op == OPERATOR_REMAINDER || op == OPERATOR_AND;
    const Linear *divisor = &division->divisor;
    if (!is_exact(tuner, scope, divisor) || !proves(tuner, scope, 1, divisor, 1)) return false;
    // Wrapping changes no remainder by a power of two.
    if (division->is_remainder && !divisor->count && !(divisor->constant & (divisor->constant - 1)))
        return true;
    bool is_signed = expr->type == SCALAR_XP && op != OPERATOR_SHIFT_RIGHT;
    return is_exact(tuner, scope, &division->dividend) &&
           (is_signed || proves(tuner, scope, 1, &division->dividend, 0));
}

Interval likely_quotients(Tuner *tuner, const Scope *scope, const Division *division) {
    if (division->divisor.count) return (Interval){-1, 2};
    Interval range = sum_range(tuner, scope, &division->dividend);
    return (Interval){floor_quotient(range.least, division->divisor.constant),
                      floor_quotient(range.most, division->divisor.constant)};
}

#include "compiler/tungsten/loops/analysis/linear.h"

static void add_term(Linear *sum, const Expr *atom, int64_t times) {
    for (Multiple *term = sum->terms; term < sum->terms + sum->count; term++) {
        if (!same_expr(term->atom, atom)) continue;
        term->times += times;
        if (term->times) return;
        for (sum->count--; term < sum->terms + sum->count; term++) *term = term[1];
        return;
    }
    if (!times) return;
    sum->lost |= sum->count == MAX_ATOMS;
    if (!sum->lost) sum->terms[sum->count++] = (Multiple){atom, times};
}

static void gather(Linear *sum, const Expr *expr, int times) {
    times = (int16_t)times;
    if (is_constant(expr)) {
        sum->constant = (int16_t)(sum->constant + times * number_of(expr));
        return;
    }
    bool operates = expr->kind == EXPR_OPERATION && !is_checked(expr) &&
                    is_narrow_integer(operand(expr, 0)->type);
    const Expr *a = operates ? operand(expr, 0) : NULL, *b = operates ? operand(expr, 1) : NULL;
    Operator op = operates ? expr->operation.op : OPERATOR_SELECT;
    if (op == OPERATOR_ADD || op == OPERATOR_SUBTRACT) {
        gather(sum, a, times);
        gather(sum, b, op == OPERATOR_ADD ? times : -times);
    } else if (op == OPERATOR_NEGATE || op == OPERATOR_CONVERT || op == OPERATOR_BITCAST) {
        gather(sum, a, op == OPERATOR_NEGATE ? -times : times);
    } else if (op == OPERATOR_MULTIPLY && (is_constant(a) || is_constant(b))) {
        gather(sum, is_constant(a) ? b : a, times * number_of(is_constant(a) ? a : b));
    } else if (op == OPERATOR_SHIFT_LEFT && is_constant(b) && b->bits < 16) {
        gather(sum, a, times * (1 << b->bits));
    } else {
        add_term(sum, expr, times);
    }
}

Linear linear_of(const Expr *expr) {
    Linear sum;
    sum.constant = sum.count = sum.lost = 0;
    gather(&sum, expr, 1);
    if (sum.lost) sum = (Linear){.count = 1, .terms = {{expr, 1}}};
    return sum;
}

void linear_add(Linear *sum, const Linear *other, int64_t times) {
    sum->constant += times * other->constant;
    sum->lost |= other->lost;
    EACH_TERM (term, other) add_term(sum, term->atom, times * term->times);
}

Linear address_of(const Place *place) {
    Linear address;
    address.constant = place->offset;
    address.count = address.lost = 0;
    for (int i = 0; i < place->subscript_count; i++) {
        Linear index = linear_of(place->subscripts[i].index);
        linear_add(&address, &index, place->subscripts[i].stride);
    }
    return address;
}

Linear linear_difference(const Expr *first, const Expr *second) {
    Linear difference = linear_of(first), taken = linear_of(second);
    linear_add(&difference, &taken, -1);
    return difference;
}

int64_t take_term(Linear *sum, const Variable *variable) {
    EACH_TERM (term, sum) {
        if (!is_load_of(term->atom, variable)) continue;
        int64_t times = term->times;
        add_term(sum, term->atom, -times);
        return times;
    }
    return 0;
}

static const Expr *join(Tuner *tuner, const Expr *total, bool adds, const Expr *part) {
    if (!total) return adds ? part : make_unary(tuner, OPERATOR_NEGATE, SCALAR_XP, part);
    return make_binary(tuner, adds ? OPERATOR_ADD : OPERATOR_SUBTRACT, total, part);
}

// As people write it: what is added comes before what is taken away.
const Expr *expr_of(Tuner *tuner, const Linear *sum) {
    const Expr *total = NULL;
    int constant = (int16_t)sum->constant;
    for (int sign = 1; sign >= -1; sign -= 2) {
        EACH_TERM (term, sum) {
            int times = sign * (int16_t)term->times;
            if (times <= 0) continue;
            const Expr *part = make_cast(tuner, OPERATOR_CONVERT, SCALAR_XP, term->atom);
            if (times > 1)
                part = make_binary(tuner, OPERATOR_MULTIPLY, make_number(tuner, times), part);
            total = join(tuner, total, sign > 0, part);
        }
        if (total || !constant) continue;
        total = make_number(tuner, constant);
        constant = 0;
    }
    if (constant) return join(tuner, total, constant > 0, make_number(tuner, ABS(constant)));
    return total ? total : make_number(tuner, 0);
}

const Expr *plus(Tuner *tuner, const Expr *expr, int64_t constant) {
    Linear sum = linear_of(expr);
    sum.constant += constant;
    return expr_of(tuner, &sum);
}

const Expr *minus(Tuner *tuner, const Expr *first, const Expr *second) {
    return plus(tuner, make_binary(tuner, OPERATOR_SUBTRACT, first, second), 0);
}

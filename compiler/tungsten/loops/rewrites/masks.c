// No vector instruction compares or chooses. But a comparison can be had as the sign of a word, and
// a choice as arithmetic on bits, with both arms computed for every element.
#include "compiler/tungsten/loops/rewrites/rewrites.h"
#include "lib/machine/numbers.h"

typedef struct Masking {
    Tuner *tuner;
    const Scope *scope; // in the loop
    const Stmt *stmt;
    List body;
    bool found, failed;
} Masking;

#define OPERATE(op, a, b) make_binary(tuner, OPERATOR_##op, a, b)

static const Expr *complement(Tuner *tuner, const Expr *word) {
    if (!word) return NULL;
    return is_operation(word, OPERATOR_NOT) ? operand(word, 0)
                                            : make_unary(tuner, OPERATOR_NOT, word->type, word);
}

static const Expr *shift(Tuner *tuner, Operator op, const Expr *word, int count) {
    return make_binary(tuner, op, word, make_constant(tuner, SCALAR_U16, count));
}

// Signs: an xp that is negative just where a comparison holds; NULL if there is none.

// A difference of floats is below zero exactly when the first is less, and `min` drops a NaN.
static const Expr *float_less(Tuner *tuner, const Expr *a, const Expr *b) {
    const Expr *zero = make_constant(tuner, a->type, 0);
    const Expr *below = OPERATE(MIN, zero, same_expr(b, zero) ? a : OPERATE(SUBTRACT, a, b));
    if (a->type == SCALAR_HP) return make_cast(tuner, OPERATOR_BITCAST, SCALAR_XP, below);
    const Expr *bits = make_cast(tuner, OPERATOR_BITCAST, SCALAR_U32, below);
    return make_cast(tuner, OPERATOR_CONVERT, SCALAR_XP,
                     shift(tuner, OPERATOR_SHIFT_RIGHT, bits, 16));
}

// The float next to a finite constant, upwards or downwards; else NULL.
static const Expr *next_float(Tuner *tuner, const Expr *constant, bool upwards) {
    if (!is_constant(constant) || !isfinite(float_value(constant))) return NULL;
    uint32_t sign = constant->type == SCALAR_HP ? 0x8000 : FLOAT_SIGN, bits = constant->bits;
    if (!(bits & ~sign)) bits = upwards ? 0 : sign;
    return make_constant(tuner, constant->type, !(bits & sign) == upwards ? bits + 1 : bits - 1);
}

static const Expr *integer_less(Tuner *tuner, const Expr *a, const Expr *b) {
    if (is_constant(a) && !is_constant(b) && number_of(a) < INT16_MAX)
        return complement(tuner, integer_less(tuner, b, plus(tuner, a, 1)));
    if (is_constant(b) && !b->bits) return a;
    const Expr *gap = OPERATE(SUBTRACT, a, b);
    if (is_constant(b)) return number_of(b) > 0 ? OPERATE(OR, a, gap) : OPERATE(AND, a, gap);
    const Expr *overflow = OPERATE(AND, OPERATE(XOR, a, b), OPERATE(XOR, a, gap));
    return OPERATE(XOR, gap, overflow);
}

static const Expr *as_signed(Tuner *tuner, const Expr *value) {
    if (value->type == SCALAR_XP) return value;
    if (is_constant(value)) return make_number(tuner, value->bits ^ 0x8000);
    return OPERATE(XOR, make_cast(tuner, OPERATOR_CONVERT, SCALAR_XP, value),
                   make_number(tuner, INT16_MIN));
}

static const Expr *comparison_sign(Tuner *tuner, Operator op, const Expr *a, const Expr *b) {
    if (op >= OPERATOR_GREATER)
        return comparison_sign(tuner, op == OPERATOR_GREATER ? OPERATOR_LESS : OPERATOR_LESS_EQUAL,
                               b, a);
    if (a->type == SCALAR_SP || a->type == SCALAR_HP) {
        if (op != OPERATOR_LESS_EQUAL) return op == OPERATOR_LESS ? float_less(tuner, a, b) : NULL;
        const Expr *above = next_float(tuner, b, true), *below = next_float(tuner, a, false);
        return above ? float_less(tuner, a, above) : below ? float_less(tuner, below, b) : NULL;
    }
    if (!is_narrow_integer(a->type)) return NULL;
    if (op == OPERATOR_LESS) return integer_less(tuner, as_signed(tuner, a), as_signed(tuner, b));
    if (op == OPERATOR_LESS_EQUAL)
        return complement(tuner, comparison_sign(tuner, OPERATOR_LESS, b, a));
    const Expr *gap = is_constant(b) && !b->bits ? a : OPERATE(XOR, a, b);
    gap = make_cast(tuner, OPERATOR_CONVERT, SCALAR_XP, gap);
    const Expr *differs = OPERATE(OR, gap, make_unary(tuner, OPERATOR_NEGATE, SCALAR_XP, gap));
    return op == OPERATOR_EQUAL ? complement(tuner, differs) : differs;
}

static const Expr *sign_of(Tuner *tuner, const Expr *condition) {
    if (condition->kind != EXPR_OPERATION) {
        const Expr *one = make_cast(tuner, OPERATOR_CONVERT, SCALAR_XP, condition);
        return make_unary(tuner, OPERATOR_NEGATE, SCALAR_XP, one);
    }
    Operator op = condition->operation.op;
    const Expr *a = operand(condition, 0), *b = operand(condition, 1);
    if (operator_compares(op)) return comparison_sign(tuner, op, a, b);
    if (op == OPERATOR_NOT) return complement(tuner, sign_of(tuner, a));
    if (op < OPERATOR_AND || op > OPERATOR_XOR) return NULL;
    a = sign_of(tuner, a);
    b = sign_of(tuner, b);
    return a && b ? make_binary(tuner, op, a, b) : NULL;
}

// Choices

// A scalar of all ones where the condition holds, or of all zeros there if it is `inverted`.
typedef struct Mask {
    const Expr *word;
    bool inverted;
} Mask;

static const Expr *keep(Masking *masking, const char *stem, const Expr *value) {
    if (value->kind != EXPR_OPERATION) return value;
    return add_scalar_at(masking->tuner, &masking->body, masking->stmt, stem, value);
}

static Mask make_mask(Masking *masking, const Expr *condition) {
    Tuner *tuner = masking->tuner;
    const Expr *sign = sign_of(tuner, condition);
    masking->found = true;
    masking->failed |= !sign || !is_safe(tuner, masking->scope, condition);
    if (!sign) sign = make_number(tuner, 0);
    bool inverted = is_operation(sign, OPERATOR_NOT);
    const Expr *word =
        shift(tuner, OPERATOR_SHIFT_ARITHMETIC, inverted ? operand(sign, 0) : sign, 15);
    return (Mask){keep(masking, "mask", word), inverted};
}

static bool is_zero_bits(const Expr *expr) { return is_constant(expr) && !expr->bits; }

static bool is_arithmetic(const Expr *expr) {
    return is_operation(expr, OPERATOR_ADD) || is_operation(expr, OPERATOR_SUBTRACT) ||
           is_operation(expr, OPERATOR_MULTIPLY) ||
           (is_operation(expr, OPERATOR_DIVIDE) && scalar_info[expr->type].is_float);
}

static const Expr *blend(Masking *masking, Mask mask, const Expr *yes, const Expr *no) {
    Tuner *tuner = masking->tuner;
    if (mask.inverted) return blend(masking, (Mask){mask.word, false}, no, yes);
    ScalarType type = yes->type;
    masking->failed |= type == SCALAR_U1 || !is_safe(tuner, masking->scope, yes) ||
                       !is_safe(tuner, masking->scope, no);
    // A total keeps its form, so that it can be regrouped.
    for (int i = 0; i < 2 && !scalar_info[type].is_float; i++) {
        const Expr *sum = i ? no : yes, *total = i ? yes : no,
                   *zero = make_constant(tuner, type, 0);
        bool adds = is_operation(sum, OPERATOR_ADD) || is_operation(sum, OPERATOR_SUBTRACT);
        if (adds && same_expr(operand(sum, 0), total))
            return make_binary(tuner, sum->operation.op, total,
                               blend(masking, (Mask){mask.word, i}, operand(sum, 1), zero));
    }
    // What the arms do alike is done once, after the choice.
    if (same_expr(yes, no)) return yes;
    for (int i = 0; i < 2 && is_arithmetic(yes) && is_operation(no, yes->operation.op); i++) {
        if (!same_expr(operand(yes, i), operand(no, i))) continue;
        const Expr *chosen = blend(masking, mask, operand(yes, !i), operand(no, !i));
        return make_binary(tuner, yes->operation.op, i ? chosen : operand(yes, 0),
                           i ? operand(yes, 1) : chosen);
    }
    const Expr *ones = mask.word;
    if (type == SCALAR_XP && is_operation(yes, OPERATOR_NEGATE) && same_expr(operand(yes, 0), no))
        return OPERATE(SUBTRACT, OPERATE(XOR, no, ones), ones);
    if (scalar_info[type].words > 1) {
        const Expr *half = make_cast(tuner, OPERATOR_CONVERT, SCALAR_U16, ones);
        half = make_cast(tuner, OPERATOR_CONVERT, SCALAR_U32, half);
        ones = OPERATE(OR, half, shift(tuner, OPERATOR_SHIFT_LEFT, half, 16));
    }
    yes = make_cast(tuner, OPERATOR_BITCAST, ones->type, yes);
    no = make_cast(tuner, OPERATOR_BITCAST, ones->type, no);
    const Expr *bits;
    if (is_zero_bits(no) || is_zero_bits(yes)) {
        bits =
            is_zero_bits(no) ? OPERATE(AND, yes, ones) : OPERATE(AND, no, complement(tuner, ones));
    } else {
        no = keep(masking, "other", no);
        bits = OPERATE(XOR, no, OPERATE(AND, OPERATE(XOR, yes, no), ones));
    }
    return make_cast(tuner, OPERATOR_BITCAST, type, bits);
}

static const Expr *mask_expr(Tuner *tuner, const Expr *expr, void *context) {
    Masking *masking = context;
    if (calls_formula(tuner, expr)) return map_operands(tuner, expr, mask_expr, context);
    masking->failed |= expr->kind == EXPR_CALL;
    if (expr->kind != EXPR_OPERATION) return expr;
    expr = map_operands(tuner, expr, mask_expr, context);
    const Expr *first = operand(expr, 0);
    if (is_operation(expr, OPERATOR_SELECT))
        return blend(masking, make_mask(masking, first), operand(expr, 1), operand(expr, 2));
    if (is_operation(expr, OPERATOR_CONVERT) && first->type == SCALAR_U1 &&
        first->kind == EXPR_OPERATION)
        return blend(masking, make_mask(masking, first), make_number(tuner, 1),
                     make_number(tuner, 0));
    return expr;
}

static void mask_list(Masking *masking, const Stmt *list);

static const Stmt *masked_arm(Masking *masking, const Stmt *arm) {
    List outer = masking->body;
    const Stmt *branch = masking->stmt;
    masking->body = (List){0};
    mask_list(masking, with_fresh_locals(masking->tuner, arm));
    arm = masking->body.first;
    masking->body = outer;
    masking->stmt = branch;
    return arm;
}

// Adds an arm's statements up to `end`. Each writes back what was there, where the mask is clear.
static void add_arm(Masking *masking, Mask mask, const Stmt *arm, const Stmt *end) {
    Tuner *tuner = masking->tuner;
    for (const Stmt *stmt = arm; stmt != end; stmt = stmt->next) {
        Stmt copy = *stmt;
        if (stmt->kind == STMT_ASSIGN && declares(arm, stmt->assign.place->variable)) {
            masking->failed |= !is_safe(tuner, masking->scope, stmt->assign.value) ||
                               stmt->assign.place->subscript_count;
        } else if (stmt->kind == STMT_ASSIGN) {
            const Expr *old = make_load(tuner, stmt->assign.place);
            masking->failed |= tuner->has_threads && is_element(old); // another may be writing it
            copy.assign.value = blend(masking, mask, stmt->assign.value, old);
        }
        add(tuner, &masking->body, &copy);
    }
}

static const Stmt *last_assignment(const Stmt *list) {
    const Stmt *last = last_of(list);
    return last && last->kind == STMT_ASSIGN ? last : NULL;
}

static void mask_branch(Masking *masking, const Stmt *branch) {
    Tuner *tuner = masking->tuner;
    Mask mask = make_mask(masking, mask_expr(tuner, branch->branch.condition, masking));
    const Stmt *arms[] = {masked_arm(masking, branch->branch.body),
                          masked_arm(masking, branch->branch.otherwise)};
    const Stmt *ends[] = {last_assignment(arms[0]), last_assignment(arms[1])};
    bool meet = ends[0] && ends[1] && same_place(ends[0]->assign.place, ends[1]->assign.place) &&
                ends[0]->assign.value->type == ends[1]->assign.value->type;
    for (int i = 0; i < 2; i++)
        add_arm(masking, (Mask){mask.word, mask.inverted != i}, arms[i], meet ? ends[i] : NULL);
    if (!meet) return;
    const Expr *value = blend(masking, mask, ends[0]->assign.value, ends[1]->assign.value);
    add(tuner, &masking->body, ends[0])->assign.value = value;
    masking->body.last->span = branch->span;
}

static void mask_list(Masking *masking, const Stmt *list) {
    for (; list && !masking->failed; list = list->next) {
        masking->stmt = list;
        masking->failed |= list->kind == STMT_LOOP;
        if (list->kind == STMT_IF) {
            mask_branch(masking, list);
            continue;
        }
        Stmt copy = *list;
        if (list->kind == STMT_ASSIGN)
            copy.assign.value = mask_expr(masking->tuner, list->assign.value, masking);
        add(masking->tuner, &masking->body, &copy);
    }
}

const Stmt *mask_branches(Tuner *tuner, const Scope *scope, const Stmt *loop) {
    if (holds_loop(loop->loop.body)) return NULL;
    Masking masking = {tuner, .scope = scope_in_loop(tuner, scope, loop)};
    mask_list(&masking, loop->loop.body);
    return masking.found && !masking.failed ? with_body(tuner, loop, masking.body.first) : NULL;
}

// An sp holds every xp.
static const Expr *widen_extreme(Tuner *tuner, const Expr *expr, void *found) {
    if (expr->kind != EXPR_OPERATION && !calls_formula(tuner, expr)) return expr;
    expr = map_operands(tuner, expr, widen_extreme, found);
    if (!is_extreme(expr) || expr->type != SCALAR_XP || !reads_data(expr)) return expr;
    *(bool *)found = true;
    const Expr *wide[2];
    for (int i = 0; i < 2; i++)
        wide[i] = make_cast(tuner, OPERATOR_CONVERT, SCALAR_SP, operand(expr, i));
    return make_cast(tuner, OPERATOR_CONVERT, SCALAR_XP,
                     make_binary(tuner, expr->operation.op, wide[0], wide[1]));
}

const Stmt *widen_extremes(Tuner *tuner, G_GNUC_UNUSED const Scope *scope, const Stmt *loop) {
    if (holds_loop(loop->loop.body) || !is_straight(loop->loop.body)) return NULL;
    bool found = false;
    const Stmt *body = map_list(tuner, loop->loop.body, widen_extreme, &found);
    return found ? with_body(tuner, loop, body) : NULL;
}

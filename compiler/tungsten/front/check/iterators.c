// An iterator's subscripts are affine in its indices. This finds their first place and strides.
#include "compiler/tungsten/front/check/checker.h"

// The iterator's loops, outermost first.
typedef struct Binders {
    Checker *checker;
    Span span;
    int rank;
    const Variable *indices[MAX_RANK];
    const Expr *lower[MAX_RANK];
} Binders;

// `start`, plus `slopes[k]` for each step of loop k from its lower bound. All are xp.
typedef struct Affine {
    const Expr *start; // NULL if the expression is not affine
    const Expr *slopes[MAX_RANK];
} Affine;

static const Expr *number(const Binders *loops, uint32_t bits) {
    return expr_constant(loops->checker, SCALAR_XP, bits, loops->span);
}

static bool is_number_of(const Expr *expr, uint32_t bits) {
    return expr->kind == EXPR_CONSTANT && expr->bits == bits;
}

// ADD, SUBTRACT or MULTIPLY, folded where it can be.
static const Expr *combine(const Binders *loops, Operator op, const Expr *left, const Expr *right) {
    if (left->kind == EXPR_CONSTANT && right->kind == EXPR_CONSTANT)
        return number(loops, op == OPERATOR_ADD        ? left->bits + right->bits
                             : op == OPERATOR_SUBTRACT ? left->bits - right->bits
                                                       : left->bits * right->bits);
    uint32_t identity = op == OPERATOR_MULTIPLY;
    if (is_number_of(right, identity)) return left;
    if (op != OPERATOR_SUBTRACT && is_number_of(left, identity)) return right;
    if (op == OPERATOR_MULTIPLY && (is_number_of(left, 0) || is_number_of(right, 0)))
        return number(loops, 0);
    return expr_operation(loops->checker, op, loops->span, left, right, NULL);
}

static int level_of(const Binders *loops, const Variable *variable) {
    for (int level = 0; level < loops->rank; level++)
        if (loops->indices[level] == variable) return level;
    return UNSET;
}

static bool is_invariant(const Binders *loops, const Expr *expr) {
    if (expr->has_effects) return false;
    if (expr->kind == EXPR_OPERATION)
        for (int i = 0; i < operator_arity(expr->operation.op); i++)
            if (!is_invariant(loops, expr->operation.operands[i])) return false;
    if (expr->kind != EXPR_LOAD && expr->kind != EXPR_ADDRESS) return true;
    for (int i = 0; i < expr->place->subscript_count; i++)
        if (!is_invariant(loops, expr->place->subscripts[i].index)) return false;
    return level_of(loops, expr->place->variable) == UNSET;
}

static Affine invariant_affine(const Binders *loops, const Expr *value) {
    Affine affine = {.start = expr_bitcast(loops->checker, value, SCALAR_XP)};
    for (int level = 0; level < loops->rank; level++) affine.slopes[level] = number(loops, 0);
    return affine;
}

static Affine add_affine(const Binders *loops, Operator op, Affine left, Affine right) {
    if (!left.start || !right.start) return (Affine){0};
    left.start = combine(loops, op, left.start, right.start);
    for (int level = 0; level < loops->rank; level++)
        left.slopes[level] = combine(loops, op, left.slopes[level], right.slopes[level]);
    return left;
}

static Affine scale_affine(const Binders *loops, Affine affine, const Expr *factor) {
    if (!affine.start || !is_invariant(loops, factor)) return (Affine){0};
    factor = expr_bitcast(loops->checker, factor, SCALAR_XP);
    affine.start = combine(loops, OPERATOR_MULTIPLY, affine.start, factor);
    for (int level = 0; level < loops->rank; level++)
        affine.slopes[level] = combine(loops, OPERATOR_MULTIPLY, affine.slopes[level], factor);
    return affine;
}

static Affine affine_of(const Binders *loops, const Expr *expr) {
    if (expr->type != SCALAR_XP && expr->type != SCALAR_U16) return (Affine){0};
    if (is_invariant(loops, expr)) return invariant_affine(loops, expr);
    int level = expr->kind == EXPR_LOAD ? level_of(loops, expr->place->variable) : UNSET;
    if (level != UNSET) {
        Affine affine = invariant_affine(loops, loops->lower[level]);
        affine.slopes[level] = number(loops, 1);
        return affine;
    }
    if (expr->kind != EXPR_OPERATION) return (Affine){0};
    Operator op = expr->operation.op;
    const Expr *first = expr->operation.operands[0], *second = expr->operation.operands[1];
    switch (op) {
    case OPERATOR_CONVERT: return affine_of(loops, first);
    case OPERATOR_NEGATE: return scale_affine(loops, affine_of(loops, first), number(loops, -1));
    case OPERATOR_ADD:
    case OPERATOR_SUBTRACT:
        return add_affine(loops, op, affine_of(loops, first), affine_of(loops, second));
    case OPERATOR_MULTIPLY:
        return is_invariant(loops, first) ? scale_affine(loops, affine_of(loops, second), first)
                                          : scale_affine(loops, affine_of(loops, first), second);
    case OPERATOR_SHIFT_LEFT:
        if (second->kind != EXPR_CONSTANT || second->bits >= 16) return (Affine){0};
        return scale_affine(loops, affine_of(loops, first), number(loops, 1 << second->bits));
    default: return (Affine){0};
    }
}

static bool add_loop(Binders *loops, Walk *walk, Node *binder) {
    Diagnostics *diagnostics = loops->checker->diagnostics;
    const Expr *lower = NULL, *upper = NULL;
    if (loops->rank == MAX_RANK)
        return diag_error(diagnostics, binder->span, "an iterator has at most %d loops", MAX_RANK);
    if (!check_range(loops->checker, binder->declaration->range, &lower, &upper)) return false;
    if (!is_invariant(loops, lower) || (upper && !is_invariant(loops, upper)))
        return diag_error(diagnostics, binder->span,
                          "an iterator's bounds cannot use its indices, calls or sockets");
    if (loops->rank > 0 && !upper)
        return diag_error(diagnostics, binder->span,
                          "only an iterator's first loop may be endless");
    if (loops->rank > 0) {
        const Expr *extent = combine(loops, OPERATOR_SUBTRACT, upper, lower);
        // Any use of an empty walk is past its end, so any extent will do.
        bool is_empty = range_is_empty(lower, upper);
        walk->extents[loops->rank] = is_empty ? number(loops, 1) : extent;
    }
    loops->lower[loops->rank] = lower;
    loops->indices[loops->rank++] = declare_index(loops->checker, binder);
    return true;
}

static bool follow_subscripts(const Binders *loops, Walk *walk, const Place *element) {
    Checker *checker = loops->checker;
    Place *first = place_new(checker, element->variable, element->type, element->offset);
    Subscript *starts = ARENA_NEW(checker->arena, Subscript, element->subscript_count);
    Affine elements = invariant_affine(loops, number(loops, 0));
    for (int i = 0; i < element->subscript_count; i++) {
        Subscript subscript = element->subscripts[i];
        Affine affine = affine_of(loops, subscript.index);
        if (!affine.start) {
            diag_error(checker->diagnostics, subscript.index->span,
                       "an iterator's subscript must be affine in its indices");
            diag_hint(checker->diagnostics,
                      "write it as a sum of multiples, like 'BASE + 3*i - j'");
            return false;
        }
        const Expr *stride = number(loops, subscript.stride / element->type->words);
        elements = add_affine(loops, OPERATOR_ADD, elements, scale_affine(loops, affine, stride));
        subscript.index = affine.start;
        if (affine.start->kind == EXPR_CONSTANT)
            first->offset = (first->offset + affine.start->bits * subscript.stride) & 0xffff;
        else
            starts[first->subscript_count++] = subscript;
    }
    first->subscripts = starts;
    walk->first = first;
    walk->rank = loops->rank;
    memcpy(walk->strides, elements.slopes, sizeof walk->strides);
    return true;
}

static bool check_walk(Checker *checker, Node *node, Walk *walk) {
    Binders loops = {.checker = checker, .span = node->body->span};
    EACH_NODE (binder, node->head)
        if (!add_loop(&loops, walk, binder)) return false;
    const Place *element = check_place(checker, node->body);
    if (!element) return false;
    if (element->type->kind != TYPE_SCALAR || element->type->scalar == SCALAR_U64 ||
        element->variable->type->kind == TYPE_SCALAR)
        return diag_error(checker->diagnostics, node->body->span,
                          "an iterator walks the single 16-bit or 32-bit elements of an array");
    mutable_variable(checker, element->variable)->address_taken = true;
    return follow_subscripts(&loops, walk, element);
}

void check_iterator(Checker *checker, Node *node) {
    Walk walk = {0};
    node->declaration->channel = NULL;
    if (!check_walk(checker, node, &walk)) return;
    Channel *iterator = &add_channel(checker, CHANNEL_ITERATOR, node)->channel;
    iterator->typed = true;
    iterator->type = computing_type(walk.first->type->scalar);
    iterator->walk = walk;
    iterator->walk.preset =
        checker->context.at_file_level && walk_is_constant(&walk) && !walk.first->variable->rebased;
    if (!iterator->walk.preset) emit(checker, STMT_RESET, node->span)->channel = iterator;
}

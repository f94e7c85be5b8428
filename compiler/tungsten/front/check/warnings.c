// Warns of code that is valid, but reads as if it meant something else.
#include "compiler/tungsten/front/check/checker.h"

static bool is_bare_comparison(const Node *node) {
    return node->kind == NODE_BINARY && operator_compares(node->op) && !node->parenthesised;
}

static bool orders(Operator op) { return op >= OPERATOR_LESS && op <= OPERATOR_GREATER_EQUAL; }

void warn_of_grouping(Checker *checker, Node *node) {
    const Node *left = node->left, *right = node->right;
    if (orders(node->op) && is_bare_comparison(left) && should_warn(checker, node)) {
        diag_warning(checker->diagnostics, node->span, "this compares the result of a comparison");
        diag_hint(checker->diagnostics, "to test a range, write 'a < v && v < b'");
    } else if (operator_is_bitwise(node->op) && left->kind != NODE_BINARY &&
               is_bare_comparison(right) && should_warn(checker, node)) {
        diag_warning(checker->diagnostics, node->span, "the '%s' is done before the '%s'",
                     operator_spelling(right->op), operator_spelling(node->op));
        diag_hint(checker->diagnostics, "add parentheses: '(v & 1) == 0'");
    }
}

void warn_of_whole_quotient(Checker *checker, RValue left, RValue right, Node *node) {
    if (left.kind != VALUE_CONSTANT || right.kind != VALUE_CONSTANT ||
        left.node->kind != NODE_NUMBER || right.node->kind != NODE_NUMBER || is_float(left.type) ||
        is_float(right.type))
        return;
    int64_t dividend = constant_value(left.constant), divisor = constant_value(right.constant);
    if (divisor <= 0 || dividend % divisor == 0 || !should_warn(checker, node)) return;
    diag_warning(checker->diagnostics, node->span,
                 "this divides integers, and so drops the fraction");
    diag_hint(checker->diagnostics, "write '%s.0 / %s'",
              constant_text(checker->arena, left.constant),
              constant_text(checker->arena, right.constant));
}

// Digits, perhaps after a minus.
static bool is_literal(const Node *node) {
    if (node->kind == NODE_UNARY && node->op == OPERATOR_NEGATE) node = node->operand;
    return node->kind == NODE_NUMBER;
}

// Real programs overrun these on purpose.
static bool is_view(const Variable *variable) {
    return variable->by_reference || variable->rebased || variable->overlays ||
           variable->address != UNSET;
}

void warn_of_subscript(Checker *checker, const Place *array, Node *subscript, int number) {
    if (is_literal(subscript) && !is_view(array->variable) && should_warn(checker, subscript))
        diag_warning(checker->diagnostics, subscript->span, "subscript %d is %s of this %s", number,
                     number < 0 ? "before the start" : "past the end",
                     type_name(checker->arena, array->type));
}

void warn_of_short_array(Checker *checker, const Place *array, const Type *wanted, Node *argument) {
    const Type *given = array->type;
    if (given->kind != TYPE_ARRAY || is_view(array->variable) ||
        given->array.extent >= wanted->array.extent || !should_warn(checker, argument))
        return;
    diag_warning(checker->diagnostics, argument->span, "this %s is shorter than the parameter's %s",
                 type_name(checker->arena, given), type_name(checker->arena, wanted));
}

// Parameters may empty any other range on purpose.
void warn_of_downward_range(Checker *checker, Node *range, const Expr *lower, const Expr *upper) {
    if (lower->kind != EXPR_CONSTANT || !upper || !is_literal(range->right)) return;
    int from = (int16_t)lower->bits, to = (int16_t)upper->bits;
    if (to > 0 || from <= to || !should_warn(checker, range)) return;
    diag_warning(checker->diagnostics, range->span,
                 "this range is empty: loops only count upwards");
    diag_hint(checker->diagnostics, "to go backwards, use 'N - 1 - i' in the body");
}

void warn_of_uncalled_main(Checker *checker) {
    EACH (Instance, instance, checker->instances) {
        if (instance->reached || strcmp(instance->function.name, "main") != 0) continue;
        diag_warning(checker->diagnostics, instance->function.span, "'main' is never called");
        diag_hint(checker->diagnostics, "a kernel runs its file-level statements; add 'main();'");
    }
}

// `<+-` and `∑`: the two places where a multiplication and an addition round only once.
#include "compiler/tungsten/front/check/checker.h"

static bool is_float_product(RValue term) {
    return term.kind == VALUE_COMPUTED && is_float(term.type) && term.node->kind == NODE_BINARY &&
           term.node->op == OPERATOR_MULTIPLY;
}

RValue add_into(Checker *checker, RValue total, RValue term, Node *node) {
    if (!is_float_product(term) || total.kind == VALUE_ERROR || !is_number(total.type))
        return apply_binary(checker, OPERATOR_ADD, total, term, total.type, node);
    ScalarType type = wider_type(total.type, term.type);
    const Expr *const *factors = term.expr->operation.operands;
    const Expr *fused = expr_operation(
        checker, OPERATOR_MULTIPLY_ADD, node->span, value_as(checker, total, type),
        expr_convert(checker, factors[0], type), expr_convert(checker, factors[1], type));
    return value_computed(fused, node);
}

static const Variable *shared_accumulator(Checker *checker, Span span) {
    int id = checker->context.dot.accumulator;
    if (!checker->accumulators[id]) {
        const char *name = arena_printf(checker->arena, "dot.%d", id);
        Variable *variable = variable_new(checker, name, span, type_scalar(SCALAR_SP));
        variable->owner = NULL;
        variable->file_level = variable->written = true;
        variable->accumulator = id;
        checker->accumulators[id] = variable;
    }
    return checker->accumulators[id];
}

// Emits what comes before the loops, and gives the place that the sum grows in.
static const Place *start_sum(Checker *checker, Node *node, ScalarType type) {
    bool keeps = checker->context.dot.keeps_sum && !checker->context.in_sum;
    bool shared = checker->shares_accumulators && type == SCALAR_SP && !checker->context.in_sum;
    if (keeps && !shared)
        diag_error(checker->diagnostics, node->span,
                   "'dot.state' needs a sum of sp values, and this one is of %s",
                   scalar_info[type].name);
    const Place *sum =
        place_whole(checker, shared ? shared_accumulator(checker, node->span)
                                    : temporary_new(checker, "sum.", node->span, type));
    if (!keeps) emit_assign(checker, sum, expr_constant(checker, type, 0, node->span), node->span);
    return sum;
}

RValue check_sum(Checker *checker, Node *node, ScalarType hint) {
    if (!node->head) {
        diag_error(checker->diagnostics, node->span, "this sum has no loop to run over");
        diag_hint(checker->diagnostics, "write 't <- ∑ k in [0, N) ...', or '∀k t <- ∑ ...' with "
                                        "nothing else in the loop and no k in the destination");
        return ERROR_VALUE;
    }
    // The term gives the sum its type, so the loops are made before the statements that lead them.
    const Stmt *loops = NULL;
    Context outer = begin_list(checker, &loops);
    checker->context.in_sum = true;
    EACH_NODE (binder, node->head) {
        Stmt *loop = begin_loop(checker, binder, node->span);
        if (loop->loop.lower && !loop->loop.upper)
            diag_error(checker->diagnostics, binder->span, "a sum over this range would never end");
        checker->context.tail = &loop->loop.body;
    }
    RValue term = check_value(checker, node->body, hint);
    const Stmt **innermost = checker->context.tail;
    checker->context = outer;
    if (term.kind == VALUE_ERROR) return ERROR_VALUE;

    ScalarType type = common_type(term, term, hint);
    Expr *sequence = expr_new(checker, EXPR_SEQUENCE, type, node->span);
    begin_list(checker, &sequence->sequence.statements);
    const Place *sum = start_sum(checker, node, type);
    *checker->context.tail = loops;
    checker->context.tail = innermost;
    sequence->sequence.value = expr_load(checker, sum, node->span);
    RValue next = add_into(checker, value_computed(sequence->sequence.value, node), term, node);
    emit_assign(checker, sum, value_as(checker, next, type), node->span);
    checker->context = outer;
    return value_computed(next.kind == VALUE_ERROR ? NULL : sequence, node);
}

// Returns, and the type of a function's result.
#include "compiler/tungsten/front/checker.h"

// A `return` whose conversion waits until every one has been seen.
typedef struct PendingReturn {
    Stmt *statement;
    Value value;
} PendingReturn;

void check_return(Checker *checker, Node *node) {
    Instance *instance = checker->context.instance;
    const Function *function = &instance->function;
    if (instance == checker->top_level || checker->context.in_parallel) {
        diag_error(checker->diagnostics, node->span, "'return' cannot be %s",
                   instance == checker->top_level ? "outside a function" : "inside 'parallel'");
        return;
    }
    PendingReturn *pending = ARENA_NEW(checker->arena, PendingReturn, 1);
    pending->value.node = node;
    if (node->operand) {
        pending->value =
            check_value(checker, node->operand, function->has_result ? function->result : NO_HINT);
        instance->result_failed |= pending->value.kind == VALUE_ERROR;
        if (pending->value.kind == VALUE_ERROR) return;
    }
    pending->statement = emit(checker, STMT_RETURN, node->span);
    g_ptr_array_add(instance->returns, pending);
}

// The type in which all the returned values meet.
static void infer_result(Instance *instance) {
    Value joined = ERROR_VALUE;
    EACH (PendingReturn, pending, instance->returns) {
        Value value = pending->value;
        if (value.kind == VALUE_ERROR) continue;
        ScalarType type =
            joined.kind == VALUE_ERROR ? value.type : common_type(joined, value, NO_HINT);
        if (joined.kind == VALUE_ERROR || !value.untyped || (joined.untyped && type == value.type))
            joined = value;
        joined.type = type;
    }
    instance->function.has_result = joined.kind != VALUE_ERROR;
    instance->function.result = joined.type;
}

void finish_returns(Checker *checker, Instance *instance, Node *node) {
    Function *function = &instance->function;
    bool reaches_end = check_flow(checker, function->body);
    if (!node->result) infer_result(instance);
    if (!function->has_result || instance->result_failed) return;
    if (function->result == SCALAR_U64) {
        diag_error(checker->diagnostics, node->span, "a function cannot return a u64");
        return;
    }
    EACH (PendingReturn, pending, instance->returns) {
        if (pending->value.kind == VALUE_ERROR)
            diag_error(checker->diagnostics, pending->value.node->span, "'%s' must return a value",
                       function->name);
        pending->statement->value = value_as(checker, pending->value, function->result);
    }
    if (!reaches_end) return;
    if (should_warn(checker, node))
        diag_warning(checker->diagnostics, node->span,
                     "'%s' can reach its end without a 'return', and then gives 0", function->name);
    emit(checker, STMT_RETURN, node->span)->value =
        expr_constant(checker, function->result, 0, node->span);
}

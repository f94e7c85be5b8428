// Calls: fits the arguments to the parameters, and notes what the callee does to them.
#include "compiler/tungsten/front/checker.h"

// The parameter's type with the argument's extents in its open dimensions; NULL if they conflict.
static const Type *fit_shape(Checker *checker, const Type *formal, const Type *actual,
                             bool outermost) {
    if (formal->kind != TYPE_ARRAY) return type_equal(formal, actual) ? formal : NULL;
    bool is_lone_record = outermost && actual->kind == TYPE_RECORD;
    if (actual->kind != TYPE_ARRAY && !is_lone_record) return NULL;
    uint32_t given = is_lone_record ? 1 : actual->array.extent, extent = formal->array.extent;
    const Type *element = fit_shape(checker, formal->array.element,
                                    is_lone_record ? actual : actual->array.element, false);
    if (!element || (!outermost && extent && extent != given)) return NULL;
    if (!extent && (!outermost || knows_extents(checker))) extent = given;
    return type_array(checker->arena, element, extent, NULL);
}

static const Type *check_argument(Checker *checker, Node *node, const Node *formal,
                                  const Type *type, Argument *argument) {
    if (type->kind == TYPE_SCALAR) {
        argument->value = check_as(checker, node, type->scalar);
        return argument->value ? type : NULL;
    }
    if (is_place(node)) {
        argument->place = check_place(checker, node);
        if (!argument->place) return NULL;
        const Type *fitted = fit_shape(checker, type, argument->place->type, true);
        if (fitted) {
            warn_of_short_array(checker, argument->place, type, node);
            return fitted;
        }
    }
    diag_error(checker->diagnostics, node->span, "expected %s, but this is %s",
               type_name(checker->arena, type),
               argument->place ? type_name(checker->arena, argument->place->type)
                               : "a single value");
    diag_note(checker->diagnostics, formal->span, "the parameter is declared here");
    return NULL;
}

// What the callee does to a parameter, it does to the caller's variable.
static void inherit_facts(Checker *checker, const Instance *callee, Node *nodes,
                          const Argument *arguments) {
    Instance *caller = checker->context.instance;
    caller->has_side_effects |= callee->has_side_effects;
    int i = 0;
    EACH_NODE (node, nodes) {
        const Variable *parameter = callee->function.parameters[i];
        const Place *place = arguments[i++].place;
        if (place && parameter->address_taken)
            variable_facts(checker, place->variable)->address_taken = true;
        if (place && parameter->base_is_read) mark_base_read(checker, place->variable);
        if (place && parameter->written && require_writable(checker, node))
            mark_written(checker, place->variable);
    }
}

static CheckedFunction *check_callee(Checker *checker, const Node *call) {
    if (call->declaration->kind != DECLARED_FUNCTION) {
        report_misuse(checker, call, "a function");
        return NULL;
    }
    CheckedFunction *checked = call->declaration->function;
    if (!checked || checked->failed) return NULL;
    int wanted = node_count(checked->node->formals), given = node_count(call->items);
    if (wanted == given) return checked;
    diag_error(checker->diagnostics, call->span, "'%s' takes %d argument%s, not %d",
               call->name->text, wanted, wanted == 1 ? "" : "s", given);
    diag_note(checker->diagnostics, checked->node->span, "it is declared here");
    return NULL;
}

const Expr *check_call(Checker *checker, Node *node) {
    CheckedFunction *checked = check_callee(checker, node);
    if (!checked) return NULL;
    int count = node_count(node->items), i = 0;
    Argument *arguments = ARENA_NEW(checker->arena, Argument, count);
    const Type **types = ARENA_NEW(checker->arena, const Type *, count);
    const Node *formal = checked->node->formals;
    bool valid = true;
    EACH_NODE (argument, node->items) {
        types[i] =
            check_argument(checker, argument, formal, checked->formal_types[i], &arguments[i]);
        valid = types[i++] && valid;
        formal = formal->next;
    }
    Instance *callee =
        valid && !checked->failed ? find_instance(checker, checked, types, node) : NULL;
    if (!callee) return NULL;
    inherit_facts(checker, callee, node->items, arguments);
    g_ptr_array_add(checker->context.instance->callees, callee);
    Expr *call = expr_new(checker, EXPR_CALL, callee->function.result, node->span);
    call->call.function = &callee->function;
    call->call.arguments = arguments;
    return call;
}

bool has_side_effects(const Expr *expr) {
    if (!expr || !expr->has_effects) return false;
    if (expr->kind == EXPR_TAKE) return true;
    bool found = expr->kind == EXPR_CALL && instance_of(expr->call.function)->has_side_effects;
    for (int i = 0; expr->kind == EXPR_CALL && i < expr->call.function->parameter_count; i++)
        found = found || has_side_effects(expr->call.arguments[i].value);
    for (int i = 0; expr->kind == EXPR_OPERATION && i < 3; i++)
        found = found || has_side_effects(expr->operation.operands[i]);
    for (int i = 0; expr->kind == EXPR_LOAD && i < expr->place->subscript_count; i++)
        found = found || has_side_effects(expr->place->subscripts[i].index);
    return found;
}

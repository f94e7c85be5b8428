// Functions, returns and calls. A function is checked once for each shape of its array arguments.
#include "compiler/tungsten/front/check/checker.h"

// Returns, and the type of a function's result.

// A `return` whose conversion waits until every one has been seen.
typedef struct PendingReturn {
    Stmt *statement;
    RValue value;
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
    RValue joined = ERROR_VALUE;
    EACH (PendingReturn, pending, instance->returns) {
        RValue value = pending->value;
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

// Converts the returned values, once all have been seen.
static void finish_returns(Checker *checker, Instance *instance, Node *node) {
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

// Instances

Instance *instance_new(Checker *checker) {
    Instance *instance = ARENA_NEW(checker->arena, Instance, 1);
    instance->callees = arena_list(checker->arena);
    instance->returns = arena_list(checker->arena);
    for (int i = 0; i < DIRECTIONS; i++) instance->sockets[i] = arena_list(checker->arena);
    return instance;
}

static void declare_parameters(Checker *checker, Function *function, Node *formals,
                               const Type *const *types) {
    function->parameter_count = node_count(formals);
    const Variable **parameters =
        ARENA_NEW(checker->arena, const Variable *, function->parameter_count);
    int i = 0;
    EACH_NODE (formal, formals) {
        Node *name = formal->declarators;
        Variable *variable = variable_new(checker, name->name->text, name->span, types[i]);
        variable->by_reference = types[i]->kind != TYPE_SCALAR;
        parameters[i++] = name->declaration->variable = variable;
    }
    function->parameters = parameters;
}

static Instance *instantiate(Checker *checker, CheckedFunction *checked, const Type *const *types) {
    Node *node = checked->node;
    Instance *instance = instance_new(checker);
    Function *function = &instance->function;
    *function =
        (Function){.name = node->name->text, .span = node->span, .is_inline = node->is_inline};
    int errors = checker->diagnostics->errors;
    Context outer = checker->context;
    checker->context =
        (Context){.instance = instance, .tail = &function->body, .dot = checked->dot};
    declare_parameters(checker, function, node->formals, types);
    if (node->result) {
        function->has_result =
            check_scalar_type(checker, node->result, "a result", &function->result);
        instance->result_failed = !function->has_result;
    }
    emit_probes(checker, node);
    check_statements(checker, node->definition->items);
    finish_returns(checker, instance, node);
    instance->transfers = makes_transfer(function->body);
    checker->context = outer;

    checked->failed = checker->diagnostics->errors > errors || instance->result_failed;
    g_ptr_array_add(checker->instances, instance);
    instance->sibling = checked->instances;
    checked->instances = instance;
    return instance;
}

// Whether the caller supplies an extent that matters: any but the outermost, unless it is checked.
static bool takes_shape(const Checker *checker, const Type *type) {
    for (bool matters = knows_extents(checker); type->kind == TYPE_ARRAY; matters = true) {
        if (matters && !type->array.extent) return true;
        type = type->array.element;
    }
    return false;
}

static const Type *check_formal(Checker *checker, Node *formal) {
    const Type *type = check_dimensions(checker, check_type(checker, formal->type),
                                        formal->declarators->dimensions, true);
    if (type != type_scalar(SCALAR_U64)) return type;
    diag_error(checker->diagnostics, formal->span, "a u64 can be passed only in an array");
    return NULL;
}

void check_function(Checker *checker, Node *node) {
    CheckedFunction *checked = node->declaration->function =
        ARENA_NEW(checker->arena, CheckedFunction, 1);
    checked->node = node;
    checked->dot = checker->context.dot;
    checked->formal_types = ARENA_NEW(checker->arena, const Type *, node_count(node->formals));
    bool waits_for_calls = false;
    const Type **type = checked->formal_types;
    EACH_NODE (formal, node->formals) {
        *type = check_formal(checker, formal);
        checked->failed |= !*type;
        waits_for_calls = waits_for_calls || (*type && takes_shape(checker, *type));
        type++;
    }
    if (!checked->failed && !waits_for_calls) instantiate(checker, checked, checked->formal_types);
}

// The copy for these types of parameters, which is made if it is new. NULL after errors.
static Instance *find_instance(Checker *checker, CheckedFunction *checked, const Type *const *types,
                               const Node *call) {
    for (Instance *instance = checked->instances; instance; instance = instance->sibling) {
        const Function *function = &instance->function;
        int same = 0;
        while (same < function->parameter_count &&
               type_equal(function->parameters[same]->type, types[same]))
            same++;
        if (same == function->parameter_count) return instance;
        checker->nodes++;
    }
    Instance *instance = instantiate(checker, checked, types);
    if (!checked->failed) return instance;
    if (!checker->exhausted)
        diag_note(checker->diagnostics, call->span, "in '%s', as it is called here",
                  call->name->text);
    return NULL;
}

// Calls: fits the arguments to the parameters, and notes what the callee does to them.

// The parameter's type with the argument's extents in its open dimensions; NULL if they conflict.
static const Type *match_shape(Checker *checker, const Type *formal, const Type *actual,
                               bool outermost) {
    if (formal->kind != TYPE_ARRAY) return type_equal(formal, actual) ? formal : NULL;
    bool is_lone_record = outermost && actual->kind == TYPE_RECORD;
    if (actual->kind != TYPE_ARRAY && !is_lone_record) return NULL;
    uint32_t given = is_lone_record ? 1 : actual->array.extent, extent = formal->array.extent;
    const Type *element = match_shape(checker, formal->array.element,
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
        const Type *fitted = match_shape(checker, type, argument->place->type, true);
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
    const Type *given = argument->place ? argument->place->type : NULL;
    if (given && given->kind == TYPE_ARRAY && given->array.element->kind == TYPE_ARRAY &&
        type->kind == TYPE_ARRAY && type_equal(type->array.element, type_innermost(given)))
        diag_hint(checker->diagnostics,
                  "to pass all its elements, declare a flat view, as in '%s flat[N] address(&a);'",
                  type_name(checker->arena, type->array.element));
    return NULL;
}

// What the callee does to a parameter, it does to the caller's variable.
static void inherit_effects(Checker *checker, const Instance *callee, Node *nodes,
                            const Argument *arguments) {
    Instance *caller = checker->context.instance;
    caller->function.has_side_effects |= callee->function.has_side_effects;
    int i = 0;
    EACH_NODE (node, nodes) {
        const Variable *parameter = callee->function.parameters[i];
        const Place *place = arguments[i++].place;
        if (place && parameter->address_taken)
            mutable_variable(checker, place->variable)->address_taken = true;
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
    inherit_effects(checker, callee, node->items, arguments);
    g_ptr_array_add(checker->context.instance->callees, callee);
    Expr *call = expr_new(checker, EXPR_CALL, callee->function.result, node->span);
    call->call.function = &callee->function;
    call->call.arguments = arguments;
    return call;
}

bool has_side_effects(const Expr *expr) {
    if (!expr || !expr->has_effects) return false;
    if (expr->kind == EXPR_TAKE) return true;
    bool found = expr->kind == EXPR_CALL && expr->call.function->has_side_effects;
    for (int i = 0; expr->kind == EXPR_CALL && i < expr->call.function->parameter_count; i++)
        found = found || has_side_effects(expr->call.arguments[i].value);
    for (int i = 0; expr->kind == EXPR_OPERATION && i < 3; i++)
        found = found || has_side_effects(expr->operation.operands[i]);
    for (int i = 0; expr->kind == EXPR_LOAD && i < expr->place->subscript_count; i++)
        found = found || has_side_effects(expr->place->subscripts[i].index);
    return found;
}

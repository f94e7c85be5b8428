// A function is checked once for each shape of its array arguments.
#include "compiler/tungsten/front/checker.h"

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
        (Context){.instance = instance, .tail = &function->body, .governance = checked->governance};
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
    checked->governance = checker->context.governance;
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

Instance *find_instance(Checker *checker, CheckedFunction *checked, const Type *const *types,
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

// Lowers a call by inlining the function, or to a subroutine. A subroutine belongs to one thread
// and nothing recurses, so its arguments and result can pass through storage of its own.
#include "compiler/tungsten/ir/effects.h"
#include "compiler/tungsten/lower/lowering.h"

// One argument: a value or a place.
typedef struct ArgumentValue {
    Value *value;
    Address address;
} ArgumentValue;

typedef struct Subroutine {
    const Function *function;
    Routine *routine;
    Binding *formals; // a scalar's home is where its argument is left
    Storage *result;
} Subroutine;

static ArgumentValue evaluate_argument(Lowering *lowering, Argument argument) {
    if (argument.place) return (ArgumentValue){.address = lower_place(lowering, argument.place)};
    return (ArgumentValue){.value = lower_expr(lowering, argument.value)};
}

static void bind_value(Lowering *lowering, const Variable *parameter, Value *value) {
    declare(lowering, parameter);
    VariableState *state = &lowering->states[parameter->id];
    state->written = NULL;
    // The debugger is to reach the calling statement before it enters the function.
    Site *head = lowering->builder.site;
    if (lowering->module->options->debug && lowering->frame.caller)
        lowering->builder.site =
            arena_copy(lowering->module->arena, lowering->frame.caller, sizeof(Site));
    ir_store(&lowering->builder, state->binding.home, NULL, value);
    lowering->builder.site = head;
    if (ir_is_constant(value) && !parameter->address_taken && !lowering->module->options->debug &&
        !lowering->variables[parameter->id].assignments)
        state->constant = value;
}

static void bind_place(Lowering *lowering, const Variable *parameter, Address address) {
    Binding binding = {address.memory, NULL};
    if (!ir_equals(address.index, 0)) {
        binding.pointer = temporary(lowering, parameter->name, 1);
        store_whole(lowering, binding.pointer, address.index);
    }
    bind_variable(lowering, parameter, binding);
}

// Gives the result if that is known to be a constant, and else NULL.
static Value *expand(Lowering *lowering, CallFrame frame, const ArgumentValue *actuals) {
    const Function *function = frame.function;
    CallFrame outside = lowering->frame;
    Local *locals = lowering->locals;
    frame.exit = new_block(lowering);
    lowering->frame = frame;
    lowering->functions[function->id].cursors = lowering->thread->cursors;
    lowering->thread->fifos |= lowering->functions[function->id].fifos;
    Site *head = open_statement(lowering, function->span);
    head->statement = NULL; // nothing is to be seen here yet
    for (int i = 0; i < function->parameter_count; i++) {
        if (function->parameters[i]->by_reference)
            bind_place(lowering, function->parameters[i], actuals[i].address);
        else
            bind_value(lowering, function->parameters[i], actuals[i].value);
    }
    // The loop optimiser gives functions new bodies, and leaves their calls as they are.
    lower_statements(lowering, lowering->module->program->functions[function->id]->body, NULL);
    continue_at(lowering, frame.exit);
    Value *constant = lowering->frame.constant;
    lowering->frame = outside;
    lowering->locals = locals;
    return constant;
}

static Storage *result_storage(Lowering *lowering, const Function *function, Routine *owner) {
    if (!function->has_result) return NULL;
    return ir_storage_new(lowering->module, function->name, scalar_info[function->result].words,
                          owner);
}

// A subroutine knows the array that every call passes. It is told the address of any other.
static bool is_passed_by_address(const Lowering *lowering, const Variable *parameter,
                                 Address address) {
    return lowering->variables[parameter->id].varies || !ir_equals(address.index, 0);
}

static Memory formal_home(const Lowering *lowering, const Variable *parameter, Address address) {
    if (!is_passed_by_address(lowering, parameter, address)) return address.memory;
    Storage *storage = address.memory.storage;
    return (Memory){storage_is_volatile(storage) ? storage : lowering->module->indirect, 0};
}

// Calls with equal signatures can share a subroutine.
static char *signature_of(const Lowering *lowering, const Function *function,
                          const ArgumentValue *actuals) {
    GString *signature = g_string_new(NULL);
    g_string_printf(signature, "%d", function->id);
    for (int i = 0; i < function->parameter_count; i++) {
        const Variable *parameter = function->parameters[i];
        if (!parameter->by_reference) continue;
        Address address = actuals[i].address;
        Memory home = formal_home(lowering, parameter, address);
        g_string_append_printf(signature, " %d+%d%s", home.storage->id, home.offset,
                               is_passed_by_address(lowering, parameter, address) ? "*" : "");
    }
    return g_string_free(signature, false);
}

static Binding new_formal(Lowering *lowering, const Variable *parameter, ArgumentValue actual) {
    Module *module = lowering->module;
    if (!parameter->by_reference)
        return (Binding){
            .home = {ir_storage_new(module, parameter->name, parameter->type->words, NULL), 0}};
    bool by_address = is_passed_by_address(lowering, parameter, actual.address);
    return (Binding){formal_home(lowering, parameter, actual.address),
                     by_address ? ir_storage_new(module, parameter->name, 1, NULL) : NULL};
}

static ArgumentValue receive(Lowering *lowering, const Variable *parameter, Binding formal) {
    if (!parameter->by_reference)
        return (ArgumentValue){.value = load_whole(lowering, formal.home.storage)};
    return (ArgumentValue){.address = bound_address(lowering, formal)};
}

static void lower_subroutine(Lowering *lowering, Subroutine *subroutine) {
    Module *module = lowering->module;
    const Function *function = subroutine->function;
    Lowering outside = *lowering;
    guint first_storage = module->storages->len;
    lowering->frame = (CallFrame){function, .result = subroutine->result};
    lowering->outer = NULL;
    lowering->locals = NULL;
    lowering->endless_loops = 0;
    lowering->may_be_vector = false;
    Site *site = open_statement(lowering, function->span);
    site->statement = NULL;
    Routine *routine = ir_routine_new(module, ROUTINE_SUBROUTINE, function->name, site);
    lowering->builder = (Builder){module, routine, ir_entry(routine), NULL, site};
    g_autofree ArgumentValue *actuals = g_new(ArgumentValue, function->parameter_count);
    for (int i = 0; i < function->parameter_count; i++)
        actuals[i] = receive(lowering, function->parameters[i], subroutine->formals[i]);
    expand(lowering, lowering->frame, actuals);
    ir_emit_bare(&lowering->builder, IR_RETURN);

    subroutine->routine = routine;
    keep_allocated(lowering, first_storage); // later calls run it again
    lowering->builder = outside.builder;
    lowering->frame = outside.frame;
    lowering->outer = outside.outer;
    lowering->locals = outside.locals;
    lowering->endless_loops = outside.endless_loops;
    lowering->may_be_vector = outside.may_be_vector;
}

static Subroutine *find_subroutine(Lowering *lowering, const Function *function,
                                   const ArgumentValue *actuals) {
    g_autofree char *signature = signature_of(lowering, function, actuals);
    Subroutine *subroutine = g_hash_table_lookup(lowering->thread->subroutines, signature);
    if (subroutine) return subroutine;
    Arena *arena = lowering->module->arena;
    subroutine = ARENA_NEW(arena, Subroutine, 1);
    *subroutine = (Subroutine){function, NULL, ARENA_NEW(arena, Binding, function->parameter_count),
                               result_storage(lowering, function, NULL)};
    for (int i = 0; i < function->parameter_count; i++)
        subroutine->formals[i] = new_formal(lowering, function->parameters[i], actuals[i]);
    lower_subroutine(lowering, subroutine);
    g_hash_table_insert(lowering->thread->subroutines, arena_strdup(arena, signature), subroutine);
    return subroutine;
}

static Storage *call_subroutine(Lowering *lowering, const Function *function,
                                const ArgumentValue *actuals) {
    Builder *builder = &lowering->builder;
    const Subroutine *subroutine = find_subroutine(lowering, function, actuals);
    for (int i = 0; i < function->parameter_count; i++) {
        Binding formal = subroutine->formals[i];
        Address address = actuals[i].address;
        if (!function->parameters[i]->by_reference)
            ir_store(builder, formal.home, NULL, actuals[i].value);
        if (!formal.pointer) continue;
        store_whole(lowering, formal.pointer,
                    formal.home.storage == address.memory.storage
                        ? ir_binary(builder, OP_ADD16, address.index,
                                    ir_word(builder, address.memory.offset))
                        : address_value(lowering, address));
    }
    ir_emit_bare(builder, IR_CALL)->routine = subroutine->routine;
    return subroutine->result;
}

static const char *inlining_remark(const Function *function, const FunctionFacts *facts) {
    if (!facts->inlined) return "is a subroutine: it is too large to copy to each of its calls";
    return function->is_inline        ? "is inlined, as it asks"
           : facts->starts_background ? "is inlined: each call starts a thread of its own"
           : facts->calls == 1        ? "is inlined: this is its only call"
                                      : "is inlined: its copies take little room";
}

Value *lower_call(Lowering *lowering, const Expr *call) {
    const Function *function = call->call.function;
    const FunctionFacts *facts = &lowering->functions[function->id];
    if (facts->depth > MAX_CALL_DEPTH)
        past_limit(lowering, call->span, "calls nest too deeply", MAX_CALL_DEPTH);
    g_autofree ArgumentValue *actuals = g_new(ArgumentValue, function->parameter_count);
    for (int i = 0; i < function->parameter_count; i++)
        actuals[i] = evaluate_argument(lowering, call->call.arguments[i]);
    set_position(lowering, call->span);
    if (is_assertion(function)) {
        emit_assertion(lowering, actuals[0].value, call->span);
        return NULL;
    }
    Site *before = lowering->builder.site, *outer = lowering->outer;
    Site *site = lowering->builder.site =
        arena_copy(lowering->module->arena, before, sizeof *before);
    site->span = call->span;
    site->remark = NULL;
    if (!call->span.source->is_standard)
        ir_remark(lowering->module, site, "%s %s", function->name,
                  inlining_remark(function, facts));
    Storage *result;
    Value *constant = NULL;
    if (facts->inlined) {
        result = result_storage(lowering, function, lowering->builder.routine);
        lowering->outer = site;
        constant = expand(lowering, (CallFrame){function, site, .result = result}, actuals);
        lowering->outer = outer;
    } else {
        result = call_subroutine(lowering, function, actuals);
    }
    lowering->builder.site = before;
    return constant || !result ? constant : load_whole(lowering, result);
}

// C functions: one for each thread, and one for each copy of a function of the kernel.
//
// A function that waits keeps its variables in static storage, so each thread that calls it has a
// copy. So has each call of one that starts a background thread, and each way of passing its
// arrays.
#include "compiler/tungsten/c/writer.h"

// Gives the body to go back to.
static CFunction begin_body(CWriter *writer, Span span, int thread) {
    CFunction outer = writer->body;
    writer->body = (CFunction){g_array_new(false, false, sizeof(CLine)),
                               g_hash_table_new(g_str_hash, g_str_equal), g_ptr_array_new(),
                               .thread = thread, .span = span};
    return outer;
}

static void open_function(CWriter *writer, const char *head, bool waits) {
    emit_line(writer, "static %s {", head);
    writer->body.depth++;
    if (!waits) return;
    emit_line(writer, "%s(%d) {", use_prelude(writer, "RESUMABLE"), writer->resumable_count++);
    writer->body.depth++;
}

static void end_body(CWriter *writer, CFunction outer) {
    CFunction *body = &writer->body;
    if (body->depth > 1) {
        body->depth--;
        emit_spanless_line(writer, "}");
    }
    if (body->is_resumable) emit_spanless_line(writer, "return true;");
    if (body->falls_back) emit_spanless_line(writer, "return 0;");
    body->depth--;
    emit_spanless_line(writer, "}");
    append_lines(g_string_append_c(writer->routines, '\n'), writer, body->lines);
    g_array_unref(body->lines);
    g_hash_table_unref(body->visible);
    g_ptr_array_unref(body->names);
    *body = outer;
}

void await(CWriter *writer, const char *awaited, const char *ready) {
    emit_line(writer, "%s(%d, %s, %s);", use_prelude(writer, "AWAIT"), ++writer->body.awaits,
              awaited, ready);
}

// Functions

typedef struct CArgument {
    CLocation location; // or
    CExpr value;
} CArgument;

static const char *holder_type(CWriter *writer, const Variable *variable, CAccess access) {
    if (!variable->by_reference) return element_type(writer, variable->type);
    if (access == ACCESS_POINTER) return TEXT("%s *", element_type(writer, variable->type));
    return access == ACCESS_WORDS ? "u16 *" : "u16";
}

static bool is_used_as_given(const CWriter *writer, const Variable *parameter) {
    return !writer->body.is_resumable && !writer->facts[parameter->id].is_captured &&
           (parameter->by_reference || is_c_scalar(writer, parameter));
}

// `actual` tells how an array is passed; and if no other call shares this copy, what is constant.
static void bind_parameter(CWriter *writer, const Variable *parameter, const char *given,
                           CArgument actual, bool is_only_call) {
    CVariable *c_variable = &writer->c_variables[parameter->id];
    ScalarType type = actual.value.type;
    if (parameter->by_reference) {
        CLocation location = actual.location;
        location.text = is_used_as_given(writer, parameter)
                            ? given
                            : declare_c_scalar(
                                  writer, holder_type(writer, parameter, location.access),
                                  parameter->name, writer->facts[parameter->id].is_captured, given);
        location.constancy = is_only_call && location.constancy == CONSTANT ? CONSTANT : STABLE;
        *c_variable = (CVariable){location, .holds_constant = location.constancy == CONSTANT};
        return;
    }
    if (is_used_as_given(writer, parameter)) {
        *c_variable = (CVariable){{ACCESS_OBJECT, given, CONSTANT}, .bounds = type_bounds(type)};
    } else if (is_c_scalar(writer, parameter)) {
        declare_variable(writer, parameter, given);
    } else {
        declare_variable(writer, parameter, NULL);
        write_store(writer, c_variable->location, c_expr(type, PRIMARY, given, NULL, 0));
    }
    c_variable->holds_constant = is_only_call && actual.value.constancy == CONSTANT;
}

static const char *write_function(CWriter *writer, const Function *function,
                                  const CArgument *actuals) {
    Effects effects = writer->function_effects[function->id];
    const char *name = global_name(writer, function->name);
    CFunction outer = begin_body(writer, function->span, writer->body.thread);
    name_channels(writer, function);
    writer->body.span = function->span;
    bool waits = writer->body.is_resumable = effects & WAITS;
    g_autoptr(GString) formals = g_string_new(NULL);
    g_autofree const char **given = g_new(const char *, function->parameter_count);
    for (int i = 0; i < function->parameter_count; i++) {
        const Variable *parameter = function->parameters[i];
        const char *type = holder_type(writer, parameter, actuals[i].location.access);
        given[i] = local_name(writer, is_used_as_given(writer, parameter)
                                          ? parameter->name
                                          : TEXT("%s_given", parameter->name));
        g_string_append_printf(formals, ", %s%s%s", type, g_str_has_suffix(type, "*") ? "" : " ",
                               given[i]);
    }
    const char *result =
        function->has_result ? name_of_type(computing_type(function->result)) : "void";
    if (waits && function->has_result)
        g_string_append_printf(formals, ", %s *%s", result,
                               writer->body.result = local_name(writer, "result"));
    open_function(writer,
                  TEXT("%s %s(%s)", waits ? "bool" : result, name,
                       formals->len ? formals->str + strlen(", ") : "void"),
                  waits);
    writer->body.persists = waits;
    for (int i = 0; i < function->parameter_count; i++)
        bind_parameter(writer, function->parameters[i], given[i], actuals[i], effects & DETACHES);
    writer->body.persists = false;
    write_list(writer, function->body, NULL);
    const Stmt *last = function->body;
    while (last && last->next) last = last->next;
    writer->body.falls_back = !waits && function->has_result && last && last->kind != STMT_RETURN;
    end_body(writer, outer);
    return name;
}

static const char *find_function(CWriter *writer, const Function *function,
                                 const CArgument *actuals) {
    Effects effects = writer->function_effects[function->id];
    if (effects & DETACHES) return write_function(writer, function, actuals);
    g_autoptr(GString) signature = g_string_new(NULL);
    g_string_printf(signature, "%d %d ", function->id, effects & WAITS ? writer->body.thread : 0);
    for (int i = 0; i < function->parameter_count; i++)
        g_string_append_printf(signature, "%d", actuals[i].location.access);
    const char *name = g_hash_table_lookup(writer->functions, signature->str);
    if (name) return name;
    name = write_function(writer, function, actuals);
    g_hash_table_insert(writer->functions, TEXT("%s", signature->str), (char *)name);
    return name;
}

static bool argument_is_sequenced(CWriter *writer, Argument argument) {
    return argument.place ? subscripts_are_sequenced(writer, argument.place)
                          : is_sequenced(writer, argument.value);
}

// A call that waits is made again and again, so its arguments must stay as they are.
static void evaluate_arguments(CWriter *writer, const Expr *call, bool waits, CArgument *actuals) {
    const Function *function = call->call.function;
    const Argument *arguments = call->call.arguments;
    int last_sequenced = function->parameter_count - 1;
    while (last_sequenced >= 0 && !argument_is_sequenced(writer, arguments[last_sequenced]))
        last_sequenced--;
    for (int i = 0; i < function->parameter_count; i++) {
        bool must_be_stable = waits || i < last_sequenced;
        if (arguments[i].place)
            actuals[i].location = locate_argument(writer, arguments[i].place,
                                                  function->parameters[i], must_be_stable);
        else
            write_operands(writer, &arguments[i].value, 1, must_be_stable, &actuals[i].value);
    }
}

CExpr write_call(CWriter *writer, const Expr *call) {
    const Function *function = call->call.function;
    Effects effects = writer->function_effects[function->id];
    g_autofree CArgument *actuals = g_new0(CArgument, function->parameter_count);
    evaluate_arguments(writer, call, effects & WAITS, actuals);
    CExpr code = {"", PRIMARY, call->type, type_bounds(call->type), .constancy = STABLE};
    if (is_assertion(function)) {
        emit_line(writer, "if (!%s) %s(%s, \"the assertion does not hold\");",
                  text_of(writer, actuals->value, PRIMARY), use_prelude(writer, "fault"),
                  fault_site(writer, call->span));
        return code;
    }
    if (!call->span.source->is_standard) writer->call = call->span;
    const char *name = find_function(writer, function, actuals);
    g_autoptr(GString) arguments = g_string_new(NULL);
    for (int i = 0; i < function->parameter_count; i++) {
        g_string_append_printf(arguments, "%s%s", i ? ", " : "",
                               actuals[i].location.text ?: typed(writer, actuals[i].value));
        code.depth = MAX(code.depth, actuals[i].value.depth + 1);
    }
    if (!(effects & WAITS)) {
        code.text = TEXT("%s(%s)", name, arguments->str);
        code.has_effects = effects & (WRITES_OUTSIDE | TAKES);
        code.constancy = VARIES;
        return code;
    }
    if (function->has_result) {
        code.text = declare_c_scalar(writer, name_of_type(call->type), "t", false, NULL);
        g_string_append_printf(arguments, "%s&%s", arguments->len ? ", " : "", code.text);
    }
    await(writer, "CALL", TEXT("%s(%s)", name, arguments->str));
    code.depth = 0;
    return code;
}

// Threads

static void write_thread(CWriter *writer, const char *name, int number, Span span,
                         const Stmt *first, const Stmt *end) {
    CFunction outer = begin_body(writer, span, number);
    bool waits = false;
    for (const Stmt *stmt = first; stmt != end; stmt = stmt->next)
        waits |= statement_effects(writer, stmt) & WAITS;
    writer->body.is_resumable = writer->is_scheduled;
    open_function(writer, TEXT("%s %s(void)", writer->is_scheduled ? "bool" : "void", name), waits);
    write_list(writer, first, end);
    end_body(writer, outer);
}

static void start_thread(CWriter *writer, const char *kind, int number, const Stmt *stmt) {
    const char *name = global_name(writer, TEXT("%s_%d", kind, number));
    write_thread(writer, name, number, stmt->span, stmt, stmt->next);
    emit_line(writer, "%s(%d, %s);", use_prelude(writer, "spawn"), number, name);
}

void write_parallel(CWriter *writer, const Stmt *parallel) {
    int first = writer->thread_count, number = first;
    for (const Stmt *branch = parallel->block.body; branch; branch = branch->next)
        writer->thread_count++;
    for (const Stmt *branch = parallel->block.body; branch; branch = branch->next)
        start_thread(writer, "branch", number++, branch);
    await(writer, "BRANCHES", TEXT("%s(%d, %d)", use_prelude(writer, "ended"), first, number - 1));
    number = first;
    for (const Stmt *branch = parallel->block.body; branch; branch = branch->next, number++)
        for (int id = 0; id < ACCUMULATOR_COUNT; id++)
            if (statement_effects(writer, branch) & FIRST_ACCUMULATOR << id)
                emit_line(writer, "running->sums[%d] = threads[%d].sums[%d];", id, number, id);
}

// It outlives the scope that starts it, so it takes copies of the values that are fixed there. One
// that is running already does the work of a second, unless they would differ.
void write_background(CWriter *writer, const Stmt *loop) {
    GPtrArray *captures = g_hash_table_lookup(writer->captures, loop);
    g_autofree CVariable *c_variables = g_new(CVariable, captures->len);
    int number = writer->thread_count++;
    bool differs = false;
    emit_line(writer, "if (!threads[%d].function) {", number);
    writer->body.depth++;
    for (guint i = 0; i < captures->len; i++) {
        const Variable *variable = captures->pdata[i];
        CVariable *c_variable = &writer->c_variables[variable->id];
        c_variables[i] = *c_variable;
        differs |= variable == loop->loop.index;
        if (variable == loop->loop.index || c_variable->holds_constant ||
            !(variable->by_reference || is_fixed(writer, variable)))
            continue;
        differs = true;
        c_variable->location.text =
            declare_c_scalar(writer, holder_type(writer, variable, c_variable->location.access),
                             TEXT("%s_copy", variable->name), true, c_variable->location.text);
    }
    start_thread(writer, "background", number, loop);
    writer->body.depth--;
    for (guint i = 0; i < captures->len; i++)
        writer->c_variables[((const Variable *)captures->pdata[i])->id] = c_variables[i];
    if (differs) {
        emit_spanless_line(writer, "} else {");
        writer->body.depth++;
        emit_line(writer, "%s(%s, \"this background loop is started again, with other values\");",
                  use_prelude(writer, "fault"), fault_site(writer, loop->span));
        writer->body.depth--;
    }
    emit_spanless_line(writer, "}");
}

void write_main(CWriter *writer, const char *name) {
    const Stmt *body = writer->program->body;
    write_thread(writer, name, 0, body ? body->span : NO_SPAN, body, NULL);
}

#include "compiler/tungsten/front/check/checker.h"

bool enter(Checker *checker, const Node *node) {
    if (checker->exhausted) return false;
    checker->exhausted = true;
    if (++checker->nodes > MAX_CHECKED_NODES)
        return diag_error(checker->diagnostics, node->span,
                          "with each function copied for each shape of its arguments, the kernel "
                          "is larger than the limit of %d operations",
                          MAX_CHECKED_NODES);
    if (checker->depth == MAX_CHECKING_DEPTH)
        return diag_error(checker->diagnostics, node->span,
                          "through its calls, this is nested deeper than the limit of %d",
                          MAX_CHECKING_DEPTH);
    checker->exhausted = false;
    checker->depth++;
    return true;
}

bool should_warn(Checker *checker, Node *node) {
    if (checker->context.dead || node->warned) return false;
    node->warned = true;
    return true;
}

void report_misuse(Checker *checker, const Node *name, const char *wanted) {
    Diagnostics *diagnostics = checker->diagnostics;
    const Declaration *declaration = name->declaration;
    if (name->kind != NODE_NAME && name->kind != NODE_CALL && name->kind != NODE_NAMED_TYPE) {
        diag_error(diagnostics, name->span, "expected %s here", wanted);
    } else if (!declaration) {
        diag_error(diagnostics, name->span, "'%s' is not %s", name->name->text, wanted);
    } else if (declaration->kind != DECLARED_NOTHING) {
        const char *text = name->name->text;
        diag_error(diagnostics, name->span, "'%s' is %s, not %s", text,
                   declaration_kind_name(declaration->kind), wanted);
        if (declaration->kind == DECLARED_RANGE)
            diag_hint(diagnostics, "its index exists only inside a loop: '∀%s ...'", text);
        else if (names_channel(name))
            diag_hint(diagnostics, "its next element is '%s[]'", text);
        else
            diag_note(diagnostics, declaration->node->span, "it is declared here");
    }
}

static const Stmt *check_kernel(Checker *checker, Node *kernel) {
    const Stmt *body = NULL;
    checker->context =
        (Context){.instance = checker->top_level, .tail = &body, .at_file_level = true};
    check_statements(checker, kernel->items);
    checker->context.tail = NULL;
    check_flow(checker, body);
    return body;
}

// The overlay starts with the kernel under it, and shares the arrays that both declare.
static const Stmt *add_overlay(Checker *checker, const Stmt *first, Node *overlay) {
    EACH (Variable, variable, checker->variables) {
        if (variable->exported)
            g_hash_table_insert(checker->exported, (gpointer)variable->name, variable);
    }
    EACH (CheckedChannel, checked, checker->channels)
        if (checked->channel.kind == CHANNEL_SOCKET)
            g_hash_table_insert(checker->sockets, (gpointer)checked->channel.name, checked);
    const Stmt *second = check_kernel(checker, overlay), *both = NULL;
    if (!first || !second) return first ? first : second;
    checker->context.tail = &both;
    checker->context.tail = &emit(checker, STMT_PARALLEL, second->span)->block.body;
    emit(checker, STMT_BLOCK, first->span)->block.body = first;
    emit(checker, STMT_BLOCK, second->span)->block.body = second;
    return both;
}

static void mark_callees_reached(const Instance *caller) {
    EACH (Instance, callee, caller->callees) callee->reached = true;
}

// Callers come after their callees, so one pass backwards finds all that the top level reaches.
static void find_reached_functions(Checker *checker) {
    checker->top_level->reached = true;
    mark_callees_reached(checker->top_level);
    for (guint i = checker->instances->len; i--;) {
        const Instance *instance = checker->instances->pdata[i];
        if (instance->reached) mark_callees_reached(instance);
    }
}

// Lists what the top level reaches, and numbers it.
static void list_contents(Checker *checker) {
    Program *program = checker->program;
    const Function **functions =
        ARENA_NEW(checker->arena, const Function *, checker->instances->len);
    EACH (Instance, instance, checker->instances) {
        if (!instance->reached) continue;
        instance->function.id = program->function_count++;
        functions[instance->function.id] = &instance->function;
    }
    const Variable **variables =
        ARENA_NEW(checker->arena, const Variable *, checker->variables->len);
    EACH (Variable, variable, checker->variables) {
        if (!is_reached(variable->owner)) continue;
        variable->id = program->variable_count++;
        variables[variable->id] = variable;
    }
    const Channel **channels = ARENA_NEW(checker->arena, const Channel *, checker->channels->len);
    EACH (CheckedChannel, checked, checker->channels) {
        if (!is_reached(checked->channel.owner)) continue;
        checked->channel.id = program->channel_count++;
        channels[checked->channel.id] = &checked->channel;
    }
    program->functions = functions;
    program->variables = variables;
    program->channels = channels;
    program->parameter_count = (int)checker->parameters->len;
    program->parameters = arena_copy(checker->arena, checker->parameters->pdata,
                                     checker->parameters->len * sizeof(gpointer));
}

Program *check_program(Arena *arena, Node *kernel, Node *overlay, const CompileOptions *options,
                       Diagnostics *diagnostics) {
    Program *program = ARENA_NEW(arena, Program, 1);
    Checker checker = {
        .arena = arena,
        .options = options,
        .diagnostics = diagnostics,
        .program = program,
        .variables = arena_list(arena),
        .instances = arena_list(arena),
        .channels = arena_list(arena),
        .parameters = arena_list(arena),
        .tables = arena_list(arena),
        .initialisations = arena_list(arena),
        .unreachable = arena_table(arena, NULL, NULL),
        .setting_names = arena_table(arena, g_str_hash, g_str_equal),
        .sockets = arena_table(arena, g_str_hash, g_str_equal),
        .listed = arena_table(arena, g_str_hash, g_str_equal),
        .exported = arena_table(arena, g_str_hash, g_str_equal),
        .shares_accumulators = uses_dot_state(kernel) || uses_dot_state(overlay),
    };
    read_probe_requests(&checker, kernel, overlay);
    checker.top_level = instance_new(&checker);
    program->body = check_kernel(&checker, kernel);
    if (overlay) program->body = add_overlay(&checker, program->body, overlay);
    if (!checker.exhausted) {
        find_reached_functions(&checker);
        check_overlaps(&checker);
        finish_tables(&checker);
        warn_of_uncalled_main(&checker);
        allocate_queues(&checker);
        report_unknown_settings(&checker, kernel->span.source);
        finish_probes(&checker, kernel->span.source);
        list_contents(&checker);
    }
    constant_release_caches();
    return program;
}

#include "compiler/tungsten/lower/lowering.h"

static Site *new_site(Lowering *lowering, Span span, uint32_t line) {
    const Function *function = lowering->frame.function;
    Site *site = ARENA_NEW(lowering->module->arena, Site, 1);
    *site = (Site){.span = span,
                   .line = line,
                   .function = function ? function->name : NULL,
                   .caller = lowering->frame.caller,
                   .outer = lowering->outer,
                   .statement = site,
                   .locals = lowering->locals};
    return lowering->builder.site = site;
}

Site *open_statement(Lowering *lowering, Span span) {
    return new_site(lowering, span, span_line(span));
}

// Quicker than a search for the line.
static bool is_on_line(Span span, uint32_t line) {
    const GArray *starts = span.source->line_starts;
    return g_array_index(starts, uint32_t, line - 1) <= span.start &&
           (line == starts->len || span.start < g_array_index(starts, uint32_t, line));
}

void set_position(Lowering *lowering, Span span) {
    const Site *site = lowering->builder.site;
    // What a `let` or a `const` brings from elsewhere belongs to the statement that uses it.
    if (span.source != site->span.source || !site->statement ||
        span.start < site->statement->span.start)
        return;
    uint32_t line = is_on_line(span, site->line) ? site->line : span_line(span);
    if (line != site->line || lowering->module->options->remarks) // which quote the source
        new_site(lowering, span, line)->statement = site->statement;
}

bool past_limit(Lowering *lowering, Span span, const char *what, int limit) {
    if (lowering->failed) return false;
    Diagnostics *diagnostics = lowering->module->diagnostics;
    const Site *call = lowering->frame.caller;
    while (call && call->caller) call = call->caller;
    diag_error(diagnostics, call ? call->span : span, "%s: the limit is %d", what, limit);
    if (call) diag_note(diagnostics, span, "the limit was reached here");
    lowering->failed = true;
    return false;
}

bool enter_node(Lowering *lowering, Span span) {
    if (lowering->failed) return false;
    if (++lowering->clock > MAX_EXPANSION)
        return past_limit(
            lowering, span,
            "once its calls are inlined, the kernel has too many statements and expressions",
            MAX_EXPANSION);
    if (lowering->depth >= MAX_LOWERING_DEPTH)
        return past_limit(lowering, span,
                          "through calls, statements and expressions nest too deeply",
                          MAX_LOWERING_DEPTH);
    lowering->depth++;
    return true;
}

Block *new_block(Lowering *lowering) {
    return ir_block_new(lowering->module, lowering->builder.routine);
}

void continue_at(Lowering *lowering, Block *block) {
    if (!is_ruled_out(lowering)) ir_jump(&lowering->builder, block);
    lowering->builder.block = block;
}

Routine *lower_thread(Lowering *lowering, RoutineKind kind, const Stmt *first, const Stmt *end,
                      LoweredThread *thread) {
    static const char *const names[] = {[ROUTINE_MAIN] = "main",
                                        [ROUTINE_BRANCH] = "branch",
                                        [ROUTINE_BACKGROUND] = "background",
                                        [ROUTINE_TEARDOWN] = "teardown"};
    Module *module = lowering->module;
    Builder outside = lowering->builder;
    g_autoptr(GHashTable) subroutines = g_hash_table_new(g_str_hash, g_str_equal);
    LoweredThread *parent = lowering->thread;
    thread->subroutines = subroutines;
    Site *site = open_statement(lowering, first ? first->span : (Span){module->source, 0, 0});
    guint first_storage = module->storages->len;
    const char *name = names[kind];
    if (kind == ROUTINE_BRANCH || kind == ROUTINE_BACKGROUND)
        name = arena_printf(module->arena, "%s%u", name, module->routines->len);
    Routine *routine = ir_routine_new(module, kind, name, site);
    lowering->builder = (Builder){module, routine, ir_entry(routine), NULL, site};
    lowering->thread = thread;
    Site *outer = lowering->outer;
    if (kind != ROUTINE_MAIN) lowering->outer = site;
    if (kind == ROUTINE_MAIN) {
        declare_statics(lowering);
        declare_channels(lowering);
    }
    lower_statements(lowering, first, end);
    ir_emit_bare(&lowering->builder, IR_RETURN);
    if (kind == ROUTINE_BACKGROUND || kind == ROUTINE_TEARDOWN)
        keep_allocated(lowering, first_storage);
    lowering->outer = outer;
    thread->subroutines = NULL;
    lowering->thread = parent;
    lowering->builder = outside;
    return routine;
}

bool lower_program(Module *module) {
    const Program *program = module->program;
    Lowering lowering = {
        .module = module,
        .functions = ARENA_NEW(module->arena, FunctionFacts, program->function_count),
        .variables = ARENA_NEW(module->arena, VariableFacts, program->variable_count),
        .states = ARENA_NEW(module->arena, VariableState, program->variable_count),
        .living = arena_list(module->arena),
        .scratch = arena_list(module->arena),
    };
    decide_inlining(&lowering);
    LoweredThread first = {.cursors = cursors_new(&lowering)},
                  teardown = {.cursors = cursors_new(&lowering)};
    lower_thread(&lowering, ROUTINE_MAIN, program->body, NULL, &first);
    lowering.loops++;
    if (program->teardown)
        lower_thread(&lowering, ROUTINE_TEARDOWN, program->teardown, NULL, &teardown);
    keep_fifos_apart(&lowering, first.fifos, teardown.fifos);
    keep_fifos_apart(&lowering, first.fifos | teardown.fifos, lowering.background_fifos);
    if (lowering.failed) return false;
    EACH (Routine, routine, module->routines) cfg_analyse(module, routine);
    return true;
}

// Starts threads, and hands them what they take over from the one that starts them.
#include "compiler/tungsten/front/visit.h"
#include "compiler/tungsten/lower/lowering.h"

void keep_fifos_apart(Lowering *lowering, uint32_t first, uint32_t second) {
    const Module *module = lowering->module;
    for (int i = 0; first & second && !lowering->failed && i < module->program->channel_count;
         i++) {
        const Channel *fifo = module->program->channels[i];
        if (fifo->kind != CHANNEL_FIFO || !((first & second) >> fifo->fifo.number & 1)) continue;
        diag_error(module->diagnostics, fifo->span,
                   "threads that run at once call '%s', and would mix their values in '%s'",
                   fifo->owner->name, fifo->name);
        diag_hint(module->diagnostics,
                  "give each thread a FIFO of its own; to share one, declare it at file level");
        lowering->failed = true;
    }
}

static Value *spawn(Lowering *lowering, RoutineKind kind, const Stmt *stmt, LoweredThread *thread) {
    Routine *routine = lower_thread(lowering, kind, stmt, stmt->next, thread);
    Value *start = ir_emit_bare(&lowering->builder, IR_SPAWN);
    start->routine = routine;
    return start;
}

// Copies the accumulators that `child` uses, into it before `start`; or with no `start`, out of it.
static void copy_accumulators(Lowering *lowering, const LoweredThread *child, Value *start) {
    lowering->builder.before = start;
    for (int id = 0; id < ACCUMULATOR_COUNT; id++) {
        Storage *inner = child->accumulators[id];
        if (!inner) continue;
        Storage *outer = accumulator_storage(lowering, lowering->thread, id);
        store_whole(lowering, start ? inner : outer, load_whole(lowering, start ? outer : inner));
    }
    lowering->builder.before = NULL;
}

void lower_parallel(Lowering *lowering, const Stmt *stmt) {
    if (!stmt->block.body) return;
    guint first = lowering->module->storages->len;
    uint32_t start = lowering->clock, fifos = 0;
    GPtrArray *cursors = lowering->thread->cursors->branches;
    g_autoptr(GArray) threads = g_array_new(false, false, sizeof(LoweredThread));
    Value *first_start = NULL;
    if (++lowering->parallels > MAX_PARALLEL_DEPTH)
        past_limit(lowering, stmt->span, "'parallel' nests too deeply", MAX_PARALLEL_DEPTH);
    for (const Stmt *branch = stmt->block.body; branch; branch = branch->next) {
        if (threads->len == MAX_BRANCHES)
            past_limit(lowering, stmt->span, "this has too many branches", MAX_BRANCHES);
        if (lowering->failed) return;
        if (cursors->len == threads->len) g_ptr_array_add(cursors, cursors_new(lowering));
        LoweredThread thread = {.cursors = cursors->pdata[threads->len]};
        Value *started = spawn(lowering, ROUTINE_BRANCH, branch, &thread);
        first_start = first_start ?: started;
        copy_accumulators(lowering, &thread, first_start);
        keep_fifos_apart(lowering, fifos, thread.fifos);
        fifos |= thread.fifos;
        g_array_append_val(threads, thread);
    }
    lowering->parallels--;
    lowering->thread->fifos |= fifos;
    ir_emit_bare(&lowering->builder, IR_JOIN);
    for (guint i = 0; i < threads->len; i++)
        copy_accumulators(lowering, &g_array_index(threads, LoweredThread, i), NULL);

    // The branches' arrays all live at once.
    for (guint i = first; i < lowering->module->storages->len; i++) {
        Storage *storage = lowering->module->storages->pdata[i];
        storage->live_from = MIN(storage->live_from, start);
        storage->live_until = MAX(storage->live_until, lowering->clock);
    }
}

// A background thread outlives the scope that starts it. So it takes copies of the values that are
// fixed there, and the arrays that it uses live on.

// The locals around the thread that it uses.
typedef struct Captures {
    const Variable *own_index;
    bool counts;       // it uses that
    GHashTable *known; // what it declares, and what is in `around`
    GPtrArray *around; // of Variable
} Captures;

static void note_variable(Captures *captures, const Variable *variable) {
    captures->counts |= variable == captures->own_index;
    if (!variable->file_level && g_hash_table_add(captures->known, (void *)variable))
        g_ptr_array_add(captures->around, (void *)variable);
}

static void note_channel(Captures *captures, const Channel *channel) {
    if (channel->kind == CHANNEL_ITERATOR) note_variable(captures, channel->walk.first->variable);
}

static bool note_statement(const Stmt *stmt, void *context) {
    Captures *captures = context;
    if (stmt->kind == STMT_DECLARE) g_hash_table_add(captures->known, (void *)stmt->variable);
    if (stmt->kind == STMT_LOOP) g_hash_table_add(captures->known, (void *)stmt->loop.index);
    if (stmt->kind == STMT_PUT) note_channel(captures, stmt->put.channel);
    return true;
}

static void note_expr(const Expr *expr, void *captures) {
    if (expr->kind == EXPR_TAKE) note_channel(captures, expr->channel);
}

static void note_place(const Place *place, void *captures) {
    note_variable(captures, place->variable);
}

// Where the state names a word that is never assigned again in this scope, but is when the scope is
// next entered; else NULL.
static Storage **fixed_value(const Lowering *lowering, const Variable *variable) {
    VariableState *state = &lowering->states[variable->id];
    if (state->binding.pointer) return &state->binding.pointer;
    bool fixed = state->is_final || !lowering->variables[variable->id].assignments;
    return fixed && !state->constant && is_plain_scalar(variable) &&
                   variable->type->words <= WIDTH_32
               ? &state->binding.home.storage
               : NULL;
}

static void keep_alive(Lowering *lowering, Storage *storage) {
    if (!g_ptr_array_find(lowering->living, storage, NULL)) return;
    storage->owner = NULL; // so no later call of its function takes it over
    storage->live_from = 0;
    storage->live_until = UINT32_MAX;
}

// One that is running already does the work of a second, unless they would differ.
static Block *start_only_once(Lowering *lowering, bool differs) {
    Builder *builder = &lowering->builder;
    Storage *started = ir_storage_new(lowering->module, "started", 1, NULL);
    Value *is_first =
        ir_binary(builder, OP_EQ16, load_whole(lowering, started), ir_word(builder, 0));
    Block *first = new_block(lowering), *after = new_block(lowering);
    if (differs)
        emit_trap(lowering, (Condition){is_first, true},
                  "this background loop is started again, with other values, while it runs");
    ir_branch(builder, is_first, false, first, after);
    builder->block = first;
    store_whole(lowering, started, ir_word(builder, 1));
    return after;
}

void lower_background(Lowering *lowering, const Stmt *loop) {
    g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) around = g_ptr_array_new();
    Captures captures = {loop->loop.index, false, known, around};
    visit_statements(&(Visitor){note_statement, note_expr, note_place, &captures}, loop);
    bool differs = captures.counts;
    EACH (Variable, variable, around) differs |= fixed_value(lowering, variable) != NULL;
    Block *after = lowering->loops ? start_only_once(lowering, differs) : NULL;

    g_autofree VariableState *states = g_new(VariableState, around->len);
    for (guint i = 0; i < around->len; i++) {
        const Variable *variable = around->pdata[i];
        states[i] = lowering->states[variable->id];
        keep_alive(lowering, states[i].binding.home.storage);
        Storage **fixed = fixed_value(lowering, variable);
        if (!fixed) continue;
        Value *value = load_whole(lowering, *fixed);
        *fixed = ir_storage_new(lowering->module, variable->name, (*fixed)->words, NULL);
        store_whole(lowering, *fixed, value);
    }
    LoweredThread thread = {.cursors = cursors_new(lowering)};
    copy_accumulators(lowering, &thread, spawn(lowering, ROUTINE_BACKGROUND, loop, &thread));
    keep_fifos_apart(lowering, lowering->background_fifos, thread.fifos);
    lowering->background_fifos |= thread.fifos;
    for (guint i = 0; i < around->len; i++)
        lowering->states[((const Variable *)around->pdata[i])->id] = states[i];
    if (after) continue_at(lowering, after);
}

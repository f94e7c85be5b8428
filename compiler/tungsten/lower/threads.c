// Starts a background thread. It outlives the scope that starts it, so it takes copies of the
// values that are fixed there, and the arrays that it uses live on.
#include "compiler/tungsten/front/visit.h"
#include "compiler/tungsten/lower/lowering.h"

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
    storage->born = 0;
    storage->dies = UINT32_MAX;
}

// One that is running already does the work of a second, unless they would differ.
static Block *start_only_once(Lowering *lowering, bool differs) {
    Builder *builder = &lowering->builder;
    Storage *started = ir_storage_new(lowering->module, "started", 1, NULL);
    Value *is_first =
        ir_binary(builder, OP_EQ16, load_whole(lowering, started), ir_word(builder, 0));
    Block *first = new_block(lowering), *after = new_block(lowering);
    if (differs) {
        Value *zero = ir_constant(lowering->module, WIDTH_32, 0);
        Value *trap = ir_emit(builder, IR_TRAP, WIDTH_NONE, zero, zero, is_first);
        trap->negated = true;
        trap->message = "this background loop is started again, with other values, while it runs";
    }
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
    spawn_thread(lowering, ROUTINE_BACKGROUND, loop, cursors_new(lowering));
    for (guint i = 0; i < around->len; i++)
        lowering->states[((const Variable *)around->pdata[i])->id] = states[i];
    if (after) continue_at(lowering, after);
}

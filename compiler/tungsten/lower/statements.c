// Lowers statements. Loops test at the bottom, behind a guard.
#include "compiler/tungsten/lower/lowering.h"

// Code after a return or an endless loop goes to a block that nothing reaches.
static void jump_away(Lowering *lowering, Block *target) {
    ir_jump(&lowering->builder, target);
    lowering->builder.block = new_block(lowering);
}

static Value *constant_just_stored(const Lowering *lowering) {
    const Value *store = lowering->builder.block->last;
    return store->op == IR_STORE && ir_is_constant(store->args[1]) ? store->args[1] : NULL;
}

static void lower_assign(Lowering *lowering, const Stmt *stmt) {
    const Variable *variable = stmt->assign.place->variable;
    Address address = lower_place(lowering, stmt->assign.place);
    lowering->builder.site = lowering->builder.site->statement;
    lower_into(lowering, address, stmt->assign.value);

    // Other routines cannot learn of a constant from SSA form.
    Value *store = lowering->builder.block->last;
    if (store->op == IR_STORE) store->array = variable;
    VariableState *state = &lowering->states[variable->id];
    state->is_final = is_plain_scalar(variable) && variable->type->words <= WIDTH_32 &&
                      lowering->variables[variable->id].assignments == 1 &&
                      is_initialiser(stmt, variable);
    if (state->is_final) state->constant = constant_just_stored(lowering);
    track_write(lowering, variable);
}

static void lower_if(Lowering *lowering, const Stmt *stmt) {
    lowering->builder.site->is_safeguard = stmt->branch.likely;
    if (is_math_shortcut(stmt)) {
        if (!lowering->may_be_vector) lower_statements(lowering, stmt->branch.body, NULL);
        return;
    }
    Block *yes = new_block(lowering), *join = new_block(lowering);
    Block *no = stmt->branch.otherwise ? new_block(lowering) : join;
    lower_condition(lowering, stmt->branch.condition, yes, no);
    lowering->builder.block = yes;
    lower_statements(lowering, stmt->branch.body, NULL);
    continue_at(lowering, join);
    if (no == join) return;
    lowering->builder.block = no;
    lower_statements(lowering, stmt->branch.otherwise, NULL);
    continue_at(lowering, join);
}

// Lowers a loop's body, and goes back to its site for the bookkeeping.
static void lower_body(Lowering *lowering, Site *loop, const Stmt *body, bool may_be_vector) {
    Site *outer = lowering->outer;
    bool outer_may_be_vector = lowering->may_be_vector;
    lowering->may_be_vector = may_be_vector && options_optimise(lowering->module->options);
    lowering->outer = loop;
    lowering->loops++;
    lower_statements(lowering, body, NULL);
    lowering->loops--;
    lowering->may_be_vector = outer_may_be_vector;
    open_statement(lowering, loop->span);
    lowering->outer = outer;
}

static void lower_while(Lowering *lowering, const Stmt *stmt) {
    Site *site = lowering->builder.site;
    Block *entry = new_block(lowering), *header = new_block(lowering), *exit = new_block(lowering);
    lower_condition(lowering, stmt->branch.condition, entry, exit);
    lowering->builder.block = entry;
    continue_at(lowering, header);
    lower_body(lowering, site, stmt->branch.body, !stmt->stays_scalar);
    ir_emit_bare(&lowering->builder, IR_YIELD);
    lower_condition(lowering, stmt->branch.condition, header, exit);
    lowering->builder.block = exit;
}

// A loop that is being built. Without an upper bound it is endless.
typedef struct OpenLoop {
    Storage *index;
    Value *upper;
    Block *header, *exit;
    Value *mark; // that the thread is endless from here on
    int returns; // that the frame had before
} OpenLoop;

static OpenLoop begin_loop(Lowering *lowering, Storage *index, Value *lower, Value *upper) {
    Builder *builder = &lowering->builder;
    OpenLoop open = {index, upper, new_block(lowering), new_block(lowering),
                     .returns = lowering->frame.returns};
    if (upper) {
        Block *entry = new_block(lowering);
        ir_branch(builder, ir_binary(builder, OP_LT16, lower, upper), false, entry, open.exit);
        builder->block = entry;
    } else {
        open.mark = ir_emit_bare(builder, IR_ENDLESS);
        open.mark->bits = true;
        lowering->endless_loops++;
    }
    if (index) store_whole(lowering, index, lower);
    continue_at(lowering, open.header);
    return open;
}

static void end_loop(Lowering *lowering, OpenLoop open) {
    Builder *builder = &lowering->builder;
    Value *next = NULL;
    if (open.index) {
        next = ir_binary(builder, OP_ADD16, load_whole(lowering, open.index), ir_word(builder, 1));
        store_whole(lowering, open.index, next);
    }
    if (open.upper) {
        Value *again = ir_binary(builder, OP_LT16, next, open.upper);
        ir_branch(builder, again, false, open.header, open.exit)->counted = true;
    } else {
        ir_emit_bare(&lowering->builder, IR_YIELD);
        ir_jump(builder, open.header);
        lowering->endless_loops--;
        // A loop that a `return` can leave has work after it, so a wait in it is no way to finish.
        if (lowering->frame.returns > open.returns) ir_remove(open.mark);
    }
    builder->block = open.exit;
}

static void lower_loop(Lowering *lowering, const Stmt *stmt) {
    Site *site = lowering->builder.site;
    Local *locals = lowering->locals;
    Value *lower = lower_expr(lowering, stmt->loop.lower);
    Value *upper = stmt->loop.upper ? lower_expr(lowering, stmt->loop.upper) : NULL;
    lowering->builder.site = site;
    site->dependences = stmt->loop.dependences;
    site->most_rounds = stmt->loop.most_rounds;
    const Variable *index = stmt->loop.index;
    declare(lowering, index);
    VariableState *state = &lowering->states[index->id];
    state->written = NULL;
    OpenLoop open = begin_loop(lowering, state->binding.home.storage, lower, upper);
    lower_body(lowering, site, stmt->loop.body, !stmt->stays_scalar);
    end_loop(lowering, open);
    lowering->locals = locals;
}

static void lower_forever(Lowering *lowering, const Stmt *stmt) {
    Site *site = lowering->builder.site;
    OpenLoop open = begin_loop(lowering, NULL, NULL, NULL);
    lower_body(lowering, site, stmt->block.body, false);
    end_loop(lowering, open);
}

static void copy_unit(Builder *builder, Address to, Address from, Width width, Value *offset) {
    Value *value =
        ir_load(builder, width, from.memory, ir_binary(builder, OP_ADD16, from.index, offset));
    ir_store(builder, to.memory, ir_binary(builder, OP_ADD16, to.index, offset), value);
}

void lower_copy(Lowering *lowering, Address to, Address from, const Type *type) {
    enum { MOST_UNROLLED = 4 };
    Builder *builder = &lowering->builder;
    Width width = (Width)type->alignment;
    int count = (int)(MIN(type->words, MEMORY_WORDS) / width);
    if (count <= MOST_UNROLLED) {
        for (int i = 0; i < count; i++)
            copy_unit(builder, to, from, width, ir_word(builder, i * width));
        return;
    }
    Storage *index = temporary(lowering, "index", 1);
    OpenLoop open = begin_loop(lowering, index, ir_word(builder, 0), ir_word(builder, count));
    copy_unit(builder, to, from, width,
              ir_binary(builder, OP_IMUL16, load_whole(lowering, index), ir_word(builder, width)));
    end_loop(lowering, open);
}

// An edge is found by a search among its target's, so many returns leave through a chain of blocks.
static Block *return_target(Lowering *lowering) {
    enum { MOST_EDGES = 64 };
    CallFrame *frame = &lowering->frame;
    if (frame->exit->predecessor_count < MOST_EDGES) return frame->exit;
    Builder forwarder = lowering->builder;
    forwarder.block = new_block(lowering);
    ir_jump(&forwarder, frame->exit);
    return frame->exit = forwarder.block;
}

static void lower_return(Lowering *lowering, const Stmt *stmt) {
    if (stmt->value) {
        lower_into(lowering, (Address){{lowering->frame.result, 0}, ir_word(&lowering->builder, 0)},
                   stmt->value);
        bool is_only = prunes(lowering) && !lowering->frame.returns;
        lowering->frame.constant = is_only ? constant_just_stored(lowering) : NULL;
    }
    lowering->frame.returns++;
    jump_away(lowering, return_target(lowering));
}

static void lower_evaluate(Lowering *lowering, const Expr *expr) {
    if (expr->kind == EXPR_CALL)
        lower_call(lowering, expr);
    else
        lower_expr(lowering, expr);
}

static void lower_rebase(Lowering *lowering, const Stmt *stmt) {
    const Variable *array = stmt->assign.place->variable;
    Value *base = lower_expr(lowering, stmt->assign.value);
    lowering->builder.site = lowering->builder.site->statement;
    const char *message =
        arena_printf(lowering->module->arena,
                     "at address {0}, %s would lie over the kernel's code, scalars or local arrays",
                     array->name);
    emit_check(lowering, OP_AVOID16, base, message)->words = (int)MAX(array->type->words, 1);
    store_whole(lowering, lowering->states[array->id].base, base);
}

// A scalar may stay in its register. Anything else is read where it lies.
static void lower_probe(Lowering *lowering, const Stmt *stmt) {
    Builder *builder = &lowering->builder;
    const Place *place = stmt->probe.value->place;
    builder->site->probe = stmt;
    Address address = lower_place(lowering, place);
    if (is_plain_scalar(place->variable) && place->type->words <= WIDTH_32) {
        Value *value = ir_load(builder, (Width)place->type->words, address.memory, address.index);
        ir_emit(builder, IR_PROBE, WIDTH_NONE, value, NULL, NULL);
    } else {
        ir_emit(builder, IR_PROBE, WIDTH_NONE, address.index, NULL, NULL)->memory = address.memory;
    }
}

static void lower_block(Lowering *lowering, const Stmt *stmt) {
    Site *outer = lowering->outer;
    if (stmt->block.is_withdrawn)
        ir_remark(lowering->module, lowering->builder.site,
                  "this nest is left as written: a rewrite was no faster in a dry run");
    if (stmt->block.rewrites) {
        lowering->outer = lowering->builder.site;
        lowering->outer->is_rewritten = true;
        ir_remark(lowering->module, lowering->outer, "this nest is rewritten: %s",
                  stmt->block.rewrites);
    }
    lower_statements(lowering, stmt->block.body, NULL);
    lowering->outer = outer;
}

static void lower_statement(Lowering *lowering, const Stmt *stmt) {
    switch (stmt->kind) {
    case STMT_BLOCK: lower_block(lowering, stmt); break;
    case STMT_DECLARE: declare(lowering, stmt->variable); break;
    case STMT_ASSIGN: lower_assign(lowering, stmt); break;
    case STMT_COPY: {
        Address to = lower_place(lowering, stmt->copy.to);
        Address from = lower_place(lowering, stmt->copy.from);
        lowering->builder.site = lowering->builder.site->statement;
        lower_copy(lowering, to, from, stmt->copy.to->type);
        break;
    }
    case STMT_EVALUATE: lower_evaluate(lowering, stmt->value); break;
    case STMT_IF: lower_if(lowering, stmt); break;
    case STMT_WHILE: lower_while(lowering, stmt); break;
    case STMT_LOOP: lower_loop(lowering, stmt); break;
    case STMT_FOREVER: lower_forever(lowering, stmt); break;
    case STMT_PARALLEL: lower_parallel(lowering, stmt); break;
    case STMT_BACKGROUND: lower_background(lowering, stmt->block.body); break;
    case STMT_RETURN: lower_return(lowering, stmt); break;
    case STMT_PROBE: lower_probe(lowering, stmt); break;
    case STMT_REBASE: lower_rebase(lowering, stmt); break;
    case STMT_PUT: lower_put(lowering, stmt); break;
    case STMT_FLIP: lower_flip(lowering, stmt); break;
    case STMT_RESET: lower_reset(lowering, stmt); break;
    case STMT_BIND: lower_bind(lowering, stmt); break;
    }
}

void lower_statements(Lowering *lowering, const Stmt *first, const Stmt *end) {
    GPtrArray *living = lowering->living;
    guint older = living->len;
    Local *locals = lowering->locals;
    for (const Stmt *stmt = first;
         stmt != end && !is_ruled_out(lowering) && enter_node(lowering, stmt->span);
         stmt = stmt->next) {
        open_statement(lowering, stmt->span);
        lower_statement(lowering, stmt);
        lowering->depth--;
    }
    lowering->locals = locals;
    while (living->len > older) {
        Storage *storage = g_ptr_array_steal_index_fast(living, living->len - 1);
        if (storage->owner) storage->live_until = lowering->clock;
    }
}

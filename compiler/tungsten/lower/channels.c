// Lowers what is done to sockets, FIFOs, iterators and streams, apart from reading them.
#include "compiler/tungsten/lower/lowering.h"

// Descriptors reach these words behind the optimiser's back.
static Address escaping_place(Lowering *lowering, const Place *place) {
    Address address = lower_place(lowering, place);
    address.memory.storage->escapes = true;
    return address;
}

void declare_channels(Lowering *lowering) {
    Module *module = lowering->module;
    for (int i = 0; i < module->program->channel_count; i++) {
        const Channel *channel = module->program->channels[i];
        if (channel->kind == CHANNEL_FIFO) {
            module->channels[i] = permanent_home(lowering, channel->fifo.store);
        } else if (channel->kind == CHANNEL_ITERATOR && channel->walk.preset) {
            const Place *first = channel->walk.first;
            Memory start = permanent_home(lowering, first->variable);
            start.offset += (int)first->offset;
            module->channels[i] = start;
        }
    }
}

Cursors *cursors_new(Lowering *lowering) {
    Arena *arena = lowering->module->arena;
    Cursors cursors = {arena_table(arena, NULL, NULL), arena_list(arena)};
    return arena_copy(arena, &cursors, sizeof cursors);
}

const Channel *channel_here(Lowering *lowering, const Channel *channel) {
    if (!channel->owner || !channel_is_cursor(channel)) return channel;
    GHashTable *copies = lowering->functions[channel->owner->id].cursors->copies;
    Channel *copy = g_hash_table_lookup(copies, channel);
    if (copy) return copy;
    copy = arena_copy(lowering->module->arena, channel, sizeof *channel);
    g_hash_table_insert(copies, (void *)channel, copy);
    return copy;
}

bool lacks_queue(const Channel *channel, bool sends) {
    return channel->kind == CHANNEL_SOCKET &&
           (sends ? channel->socket.output_queue : channel->socket.input_queue) == UNSET;
}

static Value *emit_on(Lowering *lowering, int op, const Channel *channel, Value *arg) {
    Value *value = ir_emit(&lowering->builder, op, WIDTH_NONE, arg, NULL, NULL);
    value->channel = channel_here(lowering, channel);
    value->endless = is_in_endless_loop(lowering);
    return value;
}

// The descriptor is declared with whatever is constant.
static void set_shape(Lowering *lowering, int op, const Channel *channel, int level,
                      const Expr *expr) {
    if (expr && expr->kind != EXPR_CONSTANT)
        emit_on(lowering, op, channel, lower_expr(lowering, expr))->level = level;
}

void lower_reset(Lowering *lowering, const Stmt *stmt) {
    const Channel *channel = stmt->channel;
    const Walk *walk = &channel->walk;
    for (int i = 0; i < walk->rank; i++) {
        if (i) set_shape(lowering, IR_EXTENT, channel, walk->rank - 1 - i, walk->extents[i]);
        set_shape(lowering, IR_STRIDE, channel, walk->rank - 1 - i, walk->strides[i]);
    }
    Address start = escaping_place(lowering, walk->first);
    emit_on(lowering, IR_REWIND, channel, start.index)->memory = start.memory;
}

void lower_flip(Lowering *lowering, const Stmt *stmt) {
    if (!lacks_queue(stmt->channel, true)) emit_on(lowering, IR_FLIP, stmt->channel, NULL);
}

void lower_bind(Lowering *lowering, const Stmt *stmt) {
    Address descriptor = lower_descriptor(lowering, stmt->put.value);
    emit_on(lowering, IR_BIND, stmt->put.channel, descriptor.index)->memory = descriptor.memory;
}

void lower_put(Lowering *lowering, const Stmt *stmt) {
    if (lacks_queue(stmt->put.channel, true)) return;
    Site *site = lowering->builder.site;
    Value *value = lower_expr(lowering, stmt->put.value);
    lowering->builder.site = site;
    emit_on(lowering, IR_PUT, stmt->put.channel, value)->control = stmt->put.control;
}

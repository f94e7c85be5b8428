#include "compiler/tungsten/threads/summary.h"

#include "compiler/tungsten/ir/cfg.h"
#include "compiler/tungsten/ir/effects.h"

typedef void ChannelVisitor(const Channel *channel, bool writes, void *context);

static void visit_channels(const Value *value, ChannelVisitor *visit, void *context) {
    if (value->op == IR_TAKE || value->op == IR_PUT || value->op == IR_FLIP)
        visit(value->channel, value->op != IR_TAKE, context);
    for (int i = 0; value->op == IR_VECTOR && i < OPERAND_COUNT; i++)
        if (value->vector->operands[i].kind == VECTOR_CHANNEL)
            visit(value->vector->operands[i].channel, i == 0, context);
}

typedef struct ChannelRelay {
    const Module *module;
    ReachVisitor *visit;
    void *context;
} ChannelRelay;

static void relay_channel(const Channel *channel, bool writes, void *context) {
    const ChannelRelay *relay = context;
    if (!channel_is_cursor(channel)) return;
    relay->visit(ir_walked_storage(relay->module, channel), writes, relay->context);
}

void visit_reached(const Module *module, const Value *value, ReachVisitor *visit, void *context) {
    ir_visit_storages(value, visit, context);
    visit_channels(value, relay_channel, &(ChannelRelay){module, visit, context});
}

static void note_storage(Storage *storage, bool writes, void *context) {
    RoutineSummary *summary = context;
    g_hash_table_add(writes ? summary->writes : summary->reads, storage);
}

uint32_t channel_ends(const Channel *channel, bool writes) {
    int first = writes ? QUEUE_COUNT : 0;
    switch (channel->kind) {
    case CHANNEL_SOCKET:
        return 1U << (first +
                      (writes ? channel->socket.output_queue : channel->socket.input_queue));
    case CHANNEL_FIFO: return 1U << (first + FABRIC_QUEUES + channel->fifo.number);
    case CHANNEL_STREAM: return (1U << FABRIC_QUEUES) - 1;
    default: return 0;
    }
}

static void note_channel(const Channel *channel, bool writes, void *context) {
    RoutineSummary *summary = context;
    summary->queue_ends |= channel_ends(channel, writes);
    if (channel_is_cursor(channel)) g_hash_table_add(summary->cursors, (void *)channel);
}

static void add_member(void *key, void *value, void *set) {
    (void)value;
    g_hash_table_add(set, key);
}

static void absorb_sets(RoutineSummary *summary, const RoutineSummary *part) {
    g_hash_table_foreach(part->reads, add_member, summary->reads);
    g_hash_table_foreach(part->writes, add_member, summary->writes);
    g_hash_table_foreach(part->cursors, add_member, summary->cursors);
}

static const RoutineSummary *summarise(Module *module, RoutineSummary *summaries,
                                       const Routine *routine);

static void add_part(Module *module, RoutineSummary *summaries, RoutineSummary *summary,
                     Routine *routine) {
    const RoutineSummary *part = summarise(module, summaries, routine);
    summary->queue_ends |= part->queue_ends;
    summary->waits |= part->waits;
    summary->polls |= part->polls;
    summary->starts_background |= part->starts_background;
    if (routine->kind == ROUTINE_SUBROUTINE)
        g_ptr_array_add(summary->callees, routine);
    else
        absorb_sets(summary, part);
}

static void add_value(Module *module, RoutineSummary *summaries, RoutineSummary *summary,
                      const Value *value) {
    visit_reached(module, value, note_storage, summary);
    visit_channels(value, note_channel, summary);
    if (ir_has(value, TRAIT_SETS_CURSOR))
        g_hash_table_add(summary->cursors, (void *)value->channel);
    if (value->op == IR_SPAWN && is_root(value->routine))
        summary->starts_background = true;
    else if (value->op == IR_CALL || value->op == IR_SPAWN)
        add_part(module, summaries, summary, value->routine);
    summary->polls |= value->op == IR_YIELD;
    summary->waits |= ir_transfers(value) || ir_has(value, TRAIT_MAY_STALL);
}

GPtrArray *gather_summaries(const RoutineSummary *summaries, const GPtrArray *routines) {
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) work = g_ptr_array_copy((GPtrArray *)routines, NULL, NULL);
    GPtrArray *found = g_ptr_array_new();
    EACH (Routine, routine, work) {
        if (!g_hash_table_add(seen, routine)) continue;
        g_ptr_array_add(found, (void *)&summaries[routine->id]);
        g_ptr_array_extend(work, summaries[routine->id].callees, NULL, NULL);
    }
    return found;
}

// Of the instructions from number `first` on.
static RoutineSummary summarise_from(Module *module, RoutineSummary *summaries,
                                     const Routine *routine, uint32_t first) {
    Arena *arena = module->arena;
    RoutineSummary summary = {arena_table(arena, NULL, NULL), arena_table(arena, NULL, NULL),
                              arena_table(arena, NULL, NULL), .callees = arena_list(arena)};
    EACH_BLOCK (block, routine)
        EACH_VALUE (value, block)
            if (!ir_is_inert(value) && value->id >= first)
                add_value(module, summaries, &summary, value);
    if (routine->kind == ROUTINE_SUBROUTINE) return summary;
    g_autoptr(GPtrArray) called = gather_summaries(summaries, summary.callees);
    EACH (RoutineSummary, part, called) absorb_sets(&summary, part);
    return summary;
}

static const RoutineSummary *summarise(Module *module, RoutineSummary *summaries,
                                       const Routine *routine) {
    RoutineSummary *summary = &summaries[routine->id];
    if (!summary->reads) *summary = summarise_from(module, summaries, routine, 0);
    return summary;
}

// The number of the first instruction that may run after a background thread has started.
static uint32_t first_concurrent_value(const RoutineSummary *summaries, const Routine *routine) {
    EACH_BLOCK (block, routine) {
        EACH_VALUE (value, block) {
            if (value->op != IR_CALL && value->op != IR_SPAWN) continue;
            if (!is_root(value->routine) && !summaries[value->routine->id].starts_background)
                continue;
            const Loop *loop = block->loop;
            while (loop && loop->parent) loop = loop->parent;
            return loop ? loop->header->first->id : first_branch(value)->id;
        }
    }
    return routine->value_count;
}

bool has_threads(const Module *module) {
    EACH (Routine, routine, module->routines)
        if (routine->kind != ROUTINE_MAIN && routine->kind != ROUTINE_SUBROUTINE) return true;
    return false;
}

RoutineSummary *summarise_routines(Module *module) {
    RoutineSummary *summaries = ARENA_NEW(module->arena, RoutineSummary, module->routines->len);
    EACH (Routine, routine, module->routines) summarise(module, summaries, routine);
    if (module->program->teardown) return summaries;
    const Routine *first = module->routines->pdata[0];
    bool polls = summaries[0].polls;
    summaries[0] =
        summarise_from(module, summaries, first, first_concurrent_value(summaries, first));
    summaries[0].polls = polls;
    return summaries;
}

ThreadSet thread_set_new(Module *module) {
    return (ThreadSet){storage_set_new(module), storage_set_new(module),
                       .cursors = arena_table(module->arena, NULL, NULL)};
}

int thread_set_users(const ThreadSet *concurrent, const Channel *cursor) {
    return GPOINTER_TO_INT(g_hash_table_lookup(concurrent->cursors, cursor));
}

void thread_set_count(ThreadSet *concurrent, const RoutineSummary *summary, int change) {
    concurrent->size += change;
    storage_set_count_all(concurrent->reads, summary->reads, change);
    storage_set_count_all(concurrent->writes, summary->writes, change);
    g_autoptr(GList) cursors = g_hash_table_get_keys(summary->cursors);
    for (const GList *link = cursors; link; link = link->next)
        g_hash_table_insert(concurrent->cursors, link->data,
                            GINT_TO_POINTER(thread_set_users(concurrent, link->data) + change));
    for (int end = 0; end < QUEUE_ENDS; end++)
        if (summary->queue_ends >> end & 1) concurrent->queue_ends[end] += change;
}

bool thread_set_conflicts(const ThreadSet *concurrent, const RoutineSummary *summary) {
    for (int end = 0; end < QUEUE_ENDS; end++)
        if (summary->queue_ends >> end & 1 && concurrent->queue_ends[end]) return true;
    g_autoptr(GList) cursors = g_hash_table_get_keys(summary->cursors);
    for (const GList *link = cursors; link; link = link->next)
        if (thread_set_users(concurrent, link->data)) return true;
    return storage_set_overlaps_any(concurrent->writes, summary->reads) ||
           storage_set_overlaps_any(concurrent->writes, summary->writes) ||
           storage_set_overlaps_any(concurrent->reads, summary->writes);
}

Value *first_branch(Value *join) {
    Value *first = join;
    while (first->previous && first->previous->op == IR_SPAWN && !is_root(first->previous->routine))
        first = first->previous;
    return first;
}

GPtrArray *branches_of(Value *join) {
    GPtrArray *branches = g_ptr_array_new();
    for (Value *spawn = first_branch(join); spawn != join; spawn = spawn->next)
        g_ptr_array_add(branches, spawn->routine);
    return branches;
}

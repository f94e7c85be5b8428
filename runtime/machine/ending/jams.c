// A jam is a circle of full channels, each of whose readers waits to send into the next.
#include "runtime/machine/code/reach.h"
#include "runtime/machine/ending/census.h"
#include "runtime/machine/fabric/wiring.h"
#include "runtime/machine/schedule/team.h"

// Channel `held` cannot drain until `full` does. Both are key bits.
typedef struct Dependence {
    gpointer held, full;
} Dependence;

typedef struct WaitGraph {
    GArray *dependences;
    GHashTable *known; // Whereabouts, to the queues that are read from there
} WaitGraph;

static void depend(WaitGraph *graph, gpointer held, gpointer full) {
    Dependence dependence = {held, full};
    if (held && full) large_array_append(graph->dependences, &dependence, 1);
}

static Whereabouts task_whereabouts(const Pe *pe, int slot) {
    const Gang *gang = pe->gang;
    const Object *object = gang->program->object;
    Whereabouts place = {.kernel = gang->program->kernel,
                         .instruction = thread_instruction(pe, slot)};
    for (uint32_t top = lane_register(gang, pe->lane, slot, FILE_SP, 1), back;
         top < gang->memory_words && place.call_count < MOST_CALLS_SEEN; top++) {
        if (!object_index(object, *lane_word(gang, gang->memory, pe->lane, top), &back) || !back ||
            !object_calls(object, back - 1))
            break;
        place.calls[place.call_count++] = back - 1;
    }
    return place;
}

// The queues that would be read if this thread could go on.
static uint32_t queues_held_up(WaitGraph *graph, const Pe *pe, int slot) {
    const Program *program = pe->gang->program;
    uint32_t queues = 0;
    if (slot_is_task(program, slot)) {
        Whereabouts place = task_whereabouts(pe, slot);
        g_autoptr(GBytes) key = g_bytes_new(&place, sizeof place);
        gpointer found;
        if (!g_hash_table_lookup_extended(graph->known, key, NULL, &found)) {
            found = GUINT_TO_POINTER(queues_read_from(program, &place));
            g_hash_table_insert(graph->known, g_bytes_ref(key), found);
        }
        queues = GPOINTER_TO_UINT(found);
    }
    if (pe->transferring >> slot & 1 && pe->threads[slot].plan->input != NO_QUEUE)
        queues |= 1U << pe->threads[slot].plan->input;
    return queues;
}

static void thread_dependences(const Pe *pe, void *graph) {
    FOR_EACH_BIT (slot, pe->transferring) {
        ThreadView view = thread_view(pe, slot);
        if (view.activity != ACTIVITY_SENDING) continue;
        uint32_t queues = queues_held_up(graph, pe, slot);
        FOR_EACH_BIT (joiner, pe->joining)
            if (pe->threads[joiner].awaits >> slot & 1) queues |= queues_held_up(graph, pe, joiner);
        FOR_EACH_BIT (queue, queues & ((1U << QUEUE_COUNT) - 1))
            depend(graph, full_queue(pe, false, queue), full_queue(pe, true, view.queue));
    }
}

static void circuit_dependences(WaitGraph *graph, const Router *router, int color) {
    const Circuit *circuit = router->circuits[color];
    Rule rule = circuit_rule(circuit);
    if (router->type->message_colors >> color & 1) rule = (Rule){.inputs = 0x1f, .outputs = 0x1f};
    const Circuit *source = router->circuits[color ^ rule.swap];
    FOR_EACH_BIT (in, source ? rule.inputs : 0)
        FOR_EACH_BIT (out, rule.outputs)
            depend(graph, full_channel(source->buffers[in]), full_channel(circuit->outputs[out]));
}

static void adjust(GHashTable *counts, gpointer key, int change) {
    int count = GPOINTER_TO_INT(g_hash_table_lookup(counts, key)) + change;
    if (count)
        g_hash_table_insert(counts, key, GINT_TO_POINTER(count));
    else
        g_hash_table_remove(counts, key);
}

// Strikes out channels that depend on none that is left. Those that remain lead to a circle.
static void keep_circles(const GArray *dependences, GHashTable *waiting) {
    enum { BYTES_EACH = 160 }; // in the tables below
    headroom_require((uint64_t)dependences->len * BYTES_EACH);
    g_autoptr(GHashTable) dependants = channel_table_new((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GPtrArray) struck = g_ptr_array_new();
    for (guint i = 0; i < dependences->len; i++)
        adjust(waiting, g_array_index(dependences, Dependence, i).held, 1);
    for (guint i = 0; i < dependences->len; i++) {
        Dependence dependence = g_array_index(dependences, Dependence, i);
        GPtrArray *list = g_hash_table_lookup(dependants, dependence.full);
        if (!list) {
            g_hash_table_insert(dependants, dependence.full, list = g_ptr_array_new());
            if (!g_hash_table_contains(waiting, dependence.full))
                g_ptr_array_add(struck, dependence.full);
        }
        g_ptr_array_add(list, dependence.held);
    }
    for (guint i = 0; i < struck->len; i++) {
        const GPtrArray *list = g_hash_table_lookup(dependants, struck->pdata[i]);
        for (guint k = 0; list && k < list->len; k++) {
            adjust(waiting, list->pdata[k], -1);
            if (!g_hash_table_contains(waiting, list->pdata[k]))
                g_ptr_array_add(struck, list->pdata[k]);
        }
    }
}

bool find_jams(Machine *machine) {
    g_autoptr(GArray) dependences = g_array_new(false, false, sizeof(Dependence));
    g_autoptr(GHashTable) known =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    WaitGraph graph = {dependences, known};
    for (Shard *shard = machine->shards; shard < machine->shards + machine->local_count; shard++) {
        visit_live_pes(shard, thread_dependences, &graph);
        for (size_t tile = 0, end = tile_index(shard, 0, shard->bottom); tile < end; tile++) {
            const Router *router = shard->routers[tile];
            for (int color = 0; router && color < COLOR_COUNT; color++)
                if (router->circuits[color]) circuit_dependences(&graph, router, color);
        }
    }
    ranks_pool(machine, dependences);
    keep_circles(dependences, machine->jammed);
    return g_hash_table_size(machine->jammed) > 0;
}

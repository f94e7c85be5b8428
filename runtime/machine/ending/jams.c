// A jam is a circle of full channels, each of whose readers waits to send into the next.
#include "runtime/machine/ending/census.h"
#include "runtime/machine/fabric/wiring.h"
#include "runtime/machine/pe/flow.h"
#include "runtime/machine/schedule/team.h"
#include "runtime/machine/tile.h"

// Channel `held` cannot drain until `full` does. Both are key bits.
typedef struct Dependence {
    gpointer held, full;
} Dependence;

static void depend(GArray *dependences, const Channel *held, const Channel *full) {
    if (!held || !full || !held->capacity || channel_room(held) || channel_room(full)) return;
    Dependence dependence = {channel_key_bits(held->key), channel_key_bits(full->key)};
    g_array_append_val(dependences, dependence);
}

// The queues that would be read if this thread could go on. `known` remembers them by Whereabouts.
static uint32_t queues_held_up(const Tile *tile, int slot, GHashTable *known) {
    const Program *program = tile->program;
    uint32_t queues = 0;
    if (slot_is_task(program, slot)) {
        Whereabouts place = task_whereabouts(tile, slot);
        g_autoptr(GBytes) key = g_bytes_new(&place, sizeof place);
        gpointer found;
        if (!g_hash_table_lookup_extended(known, key, NULL, &found)) {
            found = GUINT_TO_POINTER(queues_read_from(program, &place));
            g_hash_table_insert(known, g_bytes_ref(key), found);
        }
        queues = GPOINTER_TO_UINT(found);
    }
    if (tile->transferring >> slot & 1 && tile_transfer(tile, slot)->plan->input != NO_QUEUE)
        queues |= 1U << tile_transfer(tile, slot)->plan->input;
    return queues;
}

static void thread_dependences(Shard *shard, Tile *tile, GArray *dependences, GHashTable *known) {
    FOR_EACH_BIT (slot, tile->transferring) {
        if (thread_view(shard, tile, slot).activity != ACTIVITY_SENDING) continue;
        uint32_t queues = queues_held_up(tile, slot, known);
        FOR_EACH_BIT (joiner, tile->joining)
            if (tile_task(tile, joiner)->awaits >> slot & 1)
                queues |= queues_held_up(tile, joiner, known);
        FOR_EACH_BIT (queue, (uint16_t)queues)
            depend(dependences,
                   channel_find(shard, (ChannelKey){tile->x, tile->y, END_QUEUE, queue}),
                   blocked_output(shard, tile, slot));
    }
}

static void lane_dependences(const Tile *tile, int color, GArray *dependences) {
    const Lane *lane = tile->router->lanes[color];
    Rule rule = lane_rule(lane);
    if (tile->type->message_colors >> color & 1) rule = (Rule){.inputs = 0x1f, .outputs = 0x1f};
    const Lane *source = tile->router->lanes[color ^ rule.swap];
    FOR_EACH_BIT (in, rule.inputs)
        FOR_EACH_BIT (out, rule.outputs)
            depend(dependences, source->buffers[in], lane->outputs[out]);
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
    for (Shard *shard = machine->shards; shard < machine->shards + machine->local_count; shard++) {
        FOR_EACH_TILE (tile, shard) {
            thread_dependences(shard, tile, dependences, known);
            for (int color = 0; color < COLOR_COUNT; color++)
                if (tile_find_lane(tile, color)) lane_dependences(tile, color, dependences);
        }
    }
    ranks_pool(machine, dependences);
    keep_circles(dependences, machine->jammed);
    return g_hash_table_size(machine->jammed) > 0;
}

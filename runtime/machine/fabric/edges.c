// Host streams: wavelets that enter and leave at the fabric's edge.
#include "runtime/machine/fabric/wiring.h"
#include "runtime/machine/schedule/team.h"
#include "runtime/machine/tile.h"

static ChannelKey key_of(EdgePort port) {
    return (ChannelKey){port.x, port.y, port.port, port.color};
}

void edge_receive(Shard *shard, Tile *tile, Port port, int color, uint32_t data, Time kind) {
    ChannelKey key = {tile->x, tile->y, port, color};
    GArray *heard = g_hash_table_lookup(shard->listeners, channel_key_bits(key));
    if (!heard)
        tile->router->lanes[color]->strays++;
    else if (!kind)
        g_array_append_val(heard, data);
}

static bool check_port(const Machine *machine, EdgePort port, Diagnostics *diagnostics) {
    const Layout *layout = machine->layout;
    if (port.x >= layout->width || port.y >= layout->height ||
        !layout_holds(layout, (Place){(int)port.x, (int)port.y}))
        return diag_error(diagnostics, NO_SPAN,
                          "(%u, %u) is not in the fabric, which runs from (%u, %u) to (%u, %u)",
                          port.x, port.y, layout->left, layout->top, layout->width - 1,
                          layout->height - 1);
    if (port.color >= COLOR_COUNT)
        return diag_error(diagnostics, NO_SPAN, "there is no color %d: they are 0 to %d",
                          port.color, COLOR_COUNT - 1);
    if (port.port >= PORT_C || !faces_outwards(layout, (int)port.x, (int)port.y, port.port))
        return diag_error(diagnostics, NO_SPAN,
                          "port %c of (%u, %u) does not face out of the fabric",
                          PORT_LETTERS[MIN(port.port, PORT_C)], port.x, port.y);
    return true;
}

// The host is a buffer that holds the whole stream.
bool machine_feed(Machine *machine, EdgePort port, const uint32_t *wavelets, size_t count,
                  Diagnostics *diagnostics) {
    if (!check_port(machine, port, diagnostics)) return false;
    Shard *shard = shard_of_row(machine, port.y);
    if (!shard || !count) return true;
    Channel *old = channel_find(shard, key_of(port));
    uint32_t kept = old ? old->count : 0;
    if (count > MAX_CHANNEL_CAPACITY - kept)
        return diag_error(diagnostics, NO_SPAN, "a host stream holds at most %d wavelets at a time",
                          MAX_CHANNEL_CAPACITY);
    Channel *channel = old;
    if (!old || channel_room(old) < count) {
        Path path = {
            key_of(port), port.x, port.y, MIN(2 * kept + count, MAX_CHANNEL_CAPACITY), 1, 1, false};
        channel = channel_new(shard, &path);
        for (uint32_t i = 0; i < kept; i++) channel->slots[i] = *channel_slot(old, i);
        channel_arrange(channel, 0, kept);
    }
    for (size_t i = 0; i < count; i++) channel_push(shard, channel, wavelets[i], 0, machine->now);
    return true;
}

static GArray *no_wavelets(void) { return g_array_new(false, false, sizeof(uint32_t)); }

bool machine_listen(Machine *machine, EdgePort port, Diagnostics *diagnostics) {
    if (!check_port(machine, port, diagnostics)) return false;
    Shard *shard = shard_of_row(machine, port.y);
    gpointer key = channel_key_bits(key_of(port));
    if (shard && !g_hash_table_contains(shard->listeners, key))
        g_hash_table_insert(shard->listeners, key, no_wavelets());
    return true;
}

GArray *machine_collect(Machine *machine, EdgePort port) {
    Shard *shard = port.y < machine->layout->height ? shard_of_row(machine, port.y) : NULL;
    GArray *heard =
        shard ? g_hash_table_lookup(shard->listeners, channel_key_bits(key_of(port))) : NULL;
    GArray *wavelets = no_wavelets();
    if (heard) {
        g_array_append_vals(wavelets, heard->data, heard->len);
        g_array_set_size(heard, 0);
    }
    ranks_gather(machine, wavelets);
    return wavelets;
}

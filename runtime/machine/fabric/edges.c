// Wavelets that enter and leave at the fabric's edge.
#include "runtime/machine/fabric/router.h"

void edge_receive(Shard *shard, Router *router, Port port, int color, uint32_t data, bool control) {
    ChannelKey key = {router->x, router->y, port, color};
    GArray *heard = g_hash_table_lookup(shard->listeners, channel_key_bits(key));
    if (!heard)
        router_circuit(shard, router, color)->strays++;
    else if (!control)
        large_array_append(heard, &data, 1);
}

void feed_add(Shard *shard, ChannelKey key, const uint32_t *wavelets, size_t count, Time arrival) {
    Feed *feed = g_hash_table_lookup(shard->feeds, channel_key_bits(key));
    if (!feed) {
        feed = POOL_NEW(&shard->pool, Feed);
        Path path = {key, key, .capacity = MOST_CAPACITY, .credit = CREDIT_CYCLES};
        *feed = (Feed){.actor = {.due = NEVER, .kind = ACTOR_FEED},
                       .channel = wire_reader(shard, &path, &feed->actor),
                       .wavelets = g_array_new(false, false, sizeof(uint32_t))};
        g_hash_table_insert(shard->feeds, channel_key_bits(key), feed);
    }
    if (feed->next > feed->wavelets->len / 2) {
        g_array_remove_range(feed->wavelets, 0, feed->next);
        feed->next = 0;
    }
    large_array_append(feed->wavelets, wavelets, count);
    feed->arrival = arrival;
    feed_run(shard, feed);
}

// The channel holds so many that those behind it may as well have arrived with the last.
void feed_run(Shard *shard, Feed *feed) {
    while (feed->next < feed->wavelets->len && !ring_is_full(*feed->channel->slots.ring))
        channel_push(shard, feed->channel, 0, g_array_index(feed->wavelets, uint32_t, feed->next++),
                     0, feed->arrival);
}

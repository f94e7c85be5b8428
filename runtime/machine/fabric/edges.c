// Wavelets that enter and leave at the fabric's edge.
#include "runtime/machine/fabric/windows.h"

void edge_receive(Shard *shard, Router *router, Port port, int color, const uint32_t *data,
                  uint32_t count, bool control) {
    ChannelKey key = {router->x, router->y, port, color};
    GArray *heard = g_hash_table_lookup(shard->listeners, channel_key_bits(key));
    if (!heard)
        router_circuit(shard, router, color)->strays += count;
    else if (!control)
        large_array_append(heard, data, count);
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
    Window window = open_output(feed->channel, 0);
    const uint32_t *next = &g_array_index(feed->wavelets, uint32_t, feed->next);
    const size_t count = MIN(feed_left(feed), window.left);
    for (size_t i = 0; i < count; i++) window_put(&window, next[i], 0, feed->arrival);
    feed->next += count;
    close_output(shard, &window);
}

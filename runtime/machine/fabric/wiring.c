#include "runtime/machine/fabric/wiring.h"

#include "lib/timing.h"
#include "runtime/machine/pe/program.h"
#include "runtime/machine/schedule/border.h"
#include "runtime/machine/tile.h"

Channel *channel_find(Shard *shard, ChannelKey key) {
    if (!shard_owns(shard, key.y))
        return g_hash_table_lookup(shard->borders, channel_key_bits(key));
    const Tile *tile = shard->tiles[tile_order(shard, key.x, key.y)];
    if (!tile) return NULL;
    if (key.end == END_QUEUE) {
        int end = tile->program ? tile->program->input_ends[key.number] : NO_PLACE;
        return end == NO_PLACE || tile->queues[end] == shard->unwired ? NULL : tile->queues[end];
    }
    const Lane *lane = tile_find_lane(tile, key.number);
    return lane ? lane->buffers[key.end] : NULL;
}

// The reader may have been waiting for this channel to exist, so its first wavelet wakes it.
static void attach_reader(Shard *shard, Channel *channel) {
    ChannelKey key = channel->key;
    Tile *tile = channel->reader.tile = shard_tile(shard, key.x, key.y);
    if (key.end == END_QUEUE) {
        tile->queues[tile->program->input_ends[key.number]] = channel;
        channel->reader.waits = tile->transferring;
        return;
    }
    Lane *lane = tile_lane(shard, tile, key.number);
    lane->buffers[key.end] = channel;
    unprime_pumps(tile->router, key.number);
    channel->reader.waits =
        lane_actor(key.number) | (lane->paired ? lane_actor(key.number ^ 1) : 0);
}

Channel *channel_new(Shard *shard, const Path *path) {
    Channel *channel =
        pool_alloc(&shard->pool, sizeof(Channel) + path->capacity * sizeof(Slot), CACHE_LINE);
    *channel = (Channel){.capacity = path->capacity,
                         .end = path->capacity * sizeof(Slot),
                         .latency = path->latency,
                         .credit = path->credit,
                         .key = path->key,
                         .folded = path->folded,
                         .remote_writer = !shard_owns(shard, path->from_y),
                         .remote_reader = !shard_owns(shard, path->key.y)};
    if (!channel->remote_reader)
        attach_reader(shard, channel);
    else
        border_attach(shard, channel, path);
    if (channel->remote_writer)
        border_attach(shard, channel, path);
    else
        channel->writer.tile = shard_tile(shard, path->from_x, path->from_y);
    return channel;
}

Channel *channel_open(Shard *shard, const Path *path) {
    Channel *channel = channel_find(shard, path->key);
    return channel ? channel : channel_new(shard, path);
}

Path channel_path(const Channel *channel) {
    if (channel->remote_writer) return channel->writer.border->path;
    const Tile *from = channel->writer.tile;
    return (Path){channel->key,     from->x,         from->y,        channel->capacity,
                  channel->latency, channel->credit, channel->folded};
}

static void extend(Path *path, int latency, int capacity) {
    path->latency += latency;
    path->capacity += capacity;
    path->credit += CREDIT_CYCLES;
}

static void cross_link(Path *path, Port port, int color) {
    Place next = place_beyond((Place){path->key.x, path->key.y}, port);
    path->key = (ChannelKey){next.x, next.y, opposite_port(port), color};
    extend(path, HOP_CYCLES, HOP_CAPACITY);
}

static void descend_ramp(Path *path, int queue) {
    path->key.end = END_QUEUE;
    path->key.number = queue;
    extend(path, RAMP_DOWN_CYCLES, input_queue_capacity(queue));
}

// The color whose fixed route alone takes what comes in at `key` and sends it one way, or -1.
static int sole_taker(const TileType *type, ChannelKey key) {
    int taker = -1;
    for (int swap = 0; swap < 2; swap++) {
        const Route *route = &type->routes[key.number ^ swap];
        Rule rule = route->rules[0];
        if (route->positions > 1) return -1;
        if (rule.swap != swap || !(rule.inputs >> key.end & 1)) continue;
        if (taker >= 0 || route->pop != POP_NEVER || rule.inputs != 1 << key.end ||
            __builtin_popcount(rule.outputs) != 1)
            return -1;
        taker = key.number ^ swap;
    }
    return taker;
}

// Carries the path through the router where it now ends, if nothing can ever change there.
static bool fold_router(const Machine *machine, Path *path) {
    ChannelKey key = path->key;
    if (key.end == END_QUEUE) return false;
    const TileType *type = layout_at(machine->layout, key.x, key.y);
    const Program *program = type_program(machine, type);
    int color = sole_taker(type, key);
    if (color < 0 || type->message_colors >> key.number & 1 || (program && program->configures))
        return false;
    Port out = __builtin_ctz(type->routes[color].rules[0].outputs);
    if (shared_outputs(machine, type) >> out & 1) return false;
    // The routers at a route's ends, and teardown tasks, have to see control wavelets.
    if (machine->control_colors >> color & 1 &&
        (key.end == PORT_C || out == PORT_C ||
         (program && program->object->tasks[TEARDOWN_TASK].name)))
        return false;
    if (out != PORT_C) {
        if (faces_outwards(machine->layout, key.x, key.y, out)) return false;
        cross_link(path, out, color);
        return true;
    }
    for (int queue = 0; program && queue < FABRIC_QUEUES; queue++) {
        const Queue *input = &program->object->inputs[queue];
        if (!input->name || input->color != color) continue;
        if (!input->filter.name) descend_ramp(path, queue);
        return !input->filter.name;
    }
    return false;
}

static Channel *follow(Shard *shard, Path *path) {
    while (fold_router(shard->machine, path)) path->folded = true;
    return channel_open(shard, path);
}

static Path path_from(const Tile *tile, int end, int number) {
    return (Path){.key = {tile->x, tile->y, end, number}, .from_x = tile->x, .from_y = tile->y};
}

Channel *wire_output(Shard *shard, Tile *tile, int queue) {
    if (queue >= FABRIC_QUEUES) {
        Path path = path_from(tile, END_QUEUE, queue);
        extend(&path, FIFO_CYCLES, tile->program->object->fifos[queue - FABRIC_QUEUES].length);
        return channel_open(shard, &path);
    }
    int color = queue_color(tile, true, queue);
    if (color >= COLOR_COUNT) return shard->unwired;
    Path path = path_from(tile, PORT_C, color);
    extend(&path, RAMP_UP_CYCLES, RAMP_UP_CAPACITY);
    return tile->queues[tile->program->output_ends[queue]] = follow(shard, &path);
}

// Of queues on one color, the lowest gets the wavelets.
static Channel *wire_core(Shard *shard, Tile *tile, int color) {
    Lane *lane = tile->router->lanes[color];
    Path path = path_from(tile, END_UNBOUND, color);
    lane->filtered = NO_FILTER;
    for (int queue = 0; tile->program && queue < FABRIC_QUEUES; queue++) {
        const Queue *input = &tile->program->object->inputs[queue];
        if (!input->name || queue_color(tile, false, queue) != color) continue;
        if (input->filter.name) lane->filtered = (int8_t)queue;
        descend_ramp(&path, queue);
        return channel_open(shard, &path);
    }
    // A kernel that sets its queues' colors may yet ask for these wavelets.
    if (tile->program && tile->program->configures) return shard->unwired;
    extend(&path, RAMP_DOWN_CYCLES, input_queue_capacity(FABRIC_QUEUES - 1));
    return channel_open(shard, &path);
}

Channel *wire_lane(Shard *shard, Tile *tile, int color, Port port) {
    Lane *lane = tile->router->lanes[color];
    if (lane->severed >> port & 1) return lane->outputs[port] = shard->unwired;
    if (port == PORT_C) return lane->outputs[port] = wire_core(shard, tile, color);
    Path path = path_from(tile, port, color);
    cross_link(&path, port, color);
    return lane->outputs[port] = follow(shard, &path);
}

#include "runtime/machine/fabric/router.h"

static void add_buffer(Path *path, ChannelKey key) {
    bool ramp = key.end > PORT_C;
    path->last = key;
    path->latency += ramp ? RAMP_DOWN_CYCLES : key.end == PORT_C ? RAMP_UP_CYCLES : HOP_CYCLES;
    path->capacity += ramp ? input_queue_capacity(key.end == END_QUEUE ? key.number : FABRIC_QUEUES)
                      : key.end == PORT_C ? RAMP_UP_CAPACITY
                                          : HOP_CAPACITY;
    path->credit += CREDIT_CYCLES;
}

static ChannelKey key_beyond(uint32_t x, uint32_t y, Port port, int color) {
    Place next = place_beyond((Place){(int)x, (int)y}, port);
    return (ChannelKey){next.x, next.y, opposite_port(port), color};
}

static uint8_t crossing_into(const Behaviour *upstream, ChannelKey key) {
    if (!(upstream->presumed >> opposite_port(key.end) & 1)) return 0;
    return crossing_of(key.end, upstream->stepped >> key.number & 1 ? STEPPED_COLORS : key.number);
}

static unsigned edges_of(const Layout *layout, uint32_t x, uint32_t y) {
    unsigned edges = 0;
    for (Port port = 0; port < PORT_C; port++)
        edges |= faces_outwards(layout, (int)x, (int)y, port) << port;
    return edges;
}

uint32_t stepped_at(const Machine *machine, uint32_t x, uint32_t y) {
    const Behaviour *behaviour = behaviour_at(machine, x, y);
    return behaviour->stepped | colors_using(layout_at(machine->layout, x, y),
                                             edges_of(machine->layout, x, y) & behaviour->presumed);
}

uint32_t inner_colors(const Shard *shard, uint32_t x, uint32_t y, Port port) {
    const Machine *machine = shard->machine;
    Place next = place_beyond((Place){(int)x, (int)y}, port);
    if (!layout_holds(machine->layout, next) || !shard_owns(shard, next.y)) return 0;
    return behaviour_at(machine, x, y)->stepped & behaviour_at(machine, next.x, next.y)->stepped;
}

Path path_start(const Machine *machine, ChannelKey first) {
    Path path = {.first = first};
    add_buffer(&path, first);
    if (first.end >= PORT_C || faces_outwards(machine->layout, first.x, first.y, first.end))
        return path;
    Place from = place_beyond((Place){first.x, first.y}, first.end);
    path.crossing = crossing_into(behaviour_at(machine, from.x, from.y), first);
    return path;
}

bool path_extend(const Machine *machine, Path *path) {
    ChannelKey key = path->last;
    if (key.end > PORT_C) return false;
    const Behaviour *behaviour = behaviour_at(machine, key.x, key.y);
    struct Fold fold = behaviour->folds[key.number][key.end];
    if (!fold.folds) return false;
    if (fold.port == END_QUEUE) {
        add_buffer(path, (ChannelKey){key.x, key.y, END_QUEUE, fold.color});
        return true;
    }
    // Whatever crosses a link that is presumed free ends on the tile beyond, where that is checked.
    if (path->crossing || faces_outwards(machine->layout, key.x, key.y, fold.port) ||
        path->capacity + HOP_CAPACITY + input_queue_capacity(0) > MOST_CAPACITY)
        return false;
    add_buffer(path, key_beyond(key.x, key.y, fold.port, fold.color));
    path->crossing = crossing_into(behaviour, path->last);
    return true;
}

static Path path_from(const Machine *machine, ChannelKey first) {
    Path path = path_start(machine, first);
    while (path_extend(machine, &path)) continue;
    return path;
}

Path channel_path(const Channel *channel, int nth) {
    Path path = channel->path;
    if (!nth) return path;
    const Gang *writer = (const Gang *)channel->writer, *reader = channel->inlet->gang;
    path.first.x = lane_x(writer, channel->writer_lane + nth);
    path.first.y = lane_y(writer, channel->writer_lane + nth);
    path.last.x = lane_x(reader, channel->reader_lane + nth);
    path.last.y = lane_y(reader, channel->reader_lane + nth);
    return path;
}

Router *shard_router(Shard *shard, uint32_t x, uint32_t y) {
    Router **held = &shard->routers[tile_index(shard, x, y)];
    if (*held) return *held;
    const Machine *machine = shard->machine;
    Router *router = pool_alloc(&shard->pool, sizeof(Router), CACHE_LINE);
    *router = (Router){.actor = {.due = NEVER, .kind = ACTOR_ROUTER},
                       .tile = tile_index(shard, x, y),
                       .stepped = stepped_at(machine, x, y),
                       .edges = edges_of(machine->layout, x, y),
                       .x = x,
                       .y = y,
                       .type = layout_at(machine->layout, x, y),
                       .seat = seat_at(shard, x, y)};
    for (int queue = 0; router->seat.gang && queue < FABRIC_QUEUES; queue++) {
        const Object *object = router->seat.gang->program->object;
        router->input_words[2 * queue] =
            routing_read(router->seat, MAPPED_INPUT_QUEUES + 2 * queue);
        router->output_words[queue] = routing_read(router->seat, MAPPED_OUTPUT_QUEUES + queue);
        router->filter_counts[queue] = object->inputs[queue].filter.start;
    }
    return *held = router;
}

Circuit *router_circuit(Shard *shard, Router *router, int color) {
    Circuit **circuit = &router->circuits[color];
    if (*circuit) return *circuit;
    const Route *route = &router->type->routes[color];
    *circuit = POOL_NEW(&shard->pool, Circuit);
    **circuit = (Circuit){.route = *route, .position = route->start, .filtered = NO_FILTER};
    return *circuit;
}

static Bell router_bell(const Router *router, int color) {
    return (Bell){router->stepped >> color & 1, color, router->tile};
}

static Channel *written_by(Channel *channel, Router *router, int color) {
    channel->writer = &router->actor;
    channel->writer_bell = router_bell(router, color);
    return channel;
}

static Channel *channel_new(Shard *shard, const Path *path, Actor *writer, int writer_lane,
                            uint32_t depth) {
    ChannelKey key = path->last;
    bool local = shard_owns(shard, key.y), queued = local && key.end == END_QUEUE;
    Seat seat = queued ? seat_at(shard, key.x, key.y) : (Seat){0};
    // A lone PE's ring is next to its channel, to save cache lines, unless it may have to grow.
    bool own_slots = !queued || (seat.gang->width == 1 && depth == MOST_CAPACITY);
    size_t storage = !own_slots ? 0 : sizeof(Ring) + 2 * sizeof(WordPair) * path->capacity;
    Channel *channel = pool_alloc(
        &shard->pool, MAX(sizeof(Channel), offsetof(Channel, storage) + storage), CACHE_LINE);
    *channel = (Channel){.writer = writer, .writer_lane = writer_lane, .path = *path, .lanes = 1};
    g_ptr_array_add(shard->channels, channel);
    if (queued) {
        Inlet *inlet = channel->inlet = seat.gang->inlets[key.number];
        if (own_slots) {
            inlet->rings = (Ring *)channel->storage;
            inlet->slots = channel->storage + 1;
            inlet->capacity = path->capacity;
        }
        inlet_deepen(inlet, depth);
        channel->reader_lane = seat.lane;
        seat.gang->kindred |= writer == &seat.gang->actor;
        if (writer == &seat.gang->actor && !inlet->inner) inlet->inner = channel;
        channel->next_in = inlet->channels;
        inlet_open_lane(inlet->channels = channel, seat.lane);
        return channel;
    }
    channel->slots = (Slots){(Ring *)channel->storage, channel->storage + 1, 1};
    channel->slots.ring->capacity = path->capacity;
    if (!local) {
        Border border = {channel, channel->slots.ring, shard->exports->len,
                         .other = shard->machine->shard_of_row[key.y]};
        g_array_append_val(shard->exports, border);
        return channel;
    }
    Router *router = shard_router(shard, key.x, key.y);
    router_circuit(shard, router, key.number)->buffers[key.end] = channel;
    if (key.end == END_UNBOUND) return channel;
    channel->reader_bell = router_bell(router, key.number);
    if (!channel->reader_bell.rings && takers(router->type, key.number, key.end)) {
        channel->reader = pool_alloc(&shard->pool, sizeof(Fork), CACHE_LINE);
        *channel->reader =
            (Fork){{.kind = ACTOR_FORK}, .source = channel, .clock = shard->machine->now};
    } else if (key.end < PORT_C && inner_colors(shard, key.x, key.y, key.end) >> key.number & 1) {
        g_ptr_array_add(shard->inner_links, channel);
    }
    return channel;
}

Channel *wire_reader(Shard *shard, const Path *path, Actor *writer) {
    return channel_new(shard, path, writer, 0, MOST_CAPACITY);
}

// Adds the lane to a channel from its gang that leads alike, and returns that; or NULL.
static Channel *join_channel(Gang *gang, int lane, int color, const Path *path) {
    ChannelKey key = path->last;
    if (key.end != END_QUEUE || !shard_owns(gang->shard, key.y)) return NULL;
    Seat seat = seat_at(gang->shard, key.x, key.y);
    for (Channel *channel = seat.gang->inlets[key.number]->channels; channel;
         channel = channel->next_in) {
        int nth = lane - channel->writer_lane;
        if (channel->writer != &gang->actor || channel->path.first.number != color ||
            seat.lane - channel->reader_lane != nth || channel->path.latency != path->latency ||
            channel->path.crossing != path->crossing)
            continue;
        channel->lanes |= lane_bit(nth);
        inlet_open_lane(channel, seat.lane);
        return channel;
    }
    return NULL;
}

void wire_gang(Gang *gang, int color, uint32_t depth) {
    Outbox *outbox = pool_alloc(&gang->shard->pool,
                                sizeof(Outbox) + gang->width * sizeof(Channel *), CACHE_LINE);
    FOR_EACH_BIT (lane, gang->all) {
        ChannelKey first = {lane_x(gang, lane), lane_y(gang, lane), PORT_C, color};
        Path path = path_from(gang->shard->machine, first);
        outbox->channels[lane] = join_channel(gang, lane, color, &path)
                                     ?: channel_new(gang->shard, &path, &gang->actor, lane, depth);
    }
    outbox->respite = UINT16_MAX;
    gang->outboxes[color] = outbox;
    for (int queue = 0; queue < FABRIC_QUEUES; queue++)
        if (gang->program->object->outputs[queue].color == color) gang->outputs[queue] = outbox;
}

Outlet find_outlet(const Gang *gang, int lane, int color) {
    Channel *channel = gang->outboxes[color] ? gang->outboxes[color]->channels[lane] : NULL;
    return (Outlet){channel, channel ? lane - channel->writer_lane : 0};
}

Outlet wire_outlet(Gang *gang, int lane, int color) {
    if (!gang->outboxes[color]) wire_gang(gang, color, 1);
    Outlet outlet = find_outlet(gang, lane, color);
    outbox_recall(gang->outboxes[color]);
    if (outlet.channel->inlet) inlet_deepen(outlet.channel->inlet, MOST_CAPACITY);
    return outlet;
}

void mark_stepped_inlets(Gang *gang) {
    FOR_EACH_BIT (lane, gang->all) {
        uint32_t stepped =
            behaviour_at(gang->shard->machine, lane_x(gang, lane), lane_y(gang, lane))->stepped;
        for (int queue = 0; stepped && queue < FABRIC_QUEUES; queue++)
            if (gang->inlets[queue])
                gang->inlets[queue]->stepped |=
                    (Lanes)(stepped >> gang->program->object->inputs[queue].color & 1) << lane;
    }
}

Channel *wire_ramp(Shard *shard, Router *router, int end, int number) {
    Channel *channel = end == END_QUEUE
                           ? inlet_channel(router->seat.gang->inlets[number], router->seat.lane)
                           : router_circuit(shard, router, number)->buffers[end];
    if (channel) return channel;
    Path path = path_start(shard->machine, (ChannelKey){router->x, router->y, end, number});
    int color = end == END_QUEUE ? queue_color(router->seat, false, number) : number;
    router_circuit(shard, router, color % COLOR_COUNT);
    return written_by(wire_reader(shard, &path, NULL), router, color % COLOR_COUNT);
}

// Of queues on one color, the lowest gets the wavelets.
static Channel *wire_core(Shard *shard, Router *router, int color) {
    const Program *program = router->seat.gang ? router->seat.gang->program : NULL;
    Circuit *circuit = router->circuits[color];
    circuit->filtered = NO_FILTER;
    for (int queue = 0; program && queue < FABRIC_QUEUES; queue++) {
        const Queue *input = &program->object->inputs[queue];
        if (!input->name || queue_color(router->seat, false, queue) != color) continue;
        if (input->filter.name) circuit->filtered = (int8_t)queue;
        return written_by(wire_ramp(shard, router, END_QUEUE, queue), router, color);
    }
    // A kernel that sets its queues' colors may yet ask for these wavelets.
    return program && program->configures ? NULL : wire_ramp(shard, router, END_UNBOUND, color);
}

Channel *wire_circuit(Shard *shard, Router *router, int color, Port port) {
    Channel **output = &router_circuit(shard, router, color)->outputs[port];
    if (*output) return *output;
    if (port == PORT_C) return *output = wire_core(shard, router, color);
    Path path = path_from(shard->machine, key_beyond(router->x, router->y, port, color));
    return *output = written_by(wire_reader(shard, &path, NULL), router, color);
}

// The link is the path's last, so its time can be told from that of the last buffer. An arrival
// that a core has forgotten is 0.
void check_crossing(Shard *shard, ChannelKey last, int crossing, Time arrival, Time taken) {
    if (!shard->crossings)
        shard->crossings = LARGE_NEW(Crossing, PORT_C * tile_index(shard, 0, shard->bottom));
    uint32_t port = (crossing - 1) / CROSSERS, color = (crossing - 1) % CROSSERS;
    Crossing *link = &shard->crossings[PORT_C * tile_index(shard, last.x, last.y) + port];
    Time beyond = last.end == END_QUEUE ? RAMP_DOWN_CYCLES : 0;
    if (link->latest && link->color != color && arrival <= link->latest + beyond)
        shard->mistaken |= PRESUME_FREE_LINKS;
    *link = (Crossing){MAX(link->latest, taken - beyond), color};
}

// Any behind the first may have crossed in the last cycle.
void check_crossings_under_way(Shard *shard) {
    const Time latest = shard->cap + HOP_CYCLES + RAMP_DOWN_CYCLES;
    for (guint i = 0; i < shard->channels->len; i++) {
        const Channel *channel = shard->channels->pdata[i];
        if (!channel->path.crossing || !shard_owns(shard, channel->path.last.y)) continue;
        FOR_EACH_BIT (nth, channel->lanes) {
            Time arrival = slots_front(channel_slots(channel, nth)) & ~STAMP_KIND;
            if (arrival != NEVER)
                check_crossing(shard, channel_path(channel, nth).last, channel->path.crossing,
                               arrival, MAX(arrival, latest));
        }
    }
}

#include "runtime/machine/fabric/crossbars.h"

static Strip *strip_new(Shard *shard, uint32_t first) {
    const Layout *layout = shard->machine->layout;
    Strip *strip = POOL_NEW(&shard->pool, Strip);
    strip->first = first;
    for (int lane = 0; lane < STRIP_TILES; lane++) {
        int x = (int)(strip->xs[lane] = (first + lane) % layout->width);
        int y = (int)(strip->ys[lane] = shard->top + (first + lane) / layout->width);
        for (Port port = 0; port < PORT_C; port++)
            put_bit(&strip->edges[port], lane, faces_outwards(layout, x, y, port));
    }
    return strip;
}

Tiles strip_tiles(const Shard *shard, const Strip *strip) {
    Tiles tiles = 0;
    for (int lane = 0; lane < STRIP_TILES; lane++)
        put_bit(&tiles, lane,
                strip->ys[lane] < shard->bottom && strip->xs[lane] >= shard->machine->layout->left);
    return tiles;
}

static void load_rule(Shard *shard, const Strip *strip, Crossbar *crossbar, int nth, int lane) {
    int color = crossbar->first + nth;
    const TileType *type = layout_at(shard->machine->layout, strip->xs[lane], strip->ys[lane]);
    const Circuit *circuit = strip_circuit(shard, strip, lane, color);
    const Route *painted = &type->routes[color];
    Rule rule = circuit ? circuit_rule(circuit) : painted->rules[painted->start];
    bool merges = rule.inputs & (rule.inputs - 1), sorts = type->message_colors >> color & 1;
    for (Port port = 0; port < PORT_COUNT; port++) {
        put_bit(&crossbar->in[port].selected[nth], lane, rule.inputs >> port & 1);
        put_bit(&crossbar->out[port].selected[nth], lane, rule.outputs >> port & 1);
    }
    put_bit(&crossbar->swaps[nth], lane, rule.swap);
    put_bit(&crossbar->merges[nth], lane, merges);
    put_bit(&crossbar->messages[nth], lane, sorts);
    put_bit(&crossbar->ruled[nth], lane, !sorts && !(circuit && circuit->suspended));
    for (int position = 0; position < SWITCH_POSITIONS; position++)
        crossbar->swapping |= (circuit ? &circuit->route : painted)->rules[position].swap << nth;
    crossbar->routing |= (rule.inputs != 0) << nth;
    crossbar->merging |= merges << nth;
    crossbar->sorted |= sorts << nth;
    if (sorts && !crossbar->sortings[nth])
        crossbar->sortings[nth] = POOL_NEW(&shard->pool, Sorting);
}

// A fixed color's rule is left out, unless that one tile steps it.
void crossbar_load(Shard *shard, const Strip *strip, Crossbar *crossbar) {
    FOR_EACH_BIT (lane, strip_tiles(shard, strip))
        FOR_EACH_BIT (nth, (uint8_t)(stepped_at(shard->machine, strip->xs[lane], strip->ys[lane]) >>
                                     crossbar->first))
            load_rule(shard, strip, crossbar, (int)nth, (int)lane);
}

static void find_links(const Shard *shard, const Strip *strip, Crossbar *crossbar, Port port) {
    OutputPort *output = &crossbar->out[port];
    memset(output->outer, 0xff, sizeof(Bundle));
    FOR_EACH_BIT (lane, port == PORT_C ? 0 : strip_tiles(shard, strip)) {
        uint32_t x = strip->xs[lane], y = strip->ys[lane];
        bool watched = behaviour_at(shard->machine, x, y)->presumed >> port & 1;
        FOR_EACH_BIT (nth, (uint8_t)(inner_colors(shard, x, y, port) >> crossbar->first)) {
            put_bit(&output->outer[nth], (int)lane, false);
            put_bit(&output->watched[nth], (int)lane, watched);
            crossbar->watching |= watched << nth;
        }
    }
    for (int nth = 0; nth < BUNDLE_COLORS; nth++) {
        crossbar->in[port].outer[nth] = output->outer[nth];
        output->blocked[nth] = output->unwired[nth] =
            output->outer[nth] & ~(port == PORT_C ? 0 : strip->edges[port]);
    }
}

// A plane reaches over the whole shard, and a row more each way. An odd count of cache lines keeps
// the planes out of each other's sets. The system gives zeroed pages as they are touched, so
// buffers that are not used cost nothing. Returns the first tile's place in the first.
static WordPair *find_buffers(Shard *shard, int color) {
    enum { LINE = CACHE_LINE / sizeof(WordPair) };
    size_t margin = (shard->machine->layout->width + STRIP_TILES) & -STRIP_TILES;
    size_t planes = (size_t)(shard->journal ? 2 : 1) * PORT_COUNT * HOP_CAPACITY;
    shard->buffer_pitch = (size_t)shard->ordered.strip_count * STRIP_TILES + 2 * margin + LINE;
    WordPair **buffers = &shard->buffers[color];
    if (!*buffers)
        *buffers =
            pool_alloc(&shard->pool, planes * shard->buffer_pitch * sizeof(WordPair), CACHE_LINE);
    return *buffers + margin;
}

Crossbar *crossbar_new(Shard *shard, uint32_t tile, int color) {
    Strip **held = &shard->strips[tile / STRIP_TILES];
    Strip *strip = *held ?: (*held = strip_new(shard, tile & -STRIP_TILES));
    Crossbar *crossbar = strip->crossbars[color / BUNDLE_COLORS] = POOL_NEW(&shard->pool, Crossbar);
    crossbar->first = color & -BUNDLE_COLORS;
    crossbar->tile = strip->first;
    for (Port port = 0; port < PORT_C; port++)
        crossbar->shifts[port] = (unsigned)port_offset(shard, port) % STRIP_TILES;
    FOR_EACH_BIT (nth, (uint8_t)(shard->machine->stepped_colors >> crossbar->first))
        crossbar->buffers[nth] = find_buffers(shard, crossbar->first + (int)nth) + strip->first;
    crossbar_load(shard, strip, crossbar);
    for (Port port = 0; port < PORT_COUNT; port++) find_links(shard, strip, crossbar, port);
    return crossbar;
}

static Gate *gate_of(Shard *shard, Gate **gate) {
    return *gate ?: (*gate = pool_alloc(&shard->pool, sizeof(Gate), CACHE_LINE));
}

void output_wire(Shard *shard, uint32_t tile, int color, Port port) {
    int nth = color % BUNDLE_COLORS, lane = tile % STRIP_TILES;
    Router *router = strip_router(shard, shard->strips[tile / STRIP_TILES], lane);
    Crossbar *crossbar = crossbar_at(shard, tile, color);
    OutputPort *output = &crossbar->out[port];
    Gate *gate = gate_of(shard, &output->gates[nth]);
    gate->channels[lane] = wire_circuit(shard, router, color, port);
    put_bit(&output->unwired[nth], lane, false);
    if (port == PORT_C) {
        bool filters = router->circuits[color]->filtered != NO_FILTER;
        put_bit(&crossbar->filtered[nth], lane, filters);
        crossbar->filtering |= filters << nth;
    }
    output_look(shard, crossbar, tile, nth, port);
    put_bit(&output->blocked[nth], lane, gate->times[lane] >= shard->routed);
}

void crossbar_fed(Shard *shard, Channel *channel) {
    Bell bell = channel->reader_bell;
    Crossbar *crossbar = crossbar_at(shard, bell.tile, bell.color);
    Port port = channel->path.last.end;
    Intake *intake = &crossbar->in[port];
    int nth = bell.color % BUNDLE_COLORS;
    if (!(intake->outer[nth] & tile_bit(bell.tile))) return;
    gate_of(shard, &intake->gates[nth])->channels[bell.tile % STRIP_TILES] = channel;
    intake_look(shard, crossbar, bell.tile, nth, port, channel->slots);
}

void crossbar_drained(Shard *shard, const Channel *channel) {
    Bell bell = channel->writer_bell;
    Crossbar *crossbar = crossbar_at(shard, bell.tile, bell.color);
    Port port = channel->path.first.end < PORT_C ? opposite_port(channel->path.first.end) : PORT_C;
    int nth = bell.color % BUNDLE_COLORS;
    const OutputPort *output = &crossbar->out[port];
    if (output->blocked[nth] & ~output->unwired[nth] & tile_bit(bell.tile))
        output_look(shard, crossbar, bell.tile, nth, port);
}

void circuit_changed(Shard *shard, const Router *router, int color, Time from) {
    if (!(router->stepped >> color & 1)) return;
    Crossbar *crossbar = crossbar_at(shard, router->tile, color);
    int nth = color % BUNDLE_COLORS;
    load_rule(shard, shard->strips[router->tile / STRIP_TILES], crossbar, nth,
              router->tile % STRIP_TILES);
    if (!router->circuits[color]->outputs[PORT_C]) {
        crossbar->out[PORT_C].unwired[nth] |= tile_bit(router->tile);
        crossbar->out[PORT_C].blocked[nth] |= tile_bit(router->tile);
    }
    if (crossbar->busy) agenda_book(&shard->ordered, router->tile, bundle_duty(color), from);
}

// During a run, crossbars have the wavelets on inner links and the routers' turns. Between runs,
// channels and circuits have them, where they can be inspected and stored.
#include "runtime/machine/fabric/crossbars.h"

// One color of one tile.
typedef struct Station {
    Shard *shard;
    const Strip *strip;
    Crossbar *crossbar;
    int nth, lane;
} Station;

static WordPair *front_at(Station at, int input) {
    return front_slot(at.shard, at.crossbar, at.nth, input, at.lane);
}
static bool has(Station at, const Bundle flags) { return flags[at.nth] >> at.lane & 1; }
static void mark(Station at, Bundle flags, bool set) { put_bit(&flags[at.nth], at.lane, set); }

static void take_turns(Station at) {
    const Circuit *circuit =
        strip_circuit(at.shard, at.strip, at.lane, at.crossbar->first + at.nth);
    Sorting *sorting = has(at, at.crossbar->messages) ? at.crossbar->sortings[at.nth] : NULL;
    for (Port port = 0; circuit && port < PORT_COUNT; port++) {
        mark(at, at.crossbar->rotation[port], port < circuit->next_input);
        if (!sorting) continue;
        const Messages *messages = &circuit->messages;
        bool within = messages->left[port];
        sorting->left[port][at.lane] = messages->left[port];
        put_bit(&sorting->within[port], at.lane, within);
        put_bit(&sorting->read[port], at.lane, within);
        for (Port other = 0; other < PORT_COUNT; other++) {
            put_bit(&sorting->bound[port][other], at.lane,
                    within && messages->bound_for[port] == other);
            put_bit(&sorting->rotation[other][port], at.lane, other < messages->next_input[port]);
        }
    }
}

static void give_turns(Station at) {
    const Sorting *sorting = has(at, at.crossbar->messages) ? at.crossbar->sortings[at.nth] : NULL;
    Messages messages = {0};
    int next_input = 0, color = at.crossbar->first + at.nth;
    for (Port port = 0; port < PORT_COUNT; port++) {
        next_input += has(at, at.crossbar->rotation[port]);
        if (!sorting) continue;
        for (Port other = 0; other < PORT_COUNT; other++)
            messages.next_input[port] += sorting->rotation[other][port] >> at.lane & 1;
        messages.next_input[port] %= PORT_COUNT;
        if (!(sorting->within[port] >> at.lane & 1)) continue;
        messages.left[port] = sorting->left[port][at.lane];
        while (!(sorting->bound[port][messages.bound_for[port]] >> at.lane & 1))
            messages.bound_for[port]++;
        messages.owned |= 1 << messages.bound_for[port];
    }
    if (!strip_circuit(at.shard, at.strip, at.lane, color) && !next_input &&
        memcmp(&messages, &(Messages){0}, sizeof messages) == 0)
        return;
    Circuit *circuit = router_circuit(at.shard, strip_router(at.shard, at.strip, at.lane), color);
    circuit->messages = messages;
    circuit->next_input = next_input % PORT_COUNT;
}

static Station station_of(Shard *shard, Bell bell) {
    Crossbar *crossbar = crossbar_at(shard, bell.tile, bell.color);
    return (Station){shard, shard->strips[bell.tile / STRIP_TILES], crossbar,
                     bell.color % BUNDLE_COLORS, bell.tile % STRIP_TILES};
}

static void take_wavelets(Shard *shard, const Channel *channel) {
    Station reader = station_of(shard, channel->reader_bell),
            writer = station_of(shard, channel->writer_bell);
    Port port = channel->path.last.end;
    Intake *intake = &reader.crossbar->in[port];
    OutputPort *output = &writer.crossbar->out[opposite_port(port)];
    Slots slots = channel->slots;
    reader.crossbar->busy |= 1 << port;
    // The last ones may be on their way, each to arrive in a cycle of its own.
    int arrived = slots.ring->count;
    for (Time latest = shard->routed + 1, arrival; arrived; arrived--, latest = arrival - 1) {
        arrival = *slot_stamp(slots, ring_index(*slots.ring, arrived - 1)) & ~STAMP_KIND;
        if (arrival < shard->routed || arrival > latest) break;
    }
    for (int level = 0; level < slots.ring->count; level++) {
        uint32_t index = ring_index(*slots.ring, level);
        Time stamp = *slot_stamp(slots, index), arrival = stamp & ~STAMP_KIND;
        // Between runs, the cursors are all at the first slot.
        Buffers buffers = buffers_of(shard, reader.crossbar, reader.nth, port),
                arrivals = buffers_of(shard, reader.crossbar, reader.nth, PORT_COUNT + port);
        buffers.first[level * buffers.pitch + reader.lane] = *slot_data(slots, index);
        if (shard->journal) arrivals.first[level * arrivals.pitch + reader.lane] = arrival;
        cursor_advance(&output->tails[writer.nth], tile_bit(writer.lane));
        if (stamp & STAMP_CONTROL) {
            mark(reader, intake->controls[level], true);
            reader.crossbar->marked |= 1 << reader.nth;
        }
        mark(writer, output->used[level], true);
        shard->last_routed = MAX(shard->last_routed, arrival + 1);
        bool flying = level >= arrived;
        mark(reader, flying ? intake->arriving[arrival % FLIGHT_CYCLES] : intake->held[level],
             true);
        if (flying || !shard->has_run)
            agenda_book(&shard->ordered, channel->reader_bell.tile,
                        bundle_duty(channel->reader_bell.color), flying ? arrival : shard->routed);
    }
    *slots.ring = (Ring){.capacity = slots.ring->capacity};
    memset(slots.first, 0, 2 * sizeof(WordPair) * slots.ring->capacity);
}

// Only a journal remembers the arrivals that are past.
static void give_wavelets(Station at, Port port) {
    Shard *shard = at.shard;
    Intake *intake = &at.crossbar->in[port];
    int count = 0;
    for (int level = 0; level < HOP_CAPACITY; level++) count += has(at, intake->held[level]);
    for (int cycle = 0; cycle < FLIGHT_CYCLES; cycle++) count += has(at, intake->arriving[cycle]);
    if (!count || has(at, intake->outer)) return;
    Place from =
        place_beyond((Place){(int)at.strip->xs[at.lane], (int)at.strip->ys[at.lane]}, port);
    Slots slots = wire_circuit(shard, shard_router(shard, from.x, from.y),
                               at.crossbar->first + at.nth, opposite_port(port))
                      ->slots;
    for (int level = 0; level < count; level++) {
        Time arrival = shard->journal ? *front_at(at, PORT_COUNT + port) : 0;
        if (!has(at, intake->held[level])) {
            arrival = shard->routed + !has(at, intake->arriving[shard->routed % FLIGHT_CYCLES]);
            mark(at, intake->arriving[arrival % FLIGHT_CYCLES], false);
        }
        mark(at, intake->held[level], false);
        Time kind = *front_controls(intake, at.nth, at.lane) >> at.lane & 1 ? STAMP_CONTROL : 0;
        slots_put(slots, arrival | kind, *front_at(at, port));
        drop_fronts(at.crossbar, at.nth, port, tile_bit(at.lane));
    }
}

static void open_crossbar(Station at) {
    crossbar_load(at.shard, at.strip, at.crossbar);
    FOR_EACH_BIT (nth, at.shard->machine->stepped_colors >> at.crossbar->first & UINT8_MAX)
        FOR_EACH_BIT (lane, strip_tiles(at.shard, at.strip))
            at.nth = (int)nth, at.lane = (int)lane, take_turns(at);
}

static void close_crossbar(Station at) {
    Tiles tiles = strip_tiles(at.shard, at.strip);
    for (at.nth = 0; at.nth < BUNDLE_COLORS; at.nth++) {
        FOR_EACH_BIT (lane, (at.crossbar->merging | at.crossbar->sorted) >> at.nth & 1 ? tiles : 0)
            at.lane = (int)lane, give_turns(at);
        FOR_EACH_BIT (port, at.crossbar->buffers[at.nth] ? at.crossbar->busy & LINKS : 0)
            FOR_EACH_BIT (lane, tiles) at.lane = (int)lane, give_wavelets(at, port);
    }
    for (Port port = 0; port < PORT_C; port++) {
        Intake *intake = &at.crossbar->in[port];
        OutputPort *output = &at.crossbar->out[port];
        memset(output->used, 0, sizeof output->used);
        memset(output->tails, 0, sizeof output->tails);
        for (int nth = 0; nth < BUNDLE_COLORS; nth++) {
            intake->heads[nth].second &= intake->outer[nth];
            intake->heads[nth].third &= intake->outer[nth];
        }
    }
}

static void visit_crossbars(Shard *shard, void (*visit)(Station)) {
    for (uint32_t i = 0; i < shard->ordered.strip_count; i++)
        for (int bundle = 0; shard->strips[i] && bundle < BUNDLES; bundle++)
            if (shard->strips[i]->crossbars[bundle])
                visit((Station){shard, shard->strips[i],
                                .crossbar = shard->strips[i]->crossbars[bundle]});
}

// Before the first run, a core may have set any circuit.
static void open_restored(Shard *shard) {
    for (size_t tile = 0; tile < tile_index(shard, 0, shard->bottom); tile++)
        FOR_EACH_BIT (color, shard->routers[tile] ? shard->routers[tile]->stepped : 0)
            if (shard->routers[tile]->circuits[color]) crossbar_at(shard, tile, (int)color);
    visit_crossbars(shard, open_crossbar);
}

void crossbars_open(Shard *shard) {
    if (!shard->has_run && shard->machine->stepped_colors) open_restored(shard);
    shard->routed = MAX(shard->routed, shard->machine->now);
    for (guint i = 0; i < shard->inner_links->len; i++) {
        const Channel *channel = shard->inner_links->pdata[i];
        if (channel->slots.ring->count) take_wavelets(shard, channel);
    }
    shard->has_run = true;
}

void crossbars_close(Shard *shard) { visit_crossbars(shard, close_crossbar); }

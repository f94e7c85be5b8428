#include "runtime/machine/store/tiles.h"

#include "runtime/machine/fabric/router.h"

enum { ALL_PORTS = (1 << PORT_COUNT) - 1, ALL_COLORS = (1 << COLOR_COUNT) - 1 };

// A tile's record has those parts in which it differs from one that has finished.
enum {
    PART_THREADS,
    PART_REGISTERS,
    PART_QUEUES,
    PART_CIRCUITS,
    PART_STREAMS,
    PART_BUFFERS,
    PARTS
};

void code_run_state(Codec *codec, RunState *state, uint32_t format) {
    if (format == FIRST_IMAGE_VERSION) codec_number(codec, 0, 1); // its timing
    CODE(codec, state->cycles, INT64_MAX / 2);
    CODE(codec, state->last_instruction, state->cycles);
    CODE(codec, state->last_wavelet, state->cycles);
    if (format != FIRST_IMAGE_VERSION) CODE(codec, state->landing, RAMP_UP_CYCLES);
    // The rest is the host's.
    size_t size = codec->in.left;
    headroom_require(state->host_record ? 2 * g_bytes_get_size(state->host_record) : size);
    if (size) state->host_record = g_bytes_new(cursor_take(&codec->in, size), size);
    if (codec_reads(codec) || !state->host_record) return;
    g_byte_array_append(codec->out, g_bytes_get_data(state->host_record, NULL),
                        g_bytes_get_size(state->host_record));
}

// Routers

static const Program *program_of(const Router *router) {
    return router->seat.gang ? router->seat.gang->program : NULL;
}

static bool queues_have_changed(const Router *router) {
    const Program *program = program_of(router);
    for (int queue = 0; program && queue < FABRIC_QUEUES; queue++)
        if (router->input_words[2 * queue] != queue_word_at_reset(program, false, 2 * queue) ||
            router->input_words[2 * queue + 1] ||
            router->output_words[queue] != queue_word_at_reset(program, true, queue) ||
            router->filter_counts[queue] != program->object->inputs[queue].filter.start)
            return true;
    return false;
}

void code_queue(Codec *codec, Router *router, int queue, const Program *program) {
    uint16_t *words[] = {&router->input_words[2 * queue], &router->input_words[2 * queue + 1],
                         &router->output_words[queue]};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        uint16_t before = *words[i];
        CODE(codec, *words[i], UINT16_MAX);
        codec->invalid |= *words[i] != before && !(program && program->configures);
    }
    CODE(codec, router->filter_counts[queue], UINT16_MAX);
}

static bool is_rerouted(const Circuit *circuit, const Route *painted) {
    return memcmp(&circuit->route, painted, sizeof *painted) != 0;
}

static uint32_t changed_circuits(const Router *router) {
    static const uint8_t none[PORT_COUNT];
    uint32_t colors = 0;
    for (int color = 0; color < COLOR_COUNT; color++) {
        const Circuit *circuit = router->circuits[color];
        const Route *painted = &router->type->routes[color];
        if (circuit && (is_rerouted(circuit, painted) || circuit->position != painted->start ||
                        circuit->next_input || circuit->suspended || circuit->strays ||
                        circuit->messages.owned ||
                        memcmp(circuit->messages.next_input, none, sizeof none) != 0))
            colors |= 1U << color;
    }
    return colors;
}

void code_rule(Codec *codec, Rule *rule) {
    CODE(codec, rule->inputs, ALL_PORTS);
    CODE(codec, rule->outputs, ALL_PORTS);
    CODE(codec, rule->swap, 1);
}

void install_circuit(RowCodec *row, int color, const Circuit *stored) {
    Router *router = shard_router(row->shard, row->x, row->y);
    const Program *program = program_of(router);
    Messages messages = stored->messages;
    bool sound =
        stored->position < MAX(stored->route.positions, 1) &&
        ((program && program->configures) || !is_rerouted(stored, &router->type->routes[color]));
    for (Port port = 0; port < PORT_COUNT; port++) {
        if (!messages.left[port]) continue;
        sound &= !(messages.owned >> messages.bound_for[port] & 1);
        messages.owned |= 1 << messages.bound_for[port];
    }
    row->codec.invalid |= !sound;
    if (codec_failed(&row->codec)) return;
    Circuit *circuit = router_circuit(row->shard, router, color);
    circuit->route = stored->route;
    circuit->position = stored->position;
    circuit->next_input = stored->next_input;
    circuit->suspended = stored->suspended;
    circuit->strays = stored->strays;
    circuit->messages = messages;
}

static void code_circuit(RowCodec *row, const Router *router, int color) {
    Codec *codec = &row->codec;
    const Route *painted = &router->type->routes[color];
    Circuit circuit = codec_reads(codec) ? (Circuit){.route = *painted} : *router->circuits[color];
    if (codec_number(codec, is_rerouted(&circuit, painted), 1)) {
        CODE(codec, circuit.route.positions, SWITCH_POSITIONS);
        CODE(codec, circuit.route.pop, POP_ON_ADVANCE_OR_NOP);
        CODE(codec, circuit.route.ring, 1);
        for (int position = 0; position < SWITCH_POSITIONS; position++)
            code_rule(codec, &circuit.route.rules[position]);
    }
    CODE(codec, circuit.position, SWITCH_POSITIONS - 1);
    CODE(codec, circuit.next_input, PORT_C);
    CODE(codec, circuit.suspended, 1);
    CODE(codec, circuit.strays, UINT64_MAX);
    for (Port port = 0; router->type->message_colors >> color & 1 && port < PORT_COUNT; port++) {
        CODE(codec, circuit.messages.next_input[port], PORT_C);
        if (CODE(codec, circuit.messages.left[port], UINT8_MAX))
            CODE(codec, circuit.messages.bound_for[port], PORT_C);
    }
    if (codec_reads(codec)) install_circuit(row, color, &circuit);
}

// Host streams

static const Feed *waiting_feed(const RowCodec *row, Port port, int color) {
    const Feed *feed = g_hash_table_lookup(
        row->shard->feeds, channel_key_bits((ChannelKey){row->x, row->y, port, color}));
    return feed && (feed->channel->slots.ring->count || feed_left(feed)) ? feed : NULL;
}

static uint32_t streaming_colors(const RowCodec *row, Port port) {
    uint32_t colors = 0;
    if (!faces_outwards(row->codec.machine->layout, row->x, row->y, port)) return 0;
    for (int color = 0; color < COLOR_COUNT; color++)
        if (waiting_feed(row, port, color)) colors |= 1U << color;
    return colors;
}

static bool has_streams(const RowCodec *row) {
    uint32_t colors = 0;
    for (Port port = 0; g_hash_table_size(row->shard->feeds) && port < PORT_C; port++)
        colors |= streaming_colors(row, port);
    return colors;
}

// Its wavelets enter one a cycle, so only the first one's arrival can matter.
static void code_stream(RowCodec *row, Port port, int color) {
    Codec *codec = &row->codec;
    g_autoptr(GArray) wavelets = g_array_new(false, false, sizeof(uint32_t));
    FREE_IF_OUT_OF_MEMORY(wavelets, g_array_unref);
    const Feed *feed = waiting_feed(row, port, color);
    Time now = codec->machine->now, arrival = 0;
    if (feed) {
        Slots slots = feed->channel->slots;
        for (int i = 0; i < slots.ring->count; i++)
            g_array_append_vals(wavelets, slot_data(slots, ring_index(*slots.ring, i)), 1);
        large_array_append(wavelets, (uint32_t *)feed->wavelets->data + feed->next,
                           feed_left(feed));
        arrival = wavelets->len > feed_left(feed) ? slots_front(slots) : feed->arrival;
    }
    bool fresh = codec_number(codec, arrival > now, 1);
    guint count = codec_number(codec, wavelets->len, codec->in.left);
    // Whether they are being read or written, their array may double.
    headroom_require(2 * (uint64_t)count * (sizeof(uint32_t) + 1));
    g_array_set_size(wavelets, count);
    for (guint i = 0; i < wavelets->len; i++)
        CODE(codec, g_array_index(wavelets, uint32_t, i), UINT32_MAX);
    if (codec_reads(codec))
        feed_add(row->shard, (ChannelKey){row->x, row->y, port, color}, (uint32_t *)wavelets->data,
                 wavelets->len, now + fresh);
}

static void code_streams(RowCodec *row) {
    for (Port port = 0; port < PORT_C; port++)
        if (faces_outwards(row->codec.machine->layout, row->x, row->y, port))
            FOR_EACH_BIT (color, codec_number(&row->codec, streaming_colors(row, port), ALL_COLORS))
                code_stream(row, port, (int)color);
}

// Buffers

bool buffer_exists(const Machine *machine, ChannelKey buffer) {
    if (buffer.end != END_QUEUE) return layout_holds(machine->layout, writer_of(buffer));
    const Program *program = type_program(machine, layout_at(machine->layout, buffer.x, buffer.y));
    return program && is_fabric_queue(buffer.number) && program->object->inputs[buffer.number].name;
}

static bool may_hold(const RowCodec *row, const Held *wavelet) {
    const Machine *machine = row->codec.machine;
    ChannelKey buffer = wavelet->buffer;
    const Program *program = type_program(machine, layout_at(machine->layout, buffer.x, buffer.y));
    uint32_t colors = UINT32_MAX;
    if (wavelet->stamp & STAMP_CONTROL) colors = machine->control_colors;
    if (wavelet->stamp & STAMP_FLIP)
        colors = buffer.end == PORT_C && program ? program->flip_colors : 0;
    if (colors && program && program->configures) colors = UINT32_MAX;
    return colors >> buffer.number & 1 &&
           (wavelet->stamp & ~STAMP_KIND) < machine->now + path_start(machine, buffer).latency;
}

void install_wavelets(RowCodec *row, const Held *wavelets, int count) {
    if (codec_failed(&row->codec) || !count) return;
    Held placed = *wavelets;
    row->codec.invalid = !buffer_exists(row->codec.machine, placed.buffer) ||
                         !find_channel(row->codec.machine, row->starts, &placed);
    for (int i = 0; i < count && !row->codec.invalid; i++) {
        placed.stamp = wavelets[i].stamp;
        placed.data = wavelets[i].data;
        row->codec.invalid = !may_hold(row, &wavelets[i]);
        sorter_add(row->sorter, row->shard, writer_of(placed.buffer).y, placed);
    }
}

// Whether a transfer that began before this wavelet arrived has yet to take it, and so has slept.
static bool is_awaited(const PeRecord *pe, const Held *wavelet) {
    FOR_EACH_BIT (slot, pe && wavelet->buffer.end == END_QUEUE ? pe->transferring : 0) {
        const ThreadRecord *thread = &pe->threads[slot];
        if (thread->transfer.plan.input == wavelet->buffer.number && !thread->transfer.done &&
            thread->clock < wavelet->stamp)
            return true;
    }
    return false;
}

static Time arrival_to_keep(const Machine *machine, const PeRecord *pe, const Held *wavelet,
                            int ahead) {
    Time now = machine->now, arrival = wavelet->stamp & ~STAMP_KIND;
    if (!ahead && is_awaited(pe, wavelet))
        arrival = MAX(arrival + HISTORY, now) - HISTORY;
    else if (arrival <= forgettable_until(wavelet->buffer, ahead, now))
        return 0;
    // Only an observer can stop a run after something later than `now` was sent.
    return MIN(arrival, now + path_start(machine, wavelet->buffer).latency - 1);
}

static bool has_wavelets(const RowCodec *row) {
    return row->held_count && row->held->buffer.x == row->x;
}

// False, for a count of 0, when the tile has no more.
static bool code_buffer(RowCodec *row, const PeRecord *pe) {
    Codec *codec = &row->codec;
    Held wavelets[RAMP_UP_CAPACITY] = {0};
    int count = has_wavelets(row) ? buffer_run(row->held, row->held_count) : 0;
    ChannelKey buffer = count ? row->held->buffer : (ChannelKey){.x = row->x, .y = row->y};
    if (!CODE(codec, count, G_N_ELEMENTS(wavelets))) return false;
    CODE(codec, buffer.end, END_QUEUE);
    CODE(codec, buffer.number, COLOR_COUNT - 1);
    for (int i = 0; i < count; i++) {
        Held wavelet = codec_reads(codec) ? (Held){0} : *row->held++;
        Time arrival = arrival_to_keep(codec->machine, pe, &wavelet, i), kind = 0;
        code_time(codec, &arrival);
        if (buffer.end <= PORT_C)
            kind = codec_number(codec, wavelet.stamp >> KIND_SHIFT, WAVELET_CONTROL) << KIND_SHIFT;
        CODE(codec, wavelet.data, UINT32_MAX);
        wavelets[i] = (Held){.buffer = buffer, .stamp = arrival | kind, .data = wavelet.data};
    }
    if (codec_reads(codec))
        install_wavelets(row, wavelets, count);
    else
        row->held_count -= count;
    return !codec_failed(codec);
}

static bool has_registers(Seat seat) {
    const Registers *registers = seat.gang->extras ? seat.gang->extras[seat.lane].registers : NULL;
    return registers &&
           (registers->counter_since || registers->counter || registers->latched ||
            registers->counter_control || registers->float_control || registers->plain);
}

void code_tile(RowCodec *row) {
    Codec *codec = &row->codec;
    Seat seat = seat_at(row->shard, row->x, row->y);
    Router *router = router_at(row->shard, row->x, row->y);
    PeRecord pe;
    uint32_t parts = 0, colors = router ? changed_circuits(router) : 0;
    if (!codec_reads(codec)) {
        parts = (seat.gang && pe_record_take(&pe, seat)) << PART_THREADS |
                (seat.gang && has_registers(seat)) << PART_REGISTERS |
                (router && queues_have_changed(router)) << PART_QUEUES |
                (colors != 0) << PART_CIRCUITS | has_streams(row) << PART_STREAMS |
                has_wavelets(row) << PART_BUFFERS;
        if (!parts) return;
        codec_number(codec, row->x, 0);
    }
    CODE(codec, parts, (1 << PARTS) - 1);
    codec->invalid |= !seat.gang && parts % (1 << PART_CIRCUITS);
    if (codec_failed(codec)) return;
    if (parts >> PART_THREADS & 1) {
        if (codec_reads(codec)) pe_record_init(&pe, seat.gang->program);
        code_threads(codec, &pe, seat);
        if (codec_reads(codec) && !codec_failed(codec))
            codec->invalid = !pe_record_install(&pe, seat);
    }
    if (parts >> PART_REGISTERS & 1) code_registers(codec, seat);
    if (parts & (1 << PART_QUEUES | 1 << PART_CIRCUITS))
        router = shard_router(row->shard, row->x, row->y);
    for (int queue = 0; parts >> PART_QUEUES & 1 && queue < FABRIC_QUEUES; queue++)
        code_queue(codec, router, queue, seat.gang->program);
    if (parts >> PART_CIRCUITS & 1)
        FOR_EACH_BIT (color, codec_number(codec, colors, ALL_COLORS))
            code_circuit(row, router, (int)color);
    if (parts >> PART_STREAMS & 1) code_streams(row);
    while (parts >> PART_BUFFERS & 1 && code_buffer(row, parts >> PART_THREADS & 1 ? &pe : NULL)) {
    }
}

// The records of the machine as a whole, of routers and of channels.
#include "runtime/machine/store/codec.h"

#include "lib/bytes.h"
#include "runtime/machine/ending/census.h"
#include "runtime/machine/fabric/wiring.h"
#include "runtime/machine/schedule/border.h"

enum { ALL_PORTS = (1 << PORT_COUNT) - 1, LONGEST_DELAY = 1 << 28 };

uint64_t codec_number(Codec *codec, uint64_t value, uint64_t most) {
    if (!codec_reads(codec)) {
        bytes_put_leb128(codec->out, value);
        return value;
    }
    value = cursor_leb128(&codec->in);
    if (value <= most && !codec->in.overran) return value;
    codec->invalid = true;
    return 0;
}

void code_run_state(Codec *codec, Machine *machine) {
    CODE(codec, machine->options.timing, TIMING_EXACT);
    CODE(codec, machine->now, NEVER / 2);
    CODE(codec, machine->outcome.last_instruction, machine->now);
    CODE(codec, machine->outcome.last_wavelet, machine->now);
    // The rest is the host's.
    size_t size = codec->in.left;
    if (size) machine->host_record = g_bytes_new(cursor_take(&codec->in, size), size);
    if (codec_reads(codec) || !machine->host_record) return;
    g_byte_array_append(codec->out, g_bytes_get_data(machine->host_record, NULL),
                        g_bytes_get_size(machine->host_record));
}

// A freed slot's stamp matters only if a writer may still be waiting for that cycle.
static Time stamp_to_keep(const Machine *machine, const Channel *channel, uint32_t nth) {
    Time stamp = channel_slot(channel, nth)->stamp;
    return nth < channel->count || stamp >= machine->now ? stamp : 0;
}

static bool channel_has_state(const Machine *machine, const Channel *channel) {
    return channel->count || stamp_to_keep(machine, channel, channel->capacity - 1) ||
           (key_is_fifo(channel->key) && channel->head);
}

static bool path_is_sound(Shard *shard, const Tile *tile, const Path *path) {
    ChannelKey key = path->key;
    const Program *program = tile->program;
    if (!layout_holds(shard->machine->layout, (Place){path->from_x, path->from_y}) ||
        !path->capacity || !path->latency || !path->credit)
        return false;
    if (key.end == END_QUEUE &&
        (!program || key.number >= QUEUE_COUNT || program->input_ends[key.number] == NO_PLACE))
        return false;
    if (key_is_fifo(key) &&
        (path->capacity != program->object->fifos[key.number - FABRIC_QUEUES].length ||
         path->from_x != tile->x || path->from_y != tile->y))
        return false;
    return !channel_find(shard, key);
}

static Channel *code_path(Codec *codec, Shard *shard, Tile *tile, Channel *channel) {
    Path path = channel ? channel_path(channel) : (Path){.key = {.x = tile->x, .y = tile->y}};
    CODE(codec, path.key.end, END_QUEUE);
    CODE(codec, path.key.number, COLOR_COUNT - 1);
    CODE(codec, path.from_x, MAX_MESH_SIDE);
    CODE(codec, path.from_y, MAX_MESH_SIDE);
    CODE(codec, path.capacity, MIN(MAX_CHANNEL_CAPACITY, codec->in.left));
    CODE(codec, path.latency, LONGEST_DELAY);
    CODE(codec, path.credit, LONGEST_DELAY);
    CODE(codec, path.folded, 1);
    if (channel) return channel;
    codec->invalid |= codec_failed(codec) || !path_is_sound(shard, tile, &path);
    return codec->invalid ? NULL : channel_new(shard, &path);
}

// `channel` is NULL when reading.
static void code_channel(Codec *codec, Shard *shard, Tile *tile, Channel *channel) {
    channel = code_path(codec, shard, tile, channel);
    if (!channel) return;
    // Where a ring starts shows only in a FIFO's array.
    uint32_t first = key_is_fifo(channel->key) ? channel->head / sizeof(Slot) : 0;
    CODE(codec, first, channel->capacity - 1);
    CODE(codec, channel->count, channel->capacity);
    if (codec_reads(codec)) channel_arrange(channel, first * sizeof(Slot), channel->count);
    for (uint32_t nth = 0; nth < channel->capacity; nth++) {
        Slot *slot = channel_slot(channel, nth);
        Time stamp = stamp_to_keep(shard->machine, channel, nth);
        Time cycle = codec_number(codec, stamp & ~STAMP_KIND, NEVER - 1), kind = 0;
        if (nth < channel->count) {
            kind = codec_number(codec, stamp >> 62, channel->key.end == END_QUEUE ? 0 : 2) << 62;
            CODE(codec, slot->data, UINT32_MAX);
        }
        if (codec_reads(codec)) slot->stamp = cycle | kind;
    }
    if (!codec_reads(codec)) return;
    channel_notify(shard, &channel->reader);
    if (!channel->remote_writer) return;
    channel->writer.border->restored = true;
    channel_notify(shard, &channel->writer);
}

static void code_channels(Codec *codec, Shard *shard, Tile *tile) {
    Channel *channels[CHANNEL_PLACES] = {0};
    int count = 0;
    if (!codec_reads(codec))
        for (int i = 0, all = tile_channels(shard, tile, channels); i < all; i++)
            if (channel_has_state(shard->machine, channels[i])) channels[count++] = channels[i];
    CODE(codec, count, CHANNEL_PLACES);
    for (int i = 0; i < count && !codec_failed(codec); i++)
        code_channel(codec, shard, tile, channels[i]);
}

static bool has_passed_messages(const Lane *lane) {
    Time latest = 0;
    for (Port port = 0; lane->messages && port < PORT_COUNT; port++)
        latest |= lane->messages->pumps[port].clock;
    return latest;
}

// Routers and lanes are made at moments that depend on the host, so only those used are stored.
static uint32_t used_colors(const Tile *tile) {
    uint32_t colors = 0;
    for (int color = 0; tile->router && color < COLOR_COUNT; color++) {
        const Lane *lane = tile->router->lanes[color];
        if (lane && (lane->pump.clock || has_passed_messages(lane)))
            colors |= 1U << color | lane->paired << (color ^ 1);
    }
    return colors;
}

static bool router_is_used(const Tile *tile) {
    return tile->router && ((tile->program && tile->program->configures) || used_colors(tile));
}

static void code_lane(Codec *codec, Shard *shard, Lane *lane) {
    Route *route = &lane->route;
    CODE(codec, route->positions, SWITCH_POSITIONS);
    CODE(codec, route->pop, POP_ON_ADVANCE_OR_NOP);
    CODE(codec, route->ring, 1);
    CODE(codec, lane->paired, 1);
    for (int position = 0; position < SWITCH_POSITIONS; position++) {
        CODE(codec, route->rules[position].inputs, ALL_PORTS);
        CODE(codec, route->rules[position].outputs, ALL_PORTS);
        CODE(codec, route->rules[position].swap, lane->paired);
    }
    CODE(codec, lane->position, MAX(route->positions, 1) - 1);
    CODE(codec, lane->suspended, 1);
    CODE(codec, lane->severed, ALL_PORTS);
    CODE(codec, lane->pump.clock, NEVER - 1);
    CODE(codec, lane->strays, UINT64_MAX);
    if (!codec_number(codec, has_passed_messages(lane), 1)) return;
    Messages *messages = lane_messages(shard, lane);
    for (Port port = 0; port < PORT_COUNT; port++) {
        CODE(codec, messages->pumps[port].left, UINT8_MAX);
        CODE(codec, messages->bound_for[port], PORT_C);
        if (messages->pumps[port].left) messages->last_input[messages->bound_for[port]] = port;
        CODE(codec, messages->pumps[port].clock, NEVER - 1);
        CODE(codec, messages->output_free[port], NEVER - 1);
    }
}

static void code_router(Codec *codec, Shard *shard, Tile *tile) {
    if (!codec_number(codec, router_is_used(tile), 1)) return;
    Router *router = tile_router(shard, tile);
    for (Port port = 0; port < PORT_COUNT; port++) CODE(codec, router->link_free[port], NEVER - 1);
    for (int queue = 0; queue < FABRIC_QUEUES; queue++) {
        CODE(codec, router->input_words[2 * queue], UINT16_MAX);
        CODE(codec, router->input_words[2 * queue + 1], UINT16_MAX);
        CODE(codec, router->output_words[queue], UINT16_MAX);
        CODE(codec, router->filter_counts[queue], UINT16_MAX);
    }
    uint32_t colors = used_colors(tile);
    CODE(codec, colors, (1 << COLOR_COUNT) - 1);
    FOR_EACH_BIT (color, colors) code_lane(codec, shard, tile_lane(shard, tile, color));
    FOR_EACH_BIT (color, colors)
        codec->invalid |= router->lanes[color]->paired && !(colors >> (color ^ 1) & 1);
    if (codec_reads(codec) && colors) tile_wake(shard, tile, (Actors)colors << FIRST_LANE);
}

// Whether a thread may yet run.
static bool threads_have_state(const Tile *tile) {
    return tile->program && (tile->live || tile->program->object->tasks[TEARDOWN_TASK].name);
}

bool tile_has_state(const Shard *shard, const Tile *tile) {
    if (router_is_used(tile) || tile->registers || threads_have_state(tile)) return true;
    Channel *channels[CHANNEL_PLACES];
    for (int i = tile_channels(shard, tile, channels); i--;)
        if (channel_has_state(shard->machine, channels[i])) return true;
    return false;
}

void code_tile(Codec *codec, Shard *shard, Tile *tile) {
    bool programmed = tile->program != NULL;
    if (codec_number(codec, threads_have_state(tile), programmed)) code_threads(codec, shard, tile);
    if (codec_number(codec, tile->registers != NULL, programmed))
        code_registers(codec, shard, tile);
    code_router(codec, shard, tile);
    if (!codec_failed(codec)) code_channels(codec, shard, tile);
}

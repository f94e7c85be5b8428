// Buffers, and what a router does in one cycle.
#include "tests/machine/reference/tile.h"

enum { UNREAD_CAPACITY = 4, ARBITER_BITS = 5 };

const Wavelet *ref_buffer_front(const Tile *tile, const Buffer *buffer) {
    const Wavelet *front = buffer->wavelets.head ? buffer->wavelets.head->data : NULL;
    return front && front->arrival <= now(tile) && buffer->next_take <= now(tile) ? front : NULL;
}

bool ref_buffer_has_room(const Tile *tile, const Buffer *buffer, int capacity) {
    return (int)buffer->wavelets.length + (buffer->next_take > now(tile)) < capacity;
}

void ref_buffer_put(const Tile *tile, Buffer *buffer, Wavelet wavelet, int latency) {
    wavelet.arrival = now(tile) + latency;
    g_queue_push_tail(&buffer->wavelets, g_memdup2(&wavelet, sizeof wavelet));
    run_lasts_until(tile, wavelet.arrival + 1);
}

Wavelet ref_buffer_take(const Tile *tile, Buffer *buffer) {
    g_autofree Wavelet *front = g_queue_pop_head(&buffer->wavelets);
    buffer->next_take = now(tile) + 1;
    run_lasts_until(tile, now(tile) + 1);
    return *front;
}

static Wavelet take_input(Tile *tile, Buffer *input) {
    tile->waiting--;
    return ref_buffer_take(tile, input);
}

static bool flip_is_first(const Tile *tile, const Buffer *buffer) {
    return ref_buffer_front(tile, buffer) && ref_buffer_front(tile, buffer)->kind == KIND_FLIP;
}

// Outputs

// The lowest declared input queue with this color, or NONE.
static int queue_for(const Tile *tile, int color) {
    for (int queue = 0; tile->object && queue < FABRIC_QUEUES; queue++)
        if (tile->object->inputs[queue].name && ref_queue_color_now(tile, queue, false) == color)
            return queue;
    return NONE;
}

static Port facing(Port port) { return port ^ 1; }

static bool can_send(const Tile *tile, int color, Port port) {
    if (port != PORT_C) {
        const Tile *next = tile->neighbours[port];
        return tile->link_free[port] <= now(tile) &&
               (!next ||
                ref_buffer_has_room(next, &next->colors[color].inputs[facing(port)], HOP_CAPACITY));
    }
    int queue = queue_for(tile, color);
    if (queue != NONE)
        return ref_buffer_has_room(tile, &tile->queues[queue], input_queue_capacity(queue));
    return !tile->configures &&
           ref_buffer_has_room(tile, &tile->colors[color].unread, UNREAD_CAPACITY);
}

static void send_by(Tile *tile, int color, Port port, Wavelet wavelet) {
    if (port == PORT_C) {
        int queue = queue_for(tile, color);
        ref_buffer_put(tile, queue == NONE ? &tile->colors[color].unread : &tile->queues[queue],
                       wavelet, RAMP_DOWN_CYCLES);
        return;
    }
    Tile *next = tile->neighbours[port];
    tile->link_free[port] = now(tile) + 1;
    if (next) {
        ref_buffer_put(next, &next->colors[color].inputs[facing(port)], wavelet, HOP_CYCLES);
        next->waiting++;
    } else {
        ref_buffer_put(tile, &tile->colors[color].outside[port], wavelet, 0);
    }
}

// Routes. A control wavelet holds a string of 3-bit commands: bits 29:22, then bits 15:0.

enum { NO_OPERATION, ADVANCE, RESET, TEARDOWN, HIDDEN, COMMAND_SHIFT = 22 };

static Rule rule_of(const Color *color) {
    return color->suspended ? (Rule){0} : color->route.rules[color->position];
}

// Returns whether the switch has moved.
static bool advance(Color *color) {
    int before = color->position;
    if (color->position + 1 < color->route.positions)
        color->position++;
    else if (color->route.ring)
        color->position = 0;
    return color->position != before;
}

// Carries out the first command, and returns the wavelet's data as it goes on.
static uint32_t obey(Tile *tile, Color *color, uint32_t data) {
    int command = data >> COMMAND_SHIFT & 3;
    PopMode mode = color->route.pop;
    bool moved = command == ADVANCE && advance(color);
    if (command == RESET) color->position = 0;
    if (command == TEARDOWN) color->suspended = true;
    if (command == TEARDOWN && tile->object && tile->object->tasks[TEARDOWN_TASK].name)
        ref_activate(tile, &tile->threads[TEARDOWN_TASK], now(tile) + 1);
    bool pops = mode == POP_ALWAYS || (mode != POP_NEVER && moved) ||
                (mode == POP_ON_ADVANCE_OR_NOP && command == NO_OPERATION);
    if (!pops) return data;
    uint32_t commands = (data >> COMMAND_SHIFT & 0xff) | (data & 0xffff) << 8 | HIDDEN << 24;
    return (data & 0xc03f0000) | (commands >> 3 & 0xff) << COMMAND_SHIFT | commands >> 11;
}

static bool is_hidden(Wavelet wavelet) {
    return wavelet.kind == KIND_CONTROL && wavelet.data >> COMMAND_SHIFT & HIDDEN;
}

// The queue whose filter sees this wavelet, or NONE.
static int filtered_queue(const Tile *tile, int color, Wavelet wavelet) {
    if (!(rule_of(&tile->colors[color]).outputs >> PORT_C & 1) || is_hidden(wavelet)) return NONE;
    int queue = queue_for(tile, color);
    return queue != NONE && tile->object->inputs[queue].filter.name ? queue : NONE;
}

static unsigned outputs_for(const Tile *tile, int color, Wavelet wavelet) {
    int queue = filtered_queue(tile, color, wavelet);
    bool kept_out =
        is_hidden(wavelet) ||
        (queue != NONE && tile->filter_counts[queue] > tile->object->inputs[queue].filter.max_pass);
    return rule_of(&tile->colors[color]).outputs & ~(kept_out << PORT_C);
}

static bool can_forward(const Tile *tile, int color, Wavelet wavelet) {
    unsigned outputs = outputs_for(tile, color, wavelet);
    for (Port port = 0; port < PORT_COUNT; port++)
        if (outputs >> port & 1 && !can_send(tile, color, port)) return false;
    return true;
}

// A control wavelet leaves by the position that it found.
static void forward(Tile *tile, int color, Wavelet wavelet) {
    unsigned outputs = outputs_for(tile, color, wavelet);
    int queue = filtered_queue(tile, color, wavelet);
    if (queue != NONE && tile->filter_counts[queue]++ >= tile->object->inputs[queue].filter.limit)
        tile->filter_counts[queue] = 0;
    if (wavelet.kind == KIND_CONTROL) wavelet.data = obey(tile, &tile->colors[color], wavelet.data);
    for (Port port = 0; port < PORT_COUNT; port++)
        if (outputs >> port & 1) send_by(tile, color, port, wavelet);
    tile->colors[color].next_act = now(tile) + 1;
}

static void step_route(Tile *tile, int number) {
    Color *color = &tile->colors[number], *partner = &tile->colors[number ^ 1];
    if (color->suspended || color->next_act > now(tile)) return;
    if (flip_is_first(tile, &color->inputs[PORT_C])) {
        take_input(tile, &color->inputs[PORT_C]);
        advance(color);
        color->next_act = now(tile) + 1;
        return;
    }
    Rule rule = rule_of(color), other = rule_of(partner);
    for (int i = 0; rule.inputs && i < PORT_COUNT; i++) {
        Port port = (color->next_input + i) % PORT_COUNT;
        Buffer *input = &(rule.swap ? partner : color)->inputs[port];
        const Wavelet *front = ref_buffer_front(tile, input);
        if (!(rule.inputs >> port & 1) || !front || front->kind == KIND_FLIP) continue;

        // The choice is made: if this wavelet cannot go, no other does.
        bool shared = other.swap != rule.swap && other.inputs >> port & 1;
        if (!can_forward(tile, number, *front)) return;
        if (shared && (partner->next_act > now(tile) || !can_forward(tile, number ^ 1, *front)))
            return;
        Wavelet wavelet = take_input(tile, input);
        forward(tile, number, wavelet);
        if (shared) forward(tile, number ^ 1, wavelet);
        if (rule.inputs != 1 << port) color->next_input = (port + 1) % PORT_COUNT;
        return;
    }
}

// Messages. A header has x in bits 31:20, y in bits 19:8, and its payload's length in bits 5:0.

static Port port_towards(const Tile *tile, uint32_t header) {
    uint32_t x = header >> 20, y = header >> 8 & 0xfff;
    if (x != tile->x) return x < tile->x ? PORT_L : PORT_R;
    if (y != tile->y) return y < tile->y ? PORT_D : PORT_U;
    return PORT_C;
}

static bool is_within_message(const Color *color, Port input) {
    for (Port output = 0; output < PORT_COUNT; output++)
        if (color->messages[output].left && color->messages[output].owner == input) return true;
    return false;
}

// The input whose front wavelet is next for this output, or PORT_COUNT.
static Port next_for_output(const Tile *tile, const Color *color, Port output) {
    for (int i = 0; i < PORT_COUNT; i++) {
        Port input = (color->messages[output].next_input + i) % PORT_COUNT;
        const Wavelet *front = ref_buffer_front(tile, &color->inputs[input]);
        if (front && (color->messages[output].left ? input == color->messages[output].owner
                                                   : !is_within_message(color, input) &&
                                                         port_towards(tile, front->data) == output))
            return input;
    }
    return PORT_COUNT;
}

static void step_messages(Tile *tile, int number) {
    Color *color = &tile->colors[number];
    if (flip_is_first(tile, &color->inputs[PORT_C])) take_input(tile, &color->inputs[PORT_C]);
    for (Port output = 0; output < PORT_COUNT; output++) {
        Port input = next_for_output(tile, color, output);
        if (input == PORT_COUNT || !can_send(tile, number, output)) continue;
        uint32_t data = take_input(tile, &color->inputs[input]).data;
        send_by(tile, number, output, (Wavelet){.data = data});
        if (color->messages[output].left--) continue;
        color->messages[output].left = (int)(data & 0x3f);
        color->messages[output].owner = input;
        color->messages[output].next_input = (input + 1) % PORT_COUNT;
    }
}

// Colors get their chance from a tree of two-way arbiters that alternate: in increasing order of
// `color XOR cycle`, read with its five bits reversed.
void ref_step_router(Tile *tile) {
    for (int turn = 0; tile->waiting && turn < 1 << ARBITER_BITS; turn++) {
        int reversed = (turn & 1) << 4 | (turn & 2) << 2 | (turn & 4) | (turn & 8) >> 2 | turn >> 4;
        int color = (int)((reversed ^ now(tile)) % (1 << ARBITER_BITS));
        if (color >= COLOR_COUNT) continue;
        (tile->type->message_colors >> color & 1 ? step_messages : step_route)(tile, color);
    }
}

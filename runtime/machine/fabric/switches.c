// What a router does for one wavelet at a time: switches, teardown and filters.
#include "runtime/machine/fabric/router.h"

// A control wavelet holds a string of 3-bit commands: bits 29:22, then bits 15:0.
typedef enum SwitchCommand {
    COMMAND_NOP,
    COMMAND_ADVANCE,
    COMMAND_RESET,
    COMMAND_TEARDOWN
} SwitchCommand;
enum { COMMANDS_SHIFT = 22, COMMAND_HIDDEN = 4 };

static bool is_hidden(uint32_t data, bool control) {
    return control && data >> COMMANDS_SHIFT & COMMAND_HIDDEN;
}

static uint32_t pop_command(uint32_t data) {
    uint32_t string = (data >> COMMANDS_SHIFT & 0xff) | (data & 0xffff) << 8;
    string = string >> 3 | COMMAND_HIDDEN << 21;
    return (data & 0xc03f0000) | (string & 0xff) << COMMANDS_SHIFT | string >> 8;
}

// Returns whether it moved.
static bool advance_switch(Circuit *circuit) {
    uint8_t before = circuit->position;
    if (before + 1 < circuit->route.positions)
        circuit->position++;
    else if (circuit->route.ring)
        circuit->position = 0;
    return circuit->position != before;
}

static void tear_down(Router *router, Circuit *circuit, Time now) {
    circuit->suspended = true;
    Gang *gang = router->seat.gang;
    if (!gang || gang->program->slot_of[TEARDOWN_TASK] == NO_SLOT) return;
    Pe *pe = pe_order(gang, router->seat.lane);
    gang->shard->mistaken |= pe->reached >= now ? PRESUME_NO_TEARDOWN : 0;
    task_activate(pe, gang->program->slot_of[TEARDOWN_TASK], now + 1, false);
}

// Returns the wavelet's data as it goes on.
static uint32_t obey(Router *router, Circuit *circuit, uint32_t data, Time now) {
    SwitchCommand command = data >> COMMANDS_SHIFT & 3;
    PopMode mode = circuit->route.pop;
    bool advanced = command == COMMAND_ADVANCE && advance_switch(circuit);
    if (command == COMMAND_RESET) circuit->position = 0;
    if (command == COMMAND_TEARDOWN) tear_down(router, circuit, now);
    bool pops = mode == POP_ALWAYS || (mode != POP_NEVER && advanced) ||
                (mode == POP_ON_ADVANCE_OR_NOP && command == COMMAND_NOP);
    return pops ? pop_command(data) : data;
}

static const Filter *filter_of(const Router *router, const Circuit *circuit) {
    return &router->seat.gang->program->object->inputs[circuit->filtered].filter;
}

bool keeps_out(const Router *router, int color, uint32_t data, bool control) {
    const Circuit *circuit = router->circuits[color];
    return is_hidden(data, control) ||
           (circuit->filtered != NO_FILTER &&
            router->filter_counts[circuit->filtered] > filter_of(router, circuit)->max_pass);
}

uint32_t pass_through(Shard *shard, Router *router, int color, uint32_t data, bool control,
                      Time now) {
    Circuit *circuit = router_circuit(shard, router, color);
    if (circuit->filtered != NO_FILTER && circuit_rule(circuit).outputs >> PORT_C & 1 &&
        !is_hidden(data, control)) {
        uint16_t *count = &router->filter_counts[circuit->filtered];
        *count = *count >= filter_of(router, circuit)->limit ? 0 : *count + 1;
    }
    if (!control) return data;
    Rule before = circuit_rule(circuit);
    data = obey(router, circuit, data, now);
    Rule after = circuit_rule(circuit);
    if (circuit->suspended || memcmp(&before, &after, sizeof before) != 0)
        circuit_changed(shard, router, color, now + 1);
    return data;
}

void flip_switch(Shard *shard, Router *router, int color, Time now) {
    if (advance_switch(router_circuit(shard, router, color)))
        circuit_changed(shard, router, color, now + 1);
}

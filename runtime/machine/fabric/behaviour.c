#include "runtime/machine/fabric/behaviour.h"

unsigned takers(const TileType *type, int color, Port port) {
    unsigned swaps = 0;
    for (int swap = 0; swap < 2; swap++) {
        Rule rule = type->routes[color ^ swap].rules[0];
        swaps |= (rule.swap == swap && rule.inputs >> port & 1) << swap;
    }
    return swaps;
}

// Of the queues on a color as the kernel declares them, the lowest gets the wavelets. Or NO_QUEUE.
static int declared_queue(const Program *program, int color) {
    for (int queue = 0; program && queue < FABRIC_QUEUES; queue++)
        if (program->object->inputs[queue].name && program->object->inputs[queue].color == color)
            return queue;
    return NO_QUEUE;
}

static struct Fold find_fold(const TileType *type, const Program *program, uint32_t stepped,
                             int color, Port port) {
    unsigned swaps = takers(type, color, port);
    int taker = color ^ (swaps == 2);
    unsigned outputs = type->routes[taker].rules[0].outputs;
    if (stepped >> color & 1 || __builtin_popcount(swaps) != 1 || __builtin_popcount(outputs) != 1)
        return (struct Fold){0};
    if (outputs != 1 << PORT_C) return (struct Fold){true, taker, __builtin_ctz(outputs)};
    int queue = declared_queue(program, taker);
    return (struct Fold){queue != NO_QUEUE, queue, END_QUEUE};
}

// What all the positions of a color's route have between them.
static Rule route_span(const TileType *type, int color) {
    const Route *route = &type->routes[color];
    Rule span = {.outputs = type->message_colors >> color & 1 ? LINKS : 0};
    for (const Rule *rule = route->rules; rule < route->rules + route->positions; rule++)
        span = (Rule){span.inputs | rule->inputs, span.outputs | rule->outputs,
                      span.swap || rule->swap};
    return span;
}

// Colors that swap are stepped together.
static uint32_t with_partners(const TileType *type, uint32_t colors) {
    FOR_EACH_BIT (color, colors)
        if (route_span(type, (int)color).swap || route_span(type, (int)color ^ 1).swap)
            colors |= pair_of((int)color);
    return colors;
}

uint32_t colors_using(const TileType *type, unsigned links) {
    uint32_t users = 0;
    for (int color = 0; links && color < COLOR_COUNT; color++)
        users |= (uint32_t)((route_span(type, color).outputs & links) != 0) << color;
    return with_partners(type, users);
}

// Whether it does the same with every wavelet, and has only one place to take them from.
static bool is_fixed(const TileType *type, const Program *program, int color) {
    Rule span = route_span(type, color);
    if (type->routes[color].positions > 1 || span.inputs & (span.inputs - 1)) return false;
    if (!program || !(span.outputs >> PORT_C & 1)) return true;
    int queue = declared_queue(program, color);
    return queue == NO_QUEUE ? !program->configures : !program->object->inputs[queue].filter.name;
}

// The links that a fixed color may want when another does. A kernel that configures its router may
// turn a stepped color to any link.
static unsigned links_at_risk(const TileType *type, const Program *program, uint32_t stepped) {
    unsigned used = 0, shared = 0, fixed = 0;
    for (int color = 0; color < COLOR_COUNT; color++) {
        bool steps = stepped >> color & 1;
        unsigned links = route_span(type, color).outputs & LINKS;
        if (steps && program && program->configures) links = LINKS;
        shared |= used & links;
        used |= links;
        fixed |= steps ? 0 : links;
    }
    return shared & fixed;
}

static void find_behaviour(const Machine *machine, const TileType *type, Behaviour *behaviour) {
    const Program *program = type_program(machine, type);
    uint32_t stepped = type->message_colors | machine->control_colors;
    if (program) stepped |= program->ordered ? UINT32_MAX : program->flip_colors;
    for (int color = 0; color < COLOR_COUNT; color++)
        stepped |= !is_fixed(type, program, color) << color;
    stepped = with_partners(type, stepped & ((1U << COLOR_COUNT) - 1));
    unsigned at_risk;
    while ((at_risk = links_at_risk(type, program, stepped)) &&
           !(machine->presuming & PRESUME_FREE_LINKS))
        stepped |= colors_using(type, at_risk);

    *behaviour = (Behaviour){.stepped = stepped, .presumed = at_risk};
    for (int color = 0; color < COLOR_COUNT; color++)
        for (Port port = 0; port < PORT_COUNT; port++)
            behaviour->folds[color][port] = find_fold(type, program, stepped, color, port);
}

bool find_behaviours(Machine *machine) {
    const Layout *layout = machine->layout;
    bool presumes = false;
    machine->behaviours = g_renew(Behaviour, machine->behaviours, layout->type_count);
    for (uint32_t i = 0; i < layout->type_count; i++) {
        find_behaviour(machine, &layout->types[i], &machine->behaviours[i]);
        machine->stepped_colors |= machine->behaviours[i].stepped |
                                   colors_using(&layout->types[i], machine->behaviours[i].presumed);
        presumes |= machine->behaviours[i].presumed;
    }
    return presumes;
}

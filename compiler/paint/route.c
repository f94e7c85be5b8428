#include "compiler/paint/route.h"

bool route_swaps(const Route *route) {
    for (int i = 0; i < route->positions; i++)
        if (route->rules[i].swap) return true;
    return false;
}

static uint8_t ports_mirrored(uint8_t ports, bool in_x, bool in_y) {
    uint8_t mirrored = ports & 1 << PORT_C;
    for (Port port = 0; port < PORT_C; port++) {
        bool turns = port_dx(port) ? in_x : in_y;
        if (ports >> port & 1) mirrored |= 1 << (turns ? port_opposite(port) : port);
    }
    return mirrored;
}

static void mirror_rule(Rule *rule, bool in_x, bool in_y) {
    rule->inputs = ports_mirrored(rule->inputs, in_x, in_y);
    rule->outputs = ports_mirrored(rule->outputs, in_x, in_y);
}

RoutePattern pattern_mirrored(RoutePattern pattern, bool in_x, bool in_y) {
    for (int i = 0; i < pattern.route.positions; i++) {
        mirror_rule(&pattern.route.rules[i], in_x, in_y);
        mirror_rule(&pattern.dropped[i], in_x, in_y);
    }
    return pattern;
}

// Zero stands for "not given".
static bool differ(int a, int b) { return a && b && a != b; }

static bool rule_merge(Rule *rule, Rule other) {
    if (rule->inputs && other.inputs && rule->swap != other.swap) return false;
    if (differ(rule->inputs, other.inputs) && differ(rule->outputs, other.outputs)) return false;
    if (other.inputs) rule->swap = other.swap;
    rule->inputs |= other.inputs;
    rule->outputs |= other.outputs;
    return true;
}

bool route_merge(Route *route, const Route *other) {
    if (differ(route->start, other->start) || differ(route->pop, other->pop)) return false;
    Route merged = *route;
    for (int i = 0; i < other->positions; i++)
        if (!rule_merge(&merged.rules[i], other->rules[i])) return false;
    merged.positions = MAX(merged.positions, other->positions);
    merged.start |= other->start;
    merged.pop |= other->pop;
    merged.ring |= other->ring;
    *route = merged;
    return true;
}

static void append_ports(GString *out, uint8_t ports) {
    if (ports >> PORT_C & 1) g_string_append_c(out, PORT_LETTERS[PORT_C]);
    for (Port port = 0; port < PORT_C; port++)
        if (ports >> port & 1) g_string_append_c(out, PORT_LETTERS[port]);
}

void route_append(GString *out, const Route *route) {
    g_string_append_c(out, '[');
    for (int i = 0; i < route->positions; i++) {
        if (i) g_string_append(out, "; ");
        append_ports(out, route->rules[i].inputs);
        g_string_append_c(out, route->rules[i].swap ? 'X' : '>');
        append_ports(out, route->rules[i].outputs);
        if (i && i == route->start) g_string_append_c(out, '*');
    }
    if (route->pop || route->ring) g_string_append_c(out, ';');
    if (route->pop) g_string_append(out, " pop=adv");
    if (route->ring) g_string_append(out, " ring");
    g_string_append_c(out, ']');
}

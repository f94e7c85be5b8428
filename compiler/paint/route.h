// A route as it is written, before the edges of its region are known.
#pragma once

#include "lib/formats/layout.h"

#include <glib.h>

typedef struct RoutePattern {
    Route route;
    Rule dropped[SWITCH_POSITIONS]; // the ports beside a `|`
} RoutePattern;

// Of the four ports that lead to a neighbour.
static inline Port port_opposite(Port port) { return port ^ 1; }
static inline int port_dx(Port port) { return (port == PORT_R) - (port == PORT_L); }
static inline int port_dy(Port port) { return (port == PORT_U) - (port == PORT_D); }

bool route_swaps(const Route *route); // in any position

RoutePattern pattern_mirrored(RoutePattern pattern, bool in_x, bool in_y);

// Adds `other` to `route`, unless that would make a connection that neither asks for.
bool route_merge(Route *route, const Route *other);

// Appends the route in Paint's syntax.
void route_append(GString *out, const Route *route);

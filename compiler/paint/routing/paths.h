// Ways from each source of a transport to its sink. A router has one rule for each color, so two
// paths can cross only where one is on the source's color and the other on the sink's.
#pragma once

#include "compiler/paint/painting.h"

#include <stdlib.h>

// PEs in a line that take one rule.
typedef struct Segment {
    Point start;
    Port heading;
    uint32_t length;
    bool on_sink_color;
    Port input, output;
    bool swap;
} Segment;

typedef struct PathEnd {
    const char *path;
    const Color *color;
    GArray *points;
} PathEnd;

// The k-th source is to reach the k-th sink.
typedef struct Paths {
    Painting *painting;
    PathEnd source, sink;
    GArray *segments; // the answer
    uint8_t *taken;   // for each PE of the fabric; zero between calls
} Paths;

// Tries paths of two straight legs. On failure, gives a PE where two of them met.
bool find_l_shaped_paths(Paths *paths, Point *meeting);

// Searches for paths of any shape, which keep off the PEs where their colors are painted already.
bool find_maze_paths(Paths *paths);

static inline bool has_two_colors(const Paths *paths) {
    return paths->source.color != paths->sink.color;
}

static inline Point point_beyond(Point point, Port heading, int distance) {
    return (Point){point.x + distance * port_dx(heading), point.y + distance * port_dy(heading)};
}

static inline int distance_between(Point a, Point b) { return abs(a.x - b.x) + abs(a.y - b.y); }

static inline Port heading_to(Point from, Point to) {
    if (from.x != to.x) return to.x > from.x ? PORT_R : PORT_L;
    return to.y == from.y ? PORT_C : to.y > from.y ? PORT_U : PORT_D;
}

// Paths of two straight legs: the first on the source's color, the second on the sink's.
#include "compiler/paint/routing/paths.h"

static void add_segment(Paths *paths, Segment segment) {
    if (segment.length) g_array_append_val(paths->segments, segment);
}

// The PEs after `from` and before `to`.
static void pass_between(Paths *paths, Point from, Point to, bool on_sink_color) {
    Port heading = heading_to(from, to);
    add_segment(paths,
                (Segment){point_beyond(from, heading, 1), heading, distance_between(from, to) - 1,
                          on_sink_color, port_opposite(heading), heading, false});
}

static void add_path(Paths *paths, Point from, Point to, bool upright_first) {
    Point corner = upright_first ? (Point){from.x, to.y} : (Point){to.x, from.y};
    if (!distance_between(from, corner) || !distance_between(corner, to))
        corner = point_beyond(from, heading_to(from, to), 1);
    Port first = heading_to(from, corner), second = heading_to(corner, to);
    bool swap = has_two_colors(paths);
    if (first != PORT_C) {
        add_segment(paths, (Segment){from, first, 1, false, PORT_C, first, false});
        pass_between(paths, from, corner, false);
    }
    Port arrival = first == PORT_C ? PORT_C : port_opposite(first);
    add_segment(paths, (Segment){corner, second, 1, true, arrival, second, swap});
    if (second != PORT_C) {
        pass_between(paths, corner, to, true);
        add_segment(paths, (Segment){to, second, 1, true, port_opposite(second), PORT_C, false});
    }
}

static uint8_t *taken_at(const Paths *paths, Point point) {
    return &paths->taken[point.y * paths->painting->root->box.right + point.x];
}

static bool take_segment(const Paths *paths, const Segment *segment, Point *meeting) {
    enum { SOURCE_COLOR = 1, SINK_COLOR = 2 };
    bool second = segment->on_sink_color && has_two_colors(paths);
    uint8_t colors = segment->swap ? SOURCE_COLOR | SINK_COLOR : second ? SINK_COLOR : SOURCE_COLOR;
    for (uint32_t step = 0; step < segment->length; step++) {
        *meeting = point_beyond(segment->start, segment->heading, (int)step);
        if (*taken_at(paths, *meeting) & colors) return false;
        *taken_at(paths, *meeting) |= colors;
    }
    return true;
}

static bool paths_meet(const Paths *paths, Point *meeting) {
    const Segment *segments = (Segment *)paths->segments->data;
    bool meet = false;
    guint tried = 0;
    while (tried < paths->segments->len && !meet)
        meet = !take_segment(paths, &segments[tried++], meeting);
    for (const Segment *segment = segments; segment < segments + tried; segment++) {
        painting_spend(paths->painting, segment->length);
        for (uint32_t step = 0; step < segment->length; step++)
            *taken_at(paths, point_beyond(segment->start, segment->heading, (int)step)) = 0;
    }
    return meet;
}

bool find_l_shaped_paths(Paths *paths, Point *meeting) {
    const Point *sources = (Point *)paths->source.points->data;
    const Point *sinks = (Point *)paths->sink.points->data;
    guint count = paths->source.points->len;
    // Leaving at right angles to the line of sources keeps clear of them, so that is tried first.
    bool in_a_column = count > 1 && sources[0].x == sources[count - 1].x;
    for (int attempt = 0; attempt < 2; attempt++) {
        g_array_set_size(paths->segments, 0);
        for (guint i = 0; i < count; i++)
            add_path(paths, sources[i], sinks[i], in_a_column == attempt);
        if (!paths_meet(paths, attempt ? &(Point){0} : meeting)) return true;
    }
    return false;
}

#include "compiler/paint/links.h"

#include "compiler/paint/numbering.h"

#include <stdlib.h>

// One end of a link: the marks on that PE and on the other, and the port between them.
typedef struct LinkEnd {
    const Cover *here, *beyond;
    Port port;
} LinkEnd;

static LinkEnd other_end(LinkEnd end) {
    return (LinkEnd){end.beyond, end.here, port_opposite(end.port)};
}

static bool region_ends(Painting *painting, uint32_t route, LinkEnd end) {
    if (!bsearch(&route, end.beyond->marks, end.beyond->count, sizeof route, compare_words))
        return true;
    for (uint32_t i = 0; i < end.here->count; i++) {
        const Mark *mark = plan_mark(&painting->plan, end.here->marks[i]);
        if (mark->kind == MARK_EDGE && mark->edge.of == route && mark->edge.side == end.port)
            return true;
    }
    return false;
}

static uint8_t *ports_of(Rule *rule, bool input) { return input ? &rule->inputs : &rule->outputs; }

static bool has_port(Rule rule, bool input, Port port) {
    return *ports_of(&rule, input) >> port & 1;
}

// The channel that a rule's wavelets are on, as they come in or as they go out.
static uint32_t channel_on_link(const Mark *mark, int position, bool input) {
    return mark->route.color->channel ^ (input && mark->route.pattern.route.rules[position].swap);
}

static bool bar_applies(Painting *painting, uint32_t route, int position, bool input, LinkEnd end) {
    return has_port(plan_mark(&painting->plan, route)->route.pattern.dropped[position], input,
                    end.port) &&
           region_ends(painting, route, end);
}

// Whether some rule takes (or sends) `channel` at this end, whatever lies at the other.
static bool end_is_firm(Painting *painting, uint32_t channel, bool input, LinkEnd end) {
    enum { WORK_FOR_A_MARK = 8 };
    if (!painting_spend(painting, (int64_t)end.here->count * WORK_FOR_A_MARK)) return true;
    for (uint32_t i = 0; i < end.here->count; i++) {
        const Mark *mark = plan_mark(&painting->plan, end.here->marks[i]);
        for (int k = 0; mark->kind == MARK_ROUTE && k < mark->route.pattern.route.positions; k++)
            if (channel_on_link(mark, k, input) == channel &&
                has_port(mark->route.pattern.route.rules[k], input, end.port) &&
                !bar_applies(painting, end.here->marks[i], k, input, end))
                return true;
    }
    return false;
}

// `|` drops a port at the edge of the painted region, unless the PE beyond holds the link's other
// end.
static bool port_is_used(Painting *painting, uint32_t route, int position, bool input,
                         LinkEnd end) {
    const Mark *mark = plan_mark(&painting->plan, route);
    return has_port(mark->route.pattern.route.rules[position], input, end.port) &&
           (!bar_applies(painting, route, position, input, end) ||
            end_is_firm(painting, channel_on_link(mark, position, input), !input, other_end(end)));
}

static LinkEnd own_end(const Tile *tile, Port port) {
    return (LinkEnd){tile->around[PORT_C], tile->around[port], port};
}

Route route_on_tile(Painting *painting, const Tile *tile, uint32_t index) {
    Route route = plan_mark(&painting->plan, index)->route.pattern.route;
    for (int position = 0; position < route.positions; position++)
        for (Port port = 0; port < PORT_C; port++)
            for (int input = 0; input < 2; input++)
                if (!port_is_used(painting, index, position, input, own_end(tile, port)))
                    *ports_of(&route.rules[position], input) &= ~(1 << port);
    return route;
}

void find_arrivals(Painting *painting, const Tile *tile, Port port, GPtrArray *colors) {
    LinkEnd end = other_end(own_end(tile, port));
    for (uint32_t i = 0; i < end.here->count; i++) {
        const Mark *mark = plan_mark(&painting->plan, end.here->marks[i]);
        for (int k = 0; mark->kind == MARK_ROUTE && k < mark->route.pattern.route.positions; k++)
            if (port_is_used(painting, end.here->marks[i], k, false, end))
                g_ptr_array_add(colors, (Color *)mark->route.color);
    }
}

#include "runtime/machine/ending/causes.h"

#include "runtime/machine/fabric/wiring.h"

// A route is followed no further than this, which bounds the report's cost, and ends rings.
enum { LONGEST_TRAIL = 4 * MAX_MESH_SIDE };

// Where a route leads is remembered about this often along it, as a whole row of PEs may ask.
enum { SIGNPOST_SPACING = 16 };

// How far a route has been followed: to the port by which it was reached.
typedef struct Trail {
    Place place;
    int color;
    Port port;
} Trail;

// One color of one router, as it stands now.
typedef struct Junction {
    const Route *route;
    Rule rule;
    bool suspended;
} Junction;

static Junction junction_at(const Machine *machine, Place place, int color) {
    const Tile *tile = tile_find(machine, place.x, place.y);
    const Lane *lane = tile ? tile_find_lane(tile, color) : NULL;
    const Route *route =
        lane ? &lane->route : &layout_at(machine->layout, place.x, place.y)->routes[color];
    return (Junction){route, route->rules[lane ? lane->position : route->start],
                      lane && lane->suspended};
}

static Cause cause_at(CauseKind kind, Place place, int color, Port port) {
    return (Cause){kind, place.x, place.y, color, PORT_LETTERS[port]};
}

static Cause cause_at_core(const Machine *machine, Place place, int color, bool output) {
    const Tile *tile = tile_find(machine, place.x, place.y);
    if (layout_at(machine->layout, place.x, place.y)->kernel == NO_KERNEL)
        return cause_at(CAUSE_NO_SOCKET, place, color, PORT_C);
    if (!tile) return cause_at(CAUSE_PEER, place, color, PORT_C);
    const Object *object = tile->program->object;
    for (int queue = 0; queue < FABRIC_QUEUES; queue++)
        if ((output ? object->outputs : object->inputs)[queue].name &&
            queue_color(tile, output, queue) == color)
            return cause_at(tile->live ? CAUSE_PEER : CAUSE_FINISHED, place, color, PORT_C);
    return cause_at(CAUSE_NO_SOCKET, place, color, PORT_C);
}

// Whether any position of the switch uses the port.
static bool could_use(const Route *route, Port port, bool output) {
    for (int position = 0; position < route->positions; position++)
        if ((output ? route->rules[position].outputs : route->rules[position].inputs) >> port & 1)
            return true;
    return false;
}

static bool ends(Cause *found, Cause cause) {
    *found = cause;
    return true;
}

// These follow a trail through one router, and return whether it ends there.
static bool ends_upstream(const Machine *machine, Trail *trail, Cause *found) {
    Place place = trail->place;
    Port out = trail->port;
    Junction junction = junction_at(machine, place, trail->color);
    if (junction.suspended) return ends(found, cause_at(CAUSE_SUSPENDED, place, trail->color, out));
    if (!(junction.rule.outputs >> out & 1) || !junction.rule.inputs) {
        bool switched = junction.route->positions > 1 && could_use(junction.route, out, true);
        return ends(found,
                    cause_at(switched ? CAUSE_SWITCHED : CAUSE_NO_RULE, place, trail->color, out));
    }
    Port in = __builtin_ctz(junction.rule.inputs);
    int color = trail->color ^ junction.rule.swap;
    if (in == PORT_C) return ends(found, cause_at_core(machine, place, color, true));
    if (faces_outwards(machine->layout, place.x, place.y, in))
        return ends(found, cause_at(CAUSE_EDGE, place, color, in));
    *trail = (Trail){place_beyond(place, in), color, opposite_port(in)};
    return false;
}

// Of a multicast's outputs, one that is full.
static Port full_output(const Machine *machine, Place place, int color, unsigned outputs) {
    const Tile *tile = tile_find(machine, place.x, place.y);
    const Lane *lane = tile ? tile_find_lane(tile, color) : NULL;
    FOR_EACH_BIT (port, lane ? outputs : 0)
        if (lane->outputs[port] && !channel_room(lane->outputs[port])) return port;
    return __builtin_ctz(outputs);
}

static bool ends_downstream(const Machine *machine, Trail *trail, Cause *found) {
    Place place = trail->place;
    Port in = trail->port;
    Junction partner = junction_at(machine, place, trail->color ^ 1);
    bool swapped = partner.rule.swap && partner.rule.inputs >> in & 1;
    Junction junction = swapped ? partner : junction_at(machine, place, trail->color);
    int color = trail->color ^ swapped;
    if (junction.suspended) return ends(found, cause_at(CAUSE_SUSPENDED, place, color, in));
    if (junction.rule.swap != swapped || !(junction.rule.inputs >> in & 1) ||
        !junction.rule.outputs) {
        bool switched = junction.route->positions > 1 && could_use(junction.route, in, false);
        return ends(found, cause_at(switched ? CAUSE_SWITCHED : CAUSE_NO_RULE, place, color, in));
    }
    Port out = full_output(machine, place, color, junction.rule.outputs);
    if (out == PORT_C) return ends(found, cause_at_core(machine, place, color, false));
    if (faces_outwards(machine->layout, place.x, place.y, out))
        return ends(found, cause_at(CAUSE_NO_RULE, place, color, in));
    *trail = (Trail){place_beyond(place, out), color, opposite_port(out)};
    return false;
}

static Cause follow(const Machine *machine, Trail trail, bool sending, GHashTable *signposts) {
    g_autoptr(GSList) passed = NULL;
    Cause cause = cause_at(CAUSE_NO_RULE, trail.place, trail.color, trail.port);
    for (int hops = 0; hops < LONGEST_TRAIL; hops++) {
        if (hops && (trail.place.x + trail.place.y) % SIGNPOST_SPACING == 0) {
            gpointer key = channel_key_bits(
                (ChannelKey){trail.place.x, trail.place.y, trail.port, 2 * trail.color + sending});
            const Cause *known = g_hash_table_lookup(signposts, key);
            if (known) {
                cause = *known;
                break;
            }
            passed = g_slist_prepend(passed, key);
        }
        if ((sending ? ends_downstream : ends_upstream)(machine, &trail, &cause)) break;
    }
    for (GSList *key = passed; key; key = key->next)
        g_hash_table_insert(signposts, key->data, g_memdup2(&cause, sizeof cause));
    return cause;
}

Cause find_cause(const Machine *machine, const Tile *tile, const ThreadView *view,
                 GHashTable *signposts) {
    bool sending = view->activity == ACTIVITY_SENDING;
    Place place = {tile->x, tile->y};
    int color = queue_color(tile, sending, view->queue);
    if (color >= COLOR_COUNT) return cause_at(CAUSE_NO_COLOR, place, color, PORT_C);
    for (int queue = 0; !sending && queue < view->queue; queue++)
        if (tile->program->object->inputs[queue].name && queue_color(tile, false, queue) == color)
            return cause_at(CAUSE_SHADOWED, place, color, PORT_C);
    if (tile->type->message_colors >> color & 1)
        return cause_at(CAUSE_NO_MESSAGE, place, color, PORT_C);
    return follow(machine, (Trail){place, color, PORT_C}, sending, signposts);
}

void cause_append(GString *out, const Cause *cause, bool sending) {
    g_autofree char *pe = g_strdup_printf("(%d, %d)", cause->x, cause->y);
    const char *peer = sending ? "receiver" : "sender", *side = sending ? "from" : "to";
    switch (cause->kind) {
    case CAUSE_NO_RULE:
        g_string_append_printf(out, "no route: %s has no rule that carries color %d %s %c", pe,
                               cause->color, side, cause->port);
        break;
    case CAUSE_SUSPENDED:
        g_string_append_printf(out, "color %d is torn down at %s", cause->color, pe);
        break;
    case CAUSE_SWITCHED:
        g_string_append_printf(out, "the switch of color %d at %s is not in the position %s %c",
                               cause->color, pe, side, cause->port);
        break;
    case CAUSE_EDGE:
        g_string_append_printf(out,
                               "no sender: the route starts at the fabric's edge, port %c of %s, "
                               "where only a host stream could feed color %d",
                               cause->port, pe, cause->color);
        break;
    case CAUSE_NO_SOCKET:
        g_string_append_printf(out, "no %s: the route %s at %s, where no socket %s color %d", peer,
                               sending ? "ends" : "starts", pe, sending ? "reads" : "sends on",
                               cause->color);
        break;
    case CAUSE_FINISHED: g_string_append_printf(out, "its %s, %s, has finished", peer, pe); break;
    case CAUSE_NO_MESSAGE:
        g_string_append(out, sending ? "its message is held up on the way, or is not being read"
                                     : "no message has come");
        break;
    case CAUSE_NO_COLOR:
        g_string_append(out, "the queue's register has been set to no color");
        break;
    case CAUSE_SHADOWED:
        g_string_append_printf(out, "an earlier socket also reads color %d, and gets its wavelets",
                               cause->color);
        break;
    case CAUSE_PEER: g_string_append_printf(out, "its %s is %s", peer, pe); break;
    }
}

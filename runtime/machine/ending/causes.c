#include "runtime/machine/ending/causes.h"

// A route is followed no further than this, which bounds the report's cost, and ends rings.
enum { LONGEST_TRAIL = 4 * MAX_MESH_SIDE };

// Where a route leads is remembered about this often along it, as a whole row of PEs may ask.
enum { MEMO_SPACING = 16 };

// How far a route has been followed: to the port by which it was reached.
typedef struct Trail {
    Place place;
    int color;
    Port port;
    bool downstream;
    int hops;
} Trail;

typedef struct RouteWalker {
    const Machine *machine;
    GHashTable *memo;
} RouteWalker;

// One color of one router, as it stands now.
typedef struct ColorState {
    const Circuit *circuit; // NULL if it is as at reset and empty, or is on another rank
    const Route *route;
    Rule rule;
    bool suspended;
} ColorState;

static ColorState color_state_at(const Machine *machine, Place place, int color) {
    const Shard *shard = shard_of_row(machine, place.y);
    const Router *router = shard ? router_at(shard, place.x, place.y) : NULL;
    const Circuit *circuit = router ? router->circuits[color] : NULL;
    const Route *route =
        circuit ? &circuit->route : &layout_at(machine->layout, place.x, place.y)->routes[color];
    return (ColorState){circuit, route, route->rules[circuit ? circuit->position : route->start],
                        circuit && circuit->suspended};
}

static Cause cause_at(CauseKind kind, Trail trail) {
    return (Cause){.kind = kind,
                   .place = trail.place,
                   .color = trail.color,
                   .port = trail.port,
                   .downstream = trail.downstream};
}

static CauseKind cause_at_core(const Machine *machine, Trail trail) {
    if (layout_at(machine->layout, trail.place.x, trail.place.y)->kernel == NO_KERNEL)
        return CAUSE_NO_SOCKET;
    const Shard *shard = shard_of_row(machine, trail.place.y);
    if (!shard) return CAUSE_PEER;
    Seat seat = seat_at(shard, trail.place.x, trail.place.y);
    const Object *object = seat.gang->program->object;
    PeRoom room;
    for (int queue = 0; queue < FABRIC_QUEUES; queue++)
        if ((trail.downstream ? object->inputs : object->outputs)[queue].name &&
            queue_color(seat, !trail.downstream, queue) == trail.color)
            return pe_view(seat.gang, seat.lane, &room)->live ? CAUSE_PEER : CAUSE_FINISHED;
    return CAUSE_NO_SOCKET;
}

// Another rank's streams are out of sight, and a core does not keep those that were used up.
static CauseKind cause_at_edge(const Machine *machine, Trail trail) {
    gpointer key =
        channel_key_bits((ChannelKey){trail.place.x, trail.place.y, trail.port, trail.color});
    const Shard *shard = shard_of_row(machine, trail.place.y);
    const Feed *feed = shard ? g_hash_table_lookup(shard->feeds, key) : NULL;
    if (!feed && !g_hash_table_contains(machine->fed, key))
        return machine->image->run_state ? CAUSE_EDGE : CAUSE_NO_STREAM;
    return !shard || (feed && feed->channel->slots.ring->count) ? CAUSE_EDGE : CAUSE_USED_UP;
}

// Whether any position of the switch uses the port.
static bool could_use(const Route *route, Port port, bool output) {
    for (int position = 0; position < route->positions; position++)
        if ((output ? route->rules[position].outputs : route->rules[position].inputs) >> port & 1)
            return true;
    return false;
}

static bool ends(Cause *found, CauseKind kind, Trail trail) {
    *found = cause_at(kind, trail);
    return true;
}

static bool ends_at_rule(Cause *found, ColorState state, Trail trail) {
    bool switched =
        state.route->positions > 1 && could_use(state.route, trail.port, !trail.downstream);
    return ends(found,
                state.suspended ? CAUSE_SUSPENDED
                : switched      ? CAUSE_SWITCHED
                                : CAUSE_NO_RULE,
                trail);
}

// These take a trail one step, and return whether it ends there. This one leaves a router.
static bool ends_beyond(const Machine *machine, Trail *trail, Port port, Cause *found) {
    trail->port = port;
    if (port == PORT_C) return ends(found, cause_at_core(machine, *trail), *trail);
    if (faces_outwards(machine->layout, trail->place.x, trail->place.y, port))
        return ends(found, trail->downstream ? CAUSE_NO_RULE : cause_at_edge(machine, *trail),
                    *trail);
    trail->place = place_beyond(trail->place, port);
    trail->port = opposite_port(port);
    trail->hops++;
    return false;
}

static Cause follow(const RouteWalker *walker, Trail trail);

static Cause follow_port(const RouteWalker *walker, Trail trail, Port port) {
    Cause cause;
    return ends_beyond(walker->machine, &trail, port, &cause) ? cause : follow(walker, trail);
}

static unsigned full_outputs(ColorState state) {
    unsigned full = 0;
    FOR_EACH_BIT (port, state.circuit ? state.rule.outputs : 0)
        if (full_channel(state.circuit->outputs[port])) full |= 1U << port;
    return full;
}

static bool holds_wavelets(ColorState state, unsigned inputs) {
    FOR_EACH_BIT (port, state.circuit ? inputs : 0) {
        const Channel *buffer = state.circuit->buffers[port];
        if (buffer && buffer->slots.ring->count) return true;
    }
    return false;
}

// Whether the wavelets that the trail wants are in this router, waiting for room on another of its
// outputs. Those of the partner color count, when the two forward a buffer together.
static bool ends_held_back(const RouteWalker *walker, Trail trail, Rule rule, Cause *found) {
    int source = trail.color ^ rule.swap;
    ColorState buffers = color_state_at(walker->machine, trail.place, source);
    for (int partner = 0; partner < 2; partner++) {
        int color = trail.color ^ partner;
        ColorState taker = color_state_at(walker->machine, trail.place, color);
        unsigned full = full_outputs(taker) & ~(partner ? 0 : 1U << trail.port);
        if (!full || taker.suspended || (color ^ taker.rule.swap) != source ||
            !holds_wavelets(buffers, rule.inputs & taker.rule.inputs))
            continue;
        *found = follow_port(walker, (Trail){trail.place, color, PORT_C, true, trail.hops},
                             __builtin_ctz(full));
        found->held_back = true;
        found->fork = trail.place;
        return true;
    }
    return false;
}

static bool ends_upstream(const RouteWalker *walker, Trail *trail, Cause *found) {
    ColorState state = color_state_at(walker->machine, trail->place, trail->color);
    Rule rule = state.rule;
    if (state.suspended || !(rule.outputs >> trail->port & 1) || !rule.inputs)
        return ends_at_rule(found, state, *trail);
    if (ends_held_back(walker, *trail, rule, found)) return true;
    trail->color ^= rule.swap;
    if (__builtin_popcount(rule.inputs) == 1)
        return ends_beyond(walker->machine, trail, __builtin_ctz(rule.inputs), found);

    // Of routes that merge, the one that came nearest to giving a wavelet tells the most.
    FOR_EACH_BIT (port, rule.inputs) {
        Cause cause = follow_port(walker, *trail, port);
        if (cause.held_back != found->held_back ? cause.held_back : cause.kind >= found->kind)
            *found = cause;
    }
    return true;
}

static bool ends_downstream(const RouteWalker *walker, Trail *trail, Cause *found) {
    ColorState partner = color_state_at(walker->machine, trail->place, trail->color ^ 1);
    bool swapped = partner.rule.swap && partner.rule.inputs >> trail->port & 1;
    ColorState state =
        swapped ? partner : color_state_at(walker->machine, trail->place, trail->color);
    Rule rule = state.rule;
    trail->color ^= swapped;
    if (state.suspended || rule.swap != swapped || !(rule.inputs >> trail->port & 1) ||
        !rule.outputs)
        return ends_at_rule(found, state, *trail);
    return ends_beyond(walker->machine, trail, __builtin_ctz(full_outputs(state) ?: rule.outputs),
                       found);
}

// Entries of the memo are filled in at the end, so a trail that comes round to one of its own stops
// there.
static Cause follow(const RouteWalker *walker, Trail trail) {
    g_autoptr(GSList) passed = NULL;
    Cause cause = cause_at(CAUSE_NO_RULE, trail);
    for (bool ended = false; !ended && trail.hops < LONGEST_TRAIL;) {
        Rule rule = color_state_at(walker->machine, trail.place, trail.color).rule;
        if ((trail.hops && (trail.place.x + trail.place.y) % MEMO_SPACING == 0) ||
            __builtin_popcount(rule.inputs) > 1) {
            gpointer key = channel_key_bits((ChannelKey){trail.place.x, trail.place.y, trail.port,
                                                         2 * trail.color + trail.downstream});
            Cause *entry = g_hash_table_lookup(walker->memo, key);
            if (entry) {
                cause = *entry;
                break;
            }
            g_hash_table_insert(walker->memo, key, entry = g_memdup2(&cause, sizeof cause));
            passed = g_slist_prepend(passed, entry);
        }
        ended = (trail.downstream ? ends_downstream : ends_upstream)(walker, &trail, &cause);
    }
    for (GSList *entry = passed; entry; entry = entry->next) *(Cause *)entry->data = cause;
    return cause;
}

Cause find_cause(const Pe *pe, const ThreadView *view, GHashTable *memo) {
    const Machine *machine = pe->gang->shard->machine;
    bool sending = view->activity == ACTIVITY_SENDING;
    int color = queue_color(seat_of(pe), sending, view->queue);
    Trail trail = {{(int)view->place.x, (int)view->place.y}, color, PORT_C, sending, 0};
    if (color >= COLOR_COUNT) return cause_at(CAUSE_NO_COLOR, trail);
    for (int queue = 0; !sending && queue < view->queue; queue++)
        if (pe->gang->program->object->inputs[queue].name &&
            queue_color(seat_of(pe), false, queue) == color)
            return cause_at(CAUSE_SHADOWED, trail);
    if (layout_at(machine->layout, view->place.x, view->place.y)->message_colors >> color & 1)
        return cause_at(CAUSE_MESSAGE, trail);
    return follow(&(RouteWalker){machine, memo}, trail);
}

void cause_append(GString *out, const Cause *cause) {
    g_autofree char *pe = g_strdup_printf("(%d, %d)", cause->place.x, cause->place.y);
    bool sending = cause->downstream;
    const char *peer = sending ? "receiver" : "sender", *side = sending ? "from" : "to";
    char port = PORT_LETTERS[cause->port];
    if (cause->held_back)
        g_string_append_printf(out,
                               "its wavelets are held back at (%d, %d), where another branch of "
                               "the route is full; on that branch, ",
                               cause->fork.x, cause->fork.y);
    const char *its = cause->held_back ? "the" : "its";
    switch (cause->kind) {
    case CAUSE_NO_RULE:
        g_string_append_printf(out, "no route: %s has no rule that carries color %d %s %c", pe,
                               cause->color, side, port);
        break;
    case CAUSE_SUSPENDED:
        g_string_append_printf(out, "color %d is torn down at %s", cause->color, pe);
        break;
    case CAUSE_SWITCHED:
        g_string_append_printf(out, "the switch of color %d at %s is not in the position %s %c",
                               cause->color, pe, side, port);
        break;
    case CAUSE_NO_STREAM:
        g_string_append_printf(out,
                               "no sender: the route starts at the fabric's edge, port %c of %s, "
                               "where only a host stream could feed color %d",
                               port, pe, cause->color);
        break;
    case CAUSE_EDGE:
        g_string_append_printf(out,
                               "the route starts at the fabric's edge, port %c of %s, and nothing "
                               "more comes from the host on color %d",
                               port, pe, cause->color);
        break;
    case CAUSE_USED_UP:
        g_string_append_printf(out, "the host stream on color %d at port %c of %s is used up",
                               cause->color, port, pe);
        break;
    case CAUSE_NO_SOCKET:
        g_string_append_printf(out, "no %s: the route %s at %s, where no socket %s color %d", peer,
                               sending ? "ends" : "starts", pe, sending ? "reads" : "sends on",
                               cause->color);
        break;
    case CAUSE_FINISHED:
        g_string_append_printf(out, "%s %s, %s, has finished", its, peer, pe);
        break;
    case CAUSE_MICROTHREAD:
        g_string_append(out, "a microthread runs one transfer at a time, so two that must overlap "
                             "need one each");
        break;
    case CAUSE_MESSAGE:
        g_string_append(out, sending ? "its message is held up on the way, or is not being read"
                                     : "it has read all that has come; what it waits for has not "
                                       "been sent to it, or is held up on the way");
        break;
    case CAUSE_NO_COLOR:
        g_string_append(out, "the queue's register has been set to no color");
        break;
    case CAUSE_SHADOWED:
        g_string_append_printf(out, "an earlier socket also reads color %d, and gets its wavelets",
                               cause->color);
        break;
    case CAUSE_PEER: g_string_append_printf(out, "%s %s is %s", its, peer, pe); break;
    }
}

// Wavelets carry no note of their sender. But each stretch of a route takes a known time, so the
// cycle at which a wait ended tells when the element at the other end moved. Where the wavelet was
// also held up on the way, that gives only a bound, and the element that comes nearest to it
// counts.
#include "runtime/profile/wakeups.h"

#include "lib/machine/timing.h"
#include "runtime/machine/fabric/wiring.h"

enum { ALL_PORTS = (1 << PORT_COUNT) - 1 };
// Of a thread's episodes and of routers, in one search. The second also ends a ring of routes.
enum { MOST_EPISODES = 32, MOST_ROUTERS = 1 << 21 };

typedef struct WakeupSearch {
    Backtracker *backtracker;
    uint64_t waited;
    Wakeup best;
    uint64_t slack; // by which that comes too early to explain the wait by itself
} WakeupSearch;

// A router's port, and the last cycle at which the wavelet in question can have passed it.
typedef struct RoutePoint {
    Place place;
    int color;
    Port port;
    int64_t cycle;
    uint64_t slack; // known already
} RoutePoint;

static bool moves(const Episode *episode) { return episode->doing <= SPENT_COPYING; }

// The thread's last element on a conduit by the place's cycle, unless that is `reach` or more
// before.
static bool find_element(Backtracker *backtracker, ThreadPlace *place, uint64_t reach, bool took,
                         int conduit) {
    uint64_t bound = place->cycle++;
    Episode episode;
    for (int i = 0; i < MOST_EPISODES && bound + 1 - place->cycle < reach &&
                    history_episode(backtracker->history, place, &episode);
         i++) {
        backtracker->effort++;
        place->cycle = episode.from;
        if (!moves(&episode) || (took ? episode.input : episode.output) != conduit) continue;
        place->cycle +=
            (MIN(bound, episode.until - 1) - episode.from) / episode.period * episode.period;
        return true;
    }
    return false;
}

// A thread that had to wait for its wavelet cannot have been keeping the queue full.
static bool was_starved(const Backtracker *backtracker, const ThreadPlace *place) {
    Episode before;
    return history_episode(backtracker->history, place, &before) &&
           before.doing == SPENT_RECEIVING && before.until == place->cycle;
}

// Finds the PE's best element among those with less than `most` slack.
static void search_threads(WakeupSearch *search, RoutePoint point, bool took, uint64_t most) {
    Backtracker *backtracker = search->backtracker;
    int kernel = layout_at(backtracker->layout, point.place.x, point.place.y)->kernel;
    for (int thread = 0; kernel != NO_KERNEL && thread < THREAD_COUNT; thread++) {
        most = MIN(most, search->slack);
        if (point.slack >= most) return;
        ThreadPlace place = {point.place.x, point.place.y, kernel, thread, .cycle = point.cycle};
        if (!find_element(backtracker, &place, most - point.slack, took, point.color)) continue;
        uint64_t slack = point.slack + point.cycle - place.cycle;
        if (slack >= most || (took && was_starved(backtracker, &place))) continue;
        search->best = (Wakeup){place, took, point.color};
        search->slack = slack;
    }
}

// An exact fit is usual, and much quicker to find. A place that was freed before the wait began
// cannot have ended it.
static void search_pe(WakeupSearch *search, RoutePoint point, bool took) {
    if (point.cycle < 0) return;
    uint64_t most = took ? search->waited : UINT64_MAX;
    search_threads(search, point, took, MIN(most, point.slack + 1));
    search_threads(search, point, took, most);
}

// How the router last sent `color` by one of `outputs`, from one of `inputs`.
static bool find_hop(Backtracker *backtracker, const RoutePoint *point, int color, unsigned inputs,
                     unsigned outputs, Hop *hop) {
    backtracker->effort++;
    if (point->cycle < 0 || color >= COLOR_COUNT) return false;
    uint64_t cycle = point->cycle;
    if (history_hop(backtracker->history, point->place.x, point->place.y, color, cycle, inputs,
                    outputs, hop)) {
        if (hop->left != cycle) hop->arrived = hop->left = cycle;
        return true;
    }
    const Route *route =
        &layout_at(backtracker->layout, point->place.x, point->place.y)->routes[color];
    Rule rule = route->rules[route->start];
    if (__builtin_popcount(rule.inputs) != 1 || !(rule.inputs & inputs) ||
        !(rule.outputs & outputs))
        return false;
    *hop = (Hop){cycle, cycle, __builtin_ctz(rule.inputs), rule.swap, rule.outputs};
    return true;
}

// Adds the outputs by which a router sends on what comes in at the point's port.
static void add_outputs(Backtracker *backtracker, GArray *points, RoutePoint input,
                        const RoutePoint *except) {
    for (int swap = 0; swap < 2; swap++) {
        Hop hop;
        RoutePoint output = input;
        output.color ^= swap;
        if (!find_hop(backtracker, &input, output.color, 1U << input.port, ALL_PORTS, &hop) ||
            hop.swapped != swap)
            continue;
        for (output.port = 0; output.port < PORT_COUNT; output.port++)
            if (hop.outputs >> output.port & 1 &&
                !(except && except->color == output.color && except->port == output.port))
                g_array_append_val(points, output);
    }
}

// Each point is an output that had room at its cycle, so a wavelet was taken beyond it just before.
static void follow_room(WakeupSearch *search, GArray *points) {
    for (int routers = 0; points->len && search->slack && routers < MOST_ROUTERS; routers++) {
        RoutePoint point = g_array_index(points, RoutePoint, points->len - 1);
        g_array_set_size(points, points->len - 1);
        point.cycle -= CREDIT_CYCLES;
        if (point.port == PORT_C) {
            search_pe(search, point, true);
        } else if (!faces_outwards(search->backtracker->layout, point.place.x, point.place.y,
                                   point.port)) {
            point.place = place_beyond(point.place, point.port);
            point.port = opposite_port(point.port);
            add_outputs(search->backtracker, points, point, NULL);
        }
    }
}

// Goes upstream from an output. `branches` gets the other outputs of each multicast on the way,
// any of which may have held the wavelet back.
static void follow_wavelet(WakeupSearch *search, RoutePoint point, GArray *branches) {
    Backtracker *backtracker = search->backtracker;
    Hop hop;
    for (int routers = 0; routers < MOST_ROUTERS && find_hop(backtracker, &point, point.color,
                                                             ALL_PORTS, 1U << point.port, &hop);
         routers++) {
        RoutePoint input = {point.place, point.color ^ hop.swapped, hop.input, point.cycle,
                            point.slack};
        add_outputs(backtracker, branches, input, &point);
        point = input;
        point.slack += hop.left - hop.arrived;
        point.cycle = (int64_t)hop.arrived - (hop.input == PORT_C ? RAMP_UP_CYCLES : HOP_CYCLES);
        if (hop.input == PORT_C) return search_pe(search, point, false);
        if (faces_outwards(backtracker->layout, point.place.x, point.place.y, hop.input)) return;
        point.place = place_beyond(point.place, hop.input);
        point.port = opposite_port(hop.input);
    }
}

static bool on_fabric(int conduit) { return conduit < CONDUIT_FIFO; }

static bool computes(const Episode *episode) { return episode->doing == SPENT_COMPUTING; }

// Another thread of the PE, that was using a ramp which this one needs, or else the processor.
static bool find_competitor(Backtracker *backtracker, const ThreadPlace *waiter,
                            const Episode *wait, Wakeup *wakeup) {
    ThreadPlace place = *waiter;
    Episode own, other;
    place.cycle = wait->until + 1;
    bool needs_processor = history_episode(backtracker->history, &place, &own) && computes(&own);
    place.cycle = wait->until;
    for (place.thread = 0; place.thread < THREAD_COUNT; place.thread++) {
        if (place.thread == waiter->thread ||
            !history_episode(backtracker->history, &place, &other) || !moves(&other) ||
            other.until < wait->until)
            continue;
        if ((on_fabric(wait->input) && on_fabric(other.input)) ||
            (on_fabric(wait->output) && on_fabric(other.output)) ||
            (needs_processor && computes(&other))) {
            place.cycle--;
            *wakeup = (Wakeup){place, .conduit = NO_CONDUIT};
            return true;
        }
    }
    return false;
}

bool find_wakeup(Backtracker *backtracker, const ThreadPlace *place, const Episode *wait,
                 Wakeup *wakeup) {
    if (wait->doing == SPENT_CONTENDED) return find_competitor(backtracker, place, wait, wakeup);
    bool sending = wait->doing == SPENT_SENDING;
    WakeupSearch search = {backtracker, wait->until - wait->from, .slack = UINT64_MAX};
    RoutePoint point = {{(int)place->x, (int)place->y},
                        sending ? wait->output : wait->input,
                        PORT_C,
                        .cycle = (int64_t)wait->until};
    g_autoptr(GArray) outputs = g_array_new(false, false, sizeof(RoutePoint));
    if (!on_fabric(point.color)) {
        point.cycle -= FIFO_CYCLES;
        search_pe(&search, point, sending);
    } else if (sending) {
        point.cycle -= CREDIT_CYCLES;
        add_outputs(backtracker, outputs, point, NULL);
    } else {
        point.cycle -= RAMP_DOWN_CYCLES;
        follow_wavelet(&search, point, outputs);
    }
    follow_room(&search, outputs);
    *wakeup = search.best;
    return search.slack != UINT64_MAX;
}

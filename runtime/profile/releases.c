// Wavelets carry no note of their sender. But each stretch of a route takes a known time, so the
// cycle at which a wait ended tells when the element at the other end moved. Where the wavelet was
// also held up on the way, that gives only a bound, and the element that comes nearest to it
// counts.
#include "runtime/profile/releases.h"

#include "lib/machine/timing.h"
#include "runtime/machine/fabric/wiring.h"

enum { ALL_PORTS = (1 << PORT_COUNT) - 1 };
// Of a thread's episodes and of routers, in one search. The second also ends a ring of routes.
enum { MOST_EPISODES = 32, MOST_ROUTERS = 1 << 21 };

typedef struct Search {
    Detective *detective;
    uint64_t waited;
    Release best;
    uint64_t slack; // by which that comes too early to explain the wait by itself
} Search;

// A router's port, and the last cycle at which the wavelet in question can have passed it.
typedef struct Lead {
    Place place;
    int color;
    Port port;
    int64_t cycle;
    uint64_t slack; // known already
} Lead;

static bool moves(const Episode *episode) { return episode->doing <= SPENT_COPYING; }

// The thread's last element on a conduit by the place's cycle, unless that is `reach` or more
// before.
static bool find_element(Detective *detective, ThreadPlace *place, uint64_t reach, bool took,
                         int conduit) {
    uint64_t bound = place->cycle++;
    Episode episode;
    for (int i = 0; i < MOST_EPISODES && bound + 1 - place->cycle < reach &&
                    history_episode(detective->history, place, &episode);
         i++) {
        detective->effort++;
        place->cycle = episode.from;
        if (!moves(&episode) || (took ? episode.input : episode.output) != conduit) continue;
        place->cycle +=
            (MIN(bound, episode.until - 1) - episode.from) / episode.period * episode.period;
        return true;
    }
    return false;
}

// A thread that had to wait for its wavelet cannot have been keeping the queue full.
static bool was_starved(const Detective *detective, const ThreadPlace *place) {
    Episode before;
    return history_episode(detective->history, place, &before) && before.doing == SPENT_RECEIVING &&
           before.until == place->cycle;
}

// Finds the PE's best element among those with less than `most` slack.
static void question_threads(Search *search, Lead lead, bool took, uint64_t most) {
    Detective *detective = search->detective;
    int kernel = layout_at(detective->layout, lead.place.x, lead.place.y)->kernel;
    for (int thread = 0; kernel != NO_KERNEL && thread < THREAD_COUNT; thread++) {
        most = MIN(most, search->slack);
        if (lead.slack >= most) return;
        ThreadPlace place = {lead.place.x, lead.place.y, kernel, thread, .cycle = lead.cycle};
        if (!find_element(detective, &place, most - lead.slack, took, lead.color)) continue;
        uint64_t slack = lead.slack + lead.cycle - place.cycle;
        if (slack >= most || (took && was_starved(detective, &place))) continue;
        search->best = (Release){place, took, lead.color};
        search->slack = slack;
    }
}

// An exact fit is usual, and much quicker to find. A place that was freed before the wait began
// cannot have ended it.
static void question_pe(Search *search, Lead lead, bool took) {
    if (lead.cycle < 0) return;
    uint64_t most = took ? search->waited : UINT64_MAX;
    question_threads(search, lead, took, MIN(most, lead.slack + 1));
    question_threads(search, lead, took, most);
}

// How the router last sent `color` by one of `outputs`, from one of `inputs`.
static bool find_hop(Detective *detective, const Lead *lead, int color, unsigned inputs,
                     unsigned outputs, Hop *hop) {
    detective->effort++;
    if (lead->cycle < 0 || color >= COLOR_COUNT) return false;
    uint64_t cycle = lead->cycle;
    if (history_hop(detective->history, lead->place.x, lead->place.y, color, cycle, inputs, outputs,
                    hop)) {
        if (hop->left != cycle) hop->arrived = hop->left = cycle;
        return true;
    }
    const Route *route = &layout_at(detective->layout, lead->place.x, lead->place.y)->routes[color];
    Rule rule = route->rules[route->start];
    if (__builtin_popcount(rule.inputs) != 1 || !(rule.inputs & inputs) ||
        !(rule.outputs & outputs))
        return false;
    *hop = (Hop){cycle, cycle, __builtin_ctz(rule.inputs), rule.swap, rule.outputs};
    return true;
}

// Adds the outputs by which a router sends on what comes in at the lead's port.
static void add_outputs(Detective *detective, GArray *leads, Lead input, const Lead *except) {
    for (int swap = 0; swap < 2; swap++) {
        Hop hop;
        Lead output = input;
        output.color ^= swap;
        if (!find_hop(detective, &input, output.color, 1U << input.port, ALL_PORTS, &hop) ||
            hop.swapped != swap)
            continue;
        for (output.port = 0; output.port < PORT_COUNT; output.port++)
            if (hop.outputs >> output.port & 1 &&
                !(except && except->color == output.color && except->port == output.port))
                g_array_append_val(leads, output);
    }
}

// Each lead is an output that had room at its cycle, so a wavelet was taken beyond it just before.
static void follow_room(Search *search, GArray *leads) {
    for (int routers = 0; leads->len && search->slack && routers < MOST_ROUTERS; routers++) {
        Lead lead = g_array_index(leads, Lead, leads->len - 1);
        g_array_set_size(leads, leads->len - 1);
        lead.cycle -= CREDIT_CYCLES;
        if (lead.port == PORT_C) {
            question_pe(search, lead, true);
        } else if (!faces_outwards(search->detective->layout, lead.place.x, lead.place.y,
                                   lead.port)) {
            lead.place = place_beyond(lead.place, lead.port);
            lead.port = opposite_port(lead.port);
            add_outputs(search->detective, leads, lead, NULL);
        }
    }
}

// Goes upstream from an output. `branches` gets the other outputs of each multicast on the way,
// any of which may have held the wavelet back.
static void follow_wavelet(Search *search, Lead lead, GArray *branches) {
    Detective *detective = search->detective;
    Hop hop;
    for (int routers = 0; routers < MOST_ROUTERS &&
                          find_hop(detective, &lead, lead.color, ALL_PORTS, 1U << lead.port, &hop);
         routers++) {
        Lead input = {lead.place, lead.color ^ hop.swapped, hop.input, lead.cycle, lead.slack};
        add_outputs(detective, branches, input, &lead);
        lead = input;
        lead.slack += hop.left - hop.arrived;
        lead.cycle = (int64_t)hop.arrived - (hop.input == PORT_C ? RAMP_UP_CYCLES : HOP_CYCLES);
        if (hop.input == PORT_C) return question_pe(search, lead, false);
        if (faces_outwards(detective->layout, lead.place.x, lead.place.y, hop.input)) return;
        lead.place = place_beyond(lead.place, hop.input);
        lead.port = opposite_port(hop.input);
    }
}

static bool on_fabric(int conduit) { return conduit < CONDUIT_FIFO; }

static bool computes(const Episode *episode) { return episode->doing == SPENT_COMPUTING; }

// Another thread of the PE, that was using a ramp which this one needs, or else the processor.
static bool find_rival(Detective *detective, const ThreadPlace *waiter, const Episode *wait,
                       Release *release) {
    ThreadPlace place = *waiter;
    Episode own, other;
    place.cycle = wait->until + 1;
    bool needs_processor = history_episode(detective->history, &place, &own) && computes(&own);
    place.cycle = wait->until;
    for (place.thread = 0; place.thread < THREAD_COUNT; place.thread++) {
        if (place.thread == waiter->thread ||
            !history_episode(detective->history, &place, &other) || !moves(&other) ||
            other.until < wait->until)
            continue;
        if ((on_fabric(wait->input) && on_fabric(other.input)) ||
            (on_fabric(wait->output) && on_fabric(other.output)) ||
            (needs_processor && computes(&other))) {
            place.cycle--;
            *release = (Release){place, .conduit = NO_CONDUIT};
            return true;
        }
    }
    return false;
}

bool find_release(Detective *detective, const ThreadPlace *place, const Episode *wait,
                  Release *release) {
    if (wait->doing == SPENT_CONTENDED) return find_rival(detective, place, wait, release);
    bool sending = wait->doing == SPENT_SENDING;
    Search search = {detective, wait->until - wait->from, .slack = UINT64_MAX};
    Lead lead = {{(int)place->x, (int)place->y},
                 sending ? wait->output : wait->input,
                 PORT_C,
                 .cycle = (int64_t)wait->until};
    g_autoptr(GArray) outputs = g_array_new(false, false, sizeof(Lead));
    if (!on_fabric(lead.color)) {
        lead.cycle -= FIFO_CYCLES;
        question_pe(&search, lead, sending);
    } else if (sending) {
        lead.cycle -= CREDIT_CYCLES;
        add_outputs(detective, outputs, lead, NULL);
    } else {
        lead.cycle -= RAMP_DOWN_CYCLES;
        follow_wavelet(&search, lead, outputs);
    }
    follow_room(&search, outputs);
    *release = search.best;
    return search.slack != UINT64_MAX;
}

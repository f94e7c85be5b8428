#include "runtime/machine/pe/parking.h"

#include "runtime/machine/fabric/crossbars.h"
#include "runtime/machine/pe/elements.h"
#include "runtime/machine/pe/perform.h"
#include "runtime/machine/pe/turns.h"

enum { LEAST_PARKED = 6 }; // wavelets to come, for which parking costs less than being woken

// One of a parked PE's receives.
typedef struct Berth {
    Thread *thread;
    Time *clock;
    Slots slots;
    Crossbar *crossbar;
    Sink *sink;
    int color, nth, lane;
} Berth;

INLINE Berth berth_of(Pe *pe, int rank) {
    Shard *shard = pe->gang->shard;
    Thread *thread = &pe->threads[pe->sink_slots[rank]];
    int queue = thread->plan->input;
    int color = pe->sink_colors[rank];
    Crossbar *crossbar = crossbar_at(shard, pe->tile, color);
    Sink **sink = &shard->strips[pe->tile / STRIP_TILES]->sinks[rank];
    if (!*sink) *sink = pool_alloc(&shard->pool, sizeof(Sink), CACHE_LINE);
    return (Berth){thread,
                   pe_clock(pe, pe->sink_slots[rank]),
                   inlet_slots(pe->gang->inlets[queue], pe->lane),
                   crossbar,
                   *sink,
                   color,
                   color % BUNDLE_COLORS,
                   (int)(pe->tile % STRIP_TILES)};
}

static void put_count(Counts counts, int lane, unsigned count) {
    for (int digit = 0; digit < SINK_DIGITS; digit++)
        put_bit(&counts[digit], lane, count >> digit & 1);
}

static unsigned count_of(const Counts counts, int lane) {
    unsigned count = 0;
    for (int digit = 0; digit < SINK_DIGITS; digit++) count |= (counts[digit] >> lane & 1) << digit;
    return count;
}

static uint64_t elements_left(const Thread *thread) { return thread->plan->count - thread->done; }

// A sink writes its words late, so a send must read none of them.
static bool keeps_clear(const Plan *send, const Plan *receive) {
    return send->walks[1].kind != WALK_MEMORY || receive->walks[0].kind != WALK_MEMORY ||
           !ranges_overlap(walk_range(&send->walks[1], send->count),
                           walk_range(receive->walks, receive->count));
}

bool pe_may_park(Pe *pe) {
    const Gang *gang = pe->gang;
    if (!gang->shard->may_park || gang->shard->journal || gang->program->observed ||
        gang->sample_dues || pe->faulted || pe->dormant)
        return false;
    uint32_t queues = 0;
    bool gains = false;
    pe->sink_count = 0;
    pe->sender = NO_SLOT;
    for (int i = 0; i < pe->transfer_count; i++) {
        const Thread *thread = &pe->threads[pe->order[i]];
        const Plan *plan = thread->plan;
        if (pe->sender == NO_SLOT && plan_only_sends(plan) &&
            elements_left(thread) >= LONG_RECEIVE) {
            pe->sender = (int8_t)pe->order[i];
            continue;
        }
        if (!plan_may_sink(plan) || queues >> plan->input & 1 || pe->sink_count == SINK_RANKS ||
            (plan->count == ENDLESS_COUNT && i + 1 < pe->transfer_count) ||
            !(gang->inlets[plan->input]->stepped >> pe->lane & 1) ||
            gang->inlets[plan->input]->rings[pe->lane].count >= elements_left(thread))
            return false;
        pe->sink_slots[pe->sink_count++] = pe->order[i];
        queues |= 1U << plan->input;
        gains |= elements_left(thread) >= LEAST_PARKED;
    }
    for (int rank = 0; pe->sender != NO_SLOT && rank < pe->sink_count; rank++)
        gains &= keeps_clear(pe->threads[pe->sender].plan, pe->threads[pe->sink_slots[rank]].plan);
    return gains;
}

// Its router must be the one that fills its queue, and its wavelets must arrive one at a time.
static bool can_berth(Pe *pe, int rank, Time now) {
    int queue = pe->threads[pe->sink_slots[rank]].plan->input;
    const Program *program = pe->gang->program;
    pe->sink_colors[rank] = program->configures ? queue_color(seat_of(pe), false, queue)
                                                : program->object->inputs[queue].color;
    if (pe->sink_colors[rank] >= COLOR_COUNT) return false;
    Berth berth = berth_of(pe, rank);
    const OutputPort *output = &berth.crossbar->out[PORT_C];
    if (output->unwired[berth.nth] >> berth.lane & 1)
        output_wire(pe->gang->shard, pe->tile, berth.color, PORT_C);
    const Channel *channel = output->gates[berth.nth]->channels[berth.lane];
    if (!channel || channel->slots.ring != berth.slots.ring || *berth.clock > now + 1) return false;
    Time before = 0;
    for (uint32_t nth = 0; nth < berth.slots.ring->count; nth++) {
        Time arrival = *slot_stamp(berth.slots, ring_index(*berth.slots.ring, nth));
        if (arrival > now && arrival == before) return false;
        before = arrival;
    }
    return true;
}

// The first wavelet of a transfer calls the PE too, since its arrival says whether that has slept.
// So does one beyond the last, which the sink must not take.
static void set_limit(Berth berth) {
    uint32_t logged = berth.sink->logged[berth.lane];
    uint64_t left = elements_left(berth.thread);
    put_bit(&berth.sink->closing, berth.lane, logged == left);
    berth.sink->limits[berth.lane] =
        logged == left || (!berth.thread->done && !logged) ? logged + 1 : MIN(left, SINK_WORDS);
}

// For how many more elements the sink may serve: none, once it has logged a wavelet too many.
static uint64_t elements_to_sink(const Thread *thread, const Sink *sink, int lane) {
    if (sink->logged[lane] > elements_left(thread)) return 0;
    return elements_left(thread) - sink->logged[lane] + count_of(sink->used, lane);
}

// From when its next element's waits are tallied.
static Time waiting_since(const Pe *pe, Berth berth) {
    return MAX(*berth.clock, pe->gang->shard->machine->now);
}

static void park(const Pe *pe, Berth berth, int rank, Time now) {
    Sink *sink = berth.sink;
    Ring ring = *berth.slots.ring;
    int lane = berth.lane;
    unsigned waiting = 0;
    for (uint32_t nth = 0; nth < ring.count; nth++) {
        Time arrival = *slot_stamp(berth.slots, ring_index(ring, nth));
        sink->logs[lane][nth] = *slot_data(berth.slots, ring_index(ring, nth));
        waiting += arrival <= now;
        if (arrival > now) put_bit(&sink->descending[arrival % FLIGHT_CYCLES], lane, true);
    }
    sink->first_arrivals[lane] = slots_front(berth.slots);
    sink->clocks[lane] = *berth.clock;
    sink->logged[lane] = ring.count;
    sink->lost[lane] =
        waiting ? now + 1 - MAX(slots_front(berth.slots), waiting_since(pe, berth)) : 0;
    sink->duties |= 1U << bundle_duty(berth.color);
    set_limit(berth);
    put_count(sink->waiting, lane, waiting);
    put_count(sink->used, lane, ring.count);
    put_bit(&sink->shallow, lane, ring.capacity < input_queue_capacity(0));
    put_bit(&berth.crossbar->sinking[rank][berth.nth], lane, true);
    put_bit(&berth.crossbar->out[PORT_C].blocked[berth.nth], lane, false);
}

bool pe_park(Pe *pe) {
    Shard *shard = pe->gang->shard;
    Time now = shard->safe;
    if (MAX(pe->ramp_free[RAMP_DOWN], MAX(pe->booked_until, pe->datapath_free)) > now + 1 ||
        shard->routed != now + 1)
        return false;
    for (int rank = 0; rank < pe->sink_count; rank++)
        if (!can_berth(pe, rank, now)) return false;
    for (int rank = 0; rank < pe->sink_count; rank++) park(pe, berth_of(pe, rank), rank, now);
    agenda_book(&shard->ordered, pe->tile, DUTY_SINKS, now + 1);
    shard->parked_count++;
    return pe->parked = true;
}

static void tally_taken(Pe *pe, Berth berth, uint32_t taken, Time until) {
    uint32_t instruction = berth.thread->instruction, lost = berth.sink->lost_to_log[berth.lane];
    tally_lane(seat_of(pe), instruction, spent_on_elements(berth.thread->plan), taken);
    tally_lane(seat_of(pe), instruction, SPENT_CONTENDED, lost);
    tally_lane(seat_of(pe), instruction, SPENT_RECEIVING,
               until - waiting_since(pe, berth) - taken - lost);
    berth.sink->lost[berth.lane] -= lost;
}

// Leaves in the log only what has not been taken.
static void put_away(Pe *pe, Berth berth) {
    Sink *sink = berth.sink;
    Thread *thread = berth.thread;
    uint32_t *log = sink->logs[berth.lane], left = count_of(sink->used, berth.lane);
    uint32_t taken = sink->logged[berth.lane] - left;
    if (!taken) return;
    if (!thread->done) thread->slept = sink->first_arrivals[berth.lane] > *berth.clock;
    receive_elements(pe, thread, log, taken);
    memmove(log, log + taken, input_queue_capacity(0) * sizeof *log);
    sink->logged[berth.lane] = left;
    sink->first_arrivals[berth.lane] = NEVER;
    Time clock = sink->took >> berth.lane & 1 ? pe->gang->shard->routed : sink->clocks[berth.lane];
    if (G_UNLIKELY(pe->gang->tallies)) tally_taken(pe, berth, taken, clock);
    *berth.clock = clock;
    pe->ramp_free[RAMP_DOWN] = MAX(pe->ramp_free[RAMP_DOWN], clock);
    pe->reached = MAX(pe->reached, clock - 1);
    if (!opcode_moves(thread->plan->opcode)) pe->datapath_free = MAX(pe->datapath_free, clock);
    *slot_stamp(berth.slots, ring_index(*berth.slots.ring, berth.slots.ring->capacity - 1)) =
        clock - 1;
}

bool pe_stays_parked(Pe *pe) {
    for (int rank = 0; rank < pe->sink_count; rank++) {
        Berth berth = berth_of(pe, rank);
        if (!elements_to_sink(berth.thread, berth.sink, berth.lane)) return false;
        if (berth.sink->logged[berth.lane] < berth.sink->limits[berth.lane]) continue;
        if (berth.sink->logged[berth.lane] == 1)
            berth.sink->first_arrivals[berth.lane] = pe->gang->shard->safe + RAMP_DOWN_CYCLES;
        put_away(pe, berth);
        set_limit(berth);
    }
    return true;
}

// No task can wake before a receive has had all its wavelets, or the send has made its last.
bool pe_send_parked(Pe *pe, Time end) {
    const Shard *shard = pe->gang->shard;
    Thread *thread = &pe->threads[pe->sender];
    Sink *const *sinks = shard->strips[pe->tile / STRIP_TILES]->sinks;
    uint64_t awaited = LEG_END;
    for (int rank = 0; rank < pe->sink_count; rank++) {
        const uint64_t untaken = elements_to_sink(&pe->threads[pe->sink_slots[rank]], sinks[rank],
                                                  (int)(pe->tile % STRIP_TILES));
        awaited = MIN(awaited, untaken);
    }
    if (!awaited || elements_left(thread) == 1) return false;
    look_at_queues(pe, thread);
    Time next = element_cycle(pe, pe->sender);
    end = MIN(MIN(end, shard->safe + awaited), next + MIN(elements_left(thread) - 1, LEG_END));
    if (next < end) move_elements(pe, pe->sender, next, end, false);
    if (thread->ready != NEVER) wait_until(pe, element_cycle(pe, pe->sender));
    return true;
}

// Of the wavelets that have arrived, only the first one's time can matter.
static void unpark(Pe *pe, Berth berth, int rank, Time now) {
    Sink *sink = berth.sink;
    Slots slots = berth.slots;
    int lane = berth.lane;
    put_away(pe, berth);
    uint32_t waiting = count_of(sink->waiting, lane), nth = 0;
    slots.ring->count = 0;
    pe->gang->inlets[berth.thread->plan->input]->awaited &= ~lane_bit(pe->lane);
    Time first = MIN(now, sink->first_arrivals[lane]);
    if (G_UNLIKELY(pe->gang->tallies)) first = MIN(first, now + 1 - sink->lost[lane]);
    for (; nth < waiting; nth++) slots_put(slots, nth ? now : first, sink->logs[lane][nth]);
    for (Time arrival = now + 1; arrival <= now + RAMP_DOWN_CYCLES; arrival++) {
        Tiles *descending = &sink->descending[arrival % FLIGHT_CYCLES];
        if (*descending >> lane & 1) slots_put(slots, arrival, sink->logs[lane][nth++]);
        put_bit(descending, lane, false);
    }
    put_count(sink->waiting, lane, 0);
    put_count(sink->used, lane, 0);
    put_bit(&sink->took, lane, false);
    put_bit(&sink->closing, lane, false);
    put_bit(&berth.crossbar->sinking[rank][berth.nth], lane, false);
    for (; nth + 1 < slots.ring->capacity; nth++)
        *slot_stamp(slots, ring_index(*slots.ring, nth)) = 0;
    if (ring_is_full(*slots.ring))
        output_block(pe->gang->shard, berth.crossbar, pe->tile, berth.nth, PORT_C, NEVER);
    if (!elements_left(berth.thread)) finish_transfer(pe, pe->sink_slots[rank]);
}

void pe_unpark(Pe *pe) {
    for (int rank = 0; rank < pe->sink_count; rank++)
        unpark(pe, berth_of(pe, rank), rank, pe->gang->shard->routed - 1);
    pe->gang->shard->parked_count--;
    pe->parked = false;
}

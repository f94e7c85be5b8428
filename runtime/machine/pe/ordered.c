#include "runtime/machine/pe/ordered.h"

#include "runtime/machine/pe/buffers.h"
#include "runtime/machine/pe/elements.h"
#include "runtime/machine/pe/memory.h"
#include "runtime/machine/pe/parking.h"
#include "runtime/machine/pe/turns.h"

// What the transfers could do next.
typedef struct Outlook {
    int slot;   // the one to go first, or NO_SLOT
    Time first; // its cycle
    // From then on, a transfer that is blocked may be in the way: of any act, and on each ramp.
    Time unknown, unknown_on[RAMPS];
    Time soonest[THREAD_COUNT]; // that each could move, in their order, unless a FIFO is used
} Outlook;

// Endless transfers come last, and among them the one that has waited longest.
static inline bool overtakes(const Pe *pe, int slot, int other) {
    if (pe->threads[other].plan->count != ENDLESS_COUNT) return false;
    if (pe->threads[slot].plan->count != ENDLESS_COUNT) return true;
    Time own = *pe_clock(pe, slot), others = *pe_clock(pe, other);
    return own != others ? own < others : slot < other;
}

// A scalar transfer matters, off its ramps, only by finishing.
INLINE void note_unknown(Outlook *outlook, const Thread *thread, Time from, uint32_t sleep) {
    const Plan *plan = thread->plan;
    Time matters = from;
    if (plan->scalar) matters += MIN(plan->count - thread->done, LEG_END) + sleep;
    if (!plan_only_relays(plan)) outlook->unknown = MIN(outlook->unknown, matters);
    if (plan->ramps >> RAMP_DOWN & 1)
        outlook->unknown_on[RAMP_DOWN] = MIN(outlook->unknown_on[RAMP_DOWN], from);
    if (plan->ramps >> RAMP_UP & 1)
        outlook->unknown_on[RAMP_UP] = MIN(outlook->unknown_on[RAMP_UP], from);
}

// A dormant thread has been sent a wavelet. All is well if the PE has done nothing since then.
static void rouse(Pe *pe, int slot, Time arrival) {
    const Gang *gang = pe->gang;
    for (int other = 0; other < gang->program->slot_count; other++)
        if (!(pe->dormant >> other & 1) && *pe_clock(pe, other) >= arrival)
            gang->shard->mistaken |= PRESUME_DORMANCY;
    gang->inlets[pe->threads[slot].plan->input]->dormant &= ~lane_bit(pe->lane);
    pe->dormant &= ~(1U << slot);
}

// From the safe time to the soonest arrival at an empty queue. Routers have acted in that cycle.
INLINE uint32_t least_delay(const Pe *pe, int queue) {
    const Channel *source = pe->sources[queue].channel;
    return source ? source->path.latency + source->writer_bell.rings : RAMP_DOWN_CYCLES;
}

// Finds the transfer that could go first. Returns the blocked ones, by their places in the order.
INLINE uint32_t look_at_transfers(Pe *pe, Outlook *outlook) {
    uint32_t blocked = 0;
    outlook->slot = NO_SLOT;
    outlook->first = NEVER;
    for (int i = 0; i < pe->transfer_count; i++) {
        int slot = pe->order[i];
        const Thread *thread = &pe->threads[slot];
        outlook->soonest[i] = NEVER;
        if (G_UNLIKELY(pe->dormant >> slot & 1)) {
            if (thread->arrival == NEVER) continue;
            rouse(pe, slot, thread->arrival);
        }
        if (thread->ready == NEVER) {
            blocked |= 1U << i;
            continue;
        }
        Time cycle = outlook->soonest[i] = element_cycle(pe, slot);
        if (cycle < outlook->first ||
            (cycle == outlook->first && overtakes(pe, slot, outlook->slot)))
            outlook->slot = slot, outlook->first = cycle;
    }
    return blocked;
}

// Finds how soon those could be in the way.
INLINE void look_at_blocked(const Pe *pe, Outlook *outlook, uint32_t blocked, Time safe) {
    outlook->unknown = outlook->unknown_on[RAMP_DOWN] = outlook->unknown_on[RAMP_UP] = NEVER;
    uint32_t behind_fifos = 0;
    FOR_EACH_BIT (i, blocked) {
        int slot = pe->order[i];
        const Thread *thread = &pe->threads[slot];
        const Plan *plan = thread->plan;
        bool starved = thread->arrival == NEVER;
        if (is_fifo(starved ? plan->input : plan->output)) {
            behind_fifos |= 1U << i;
            continue;
        }
        Time unblocked = safe + (starved ? least_delay(pe, plan->input) : 1),
             clock = *pe_clock(pe, slot);
        bool sleeps = starved && !thread->done && clock < unblocked;
        note_unknown(outlook, thread, outlook->soonest[i] = MAX(clock, unblocked),
                     sleeps ? COMPLETION_CYCLES : 0);
    }
    FOR_EACH_BIT (i, behind_fifos == blocked ? 0 : behind_fifos)
        note_unknown(outlook, &pe->threads[pe->order[i]], safe + 1, 0);
}

// Moves the first transfer's element, and then more before `end` while nothing can come between.
// A younger transfer cannot, for as long as this one takes their ramp in every cycle.
INLINE void move_first(Pe *pe, const Outlook *outlook, Time end) {
    int slot = outlook->slot;
    const Plan *plan = pe->threads[slot].plan;
    const unsigned ramps = plan->ramps;
    const bool uses_fifo = is_fifo(plan->input) || is_fifo(plan->output), anywhere = !plan->plain;
    bool younger = false, shuts_out = false;
    if (uses_fifo || plan->routes || plan->count == 1) end = 0;
    for (int i = 0; i < pe->transfer_count && end > outlook->first + 1; i++) {
        if (pe->order[i] == slot)
            younger = plan->count != ENDLESS_COUNT && plan_period(plan) == 1;
        else if (younger && pe->threads[pe->order[i]].plan->ramps & ramps)
            shuts_out = true;
        else
            end = MIN(end, outlook->soonest[i]);
    }
    move_elements(pe, slot, outlook->first, end, shuts_out);
    // Others may use the same queues, or receive what it has sent.
    const bool any = uses_fifo || anywhere || pe->gang->kindred;
    for (int i = 0; i < pe->transfer_count; i++) {
        Thread *other = &pe->threads[pe->order[i]];
        if (pe->order[i] != slot &&
            (any || (other->plan->ramps & ramps && other->arrival != NEVER)))
            look_at_queues(pe, other);
    }
}

// A relay that the PE's tasks have left behind has the ramps to itself, once it has had a turn.
static inline bool relays_alone(const Pe *pe, int slot, Time now) {
    const Gang *gang = pe->gang;
    if ((pe->live & ~pe->dormant) != 1U << slot || pe->faulted || slot_is_task(gang->program, slot))
        return false;
    const Plan *plan = pe->threads[slot].plan;
    for (int position = 0; position < OPERAND_COUNT; position++)
        if (plan->walks[position].kind == WALK_REGISTER) return false;
    return plan->count == ENDLESS_COUNT && plan_suits_lanes(plan) && !gang->program->ordered &&
           !gang->program->observed && now + FLOW_MARGIN < gang->shard->cap;
}

// A thread that is still waiting for the first wavelet of its queue, when the PE has nothing else
// to do, may well be one that never gets any.
static void presume_dormant(Pe *pe) {
    const Program *program = pe->gang->program;
    for (int i = 0; i < pe->transfer_count; i++) {
        int slot = pe->order[i];
        const Plan *plan = pe->threads[slot].plan;
        if (!is_fabric_queue(plan->input) ||
            !(plan->count == ENDLESS_COUNT ||
              (slot_is_task(program, slot) && pe->endless >> slot & 1)))
            continue;
        Inlet *inlet = pe->gang->inlets[plan->input];
        Ring ring = inlet->rings[pe->lane];
        if (ring.count || (ring.capacity && slots_last_taken(inlet_slots(inlet, pe->lane))))
            continue;
        inlet->dormant |= lane_bit(pe->lane);
        pe->dormant |= 1U << slot;
    }
}

// The cycle before which it may act. It may be presumed that no teardown will come before the acts
// that are made ahead of the safe time.
static inline Time reach_of(const Pe *pe) {
    const Gang *gang = pe->gang;
    const Shard *shard = gang->shard;
    const Program *program = gang->program;
    bool in_step = (program->slot_of[TEARDOWN_TASK] != NO_SLOT &&
                    !(shard->machine->presuming & PRESUME_NO_TEARDOWN)) ||
                   (program->observed && shard->machine->options.observer->in_time_order &&
                    (program->heeded || gang->heeded >> pe->lane & 1));
    return in_step ? MIN(shard->safe + 1, shard->horizon) : shard->horizon;
}

// Whether the first transfer can move with no fear of what is unknown. The end of a scalar one
// cannot matter before a task can have the processor.
INLINE bool is_certain(const Pe *pe, const Outlook *outlook) {
    const Plan *plan = pe->threads[outlook->slot].plan;
    const bool tasks_wait = pe->holder == NO_SLOT && outlook->first < pe->turn_free;
    return !plan->routes &&
           (outlook->first < outlook->unknown || (tasks_wait && pe_is_scalar(pe))) &&
           !(plan->ramps >> RAMP_DOWN & 1 && outlook->first >= outlook->unknown_on[RAMP_DOWN]) &&
           !(plan->ramps >> RAMP_UP & 1 && outlook->first >= outlook->unknown_on[RAMP_UP]);
}

// For a send with so many elements left. A ramp that has been full keeps its router busy for a
// while, and the last element must be on time.
static inline uint8_t send_leeway(uint64_t left) {
    return MIN(left - 1, RAMP_UP_CYCLES - CREDIT_CYCLES);
}

// A PE has leeway if its one transfer up the ramp only sends.
static inline uint8_t find_leeway(const Pe *pe, Time reach) {
    const Shard *shard = pe->gang->shard;
    if (pe_is_scalar(pe) || reach <= shard->safe + 1 || pe->watched ||
        pe->booked_until > shard->safe || !shard->may_park)
        return 0;
    const Thread *sender = NULL;
    for (int i = 0; i < pe->transfer_count; i++) {
        const Thread *thread = &pe->threads[pe->order[i]];
        if (!(thread->plan->ramps >> RAMP_UP & 1)) continue;
        if (sender) return 0;
        sender = thread;
    }
    return sender && plan_only_sends(sender->plan) ? send_leeway(sender->plan->count - sender->done)
                                                   : 0;
}

static bool sends_on(Pe *pe, Time reach) {
    if (!pe_send_parked(pe, reach)) return false;
    pe->leeway = find_leeway(pe, reach);
    return true;
}

void pe_run(Pe *pe) {
    Gang *gang = pe->gang;
    Shard *shard = gang->shard;
    if (!(gang->ordered >> pe->lane & 1)) return;
    const Time safe = shard->safe, reach = reach_of(pe);
    gang->blocked = false;
    if (pe->marked) g_steal_pointer(&pe->marked)->watermark = 0;
    if (pe->parked) {
        if (pe->sender != NO_SLOT && look_at_tasks(pe) == NEVER && sends_on(pe, reach)) return;
        pe_unpark(pe);
    }
    pe->leeway = 0;
    if (G_UNLIKELY(pe->fifos) && pe_only_buffers(pe) && reach == shard->horizon)
        return pe_buffer(pe, reach);
    round_as(gang, pe->lane);
    for (int i = 0; i < pe->transfer_count; i++) look_at_queues(pe, &pe->threads[pe->order[i]]);
    for (;;) {
        Outlook outlook;
        const uint32_t blocked = look_at_transfers(pe, &outlook);
        const Time turn = look_at_tasks(pe), next = MIN(turn, outlook.first);
        // One that is to park must not get ahead of the safe time.
        Time end = reach;
        if (G_UNLIKELY(pe->long_receives & pe->transferring) && turn == NEVER && pe_may_park(pe)) {
            if (next > safe && pe_park(pe)) {
                if (pe->sender != NO_SLOT) sends_on(pe, reach);
                return;
            }
            end = MIN(end, safe + 1);
        }
        if (next < end) look_at_blocked(pe, &outlook, blocked, safe);
        // The task goes first, so that a transfer which it issues can move in the same cycle.
        if (next >= end ||
            (next > safe && (turn == next ? turn >= outlook.unknown : !is_certain(pe, &outlook)))) {
            pe->leeway = find_leeway(pe, reach);
            pe->eager = end == shard->horizon && (next == NEVER ? pe->eager : next >= end);
            if (next != NEVER)
                wait_until(pe, next);
            else if (shard->machine->presuming & PRESUME_DORMANCY && reach > safe + 1 &&
                     !gang->program->ordered)
                presume_dormant(pe);
            return;
        }
        pe->eager |= next > safe || pe->transfer_count == 1;
        if (turn > next) {
            move_first(pe, &outlook, MIN(end, turn));
            if (turn == NEVER && relays_alone(pe, outlook.slot, pe->reached)) return pe_flow(pe);
            continue;
        }
        pe->reached = MAX(pe->reached, next);
        if (!act_as_task(pe, next, MIN(outlook.first, MAX(safe, outlook.unknown - 1)), end)) {
            if (shard->stopped) actor_list(&shard->ready, &pe->actor);
            return;
        }
    }
}

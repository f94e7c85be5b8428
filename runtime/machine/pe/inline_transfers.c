// A lone task's own transfer, made on the spot. While it has no other, and its queues have all the
// wavelets and places that it needs, it leaves nothing behind but their stamps. Its windows stay
// open for as long as the task runs.
#include "runtime/machine/pe/batch.h"
#include "runtime/machine/pe/perform.h"

// Its time is far enough from the cap, even if each element is slow.
enum { CAP_MARGIN = MOST_CAPACITY * 64 };

// Where an operand's next element is; NULL for a queue's.
typedef struct Tape {
    Word *at;
    int32_t step;
    bool narrow;
} Tape;

INLINE Tape tape_of(const Core *core, const Walk *walk) {
    Word *at = walk->kind == WALK_REGISTER ? (Word *)((char *)core->file + walk->base)
               : walk->kind == WALK_MEMORY ? (Word *)core->memory + walk->base
               : walk->kind == WALK_QUEUE  ? NULL
                                           : (Word *)&walk->base;
    return (Tape){at, walk->strides[0], walk->words == 1};
}

INLINE uint32_t tape_read(Tape *tape) {
    uint32_t value = tape->narrow ? *tape->at : *(const WordPair *)tape->at;
    tape->at += tape->step;
    return value;
}

INLINE void tape_write(Tape *tape, uint32_t value) {
    if (tape->narrow)
        *tape->at = value;
    else
        *(WordPair *)tape->at = value;
    tape->at += tape->step;
}

// Windows

INLINE unsigned window_bit(int ramp, int queue) { return 1U << (ramp * FABRIC_QUEUES + queue); }

INLINE void close_some(Run *run, unsigned windows) {
    windows &= run->open_windows;
    run->open_windows &= ~windows;
    FOR_EACH_BIT (queue, windows % window_bit(RAMP_UP, 0))
        close_input(run->gang->shard, &run->windows[RAMP_DOWN][queue]);
    FOR_EACH_BIT (queue, windows / window_bit(RAMP_UP, 0))
        close_output(run->gang->shard, &run->windows[RAMP_UP][queue]);
}

void close_windows(Run *run) { close_some(run, UINT32_MAX); }

// The transfer is left to the task's caller.
static bool decline(Run *run) {
    run->holdup = HOLDUP_DECLINED;
    return false;
}

// The task stays before its instruction, and tries again when it is woken.
static bool hold_up(Run *run, Holdup holdup) {
    run->holdup = run->gang->shard->may_block ? holdup : HOLDUP_DECLINED;
    return false;
}

INLINE bool has_ramp(const Run *run, int ramp, Time issued) {
    const Pe *pe = run->lone_pe;
    return issued >= (run->ordered ? later(pe->ramp_free[ramp], pe->booked_until)
                                   : *run->gang->calendars[ramp].floor);
}

G_GNUC_NO_INLINE static bool reopen_input(Run *run, const Plan *plan, Time issued) {
    if (!has_ramp(run, RAMP_DOWN, issued)) return decline(run);
    Inlet *inlet = run->gang->inlets[plan->input];
    if (G_UNLIKELY(inlet->dormant | inlet->presumed)) return decline(run);
    close_some(run, window_bit(RAMP_DOWN, plan->input));
    inlet_recall(inlet);
    if (!inlet->rings->count) return inlet->awaited = 1, hold_up(run, HOLDUP_BLOCKED);
    if (inlet->rings->count < plan->count) return decline(run);
    run->windows[RAMP_DOWN][plan->input] = open_input(inlet->channels, 0);
    run->open_windows |= window_bit(RAMP_DOWN, plan->input);
    return true;
}

static bool wait_for_room(Run *run, const Plan *plan, const Channel *channel) {
    const Ring ring = *channel->slots.ring;
    Inlet *inlet = channel->inlet;
    if (run->ordered) {
        run->lone_pe->leeway = plan->input == NO_QUEUE ? send_leeway(plan->count) : 0;
        return ring_is_full(ring) ? hold_up(run, HOLDUP_BLOCKED) : decline(run);
    }
    run->gang->short_of_room = true;
    if (ring_is_full(ring)) return hold_up(run, HOLDUP_BLOCKED);
    if (!inlet || !ring.count || inlet->gang->ordered || run->gang->indulged) return decline(run);
    inlet->crowded = true;
    return hold_up(run, HOLDUP_CROWDED);
}

// NULL until the queue's first wavelet has made it.
INLINE Channel *output_channel(const Run *run, const Plan *plan) {
    if (run->ordered) return run->lone_pe->outlets[plan->output].channel;
    const Outbox *outbox = outbox_of(run->gang, plan);
    return outbox && !outbox->direct ? outbox->channels[0] : NULL;
}

G_GNUC_NO_INLINE static bool reopen_output(Run *run, const Plan *plan, Time issued) {
    Channel *channel = has_ramp(run, RAMP_UP, issued) ? output_channel(run, plan) : NULL;
    if (!channel) return decline(run);
    FOR_EACH_BIT (queue, run->open_windows / window_bit(RAMP_UP, 0))
        if (run->windows[RAMP_UP][queue].channel == channel)
            close_some(run, window_bit(RAMP_UP, (int)queue));
    if (G_UNLIKELY(ring_is_shallow(channel, *channel->slots.ring)))
        inlet_deepen(channel->inlet, MOST_CAPACITY);
    const Window *window = &run->windows[RAMP_UP][plan->output];
    run->windows[RAMP_UP][plan->output] = open_output(channel, 0);
    if (window->left < plan->count) return wait_for_room(run, plan, channel);
    run->open_windows |= window_bit(RAMP_UP, plan->output);
    return true;
}

// Elements

INLINE bool is_open_for(const Run *run, int ramp, int queue, uint32_t count) {
    return run->open_windows & window_bit(ramp, queue) && run->windows[ramp][queue].left >= count;
}

// Each of the first three is a constant in some expansions.
INLINE bool transfer_as(unsigned ramps, bool copies, uint32_t count, Run *run, const Uop *uop,
                        const Plan *plan) {
    const Time issued = run->core.threshold - run->core.slack + uop->acts;
    if (ramps & DOWN && G_UNLIKELY(!is_open_for(run, RAMP_DOWN, plan->input, count)) &&
        !reopen_input(run, plan, issued))
        return false;
    if (ramps & UP && G_UNLIKELY(!is_open_for(run, RAMP_UP, plan->output, count)) &&
        !reopen_output(run, plan, issued))
        return false;
    Window *in = ramps & DOWN ? &run->windows[RAMP_DOWN][plan->input] : NULL;
    Window *out = ramps & UP ? &run->windows[RAMP_UP][plan->output] : NULL;
    Time latest = issued;
    if (ramps & DOWN) latest = later(latest, *end_ahead(in->end, count - 1));
    if (ramps & UP) latest = later(latest, *end_ahead(out->end, count - 1));
    if (G_UNLIKELY(latest + CAP_MARGIN >= run->core.limit)) return decline(run);

    const bool slept = ramps & DOWN && issued < window_arrival(in);
    const uint32_t period = plan_period(plan);
    const Time kind = (Time)plan->kind << KIND_SHIFT;
    const Walk *walks = plan->walks;
    Tape result = tape_of(&run->core, walks), a = tape_of(&run->core, walks + 1);
    Tape b = copies ? a : tape_of(&run->core, walks + 2),
         c = copies ? a : tape_of(&run->core, walks + 3);
    Time clock = issued;
    for (uint32_t nth = 0; nth < count; nth++, clock += period) {
        if (ramps & DOWN) clock = later(clock, window_arrival(in));
        if (ramps & UP) clock = later(clock, window_room(out));
        uint32_t value = ramps & DOWN ? window_take(in, clock) : copies ? tape_read(&a) : 0;
        if (!copies)
            value = lane_applications[plan->opcode](a.at ? tape_read(&a) : value,
                                                    b.at ? tape_read(&b) : value,
                                                    c.at ? tape_read(&c) : value);
        if (ramps & UP)
            window_put(out, result.narrow ? (uint16_t)value : value, kind, clock);
        else
            tape_write(&result, value);
    }
    const Time waited = clock + (slept ? COMPLETION_CYCLES : 0) - 1 - issued;
    run->core.slack -= waited;
    run->resumed = issued + waited + uop[1].acts - uop->acts;
    return true;
}

#define TRANSFER(name, ramps, copies, count)                                                       \
    static bool name(Core *core, const Uop *uop) {                                                 \
        return transfer_as(ramps, copies, count, (Run *)core, uop, uop->plan);                     \
    }
TRANSFER(receive_one, DOWN, true, 1)
TRANSFER(send_one, UP, true, 1)
TRANSFER(receive_some, DOWN, true, uop->plan->count)
TRANSFER(send_some, UP, true, uop->plan->count)
TRANSFER(transfer_one, uop->plan->ramps, uop->plan->copies, 1)
TRANSFER(transfer_some, uop->plan->ramps, uop->plan->copies, uop->plan->count)

// Its descriptors are known only now, and may even name no queue.
static bool plan_and_transfer(Core *core, const Uop *uop) {
    Run *run = (Run *)core;
    Planning planning;
    if (plan_for(&planning, (Seat){run->gang, 0}, run->slot, uop)) return decline(run);
    const KeptPlan *kept = planning.kept;
    const Plan *plan = &kept->plan;
    if (!kept->uop || (plan->saving && exhausted_descriptor(kept, planning.dsrs)))
        return decline(run);
    if (kept_sweep_runs(kept)) {
        sweep_run(&kept->sweep, core->memory, core->file);
        core->slack -= kept->sweep.cycles;
    } else if (!plan_inlines(plan)) {
        return decline(run);
    } else if (!transfer_as(plan->ramps, plan->copies, plan->count, run, uop, plan)) {
        return false;
    }
    advance_descriptors(kept, planning.dsrs);
    return true;
}

InlineTransfer *inline_transfer_for(const Uop *uop) {
    const Plan *plan = uop->plan;
    if (!plan) return plan_and_transfer;
    const bool one = plan->count == 1;
    if (!plan->copies || plan->ramps == (DOWN | UP)) return one ? transfer_one : transfer_some;
    if (plan->ramps == DOWN) return one ? receive_one : receive_some;
    return one ? send_one : send_some;
}

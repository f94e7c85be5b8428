// A lone task's own transfer, made on the spot. While it has no other, and its queues have all the
// wavelets and places that it needs, it leaves nothing behind but their stamps.
#include "runtime/machine/fabric/windows.h"
#include "runtime/machine/pe/batch.h"
#include "runtime/machine/pe/perform.h"
#include "runtime/machine/pe/queues.h"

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

// Waiting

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

// A router in order deals in one wavelet at a time. So an ordered PE asks its own to call it when
// the whole transfer can be made. The first elements are then made late, but none can tell.
static bool wait_for_watermark(Run *run, Channel *channel, uint32_t count, Time issued) {
    if (!run->gang->shard->may_block) return decline(run);
    channel->watermark = count;
    run->lone_pe->marked = channel;
    run->lone_pe->resumes = issued;
    return hold_up(run, HOLDUP_BLOCKED);
}

static inline bool joins_own_router(const Run *run, const Channel *channel) {
    return run->ordered && channel && channel->path.credit == CREDIT_CYCLES &&
           (channel->reader_bell.rings || channel->writer_bell.rings);
}

G_GNUC_NO_INLINE static bool wait_for_wavelets(Run *run, const Plan *plan, Time issued) {
    Inlet *inlet = run->gang->inlets[plan->input];
    const Ring ring = *inlet->rings;
    if (plan->ramps == DOWN && plan->count <= ring.capacity &&
        joins_own_router(run, inlet->channels))
        return wait_for_watermark(run, inlet->channels, plan->count, issued);
    if (ring.count) return decline(run);
    inlet->awaited = 1;
    return hold_up(run, HOLDUP_BLOCKED);
}

G_GNUC_NO_INLINE static bool wait_for_room(Run *run, const Plan *plan, Channel *channel,
                                           Time issued) {
    const Ring ring = *channel->slots.ring;
    Inlet *inlet = channel->inlet;
    if (plan->ramps == UP && plan->count < ring.capacity && joins_own_router(run, channel))
        return wait_for_watermark(run, channel, ring.capacity - plan->count, issued);
    if (run->ordered) return ring_is_full(ring) ? hold_up(run, HOLDUP_BLOCKED) : decline(run);
    run->gang->short_of_room = true;
    if (ring_is_full(ring)) return hold_up(run, HOLDUP_BLOCKED);
    if (!inlet || !ring.count || inlet->gang->ordered || run->gang->indulged) return decline(run);
    inlet->crowded = true;
    return hold_up(run, HOLDUP_CROWDED);
}

// Windows. Each of these returns false if the transfer cannot be made now.

INLINE bool has_ramp(const Run *run, int ramp, Time issued) {
    const Pe *pe = run->lone_pe;
    return issued >=
           (pe ? later(pe->ramp_free[ramp], pe->booked_until) : *run->gang->calendars[ramp].floor);
}

INLINE bool find_input(Run *run, const Plan *plan, uint32_t count, Time issued, Window *window) {
    Inlet *inlet = run->gang->inlets[plan->input];
    if (G_UNLIKELY(!has_ramp(run, RAMP_DOWN, issued) || inlet->dormant | inlet->presumed))
        return decline(run);
    inlet_recall(inlet);
    if (inlet->rings->count < count) return wait_for_wavelets(run, plan, issued);
    if (run->lone_pe) note_source(run->lone_pe, plan->input);
    if (inlet->channels->slots.width != 1) __builtin_unreachable();
    *window = open_input(inlet->channels, 0);
    return true;
}

// NULL until the queue's first wavelet has made it.
INLINE Channel *output_channel(const Run *run, const Plan *plan) {
    if (run->lone_pe) return run->lone_pe->outlets[plan->output].channel;
    const Outbox *outbox = outbox_of(run->gang, plan);
    return outbox && !outbox->direct ? outbox->channels[0] : NULL;
}

INLINE bool find_output(Run *run, const Plan *plan, uint32_t count, Time issued, Window *window) {
    Channel *channel = output_channel(run, plan);
    if (G_UNLIKELY(!channel || !has_ramp(run, RAMP_UP, issued))) return decline(run);
    if (G_UNLIKELY(ring_is_shallow(channel, *channel->slots.ring)))
        inlet_deepen(channel->inlet, MOST_CAPACITY);
    *window = open_output(channel, 0);
    return window->left >= count || wait_for_room(run, plan, channel, issued);
}

// Elements

// Each of the first three is a constant in some expansions.
INLINE bool transfer_as(unsigned ramps, bool copies, uint32_t count, Run *run, const Uop *uop,
                        const Plan *plan) {
    const Time issued = run->core.threshold - run->core.slack + uop->acts;
    Window windows[RAMPS] = {0}, *in = &windows[RAMP_DOWN], *out = &windows[RAMP_UP];
    if ((ramps & DOWN && !find_input(run, plan, count, issued, in)) ||
        (ramps & UP && !find_output(run, plan, count, issued, out)))
        return false;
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
    if (ramps & DOWN) close_input(run->gang->shard, in);
    if (ramps & UP) close_output(run->gang->shard, out);
    return true;
}

#define TRANSFER(name, ramps, copies, count)                                                       \
    static bool name(Core *core, const Uop *uop, const Plan *plan) {                               \
        return transfer_as(ramps, copies, count, (Run *)core, uop, plan);                          \
    }
#define TRANSFERS(name, ramps)                                                                     \
    TRANSFER(name##_some, ramps, false, plan->count)                                               \
    TRANSFER(name##_one, ramps, false, 1)                                                          \
    TRANSFER(name##_some_copies, ramps, true, plan->count)                                         \
    TRANSFER(name##_one_copy, ramps, true, 1)
TRANSFERS(receive, DOWN)
TRANSFERS(send, UP)
TRANSFERS(relay, DOWN | UP)

static InlineTransfer *transfer_for(const Plan *plan) {
#define VARIANTS(name)                                                                             \
    {                                                                                              \
        {name##_some, name##_one}, { name##_some_copies, name##_one_copy }                         \
    }
    static InlineTransfer *const transfers[][2][2] = {
        [DOWN] = VARIANTS(receive), [UP] = VARIANTS(send), [DOWN | UP] = VARIANTS(relay)};
    return transfers[plan->ramps][plan->copies][plan->count == 1];
}

// Its descriptors are known only now, and may even name no queue.
static bool plan_and_transfer(Core *core, const Uop *uop, const Plan *plan) {
    Run *run = (Run *)core;
    Planning planning;
    if (plan_for(&planning, (Seat){run->gang, 0}, run->slot, uop)) return decline(run);
    const KeptPlan *kept = planning.kept;
    plan = &kept->plan;
    if (!kept->patches || (plan->saving && exhausted_descriptor(kept, planning.dsrs)))
        return decline(run);
    if (kept_sweep_runs(kept)) {
        sweep_run(&kept->sweep, core->memory, core->file);
        core->slack -= kept->sweep.cycles;
    } else if (!plan_inlines(plan)) {
        return decline(run);
    } else if (!transfer_for(plan)(core, uop, plan)) {
        return false;
    }
    advance_descriptors(kept, planning.dsrs);
    return true;
}

InlineTransfer *inline_transfer_for(const Uop *uop) {
    return uop->plan ? transfer_for(uop->plan) : plan_and_transfer;
}

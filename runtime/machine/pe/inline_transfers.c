// A lone task's own transfer, made on the spot. While it has no other, and its queues have all the
// wavelets and places that it needs, it leaves nothing behind but their stamps.
#include "runtime/machine/pe/batch.h"

// Its time is far enough from the cap, even if each element is slow.
enum { CAP_MARGIN = MOST_CAPACITY * 64 };

// Where an operand's next element is; NULL for a queue's.
typedef struct Tape {
    Word *at;
    int32_t step;
    bool narrow;
} Tape;

INLINE Tape tape_of(const Core *core, const Walk *walk) {
    Word *at = walk->kind == WALK_REGISTER ? (Word *)core->file + walk->base / 2
               : walk->kind == WALK_MEMORY ? (Word *)core->memory + walk->base
               : walk->kind == WALK_QUEUE  ? NULL
                                           : (Word *)&walk->base;
    return (Tape){at, walk->strides[0], walk->words == 1};
}

INLINE uint32_t tape_read(Tape *tape, uint32_t wavelet) {
    if (!tape->at) return wavelet;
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

// The task stays before its instruction, and tries again when it is woken.
static bool hold_up(Run *run, Holdup holdup) {
    if (run->gang->shard->may_block) run->holdup = holdup;
    return false;
}

static bool wait_for_room(Run *run, Inlet *inlet, Ring ring) {
    run->gang->short_of_room = true;
    if (ring_is_full(ring)) return hold_up(run, HOLDUP_BLOCKED);
    if (!inlet || !ring.count || inlet->gang->ordered || run->gang->indulged) return false;
    inlet->crowded = true;
    return hold_up(run, HOLDUP_CROWDED);
}

// Each of the first three is a constant in some expansions.
INLINE bool transfer_as(unsigned ramps, bool copies, uint32_t count, Run *run, const Uop *uop) {
    Gang *gang = run->gang;
    const Plan *plan = uop->plan;
    const Time issued = run->core.threshold - run->core.slack + uop->acts;
    Time clock = issued, latest = issued;
    Inlet *inlet = NULL;
    Channel *channel = NULL;
    Slots in = {0}, out = {0};
    Ring taken = {0}, put = {0};
    if (ramps & DOWN) {
        inlet = gang->inlets[plan->input];
        if (G_UNLIKELY(inlet->dormant | inlet->presumed)) return false;
        inlet_recall(inlet);
        in = (Slots){inlet->rings, inlet->slots, 1};
        taken = *in.ring;
        if (!taken.count) return inlet->awaited = 1, hold_up(run, HOLDUP_BLOCKED);
        if (taken.count < count) return false;
        clock = MAX(clock, *gang->calendars[RAMP_DOWN].floor);
        latest = *slot_stamp(in, ring_index(taken, count - 1));
    }
    if (ramps & UP) {
        const Outbox *outbox = outbox_of(gang, plan);
        if (G_UNLIKELY(!outbox || outbox->direct)) return false;
        channel = outbox->channels[0];
        if (G_UNLIKELY(ring_is_shallow(channel, *channel->slots.ring)))
            inlet_deepen(channel->inlet, MOST_CAPACITY);
        out = channel->slots;
        put = *out.ring;
        if (put.count + count > put.capacity) return wait_for_room(run, channel->inlet, put);
        if (out.ring == in.ring) return false;
        clock = MAX(clock, *gang->calendars[RAMP_UP].floor);
        latest = MAX(latest, *slot_stamp(out, ring_index(put, put.count + count - 1)));
    }
    if (G_UNLIKELY(MAX(clock, latest) + CAP_MARGIN >= run->core.limit)) return false;

    const bool slept = ramps & DOWN && issued < *slot_stamp(in, taken.head);
    const uint32_t period = plan_period(plan);
    const Time credit = ramps & UP ? channel->path.credit : 0;
    const Time delay = ramps & UP ? channel->path.latency + ((Time)plan->kind << KIND_SHIFT) : 0;
    const Walk *walks = plan->walks;
    Tape result = tape_of(&run->core, walks), a = tape_of(&run->core, walks + 1);
    Tape b = copies ? a : tape_of(&run->core, walks + 2),
         c = copies ? a : tape_of(&run->core, walks + 3);
    Time first = 0;
    for (uint32_t nth = 0; nth < count; nth++, clock += period) {
        WordPair *from = ramps & DOWN ? slot_stamp(in, ring_index(taken, nth)) : NULL;
        WordPair *to = ramps & UP ? slot_stamp(out, ring_index(put, put.count + nth)) : NULL;
        if (ramps & DOWN) clock = MAX(clock, *from);
        if (ramps & UP) clock = MAX(clock, *to + credit);
        const uint32_t wavelet = ramps & DOWN ? from[1] : 0;
        uint32_t value = copies && ramps & DOWN ? wavelet : tape_read(&a, wavelet);
        if (!copies)
            value = lane_applications[plan->opcode](value, tape_read(&b, wavelet),
                                                    tape_read(&c, wavelet));
        if (ramps & DOWN) *from = clock;
        if (ramps & UP)
            *to = clock + delay, to[out.width] = result.narrow ? (uint16_t)value : value;
        else
            tape_write(&result, value);
        if (!nth) first = clock;
    }
    run->core.slack -= clock + (slept ? COMPLETION_CYCLES : 0) - 1 - issued;
    if (ramps & DOWN) {
        *in.ring = ring_after_taking(taken, count);
        relieve_crowd(inlet);
        if (ring_is_full(taken))
            channel_wake_writers(gang->shard, inlet->channels, 1, gang->shard->safe + 1);
    }
    if (ramps & UP) {
        *(WordPair *)out.ring += count * RING_COUNT;
        if (!put.count) channel_wake_reader(gang->shard, channel, 0, first + channel->path.latency);
    }
    return true;
}

#define TRANSFER(name, ramps, copies, count)                                                       \
    G_GNUC_NO_INLINE static bool name(Run *run, const Uop *uop) {                                  \
        return transfer_as(ramps, copies, count, run, uop);                                        \
    }
TRANSFER(receive_one, DOWN, true, 1)
TRANSFER(send_one, UP, true, 1)
TRANSFER(receive_some, DOWN, true, uop->plan->count)
TRANSFER(send_some, UP, true, uop->plan->count)
TRANSFER(transfer_one, uop->plan->ramps, uop->plan->copies, 1)
TRANSFER(transfer_some, uop->plan->ramps, uop->plan->copies, uop->plan->count)

bool transfer_inline(Core *core, const Uop *uop) {
    Run *run = (Run *)core;
    const Gang *gang = run->gang;
    const Plan *plan = uop->plan;
    if (run->ordered ||
        gang->transfer_count | gang->calendars[RAMP_DOWN].count | gang->calendars[RAMP_UP].count ||
        gang->sample_dues)
        return false;
    const bool one = plan->count == 1;
    if (!plan->copies || plan->ramps == (DOWN | UP))
        return (one ? transfer_one : transfer_some)(run, uop);
    if (plan->ramps == DOWN) return (one ? receive_one : receive_some)(run, uop);
    return (one ? send_one : send_some)(run, uop);
}

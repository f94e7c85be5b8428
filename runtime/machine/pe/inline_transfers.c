// A lone task's own transfer, made on the spot. While it has no other, and its queues have all the
// wavelets and places that it needs, it leaves nothing behind but their stamps.
#include "runtime/machine/pe/batch.h"

// Its time is far enough from the cap, even if each element is slow.
enum { CAP_MARGIN = MOST_CAPACITY * 64 };

INLINE uint32_t operand_at(const Core *core, const Walk *walk, uint32_t nth, uint32_t wavelet) {
    if (walk->kind == WALK_QUEUE) return wavelet;
    if (walk->kind == WALK_CONSTANT || walk->kind == WALK_NONE) return walk->base;
    const Word *at = walk->kind == WALK_REGISTER
                         ? (Word *)core->file + walk->base / 2
                         : (Word *)core->memory + walk->base + (int32_t)nth * walk->strides[0];
    return walk->words == 2 ? *(const WordPair *)at : *at;
}

INLINE uint32_t run_element(const Core *core, const Plan *plan, uint32_t nth, uint32_t wavelet) {
    const Walk *to = plan->walks;
    uint32_t result = operand_at(core, to + 1, nth, wavelet);
    if (!plan->copies)
        result = lane_applications[plan->opcode](result, operand_at(core, to + 2, nth, wavelet),
                                                 operand_at(core, to + 3, nth, wavelet));
    if (to->kind == WALK_QUEUE) return to->words == 2 ? result : (uint16_t)result;
    Word *at = to->kind == WALK_REGISTER
                   ? (Word *)core->file + to->base / 2
                   : (Word *)core->memory + to->base + (int32_t)nth * to->strides[0];
    if (to->words == 2)
        *(WordPair *)at = result;
    else
        *at = result;
    return result;
}

// A task that is blocked stays before its instruction, and tries again when it is woken.
static bool block(Run *run) {
    run->blocked = run->gang->shard->may_block;
    return false;
}

// `ramps` is a constant in each expansion, and so is a count of 1.
INLINE bool transfer_as(unsigned ramps, uint32_t count, Run *run, const Uop *uop) {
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
        if (!taken.count) return inlet->awaited = 1, block(run);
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
        if (ring_is_full(put)) return gang->short_of_room = true, block(run);
        if (put.count + count > put.capacity || out.ring == in.ring) return false;
        clock = MAX(clock, *gang->calendars[RAMP_UP].floor);
        latest = MAX(latest, *slot_stamp(out, ring_index(put, put.count + count - 1)));
    }
    if (G_UNLIKELY(MAX(clock, latest) + CAP_MARGIN >= run->core.limit)) return false;

    const bool slept = ramps & DOWN && issued < *slot_stamp(in, taken.head);
    const uint32_t period = plan_period(plan);
    Time first = 0;
    for (uint32_t nth = 0; nth < count; nth++, clock += period) {
        WordPair *from = ramps & DOWN ? slot_stamp(in, ring_index(taken, nth)) : NULL;
        WordPair *to = ramps & UP ? slot_stamp(out, ring_index(put, put.count + nth)) : NULL;
        if (ramps & DOWN) clock = MAX(clock, *from);
        if (ramps & UP) clock = MAX(clock, *to + channel->path.credit);
        uint32_t result = run_element(&run->core, plan, nth, ramps & DOWN ? from[1] : 0);
        if (ramps & DOWN) *from = clock;
        if (ramps & UP) *to = clock + channel->path.latency + ((Time)plan->kind << KIND_SHIFT);
        if (ramps & UP) to[out.width] = result;
        if (!nth) first = clock;
    }
    run->core.slack -= clock + (slept ? COMPLETION_CYCLES : 0) - 1 - issued;
    if (ramps & DOWN) {
        *in.ring = ring_after_taking(taken, count);
        if (ring_is_full(taken))
            channel_wake_writers(gang->shard, inlet->channels, 1, gang->shard->safe + 1);
    }
    if (ramps & UP) {
        *(WordPair *)out.ring += count * RING_COUNT;
        if (!put.count) channel_wake_reader(gang->shard, channel, 0, first + channel->path.latency);
    }
    return true;
}

#define TRANSFER(name, ramps, count)                                                               \
    G_GNUC_NO_INLINE static bool name(Run *run, const Uop *uop) {                                  \
        return transfer_as(ramps, count, run, uop);                                                \
    }
TRANSFER(receive_one, DOWN, 1)
TRANSFER(send_one, UP, 1)
TRANSFER(transfer_some, uop->plan->ramps, uop->plan->count)

bool transfer_inline(Core *core, const Uop *uop) {
    Run *run = (Run *)core;
    const Gang *gang = run->gang;
    const Plan *plan = uop->plan;
    if (run->ordered ||
        gang->transfer_count | gang->calendars[RAMP_DOWN].count | gang->calendars[RAMP_UP].count ||
        gang->sample_dues)
        return false;
    if (plan->count != 1 || plan->ramps == (DOWN | UP)) return transfer_some(run, uop);
    return plan->ramps == DOWN ? receive_one(run, uop) : send_one(run, uop);
}

#include "runtime/machine/state/gang.h"

// The free places that a ring had forgotten are the oldest, and their stamps stay 0.
static void copy_slots(Slots to, Slots from) {
    const Ring before = *from.ring;
    for (uint32_t nth = 0; nth < before.capacity; nth++) {
        uint32_t place = nth < before.count ? nth : nth + to.ring->capacity - before.capacity;
        uint32_t index = ring_index(*to.ring, place);
        *slot_stamp(to, index) = *slot_stamp(from, ring_index(before, nth));
        *slot_data(to, index) = *slot_data(from, ring_index(before, nth));
    }
}

// Lanes that have taken as many wavelets get the same head, so that they can move as one batch.
static void copy_ring(Slots to, Slots from, uint8_t capacity, uint8_t usual_taken) {
    Ring before = *from.ring;
    uint32_t taken = usual_taken + (int8_t)(before.taken - usual_taken) + 256 * capacity;
    *to.ring = (Ring){taken % capacity, before.count, capacity, before.taken};
    copy_slots(to, (Slots){&before, from.first, from.width});
}

// Gives each lane that has a channel as many slots as it may have, in new planes.
static void lay_out_inlet(Inlet *inlet) {
    Inlet before = *inlet;
    for (const Channel *channel = inlet->channels; channel; channel = channel->next_in)
        inlet->capacity = MAX(inlet->capacity, MIN(inlet->depth, channel->path.capacity));
    inlet->slots = gang_planes(inlet->gang, 2 * (size_t)inlet->capacity);
    uint8_t usual_taken = inlet->rings[inlet->channels->reader_lane].taken;
    for (Channel *channel = inlet->channels; channel; channel = channel->next_in) {
        FOR_EACH_BIT (lane, channel->lanes << channel->reader_lane)
            copy_ring(inlet_slots(inlet, lane), inlet_slots(&before, lane),
                      MIN(inlet->depth, channel->path.capacity), usual_taken);
        channel->slots = inlet_slots(inlet, channel->reader_lane);
    }
}

// A ring that is not much shallower than most paths saves little.
void inlet_deepen(Inlet *inlet, uint32_t depth) {
    enum { DEEPEST_SHALLOW = 11 };
    if (depth <= inlet->depth || inlet->depth == MOST_CAPACITY) return;
    inlet->depth = depth > DEEPEST_SHALLOW ? MOST_CAPACITY : depth;
    if (inlet->channels) lay_out_inlet(inlet);
}

void inlet_align(Inlet *inlet, int lane, Ring model) {
    const Slots slots = inlet_slots(inlet, lane);
    Ring before = *slots.ring;
    if (before.capacity != model.capacity) return;
    WordPair kept[2 * MOST_CAPACITY];
    for (size_t i = 0; i < 2 * (size_t)before.capacity; i++) kept[i] = slots.first[i * slots.width];
    *slots.ring = (Ring){model.head, before.count, model.capacity, model.taken};
    copy_slots(slots, (Slots){&before, kept, 1});
}

void inlet_open_lane(Channel *channel, int lane) {
    Inlet *inlet = channel->inlet;
    uint8_t capacity = MIN(inlet->depth, channel->path.capacity);
    if (capacity > inlet->capacity) lay_out_inlet(inlet);
    inlet->rings[lane] = (Ring){.capacity = capacity};
    channel->slots = inlet_slots(inlet, channel->reader_lane);
    if (channel->path.crossing) inlet->presumed |= lane_bit(lane);
}

Channel *inlet_channel(const Inlet *inlet, int lane) {
    Channel *channel = inlet->channels;
    while (channel && !(channel->lanes << channel->reader_lane >> lane & 1))
        channel = channel->next_in;
    return channel;
}

void inlet_expect(Inlet *inlet, uint32_t halo) {
    if (inlet->halo) inlet_recall(inlet);
    inlet->halo = halo;
    for (int age = 0; age < 2 && !inlet->takings[age]; age++)
        inlet->takings[age] = gang_planes(inlet->gang, 1);
}

// Returns how many sends the channel's rings have now; or -1 if it can have no shortcut.
static int sends_in_rings(const Channel *channel, uint32_t halo) {
    const Inlet *inlet = channel->inlet;
    if (inlet->doubt || (inlet->halo && inlet->halo != halo) || inlet->gang->sample_dues ||
        inlet->source_count == MOST_SHORTCUTS || channel->path.crossing ||
        channel->path.capacity < halo)
        return -1;
    uint32_t count = channel->slots.ring->count;
    FOR_EACH_BIT (nth, channel->lanes)
        if (channel_slots(channel, (int)nth).ring->count != count) return -1;
    return !count ? 0 : count == halo ? 1 : -1;
}

static void add_shortcut(Gang *gang, Outbox *outbox, const Channel *channel, bool ringed) {
    Inlet *inlet = channel->inlet;
    if (!inlet->halo) inlet_expect(inlet, outbox->halo);
    if (!inlet->sources)
        inlet->sources =
            pool_alloc(&gang->shard->pool, MOST_SHORTCUTS * sizeof(ShortcutIn), sizeof(Lanes));
    for (int i = 0; i < 2 && outbox->room < outbox->halo; i++)
        outbox->parcels[i] = gang_planes(gang, 1 + outbox->halo);
    outbox->room = MAX(outbox->room, outbox->halo);
    Lanes lanes = channel->lanes << channel->reader_lane;
    int shift = channel->reader_lane - channel->writer_lane;
    outbox->direct |= channel->lanes << channel->writer_lane;
    outbox->targets[outbox->target_count++] =
        (ShortcutOut){inlet, lanes, (int8_t)shift, channel->path.credit,
                      MIN(channel->path.capacity / outbox->halo, 2)};
    inlet->sources[inlet->source_count++] =
        (ShortcutIn){lanes,
                     {outbox->parcels[0] - shift, outbox->parcels[1] - shift},
                     outbox,
                     gang->width,
                     channel->path.latency,
                     channel->path.credit};
    *(ringed ? &inlet->posted[0] : &inlet->pulling) |= lanes;
}

void outbox_review(Gang *gang, Outbox *outbox, uint32_t halo) {
    if (outbox->halo != halo) outbox_recall(outbox);
    outbox->halo = halo;
    for (Lanes rest = gang->all & ~outbox->direct; rest;) {
        const Channel *channel = outbox->channels[first_lane(rest)];
        rest &= ~(channel->lanes << channel->writer_lane);
        if (!channel->inlet) continue;
        int sends = outbox->target_count < MOST_SHORTCUTS ? sends_in_rings(channel, halo) : -1;
        if (sends >= 0)
            add_shortcut(gang, outbox, channel, sends);
        else
            inlet_deepen(channel->inlet, 2 * halo + 1);
    }
}

// The writer has made sure that no taking before the last two can hold a wavelet back. The ring
// gets the head of the usual one, so that they can move as one batch.
static void restore_takings(const Inlet *inlet, int lane, Ring usual) {
    Slots slots = inlet_slots(inlet, lane);
    uint32_t capacity = slots.ring->capacity, halo = inlet->halo;
    *slots.ring = (Ring){usual.head % capacity, 0, capacity, usual.taken};
    for (uint32_t age = 0; age < capacity; age++)
        *slot_stamp(slots, ring_index(*slots.ring, capacity - 1 - age)) =
            age < 2 * halo ? inlet->takings[age / halo][lane] + halo - 1 - age % halo : 0;
}

static void push_parcels(const Inlet *inlet, const ShortcutIn *source, int lane) {
    int sends = (int)(inlet->posted[0] >> lane & 1) + (int)(inlet->posted[1] >> lane & 1) -
                !(inlet->pulling >> lane & 1);
    for (int nth = 0; nth < sends; nth++) {
        const WordPair *parcel = source->parcels[nth] + lane;
        for (size_t i = 0; i < inlet->halo; i++)
            slots_put(inlet_slots(inlet, lane), *parcel + source->latency + i,
                      parcel[(i + 1) * source->width]);
    }
}

static void drop_targets(Outbox *outbox, const Inlet *inlet) {
    for (int i = outbox->target_count; i--;) {
        ShortcutOut *target = &outbox->targets[i];
        if (target->inlet != inlet) continue;
        outbox->direct &= ~lanes_shifted(target->lanes, -target->shift);
        *target = outbox->targets[--outbox->target_count];
    }
}

void inlet_end_shortcuts(Inlet *inlet) {
    inlet_deepen(inlet, 2 * inlet->halo + 1);
    Ring usual = inlet->rings[first_lane(inlet->gang->all & ~inlet->pulled ?: inlet->pulled)];
    FOR_EACH_BIT (lane, inlet->pulled) restore_takings(inlet, (int)lane, usual);
    for (const ShortcutIn *source = inlet->sources; inlet->source_count; source++) {
        FOR_EACH_BIT (lane, source->lanes) push_parcels(inlet, source, (int)lane);
        drop_targets(source->outbox, inlet);
        inlet->source_count--;
    }
    inlet->pulling = inlet->pulled = inlet->posted[0] = inlet->posted[1] = 0;
}

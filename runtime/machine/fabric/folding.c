// A channel's buffers are its stages. A wavelet enters one when it has come that far unhindered,
// and a place there is free. That place was freed at the channel's end, by the taking of the
// wavelet that is as far ahead as these last stages can hold. It comes back a stage each cycle.
#include "runtime/machine/fabric/folding.h"

#include "runtime/machine/fabric/router.h"

typedef struct Stages {
    int count;
    Path whole;
    struct Stage {
        Path own;
        int places_before;
        int latency_left, credit_left; // of this stage and the later ones
    } of[LONGEST_CHANNEL + 1];
} Stages;
typedef struct Stage Stage;

static void list_stages(const Machine *machine, ChannelKey first, Stages *stages) {
    Path *whole = &stages->whole, before = {0};
    *whole = path_start(machine, first);
    stages->count = 0;
    do {
        stages->of[stages->count++] = (Stage){path_start(machine, whole->last), before.capacity,
                                              -before.latency, -before.credit};
        before = *whole;
    } while (path_extend(machine, whole));
    for (Stage *stage = stages->of; stage < stages->of + stages->count; stage++) {
        stage->latency_left += whole->latency;
        stage->credit_left += whole->credit;
    }
}

// Counted from the front, through the wavelets and then the free slots.
static WordPair *nth_stamp(Slots slots, int nth) {
    return slot_stamp(slots, ring_index(*slots.ring, nth));
}

// When its place in the stage was there for it; 0 if that has been filled again since.
static int64_t place_time(Slots slots, int nth, const Stage *stage) {
    const int place = nth + stage->places_before;
    if (place >= slots.ring->capacity) return NEVER;
    return place < slots.ring->count ? 0 : (int64_t)*nth_stamp(slots, place) + stage->credit_left;
}

// Once all those ahead have been taken, a holdup can delay no act.
static int64_t entry_time(Slots slots, int nth, const Stage *stage) {
    int64_t unhindered = (int64_t)(*nth_stamp(slots, nth) & ~STAMP_KIND) - stage->latency_left;
    const int64_t placed = nth ? place_time(slots, nth, stage) : 0;
    return placed ? MAX(unhindered, placed) : unhindered;
}

// It can still be the run's last event. What a core had forgotten is known only to its `landing`.
static Time held_up_until(const Machine *machine, Slots slots, const Stage *stage) {
    const int64_t placed = place_time(slots, 0, stage), arrival = placed + stage->own.latency;
    return placed && arrival > forgettable_until(stage->own.first, 1, machine->restored) ? arrival
                                                                                         : 0;
}

Time channel_unfold(const Machine *machine, const Channel *channel, int nth, Time now,
                    GArray *held) {
    if (channel->inlet) inlet_deepen(channel->inlet, MOST_CAPACITY);
    Slots slots = channel_slots(channel, nth);
    Stages stages;
    list_stages(machine, channel_path(channel, nth).first, &stages);
    const Stage *stage = &stages.of[stages.count - 1];
    Time latest = 0;
    for (int i = 0, count = slots.ring->count, ahead = 0; i < count; i++, ahead++) {
        while (i + stage->places_before >= count &&
               (ahead == stage->own.capacity || entry_time(slots, i, stage) >= now))
            stage--, ahead = 0;
        Time arrival = MAX(entry_time(slots, i, stage) + stage->own.latency, 0);
        Held wavelet = {.buffer = stage->own.first,
                        .stamp = arrival | (*nth_stamp(slots, i) & STAMP_KIND),
                        .data = *slot_data(slots, ring_index(*slots.ring, i))};
        g_array_append_val(held, wavelet);
        latest = later(latest, i ? arrival : later(arrival, held_up_until(machine, slots, stage)));
    }
    return latest;
}

bool buffer_before(const Machine *machine, ChannelKey buffer, ChannelKey *before) {
    if (buffer.end == PORT_C) return false;
    Place place = writer_of(buffer);
    const TileType *type = layout_at(machine->layout, place.x, place.y);
    int color = buffer.end == END_QUEUE
                    ? type_program(machine, type)->object->inputs[buffer.number].color
                    : buffer.number;
    Rule rule = type->routes[color].rules[0];
    if (!rule.inputs) return false;
    *before = (ChannelKey){place.x, place.y, __builtin_ctz(rule.inputs), color ^ rule.swap};
    return layout_holds(machine->layout, writer_of(*before));
}

// Moves to the buffer before, if a channel can join the two.
static bool step_back(const Machine *machine, ChannelKey *buffer) {
    ChannelKey before;
    if (!buffer_before(machine, *buffer, &before)) return false;
    Path path = path_start(machine, before);
    if (!path_extend(machine, &path) || !same_buffer(path.last, *buffer)) return false;
    *buffer = before;
    return true;
}

// Where a long route is cut into channels follows from where it begins.
bool find_channel(const Machine *machine, GHashTable *starts, Held *wavelet) {
    ChannelKey buffer = wavelet->buffer, first = buffer;
    while (!g_hash_table_contains(starts, channel_key_bits(first)) && step_back(machine, &first))
        if (same_buffer(first, buffer)) return false;
    Path path = path_start(machine, first);
    for (wavelet->stage = 0; !same_buffer(path.last, buffer);) {
        wavelet->stage++;
        if (path_extend(machine, &path)) continue;
        Path link = path_start(machine, path.last);
        path_extend(machine, &link);
        g_hash_table_add(starts, channel_key_bits(link.last));
        path = path_start(machine, link.last);
        wavelet->stage = 0;
    }
    wavelet->buffer = first = path.first;
    return first.end != PORT_C || layout_at(machine->layout, first.x, first.y)->kernel != NO_KERNEL;
}

Outlet wire_writer(Shard *shard, ChannelKey first) {
    Place place = writer_of(first);
    if (first.end == PORT_C) {
        Seat seat = seat_at(shard, place.x, place.y);
        return wire_outlet(seat.gang, seat.lane, first.number);
    }
    Router *router = shard_router(shard, place.x, place.y);
    Channel *channel = first.end > PORT_C
                           ? wire_ramp(shard, router, first.end, first.number)
                           : wire_circuit(shard, router, first.number, opposite_port(first.end));
    return (Outlet){channel, 0};
}

// Each free place was freed as late as it can have been, to have come back to its stage by now, and
// to have let in the wavelets that it passed on the way.
static void stamp_free_places(Slots slots, const Stages *stages, const Held *held,
                              const int *counts, Time now) {
    int count = slots.ring->count, place = count;
    for (int j = 0; j < stages->count; j++)
        for (int left = stages->of[j].own.capacity - counts[j]; left--;)
            *nth_stamp(slots, place++) = now - stages->of[j].credit_left;
    for (int i = 0, ahead = 0; i < count; i++) {
        const Stage *stage = &stages->of[held[i].stage];
        ahead = i && held[i - 1].stage == held[i].stage ? ahead + 1 : 0;
        Time arrival =
            MAX(held[i].stamp & ~STAMP_KIND, forgettable_until(stage->own.first, ahead, now));
        if (i + stage->places_before < count) continue;
        WordPair *stamp = nth_stamp(slots, i + stage->places_before);
        *stamp = MIN(*stamp, arrival - stage->own.latency - stage->credit_left);
    }
    while (--place > count)
        *nth_stamp(slots, place - 1) = MIN(*nth_stamp(slots, place - 1), *nth_stamp(slots, place));
}

// Along a route that has its links to itself, wavelets queue up only behind stages that are all but
// full. A channel cannot stand for any other queue.
static bool has_waited_for_link(const Stages *stages, const Held *held, int count,
                                const int *counts, Time now) {
    int roomy = stages->count - 1; // the last stage that is not
    while (roomy && counts[roomy] + 1 >= stages->of[roomy].own.capacity) roomy--;
    for (int i = 1; i < count; i++)
        if (held[i].stage < roomy && held[i].stage == held[i - 1].stage &&
            (held[i].stamp & ~STAMP_KIND) <= now)
            return true;
    return false;
}

bool channel_fold(Shard *shard, const Held *held, int count) {
    Time now = shard->machine->now, stamp = 0;
    Outlet outlet = wire_writer(shard, held->buffer);
    if (outlet.channel->inlet) inlet_recall(outlet.channel->inlet);
    Slots slots = channel_slots(outlet.channel, outlet.nth);
    Stages stages;
    list_stages(shard->machine, held->buffer, &stages);
    int counts[G_N_ELEMENTS(stages.of)] = {0};
    bool flows = false;
    for (const Held *wavelet = held; wavelet < held + count; wavelet++) {
        int j = wavelet->stage;
        const Stage *stage = &stages.of[j];
        Time kind = wavelet->stamp & STAMP_KIND;
        if (counts[j] == stage->own.capacity || (kind && stages.whole.last.end > PORT_C))
            return false;
        bool moves = !counts[j]++ && j + 1 < stages.count && counts[j + 1] < stage[1].own.capacity;
        Time arrival = MAX(wavelet->stamp - kind, moves ? now : 0);
        stamp = MAX(stamp, arrival + stage->latency_left - stage->own.latency);
        slots_put(slots, stamp | kind, wavelet->data);
        flows |= moves;
    }
    if (stages.whole.crossing && has_waited_for_link(&stages, held, count, counts, now))
        shard->mistaken |= PRESUME_FREE_LINKS;
    // Otherwise the free places are all behind the wavelets, and hold nothing back.
    if (flows) stamp_free_places(slots, &stages, held, counts, now);
    channel_wake_reader(shard, outlet.channel, outlet.nth,
                        MAX(slots_front(slots) & ~STAMP_KIND, now));
    return true;
}

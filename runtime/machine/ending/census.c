#include "runtime/machine/ending/census.h"

#include "runtime/machine/fabric/folding.h"

void visit_live_pes(Shard *shard, void (*visit)(const Pe *pe, void *context), void *context) {
    for (guint i = 0; i < shard->gangs->len; i++) {
        Gang *gang = shard->gangs->pdata[i];
        Lanes lanes = gang->ordered;
        for (int k = 0; k < gang->task_count; k++) lanes |= gang->tasks[k].lanes;
        for (int k = 0; k < gang->transfer_count; k++) lanes |= gang->transfers[k].lanes;
        FOR_EACH_BIT (lane, gang->extras ? gang->all : 0)
            if (gang->extras[lane].pe) lanes |= lane_bit(lane);
        FOR_EACH_BIT (lane, lanes) {
            PeRoom room;
            const Pe *pe = pe_view(gang, lane, &room);
            if (pe->live) visit(pe, context);
        }
    }
}

Outlet queue_outlet(Seat seat, int queue) {
    int color = queue_color(seat, true, queue);
    return color < COLOR_COUNT ? find_outlet(seat.gang, seat.lane, color) : (Outlet){0};
}

static Ring queue_ring(const Pe *pe, int queue) {
    const Inlet *inlet = pe->gang->inlets[queue];
    return inlet ? inlet->rings[pe->lane] : (Ring){0};
}

static uint32_t queue_count(const Pe *pe, int queue) {
    if (is_fabric_queue(queue)) return queue_ring(pe, queue).count;
    return pe->fifos ? pe->fifos[queue - FABRIC_QUEUES].count : 0;
}

gpointer full_queue(const Pe *pe, bool output, int queue) {
    const Gang *gang = pe->gang;
    if (output && is_fabric_queue(queue)) {
        Outlet outlet = queue_outlet(seat_of(pe), queue);
        if (!outlet.channel || !ring_is_full(*channel_slots(outlet.channel, outlet.nth).ring))
            return NULL;
        return channel_key_bits(channel_path(outlet.channel, outlet.nth).last);
    }
    uint32_t capacity = is_fabric_queue(queue)
                            ? queue_ring(pe, queue).capacity
                            : gang->program->object->fifos[queue - FABRIC_QUEUES].length;
    if (!capacity || queue_count(pe, queue) < capacity) return NULL;
    return channel_key_bits(
        (ChannelKey){lane_x(gang, pe->lane), lane_y(gang, pe->lane), END_QUEUE, queue});
}

// The live threads that may wait for ever. A task that needs an endless microthread for another
// transfer is not one of them: it has work left that it can never do.
static uint32_t endless_threads(const Pe *pe) {
    uint32_t endless = pe->endless & pe->live;
    FOR_EACH_BIT (slot, pe->transferring)
        if (pe->threads[slot].plan->count == ENDLESS_COUNT) endless |= 1U << slot;
    for (uint32_t before = 0; before != endless;) {
        before = endless;
        FOR_EACH_BIT (slot, pe->joining) {
            const Thread *task = &pe->threads[slot];
            if (!task->retries && !(task->awaits & pe->live & ~endless)) endless |= 1U << slot;
        }
    }
    return endless;
}

static void view_transfer(const Pe *pe, const Thread *thread, ThreadView *view) {
    const Plan *plan = thread->plan;
    view->moved = thread->done;
    if (pe->gang->program->observed)
        view->issued = cycle_of(pe->gang->shard->machine, thread->issued);
    if (plan->input != NO_QUEUE && !queue_count(pe, plan->input)) {
        view->activity = ACTIVITY_RECEIVING;
        view->queue = plan->input;
        return;
    }
    bool rotates = plan->output == plan->input && !is_fabric_queue(plan->output);
    if (plan->output == NO_QUEUE || rotates) return;
    bool colorless = is_fabric_queue(plan->output) &&
                     queue_color(seat_of(pe), true, plan->output) >= COLOR_COUNT;
    if (colorless || full_queue(pe, true, plan->output)) {
        view->activity = ACTIVITY_SENDING;
        view->queue = plan->output;
    }
}

ThreadView thread_view(const Pe *pe, int slot) {
    ThreadView view = {.place = thread_place(pe->gang, pe->lane, slot, thread_instruction(pe, slot),
                                             *pe_clock(pe, slot)),
                       .endless = endless_threads(pe) >> slot & 1};
    if (pe->faulted >> slot & 1) {
        view.activity = ACTIVITY_FAULTED;
        view.place.cycle -= pe->threads[slot].fault_lead;
    } else if (pe->joining >> slot & 1) {
        view.activity = ACTIVITY_JOINING;
        FOR_EACH_BIT (other, pe->threads[slot].awaits & pe->live)
            view.awaits |= 1U << pe->gang->program->thread_of[other];
    } else if (pe->transferring >> slot & 1) {
        view_transfer(pe, &pe->threads[slot], &view);
    }
    return view;
}

static void count_threads(const Pe *pe, void *context) {
    Census *census = context;
    uint32_t endless = endless_threads(pe);
    census->faulted |= pe->faulted != 0;
    census->unfinished |= (pe->live & ~endless) != 0;
    FOR_EACH_BIT (slot, endless & pe->transferring)
        census->endless_senders |= thread_view(pe, slot).activity == ACTIVITY_SENDING;
}

static Time latest_clock(const Gang *gang) {
    Time latest = 0;
    for (int slot = 0; slot < gang->program->slot_count; slot++)
        FOR_EACH_BIT (lane, gang->all) latest = MAX(latest, gang_clocks(gang, slot)[lane]);
    return latest;
}

// Rings know nothing of the wavelets that have come by shortcuts.
static Time latest_pull(const Gang *gang) {
    Time latest = 0;
    for (int queue = 0; queue < FABRIC_QUEUES; queue++) {
        const Inlet *inlet = gang->inlets[queue];
        FOR_EACH_BIT (lane, inlet ? inlet->pulled : 0)
            latest = MAX(latest, inlet->takings[0][lane] + inlet->halo);
    }
    return latest;
}

// The cycle after the last in which one of the channel's wavelets came to rest or was taken.
static Time channel_clock(const Machine *machine, const Channel *channel, int nth, GArray *held) {
    Slots slots = channel_slots(channel, nth);
    Ring ring = *slots.ring;
    Time latest = ring_is_full(ring) ? 0 : slots_last_taken(slots);
    if (ring.count && !channel_feed(channel)) {
        g_array_set_size(held, 0);
        latest = later(latest, channel_unfold(machine, channel, nth, NEVER, held));
    }
    return latest + (latest > 0);
}

static void count_channels(const Shard *shard, Census *census) {
    g_autoptr(GArray) held = g_array_new(false, false, sizeof(Held));
    for (guint i = 0; i < shard->gangs->len; i++)
        census->last_wavelet = MAX(census->last_wavelet, latest_pull(shard->gangs->pdata[i]));
    for (guint i = 0; i < shard->channels->len; i++) {
        const Channel *channel = shard->channels->pdata[i];
        if (!channel->writer) continue;
        if (channel_feed(channel)) census->unread += feed_left(channel_feed(channel));
        Lanes pulled = channel->inlet ? channel->inlet->pulled >> channel->reader_lane : 0;
        FOR_EACH_BIT (nth, channel->lanes & ~pulled) {
            Time clock = channel_clock(shard->machine, channel, nth, held);
            census->last_wavelet = MAX(census->last_wavelet, clock);
            census->unread += channel_slots(channel, nth).ring->count;
        }
    }
}

static void count_router(const Router *router, Census *census) {
    for (int color = 0; color < COLOR_COUNT; color++)
        if (router->circuits[color]) census->strays += router->circuits[color]->strays;
}

void census_take(Shard *shard, Census *census) {
    for (guint i = 0; i < shard->gangs->len; i++) {
        Time clock = latest_clock(shard->gangs->pdata[i]);
        census->last_instruction = MAX(census->last_instruction, clock);
    }
    visit_live_pes(shard, count_threads, census);
    count_channels(shard, census);
    census->last_wavelet = MAX(census->last_wavelet, shard->last_routed);
    for (size_t tile = 0, end = tile_index(shard, 0, shard->bottom); tile < end; tile++)
        if (shard->routers[tile]) count_router(shard->routers[tile], census);
}

void census_add(Census *total, const Census *part) {
    total->last_instruction = MAX(total->last_instruction, part->last_instruction);
    total->last_wavelet = MAX(total->last_wavelet, part->last_wavelet);
    total->unread += part->unread;
    total->strays += part->strays;
    total->unfinished |= part->unfinished;
    total->faulted |= part->faulted;
    total->endless_senders |= part->endless_senders;
}

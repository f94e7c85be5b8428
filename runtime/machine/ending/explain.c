// The account of a run that did not end cleanly.
#include "runtime/machine/ending/causes.h"
#include "runtime/machine/ending/findings.h"

#include <inttypes.h>

enum { CIRCLE_TOLD = 8 };

typedef struct Survey {
    Machine *machine;
    Findings *findings;
    GHashTable *memo;
    GString *text, *detail;
    Place place;     // of the tile that is being looked at
    Seat first_link; // the first PE that waits for another which has not finished
    CauseKind root;  // the first kind that has been met
    GArray *blockages;
} Survey;

static void append_queue(GString *out, Seat seat, bool output, int queue) {
    const char *name = object_queue_name(seat.gang->program->object, queue, !output);
    if (is_fabric_queue(queue))
        g_string_append_printf(out, "%s (color %d)", name, queue_color(seat, output, queue));
    else
        g_string_append_printf(out, "the FIFO %s", name);
}

static bool is_blocked(const ThreadView *view) {
    return view->activity == ACTIVITY_SENDING || view->activity == ACTIVITY_RECEIVING;
}

static bool waits_on_fabric(const ThreadView *view) {
    return is_blocked(view) && view->queue < FABRIC_QUEUES;
}

// The microthread that a task needs for its next transfer, and that is busy; or NO_SLOT.
static int needed_microthread(const Pe *pe, int slot) {
    uint32_t busy = pe->threads[slot].awaits & pe->transferring;
    return pe->joining >> slot & 1 && pe->threads[slot].retries && busy ? __builtin_ctz(busy)
                                                                        : NO_SLOT;
}

static void append_location(GString *out, const Pe *pe, int slot) {
    location_append(out, pe->gang->program->object->locations[thread_instruction(pe, slot)]);
}

static void append_thread(GString *out, const Pe *pe, int slot) {
    ThreadView view = thread_view(pe, slot);
    int needed = needed_microthread(pe, slot);
    append_location(out, pe, slot);
    if (is_blocked(&view)) {
        bool sending = view.activity == ACTIVITY_SENDING;
        g_string_append(out, sending ? ": waits to send on " : ": waits to receive on ");
        append_queue(out, seat_of(pe), sending, view.queue);
    } else if (needed != NO_SLOT) {
        g_string_append_printf(out, ": waits for microthread %d, which is busy with ",
                               pe->gang->program->thread_of[needed]);
        append_location(out, pe, needed);
    }
}

static void record(Survey *survey, Topic topic, uint64_t rank, uint64_t amount) {
    Finding finding = {topic,
                       survey->place.x,
                       survey->place.y,
                       rank,
                       amount,
                       survey->text->str,
                       survey->detail->len ? survey->detail->str : NULL};
    findings_add(survey->findings, &finding);
    g_string_truncate(survey->text, 0);
    g_string_truncate(survey->detail, 0);
}

// A task that joins is left out while one of its branches tells why.
static bool is_stuck(const Machine *machine, const Pe *pe, int slot, const ThreadView *view) {
    if (view->activity == ACTIVITY_JOINING)
        return !view->endless && (!pe->transferring || needed_microthread(pe, slot) != NO_SLOT);
    if (!view->endless) return is_blocked(view);
    return view->activity == ACTIVITY_SENDING &&
           g_hash_table_contains(machine->jammed, full_queue(pe, true, view->queue));
}

// Root causes are told before the threads that only wait behind them.
static void survey_stuck(Survey *survey, const Pe *pe, int slot, const ThreadView *view) {
    Cause cause = {.kind =
                       needed_microthread(pe, slot) == NO_SLOT ? CAUSE_PEER : CAUSE_MICROTHREAD};
    append_thread(survey->text, pe, slot);
    if (waits_on_fabric(view)) {
        cause = find_cause(pe, view, survey->memo);
        if (cause.kind == CAUSE_PEER && !survey->first_link.gang) survey->first_link = seat_of(pe);
    }
    if (waits_on_fabric(view) || cause.kind != CAUSE_PEER) cause_append(survey->detail, &cause);
    if (cause.kind < survey->root) {
        Place end = waits_on_fabric(view) ? cause.place : survey->place;
        Blockage blockage = {view->place, end.x, end.y, false};
        g_array_set_size(survey->blockages, 0);
        g_array_append_val(survey->blockages, blockage);
        survey->root = cause.kind;
    }
    record(survey, TOPIC_STUCK, cause.kind, 0);
}

static void survey_thread(Survey *survey, const Pe *pe, int slot) {
    ThreadView view = thread_view(pe, slot);
    Ending ending = survey->machine->outcome.ending;
    if (view.activity == ACTIVITY_FAULTED) {
        const char *message =
            g_hash_table_lookup(pe->gang->shard->faults, thread_key(pe->gang, pe->lane, slot));
        append_thread(survey->text, pe, slot);
        g_string_append_printf(survey->text, ": %s", message);
        g_string_printf(survey->detail, "at cycle %" PRIu64, view.place.cycle);
        record(survey, TOPIC_FAULT, view.place.cycle, 0);
    } else if (ending == ENDING_DEADLOCK) {
        if (is_stuck(survey->machine, pe, slot, &view)) survey_stuck(survey, pe, slot, &view);
    } else if (ending != ENDING_FAULT && !view.endless &&
               (view.activity != ACTIVITY_JOINING || needed_microthread(pe, slot) != NO_SLOT)) {
        append_thread(survey->text, pe, slot);
        record(survey, TOPIC_UNFINISHED, view.activity != ACTIVITY_RUNNING, 0);
    }
}

static void survey_pe(Survey *survey, Seat seat) {
    PeRoom room;
    const Pe *pe = pe_view(seat.gang, seat.lane, &room);
    FOR_EACH_BIT (slot, pe->live) survey_thread(survey, pe, slot);
    for (int queue = 0; survey->machine->outcome.idle && queue < FABRIC_QUEUES; queue++) {
        const Inlet *inlet = seat.gang->inlets[queue];
        if (!inlet || !inlet->rings[seat.lane].count) continue;
        g_string_append(survey->text, "unread on ");
        append_queue(survey->text, seat, false, queue);
        record(survey, TOPIC_UNREAD, 0, inlet->rings[seat.lane].count);
    }
}

static void survey_circuit(Survey *survey, const Circuit *circuit, int color) {
    for (int end = 0; survey->machine->outcome.idle && end <= END_UNBOUND; end++) {
        const Channel *buffer = circuit->buffers[end];
        if (!buffer || !buffer->slots.ring->count) continue;
        const Feed *feed = channel_feed(buffer);
        if (end == END_UNBOUND)
            g_string_printf(survey->text, "on color %d, which no socket reads", color);
        else
            g_string_printf(survey->text, "%s, on color %d from %c",
                            feed ? "still in the host stream" : "waiting in the router", color,
                            PORT_LETTERS[end]);
        record(survey, TOPIC_UNREAD, 0, buffer->slots.ring->count + (feed ? feed_left(feed) : 0));
    }
    if (!circuit->strays) return;
    g_string_printf(survey->text, "on color %d", color);
    record(survey, TOPIC_STRAY, 0, circuit->strays);
}

static void survey_tile(Survey *survey, const Shard *shard, int x, int y) {
    survey->place = (Place){x, y};
    Seat seat = seat_at(shard, x, y);
    if (seat.gang) survey_pe(survey, seat);
    const Router *router = router_at(shard, x, y);
    for (int color = 0; router && color < COLOR_COUNT; color++)
        if (router->circuits[color]) survey_circuit(survey, router->circuits[color], color);
}

// One PE's wait for another. `next.gang` is NULL if there is none.
typedef struct WaitEdge {
    int slot;
    Seat next;
} WaitEdge;

// Threads that may wait for ever count only as a last resort.
static WaitEdge link_from(const Survey *survey, Seat seat) {
    PeRoom room;
    const Pe *pe = pe_view(seat.gang, seat.lane, &room);
    WaitEdge link = {0};
    bool endless = true;
    FOR_EACH_BIT (slot, pe->transferring) {
        ThreadView view = thread_view(pe, slot);
        if (!waits_on_fabric(&view) || (link.next.gang && (view.endless || !endless))) continue;
        Cause cause = find_cause(pe, &view, survey->memo);
        const Shard *shard = shard_of_row(survey->machine, cause.place.y);
        if (cause.kind != CAUSE_PEER || !shard) continue;
        link = (WaitEdge){(int)slot, seat_at(shard, cause.place.x, cause.place.y)};
        endless = view.endless;
    }
    return link;
}

static void append_link(GString *out, Seat seat, int slot) {
    PeRoom room;
    const Pe *pe = pe_view(seat.gang, seat.lane, &room);
    g_string_append_printf(out, "  (%u, %u): ", lane_x(seat.gang, seat.lane),
                           lane_y(seat.gang, seat.lane));
    append_thread(out, pe, slot);
    FOR_EACH_BIT (task, pe->joining) {
        if (needed_microthread(pe, task) != slot) continue;
        g_string_append(out, ", and keeps its microthread from ");
        append_location(out, pe, task);
    }
    g_string_append_c(out, '\n');
}

// An address that is the PE's alone.
static gpointer seat_key(Seat seat) { return seat.gang->places + seat.lane; }

static void append_circle(GString *out, const Survey *survey) {
    Seat first = survey->first_link;
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    while (first.gang && g_hash_table_add(seen, seat_key(first)))
        first = link_from(survey, first).next;
    if (!first.gang) return;
    g_string_append(out, "Each of these waits for the next, and the last for the first:\n");
    uint64_t length = 0;
    for (Seat at = first; !length || seat_key(at) != seat_key(first);) {
        WaitEdge link = link_from(survey, at);
        if (++length <= CIRCLE_TOLD) append_link(out, at, link.slot);
        PeRoom room;
        Blockage blockage = {thread_view(pe_view(at.gang, at.lane, &room), link.slot).place,
                             lane_x(link.next.gang, link.next.lane),
                             lane_y(link.next.gang, link.next.lane), true};
        g_array_append_val(survey->blockages, blockage);
        at = link.next;
    }
    if (length > CIRCLE_TOLD)
        g_string_append_printf(out, "  and %" PRIu64 " more\n", length - CIRCLE_TOLD);
}

static void append_heading(GString *out, const Outcome *outcome, Topic topic, uint64_t pes) {
    g_autofree char *count = g_strdup_printf("%" PRIu64 " %s", pes, pes == 1 ? "PE" : "PEs");
    switch (topic) {
    case TOPIC_FAULT: g_string_append_printf(out, "Fault on %s:\n", count); break;
    case TOPIC_STUCK:
        g_string_append_printf(out, "Deadlock at cycle %" PRIu64 ", with %s stuck:\n",
                               outcome->cycles, count);
        break;
    case TOPIC_UNFINISHED:
        g_string_append_printf(out, "%s at cycle %" PRIu64 ", with work left on %s:\n",
                               outcome->ending == ENDING_INTERRUPTED ? "Interrupted"
                                                                     : "The cap stopped the run",
                               outcome->cycles, count);
        break;
    case TOPIC_UNREAD:
        g_string_append_printf(out, "%" PRIu64 " orphan wavelet%s, never read:\n",
                               outcome->unread_wavelets, outcome->unread_wavelets == 1 ? "" : "s");
        break;
    default:
        g_string_append_printf(out, "%" PRIu64 " wavelet%s went outside the fabric:\n",
                               outcome->stray_wavelets, outcome->stray_wavelets == 1 ? "" : "s");
    }
}

void machine_diagnose(Machine *machine, GString *out, GArray *blockages) {
    const Outcome *outcome = &machine->outcome;
    if (outcome->ending == ENDING_FINISHED && !outcome->unread_wavelets && !outcome->stray_wavelets)
        return;
    g_autoptr(Findings) findings = findings_new();
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GString) detail = g_string_new(NULL);
    g_autoptr(GHashTable) memo = channel_table_new(g_free);
    Survey survey = {machine, findings, memo, text, detail, {0}, {0}, CAUSE_PEER, blockages};
    for (Shard *shard = machine->shards; shard < machine->shards + machine->local_count; shard++)
        for (int y = shard->top; y < (int)shard->bottom; y++)
            for (int x = machine->layout->left; x < (int)machine->layout->width; x++)
                survey_tile(&survey, shard, x, y);
    findings_gather(findings, machine);
    for (Topic topic = 0; topic < TOPICS; topic++) {
        if (!findings_pes(findings, topic)) continue;
        append_heading(out, outcome, topic, findings_pes(findings, topic));
        findings_append(findings, topic, out);
        if (topic == TOPIC_STUCK) append_circle(out, &survey);
    }
}

void machine_explain(Machine *machine, GString *out) {
    g_autoptr(GArray) blockages = g_array_new(false, false, sizeof(Blockage));
    machine_diagnose(machine, out, blockages);
}

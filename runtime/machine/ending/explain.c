// The account of a run that did not end cleanly.
#include "runtime/machine/ending/causes.h"
#include "runtime/machine/ending/findings.h"
#include "runtime/machine/fabric/wiring.h"

#include <inttypes.h>

enum { CIRCLE_TOLD = 8 };

typedef struct Survey {
    Machine *machine;
    Findings *findings;
    GHashTable *signposts;
    GString *text, *detail;
    const Tile *first_link; // the first PE that waits for another which has not finished
} Survey;

static void append_queue(GString *out, const Tile *tile, bool output, int queue) {
    const Object *object = tile->program->object;
    if (queue >= FABRIC_QUEUES)
        g_string_append_printf(out, "the FIFO %s", object->fifos[queue - FABRIC_QUEUES].name);
    else
        g_string_append_printf(out, "%s (color %d)",
                               (output ? object->outputs : object->inputs)[queue].name,
                               queue_color(tile, output, queue));
}

static bool is_blocked(const ThreadView *view) {
    return view->activity == ACTIVITY_SENDING || view->activity == ACTIVITY_RECEIVING;
}

static bool waits_on_fabric(const ThreadView *view) {
    return is_blocked(view) && view->queue < FABRIC_QUEUES;
}

static void append_thread(GString *out, const Tile *tile, const ThreadView *view) {
    location_append(out, tile->program->object->locations[view->place.instruction]);
    if (!is_blocked(view)) return;
    bool sending = view->activity == ACTIVITY_SENDING;
    g_string_append(out, sending ? ": waits to send on " : ": waits to receive on ");
    append_queue(out, tile, sending, view->queue);
}

static void record(Survey *survey, Topic topic, const Tile *tile, uint64_t rank, uint64_t amount) {
    Finding finding = {topic,
                       tile->x,
                       tile->y,
                       rank,
                       amount,
                       survey->text->str,
                       survey->detail->len ? survey->detail->str : NULL};
    findings_add(survey->findings, &finding);
    g_string_truncate(survey->text, 0);
    g_string_truncate(survey->detail, 0);
}

static bool is_stuck(Shard *shard, Tile *tile, int slot, const ThreadView *view) {
    if (!is_blocked(view)) return false;
    if (!view->endless) return true;
    const Channel *out =
        view->activity == ACTIVITY_SENDING ? blocked_output(shard, tile, slot) : NULL;
    return out && g_hash_table_contains(shard->machine->jammed, channel_key_bits(out->key));
}

// Root causes are told before the threads that only wait behind them.
static void survey_stuck(Survey *survey, const Tile *tile, const ThreadView *view) {
    Cause cause = {.kind = CAUSE_PEER};
    append_thread(survey->text, tile, view);
    if (waits_on_fabric(view)) {
        cause = find_cause(survey->machine, tile, view, survey->signposts);
        cause_append(survey->detail, &cause, view->activity == ACTIVITY_SENDING);
        if (cause.kind == CAUSE_PEER && !survey->first_link) survey->first_link = tile;
    }
    record(survey, TOPIC_STUCK, tile, cause.kind, 0);
}

static void survey_thread(Survey *survey, Shard *shard, Tile *tile, int slot) {
    ThreadView view = thread_view(shard, tile, slot);
    Ending ending = survey->machine->outcome.ending;
    if (view.activity == ACTIVITY_FAULTED) {
        append_thread(survey->text, tile, &view);
        g_string_append_printf(survey->text, ": %s",
                               (char *)g_hash_table_lookup(shard->faults, thread_key(tile, slot)));
        g_string_printf(survey->detail, "at cycle %" PRIu64, view.place.cycle);
        record(survey, TOPIC_FAULT, tile, view.place.cycle, 0);
    } else if (ending == ENDING_DEADLOCK) {
        // A task that joins is left out while one of its branches tells why.
        bool joins_only = view.activity == ACTIVITY_JOINING && !view.endless && !tile->transferring;
        if (joins_only || is_stuck(shard, tile, slot, &view)) survey_stuck(survey, tile, &view);
    } else if (ending != ENDING_FAULT && !view.endless && view.activity != ACTIVITY_JOINING) {
        append_thread(survey->text, tile, &view);
        record(survey, TOPIC_UNFINISHED, tile, is_blocked(&view), 0);
    }
}

static void survey_wavelets(Survey *survey, Shard *shard, const Tile *tile) {
    Channel *channels[CHANNEL_PLACES];
    int count = survey->machine->outcome.idle ? tile_channels(shard, tile, channels) : 0;
    for (int i = 0; i < count; i++) {
        ChannelKey key = channels[i]->key;
        if (!channels[i]->count || key_is_fifo(key)) continue;
        if (key.end == END_QUEUE) {
            g_string_append(survey->text, "unread on ");
            append_queue(survey->text, tile, false, key.number);
        } else if (key.end == END_UNBOUND) {
            g_string_printf(survey->text, "on color %d, which no socket reads", key.number);
        } else {
            g_string_printf(survey->text, "waiting in the router, on color %d from %c", key.number,
                            PORT_LETTERS[key.end]);
        }
        record(survey, TOPIC_UNREAD, tile, 0, channels[i]->count);
    }
    for (int color = 0; tile->router && color < COLOR_COUNT; color++) {
        const Lane *lane = tile->router->lanes[color];
        if (!lane || !lane->strays) continue;
        g_string_printf(survey->text, "on color %d", color);
        record(survey, TOPIC_STRAY, tile, 0, lane->strays);
    }
}

// The PE that this one waits for, or NULL. Threads that may wait for ever count only as a last
// resort.
static const Tile *awaited_pe(const Survey *survey, const Tile *tile, ThreadView *chosen) {
    const Machine *machine = survey->machine;
    const Tile *peer = NULL;
    FOR_EACH_BIT (slot, tile->transferring) {
        ThreadView view = thread_view(shard_of_row(machine, tile->y), tile, slot);
        if (!waits_on_fabric(&view) || (peer && (view.endless || !chosen->endless))) continue;
        Cause cause = find_cause(machine, tile, &view, survey->signposts);
        if (cause.kind != CAUSE_PEER) continue;
        peer = tile_find(machine, cause.x, cause.y);
        *chosen = view;
    }
    return peer;
}

static void append_circle(GString *out, const Survey *survey) {
    const Tile *tile = survey->first_link;
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    ThreadView view;
    while (tile && g_hash_table_add(seen, (gpointer)tile)) tile = awaited_pe(survey, tile, &view);
    if (!tile) return;
    g_string_append(out, "Each of these waits for the next, and the last for the first:\n");
    uint64_t length = 0;
    for (const Tile *at = tile, *next; !length || at != tile; at = next) {
        next = awaited_pe(survey, at, &view);
        if (++length > CIRCLE_TOLD) continue;
        g_string_append_printf(out, "  (%u, %u): ", at->x, at->y);
        append_thread(out, at, &view);
        g_string_append_c(out, '\n');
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

void machine_explain(Machine *machine, GString *out) {
    const Outcome *outcome = &machine->outcome;
    if (outcome->ending == ENDING_FINISHED && !outcome->unread_wavelets && !outcome->stray_wavelets)
        return;
    g_autoptr(Findings) findings = findings_new();
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GString) detail = g_string_new(NULL);
    g_autoptr(GHashTable) signposts = channel_table_new(g_free);
    Survey survey = {machine, findings, signposts, text, detail, NULL};
    for (Shard *shard = machine->shards; shard < machine->shards + machine->local_count; shard++) {
        for (uint32_t y = shard->top; y < shard->bottom; y++) {
            for (uint32_t x = 0; x < machine->layout->width; x++) {
                Tile *tile = shard->tiles[tile_order(shard, x, y)];
                if (!tile) continue;
                FOR_EACH_BIT (slot, tile->live) survey_thread(&survey, shard, tile, slot);
                survey_wavelets(&survey, shard, tile);
            }
        }
    }
    findings_gather(findings, machine);
    for (Topic topic = 0; topic < TOPICS; topic++) {
        if (!findings_pes(findings, topic)) continue;
        append_heading(out, outcome, topic, findings_pes(findings, topic));
        findings_append(findings, topic, out);
        if (topic == TOPIC_STUCK) append_circle(out, &survey);
    }
}

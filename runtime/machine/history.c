#include "runtime/machine/history.h"

#include "runtime/machine/ending/census.h"
#include "runtime/machine/state/journal.h"

static void count_open_waits(const Pe *pe, void *slices) {
    const Machine *machine = pe->gang->shard->machine;
    FOR_EACH_BIT (slot, pe->transferring) {
        ThreadView view = thread_view(pe, slot);
        if (view.activity == ACTIVITY_SENDING || view.activity == ACTIVITY_RECEIVING)
            slices_count(slices,
                         view.activity == ACTIVITY_SENDING ? SPENT_SENDING : SPENT_RECEIVING,
                         view.place.x, view.place.y, view.place.cycle, machine_clock(machine), 1);
    }
}

Slices *machine_slices(Machine *machine) {
    if (!machine->slices) return NULL;
    const Layout *layout = machine->layout;
    Slices *slices = slices_new(layout, machine->slices->origin);
    slices_add(slices, machine->slices, layout->top, layout->height);
    uint64_t end = machine_clock(machine);
    if (end > slices->origin) slices_open(slices, SPENT_COMPUTING, slices->origin, end);
    for (int i = 0; i < machine->local_count; i++)
        visit_live_pes(&machine->shards[i], count_open_waits, slices);
    return slices;
}

// How far back a list has been read for good: all that is newer began after the frontier.
typedef struct Bookmark {
    Position all, lanes[];
} Bookmark;

struct History {
    Machine *machine;
    Time frontier;
    bool ran_out;
    GHashTable *bookmarks; // by the address of their list
    Cost only;             // of the last burst found, if it has one
};

History *history_new(Machine *machine) {
    if (!machine->slices) return NULL;
    History history = {machine, NEVER,
                       .bookmarks = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    return g_memdup2(&history, sizeof history);
}

void history_free(History *history) {
    if (history) g_hash_table_unref(history->bookmarks);
    g_free(history);
}

uint64_t history_start(const History *history) { return history->machine->shards->journal->start; }

bool history_ran_out(History *history) {
    bool ran_out = history->ran_out;
    history->ran_out = false;
    return ran_out;
}

static Time time_of(const History *history, uint64_t cycle) {
    return (Time)CLAMP((int64_t)cycle - history->machine->epoch, 0, NEVER);
}

void history_rewind(History *history, uint64_t cycle) {
    history->frontier = time_of(history, cycle);
}

// Ties go by place, so that the answer does not depend on how the PEs are kept.
static bool outlasts(const ThreadPlace *a, const ThreadPlace *b) {
    if (a->cycle != b->cycle) return a->cycle > b->cycle;
    return a->y != b->y ? a->y < b->y : a->x != b->x ? a->x < b->x : a->thread > b->thread;
}

bool history_last_thread(const History *history, ThreadPlace *place) {
    const Machine *machine = history->machine;
    Time latest = time_of(history, history_start(history)) + 1;
    *place = (ThreadPlace){0};
    for (int i = 0; i < machine->local_count; i++) {
        const GPtrArray *gangs = machine->shards[i].gangs;
        for (Gang **gang = (Gang **)gangs->pdata; gang != (Gang **)gangs->pdata + gangs->len;
             gang++)
            for (int slot = 0; slot < (*gang)->program->slot_count; slot++)
                FOR_EACH_BIT (lane, (*gang)->all) {
                    Time clock = MIN(gang_clocks(*gang, slot)[lane], machine->now);
                    if (clock < latest) continue;
                    ThreadPlace own = thread_place(*gang, lane, slot, 0, latest = clock);
                    if (outlasts(&own, place)) *place = own;
                }
    }
    return place->cycle;
}

// One lane's view of a list.
typedef struct ListReader {
    History *history;
    const Journal *journal;
    uint32_t width;
    int lane;
    Position position; // 0 past its start
    const Entry *entry;
} ListReader;

static bool read_entry(ListReader *reader) {
    reader->entry = reader->position ? journal_entry(reader->journal, reader->position) : NULL;
    return reader->entry;
}

static void step_back(ListReader *reader) {
    reader->position = reader->entry->previous ? reader->position - reader->entry->previous : 0;
}

static Time lane_time(const ListReader *reader, bool end) {
    const Entry *entry = reader->entry;
    if (!(entry->lanes & (entry->lanes - 1))) return entry->from + (end ? entry->span : 0);
    const Skew *skew = journal_bytes(reader->journal, reader->position - entry->span);
    return entry->from - skew->earliest + skew->planes[end * reader->width + reader->lane];
}

// Goes back to the lane's last entry that began before `time`.
static bool seek(ListReader *reader, Time time) {
    for (; read_entry(reader); step_back(reader))
        if (reader->entry->lanes >> reader->lane & 1 && lane_time(reader, false) < time)
            return true;
    return false;
}

static void open_list(ListReader *reader, const Position *list) {
    History *history = reader->history;
    Bookmark *bookmark = g_hash_table_lookup(history->bookmarks, list);
    if (!bookmark) {
        headroom_require(sizeof *bookmark + reader->width * sizeof(Position));
        bookmark = g_malloc(sizeof *bookmark + reader->width * sizeof(Position));
        bookmark->all = *list;
        for (uint32_t lane = 0; lane < reader->width; lane++) bookmark->lanes[lane] = *list;
        g_hash_table_insert(history->bookmarks, (gpointer)list, bookmark);
    }
    reader->position = bookmark->all;
    while (read_entry(reader) && reader->entry->from > history->frontier) step_back(reader);
    bookmark->all = reader->position;
    reader->position = MIN(reader->position, bookmark->lanes[reader->lane]);
    seek(reader, history->frontier + 1);
    bookmark->lanes[reader->lane] = reader->position;
}

static bool find(ListReader *reader, Time before) {
    if (seek(reader, before)) return true;
    reader->history->ran_out |= reader->position != 0;
    return false;
}

// Returns the PE's program; NULL if there is no such entry.
static const Program *find_in_thread(ListReader *reader, History *history, const ThreadPlace *place,
                                     bool bursts) {
    const Shard *shard = shard_of_row(history->machine, place->y);
    Seat seat = shard ? seat_at(shard, place->x, place->y) : (Seat){0};
    int slot = seat.gang ? seat.gang->program->slot_of[place->thread] : NO_SLOT;
    if (slot == NO_SLOT) return NULL;
    *reader = (ListReader){history, shard->journal, seat.gang->width, .lane = seat.lane};
    open_list(reader, journal_list(shard->journal, seat.gang, slot, bursts));
    return find(reader, time_of(history, place->cycle)) ? seat.gang->program : NULL;
}

static uint64_t lane_cycle(const ListReader *reader, bool end) {
    return cycle_of(reader->history->machine, lane_time(reader, end));
}

bool history_episode(History *history, const ThreadPlace *place, Episode *episode) {
    ListReader reader;
    const Program *program = find_in_thread(&reader, history, place, false);
    if (!program) return false;
    const Entry *entry = reader.entry;
    *episode = (Episode){lane_cycle(&reader, false),
                         lane_cycle(&reader, true),
                         entry->instruction,
                         entry->doing,
                         NO_CONDUIT,
                         .output = NO_CONDUIT};
    if (entry->doing >= SPENT_KINDS)
        episode->awaited = program->thread_of[entry->detail];
    else
        episode->input = entry->input, episode->output = entry->output,
        episode->period = entry->detail;
    return true;
}

bool history_burst(History *history, const ThreadPlace *place, Burst *burst) {
    ListReader reader;
    if (!find_in_thread(&reader, history, place, true)) return false;
    const Entry *entry = reader.entry;
    *burst = (Burst){lane_cycle(&reader, false), lane_cycle(&reader, true), &history->only, 1};
    history->only = (Cost){entry->instruction, burst->until - burst->from};
    if (entry->detail) {
        const Costs *costs = journal_bytes(reader.journal, reader.position - entry->detail);
        burst->costs = costs->costs, burst->count = costs->count;
    }
    return true;
}

bool history_hop(History *history, uint32_t x, uint32_t y, int color, uint64_t cycle,
                 unsigned inputs, unsigned outputs, Hop *hop) {
    const Shard *shard = shard_of_row(history->machine, y);
    const Position *lists = shard ? shard->journal->router_lists[tile_index(shard, x, y)] : NULL;
    if (!lists) return false;
    ListReader reader = {history, shard->journal, .width = 1};
    open_list(&reader, &lists[color]);
    // What a router has not done for this long is not what it is doing.
    enum { MOST_PASSED = 256 };
    for (int passed = 0; passed < MOST_PASSED && seek(&reader, time_of(history, cycle) + 1);
         passed++, step_back(&reader)) {
        const Entry *entry = reader.entry;
        if (!(inputs >> entry->input & 1) || !(entry->output & outputs)) continue;
        uint64_t left = lane_cycle(&reader, false);
        *hop = (Hop){left - entry->span, left, entry->input, entry->detail, entry->output};
        return true;
    }
    // A route that never changes needs no record.
    const TileType *type = layout_at(history->machine->layout, x, y);
    const Route *route = &type->routes[color];
    history->ran_out |=
        !reader.entry && reader.position &&
        (route->positions != 1 || __builtin_popcount(route->rules[0].inputs) != 1 ||
         (type->kernel != NO_KERNEL && history->machine->programs[type->kernel]->configures));
    return false;
}

#include "runtime/machine/state/journal.h"

#include "runtime/machine/state/router.h"

enum { LEAST_RING = 4 << 20, SITES_A_GANG = 512, MOST_SITES = 1 << 16 };

// What was last noted for some lanes at one instruction. While entries of one Skew fall within one
// slice, they are only counted here.
typedef struct Site {
    Gang *gang;
    Lanes lanes;
    Position skew, costs;
    Time time; // in that slice
    uint32_t pending;
    uint8_t doing;
} Site;

Journal *journal_new(Shard *shard) {
    const Machine *machine = shard->machine;
    Pool *pool = &shard->pool;
    Journal *journal = POOL_NEW(pool, Journal);
    uint64_t share = MIN(machine->options.journal, pool_room() / 8) / machine->local_count;
    uint32_t instructions = 0;
    for (guint i = 0; i < machine->image->kernels->len; i++)
        instructions = MAX(instructions, machine->programs[i]->object->code_count);
    journal->shard = shard;
    journal->start = cycle_of(machine, machine->now);
    journal->size = 1ULL << (g_bit_storage(MAX(share, LEAST_RING)) - 1);
    journal->next = sizeof(Entry);
    journal->gang_lists = pool_alloc(pool, shard->gangs->len * sizeof(Position *), CACHE_LINE);
    for (guint i = 0; i < shard->gangs->len; i++) {
        const Gang *gang = shard->gangs->pdata[i];
        journal->gang_lists[gang->index] =
            pool_alloc(pool, 2 * sizeof(Position) * gang->program->slot_count, sizeof(Position));
    }
    journal->router_lists = g_new0(Position *, tile_index(shard, 0, shard->bottom));
    journal->site_count = MIN(SITES_A_GANG << g_bit_storage(shard->gangs->len), MOST_SITES);
    journal->sites = g_new0(Site, journal->site_count);
    journal->slices = slices_new(machine->layout, machine->slices->origin);
    journal->cost_places = pool_alloc(pool, instructions * sizeof(uint16_t), CACHE_LINE);
    journal->costs = pool_alloc(pool, sizeof(Costs) + instructions * sizeof(Cost), CACHE_LINE);
    journal->whens = pool_alloc(pool, MOST_CAPACITY * sizeof *journal->whens, CACHE_LINE);
    journal->ring = pool_alloc(pool, journal->size, CACHE_LINE);
    return journal;
}

void journal_free(Journal *journal) {
    if (!journal) return;
    slices_free(journal->slices);
    g_free(journal->router_lists);
    g_free(journal->sites);
}

static bool is_sliced(int doing) { return doing != DOING_JOINING && doing != DOING_QUEUING; }
static int sliced_kind(int doing) { return doing < SPENT_KINDS ? doing : SPENT_COMPUTING; }
static int sliced_weight(int doing) { return doing == DOING_ISSUE ? -1 : 1; }

static void count_pending(Journal *journal, Site *site) {
    if (!site->pending) return;
    const Gang *gang = site->gang;
    const WordPair *from = ((const Skew *)journal_bytes(journal, site->skew))->planes;
    Slices *slices = journal->slices;
    uint64_t cycle = cycle_of(journal->shard->machine, site->time);
    uint64_t *counts = slices_open(slices, sliced_kind(site->doing), cycle, cycle + 1);
    counts += slice_of(slices, cycle) * slices->columns * slices->rows;
    int64_t weight = (int64_t)site->pending * sliced_weight(site->doing);
    FOR_EACH_BIT (lane, site->lanes)
        counts[slices_cell(slices, lane_x(gang, lane), lane_y(gang, lane))] +=
            (from[gang->width + lane] - from[lane]) * weight;
    site->pending = 0;
}

void journal_gather(Journal *journal) {
    for (uint32_t i = 0; i < journal->site_count; i++) count_pending(journal, &journal->sites[i]);
    const Shard *shard = journal->shard;
    slices_move(shard->machine->slices, journal->slices, shard->top, shard->bottom);
}

// Nothing refers back across a border of these, so an entry that is kept has its Skew and Costs.
static uint64_t sector_size(const Journal *journal) { return journal->size / 8; }

// Makes sure that the next bytes lie in one sector.
static inline void reserve(Journal *journal, size_t size) {
    uint64_t sector = sector_size(journal);
    if (G_LIKELY((journal->next & (sector - 1)) + size < sector)) return;
    journal->next = (journal->next | (sector - 1)) + 1;
    for (uint32_t i = 0; i < journal->site_count; i++) {
        count_pending(journal, &journal->sites[i]);
        journal->sites[i] = (Site){0};
    }
}

static inline void *append(Journal *journal, size_t size) {
    void *bytes = (void *)journal_bytes(journal, journal->next);
    journal->next += size;
    return bytes;
}

static inline void enlist(Journal *journal, Position *list, Entry entry) {
    entry.previous = *list ? MIN(journal->next - *list, journal->size) : 0;
    *list = journal->next;
    *(Entry *)append(journal, sizeof entry) = entry;
}

static inline Site *find_site(const Journal *journal, const Gang *gang, const Entry *entry) {
    uint32_t key = (gang->index * 0x9e3779b1U >> 16) + entry->instruction * 7U + entry->doing +
                   (uint32_t)(entry->lanes * 0x9e3779b97f4a7c15 >> 48);
    return &journal->sites[key & (journal->site_count - 1)];
}

static size_t costs_size(const Costs *costs) { return sizeof *costs + costs->count * sizeof(Cost); }

// Ends the burst under way. Returns where its costs are; 0 if it has only one.
static Position end_burst(Journal *journal, Site *site) {
    Costs *costs = journal->costs;
    const Costs *known = journal_bytes(journal, site->costs);
    size_t size = costs_size(costs);
    bool several = costs->count > 1;
    if (several && (!site->costs || known->count != costs->count || memcmp(known, costs, size))) {
        site->costs = journal->next;
        memcpy(append(journal, size), costs, size);
    }
    while (costs->count) journal->cost_places[costs->costs[--costs->count].instruction] = 0;
    return several ? site->costs : 0;
}

static void store_skew(Journal *journal, Site *site, Gang *gang, const Entry *entry, size_t size) {
    count_pending(journal, site);
    *site = (Site){gang, entry->lanes, journal->next, site->costs, .doing = entry->doing};
    Skew *skew = append(journal, sizeof *skew + size);
    memcpy(skew->planes, journal->skew, size);
    // The zeros of other lanes do no harm, since the first lane starts at zero.
    int32_t earliest = 0, latest = 0;
    for (uint32_t lane = 0; lane < gang->width; lane++) {
        earliest = MIN(earliest, (int32_t)journal->skew[lane]);
        latest = MAX(latest, (int32_t)journal->skew[gang->width + lane]);
    }
    skew->earliest = earliest, skew->latest = latest;
}

static void count_lanes(Journal *journal, Site *site, Time first) {
    const Machine *machine = journal->shard->machine;
    const Gang *gang = site->gang;
    const Skew *skew = journal_bytes(journal, site->skew);
    Slices *slices = journal->slices;
    uint64_t from = cycle_of(machine, first + skew->earliest),
             until = cycle_of(machine, first + skew->latest), slice = slice_of(slices, from);
    if (from >= slices->origin && slice == slice_of(slices, until - 1)) {
        if (slice != slice_of(slices, cycle_of(machine, site->time))) count_pending(journal, site);
        site->time = first;
        site->pending++;
        return;
    }
    if (until <= slices->origin) return;
    uint64_t *counts =
        slices_open(slices, sliced_kind(site->doing), MAX(from, slices->origin), until);
    Slices fixed = *slices; // which no count can alias
    int64_t base = (int64_t)cycle_of(machine, first), weight = sliced_weight(site->doing);
    FOR_EACH_BIT (lane, site->lanes)
        slices_spread(&fixed, counts, slices_cell(&fixed, lane_x(gang, lane), lane_y(gang, lane)),
                      MAX(base + (int32_t)skew->planes[lane], (int64_t)fixed.origin),
                      base + (int32_t)skew->planes[gang->width + lane], weight);
}

// Makes room for the entry and for all that it may refer to. Returns its site.
static inline Site *prepare(Journal *journal, const Gang *gang, Entry *entry) {
    reserve(journal,
            sizeof *entry + sizeof(Skew) + sizeof journal->skew + costs_size(journal->costs));
    if (entry->doing == DOING_BURST) entry->instruction = journal->costs->costs[0].instruction;
    return find_site(journal, gang, entry);
}

void journal_add_lanes(Gang *gang, int slot, Entry entry) {
    Journal *journal = gang->shard->journal;
    Site *site = prepare(journal, gang, &entry);
    bool is_burst = entry.doing == DOING_BURST;
    Position costs = is_burst ? end_burst(journal, site) : 0;
    size_t size = 2 * sizeof(WordPair) * gang->width;
    const Skew *skew = journal_bytes(journal, site->skew);
    if (site->gang != gang || site->lanes != entry.lanes || site->doing != entry.doing ||
        memcmp(skew->planes, journal->skew, size)) {
        store_skew(journal, site, gang, &entry, size);
        skew = journal_bytes(journal, site->skew);
    }
    if (is_sliced(entry.doing)) count_lanes(journal, site, entry.from);
    if (entry.doing == DOING_ISSUE) return;
    entry.from += skew->earliest;
    entry.span = journal->next - site->skew;
    if (costs) entry.detail = journal->next - costs;
    enlist(journal, journal_list(journal, gang, slot, is_burst), entry);
}

// Whether the entry only carries the last of its list on.
static inline bool lengthens(const Journal *journal, Position last, const Entry *entry) {
    Entry *known = last ? (Entry *)journal_entry(journal, last) : NULL;
    if (!known || known->lanes != entry->lanes || known->from + known->span != entry->from ||
        known->doing != entry->doing || known->instruction != entry->instruction ||
        entry->doing > SPENT_COPYING || known->detail != entry->detail ||
        known->input != entry->input || known->output != entry->output)
        return false;
    known->span += entry->span;
    return true;
}

void journal_add_lane(Gang *gang, int slot, Entry entry, Time from, Time until) {
    if (from >= until) return;
    Journal *journal = gang->shard->journal;
    const Machine *machine = gang->shard->machine;
    int lane = first_lane(entry.lanes);
    if (is_sliced(entry.doing))
        slices_count(journal->slices, sliced_kind(entry.doing), lane_x(gang, lane),
                     lane_y(gang, lane), cycle_of(machine, from), cycle_of(machine, until),
                     sliced_weight(entry.doing));
    entry.from = from;
    entry.span = until - from;
    bool is_burst = entry.doing == DOING_BURST;
    Position *list = journal_list(journal, gang, slot, is_burst);
    if (entry.doing == DOING_ISSUE || lengthens(journal, *list, &entry)) return;
    Site *site = prepare(journal, gang, &entry);
    Position costs = is_burst ? end_burst(journal, site) : 0;
    if (costs) entry.detail = journal->next - costs;
    enlist(journal, list, entry);
}

void journal_element(Seat seat, int slot, Entry entry, const Time whens[WHENS]) {
    Entry wait = entry;
    Time from = whens[WHEN_FREE];
    for (int when = WHEN_ARRIVED; when < WHENS; when++) {
        wait.doing = SPENT_RECEIVING + when - WHEN_ARRIVED;
        if (whens[when] <= from) continue;
        journal_add_lane(seat.gang, slot, wait, from, whens[when]);
        from = whens[when];
    }
    journal_add_lane(seat.gang, slot, entry, from, from + entry.detail);
}

void journal_burst(Seat seat, int slot, uint32_t instruction, Time from, uint32_t cycles) {
    Journal *journal = seat.gang->shard->journal;
    if (!journal || !cycles) return;
    journal_spend(journal, instruction, cycles);
    journal_add_lane(seat.gang, slot, (Entry){lane_bit(seat.lane), .doing = DOING_BURST}, from,
                     from + cycles);
}

void journal_wait(Seat seat, int slot, uint32_t instruction, int doing, int awaited, Time from,
                  Time until) {
    if (!seat.gang->shard->journal) return;
    Entry entry = {lane_bit(seat.lane), .detail = awaited, .instruction = instruction,
                   .doing = doing};
    journal_add_lane(seat.gang, slot, entry, from, until);
}

void journal_hop(Journal *journal, const Router *router, int color, Port input, bool swapped,
                 unsigned outputs, Time arrival, Time now) {
    Position **lists = &journal->router_lists[router->tile];
    if (!*lists)
        *lists = pool_alloc(&journal->shard->pool, COLOR_COUNT * sizeof(Position), CACHE_LINE);
    reserve(journal, sizeof(Entry));
    enlist(journal, &(*lists)[color],
           (Entry){1, now, now - MIN(now, arrival), .detail = swapped, .doing = DOING_HOP,
                   .input = input, .output = outputs});
}

void journal_link_wait(Journal *journal, const Router *router, unsigned links, Time now) {
    uint64_t cycle = cycle_of(journal->shard->machine, now);
    slices_count(journal->slices, SLICED_LINKS + __builtin_ctz(links), router->x, router->y, cycle,
                 cycle + 1, 1);
}

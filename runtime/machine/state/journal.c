#include "runtime/machine/state/journal.h"

#include "lib/formats/block.h"
#include "runtime/machine/state/router.h"

enum { LEAST_RING = 4 << 20, SHARES = 1 << 14, LONGEST_TRAY_SHIFT = 24 };

// A Skew or some Costs in the ring's present sector, which are known by their hash.
typedef struct Share {
    uint64_t hash;
    Position position;
} Share;

Journal *journal_new(Shard *shard) {
    const Machine *machine = shard->machine;
    Pool *pool = &shard->pool;
    Journal *journal = POOL_NEW(pool, Journal);
    FREE_IF_OUT_OF_MEMORY(journal, journal_free);
    uint64_t share = MIN(machine->options.journal, headroom() / 8) / machine->local_count;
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
    journal->router_lists = LARGE_NEW(Position *, tile_index(shard, 0, shard->bottom));
    journal->shares = g_new0(Share, SHARES);
    journal->trays = pool_alloc(pool, shard->gangs->len * sizeof *journal->trays, CACHE_LINE);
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
    g_free(journal->shares);
}

static void empty_tray(Journal *journal, const Gang *gang, int kind, Tray *tray) {
    if (tray->from == tray->until) return;
    Slices *slices = journal->slices;
    uint64_t cycle = journal->shard->machine->epoch + tray->from;
    uint64_t *counts = slices_open(slices, kind, cycle, cycle + 1);
    counts += slice_of(slices, cycle) * slices->columns * slices->rows;
    const Slices fixed = *slices; // which no count can alias
    FOR_EACH_BIT (lane, gang->all)
        counts[slices_cell(&fixed, lane_x(gang, lane), lane_y(gang, lane))] +=
            (int32_t)tray->counts[lane];
    memset(tray->counts, 0, sizeof(WordPair[MOST_LANES]));
    tray->from = tray->until;
}

void journal_renew_tray(Gang *gang, int kind, Tray *tray, Time time) {
    Journal *journal = gang->shard->journal;
    empty_tray(journal, gang, kind, tray);
    if (!tray->counts)
        tray->counts = pool_alloc(&gang->shard->pool, sizeof(WordPair[MOST_LANES]), CACHE_LINE);
    uint64_t cycle = cycle_of(gang->shard->machine, time);
    slices_open(journal->slices, kind, cycle, cycle + 1);
    int32_t length = 1 << MIN(journal->slices->shift, LONGEST_TRAY_SHIFT);
    tray->from = (int32_t)(time - ((cycle - journal->slices->origin) & (length - 1)));
    tray->until = tray->from + length;
}

void journal_gather(Journal *journal) {
    for (guint i = 0; i < journal->shard->gangs->len; i++) {
        const Gang *gang = journal->shard->gangs->pdata[i];
        for (int tray = 0; tray < SPENT_KINDS * TRAYS; tray++)
            empty_tray(journal, gang, tray / TRAYS,
                       &journal->trays[gang->index][tray / TRAYS][tray % TRAYS]);
    }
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
    memset(journal->shares, 0, SHARES * sizeof(Share));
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

// Where a record is whose last `size` bytes are these, and have this hash. If there is none, this
// appends one, and sets `*fresh` for the caller to fill in its first `header` bytes.
static inline Position share(Journal *journal, uint64_t hash, size_t header, const void *bytes,
                             size_t size, bool *fresh) {
    Share *known = &journal->shares[hash % SHARES];
    *fresh = known->hash != hash || !known->position;
    if (!*fresh) return known->position;
    *known = (Share){hash, journal->next};
    memcpy((char *)append(journal, header + size) + header, bytes, size);
    return known->position;
}

static size_t costs_size(const Costs *costs) { return sizeof *costs + costs->count * sizeof(Cost); }

// Makes room for the entry and for all that it may refer to. If it ends a burst of several
// instructions, returns where their costs are; else 0.
static inline Position prepare(Journal *journal, Entry *entry) {
    Costs *costs = journal->costs;
    reserve(journal, sizeof *entry + sizeof(Skew) + sizeof journal->skew + costs_size(costs));
    if (entry->doing != DOING_BURST) return 0;
    entry->instruction = costs->costs[0].instruction;
    size_t size = costs_size(costs);
    Position position = costs->count > 1 ? share(journal, digest_add_bytes(0, costs, size), 0,
                                                 costs, size, &(bool){0})
                                         : 0;
    while (costs->count) journal->cost_places[costs->costs[--costs->count].instruction] = 0;
    return position;
}

static Position share_skew(Journal *journal, uint32_t width, uint64_t hash) {
    bool fresh;
    Position position =
        share(journal, hash, sizeof(Skew), journal->skew, 2 * sizeof(WordPair) * width, &fresh);
    if (!fresh) return position;
    // The zeros of other lanes do no harm, since the first lane starts at zero.
    int32_t earliest = 0, latest = 0;
    for (uint32_t lane = 0; lane < width; lane++) {
        earliest = MIN(earliest, (int32_t)journal->skew[lane]);
        latest = MAX(latest, (int32_t)journal->skew[width + lane]);
    }
    *(Skew *)journal_bytes(journal, position) = (Skew){earliest, latest};
    return position;
}

void journal_count_lanes(const Gang *gang, const Entry *entry, const Skew *skew) {
    const Machine *machine = gang->shard->machine;
    Slices *slices = gang->shard->journal->slices;
    uint64_t from = cycle_of(machine, entry->from + skew->earliest),
             until = cycle_of(machine, entry->from + skew->latest);
    if (until <= slices->origin) return;
    uint64_t *counts =
        slices_open(slices, sliced_kind(entry->doing), MAX(from, slices->origin), until);
    Slices fixed = *slices; // which no count can alias
    int64_t base = (int64_t)cycle_of(machine, entry->from), weight = sliced_weight(entry->doing);
    FOR_EACH_BIT (lane, entry->lanes)
        slices_spread(&fixed, counts, slices_cell(&fixed, lane_x(gang, lane), lane_y(gang, lane)),
                      MAX(base + (int32_t)skew->planes[lane], (int64_t)fixed.origin),
                      base + (int32_t)skew->planes[gang->width + lane], weight);
}

const Skew *journal_add_lanes(Gang *gang, int slot, Entry entry, uint64_t hash) {
    Journal *journal = gang->shard->journal;
    Position costs = prepare(journal, &entry), position = share_skew(journal, gang->width, hash);
    const Skew *skew = journal_bytes(journal, position);
    if (entry.doing == DOING_ISSUE) return skew;
    entry.from += skew->earliest;
    entry.span = journal->next - position;
    if (costs) entry.detail = journal->next - costs;
    enlist(journal, journal_list(journal, gang, slot, entry.doing == DOING_BURST), entry);
    return skew;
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
    Position *list = journal_list(journal, gang, slot, entry.doing == DOING_BURST);
    if (entry.doing == DOING_ISSUE || lengthens(journal, *list, &entry)) return;
    Position costs = prepare(journal, &entry);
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

// The links among `outputs` that the color used for another input, in the cycle before `now`.
static unsigned links_just_used(const Journal *journal, Position last, Port input, unsigned outputs,
                                Time now) {
    for (const Entry *hop; last && (hop = journal_entry(journal, last)) && hop->from + 1 >= now;
         last = hop->previous ? last - hop->previous : 0)
        if (hop->input != input && hop->output & outputs) return hop->output & outputs & LINKS;
    return 0;
}

void journal_hop(Journal *journal, const Router *router, int color, Port input, bool swapped,
                 unsigned outputs, Time arrival, Time now) {
    Position **lists = &journal->router_lists[router->tile];
    if (!*lists)
        *lists = pool_alloc(&journal->shard->pool, COLOR_COUNT * sizeof(Position), CACHE_LINE);
    unsigned shared =
        arrival < now ? links_just_used(journal, (*lists)[color], input, outputs, now) : 0;
    if (shared) journal_link_wait(journal, router, shared, arrival, now);
    reserve(journal, sizeof(Entry));
    enlist(journal, &(*lists)[color],
           (Entry){1, now, now - MIN(now, arrival), .detail = swapped, .doing = DOING_HOP,
                   .input = input, .output = outputs});
}

void journal_link_wait(Journal *journal, const Router *router, unsigned links, Time from,
                       Time until) {
    const Machine *machine = journal->shard->machine;
    slices_count(journal->slices, SLICED_LINKS + __builtin_ctz(links), router->x, router->y,
                 cycle_of(machine, from), cycle_of(machine, until), 1);
}

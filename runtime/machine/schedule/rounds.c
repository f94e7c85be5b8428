#include "runtime/machine/schedule/rounds.h"

#include "runtime/machine/fabric/router.h"
#include "runtime/machine/pe/memory.h"
#include "runtime/machine/pe/turns.h"
#include "runtime/machine/schedule/border.h"
#include "runtime/machine/schedule/team.h"

// Keeps a tile's `ready` from emptying during its visit, so that waking itself does not queue it.
#define VISITING ((Actors)1 << 62)

// The horizon moves far enough for about this many visits to each PE, which find it in cache.
enum { VISITS_EACH = 32, LEAST_WINDOW = 64, LARGEST_WINDOW = 1 << 22 };

// Enough visits to outweigh the trade that follows them.
enum { SHORT_ROUND = 256 };

static inline void run_threads(Shard *shard, Tile *tile, uint32_t threads) {
    if (G_UNLIKELY(tile->rounding)) set_host_rounding(tile->rounding);
    if (tile->program->ordered)
        run_threads_in_order(shard, tile);
    else
        run_threads_freely(shard, tile, threads);
    if (G_UNLIKELY(tile->rounding)) set_host_rounding(0);
    // The router may have been keeping behind the threads.
    if (tile->program->configures) router_follow_threads(shard, tile);
}

// The router goes first: a thread that changes it in some cycle acts after that cycle's wavelets.
static inline void visit(Shard *shard, Tile *tile) {
    for (Actors actors; (actors = tile->ready & ~VISITING) && !shard->stopped;) {
        tile->ready = VISITING;
        tile->waiting &= ~actors;
        if (actors >> FIRST_LANE) router_run(shard, tile, actors >> FIRST_LANE);
        if ((uint32_t)actors) run_threads(shard, tile, actors);
    }
    Actors left = tile->ready & ~VISITING;
    tile->ready = 0;
    if (G_UNLIKELY(left)) tile_wake(shard, tile, left);
}

static bool is_interrupted(const Shard *shard) {
    const volatile sig_atomic_t *flag = shard->machine->options.interrupted;
    return shard->stopped || (flag && *flag);
}

static inline bool may_go_on(const Shard *shard) {
    return !shard->stopped && shard->visits < shard->quota;
}

// Sweeps a patch until it is quiet.
static void run_patch(Shard *shard, uint32_t patch) {
    uint64_t *ready = &shard->ready_tiles[patch];
    Tile **tiles = &shard->tiles[patch * PATCH_TILES];
    for (uint64_t ahead = *ready; ahead && may_go_on(shard); shard->visits++) {
        int index = __builtin_ctzll(ahead);
        *ready &= ~((uint64_t)1 << index);
        visit(shard, tiles[index]);
        if (shard->woken_pumps) run_woken_pumps(shard);
        ahead = *ready & ~(uint64_t)1 << index;
        if (!ahead) ahead = *ready;
    }
    if (!*ready) shard->ready_patches[patch / 64] &= ~((uint64_t)1 << patch % 64);
}

static bool has_ready_tiles(Shard *shard) {
    while (shard->first_ready <= shard->patch_count / 64 &&
           !shard->ready_patches[shard->first_ready])
        shard->first_ready++;
    return shard->first_ready <= shard->patch_count / 64;
}

// Always the first patch with work: what a patch frees behind it is done while still in cache, so
// the mesh advances in a skewed wave, many steps deep.
static void run_ready(Shard *shard) {
    shard->visits = 0;
    run_woken_pumps(shard);
    while (has_ready_tiles(shard) && may_go_on(shard) && !is_interrupted(shard)) {
        uint64_t patches = shard->ready_patches[shard->first_ready];
        run_patch(shard, shard->first_ready * 64 + __builtin_ctzll(patches));
    }
}

typedef struct Report {
    Time next;                    // nothing that it knows of happens before this
    uint64_t visits, most_visits; // in this round: by all, and by one shard
    uint32_t mailed, interrupted;
} Report;

static Report trade(Shard *shard) {
    const Machine *machine = shard->machine;
    Report own = {MIN(agenda_earliest(&shard->agenda), shard->first_deferred), shard->visits,
                  shard->visits, shard->changed_borders != NULL, is_interrupted(shard)};
    if (has_ready_tiles(shard)) own.next = shard->safe;
    if (machine->shard_count == 1) return own;
    GByteArray **boxes = team_outboxes(shard);
    Time mailed = borders_post(shard, boxes);
    own.next = MIN(own.next, mailed);
    for (int to = 0; to < machine->shard_count; to++)
        g_byte_array_append(boxes[to], (guint8 *)&own, sizeof own);
    team_exchange(shard);

    Report all = {.next = NEVER};
    for (int from = 0; from < machine->shard_count; from++) {
        const GByteArray *box = team_inbox(shard, from);
        Report report;
        memcpy(&report, box->data + box->len - sizeof report, sizeof report);
        borders_deliver(shard, box->data, box->len - sizeof report);
        all = (Report){MIN(all.next, report.next), all.visits + report.visits,
                       MAX(all.most_visits, report.most_visits), all.mailed | report.mailed,
                       all.interrupted | report.interrupted};
    }
    return all;
}

void settle_borders(Shard *shard) { trade(shard); }

static void wake_waiting(Shard *shard, Tile *tile, Actors actors) {
    if (tile->waiting & actors) tile_wake(shard, tile, tile->waiting & actors);
}

static void move_horizon(Shard *shard, Time from) {
    shard->horizon = MIN(shard->cap, from + shard->window);
    shard->first_deferred = NEVER;
    shard->window_visits = 0;
    for (guint i = 0; i < shard->deferred->len; i++) {
        Tile *tile = shard->deferred->pdata[i];
        tile->deferred = false;
        wake_waiting(shard, tile, tile->waiting);
    }
    shard->deferred->len = 0;
    const MachineOptions *options = &shard->machine->options;
    if (options->progress && !shard->index) options->progress(options->progress_context, from);
}

static void adapt_window(Shard *shard) {
    uint64_t visits = shard->window_visits,
             wanted = VISITS_EACH * shard->machine->outcome.programmed_pes;
    if (visits < wanted) shard->window = MIN(2 * shard->window, LARGEST_WINDOW);
    if (visits > 3 * wanted) shard->window = MAX(shard->window / 2, LEAST_WINDOW);
}

// Shards that feed each other may fall into taking turns. Short rounds get them working together.
static void adapt_quota(Shard *shard, const Report *all) {
    const Machine *machine = shard->machine;
    uint64_t least =
        MIN(machine->outcome.programmed_pes / machine->shard_count / 2 + 1, SHORT_ROUND);
    if (all->most_visits < least) return;
    bool lopsided = 2 * all->most_visits * machine->shard_count > 3 * all->visits;
    shard->quota = lopsided ? least : MIN(2 * shard->quota, LARGEST_QUOTA);
}

static void make_safe(Shard *shard, Time time) {
    shard->safe = time;
    uint32_t count;
    const Appointment *due = agenda_advance(&shard->agenda, time, &count);
    for (uint32_t i = 0; i < count; i++) wake_waiting(shard, due[i].tile, due[i].actors);
}

bool run_rounds(Shard *shard) {
    shard->stopped = false;
    if (shard->safe >= shard->cap) return true;
    move_horizon(shard, shard->safe);
    for (;;) {
        run_ready(shard);
        Report all = trade(shard);
        if (all.interrupted) return false;
        shard->window_visits += all.visits;
        adapt_quota(shard, &all);
        if (all.next >= shard->cap) {
            if (all.mailed) continue;
            return true;
        }
        make_safe(shard, all.next);
        if (all.next < shard->horizon) continue;
        adapt_window(shard);
        move_horizon(shard, all.next);
    }
}

#include "runtime/machine/schedule/visits.h"

#include "runtime/machine/fabric/router.h"
#include "runtime/machine/pe/engine.h"
#include "runtime/machine/pe/flow.h"
#include "runtime/machine/schedule/regrouping.h"
#include "runtime/machine/schedule/steps.h"
#include "runtime/machine/schedule/team.h"

// The horizon moves far enough for about this many visits to each gang. A large mesh has fewer, so
// that the wave which crosses it is shallow enough to stay in cache.
enum { VISITS_EACH = 128, VISITS_IN_LARGE_MESH = 8, LEAST_VISITS = 4096 };
enum { LEAST_WINDOW = 64, LARGEST_WINDOW = 1 << 22 };

// In visits. A trade looks at every border, and at a teammate's cache lines, so the chance of one
// comes only after a visit for each so many borders.
enum { LONGEST_ROUND = 256, LEAST_TRADE_PERIOD = 2, BORDERS_A_VISIT = 32 };

// Once the scheduler has had to part a gang's lanes, they close ranks without waiting for it again.
static void hurry_laggards(Gang *gang) {
    for (uint32_t moves = gang->moves - 1; moves != gang->moves; gang->engine->visit(gang)) {
        moves = gang->moves;
        gang->scattered =
            !gang->exchange && (gang->ordered || gang->task_count > 1 || laggards(gang));
        if (!gang->scattered || !(gang->indulged = laggards(gang))) return;
    }
}

void visit_gang(Shard *shard, Gang *gang) {
    gang->engine->visit(gang);
    if (G_UNLIKELY(gang->scattered)) hurry_laggards(gang);
    actor_list(&shard->touched, &gang->actor);
    shard->visits++;
}

// Calls the next block of fresh gangs. False if there are none.
static bool call_fresh(Shard *shard) {
    uint32_t words = shard->gangs->len / 64 + 1;
    while (shard->first_fresh < words && !shard->fresh_gangs[shard->first_fresh])
        shard->first_fresh++;
    shard->open_block = shard->first_fresh < words ? shard->first_fresh : 0;
    if (shard->first_fresh >= words) return false;
    FOR_EACH_BIT (nth, shard->fresh_gangs[shard->first_fresh])
        gang_call(shard->gangs->pdata[64 * (size_t)shard->first_fresh + nth]);
    shard->fresh_gangs[shard->first_fresh] = 0;
    return true;
}

static bool mail_is_awaited(const Shard *shard) { return shard->has_mail && team_awaits(shard); }

// Shards that ran until they were blocked would come to take turns, each waiting for the other's
// mail.
static bool round_is_over(Shard *shard, uint32_t visits) {
    if (shard->machine->shard_count == 1) return false;
    uint32_t borders = shard->exports->len + shard->imports->len;
    if (visits % MAX(LEAST_TRADE_PERIOD, borders / BORDERS_A_VISIT)) return false;
    return mail_is_awaited(shard) ||
           (visits >= MIN(shard->gangs->len * 3 / 2, LONGEST_ROUND) && team_offer(shard));
}

bool run_ready(Shard *shard, bool in_order) {
    for (uint32_t visits = 0; !shard->stopped && !shard->mistaken;) {
        if (shard->ready) {
            if (!run_listed(shard, LONGEST_ROUND) && !in_order && mail_is_awaited(shard))
                return false;
            continue;
        }
        if (!shard->called && !call_fresh(shard)) break;
        if (!in_order && round_is_over(shard, ++visits)) return false;
        Gang *gang = shard->called;
        if (!(shard->called = gang->next_called)) shard->last_called = &shard->called;
        gang->called = false;
        if (shard->called) prefetch(shard->called, sizeof(Gang));
        if (gang->wanted) visit_gang(shard, gang);
    }
    return true;
}

static void adapt_window(Shard *shard) {
    uint64_t visits = shard->visits + shard->scalar_visits / 16;
    uint64_t each = shard->gangs_outgrow_cache ? VISITS_IN_LARGE_MESH : VISITS_EACH;
    uint64_t wanted = MAX(each * shard->gangs->len, LEAST_VISITS);
    if (visits < wanted) shard->window = MIN(2 * shard->window, LARGEST_WINDOW);
    if (visits > 3 * wanted) shard->window = MAX(shard->window / 2, LEAST_WINDOW);
    shard->visits = shard->scalar_visits = 0;
}

void move_horizon(Shard *shard) {
    shard->restless = !shard->regroups && (shard->restless || wants_regrouping(shard));
    Time from = MAX(shard->horizon, shard->safe);
    if (shard->paused != NEVER) from = MAX(from, shard->paused);
    adapt_window(shard);
    shard->horizon = MIN(shard->cap, from + (shard->restless ? 1 : shard->window));
    shard->paused = NEVER;
    forks_resume(shard);
    for (guint i = 0; i < shard->stalled->len; i++) {
        Gang *gang = shard->stalled->pdata[i];
        if (gang->paused) gang_refresh(gang);
    }
    const Machine *machine = shard->machine;
    if (machine->options.progress && !shard->index)
        machine->options.progress(machine->options.progress_context,
                                  cycle_of(machine, shard->safe));
}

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
enum { LEAST_STRIDE = 64, LONGEST_STRIDE = 1 << 22 };

// In visits. A trade looks at every border, and at a teammate's cache lines, so a round has a visit
// for each so many borders; or for more, if a teammate may be waiting.
enum { SHORTEST_ROUND = 12, LONGEST_ROUND = 256, BORDERS_A_VISIT = 8 };
enum { SHORTEST_HURRIED_ROUND = 2, BORDERS_A_HURRIED_VISIT = 32 };

// Once the scheduler has had to part a gang's lanes, they close ranks without waiting for it again.
static void hurry_laggards(Gang *gang) {
    for (uint32_t moves = gang->moves - 1; moves != gang->moves; gang->engine->visit(gang)) {
        moves = gang->moves;
        gang->scattered = !gang->exchange && !gang->skewed &&
                          (gang->ordered || gang->task_count > 1 || laggards(gang));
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

static uint32_t border_count(const Shard *shard) {
    return shard->exports->len + shard->imports->len;
}

// The gangs that the last mail has called are the first to be visited. What they send in return is
// posted at once, so that it travels while the rest are.
static uint32_t round_length(const Shard *shard) {
    uint32_t called = 0;
    for (const Gang *gang = shard->called; gang && called < LONGEST_ROUND; gang = gang->next_called)
        called++;
    return MAX(called, SHORTEST_ROUND + border_count(shard) / BORDERS_A_VISIT);
}

static bool round_is_over(const Shard *shard, uint32_t visits, uint32_t length) {
    if (visits > length) return true;
    return !(visits % MAX(SHORTEST_HURRIED_ROUND, border_count(shard) / BORDERS_A_HURRIED_VISIT)) &&
           mail_is_awaited(shard);
}

bool run_ready(Shard *shard, Until until) {
    const uint32_t length = until == UNTIL_ROUND_ENDS ? round_length(shard) : 0;
    for (uint32_t visits = 0; !shard->stopped && !shard->mistaken;) {
        if (until == UNTIL_TEAM_HAS_POSTED && team_has_posted(shard)) return false;
        if (shard->ready) {
            if (!run_listed(shard, LONGEST_ROUND) && until == UNTIL_ROUND_ENDS &&
                mail_is_awaited(shard))
                return false;
            continue;
        }
        if (!shard->called && !call_fresh(shard)) break;
        if (until == UNTIL_ROUND_ENDS && round_is_over(shard, ++visits, length)) return false;
        Gang *gang = shard->called;
        if (!(shard->called = gang->next_called)) shard->last_called = &shard->called;
        gang->called = false;
        if (shard->called) prefetch(shard->called, sizeof(Gang));
        if (gang->wanted) visit_gang(shard, gang);
    }
    return true;
}

// It grows slowly while gangs are losing, so that they are broken up in good time.
static void adapt_stride(Shard *shard, bool losing) {
    uint64_t visits = shard->visits + shard->scalar_visits / 16;
    uint64_t each = shard->gangs_outgrow_cache ? VISITS_IN_LARGE_MESH : VISITS_EACH;
    uint64_t wanted = MAX(each * shard->gangs->len, LEAST_VISITS);
    if (visits < wanted)
        shard->stride = MIN(shard->stride + shard->stride / (losing ? 8 : 1), LONGEST_STRIDE);
    if (visits > 3 * wanted) shard->stride = MAX(shard->stride / 2, LEAST_STRIDE);
    shard->visits = shard->scalar_visits = 0;
}

void move_horizon(Shard *shard) {
    const int64_t loss = gangs_loss(shard);
    shard->restless = !shard->regroups && (shard->restless || wants_regrouping(shard, loss));
    Time from = MAX(shard->horizon, shard->safe);
    if (shard->paused != NEVER) from = MAX(from, shard->paused);
    adapt_stride(shard, loss > 0);
    shard->horizon = MIN(shard->cap, from + (shard->restless ? 1 : shard->stride));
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

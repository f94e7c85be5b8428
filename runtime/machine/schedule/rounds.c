#include "runtime/machine/schedule/rounds.h"

#include "runtime/machine/fabric/crossbars.h"
#include "runtime/machine/pe/engine.h"
#include "runtime/machine/pe/flow.h"
#include "runtime/machine/pe/ordered.h"
#include "runtime/machine/pe/turns.h"
#include "runtime/machine/schedule/border.h"
#include "runtime/machine/schedule/regrouping.h"
#include "runtime/machine/schedule/steps.h"
#include "runtime/machine/schedule/team.h"

// The horizon moves far enough for about this many visits to each gang. A large mesh has fewer, so
// that the wave which crosses it is shallow enough to stay in cache.
enum { VISITS_EACH = 128, VISITS_IN_LARGE_MESH = 8, LEAST_VISITS = 4096 };
enum { LEAST_WINDOW = 64, LARGEST_WINDOW = 1 << 22 };

// An act in order that is further off than this is no reason to hurry a gang.
enum { SOON = 64 };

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

static inline void visit(Shard *shard, Gang *gang) {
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

// Forks and ordered PEs go first, since they make cohorts whole. Then gangs go in the order in
// which they are called, a block at a time. All that a block frees behind it is done while it is in
// cache, so the mesh advances in tiles that are skewed in time. Returns whether all is blocked.
static bool run_ready(Shard *shard, bool in_order) {
    for (uint64_t visits = 0; !shard->stopped && !shard->mistaken;) {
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
        if (gang->wanted) visit(shard, gang);
    }
    return true;
}

static void renew_dues(Shard *shard) {
    while (shard->touched) {
        Gang *gang = (Gang *)actor_unlist(&shard->touched);
        gang->actor.due = flow_due(gang);
        shard->first_due = MIN(shard->first_due, gang->actor.due);
        if (gang->actor.due == NEVER || gang->stalled) continue;
        gang->stalled = true;
        g_ptr_array_add(shard->stalled, gang);
    }
}

// Drops the gangs that are no longer due at all, and finds the earliest. An exchange is dissolved,
// to tell just when it is due, only if that may be before an act in order.
static void sift_stalled(Shard *shard, Time ordered) {
    guint kept = 0;
    shard->first_due = NEVER;
    for (guint i = 0; i < shard->stalled->len; i++) {
        Gang *gang = shard->stalled->pdata[i];
        if (gang->exchange && ordered != NEVER && gang->actor.due < ordered) {
            gang_unfuse(gang);
            gang->actor.due = flow_due(gang);
        }
        shard->first_due = MIN(shard->first_due, gang->actor.due);
        if ((gang->stalled = gang->actor.due != NEVER)) shard->stalled->pdata[kept++] = gang;
    }
    shard->stalled->len = kept;
}

static void indulge(Shard *shard, Gang *gang, Lanes lanes) {
    gang_unfuse(gang);
    gang->scattered = gang->width > 1;
    gang->indulged = lanes;
    gang->returned &= ~lanes;
    visit(shard, gang);
}

static void adapt_window(Shard *shard) {
    uint64_t visits = shard->visits + shard->scalar_visits / 16;
    uint64_t each = shard->gangs_outgrow_cache ? VISITS_IN_LARGE_MESH : VISITS_EACH;
    uint64_t wanted = MAX(each * shard->gangs->len, LEAST_VISITS);
    if (visits < wanted) shard->window = MIN(2 * shard->window, LARGEST_WINDOW);
    if (visits > 3 * wanted) shard->window = MAX(shard->window / 2, LEAST_WINDOW);
    shard->visits = shard->scalar_visits = 0;
}

// It stays if the leg is to end, so that little is left to catch up.
static void move_horizon(Shard *shard) {
    if (!shard->regroups && (shard->restless = shard->restless || wants_regrouping(shard))) return;
    Time from = MAX(shard->horizon, shard->safe);
    if (shard->paused != NEVER) from = MAX(from, shard->paused);
    adapt_window(shard);
    shard->horizon = MIN(shard->cap, from + shard->window);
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

static void make_safe(Shard *shard, Time time) {
    shard->safe = time;
    if (time >= shard->horizon) move_horizon(shard);
    step_tiles(shard);
}

// What is done about stalled gangs when nothing else can move. Each is tried if the last was in
// vain.
typedef enum Remedy {
    REMEDY_DUE, // while other actors keep to the order of time, patience ends when a gang is due
    REMEDY_HORIZON, // which may be all that they wait for
    REMEDY_LAGGARDS,
    REMEDY_IMPATIENCE, // for gangs whose lanes may hold each other back through full queues
    REMEDY_ALL,
    REMEDY_ORDER, // for the lanes that hold the safe time back
} Remedy;

static void treat(Shard *shard, Gang *gang, Remedy remedy) {
    bool due = gang->actor.due <= shard->safe, stuck = !gang->progressed && !gang->paused;
    if (remedy == REMEDY_HORIZON) gang->progressed = false;
    if (remedy == REMEDY_HORIZON ? !stuck
                                 : !due && (remedy == REMEDY_DUE || remedy == REMEDY_ORDER))
        return;
    if (due && gang->paused) move_horizon(shard);
    if (remedy == REMEDY_IMPATIENCE) {
        if (gang->short_of_room && !gang->impatient) gang->impatient = true, gang_call(gang);
        return;
    }
    Lanes lanes = remedy == REMEDY_LAGGARDS ? laggards(gang) : gang->all;
    if (lanes) indulge(shard, gang, lanes);
    if (due && (remedy == REMEDY_ORDER || remedy == REMEDY_HORIZON)) hand_over_juniors(gang);
}

// Those that are due after `until` are left alone.
static void treat_stalled(Shard *shard, Remedy remedy, Time until) {
    if (remedy == REMEDY_DUE && shard->first_due > shard->safe) return;
    for (guint i = 0; i < shard->stalled->len; i++) {
        Gang *gang = shard->stalled->pdata[i];
        if (gang->actor.due <= until) treat(shard, gang, remedy);
    }
}

// What shards tell each other. Each field becomes the least of theirs.
typedef struct Ballot {
    Time next;    // nothing happens before this
    Time ordered; // the next act in order, if it is before the horizon
    uint32_t quiet, unmoved, unpaused, uninterrupted, unstopped, sound, content;
} Ballot;
_Static_assert(sizeof(Ballot) <= sizeof(uint32_t[MOST_TRADED_VALUES]), "a ballot is one trade");

// The least of these names one presumption that some shard has found false.
static uint32_t soundness(const Shard *shard) {
    return shard->mistaken ? shard->mistaken & -shard->mistaken : UINT8_MAX + 1;
}

static bool is_interrupted(const Shard *shard) {
    const volatile sig_atomic_t *flag = shard->machine->options.interrupted;
    return flag && *flag;
}

static void trade(Shard *shard, uint32_t *values, int count) {
    if (shard->machine->shard_count == 1) return;
    team_trade(shard, values, count);
    for (int from = shard->first_neighbour; from < shard->neighbours_end; from++)
        if (from != shard->index) borders_deliver(shard, from, team_inbox(shard, from));
}

static Time post(Shard *shard, bool thrifty) {
    shard->has_mail = false;
    return shard->machine->shard_count == 1 ? NEVER
                                            : borders_post(shard, team_outboxes(shard), thrifty);
}

// Each value becomes the least of all shards'. Mail goes with them, as it does with every trade.
static void agree(Shard *shard, uint32_t *values, int count) {
    post(shard, false);
    trade(shard, values, count);
}

void settle_borders(Shard *shard) { agree(shard, &(uint32_t){0}, 1); }

// Dues are not worth finding while there is mail to act on, unless some actor waits for them.
static Ballot cast_ballot(Shard *shard, bool in_order, bool blocked) {
    Time mailed = post(shard, !in_order), booked = agenda_earliest(&shard->ordered);
    Ballot own = {.next = shard->safe,
                  .ordered = booked < shard->horizon ? booked : NEVER,
                  .quiet = blocked && mailed == NEVER,
                  .unmoved = !shard->moved,
                  .unpaused =
                      shard->paused == NEVER && (booked < shard->horizon || booked >= shard->cap),
                  .uninterrupted = !is_interrupted(shard),
                  .unstopped = !shard->stopped,
                  .sound = soundness(shard),
                  .content = !shard->restless};
    if (own.quiet || in_order) {
        renew_dues(shard);
        if (!in_order || own.ordered == NEVER || shard->first_due <= shard->safe)
            sift_stalled(shard, own.ordered);
        own.next = MIN(MIN(mailed, booked), shard->first_due);
    }
    trade(shard, (uint32_t *)&own, sizeof own / sizeof(uint32_t));
    return own;
}

// The cycle after the latest that any actor has reached.
static Time furthest_time(const Shard *shard) {
    Time furthest = shard->safe;
    for (guint i = 0; i < shard->gangs->len; i++) {
        Gang *gang = shard->gangs->pdata[i];
        gang_unfuse(gang);
        for (int slot = 0; slot < gang->program->slot_count; slot++)
            FOR_EACH_BIT (lane, gang->all) furthest = MAX(furthest, gang_clocks(gang, slot)[lane]);
        FOR_EACH_BIT (lane, gang->ordered) {
            const Pe *pe = gang->extras[lane].pe;
            uint64_t delays = delays_to_come(pe);
            if (pe->holder != NO_SLOT && delays < shard->cap)
                furthest = MAX(furthest, MIN(*pe_clock(pe, pe->holder) + delays, shard->cap));
        }
    }
    for (guint i = 0; i < shard->channels->len; i++) {
        const Fork *fork = ((const Channel *)shard->channels->pdata[i])->reader;
        if (fork) furthest = MAX(furthest, fork->clock);
    }
    return furthest + 1;
}

// Every gang that could act looks again, at a cap that has changed.
static void set_cap(Shard *shard, Time cap) {
    shard->cap = cap;
    shard->horizon = MIN(shard->horizon, cap);
    renew_dues(shard);
    for (guint i = 0; i < shard->stalled->len; i++) gang_refresh(shard->stalled->pdata[i]);
}

static void wind_down(Shard *shard) {
    uint32_t short_of_never = NEVER - furthest_time(shard);
    agree(shard, &short_of_never, 1);
    set_cap(shard, MIN(shard->cap, NEVER - short_of_never));
}

// Some appointments past the cap are for a wavelet or a place that will be of no use to a PE. Tried
// again, it books only what it could really do.
static bool has_work_left(Shard *shard) {
    g_autoptr(GArray) appointments = agenda_clear(&shard->ordered);
    for (guint i = 0; i < appointments->len; i++) {
        Appointment at = g_array_index(appointments, Appointment, i);
        if (at.duty != DUTY_PE) {
            agenda_book(&shard->ordered, at.tile, at.duty, at.time);
            continue;
        }
        shard->pes[at.tile]->actor.due = NEVER;
        pe_run(shard->pes[at.tile]);
    }
    return agenda_earliest(&shard->ordered) != NEVER;
}

static void agree_on_ending(Shard *shard, bool idle) {
    uint32_t verdicts[] = {idle, soundness(shard)};
    agree(shard, verdicts, G_N_ELEMENTS(verdicts));
    shard->busy = !verdicts[0];
    shard->mistaken = verdicts[1];
}

// Between runs, a task that waits for a transfer has issued it.
static void issue_blocked(Shard *shard) {
    shard->may_block = false;
    for (guint i = 0; i < shard->gangs->len; i++) {
        Gang *gang = shard->gangs->pdata[i];
        if (gang->blocked) gang_call(gang);
    }
}

static void finish(Shard *shard) {
    check_crossings_under_way(shard);
    shard->may_park = false;
    unpark_all(shard);
    agree_on_ending(shard, !has_work_left(shard));
}

static void run_open(Shard *shard) {
    shard->stopped = shard->interrupted = false;
    if (shard->cap <= shard->machine->now) {
        // With no time to run, whatever is listed may have work.
        uint32_t idle = !shard->ready && !shard->called && !shard->touched &&
                        agenda_earliest(&shard->ordered) == NEVER;
        for (guint i = 0; i <= shard->gangs->len / 64; i++) idle &= !shard->fresh_gangs[i];
        agree_on_ending(shard, idle);
        return;
    }
    set_cap(shard, shard->cap);
    move_horizon(shard);
    // From a core, routers have yet to act in this cycle.
    make_safe(shard, shard->safe);
    bool in_order = false;
    for (Remedy remedy = REMEDY_DUE;;) {
        bool blocked = run_ready(shard, in_order);
        Ballot all = cast_ballot(shard, in_order, blocked);
        if ((shard->mistaken = all.sound) || !all.unstopped) {
            shard->busy = shard->interrupted = true;
            return;
        }
        in_order = all.ordered != NEVER && all.ordered <= all.next + SOON;
        if (!all.uninterrupted && !shard->interrupted) {
            shard->interrupted = true;
            wind_down(shard);
        } else if (!all.content && !shard->regroups) {
            shard->regroups = true;
            wind_down(shard);
        } else if (all.next >= shard->cap) {
            if (all.quiet && !shard->may_block) break;
            if (all.quiet) issue_blocked(shard);
        } else if (in_order ? all.quiet || all.next > shard->safe || all.ordered == shard->safe
                            : all.quiet) {
            if (in_order && (all.next > shard->safe || all.ordered == shard->safe))
                remedy = REMEDY_DUE;
            else if (!in_order && !all.unpaused)
                remedy = REMEDY_HORIZON;
            else
                // While actors wait for the safe time, progress far ahead of it is none.
                remedy = all.unmoved || in_order ? CLAMP(remedy + 1, REMEDY_LAGGARDS, REMEDY_ORDER)
                                                 : REMEDY_LAGGARDS;
            shard->moved = false;
            if (remedy == REMEDY_HORIZON && all.next < shard->horizon) move_horizon(shard);
            make_safe(shard, all.next);
            treat_stalled(shard, remedy, in_order ? shard->safe + SOON : NEVER);
        }
    }
    finish(shard);
}

// Between runs, every wavelet is in a ring.
static void recall_parcels(const Gang *gang) {
    for (int queue = 0; queue < FABRIC_QUEUES; queue++)
        if (gang->inlets[queue] && gang->inlets[queue]->posted[0])
            inlet_recall(gang->inlets[queue]);
}

void run_rounds(Shard *shard) {
    settle_borders(shard);
    crossbars_open(shard);
    shard->may_park = true;
    shard->may_block = !shard->machine->options.observer;
    shard->host_time -= g_get_monotonic_time();
    run_open(shard);
    shard->host_time += g_get_monotonic_time();
    unpark_all(shard);
    crossbars_close(shard);
    for (guint i = 0; i < shard->gangs->len; i++) recall_parcels(shard->gangs->pdata[i]);
}

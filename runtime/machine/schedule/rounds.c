#include "runtime/machine/schedule/rounds.h"

#include "runtime/machine/fabric/crossbars.h"
#include "runtime/machine/pe/ordered.h"
#include "runtime/machine/pe/turns.h"
#include "runtime/machine/schedule/border.h"
#include "runtime/machine/schedule/remedies.h"
#include "runtime/machine/schedule/steps.h"
#include "runtime/machine/schedule/team.h"
#include "runtime/machine/schedule/visits.h"

// An act in order that is further off than this is no reason to hurry a gang.
enum { SOON = 64 };

// Shards that step routers trade in every cycle, so a long run ahead in one would idle the others.
enum { LEAD_IN_ORDER = 256 };

static void make_safe(Shard *shard, Time time) {
    shard->safe = time;
    if (time >= shard->horizon) move_horizon(shard);
    step_tiles(shard);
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

// A shard that has said that it is busy goes on working until the others have had their say.
static void trade(Shard *shard, uint32_t *values, int count, bool busy) {
    if (shard->machine->shard_count == 1) return;
    team_post(shard, values, count);
    if (busy) run_ready(shard, UNTIL_TEAM_HAS_POSTED);
    team_collect(shard, values, count);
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
    trade(shard, values, count, false);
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
    trade(shard, (uint32_t *)&own, sizeof own / sizeof(uint32_t), !blocked);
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

// Between runs, no PE is parked or behind with its sends, and a task that waits for a transfer has
// issued it. What that makes due must be tried before it can be told whether any work is left.
static void wake_waiters(Shard *shard) {
    shard->may_block = shard->may_park = false;
    unpark_all(shard);
    for (guint i = 0; i < shard->gangs->len; i++) {
        Gang *gang = shard->gangs->pdata[i];
        if (gang->blocked && gang->ordered)
            actor_list(&shard->ready, &gang->extras->pe->actor);
        else if (gang->blocked)
            gang_call(gang);
        FOR_EACH_BIT (lane, gang->ordered) {
            Pe *pe = gang->extras[lane].pe;
            if (pe->leeway) actor_list(&shard->ready, &pe->actor);
        }
    }
}

static void finish(Shard *shard) {
    check_crossings_under_way(shard);
    agree_on_ending(shard, !has_work_left(shard));
}

// When nothing can move. While actors wait for the safe time, progress far ahead of it is none.
static Remedy next_remedy(Remedy last, Ballot all, bool in_order) {
    if (!in_order && !all.unpaused) return REMEDY_HORIZON;
    return all.unmoved || in_order ? CLAMP(last + 1, REMEDY_LAGGARDS, REMEDY_ORDER)
                                   : REMEDY_LAGGARDS;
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
    const bool alone = shard->machine->shard_count == 1;
    for (Remedy remedy = REMEDY_DUE;;) {
        bool blocked = run_ready(shard, in_order || alone ? UNTIL_BLOCKED : UNTIL_ROUND_ENDS);
        Ballot all = cast_ballot(shard, in_order, blocked);
        if ((uint8_t)all.sound || !all.unstopped) {
            shard->mistaken = all.sound;
            shard->busy = shard->interrupted = true;
            shard->stopped = !all.unstopped;
            return;
        }
        in_order = all.ordered != NEVER && all.ordered <= all.next + SOON;
        bool advances = in_order && (all.next > shard->safe || all.ordered == shard->safe);
        if (!all.uninterrupted && !shard->interrupted) {
            shard->interrupted = true;
            wind_down(shard);
        } else if (!all.content && !shard->regroups) {
            shard->regroups = true;
            wind_down(shard);
        } else if (all.next >= shard->cap) {
            if (all.quiet && !shard->may_park) break;
            if (all.quiet) wake_waiters(shard);
        } else if (all.quiet || advances) {
            remedy = advances ? REMEDY_DUE : next_remedy(remedy, all, in_order);
            shard->moved = false;
            if (remedy == REMEDY_HORIZON && all.next < shard->horizon) move_horizon(shard);
            make_safe(shard, all.next);
            if (in_order && !alone && shard->machine->stepped_colors)
                shard->horizon = MIN(shard->horizon, shard->safe + LEAD_IN_ORDER);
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

void rewind_idle(Shard *shard) {
    const Time now = shard->machine->now;
    if (shard->safe <= now) return;
    agenda_advance(&shard->ordered, shard->safe = now);
    shard->routed = now + 1;
}

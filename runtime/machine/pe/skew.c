#include "runtime/machine/pe/skew.h"

static Lanes fed_from_without(const Inlet *inlet) {
    Lanes lanes = 0;
    for (const Channel *channel = inlet->channels; channel; channel = channel->next_in)
        if (channel->writer != &inlet->gang->actor) lanes |= channel->lanes << channel->reader_lane;
    return lanes;
}

// Those of the lanes whose outputs are full, and lead back into the gang.
static Lanes full_within(const Gang *gang, const Outbox *outbox, Lanes lanes) {
    Lanes full = 0;
    while (outbox && lanes) {
        const Channel *channel = outbox->channels[first_lane(lanes)];
        Lanes nths = lanes >> channel->writer_lane & channel->lanes;
        lanes &= ~(nths << channel->writer_lane);
        FOR_EACH_BIT (nth, channel->inlet && channel->inlet->gang == gang ? nths : 0)
            full |= (Lanes)ring_is_full(*channel_slots(channel, (int)nth).ring)
                    << (channel->writer_lane + nth);
    }
    return full;
}

// Those of the lanes whose transfers wait for others of the gang, or have never been fed.
static Lanes held_within(const Gang *gang, Lanes lanes) {
    Lanes held = 0;
    for (const TransferCohort *cohort = gang->transfers;
         cohort != gang->transfers + gang->transfer_count; cohort++) {
        const Plan *plan = cohort->plan;
        const Lanes starved = lanes_starved(gang, cohort) & lanes;
        if (starved) held |= starved & ~fed_from_without(gang->inlets[plan->input]);
        if (plan->output != NO_QUEUE)
            held |= full_within(gang, outbox_of(gang, plan), cohort->lanes & lanes);
    }
    return held;
}

// A long transfer fills its queue before it is over, so then no lane can be a whole lap ahead.
static bool is_in_short_chain(const Gang *gang) {
    bool chained = false;
    for (const TransferCohort *cohort = gang->transfers;
         cohort != gang->transfers + gang->transfer_count; cohort++) {
        if (cohort->plan->count > MOST_EXCHANGED) return false;
        const Lanes starved = lanes_starved(gang, cohort);
        chained |= starved &&
                   inlet_waits_within(gang->inlets[cohort->plan->input], starved, cohort->lanes);
    }
    return chained;
}

// A skew earns a credit for each lap with most lanes aboard, and pays each time that it breaks
// down.
enum { BREAKDOWN = 4, FIRST_CREDIT = 7 * BREAKDOWN, MOST_CREDIT = 32 * BREAKDOWN };
enum { LEAST_DELAY = 16, LONGEST_DELAY = 1 << 28 };

static void skew(Gang *gang) {
    gang->skew = (Skewing){
        .idle = gang->all, .credit = FIRST_CREDIT, .delay = MAX(gang->skew.delay, LEAST_DELAY)};
    gang->skewed = true;
    gang_call(gang);
}

static bool may_skew(const Gang *gang) {
    return gang->width > 1 && (int32_t)(gang->moves - gang->skews_from) >= 0;
}

bool skew_try(Gang *gang) {
    if (!may_skew(gang) || !is_in_short_chain(gang)) return false;
    // At first, those further down the chain cannot tell that they are in one.
    const GPtrArray *gangs = gang->shard->gangs;
    for (guint i = 0, count = gang->skew.delay ? 0 : gangs->len; i < count; i++) {
        Gang *like = gangs->pdata[i];
        if (like->program == gang->program && may_skew(like)) skew(like);
    }
    skew(gang);
    return true;
}

void skew_give_up(Gang *gang) {
    gang->skewed = false;
    gang->skews_from = gang->moves + gang->skew.delay;
    gang->skew.delay = MIN(8 * gang->skew.delay, LONGEST_DELAY);
}

static void break_down(Gang *gang) {
    if ((gang->skew.credit -= BREAKDOWN) <= 0) skew_give_up(gang);
}

static void earn_credit(Gang *gang) {
    Skewing *skew = &gang->skew;
    if (2 * __builtin_popcountll(skew->idle) > __builtin_popcountll(gang->all)) return;
    if (skew->credit < MOST_CREDIT)
        skew->credit++;
    else
        skew->delay = LEAST_DELAY;
}

// Returns the lowest address at which any have; or NULL.
static const Uop *board_idle_lanes(Gang *gang) {
    const Uop *lowest = NULL;
    for (const TaskCohort *task = gang->tasks; task != gang->tasks + gang->task_count; task++) {
        const Lanes boarding = task->lanes & gang->skew.idle ? lanes_released(gang, task) : 0;
        if (boarding && (!lowest || task->uop < lowest)) lowest = task->uop;
        gang->skew.idle &= ~boarding;
    }
    return lowest;
}

void skew_arrive(Gang *gang, const Uop *uop) {
    if (gang->skew.passed && uop <= gang->skew.passed) {
        const Uop *boarded = gang->skew.idle ? board_idle_lanes(gang) : NULL;
        if (boarded) uop = MIN(uop, boarded);
        earn_credit(gang);
    }
    gang->skew.passed = uop;
}

bool skew_reseat(Gang *gang) {
    const Lanes held = held_within(gang, ~gang->skew.idle);
    gang->skew.idle |= held;
    if (held) return true;
    for (const TaskCohort *task = gang->tasks; task != gang->tasks + gang->task_count; task++)
        if (task->state == TASK_RUNNABLE || task->lanes & ~gang->skew.idle) return false;
    if (!(gang->skew.passed = board_idle_lanes(gang))) return false;
    break_down(gang);
    return true;
}

void skew_slip(Gang *gang, bool senders) {
    Lanes waiting = 0;
    for (const TransferCohort *cohort = gang->transfers;
         cohort != gang->transfers + gang->transfer_count; cohort++)
        waiting |= senders ? cohort->lanes : lanes_starved(gang, cohort);
    if (!(waiting & ~gang->skew.idle)) return;
    gang->skew.idle |= waiting;
    break_down(gang);
    gang_call(gang);
}

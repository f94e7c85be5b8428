#include "runtime/machine/schedule/remedies.h"

#include "runtime/machine/pe/flow.h"
#include "runtime/machine/pe/skew.h"
#include "runtime/machine/schedule/visits.h"

void renew_dues(Shard *shard) {
    while (shard->touched) {
        Gang *gang = (Gang *)actor_unlist(&shard->touched);
        gang->actor.due = flow_due(gang);
        shard->first_due = MIN(shard->first_due, gang->actor.due);
        if (gang->actor.due == NEVER || gang->stalled) continue;
        gang->stalled = true;
        g_ptr_array_add(shard->stalled, gang);
    }
}

void sift_stalled(Shard *shard, Time ordered) {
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
    visit_gang(shard, gang);
}

static void treat_unskewed(Shard *shard, Gang *gang, Remedy remedy, bool due) {
    if (remedy == REMEDY_SLIP) return;
    if (remedy == REMEDY_IMPATIENCE) {
        gang->impatient |= gang->short_of_room;
        if (gang->short_of_room) gang_call(gang);
        return;
    }
    Lanes lanes = remedy == REMEDY_LAGGARDS ? laggards(gang) : gang->all;
    if (lanes)
        indulge(shard, gang, lanes);
    else
        skew_try(gang);
    if (due && (remedy == REMEDY_ORDER || remedy == REMEDY_HORIZON)) hand_over_juniors(gang);
}

static void treat(Shard *shard, Gang *gang, Remedy remedy) {
    const bool due = gang->actor.due <= shard->safe, stuck = !gang->progressed && !gang->paused;
    const bool urgent = remedy == REMEDY_DUE || remedy == REMEDY_ORDER;
    if (remedy == REMEDY_HORIZON) gang->progressed = false;
    if (remedy == REMEDY_HORIZON ? !stuck : urgent && !due) return;
    if (due && gang->paused) move_horizon(shard);
    if (gang->skewed && urgent) skew_give_up(gang);
    if (!gang->skewed)
        treat_unskewed(shard, gang, remedy, due);
    else if (remedy == REMEDY_SLIP || remedy == REMEDY_HORIZON)
        skew_slip(gang, due);
}

void treat_stalled(Shard *shard, Remedy remedy, Time until) {
    if (remedy == REMEDY_DUE && shard->first_due > shard->safe) return;
    for (guint i = 0; i < shard->stalled->len; i++) {
        Gang *gang = shard->stalled->pdata[i];
        if (gang->actor.due <= until) treat(shard, gang, remedy);
    }
}

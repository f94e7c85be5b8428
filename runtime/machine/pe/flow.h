// Lanes in flow. Each has one waking task, and transfers between the fabric and plain memory, so
// nothing that it does depends on what has yet to arrive. A cohort is patient: it goes on only when
// all its lanes can, unless the scheduler indulges the gang.
#pragma once

#include "runtime/machine/state/pe.h"

// `held` has the lanes in which each ramp is an older transfer's.
static inline Lanes lanes_behind(const Lanes held[RAMPS], unsigned ramps) {
    return (ramps & 1 << RAMP_DOWN ? held[RAMP_DOWN] : 0) |
           (ramps & 1 << RAMP_UP ? held[RAMP_UP] : 0);
}

static inline void hold_ramps(Lanes held[RAMPS], unsigned ramps, Lanes lanes) {
    if (ramps & 1 << RAMP_DOWN) held[RAMP_DOWN] |= lanes;
    if (ramps & 1 << RAMP_UP) held[RAMP_UP] |= lanes;
}

// Whether work at `time` is past the horizon, and must wait for it to move.
static inline bool flow_pauses(Gang *gang, Time time) {
    Shard *shard = gang->shard;
    if (time < shard->horizon || shard->horizon == shard->cap) return false;
    gang->paused = true;
    shard->paused = MIN(shard->paused, time);
    return true;
}

// The most elements that are booked at once, and so the most bookings that they may need.
enum { LARGEST_BATCH = 32, MOST_BOOKINGS = 128 };

// Drops the bookings that no transfer can still meet. False if there is still no room for a batch.
bool calendar_weed(Gang *gang, Calendar *calendar);

void hand_over(Gang *gang, Lanes lanes);

// No lane in flow can do what another actor could notice before this. NEVER if all are blocked.
Time flow_due(Gang *gang);

// The lanes that are laps behind others of their cohort. Indulging only those lets the mesh close
// ranks.
Lanes laggards(const Gang *gang);

// Hands over the lanes that are due by the safe time, and wait only for an older transfer.
void hand_over_juniors(Gang *gang);

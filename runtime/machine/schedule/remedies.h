// A gang is stalled while some lane could act, but waits: for the horizon, or for other lanes.
#pragma once

#include "runtime/machine/state/state.h"

// Finds when the gangs that have been touched are due, and lists those that are stalled.
void renew_dues(Shard *shard);

// Drops the gangs that are no longer due at all, and finds the earliest. An exchange is dissolved,
// to tell just when it is due, only if that may be before an act in order.
void sift_stalled(Shard *shard, Time ordered);

// What is done about stalled gangs when nothing else can move. Each is tried if the last was in
// vain.
typedef enum Remedy {
    REMEDY_DUE, // while other actors keep to the order of time, patience ends when a gang is due
    REMEDY_HORIZON, // which may be all that they wait for
    REMEDY_LAGGARDS,
    REMEDY_IMPATIENCE, // for gangs whose lanes may hold each other back through full queues
    REMEDY_ALL,
    REMEDY_SLIP,  // for skewed gangs, which the others spare, since a skew is slow to form
    REMEDY_ORDER, // for the lanes that hold the safe time back
} Remedy;

// Those that are due after `until` are left alone.
void treat_stalled(Shard *shard, Remedy remedy, Time until);

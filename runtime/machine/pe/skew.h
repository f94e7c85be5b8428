// Lanes that feed each other in a chain can never all be ready on the same lap. They can still go
// round a loop together, each a lap behind the one that feeds it, as in a software pipeline. Such a
// gang is skewed.
//
// Its lanes are aboard or idle. While some that are aboard wait, no task of the gang runs. A lane
// that waits for another of the gang becomes idle instead, and boards again when the others come
// round their loop. All this only chooses an order of running.
#pragma once

#include "runtime/machine/state/gang.h"

static inline bool skew_halts(const Gang *gang) {
    for (const TaskCohort *task = gang->tasks; task != gang->tasks + gang->task_count; task++)
        if (task->state != TASK_RUNNABLE && task->lanes & ~gang->skew.idle) return true;
    return false;
}

// Skews the gang if some of its lanes wait for others, unless that has failed lately. Returns
// whether it has.
bool skew_try(Gang *gang);
void skew_give_up(Gang *gang);

// A chain that comes between two exchanges is a reduction, which makes only one lap.
static inline void skew_put_off(Gang *gang) {
    enum { MOVES_OF_A_REDUCTION = 512 };
    gang->skewed = false;
    gang->skews_from = gang->moves + MOVES_OF_A_REDUCTION;
}

// Lanes that are aboard have come to a wait. Idle ones may board, and are then ready for release.
void skew_arrive(Gang *gang, const Uop *uop);

// For when nothing in the gang can move. Returns whether that may have changed.
bool skew_reseat(Gang *gang);

// For when nothing at all can: its skew may not fit its neighbours'. Lanes that wait for a wavelet
// become idle, and perhaps the `senders` that wait for room.
void skew_slip(Gang *gang, bool senders);

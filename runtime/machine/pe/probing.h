// The machine's side of probes.h.
//
// A sample is what a probe with a period reads. It is taken lazily, just before the first write
// that must not be in it. A lane's threads do not run in order of time, though: its task may have
// passed a sample while a transfer is still behind. Such a transfer then amends the samples that it
// has missed. It may go past one itself only if the task awaits it, so a task never has to amend.
#pragma once

#include "runtime/machine/state/gang.h"

// At a UOP_PROBE. A lane's time is its task's clock plus `offset`.
void probe_lanes(Gang *gang, Lanes lanes, int slot, const Uop *uop, int32_t offset);

// Before a write: takes each lane's samples up to its time, which is `offset` more than `times`
// has, if there are any. Only if the gang has `sample_dues`.
void take_samples_of(Gang *gang, Lanes lanes, const WordPair *times, int32_t offset);
static inline void take_samples(Seat seat, Time time) {
    if (time >= seat.gang->sample_dues[seat.lane])
        take_samples_of(seat.gang, lane_bit(seat.lane), NULL, (int32_t)time);
}

// After a transfer's write at `time`.
void amend_samples(Seat seat, Time time, int64_t address, uint32_t words);

// How many of a receive's next `count` elements may move as one batch; 0 if flow cannot move them.
uint32_t batch_for_samples(const Gang *gang, const TransferCohort *cohort, Lanes lanes,
                           uint32_t count);
// Called before and after such a batch is `written`, once its slots of `ring` hold its times.
void sample_around_batch(Gang *gang, const TransferCohort *cohort, Lanes lanes, Ring ring,
                         uint32_t count, bool written);

void probes_begin_leg(Machine *machine, bool again);
void probes_end_leg(Machine *machine);

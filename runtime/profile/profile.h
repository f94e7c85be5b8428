// Where a run's cycles went: for each instruction of each kernel, and for each PE.
#pragma once

#include "runtime/machine/observe.h"

// Threads of one PE overlap, so its cycles may add up to more than the run's. Those that it spends
// computing cannot.
static inline uint64_t tally_working(const Tally *tally) {
    return tally->cycles[SPENT_COMPUTING] + tally->cycles[SPENT_COPYING];
}

static inline uint64_t tally_waiting(const Tally *tally) {
    return tally->cycles[SPENT_SENDING] + tally->cycles[SPENT_RECEIVING] +
           tally->cycles[SPENT_CONTENDED];
}

static inline uint64_t tally_total(const Tally *tally) {
    return tally_working(tally) + tally_waiting(tally);
}

static inline void tally_add(Tally *sum, const Tally *more) {
    for (Spent kind = 0; kind < SPENT_KINDS; kind++) sum->cycles[kind] += more->cycles[kind];
}

typedef struct Profile Profile;

// Of a machine that has kept tallies from cycle `began`, and has stopped. It must stay as it is
// while the profile lasts.
Profile *profile_new(const Image *image, Machine *machine, uint64_t began);
void profile_free(Profile *profile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Profile, profile_free)

uint64_t profile_began(const Profile *profile);

// One for each instruction of the kernel, summed over the PEs that run it.
const Tally *profile_of_kernel(const Profile *profile, int kernel);
Tally profile_of_pe(const Profile *profile, uint32_t x, uint32_t y);

// The cycles that wavelets have waited in one router for a link that another color was using.
uint64_t profile_of_router(const Profile *profile, uint32_t x, uint32_t y);

typedef struct ProfileLine {
    const Location *location; // its callers mean nothing
    Tally tally;
} ProfileLine;

// Every source line that took cycles, over all kernels, by the cycles that it worked.
GArray *profile_lines(const Image *image, const Profile *profile);

// Source lines, hottest first, then busy links, then the instructions with their counts. Unless
// `whole`, only the hottest of each.
void profile_append(GString *out, const Image *image, const Profile *profile, bool whole);

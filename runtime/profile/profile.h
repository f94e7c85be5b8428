// Where a run's cycles went: for each instruction of each kernel, and for each PE.
#pragma once

#include "runtime/machine/machine.h"

// Cycles of threads. Threads of one PE can overlap, so a PE's may add up to more than the run's.
typedef struct Cycles {
    uint64_t computing;
    uint64_t sending, receiving; // stalled on a full or an empty queue
} Cycles;

static inline uint64_t cycles_stalled(Cycles cycles) { return cycles.sending + cycles.receiving; }
static inline uint64_t cycles_total(Cycles cycles) {
    return cycles.computing + cycles_stalled(cycles);
}

// Summed over the PEs that run the kernel.
typedef struct InstructionProfile {
    uint64_t executions;
    Cycles cycles;
} InstructionProfile;

typedef struct Profile Profile;

// The image must outlive the profile.
Profile *profile_new(const Image *image);
void profile_free(Profile *profile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Profile, profile_free)

// One for each instruction of the kernel.
const InstructionProfile *profile_of_kernel(const Profile *profile, int kernel);
Cycles profile_of_pe(const Profile *profile, uint32_t x, uint32_t y);

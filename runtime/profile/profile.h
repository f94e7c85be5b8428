// Where a run's cycles went: for each instruction of each kernel, and for each PE.
#pragma once

#include "runtime/profile/timeline.h"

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

void profile_add(Profile *profile, const Stretch *stretch);

// Once, after the run: adds the instructions that the machine only counted.
void profile_add_unheeded(Profile *profile, const Machine *machine);

// One for each instruction of the kernel.
const InstructionProfile *profile_of_kernel(const Profile *profile, int kernel);
Cycles profile_of_pe(const Profile *profile, uint32_t x, uint32_t y);

// Source lines, hottest first, then the instructions with their counts. Unless `whole`, only the
// hottest of each.
void profile_append(GString *out, const Image *image, const Profile *profile, bool whole);

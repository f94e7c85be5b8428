#include "runtime/profile/profile.h"

struct Profile {
    Arena *arena;
    uint32_t width;
    Cycles *pes;
    InstructionProfile **kernels;
};

Profile *profile_new(const Image *image) {
    Arena *arena = arena_new();
    Profile *profile = ARENA_NEW(arena, Profile, 1);
    *profile =
        (Profile){arena, image->layout.width,
                  ARENA_NEW(arena, Cycles, (size_t)image->layout.width * image->layout.height),
                  ARENA_NEW(arena, InstructionProfile *, image->kernels->len)};
    for (guint kernel = 0; kernel < image->kernels->len; kernel++)
        profile->kernels[kernel] = ARENA_NEW(arena, InstructionProfile,
                                             image_kernel(image, (int)kernel)->object->code_count);
    return profile;
}

void profile_free(Profile *profile) {
    if (profile) arena_free(profile->arena);
}

void profile_add(Profile *profile, const Stretch *stretch) {
    const ThreadPlace *place = stretch->place;
    InstructionProfile *instruction = &profile->kernels[place->kernel][place->instruction];
    instruction->executions += place->thread >= MAIN_TASK; // a microthread only carries one on
    cycles_add(&instruction->cycles, stretch->cycles);
    cycles_add(&profile->pes[(size_t)place->y * profile->width + place->x], stretch->cycles);
}

const InstructionProfile *profile_of_kernel(const Profile *profile, int kernel) {
    return profile->kernels[kernel];
}

Cycles profile_of_pe(const Profile *profile, uint32_t x, uint32_t y) {
    return profile->pes[(size_t)y * profile->width + x];
}

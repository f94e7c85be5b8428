#include "runtime/profile/profile.h"

struct Profile {
    Arena *arena;
    const Image *image;
    Cycles *pes;
    InstructionProfile **kernels;
};

Profile *profile_new(const Image *image) {
    Arena *arena = arena_new();
    Profile *profile = ARENA_NEW(arena, Profile, 1);
    *profile = (Profile){
        arena, image, ARENA_NEW(arena, Cycles, (size_t)image->layout.width * image->layout.height),
        ARENA_NEW(arena, InstructionProfile *, image->kernels->len)};
    for (guint kernel = 0; kernel < image->kernels->len; kernel++)
        profile->kernels[kernel] = ARENA_NEW(arena, InstructionProfile,
                                             image_kernel(image, (int)kernel)->object->code_count);
    return profile;
}

void profile_free(Profile *profile) {
    if (profile) arena_free(profile->arena);
}

static Cycles *cycles_of_pe(const Profile *profile, uint32_t x, uint32_t y) {
    return &profile->pes[(size_t)y * profile->image->layout.width + x];
}

void profile_add(Profile *profile, const Stretch *stretch) {
    const ThreadPlace *place = stretch->place;
    InstructionProfile *instruction = &profile->kernels[place->kernel][place->instruction];
    instruction->executions += place->thread >= MAIN_TASK; // a microthread only carries one on
    cycles_add(&instruction->cycles, stretch->cycles);
    cycles_add(cycles_of_pe(profile, place->x, place->y), stretch->cycles);
}

void profile_add_unheeded(Profile *profile, const Machine *machine) {
    const Image *image = profile->image;
    for (int kernel = 0; kernel < (int)image->kernels->len; kernel++) {
        for (uint32_t i = 0; i < image_kernel(image, kernel)->object->code_count; i++) {
            InstructionView view = machine_instruction(machine, kernel, i);
            profile->kernels[kernel][i].executions += view.unheeded_runs;
            profile->kernels[kernel][i].cycles.computing += view.unheeded_cycles;
        }
    }
    for (uint32_t y = 0; y < image->layout.height; y++)
        for (uint32_t x = 0; x < image->layout.width; x++)
            cycles_of_pe(profile, x, y)->computing += machine_unheeded_cycles(machine, x, y);
}

const InstructionProfile *profile_of_kernel(const Profile *profile, int kernel) {
    return profile->kernels[kernel];
}

Cycles profile_of_pe(const Profile *profile, uint32_t x, uint32_t y) {
    return *cycles_of_pe(profile, x, y);
}

#include "runtime/profile/profile.h"

struct Profile {
    const Image *image;
    Machine *machine;
    uint64_t began, ended;
    GPtrArray *kernels; // of each, its instructions' tallies
};

// The machine tallies a wait when it is over, and a vector within memory when it starts. This makes
// both end with the run, in the PE's tally and, unless NULL, in those of its instructions.
static void settle_threads(const Profile *profile, uint32_t x, uint32_t y, Tally *pe, Tally *code) {
    ThreadView views[THREAD_COUNT];
    for (int i = machine_threads(profile->machine, x, y, views); i--;) {
        const ThreadPlace *place = &views[i].place;
        const Object *object = image_kernel(profile->image, place->kernel)->object;
        Activity activity = views[i].activity;
        if (place->cycle < profile->ended &&
            (activity == ACTIVITY_SENDING || activity == ACTIVITY_RECEIVING)) {
            Spent kind = activity == ACTIVITY_SENDING ? SPENT_SENDING : SPENT_RECEIVING;
            uint64_t waited = profile->ended - MAX(place->cycle, profile->began);
            pe->cycles[kind] += waited;
            if (code) code[place->instruction].cycles[kind] += waited;
        } else if (code && place->thread >= MAIN_TASK && activity == ACTIVITY_RUNNING &&
                   place->instruction &&
                   instruction_is_vector(&object->code[place->instruction - 1])) {
            uint64_t *computed = &code[place->instruction - 1].cycles[SPENT_COMPUTING];
            uint64_t over =
                place->cycle -
                machine_instruction(profile->machine, place->kernel, place->instruction).stall;
            if (over > profile->ended) *computed -= MIN(*computed, over - profile->ended);
        }
    }
    pe->cycles[SPENT_COMPUTING] = MIN(pe->cycles[SPENT_COMPUTING], profile->ended - profile->began);
}

Profile *profile_new(const Image *image, Machine *machine, uint64_t began) {
    Profile *profile = g_new(Profile, 1);
    *profile = (Profile){image, machine, began, machine_clock(machine),
                         g_ptr_array_new_with_free_func(g_free)};
    for (int kernel = 0; kernel < (int)image->kernels->len; kernel++) {
        size_t size = image_kernel(image, kernel)->object->code_count * sizeof(Tally);
        g_ptr_array_add(profile->kernels, g_memdup2(machine_tallies(machine, kernel), size));
    }
    const Layout *layout = &image->layout;
    for (uint32_t y = layout->top; y < layout->height; y++) {
        for (uint32_t x = layout->left; x < layout->width; x++) {
            int kernel = layout_at(layout, x, y)->kernel;
            if (kernel != NO_KERNEL)
                settle_threads(profile, x, y, &(Tally){0}, profile->kernels->pdata[kernel]);
        }
    }
    return profile;
}

void profile_free(Profile *profile) {
    if (!profile) return;
    g_ptr_array_unref(profile->kernels);
    g_free(profile);
}

uint64_t profile_began(const Profile *profile) { return profile->began; }

const Tally *profile_of_kernel(const Profile *profile, int kernel) {
    return profile->kernels->pdata[kernel];
}

Tally profile_of_pe(const Profile *profile, uint32_t x, uint32_t y) {
    if (layout_at(&profile->image->layout, x, y)->kernel == NO_KERNEL) return (Tally){0};
    Tally tally = machine_pe_tally(profile->machine, x, y);
    settle_threads(profile, x, y, &tally, NULL);
    return tally;
}

uint64_t profile_of_router(const Profile *profile, uint32_t x, uint32_t y) {
    return machine_link_waits(profile->machine, x, y);
}

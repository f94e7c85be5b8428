// A task while it runs, as the interpreter and translated code both see it.
#pragma once

#include "runtime/machine/pe/thread.h"

struct Core {
    // The task's base time is `threshold - slack`. When the slack runs out, it must look at the
    // clock.
    int64_t slack, threshold;
    int64_t pause; // when it must give way to the scheduler
    char *file;
    Dsr *dsrs;
    uint16_t *memory;
    int32_t last_addresses[2]; // in that memory, of a word and of a pair
    int slot;
    Shard *shard;
    Tile *tile;
    bool mid_turn; // it has stopped only to wait for time to pass
};

static inline Time core_time(const Core *core, int64_t cycles) {
    return core->threshold - core->slack + cycles;
}

// Each of these returns the micro-operation to go on with, or NULL if the task has stopped.

// Carries out any micro-operation that does not jump, the long way.
Action core_hand_off;

// Chooses between the fast code and the stepped, and renews the slack.
Action core_look_at_clock;

// Picks the task up where it was left.
const Uop *core_resume(Core *core);

// Moves the clock by what a jump to a computed address takes. NULL after a fault.
const Uop *core_jump(Core *core, const Uop *uop, uint32_t address);

static inline const Uop *core_go_on(Core *core, const Uop *next) {
    return G_LIKELY(core->slack > 0) ? next : core_look_at_clock(core, next);
}

// Goes on after a micro-operation that has taken so many cycles more than its issue.
static inline const Uop *core_after(Core *core, const Uop *uop, int64_t cycles) {
    core->slack -= cycles;
    return core_go_on(core, uop + 1);
}

// When a stepped loop's descriptor has run out.
static inline const Uop *core_leave_loop(Core *core, const Uop *uop) {
    return core_jump(core, uop, words_get(core->file + FILE_JTR, 1));
}

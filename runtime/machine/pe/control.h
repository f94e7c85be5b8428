// The instructions that act on descriptors and threads.
#pragma once

#include "runtime/machine/pe/thread.h"

Result descriptor_execute(const Act *act, const Uop *uop);
Result control_execute(const Act *act, const Uop *uop);

// The last cycle of a join that issues at `now`, of threads that have finished.
static inline Time join_cycle(const Tile *tile, uint32_t threads, Time now) {
    const Time *clocks = tile_clocks(tile);
    Time end = now + 1;
    FOR_EACH_BIT (slot, threads) end = MAX(end, clocks[slot]);
    return end - 1;
}

static inline Result join_execute(Act *act, uint32_t threads) {
    if (act_out_of_turn(act)) return RESULT_WAITS;
    if (act->tile->live & threads) return task_await(act->tile, act->slot, threads);
    act->now = join_cycle(act->tile, threads, act->now);
    return RESULT_DONE;
}

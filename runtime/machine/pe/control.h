// The instructions that act on descriptors and threads.
#pragma once

#include "runtime/machine/pe/thread.h"

Result descriptor_execute(const Act *act, const Uop *uop);
Result control_execute(const Act *act, const Uop *uop);

static inline Result join_execute(Act *act, uint32_t threads) {
    Tile *tile = act->tile;
    if (act_out_of_turn(act)) return RESULT_WAITS;
    if (tile->live & threads) return task_await(tile, act->slot, threads);
    const Time *clocks = tile_clocks(tile);
    Time end = act->now + 1;
    FOR_EACH_BIT(slot, threads) end = MAX(end, clocks[slot]);
    act->now = end - 1;
    return RESULT_DONE;
}

// Starting, finishing and faulting of threads.
#include "runtime/machine/pe/thread.h"

#include "lib/timing.h"

Result act_fault(const Act *act, const char *format, ...) {
    Tile *tile = act->tile;
    va_list arguments;
    va_start(arguments, format);
    g_hash_table_insert(act->shard->faults, thread_key(tile, act->slot),
                        g_strdup_vprintf(format, arguments));
    va_end(arguments);
    tile->faulted |= 1U << act->slot;
    return RESULT_BLOCKS;
}

// Starts the task if it has been activated and nothing holds it back.
static void try_to_start(Shard *shard, Tile *tile, int slot, Time now) {
    const Program *program = tile->program;
    TaskState *task = tile_task(tile, slot);
    if (!task->activated || task->blocked || tile->live >> slot & 1) return;
    const Decoded *entry = &program->code[program->object->tasks[program->thread_of[slot]].entry];
    task->activated = task->started = false;
    task->next = entry->fast;
    // An ordered PE charges for the switch when the task gets its turn.
    if (!program->ordered && now) now += TASK_SWITCH_CYCLES;
    Time *clock = &tile_clocks(tile)[slot];
    *clock = MAX(*clock, now) + (entry->acts - entry->starts);
    tile->live |= 1U << slot;
    tile_wake(shard, tile, thread_actor(slot));
}

void task_activate(Shard *shard, Tile *tile, int slot, Time now, bool endless) {
    TaskState *task = tile_task(tile, slot);
    bool live = tile->live >> slot & 1;
    if (live && !task->started) return;
    if (!live) tile->endless = (tile->endless & ~(1U << slot)) | (uint32_t)endless << slot;
    task->activated = true;
    try_to_start(shard, tile, slot, now);
}

void task_unblock(Shard *shard, Tile *tile, int slot, Time now) {
    tile_task(tile, slot)->blocked = false;
    try_to_start(shard, tile, slot, now);
}

void task_finish(Shard *shard, Tile *tile, int slot, Time now) {
    tile->live &= ~(1U << slot);
    tile_clocks(tile)[slot] = now;
    try_to_start(shard, tile, slot, now);
    release_joiners(tile);
}

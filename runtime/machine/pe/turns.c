// An ordered PE has one task at a time. A task runs ahead to its next transfer, join, yield or
// mapped register, and acts there when that cycle is safe. A transfer ends its turn.
#include "runtime/machine/pe/turns.h"

static void move_one_element(Shard *shard, Tile *tile, int slot) {
    Turns *turns = tile_turns(tile);
    Time now = shard->safe;
    transfer_advance(shard, tile, slot, now, now + 1);
    if (!tile->program->shares_datapath) return;
    turns->next_element = now + 1;
    if (turns->holder != NO_SLOT && tile_clocks(tile)[turns->holder] + turns->stolen > now)
        turns->stolen++;
}

// Moves an element of the transfer that has waited longest. False if none can move now.
static bool move_a_transfer(Shard *shard, Tile *tile) {
    const Time *clocks = tile_clocks(tile), free = tile_turns(tile)->next_element;
    Time soonest = NEVER;
    int chosen = NO_SLOT;
    FOR_EACH_BIT(slot, tile->transferring) {
        Time cycle = transfer_next_cycle(shard, tile, slot);
        if (MAX(cycle, free) > shard->safe)
            soonest = MIN(soonest, MAX(cycle, free));
        else if (chosen == NO_SLOT || clocks[slot] < clocks[chosen])
            chosen = (int)slot;
    }
    if (chosen != NO_SLOT)
        move_one_element(shard, tile, chosen);
    else if (soonest != NEVER)
        tile_wait(shard, tile, tile->transferring, soonest);
    return chosen != NO_SLOT;
}

// Gives the turn to the next task that can go on now, in rotation.
static void choose_holder(Shard *shard, Tile *tile) {
    Turns *turns = tile_turns(tile);
    Time *clocks = tile_clocks(tile);
    uint64_t able = tile->live & tile->program->task_slots & ~tile->transferring & ~tile->joining;
    uint64_t earlier = able & ((1U << turns->next) - 1);
    FOR_EACH_BIT(bit, (able ^ earlier) | earlier << FIRST_LANE) {
        int slot = (int)bit % FIRST_LANE;
        bool switches = slot != turns->last && turns->last != NO_SLOT;
        Time cycle = switches ? MAX(clocks[slot], turns->free) : clocks[slot];
        if (cycle > shard->safe) {
            tile_wait(shard, tile, thread_actor(slot), cycle);
            continue;
        }
        clocks[slot] = shard->safe + (switches ? TASK_SWITCH_CYCLES : 0);
        turns->holder = turns->last = slot;
        return;
    }
}

// False if no task can act now.
static bool run_a_task(Shard *shard, Tile *tile) {
    Turns *turns = tile_turns(tile);
    if (turns->holder == NO_SLOT) choose_holder(shard, tile);
    int slot = turns->holder;
    if (slot == NO_SLOT) return false;
    Time *clock = &tile_clocks(tile)[slot];
    if (*clock + turns->stolen > shard->safe) {
        tile_wait(shard, tile, thread_actor(slot), *clock + turns->stolen);
        return false;
    }
    *clock += turns->stolen;
    turns->stolen = 0;
    if (tile->program->engine->execute(shard, tile, slot)) return !shard->stopped;
    turns->holder = NO_SLOT;
    turns->free = shard->safe + 1;
    turns->next = (slot + !(tile->transferring >> slot & 1)) % THREAD_COUNT;
    return true;
}

void run_threads_in_order(Shard *shard, Tile *tile) {
    tile->waiting &= ~ALL_THREADS;
    // The task goes first, so that a transfer which it issues can move in the same cycle.
    while (!tile->faulted && !shard->stopped &&
           (run_a_task(shard, tile) || (!shard->stopped && move_a_transfer(shard, tile)))) {
    }
}

Time next_use_of_routing(const Shard *shard, const Tile *tile) {
    const Program *program = tile->program;
    Time soonest = NEVER;
    FOR_EACH_BIT(slot, tile->live & ~tile->faulted) {
        uint32_t lookahead = program->code[thread_instruction(tile, slot)].lookahead;
        if (lookahead != UNREACHABLE)
            soonest = MIN(soonest, MAX(tile_clocks(tile)[slot], shard->safe) + lookahead);
    }
    if (!program->concurrent) return soonest;
    FOR_EACH_BIT(slot, program->task_slots) {
        int task = program->thread_of[slot];
        uint32_t lookahead = program->code[program->object->tasks[task].entry].lookahead;
        if (lookahead != UNREACHABLE && (task == TEARDOWN_TASK || tile_task(tile, slot)->activated))
            soonest = MIN(soonest, shard->safe + lookahead);
    }
    return soonest;
}

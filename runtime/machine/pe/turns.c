// An ordered PE has one task at a time. A task runs ahead to its next transfer, join, yield or
// mapped register, and acts there in time order with the elements of the PE's transfers. A transfer
// ends its turn. The PE's present may be ahead of the safe time, as far as nothing from outside
// could change that order.
#include "runtime/machine/pe/turns.h"

// What the transfers could do next.
typedef struct Outlook {
    int slot;     // the one to go first, or NO_SLOT
    Time first;   // its cycle
    Time second;  // no other moves before this
    Time unknown; // from then on, what has yet to happen elsewhere may matter
} Outlook;

// The earliest cycle in which a channel could let a blocked transfer go on. The tile's own router
// has already done what it does in the safe cycle.
static inline Time earliest_release(const Shard *shard, const Tile *tile, const Channel *channel) {
    if (channel->count) return shard->safe + channel->credit + (channel->reader.tile == tile);
    return shard->safe + channel->latency + (channel->writer.tile == tile);
}

// Of transfers that can move in one cycle, the one that has waited longest goes first.
static inline Outlook look_at_transfers(Shard *shard, Tile *tile, Time from, Time unknown) {
    const Time *clocks = tile_clocks(tile);
    Outlook outlook = {NO_SLOT, NEVER, NEVER, unknown};
    FOR_EACH_BIT (slot, tile->transferring) {
        const Plan *plan = tile_transfer(tile, slot)->plan;
        Time cycle = MAX(from, clocks[slot]);
        const Channel *obstacle = transfer_look(shard, tile, slot, plan, &cycle);
        if (G_UNLIKELY(plan->ordered)) outlook.unknown = 0;
        if (obstacle && key_is_fifo(obstacle->key)) {
            outlook.second = 0;
        } else if (obstacle) {
            cycle = MAX(cycle, earliest_release(shard, tile, obstacle));
            outlook.unknown = MIN(outlook.unknown, cycle);
        } else {
            outlook.second = MIN(outlook.second, MAX(cycle, outlook.first));
            if (cycle < outlook.first ||
                (cycle == outlook.first && clocks[slot] < clocks[outlook.slot]))
                outlook.slot = (int)slot, outlook.first = cycle;
        }
    }
    outlook.unknown = MAX(outlook.unknown, shard->safe + 1);
    return outlook;
}

// Moves elements from the PE's present on: at least one, and the rest before `limit`.
static inline void move_elements(Shard *shard, Tile *tile, Turns *turns, int slot, Time limit) {
    Moved moved = transfer_take_turn(shard, tile, slot, turns->now, MAX(limit, turns->now + 1));
    turns->now = moved.last;
    if (!tile->program->shares_datapath) return;
    turns->next_element = moved.last + 1;
    if (turns->holder != NO_SLOT) tile_clocks(tile)[turns->holder] += moved.count;
}

// When a task can act next. With no holder, `chosen` is the first in rotation that can then.
static inline Time look_at_tasks(const Tile *tile, const Turns *turns, int *chosen) {
    const Time *clocks = tile_clocks(tile);
    *chosen = turns->holder;
    if (*chosen != NO_SLOT) return clocks[*chosen];
    uint64_t able = tile->live & tile->program->task_slots & ~tile->transferring & ~tile->joining;
    uint64_t earlier = able & ((1U << turns->next) - 1);
    Time soonest = NEVER;
    FOR_EACH_BIT (bit, (able ^ earlier) | earlier << FIRST_LANE) {
        int slot = (int)bit % FIRST_LANE;
        Time cycle = MAX(clocks[slot], turns->now);
        if (slot != turns->last && turns->last != NO_SLOT) cycle = MAX(cycle, turns->free);
        if (cycle < soonest) soonest = cycle, *chosen = slot;
    }
    return soonest;
}

// False if the task is held up in the present cycle: by the observer, or until that is safe.
static inline bool run_task(Shard *shard, Tile *tile, Turns *turns, int slot) {
    Time *clock = &tile_clocks(tile)[slot];
    *clock = turns->now;
    if (turns->holder == NO_SLOT) {
        bool switches = slot != turns->last && turns->last != NO_SLOT;
        turns->holder = turns->last = slot;
        if (switches) *clock += TASK_SWITCH_CYCLES;
        if (switches) return true;
    }
    if (!tile->faulted) {
        if (tile->program->engine->execute(shard, tile, slot))
            return *clock > turns->now && !shard->stopped;
        if (tile->faulted) return true;
    }
    turns->holder = NO_SLOT;
    turns->free = turns->now + 1;
    turns->next = (slot + !(tile->transferring >> slot & 1)) % THREAD_COUNT;
    return true;
}

// An observer may stop the run at any instruction, and the router may start a teardown task.
static inline bool can_look_ahead(const Program *program) {
    return !program->observed && program->slot_of[TEARDOWN_TASK] == NO_SLOT;
}

// A task that has run ahead into a fault keeps its turn until the transfers have caught up.
static inline bool has_stopped(const Tile *tile, const Turns *turns) {
    return tile->faulted && (turns->holder == NO_SLOT || tile->faulted != 1U << turns->holder);
}

void run_threads_in_order(Shard *shard, Tile *tile) {
    Turns *turns = tile_turns(tile);
    Time unknown = can_look_ahead(tile->program) ? shard->horizon : 0;
    tile->waiting &= ~ALL_THREADS;
    turns->now = shard->safe;
    while (!has_stopped(tile, turns)) {
        int task;
        Time task_cycle = look_at_tasks(tile, turns, &task);
        // The task goes first, so that a transfer which it issues can move in the same cycle.
        if (task_cycle > turns->now) {
            Outlook outlook =
                look_at_transfers(shard, tile, MAX(turns->now, turns->next_element), unknown);
            Time next = MIN(task_cycle, outlook.first);
            if (next >= outlook.unknown) {
                if (next != NEVER) tile_wait(shard, tile, tile->live, next);
                return;
            }
            turns->now = next;
            if (next < task_cycle) {
                move_elements(shard, tile, turns, outlook.slot,
                              MIN(task_cycle, MIN(outlook.second, outlook.unknown)));
                continue;
            }
        }
        if (!run_task(shard, tile, turns, task)) return;
    }
}

Time next_use_of_routing(const Shard *shard, const Tile *tile) {
    const Program *program = tile->program;
    Time soonest = NEVER;
    FOR_EACH_BIT (slot, tile->live & ~tile->faulted) {
        uint32_t lookahead = program->code[thread_instruction(tile, slot)].lookahead;
        if (lookahead != UNREACHABLE)
            soonest = MIN(soonest, MAX(tile_clocks(tile)[slot], shard->safe) + lookahead);
    }
    if (!program->concurrent) return soonest;
    FOR_EACH_BIT (slot, program->task_slots) {
        int task = program->thread_of[slot];
        uint32_t lookahead = program->code[program->object->tasks[task].entry].lookahead;
        if (lookahead != UNREACHABLE && (task == TEARDOWN_TASK || tile_task(tile, slot)->activated))
            soonest = MIN(soonest, shard->safe + lookahead);
    }
    return soonest;
}

#include "runtime/machine/schedule/steps.h"

#include "runtime/machine/fabric/router.h"
#include "runtime/machine/pe/ordered.h"

enum { ROLL_TILES = 32, USUAL_SINKS = 3 };

// Tiles that are due in the safe cycle.
typedef struct Roll {
    Shard *shard;
    int count;
    Appointment entries[ROLL_TILES];
} Roll;

// An act follows a chain of pointers. If all tiles follow each link together, their misses overlap.
static void prefetch_circuits(const Roll *roll) {
    const Circuit *circuits[ROLL_TILES * COLOR_COUNT], *crossbars[ROLL_TILES * COLOR_COUNT];
    int count = 0, crossbar_count = 0;
    for (const Appointment *at = roll->entries; at < roll->entries + roll->count; at++) {
        FOR_EACH_BIT (color, at->duties & ~DUTY_PE) {
            const Router *router = roll->shard->routers[at->tile];
            if (router->type->message_colors >> color & 1)
                prefetch(crossbars[crossbar_count++] = router->circuits[color],
                         offsetof(Circuit, route));
            else
                prefetch(circuits[count++] = router->circuits[color], 1);
        }
    }
    for (int i = 0; i < crossbar_count; i++) {
        if (!crossbars[i]) continue;
#pragma GCC unroll 5
        for (Port port = 0; port < PORT_COUNT; port++) {
            prefetch_channel(crossbars[i]->buffers[port], 1);
            prefetch_channel(crossbars[i]->outputs[port], 1);
        }
    }
    for (int i = 0; i < count; i++) {
        if (!circuits[i] || !circuits[i]->source) continue;
        prefetch_channel(circuits[i]->source, 1);
        for (int k = 0; k < USUAL_SINKS; k++) prefetch_channel(circuits[i]->sinks[k], 1);
    }
    // The last is the one to the PE, whose slots are elsewhere.
    for (int i = 0; i < count; i++) {
        if (!circuits[i] || !circuits[i]->source || !circuits[i]->sink_count) continue;
        const Channel *last = circuits[i]->sinks[circuits[i]->sink_count - 1];
        prefetch(last, 1);
        prefetch(last->slots.ring, 1);
        prefetch(last->slots.first, 2 * CACHE_LINE);
    }
}

// The router goes first: a PE that changes it in some cycle acts after that cycle's wavelets.
static void call_roll(Roll *roll) {
    Shard *shard = roll->shard;
    const Appointment *end = roll->entries + roll->count;
    prefetch_circuits(roll);
    shard->routing = true;
    for (const Appointment *at = roll->entries; at < end; at++) {
        if (at->duties & DUTY_PE) prefetch(shard->pes[at->tile], sizeof(Pe));
        if (at->duties & ~DUTY_PE)
            router_step(shard, shard->routers[at->tile], at->duties & ~DUTY_PE);
    }
    shard->routing = false;
    for (const Appointment *at = roll->entries; at < end; at++) {
        if (!(at->duties & DUTY_PE)) continue;
        Pe *pe = shard->pes[at->tile];
        pe->actor.due = NEVER;
        if (shard->stopped)
            actor_list(&shard->ready, &pe->actor);
        else
            pe_run(pe);
    }
    roll->count = 0;
}

INLINE void enrol(void *context, uint32_t tile, Duties duties) {
    Roll *roll = context;
    roll->entries[roll->count++] = (Appointment){.tile = tile, .duties = duties};
    if (roll->count == ROLL_TILES) call_roll(roll);
}

void step_tiles(Shard *shard) {
    Roll roll;
    roll.shard = shard;
    roll.count = 0;
    agenda_advance(&shard->ordered, shard->safe);
    agenda_take(&shard->ordered, shard->safe, enrol, &roll);
    call_roll(&roll);
}

void run_listed(Shard *shard) {
    for (; shard->ready && !shard->stopped && !shard->mistaken; shard->scalar_visits++) {
        Actor *actor = actor_unlist(&shard->ready);
        if (actor->kind == ACTOR_PE) pe_run((Pe *)actor);
        if (actor->kind == ACTOR_ROUTER) router_run_ahead(shard, (Router *)actor);
        if (actor->kind == ACTOR_FEED) feed_run(shard, (Feed *)actor);
    }
}

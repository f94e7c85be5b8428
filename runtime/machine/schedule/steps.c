#include "runtime/machine/schedule/steps.h"

#include "runtime/machine/fabric/crossbars.h"
#include "runtime/machine/pe/engine.h"
#include "runtime/machine/pe/ordered.h"
#include "runtime/machine/pe/parking.h"

static void step_routers(Shard *shard, uint32_t index, Duties *duties) {
    uint32_t own = duties->others & ~(1U << DUTY_FORKS);
    duties->others &= ~own;
    Tiles called = own ? shard->machine->wide->step_strip(shard, shard->strips[index], own) : 0;
    FOR_EACH_BIT (lane, called)
        if (!pe_stays_parked(shard->pes[index * STRIP_TILES + lane])) duties->pes |= tile_bit(lane);
}

// An act follows chains of pointers. If all PEs follow each link together, their misses overlap.
static void prefetch_pes(Pe *const *pes, Tiles tiles) {
    FOR_EACH_BIT (lane, tiles) prefetch(pes[lane], sizeof(Pe) + sizeof(Thread));
    FOR_EACH_BIT (lane, tiles) {
        const Pe *pe = pes[lane];
        prefetch(pe->gang, pe->lone_bytes);
        FOR_EACH_BIT (queue, pe->lone_bytes ? pe->used_queues : 0)
            prefetch(pe->sources[queue].channel, 2 * CACHE_LINE);
    }
}

static void step_pes(Shard *shard, uint32_t index, Tiles tiles) {
    Pe *const *pes = shard->pes + (size_t)index * STRIP_TILES;
    if (shard->pes_outgrow_cache) prefetch_pes(pes, tiles);
    FOR_EACH_BIT (lane, tiles) {
        pes[lane]->actor.due = NEVER;
        if (shard->stopped)
            actor_list(&shard->ready, &pes[lane]->actor);
        else
            pe_run(pes[lane]);
    }
}

// Routers go first: a PE that changes its own in some cycle acts after that cycle's wavelets.
void step_tiles(Shard *shard) {
    Agenda *agenda = &shard->ordered;
    const Time now = shard->safe;
    agenda_advance(agenda, now);
    bool routes = shard->routed <= now;
    if (routes) shard->routed = now + 1;
    if (!(agenda->cycles >> now % WHEEL_CYCLES & 1)) return;
    shard->routing = true;
    if (routes)
        FOR_EACH_DUE (strip, agenda, now)
            step_routers(shard, strip, agenda_duties(agenda, now, strip));
    shard->routing = false;
    agenda->cycles &= ~(1U << now % WHEEL_CYCLES);
    FOR_EACH_DUE (strip, agenda, now) {
        Duties duties = agenda_take(agenda, now, strip);
        if (duties.others >> DUTY_FORKS & 1) forks_resume(shard);
        FOR_EACH_BIT (duty, duties.others & ~(1U << DUTY_FORKS))
            agenda_book(agenda, strip * STRIP_TILES, duty, now + 1);
        step_pes(shard, strip, duties.pes);
    }
}

bool run_listed(Shard *shard, int most) {
    for (; shard->ready && !shard->stopped && !shard->mistaken; shard->scalar_visits++) {
        if (!most--) return false;
        Actor *actor = actor_unlist(&shard->ready);
        if (actor->kind == ACTOR_FORK)
            fork_run(shard, (Fork *)actor);
        else if (actor->kind == ACTOR_PE)
            pe_run((Pe *)actor);
        else
            feed_run(shard, (Feed *)actor);
    }
    return true;
}

void unpark_all(Shard *shard) {
    for (size_t tile = 0; shard->parked_count; tile++) {
        Pe *pe = shard->pes[tile];
        if (!pe || !pe->parked) continue;
        pe_unpark(pe);
        agenda_book(&shard->ordered, tile, DUTY_PE, shard->routed);
    }
}

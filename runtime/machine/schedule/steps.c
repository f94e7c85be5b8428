#include "runtime/machine/schedule/steps.h"

#include "runtime/machine/fabric/errands.h"
#include "runtime/machine/pe/engine.h"
#include "runtime/machine/pe/ordered.h"
#include "runtime/machine/pe/parking.h"

// In places in a roll. An act follows chains of pointers, so each link is fetched that far ahead of
// the next, and the misses of several PEs overlap.
enum { PREFETCH_DISTANCE = 2 };

static inline void prefetch_pe(const Pe *pe) { prefetch(pe, sizeof *pe); }

static inline void prefetch_threads(const Pe *pe) {
    FOR_EACH_BIT (slot, pe->live) prefetch(&pe->threads[slot], sizeof(Thread));
    prefetch(pe->gang, pe->lone_bytes);
    FOR_EACH_BIT (queue, pe->used_queues) prefetch(pe->sources[queue].channel, 2 * CACHE_LINE);
}

// Where the descriptors that keep their place have got to.
static inline void prefetch_walks(const Gang *gang) {
    const Program *program = gang->program;
    FOR_EACH_BIT (number, program->saving_dsrs) {
        const Dsr *dsr = (const Dsr *)gang->dsrs + program->dsr_places[number];
        if (!dsr->position) continue;
        const int rank = program->object->descriptors[dsr->descriptor - 1].rank;
        const int64_t words = 1 + (program->pair_dsrs >> number & 1);
        const uint16_t address = dsr->base + words * dsr_offset(dsr, rank);
        prefetch((const Word *)gang->memory + address, rank > 1 ? 1 : 2 * CACHE_LINE);
    }
}

static inline void prefetch_operands(const Pe *pe) {
    if (!pe->lone_bytes) return;
    FOR_EACH_BIT (queue, pe->used_queues) prefetch(pe->gang->inlets[queue], 1);
    for (int queue = 0; queue < FABRIC_QUEUES; queue++)
        if (pe->outlets[queue].channel) prefetch(pe->outlets[queue].channel, 3 * CACHE_LINE);
    prefetch_walks(pe->gang);
}

INLINE void call_roll(Shard *shard, size_t count, void (*call)(Shard *, Pe *)) {
    Pe *const *roll = shard->roll;
    const size_t step = shard->pes_outgrow_cache ? PREFETCH_DISTANCE : 0;
    for (size_t at = 0; at < count + 3 * step; at++) {
        if (step && at < count) prefetch_pe(roll[at]);
        if (step && at - step < count) prefetch_threads(roll[at - step]);
        if (step && at - 2 * step < count) prefetch_operands(roll[at - 2 * step]);
        if (at - 3 * step < count) call(shard, roll[at - 3 * step]);
    }
}

// Returns the roll's new length.
static size_t enrol(Shard *shard, size_t count, uint32_t strip, Tiles tiles) {
    FOR_EACH_BIT (lane, tiles) shard->roll[count++] = shard->pes[strip * STRIP_TILES + lane];
    return count;
}

static inline void look_at_sinks(Shard *shard, Pe *pe) {
    if (!pe_stays_parked(pe)) agenda_book(&shard->ordered, pe->tile, DUTY_PE, shard->safe);
}

static void step_routers(Shard *shard) {
    size_t count = 0;
    shard->routing = true;
    FOR_EACH_DUE (strip, &shard->ordered, shard->safe) {
        Duties *duties = agenda_duties(&shard->ordered, shard->safe, strip);
        uint32_t own = duties->others & ~(1U << DUTY_FORKS);
        if (!own) continue;
        duties->others &= ~own;
        count = enrol(shard, count, strip,
                      shard->machine->wide->step_strip(shard, shard->strips[strip], own));
    }
    errands_run(shard);
    call_roll(shard, count, look_at_sinks);
    shard->routing = false;
}

static inline void step_pe(Shard *shard, Pe *pe) {
    pe->actor.due = NEVER;
    if (shard->stopped)
        actor_list(&shard->ready, &pe->actor);
    else
        pe_run(pe);
}

// Routers go first: a PE that changes its own in some cycle acts after that cycle's wavelets.
void step_tiles(Shard *shard) {
    Agenda *agenda = &shard->ordered;
    const Time now = shard->safe;
    agenda_advance(agenda, now);
    bool routes = shard->routed <= now;
    if (routes) shard->routed = now + 1;
    if (!(agenda->cycles >> now % WHEEL_CYCLES & 1)) return;
    if (routes) step_routers(shard);
    agenda->cycles &= ~(1U << now % WHEEL_CYCLES);
    size_t count = 0;
    FOR_EACH_DUE (strip, agenda, now) {
        Duties duties = agenda_take(agenda, now, strip);
        if (duties.others >> DUTY_FORKS & 1) forks_resume(shard);
        FOR_EACH_BIT (duty, duties.others & ~(1U << DUTY_FORKS))
            agenda_book(agenda, strip * STRIP_TILES, duty, now + 1);
        count = enrol(shard, count, strip, duties.pes);
    }
    call_roll(shard, count, step_pe);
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

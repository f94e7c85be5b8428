#include "runtime/machine/pe/counters.h"

#include "lib/machine/timing.h"
#include "runtime/machine/state/journal.h"

const Uop *run_counted(Run *run) {
    const Program *program = run->gang->program;
    Counter *counters = run->core.counters = run->gang->shard->counters;
    const Uop *first = program->code[run->uop->instruction].fast,
              *next = program->enter(&run->core, first);
    counters[first - program->fast].arrivals++;
    counters[next - program->fast].arrivals--;
    run->counted = true;
    // The journal must have all that came before a transfer ahead of all that comes after.
    if (next->kind == UOP_TRANSFER) settle_counters(run);
    return program_stepped(program, next->instruction, next->phase);
}

static int64_t cycles_of(const Program *program, const Uop *uop, int64_t runs, int64_t events) {
    const Decoded *decoded = &program->code[uop->instruction];
    int64_t cycles = uop->phase ? 0 : runs * (decoded->ends - decoded->starts);
    if (uop->kind == UOP_SWEEP) return cycles + runs * uop->sweep->cycles;
    if (!uop_jumps(uop)) return cycles + events;
    bool ends = uop->phase + 1U == decoded->phases;
    return cycles + (ends ? events * taken_cycles(&program->object->code[uop->instruction]) : 0);
}

void settle_counters(Run *run) {
    Shard *shard = run->gang->shard;
    const Program *program = run->gang->program;
    Counter *counters = shard->counters;
    for (uint32_t k = 0; k < program->fast_count; k++)
        if (counters[k].events && uop_jumps(&program->fast[k]))
            counters[program->fast[k].target - program->fast].arrivals += counters[k].events;
    int64_t runs = 0;
    for (uint32_t k = 0; k < program->fast_count; k++) {
        Counter counter = counters[k];
        counters[k] = (Counter){0};
        if (!(runs += counter.arrivals)) continue;
        const Uop *uop = &program->fast[k];
        Tally *tally = &shard->tallies[program->kernel][uop->instruction];
        uint32_t cycles = cycles_of(program, uop, runs, counter.events);
        tally->runs += uop->phase ? 0 : runs;
        tally->cycles[SPENT_COMPUTING] += cycles;
        run->busy += cycles;
        if (shard->journal && cycles) journal_spend(shard->journal, uop->instruction, cycles);
        if (uop_jumps(uop)) runs -= counter.events;
    }
    run->settled = run->busy;
    run->counted = false;
}

#include "runtime/machine/schedule/regrouping.h"

#include "runtime/machine/state/gang.h"

// In the units of state/ledger.h.
enum { A_MICROSECOND = 10000, PRICE_OF_A_PE = 2 * A_MICROSECOND, PRICE_OF_A_BYTE = 5 };
enum { LEAST_PRICE = 500 * A_MICROSECOND };

// In times the price: how long lone PEs run before their pace is judged, and at least before a
// trial.
enum { PROBATION = 4, PATIENCE = 64 };

enum { LONE_PE_BYTES = 4096, MOST_TRIALS = 16 }; // the first is beyond a PE's planes

// In microseconds.
static int64_t regrouping_price(const Shard *shard) {
    int64_t price = LEAST_PRICE;
    for (guint i = 0; i < shard->gangs->len; i++) {
        const Gang *gang = shard->gangs->pdata[i];
        int64_t bytes = (int64_t)(gang->memory_words * sizeof(Word));
        price += __builtin_popcountll(gang->all) * (PRICE_OF_A_PE + PRICE_OF_A_BYTE * bytes);
    }
    return price / A_MICROSECOND;
}

// Each trial of gangs makes the next change that rests on an estimate four times as dear.
static int64_t after_trials(const Shard *shard, int64_t price) {
    return price << 2 * shard->machine->trials;
}

// For each kernel, what its gangs have lost. Returns the microseconds of all, unless they are but a
// small part of the shard's work.
static int64_t find_losses(const Shard *shard, int64_t *losses) {
    int64_t cost = 0, loss = 0;
    for (guint i = 0; i < shard->gangs->len; i++) {
        const Gang *gang = shard->gangs->pdata[i];
        cost += gang->cost_together;
        if (gang->width > 1)
            losses[gang->program->kernel] += gang->cost_together - gang->cost_alone;
    }
    for (guint kernel = 0; kernel < shard->machine->image->kernels->len; kernel++)
        loss += MAX(losses[kernel], 0);
    return loss < cost / 4 ? 0 : loss / A_MICROSECOND;
}

static double cycles_run(const Shard *shard) {
    return MAX(shard->horizon, LEG_START) + 1 - LEG_START;
}

// In microseconds for each cycle.
static double pace_of(const Shard *shard, int64_t host_time) {
    return (double)host_time / cycles_run(shard);
}

// The ledger is only an estimate, so the host's clock has the last word. The more that lone PEs
// have gained, the longer they keep their place.
static bool needs_trial(const Shard *shard) {
    int64_t host_time = shard->host_time + g_get_monotonic_time();
    double gain = shard->machine->ganged_pace / pace_of(shard, host_time + 1);
    return (double)host_time > (gain < 1 ? PROBATION : PATIENCE * gain) *
                                   (double)after_trials(shard, regrouping_price(shard));
}

// A trial ends early if the host's clock bears the ledger out.
static bool has_lost(const Shard *shard, int64_t loss) {
    const int64_t price = regrouping_price(shard),
                  host_time = shard->host_time + g_get_monotonic_time();
    const double delay = (double)host_time - shard->machine->lone_pace * cycles_run(shard);
    return loss > (delay > (double)price ? price : after_trials(shard, price));
}

int64_t gangs_loss(const Shard *shard) {
    g_autofree int64_t *losses = g_new0(int64_t, shard->machine->image->kernels->len);
    return find_losses(shard, losses);
}

// An observer has legs of its own. With a journal, each change costs the whole leg.
bool wants_regrouping(const Shard *shard, int64_t loss) {
    const Machine *machine = shard->machine;
    if (machine->options.observer || (shard->journal && machine->ganged_pace)) return false;
    if (machine->options.restless)
        return shard->horizon > LEG_START + cycle_of(machine, machine->now);
    if (machine->ganged_pace) return needs_trial(shard);
    return loss > LEAST_PRICE / A_MICROSECOND && has_lost(shard, loss) &&
           machine->outcome.programmed_pes * LONE_PE_BYTES < headroom() / 4;
}

void choose_grouping(Machine *machine) {
    guint kernels = machine->image->kernels->len;
    bool trial = machine->ganged_pace;
    g_autofree int64_t *losses = g_new0(int64_t, kernels);
    for (int i = 0; i < machine->local_count; i++) find_losses(&machine->shards[i], losses);
    for (guint kernel = 0; kernel < kernels; kernel++)
        machine->programs[kernel]->apart =
            !trial && (losses[kernel] > 0 || machine->options.restless);
    const double pace = pace_of(machine->shards, machine->shards->host_time + 1);
    machine->ganged_pace = trial ? 0 : pace;
    machine->lone_pace = trial ? pace : 0;
    machine->trials = MIN(machine->trials + trial, MOST_TRIALS);
}

#include "runtime/machine/schedule/regrouping.h"

#include "runtime/machine/state/gang.h"

// In the units of state/ledger.h.
enum { A_MICROSECOND = 10000, PRICE_OF_A_PE = 2 * A_MICROSECOND, PRICE_OF_A_BYTE = 5 };
enum { LEAST_PRICE = 500 * A_MICROSECOND };

// Lone PEs run for so many times the price before the first trial, and longer before each next.
enum { FIRST_PATIENCE = 64, PATIENCE_GROWTH = 4 };

enum { LONE_PE_BYTES = 4096 }; // beyond its planes

static int64_t regrouping_price(const Shard *shard) {
    int64_t price = LEAST_PRICE;
    for (guint i = 0; i < shard->gangs->len; i++) {
        const Gang *gang = shard->gangs->pdata[i];
        price += (int64_t)__builtin_popcountll(gang->all) *
                 (PRICE_OF_A_PE + PRICE_OF_A_BYTE * (int64_t)gang->memory_words * sizeof(Word));
    }
    return price;
}

// For each kernel, what its gangs have lost; 0 unless that is a good part of all the shard's work.
static int64_t *find_losses(const Shard *shard) {
    guint kernels = shard->machine->image->kernels->len;
    int64_t *losses = g_new0(int64_t, kernels), cost = 0, loss = 0;
    for (guint i = 0; i < shard->gangs->len; i++) {
        const Gang *gang = shard->gangs->pdata[i];
        cost += gang->cost_together;
        if (gang->width > 1)
            losses[gang->program->kernel] += gang->cost_together - gang->cost_alone;
    }
    for (guint kernel = 0; kernel < kernels; kernel++)
        loss += losses[kernel] = MAX(losses[kernel], 0);
    if (loss < cost / 4) memset(losses, 0, kernels * sizeof *losses);
    return losses;
}

static bool is_time_for_trial(const Machine *machine) {
    return machine->next_trial && g_get_monotonic_time() > machine->next_trial;
}

// A journal does not outlast its shard, and an observer knows its lanes by their gangs.
bool wants_regrouping(const Shard *shard) {
    const Machine *machine = shard->machine;
    if (shard->journal || machine->options.observer) return false;
    if (machine->options.restless)
        return shard->horizon > LEG_START + cycle_of(machine, machine->now);
    if (is_time_for_trial(machine)) return true;
    g_autofree int64_t *losses = find_losses(shard);
    int64_t loss = 0;
    for (guint kernel = 0; kernel < machine->image->kernels->len; kernel++) loss += losses[kernel];
    return loss > LEAST_PRICE && loss > regrouping_price(shard) &&
           machine->outcome.programmed_pes * LONE_PE_BYTES < headroom() / 4;
}

void choose_grouping(Machine *machine) {
    guint kernels = machine->image->kernels->len;
    if (machine->options.restless) {
        for (guint kernel = 0; kernel < kernels; kernel++) machine->programs[kernel]->apart ^= true;
        return;
    }
    bool trial = is_time_for_trial(machine);
    for (int i = 0; i < machine->local_count; i++) {
        g_autofree int64_t *losses = find_losses(&machine->shards[i]);
        for (guint kernel = 0; kernel < kernels; kernel++) {
            Program *program = machine->programs[kernel];
            program->apart = !trial && (program->apart || losses[kernel] > 0);
        }
    }
    if (trial) {
        machine->patience *= PATIENCE_GROWTH;
        machine->next_trial = 0;
    } else if (!machine->next_trial) {
        machine->patience = MAX(machine->patience, FIRST_PATIENCE);
        machine->next_trial = g_get_monotonic_time() +
                              machine->patience * regrouping_price(machine->shards) / A_MICROSECOND;
    }
}

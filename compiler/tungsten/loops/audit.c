#include "compiler/tungsten/loops/audit.h"

#define EACH_NEST(nest, nests)                                                                     \
    for (const TunedNest *nest = (TunedNest *)(nests)->data;                                       \
         nest < (TunedNest *)(nests)->data + (nests)->len; nest++)

Tally *time_nests(const Assembly *assembly, const GArray *nests) {
    g_autoptr(GArray) spans = g_array_new(false, false, sizeof(Span));
    EACH_NEST (nest, nests) g_array_append_val(spans, nest->block->span);
    return dry_run(assembly, spans);
}

// Made-up data may fail a test that the real data would pass, or make a long loop short. So where
// that is at stake, only a loss that it cannot explain counts.
static bool loses(Tally tuned, Tally written, bool is_speculative, double share) {
    enum { CYCLES_PER_GUESS = 16 };
    if (!is_speculative || !tuned.guesses) return tuned.cycles > share * written.cycles;
    return tuned.cycles > 1.125 * written.cycles + CYCLES_PER_GUESS * tuned.guesses;
}

static bool withdraw(const TunedNest *nest) {
    if (nest->block->block.body == nest->written) return false;
    nest->block->block.is_withdrawn = nest->block->block.rewrites != NULL;
    nest->block->block.rewrites = NULL;
    nest->block->block.body = nest->written;
    return true;
}

bool withdraw_slower_nests(const GArray *nests, const Tally *tuned, const Tally *written) {
    bool any = false;
    EACH_NEST (nest, nests) {
        // A rewrite must gain more than sampling can err by.
        double share = nest->block->block.rewrites ? 0.97 : 1;
        if (loses(*tuned++, *written++, nest->is_speculative, share)) any |= withdraw(nest);
    }
    return any;
}

bool is_slower_in_all(const GArray *nests, const Tally *tuned, const Tally *written) {
    bool is_speculative = false;
    EACH_NEST (nest, nests) is_speculative |= nest->is_speculative;
    return loses(tuned[nests->len], written[nests->len], is_speculative, 1);
}

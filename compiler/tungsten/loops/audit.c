#include "compiler/tungsten/loops/audit.h"

enum { MIDDLING = 1 };

static const TunedNest *nest_at(const GArray *nests, guint index) {
    return &g_array_index(nests, TunedNest, index);
}

// The other sizes are tried only if they could tell something else.
Timings time_nests(const Assembly *assembly, const GArray *nests) {
    static const MadeUpRange sizes[DATA_SIZES] = {{1, 3}, {3, 8}, {9, 24}};
    g_autoptr(GArray) spans = g_array_new(false, false, sizeof(Span));
    for (guint i = 0; i < nests->len; i++)
        g_array_append_val(spans, nest_at(nests, i)->block->span);
    Timings timings = {0};
    const Tally *middling = timings.tallies[MIDDLING] = dry_run(assembly, spans, sizes[MIDDLING]);
    for (int size = 0; middling && middling[nests->len].is_guessed && size < DATA_SIZES; size++)
        if (size != MIDDLING) timings.tallies[size] = dry_run(assembly, spans, sizes[size]);
    return timings;
}

void timings_clear(Timings *timings) {
    for (int size = 0; size < DATA_SIZES; size++) g_free(timings->tallies[size]);
}

static const Tally *tally_at(const Timings *timings, int size, guint index) {
    const Tally *tallies = timings->tallies[size] ?: timings->tallies[MIDDLING];
    return tallies ? &tallies[index] : NULL;
}

typedef enum Verdict { UNPROVEN, FASTER, SLOWER } Verdict;

// Made-up data may fail a test that the real data would pass, so the tests are excused.
static Verdict compare_on_guesses(Tally tuned, Tally written) {
    enum { CYCLES_PER_SAFEGUARD = 16, NOISE = 16 /* as a fraction */ };
    double noise = written.cycles / NOISE;
    if (tuned.cycles < written.cycles - noise) return FASTER;
    double excused = noise + CYCLES_PER_SAFEGUARD * (1 + tuned.safeguards);
    return tuned.cycles > written.cycles + excused ? SLOWER : UNPROVEN;
}

// Where sizes are guessed, the largest that shows a difference decides. Otherwise the tuned code
// may take no more than `share` of the cycles.
static Verdict judge(const Timings *tuned, const Timings *written, guint index, bool is_speculative,
                     double share) {
    if (!tuned->tallies[MIDDLING] || !written->tallies[MIDDLING]) return UNPROVEN;
    const Tally *after = tally_at(tuned, MIDDLING, index),
                *before = tally_at(written, MIDDLING, index);
    if (!is_speculative || (before->cycles && !after->is_guessed && !before->is_guessed))
        return after->cycles > share * before->cycles ? SLOWER : before->cycles ? FASTER : UNPROVEN;
    Verdict verdict = UNPROVEN;
    for (int size = DATA_SIZES; verdict == UNPROVEN && size--;)
        if (!tuned->tallies[size] == !written->tallies[size])
            verdict =
                compare_on_guesses(*tally_at(tuned, size, index), *tally_at(written, size, index));
    return verdict;
}

bool withdraw_slower_nests(const GArray *nests, const Timings *tuned, const Timings *written) {
    bool any = false;
    for (guint i = 0; i < nests->len; i++) {
        const TunedNest *nest = nest_at(nests, i);
        Stmt *block = nest->block;
        // A rewrite must gain more than sampling can err by.
        Verdict verdict =
            judge(tuned, written, i, nest->is_speculative, block->block.rewrites ? 0.97 : 1);
        if (block->block.body == nest->written || verdict == FASTER ||
            (verdict == UNPROVEN && !nest->is_close_call))
            continue;
        block->block.is_withdrawn = block->block.rewrites != NULL;
        block->block.rewrites = NULL;
        block->block.body = nest->written;
        any = true;
    }
    return any;
}

bool is_slower_in_all(const GArray *nests, const Timings *tuned, const Timings *written) {
    bool is_speculative = false;
    for (guint i = 0; i < nests->len; i++) is_speculative |= nest_at(nests, i)->is_speculative;
    return judge(tuned, written, nests->len, is_speculative, 1) == SLOWER;
}

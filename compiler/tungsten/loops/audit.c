#include "compiler/tungsten/loops/audit.h"

enum { MIDDLING = 1 };      // of the sizes of data
enum { WHOLE, FIRST_NEST }; // among the tallies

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
    for (int size = 0; middling && middling[WHOLE].doubt && size < DATA_SIZES; size++)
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

// Where the data decides how much work there is, the largest size that shows a difference counts,
// if both runs did the same work. A form that `is_new` must gain more than a dry run can err by.
static Verdict judge(const Timings *tuned, const Timings *written, guint index, bool is_speculative,
                     bool is_new) {
    if (!tuned->tallies[MIDDLING] || !written->tallies[MIDDLING]) return UNPROVEN;
    const Tally *after = tally_at(tuned, MIDDLING, index),
                *before = tally_at(written, MIDDLING, index);
    Doubt doubt = is_speculative ? MAX(after->doubt, before->doubt) : DOUBT_NONE;
    if (doubt == DOUBT_SAMPLED || (!before->cycles && tally_at(written, MIDDLING, WHOLE)->doubt))
        return UNPROVEN;
    bool is_sampled = after->is_sampled || before->is_sampled;
    double error = is_new ? MIN(before->cycles, is_sampled ? 2 + before->cycles / 100 : 2) : 0;
    if (doubt == DOUBT_NONE)
        return after->cycles > before->cycles - error ? SLOWER : before->cycles ? FASTER : UNPROVEN;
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
        Verdict verdict = judge(tuned, written, FIRST_NEST + i, nest->is_speculative,
                                block->block.rewrites != NULL);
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

bool is_slower_in_all(const Timings *tuned, const Timings *written) {
    return judge(tuned, written, WHOLE, true, false) == SLOWER;
}

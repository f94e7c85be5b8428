// The journal's entries for lanes in flow.
#pragma once

#include "runtime/machine/pe/lanes.h"
#include "runtime/machine/pe/perform.h"

// Each of the entry's lanes starts at `from` plus `lead`, and ends at `until` plus `lag`. Those for
// which that is no time are left out.
static inline void journal_planes(Gang *gang, int slot, Entry entry, const WordPair *from,
                                  int32_t lead, const WordPair *until, int32_t lag) {
    size_t at = origin_of(entry.lanes);
    Plane ends[] = {plus(load(from + at), lead), plus(load(until + at), lag)};
    if (!(entry.lanes = lanes_in(less(ends[0], ends[1]), entry.lanes))) return;
    int first = first_lane(entry.lanes);
    entry.from = from[first] + lead;
    if (VECTOR_LANES == 1 || entry.lanes == lane_bit(first)) {
        journal_add_lane(gang, slot, entry, entry.from, until[first] + lag);
        return;
    }
    WordPair *skew = gang->shard->journal->skew;
    for (size_t plane = 0; plane < 2; plane++)
        store(skew + plane * gang->width, mask_of(~(Lanes)0),
              choose(mask_of(entry.lanes), plus(ends[plane], -entry.from), splat(0)));
    journal_add_lanes(gang, slot, entry);
}

// Ends the burst under way: `cycles` of a flushed run, which reach `beyond` its instruction's own.
static inline void journal_run(const Run *run, Lanes lanes, uint32_t cycles, uint32_t beyond) {
    const Uop *uop = run->uop;
    const Decoded *decoded = &run->gang->program->code[uop->instruction];
    const WordPair *clocks = gang_clocks(run->gang, run->slot);
    int32_t end =
        (int32_t)((uop->kind == UOP_STEP ? decoded->starts : decoded->ends) + beyond) - uop->acts;
    journal_planes(run->gang, run->slot, (Entry){lanes, .doing = DOING_BURST}, clocks,
                   end - (int32_t)cycles, clocks, end);
}

// Of the first `count` elements in the journal's `whens`.
static inline void journal_elements(Gang *gang, const TransferCohort *cohort, Lanes lanes,
                                    uint32_t count) {
    WordPair(*whens)[WHENS][MOST_LANES] = gang->shard->journal->whens;
    Entry entry = transfer_entry(gang, lanes, cohort->plan, cohort->instruction);
    for (uint32_t first = 0, end; first < count; first = end) {
        Entry wait = entry;
        for (int when = WHEN_ARRIVED; when < WHENS; when++) {
            wait.doing = SPENT_RECEIVING + when - WHEN_ARRIVED;
            journal_planes(gang, cohort->slot, wait, whens[first][when - 1], 0, whens[first][when],
                           0);
        }
        size_t at = origin_of(lanes);
        for (end = first + 1; end < count; end++)
            if (lanes_in(less(load(whens[end][WHEN_FREE] + at), load(whens[end][WHEN_MOVED] + at)), lanes))
                break;
        journal_planes(gang, cohort->slot, entry, whens[first][WHEN_MOVED], 0,
                       whens[end - 1][WHEN_MOVED], (int32_t)entry.detail);
    }
}

// Before the clocks of tasks that have joined move on. Each waited for the last of its threads.
static inline void journal_join(Gang *gang, const TaskCohort *cohort) {
    WordPair *ends = gang->shard->journal->whens[0][0];
    const WordPair *clocks = gang_clocks(gang, cohort->slot);
    size_t at = origin_of(cohort->lanes);
    Plane end = load(clocks + at);
    FOR_EACH_BIT (slot, cohort->awaits) end = greater_of(end, load(gang_clocks(gang, slot) + at));
    store(ends + at, mask_of(cohort->lanes), end);
    Lanes left = lanes_in(less(load(clocks + at), end), cohort->lanes);
    FOR_EACH_BIT (slot, cohort->awaits) {
        if (!left) return;
        Entry entry = {
            .detail = slot, .instruction = cohort->uop->instruction, .doing = DOING_JOINING};
        entry.lanes = lanes_in(equal(end, load(gang_clocks(gang, slot) + at)), left);
        if (entry.lanes) journal_planes(gang, cohort->slot, entry, clocks, 0, ends, 0);
        left &= ~entry.lanes;
    }
}

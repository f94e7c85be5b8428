// The journal's entries for lanes in flow.
#pragma once

#include "runtime/machine/pe/lanes.h"
#include "runtime/machine/pe/perform.h"

// Each of the entry's lanes starts at `from` plus `lead`, and ends at `until` plus `lag`. Those for
// which that is no time are left out.
static inline void journal_planes(Gang *gang, int slot, Entry entry, const WordPair *from,
                                  int32_t lead, const WordPair *until, int32_t lag) {
    Lanes lanes = 0;
    FOR_EACH_VECTOR(at, bits, entry.lanes)
    lanes |= (Lanes)less(load(from + at) + splat(lead), load(until + at) + splat(lag)) << at;
    if (!(entry.lanes &= lanes)) return;
    int first = first_lane(entry.lanes);
    entry.from = from[first] + lead;
    if (VECTOR_LANES == 1 || entry.lanes == lane_bit(first)) {
        journal_add_lane(gang, slot, entry, entry.from, until[first] + lag);
        return;
    }
    WordPair *skew = gang->shard->journal->skew;
    for (int plane = 0; plane < 2; plane++) {
        Vector base = splat(entry.from - (plane ? lag : lead));
        for (uint32_t at = 0; at < gang->width; at += VECTOR_LANES)
            store(skew + plane * gang->width + at, EVERY_BIT,
                  choose(entry.lanes >> at & EVERY_BIT, load((plane ? until : from) + at) - base,
                         splat(0)));
    }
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
        Bits waited = 0;
        for (end = first + 1; end < count; end++) {
            FOR_EACH_VECTOR(at, bits, lanes)
            waited |=
                bits & less(load(whens[end][WHEN_FREE] + at), load(whens[end][WHEN_MOVED] + at));
            if (waited) break;
        }
        journal_planes(gang, cohort->slot, entry, whens[first][WHEN_MOVED], 0,
                       whens[end - 1][WHEN_MOVED], (int32_t)entry.detail);
    }
}

// Before the clocks of tasks that have joined move on. Each waited for the last of its threads.
static inline void journal_join(Gang *gang, const TaskCohort *cohort) {
    WordPair *ends = gang->shard->journal->whens[0][0];
    const WordPair *clocks = gang_clocks(gang, cohort->slot);
    Lanes left = 0;
    FOR_EACH_VECTOR(at, bits, cohort->lanes) {
        Vector end = load(clocks + at);
        FOR_EACH_BIT (slot, cohort->awaits)
            end = greater_of(end, load(gang_clocks(gang, slot) + at));
        store(ends + at, EVERY_BIT, end);
        left |= (Lanes)(bits & less(load(clocks + at), end)) << at;
    }
    FOR_EACH_BIT (slot, cohort->awaits) {
        if (!left) return;
        Entry entry = {
            .detail = slot, .instruction = cohort->uop->instruction, .doing = DOING_JOINING};
        FOR_EACH_VECTOR(at, bits, left)
        entry.lanes |= (Lanes)(bits & equal(load(ends + at), load(gang_clocks(gang, slot) + at)))
                       << at;
        if (entry.lanes) journal_planes(gang, cohort->slot, entry, clocks, 0, ends, 0);
        left &= ~entry.lanes;
    }
}

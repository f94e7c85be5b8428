// The journal's entries for lanes in flow.
#pragma once

#include "lib/formats/block.h"
#include "runtime/machine/pe/lanes.h"
#include "runtime/machine/pe/perform.h"

INLINE uint64_t hash_skew(const Plane skews[2], uint32_t width) {
    Vector folded = {0};
    EACH_PART for (int plane = 0; plane < 2; plane++) {
        folded = (folded ^ skews[plane].parts[part]) * (int32_t)0x9e3779b1;
        folded ^= folded >> 15 & 0x1ffff;
    }
    return digest_add_bytes(width, &folded, sizeof folded);
}

// Lanes whose times are spread over many slices are quicker to count one by one.
INLINE void count_planes(Gang *gang, const Entry *entry, const Skew *skew, Plane from,
                         Plane until) {
    Journal *journal = gang->shard->journal;
    const Machine *machine = gang->shard->machine;
    Time time = entry->from + skew->earliest, end = entry->from + skew->latest;
    if ((uint64_t)(end - time) >> journal->slices->shift >= TRAYS - 2 ||
        cycle_of(machine, time) < journal->slices->origin)
        return journal_count_lanes(gang, entry, skew);
    int kind = sliced_kind(entry->doing);
    for (Tray *tray; time < end; time = tray->until) {
        tray = &journal->trays[gang->index][kind]
                              [slice_of(journal->slices, cycle_of(machine, time)) % TRAYS];
        if ((int32_t)time < tray->from || (int32_t)time >= tray->until)
            journal_renew_tray(gang, kind, tray, time);
        Plane first = greater_of(from, splat(time)), last = splat(tray->until);
        last = choose(less(until, last), until, last);
        Plane cycles =
            sliced_weight(entry->doing) < 0 ? difference(first, last) : difference(last, first);
        store(tray->counts, both(mask_of(entry->lanes), less(first, last)),
              sum(load(tray->counts), cycles));
    }
}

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
    Mask mask = mask_of(entry.lanes);
    Plane skews[2];
    for (size_t plane = 0; plane < 2; plane++) {
        skews[plane] = choose(mask, plus(ends[plane], -entry.from), splat(0));
        store(gang->shard->journal->skew + plane * gang->width, mask_of(~(Lanes)0), skews[plane]);
    }
    const Skew *skew = journal_add_lanes(gang, slot, entry, hash_skew(skews, gang->width));
    if (is_sliced(entry.doing)) count_planes(gang, &entry, skew, ends[0], ends[1]);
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
            if (lanes_in(less(load(whens[end][WHEN_FREE] + at), load(whens[end][WHEN_MOVED] + at)),
                         lanes))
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

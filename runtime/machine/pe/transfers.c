// Transfers in flow: which lanes of each cohort may move, and how far.
#include "runtime/machine/fabric/wiring.h"
#include "runtime/machine/pe/calendar.h"
#include "runtime/machine/pe/journaling.h"
#include "runtime/machine/pe/probing.h"
#include "runtime/machine/pe/skew.h"

// Those whose input is not empty. The others are noted as waiting.
INLINE Lanes lanes_fed(Gang *gang, const Plan *plan, Lanes lanes) {
    if (plan->input == NO_QUEUE) return lanes;
    Inlet *inlet = gang->inlets[plan->input];
    Lanes empty = lanes_with((WordPair *)inlet->rings, lanes, RING_COUNTS, 0);
    inlet->awaited |= empty;
    return lanes & ~empty;
}

INLINE bool calendars_have_room(Gang *gang, unsigned books) {
    FOR_EACH_RAMP (ramp, books)
        if (G_UNLIKELY(gang->calendars[ramp].count + LARGEST_BATCH > MOST_BOOKINGS) &&
            !calendar_weed(gang, &gang->calendars[ramp]))
            return false;
    return true;
}

// With no more host vectors than the lanes need.
INLINE Lanes move_narrowly(Course *course, Lanes lanes) {
#if VECTOR_LANES > 1
    if (!(lanes & (lanes - 1))) return course->gang->shard->machine->single->move(course, lanes);
    if (lanes >> (first_lane(lanes) & -COLUMN_LANES) < lane_bit(COLUMN_LANES))
        return move_narrow_course(course, lanes);
#endif
    return move_course(course, lanes);
}

// Moves all the elements that are left, in those lanes that can; or else as many as some can.
// Returns the lanes.
INLINE Lanes run_course(Course *course, Lanes lanes) {
    Gang *gang = course->gang;
    const Plan *plan = course->cohort.plan;
    if (!calendars_have_room(gang, course->books)) return course->refused |= lanes, 0;
    gang->booked |= (course->books != 0) << course->cohort.slot;
    course->fewer =
        MIN(plan->count - course->cohort.done, course->books ? LARGEST_BATCH : MOST_CAPACITY);
    if (G_UNLIKELY(gang->sample_dues) &&
        !(course->fewer = batch_for_samples(gang, &course->cohort, lanes, course->fewer)))
        return course->refused |= lanes, 0;
    if (plan->output != NO_QUEUE && G_UNLIKELY(!outbox_of(gang, plan)))
        wire_gang(gang, output_color(course), 2 * course->fewer + 1);
    Lanes moved;
    do {
        course->count = course->fewer;
        course->too_shallow = NULL;
        moved = move_narrowly(course, lanes);
        if (G_UNLIKELY(course->too_shallow))
            inlet_deepen(course->too_shallow,
                         2 * MAX(course->count, course->too_shallow->depth) + 1);
    } while (!moved && (course->too_shallow || course->fewer < course->count));
    // Alone, lanes that serve another gang would cost it a batch each.
    bool inlines = gang->kindred && plan_inlines(plan);
    ledger_charge(gang, inlines ? PRICE_INLINE_TRANSFER : PRICE_TRANSFER, moved, 1);
    ledger_charge(gang, PRICE_ELEMENT, moved, course->count);
    if (G_UNLIKELY(gang->tallies) && moved)
        tally_lanes(gang, course->cohort.instruction, moved, spent_on_elements(plan),
                    course->count * plan_period(plan));
    if (G_UNLIKELY(gang->shard->journal) && moved)
        journal_elements(gang, &course->cohort, moved, course->count);
    return moved;
}

// Skewed lanes have taken different numbers of wavelets, but need one head to move as a batch.
static void align_inputs(Inlet *inlet, Lanes lanes) {
    const WordPair *rings = (WordPair *)inlet->rings;
    Lanes alike = lanes_alike(rings, lanes, RING_HEADS);
    if (alike == lanes) return;
    if (2 * __builtin_popcountll(alike) < __builtin_popcountll(lanes))
        alike = lanes_alike(rings, lanes & ~alike, RING_HEADS);
    ledger_charge(inlet->gang, PRICE_ALIGNMENT, 0, __builtin_popcountll(lanes & ~alike));
    FOR_EACH_BIT (lane, lanes & ~alike)
        inlet_align(inlet, (int)lane, inlet->rings[first_lane(alike)]);
}

Lanes start_transfers(Gang *gang, const Plan *plan, Lanes lanes, uint32_t instruction, int slot) {
    Course course = {gang,
                     {lanes, plan, 0, instruction, slot},
                     .books = plan->slot == NO_SLOT ? 0 : plan->ramps};
    Lanes over = 0;
    recall_queues(gang, plan);
    if (is_skewed(gang) && plan->input != NO_QUEUE) align_inputs(gang->inlets[plan->input], lanes);
    bool sampled = gang->sample_dues && plan->slot != NO_SLOT; // while its task goes on
    if (plan->count <= LARGEST_BATCH && !sampled &&
        !(lanes_behind(gang->queued, plan->ramps) & lanes) &&
        lanes_fed(gang, plan, lanes) == lanes) {
        Lanes moved = run_course(&course, lanes);
        if (G_LIKELY(moved == lanes && course.count == plan->count)) return lanes;
        if (course.count == plan->count) over = moved;
        if (moved & ~over)
            add_transfers(gang, (TransferCohort){moved, plan_retain(plan, false), course.count,
                                                 instruction, slot});
        course.cohort.lanes &= ~moved;
    }
    if (course.cohort.lanes) plan_retain(plan, false), add_transfers(gang, course.cohort);
    hold_ramps(gang->queued, plan->ramps, lanes & ~over);
    gang->strands[slot].transferring |= lanes & ~over;
    return over;
}

// The ramps on which a younger transfer may want a cycle before this one has finished.
static inline unsigned ramps_to_book(const Gang *gang, const TransferCohort *cohort) {
    if (cohort->plan->slot == NO_SLOT) return 0;
    unsigned ramps = cohort->plan->ramps, wanted = 0;
    for (const TransferCohort *younger = cohort + 1;
         younger < gang->transfers + gang->transfer_count; younger++)
        if (younger->lanes & cohort->lanes && !(ramps & ~(wanted |= younger->plan->ramps)))
            return ramps;
    for (const TaskCohort *task = gang->tasks; task < gang->tasks + gang->task_count; task++)
        if (task->lanes & cohort->lanes && !(task->awaits >> cohort->slot & 1)) return ramps;
    return ramps & wanted;
}

// Whether some lanes wait for others that are held at the same transfer, as in a pipeline. To be
// patient is then of no use.
static bool feeds_itself(Gang *gang, const TransferCohort *cohort, Lanes starved) {
    Inlet *inlet = gang->inlets[cohort->plan->input];
    return inlet->chained = inlet_waits_within(inlet, starved, cohort->lanes);
}

// Only if every lane is past the horizon, since any other may be holding the safe time back.
INLINE bool transfer_pauses(Gang *gang, int slot, Lanes lanes) {
    const WordPair *clocks = gang_clocks(gang, slot);
    const Time horizon = gang->shard->horizon, first = clocks[first_lane(lanes)];
    return G_UNLIKELY(first >= horizon) &&
           !lanes_in(less(load(clocks + origin_of(lanes)), splat(horizon)), lanes) &&
           flow_pauses(gang, first);
}

// Moves what one cohort can; `juniors` have to wait for older transfers. Lanes that are left behind
// become the next cohort. Returns whether any moved.
INLINE bool move_cohort(Gang *gang, int index, Lanes juniors, Lanes *refused) {
    for (bool moved = false;; moved = true) {
        TransferCohort *cohort = &gang->transfers[index];
        Lanes lanes = cohort->lanes & ~juniors;
        const Lanes hasty = gang->impatient || gang->skewed ? gang->all : gang->indulged;
        if (lanes != cohort->lanes && !(lanes & hasty)) return moved;
        lanes = lanes_fed(gang, cohort->plan, lanes);
        if (VECTOR_LANES > 1 && lanes != cohort->lanes && !gang->skewed &&
            cohort->plan->slot == NO_SLOT && cohort->plan->input != NO_QUEUE &&
            feeds_itself(gang, cohort, cohort->lanes & ~lanes) && lanes && !skew_try(gang))
            gang->indulged |= cohort->lanes;
        if (lanes != cohort->lanes && !gang->skewed) lanes &= hasty | gang->indulged;
        if (!lanes || transfer_pauses(gang, cohort->slot, lanes)) return moved;
        Course course = {gang, *cohort, .books = ramps_to_book(gang, cohort)};
        lanes = run_course(&course, lanes);
        *refused |= course.refused;
        if (!lanes) return moved;
        if (lanes != cohort->lanes) {
            course.cohort.lanes &= ~lanes;
            plan_retain(cohort->plan, false);
            *insert_transfers(gang, index + 1) = course.cohort;
            cohort = &gang->transfers[index];
            cohort->lanes = lanes;
        }
        if ((cohort->done += course.count) < cohort->plan->count) continue;
        gang->strands[cohort->slot].transferring &= ~lanes;
        cohort->lanes = 0;
        return true;
    }
}

// Drops the cohorts that are over, and joins those that have drawn level again.
static inline void close_ranks(Gang *gang) {
    int count = gang->transfer_count;
    gang->transfer_count = 0;
    for (int index = 0; index < count; index++) {
        if (gang->transfers[index].lanes)
            add_transfers(gang, gang->transfers[index]);
        else
            plan_let_go(gang->transfers[index].plan);
    }
}

bool move_transfers(Gang *gang) {
    Lanes refused = 0;
    bool moved = false;
    gang->short_of_room = false;
    gang->queued[RAMP_DOWN] = gang->queued[RAMP_UP] = 0;
    for (int index = 0; index < gang->transfer_count; index++) {
        unsigned ramps = gang->transfers[index].plan->ramps;
        moved |= move_cohort(gang, index, lanes_behind(gang->queued, ramps) | refused, &refused);
        hold_ramps(gang->queued, ramps, gang->transfers[index].lanes);
    }
    if (moved) close_ranks(gang);
    if (G_UNLIKELY(refused)) hand_over(gang, refused);
    return moved || refused;
}

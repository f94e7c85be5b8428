// The interpreter. It does for many lanes at once all that keeps within a PE's registers and
// memory, and hands a lone PE to its translated code wherever there is some.
#include "runtime/machine/pe/counters.h"
#include "runtime/machine/pe/journaling.h"
#include "runtime/machine/pe/perform.h"
#include "runtime/machine/pe/probing.h"

static inline int64_t base_time(const Run *run) { return run->core.threshold - run->core.slack; }

INLINE void begin(Run *run) {
    const WordPair *clocks = gang_clocks(run->gang, run->slot) + origin_of(run->lanes);
    run->latest = greatest(mask_of(run->lanes), load(clocks));
    run->core.threshold = run->latest - run->uop->acts;
    run->core.slack = 0;
    run->due = run->gang->sample_dues ? 0 : INT64_MAX;
    run->busy = run->settled = 0;
    run->uops = 0;
    run->may_count = run->counted = false;
    run->holdup = HOLDUP_NONE;
    run->resumed = 0;
    pass_over(&run->pass, run->lanes);
}

INLINE void flush(Run *run) {
    Gang *gang = run->gang;
    int32_t offset = run_offset(run);
    plane_add(gang_clocks(gang, run->slot), run->lanes, offset);
    run->latest += offset;
    ledger_charge(gang, gang->program->enter ? PRICE_TRANSLATED_UOP : PRICE_INTERPRETED_UOP,
                  run->lanes, run->uops);
    run->uops = 0;
    if (VECTOR_LANES == 1 && G_UNLIKELY(run->counted)) settle_counters(run);
    if (run->busy) plane_add(gang->tallies + SPENT_COMPUTING * gang->width, run->lanes, run->busy);
    if (run->busy && gang->shard->journal) journal_run(run, run->lanes, run->busy, 0);
    run->busy = run->settled = 0;
}

void run_begin(Run *run) { begin(run); }
void run_flush(Run *run) { flush(run); }

static inline bool is_heeded(const Run *run) {
    return run->gang->program->heeded || run->gang->heeded & run->lanes;
}

// All of a vector instruction within memory acts at once, with the store of its result.
static inline bool follows_sweep(const Uop *uop) {
    for (int back = 1; back <= uop->phase; back++)
        if (uop[-back].kind == UOP_SWEEP || uop[-back].kind == UOP_MOVING_SWEEP) return true;
    return false;
}

static void sample_lanes(Run *run) {
    if (follows_sweep(run->uop)) return;
    Gang *gang = run->gang;
    const WordPair *clocks = gang_clocks(gang, run->slot);
    int32_t offset = run_offset(run);
    size_t at = origin_of(run->lanes);
    Plane now = plus(load(clocks + at), offset);
    take_samples_of(gang,
                    run->lanes & ~lanes_in(less(now, load(gang->sample_dues + at)), run->lanes),
                    clocks, offset);
    Plane past = plus(difference(now, load(gang->sample_dues + at)), NEVER);
    run->due = run->latest + offset - (greatest(mask_of(run->lanes), past) - NEVER);
}

INLINE void sample_if_due(Run *run) {
    if (G_UNLIKELY(base_time(run) + run->uop->acts >= run->due)) sample_lanes(run);
}

// Translated code takes no samples, so it is not run this near to one.
static inline int64_t near_sample(const Run *run) {
    return run->due - run->gang->program->longest_run;
}

// Renews the slack, and chooses between the fast code and the stepped. False if it has to stop.
static inline bool look_at_clock(Run *run, Stop *stop) {
    const Program *program = run->gang->program;
    const Uop *uop = run->uop;
    if (G_UNLIKELY(follows_sweep(uop))) return true;
    int64_t base = base_time(run), pause = run->gang->shard->horizon;
    int64_t near_limit = run->core.limit - program->longest_run;
    *stop = base >= near_limit && !run->ordered ? STOP_NEAR_CAP : STOP_PAUSED;
    if (*stop == STOP_NEAR_CAP || (base + uop->acts >= pause && !uop->phase)) return false;
    bool careful = base >= near_limit || (program->observed && is_heeded(run));
    bool stepped = careful || program->tallied;
    run->may_count = !careful;
    if (VECTOR_LANES == 1) {
        sample_if_due(run);
        pause = MIN(pause, near_sample(run));
    }
    run->core.threshold = MAX(base + 1, base >= near_limit ? pause : MIN(pause, near_limit));
    run->core.slack = run->core.threshold - base;
    if (G_UNLIKELY(stepped != uop->stepped))
        run->uop = stepped ? program_stepped(program, uop->instruction, uop->phase)
                           : program_fast(program, uop);
    return true;
}

static inline void tally(Run *run, uint32_t cycles) {
    Gang *gang = run->gang;
    if (G_LIKELY(!gang->tallies)) return;
    run->busy += cycles;
    gang->shard->tallies[gang->program->kernel][run->uop->instruction].cycles[SPENT_COMPUTING] +=
        (uint64_t)cycles * __builtin_popcountll(run->lanes);
    Journal *journal = gang->shard->journal;
    if (journal && cycles) journal_spend(journal, run->uop->instruction, cycles);
}

// Cycles that the run's instruction takes in only some lanes, before their clocks move on by them.
static void tally_some(Run *run, Lanes lanes, uint32_t cycles) {
    if (lanes == run->lanes) return tally(run, cycles);
    tally_lanes(run->gang, run->uop->instruction, lanes, SPENT_COMPUTING, cycles);
    Journal *journal = run->gang->shard->journal;
    if (!journal || !cycles) return;
    run_flush(run);
    journal_spend(journal, run->uop->instruction, cycles);
    journal_run(run, lanes, cycles, cycles);
}

// Some lanes, but not all, go on from `uop`, whose base is `cycles` later.
static void part(Run *run, Lanes lanes, const Uop *uop, int32_t cycles) {
    run_flush(run);
    plane_add(gang_clocks(run->gang, run->slot), lanes, cycles + uop->acts - run->uop->acts);
    add_tasks(run->gang, (TaskCohort){lanes, uop, .slot = run->slot});
    if (uop >= run->uop) run->meet = MIN(run->meet, uop);
    pass_over(&run->pass, run->lanes &= ~lanes);
}

static void tally_branch(Run *run, Lanes taken) {
    const Program *program = run->gang->program;
    uint32_t index = run->uop->instruction;
    if (taken && run->uop->phase + 1U == program->code[index].phases)
        tally_some(run, taken, taken_cycles(&program->object->code[index]));
}

// Where lanes part, those at the lower address go on.
INLINE void jump(Run *run, Lanes taken) {
    const Uop *uop = run->uop;
    if (G_UNLIKELY(run->gang->tallies)) tally_branch(run, taken);
    if (VECTOR_LANES > 1 && taken && taken != run->lanes) {
        if (uop->target > uop)
            part(run, taken, uop->target, uop->cycles);
        else
            part(run, run->lanes & ~taken, uop + 1, 0);
        taken &= run->lanes;
    }
    run->uop = taken ? uop->target : uop + 1;
    if (taken) run->core.slack -= uop->cycles;
}

static inline Lanes lanes_with_zero(const Run *run, WordPair *file, int offset, int words) {
    return lanes_with(plane_of(run->gang, file, offset / 2), run->lanes,
                      words == 2 ? UINT32_MAX : word_field(offset / 2), 0);
}

// If some lanes do, the others part from them.
static bool divides_by_zero(Run *run, WordPair *file) {
    const Uop *uop = run->uop;
    if (uop->splats) return !uop->immediate;
    int words = class_words(opcode_info[uop_opcode(uop)].classes[2]);
    Lanes zero = lanes_with_zero(run, file, uop->b, words);
    if (zero && zero != run->lanes) part(run, run->lanes & ~zero, uop, 0);
    return zero;
}

// A pair of words at a fixed place in the kernel's data.
INLINE void copy_pair(const Run *run, const Uop *uop, WordPair *file, size_t width) {
    bool stores = uop->kind == UOP_STORE32;
    WordPair *memory = run->gang->memory + uop->immediate / 2 * width;
    WordPair *held = file + (stores ? uop->b : uop->d) / 4 * width;
    plane_copy(stores ? memory : held, stores ? held : memory, run->lanes, 0);
}

// Goes on for as long as micro-operations are simple. False if the first divides by zero.
INLINE bool compute(Run *run, WordPair *file) {
    if (G_UNLIKELY(!run->uop->simple) && divides_by_zero(run, file)) return false;
    const Uop *uop = run->uop, *meet = run->meet;
    const Uop *first = uop;
    const size_t width = run->gang->width;
    do {
        if (uop->kind == UOP_KINDS) {
            lane_operations[uop_opcode(uop)](&run->pass, uop, file, width);
        } else {
            run->uop = uop;
            if (uop->kind == UOP_STORE32) sample_if_due(run);
            copy_pair(run, uop, file, width);
        }
    } while (++uop < meet && VECTOR_LANES > 1 && uop->simple);
    run->uops += uop - first - 1;
    run->uop = uop;
    return true;
}

// The operand a + immediate, of one lane.
static inline uint16_t sum_of(const Run *run, WordPair *file, int lane) {
    return *lane_word(run->gang, file, lane, run->uop->a / 2) + run->uop->immediate;
}

// The lanes that share the first one's sum.
static inline Lanes sums_alike(const Run *run, WordPair *file) {
    int word = run->uop->a / 2;
    if (run->uop->a == FILE_ZERO) return run->lanes;
    return lanes_alike(plane_of(run->gang, file, word), run->lanes, word_field(word));
}

static bool access_apart(Run *run, WordPair *file, int words, bool stores) {
    Gang *gang = run->gang;
    uint16_t addresses[MOST_LANES];
    ledger_charge(gang, PRICE_SCATTERED_ACCESS, 1, __builtin_popcountll(run->lanes));
    FOR_EACH_BIT (lane, run->lanes)
        if ((addresses[lane] = sum_of(run, file, lane)) + (uint32_t)words > gang->memory_words)
            return false;
    FOR_EACH_BIT (lane, stores ? run->lanes : 0)
        lane_set(gang, gang->memory, lane, addresses[lane], words,
                 lane_get(gang, file, lane, run->uop->b / 2, words));
    FOR_EACH_BIT (lane, stores ? 0 : run->lanes)
        lane_set(gang, file, lane, run->uop->d / 2, words,
                 lane_get(gang, gang->memory, lane, addresses[lane], words));
    return true;
}

INLINE bool access_memory(Run *run, WordPair *file, int words, bool stores) {
    const Gang *gang = run->gang;
    if (stores) sample_if_due(run);
    uint32_t address = sum_of(run, file, first_lane(run->lanes));
    if (address % words || sums_alike(run, file) != run->lanes)
        return access_apart(run, file, words, stores);
    WordPair *memory = plane_of(gang, gang->memory, MIN(address, gang->memory_words));
    if (G_UNLIKELY(address + words > gang->memory_words)) {
        if (stores || words == 2 || (address != MAPPED_ROW && address != MAPPED_COLUMN))
            return false;
        memory = gang->places;
        address = address == MAPPED_ROW;
    }
    uint32_t word = (stores ? run->uop->b : run->uop->d) / 2;
    WordPair *held = plane_of(gang, file, word), *to = stores ? memory : held;
    const WordPair *from = stores ? held : memory;
    if (VECTOR_LANES > 1) prefetch(memory + gang->width, sizeof(Plane)); // most loops go forwards
    if (words == 2)
        plane_copy(to, from, run->lanes, 0);
    else
        lane_kernels[OP_IMOV16](&run->pass, to, from, from, from,
                                address % 2 << !stores | word % 2 << stores);
    return true;
}

static bool jump_to(Run *run, WordPair *file) {
    const Program *program = run->gang->program;
    const Uop *uop = run->uop;
    Lanes alike = sums_alike(run, file);
    if (alike != run->lanes) part(run, run->lanes & ~alike, uop, 0);
    uint32_t target;
    if (!object_index(program->object, sum_of(run, file, first_lane(alike)), &target)) return false;
    int taken = taken_cycles(&program->object->code[uop->instruction]);
    tally(run, taken);
    run->core.slack -=
        (int64_t)program->code[uop->instruction].ends + taken - program->code[target].starts;
    run->uop = uop->stepped ? program->code[target].stepped : program->code[target].fast;
    return true;
}

// Sets the base or the length of a descriptor.
static void change_descriptor(Run *run, WordPair *file) {
    const Gang *gang = run->gang;
    const Uop *uop = run->uop;
    bool rebases = uop->kind == UOP_REBASE;
    WordPair *dsr = gang->dsrs + (size_t)uop->d * DSR_PLANES * gang->width;
    uint32_t word = (rebases ? offsetof(Dsr, base) : offsetof(Dsr, length)) / 2;
    const WordPair *constant = constant_plane(gang->shard, &run->pass, 0, uop->immediate);
    lane_kernels[OP_ADD16](&run->pass, plane_of(gang, dsr, word), plane_of(gang, file, uop->a / 2),
                           constant, constant, word % 2 | (uop->a & 2));
    if (rebases) plane_fill(plane_of(gang, dsr, offsetof(Dsr, position) / 2), run->lanes, 0);
}

static void reload_descriptor(Run *run) {
    const Gang *gang = run->gang;
    for (size_t i = 0; i < DSR_PLANES; i++)
        plane_fill(gang->dsrs + (run->uop->d * DSR_PLANES + i) * gang->width, run->lanes,
                   ((const WordPair *)run->uop->dsr)[i]);
}

static inline void charge_sweep(Gang *gang, Lanes lanes, const Sweep *sweep) {
    Price price =
        sweep->gang_loop && lanes == gang->all ? PRICE_FUSED_ELEMENTS : PRICE_WIDE_ELEMENTS;
    if (sweep->kernel != sweep->wide || sweep->wide == sweep->in_order)
        price = opcode_info[sweep->opcode].classes[0] == CLASS_F16 ? PRICE_SERIAL_HALVES
                                                                   : PRICE_SERIAL_ELEMENTS;
    ledger_charge(gang, PRICE_SWEEP, lanes, 1);
    ledger_charge(gang, price, lanes,
                  sweep->inner_count * sweep->shape.counts[sweep->shape.rank - 1] / 8);
}

static inline void sweep(Gang *gang, Lanes lanes, WordPair *file, const Sweep *sweep) {
    if (VECTOR_LANES == 1 && gang->width == 1) return sweep_run(sweep, gang->memory, file);
    charge_sweep(gang, lanes, sweep);
    sweep_lanes(gang, lanes, file, sweep);
}

// Does a run of sweeps as one translated loop, if there is one and the whole gang is here.
static inline bool sweep_as_gang(Run *run, WordPair *file) {
    Gang *gang = run->gang;
    const GangLoop *loop = run->uop->sweep->gang_loop;
    if (VECTOR_LANES == 1 || !loop || !loop->door.entry || run->lanes != gang->all ||
        gang->width != MOST_LANES || gang->sample_dues || run->uop->stepped)
        return false;
    for (ptrdiff_t i = 0; i < loop->held_count; i++)
        memcpy(gang->memory - (i + 1) * MOST_LANES, file + (size_t)loop->held[i] * MOST_LANES,
               sizeof(Plane));
    charge_sweep(gang, run->lanes, run->uop->sweep);
    run->core.memory = gang->memory;
    run->uop = gang->program->enter(&run->core, &loop->door);
    run->core.slack -= loop->cycles;
    return true;
}

// Runs a vector instruction that lanes plan alike. Returns its cycles, or -1 if it is not plain.
static int32_t run_alike(Run *run, WordPair *file, Lanes lanes) {
    Gang *gang = run->gang;
    Planning planning;
    if (plan_for(&planning, (Seat){gang, first_lane(lanes)}, run->slot, run->uop)) return -1;
    const KeptPlan *kept = planning.kept;
    const Plan *plan = &kept->plan;
    bool lone_sweep = gang->width == 1 && kept_sweep_runs(kept);
    if (!plan->plain || (!lone_sweep && !plan_is_aligned(plan)) ||
        (plan->saving && exhausted_descriptor(kept, planning.dsrs)))
        return -1;
    if (plan->saving) advance_lanes(&planning, gang, lanes);
    if (plan->end > gang->memory_words) gang_grow(gang);
    if (kept_sweep_runs(kept))
        sweep(gang, lanes, file, &kept->sweep);
    else
        elements_run(gang, lanes, &(Elements){plan, file, .count = plan->count});
    return (int32_t)vector_cycles(plan->rate, plan->count);
}

// False if all the lanes are left for the caller.
static bool run_moving_sweep(Run *run, WordPair *file) {
    Lanes left = 0;
    int32_t longest = 0;
    WordPair *clocks = gang_clocks(run->gang, run->slot);
    for (Lanes rest = run->lanes, alike; rest; rest &= ~alike) {
        alike = descriptors_alike(run->gang, rest, run->slot, run->uop);
        int32_t cycles = run_alike(run, file, alike);
        if (cycles < 0) {
            left |= alike;
        } else if (alike == run->lanes) {
            tally(run, cycles);
            run->core.slack -= cycles;
        } else {
            if (run->gang->tallies) tally_some(run, alike, cycles);
            plane_add(clocks, alike, cycles);
            longest = MAX(longest, cycles);
        }
    }
    if (left == run->lanes) return false;
    run->latest += longest;
    run->core.slack -= longest;
    if (left) part(run, left, run->uop, 0);
    return true;
}

// False if the instruction may not start yet.
static bool step(Run *run, Stop *stop) {
    Gang *gang = run->gang;
    const Uop *uop = run->uop;
    const Decoded *decoded = &gang->program->code[uop->instruction];
    *stop = base_time(run) + uop->acts >= run->core.limit ? STOP_PAUSED : STOP_UOP;
    if (*stop == STOP_PAUSED || ((decoded->heeded || gang->heeded & run->lanes) && !run->observed))
        return false;
    run->observed = false;
    if (gang->tallies)
        gang->shard->tallies[gang->program->kernel][uop->instruction].runs +=
            __builtin_popcountll(run->lanes);
    tally(run, decoded->ends - decoded->starts);
    return true;
}

static inline const Uop *run_translated(Run *run, WordPair *file) {
    const Gang *gang = run->gang;
    run->core.file = file;
    run->core.dsrs = gang->dsrs;
    run->core.memory = gang->memory;
    run->core.last_addresses[0] = (int32_t)gang->memory_words - 1;
    run->core.last_addresses[1] = (int32_t)gang->memory_words - 2;
    int64_t limit = run->core.limit;
    run->core.limit = MIN(limit, run->due);
    const Uop *next =
        run->uop->stepped ? run_counted(run) : gang->program->enter(&run->core, run->uop);
    run->core.limit = limit;
    return next;
}

// Translated code may have tried already.
static inline bool transfer_alone(Run *run, WordPair *file) {
#if VECTOR_LANES == 1
    if (!run->core.alone || run->holdup || !run->uop->inlines) return false;
    run->core.file = file;
    run->core.memory = run->gang->memory;
    return inline_transfer_for(run->uop)(&run->core, run->uop, run->uop->plan);
#else
    (void)run, (void)file;
    return false;
#endif
}

static inline Stop stop_at_transfer(Run *run) {
    if (run->holdup == HOLDUP_DECLINED) run->holdup = HOLDUP_NONE;
    return run->holdup ? STOP_BLOCKED : STOP_UOP;
}

INLINE Stop interpret(Run *run) {
    Gang *gang = run->gang;
    WordPair *file = gang_file(gang, run->slot);
    for (Stop stop = STOP_UOP;;) {
        if (G_UNLIKELY(run->core.slack <= 0) && !look_at_clock(run, &stop)) return stop;
        if (VECTOR_LANES == 1 && (run->uop->entry || is_worth_counting(run)) && gang->width == 1 &&
            run->core.slack > 0 && base_time(run) < near_sample(run)) {
            run->uop = run_translated(run, file);
            if (run->core.slack <= 0) continue;
        }
        const Uop *uop = run->uop;
        bool done = true;
        run->uops++;
        if (G_LIKELY(uop->simple || uop->kind == UOP_KINDS)) {
            done = compute(run, file);
        } else if (uop_jumps(uop)) {
            Lanes zero = uop->kind == UOP_JUMP ? 0 : lanes_with_zero(run, file, uop->c, 1);
            jump(run, uop->kind == UOP_JUMP_UNLESS ? zero : run->lanes & ~zero);
        } else if (uop->kind == UOP_JUMP_TO) {
            done = jump_to(run, file);
        } else {
            switch (uop->kind) {
            case UOP_NOP: break;
            case UOP_LOAD16: done = access_memory(run, file, 1, false); break;
            case UOP_LOAD32: done = access_memory(run, file, 2, false); break;
            case UOP_STORE16: done = access_memory(run, file, 1, true); break;
            case UOP_STORE32: done = access_memory(run, file, 2, true); break;
            case UOP_REBASE:
            case UOP_RESIZE: change_descriptor(run, file); break;
            case UOP_RELOAD: reload_descriptor(run); break;
            case UOP_PROBE:
                // A task that runs ahead in order may yet be put off, so its time is not known.
                if (run->ordered) return STOP_UOP;
                probe_lanes(gang, run->lanes, run->slot, uop, run_offset(run));
                break;
            case UOP_MOVING_SWEEP:
                sample_if_due(run);
                done = run_moving_sweep(run, file);
                break;
            case UOP_SWEEP:
                if (sweep_as_gang(run, file)) continue;
                sample_if_due(run);
                sweep(gang, run->lanes, file, uop->sweep);
                tally(run, uop->sweep->cycles);
                run->core.slack -= uop->sweep->cycles;
                break;
            case UOP_TRANSFER:
                if (!transfer_alone(run, file)) return stop_at_transfer(run);
                break;
            case UOP_STEP:
                if (!step(run, &stop)) return stop;
                break;
            default: return STOP_UOP;
            }
            run->uop += done;
        }
        if (G_UNLIKELY(!done)) return STOP_UOP;
        if (G_UNLIKELY(run->uop >= run->meet)) return STOP_MET;
    }
}

// A PE that sends to itself would have two windows on one ring.
static inline bool is_alone(const Run *run) {
    const Gang *gang = run->gang;
    if (run->ordered) return run->lone_pe && !gang->kindred;
    return gang->width == 1 && !gang->kindred && !gang->sample_dues &&
           !(gang->transfer_count | gang->calendars[RAMP_DOWN].count |
             gang->calendars[RAMP_UP].count);
}

Stop run_execute(Run *run) {
    if (VECTOR_LANES == 1) run->core.alone = is_alone(run);
    return interpret(run);
}

#if VECTOR_LANES == 1
Stop run_through(Run *run) {
    begin(run);
    const Stop stop = run_execute(run);
    flush(run);
    return stop;
}
#endif

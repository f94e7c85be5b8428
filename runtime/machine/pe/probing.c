#include "runtime/machine/pe/probing.h"

#include "runtime/machine/pe/memory.h"

bool machine_has_row(const Machine *machine, uint32_t y) { return shard_of_row(machine, y); }

void reading_gather(const Reading *reading, int lane, uint32_t first, uint32_t count,
                    uint16_t *words) {
    Gang *gang = (Gang *)reading->gang;
    Operand place = reading->site->place;
    uint32_t value = place.value;
    if (place.kind == OPERAND_IMMEDIATE) {
        memcpy(words, (uint16_t *)&value + first, count * sizeof *words);
        return;
    }
    if (place.kind != OPERAND_MEMORY)
        value += lane_register(
            gang, lane, reading->slot,
            place.kind == OPERAND_STACK ? FILE_SP : FILE_GENERAL + 2 * place.number, 1);
    uint16_t address = value + first;
    if (words_exist(address, (int)count))
        memory_read((Seat){gang, lane}, address, count, words,
                    reading_cycle(reading, lane) - gang->shard->machine->epoch);
    else
        memset(words, 0, count * sizeof *words);
}

static const uint16_t *plane_with(const Gang *gang, int slot, const ProbeSite *site) {
    Operand place = site->place;
    if (file_offset(place) >= 0)
        return lane_word(gang, gang_file(gang, slot), 0, file_offset(place) / 2);
    bool in_one = place.kind == OPERAND_MEMORY && place.value % 2 + site->words <= 2 &&
                  place.value + site->words <= gang->memory_words;
    return in_one ? lane_word(gang, gang->memory, 0, place.value) : NULL;
}

static Reading reading_of(const Gang *gang, Lanes lanes, int slot, const Tap *tap, uint64_t cycle) {
    const Shard *shard = gang->shard;
    return (Reading){tap->site,
                     0,
                     tap->site->words,
                     (int)(shard - shard->machine->shards),
                     lanes,
                     (const uint32_t *)gang->places,
                     NULL,
                     cycle,
                     plane_with(gang, slot, tap->site),
                     gang,
                     slot};
}

void probe_lanes(Gang *gang, Lanes lanes, int slot, const Uop *uop, int32_t offset) {
    const Tap *tap = &g_array_index(gang->program->taps, Tap, uop->immediate);
    Reading reading = reading_of(gang, lanes, slot, tap, gang->shard->machine->epoch + offset);
    reading.times = (const uint32_t *)gang_clocks(gang, slot);
    tap->probe->take(tap->probe->context, &reading);
}

#define EACH_SAMPLER(tap, program)                                                                 \
    for (const Tap *tap = (const Tap *)(program)->samplers->data,                                  \
                   *tap##_end = tap + (program)->samplers->len;                                    \
         tap < tap##_end; tap++)

static uint64_t first_sample(const Tap *tap, uint64_t from) {
    uint64_t period = tap->probe->period;
    return (from + period - 1) / period * period;
}

static Time time_of(const Machine *machine, uint64_t cycle) {
    return MIN(cycle - machine->epoch, NEVER);
}

// The second plane: when each lane's latest sample was, or 0.
static WordPair *latest_samples(const Gang *gang) { return gang->sample_dues + gang->width; }

// Returns when the next is.
static Time take_one_sample(Gang *gang, Lanes lanes, Time due) {
    const Machine *machine = gang->shard->machine;
    uint64_t cycle = cycle_of(machine, due), next = UINT64_MAX;
    EACH_SAMPLER(tap, gang->program) {
        uint64_t own = first_sample(tap, cycle);
        next = MIN(next, own == cycle ? own + tap->probe->period : own);
        if (own != cycle) continue;
        Reading reading = reading_of(gang, lanes, 0, tap, cycle);
        tap->probe->take(tap->probe->context, &reading);
    }
    return time_of(machine, next);
}

// Lanes that are due for the same sample give it together.
void take_samples_of(Gang *gang, Lanes lanes, const WordPair *times, int32_t offset) {
    WordPair *dues = gang->sample_dues;
    Time last = MAX(gang->shard->cap, gang->shard->machine->now);
    while (lanes) {
        Time due = dues[first_lane(lanes)];
        Lanes together = 0;
        FOR_EACH_BIT (lane, lanes) {
            if (dues[lane] > last || dues[lane] > (times ? times[lane] : 0) + offset)
                lanes &= ~lane_bit(lane);
            else if (dues[lane] == due)
                together |= lane_bit(lane);
        }
        Time next = together ? take_one_sample(gang, together, due) : 0;
        FOR_EACH_BIT (lane, together) {
            latest_samples(gang)[lane] = due;
            dues[lane] = next;
        }
    }
}

void amend_samples(Seat seat, Time time, int64_t address, uint32_t words) {
    const Machine *machine = seat.gang->shard->machine;
    Time latest = latest_samples(seat.gang)[seat.lane];
    if (time >= latest) return;
    EACH_SAMPLER(tap, seat.gang->program) {
        int64_t first = address - tap->site->place.value;
        int64_t end = MIN(first + words, (int64_t)tap->site->words);
        if (end <= MAX(first, 0)) continue;
        Reading reading = reading_of(seat.gang, lane_bit(seat.lane), 0, tap,
                                     first_sample(tap, cycle_of(machine, time + 1)));
        reading.first = MAX(first, 0);
        reading.count = end - reading.first;
        for (; reading.cycle <= cycle_of(machine, latest); reading.cycle += tap->probe->period)
            tap->probe->take(tap->probe->context, &reading);
    }
}

// Whether `count` elements of one stretch, from `address`, may write what is sampled.
static bool is_sampled(const Program *program, const Walk *to, int64_t address, uint32_t count) {
    int64_t last = address + (int64_t)(count - 1) * to->strides[0];
    EACH_SAMPLER(tap, program)
    if (MIN(address, last) < tap->site->place.value + tap->site->words &&
        MAX(address, last) + to->words > tap->site->place.value)
        return true;
    return false;
}

// A batch writes each address once, so that an element's value is still there to amend with.
uint32_t batch_for_samples(const Gang *gang, const TransferCohort *cohort, Lanes lanes,
                           uint32_t count) {
    const Walk *to = cohort->plan->walks;
    if (to->kind != WALK_MEMORY) return count;
    Stretch stretch = walk_stretch(to, cohort->done);
    count = MIN(count, stretch.count);
    if (!is_sampled(gang->program, to, stretch.address, count)) return count;
    for (const TaskCohort *task = gang->tasks; task < gang->tasks + gang->task_count; task++)
        if (task->lanes & lanes && !(task->awaits >> cohort->slot & 1)) return 0;
    return to->strides[0] ? count : 1;
}

void sample_around_batch(Gang *gang, const TransferCohort *cohort, Lanes lanes, Ring ring,
                         uint32_t count, bool written) {
    const Walk *to = cohort->plan->walks;
    if (to->kind != WALK_MEMORY) return;
    int64_t address = walk_stretch(to, cohort->done).address;
    if (!is_sampled(gang->program, to, address, count)) return;
    Slots slots = inlet_slots(gang->inlets[cohort->plan->input], 0);
    const WordPair *times = slot_stamp(slots, ring_index(ring, written ? 0 : count - 1));
    if (!written) return take_samples_of(gang, lanes, times, 0);
    FOR_EACH_BIT (lane, lanes) {
        Seat seat = {gang, (int)lane};
        if (times[lane] >= latest_samples(gang)[lane]) continue;
        for (uint32_t i = 0; i < count; i++)
            amend_samples(seat, slot_stamp(slots, ring_index(ring, i))[lane],
                          address + (int64_t)i * to->strides[0], to->words);
    }
}

// A sample of the present cycle is taken again, since the host may have written to the PE.
static void start_sampling(Gang *gang) {
    const Machine *machine = gang->shard->machine;
    // After an observer's stop, lanes are ahead, and have their samples up to there.
    if (gang->sample_dues && gang->shard->stopped) return;
    if (!gang->sample_dues) gang->sample_dues = gang_planes(gang, 2);
    uint64_t next = UINT64_MAX;
    EACH_SAMPLER(tap, gang->program) next = MIN(next, first_sample(tap, machine_clock(machine)));
    FOR_EACH_BIT (lane, gang->all) {
        gang->sample_dues[lane] = time_of(machine, next);
        latest_samples(gang)[lane] = 0;
    }
}

static void finish_sampling(Gang *gang) {
    take_samples_of(gang, gang->all, NULL, (int32_t)gang->shard->machine->now);
}

static void visit_sampled_gangs(Machine *machine, void (*visit)(Gang *gang)) {
    for (int i = 0; machine->options.probes && i < machine->local_count; i++) {
        const GPtrArray *gangs = machine->shards[i].gangs;
        for (guint k = 0; k < gangs->len; k++)
            if (((Gang *)gangs->pdata[k])->program->samplers->len) visit(gangs->pdata[k]);
    }
}

void probes_begin_leg(Machine *machine, bool again) {
    for (guint i = 0; machine->options.probes && i < machine->options.probes->len; i++) {
        const Probe *probe = machine->options.probes->pdata[i];
        probe->begin_leg(probe->context, again);
    }
    visit_sampled_gangs(machine, start_sampling);
}

void probes_end_leg(Machine *machine) { visit_sampled_gangs(machine, finish_sampling); }

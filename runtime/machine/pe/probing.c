#include "runtime/machine/pe/probing.h"

#include "runtime/machine/pe/memory.h"

bool machine_has_row(const Machine *machine, uint32_t y) { return shard_of_row(machine, y); }

static uint32_t register_of(const Reading *reading, int offset, int words) {
    return lane_register(reading->gang, reading->lane, reading->slot, offset, words);
}

void reading_copy(const Reading *reading, uint32_t first, uint32_t count, uint16_t *words) {
    Operand place = reading->site->place;
    uint32_t value = place.value;
    if (!operand_is_addressed(place)) {
        if (place.kind != OPERAND_IMMEDIATE)
            value = register_of(reading, file_offset(place), (int)reading->site->words);
        memcpy(words, (uint16_t *)&value + first, count * sizeof *words);
        return;
    }
    if (place.kind != OPERAND_MEMORY)
        value += register_of(
            reading, place.kind == OPERAND_STACK ? FILE_SP : FILE_GENERAL + 2 * place.number, 1);
    uint16_t address = value + first;
    Gang *gang = (Gang *)reading->gang;
    if (words_exist(address, (int)count))
        memory_read((Seat){gang, reading->lane}, address, count, words,
                    reading->cycle - gang->shard->machine->epoch);
    else
        memset(words, 0, count * sizeof *words);
}

static Reading reading_of(const Gang *gang, const Tap *tap) {
    const Shard *shard = gang->shard;
    return (Reading){.worker = (int)(shard - shard->machine->shards),
                     .site = tap->site,
                     .count = tap->site->words,
                     .gang = gang};
}

static void deliver(const Tap *tap, Reading *reading, int lane, uint64_t cycle) {
    reading->x = lane_x(reading->gang, lane);
    reading->y = lane_y(reading->gang, lane);
    reading->lane = lane;
    reading->cycle = cycle;
    tap->probe->take(tap->probe->context, reading);
}

void probe_lanes(Gang *gang, Lanes lanes, int slot, const Uop *uop, int32_t offset) {
    const Tap *tap = &g_array_index(gang->program->taps, Tap, uop->immediate);
    const WordPair *clocks = gang_clocks(gang, slot);
    Reading reading = reading_of(gang, tap);
    reading.slot = slot;
    FOR_EACH_BIT (lane, lanes)
        deliver(tap, &reading, (int)lane, cycle_of(gang->shard->machine, clocks[lane] + offset));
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

void take_samples(Seat seat, Time time) {
    Gang *gang = seat.gang;
    const Machine *machine = gang->shard->machine;
    WordPair *due = &gang->sample_dues[seat.lane], *latest = &latest_samples(gang)[seat.lane];
    if (time < *due) return;
    uint64_t until = cycle_of(machine, MIN(time, MAX(gang->shard->cap, machine->now)));
    uint64_t next = UINT64_MAX;
    EACH_SAMPLER(tap, gang->program) {
        Reading reading = reading_of(gang, tap);
        uint64_t cycle = first_sample(tap, cycle_of(machine, *due));
        for (; cycle <= until; cycle += tap->probe->period) {
            deliver(tap, &reading, seat.lane, cycle);
            *latest = MAX(*latest, time_of(machine, cycle));
        }
        next = MIN(next, cycle);
    }
    *due = time_of(machine, next);
}

void amend_samples(Seat seat, Time time, int64_t address, uint32_t words) {
    const Machine *machine = seat.gang->shard->machine;
    Time latest = latest_samples(seat.gang)[seat.lane];
    if (time >= latest) return;
    EACH_SAMPLER(tap, seat.gang->program) {
        int64_t first = address - tap->site->place.value;
        int64_t end = MIN(first + words, (int64_t)tap->site->words);
        if (end <= MAX(first, 0)) continue;
        Reading reading = reading_of(seat.gang, tap);
        reading.first = MAX(first, 0);
        reading.count = end - reading.first;
        for (uint64_t cycle = first_sample(tap, cycle_of(machine, time + 1));
             cycle <= cycle_of(machine, latest); cycle += tap->probe->period)
            deliver(tap, &reading, seat.lane, cycle);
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
    FOR_EACH_BIT (lane, lanes) {
        Seat seat = {gang, (int)lane};
        if (!written && times[lane] >= gang->sample_dues[lane]) take_samples(seat, times[lane]);
        if (!written || times[lane] >= latest_samples(gang)[lane]) continue;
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
    FOR_EACH_BIT (lane, gang->all) take_samples((Seat){gang, (int)lane}, gang->shard->machine->now);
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

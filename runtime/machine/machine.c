// Making a machine, and running it in legs.
#include "runtime/machine/machine.h"

#include "lib/base/workers.h"
#include "runtime/machine/checkpoint.h"
#include "runtime/machine/ending/census.h"
#include "runtime/machine/fabric/wiring.h"
#include "runtime/machine/native/translate.h"
#include "runtime/machine/pe/engine.h"
#include "runtime/machine/pe/probing.h"
#include "runtime/machine/schedule/regrouping.h"
#include "runtime/machine/schedule/rounds.h"
#include "runtime/machine/schedule/team.h"
#include "runtime/machine/state/slices.h"
#include "runtime/machine/store/store.h"
#include "runtime/machine/totals.h"

// With fewer, a thread would spend more on its borders than it saves.
enum { LEAST_PES_A_THREAD = 256, LEAST_ROWS_A_THREAD = 8 };

// For each class of rows, the sum over its PEs of their kernels' weights; with NULL, each is 1.
static uint64_t *weigh_rows(const Layout *layout, const uint32_t *weights) {
    g_autofree uint64_t *columns = g_new0(uint64_t, layout->column_classes);
    uint64_t *sums = g_new0(uint64_t, layout->row_classes);
    for (uint32_t x = layout->left; x < layout->width; x++) columns[layout->column_class[x]]++;
    for (size_t cell = 0; cell < (size_t)layout->row_classes * layout->column_classes; cell++) {
        int kernel = layout->types[layout->grid[cell]].kernel;
        if (kernel == NO_KERNEL) continue;
        sums[cell / layout->column_classes] +=
            columns[cell % layout->column_classes] * (weights ? weights[kernel] : 1);
    }
    return sums;
}

static int choose_threads(const Machine *machine) {
    const MachineOptions *options = &machine->options;
    uint32_t rows = machine->layout->height - machine->layout->top;
    uint64_t most = MIN(options->threads ? options->threads : MOST_HOST_THREADS, MOST_HOST_THREADS);
    if ((options->observer && !machine->scouting) || options->cluster) return 1;
    if (options->all_threads && options->threads) return (int)most;
    most = MIN(most, MIN(machine->outcome.programmed_pes / LEAST_PES_A_THREAD,
                         rows / LEAST_ROWS_A_THREAD));
    return most > 1 ? MIN((int)most, usable_cores()) : 1;
}

// Gives each shard a band of rows with about the same number of kernels. A band may be empty.
static void divide_rows(Machine *machine) {
    const Layout *layout = machine->layout;
    const Cluster *cluster = machine->options.cluster;
    g_autofree uint64_t *programmed = weigh_rows(layout, NULL);
    uint64_t total = 0, before = 0;
    for (uint32_t y = layout->top; y < layout->height; y++)
        total += programmed[layout->row_class[y]];
    machine->outcome.programmed_pes = total;
    machine->outcome.threads = machine->local_count = choose_threads(machine);
    machine->outcome.ranks = cluster ? cluster->ranks : 1;
    machine->shard_count = cluster ? cluster->ranks : machine->local_count;
    machine->shard_of_row = g_new0(uint16_t, layout->height);
    for (uint32_t y = layout->top; y < layout->height; y++) {
        uint64_t here = programmed[layout->row_class[y]];
        machine->shard_of_row[y] = (before + here / 2) * machine->shard_count / (total + 1);
        before += here;
    }
    machine->shards = cache_lines_new(machine->local_count * sizeof(Shard));
    machine->shards->index = cluster ? cluster->rank : 0;
    machine->team = team_new(machine->shard_count, cluster);
}

static uint32_t first_row(const Machine *machine, int shard) {
    uint32_t y = machine->layout->top;
    while (y < machine->layout->height && machine->shard_of_row[y] < shard) y++;
    return y;
}

static bool make_shard(void *context, size_t local, Diagnostics *diagnostics) {
    (void)diagnostics;
    Machine *machine = context;
    Shard *shard = &machine->shards[local];
    int index = machine->options.cluster ? machine->options.cluster->rank : (int)local;
    shard_init(shard, machine, index, first_row(machine, index), first_row(machine, index + 1));
    for (guint i = 0; i < shard->gangs->len; i++) mark_stepped_inlets(shard->gangs->pdata[i]);
    while (first_row(machine, shard->first_neighbour + 1) + LONGEST_CHANNEL < shard->top)
        shard->first_neighbour++;
    for (shard->neighbours_end = index;
         shard->neighbours_end < machine->shard_count &&
         first_row(machine, shard->neighbours_end) <= shard->bottom + LONGEST_CHANNEL;)
        shard->neighbours_end++;
    return true;
}

static void release_shards(Machine *machine) {
    for (int i = 0; machine->shards && i < machine->local_count; i++)
        shard_release(&machine->shards[i]);
    g_clear_pointer(&machine->team, team_free);
    g_clear_pointer(&machine->shards, free);
    g_clear_pointer(&machine->shard_of_row, g_free);
}

// Decides what the presumptions allow, and keeps those of them that are of use.
static void settle_presumptions(Machine *machine) {
    unsigned useful = 0;
    for (guint i = 0; i < machine->image->kernels->len; i++) {
        Program *program = machine->programs[i];
        bool tears_down = program->slot_of[TEARDOWN_TASK] != NO_SLOT;
        program->ordered = tears_down || program->reroutes ||
                           (program->configures && !(machine->presuming & PRESUME_FIXED_ROUTES));
        if (program->lives_on) useful |= PRESUME_DORMANCY;
        if (tears_down) useful |= PRESUME_NO_TEARDOWN;
        if (program->configures && !program->ordered) useful |= PRESUME_FIXED_ROUTES;
    }
    machine->presuming &= useful | (find_behaviours(machine) ? PRESUME_FREE_LINKS : 0);
}

static bool fill_shards(Machine *machine, const Image *image, Diagnostics *diagnostics) {
    settle_presumptions(machine);
    run_jobs(machine->local_count, machine->local_count, make_shard, machine, diagnostics);
    return restore_rows(machine, image, diagnostics);
}

// Fills empty shards from the checkpoint, with what the host has done since.
static void restore_checkpoint(Machine *machine) {
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    g_autoptr(GBytes) record = g_steal_pointer(&machine->host_record);
    const Image *image = checkpoint_image(machine);
    if (!restore_run_state(machine, image, diagnostics) ||
        !fill_shards(machine, image, diagnostics))
        g_error("%s", diagnostics->text->str);
    machine_set_host_record(machine, g_steal_pointer(&record));
    checkpoint_replay(machine);
}

static void rebuild(Machine *machine) {
    release_shards(machine);
    divide_rows(machine);
    restore_checkpoint(machine);
    if (machine->totals) totals_resume(machine);
    g_autoptr(GList) heeded = g_hash_table_get_keys(machine->heeded_pes);
    for (GList *pe = heeded; pe; pe = pe->next)
        machine_heed_pe(machine, channel_key_from(pe->data).x, channel_key_from(pe->data).y, true);
}

static bool decode_kernel(void *context, size_t kernel, Diagnostics *diagnostics) {
    (void)diagnostics;
    Machine *machine = context;
    Program *program = machine->programs[kernel] = program_new(
        machine->image, (int)kernel, MAX(machine->options.simd, host_simd()), &machine->options);
    program->watched_threads = races_thread_count(program->object);
    program->ganged = machine->outcome.programmed_pes >= MOST_LANES / 4;
    translate(program, machine->single->transfer_for);
    return true;
}

// Makes all that depends on what watches the run.
static void equip(Machine *machine) {
    g_autoptr(Diagnostics) unused = diagnostics_new();
    run_jobs(machine->image->kernels->len, machine->local_count, decode_kernel, machine, unused);
    machine->totals = machine->options.tallies ? totals_new(machine->image) : NULL;
    machine->slices =
        machine->options.journal ? slices_new(machine->layout, machine_clock(machine)) : NULL;
    if (machine->options.observer) machine->presuming = 0;
}

static void unequip(Machine *machine) {
    for (guint i = 0; i < machine->image->kernels->len; i++)
        g_clear_pointer(&machine->programs[i], decoded_program_free);
    g_clear_pointer(&machine->totals, totals_free);
    g_clear_pointer(&machine->slices, slices_free);
}

// Refusing now is kinder than being killed by the system some minutes in.
static bool fits_in_memory(const Machine *machine, Diagnostics *diagnostics) {
    const Layout *layout = machine->layout;
    g_autofree uint32_t *sizes = g_new(uint32_t, machine->image->kernels->len);
    for (guint i = 0; i < machine->image->kernels->len; i++)
        sizes[i] = lane_bytes(machine->programs[i]);
    g_autofree uint64_t *rows = weigh_rows(layout, sizes);
    uint64_t needed = 0, room = headroom();
    for (uint32_t y = layout->top; y < layout->height; y++)
        if (shard_of_row(machine, y)) needed += rows[layout->row_class[y]];
    if (needed <= room) return true;
    g_autofree char *needed_text = g_format_size(needed), *room_text = g_format_size(room);
    diag_error(diagnostics, NO_SPAN,
               "the PEs need %s of memory, and this process can have only %s more", needed_text,
               room_text);
    diag_hint(diagnostics, "spread them over more machines with `mpirun -n N simfabric ...`");
    return false;
}

Machine *machine_new(const Image *image, const MachineOptions *options, Diagnostics *diagnostics) {
    g_autoptr(Machine) machine = g_new0(Machine, 1);
    FREE_IF_OUT_OF_MEMORY(machine, machine_free);
    Simd simd = MAX(options->simd, host_simd());
    *machine = (Machine){.image = image,
                         .layout = &image->layout,
                         .options = *options,
                         .programs = g_new0(Program *, image->kernels->len),
                         .wide = engine_for(simd, true),
                         .single = engine_for(simd, false),
                         .presuming = image->run_state ? PRESUME_ON_ANY_CORE : PRESUME_ALL,
                         .checkpoint = checkpoint_new(),
                         .heeded_pes = channel_table_new(NULL),
                         .fed = channel_table_new(NULL),
                         .jammed = channel_table_new(NULL)};
    divide_rows(machine);
    if (!restore_run_state(machine, image, diagnostics)) return NULL;
    equip(machine);
    for (guint i = 0; i < image->kernels->len; i++)
        machine->control_colors |= machine->programs[i]->control_colors;
    if (!cluster_agrees(options->cluster, fits_in_memory(machine, diagnostics), diagnostics) ||
        !fill_shards(machine, image, diagnostics))
        return NULL;
    // Wavelets that cross a border are part of what can be inspected.
    if (image->run_state) machine_run(machine, 0);
    return g_steal_pointer(&machine);
}

void machine_refit(Machine *machine, const MachineOptions *options) {
    checkpoint_renew(machine);
    release_shards(machine);
    unequip(machine);
    g_hash_table_remove_all(machine->heeded_pes);
    machine->options = *options;
    divide_rows(machine);
    equip(machine);
    restore_checkpoint(machine);
    if (machine_clock(machine)) machine_run(machine, 0);
}

void machine_free(Machine *machine) {
    if (!machine) return;
    release_shards(machine);
    unequip(machine);
    checkpoint_free(machine->checkpoint);
    g_hash_table_unref(machine->heeded_pes);
    g_hash_table_unref(machine->fed);
    g_hash_table_unref(machine->jammed);
    g_bytes_unref(machine->host_record);
    g_free(machine->behaviours);
    g_free(machine->programs);
    g_free(machine);
}

static Census take_census(Machine *machine) {
    g_autoptr(GArray) parts = g_array_new(false, true, sizeof(Census));
    g_array_set_size(parts, machine->local_count);
    for (int i = 0; i < machine->local_count; i++)
        census_take(&machine->shards[i], &g_array_index(parts, Census, i));
    ranks_pool(machine, parts);
    Census total = {0};
    for (guint i = 0; i < parts->len; i++) census_add(&total, &g_array_index(parts, Census, i));
    return total;
}

static Ending ending_of(Machine *machine, const Census *census) {
    g_hash_table_remove_all(machine->jammed);
    bool busy = machine->shards->busy;
    if (busy && machine->shards->interrupted) return ENDING_INTERRUPTED;
    if (census->faulted) return ENDING_FAULT;
    if (busy) return census->unfinished ? ENDING_OUT_OF_CYCLES : ENDING_FINISHED;
    bool jammed = census->endless_senders && find_jams(machine);
    return jammed || census->unfinished ? ENDING_DEADLOCK : ENDING_FINISHED;
}

// A core does not keep the clocks of threads that had finished.
static void note_time(const Machine *machine, uint64_t *cycle, Time time) {
    if (time >= LEG_START) *cycle = MAX(*cycle, cycle_of(machine, MIN(time, machine->now)));
}

static void conclude(Machine *machine) {
    const Shard *first = machine->shards;
    Census census = take_census(machine);
    Outcome *outcome = &machine->outcome;
    outcome->ending = ending_of(machine, &census);
    outcome->idle = !first->busy;
    outcome->unread_wavelets = census.unread;
    outcome->stray_wavelets = census.strays;
    census.last_wavelet = MAX(census.last_wavelet, machine->landing);
    Time last = MAX(census.last_instruction, census.last_wavelet);
    Time end = MAX(machine->now, outcome->idle ? last : first->stopped ? first->safe : first->cap);
    if (machine->totals) totals_gather(machine, end);
    machine->now = end;
    for (int i = 0; outcome->idle && i < machine->local_count; i++)
        rewind_idle(&machine->shards[i]);
    outcome->cycles = cycle_of(machine, machine->now);
    note_time(machine, &outcome->last_instruction, census.last_instruction);
    note_time(machine, &outcome->last_wavelet, census.last_wavelet);
}

// Runs until `end`, or the end of the leg. A leg that fails is run again without the cause.
static void run_leg(Machine *machine, uint64_t end) {
    if (machine->now >= LEG_END || machine->shards->regroups) {
        if (machine->shards->regroups) choose_grouping(machine);
        checkpoint_take(machine);
        rebuild(machine);
    } else if ((machine->presuming || machine->scouting || machine->options.journal) &&
               end > cycle_of(machine, machine->now)) {
        checkpoint_renew(machine);
    }
    Time start = machine->now;
    for (bool again = false;; again = true) {
        probes_begin_leg(machine, again);
        Time cap = MIN(end - machine->epoch, LEG_END);
        for (int i = 0; i < machine->local_count; i++) machine->shards[i].cap = cap;
        if (!team_run(machine, run_rounds)) {
            checkpoint_renew(machine);
            machine->options.threads = 1;
        } else if (machine->shards->mistaken) {
            // With no presumption to give up, it would go back for ever.
            g_assert(machine->presuming & machine->shards->mistaken);
            machine->presuming &= ~machine->shards->mistaken;
        } else if (machine->shards->regroups && machine->options.journal) {
            choose_grouping(machine); // and go back, since a journal does not outlast its shard
        } else if (machine->scouting && machine->shards->stopped) {
            end = cycle_of(machine, machine->shards->safe);
            machine->told = true;
        } else {
            break;
        }
        rebuild(machine);
    }
    conclude(machine);
    probes_end_leg(machine);
    checkpoint_outdate(machine, start);
}

static bool goes_on(const Machine *machine, uint64_t end) {
    return machine->shards->busy && !machine->shards->interrupted && machine->outcome.cycles < end;
}

static bool heeds_a_whole_kernel(const Machine *machine) {
    for (guint i = 0; i < machine->image->kernels->len; i++)
        if (machine->programs[i]->heeded == machine->programs[i]->object->code_count) return true;
    return false;
}

// What an observer has been told cannot be taken back, so nothing may be presumed while it watches.
// Once a leg has passed with nothing to tell, the machine scouts: it runs as if unobserved, on all
// threads, and on meeting an instruction that is heeded, runs that leg again up to the cycle
// before. The legs in between double from one cycle, so at a stop that follows no PE has run far
// ahead.
static void run_debugged(Machine *machine, uint64_t end) {
    enum { QUIET_CYCLES = 256 };
    uint64_t quiet = heeds_a_whole_kernel(machine) ? QUIET_CYCLES : 1;
    for (uint64_t length = 1;; quiet = QUIET_CYCLES) {
        uint64_t now = cycle_of(machine, machine->now);
        machine->told = false;
        run_leg(machine, machine->scouting ? end : now + MIN(length, end - now));
        if (!goes_on(machine, end)) return;
        bool scouts = !machine->told && (machine->scouting || length >= quiet);
        length = machine->scouting ? 1 : MIN(2 * length, LEG_END);
        if (scouts == machine->scouting) continue;
        checkpoint_take(machine);
        machine->scouting = scouts;
        machine->presuming = scouts ? PRESUME_ON_ANY_CORE : 0;
        rebuild(machine);
    }
}

Outcome machine_run(Machine *machine, uint64_t cycles) {
    const Observer *observer = machine->options.observer;
    uint64_t start = cycle_of(machine, machine->now), end = start + MIN(cycles, INT64_MAX - start);
    if (observer && observer->in_time_order && !observer->transfer) {
        run_debugged(machine, end);
    } else {
        do run_leg(machine, end);
        while (goes_on(machine, end));
    }
    return machine->outcome;
}

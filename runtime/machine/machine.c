// Making a machine, and running it.
#include "runtime/machine/machine.h"

#include "lib/workers.h"
#include "runtime/machine/ending/census.h"
#include "runtime/machine/fabric/channel.h"
#include "runtime/machine/pe/program.h"
#include "runtime/machine/schedule/rounds.h"
#include "runtime/machine/schedule/team.h"
#include "runtime/machine/store/store.h"
#include "runtime/machine/tile.h"

// With fewer, a thread would spend more on its borders than it saves.
enum { LEAST_PES_A_THREAD = 128, LEAST_ROWS_A_THREAD = 4, MOST_THREADS = 256 };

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
    uint64_t most = MIN(options->threads ? options->threads : usable_cores(), MOST_THREADS);
    if (options->observer || options->cluster) return 1;
    if (options->all_threads) return (int)most;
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
    machine->shards = g_aligned_alloc0(machine->local_count, sizeof(Shard), CACHE_LINE);
    for (int i = 0; i < machine->local_count; i++) {
        int index = cluster ? cluster->rank : i;
        uint32_t top = layout->top, bottom;
        while (top < layout->height && machine->shard_of_row[top] < index) top++;
        for (bottom = top; bottom < layout->height && machine->shard_of_row[bottom] == index;)
            bottom++;
        shard_init(&machine->shards[i], machine, index, top, bottom);
    }
    machine->team = team_new(machine->shard_count, cluster);
}

static bool decode_kernel(void *context, size_t kernel, Diagnostics *diagnostics) {
    (void)diagnostics;
    Machine *machine = context;
    machine->programs[kernel] = program_new(machine, (int)kernel);
    return true;
}

// Refusing now is kinder than being killed by the system some minutes in.
static bool fits_in_memory(const Machine *machine, Diagnostics *diagnostics) {
    const Layout *layout = machine->layout;
    g_autofree uint32_t *sizes = g_new(uint32_t, machine->image->kernels->len);
    for (guint i = 0; i < machine->image->kernels->len; i++)
        sizes[i] = machine->programs[i]->tile_bytes;
    g_autofree uint64_t *rows = weigh_rows(layout, sizes);
    uint64_t needed = 0, room = pool_room();
    for (uint32_t y = layout->top; y < layout->height; y++)
        if (shard_of_row(machine, y)) needed += rows[layout->row_class[y]];
    if (needed <= room) return true;
    g_autofree char *needed_text = g_format_size(needed), *room_text = g_format_size(room);
    diag_error(diagnostics, NO_SPAN, "the PEs need %s of memory, and this process can have only %s",
               needed_text, room_text);
    diag_hint(diagnostics, "spread them over more machines with `mpirun -n N simfabric ...`");
    return false;
}

Machine *machine_new(const Image *image, const MachineOptions *options, Diagnostics *diagnostics) {
    g_autoptr(Machine) machine = g_new0(Machine, 1);
    *machine = (Machine){.image = image,
                         .layout = &image->layout,
                         .options = *options,
                         .simd = MAX(options->simd, host_simd()),
                         .programs = g_new0(Program *, image->kernels->len),
                         .jammed = channel_table_new(NULL)};

    divide_rows(machine);
    if (!restore_run_state(machine, diagnostics)) return NULL;
    run_jobs(image->kernels->len, machine->local_count, decode_kernel, machine, diagnostics);
    for (guint i = 0; i < image->kernels->len; i++)
        machine->control_colors |= machine->programs[i]->control_colors;
    if (!cluster_agrees(options->cluster, fits_in_memory(machine, diagnostics), diagnostics) ||
        !restore_rows(machine, diagnostics))
        return NULL;
    if (image->run_state) team_run(machine, settle_borders);
    return g_steal_pointer(&machine);
}

void machine_free(Machine *machine) {
    if (!machine) return;
    for (int i = 0; i < machine->local_count; i++) shard_release(&machine->shards[i]);
    for (guint i = 0; i < machine->image->kernels->len; i++)
        decoded_program_free(machine->programs[i]);
    team_free(machine->team);

    g_hash_table_unref(machine->jammed);
    g_bytes_unref(machine->host_record);
    g_aligned_free(machine->shards);
    g_free(machine->shard_of_row);
    g_free(machine->programs);
    g_free(machine);
}

static void run_shard(Shard *shard) {
    shard->interrupted = !run_rounds(shard);
    shard->census = (Census){0};
    census_take(shard, &shard->census);
}

static Census take_census(Machine *machine) {
    g_autoptr(GArray) parts = g_array_new(false, false, sizeof(Census));
    for (int i = 0; i < machine->local_count; i++)
        g_array_append_val(parts, machine->shards[i].census);
    ranks_pool(machine, parts);
    // A core does not keep the clocks of threads that had finished.
    Census total = {.last_instruction = machine->outcome.last_instruction,
                    .last_wavelet = machine->outcome.last_wavelet};
    for (guint i = 0; i < parts->len; i++) census_add(&total, &g_array_index(parts, Census, i));
    return total;
}

static Ending ending_of(Machine *machine, const Census *census) {
    g_hash_table_remove_all(machine->jammed);
    if (census->busy && machine->shards->interrupted) return ENDING_INTERRUPTED;
    if (census->faulted) return ENDING_FAULT;
    if (census->busy) return census->unfinished ? ENDING_OUT_OF_CYCLES : ENDING_FINISHED;
    bool jammed = census->endless_senders && find_jams(machine);
    return jammed || census->unfinished ? ENDING_DEADLOCK : ENDING_FINISHED;
}

Outcome machine_run(Machine *machine, uint64_t cycles) {
    Time cap = machine->now + MIN(cycles, NEVER - machine->now);
    for (int i = 0; i < machine->local_count; i++) machine->shards[i].cap = cap;
    team_run(machine, run_shard);

    Census census = take_census(machine);
    Outcome *outcome = &machine->outcome;
    outcome->ending = ending_of(machine, &census);
    outcome->idle = !census.busy;
    outcome->unread_wavelets = census.unread;
    outcome->stray_wavelets = census.strays;
    Time last = MAX(census.last_instruction, census.last_wavelet);
    Time stop = machine->shards->interrupted ? machine->shards->safe : cap;
    machine->now = MAX(machine->now, outcome->idle ? last : stop);
    outcome->cycles = machine->now;
    outcome->last_instruction = MIN(census.last_instruction, machine->now);
    outcome->last_wavelet = MIN(census.last_wavelet, machine->now);

    return *outcome;
}

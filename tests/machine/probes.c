// Probes on a random mesh read what the reference holds at that cycle, or what an observer sees at
// that instruction, and change nothing. MESH_SEEDS chooses the meshes.
#include "runtime/machine/probes.h"

#include "runtime/machine/observe.h"
#include "tests/machine/differences.h"
#include "tests/machine/meshes/mesh.h"
#include "tests/machine/seeds.h"
#include "tests/unit/scratch.h"

enum { USUAL_SEEDS = 60, MOST_SAMPLES = 150, LONGEST_FINISHING_RUN = 1000000 };

// Each PE has its own arrays, so threads need no lock.
typedef struct Witness {
    const Mesh *mesh;
    Probe probe;
    GPtrArray
        *words; // by PE: its samples one after another; or for each arrival, its cycle and register
    guint *leg_start; // their lengths
    Machine *machine;
} Witness;

static size_t pe_count(const Mesh *mesh) {
    return (size_t)mesh->image->layout.width * mesh->image->layout.height;
}

static GArray *words_at(const Witness *witness, uint32_t x, uint32_t y) {
    return witness->words->pdata[y * witness->mesh->image->layout.width + x];
}

static void add_arrival(GArray *words, uint64_t cycle, uint16_t value) {
    g_array_append_vals(words, (uint16_t[]){cycle, cycle >> 16, value}, 3);
}

static void take_lane(const Witness *witness, const Reading *reading, int lane) {
    GArray *words = words_at(witness, (uint16_t)reading->places[lane], reading->places[lane] >> 16);
    if (!witness->probe.period) {
        uint16_t value;
        reading_copy(reading, lane, 0, 1, &value);
        add_arrival(words, reading_cycle(reading, lane), value);
        return;
    }
    size_t start = reading->cycle / witness->probe.period * reading->site->words;
    g_array_set_size(words, MAX(words->len, start + reading->site->words));
    reading_copy(reading, lane, reading->first, reading->count,
                 &g_array_index(words, uint16_t, start + reading->first));
}

static void take(void *context, const Reading *reading) {
    for (uint64_t lanes = reading->lanes; lanes; lanes &= lanes - 1)
        take_lane(context, reading, __builtin_ctzll(lanes));
}

static void begin_leg(void *context, bool again) {
    const Witness *witness = context;
    for (guint pe = 0; pe < witness->words->len; pe++) {
        if (again) g_array_set_size(witness->words->pdata[pe], witness->leg_start[pe]);
        witness->leg_start[pe] = ((GArray *)witness->words->pdata[pe])->len;
    }
}

static void witness_init(Witness *witness, const Mesh *mesh, uint64_t period, const GArray *sites) {
    *witness = (Witness){mesh,
                         {period, sites, witness, take, begin_leg},
                         g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref),
                         .leg_start = g_new0(guint, pe_count(mesh))};
    while (witness->words->len < pe_count(mesh))
        g_ptr_array_add(witness->words, g_array_new(false, true, sizeof(uint16_t)));
}

static void witness_clear(Witness *witness) {
    g_ptr_array_unref(witness->words);
    g_free(witness->leg_start);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Witness, witness_clear)

// One for each kernel: a register at some instruction, or some of its data.
static GArray *choose_sites(Mesh *mesh, bool of_data) {
    GArray *sites = g_array_new(false, false, sizeof(ProbeSite));
    for (int kernel = 0; kernel < (int)mesh->image->kernels->len; kernel++) {
        const Object *object = image_kernel(mesh->image, kernel)->object;
        int end = 1;
        for (const Symbol *at = object->symbols; at < object->symbols + object->symbol_count; at++)
            if (at->address < MEMORY_WORDS) end = MAX(end, (int)(at->address + at->words));
        int first = one_in(mesh, 3) ? pick(mesh, 0, end - 1) : 0;
        ProbeSite site = {kernel,
                          pick(mesh, 0, (int)object->code_count - 1),
                          {OPERAND_REGISTER, pick(mesh, 0, 3), 0},
                          1};
        if (of_data)
            site = (ProbeSite){kernel, 0, {OPERAND_MEMORY, 0, first}, MIN(end - first, 2000)};
        g_array_append_val(sites, site);
    }
    return sites;
}

static Machine *start(const Mesh *mesh, const MachineOptions *options, Reference *reference) {
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    Machine *machine = options ? machine_new(mesh->image, options, diagnostics) : NULL;
    for (guint i = 0; i < mesh->streams->len; i++) {
        const HostStream *stream = &g_array_index(mesh->streams, HostStream, i);
        EdgePort at = stream->port;
        const uint32_t *fed = (const uint32_t *)stream->fed->data;
        if (reference)
            reference_feed(reference, 0, at.x, at.y, at.port, at.color, fed, stream->fed->len);
        if (machine) ck_assert(machine_feed(machine, at, fed, stream->fed->len, diagnostics));
    }
    return machine;
}

static void check_samples(const Witness *witness, uint64_t end) {
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    const Layout *layout = &witness->mesh->image->layout;
    g_autoptr(Reference) reference = reference_new(witness->mesh->image, diagnostics);
    start(witness->mesh, NULL, reference);
    for (uint64_t frame = 0, cycle = 0; cycle <= end; frame++, cycle += witness->probe.period) {
        if (cycle) reference_run(reference, cycle);
        for (size_t pe = 0; pe < pe_count(witness->mesh); pe++) {
            uint32_t x = pe % layout->width, y = pe / layout->width;
            int kernel = layout_at(layout, x, y)->kernel;
            if (kernel == NO_KERNEL) continue;
            const ProbeSite *site = &g_array_index(witness->probe.sites, ProbeSite, kernel);
            const GArray *got = words_at(witness, x, y);
            uint16_t wanted[MEMORY_WORDS];
            reference_read(reference, x, y, site->place.value, site->words, wanted);
            if (got->len < (frame + 1) * site->words ||
                memcmp(wanted, &g_array_index(got, uint16_t, frame * site->words),
                       site->words * sizeof *wanted) != 0)
                ck_abort_msg("the sample of (%u, %u) at cycle %" G_GUINT64_FORMAT " is wrong", x, y,
                             cycle);
        }
    }
}

static bool observe(void *context, const ThreadPlace *place) {
    const Witness *witness = context;
    const ProbeSite *site = &g_array_index(witness->probe.sites, ProbeSite, place->kernel);
    if (site->instruction == place->instruction)
        add_arrival(
            words_at(witness, place->x, place->y), place->cycle,
            machine_register(witness->machine, place->x, place->y, place->thread, site->place));
    return true;
}

static void check_arrivals(const Witness *witness, uint64_t cap) {
    g_auto(Witness) seen = {0};
    witness_init(&seen, witness->mesh, 0, witness->probe.sites);
    Observer observer = {&seen, observe, .in_time_order = true};
    g_autoptr(Machine) machine = seen.machine =
        start(witness->mesh, &(MachineOptions){.observer = &observer}, NULL);
    machine_run(machine, cap);
    for (guint pe = 0; pe < seen.words->len; pe++) {
        const GArray *wanted = seen.words->pdata[pe], *got = witness->words->pdata[pe];
        if (wanted->len != got->len ||
            (got->len && memcmp(wanted->data, got->data, got->len * sizeof(uint16_t)) != 0))
            ck_abort_msg("PE %u has %u arrivals, where an observer sees %u, or others", pe,
                         got->len / 3, wanted->len / 3);
    }
}

START_TEST(probes_read_a_random_mesh_and_change_nothing) {
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    g_autoptr(Mesh) mesh = mesh_new(_i, diagnostics);
    uint64_t cap =
        mesh->finishes ? LONGEST_FINISHING_RUN : CLAMP(100000 / pe_count(mesh), 200, 5000);
    g_autoptr(Machine) plain = start(mesh, &(MachineOptions){.threads = 1}, NULL);
    uint64_t end = machine_run(plain, cap).cycles;

    g_autoptr(GArray) instructions = choose_sites(mesh, false), data = choose_sites(mesh, true),
                      other_data = choose_sites(mesh, true);
    g_auto(Witness) arrivals = {0}, often = {0}, seldom = {0};
    witness_init(&arrivals, mesh, 0, instructions);
    witness_init(&often, mesh, end / MOST_SAMPLES + pick(mesh, 1, 7), data);
    witness_init(&seldom, mesh, end / pick(mesh, 2, 20) + 1, other_data);
    g_autoptr(GPtrArray) probes = g_ptr_array_new();
    g_ptr_array_add(probes, &arrivals.probe);
    g_ptr_array_add(probes, &seldom.probe);
    if (_i % 2) g_ptr_array_add(probes, &often.probe);

    MachineOptions options = {.threads = pick(mesh, 1, 3),
                              .all_threads = true,
                              .simd = pick(mesh, SIMD_AVX512, SIMD_NONE),
                              .restless = _i % 3 == 0};
    g_autoptr(Reference) reference = reference_new(mesh->image, diagnostics);
    g_autoptr(Machine) machine = start(mesh, &options, reference);
    options.probes = probes;
    machine_refit(machine, &options);
    uint64_t stop = one_in(mesh, 2) ? machine_run(machine, pick(mesh, 0, (int)end / 2)).cycles : 0;
    options.tallies = one_in(mesh, 3);
    if (options.tallies) machine_refit(machine, &options);
    Outcome outcome = machine_run(machine, cap - stop);

    g_autoptr(GString) differences = g_string_new(NULL);
    find_differences(mesh->image, reference, machine, outcome, differences);
    ck_assert_msg(!differences->len, "%.1500s", differences->str);
    check_arrivals(&arrivals, cap);
    check_samples(&seldom, outcome.cycles);
    if (_i % 2) check_samples(&often, outcome.cycles);
}

void add_tests(TCase *tests) {
    Seeds seeds = seeds_from("MESH_SEEDS", USUAL_SEEDS);
    tcase_add_checked_fixture(tests, enter_scratch_folder, leave_scratch_folder);
    tcase_add_loop_test(tests, probes_read_a_random_mesh_and_change_nothing, seeds.first,
                        seeds.end);
}

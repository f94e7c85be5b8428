// However a random mesh is run, it gives what the reference does: every word of memory, every
// stream and the final cycle. MESH_SEEDS chooses the meshes.
#include "lib/machine/timing.h"
#include "runtime/machine/observe.h"
#include "tests/machine/differences.h"
#include "tests/machine/histories.h"
#include "tests/machine/meshes/mesh.h"
#include "tests/machine/ranks.h"
#include "tests/machine/seeds.h"
#include "tests/unit/scratch.h"

enum {
    USUAL_SEEDS = 70,
    STOPS = 8,
    JOURNAL_BYTES = 1 << 28,
    UNUSED_ADDRESS = MEMORY_WORDS - 0x1800,
    LONGEST_FINISHING_RUN = 1000000
};

// How far a mesh is followed if it may go on for ever.
static uint64_t longest_run(const Mesh *mesh) {
    return CLAMP(100000 / (mesh->width * mesh->height), 200, 5000);
}

static MachineOptions on_threads(int seed) {
    return (MachineOptions){.threads = 2 + seed % 3, .all_threads = true};
}

// One way of running a mesh.
typedef struct Way {
    const char *name;
    MachineOptions options;
    uint64_t stretch;  // the most cycles for each call; 0 for no limit
    const Image *core; // to run on from, or NULL
    GPtrArray *heard;  // what each stream had given when that was written
    bool unfed;
} Way;

// What a run leaves.
typedef struct Ran {
    GBytes *core;
    GPtrArray *heard;    // of GArray, for each host stream
    GBytes *tallies;     // NULL unless they were asked for
    GByteArray *history; // likewise, and if it ran in one piece
} Ran;

static void ran_clear(Ran *ran) {
    g_bytes_unref(ran->core);
    g_bytes_unref(ran->tallies);
    g_clear_pointer(&ran->history, g_byte_array_unref);
    g_ptr_array_unref(ran->heard);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Ran, ran_clear)

#define FOR_EACH_STREAM(stream, mesh)                                                              \
    for (const HostStream *stream = (HostStream *)(mesh)->streams->data;                           \
         stream && stream < (HostStream *)(mesh)->streams->data + (mesh)->streams->len; stream++)

static Reference *start_reference(const Mesh *mesh) {
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    Reference *reference = reference_new(mesh->image, diagnostics);
    FOR_EACH_STREAM(stream, mesh) {
        EdgePort at = stream->port;
        reference_feed(reference, 0, at.x, at.y, at.port, at.color, (uint32_t *)stream->fed->data,
                       stream->fed->len);
    }
    return reference;
}

static Machine *start_product(const Mesh *mesh, const Way *way) {
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    Machine *machine = machine_new(way->core ?: mesh->image, &way->options, diagnostics);
    ck_assert_msg(machine, "%s: %s", way->name, diagnostics->text->str);
    FOR_EACH_STREAM(stream, mesh) {
        if (!machine_listen(machine, stream->port, diagnostics) ||
            (!way->core && !way->unfed &&
             !machine_feed(machine, stream->port, (uint32_t *)stream->fed->data, stream->fed->len,
                           diagnostics)))
            ck_abort_msg("%s", diagnostics->text->str);
    }
    return machine;
}

// These answers were worked out without any simulator.
static void check_expectations(const Mesh *mesh, const Reference *reference) {
    for (guint i = 0; i < mesh->expectations->len; i++) {
        const Expectation *wanted = &g_array_index(mesh->expectations, Expectation, i);
        int kernel = layout_at(&mesh->image->layout, wanted->x, wanted->y)->kernel;
        const Symbol *symbol = image_kernel(mesh->image, kernel)->object->symbols;
        while (strcmp(symbol->name, wanted->symbol) != 0) symbol++;
        g_autofree uint16_t *words = g_new(uint16_t, symbol->words);
        reference_read(reference, wanted->x, wanted->y, symbol->address, symbol->words, words);
        ck_assert_msg(memcmp(words, wanted->values->data, symbol->words * sizeof *words) == 0,
                      "in the reference, %s is wrong at (%d, %d)", wanted->symbol, wanted->x,
                      wanted->y);
    }
}

static GPtrArray *compare_streams(const Mesh *mesh, const Reference *reference, Machine *machine,
                                  const Way *way, GString *out) {
    GPtrArray *heard = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    FOR_EACH_STREAM(stream, mesh) {
        EdgePort at = stream->port;
        g_autoptr(GArray) wanted = reference_collect(reference, at.x, at.y, at.port, at.color);
        GArray *got = way->core ? g_array_copy(way->heard->pdata[heard->len])
                                : g_array_new(false, false, sizeof(uint32_t));
        machine_collect(machine, at, got);
        g_ptr_array_add(heard, got);
        if (!out->len &&
            (got->len != wanted->len ||
             (got->len && memcmp(got->data, wanted->data, got->len * sizeof(uint32_t)) != 0)))
            g_string_append_printf(out,
                                   "color %d out of port %c of (%u, %u) differs: %u wavelets in "
                                   "the reference, %u in the product\n",
                                   at.color, PORT_LETTERS[at.port], at.x, at.y, wanted->len,
                                   got->len);
    }
    return heard;
}

// A microthread may compute in the cycle in which a task gives up the processor.
static uint64_t turns_given_up(const Mesh *mesh, const Machine *machine, int kernel) {
    const Object *object = image_kernel(mesh->image, kernel)->object;
    uint64_t turns = 0;
    for (uint32_t i = 0; i < object->code_count; i++) {
        Opcode opcode = object->code[i].opcode;
        if (opcode == OP_JOIN || opcode == OP_YIELD)
            turns += machine_tallies(machine, kernel)[i].runs;
    }
    return turns;
}

// Checks that the instructions' tallies add up to the PEs', and their waits to the reference's.
// Returns them all.
static GBytes *check_tallies(const Mesh *mesh, const Reference *reference, const Machine *machine,
                             Outcome outcome) {
    GByteArray *all = g_byte_array_new();
    uint64_t balance[SPENT_KINDS] = {0};
    for (guint kernel = 0; kernel < mesh->image->kernels->len; kernel++) {
        const Tally *tallies = machine_tallies(machine, (int)kernel);
        uint32_t count = image_kernel(mesh->image, (int)kernel)->object->code_count;
        g_byte_array_append(all, (const guint8 *)tallies, count * sizeof *tallies);
        for (uint32_t i = 0; i < count * SPENT_KINDS; i++)
            balance[i % SPENT_KINDS] += tallies[i / SPENT_KINDS].cycles[i % SPENT_KINDS];
    }
    const Layout *layout = &mesh->image->layout;
    for (uint32_t y = layout->top; y < layout->height; y++)
        for (uint32_t x = layout->left; x < layout->width; x++) {
            Tally tally = machine_pe_tally(machine, x, y);
            tally.runs = machine_link_waits(machine, x, y);
            g_byte_array_append(all, (const guint8 *)&tally, sizeof tally);
            for (Spent spent = 0; spent < SPENT_KINDS; spent++)
                balance[spent] -= tally.cycles[spent];
            if (tally.cycles[SPENT_RECEIVING] + tally.cycles[SPENT_SENDING] +
                    tally.cycles[SPENT_CONTENDED] !=
                reference_waits(reference, x, y))
                ck_abort_msg("(%u, %u) has not waited as long as in the reference", x, y);
            int kernel = layout_at(layout, x, y)->kernel;
            if (outcome.idle && outcome.ending != ENDING_FAULT && kernel != NO_KERNEL &&
                tally.cycles[SPENT_COMPUTING] >
                    outcome.cycles + turns_given_up(mesh, machine, kernel))
                ck_abort_msg("(%u, %u) is more than fully busy", x, y);
        }
    for (Spent spent = 0; spent < SPENT_KINDS; spent++) ck_assert_uint_eq(balance[spent], 0);
    return g_byte_array_free_to_bytes(all);
}

// Compares a machine that has stopped with the reference, and leaves the file `core`.
static Ran check_state(const Mesh *mesh, Reference *reference, Machine *machine, Outcome outcome,
                       Way way) {
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    g_autoptr(GString) differences = g_string_new(NULL);
    find_differences(mesh->image, reference, machine, outcome, differences);
    Ran ran = {.heard = compare_streams(mesh, reference, machine, &way, differences)};
    if (mesh->finishes && outcome.idle && !way.unfed) machine_explain(machine, differences);
    if (differences->len) {
        g_autofree char *folder = g_get_current_dir();
        image_save(mesh->image, "image", NULL, NULL, diagnostics);
        ck_abort_msg("%d x %d, %s, to cycle %" G_GUINT64_FORMAT " (its image is in %s):\n%.1500s",
                     mesh->width, mesh->height, way.name, outcome.cycles, folder, differences->str);
    }
    ck_assert(machine_save(machine, "core", diagnostics));
    ran.core = file_read("core", SIZE_MAX, NO_SPAN, diagnostics);
    if (way.options.tallies) ran.tallies = check_tallies(mesh, reference, machine, outcome);
    if (way.options.journal && !way.stretch) ran.history = g_byte_array_new();
    if (way.options.journal) check_history(mesh->image, machine, ran.history);
    return ran;
}

// Runs until it is idle, or up to cycle `cap`.
static Ran check_run(const Mesh *mesh, Reference *reference, uint64_t cap, Way way) {
    g_autoptr(Machine) machine = start_product(mesh, &way);
    Outcome outcome = {.cycles = machine_clock(machine)};
    do
        outcome =
            machine_run(machine, MIN(way.stretch ?: NO_CYCLE_CAP,
                                     cap == NO_CYCLE_CAP ? cap : cap - MIN(cap, outcome.cycles)));
    while (!outcome.idle && outcome.cycles < cap);
    return check_state(mesh, reference, machine, outcome, way);
}

static void check_way(const Mesh *mesh, Reference *reference, uint64_t cap, Way way,
                      const Ran *same_core) {
    g_auto(Ran) ran = check_run(mesh, reference, cap, way);
    ck_assert_msg(!same_core || g_bytes_equal(ran.core, same_core->core),
                  "%s: the core differs from that of one thread", way.name);
    ck_assert_msg(!same_core || !ran.tallies || g_bytes_equal(ran.tallies, same_core->tallies),
                  "the tallies depend on the threads or the stops");
    if (!same_core || !ran.history || !same_core->history) return;
    ck_assert_msg(ran.history->len == same_core->history->len &&
                      !memcmp(ran.history->data, same_core->history->data, ran.history->len),
                  "the history depends on the threads");
}

static bool stop_now_and_then(void *context, const ThreadPlace *place) {
    (void)place;
    int *count = context;
    return ++*count % 97 || *count > 97 * 200;
}

// The host feeds each stream in parts, and leaves a mark in memory that no kernel uses.
static void check_host_between_runs(Mesh *mesh, uint64_t cycles, MachineOptions options) {
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    Way way = {"with a host that acts between runs", options, .unfed = true};
    g_autoptr(Reference) reference = reference_new(mesh->image, diagnostics);
    g_autoptr(Machine) machine = start_product(mesh, &way);
    Outcome outcome = {0};
    for (uint16_t part = 0, parts = pick(mesh, 2, 4); part < parts; part++) {
        reference_run(reference, outcome.cycles + 2 * outcome.idle);
        FOR_EACH_STREAM(stream, mesh) {
            EdgePort at = stream->port;
            guint first = stream->fed->len * part / parts,
                  count = stream->fed->len * (part + 1) / parts - first;
            if (!count) continue;
            const uint32_t *fed = &g_array_index(stream->fed, uint32_t, first);
            ck_assert(machine_feed(machine, at, fed, count, diagnostics));
            reference_feed(reference, outcome.cycles, at.x, at.y, at.port, at.color, fed, count);
        }
        const Layout *layout = &mesh->image->layout;
        uint32_t x = pick(mesh, (int)layout->left, (int)layout->width - 1),
                 y = pick(mesh, (int)layout->top, (int)layout->height - 1);
        if (layout_at(layout, x, y)->kernel != NO_KERNEL) {
            machine_write(machine, x, y, UNUSED_ADDRESS + part, 1, &parts);
            reference_write(reference, x, y, UNUSED_ADDRESS + part, 1, &parts);
        }
        outcome = machine_run(machine, pick(mesh, 2, one_in(mesh, 2) ? 20 : 2 + (int)cycles));
    }
    g_auto(Ran) ran = check_state(mesh, reference, machine, outcome, way);
}

START_TEST(a_random_mesh_runs_as_the_reference_does) {
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    g_autoptr(Mesh) mesh = mesh_new(_i, diagnostics);
    ck_assert_msg(mesh->image, "%.1500s",
                  strstr(diagnostics->text->str, "error") ?: diagnostics->text->str);
    g_autoptr(Reference) whole = start_reference(mesh), part = start_reference(mesh);
    ReferenceOutcome end =
        reference_run(whole, mesh->finishes ? LONGEST_FINISHING_RUN : longest_run(mesh));
    ck_assert(!mesh->finishes || (end.idle && !end.faulted));
    check_expectations(mesh, whole);

    uint64_t cap = end.idle ? NO_CYCLE_CAP : end.cycles,
             stretch = end.cycles / 200 + pick(mesh, 1, 37);
    MachineOptions one = {.threads = 1}, several = on_threads(_i);
    Observer observer = {
        .context = &(int){0}, .instruction = stop_now_and_then, .in_time_order = one_in(mesh, 2)};
    g_auto(Ran) plain = check_run(mesh, whole, cap, (Way){"whole", .options = one});
    // Where threads share a queue, what they waited for depends on when that is asked.
    Way tallying = {"tallied",
                    .options = {.threads = 1, .tallies = true, .journal = JOURNAL_BYTES}};
    if (!mesh->finishes && _i % 2) tallying.stretch = stretch;
    g_auto(Ran) tallied = check_run(mesh, whole, cap, tallying);
    if (mesh->finishes && _i % 2)
        tallying.stretch = stretch;
    else
        tallying.options = several, tallying.options.tallies = true,
        tallying.options.journal = JOURNAL_BYTES;
    tallying.options.restless = _i % 3 == 0;
    if (_i % 4 == 3 || _i % 8 == 2) tallying.options.journal = 0; // which lets PEs park
    check_way(mesh, whole, cap, tallying, &tallied);
    check_way(mesh, whole, cap, (Way){"on threads", .options = several}, &plain);
    check_way(mesh, whole, cap, (Way){"with AVX2", .options = {.threads = 1, .simd = SIMD_AVX2}},
              NULL);
    check_way(mesh, whole, cap, (Way){"without SIMD", .options = {.threads = 1, .simd = SIMD_NONE}},
              NULL);
    Way regrouping = {"regrouped", .options = one_in(mesh, 2) ? one : several};
    regrouping.options.restless = true;
    check_way(mesh, whole, cap, regrouping, NULL);
    check_way(mesh, whole, cap, (Way){"observed", .options = {.observer = &observer}}, NULL);
    check_way(mesh, whole, cap,
              (Way){"in stretches", one_in(mesh, 2) ? one : several, .stretch = stretch}, NULL);

    uint64_t stop = pick(mesh, 1, (int)end.cycles);
    g_auto(Ran) stopped = check_run(mesh, part, stop, (Way){"capped", .options = one});
    check_way(mesh, part, stop, (Way){"capped, in stretches", one, .stretch = stretch}, NULL);
    check_way(mesh, part, stop, (Way){"capped, on threads", .options = several}, &stopped);
    g_autoptr(Image) core = image_load("core", diagnostics);
    ck_assert_msg(core, "%s", diagnostics->text->str);
    g_auto(Ran) resumed = check_run(
        mesh, whole, cap, (Way){"from a core", one, .core = core, .heard = stopped.heard});
    check_way(mesh, whole, cap,
              (Way){"from a core, on threads", several, .core = core, .heard = stopped.heard},
              &resumed);
    check_host_between_runs(mesh, MIN(end.cycles, longest_run(mesh)),
                            one_in(mesh, 2) ? one : several);
}

static GBytes *core_at(Machine *machine, uint64_t cycle, const char *path) {
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    machine_run(machine, cycle - MIN(cycle, machine_clock(machine)));
    ck_assert(machine_save(machine, path, diagnostics));
    return file_read(path, SIZE_MAX, NO_SPAN, diagnostics);
}

static void check_core(GBytes *wanted, Machine *machine, uint64_t cycle, const char *name) {
    g_autoptr(GBytes) core = core_at(machine, cycle, name);
    g_autofree char *folder = g_get_current_dir();
    ck_assert_msg(g_bytes_equal(core, wanted),
                  "at cycle %" G_GUINT64_FORMAT ", %s/%s differs from `plain`", cycle, folder,
                  name);
}

static bool go_on(G_GNUC_UNUSED void *context, G_GNUC_UNUSED const ThreadPlace *place) {
    return true;
}

// A run that is interrupted stops at one cycle for the whole mesh, and can be run on from there.
static void check_interruptions(Mesh *mesh, Way way, Outcome end, GBytes *last) {
    volatile sig_atomic_t flag = false;
    way.options.interrupted = &flag;
    g_autoptr(Machine) machine = start_product(mesh, &way),
                       plain = start_product(mesh, &(Way){"plain", .options = {.threads = 1}});
    uint64_t cap = end.idle ? INT64_MAX : end.cycles;
    for (int i = 0; i < STOPS / 2; i++, flag = false) {
        uint64_t undisturbed = pick(mesh, 0, (int)end.cycles / STOPS);
        machine_run(machine, MIN(undisturbed, cap - machine_clock(machine)));
        flag = true;
        Outcome outcome = machine_run(machine, cap - machine_clock(machine));
        if (outcome.cycles + RAMP_UP_CAPACITY >= end.cycles) continue;
        ck_assert_int_eq(outcome.ending, ENDING_INTERRUPTED);
        g_autoptr(GBytes) wanted = core_at(plain, outcome.cycles, "plain");
        check_core(wanted, machine, outcome.cycles, "interrupted");
    }
    check_core(last, machine, cap, "interrupted");
}

typedef struct Stage {
    const Mesh *mesh;
    const Image *core;
    uint64_t end;
} Stage;

static void run_stage(const Cluster *cluster, void *context) {
    const Stage *stage = context;
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    g_autoptr(Machine) machine =
        start_product(stage->mesh, &(Way){"ranks", {.cluster = cluster}, .core = stage->core});
    machine_run(machine, stage->end - machine_clock(machine));
    ck_assert(machine_save(machine, "ranks", diagnostics));
}

// One cluster runs the first part, and another the rest.
static void check_ranks(Mesh *mesh, Outcome end, GBytes *last) {
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    run_as_ranks(pick(mesh, 2, 4), run_stage, &(Stage){mesh, NULL, end.cycles / 2});
    g_autoptr(Image) half = image_load("ranks", diagnostics);
    run_as_ranks(pick(mesh, 2, 3), run_stage,
                 &(Stage){mesh, half, end.idle ? INT64_MAX : end.cycles});
    g_autoptr(GBytes) core = file_read("ranks", SIZE_MAX, NO_SPAN, diagnostics);
    ck_assert_msg(g_bytes_equal(core, last), "the core differs under a cluster");
}

// Its bytes depend neither on the threads or ranks, nor on what they presumed, nor on the stops on
// the way. In its last few cycles a run may or may not know that it is idle.
START_TEST(a_random_mesh_has_one_core_for_each_cycle) {
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    g_autoptr(Mesh) mesh = mesh_new(_i, diagnostics);
    Way one = {"one thread", .options = {.threads = 1}};
    Way several = {"threads", .options = on_threads(_i)};
    Way unpresuming = {"observed", .options = {.observer = &(Observer){.instruction = go_on}}};
    g_autoptr(Machine) whole = start_product(mesh, &one), reloaded = start_product(mesh, &several),
                       observed = start_product(mesh, &unpresuming);
    Outcome end = machine_run(whole, longest_run(mesh) / 2);
    g_autoptr(Image) core = NULL;
    for (uint64_t cycle = 0; cycle + RAMP_UP_CAPACITY < end.cycles;
         cycle += pick(mesh, 1, one_in(mesh, 2) ? 3 : 1 + 4 * (int)end.cycles / STOPS)) {
        g_autoptr(Machine) plain = start_product(mesh, &one);
        g_autoptr(GBytes) wanted = core_at(plain, cycle, "plain");
        check_core(wanted, observed, cycle, "observed");
        check_core(wanted, reloaded, cycle, "reloaded");
        machine_free(reloaded);
        image_free(core);
        Way next = one_in(mesh, 2) ? one : several;
        next.core = core = image_load("reloaded", diagnostics);
        reloaded = start_product(mesh, &next);
    }
    g_autoptr(GBytes) last = core_at(whole, 0, "plain");
    check_core(last, reloaded, end.idle ? INT64_MAX : end.cycles, "reloaded");
    g_clear_pointer(&reloaded, machine_free);
    check_interruptions(mesh, one_in(mesh, 2) ? one : several, end, last);
    check_ranks(mesh, end, last);
}

void add_tests(TCase *tests) {
    Seeds seeds = seeds_from("MESH_SEEDS", USUAL_SEEDS);
    tcase_add_checked_fixture(tests, enter_scratch_folder, leave_scratch_folder);
    tcase_add_loop_test(tests, a_random_mesh_runs_as_the_reference_does, seeds.first, seeds.end);
    tcase_add_loop_test(tests, a_random_mesh_has_one_core_for_each_cycle, seeds.first, seeds.end);
    // These have a cohort on both sides of the horizon, a retry that is tallied across a snapshot,
    // a fork that is due just as the gangs regroup, a task that a microthread puts off while a
    // journal is kept, a fork whose horizon comes back as it resumes, a lane that goes from being
    // parked into flow with wavelets in its queue, a host that feeds a mesh which is idle, and
    // twice a parked PE that is sending when a wavelet comes for its next receive.
    static const int rare[] = {183, 377, 380, 408, 2115, 2206, 2497, 3259, 3409};
    // These stop as a queue's first wavelet arrives from a holdup, soon after a reload, twice
    // while wavelets are queued for a shared link, just as two colors meet there, and within the
    // leeway of a sender that has been given room.
    static const int rare_cores[] = {2323, 2372, 2527, 2599, 2807, 4595};
    if (g_getenv("MESH_SEEDS")) return;
    for (const int *seed = rare; seed < rare + G_N_ELEMENTS(rare); seed++)
        tcase_add_loop_test(tests, a_random_mesh_runs_as_the_reference_does, *seed, *seed + 1);
    for (const int *seed = rare_cores; seed < rare_cores + G_N_ELEMENTS(rare_cores); seed++)
        tcase_add_loop_test(tests, a_random_mesh_has_one_core_for_each_cycle, *seed, *seed + 1);
}

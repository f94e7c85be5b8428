// However a machine is run, it gives the same answer. MESH_SEEDS sets how many layouts are tried.
#include "compiler/paint/paint.h"
#include "runtime/machine/observe.h"
#include "tests/machine/mesh.h"
#include "tests/unit/scratch.h"

enum { USUAL_SEEDS = 60 };

typedef struct Ran {
    Outcome outcome;
    GBytes *core;
} Ran;

static void ran_clear(Ran *ran) { g_bytes_unref(ran->core); }
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Ran, ran_clear)

static void check_values(Machine *machine, const Image *image, const GArray *expectations) {
    for (guint i = 0; i < expectations->len; i++) {
        const Expectation *wanted = &g_array_index(expectations, Expectation, i);
        const Object *object =
            image_kernel(image, layout_at(&image->layout, wanted->x, wanted->y)->kernel)->object;
        const Symbol *symbol = object->symbols;
        while (strcmp(symbol->name, wanted->symbol) != 0) symbol++;
        g_autofree uint16_t *words = g_new(uint16_t, symbol->words);
        machine_read(machine, wanted->x, wanted->y, symbol->address, symbol->words, words);
        ck_assert_msg(memcmp(words, wanted->values->data, symbol->words * sizeof *words) == 0,
                      "%s is wrong at (%d, %d)", wanted->symbol, wanted->x, wanted->y);
    }
}

// Runs in stretches of `stretch` cycles, `times` times at most, and leaves the file `core`.
static Ran run(const Image *image, MachineOptions options, uint64_t stretch, int times,
               const GArray *expectations) {
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    g_autoptr(Machine) machine = machine_new(image, &options, diagnostics);
    ck_assert_msg(machine, "%s", diagnostics->text->str);
    Ran ran;
    do ran.outcome = machine_run(machine, stretch);
    while (--times && !ran.outcome.idle);
    if (ran.outcome.idle) {
        machine_explain(machine, diagnostics->text);
        ck_assert_str_eq(diagnostics->text->str, "");
        check_values(machine, image, expectations);
    }
    ck_assert(machine_save(machine, "core", diagnostics));
    ran.core = file_read("core", SIZE_MAX, NO_SPAN, diagnostics);
    return ran;
}

#define CHECK_SAME(wanted, got)                                                                    \
    do {                                                                                           \
        g_auto(Ran) other = got;                                                                   \
        ck_assert_uint_eq(other.outcome.cycles, (wanted).outcome.cycles);                          \
        ck_assert(g_bytes_equal(other.core, (wanted).core));                                       \
    } while (0)

static bool stop_now_and_then(void *context, const ThreadPlace *place) {
    (void)place;
    return ++*(int *)context % 97;
}

static void check_timing(const Image *image, Timing timing, int seed, const GArray *expectations) {
    MachineOptions plain = {.timing = timing, .threads = 1};
    MachineOptions threaded = {.timing = timing, .threads = 2 + seed % 3, .all_threads = true};
    MachineOptions portable = {.timing = timing, .threads = 1, .simd = SIMD_NONE};
    int instructions = 0;
    Observer observer = {&instructions, stop_now_and_then, NULL, seed % 2};
    MachineOptions observed = {.timing = timing, .observer = &observer};

    g_auto(Ran) whole = run(image, plain, NO_CYCLE_CAP, 1, expectations);
    ck_assert(whole.outcome.idle);
    CHECK_SAME(whole, run(image, threaded, NO_CYCLE_CAP, 1, expectations));
    CHECK_SAME(whole, run(image, portable, NO_CYCLE_CAP, 1, expectations));
    CHECK_SAME(whole, run(image, observed, NO_CYCLE_CAP, -1, expectations));
    uint64_t stretch = 1 + seed % 37;
    CHECK_SAME(whole, run(image, plain, stretch, -1, expectations));

    int stretches = 1 + (int)(whole.outcome.cycles * (seed % 10) / 10 / stretch);
    uint64_t cap = stretch * stretches;
    g_auto(Ran) part = run(image, plain, cap, 1, expectations);
    CHECK_SAME(part, run(image, plain, stretch, stretches, expectations));
    CHECK_SAME(part, run(image, threaded, cap, 1, expectations));
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    g_autoptr(Image) core = image_load("core", diagnostics);
    CHECK_SAME(whole, run(core, plain, NO_CYCLE_CAP, 1, expectations));
    CHECK_SAME(whole, run(core, threaded, NO_CYCLE_CAP, 1, expectations));
}

START_TEST(a_random_mesh_gives_one_answer) {
    g_autoptr(GArray) expectations = write_random_mesh(_i);
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    g_autoptr(Image) image = paint_image("mesh.paint", &(PaintOptions){.threads = 1}, diagnostics);
    ck_assert_msg(image, "%s", strstr(diagnostics->text->str, "error"));
    check_timing(image, TIMING_FAST, _i, expectations);
    check_timing(image, TIMING_EXACT, _i, expectations);
}

void add_tests(TCase *tests) {
    const char *seeds = g_getenv("MESH_SEEDS");
    tcase_add_checked_fixture(tests, enter_scratch_folder, leave_scratch_folder);
    tcase_add_loop_test(tests, a_random_mesh_gives_one_answer, 0,
                        seeds ? (int)g_ascii_strtoull(seeds, NULL, 10) : USUAL_SEEDS);
}

// Translated code leaves the same core as the portable interpreter.
#include "runtime/machine/pe/engine.h"
#include "runtime/machine/state/state.h"
#include "tests/machine/kernels.h"
#include "tests/machine/random_yeti.h"
#include "tests/machine/seeds.h"

// Returns the core; and with `tallies`, each instruction's after it.
static GBytes *run_as(const Image *image, MachineOptions options, int cycles, int stretches,
                      int seed) {
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    g_autoptr(Machine) machine = machine_new(image, &options, diagnostics);
    bool translated = machine->programs[0]->enter != NULL;
    ck_assert_msg(translated == (options.simd != SIMD_NONE), "the kernel was %s",
                  translated ? "translated" : "not translated");
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    uint16_t data[DATA_WORDS];
    for (int i = 0; i < DATA_WORDS; i++) data[i] = g_rand_int(random);
    GByteArray *left = g_bytes_unref_to_array(run_on_data(machine, cycles, stretches, data));
    if (options.tallies)
        g_byte_array_append(left, (const guint8 *)machine_tallies(machine, 0),
                            image_kernel(image, 0)->object->code_count * sizeof(Tally));
    return g_byte_array_free_to_bytes(left);
}

static GBytes *run(const Image *image, Simd simd, int cycles, int stretches, int seed) {
    return run_as(image, (MachineOptions){.simd = simd}, cycles, stretches, seed);
}

static void check_tallies(const Image *image, int cycles, int seed) {
    MachineOptions options = {.tallies = true, .journal = seed % 2};
    g_autoptr(GBytes) translated = run_as(image, options, cycles, 1, seed);
    options.simd = SIMD_NONE;
    g_autoptr(GBytes) interpreted = run_as(image, options, cycles, 1, seed);
    ck_assert(g_bytes_equal(translated, interpreted));
}

START_TEST(a_random_program_gives_one_answer) {
    write_random_program(_i);
    g_autoptr(Image) image = build_row(1, DATA_WORDS, "");
    g_autoptr(GBytes) interpreted = run(image, SIMD_NONE, CYCLES, 1, _i);
    g_autoptr(GBytes) translated = run(image, SIMD_AVX512, CYCLES, 1, _i);
    g_autoptr(GBytes) stopped_often = run(image, _i % 2 ? SIMD_AVX2 : SIMD_AVX512, CYCLES, 6, _i);
    ck_assert(g_bytes_equal(translated, interpreted));
    ck_assert(g_bytes_equal(stopped_often, interpreted));
    check_tallies(image, CYCLES, _i);
}

static void check_translation(const char *settings, int seed) {
    g_autoptr(Image) image = build_row(1, DATA_WORDS, settings);
    for (int cycles = 20000000; cycles > 1000; cycles = MIN(cycles - 97, 2000)) {
        g_autoptr(GBytes) interpreted = run(image, SIMD_NONE, cycles, 1, seed + cycles);
        g_autoptr(GBytes) translated = run(image, SIMD_AVX512, cycles, 1, seed + cycles);
        ck_assert(g_bytes_equal(translated, interpreted));
    }
    check_tallies(image, 20000000, seed);
}

START_TEST(moving_rows_are_checked_to_the_word) {
    static const int strides[][2] = {{1, 1}, {1, 0}, {1, -1}, {-1, -1}, {1, 2}};
    static const char *const variants[] = {"single", "single resized", "fused", "fused resized"};
    put_kernel("moving_rows", variants[_i % 4]);
    g_autofree char *settings =
        g_strdup_printf("TO_STRIDE:%d FROM_STRIDE:%d", strides[_i / 4][0], strides[_i / 4][1]);
    check_translation(settings, _i);
}

START_TEST(saved_rows_move_on) {
    static const int rows[][2] = {{24, 24}, {12, 13}, {48, 50}, {24, -24}};
    static const int steps[] = {12, 17, 0};
    put_kernel("saved_rows", "");
    g_autofree char *settings = g_strdup_printf("ROW:%d ROW_STRIDE:%d STEP:%d", rows[_i % 4][0],
                                                rows[_i % 4][1], steps[_i / 4]);
    check_translation(settings, _i);
}

static bool host_translates(void) {
#ifdef HAVE_TRANSLATOR
    return host_simd() != SIMD_NONE;
#else
    return false;
#endif
}

void add_tests(TCase *tests) {
    enum { SKIPPED = 77 }; // to Automake
    if (!host_translates()) {
        puts("there is no translator for this host");
        exit(SKIPPED);
    }
    Seeds seeds = seeds_from("YETI_SEEDS", USUAL_SEEDS);
    tcase_add_checked_fixture(tests, enter_scratch_folder, leave_scratch_folder);
    tcase_add_loop_test(tests, moving_rows_are_checked_to_the_word, 0, 20);
    tcase_add_loop_test(tests, saved_rows_move_on, 0, 12);
    tcase_add_loop_test(tests, a_random_program_gives_one_answer, seeds.first, seeds.end);
}

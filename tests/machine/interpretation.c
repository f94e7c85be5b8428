// On random Yeti programs, the interpreter's short cuts give the same values as the long way. A
// gang, whose lanes keep parting, does as the reference does.
#include "tests/machine/differences.h"
#include "tests/machine/random_yeti.h"
#include "tests/machine/seeds.h"
#include "tests/unit/scratch.h"

static void interpret(int words, uint16_t data[DATA_WORDS]) {
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    g_autoptr(Image) image = build_row(1, words, "");
    g_autoptr(Machine) machine =
        machine_new(image, &(MachineOptions){.simd = SIMD_NONE}, diagnostics);
    g_bytes_unref(run_on_data(machine, CYCLES, 1, data));
}

START_TEST(planning_in_advance_changes_no_value) {
    write_random_program(_i);
    g_autoptr(GRand) random = g_rand_new_with_seed(_i);
    uint16_t planned[DATA_WORDS], unplanned[DATA_WORDS];
    for (int i = 0; i < DATA_WORDS; i++) planned[i] = unplanned[i] = g_rand_int(random);
    interpret(DATA_WORDS, planned);
    interpret(1, unplanned);
    ck_assert(memcmp(planned, unplanned, sizeof planned) == 0);
}

// Some PEs start with the same data as the one before, and so keep together.
START_TEST(a_random_program_runs_in_a_gang_as_the_reference_does) {
    write_random_program(_i);
    g_autoptr(GRand) random = g_rand_new_with_seed(_i);
    int pes = _i % 10 ? 4 + _i % 3 : 18;
    g_autoptr(Image) image = build_row(pes, _i % 7 ? DATA_WORDS : 1, "");
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    g_autoptr(Reference) reference = reference_new(image, diagnostics);
    MachineOptions options = {.simd = _i / 3 % (SIMD_NONE + 1)};
    g_autoptr(Machine) machine = machine_new(image, &options, diagnostics);
    uint16_t data[DATA_WORDS];
    for (int x = 0; x < pes; x++) {
        for (int i = x && g_rand_boolean(random) ? DATA_WORDS : 0; i < DATA_WORDS; i++)
            data[i] = g_rand_int(random);
        machine_write(machine, x, 0, 0, DATA_WORDS, data);
        reference_write(reference, x, 0, 0, DATA_WORDS, data);
    }
    g_autoptr(GString) differences = g_string_new(NULL);
    find_differences(image, reference, machine, machine_run(machine, CYCLES / 3), differences);
    ck_assert_msg(!differences->len, "%.1500s", differences->str);
}

void add_tests(TCase *tests) {
    Seeds seeds = seeds_from("YETI_SEEDS", USUAL_SEEDS);
    tcase_add_checked_fixture(tests, enter_scratch_folder, leave_scratch_folder);
    tcase_add_loop_test(tests, planning_in_advance_changes_no_value, seeds.first, seeds.end);
    tcase_add_loop_test(tests, a_random_program_runs_in_a_gang_as_the_reference_does, seeds.first,
                        seeds.end);
}

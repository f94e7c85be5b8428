#include "lib/base/diagnostics.h"
#include "lib/base/source.h"
#include "lib/base/workers.h"
#include "lib/machine/isa.h"
#include "lib/machine/numbers.h"
#include "lib/machine/values.h"
#include "tests/unit/scratch.h"

START_TEST(a_message_marks_its_span_in_display_columns) {
    Diagnostics *diagnostics = diagnostics_new();
    const char text[] = "\xef\xbb\xbfxp a;\r\n∀i totl = 1;\r\n";
    Source *source = source_from_text("k.w", text, sizeof text - 1, diagnostics);
    diag_error(diagnostics, (Span){source, 11, 15}, "no such name");
    ck_assert_str_eq(diagnostics->text->str, "k.w:2:4: error: no such name\n"
                                             "    2 | ∀i totl = 1;\n"
                                             "      |    ^~~~\n");
    source_free(source);
    diagnostics_free(diagnostics);
}

START_TEST(another_encoding_is_named) {
    static const char *const encodings[][2] = {{"UTF-16", "UTF-16"},   {"UTF-16LE", "UTF-16"},
                                               {"UTF-16BE", "UTF-16"}, {"UTF-32", "UTF-32"},
                                               {"UTF-32LE", "UTF-32"}, {"UTF-32BE", "UTF-32"},
                                               {"LATIN1", "Latin-1"}};
    for (size_t i = 0; i < G_N_ELEMENTS(encodings); i++) {
        g_autoptr(Diagnostics) diagnostics = diagnostics_new();
        size_t size = 0;
        g_autofree char *text =
            g_convert("xp größe;", -1, encodings[i][0], "UTF-8", NULL, &size, NULL);
        ck_assert_ptr_null(source_from_text("k.w", text, size, diagnostics));
        ck_assert_msg(strstr(diagnostics->text->str, encodings[i][1]), "%s", encodings[i][0]);
    }
}

START_TEST(every_half_survives_a_round_trip) {
    for (uint32_t bits = 0; bits <= UINT16_MAX; bits++) {
        float value = half_to_float(bits);
        if (!isnan(value)) ck_assert_uint_eq(float_to_half(value), bits);
    }
}

START_TEST(signed_division_rounds_down) {
    uint32_t result = 0;
    ck_assert(isa_evaluate(OP_IDIV16, (uint32_t[]){(uint16_t)-9, 2, 0}, &result));
    ck_assert_uint_eq(result, (uint16_t)-5);
    ck_assert(!isa_evaluate(OP_IDIV16, (uint32_t[]){1, 0, 0}, &result));
}

static bool parse_seven(void *context, size_t index, Diagnostics *diagnostics) {
    uint64_t *numbers = context;
    return value_parse("7", SCALAR_U64, (uint16_t *)&numbers[index]) ||
           diag_error(diagnostics, NO_SPAN, "7 was refused");
}

// See contended.c.
START_TEST(jobs_may_read_the_first_numbers_of_a_process_at_once) {
    Diagnostics *diagnostics = diagnostics_new();
    uint64_t numbers[2] = {0};
    ck_assert(run_jobs(2, 2, parse_seven, numbers, diagnostics));
    ck_assert(numbers[0] == 7 && numbers[1] == 7);
    diagnostics_free(diagnostics);
}

START_TEST(the_tightest_cpu_quota_above_a_process_binds) {
    enter_scratch_folder();
    put_file("cpu.max", "max 100000\n");
    put_file("pod/cpu.max", "250000 100000\n");
    put_file("pod/job/cpu.max", "800000 100000\n");
    ck_assert_int_eq(quota_cores("0::/\n", "."), INT_MAX);
    ck_assert_int_eq(quota_cores("0::/pod/job\n", "."), 3);

    put_file("cpu/cpu.cfs_period_us", "100000\n");
    put_file("cpu/cpu.cfs_quota_us", "-1\n");
    ck_assert_int_eq(quota_cores("3:cpu,cpuacct:/\n0::/\n", "."), INT_MAX);
    put_file("cpu/cpu.cfs_quota_us", "50000\n");
    ck_assert_int_eq(quota_cores("3:cpu,cpuacct:/seen/from/the/host\n0::/\n", "."), 1);
    ck_assert_int_eq(quota_cores("4:cpuset:/\n", "."), INT_MAX);
    leave_scratch_folder();
}

void add_tests(TCase *tests) {
    tcase_add_test(tests, the_tightest_cpu_quota_above_a_process_binds);
    tcase_add_test(tests, jobs_may_read_the_first_numbers_of_a_process_at_once);
    tcase_add_test(tests, a_message_marks_its_span_in_display_columns);
    tcase_add_test(tests, another_encoding_is_named);
    tcase_add_test(tests, every_half_survives_a_round_trip);
    tcase_add_test(tests, signed_division_rounds_down);
}

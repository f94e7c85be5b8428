#include "lib/machine/values.h"
#include "lib/machine/numbers.h"
#include "tests/unit/unit.h"

static const char *reprinted(const char *text, ScalarType type) {
    uint16_t words[4];
    if (!value_parse(text, type, words)) return "refused";
    g_autoptr(GString) out = g_string_new(NULL);
    value_append(out, type, words);
    return g_intern_string(out->str);
}

START_TEST(values_are_read_and_printed_by_their_type) {
    static const struct {
        ScalarType type;
        const char *text, *printed;
    } cases[] = {
        {SCALAR_XP, "-32768", "-32768"},
        {SCALAR_XP, "32768", "refused"},
        {SCALAR_XP, "1.5", "refused"},
        {SCALAR_XP, "1e3", "1000"},
        {SCALAR_XP, "", "refused"},
        {SCALAR_XP, "1x", "refused"},
        {SCALAR_XP, "nan", "refused"},
        {SCALAR_U16, "0xffff", "65535"},
        {SCALAR_U16, "-1", "refused"},
        {SCALAR_U1, "1", "1"},
        {SCALAR_U1, "2", "refused"},
        {SCALAR_S32, "-2147483648", "-2147483648"},
        {SCALAR_U32, "4294967296", "refused"},
        {SCALAR_U64, "18446744073709551615", "18446744073709551615"},
        {SCALAR_SP, "61", "61"},
        {SCALAR_SP, "42.0833359", "42.083336"},
        {SCALAR_SP, "1e8", "100000000"},
        {SCALAR_SP, "-0", "-0"},
        {SCALAR_SP, "-inf", "-inf"},
        {SCALAR_SP, "nan", "nan"},
        {SCALAR_SP, "1e39", "refused"},
        {SCALAR_SP, "1e999", "refused"},
        {SCALAR_SP, "1.4e-45", "1e-45"},
        {SCALAR_SP, "3.4028235e38", "3.4028235e+38"},
        // The nearest text of eight digits is below this power of two, and too far.
        {SCALAR_SP, "0x1p87", "1.5474251e+26"},
        {SCALAR_HP, "0.1", "0.1"},
        {SCALAR_HP, "65504", "65500"},
        {SCALAR_HP, "65520", "refused"},
        // A tie, and a hair above it that a double would lose.
        {SCALAR_HP, "1.00048828125", "1"},
        {SCALAR_HP, "1.000488281250000000000001", "1.001"},
        {SCALAR_EP, "3.14159", "3.14"},
        {SCALAR_EP, "1e30", "1e+30"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        ck_assert_str_eq(reprinted(cases[i].text, cases[i].type), cases[i].printed);
}

static bool reads_back(ScalarType type, uint32_t bits) {
    uint16_t words[2] = {bits, bits >> 16}, again[2] = {0};
    g_autoptr(GString) text = g_string_new(NULL);
    value_append(text, type, words);
    return g_str_equal(text->str, "nan") ||
           (value_parse(text->str, type, again) && memcmp(words, again, sizeof words) == 0);
}

START_TEST(printed_floats_read_back_the_same) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int wrong = 0;
    for (uint32_t bits = 0; bits <= UINT16_MAX; bits++) {
        wrong += !reads_back(SCALAR_HP, bits);
        if (bits % 8) continue;
        wrong += !reads_back(SCALAR_SP, g_rand_int(random));
        wrong += !reads_back(SCALAR_EP, float_bits(ep_to_float(g_rand_int(random))));
    }
    ck_assert_int_eq(wrong, 0);
}

START_TEST(conversion_stops_at_the_first_number_that_does_not_fit) {
    uint16_t words[8];
    ck_assert_uint_eq(
        values_convert((NumberFormat){'i', 8}, (int64_t[]){-1, 32767, 32768}, 3, SCALAR_XP, words),
        2);
    ck_assert_uint_eq(words[0], 0xffff);
    int64_t wide[] = {INT64_MAX, -1};
    ck_assert_uint_eq(values_convert((NumberFormat){'i', 8}, wide, 2, SCALAR_U64, words), 1);
    ck_assert_mem_eq(words, wide, sizeof *wide);
}

void add_tests(TCase *tests) {
    tcase_add_test(tests, values_are_read_and_printed_by_their_type);
    tcase_add_test(tests, printed_floats_read_back_the_same);
    tcase_add_test(tests, conversion_stops_at_the_first_number_that_does_not_fit);
}

// The modules math and timer, on the simulator. MATH_BATCHES in the environment widens the sweeps.
#include "compiler/paint/paint.h"
#include "lib/machine/numbers.h"
#include "runtime/machine/machine.h"
#include "tests/unit/unit.h"

#include <glib/gstdio.h>
#include <mpfr.h>

enum { BATCH = 4096, DEFAULT_BATCHES = 3 };

// Paints `layout` with the kernel k.w beside it.
static Image *build(const char *kernel, const char *layout) {
    g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
    g_autofree char *kernel_path = g_build_filename(folder, "k.w", NULL);
    g_autofree char *layout_path = g_build_filename(folder, "k.paint", NULL);
    ck_assert(g_file_set_contents(kernel_path, kernel, -1, NULL));
    ck_assert(g_file_set_contents(layout_path, layout, -1, NULL));
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    PaintOptions options = {.library_paths =
                                (const char *[]){folder, SOURCE_ROOT "/lib/share/modules", NULL},
                            .threads = 1};
    Image *image = paint_image(layout_path, &options, diagnostics);
    g_remove(kernel_path);
    g_remove(layout_path);
    g_rmdir(folder);
    ck_assert_str_eq(diagnostics->text->str, "");
    return image;
}

static const Symbol *symbol(const Image *image, const char *name) {
    const Object *object = image_kernel(image, 0)->object;
    for (uint32_t i = 0; i < object->symbol_count; i++)
        if (!object->symbols[i].local && strcmp(object->symbols[i].name, name) == 0)
            return &object->symbols[i];
    ck_abort_msg("no symbol %s", name);
    return NULL;
}

static Machine *start(const Image *image) {
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    return machine_new(image, &(MachineOptions){.threads = 1}, diagnostics);
}

static void finish(Machine *machine) {
    Outcome outcome = machine_run(machine, NO_CYCLE_CAP);
    g_autoptr(GString) explanation = g_string_new(NULL);
    machine_explain(machine, explanation);
    ck_assert_str_eq(explanation->str, "");
    ck_assert_int_eq(outcome.ending, ENDING_FINISHED);
    ck_assert_uint_eq(outcome.stray_wavelets, 0);
}

static void read_symbol(Machine *machine, uint32_t x, uint32_t y, const Symbol *array,
                        void *values) {
    g_autofree uint16_t *words = g_new(uint16_t, array->words);
    machine_read(machine, x, y, array->address, array->words, words);
    memcpy(values, words, array->words * sizeof *words);
}

// math

typedef int Unary(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t mode);
typedef int Binary(mpfr_ptr result, mpfr_srcptr x, mpfr_srcptr y, mpfr_rnd_t mode);

// MPFR gives 1 / sqrt(-0) as +infinity; IEEE 754 keeps the sign.
static int exact_rsqrt(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t mode) {
    return mpfr_zero_p(x) ? mpfr_ui_div(result, 1, x, mode) : mpfr_rec_sqrt(result, x, mode);
}

static int exact_sigmoid(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t mode) {
    mpfr_neg(result, x, mode);
    mpfr_exp(result, result, mode);
    mpfr_add_ui(result, result, 1, mode);
    return mpfr_ui_div(result, 1, result, mode);
}

static const struct {
    const char *name;
    double usual; // a third of the samples lie within this of zero
    double ulp;   // the error that is allowed
    Unary *unary;
    Binary *binary;
} functions[] = {
    {"abs", 4, 0, .unary = mpfr_abs},        {"floor", 4, 0, .unary = mpfr_rint_floor},
    {"ceil", 4, 0, .unary = mpfr_rint_ceil}, {"round", 4, 0, .unary = mpfr_rint_round},
    {"sqrt", 4, 2, .unary = mpfr_sqrt},      {"rsqrt", 4, 2, .unary = exact_rsqrt},
    {"exp", 105, 2, .unary = mpfr_exp},      {"log", 4, 2, .unary = mpfr_log},
    {"tanh", 3, 2, .unary = mpfr_tanh},      {"sigmoid", 20, 2, .unary = exact_sigmoid},
    {"erf", 4, 2, .unary = mpfr_erf},        {"sin", 100, 2, .unary = mpfr_sin},
    {"cos", 100, 2, .unary = mpfr_cos},      {"sinpi", 3, 2, .unary = mpfr_sinpi},
    {"cospi", 3, 2, .unary = mpfr_cospi},    {"pow", 4, 2, .binary = mpfr_pow},
    {"atan2", 4, 2, .binary = mpfr_atan2},
};

static const float edges[] = {0,
                              INFINITY,
                              NAN,
                              1,
                              0.5F,
                              0.49999997F,
                              2,
                              3,
                              0x1p-149F,
                              0x1p-126F,
                              FLT_MAX,
                              88.72283F,
                              88.72284F,
                              103.97F,
                              0.875F,
                              32768,
                              32767.998F,
                              0x1.f37c8ap+95F,
                              0x1.f9cbe2p+7F,
                              1e-20F,
                              8388607.5F,
                              8388609,
                              16777215,
                              16777218};
enum { EDGES = 2 * G_N_ELEMENTS(edges) }; // with both signs

static float edge(int index) { return index % 2 ? -edges[index / 2] : edges[index / 2]; }

// A third each: any bits at all, the usual range, and the nearest floats to multiples of π/2.
static float draw(GRand *random, double usual) {
    switch (g_rand_int_range(random, 0, 3)) {
    case 0: return bits_float(g_rand_int(random));
    case 1: return (float)g_rand_double_range(random, -usual, usual);
    default: return (float)(round(exp2(g_rand_double_range(random, 0, 22))) * M_PI_2);
    }
}

// The first batch starts with every pair of edges. Half of the powers are aimed to be in range.
static void draw_arguments(GRand *random, int function, bool first, float *x, float *y) {
    G_STATIC_ASSERT(EDGES * EDGES <= BATCH);
    for (int i = 0; i < BATCH; i++) {
        bool at_edge = first && i < EDGES * (functions[function].binary ? EDGES : 1);
        x[i] = at_edge ? edge(i % EDGES) : draw(random, functions[function].usual);
        y[i] = at_edge ? edge(i / EDGES) : draw(random, functions[function].usual);
        if (!at_edge && functions[function].binary == mpfr_pow && i % 2)
            y[i] = (float)g_rand_double_range(random, -150, 128) / log2f(fabsf(x[i]));
    }
}

static double error_in_ulp(int function, float x, float y, float got) {
    MPFR_DECL_INIT(exact, 64);
    MPFR_DECL_INIT(second, 64);
    mpfr_set_flt(exact, x, MPFR_RNDN);
    mpfr_set_flt(second, y, MPFR_RNDN);
    if (functions[function].unary)
        functions[function].unary(exact, exact, MPFR_RNDN);
    else
        functions[function].binary(exact, exact, second, MPFR_RNDN);
    float nearest = mpfr_get_flt(exact, MPFR_RNDN);
    if (isnan(nearest)) return isnan(got) ? 0 : INFINITY;
    if (isinf(nearest) || mpfr_zero_p(exact))
        return float_bits(got) == float_bits(nearest) ? 0 : INFINITY;
    double unit = ldexp(1, (int)MAX(mpfr_get_exp(exact), -125) - 24);
    return isnan(got) ? INFINITY : fabs(got - mpfr_get_d(exact, MPFR_RNDN)) / unit;
}

static void write_batch(Machine *machine, const Symbol *array, const float *values) {
    uint16_t words[2 * BATCH];
    machine_write(machine, 0, 0, array->address, 2 * BATCH, memcpy(words, values, sizeof words));
}

// The function in a loop that becomes vectors, or in one that is not counted.
static Image *build_loop(int function, bool is_scalar) {
    const char *head =
        is_scalar ? "xp i = 0; while (i != %d) { %s i = i + 1; }" : "i in [0, %d) %s";
    g_autofree char *call = g_strdup_printf("x[i] <- %s(x[i]%s);", functions[function].name,
                                            functions[function].binary ? ", y[i]" : "");
    g_autofree char *loop = g_strdup_printf(head, BATCH, call);
    g_autofree char *kernel =
        g_strdup_printf("import math; sp x[%d], y[%d]; %s", BATCH, BATCH, loop);
    return build(kernel, "code(tile() 'k)");
}

static void run_batch(const Image *image, const float *x, const float *y, float *results) {
    g_autoptr(Machine) machine = start(image);
    write_batch(machine, symbol(image, "x"), x);
    write_batch(machine, symbol(image, "y"), y);
    finish(machine);
    read_symbol(machine, 0, 0, symbol(image, "x"), results);
}

START_TEST(math_is_within_two_ulp_and_the_same_in_scalar_code) {
    g_autoptr(Image) image = build_loop(_i, false);
    g_autoptr(Image) scalar_image = build_loop(_i, true);
    g_autoptr(GRand) random = g_rand_new_with_seed(_i);
    const char *wanted = g_getenv("MATH_BATCHES");
    gint64 batches = wanted ? g_ascii_strtoll(wanted, NULL, 10) : DEFAULT_BATCHES;
    double worst = 0;
    for (gint64 batch = 0; batch < batches; batch++) {
        float x[BATCH], y[BATCH], results[BATCH], scalar_results[BATCH];
        draw_arguments(random, _i, batch == 0, x, y);
        run_batch(image, x, y, results);
        run_batch(scalar_image, x, y, scalar_results);
        for (int i = 0; i < BATCH; i++) {
            if (float_bits(results[i]) != float_bits(scalar_results[i]) &&
                !(isnan(results[i]) && isnan(scalar_results[i])))
                ck_abort_msg("%s of %a is %a, but %a in scalar code", functions[_i].name, x[i],
                             results[i], scalar_results[i]);
            double error = error_in_ulp(_i, x[i], y[i], results[i]);
            if (error > functions[_i].ulp)
                ck_abort_msg("%s of %a and %a is %a: %g ulp out", functions[_i].name, x[i], y[i],
                             results[i], error);
            worst = MAX(worst, error);
        }
    }
    printf("%s: at most %.2f ulp\n", functions[_i].name, worst);
    mpfr_free_cache();
}

// timer

START_TEST(timer_counts_past_sixteen_bits) {
    g_autoptr(Image) image = build("import timer; u32 took[1]; u16 stamp[3]; sp a[1000], b[1000];\n"
                                   "timer_start(); u32 before = timer_read();\n"
                                   "k in [0, 100) i in [0, 1000) a[i] <+- b[i] * 3.0;\n"
                                   "took[0] = timer_read() - before; timer_stamp(stamp);",
                                   "code(tile() 'k)");
    g_autoptr(Machine) machine = start(image);
    uint64_t cycles = machine_run(machine, NO_CYCLE_CAP).last_instruction;
    uint32_t took = 0;
    uint64_t stamp = 0;
    read_symbol(machine, 0, 0, symbol(image, "took"), &took);
    read_symbol(machine, 0, 0, symbol(image, "stamp"), &stamp);
    ck_assert(took >= 100000 && took < stamp && stamp < cycles && cycles < took + 100);
}

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, math_is_within_two_ulp_and_the_same_in_scalar_code, 0,
                        G_N_ELEMENTS(functions));
    tcase_add_test(tests, timer_counts_past_sixteen_bits);
}

// The standard modules, run on the simulator. MATH_BATCHES in the environment widens the sweeps.
#include "compiler/paint/paint.h"
#include "lib/numbers.h"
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
    PaintOptions options = {
        .library_paths = (const char *[]){folder, SOURCE_ROOT "/lib/modules", NULL}, .threads = 1};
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

static Machine *start(const Image *image, Timing timing) {
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    return machine_new(image, &(MachineOptions){.timing = timing, .threads = 1}, diagnostics);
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

static const struct {
    const char *name;
    int (*exact)(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t mode);
    double usual; // a third of the samples lie within this of zero
} functions[] = {
    {"sqrt", mpfr_sqrt, 4}, {"rsqrt", mpfr_rec_sqrt, 4}, {"exp", mpfr_exp, 105},
    {"log", mpfr_log, 4},   {"tanh", mpfr_tanh, 3},      {"sin", mpfr_sin, 100},
    {"cos", mpfr_cos, 100},
};

// A third each: any bits at all, the usual range, and the nearest floats to multiples of π/2.
static void draw_arguments(GRand *random, double usual, float *arguments) {
    static const float edges[] = {
        0,         INFINITY, NAN,    1,     0x1p-149F,  0x1p-126F,       FLT_MAX,        88.72283F,
        88.72284F, 103.97F,  0.875F, 32768, 32767.998F, 0x1.f37c8ap+95F, 0x1.f9cbe2p+7F, 1e-20F};
    for (size_t i = 0; i < BATCH; i++) {
        double turns = round(exp2(g_rand_double_range(random, 0, 22)));
        arguments[i] = i < 2 * G_N_ELEMENTS(edges) ? (i % 2 ? -edges[i / 2] : edges[i / 2])
                       : i % 3 == 0                ? bits_float(g_rand_int(random))
                       : i % 3 == 1 ? (float)g_rand_double_range(random, -usual, usual)
                                    : (float)(turns * M_PI_2);
    }
}

static double error_in_ulp(int function, float x, float got) {
    MPFR_DECL_INIT(exact, 64);
    mpfr_set_flt(exact, x, MPFR_RNDN);
    functions[function].exact(exact, exact, MPFR_RNDN);
    // MPFR gives 1 / sqrt(-0) as +infinity; IEEE 754 keeps the sign.
    if (x == 0 && mpfr_inf_p(exact) && functions[function].exact == mpfr_rec_sqrt)
        mpfr_setsign(exact, exact, signbit(x), MPFR_RNDN);
    float nearest = mpfr_get_flt(exact, MPFR_RNDN);
    if (isnan(nearest)) return isnan(got) ? 0 : INFINITY;
    if (isinf(nearest) || mpfr_zero_p(exact))
        return float_bits(got) == float_bits(nearest) ? 0 : INFINITY;
    double unit = ldexp(1, (int)MAX(mpfr_get_exp(exact), -125) - 24);
    return isnan(got) ? INFINITY : fabs(got - mpfr_get_d(exact, MPFR_RNDN)) / unit;
}

START_TEST(math_is_within_two_ulp) {
    g_autofree char *kernel = g_strdup_printf(
        "import math; sp v[%d]; i in [0, %d) v[i] <- %s(v[i]);", BATCH, BATCH, functions[_i].name);
    g_autoptr(Image) image = build(kernel, "code(tile() 'k)");
    g_autoptr(GRand) random = g_rand_new_with_seed(_i);
    const char *wanted = g_getenv("MATH_BATCHES");
    double worst = 0;
    for (gint64 batch = wanted ? g_ascii_strtoll(wanted, NULL, 10) : DEFAULT_BATCHES; batch > 0;
         batch--) {
        float arguments[BATCH], results[BATCH];
        uint16_t words[2 * BATCH];
        draw_arguments(random, functions[_i].usual, arguments);
        g_autoptr(Machine) machine = start(image, TIMING_FAST);
        machine_write(machine, 0, 0, symbol(image, "v")->address, 2 * BATCH,
                      memcpy(words, arguments, sizeof words));
        finish(machine);
        read_symbol(machine, 0, 0, symbol(image, "v"), results);
        for (int i = 0; i < BATCH; i++) {
            double error = error_in_ulp(_i, arguments[i], results[i]);
            if (error > 2)
                ck_abort_msg("%s(%a) is %a: %g ulp out", functions[_i].name, arguments[i],
                             results[i], error);
            worst = MAX(worst, error);
        }
    }
    printf("%s: at most %.2f ulp\n", functions[_i].name, worst);
    mpfr_free_cache();
}

START_TEST(unused_functions_cost_no_memory) {
    g_autoptr(Image) bare = build("xp v[1]; v[0] = 1;", "code(tile() 'k)");
    g_autoptr(Image) importing = build("import math; import timer; import mesh; xp v[1]; v[0] = 1;",
                                       "code(tile() 'k [MESH_WIDTH:1 MESH_HEIGHT:1])");
    ck_assert_uint_eq(object_free_words(image_kernel(importing, 0)->object),
                      object_free_words(image_kernel(bare, 0)->object));
}

// timer

START_TEST(timer_counts_past_sixteen_bits) {
    g_autoptr(Image) image = build("import timer; u32 took[1]; u16 stamp[3]; sp a[1000], b[1000];\n"
                                   "timer_start(); u32 before = timer_read();\n"
                                   "k in [0, 100) i in [0, 1000) a[i] <+- b[i] * 3.0;\n"
                                   "took[0] = timer_read() - before; timer_stamp(stamp);",
                                   "code(tile() 'k)");
    g_autoptr(Machine) machine = start(image, TIMING_FAST);
    uint64_t cycles = machine_run(machine, NO_CYCLE_CAP).last_instruction;
    uint32_t took = 0;
    uint64_t stamp = 0;
    read_symbol(machine, 0, 0, symbol(image, "took"), &took);
    read_symbol(machine, 0, 0, symbol(image, "stamp"), &stamp);
    ck_assert(took >= 100000 && took < stamp && stamp < cycles && cycles < took + 100);
}

// mesh

enum { ROWS = 3, COLUMNS = 2, VALUES = 40, LEFT = 2, TOP = 1 };

static const char mesh_kernel[] =
    "import mesh;\n"
    "sp u[5][4], told[40], sums[40];\n"
    "xp x = mesh_x(), y = mesh_y();\n"
    "i in [0, 5) j in [0, 4) u[i][j] <- -1.0;\n"
    "i in [0, 3) j in [0, 2) u[i + 1][j + 1] <- 100 * (3 * y + i) + 2 * x + j;\n"
    "again in [0, 2) {\n"
    "    i in [0, 40) { told[i] <- 7 + i + x + y; sums[i] <- i + x + 10 * y; }\n"
    "    halo_exchange(3, 2, u);\n"
    "    broadcast(40, told);\n"
    "    all_reduce(40, sums);\n"
    "}\n";

static void check_mesh_pe(Machine *machine, const Image *image, int x, int y, int width,
                          int height) {
    float u[ROWS + 2][COLUMNS + 2], told[VALUES], sums[VALUES];
    read_symbol(machine, LEFT + x, TOP + y, symbol(image, "u"), u);
    read_symbol(machine, LEFT + x, TOP + y, symbol(image, "told"), told);
    read_symbol(machine, LEFT + x, TOP + y, symbol(image, "sums"), sums);
    for (int i = 0; i < ROWS + 2; i++) {
        for (int j = 0; j < COLUMNS + 2; j++) {
            int row = ROWS * y + i - 1, column = COLUMNS * x + j - 1;
            bool inside =
                row >= 0 && row < ROWS * height && column >= 0 && column < COLUMNS * width;
            ck_assert_float_eq(u[i][j], inside ? 100 * row + column : -1);
        }
    }
    for (int i = 0; i < VALUES; i++) {
        ck_assert_float_eq(told[i], 7 + i);
        ck_assert_float_eq(sums[i], width * height * (i + (width - 1) / 2.0 + 5 * (height - 1)));
    }
}

static const int shapes[][2] = {{1, 1}, {1, 4}, {5, 1}, {2, 2}, {4, 3}};

START_TEST(mesh_collectives) {
    int width = shapes[_i / 2][0], height = shapes[_i / 2][1];
    g_autofree char *layout = g_strdup_printf(
        "include \"mesh.paint\"\n"
        "let W = %d  let H = %d\n"
        "let [e w s n all] = color()\n"
        "let pes = code(rect(0 0 W H) 'k [MESH_WIDTH:W MESH_HEIGHT:H MESH_LEFT:2 MESH_TOP:1\n"
        "    mesh_east:e mesh_west:w mesh_south:s mesh_north:n mesh_all:all])\n"
        "union(tile() place(union(pes mesh_routes(W H e w s n all)) 2 1))\n",
        width, height);
    g_autoptr(Image) image = build(mesh_kernel, layout);
    g_autoptr(Machine) machine = start(image, _i % 2 ? TIMING_EXACT : TIMING_FAST);
    finish(machine);
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++) check_mesh_pe(machine, image, x, y, width, height);
}

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, math_is_within_two_ulp, 0, G_N_ELEMENTS(functions));
    tcase_add_test(tests, unused_functions_cost_no_memory);
    tcase_add_test(tests, timer_counts_past_sixteen_bits);
    tcase_add_loop_test(tests, mesh_collectives, 0, 2 * G_N_ELEMENTS(shapes));
}

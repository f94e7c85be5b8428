// Every host loop and stencil gives what the instruction table says, in each rounding mode.
#include "compiler/paint/paint.h"
#include "lib/machine/numbers.h"
#include "runtime/machine/code/kernels.h"
#include "runtime/machine/pe/engine.h"
#include "tests/unit/scratch.h"

#include <fenv.h>
#include <mpfr.h>

enum { COUNT = 16 * 16 + 8 + 5, ROWS = 2, ROUNDING_MODES = 4, TRIALS = 20000 };

// More than the widest host vector holds.
enum { GANG_SIZE = 18 };

static void round_in(int mode) {
    static const int modes[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    fesetround(modes[mode]);
}

static const Kernels *kernels_for(G_GNUC_UNUSED bool portable) {
#ifdef __x86_64__
    if (!portable && host_simd() != SIMD_NONE) return kernels_avx2;
#endif
    return kernels_portable;
}

static uint32_t words_get(const void *at, int words) {
    uint32_t value = 0;
    memcpy(&value, at, words * sizeof(Word));
    return value;
}

static void words_set(void *at, int words, uint32_t value) {
    memcpy(at, &value, words * sizeof(Word));
}

// Bits that are often at an edge of their type, or near each other in size.
static uint32_t draw(GRand *random, int words) {
    static const uint32_t edges[] = {
        0,          1,          15,         16,         31,         32,         0x3c00,
        0x7bff,     0x7c00,     0x7fff,     0x8000,     0xffff,     0x00800000, 0x33000000,
        0x477ff000, 0x4f000000, 0x7f7fffff, 0x7f800000, 0x7fc00000, 0x80000000, 0xffffffff};
    uint32_t bits = g_rand_int(random), kind = g_rand_int(random) % 4;
    if (kind == 0) bits = edges[bits % G_N_ELEMENTS(edges)];
    if (kind == 1) bits = words == 2 ? (bits & 0x87ffffff) | 0x40000000 : (bits & 0x8fff) | 0x3000;
    return words == 2 ? bits : bits & UINT16_MAX;
}

static bool same_value(OperandClass class, uint32_t a, uint32_t b) {
    if (a == b || !class_is_float(class)) return a == b;
    return class == CLASS_F16 ? isnan(half_to_float(a)) && isnan(half_to_float(b))
                              : isnan(bits_float(a)) && isnan(bits_float(b));
}

enum { ELEMENTS = ROWS * COUNT };

// An array for each operand. The source at position `scalar`, unless that is 0, has one element.
typedef struct Trial {
    Opcode opcode;
    Shape shape;
    uint32_t arrays[OPERAND_COUNT][ELEMENTS];
} Trial;

static Trial draw_trial(Opcode opcode, int scalar, GRand *random) {
    const OpcodeInfo *info = &opcode_info[opcode];
    Trial trial = {.opcode = opcode, .shape = {.rank = 2, .counts = {COUNT, ROWS}}};
    for (int position = 0; position < OPERAND_COUNT; position++) {
        int words = MAX(class_words(info->classes[position]), 1);
        trial.shape.sizes[position] = 2 * words;
        trial.shape.steps[0][position] = position && position == scalar ? 0 : 2 * words;
        trial.shape.steps[1][position] = COUNT * trial.shape.steps[0][position];
        for (int i = 0; i < ELEMENTS; i++) {
            uint32_t bits = draw(random, words);
            if (info->classes[position] == CLASS_PRED) bits &= 1;
            words_set((Word *)trial.arrays[position] + i * words, words,
                      bits + (info->divides && !bits));
        }
    }
    return trial;
}

static void check_results(const Trial *trial) {
    const OpcodeInfo *info = &opcode_info[trial->opcode];
    for (int i = 0; i < ELEMENTS; i++) {
        uint32_t values[OPERAND_COUNT], wanted;
        for (int position = 0; position < OPERAND_COUNT; position++)
            values[position] =
                words_get((char *)trial->arrays[position] + i * trial->shape.steps[0][position],
                          trial->shape.sizes[position] / 2);
        isa_evaluate(trial->opcode, values + 1, &wanted);
        if (!same_value(info->classes[0], values[0], wanted))
            ck_abort_msg("%s %#x, %#x, %#x gave %#x, not %#x", info->mnemonic, values[1], values[2],
                         values[3], values[0], wanted);
    }
}

static void check_kernel(Opcode opcode, Kernel *kernel, int scalar, GRand *random) {
    Trial trial = draw_trial(opcode, scalar, random);
    ck_assert(kernel(&trial.shape, (char *)trial.arrays[0], (char *)trial.arrays[1],
                     (char *)trial.arrays[2], (char *)trial.arrays[3]));
    check_results(&trial);
}

START_TEST(kernels_follow_the_table) {
    g_autoptr(GRand) random = g_rand_new_with_seed(_i);
    round_in(_i);
    for (int portable = 0; portable < 2; portable++) {
        for (Opcode opcode = 0; opcode < OPCODE_COUNT; opcode++) {
            const Kernels *kernels = &kernels_for(portable)[opcode];
            if (!opcode_info[opcode].computes) continue;
            check_kernel(opcode, kernels->in_order, 0, random);
            for (int scalar = 0; scalar < OPERAND_COUNT; scalar++)
                if (kernels->wide[scalar])
                    check_kernel(opcode, kernels->wide[scalar], scalar, random);
        }
    }
}

// The source at position `carried` is the result before; the other is a row of the same array. A
// running total moves along the array, and a reduction stays at `start`, perhaps inside that row.
static void check_carried(Opcode opcode, Kernel *kernel, int carried, bool runs, GRand *random) {
    Trial trial = draw_trial(opcode, 0, random);
    trial.shape.rank = 1;
    int size = trial.shape.sizes[0], words = size / 2, step = runs * size;
    trial.shape.steps[0][0] = trial.shape.steps[0][carried] = step;
    int start = size * g_rand_int_range(random, runs ? 1 : COUNT / 2, runs ? COUNT : ELEMENTS);
    char *got = (char *)trial.arrays[0], wanted[sizeof trial.arrays[0]];
    memcpy(wanted, got, sizeof wanted);
    for (ptrdiff_t i = 0; i < COUNT; i++) {
        uint32_t sources[3] = {0}, result;
        sources[carried - 1] = words_get(wanted + start + (i - 1) * step, words);
        sources[2 - carried] = words_get(wanted + i * size, words);
        isa_evaluate(opcode, sources, &result);
        words_set(wanted + start + i * step, words, result);
    }
    char *before = got + start - step;
    ck_assert(kernel(&trial.shape, got + start, carried == 1 ? before : got,
                     carried == 2 ? before : got, got));
    for (ptrdiff_t at = 0; at < (ptrdiff_t)ELEMENTS * size; at += size)
        if (!same_value(opcode_info[opcode].classes[0], words_get(got + at, words),
                        words_get(wanted + at, words)))
            ck_abort_msg("%s, carrying source %d", opcode_info[opcode].mnemonic, carried);
}

START_TEST(reductions_and_running_totals_follow_the_table) {
    g_autoptr(GRand) random = g_rand_new_with_seed(_i);
    const Kernels *kernels = kernels_for(_i % 2);
    for (Opcode opcode = 0; opcode < OPCODE_COUNT; opcode++) {
        const OpcodeInfo *info = &opcode_info[opcode];
        if (!info->computes || info->divides || info->classes[3] ||
            info->classes[0] != info->classes[1] || info->classes[0] != info->classes[2])
            continue;
        for (int form = 0; form < 4; form++)
            check_carried(opcode, kernels[opcode].in_order, 1 + form % 2, form / 2, random);
    }
}

enum { ARRAY_WORDS = 2 * ELEMENTS };

// The body of a loop, counted by R0, that applies the instruction to one element of each array.
static void put_scalar_form(GString *text, const Trial *trial) {
    const OpcodeInfo *info = &opcode_info[trial->opcode];
    g_autoptr(GString) operands = g_string_new("");
    g_autofree char *store = NULL;
    g_string_append(text, "add16 R1 = R0, R0;\n");
    for (int position = 0; position < OPERAND_COUNT && info->classes[position]; position++) {
        bool wide = trial->shape.sizes[position] == 4,
             tests = info->classes[position] == CLASS_PRED;
        g_autofree char *name = g_strdup_printf("%c%d", wide ? 'D' : 'R', 2 + 2 * position);
        g_autofree char *element = g_strdup_printf("[R%d+%d]", wide, position * ARRAY_WORDS);
        g_string_append_printf(operands, "%s%s",
                               position == 1 ? " = "
                               : position    ? ", "
                                             : "",
                               tests ? "P1" : name);
        if (!position)
            store = tests ? g_strdup_printf("select16 %s = 1, 0, P1;", element)
                          : g_strdup_printf("st%d %s = %s;", wide ? 32 : 16, element, name);
        else if (tests)
            g_string_append_printf(text, "eq16 P1 = %s, 1;\n", element);
        else
            g_string_append_printf(text, "ld%d %s = %s;\n", wide ? 32 : 16, name, element);
    }
    g_string_append_printf(text, "%s %s;\n%s\n", info->mnemonic, operands->str, store);
}

static void write_kernel(const Trial *trial, bool vector) {
    const OpcodeInfo *info = &opcode_info[trial->opcode];
    g_autoptr(GString) text = g_string_new("");
    g_string_append_printf(text, "u16 data[%d] address(0);\n", OPERAND_COUNT * ARRAY_WORDS);
    for (int position = 0; position < OPERAND_COUNT; position++)
        g_string_append_printf(text,
                               "vector v%d register(T0%d) = {.base=%d, .length=%d, .stride=1};\n",
                               position, position, position * ARRAY_WORDS, ELEMENTS);
    g_string_append(text, "task main id(8) status(active) {\ntop:\n");
    if (vector)
        g_string_append_printf(text, "%s [T00] = [T01]%s%s;\n", info->mnemonic,
                               info->classes[2] ? ", [T02]" : "",
                               info->classes[3] ? ", [T03]" : "");
    else
        put_scalar_form(text, trial);
    g_string_append_printf(text, "add16 R0 = R0, 1;\nlt16 P0 = R0, %d;\nP0? jnc top;\n}\n",
                           vector ? 1 : ELEMENTS);
    put_file("trial.yeti", text->str);
}

// Runs a trial on each PE of a row. The second rounds in another mode than the rest.
static void check_on_pes(const Image *image, Trial *trials, Simd simd, int rounding) {
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    g_autoptr(Machine) machine = machine_new(image, &(MachineOptions){.simd = simd}, diagnostics);
    uint16_t mode[GANG_SIZE];
    for (uint32_t x = 0; x < image->layout.width; x++) {
        mode[x] = (rounding + (x == 1)) % ROUNDING_MODES;
        machine_write(machine, x, 0, MAPPED_FLOAT_CONTROL, 1, &mode[x]);
        machine_write(machine, x, 0, ARRAY_WORDS, 3 * ARRAY_WORDS, (uint16_t *)trials[x].arrays[1]);
    }
    ck_assert_int_eq(machine_run(machine, NO_CYCLE_CAP).ending, ENDING_FINISHED);
    for (uint32_t x = 0; x < image->layout.width; x++) {
        machine_read(machine, x, 0, 0, ARRAY_WORDS, (uint16_t *)trials[x].arrays[0]);
        round_in(mode[x]);
        check_results(&trials[x]);
        round_in(0);
    }
}

static void check_instruction(Opcode opcode, bool vector, int pes, int rounding, GRand *random) {
    g_autofree Trial *trials = g_new(Trial, pes);
    for (int x = 0; x < pes; x++) trials[x] = draw_trial(opcode, 0, random);
    write_kernel(trials, vector);
    g_autofree char *layout = g_strdup_printf("code(rect(0 0 %d 1) 'trial)", pes);
    put_file("row.paint", layout);
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    g_autoptr(Image) image = paint_image("row.paint", &(PaintOptions){.threads = 1}, diagnostics);
    ck_assert_msg(image, "%.500s", diagnostics->text->str);
    for (Simd simd = host_simd(); simd <= SIMD_NONE; simd++)
        check_on_pes(image, trials, simd, rounding);
}

START_TEST(instructions_follow_the_table_on_a_lone_pe_and_in_a_gang) {
    g_autoptr(GRand) random = g_rand_new_with_seed(_i);
    int pes = _i < ROUNDING_MODES ? 1 : GANG_SIZE, rounding = _i % ROUNDING_MODES;
    for (Opcode opcode = 0; opcode < OPCODE_COUNT; opcode++) {
        const OpcodeInfo *info = &opcode_info[opcode];
        if (!info->computes) continue;
        check_instruction(opcode, false, pes, rounding, random);
        if (info->classes[0] != CLASS_PRED && info->classes[3] != CLASS_PRED)
            check_instruction(opcode, true, pes, rounding, random);
    }
}

static const mpfr_rnd_t modes[ROUNDING_MODES] = {MPFR_RNDN, MPFR_RNDU, MPFR_RNDD, MPFR_RNDZ};

// The result rounded once, to 11 bits, by MPFR.
static float exactly(Opcode opcode, const float sources[3], bool half, mpfr_rnd_t mode) {
    mpfr_t a, b, c, result;
    mpfr_inits2(24, a, b, c, NULL);
    mpfr_init2(result, 11);
    mpfr_set_flt(a, sources[0], mode), mpfr_set_flt(b, sources[1], mode),
        mpfr_set_flt(c, sources[2], mode);
    int inexact = opcode == OP_FMACH || opcode == OP_FMACE   ? mpfr_fma(result, b, c, a, mode)
                  : opcode == OP_FADDH || opcode == OP_FADDE ? mpfr_add(result, a, b, mode)
                  : opcode == OP_FMULH || opcode == OP_FMULE ? mpfr_mul(result, a, b, mode)
                  : opcode == OP_FDIVH || opcode == OP_FDIVE ? mpfr_div(result, a, b, mode)
                                                             : mpfr_set(result, a, mode);
    mpfr_set_emin(half ? -23 : -135), mpfr_set_emax(half ? 16 : 128);
    mpfr_subnormalize(result, mpfr_check_range(result, inexact, mode), mode);
    mpfr_set_emin(mpfr_get_emin_min()), mpfr_set_emax(mpfr_get_emax_max());
    float value = mpfr_get_flt(result, mode);
    mpfr_clears(a, b, c, result, NULL);
    return value;
}

static float value_of(OperandClass class, uint32_t bits) {
    return class == CLASS_F16   ? half_to_float(bits)
           : class == CLASS_F19 ? ep_to_float(bits)
                                : bits_float(bits);
}

// Two factors whose product is at one end of float's range, after a term of about its size if
// `adds`.
static void draw_extreme_product(GRand *random, uint32_t bits[3], bool adds) {
    int power = g_rand_boolean(random) ? g_rand_int_range(random, -142, -120)
                                       : g_rand_int_range(random, 124, 130);
    int powers[] = {power + g_rand_int_range(random, -14, 14), power / 2 + 9,
                    power - power / 2 - 9};
    for (int i = !adds; i < 3; i++) {
        float fraction = bits_float((g_rand_int(random) & 0x807fffff) | float_bits(1));
        bits[i - !adds] = float_bits(ldexpf(fraction, powers[i]));
    }
}

START_TEST(short_floats_round_once) {
    static const Opcode opcodes[] = {OP_FADDH, OP_FMULH, OP_FDIVH, OP_FMACH, OP_FS2H,
                                     OP_FADDE, OP_FMULE, OP_FDIVE, OP_FMACE, OP_FS2E};
    g_autoptr(GRand) random = g_rand_new_with_seed(_i);
    for (size_t trial = 0; trial < TRIALS * G_N_ELEMENTS(opcodes); trial++) {
        Opcode opcode = opcodes[trial % G_N_ELEMENTS(opcodes)];
        const OperandClass *classes = opcode_info[opcode].classes;
        uint32_t bits[3], result;
        float sources[3];
        for (int i = 0; i < 3; i++) bits[i] = draw(random, class_words(classes[1]));
        if (g_rand_boolean(random) && (opcode == OP_FMULE || opcode == OP_FMACE))
            draw_extreme_product(random, bits, opcode == OP_FMACE);
        for (int i = 0; i < 3; i++) sources[i] = value_of(classes[1], bits[i]);
        round_in(_i);
        isa_evaluate(opcode, bits, &result);
        round_in(0);
        float got = value_of(classes[0], result),
              wanted = exactly(opcode, sources, classes[0] == CLASS_F16, modes[_i]);
        if (!same_value(CLASS_F32, float_bits(got), float_bits(wanted)))
            ck_abort_msg("%s %a, %a, %a gave %a, not %a", opcode_info[opcode].mnemonic, sources[0],
                         sources[1], sources[2], got, wanted);
    }
    mpfr_free_cache();
}

START_TEST(floats_become_integers_and_saturate) {
    static const struct {
        Opcode opcode;
        long least, most;
    } conversions[] = {{OP_FS2XP16, INT16_MIN, INT16_MAX},
                       {OP_FS2U16, 0, UINT16_MAX},
                       {OP_FS2XP32, INT32_MIN, INT32_MAX},
                       {OP_FS2U32, 0, UINT32_MAX}};
    g_autoptr(GRand) random = g_rand_new_with_seed(_i);
    MPFR_DECL_INIT(value, 24);
    for (int trial = 0; trial < 4 * TRIALS; trial++) {
        // Every other one is within a few floats of a power of two.
        uint32_t bits[3] = {draw(random, 2)}, got;
        if (g_rand_boolean(random))
            bits[0] = (bits[0] & FLOAT_SIGN) +
                      float_bits(ldexpf(1, g_rand_int_range(random, -2, 34))) +
                      g_rand_int_range(random, -3, 4);
        mpfr_set_flt(value, bits_float(bits[0]), MPFR_RNDN);
        long whole = mpfr_get_si(value, modes[_i]), least = conversions[trial % 4].least,
             most = conversions[trial % 4].most;
        round_in(_i);
        isa_evaluate(conversions[trial % 4].opcode, bits, &got);
        round_in(0);
        if (got != (CLAMP(whole, least, most) & (most - least)))
            ck_abort_msg("%a gave %#x, between %ld and %ld", bits_float(bits[0]), got, least, most);
    }
}

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, enter_scratch_folder, leave_scratch_folder);
    tcase_add_loop_test(tests, kernels_follow_the_table, 0, ROUNDING_MODES);
    tcase_add_loop_test(tests, reductions_and_running_totals_follow_the_table, 0, 16);
    tcase_add_loop_test(tests, instructions_follow_the_table_on_a_lone_pe_and_in_a_gang, 0,
                        2 * ROUNDING_MODES);
    tcase_add_loop_test(tests, short_floats_round_once, 0, ROUNDING_MODES);
    tcase_add_loop_test(tests, floats_become_integers_and_saturate, 0, ROUNDING_MODES);
}

// Every host loop gives what the instruction table says, element by element, in each rounding mode.
#include "lib/numbers.h"
#include "runtime/machine/pe/engine.h"
#include "runtime/machine/pe/memory.h"
#include "tests/unit/unit.h"

#include <mpfr.h>

enum { COUNT = 16 * 16 + 8 + 5, ROWS = 2, ROUNDING_MODES = 4, TRIALS = 20000 };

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

static void check_kernel(Opcode opcode, Kernel *kernel, int scalar, GRand *random) {
    const OpcodeInfo *info = &opcode_info[opcode];
    uint32_t storage[OPERAND_COUNT][ROWS * COUNT];
    Shape shape = {.count = COUNT, .rows = ROWS};
    int words[OPERAND_COUNT];
    for (int position = 0; position < OPERAND_COUNT; position++) {
        words[position] = MAX(class_words(info->classes[position]), 1);
        shape.steps[position] = position && position == scalar ? 0 : 2 * words[position];
        shape.row_steps[position] = COUNT * shape.steps[position];
        for (int i = 0; i < ROWS * COUNT; i++) {
            uint32_t bits = draw(random, words[position]);
            words_set((Word *)storage[position] + i * words[position], words[position],
                      bits + (info->divides && !bits));
        }
    }
    ck_assert(kernel(&shape, (char *)storage[0], (char *)storage[1], (char *)storage[2],
                     (char *)storage[3]));
    for (int i = 0; i < ROWS * COUNT; i++) {
        uint32_t values[OPERAND_COUNT], wanted;
        for (int position = 0; position < OPERAND_COUNT; position++)
            values[position] =
                words_get((char *)storage[position] + i * shape.steps[position], words[position]);
        isa_evaluate(opcode, values + 1, &wanted);
        if (!same_value(info->classes[0], values[0], wanted))
            ck_abort_msg("%s %#x, %#x, %#x gave %#x, not %#x", info->mnemonic, values[1], values[2],
                         values[3], values[0], wanted);
    }
}

START_TEST(kernels_follow_the_table) {
    g_autoptr(GRand) random = g_rand_new_with_seed(_i);
    const Engine *engines[] = {engine_for_host(true), engine_for_host(false)};
    set_host_rounding(_i);
    for (size_t engine = 0; engine < G_N_ELEMENTS(engines); engine++) {
        for (Opcode opcode = 0; opcode < OPCODE_COUNT; opcode++) {
            const Kernels *kernels = &engines[engine]->kernels[opcode];
            if (!opcode_info[opcode].computes) continue;
            check_kernel(opcode, kernels->in_order, 0, random);
            for (int scalar = 0; scalar < OPERAND_COUNT; scalar++)
                if (kernels->wide[scalar])
                    check_kernel(opcode, kernels->wide[scalar], scalar, random);
        }
    }
}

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

START_TEST(short_floats_round_once) {
    static const Opcode opcodes[] = {OP_FADDH, OP_FMULH, OP_FDIVH, OP_FMACH, OP_FS2H,
                                     OP_FADDE, OP_FMULE, OP_FDIVE, OP_FMACE, OP_FS2E};
    static const mpfr_rnd_t modes[] = {MPFR_RNDN, MPFR_RNDU, MPFR_RNDD, MPFR_RNDZ};
    g_autoptr(GRand) random = g_rand_new_with_seed(_i);
    for (size_t trial = 0; trial < TRIALS * G_N_ELEMENTS(opcodes); trial++) {
        Opcode opcode = opcodes[trial % G_N_ELEMENTS(opcodes)];
        const OperandClass *classes = opcode_info[opcode].classes;
        uint32_t bits[3], result;
        float sources[3];
        for (int i = 0; i < 3; i++) {
            bits[i] = draw(random, class_words(classes[1]));
            sources[i] = value_of(classes[1], bits[i]);
        }
        set_host_rounding(_i);
        isa_evaluate(opcode, bits, &result);
        set_host_rounding(0);
        float got = value_of(classes[0], result),
              wanted = exactly(opcode, sources, classes[0] == CLASS_F16, modes[_i]);
        if (!same_value(CLASS_F32, float_bits(got), float_bits(wanted)))
            ck_abort_msg("%s %a, %a, %a gave %a, not %a", opcode_info[opcode].mnemonic, sources[0],
                         sources[1], sources[2], got, wanted);
    }
    mpfr_free_cache();
}

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, kernels_follow_the_table, 0, ROUNDING_MODES);
    tcase_add_loop_test(tests, short_floats_round_once, 0, ROUNDING_MODES);
}

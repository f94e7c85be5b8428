// Expands each instruction's behaviour over lanes. The loops of fixed length are written for the C
// compiler to turn into single SIMD instructions.
#include "lib/behaviours.h"
#include "runtime/machine/pe/lanes.h"

#define USED(Class) (CLASS_##Class != CLASS_NONE)
#define IS_PAIR(Class) (sizeof(Bits##Class) == sizeof(WordPair))
#define SHIFT(Class, position) (IS_PAIR(Class) ? 0 : 16 * (halves >> (position)&1))
#define SOURCE(Class, plane, position)                                                             \
    (Bits##Class)(USED(Class) ? (plane)[lane] >> SHIFT(Class, position) : 0)

#ifdef __clang__
#define INDEPENDENT
#else
#define INDEPENDENT _Pragma("GCC ivdep")
#endif
#define EACH_LANE(from)                                                                            \
    INDEPENDENT _Pragma("GCC unroll 1") for (size_t i = 0, lane = (from); i < VECTOR_LANES;        \
                                             i++, lane++)

// Changes only the operand's half, and only in the pass's lanes.
#define RESULT(Class, value)                                                                       \
    {                                                                                              \
        uint32_t field = IS_PAIR(Class) ? UINT32_MAX : 0xffffU << SHIFT(Class, 0);                 \
        if (VECTOR_LANES > 1) field &= pass->mask[lane];                                           \
        d[lane] = (d[lane] & ~field) | ((uint32_t)(value) << SHIFT(Class, 0) & field);             \
    }

// The compiler does not vectorise conversions of halves by itself.
#if VECTOR_LANES >= 8
#define HAS_HALVES(D, A) (CLASS_##D == CLASS_F16 || CLASS_##A == CLASS_F16)
typedef uint16_t Halves __attribute__((vector_size(2 * VECTOR_LANES)));

INLINE void widen(void *values, const WordPair *plane, int shift) {
    Halves halves = __builtin_convertvector(load(plane) >> shift, Halves);
#if VECTOR_LANES == 16
    _mm512_storeu_ps(values, _mm512_cvtph_ps((__m256i)halves));
#else
    _mm256_storeu_ps(values, _mm256_cvtph_ps((__m128i)halves));
#endif
}

INLINE void narrow(uint32_t *bits, const void *values) {
#if VECTOR_LANES == 16
    _mm512_storeu_si512(bits, _mm512_cvtepu16_epi32(_mm512_cvtps_ph(_mm512_loadu_ps(values),
                                                                    _MM_FROUND_CUR_DIRECTION)));
#else
    _mm256_storeu_si256((void *)bits, _mm256_cvtepu16_epi32(_mm256_cvtps_ph(
                                          _mm256_loadu_ps(values), _MM_FROUND_CUR_DIRECTION)));
#endif
}

#define VALUES(Class, values, plane, position)                                                     \
    Value##Class values[VECTOR_LANES];                                                             \
    if (CLASS_##Class == CLASS_F16)                                                                \
        widen(values, (plane) + at, SHIFT(Class, position));                                       \
    else                                                                                           \
        EACH_LANE (at) values[i] = UNPACK_##Class(SOURCE(Class, plane, position))

#define THROUGH_FLOATS(id, D, A, B, C)                                                             \
    VALUES(A, first, a, 1);                                                                        \
    VALUES(B, second, b, 2);                                                                       \
    VALUES(C, third, c, 3);                                                                        \
    Value##D results[VECTOR_LANES];                                                                \
    uint32_t bits[VECTOR_LANES];                                                                   \
    EACH_LANE (at) results[i] = behave_##id(first[i], second[i], third[i]);                        \
    if (CLASS_##D == CLASS_F16) narrow(bits, results);                                             \
    EACH_LANE (at) RESULT(D, CLASS_##D == CLASS_F16 ? bits[i] : PACK_##D(results[i]))
#else
#define HAS_HALVES(D, A) false
#define THROUGH_FLOATS(id, D, A, B, C)
#endif

// A lane outside the pass may have a divisor of zero.
#define KERNEL(id, D, A, B, C, divides)                                                            \
    static void lanes_##id(const Pass *pass, WordPair *d, const WordPair *a, const WordPair *b,    \
                           const WordPair *c, unsigned halves) {                                   \
        const size_t from = pass->first, end = VECTOR_LANES == 1 ? from + 1 : pass->end;           \
        for (uint32_t left = pass->count;;) {                                                      \
            size_t at = from;                                                                      \
            do {                                                                                   \
                if (HAS_HALVES(D, A)) {                                                            \
                    THROUGH_FLOATS(id, D, A, B, C)                                                 \
                } else                                                                             \
                    EACH_LANE (at)                                                                 \
                        RESULT(D, apply_##id(SOURCE(A, a, 1),                                      \
                                             SOURCE(B, b, 2) | ((divides) && !SOURCE(B, b, 2)),    \
                                             SOURCE(C, c, 3)))                                     \
            } while ((at += VECTOR_LANES) < end);                                                  \
            if (!--left) return;                                                                   \
            d += pass->steps[0], a += pass->steps[1];                                              \
            if (USED(B)) b += pass->steps[2];                                                      \
            if (USED(C)) c += pass->steps[3];                                                      \
        }                                                                                          \
    }

#define COMPUTE(id, number, mnemonic, D, A, B, C, ...) KERNEL(id, D, A, B, C, false)
#define DIVIDE(id, number, mnemonic, D, A, B, C, ...) KERNEL(id, D, A, B, C, true)
#include "lib/isa.def"

LaneKernel *const lane_kernels[OPCODE_COUNT] = {
#define COMPUTE(id, ...) [OP_##id] = lanes_##id,
#include "lib/isa.def"
};

#if VECTOR_LANES == 1
#define COMPUTE(id, ...)                                                                           \
    static uint32_t once_##id(uint32_t a, uint32_t b, uint32_t c) { return apply_##id(a, b, c); }
#include "lib/isa.def"

uint32_t (*const lane_applications[OPCODE_COUNT])(uint32_t a, uint32_t b, uint32_t c) = {
#define COMPUTE(id, ...) [OP_##id] = once_##id,
#include "lib/isa.def"
};
#endif

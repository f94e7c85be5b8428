// Expands each instruction's behaviour into its two loops. The fixed-length loops over lanes are
// written for the C compiler to turn into single SIMD instructions.
#include "lib/behaviours.h"
#include "runtime/machine/pe/engine.h"

// Elements are only word-aligned, and memory is reached as every type.
#define ELEMENT(Class, at) (*(Loose##Class *)(at))
#define LOOSE(Class) typedef Bits##Class __attribute__((aligned(2), may_alias)) Loose##Class;
// clang-format off
LOOSE(NONE) LOOSE(PRED) LOOSE(U16) LOOSE(S16) LOOSE(F16) LOOSE(U32) LOOSE(S32) LOOSE(F32) LOOSE(F19)
// clang-format on

#define USED(Class) (CLASS_##Class != CLASS_NONE)
#define SOURCE(Class, at) (USED(Class) ? ELEMENT(Class, at) : 0)
#define LANE(Class, at, lane) ELEMENT(Class, (at) + (lane) * sizeof(Bits##Class))
#define EACH_LANE(count) _Pragma("GCC unroll 1") for (size_t lane = 0; lane < (count); lane++)

#define EACH_ROW                                                                                   \
    for (uint32_t rows = s.rows; rows--; row_d += s.row_steps[0], row_a += s.row_steps[1],         \
                  row_b += s.row_steps[2], row_c += s.row_steps[3])
#define START_ROW                                                                                  \
    char *d = row_d;                                                                               \
    const char *a = row_a, *b = row_b, *c = row_c
#define KERNEL(name)                                                                               \
    static bool name(const Shape *shape, char *row_d, const char *row_a, const char *row_b,        \
                     const char *row_c)

#define IN_ORDER(id, D, A, B, C, divides)                                                          \
    KERNEL(in_order_##id) {                                                                        \
        const Shape s = *shape;                                                                    \
        EACH_ROW {                                                                                 \
            START_ROW;                                                                             \
            if (CLASS_##D == CLASS_##A && USED(B) && !(divides) && s.accumulates) {                \
                Bits##D total = ELEMENT(D, d);                                                     \
                for (uint32_t i = s.count; i--; b += s.steps[2], c += s.steps[3])                  \
                    total = apply_##id(total, SOURCE(B, b), SOURCE(C, c));                         \
                ELEMENT(D, d) = total;                                                             \
                continue;                                                                          \
            }                                                                                      \
            for (uint32_t i = s.count; i--;                                                        \
                 d += s.steps[0], a += s.steps[1], b += s.steps[2], c += s.steps[3]) {             \
                if ((divides) && !SOURCE(B, b)) return false;                                      \
                ELEMENT(D, d) = apply_##id(SOURCE(A, a), SOURCE(B, b), SOURCE(C, c));              \
            }                                                                                      \
        }                                                                                          \
        return true;                                                                               \
    }

#ifdef __AVX2__

    enum {
        UNROLL = 4
    };

// The compiler does not vectorise conversions of halves by itself.
static inline void widen_halves(void *values, const char *at) {
    _mm256_storeu_ps(values, _mm256_cvtph_ps(_mm_loadu_si128((const void *)at)));
}

static inline void narrow_halves(char *at, const void *values) {
    __m128i halves = _mm256_cvtps_ph(_mm256_loadu_ps(values), _MM_FROUND_CUR_DIRECTION);
    _mm_storeu_si128((void *)at, halves);
}

#define LOAD_LANES(Class, values, at)                                                              \
    Value##Class values[LANES];                                                                    \
    if (CLASS_##Class == CLASS_F16)                                                                \
        widen_halves(values, at);                                                                  \
    else                                                                                           \
        EACH_LANE(LANES) values[lane] = UNPACK_##Class(USED(Class) ? LANE(Class, at, lane) : 0)

// A scalar source is read from a block of copies, over and over.
#define SPREAD(Class, name, position)                                                              \
    Bits##Class copies_##name[UNROLL * LANES] __attribute__((aligned(WIDE_BYTES)));                \
    if (USED(Class) && !s.steps[position]) {                                                       \
        Bits##Class scalar = ELEMENT(Class, row_##name);                                           \
        EACH_LANE(UNROLL *LANES) copies_##name[lane] = scalar;                                     \
        row_##name = (const char *)copies_##name;                                                  \
    }

#define BLOCKS(id, D, A, B, C, blocks)                                                             \
    {                                                                                              \
        _Pragma("GCC unroll 4") for (size_t at = 0; at < (size_t)(blocks)*LANES; at += LANES)      \
            block_##id(d + at * sizeof(Bits##D), a + at * sizeof(Bits##A),                         \
                       b + at * sizeof(Bits##B), held ? c : c + at * sizeof(Bits##C));             \
        ADVANCE((ptrdiff_t)(blocks)*LANES, D)                                                      \
    }
#define ADVANCE(count, D)                                                                          \
    d += (count) * sizeof(Bits##D), a += (count)*s.steps[1], b += (count)*s.steps[2],              \
        c += (count)*s.steps[3];

#define WIDE_ROWS(id, D, A, B, C)                                                                  \
    EACH_ROW {                                                                                     \
        START_ROW;                                                                                 \
        if (held) c = (const char *)factors;                                                       \
        for (uint32_t i = s.count / (UNROLL * LANES); i--;) BLOCKS(id, D, A, B, C, UNROLL)         \
        if (s.count & 2 * LANES) BLOCKS(id, D, A, B, C, 2)                                         \
        if (s.count & LANES) BLOCKS(id, D, A, B, C, 1)                                             \
        for (uint32_t i = s.count % LANES; i--;) {                                                 \
            ELEMENT(D, d) = apply_##id(SOURCE(A, a), SOURCE(B, b), SOURCE(C, c));                  \
            ADVANCE((ptrdiff_t)1, D)                                                               \
        }                                                                                          \
    }

#define LANES_OF(D, A) (WIDE_BYTES / MAX(sizeof(Value##D), sizeof(Value##A)))

// A multiply-add has more loads than the host has ports, unless its scalar is held in a register.
#define WIDE(id, D, A, B, C)                                                                       \
    static inline __attribute__((always_inline)) void block_##id(char *d, const char *a,           \
                                                                 const char *b, const char *c) {   \
        enum { LANES = LANES_OF(D, A) };                                                           \
        LOAD_LANES(A, first, a);                                                                   \
        LOAD_LANES(B, second, b);                                                                  \
        LOAD_LANES(C, third, c);                                                                   \
        Value##D results[LANES];                                                                   \
        EACH_LANE(LANES) results[lane] = behave_##id(first[lane], second[lane], third[lane]);      \
        if (CLASS_##D == CLASS_F16)                                                                \
            narrow_halves(d, results);                                                             \
        else                                                                                       \
            EACH_LANE(LANES) LANE(D, d, lane) = PACK_##D(results[lane]);                           \
    }                                                                                              \
    KERNEL(wide_##id) {                                                                            \
        enum { LANES = LANES_OF(D, A) };                                                           \
        Shape s = *shape;                                                                          \
        Bits##C factors[LANES];                                                                    \
        SPREAD(A, a, 1) SPREAD(B, b, 2) if (CLASS_##C == CLASS_F32 && !s.steps[3]) {               \
            const bool held = true;                                                                \
            Bits##C factor = ELEMENT(C, row_c);                                                    \
            EACH_LANE(LANES) factors[lane] = factor;                                               \
            s.steps[3] = 0;                                                                        \
            WIDE_ROWS(id, D, A, B, C)                                                              \
        }                                                                                          \
        else {                                                                                     \
            const bool held = false;                                                               \
            SPREAD(C, c, 3) WIDE_ROWS(id, D, A, B, C)                                              \
        }                                                                                          \
        return true;                                                                               \
    }

#define WIDE_KERNEL(id, D) CLASS_##D == CLASS_PRED ? NULL : wide_##id
#else
#define WIDE(id, D, A, B, C)
#define WIDE_KERNEL(id, D) NULL
#endif

#define COMPUTE(id, mnemonic, D, A, B, C, ...) IN_ORDER(id, D, A, B, C, false) WIDE(id, D, A, B, C)
#define DIVIDE(id, mnemonic, D, A, B, C, ...) IN_ORDER(id, D, A, B, C, true)
#include "lib/isa.def"

const Kernels ENGINE_NAME(kernels)[OPCODE_COUNT] = {
#define COMPUTE(id, mnemonic, D, ...) [OP_##id] = {in_order_##id, WIDE_KERNEL(id, D)},
#define DIVIDE(id, ...) [OP_##id] = {in_order_##id, NULL},
#include "lib/isa.def"
};

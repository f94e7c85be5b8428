// Expands each instruction's behaviour into its stencils. See stencils.h.
#include "lib/machine/behaviours.h"

// clang-format off
typedef BitsNONE PassedNONE; typedef BitsPRED PassedPRED; typedef BitsU16 PassedU16;
typedef BitsS16  PassedS16;  typedef BitsF16  PassedF16;  typedef BitsU32 PassedU32;
typedef BitsS32  PassedS32;  typedef float    PassedF32;  typedef BitsF19 PassedF19;
// clang-format on

#define EITHER_WAY(Class)                                                                          \
    union {                                                                                        \
        Passed##Class passed;                                                                      \
        Bits##Class bits;                                                                          \
    }
#define BITS(Class, value) ((EITHER_WAY(Class)){.passed = (value)}.bits)

#define SCALAR(id, D, A, B, C)                                                                     \
    Passed##D scalar_##id(Passed##A a, Passed##B b, Passed##C c) {                                 \
        return (EITHER_WAY(D)){.bits = apply_##id(BITS(A, a), BITS(B, b), BITS(C, c))}.passed;     \
    }

// These end in a host vector's bytes.
typedef uint32_t Block32 __attribute__((vector_size(32)));
typedef uint32_t Block64 __attribute__((vector_size(64)));
#define TARGET32
#define TARGET64 __attribute__((target("avx512bw,avx512dq,avx512vl,prefer-vector-width=512")))

// The compiler does not vectorise conversions of halves by itself. A block of them is two of
// floats.
#define WIDEN32(block, part)                                                                       \
    (Block32) _mm256_cvtph_ps(_mm256_extracti128_si256((__m256i)block, part))
#define WIDEN64(block, part)                                                                       \
    (Block64) _mm512_cvtph_ps(_mm512_extracti64x4_epi64((__m512i)block, part))
#define NARROW32(low, high)                                                                        \
    (Block32) _mm256_set_m128i(_mm256_cvtps_ph((__m256)high, _MM_FROUND_CUR_DIRECTION),            \
                               _mm256_cvtps_ph((__m256)low, _MM_FROUND_CUR_DIRECTION))
#define NARROW64(low, high)                                                                        \
    (Block64) _mm512_inserti64x4(                                                                  \
        _mm512_castsi256_si512(_mm512_cvtps_ph((__m512)low, _MM_FROUND_CUR_DIRECTION)),            \
        _mm512_cvtps_ph((__m512)high, _MM_FROUND_CUR_DIRECTION), 1)

// Applies a function to each lane of three blocks.
#define BY_LANES(bytes, function, Lane, a, b, c)                                                   \
    ({                                                                                             \
        union {                                                                                    \
            Block##bytes block;                                                                    \
            Lane lanes[bytes / sizeof(Lane)];                                                      \
        } d = {{0}}, first = {a}, second = {b}, third = {c};                                       \
        _Pragma("GCC unroll 1") for (size_t i = 0; i < bytes / sizeof(Lane); i++) d.lanes[i] =     \
            function(first.lanes[i], second.lanes[i], third.lanes[i]);                             \
        d.block;                                                                                   \
    })
#define AS_FLOATS(bytes, id, part)                                                                 \
    BY_LANES(bytes, behave_##id, float, WIDEN##bytes(a, part), WIDEN##bytes(b, part),              \
             WIDEN##bytes(c, part))

#define SIZE_FITS(D, Class)                                                                        \
    (CLASS_##Class != CLASS_PRED &&                                                                \
     (CLASS_##Class == CLASS_NONE || sizeof(Bits##D) == sizeof(Bits##Class)))

// One that has no use is left as a trap.
#define WIDE(bytes, id, D, A, B, C)                                                                \
    TARGET##bytes Block##bytes wide##bytes##_##id(Block##bytes a, Block##bytes b,                  \
                                                  Block##bytes c) {                                \
        if (!SIZE_FITS(D, D) || !SIZE_FITS(D, A) || !SIZE_FITS(D, B) || !SIZE_FITS(D, C) ||        \
            (CLASS_##D == CLASS_F16) != (CLASS_##A == CLASS_F16))                                  \
            __builtin_trap();                                                                      \
        if (CLASS_##D != CLASS_F16) return BY_LANES(bytes, apply_##id, Bits##D, a, b, c);          \
        Block##bytes low = AS_FLOATS(bytes, id, 0), high = AS_FLOATS(bytes, id, 1);                \
        return NARROW##bytes(low, high);                                                           \
    }

#define COMPUTE(id, number, mnemonic, D, A, B, C, ...)                                             \
    SCALAR(id, D, A, B, C) WIDE(32, id, D, A, B, C) WIDE(64, id, D, A, B, C)
#define DIVIDE(id, number, mnemonic, D, A, B, C, ...) SCALAR(id, D, A, B, C)
#include "lib/machine/isa.def"

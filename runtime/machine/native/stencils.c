// Expands each instruction's behaviour into its stencils. See stencils.h.
#include "lib/behaviours.h"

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

typedef uint32_t Block __attribute__((vector_size(32)));

#define LANES(Class)                                                                               \
    union {                                                                                        \
        Block block;                                                                               \
        Bits##Class lanes[sizeof(Block) / sizeof(Bits##Class)];                                    \
    }
#define SIZE_FITS(D, Class)                                                                        \
    (CLASS_##Class != CLASS_PRED &&                                                                \
     (CLASS_##Class == CLASS_NONE || sizeof(Bits##D) == sizeof(Bits##Class)))

// One that has no use is left as a trap, which has no return to cut off.
#define WIDE(id, D, A, B, C)                                                                       \
    Block wide_##id(Block a, Block b, Block c) {                                                   \
        if (!SIZE_FITS(D, D) || !SIZE_FITS(D, A) || !SIZE_FITS(D, B) || !SIZE_FITS(D, C))          \
            __builtin_trap();                                                                      \
        LANES(D) d = {{0}}, first = {a}, second = {b}, third = {c};                                \
        _Pragma("GCC unroll 1") for (size_t i = 0; i < sizeof d / sizeof *d.lanes; i++)            \
            d.lanes[i] = apply_##id(first.lanes[i], second.lanes[i], third.lanes[i]);              \
        return d.block;                                                                            \
    }

#define COMPUTE(id, mnemonic, D, A, B, C, ...) SCALAR(id, D, A, B, C) WIDE(id, D, A, B, C)
#define DIVIDE(id, mnemonic, D, A, B, C, ...) SCALAR(id, D, A, B, C)
#include "lib/isa.def"

// Expands each instruction's behaviour into its two loops. The fixed-length loops over lanes are
// written for the C compiler to turn into single SIMD instructions.
#include "runtime/machine/code/kernels.h"
#include "lib/machine/behaviours.h"
#include "runtime/machine/code/uop.h"

#include <glib.h>

// Elements are only word-aligned, and memory is reached as every type.
#define ELEMENT(Class, at) (*(Loose##Class *)(at))
#define LOOSE(Class) typedef Bits##Class __attribute__((aligned(2), may_alias)) Loose##Class
// clang-format off
LOOSE(NONE); LOOSE(PRED); LOOSE(U16); LOOSE(S16); LOOSE(F16); LOOSE(U32); LOOSE(S32); LOOSE(F32); LOOSE(F19);
// clang-format on

#define SOURCE(Class, at) (USED(Class) ? ELEMENT(Class, at) : 0)
#define VALUE(Class, at) UNPACK_##Class(SOURCE(Class, at))
#define LANE(Class, at, lane) ELEMENT(Class, (at) + (lane) * sizeof(Bits##Class))
#define EACH_LANE(count) _Pragma("GCC unroll 1") for (size_t lane = 0; lane < (count); lane++)

#define KERNEL(name)                                                                               \
    static bool name(const Shape *shape, char *d, const char *a, const char *b, const char *c)

#define STEP_ON(steps) (d += (steps)[0], a += (steps)[1], b += (steps)[2], c += (steps)[3])

// Does the outermost loop for a kernel that has fewer of its own.
static __attribute__((noinline)) bool outer_loop(const Shape *shape, char *d, const char *a,
                                                 const char *b, const char *c, Kernel *kernel) {
    Shape inner = *shape;
    inner.rank--;
    for (uint32_t i = inner.counts[inner.rank]; i--; STEP_ON(inner.steps[inner.rank]))
        if (!kernel(&inner, d, a, b, c)) return false;
    return true;
}

#define COPY_STEPS(copy, from) const ptrdiff_t copy[] = {(from)[0], (from)[1], (from)[2], (from)[3]}

// In a reduction or a running total, one source is the result before.
#define CARRIES(position, source) (steps[position] == steps[0] && (source) + steps[position] == d)

// Whether only the last result has to be stored, and the second source is one row.
static inline bool reduces_row(const Shape *shape, const char *d, const char *b, ptrdiff_t size) {
    return !shape->steps[0][0] && shape->steps[0][2] == size &&
           (d + size <= b || d >= b + shape->counts[0] * size);
}

#define CARRY(D, carried, next)                                                                    \
    {                                                                                              \
        Value##D last = UNPACK_##D(ELEMENT(D, carried));                                           \
        for (size_t i = count; i--; STEP_ON(steps))                                                \
            last = UNPACK_##D(ELEMENT(D, d) = PACK_##D(next));                                     \
        return true;                                                                               \
    }

// The compiler reorders such a loop for the operations on integers that allow it.
#define REDUCE_ROW(id, D, B)                                                                       \
    {                                                                                              \
        Bits##D last = ELEMENT(D, d);                                                              \
        EACH_LANE(count) last = apply_##id(last, LANE(B, b, lane), 0);                             \
        ELEMENT(D, d) = last;                                                                      \
        return true;                                                                               \
    }

#define IN_ORDER(id, D, A, B, C, divides)                                                          \
    KERNEL(in_order_##id) {                                                                        \
        if (shape->rank > 1) return outer_loop(shape, d, a, b, c, in_order_##id);                  \
        COPY_STEPS(steps, shape->steps[0]);                                                        \
        const size_t count = shape->counts[0];                                                     \
        const bool binary = CLASS_##D == CLASS_##B && !USED(C);                                    \
        if (CLASS_##D == CLASS_##A && USED(B) && !(divides)) {                                     \
            if (binary && !class_is_float(CLASS_##D) && CARRIES(1, a) &&                           \
                reduces_row(shape, d, b, sizeof(Bits##D)))                                         \
                REDUCE_ROW(id, D, B)                                                               \
            if (CARRIES(1, a)) CARRY(D, a, behave_##id(last, VALUE(B, b), VALUE(C, c)))            \
            if (binary && CARRIES(2, b)) CARRY(D, b, behave_##id(VALUE(A, a), last, 0))            \
        }                                                                                          \
        for (size_t i = count; i--; STEP_ON(steps)) {                                              \
            if ((divides) && !SOURCE(B, b)) return false;                                          \
            ELEMENT(D, d) = apply_##id(SOURCE(A, a), SOURCE(B, b), SOURCE(C, c));                  \
        }                                                                                          \
        return true;                                                                               \
    }

#ifdef __AVX2__

enum { FLOAT_LANES = WIDE_BYTES / sizeof(float) };

// The compiler does not vectorise conversions of halves by itself.
static inline void widen_halves(void *values, const char *at, int count) {
#pragma GCC unroll 2
    for (int i = 0; i < count; i += FLOAT_LANES)
        _mm256_storeu_ps((float *)values + i,
                         _mm256_cvtph_ps(_mm_loadu_si128((const void *)&LANE(F16, at, i))));
}

static inline void narrow_halves(char *at, const void *values, int count) {
#pragma GCC unroll 2
    for (int i = 0; i < count; i += FLOAT_LANES)
        _mm_storeu_si128(
            (void *)&LANE(F16, at, i),
            _mm256_cvtps_ph(_mm256_loadu_ps((const float *)values + i), _MM_FROUND_CUR_DIRECTION));
}

#define HAS_HALVES(D, A) (CLASS_##D == CLASS_F16 || CLASS_##A == CLASS_F16)

// As many as fill a host vector with the narrowest operand; halves go as the floats that they
// become.
#define LANES_OF(D, A, B)                                                                          \
    (WIDE_BYTES / MIN(MIN(sizeof(Value##D), sizeof(Value##A)), sizeof(Value##B)))
#define AT(Class, row, element) ((row) + (element) * sizeof(Bits##Class))

// In these, `scalar` is the position of the source that is one, and `held` is its value.
#define LOAD_LANES(Class, values, position, at)                                                    \
    Value##Class values[LANES];                                                                    \
    if (!USED(Class) || scalar == (position))                                                      \
        EACH_LANE(LANES) values[lane] = UNPACK_##Class(held);                                      \
    else if (CLASS_##Class == CLASS_F16)                                                           \
        widen_halves(values, at, LANES);                                                           \
    else                                                                                           \
        EACH_LANE(LANES) values[lane] = UNPACK_##Class(LANE(Class, at, lane))

#define LOAD_ONE(Class, position, row, element)                                                    \
    (scalar == (position) ? held : SOURCE(Class, AT(Class, row, element)))

#define ONE_ELEMENT(id, D, A, B, C, at)                                                            \
    LANE(D, d, at) = apply_##id(LOAD_ONE(A, 1, a, at), LOAD_ONE(B, 2, b, at), LOAD_ONE(C, 3, c, at))

#define WIDE_BLOCK(id, D, A, B, C)                                                                 \
    INLINE void block_##id(char *d, const char *a, const char *b, const char *c, size_t at,        \
                           int scalar, uint32_t held) {                                            \
        enum { LANES = LANES_OF(D, A, B) };                                                        \
        if (!HAS_HALVES(D, A)) {                                                                   \
            INDEPENDENT EACH_LANE(LANES) ONE_ELEMENT(id, D, A, B, C, at + lane);                   \
            return;                                                                                \
        }                                                                                          \
        LOAD_LANES(A, first, 1, AT(A, a, at));                                                     \
        LOAD_LANES(B, second, 2, AT(B, b, at));                                                    \
        LOAD_LANES(C, third, 3, AT(C, c, at));                                                     \
        Value##D results[LANES];                                                                   \
        EACH_LANE(LANES) results[lane] = behave_##id(first[lane], second[lane], third[lane]);      \
        if (CLASS_##D == CLASS_F16)                                                                \
            narrow_halves(AT(D, d, at), results, LANES);                                           \
        else                                                                                       \
            EACH_LANE(LANES) LANE(D, d, at + lane) = PACK_##D(results[lane]);                      \
    }

#define WIDE_FORM(id, D, A, B, C, position, Held, held_at)                                         \
    KERNEL(wide_##id##_##position) {                                                               \
        enum { LANES = LANES_OF(D, A, B) };                                                        \
        const int scalar = position;                                                               \
        if (shape->rank > 2) return outer_loop(shape, d, a, b, c, wide_##id##_##position);         \
        const size_t count = shape->counts[0];                                                     \
        for (uint32_t rows = shape->rank > 1 ? shape->counts[1] : 1;; STEP_ON(shape->steps[1])) {  \
            const uint32_t held = scalar ? SOURCE(Held, held_at) : 0;                              \
            size_t at = 0;                                                                         \
            if (count * sizeof(Bits##D) >= LONG_ROW)                                               \
                for (size_t lead = -(uintptr_t)d % WIDE_BYTES / sizeof(Bits##D); at < lead; at++)  \
                    ONE_ELEMENT(id, D, A, B, C, at);                                               \
            for (size_t paired = at + ((count - at) & -(2 * LANES)); at != paired;                 \
                 at += 2 * LANES) {                                                                \
                block_##id(d, a, b, c, at, scalar, held);                                          \
                block_##id(d, a, b, c, at + LANES, scalar, held);                                  \
            }                                                                                      \
            if (at + LANES <= count) block_##id(d, a, b, c, at, scalar, held), at += LANES;        \
            for (; at < count; at++) ONE_ELEMENT(id, D, A, B, C, at);                              \
            if (!--rows) return true;                                                              \
        }                                                                                          \
    }

#define WIDE(id, D, A, B, C)                                                                       \
    WIDE_BLOCK(id, D, A, B, C)                                                                     \
    WIDE_FORM(id, D, A, B, C, 0, A, a)                                                             \
    WIDE_FORM(id, D, A, B, C, 1, A, a)                                                             \
    WIDE_FORM(id, D, A, B, C, 2, B, b) WIDE_FORM(id, D, A, B, C, 3, C, c)

// The forms that are of no use are left out, so the compiler drops them.
#define FORM_IF(condition, id, position) (condition) ? wide_##id##_##position : NULL
#define WIDE_KERNELS(id, D, B, C)                                                                  \
    {                                                                                              \
        FORM_IF(CLASS_##D != CLASS_PRED && CLASS_##C != CLASS_PRED, id, 0),                        \
            FORM_IF(CLASS_##D != CLASS_PRED && !USED(C), id, 1),                                   \
            FORM_IF(CLASS_##D != CLASS_PRED && USED(B) && CLASS_##C != CLASS_PRED, id, 2),         \
            FORM_IF(USED(C), id, 3)                                                                \
    }
#else
#define WIDE(id, D, A, B, C)
#define WIDE_KERNELS(id, D, B, C)                                                                  \
    { NULL }
#endif

#define COMPUTE(id, number, mnemonic, D, A, B, C, ...)                                             \
    IN_ORDER(id, D, A, B, C, false) WIDE(id, D, A, B, C)
#define DIVIDE(id, number, mnemonic, D, A, B, C, ...) IN_ORDER(id, D, A, B, C, true)
#include "lib/machine/isa.def"

const Kernels G_PASTE(kernels_, HOST)[OPCODE_COUNT] = {
#define COMPUTE(id, number, mnemonic, D, A, B, C, ...)                                             \
    [OP_##id] = {in_order_##id, WIDE_KERNELS(id, D, B, C)},
#define DIVIDE(id, ...) [OP_##id] = {in_order_##id, {NULL}},
#include "lib/machine/isa.def"
};

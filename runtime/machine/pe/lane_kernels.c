// Expands each instruction's behaviour over lanes. The loops of fixed length are written for the C
// compiler to turn into single SIMD instructions.
#include "lib/machine/behaviours.h"
#include "runtime/machine/pe/lanes.h"

#define IS_PAIR(Class) (sizeof(Bits##Class) == sizeof(WordPair))
#define SHIFT(Class, position) (IS_PAIR(Class) ? 0 : 16 * (halves >> (position)&1))
#define SOURCE(Class, plane, position)                                                             \
    (Bits##Class)(USED(Class) ? (plane)[i] >> SHIFT(Class, position) : 0)

#define EACH_LANE INDEPENDENT _Pragma("GCC unroll 1") for (size_t i = 0; i < VECTOR_LANES; i++)

// Changes only the operand's half, and only in the mask's lanes.
#define RESULT(Class, value)                                                                       \
    {                                                                                              \
        uint32_t field = IS_PAIR(Class) ? UINT32_MAX : 0xffffU << SHIFT(Class, 0);                 \
        if (VECTOR_LANES > 1) field &= mask[i];                                                    \
        d[i] = (d[i] & ~field) | ((uint32_t)(value) << SHIFT(Class, 0) & field);                   \
    }

// The compiler does not vectorise conversions of halves by itself.
#if VECTOR_LANES >= 8
#define HAS_HALVES(D, A) (CLASS_##D == CLASS_F16 || CLASS_##A == CLASS_F16)
typedef uint16_t Halves __attribute__((vector_size(2 * VECTOR_LANES), aligned(2), may_alias));

INLINE void widen(void *values, Halves halves) {
#if VECTOR_LANES == 16
    _mm512_storeu_ps(values, _mm512_cvtph_ps((__m256i)halves));
#else
    _mm256_storeu_ps(values, _mm256_cvtph_ps((__m128i)halves));
#endif
}

INLINE Halves narrow(const void *values) {
#if VECTOR_LANES == 16
    return (Halves)_mm512_cvtps_ph(_mm512_loadu_ps(values), _MM_FROUND_CUR_DIRECTION);
#else
    return (Halves)_mm256_cvtps_ph(_mm256_loadu_ps(values), _MM_FROUND_CUR_DIRECTION);
#endif
}

// Through memory, this would stall: a load cannot be forwarded from two stores.
INLINE Vector joined(Halves low, Halves high) {
#if VECTOR_LANES == 16
    return (Vector)_mm512_inserti64x4(_mm512_castsi256_si512((__m256i)low), (__m256i)high, 1);
#else
    return (Vector)_mm256_set_m128i((__m128i)high, (__m128i)low);
#endif
}

#define VALUES(Class, values, plane, position)                                                     \
    Value##Class values[VECTOR_LANES];                                                             \
    if (CLASS_##Class == CLASS_F16)                                                                \
        widen(values, __builtin_convertvector(                                                     \
                          *(const LooseVector *)(plane) >> SHIFT(Class, position), Halves));       \
    else                                                                                           \
        EACH_LANE values[i] = UNPACK_##Class(SOURCE(Class, plane, position))

#define THROUGH_FLOATS(id, D, A, B, C)                                                             \
    VALUES(A, first, a, 1);                                                                        \
    VALUES(B, second, b, 2);                                                                       \
    VALUES(C, third, c, 3);                                                                        \
    Value##D results[VECTOR_LANES];                                                                \
    Vector bits = {0};                                                                             \
    EACH_LANE results[i] = behave_##id(first[i], second[i], third[i]);                             \
    if (CLASS_##D == CLASS_F16) bits = __builtin_convertvector(narrow(results), Vector);           \
    EACH_LANE RESULT(D,                                                                            \
                     CLASS_##D == CLASS_F16 ? ((const WordPair *)&bits)[i] : PACK_##D(results[i]))

#define PAIRS_THROUGH_FLOATS(id)                                                                   \
    Halves results[2];                                                                             \
    _Pragma("GCC unroll 2") for (size_t half = 0; half < 2; half++) {                              \
        float values[OPERAND_COUNT][VECTOR_LANES];                                                 \
        _Pragma("GCC unroll 3") for (size_t nth = 1; nth < OPERAND_COUNT; nth++)                   \
            widen(values[nth], ((const Halves *)&words[nth])[half]);                               \
        EACH_LANE values[0][i] = behave_##id(values[1][i], values[2][i], values[3][i]);            \
        results[half] = narrow(values[0]);                                                         \
    }                                                                                              \
    words->pairs = (Pairs)joined(results[0], results[1]);
#else
#define HAS_HALVES(D, A) false
#define PAIRS_THROUGH_FLOATS(id)
#define THROUGH_FLOATS(id, D, A, B, C)
#endif

// For one lane, the compiler would vectorise across planes, which costs more than it saves.
INLINE WordPair *opaque(WordPair *plane) {
    if (VECTOR_LANES == 1) __asm__("" : "+r"(plane));
    return plane;
}

#define STEP(steps) (d = opaque(d + (steps)[0]), a += (steps)[1], b += (steps)[2], c += (steps)[3])

// The compiler would use the known value for a part's first lane, and then not vectorise the part.
INLINE const WordPair *in_memory(const Plane *plane) {
    __asm__("" : "+r"(plane) : "m"(*plane));
    return (const WordPair *)plane;
}

// Each instruction gives a function for one host vector; a kernel, for rows of planes; and an
// operation, for a task's registers. A lane outside the pass may have a divisor of zero.
#define KERNEL(id, D, A, B, C, divides)                                                            \
    INLINE void part_##id(const WordPair *mask, WordPair *d, const WordPair *a, const WordPair *b, \
                          const WordPair *c, unsigned halves) {                                    \
        if (HAS_HALVES(D, A)) {                                                                    \
            THROUGH_FLOATS(id, D, A, B, C)                                                         \
        } else                                                                                     \
            EACH_LANE RESULT(D, apply_##id(SOURCE(A, a, 1),                                        \
                                           SOURCE(B, b, 2) | ((divides) && !SOURCE(B, b, 2)),      \
                                           SOURCE(C, c, 3)))                                       \
    }                                                                                              \
    static void lanes_##id(const Pass *pass, WordPair *d, const WordPair *a, const WordPair *b,    \
                           const WordPair *c, unsigned halves) {                                   \
        const size_t from = pass->first, end = VECTOR_LANES == 1 ? from + 1 : pass->end;           \
        const Strides own = pass->strides;                                                         \
        const Plane mask = PARTS == 4 ? load(pass->mask) : splat(0);                               \
        for (uint32_t rows = own.rows; rows--; STEP(own.row_steps))                                \
            if (PARTS == 4 && end - from == MOST_LANES)                                            \
                for (uint32_t left = own.count; left--; STEP(own.steps))                           \
                    EACH_PART part_##id((const WordPair *)&mask.parts[part],                       \
                                        d + part * VECTOR_LANES, a + part * VECTOR_LANES,          \
                                        b + part * VECTOR_LANES, c + part * VECTOR_LANES, halves); \
            else                                                                                   \
                for (uint32_t left = own.count; left--; STEP(own.steps))                           \
                    for (size_t at = from; at < end; at += VECTOR_LANES)                           \
                        part_##id(pass->mask + at, d + at, a + at, b + at, c + at, halves);        \
    }                                                                                              \
    static void operate_##id(const Pass *pass, const Uop *uop, WordPair *file, size_t width) {     \
        const size_t from = VECTOR_LANES == 1 ? pass->first : 0;                                   \
        const unsigned halves = uop->halves;                                                       \
        WordPair *d = file + uop->d / 4 * width + from;                                            \
        const WordPair *sources[] = {file + uop->a / 4 * width + from,                             \
                                     file + uop->b / 4 * width + from,                             \
                                     file + uop->c / 4 * width + from};                            \
        Plane immediate;                                                                           \
        if (uop->splats)                                                                           \
            immediate = splat(uop->immediate), sources[USED(B) + USED(C)] = in_memory(&immediate); \
        EACH_PART part_##id(pass->mask + part * VECTOR_LANES, d + part * VECTOR_LANES,             \
                            sources[0] + part * VECTOR_LANES, sources[1] + part * VECTOR_LANES,    \
                            sources[2] + part * VECTOR_LANES, halves);                             \
    }

#define COMPUTE(id, number, mnemonic, D, A, B, C, ...) KERNEL(id, D, A, B, C, false)
#define DIVIDE(id, number, mnemonic, D, A, B, C, ...) KERNEL(id, D, A, B, C, true)
#include "lib/machine/isa.def"

LaneKernel *const lane_kernels[OPCODE_COUNT] = {
#define COMPUTE(id, ...) [OP_##id] = lanes_##id,
#include "lib/machine/isa.def"
};

LaneOperation *const lane_operations[OPCODE_COUNT] = {
#define COMPUTE(id, ...) [OP_##id] = operate_##id,
#include "lib/machine/isa.def"
};

#if VECTOR_LANES > 1
#define IS_WORD(Class) (CLASS_##Class != CLASS_PRED && !(USED(Class) && IS_PAIR(Class)))
#define HAS_PAIRS(D, A, B, C)                                                                      \
    (IS_WORD(D) && IS_WORD(A) && IS_WORD(B) && IS_WORD(C) &&                                       \
     (CLASS_##D == CLASS_F16) == (CLASS_##A == CLASS_F16))

typedef uint32_t Pairs __attribute__((vector_size(sizeof(Vector)), aligned(2), may_alias));
typedef union Words {
    Pairs pairs;
    uint16_t each[2 * VECTOR_LANES];
} Words;

INLINE Words pairs_at(const WordPair *at, bool straddles, ptrdiff_t step) {
    Pairs pairs = *(const Pairs *)at;
    if (straddles) pairs = pairs >> 16 | *(const Pairs *)(at + step) << 16;
    return (Words){pairs};
}

// It goes a host vector's lanes at a time, down all the rows, so that their mask is kept at hand.
#define COMPUTE(id, number, mnemonic, D, A, B, C, ...)                                             \
    INLINE void pair_##id(Pairs mask, Pairs *to, Words *words) {                                   \
        if (HAS_HALVES(D, A)) {                                                                    \
            PAIRS_THROUGH_FLOATS(id)                                                               \
        } else                                                                                     \
            _Pragma("GCC unroll 1") for (size_t i = 0; i < G_N_ELEMENTS(words->each); i++)         \
                words[0]                                                                           \
                    .each[i] = apply_##id(words[1].each[i], words[2].each[i], words[3].each[i]);   \
        *to = (*to & ~mask) | (words->pairs & mask);                                               \
    }                                                                                              \
    static void pairs_##id(const Pass *pass, const PairRows *given) {                              \
        const Strides own = pass->strides;                                                         \
        const PairRows rows = *given;                                                              \
        for (size_t at = pass->first; HAS_PAIRS(D, A, B, C) && at < pass->end;                     \
             at += VECTOR_LANES) {                                                                 \
            const Pairs mask = *(const Pairs *)(pass->mask + at);                                  \
            WordPair *d = rows.planes[0] + at;                                                     \
            const WordPair *a = rows.planes[1] + at, *b = rows.planes[2] + at,                     \
                           *c = rows.planes[3] + at;                                               \
            for (uint32_t row = own.rows; row--; STEP(own.row_steps)) {                            \
                Pairs field = mask & rows.ends[0];                                                 \
                for (uint32_t left = own.count; left--; field = mask, STEP(own.steps)) {           \
                    if (!left) field &= rows.ends[1];                                              \
                    pair_##id(field, (Pairs *)d,                                                   \
                              (Words[]){[1] = pairs_at(a, rows.halves & 2, own.steps[1]),          \
                                        pairs_at(b, rows.halves & 4, own.steps[2]),                \
                                        pairs_at(c, rows.halves & 8, own.steps[3])});              \
                }                                                                                  \
            }                                                                                      \
        }                                                                                          \
    }
#define DIVIDE(...)
#include "lib/machine/isa.def"

PairKernel *const pair_kernels[OPCODE_COUNT] = {
#define COMPUTE(id, number, mnemonic, D, A, B, C, ...)                                             \
    [OP_##id] = HAS_PAIRS(D, A, B, C) ? pairs_##id : NULL,
#define DIVIDE(...)
#include "lib/machine/isa.def"
};
#else
PairKernel *const pair_kernels[OPCODE_COUNT];

#define COMPUTE(id, ...)                                                                           \
    static uint32_t once_##id(uint32_t a, uint32_t b, uint32_t c) { return apply_##id(a, b, c); }
#include "lib/machine/isa.def"

uint32_t (*const lane_applications[OPCODE_COUNT])(uint32_t a, uint32_t b, uint32_t c) = {
#define COMPUTE(id, ...) [OP_##id] = once_##id,
#include "lib/machine/isa.def"
};
#endif

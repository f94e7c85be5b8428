// A plane as a value, and a mask of its lanes, in as many host vectors as they take. In an engine
// for one lane, each is just that lane's; with NARROW_PLANES, one column's. Lanes beyond a gang's
// width are reached but never changed.
#pragma once

#include "runtime/machine/state/state.h"

#ifdef __SSE2__
#include <immintrin.h>
#endif

#define ENGINE_NAME(name) G_PASTE(name##_, ENGINE)

#if VECTOR_LANES == 1
enum { PLANE_LANES = 1 };
#elif defined NARROW_PLANES
enum { PLANE_LANES = COLUMN_LANES };
#else
enum { PLANE_LANES = MOST_LANES };
#endif
enum { PARTS = PLANE_LANES / VECTOR_LANES };

// One host vector: its Truths are a bit for each lane, or else a lane of ones.
#if VECTOR_LANES == 1
typedef int32_t Vector;
#else
typedef int32_t Vector __attribute__((vector_size(4 * VECTOR_LANES)));
#endif
typedef Vector LooseVector __attribute__((aligned(2), may_alias));

#if VECTOR_LANES == 1
typedef uint8_t Truths;
INLINE Truths part_less(Vector a, Vector b) { return a < b; }
INLINE Truths part_equal(Vector a, Vector b) { return a == b; }
INLINE Vector part_choose(Truths truths, Vector a, Vector b) { return truths ? a : b; }
INLINE Truths truths_of(Lanes lanes) { return lanes != 0; }
INLINE Lanes bits_of(Truths truths) { return truths; }
#elif VECTOR_LANES == 16
typedef __mmask16 Truths;
#define WIDE(vector) ((__m512i)(vector))
INLINE Truths part_less(Vector a, Vector b) { return _mm512_cmplt_epi32_mask(WIDE(a), WIDE(b)); }
INLINE Truths part_equal(Vector a, Vector b) { return _mm512_cmpeq_epi32_mask(WIDE(a), WIDE(b)); }
INLINE Vector part_choose(Truths truths, Vector a, Vector b) {
    return (Vector)_mm512_mask_blend_epi32(truths, WIDE(b), WIDE(a));
}
INLINE Truths truths_of(Lanes lanes) { return lanes; }
INLINE Lanes bits_of(Truths truths) { return truths; }
#else
typedef Vector Truths;
INLINE Truths part_less(Vector a, Vector b) { return a < b; }
INLINE Truths part_equal(Vector a, Vector b) { return a == b; }
INLINE Vector part_choose(Truths truths, Vector a, Vector b) {
    return (a & truths) | (b & ~truths);
}
INLINE Truths truths_of(Lanes lanes) {
    static const int32_t powers[] = {1, 2, 4, 8, 16, 32, 64, 128};
    return (*(const LooseVector *)powers & (int32_t)lanes) != 0;
}
INLINE Lanes bits_of(Truths truths) {
#if VECTOR_LANES == 8
    return _mm256_movemask_ps((__m256)truths);
#elif defined __SSE2__
    return _mm_movemask_ps((__m128)truths);
#else
    truths &= (Vector){1, 2, 4, 8};
    return truths[0] | truths[1] | truths[2] | truths[3];
#endif
}
#endif

INLINE Vector part_greater(Vector a, Vector b) {
#if VECTOR_LANES == 16
    return (Vector)_mm512_max_epi32(WIDE(a), WIDE(b));
#elif VECTOR_LANES == 8
    return (Vector)_mm256_max_epi32((__m256i)a, (__m256i)b);
#else
    return part_choose(part_less(a, b), b, a);
#endif
}

INLINE Vector part_lesser(Vector a, Vector b) {
#if VECTOR_LANES == 16
    return (Vector)_mm512_min_epi32(WIDE(a), WIDE(b));
#elif VECTOR_LANES == 8
    return (Vector)_mm256_min_epi32((__m256i)a, (__m256i)b);
#else
    return part_choose(part_less(a, b), a, b);
#endif
}

typedef struct Plane {
    Vector parts[PARTS];
} Plane;

typedef struct Mask {
    Truths parts[PARTS];
} Mask;

#define EACH_PART _Pragma("GCC unroll 4") for (size_t part = 0; part < PARTS; part++)
#define RETURN_PARTS(Type, value)                                                                  \
    Type result;                                                                                   \
    EACH_PART result.parts[part] = (value);                                                        \
    return result

// Where in a plane the value for some lanes starts.
INLINE size_t origin_of(Lanes lanes) {
    return (int)PLANE_LANES == MOST_LANES ? 0 : first_lane(lanes) & -PLANE_LANES;
}

INLINE Mask mask_of(Lanes lanes) {
#ifdef NARROW_PLANES
    for (int half = MOST_LANES / 2; half >= PLANE_LANES; half /= 2) lanes |= lanes >> half;
#endif
    RETURN_PARTS(Mask, truths_of(lanes >> part * VECTOR_LANES));
}

// Those of `lanes`, which gave the origin, that are in the mask.
INLINE Lanes lanes_in(Mask mask, Lanes lanes) {
#if VECTOR_LANES == 16 && !defined NARROW_PLANES
    Lanes found = _mm512_kunpackd(_mm512_kunpackw(mask.parts[3], mask.parts[2]),
                                  _mm512_kunpackw(mask.parts[1], mask.parts[0]));
#else
    Lanes found = 0;
    EACH_PART found |= bits_of(mask.parts[part]) << part * VECTOR_LANES;
#endif
    return found << origin_of(lanes) & lanes;
}

INLINE Mask both(Mask a, Mask b) { RETURN_PARTS(Mask, a.parts[part] & b.parts[part]); }
INLINE Mask but_not(Mask a, Mask b) { RETURN_PARTS(Mask, a.parts[part] & ~b.parts[part]); }

INLINE bool any(Mask mask) {
#if VECTOR_LANES == 16 && !defined NARROW_PLANES
    return !_kortestz_mask16_u8(_kor_mask16(mask.parts[0], mask.parts[1]),
                                _kor_mask16(mask.parts[2], mask.parts[3]));
#else
    Truths some = mask.parts[0];
    EACH_PART some |= mask.parts[part];
    return bits_of(some);
#endif
}

INLINE Plane splat(uint32_t value) { RETURN_PARTS(Plane, (Vector){0} + (int32_t)value); }
INLINE Plane load(const WordPair *at) { RETURN_PARTS(Plane, ((const LooseVector *)at)[part]); }
INLINE Plane sum(Plane a, Plane b) { RETURN_PARTS(Plane, a.parts[part] + b.parts[part]); }
INLINE Plane difference(Plane a, Plane b) { RETURN_PARTS(Plane, a.parts[part] - b.parts[part]); }
INLINE Plane plus(Plane a, uint32_t addend) { return sum(a, splat(addend)); }
INLINE Plane only(Plane a, uint32_t field) { RETURN_PARTS(Plane, a.parts[part] & (int32_t)field); }
INLINE Plane shifted_up(Plane a, int bits) { RETURN_PARTS(Plane, a.parts[part] << bits); }
INLINE Plane shifted_down(Plane a, int bits) { RETURN_PARTS(Plane, a.parts[part] >> bits); }
INLINE Mask less(Plane a, Plane b) { RETURN_PARTS(Mask, part_less(a.parts[part], b.parts[part])); }

INLINE Mask equal(Plane a, Plane b) {
    RETURN_PARTS(Mask, part_equal(a.parts[part], b.parts[part]));
}

INLINE Plane greater_of(Plane a, Plane b) {
    RETURN_PARTS(Plane, part_greater(a.parts[part], b.parts[part]));
}

INLINE Plane lesser_of(Plane a, Plane b) {
    RETURN_PARTS(Plane, part_lesser(a.parts[part], b.parts[part]));
}
INLINE Plane choose(Mask mask, Plane a, Plane b) {
    RETURN_PARTS(Plane, part_choose(mask.parts[part], a.parts[part], b.parts[part]));
}

// It writes the other lanes back, so that a load that follows need not wait.
INLINE void store(WordPair *at, Mask mask, Plane value) {
    LooseVector *parts = (LooseVector *)at;
    EACH_PART parts[part] = part_choose(mask.parts[part], value.parts[part], parts[part]);
}

// For a few lanes, or another gang's plane. A host vector that has none of them is not touched.
INLINE void part_store_some(LooseVector *at, Truths truths, const LooseVector *value) {
    if (!bits_of(truths)) return;
#if VECTOR_LANES == 16
    _mm512_mask_storeu_epi32(at, truths, WIDE(*value));
#else
    *at = part_choose(truths, *value, *at);
#endif
}

INLINE void store_some(WordPair *at, Mask mask, Plane value) {
    EACH_PART part_store_some((LooseVector *)at + part, mask.parts[part], &value.parts[part]);
}

INLINE void copy_some(WordPair *to, Mask mask, const WordPair *from) {
    EACH_PART part_store_some((LooseVector *)to + part, mask.parts[part],
                              (const LooseVector *)from + part);
}

// Of the lanes in the mask, none of which is negative.
INLINE int32_t greatest(Mask mask, Plane plane) {
    plane = choose(mask, plane, splat(0));
    Vector most = plane.parts[0];
    EACH_PART most = part_greater(most, plane.parts[part]);
#if VECTOR_LANES == 16
    return _mm512_reduce_max_epi32(WIDE(most));
#else
    int32_t found = 0;
    for (int lane = 0; lane < VECTOR_LANES; lane++) found = MAX(found, ((int32_t *)&most)[lane]);
    return found;
#endif
}

INLINE uint64_t total(Mask mask, Plane plane) {
    plane = choose(mask, plane, splat(0));
    uint64_t all = 0;
    for (int lane = 0; lane < PARTS * VECTOR_LANES; lane++) all += ((const WordPair *)&plane)[lane];
    return all;
}

// Those of `lanes` in which the plane has `value` in the bits of `field`.
INLINE Lanes lanes_with(const WordPair *plane, Lanes lanes, uint32_t field, uint32_t value) {
    return lanes_in(equal(only(load(plane + origin_of(lanes)), field), splat(value)), lanes);
}

// Those that agree there with the first.
INLINE Lanes lanes_alike(const WordPair *plane, Lanes lanes, uint32_t field) {
    if (VECTOR_LANES == 1) return lanes;
    return lanes_with(plane, lanes, field, plane[first_lane(lanes)] & field);
}

INLINE void plane_fill(WordPair *plane, Lanes lanes, uint32_t value) {
    store(plane + origin_of(lanes), mask_of(lanes), splat(value));
}

INLINE void plane_copy(WordPair *to, const WordPair *from, Lanes lanes, uint32_t addend) {
    size_t at = origin_of(lanes);
    store(to + at, mask_of(lanes), plus(load(from + at), addend));
}

INLINE void plane_add(WordPair *plane, Lanes lanes, uint32_t addend) {
    plane_copy(plane, plane, lanes, addend);
}

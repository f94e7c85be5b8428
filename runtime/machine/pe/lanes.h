// A host vector of VECTOR_LANES lanes, and what an engine's files share. Planes may be reached a
// vector at a time wherever one of the vector's lanes is theirs.
#pragma once

#include "runtime/machine/pe/engine.h"

#ifdef __SSE2__
#include <immintrin.h>
#endif

typedef unsigned Bits; // a set of one vector's lanes
enum { EVERY_BIT = (1 << VECTOR_LANES) - 1 };

#if VECTOR_LANES == 1

typedef int32_t Vector;
INLINE Vector splat(uint32_t value) { return (Vector)value; }
INLINE Vector load(const WordPair *at) { return (Vector)*at; }
INLINE Bits less(Vector a, Vector b) { return a < b; }
INLINE Bits equal(Vector a, Vector b) { return a == b; }
INLINE Vector choose(Bits bits, Vector a, Vector b) { return bits ? a : b; }
INLINE Vector greater_of(Vector a, Vector b) { return a > b ? a : b; }
INLINE Vector lesser_of(Vector a, Vector b) { return a < b ? a : b; }
INLINE void store(WordPair *at, Bits bits, Vector value) { *at = choose(bits, value, load(at)); }
INLINE int32_t greatest(Vector vector) { return vector; }
INLINE uint64_t total(Vector vector) { return (uint32_t)vector; }

// A set of lanes is then always one lane.
#define FOR_EACH_VECTOR(at, bits, lanes)                                                           \
    for (Bits at = first_lane(lanes), bits = 1, at##_left = 1; at##_left; at##_left = 0, (void)bits)

#else

typedef int32_t Vector __attribute__((vector_size(4 * VECTOR_LANES)));
typedef Vector LooseVector __attribute__((aligned(2), may_alias));
INLINE Vector splat(uint32_t value) { return (Vector){0} + (int32_t)value; }
INLINE Vector load(const WordPair *at) { return *(const LooseVector *)at; }

#if VECTOR_LANES == 16
#define WIDE(vector) ((__m512i)(vector))
INLINE Bits less(Vector a, Vector b) { return _mm512_cmplt_epi32_mask(WIDE(a), WIDE(b)); }
INLINE Bits equal(Vector a, Vector b) { return _mm512_cmpeq_epi32_mask(WIDE(a), WIDE(b)); }
INLINE Vector choose(Bits bits, Vector a, Vector b) {
    return (Vector)_mm512_mask_blend_epi32(bits, WIDE(b), WIDE(a));
}
INLINE Vector greater_of(Vector a, Vector b) { return (Vector)_mm512_max_epi32(WIDE(a), WIDE(b)); }
INLINE Vector lesser_of(Vector a, Vector b) { return (Vector)_mm512_min_epi32(WIDE(a), WIDE(b)); }
INLINE int32_t greatest(Vector vector) { return _mm512_reduce_max_epi32(WIDE(vector)); }
#else
INLINE Bits bits_of(Vector truths) {
#if VECTOR_LANES == 8
    return _mm256_movemask_ps((__m256)truths);
#elif defined __SSE2__
    return _mm_movemask_ps((__m128)truths);
#else
    truths &= (Vector){1, 2, 4, 8};
    return truths[0] | truths[1] | truths[2] | truths[3];
#endif
}
INLINE Vector blend(Vector truths, Vector a, Vector b) { return (a & truths) | (b & ~truths); }
INLINE Bits less(Vector a, Vector b) { return bits_of(a < b); }
INLINE Bits equal(Vector a, Vector b) { return bits_of(a == b); }
INLINE Vector choose(Bits bits, Vector a, Vector b) {
    static const uint32_t powers[] = {1, 2, 4, 8, 16, 32, 64, 128};
    return blend((splat(bits) & load(powers)) != 0, a, b);
}
INLINE Vector greater_of(Vector a, Vector b) { return blend(a > b, a, b); }
INLINE Vector lesser_of(Vector a, Vector b) { return blend(a < b, a, b); }
INLINE int32_t greatest(Vector vector) {
    int32_t most = vector[0];
    for (int lane = 1; lane < VECTOR_LANES; lane++) most = MAX(most, vector[lane]);
    return most;
}
#endif

// It writes the other lanes back, which is quicker than a masked store.
INLINE void store(WordPair *at, Bits bits, Vector value) {
    *(LooseVector *)at = choose(bits, value, load(at));
}

INLINE uint64_t total(Vector vector) {
    uint64_t sum = 0;
    for (int lane = 0; lane < VECTOR_LANES; lane++) sum += (uint32_t)vector[lane];
    return sum;
}

// Runs the following statement for each vector that has some of `lanes`: it starts at lane `at`,
// and has `bits` of them.
#define FOR_EACH_VECTOR(at, bits, lanes)                                                           \
    for (Lanes at##_rest = (lanes), at = 0, bits; at##_rest;                                       \
         at##_rest >>= VECTOR_LANES, at += VECTOR_LANES)                                           \
        if ((bits = at##_rest & EVERY_BIT))

#endif

// Those of `lanes` in which the plane has `value` in the bits of `field`.
INLINE Lanes lanes_with(const WordPair *plane, Lanes lanes, uint32_t field, uint32_t value) {
    Lanes found = 0;
    FOR_EACH_VECTOR(at, bits, lanes)
    found |= (Lanes)equal(load(plane + at) & splat(field), splat(value)) << at;
    return found & lanes;
}

// Those that agree there with the first.
INLINE Lanes lanes_alike(const WordPair *plane, Lanes lanes, uint32_t field) {
    if (VECTOR_LANES == 1) return lanes;
    return lanes_with(plane, lanes, field, plane[first_lane(lanes)] & field);
}

INLINE void plane_fill(WordPair *plane, Lanes lanes, uint32_t field, uint32_t value) {
    FOR_EACH_VECTOR(at, bits, lanes)
    store(plane + at, bits, (load(plane + at) & splat(~field)) | splat(value));
}

INLINE void plane_copy(WordPair *to, const WordPair *from, Lanes lanes, uint32_t addend) {
    FOR_EACH_VECTOR(at, bits, lanes) store(to + at, bits, load(from + at) + splat(addend));
}

INLINE void plane_add(WordPair *plane, Lanes lanes, uint32_t addend) {
    plane_copy(plane, plane, lanes, addend);
}

// The bits of a plane that hold a word.
static inline uint32_t word_field(uint32_t word) { return word % 2 ? 0xffff0000 : 0xffff; }

INLINE void pass_over(Pass *pass, Lanes lanes) {
    pass->count = 1;
    pass->first = first_lane(lanes) & -VECTOR_LANES;
    if (VECTOR_LANES == 1) return;
    pass->end = MOST_LANES - (__builtin_clzll(lanes) & -VECTOR_LANES);
    for (uint32_t at = pass->first; at < pass->end; at += VECTOR_LANES)
        store(pass->mask + at, EVERY_BIT, choose(lanes >> at & EVERY_BIT, splat(-1), splat(0)));
}

// A plane that has a constant in the pass's lanes, for one operand position.
INLINE WordPair *constant_plane(Shard *shard, const Pass *pass, int position, uint32_t value) {
    WordPair *plane = shard->scratch[position];
    uint32_t at = pass->first;
    do store(plane + at, EVERY_BIT, splat(value));
    while (VECTOR_LANES > 1 && (at += VECTOR_LANES) < pass->end);
    return plane;
}

// Those that round as the first does, which the host then does too.
static inline Lanes lanes_rounding_alike(const Gang *gang, Lanes lanes) {
    int first = first_lane(lanes);
    round_as(gang, first);
    for (int bit = 0; bit < 2; bit++)
        lanes &= gang->rounding[bit] ^ ((gang->rounding[bit] >> first & 1) - 1);
    return lanes;
}

// Adds the same cycles to each lane's tally, and to the instruction's.
static inline void tally_lanes(Gang *gang, uint32_t instruction, Lanes lanes, Spent spent,
                               uint32_t cycles) {
    gang->shard->tallies[gang->program->kernel][instruction].cycles[spent] +=
        (int64_t)(int32_t)cycles * __builtin_popcountll(lanes);
    plane_add(gang->tallies + (size_t)spent * gang->width, lanes, cycles);
}

#define lane_kernels ENGINE_NAME(lane_kernels)
#define lane_applications ENGINE_NAME(lane_applications)
#define elements_run ENGINE_NAME(elements_run)
#define descriptors_alike ENGINE_NAME(descriptors_alike)
#define sweep_lanes ENGINE_NAME(sweep_lanes)
#define run_begin ENGINE_NAME(run_begin)
#define run_execute ENGINE_NAME(run_execute)
#define run_flush ENGINE_NAME(run_flush)
#define move_transfers ENGINE_NAME(move_transfers)

// lane_kernels.c
extern LaneKernel *const lane_kernels[OPCODE_COUNT];
extern uint32_t (*const lane_applications[OPCODE_COUNT])(uint32_t a, uint32_t b, uint32_t c);

// vectors.c. The plan is plain and aligned, and its memory has been made.
void elements_run(Gang *gang, Lanes lanes, const Elements *given);
void sweep_lanes(Gang *gang, Lanes lanes, WordPair *file, const Sweep *sweep);
// Those of the lanes that would plan the instruction as the first does.
Lanes descriptors_alike(const Gang *gang, Lanes lanes, int slot, const Uop *uop);

// execute.c
void run_begin(Run *run);
Stop run_execute(Run *run);
void run_flush(Run *run);

// transfers.c. Returns whether anything moved.
bool move_transfers(Gang *gang);

// To a whole gang, a sweep is the same nest of loops with one more inside, along the lanes. So its
// runs of sweeps are fused and translated just as a lone PE's are.
#include "runtime/machine/native/loops.h"
#include "runtime/machine/native/translation.h"

enum { PAIR_BYTES = sizeof(WordPair), PLANE_BYTES = MOST_LANES * PAIR_BYTES };

// Where the register will be found, in bytes from the start of memory; 0 if there is no room.
static int32_t hold_register(GangLoop *loop, int32_t offset) {
    int held = 0;
    while (held < loop->held_count && loop->held[held] != offset / PAIR_BYTES) held++;
    if (held == MARGIN_PLANES) return 0;
    loop->held[held] = offset / PAIR_BYTES;
    loop->held_count = MAX(loop->held_count, held + 1);
    return -(held + 1) * PLANE_BYTES;
}

// False unless each element of each operand is a whole plane.
static bool widen(Sweep *wide, const Sweep *sweep, GangLoop *loop) {
    const Shape *shape = &sweep->shape;
    if (shape->rank == MAX_RANK || sweep->origins[0] != ORIGIN_MEMORY) return false;
    *wide = *sweep;
    wide->in_blocks = true;
    wide->shape.rank++;
    wide->shape.counts[0] = MOST_LANES;
    for (int position = 0; position < OPERAND_COUNT; position++) {
        Origin origin = sweep->origins[position];
        int32_t offset = sweep->offsets[position];
        if (shape->sizes[position] % PAIR_BYTES || offset % PAIR_BYTES) return false;
        wide->shape.steps[0][position] = origin == ORIGIN_CONSTANTS ? 0 : PAIR_BYTES;
        for (int level = 0; level < shape->rank; level++) {
            int32_t step = shape->counts[level] > 1 ? shape->steps[level][position] : 0;
            if (step % PAIR_BYTES) return false;
            wide->shape.counts[level + 1] = shape->counts[level];
            wide->shape.steps[level + 1][position] = step * MOST_LANES;
        }
        if (origin == ORIGIN_CONSTANTS) continue;
        wide->origins[position] = ORIGIN_MEMORY;
        wide->offsets[position] =
            origin == ORIGIN_MEMORY ? offset * MOST_LANES : hold_register(loop, offset);
        if (origin == ORIGIN_REGISTERS && !wide->offsets[position]) return false;
    }
    return true;
}

int translate_gang_loop(HostCode *code, GangLoop *made, const Program *program, const Uop *uops,
                        int most) {
    Sweep sweeps[MOST_OPERATIONS];
    Uop widened[MOST_OPERATIONS];
    uint8_t held_counts[MOST_OPERATIONS];
    int count = 0;
    for (; count < MIN(most, MOST_OPERATIONS) && uops[count].number == UOP_SWEEP &&
           widen(&sweeps[count], uops[count].sweep, made);
         count++) {
        widened[count] = (Uop){.sweep = &sweeps[count], .number = UOP_SWEEP};
        held_counts[count] = made->held_count;
    }
    Loop loop;
    if (!count || !(count = loop_find(&loop, program, widened, count))) return 0;
    made->held_count = held_counts[count - 1];
    for (int i = 0; i < count; i++) made->cycles += uops[i].sweep->cycles;
    loop.skew = 0;
    translate_loop(code, &loop, program);
    return count;
}

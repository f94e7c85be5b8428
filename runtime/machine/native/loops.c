#include "runtime/machine/native/loops.h"

#include "runtime/machine/native/translation.h"
#include "runtime/machine/pe/sweep.h"

enum {
    MOST_SWEEPS = 8,
    MOST_SINGLE_ELEMENTS = 16, // beyond that, a kernel is as fast
    UNROLLED_OPERATIONS = 12,
    MOST_UNROLLED_BLOCKS = 4,
    FIRST_POINTER = R8,
    POINTERS = 5,
    FIRST_COUNTER = R13,
    COUNTERS = 2, // the outer ones are in the frame

    HOLDERS = XMM15 + 1 - FIRST_SPARE_VECTOR,
    NOT_HELD = -1,
};

// One operand of one sweep.
typedef struct Use {
    int32_t origin, offset, steps[MAX_RANK]; // the offset is a constant's value
} Use;

typedef struct Loop {
    HostCode *code;
    const Uop *uops;
    int count, size;
    Shape shape; // of the first sweep, for its counts
    bool in_blocks;
    int64_t lead, each_trip, trips;
    // Uses of memory that move alike share a pointer.
    Use pointers[MOST_SWEEPS * OPERAND_COUNT], held[MOST_SWEEPS * OPERAND_COUNT];
    int pointer_count, held_count;
} Loop;

static Use use_of(const Sweep *sweep, int position) {
    bool is_constant = sweep->origins[position] == ORIGIN_CONSTANTS;
    Use use = {sweep->origins[position],
               is_constant ? (int32_t)sweep->constants[position] : sweep->offsets[position],
               {0}};
    for (int level = 0; level < sweep->shape.rank; level++)
        use.steps[level] = sweep->shape.steps[level][position];
    return use;
}

static bool same_use(Use a, Use b) { return memcmp(&a, &b, sizeof a) == 0; }

static Use motion_of(Use use) {
    use.offset = 0;
    return use;
}

static int find_use(const Use *uses, int count, Use use) {
    while (count-- && !same_use(uses[count], use)) {
    }
    return count;
}

static void add_use(Use *uses, int *count, Use use) {
    if (find_use(uses, *count, use) == NOT_HELD) uses[(*count)++] = use;
}

static bool goes_in_blocks(const Sweep *sweep) {
    return sweep->in_blocks && shape_is_dense(&sweep->shape);
}

static bool writes(const Loop *loop, int index, Use use) {
    return index >= 0 && same_use(use_of(loop->uops[index].sweep, 0), use);
}

// The last sweep before `index` that writes just what `use` reads, or -1.
static int writer_before(const Loop *loop, int index, Use use) {
    while (--index >= 0 && !writes(loop, index, use)) {
    }
    return index;
}

// A result needs a holder if any sweep but the next reads it.
static Loop loop_of(const Uop *uops, int count) {
    Loop loop = {.uops = uops,
                 .count = count,
                 .size = uops->sweep->shape.sizes[0],
                 .shape = uops->sweep->shape,
                 .in_blocks = goes_in_blocks(uops->sweep)};
    for (int index = 0; index < count; index++) {
        const Sweep *sweep = uops[index].sweep;
        for (int position = 0; position < OPERAND_COUNT && sweep->shape.sizes[position];
             position++) {
            Use use = use_of(sweep, position);
            int writer = position ? writer_before(&loop, index, use) : -1;
            if (use.origin != ORIGIN_MEMORY || (writer >= 0 && writer < index - 1))
                add_use(loop.held, &loop.held_count, use);
            if (use.origin == ORIGIN_MEMORY)
                add_use(loop.pointers, &loop.pointer_count, motion_of(use));
        }
    }
    return loop;
}

// Whether two elements of the destination may be in one place.
static bool rewrites_itself(const Shape *shape) {
    for (int level = 0; level < shape->rank; level++) {
        Range inside = shape_range(shape, 0, level);
        if (ABS(shape->steps[level][0]) < inside.high - inside.low) return true;
    }
    return false;
}

static Range range_of(const Sweep *sweep, int position) {
    return range_from(sweep->offsets[position],
                      shape_range(&sweep->shape, position, sweep->shape.rank));
}

// Whether it matters that the two sweeps take turns, instead of one finishing first.
static bool interferes(const Sweep *writer, const Sweep *other) {
    for (int position = 0; position < OPERAND_COUNT; position++) {
        Use written = use_of(writer, 0), use = use_of(other, position);
        if (use.origin == ORIGIN_MEMORY &&
            ranges_overlap(range_of(writer, 0), range_of(other, position)) &&
            (!same_use(written, use) || rewrites_itself(&writer->shape)))
            return true;
    }
    return false;
}

bool loop_can_take(const Uop *uops, uint32_t taken) {
    if (uops[taken].kind != UOP_SWEEP || taken == MOST_SWEEPS) return false;
    const Sweep *first = uops->sweep, *next = uops[taken].sweep;
    const Shape *shape = &next->shape;
    if (!wide_stencils[next->opcode].bytes || next->origins[0] != ORIGIN_MEMORY ||
        (!goes_in_blocks(next) &&
         next->inner_count * shape->counts[shape->rank - 1] > MOST_SINGLE_ELEMENTS))
        return false;
    if (memcmp(shape->counts, first->shape.counts, sizeof shape->counts) != 0 ||
        shape->sizes[0] != first->shape.sizes[0] || goes_in_blocks(next) != goes_in_blocks(first))
        return false;
    for (uint32_t i = 0; i < taken; i++)
        if (interferes(uops[i].sweep, next) || interferes(next, uops[i].sweep)) return false;
    Loop loop = loop_of(uops, (int)taken + 1);
    return loop.pointer_count <= POINTERS && loop.held_count <= HOLDERS;
}

// Where an element is, counted from the one that the pointers are at.
static Spot element_spot(const Loop *loop, Use use, int64_t element) {
    int pointer = find_use(loop->pointers, loop->pointer_count, motion_of(use));
    return in_memory(pointer == NOT_HELD ? HOST_MEMORY : FIRST_POINTER + pointer,
                     use.offset + element * use.steps[0]);
}

static Spot holder_of(const Loop *loop, Use use) {
    return in_register(FIRST_SPARE_VECTOR + find_use(loop->held, loop->held_count, use));
}

// The last goes first, since the sweep before has left its result where the first goes.
static void pass_sources(const Loop *loop, int index, int64_t element, int bytes) {
    const Sweep *sweep = loop->uops[index].sweep;
    for (int position = OPERAND_COUNT - 1; position; position--) {
        if (!sweep->shape.sizes[position]) continue;
        Use use = use_of(sweep, position);
        Spot passed = in_register(XMM0 + position - 1);
        if (writes(loop, index - 1, use))
            x86_move(loop->code, passed, in_register(XMM0), MAX(bytes, 16));
        else if (use.origin != ORIGIN_MEMORY || writer_before(loop, index, use) >= 0)
            x86_move(loop->code, passed, holder_of(loop, use), MAX(bytes, 16));
        else if (use.steps[0] || bytes == loop->size)
            x86_move(loop->code, passed, element_spot(loop, use, element), bytes);
        else
            x86_broadcast(loop->code, passed.base, element_spot(loop, use, element), loop->size);
    }
}

// Does all the sweeps to `bytes` of their elements.
static void put_piece(const Loop *loop, int64_t element, int bytes) {
    for (int index = 0; index < loop->count; index++) {
        const Sweep *sweep = loop->uops[index].sweep;
        const Stencil *stencil = &wide_stencils[sweep->opcode];
        Use result = use_of(sweep, 0);
        pass_sources(loop, index, element, bytes);
        g_string_append_len(loop->code->bytes, stencil->bytes, stencil->size);
        if (find_use(loop->held, loop->held_count, result) != NOT_HELD)
            x86_move(loop->code, holder_of(loop, result), in_register(XMM0), MAX(bytes, 16));
        if (writer_before(loop, loop->count, result) == index)
            x86_move(loop->code, element_spot(loop, result, element), in_register(XMM0), bytes);
    }
}

// Covers the elements with the largest pieces that fit.
static void put_pieces(const Loop *loop, int64_t element, int64_t count) {
    for (int bytes = loop->in_blocks ? WIDE_BYTES : loop->size; count; bytes /= 2)
        for (int each = bytes / loop->size; count >= each; count -= each, element += each)
            put_piece(loop, element, bytes);
}

static void advance_pointers(const Loop *loop, int level, int64_t trips, int64_t inner_trips) {
    for (int i = 0; i < loop->pointer_count; i++) {
        const int32_t *steps = loop->pointers[i].steps;
        int64_t distance = trips * steps[level] - (level ? inner_trips * steps[level - 1] : 0);
        if (distance) x86_add(loop->code, in_register(FIRST_POINTER + i), (int32_t)distance);
    }
}

static Spot counter_of(int level) {
    return level < COUNTERS ? in_register(FIRST_COUNTER + level)
                            : in_memory(RSP, FRAME_COUNTERS + 8 * (level - COUNTERS));
}

static Mark begin_level(HostCode *code, int level, int64_t trips) {
    Mark top = x86_marks(code, 1);
    x86_move(code, counter_of(level), constant(trips), 8);
    if (level < COUNTERS) x86_align(code);
    x86_place(code, top);
    return top;
}

static void end_level(HostCode *code, int level, Mark top) {
    x86_add(code, counter_of(level), -1);
    x86_jump(code, IF_NOT_ZERO, top);
}

// The elements before the first destination's rows are aligned on the host, if that will pay.
static int64_t lead_of(const Loop *loop, uint32_t skew) {
    Use first = use_of(loop->uops->sweep, 0);
    int32_t outer_steps = first.steps[1] | first.steps[2] | first.steps[3];
    if (loop->shape.counts[0] * loop->size < LONG_ROW || outer_steps % WIDE_BYTES) return 0;
    return -(skew + first.offset) % WIDE_BYTES / loop->size;
}

// A row is a lead, then some trips of a loop, then the rest.
static void plan_row(Loop *loop, uint32_t skew) {
    int64_t block = loop->in_blocks ? WIDE_BYTES / loop->size : 1;
    loop->lead = lead_of(loop, skew);
    loop->each_trip = block * CLAMP(UNROLLED_OPERATIONS / loop->count, 1, MOST_UNROLLED_BLOCKS);
    loop->trips = (loop->shape.counts[0] - loop->lead) / loop->each_trip;
    if (loop->trips == 1) loop->trips = 0;
}

// These return the trips by which they have left the pointers moved on.
static int64_t put_row(const Loop *loop) {
    int64_t looped = loop->trips * loop->each_trip;
    put_pieces(loop, 0, loop->lead);
    if (loop->trips) {
        Mark top = begin_level(loop->code, 0, loop->trips);
        put_pieces(loop, loop->lead, loop->each_trip);
        advance_pointers(loop, 0, loop->each_trip, 0);
        end_level(loop->code, 0, top);
    }
    put_pieces(loop, loop->lead, loop->shape.counts[0] - loop->lead - looped);
    return looped;
}

static int64_t put_level(const Loop *loop, int level) {
    if (!level) return put_row(loop);
    Mark top = begin_level(loop->code, level, loop->shape.counts[level]);
    advance_pointers(loop, level, 1, put_level(loop, level - 1));
    end_level(loop->code, level, top);
    return loop->shape.counts[level];
}

void translate_loop(HostCode *code, const Program *program, const Uop *uops, uint32_t count) {
    Loop loop = loop_of(uops, (int)count);
    loop.code = code;
    for (int i = 0; i < loop.held_count; i++) {
        Use use = loop.held[i];
        if (use.origin == ORIGIN_MEMORY) continue;
        x86_broadcast(code, FIRST_SPARE_VECTOR + i,
                      use.origin == ORIGIN_CONSTANTS ? constant(use.offset)
                                                     : in_memory(HOST_FILE, use.offset),
                      loop.size);
    }
    plan_row(&loop, program->skew);
    if (!loop.trips && loop.shape.rank == 1) loop.pointer_count = 0;
    for (int i = 0; i < loop.pointer_count; i++)
        x86_move(code, in_register(FIRST_POINTER + i), in_register(HOST_MEMORY), 8);
    put_level(&loop, loop.shape.rank - 1);
    x86_end_wide_moves(code);
}

// Finds which vector instructions can share a loop.
#include "runtime/machine/native/moving.h"
#include "runtime/machine/native/stencils.h"

// Beyond that, a kernel does better by elements that may depend on each other.
enum { MOST_SINGLE_ELEMENTS = 16 };

static int find_use(const Use *uses, int count, Use use) {
    for (int i = 0; i < count; i++)
        if (same_use(uses[i], use)) return i;
    return NOT_FOUND;
}

// False if there is no room.
static bool add_use(Use *uses, int *count, int room, Use use) {
    if (find_use(uses, *count, use) != NOT_FOUND) return true;
    if (*count < room) uses[*count] = use;
    return ++*count <= room;
}

// In a loop that does not move, the uses that take the same steps share a pointer.
static Use pointer_for(const Loop *loop, Use use) {
    if (!loop->moves) use.offset = 0;
    return use;
}

int loop_pointer(const Loop *loop, Use use) {
    return find_use(loop->pointers, loop->pointer_count, pointer_for(loop, use));
}

int loop_holder(const Loop *loop, Use use) { return find_use(loop->held, loop->held_count, use); }

int loop_writer_before(const Loop *loop, int index, Use use) {
    while (index--)
        if (same_use(loop->operations[index].uses[0], use)) return index;
    return NOT_FOUND;
}

// Scalars are held, and so is a result that any operation but the next reads.
static bool take_registers(Loop *loop) {
    const Operation *last = &loop->operations[loop->count];
    int pointers = loop->pointer_count, held = loop->held_count;
    for (int position = 0; position < last->operand_count; position++) {
        Use use = last->uses[position];
        int writer = position ? loop_writer_before(loop, loop->count, use) : NOT_FOUND;
        bool in_memory = use.origin == ORIGIN_MEMORY;
        if (in_memory && !add_use(loop->pointers, &pointers, POINTERS, pointer_for(loop, use)))
            return false;
        if ((!in_memory || (writer != NOT_FOUND && writer < loop->count - 1)) &&
            !add_use(loop->held, &held, HOLDERS, use))
            return false;
    }
    loop->pointer_count = pointers, loop->held_count = held;
    return true;
}

static void find_uses(Operation *operation) {
    const Sweep *sweep = &operation->sweep;
    for (int position = 0; position < OPERAND_COUNT && sweep->shape.sizes[position]; position++) {
        Use *use = &operation->uses[operation->operand_count++];
        use->origin = sweep->origins[position];
        use->offset = use->origin == ORIGIN_CONSTANTS ? (int32_t)sweep->constants[position]
                                                      : sweep->offsets[position];
        if (use->place != NO_PLACE) use->offset = 0;
        for (int level = 0; level < sweep->shape.rank; level++)
            use->steps[level] = sweep->shape.steps[level][position];
    }
}

// False if no loop can do it.
static bool read_operation(Operation *operation, const Program *program, const Uop *uop) {
    *operation = (Operation){.counter = NO_PLACE};
    for (int position = 0; position < OPERAND_COUNT; position++)
        operation->uses[position].place = NO_PLACE;
    if (uop->number == UOP_SWEEP)
        operation->sweep = *uop->sweep;
    else if (!moving_operation(operation, program, uop))
        return false;
    find_uses(operation);
    const Stencil *stencils = program->simd == SIMD_AVX512 ? wide64_stencils : wide32_stencils;
    return stencils[operation->sweep.opcode].function && operation->uses[0].origin == ORIGIN_MEMORY;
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

// Whether it matters that the two take turns, instead of one finishing first.
static bool interferes(const Operation *writer, const Operation *other) {
    for (int position = 0; position < other->operand_count; position++) {
        Use use = other->uses[position];
        if (use.origin == ORIGIN_MEMORY &&
            ranges_overlap(range_of(&writer->sweep, 0), range_of(&other->sweep, position)) &&
            (!same_use(writer->uses[0], use) || rewrites_itself(&writer->sweep.shape)))
            return true;
    }
    return false;
}

// A moving loop's overlaps are checked each time that it runs.
static bool is_apart(const Loop *loop, const Operation *operation) {
    return loop->moves ? operation->uses[0].steps[0] : operation->sweep.in_blocks;
}

static bool goes_in_blocks(const Loop *loop, const Operation *operation) {
    return is_apart(loop, operation) && shape_is_dense(&operation->sweep.shape);
}

static bool may_share(const Loop *loop, const Operation *earlier, const Operation *next) {
    const Shape *first = &earlier->sweep.shape, *second = &next->sweep.shape;
    if (earlier->saves || next->saves) return false;
    // Where a length is set at run time, it is compared then.
    int levels = first->rank - (loop->moves && !(earlier->length && next->length));
    if (first->rank != second->rank ||
        memcmp(first->counts, second->counts, levels * sizeof *first->counts) != 0)
        return false;
    return loop->moves ? !rewrites_itself(first) && !rewrites_itself(second)
                       : !interferes(earlier, next) && !interferes(next, earlier);
}

static bool fits(const Loop *loop, const Operation *next) {
    const Shape *shape = &next->sweep.shape;
    if (shape->sizes[0] != loop->size || goes_in_blocks(loop, next) != loop->in_blocks)
        return false;
    for (const Operation *earlier = loop->operations; earlier < next; earlier++)
        if (!may_share(loop, earlier, next)) return false;
    return is_apart(loop, next) ||
           (!loop->moves &&
            next->sweep.inner_count * shape->counts[shape->rank - 1] <= MOST_SINGLE_ELEMENTS);
}

int loop_find(Loop *loop, const Program *program, const Uop *uops, int most) {
    loop->pointer_count = loop->held_count = 0;
    loop->skew = program->skew;
    loop->moves = uops->number == UOP_MOVING_SWEEP;
    for (loop->count = 0; loop->count < MIN(most, MOST_OPERATIONS); loop->count++) {
        Operation *next = &loop->operations[loop->count];
        if (uops[loop->count].number != uops->number ||
            !read_operation(next, program, &uops[loop->count]))
            break;
        if (!loop->count) {
            loop->size = next->sweep.shape.sizes[0];
            loop->in_blocks = goes_in_blocks(loop, next);
        }
        if (!fits(loop, next) || !take_registers(loop)) break;
    }
    return loop->count;
}

#include "runtime/machine/native/moving.h"

// One of the loop's pointers.
typedef struct Anchor {
    int8_t place;
    uint8_t rivals;  // the set of earlier anchors, of which it or they are written
    bool may_follow; // it keeps in step with a lone instruction's destination
    uint16_t base;   // with NO_PLACE
    int32_t step;    // of the outermost loop
    Range inner;     // what one trip of that covers
} Anchor;

// One of its instructions.
typedef struct Member {
    int8_t counter;
    uint8_t pair_count, pairs[OPERAND_COUNT - 2][2]; // the anchors of sources that may clash
    uint16_t length, rates[2];
} Member;

struct Moving {
    uint32_t inner_count, member_count;
    Anchor anchors[POINTERS];
    Member members[MOST_OPERATIONS];
};

// With a length of 0 or 1, an instruction follows other rules.
enum { LEAST_LENGTH = 2 };

static bool has_bit(uint64_t set, int bit) { return set >> bit & 1; }

// The elements after which every operand has finished its inner loops.
static uint64_t inner_count_of(const Plan *plan) {
    uint64_t most = 1;
    for (const Walk *walk = plan->walks; walk < plan->walks + OPERAND_COUNT; walk++) {
        uint64_t count = 1;
        for (int loop = 0; loop < walk->rank - 1; loop++) count *= walk->extents[loop];
        most = MAX(most, count);
    }
    return most;
}

bool moving_operation(Operation *operation, const Program *program, const Uop *uop) {
    const Instruction *instruction = &program->code[uop->instruction].vector;
    Dsr dsrs[OPERAND_COUNT];
    for (int position = 0; position < OPERAND_COUNT; position++) {
        int number = instruction->operands[position].number;
        if (instruction->operands[position].kind != OPERAND_VECTOR) continue;
        Dsr *dsr = &dsrs[position];
        *dsr = program->preloaded[number];
        if (has_bit(program->reshaped_dsrs, number) || !dsr->descriptor ||
            program->object->descriptors[dsr->descriptor - 1].wave)
            return false;
        if (has_bit(program->resized_dsrs, number)) dsr->length = LEAST_LENGTH;
        if (has_bit(program->rebased_dsrs, number))
            operation->uses[position].place = program->dsr_places[number];
    }
    Plan plan;
    if (plan_start(&plan, program, instruction, dsrs, 0) || plan.count < LEAST_LENGTH) return false;
    int counter = instruction->operands[plan.counter].number;
    uint64_t inner_count = inner_count_of(&plan);
    if (inner_count > UINT16_MAX) return false;
    if (has_bit(program->resized_dsrs, counter)) {
        operation->counter = program->dsr_places[counter];
        plan.count = LEAST_LENGTH * inner_count;
    } else {
        operation->length = plan.count;
    }
    plan_complete(&plan, program);
    plan_rates(&plan, operation->rates);
    Sweep *sweep = &operation->sweep;
    return sweep_make(sweep, &plan, program) && sweep->runs &&
           (operation->length || sweep->inner_count == inner_count);
}

// The pairs are those that sources_clash looks at.
static Member member_of(const Loop *loop, const Operation *operation) {
    Member member = {operation->counter, .length = operation->length,
                     .rates = {operation->rates[0], operation->rates[1]}};
    const Use *last = NULL;
    for (const Use *use = operation->uses + 1; use < operation->uses + operation->operand_count;
         use++) {
        if (!use->steps[0]) continue;
        if (last && last->steps[0] == use->steps[0] && member.rates[0] != member.rates[1]) {
            member.pairs[member.pair_count][0] = loop_pointer(loop, *last);
            member.pairs[member.pair_count++][1] = loop_pointer(loop, *use);
        }
        last = use;
    }
    return member;
}

static Anchor anchor_of(const Loop *loop, int pointer, unsigned written) {
    Use use = loop->pointers[pointer];
    Shape shape = loop->operations->sweep.shape;
    for (int level = 0; level < shape.rank; level++) shape.steps[level][1] = use.steps[level];
    shape.sizes[1] = loop->size;
    return (Anchor){.place = (int8_t)use.place,
                    .rivals = (has_bit(written, pointer) ? ~0U : written) & ((1 << pointer) - 1),
                    .may_follow = loop->count == 1 && shape_in_step(&shape, 1),
                    .base = use.offset / 2,
                    .step = use.steps[shape.rank - 1],
                    .inner = shape_range(&shape, 1, shape.rank - 1)};
}

const Moving *moving_new(Arena *arena, const Loop *loop) {
    Moving *moving = ARENA_NEW(arena, Moving, 1);
    *moving = (Moving){loop->operations->sweep.inner_count, .member_count = loop->count};
    unsigned written = 0;
    for (int i = 0; i < loop->count; i++) {
        moving->members[i] = member_of(loop, &loop->operations[i]);
        written |= 1 << loop_pointer(loop, loop->operations[i].uses[0]);
    }
    for (int i = 0; i < loop->pointer_count; i++) moving->anchors[i] = anchor_of(loop, i, written);
    return moving;
}

static inline uint32_t length_of(const Member *member, const Dsr *dsrs) {
    return member->counter == NO_PLACE ? member->length : dsrs[member->counter].length;
}

INLINE size_t begin(Core *core, const Moving *moving, char **pointers, int anchors, bool lone) {
    const Dsr *dsrs = core->dsrs;
    const Program *program = core->tile->program;
    uint32_t count = length_of(moving->members, dsrs), trips = count, cycles = 0;
    if (count < LEAST_LENGTH || count == ENDLESS_LENGTH) return 0;
    if (moving->inner_count > 1) {
        if (count % moving->inner_count) return 0;
        trips /= moving->inner_count;
    }

    Range ranges[POINTERS];
#pragma GCC unroll 5
    for (int i = 0; i < anchors; i++) {
        const Anchor *anchor = &moving->anchors[i];
        int64_t first = 2 * (anchor->place == NO_PLACE ? anchor->base : dsrs[anchor->place].base);
        ranges[i] = range_repeated(range_from(first, anchor->inner), trips, anchor->step);
        if (ranges[i].low < 0 || ranges[i].high > 2 * program->memory_words) return 0;
        // In a lone instruction the first anchor is the destination.
        int rivals = lone ? MIN(i, 1) : i;
#pragma GCC unroll 4
        for (int rival = 0; rival < rivals; rival++)
            if (blocks_would_differ(ranges[rival], ranges[i], lone && anchor->may_follow) &&
                (lone || has_bit(anchor->rivals, rival)))
                return 0;
        pointers[i] = (char *)core->memory + first;
    }
    for (uint32_t i = 0; i < (lone ? 1 : moving->member_count); i++) {
        const Member *member = &moving->members[i];
        if (i && length_of(member, dsrs) != count) return 0;
        bool clash = false;
        for (int pair = 0; pair < member->pair_count; pair++)
            clash |= addresses_clash(
                (pointers[member->pairs[pair][0]] - pointers[member->pairs[pair][1]]) / 2, 0);
        cycles += vector_cycles(member->rates[clash], count);
    }
    if (cycles >= core->slack && core_time(core, cycles + program->longest_run) >= core->shard->cap)
        return 0;
    core->slack -= cycles;
    return trips;
}

#define FOR_EACH_BEGINNING(X)                                                                      \
    X(1, 1) X(2, 1) X(3, 1) X(4, 1) X(1, 0) X(2, 0) X(3, 0) X(4, 0) X(5, 0)

#define X(anchors, lone)                                                                           \
    static size_t begin_##anchors##_##lone(Core *core, const Moving *moving, char **pointers) {    \
        return begin(core, moving, pointers, anchors, lone);                                       \
    }
FOR_EACH_BEGINNING(X)
#undef X

MovingBeginning *moving_beginning(const Loop *loop) {
    static MovingBeginning *const beginnings[POINTERS + 1][2] = {
#define X(anchors, lone) [anchors][lone] = begin_##anchors##_##lone,
        FOR_EACH_BEGINNING(X)
#undef X
    };
    return beginnings[loop->pointer_count][loop->count == 1];
}

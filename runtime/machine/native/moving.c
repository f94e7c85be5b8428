#include "runtime/machine/native/moving.h"

// One of the loop's pointers.
typedef struct Anchor {
    int8_t place;
    bool dense;     // else it is a scalar
    uint8_t rivals; // the set of earlier anchors, of which it or they are written
    uint16_t base;  // with NO_PLACE
} Anchor;

// One of its instructions.
typedef struct Member {
    int8_t counter;
    uint8_t source_count, sources[OPERAND_COUNT - 1]; // its dense ones' anchors
    uint16_t length, rates[2];
} Member;

struct Moving {
    int size, anchor_count, member_count;
    uint8_t written; // a set of anchors
    Anchor anchors[POINTERS];
    Member members[MOST_OPERATIONS];
};

// With a length of 0 or 1, an instruction follows other rules.
enum { LEAST_LENGTH = 2 };

static bool has_bit(uint64_t set, int bit) { return set >> bit & 1; }

bool moving_operation(Operation *operation, const Program *program, const Uop *uop) {
    const Instruction *instruction = &program->code[uop->instruction].vector;
    Dsr dsrs[OPERAND_COUNT];
    for (int position = 0; position < OPERAND_COUNT; position++) {
        int number = instruction->operands[position].number;
        if (instruction->operands[position].kind != OPERAND_VECTOR) continue;
        if (has_bit(program->reshaped_dsrs, number)) return false;
        dsrs[position] = program->preloaded[number];
        if (has_bit(program->resized_dsrs, number)) dsrs[position].length = LEAST_LENGTH;
        if (has_bit(program->rebased_dsrs, number))
            operation->uses[position].place = program->dsr_places[number];
    }
    Plan plan;
    if (plan_start(&plan, program, instruction, dsrs, 0) || !plan.flat || plan.count < LEAST_LENGTH)
        return false;
    plan_complete(&plan, program);
    int counter = instruction->operands[plan.counter].number;
    if (has_bit(program->resized_dsrs, counter))
        operation->counter = program->dsr_places[counter];
    else
        operation->length = plan.count;
    plan_rates(&plan, operation->rates);
    return sweep_make(&operation->sweep, &plan, program) && operation->sweep.runs &&
           shape_is_dense(&operation->sweep.shape);
}

static Member member_of(const Loop *loop, const Operation *operation) {
    Member member = {operation->counter, .length = operation->length,
                     .rates = {operation->rates[0], operation->rates[1]}};
    for (int position = 1; position < operation->operand_count; position++)
        if (operation->uses[position].steps[0])
            member.sources[member.source_count++] = loop_pointer(loop, operation->uses[position]);
    return member;
}

const Moving *moving_new(Arena *arena, const Loop *loop) {
    Moving *moving = ARENA_NEW(arena, Moving, 1);
    *moving = (Moving){loop->size, loop->pointer_count, .member_count = loop->count};
    for (int i = 0; i < loop->count; i++) {
        moving->members[i] = member_of(loop, &loop->operations[i]);
        moving->written |= 1 << loop_pointer(loop, loop->operations[i].uses[0]);
    }
    for (int i = 0; i < loop->pointer_count; i++) {
        Use use = loop->pointers[i];
        int rivals = has_bit(moving->written, i) ? ~0 : moving->written;
        moving->anchors[i] =
            (Anchor){(int8_t)use.place, use.steps[0], rivals & ((1 << i) - 1), use.offset / 2};
    }
    return moving;
}

static inline uint32_t length_of(const Member *member, const Dsr *dsrs) {
    return member->counter == NO_PLACE ? member->length : dsrs[member->counter].length;
}

size_t moving_begin(Core *core, const Moving *moving, char *pointers[POINTERS]) {
    const Dsr *dsrs = core->dsrs;
    const Program *program = core->tile->program;
    uint32_t count = length_of(moving->members, dsrs), cycles = 0;
    if (count < LEAST_LENGTH) return 0;

    Range ranges[POINTERS];
    for (int i = 0; i < moving->anchor_count; i++) {
        const Anchor *anchor = &moving->anchors[i];
        int64_t first = 2 * (anchor->place == NO_PLACE ? anchor->base : dsrs[anchor->place].base);
        Range range = ranges[i] =
            (Range){first, first + (anchor->dense ? count : 1) * moving->size};
        if (range.high > 2 * program->memory_words) return 0;
        // In a lone instruction the first anchor is the destination, and some overlaps are safe.
        FOR_EACH_BIT (rival, anchor->rivals)
            if (blocks_would_differ(ranges[rival], range,
                                    anchor->dense && moving->member_count == 1))
                return 0;
        pointers[i] = (char *)core->memory + first;
    }
    for (const Member *member = moving->members; member < moving->members + moving->member_count;
         member++) {
        if (length_of(member, dsrs) != count) return 0;
        bool clash = false;
        for (int i = 1; i < member->source_count; i++)
            clash |= addresses_clash(ranges[member->sources[i - 1]].low / 2,
                                     ranges[member->sources[i]].low / 2);
        cycles += vector_cycles(member->rates[clash], count);
    }
    if (cycles >= core->slack && core_time(core, cycles + program->longest_run) >= core->shard->cap)
        return 0;
    core->slack -= cycles;
    return count * moving->size;
}

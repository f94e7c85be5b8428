// Writes the levels, counters and pointers of a loop that fusion.c has found.
#include "runtime/machine/native/loops.h"

#include "runtime/machine/native/pieces.h"
#include "runtime/machine/native/translation.h"

enum { UNROLLED_OPERATIONS = 12, MOST_UNROLLED_BLOCKS = 4, MOVING_TRIP = 64, MOVING_SINGLES = 4 };

// Moves them on by some trips of a level, and back by some of the level inside it.
static void advance_pointers(const Writer *writer, int level, int64_t trips, int64_t inner_trips) {
    for (int i = 0; i < writer->loop->pointer_count; i++) {
        const int32_t *steps = writer->loop->pointers[i].steps;
        int64_t distance = trips * steps[level] - (level ? inner_trips * steps[level - 1] : 0);
        if (distance) x86_add(writer->code, in_register(FIRST_POINTER + i), (int32_t)distance);
    }
}

static Spot counter_of(int level) {
    return level < COUNTERS ? in_register(FIRST_COUNTER + level)
                            : in_memory(RSP, FRAME_COUNTERS + 8 * (level - COUNTERS));
}

static Mark begin_level(HostCode *code, int level, Spot trips) {
    Mark top = x86_marks(code, 1);
    x86_move(code, counter_of(level), trips, 8);
    if (level < COUNTERS) x86_align(code);
    x86_place(code, top);
    return top;
}

static void end_level(HostCode *code, int level, Mark top) {
    x86_add(code, counter_of(level), -1);
    x86_jump(code, IF_NOT_ZERO, top);
}

static void put_trips(Writer writer) {
    open_streams(&writer);
    Mark top = begin_level(writer.code, 0, constant(writer.trips));
    put_pieces(&writer, writer.lead, writer.each_trip);
    advance_pointers(&writer, 0, writer.each_trip, 0);
    end_level(writer.code, 0, top);
}

// These two return the trips by which they have left the pointers moved on.
static int64_t put_row(const Writer *writer) {
    int64_t looped = writer->trips * writer->each_trip;
    put_pieces(writer, 0, writer->lead);
    if (writer->trips) put_trips(*writer);
    put_pieces(writer, writer->lead, writer->shape->counts[0] - writer->lead - looped);
    return looped;
}

static int64_t put_level(const Writer *writer, int level) {
    if (!level) return put_row(writer);
    bool given = writer->loop->moves && level == writer->shape->rank - 1;
    Mark top = begin_level(writer->code, level,
                           given ? in_register(RAX) : constant(writer->shape->counts[level]));
    advance_pointers(writer, level, 1, put_level(writer, level - 1));
    end_level(writer->code, level, top);
    return writer->shape->counts[level];
}

// The elements before the first destination's rows are aligned on the host, if that will pay.
static int64_t lead_of(const Writer *writer) {
    Use first = writer->loop->operations->uses[0];
    if (writer->shape->counts[0] * writer->loop->size < LONG_ROW || !has_known_shift(first))
        return 0;
    return -(writer->skew + first.offset) % writer->block / writer->loop->size;
}

static void put_nest(Writer *writer) {
    const Loop *loop = writer->loop;
    int64_t block = writer->block / loop->size;
    writer->lead = lead_of(writer);
    writer->each_trip = block * CLAMP(UNROLLED_OPERATIONS / loop->count, 1, MOST_UNROLLED_BLOCKS);
    writer->trips = (writer->shape->counts[0] - writer->lead) / writer->each_trip;
    if (writer->trips == 1) writer->trips = 0;
    writer->uses_pointers = loop->moves || writer->trips || writer->shape->rank > 1;
    for (int i = 0; writer->uses_pointers && !loop->moves && i < loop->pointer_count; i++)
        x86_move(writer->code, in_register(FIRST_POINTER + i), in_register(HOST_MEMORY), 8);
    put_level(writer, writer->shape->rank - 1);
}

static void put_moving_pieces(const Writer *writer, int count) {
    put_pieces(writer, 0, count);
    advance_pointers(writer, 0, count, 0);
}

// Whole trips leave the counter's low bits as they were, and each of those is one more piece.
static void put_row_of_given_length(const Writer *writer) {
    HostCode *code = writer->code;
    int each_trip = writer->loop->in_blocks ? MOVING_TRIP / writer->loop->size : MOVING_SINGLES;
    Mark top = x86_marks(code, 3), rest = top + 1, end = top + 2;
    x86_move(code, counter_of(0), in_register(RAX), 8);
    x86_add(code, counter_of(0), -each_trip);
    x86_jump(code, IF_NEGATIVE, rest);
    x86_align(code);
    x86_place(code, top);
    put_moving_pieces(writer, each_trip);
    x86_add(code, counter_of(0), -each_trip);
    x86_jump(code, IF_NOT_NEGATIVE, top);
    x86_place(code, rest);
    x86_test_bits(code, counter_of(0), each_trip - 1);
    x86_jump(code, IF_ZERO, end);
    for (int count = each_trip / 2; count; count /= 2) {
        Mark skip = x86_marks(code, 1);
        x86_test_bits(code, counter_of(0), count);
        x86_jump(code, IF_ZERO, skip);
        put_moving_pieces(writer, count);
        x86_place(code, skip);
    }
    x86_place(code, end);
}

void translate_loop(HostCode *code, const Loop *loop, const Program *program) {
    const Shape *shape = &loop->operations->sweep.shape;
    bool given = loop->moves && shape->rank == 1 && !loop->operations->length;
    bool broad = program->simd == SIMD_AVX512 && (given || shape->counts[0] * loop->size >= 64);
    int block = !loop->in_blocks ? loop->size : broad ? 64 : 32;
    Writer writer = {code, loop, shape, block, loop->skew, .uses_pointers = true};
    hold_scalars(&writer);
    if (given)
        put_row_of_given_length(&writer);
    else
        put_nest(&writer);
    x86_end_wide_moves(code);
}

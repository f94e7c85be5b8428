// Writes the code of a loop that fusion.c has found.
#include "runtime/machine/native/loops.h"

#include "runtime/machine/native/translation.h"

enum { UNROLLED_OPERATIONS = 12, MOST_UNROLLED_BLOCKS = 4, MOVING_TRIP = 64, MOVING_SINGLES = 4 };

// The cache lines under some sources that are out of line with the destination. A load across two
// lines costs double, so each line is loaded once, and the sources are cut from the last two.
typedef struct Stream {
    Use source; // the first of them
    HostRegister last, next;
} Stream;

typedef struct Writer {
    HostCode *code;
    const Loop *loop;
    const Shape *shape;
    int block; // the bytes of the largest piece
    uint32_t skew;
    bool uses_pointers; // else it is straight code, which reaches all from the start of memory
    int64_t lead, each_trip, trips; // a row is a lead, then some trips of a loop, then the rest
    Stream streams[HOLDERS / 2];    // only during those trips
    int stream_count;
} Writer;

// Where an element is, counted from the one that the pointers are at.
static Spot element_spot(const Writer *writer, Use use, int64_t element) {
    int pointer = loop_pointer(writer->loop, use);
    int64_t offset = use.offset - writer->loop->pointers[pointer].offset + element * use.steps[0];
    return in_memory(writer->uses_pointers ? FIRST_POINTER + pointer : HOST_MEMORY, offset);
}

static Spot holder_spot(const Writer *writer, Use use) {
    return in_register(FIRST_HOLDER + loop_holder(writer->loop, use));
}

// Whether each of its rows is known to start at the same place in a cache line.
static bool has_known_shift(Use use) {
    return use.origin == ORIGIN_MEMORY && use.place == NO_PLACE && use.steps[0] &&
           (use.steps[1] | use.steps[2] | use.steps[3]) % CACHE_LINE == 0;
}

// How far into a cache line each of a use's blocks starts, after the lead.
static int shift_of(const Writer *writer, Use use) {
    return (int)((writer->skew + use.offset + writer->lead * use.steps[0]) % CACHE_LINE);
}

static Use line_under(const Writer *writer, Use use) {
    use.offset -= shift_of(writer, use);
    return use;
}

// A stream runs up to a line ahead, where it must not miss what the loop is about to write.
static bool can_be_streamed(const Writer *writer, Use use) {
    const Loop *loop = writer->loop;
    for (int index = 0; index < loop->count; index++) {
        Use written = loop->operations[index].uses[0];
        int ahead = written.offset - use.offset;
        if (written.place != NO_PLACE || (ahead >= 0 && ahead < 2 * CACHE_LINE)) return false;
    }
    return has_known_shift(use) && shift_of(writer, use);
}

// The stream that a source can be cut from, or NULL.
static const Stream *stream_of(const Writer *writer, Use use) {
    for (int i = 0; i < writer->stream_count && can_be_streamed(writer, use); i++)
        if (same_use(line_under(writer, writer->streams[i].source), line_under(writer, use)))
            return &writer->streams[i];
    return NULL;
}

static void load_line(const Writer *writer, HostRegister to, Use source, int64_t element) {
    Spot line = element_spot(writer, source, element);
    line.value -= shift_of(writer, source);
    x86_move(writer->code, in_register(to), line, CACHE_LINE);
}

static void open_stream(Writer *writer, Use source) {
    HostRegister last = FIRST_HOLDER + writer->loop->held_count + 2 * writer->stream_count;
    if (last + 1 > XMM15 || !can_be_streamed(writer, source) || stream_of(writer, source)) return;
    load_line(writer, last, source, writer->lead);
    writer->streams[writer->stream_count++] = (Stream){source, last, last + 1};
}

// The last goes first, since the operation before has left its result where the first goes.
static void pass_sources(const Writer *writer, int index, int64_t element, int bytes) {
    const Loop *loop = writer->loop;
    const Operation *operation = &loop->operations[index];
    for (int position = operation->operand_count - 1; position; position--) {
        Use use = operation->uses[position];
        Spot passed = in_register(XMM0 + position - 1);
        const Stream *stream = stream_of(writer, use);
        int earlier = loop_writer_before(loop, index, use);
        if (earlier != NOT_FOUND && earlier == index - 1)
            x86_move(writer->code, passed, in_register(XMM0), bytes);
        else if (earlier != NOT_FOUND || use.origin != ORIGIN_MEMORY)
            x86_move(writer->code, passed, holder_spot(writer, use), bytes);
        else if (stream)
            x86_funnel(writer->code, passed.base, stream->last, stream->next,
                       shift_of(writer, use));
        else if (use.steps[0] || bytes == loop->size)
            x86_move(writer->code, passed, element_spot(writer, use, element), bytes);
        else
            x86_broadcast(writer->code, passed.base, bytes, element_spot(writer, use, element),
                          loop->size);
    }
}

static const Stencil *stencil_for(Opcode opcode, int bytes) {
    const Stencil *narrower = &wide32_stencils[opcode];
    return bytes <= 32 && narrower->function ? narrower : &wide64_stencils[opcode];
}

// Does all the operations to `bytes` of their elements.
static void put_piece(const Writer *writer, int64_t element, int bytes) {
    const Loop *loop = writer->loop;
    const Stream *streams = writer->streams, *end = streams + writer->stream_count;
    for (const Stream *stream = streams; stream < end; stream++)
        load_line(writer, stream->next, stream->source, element + bytes / loop->size);
    for (int index = 0; index < loop->count; index++) {
        Use result = loop->operations[index].uses[0];
        pass_sources(writer, index, element, bytes);
        put_stencil(writer->code, stencil_for(loop->operations[index].sweep.opcode, bytes));
        if (loop_holder(loop, result) != NOT_FOUND)
            x86_move(writer->code, holder_spot(writer, result), in_register(XMM0), bytes);
        if (loop_writer_before(loop, loop->count, result) == index)
            x86_move(writer->code, element_spot(writer, result, element), in_register(XMM0), bytes);
    }
    for (const Stream *stream = streams; stream < end; stream++)
        x86_move(writer->code, in_register(stream->last), in_register(stream->next), bytes);
}

// Covers the elements with the largest pieces that fit.
static void put_pieces(const Writer *writer, int64_t element, int64_t count) {
    int size = writer->loop->size;
    for (int bytes = writer->block; count; bytes /= 2)
        for (int each = bytes / size; count >= each; count -= each, element += each)
            put_piece(writer, element, bytes);
}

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
    const Loop *loop = writer.loop;
    for (int index = 0; writer.block == CACHE_LINE && index < loop->count; index++)
        for (int position = 1; position < loop->operations[index].operand_count; position++)
            open_stream(&writer, loop->operations[index].uses[position]);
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
    Writer writer = {code, loop, shape, block, program->skew, .uses_pointers = true};
    for (int i = 0; i < loop->held_count; i++) {
        Use use = loop->held[i];
        Spot scalar = use.origin == ORIGIN_CONSTANTS ? constant(use.offset)
                                                     : in_memory(HOST_FILE, use.offset);
        if (use.origin != ORIGIN_MEMORY)
            x86_broadcast(code, FIRST_HOLDER + i, block, scalar, loop->size);
    }
    if (given)
        put_row_of_given_length(&writer);
    else
        put_nest(&writer);
    x86_end_wide_moves(code);
}

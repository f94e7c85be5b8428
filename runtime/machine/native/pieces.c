#include "runtime/machine/native/pieces.h"

#include "runtime/machine/native/translation.h"

// Where an element is, counted from the one that the pointers are at.
static Spot element_spot(const Writer *writer, Use use, int64_t element) {
    int pointer = loop_pointer(writer->loop, use);
    int64_t offset = use.offset - writer->loop->pointers[pointer].offset + element * use.steps[0];
    return in_memory(writer->uses_pointers ? FIRST_POINTER + pointer : HOST_MEMORY, offset);
}

static Spot holder_spot(const Writer *writer, Use use) {
    return in_register(FIRST_HOLDER + loop_holder(writer->loop, use));
}

void hold_scalars(const Writer *writer) {
    const Loop *loop = writer->loop;
    for (int i = 0; i < loop->held_count; i++) {
        Use use = loop->held[i];
        Spot scalar = use.origin == ORIGIN_CONSTANTS ? constant(use.offset)
                                                     : in_memory(HOST_FILE, use.offset);
        if (use.origin != ORIGIN_MEMORY)
            x86_broadcast(writer->code, FIRST_HOLDER + i, writer->block, scalar, loop->size);
    }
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
        int64_t ahead = (int64_t)written.offset - use.offset;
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

void open_streams(Writer *writer) {
    const Loop *loop = writer->loop;
    for (int index = 0; writer->block == CACHE_LINE && index < loop->count; index++)
        for (int position = 1; position < loop->operations[index].operand_count; position++)
            open_stream(writer, loop->operations[index].uses[position]);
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

void put_pieces(const Writer *writer, int64_t element, int64_t count) {
    int size = writer->loop->size;
    for (int bytes = writer->block; count; bytes /= 2)
        for (int each = bytes / size; count >= each; count -= each, element += each)
            put_piece(writer, element, bytes);
}

// The evaluator's sockets, FIFOs, iterators and streams.
#include "tests/oracle/evaluator.h"

// The language does not say how many wavelets a route holds. It is between these.
enum { LEAST_ROOM = 8, MOST_ROOM = 64 };

static ChannelState *state_of(const Thread *thread, const Channel *channel) {
    return &thread->pe->channels[channel->id];
}

// Iterators and streams

void rewind_iterator(Thread *thread, const Channel *iterator) {
    ChannelState *state = state_of(thread, iterator);
    note_writing(thread, &state->taking);
    state->taken = 0;
    state->first = locate(thread, iterator->walk.first);
    for (int level = 0; level < iterator->walk.rank; level++) {
        state->extents[level] = level ? decide(thread, iterator->walk.extents[level]) : 0;
        state->strides[level] = decide(thread, iterator->walk.strides[level]);
        if (level && (int16_t)state->extents[level] <= 0) object(thread, "an iterator is empty");
    }
}

static uint16_t advance(Thread *thread, const Channel *iterator) {
    ChannelState *state = state_of(thread, iterator);
    note_writing(thread, &state->taking);
    uint32_t count = state->taken++, elements = 0;
    for (int level = iterator->walk.rank - 1; level > 0; level--) {
        if (!state->extents[level]) object(thread, "an iterator is used before it is declared");
        elements += count % state->extents[level] * state->strides[level];
        count /= state->extents[level];
    }
    elements += count * state->strides[0];
    uint16_t address = state->first + elements * scalar_info[iterator->type].words;
    const Variable *array = iterator->walk.first->variable;
    if ((uint16_t)(address - binding_of(thread, array)->base) >= array->type->words)
        object(thread, "an iterator leaves its array");
    return address;
}

void bind_stream(Thread *thread, const Channel *stream, const Channel *source) {
    note_writing(thread, &state_of(thread, stream)->taking);
    state_of(thread, stream)->bound = source;
}

static const Channel *source_of(Thread *thread, const Channel *stream, ScalarType type) {
    ChannelState *state = state_of(thread, stream);
    note_reading(thread, &state->taking);
    if (!state->bound) object(thread, "a stream is read before it is bound");
    if (state->bound->kind == CHANNEL_ITERATOR &&
        scalar_info[state->bound->type].words != scalar_info[type].words)
        object(thread, "a stream is read at another width than its iterator's");
    return state->bound;
}

// Queues

static uint32_t receivers(const Thread *thread, const Channel *queue) {
    return queue->kind == CHANNEL_FIFO
               ? 1U << thread->pe->number
               : bench_receivers(thread->run->bench, queue->name, thread->pe->number);
}

static guint backlog(const ChannelState *state) { return state->queued->len - state->taken; }

bool can_take(const Thread *thread, const Channel *queue) {
    return backlog(state_of(thread, queue)) > 0;
}

bool can_put(const Thread *thread, const Channel *queue) {
    guint room = queue->kind == CHANNEL_FIFO ? queue->fifo.length
                 : thread->run->stretched    ? MOST_ROOM
                                             : LEAST_ROOM;
    for (uint32_t left = receivers(thread, queue); left; left &= left - 1)
        if (backlog(&thread->run->pes[__builtin_ctz(left)].channels[queue->id]) >= room)
            return false;
    return true;
}

// The end of a queue is in use from when a thread starts to wait there until it is served.
static void await_turn(Thread *thread, const Channel *queue, Activity activity, Span place) {
    ChannelState *state = state_of(thread, queue);
    History **end = activity == ACTIVITY_SENDING ? &state->putting : &state->taking;
    note_writing(thread, end);
    thread->awaited = queue;
    suspend(thread, activity, place);
    note_writing(thread, end);
}

Datum take_datum(Thread *thread, const Channel *channel, ScalarType type, Span place) {
    if (channel->kind == CHANNEL_STREAM) channel = source_of(thread, channel, type);
    if (channel->kind == CHANNEL_ITERATOR)
        return load_datum(thread, advance(thread, channel), type);
    await_turn(thread, channel, ACTIVITY_RECEIVING, place);
    ChannelState *state = state_of(thread, channel);
    Wavelet wavelet = g_array_index(state->queued, Wavelet, state->taken++);
    come_after(thread, wavelet.sent);
    thread->has_received = true;
    return wavelet.type == type ? wavelet.datum : (Datum){0, CERTAINTY_NONE};
}

void put_datum(Thread *thread, const Channel *channel, ScalarType type, Datum datum, Span place) {
    if (channel->kind == CHANNEL_ITERATOR) {
        store_datum(thread, advance(thread, channel), type, datum);
        return;
    }
    require_in_range(thread);
    if (!receivers(thread, channel)) object(thread, "it sends where no route leads");
    await_turn(thread, channel, ACTIVITY_SENDING, place);
    Wavelet wavelet = {datum, type, next_moment(thread)};
    for (uint32_t left = receivers(thread, channel); left; left &= left - 1)
        g_array_append_val(thread->run->pes[__builtin_ctz(left)].channels[channel->id].queued,
                           wavelet);
}

void prepare_channels(Thread *main) {
    const Program *program = main->run->program;
    for (int id = 0; id < program->channel_count; id++) {
        const Channel *channel = program->channels[id];
        if (channel->kind == CHANNEL_ITERATOR && channel->walk.preset)
            rewind_iterator(main, channel);
        if (channel->kind != CHANNEL_FIFO) continue;
        Word *words = &main->pe->memory[binding_of(main, channel->fifo.store)->home];
        for (uint32_t i = 0; i < channel->fifo.store->type->words; i++)
            words[i].certainty = CERTAINTY_NONE;
    }
}

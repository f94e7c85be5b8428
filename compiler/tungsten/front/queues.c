// Which hardware queue each socket gets. Programs rewrite a queue's color by its number, so the
// order is part of the language: pinned queues first, then the lowest free one, by declaration.
#include "compiler/tungsten/front/checker.h"

static void mark_used_sockets(const Instance *instance) {
    for (int direction = 0; instance->reached && direction < DIRECTIONS; direction++)
        EACH (CheckedChannel, socket, instance->sockets[direction]) socket->used[direction] = true;
}

// A socket that is declared for one direction has that queue even if it is never used.
static bool needs_queue(const CheckedChannel *socket, Direction direction) {
    return socket->channel.kind == CHANNEL_SOCKET &&
           (socket->used[direction] || (socket->setting && !socket->allows[!direction]));
}

static int *queue_of(CheckedChannel *socket, Direction direction) {
    return direction == DIRECTION_IN ? &socket->channel.socket.input_queue
                                     : &socket->channel.socket.output_queue;
}

static void allot_direction(Checker *checker, Direction direction) {
    const char *side = direction == DIRECTION_IN ? "input" : "output";
    const Channel *holders[FABRIC_QUEUES] = {0};
    EACH (CheckedChannel, socket, checker->channels) {
        int queue = socket->pinned[direction];
        if (!needs_queue(socket, direction) || queue == UNSET) continue;
        if (holders[queue]) {
            diag_error(checker->diagnostics, socket->channel.span,
                       "%s queue %d already belongs to '%s'", side, queue, holders[queue]->name);
            diag_note(checker->diagnostics, holders[queue]->span, "it is declared here");
        }
        holders[queue] = &socket->channel;
        *queue_of(socket, direction) = queue;
    }
    int queue = 0;
    EACH (CheckedChannel, socket, checker->channels) {
        if (!needs_queue(socket, direction) || socket->pinned[direction] != UNSET) continue;
        while (queue < FABRIC_QUEUES && holders[queue]) queue++;
        if (queue == FABRIC_QUEUES) {
            diag_error(checker->diagnostics, socket->channel.span,
                       "no %s queue is left for '%s': a PE has %d", side, socket->channel.name,
                       FABRIC_QUEUES);
            return;
        }
        *queue_of(socket, direction) = queue++;
    }
}

void allot_queues(Checker *checker) {
    mark_used_sockets(checker->top_level);
    EACH (Instance, instance, checker->instances) mark_used_sockets(instance);
    int fifos = 0;
    EACH (CheckedChannel, checked, checker->channels) {
        Channel *channel = &checked->channel;
        bool is_used = checked->used[DIRECTION_IN] || checked->used[DIRECTION_OUT];
        if (checked->setting || (is_used && checker->options->emits != EMIT_C))
            bind_color(checker, checked);
        if (channel->kind != CHANNEL_FIFO || !is_reached(channel->owner)) continue;
        if (channel->fifo.store->rebased)
            diag_error(checker->diagnostics, channel->span,
                       "'%s' lies in '%s', which therefore cannot be given a '.base'",
                       channel->name, channel->fifo.store->name);
        if (fifos == FIFO_COUNT)
            diag_error(checker->diagnostics, channel->span,
                       "'%s' is one FIFO too many: a PE has %d", channel->name, FIFO_COUNT);
        channel->fifo.number = fifos++;
    }
    allot_direction(checker, DIRECTION_IN);
    allot_direction(checker, DIRECTION_OUT);
}

// The events by which checked code tells the simulator what its threads do, so that it can find
// races. They are the first operand of `watch` and `watchd`, and objects store their numbers.
//
// Threads are numbered as in the source, whichever task or microthread runs them; 0 is the main
// one. An event comes before the access that it reports, so that a microthread needs none
// afterwards. A thread that waited has finished waiting by its next event.
#pragma once

#include "lib/machine/hardware.h"

#include <stdbool.h>
#include <stdint.h>

typedef enum WatchKind {
    WATCH_READ,    // of c words at address b
    WATCH_WRITE,   // likewise
    WATCH_USE,     // of resource b, which one thread at a time may have
    WATCH_LOOP,    // the next read or write is made b times, c words apart. Loops nest
    WATCH_RELEASE, // all that the thread has done comes before any later acquire of signal b
    WATCH_ACQUIRE, // it waits for signal b
    WATCH_PUSH,    // of one element to FIFO b
    WATCH_POP,     // likewise
    WATCH_FORK,    // it is a branch, and thread b starts it
    WATCH_DETACH,  // it is a background thread, and thread b starts it
    WATCH_JOIN,    // it has finished, and thread b has waited for that
    WATCH_SETTLE,  // its last wait is over
    WATCH_KINDS
} WatchKind;

// What threads signal through: wavelets, polled variables, and each FIFO whose elements are not
// followed one by one.
enum { SIGNAL_FABRIC, SIGNAL_POLLED, SIGNAL_FIFOS, SIGNAL_COUNT = SIGNAL_FIFOS + FIFO_COUNT };

// The ends of sockets, by queue; and the positions of iterators and streams, by register.
enum {
    RESOURCE_INPUTS = 0,
    RESOURCE_OUTPUTS = RESOURCE_INPUTS + FABRIC_QUEUES,
    RESOURCE_CURSORS = RESOURCE_OUTPUTS + FABRIC_QUEUES,
    RESOURCE_COUNT = RESOURCE_CURSORS + DSR_COUNT,
};

// An event is `thread << 8 | kind`, and may have WATCH_SAME_INSTRUCTION: it belongs to the same
// vector instruction as the acquire before it, so that wait is not over yet.
enum {
    WATCH_SAME_INSTRUCTION = 0x80,
    WATCH_THREAD_SHIFT = 8,
    MAX_WATCHED_THREADS = 2048,
    MAX_WATCH_LOOPS = 8
};

static inline uint32_t watch_event(WatchKind kind, int thread) {
    return (uint32_t)thread << WATCH_THREAD_SHIFT | kind;
}
static inline WatchKind watch_kind(uint32_t event) { return event % WATCH_SAME_INSTRUCTION; }
static inline uint32_t watch_thread(uint32_t event) { return event >> WATCH_THREAD_SHIFT; }
static inline bool watch_event_exists(uint32_t event) {
    return watch_kind(event) < WATCH_KINDS && watch_thread(event) < MAX_WATCHED_THREADS;
}

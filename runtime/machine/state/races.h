// Finds the races among one PE's threads, from the events of lib/machine/watch.h. It knows nothing
// of how threads are run, and needs only that an event which causes another is told first.
#pragma once

#include "lib/formats/object.h"
#include "lib/machine/watch.h"

typedef struct Races Races;

// How many threads the kernel's events speak of; 0 if it has none, and so needs no Races.
int races_thread_count(const Object *object);

Races *races_new(const Object *object, int thread_count);
void races_free(Races *races);

// What a descriptor register holds, as far as `watchd` needs it.
typedef struct WatchedCursor {
    int number; // of the register
    int queue;  // the input that it receives from; or negative, and then it walks memory:
    int rank;
    uint16_t base;
    uint32_t position;
    const uint16_t *extents; // of all loops but the outermost
    const int16_t *strides;  // in elements
} WatchedCursor;

// These carry out the `watch` or the `watchd` that has this index in the code, given the values of
// its operands. They return NULL, or else the text of a fault, which the caller frees.
char *races_watch(Races *races, uint32_t instruction, uint16_t b, uint16_t c);
char *races_watch_cursor(Races *races, uint32_t instruction, const WatchedCursor *cursor,
                         uint16_t words);

// Writes `value` and returns it; or reads a number, which is 0 if it is missing or over `most`.
typedef uint64_t RacesCoder(void *context, uint64_t value, uint64_t most);

// Writes all the state as numbers, or reads it into a new Races.
void races_code(Races *races, RacesCoder *coder, void *context);

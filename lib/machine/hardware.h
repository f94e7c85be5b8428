// The sizes and register addresses of one PE. Addresses count 16-bit words.
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum {
    MEMORY_WORDS = 24576,
    MEMORY_BANKS = 8,
    INSTRUCTION_WORDS = 2,
    REGISTER_COUNT = 16,
    PREDICATE_COUNT = 3,
    ACCUMULATOR_COUNT = 4,
    DSR_COUNT = 48, // descriptor registers
    MAX_RANK = 4,   // loops in one descriptor
    ENDLESS_LENGTH = 0x7fff,
    WAVE_REGISTER = 4, // added to the base of a `wave` descriptor
    COLOR_COUNT = 24,
    SWITCH_POSITIONS = 4,
    SWITCHING_COLORS = 0x3333ff, // as a set of bits
};

// Code that is compiled with `check` lies past the end of memory, where only jumps reach it, so
// that the checks take no room from data.
enum { CHECKED_CODE_FIRST = MEMORY_WORDS, CHECKED_CODE_END = 0x10000 - INSTRUCTION_WORDS };

// The address that code which starts at `origin` must end by.
static inline unsigned code_limit(unsigned origin) {
    return origin == CHECKED_CODE_FIRST ? CHECKED_CODE_END : MEMORY_WORDS;
}

// Queues are numbered in each direction: the fabric's first, then the FIFOs in memory.
enum { FABRIC_QUEUES = 8, FIFO_COUNT = 8, QUEUE_COUNT = FABRIC_QUEUES + FIFO_COUNT };

// Threads share one numbering, which `join` takes as a set of bits: microthreads, then tasks.
enum { MICROTHREAD_COUNT = 8, MAIN_TASK = 8, TEARDOWN_TASK = 29, THREAD_COUNT = 31 };

// No new kernel may use the timer's task or more filters, but objects of release 0.1 can.
enum { TIMER_TASK = 30, FILTER_COUNT = 6 };

// A router's ports, in the order of the route word's bits. U is +y.
typedef enum Port { PORT_L, PORT_R, PORT_U, PORT_D, PORT_C, PORT_COUNT } Port;
#define PORT_LETTERS "LRUDC"

enum MappedRegister {
    MAPPED_FIRST = 0x7b00,
    MAPPED_COUNTER = 0x7b30, // three words, low first
    MAPPED_COUNTER_CONTROL = 0x7b34,
    MAPPED_FILTERS = 0x7b40,       // eight words each
    MAPPED_OUTPUT_QUEUES = 0x7b80, // a word each
    MAPPED_INPUT_QUEUES = 0x7bc0,  // two words each
    MAPPED_ROUTES = 0x7c00,        // a word for each color
    MAPPED_ROW = 0x7c45,
    MAPPED_COLUMN = 0x7c46,
    MAPPED_SWITCHES = 0x7c80,   // four words for each color
    MAPPED_PRIORITIES = 0x7e08, // two words
    MAPPED_FLOAT_CONTROL = 0x7e0c,
    MAPPED_DSRS = 0x7e40,  // four words each, of which the second is the base
    MAPPED_CACHE = 0x7f00, // plain storage, to the end
    MAPPED_END = 0x8000,
};

static inline bool words_overlap(int first, int count, int other_first, int other_count) {
    return first < other_first + other_count && other_first < first + count;
}

// Whether these words are all in memory, or all among the mapped registers.
static inline bool words_exist(long long first, long long count) {
    return first >= MAPPED_FIRST ? first + count <= MAPPED_END
                                 : first >= 0 && first + count <= MEMORY_WORDS;
}

// Names the register among these words, if this use of it has an effect that we do not simulate.
// Otherwise NULL.
static inline const char *unmodelled_register(int first, int count, bool writes) {
    if (words_overlap(first, count, MAPPED_FILTERS, 8 * FILTER_COUNT)) return "a filter's register";
    if (words_overlap(first, count, MAPPED_PRIORITIES, 2)) return "the tasks' priority register";
    if (words_overlap(first, count, MAPPED_DSRS, 4 * DSR_COUNT)) return "a descriptor register";
    return writes && words_overlap(first, count, MAPPED_ROW, 2) ? "the PE's row or column" : NULL;
}

// Whether these words hold a queue's color, a route or a switch.
static inline bool touches_routing(int first, int count) {
    return words_overlap(first, count, MAPPED_OUTPUT_QUEUES, FABRIC_QUEUES) ||
           words_overlap(first, count, MAPPED_INPUT_QUEUES, 2 * FABRIC_QUEUES) ||
           words_overlap(first, count, MAPPED_ROUTES, COLOR_COUNT) ||
           words_overlap(first, count, MAPPED_SWITCHES, 4 * COLOR_COUNT);
}

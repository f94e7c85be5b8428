// What the files of the evaluator share. Each thread of the program is a coroutine, which runs
// until it has to wait.
#pragma once

#include "tests/oracle/evaluate.h"

#include <ucontext.h>

enum { ADDRESSES = 1 << 16, MOST_THREADS = 256 };

// Order among threads, by vector clocks

// For each thread, its latest time that is known to have passed. A clock never changes.
typedef struct Clock {
    uint32_t times[MOST_THREADS];
} Clock;

typedef struct Moment {
    int thread;
    uint32_t time;     // by that thread's own count
    const Clock *past; // what it knew of the others
} Moment;

// The latest uses of something that threads can share.
typedef struct History {
    Moment written, replaced; // the last write, and the one before
    struct Reading *readings; // since then, one for each thread
} History;

// The state of a PE

typedef struct Word {
    uint16_t bits;
    uint8_t certainty;
    uint8_t type; // of the NaN that it is part of
    bool unset;
    bool tentative; // a machine with shorter queues may not have come to write it
    History *history;
} Word;

// Where a variable is.
typedef struct Binding {
    uint16_t home, base;   // as declared, and as it is now
    uint16_t first, words; // of the array that it is in now, and may move within
    History *history;      // of the base
} Binding;

typedef struct Wavelet {
    Datum datum;
    ScalarType type;
    Moment sent;
} Wavelet;

typedef struct ChannelState {
    GArray *queued; // of Wavelet
    guint taken;    // from a queue, or along a walk
    uint16_t first, extents[MAX_RANK], strides[MAX_RANK];
    const Channel *bound;      // to a stream
    History *taking, *putting; // a cursor has only the first
} ChannelState;

typedef struct Pe {
    int number;
    Word *memory;
    uint32_t free; // the first address that no variable has
    ChannelState *channels;
    int live_threads;
    guint stores;
} Pe;

// Threads

typedef enum Activity {
    ACTIVITY_RUNNING,
    ACTIVITY_RECEIVING,
    ACTIVITY_SENDING,
    ACTIVITY_JOINING,
    ACTIVITY_POLLING,
    ACTIVITY_FAULTED,
    ACTIVITY_DONE,
} Activity;

typedef struct Thread {
    Evaluation *run;
    Pe *pe;
    struct Thread *parent;
    const Stmt *statement;  // all that it runs
    bool is_branch;         // its parent waits for it
    const Expr *started_by; // the call that its parent was in, for a background thread
    ucontext_t context;
    void *stack;

    Activity activity;
    Span place;             // of the statement at hand, or where it waits or faulted
    const Channel *awaited; // to receive or to send
    guint stores_seen;      // when it last polled
    int endless_loops;      // that it is in
    bool has_received;

    Moment now;
    Binding **bindings; // by variable; NULL for those that it shares with its parent
    bool polls;         // its loads are looking for another thread's signal
    int strays;         // subscripts out of range, in the statement at hand
    const Expr *call;   // the innermost that it is in, or NULL
    bool returning;
    Datum result;
} Thread;

struct Evaluation {
    Arena *arena;
    const Program *program;
    const Bench *bench;
    Pe pes[MOST_PES];
    Thread *threads[MOST_THREADS]; // the main ones first, by PE
    ucontext_t scheduler;
    bool stretched; // sockets hold as much as any machine's might, and not just what all do
    Prediction prediction;
};

static inline Datum exact(uint64_t bits) { return (Datum){bits, CERTAINTY_EXACT}; }

// evaluate.c
// A value that decides what happens next.
uint32_t decide(Thread *thread, const Expr *expr);
void evaluate_statement(Thread *thread, const Stmt *statement);

// shapes.c
bool shape_is_endless(const Stmt *loop);
bool shape_is_background(const Stmt *loop);
bool shape_uses(const Stmt *statement, const Variable *variable); // also through calls
// Whether it uses its index, or a local variable from around it.
bool shape_uses_locals(const Stmt *loop);
// What a loop waits for, if it does nothing else; or NULL.
const Expr *shape_polls(const Stmt *loop);

// threads.c
// An objection ends the evaluation, and a fault only the thread. A finding is one or the other.
G_NORETURN void object(Thread *thread, const char *objection);
G_NORETURN void predict_fault(Thread *thread, Span place);
G_NORETURN void predict_finding(Thread *thread, const char *finding);
// Lets the other threads run, until this one can go on.
void suspend(Thread *thread, Activity activity, Span place);
void run_branches(Thread *thread, const Stmt *parallel);
void run_in_background(Thread *thread, const Stmt *loop);

// ordering.c
Moment next_moment(Thread *thread);
// What the thread does from now on comes after that moment.
void come_after(Thread *thread, Moment moment);
// Both look for a race.
void note_reading(Thread *thread, History **history);
void note_writing(Thread *thread, History **history);

// memory.c
void prepare_memory(Thread *main);
// Gives the thread a variable of its own, if each thread has one.
Binding *own_binding(Thread *thread, const Variable *variable);
Binding *binding_of(Thread *thread, const Variable *variable);
void begin_life(Thread *thread, const Variable *variable);
uint16_t locate(Thread *thread, const Place *place);
void require_in_range(Thread *thread);
Datum load_datum(Thread *thread, uint16_t address, ScalarType type);
void store_datum(Thread *thread, uint16_t address, ScalarType type, Datum datum);
void copy_data(Thread *thread, uint16_t to, uint16_t from, uint32_t count);
void move_to_address(Thread *thread, const Variable *array, uint16_t address);
void move_onto_array(Thread *thread, const Variable *array, uint16_t address);
// To an address that was reckoned from the other array's.
void move_near(Thread *thread, const Variable *array, const Variable *other, uint16_t address);

// channels.c
void prepare_channels(Thread *main);
bool can_take(const Thread *thread, const Channel *queue);
bool can_put(const Thread *thread, const Channel *queue);
Datum take_datum(Thread *thread, const Channel *channel, ScalarType type, Span place);
void put_datum(Thread *thread, const Channel *channel, ScalarType type, Datum datum, Span place);
void rewind_iterator(Thread *thread, const Channel *iterator);
void bind_stream(Thread *thread, const Channel *stream, const Channel *source);

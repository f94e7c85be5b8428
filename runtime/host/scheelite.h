/* libscheelite: build a Tungsten program, load its data, run it and read its results.
 *
 * The library never prints or exits. A call that fails returns false, and scheelite_messages says
 * why. Sessions share nothing, so each of several threads may use its own. Text and arrays that a
 * call returns belong to the session, and last until that function or scheelite_load is next
 * called on it. No result depends on the caller's floating-point state or locale, and no call
 * changes them. */
#ifndef SCHEELITE_H
#define SCHEELITE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef struct Scheelite Scheelite;

const char *scheelite_version(void);

Scheelite *scheelite_new(void);
void scheelite_free(Scheelite *session);

/* The errors and warnings of the last call that returns bool, as the commands print them. */
const char *scheelite_messages(const Scheelite *session);

/* Zero is the default of each. The lists end with NULL. */
typedef struct ScheeliteOptions {
    const char *const *settings;       /* "NAME=VALUE", for params and Paint's globals */
    const char *const *library_paths;  /* where to look for kernels and modules */
    const char *const *compiler_words; /* carbide's, such as "check" or "opt=0" */
    int threads;                       /* at most; 0 for the usable cores */
    bool exact_timing;                 /* has no effect: every run is exact */
} ScheeliteOptions;

/* Builds a .w, .yeti or .paint file, or opens an image or core, in place of what the session held.
 * `options` may be NULL. The calls below fail, or find nothing, until this has succeeded. */
bool scheelite_load(Scheelite *session, const char *path, const ScheeliteOptions *options);

void scheelite_grid(const Scheelite *session, uint32_t *width, uint32_t *height);

typedef struct ScheeliteKernel {
    const char *name;
    const char *listing; /* Yeti */
    uint32_t free_words;
} ScheeliteKernel;

/* The distinct kernels are numbered from 0. A PE that has none gives -1. */
int scheelite_kernel_count(const Scheelite *session);
int scheelite_kernel_at(const Scheelite *session, uint32_t x, uint32_t y);
bool scheelite_kernel(Scheelite *session, int index, ScheeliteKernel *kernel);

/* The symbols' names, in the map's order; the list ends with NULL. */
const char *const *scheelite_symbol_names(Scheelite *session);

/* Numbers are described as NumPy does: "i", "u" or "f", then the bytes in one, as in "f4". */
typedef struct ScheeliteSymbol {
    const char *type; /* Tungsten's name for it */
    char format[4];   /* of the numbers that scheelite_read gives */
    size_t count;     /* of values, on all PEs together */
    int rank;
    size_t shape[32]; /* the map's dimensions, outermost first, without `_word` */
} ScheeliteSymbol;

bool scheelite_symbol(Scheelite *session, const char *name, ScheeliteSymbol *symbol);

/* Both take all of the symbol's values, in C order; `size` is in bytes. Numbers in another format
 * are converted, and if any does not fit nothing is written. */
bool scheelite_read(Scheelite *session, const char *name, void *values, size_t size);
bool scheelite_write(Scheelite *session, const char *name, const char *format, const void *numbers,
                     size_t size);

typedef enum ScheeliteEnding {
    SCHEELITE_FINISHED, /* every thread has finished or is endless */
    SCHEELITE_DEADLOCK,
    SCHEELITE_OUT_OF_CYCLES,
    SCHEELITE_FAULT,
    SCHEELITE_INTERRUPTED
} ScheeliteEnding;

typedef struct ScheeliteOutcome {
    ScheeliteEnding ending;
    uint64_t cycles; /* since reset, as simfabric counts them */
} ScheeliteOutcome;

#define SCHEELITE_NO_CAP UINT64_MAX

/* Runs, or runs on, for at most `cycles` more. However the run ends the call succeeds, and the
 * messages tell of faults, stuck threads and unread wavelets. It fails if symbols were written
 * after the program had finished, so that old results cannot pass for new ones. */
bool scheelite_run(Scheelite *session, uint64_t cycles, ScheeliteOutcome *outcome);

/* Stops the current run soon, or else the next. Safe from any thread, and in a signal handler. */
void scheelite_interrupt(Scheelite *session);

/* Writes a core, which scheelite_load, simfabric and miget can open. */
bool scheelite_save(Scheelite *session, const char *path);

/* One color of a port that faces out of the fabric. */
typedef struct ScheelitePort {
    uint32_t x, y;
    char side; /* 'L', 'R', 'U' or 'D' */
    uint32_t color;
} ScheelitePort;

/* Fed wavelets enter as room allows. Those that leave by a port are kept from scheelite_listen on,
 * and scheelite_collect hands over each once. A core keeps those that it has not handed over. */
bool scheelite_feed(Scheelite *session, ScheelitePort port, const uint32_t *wavelets, size_t count);
/* Feeds numbers as values of a Tungsten type, such as "sp", converting as scheelite_write does. */
bool scheelite_feed_numbers(Scheelite *session, ScheelitePort port, const char *type,
                            const char *format, const void *numbers, size_t count);
bool scheelite_listen(Scheelite *session, ScheelitePort port);
bool scheelite_collect(Scheelite *session, ScheelitePort port, const uint32_t **wavelets,
                       size_t *count);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif

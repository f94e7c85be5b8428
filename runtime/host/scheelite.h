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

/* Goes back to the image, or the core, that was loaded. Inputs, fed wavelets and frames are
 * dropped; listened ports and recordings stay. */
bool scheelite_reset(Scheelite *session);

/* What the compiler made of each loop, call and thread; the list ends with NULL, and is empty
 * unless a source was loaded. */
const char *const *scheelite_remarks(const Scheelite *session);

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

/* The same three, for the PEs' tiles as one field: tiles of (r, c, ...) make (y * r, x * c, ...),
 * and a tile of one axis is a row. They must fill a rectangle, and line up. */
bool scheelite_field(Scheelite *session, const char *name, ScheeliteSymbol *field);
bool scheelite_read_field(Scheelite *session, const char *name, void *values, size_t size);
bool scheelite_write_field(Scheelite *session, const char *name, const char *format,
                           const void *numbers, size_t size);

/* An array of structs or unions is moved as words, with a last axis over each one's. */
typedef struct ScheeliteStruct {
    size_t size, member_count; /* the first in bytes */
    const struct ScheeliteMember *members;
} ScheeliteStruct;

typedef struct ScheeliteMember {
    const char *name;
    size_t offset; /* in bytes */
    ScheeliteSymbol values;
    const ScheeliteStruct *nested; /* of which `values` are the words; or NULL */
} ScheeliteMember;

/* `*layout` is NULL unless the symbol is known to hold structs. */
bool scheelite_struct(Scheelite *session, const char *name, const ScheeliteStruct **layout);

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

/* How to watch one run. Each path may be NULL. */
typedef struct ScheeliteWatch {
    bool profile;             /* for scheelite_profile; a report has one too */
    const char *report;       /* an HTML page, with the recordings */
    const char *trace;        /* a Chrome trace */
    uint32_t trace_area[4];   /* x, y, width and height; with no width, the first 32 x 32 PEs */
    uint64_t trace_cycles[2]; /* from and to; with no end, all */
} ScheeliteWatch;

/* As scheelite_run. It also fails if a file cannot be written, and then too sets `*outcome` if the
 * machine has run. */
bool scheelite_run_watched(Scheelite *session, uint64_t cycles, const ScheeliteWatch *watch,
                           ScheeliteOutcome *outcome);

/* Cycles are summed over all threads of all PEs. */
typedef struct ScheeliteProfileLine {
    const char *file;
    uint32_t line;
    const char *function; /* NULL at top level */
    const char *source;   /* the line's text; NULL if the file has changed */
    uint64_t computing, moving, receiving, sending, contended;
} ScheeliteProfileLine;

typedef struct ScheeliteProfile {
    size_t line_count;
    const ScheeliteProfileLine *lines; /* by computing + moving, the most first */
    const char *text;                  /* as --profile prints it */
} ScheeliteProfile;

/* Of the last run, until the next; NULL if that was not profiled. */
const ScheeliteProfile *scheelite_profile(const Scheelite *session);

/* About the cycle that the current run, or the last, has reached. Safe from any thread. */
uint64_t scheelite_progress(const Scheelite *session);

/* Stops the current run soon, or else the next. Safe from any thread, and in a signal handler. */
void scheelite_interrupt(Scheelite *session);

/* Writes a core, which scheelite_load, simfabric and miget can open. */
bool scheelite_save(Scheelite *session, const char *path);

/* Give `at` or `every`. Zero is the default of the rest. */
typedef struct ScheeliteRecordOptions {
    const char *at;   /* "FILE:LINE": frame k has each PE's value as it gets there the kth time */
    uint64_t every;   /* frame k has the values as cycle k * every begins */
    uint64_t stride;  /* keep every nth frame */
    uint32_t area[4]; /* x, y, width and height; with no width, every PE */
    const char *file; /* written as --record does, and whole after each run */
    bool field;       /* as scheelite_field has it */
    bool timed;       /* keep the cycle of each arrival */
    bool shown;       /* the same, and give its lines to scheelite_shown */
} ScheeliteRecordOptions;

/* Records a symbol, or a variable, from now on, and sets its number. For a line or a variable, the
 * source is built again, and all that the session has done since its reset is done again. That is
 * refused if the source has changed, if wavelets have been collected, or after 256 MiB of inputs.
 */
bool scheelite_record(Scheelite *session, const char *name, const ScheeliteRecordOptions *options,
                      int *recording);
bool scheelite_stop_recording(Scheelite *session, int recording);

/* Where a PE has given fewer frames than another, its floats are NaN and its integers 0. */
typedef struct ScheeliteFrames {
    ScheeliteSymbol values; /* the first axis is over the frames */
    const ScheeliteStruct *layout;
    int descriptor;  /* of a file that holds the values, until the next record or reset... */
    uint64_t offset; /* ...from here on; dup() it to keep them */
} ScheeliteFrames;

bool scheelite_frames(Scheelite *session, int recording, ScheeliteFrames *frames);
/* `size` is in bytes, and covers whole frames. */
bool scheelite_read_frames(Scheelite *session, int recording, uint64_t first, void *values,
                           size_t size);

/* Each fills an array of the mesh's height by its width: with how many frames each PE has given, or
 * the cycle at which it gave one. That is SCHEELITE_NO_CYCLE if it did not, or if it is not kept.
 */
#define SCHEELITE_NO_CYCLE UINT64_MAX
bool scheelite_frame_counts(Scheelite *session, int recording, uint64_t *counts);
bool scheelite_frame_cycles(Scheelite *session, int recording, uint64_t frame, uint64_t *cycles);

/* The lines that --show would have printed since the last call. */
const char *scheelite_shown(Scheelite *session);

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

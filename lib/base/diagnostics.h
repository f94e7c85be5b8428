// Messages for the user. They are collected, never printed, so a library can hand them on.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct Source {
    char *path;
    char *text; // ends in two NULs, as flex's yy_scan_buffer wants
    uint32_t size;
    GArray *line_starts;
    bool is_standard; // it is one of the standard modules
} Source;

// A range of bytes in a source.
typedef struct Span {
    const Source *source;
    uint32_t start, end;
} Span;
#define NO_SPAN ((Span){0})

static inline Span span_join(Span first, Span last) {
    return (Span){first.source, first.start, last.source == first.source ? last.end : first.end};
}
uint32_t span_line(Span span); // from 1

typedef enum Severity { SEVERITY_ERROR, SEVERITY_WARNING, SEVERITY_NOTE, SEVERITY_HINT } Severity;

// An error or a warning, or a note or a hint on the one before it. It outlives its source.
typedef struct MessagePart {
    Severity severity;
    char *path; // NULL when it has no place
    uint32_t start, end;
    char *wording;
} MessagePart;

typedef struct Diagnostics {
    GString *text;
    GArray *parts;    // of MessagePart: the same as the text, for a program to read
    GArray *messages; // where each error and warning starts in the text
    int errors, warnings;
    bool muted; // the last message was past MAX_MESSAGES, so its notes are dropped too
} Diagnostics;

enum { MAX_MESSAGES = 20 }; // of each severity

Diagnostics *diagnostics_new(void);
void diagnostics_free(Diagnostics *diagnostics);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Diagnostics, diagnostics_free)

// Writes what has been collected to standard error and forgets the text. For commands only.
void diagnostics_flush(Diagnostics *diagnostics);

// Returns false, so that a failing function can end with `return diag_error(...)`.
bool diag_error(Diagnostics *diagnostics, Span span, const char *format, ...) G_GNUC_PRINTF(3, 4);
void diag_warning(Diagnostics *diagnostics, Span span, const char *format, ...) G_GNUC_PRINTF(3, 4);

// These add to the last error or warning.
void diag_note(Diagnostics *diagnostics, Span span, const char *format, ...) G_GNUC_PRINTF(3, 4);
void diag_hint(Diagnostics *diagnostics, const char *format, ...) G_GNUC_PRINTF(2, 3);

// Appends the messages of `from`, which was never flushed. With `seen`, it leaves out those that an
// earlier merge made about the same place. That is a set of strings, which it borrows from `from`.
void diagnostics_merge(Diagnostics *into, const Diagnostics *from, GHashTable *seen);

// Finds the name that a misspelling meant: start with `{.wanted = name}` and offer each candidate.
typedef struct Suggestion {
    const char *wanted, *best;
    size_t distance;
} Suggestion;
void suggestion_offer(Suggestion *suggestion, const char *candidate);
void diag_suggest(Diagnostics *diagnostics, const Suggestion *suggestion); // if one was near

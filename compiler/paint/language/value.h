// The values of the Paint language, and the evaluator's state, as its builtins see them.
#pragma once

#include "compiler/paint/painting.h"

struct PaintNode;

typedef enum PaintValueKind {
    VALUE_NOTHING, // of a `define`, or of an empty body
    VALUE_INTEGER,
    VALUE_REAL,
    VALUE_SYMBOL,
    VALUE_STRING,
    VALUE_GEO,
    VALUE_LINK,
    VALUE_LIST,
    VALUE_DICTIONARY,
    VALUE_ROUTE,
    VALUE_COLOR,
    VALUE_BANK,
    VALUE_PORT,
    VALUE_REGION,
    VALUE_UNKNOWN, // it depends on a setting that an EvaluationObserver has left open
} PaintValueKind;

typedef struct PaintValue {
    PaintValueKind kind;
    uint32_t count;  // of `items`
    Span span;       // of the expression that last gave it; in a dictionary, with its key
    const char *key; // in a dictionary
    bool is_mask;    // an integer that was written in hexadecimal, which a kernel takes as bits
    union {
        int64_t integer; // or a bank's number
        double real;
        const char *text;
        const struct PaintValue *items;
        const RoutePattern *pattern;
        Color *color;
        const Region *region;
    };
} PaintValue;

// With its article: "an integer".
const char *value_kind_name(PaintValueKind kind);

// Follows an evaluation for an editor, which may lack some settings. Under an observer, a layout
// whose value is unknown or nothing gives no root, and that is not an error.
typedef struct EvaluationObserver {
    bool (*is_open_setting)(void *context, const char *name); // asked of each undefined name
    void (*evaluated)(void *context, const struct PaintNode *node,
                      const PaintValue *value); // or NULL
    void *context;
} EvaluationObserver;

typedef struct Evaluator {
    Painting *painting;
    Arena *arena;
    Diagnostics *diagnostics;
    GHashTable *globals, *locals; // names to PaintValues; `locals` is NULL outside a function
    GHashTable *unread_settings;  // a set of names
    GHashTable *functions;        // names to their definitions
    GHashTable *files;            // real paths to what has been parsed
    GHashTable *warned;           // places in the source
    Color *pinned[COLOR_COUNT];
    Span latest_user_call; // of a function, from outside the standard modules
    int depth, calls_noted;
    int64_t steps;
} Evaluator;

// Each reports a failure, and then returns false.
bool evaluator_spend(Evaluator *evaluator, int64_t steps, Span span);
bool value_expect(Evaluator *evaluator, const PaintValue *value, PaintValueKind kind);
bool value_in_range(Evaluator *evaluator, const PaintValue *value, const char *what, int64_t least,
                    int64_t most);

// True the first time that it is asked about a place, however often that is evaluated.
bool evaluator_should_warn(Evaluator *evaluator, Span span);

// `spelling` is an operator's, or "%" for the remainder.
bool arithmetic(Evaluator *evaluator, const char *spelling, const PaintValue *left,
                const PaintValue *right, Span span, PaintValue *result);

// Reports a value that cannot be given to a kernel.
bool argument_from_value(Evaluator *evaluator, const PaintValue *value, KernelArgument *argument);

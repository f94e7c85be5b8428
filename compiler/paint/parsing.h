// What the scanner and the parser share.
#pragma once

#include "compiler/paint/limits.h"
#include "compiler/paint/syntax.h"

typedef struct PaintParser {
    const Source *source;
    Arena *arena;
    Diagnostics *diagnostics;
    uint32_t offset;    // of the next character
    bool after_let;     // where `[C X]` is two names, not a route
    bool flat_comments; // a comment would not close if comments nested
    int depth;
    Span openers[MAX_PAINT_NESTING];
    NodeList statements;
    bool salvages; // it goes on after an error
} PaintParser;

// A route while its positions are being read.
typedef struct RouteDraft {
    Pattern pattern;
    bool starred;
} RouteDraft;

typedef struct RoutePosition {
    Rule rule, dropped;
} RoutePosition;

// The syntax tree of a .paint file.
#pragma once

#include "compiler/paint/route.h"
#include "lib/base/arena.h"
#include "lib/base/diagnostics.h"

typedef enum PaintNodeKind {
    NODE_INTEGER,
    NODE_REAL,
    NODE_ROUTE,
    NODE_STRING,     // text
    NODE_SYMBOL,     // 'text
    NODE_GEO,        // @text
    NODE_LINK,       // $text
    NODE_NAME,       // text
    NODE_CALL,       // text(items)
    NODE_OPERATOR,   // `text` is its spelling, and `items` its one or two operands
    NODE_LIST,       // [items]
    NODE_DICTIONARY, // [items], each a NODE_PAIR
    NODE_PAIR,       // text:body
    NODE_LET,        // let [items] = body; `r : f(a)` is parsed as `let r = f(r a)`
    NODE_DEFINE,     // define text(items) { body }
    NODE_INCLUDE,    // include "text"
} PaintNodeKind;

typedef struct PaintNode PaintNode;

typedef struct PaintNodeList {
    PaintNode *first, *last;
    uint32_t count;
} PaintNodeList;

struct PaintNode {
    PaintNodeKind kind;
    Span span;
    PaintNode *next; // in its list
    const char *text;
    PaintNodeList items;
    union {
        int64_t integer;
        double real;
        const RoutePattern *pattern;
        PaintNode *body;
    };
    uint32_t end; // of a `define`: where its body's text ends
};

// Gives the first statement, which is NULL in an empty file. Stops at the first error.
bool paint_parse(const Source *source, Arena *arena, const PaintNode **statements,
                 Diagnostics *diagnostics);

// For an editor: the same, less the statements that errors cost.
const PaintNode *paint_parse_recovering(const Source *source, Arena *arena);

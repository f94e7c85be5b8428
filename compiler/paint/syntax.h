// The syntax tree of a .paint file.
#pragma once

#include "compiler/paint/route.h"
#include "lib/base/arena.h"
#include "lib/base/diagnostics.h"

typedef enum NodeKind {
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
} NodeKind;

typedef struct Node Node;

typedef struct NodeList {
    Node *first, *last;
    uint32_t count;
} NodeList;

struct Node {
    NodeKind kind;
    Span span;
    Node *next; // in its list
    const char *text;
    NodeList items;
    union {
        int64_t integer;
        double real;
        const Pattern *pattern;
        Node *body;
    };
    uint32_t end; // of a `define`: where its body's text ends
};

// Gives the first statement, which is NULL in an empty file. Stops at the first error.
bool paint_parse(const Source *source, Arena *arena, const Node **statements,
                 Diagnostics *diagnostics);

// For an editor: the same, less the statements that errors cost.
const Node *paint_salvage(const Source *source, Arena *arena);

// What the scanner, the token stream and the grammar share. A file is scanned whole before it is
// parsed, because few words are reserved: what a word is depends on the tokens around it.
#pragma once

#include "compiler/tungsten/front/parse/parse.h"

enum { NO_TOKEN = -1 };

typedef struct Token {
    int16_t kind;
    int8_t scalar;    // of a type's name or a number's suffix; else UNSET
    bool opens_range; // a '[' that holds a comma, or is closed by ')'
    int32_t opener;   // the innermost bracket that is open, or that this closes; or NO_TOKEN
    uint32_t start, end;
    Name *name; // of a word or a number
} Token;

// One kernel, with all its modules.
typedef struct Kernel {
    Arena *arena;
    const Source *source;
    const CompileOptions *options;
    Diagnostics *diagnostics;
    GHashTable *names;             // text to Name
    GHashTable *imported;          // the Names that the kernel and its own modules have imported
    GHashTable *standard_imported; // the Names of the standard modules that have been read
    int token_count, import_depth;
    bool recovers; // it goes on after any error, and explains none
} Kernel;

typedef struct NodeList {
    Node *first, *last;
} NodeList;

// One file.
typedef struct Parser {
    Kernel *kernel;
    const Source *source;
    GArray *tokens;
    uint32_t offset; // that the scanner has reached
    int32_t opener;  // the scanner's innermost open bracket
    int brackets;    // how many are open
    int next;        // the token that the grammar gets next
    bool in_pragma;  // where no word is a keyword
    bool abandoned;  // a limit was passed, and that is the last message
    NodeList items;
} Parser;

// lexer.l
void scan_source(Parser *parser);

// tokens.c
void add_keywords(Kernel *kernel);
Name *intern(Kernel *kernel, const char *text);
// Adds the token that ends at the scanner's offset. Sets `abandoned` at a limit.
Token *add_token(Parser *parser, int kind, uint32_t length);
void add_word(Parser *parser, const char *text, uint32_t length);
// Adds tokens that end whatever the file has left unfinished.
void add_closing_tokens(Parser *parser);
// Settles what the next token is, now that the typedefs before it are known.
const Token *next_token(Parser *parser);

static inline Token *token_at(const Parser *parser, int index) {
    return &g_array_index(parser->tokens, Token, CLAMP(index, 0, (int)parser->tokens->len - 1));
}

static inline Span token_span(const Parser *parser, const Token *token) {
    return (Span){parser->source, token->start, token->end};
}

// parse.c
Node *node_new(Parser *parser, NodeKind kind, Span span, Node *first, Node *second, Node *third);
Node *parse_import(Parser *parser, Name *module, Span span);
Name *dotted_name(Parser *parser, Name *first, Name *second, Span span);
Node *pragma_attribute(Parser *parser, Node *words, Span span);
void abandon_too_deep(Parser *parser, Span span);

// syntax_errors.c
typedef struct Expectation {
    int count; // of the tokens that could have come, of which the first few are named
    const char *names[4];
    bool semicolon, expression, statement;
    char closer; // the bracket that could have closed, or 0
} Expectation;
void report_syntax_error(Parser *parser, const Expectation *expected);

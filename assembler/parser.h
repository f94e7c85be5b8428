// What the scanner and the grammar share.
#pragma once

#include "assembler/syntax.h"

typedef struct YetiParser {
    const Source *source;
    Arena *arena;
    Diagnostics *diagnostics;
    YetiProgram *program;
    Statement **tail, **declarations_tail;
    GHashTable *words; // Yeti's own, to their tokens and codes
    uint32_t offset, annotated_line;
    Span previous, current; // the last two tokens
    bool lost_a_brace;      // to a syntax error
} YetiParser;

// For the scanner. What these return is a token.
int scan_word(YetiParser *parser, const char *text, YetiNode **node);
int scan_number(YetiParser *parser, const char *text, YetiNode **node);
int scan_quoted(YetiParser *parser, const char *text, YetiNode **node);
int scan_stack_operand(YetiParser *parser, OperandKind kind, YetiNode **node);
int scan_error(YetiParser *parser, const char *message);
void scan_annotation(YetiParser *parser);

// For the grammar.
YetiNode *new_node(YetiParser *parser, YetiNodeKind kind, Span span, const YetiNode *name,
                   YetiNode *children);
YetiNode *new_operation(YetiParser *parser, int code, Span span, YetiNode *first, YetiNode *second);
YetiNode *register_as_name(YetiParser *parser, const YetiNode *node);
YetiNodeList nodes_append(YetiNodeList nodes, YetiNode *node);
Statement *add_statement(YetiParser *parser, Statement statement);
void skip_statement(YetiParser *parser, Span span);
void yeti_syntax_error(YetiParser *parser, const char *const *expected); // NULL-terminated

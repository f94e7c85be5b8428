// What the scanner and the grammar share.
#pragma once

#include "assembler/syntax.h"

typedef struct Parser {
    const Source *source;
    Arena *arena;
    Diagnostics *diagnostics;
    Program *program;
    Statement **tail, **declarations_tail;
    GHashTable *words; // Yeti's own, to their tokens and codes
    uint32_t offset, annotated_line;
    Span previous, current; // the last two tokens
    bool lost_a_brace;      // to a syntax error
} Parser;

// For the scanner. What these return is a token.
int scan_word(Parser *parser, const char *text, Node **node);
int scan_number(Parser *parser, const char *text, Node **node);
int scan_quoted(Parser *parser, const char *text, Node **node);
int scan_stack_operand(Parser *parser, OperandKind kind, Node **node);
int scan_error(Parser *parser, const char *message);
void scan_annotation(Parser *parser);

// For the grammar.
Node *new_node(Parser *parser, NodeKind kind, Span span, const Node *name, Node *children);
Node *new_operation(Parser *parser, int code, Span span, Node *first, Node *second);
Node *register_as_name(Parser *parser, const Node *node);
Nodes nodes_append(Nodes nodes, Node *node);
Statement *add_statement(Parser *parser, Statement statement);
void skip_statement(Parser *parser, Span span);
void yeti_syntax_error(Parser *parser, const char *const *expected); // NULL-terminated

// Only the names of registers are reserved: any other word of Yeti's may also be a name.

%define api.pure full
%define api.prefix {yeti_}
%define api.token.prefix {TOKEN_}
%define api.location.type {Span}
%define parse.error custom
%define parse.lac full
%locations
%param {void *scanner}
%parse-param {YetiParser *parser}

%code requires {
#include "assembler/parser.h"
}

%code provides {
int yeti_lex(YETI_STYPE *value, Span *span, void *scanner);
}

%code {
#define YYLLOC_DEFAULT(span, parts, count)                                                         \
    ((span) = (count) ? span_join(YYRHSLOC(parts, 1), YYRHSLOC(parts, count)) : YYRHSLOC(parts, 0))
#define YYMAXDEPTH (4 * MAX_YETI_NESTING)

#define ADD(kind_, span_, ...)                                                                     \
    add_statement(parser, (Statement){.kind = (kind_), .span = (span_), __VA_ARGS__})
#define OPERATE(code, left, right)                                                                 \
    new_operation(parser, code, span_join((left)->span, (right)->span), left, right)

static int next_token(YETI_STYPE *value, Span *span, void *scanner, YetiParser *parser) {
    if (parser->diagnostics->errors > MAX_MESSAGES) return TOKEN_YYEOF;
    parser->previous = parser->current;
    int token = yeti_lex(value, span, scanner);
    if (token == TOKEN_YETI_error || span->end - span->start <= MAX_TOKEN_BYTES) return token;
    diag_error(parser->diagnostics, *span, "this is past the limit of %d bytes", MAX_TOKEN_BYTES);
    return TOKEN_YETI_error;
}
#undef yylex
#define yylex(value, span, scanner) next_token(value, span, scanner, parser)

// Called only when the stack is full.
static void yyerror(const Span *span, G_GNUC_UNUSED void *scanner, YetiParser *parser,
                    G_GNUC_UNUSED const char *message) {
    diag_error(parser->diagnostics, *span, "this is nested more than %d deep", MAX_YETI_NESTING);
}
}

%union {
    YetiNode *node;
    YetiNodeList nodes;
    Statement *statement;
}

%token <node> NAME "a name" LITERAL "a value" REGISTER "a register" STACK_OPERAND
%token <node> MNEMONIC "an instruction" TYPE "a type" PREFIX DECLARER QUEUE_DECLARER BLOCK
%token <node> LOCAL ORIGIN INDEPENDENT RECORD VARIABLE

%right '?' ':'
%left LOGICAL_OR
%left LOGICAL_AND
%left '|'
%left '^'
%left '&'
%left EQUAL NOT_EQUAL
%left '<' '>' LESS_EQUAL GREATER_EQUAL
%left SHIFT_LEFT SHIFT_RIGHT
%left '+' '-'
%left '*' '/' '%'
%precedence UNARY

%type <node> name queue_name type dimension call initialiser item operand expression
%type <nodes> dimensions attributes items operands
%type <statement> data instruction operation

%%

program
    : %empty
    | program statement
    | program block_head statements '}'         { ADD(STATEMENT_BLOCK_END, @4); }
    ;

block_head
    : BLOCK name attributes '{'                 { ADD($1->code, @2, .word = $2, .attributes = $3.first); }
    ;

statements: %empty | statements statement;

statement
    : name ':'                                  { ADD(STATEMENT_LABEL, @1, .word = $1); }
    | instruction ';'                           { $1->span = @$; }
    | data ';'                                  {}
    | LOCAL data ';'                            { $2->marks = MARK_LOCAL; }
    | DECLARER name attributes initialiser ';'
        { ADD($1->code, @2, .word = $2, .attributes = $3.first, .initialiser = $4); }
    | QUEUE_DECLARER queue_name attributes initialiser ';'
        { ADD($1->code, @2, .word = $2, .attributes = $3.first, .initialiser = $4); }
    | ORIGIN expression ';'                     { ADD(STATEMENT_ORIGIN, @1, .initialiser = $2); }
    | INDEPENDENT ';'                           { ADD(STATEMENT_INDEPENDENT, @1); }
    | record_head members '}'
    | VARIABLE type name dimensions attributes ';'
        { ADD(STATEMENT_VARIABLE, @$, .word = $3, .type = $2, .dimensions = $4.first,
              .attributes = $5.first); }
    | ';'
    | error ';'                                 { skip_statement(parser, @$); yyerrok; }
    ;

data
    : TYPE name dimensions attributes initialiser
        { $$ = ADD(STATEMENT_DATA, @2, .word = $2, .type = $1, .dimensions = $3.first,
                   .attributes = $4.first, .initialiser = $5); }
    ;

record_head
    : RECORD name attributes '{'                { ADD(STATEMENT_RECORD, @2, .word = $2, .attributes = $3.first); }
    ;

members
    : %empty
    | members type name dimensions attributes ';'
        { ADD(STATEMENT_MEMBER, @3, .word = $3, .type = $2, .dimensions = $4.first,
              .attributes = $5.first); }
    ;

type
    : TYPE
    | RECORD name                               { $$ = $2; $$->code = RECORD_TYPE; }
    ;

dimensions
    : %empty                                    { $$ = (YetiNodeList){0}; }
    | dimensions dimension                      { $$ = nodes_append($1, $2); }
    ;

dimension
    : '[' ']'                                   { $$ = new_node(parser, NODE_DIMENSION, @$, NULL, NULL); }
    | '[' expression ']'                        { $$ = new_node(parser, NODE_DIMENSION, @$, NULL, $2); }
    | '[' name '=' expression ']'               { $$ = new_node(parser, NODE_DIMENSION, @$, $2, $4); }
    ;

attributes
    : %empty                                    { $$ = (YetiNodeList){0}; }
    | attributes call                           { $$ = nodes_append($1, $2); }
    ;

initialiser
    : %empty                                    { $$ = NULL; }
    | '=' item                                  { $$ = $2; }
    ;

item
    : expression
    | '.' name '=' item                         { $$ = new_node(parser, NODE_FIELD, @$, $2, $4); }
    | '{' '}'                                   { $$ = new_node(parser, NODE_LIST, @$, NULL, NULL); }
    | '{' items '}'                             { $$ = new_node(parser, NODE_LIST, @$, NULL, $2.first); }
    | '{' items ',' '}'                         { $$ = new_node(parser, NODE_LIST, @$, NULL, $2.first); }
    ;

items
    : item                                      { $$ = (YetiNodeList){$1, $1}; }
    | items ',' item                            { $$ = nodes_append($1, $3); }
    ;

instruction
    : operation
    | REGISTER '?' operation                    { $$ = $3; $$->guard = $1; }
    | '!' REGISTER '?' operation                { $$ = $4; $$->guard = $2; $$->marks = MARK_NEGATED; }
    | PREFIX instruction                        { $$ = $2; $$->marks |= $1->code; }
    ;

operation
    : MNEMONIC                                  { $$ = ADD(STATEMENT_INSTRUCTION, @$, .word = $1); }
    | MNEMONIC operands                         { $$ = ADD(STATEMENT_INSTRUCTION, @$, .word = $1, .sources = $2.first); }
    | MNEMONIC operand '=' operands
        { $$ = ADD(STATEMENT_INSTRUCTION, @$, .word = $1, .destination = $2, .sources = $4.first); }
    ;

operands
    : operand                                   { $$ = (YetiNodeList){$1, $1}; }
    | operands ',' operand                      { $$ = nodes_append($1, $3); }
    ;

operand
    : expression
    | '[' expression ']'                        { $$ = new_node(parser, NODE_MEMORY, @$, NULL, $2); }
    | '[' STACK_OPERAND ']'                     { $$ = $2; $$->span = @$; }
    ;

call
    : name '(' operands ')'                     { $$ = new_node(parser, NODE_CALL, @$, $1, $3.first); }
    ;

expression
    : LITERAL
    | REGISTER
    | name
    | call
    | '(' expression ')'                        { $$ = $2; $$->span = @$; }
    | '-' expression %prec UNARY                { $$ = new_operation(parser, '-', @$, $2, NULL); }
    | '+' expression %prec UNARY                { $$ = $2; }
    | '~' expression %prec UNARY                { $$ = new_operation(parser, '~', @$, $2, NULL); }
    | '!' expression %prec UNARY                { $$ = new_operation(parser, '!', @$, $2, NULL); }
    | expression '*' expression                 { $$ = OPERATE('*', $1, $3); }
    | expression '/' expression                 { $$ = OPERATE('/', $1, $3); }
    | expression '%' expression                 { $$ = OPERATE('%', $1, $3); }
    | expression '+' expression                 { $$ = OPERATE('+', $1, $3); }
    | expression '-' expression                 { $$ = OPERATE('-', $1, $3); }
    | expression SHIFT_LEFT expression          { $$ = OPERATE(SHIFT_LEFT, $1, $3); }
    | expression SHIFT_RIGHT expression         { $$ = OPERATE(SHIFT_RIGHT, $1, $3); }
    | expression '<' expression                 { $$ = OPERATE('<', $1, $3); }
    | expression '>' expression                 { $$ = OPERATE('>', $1, $3); }
    | expression LESS_EQUAL expression             { $$ = OPERATE(LESS_EQUAL, $1, $3); }
    | expression GREATER_EQUAL expression            { $$ = OPERATE(GREATER_EQUAL, $1, $3); }
    | expression EQUAL expression               { $$ = OPERATE(EQUAL, $1, $3); }
    | expression NOT_EQUAL expression             { $$ = OPERATE(NOT_EQUAL, $1, $3); }
    | expression '&' expression                 { $$ = OPERATE('&', $1, $3); }
    | expression '^' expression                 { $$ = OPERATE('^', $1, $3); }
    | expression '|' expression                 { $$ = OPERATE('|', $1, $3); }
    | expression LOGICAL_AND expression                { $$ = OPERATE(LOGICAL_AND, $1, $3); }
    | expression LOGICAL_OR expression              { $$ = OPERATE(LOGICAL_OR, $1, $3); }
    | expression '?' expression ':' expression  { $$ = new_operation(parser, '?', @$, $1, $3); $3->next = $5; }
    ;

// Carbide names a queue after its register.
queue_name
    : name
    | REGISTER                                  { $$ = register_as_name(parser, $1); }
    ;

name
    : NAME | MNEMONIC | TYPE | PREFIX | DECLARER | QUEUE_DECLARER | BLOCK
    | LOCAL | ORIGIN | INDEPENDENT | RECORD | VARIABLE
    ;

%%

static int yyreport_syntax_error(const yypcontext_t *context, G_GNUC_UNUSED void *scanner,
                                 YetiParser *parser) {
    yysymbol_kind_t tokens[YYNTOKENS];
    const char *names[YYNTOKENS + 1] = {0};
    int count = yypcontext_expected_tokens(context, tokens, YYNTOKENS);
    for (int i = 0; i < count; i++) names[i] = yysymbol_name(tokens[i]);
    yeti_syntax_error(parser, names);
    return 0;
}

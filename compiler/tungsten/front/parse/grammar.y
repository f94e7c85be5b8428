// Tungsten's grammar. The arena owns every node, so recovery from an error leaks nothing.
%require "3.6"
%define api.prefix {tungsten_}
%define api.pure full
%define api.token.prefix {TOKEN_}
%define api.value.type union
%define api.location.type {Span}
%define parse.error custom
%define parse.lac full
%locations
%param {Parser *parser}

%code requires {
#include "compiler/tungsten/front/parse/parser.h"
}

%code {
#define YYMAXDEPTH (10 * MAX_NESTING)
#define YYLLOC_DEFAULT(whole, parts, count)                                                        \
    ((whole) = (count) ? span_join(YYRHSLOC(parts, 1), YYRHSLOC(parts, count)) : YYRHSLOC(parts, 0))

#define NODE3(kind, span, first, second, third)                                                    \
    node_new(parser, NODE_##kind, span, first, second, third)
#define NODE2(kind, span, first, second) NODE3(kind, span, first, second, NULL)
#define NODE1(kind, span, first) NODE3(kind, span, first, NULL, NULL)
#define NODE0(kind, span) NODE3(kind, span, NULL, NULL, NULL)
#define BINARY(op, span, left, right) with_op(OPERATOR_##op, NODE2(BINARY, span, left, right))
#define DECLARATION(kind, span, type, declarators)                                                 \
    with_op(DECLARED_##kind, NODE2(DECLARATION, span, type, declarators))
#define DIAGNOSTICS (parser->kernel->diagnostics)

static int yylex(YYSTYPE *value, Span *span, Parser *parser) {
    if (parser->abandoned) return TOKEN_YYEOF;
    const Token *token = next_token(parser);
    value->TOKEN_NAME = token;
    *span = token_span(parser, token);
    return token->kind;
}

// With custom messages, bison calls this only when its stack is full.
static void yyerror(const Span *span, Parser *parser, const char *message G_GNUC_UNUSED) {
    abandon_too_deep(parser, *span);
}

static Node *with_op(int op, Node *node) {
    node->op = op;
    return node;
}

static Node *named(const Token *word, Node *node) {
    node->name = word ? word->name : NULL;
    return node;
}

// Stands for values that an error has cost.
static Node *zero(Parser *parser, Span span) {
    Node *number = with_op(UNSET, NODE0(NUMBER, span));
    number->name = intern(parser->kernel, "0");
    return number;
}

static NodeList append(NodeList list, Node *node) {
    if (!node) return list;
    if (list.last) list.last->next = node;
    return (NodeList){list.first ? list.first : node, node};
}

static NodeList list_of(Node *node) { return (NodeList){node, node}; }
}

%token <const Token *> NAME "a name" TYPE_NAME "a type's name" NUMBER "a number" SCALAR "a type"
%token BITCAST "'bitcast'" CONST "'const'" DISPATCH "'dispatch'" ELSE "'else'" FIFO "'fifo'"
%token FILTER "'filter'" FOREVER "'forever'" FUNCTION "'function'" IF "'if'" IMPORT "'import'"
%token IN "'in'" INLINE "'inline'" ITERATOR "'iterator'" LET "'let'" PARALLEL "'parallel'"
%token PARAM "'param'" RESET "'reset'" RETURN "'return'" SOCKET "'socket'" STREAM "'stream'"
%token STRUCT "'struct'" TYPEDEF "'typedef'" UNION "'union'" WHILE "'while'"
%token ARROW "'<-'" ADD_INTO "'<+-'" SUBTRACT_FROM "'-='" GIVES "'->'"
%token FOR_ALL "'∀'" INFINITY "'∞'" SUM "'∑'"
%token SHIFT_LEFT "'<<'" SHIFT_RIGHT "'>>'" SHIFT_ARITHMETIC "'x>>'"
%token LESS_EQUAL "'<='" GREATER_EQUAL "'>='" EQUAL "'=='" NOT_EQUAL "'!='" AND "'&&'" OR "'||'"
%token PRAGMA "'#pragma'" PRAGMA_END "the end of the line"
%token FOREIGN "an operator of another language"

%type <Node *> item function result formal declaration type record_type record_head member_group
%type <Node *> member variable clause initial_value initialiser field socket dimension range bound
%type <Node *> binder inline_binder attribute pragma_word block statement handler attributable
%type <Node *> named_type scalar expression binary unary cast_type postfix primary name number
%type <NodeList> items formals formal_list member_groups members variables
%type <NodeList> clauses fields sockets dimensions binders attributes attribute_list pragma_words
%type <NodeList> handlers arguments argument_list
%type <const Token *> member_name
%type <Name *> attribute_name
%type <int> storage assignment

%precedence THEN
%precedence ELSE
%left OR
%left AND
%left '|'
%left '^'
%left '&'
%left EQUAL NOT_EQUAL
%left '<' LESS_EQUAL '>' GREATER_EQUAL
%left SHIFT_LEFT SHIFT_RIGHT SHIFT_ARITHMETIC
%left '+' '-'
%left '*' '/' '%'

%%

// Each item is kept as soon as it is whole, unless it is too deep to be walked.
file: %empty | file item { if (!parser->abandoned) parser->items = append(parser->items, $2); };

items:
    %empty     { $$ = list_of(NULL); }
  | items item { $$ = append($1, $2); }
  ;

item:
    IMPORT NAME ';' { $$ = parse_import(parser, $2->name, @2); }
  | function
  | declaration
  | statement
  | ';'             { $$ = NULL; }
  ;

// Functions

function:
    FUNCTION NAME '(' formals ')' result block
                            { $$ = named($2, NODE3(FUNCTION, @2, $4.first, $6, $7)); }
  | INLINE function         { $$ = $2; if ($$->kind == NODE_FUNCTION) $$->is_inline = true; }
  | FUNCTION error block    { $$ = $3; }
  ;

result: %empty { $$ = NULL; } | GIVES named_type { $$ = $2; };
formals: %empty { $$ = list_of(NULL); } | formal_list;
formal_list: formal { $$ = list_of($1); } | formal_list ',' formal { $$ = append($1, $3); };

formal: type NAME dimensions
    { $$ = DECLARATION(VARIABLE, @$, $1, named($2, NODE1(DECLARATOR, @2, $3.first))); };

// Types

type: named_type | record_type;
named_type: scalar | NAME { $$ = named($1, NODE0(NAMED_TYPE, @1)); };
scalar: SCALAR { $$ = with_op($1->scalar, NODE0(SCALAR_TYPE, @1)); };

record_type:
    record_head NAME                       { $$ = named($2, $1); $$->span = @2; }
  | record_head NAME '{' member_groups '}' { $$ = with_op($1->op, named($2, NODE1(RECORD_TYPE, @2, $4.first))); }
  | record_head '{' member_groups '}'      { $$ = with_op($1->op, NODE1(RECORD_TYPE, @1, $3.first)); }
  ;

record_head:
    STRUCT { $$ = NODE0(RECORD_TYPE, @1); }
  | UNION  { $$ = NODE0(RECORD_TYPE, @1); $$->is_union = true; }
  ;

member_groups: member_group { $$ = list_of($1); } | member_groups member_group { $$ = append($1, $2); };

member_group:
    type members ';' { $$ = DECLARATION(MEMBER, @$, $1, $2.first); }
  | error ';'        { $$ = DECLARATION(MEMBER, @2, NODE0(SCALAR_TYPE, @2), NULL); }
  ;

members: member { $$ = list_of($1); } | members ',' member { $$ = append($1, $3); };
member: member_name dimensions { $$ = named($1, NODE1(DECLARATOR, @1, $2.first)); };
member_name: NAME | SCALAR;

dimensions: %empty { $$ = list_of(NULL); } | dimensions dimension { $$ = append($1, $2); };

dimension:
    '[' ']'                     { $$ = NODE0(DIMENSION, @$); }
  | '[' expression ']'          { $$ = NODE1(DIMENSION, @$, $2); }
  | '[' NAME '=' expression ']' { $$ = named($2, NODE1(DIMENSION, @$, $4)); }
  ;

// Declarations

declaration:
    record_type ';'               { $$ = DECLARATION(VARIABLE, @$, $1, NULL); }
  | type storage variables ';'    { $$ = with_op($2, NODE2(DECLARATION, @$, $1, $3.first)); }
  | type variables ';'            { $$ = DECLARATION(VARIABLE, @$, $1, $2.first); }
  | type SOCKET sockets ';'       { $$ = DECLARATION(SOCKET, @$, $1, $3.first); }
  | SOCKET sockets ';'            { $$ = DECLARATION(SOCKET, @$, NULL, $2.first); }
  | FILTER variable ';'           { $$ = DECLARATION(FILTER, @$, NULL, $2); }
  | STREAM variables ';'          { $$ = DECLARATION(STREAM, @$, NULL, $2.first); }
  | LET NAME IN range ';'         { $$ = named($2, NODE1(LET, @2, $4)); }
  | ITERATOR NAME '=' binders postfix ';' { $$ = named($2, NODE2(ITERATOR, @2, $4.first, $5)); }
  | TYPEDEF type NAME dimensions ';' {
        $3->name->names_type = true;
        $$ = DECLARATION(TYPEDEF, @$, $2, named($3, NODE1(DECLARATOR, @3, $4.first)));
    }
  ;

storage:
    PARAM { $$ = DECLARED_PARAM; }
  | CONST { $$ = DECLARED_CONST; }
  | FIFO  { $$ = DECLARED_FIFO; }
  ;

variables: variable { $$ = list_of($1); } | variables ',' variable { $$ = append($1, $3); };

variable: NAME dimensions clauses initial_value
    { $$ = named($1, NODE3(DECLARATOR, @1, $2.first, $3.first, $4)); };

clauses: %empty { $$ = list_of(NULL); } | clauses clause { $$ = append($1, $2); };

clause:
    NAME '(' expression ')' { $$ = named($1, NODE1(CLAUSE, @1, $3)); }
  | NAME '(' '&' name ')'   { $$ = named($1, NODE1(CLAUSE, @1, $4)); $$->takes_address = true; }
  ;

initial_value: %empty { $$ = NULL; } | set initialiser { $$ = $2; };
set: '=' | ARROW;

initialiser:
    expression
  | '{' fields '}'     { $$ = NODE1(LIST, @$, $2.first); }
  | '{' fields ',' '}' { $$ = NODE1(LIST, @$, $2.first); }
  | '{' error '}'      { $$ = NODE1(LIST, @$, NODE1(FIELD, @$, zero(parser, @$))); }
  ;

fields: field { $$ = list_of($1); } | fields ',' field { $$ = append($1, $3); };

field:
    initialiser              { $$ = NODE1(FIELD, @1, $1); }
  | '.' NAME '=' initialiser { $$ = named($2, NODE1(FIELD, @2, $4)); }
  ;

sockets: socket { $$ = list_of($1); } | sockets ',' socket { $$ = append($1, $3); };

socket:
    NAME            { $$ = named($1, NODE0(DECLARATOR, @1)); }
  | NAME attributes { $$ = named($1, NODE2(DECLARATOR, @1, NULL, $2.first)); }
  ;

// Ranges

range:
    '[' expression ',' bound ')' { $$ = NODE2(RANGE, @$, $2, $4); }
  | '[' expression ',' bound ']' {
        diag_error(DIAGNOSTICS, @5, "a range ends with ')'");
        diag_hint(DIAGNOSTICS, "ranges leave out their upper bound: '[0, N)' counts from 0 to N - 1");
        $$ = NODE2(RANGE, @$, $2, $4);
    }
  ;

bound: expression | INFINITY { $$ = NULL; };
inline_binder: NAME IN range { $$ = named($1, NODE1(BINDER, @1, $3)); };

binder:
    inline_binder
  | FOR_ALL inline_binder { $$ = $2; }
  | FOR_ALL NAME          { $$ = named($2, NODE0(BINDER, @2)); }
  ;

binders: binder { $$ = list_of($1); } | binders binder { $$ = append($1, $2); };

// Attributes and pragmas

attributes: '[' '[' attribute_list ']' ']' { $$ = $3; };
attribute_list: attribute { $$ = list_of($1); } | attribute_list ',' attribute { $$ = append($1, $3); };

attribute:
    attribute_name                    { $$ = NODE0(ATTRIBUTE, @1); $$->name = $1; }
  | attribute_name '=' expression     { $$ = NODE1(ATTRIBUTE, @1, $3); $$->name = $1; }
  | attribute_name '(' expression ')' { $$ = NODE1(ATTRIBUTE, @1, $3); $$->name = $1; }
  ;

attribute_name:
    NAME                    { $$ = $1->name; }
  | attribute_name '.' NAME { $$ = dotted_name(parser, $1, $3->name, @$); }
  ;

pragma_words:
    name                     { $$ = list_of($1); }
  | pragma_words pragma_word { $$ = append($1, $2); }
  ;

pragma_word: name | number | '.' name { $$ = $2; } | '(' pragma_word ')' { $$ = $2; };

// Statements

block:
    '{' items '}'       { $$ = NODE1(BLOCK, @1, $2.first); $$->end = @$.end; }
  | '{' items error '}' { $$ = NODE1(BLOCK, @1, $2.first); $$->end = @$.end; }
  ;

statement:
    block
  | NAME block                                 { $$ = named($1, $2); $$->span = @1; }
  | binder statement                           { $$ = NODE2(LOOP, @1, $1, $2); $$->end = @$.end; }
  | IF '(' expression ')' statement %prec THEN { $$ = NODE2(IF, span_join(@1, @4), $3, $5); }
  | IF '(' expression ')' statement ELSE statement { $$ = NODE3(IF, span_join(@1, @4), $3, $5, $7); }
  | WHILE '(' expression ')' statement {
        if ($5->kind != NODE_BLOCK) {
            diag_error(DIAGNOSTICS, @5, "invalid syntax in statement");
            diag_hint(DIAGNOSTICS, "the body of a 'while' must be in braces");
        }
        $$ = NODE2(WHILE, span_join(@1, @4), $3, $5);
        $$->end = @$.end;
    }
  | PARALLEL block                             { $$ = $2; $$->kind = NODE_PARALLEL; $$->span = @1; }
  | FOREVER block                              { $$ = NODE1(FOREVER, @1, $2); }
  | FOREVER DISPATCH '(' name ')' '{' handlers '}' { $$ = NODE2(DISPATCH, span_join(@1, @5), $4, $7.first); }
  | postfix assignment expression ';'          { $$ = with_op($2, NODE2(ASSIGN, @$, $1, $3)); }
  | scalar ':' postfix assignment expression ';' { $$ = with_op($4, NODE3(ASSIGN, @$, $3, $5, $1)); }
  | postfix ';'                                { $$ = NODE1(EVALUATE, @$, $1); }
  | RESET name ';'                             { $$ = NODE1(RESET, @$, $2); }
  | RETURN expression ';'                      { $$ = NODE1(RETURN, @$, $2); }
  | RETURN ';'                                 { $$ = NODE0(RETURN, @$); }
  | attributes attributable                        { $$ = NODE2(ATTRIBUTED, @1, $1.first, $2); }
  | PRAGMA pragma_words PRAGMA_END attributable
        { $$ = NODE2(ATTRIBUTED, @2, pragma_attribute(parser, $2.first, @2), $4); }
  | error ';'                                  { $$ = NODE0(BLOCK, @2); yyerrok; }
  | error block                                { $$ = $2; yyerrok; }
  ;

attributable: statement | declaration | function;

assignment:
    set           { $$ = UNSET; }
  | ADD_INTO      { $$ = OPERATOR_ADD; }
  | SUBTRACT_FROM { $$ = OPERATOR_SUBTRACT; }
  ;

handlers: %empty { $$ = list_of(NULL); } | handlers handler { $$ = append($1, $2); };

handler: NAME '(' formals ')' block {
    if ($3.first) diag_error(DIAGNOSTICS, @3, "handlers with arguments are not supported");
    $$ = named($1, $5);
    $$->span = @1;
};

// Expressions

expression:
    binary
  | binary '?' expression ':' expression { $$ = NODE3(CONDITIONAL, @$, $1, $3, $5); }
  | SUM expression                       { $$ = NODE2(SUM, @$, NULL, $2); }
  | SUM inline_binder expression         { $$ = NODE2(SUM, @$, $2, $3); }
  ;

binary:
    unary
  | binary '*' binary              { $$ = BINARY(MULTIPLY, @$, $1, $3); }
  | binary '/' binary              { $$ = BINARY(DIVIDE, @$, $1, $3); }
  | binary '%' binary              { $$ = BINARY(REMAINDER, @$, $1, $3); }
  | binary '+' binary              { $$ = BINARY(ADD, @$, $1, $3); }
  | binary '-' binary              { $$ = BINARY(SUBTRACT, @$, $1, $3); }
  | binary SHIFT_LEFT binary       { $$ = BINARY(SHIFT_LEFT, @$, $1, $3); }
  | binary SHIFT_RIGHT binary      { $$ = BINARY(SHIFT_RIGHT, @$, $1, $3); }
  | binary SHIFT_ARITHMETIC binary { $$ = BINARY(SHIFT_ARITHMETIC, @$, $1, $3); }
  | binary '<' binary              { $$ = BINARY(LESS, @$, $1, $3); }
  | binary LESS_EQUAL binary       { $$ = BINARY(LESS_EQUAL, @$, $1, $3); }
  | binary '>' binary              { $$ = BINARY(GREATER, @$, $1, $3); }
  | binary GREATER_EQUAL binary    { $$ = BINARY(GREATER_EQUAL, @$, $1, $3); }
  | binary EQUAL binary            { $$ = BINARY(EQUAL, @$, $1, $3); }
  | binary NOT_EQUAL binary        { $$ = BINARY(NOT_EQUAL, @$, $1, $3); }
  | binary '&' binary              { $$ = BINARY(AND, @$, $1, $3); }
  | binary '^' binary              { $$ = BINARY(XOR, @$, $1, $3); }
  | binary '|' binary              { $$ = BINARY(OR, @$, $1, $3); }
  | binary AND binary              { $$ = with_op(OPERATOR_AND, NODE2(LOGICAL, @$, $1, $3)); }
  | binary OR binary               { $$ = with_op(OPERATOR_OR, NODE2(LOGICAL, @$, $1, $3)); }
  ;

unary:
    postfix
  | '-' unary               { $$ = with_op(OPERATOR_NEGATE, NODE1(UNARY, @$, $2)); }
  | '~' unary               { $$ = with_op(OPERATOR_NOT, NODE1(UNARY, @$, $2)); }
  | '!' unary               { $$ = NODE1(NOT, @$, $2); }
  | '(' cast_type ')' unary { $$ = NODE2(CAST, @$, $4, $2); }
  ;

cast_type: scalar | record_type | TYPE_NAME { $$ = named($1, NODE0(NAMED_TYPE, @1)); };

postfix:
    primary
  | postfix '[' expression ']' { $$ = NODE2(INDEX, @$, $1, $3); }
  | postfix '[' ']'            { $$ = NODE1(INDEX, @$, $1); }
  | postfix '.' NAME           { $$ = named($3, NODE1(MEMBER, @$, $1)); }
  ;

primary:
    name
  | number
  | '(' expression ')'                  { $$ = $2; $$->parenthesised = true; }
  | NAME '(' arguments ')'              { $$ = named($1, NODE1(CALL, @$, $3.first)); }
  | BITCAST '(' type ',' expression ')' { $$ = NODE2(BITCAST, @$, $5, $3); }
  ;

name: NAME { $$ = named($1, NODE0(NAME, @1)); };
number: NUMBER { $$ = with_op($1->scalar, named($1, NODE0(NUMBER, @1))); };
arguments: %empty { $$ = list_of(NULL); } | argument_list;
argument_list: expression { $$ = list_of($1); } | argument_list ',' expression { $$ = append($1, $3); };

%%

static int yyreport_syntax_error(const yypcontext_t *context, Parser *parser) {
    yysymbol_kind_t kinds[YYNTOKENS];
    Expectation expected = {.count = yypcontext_expected_tokens(context, kinds, YYNTOKENS)};
    for (int i = 0; i < expected.count; i++) {
        const char *name = yysymbol_name(kinds[i]);
        if (i < (int)G_N_ELEMENTS(expected.names)) expected.names[i] = name;
        expected.semicolon |= strcmp(name, "';'") == 0;
        expected.expression |= kinds[i] == YYSYMBOL_NUMBER;
        expected.statement |= kinds[i] == YYSYMBOL_WHILE;
        if (name[0] == '\'' && strchr(")]}", name[1]) && !expected.closer) expected.closer = name[1];
    }
    report_syntax_error(parser, &expected);
    return 0;
}

// Paint's grammar. Nothing separates expressions, so each takes all the operators that it can.
%define api.pure full
%define api.prefix {paint_yy}
%define api.location.type {Span}
%define parse.error custom
%define parse.lac full
%locations
%param {void *scanner}
%parse-param {PaintParser *parser}
%expect 0

%code requires {
#include "compiler/paint/limits.h"
#include "compiler/paint/language/syntax.h"

// What the lexer and the grammar share.
typedef struct PaintParser {
    const Source *source;
    Arena *arena;
    Diagnostics *diagnostics;
    uint32_t offset;    // of the next character
    bool after_let;     // where `[C X]` is two names, not a route
    bool flat_comments; // a comment would not close if comments nested
    int depth;
    Span openers[MAX_PAINT_NESTING];
    PaintNodeList statements;
    bool recovers; // it goes on after an error
} PaintParser;

// A route while its positions are being read.
typedef struct RouteDraft {
    RoutePattern pattern;
    bool starred;
} RouteDraft;

typedef struct RoutePosition {
    Rule rule, dropped;
} RoutePosition;
}

%code {
#include "compiler/paint/language/lexer.lex.h"

#define YYLLOC_DEFAULT(whole, parts, count)                                                        \
    ((whole) = (count) ? span_join(YYRHSLOC(parts, 1), YYRHSLOC(parts, count))                     \
                       : (Span){parser->source, YYRHSLOC(parts, 0).end, YYRHSLOC(parts, 0).end})

static void paint_yyerror(const Span *span, void *scanner, PaintParser *parser, const char *text);

#define NODE(node_kind, at, ...)                                                                   \
    ((PaintNode *)arena_copy(parser->arena, &(PaintNode){.kind = node_kind, .span = at, __VA_ARGS__},        \
                        sizeof(PaintNode)))
#define NO_NODES ((PaintNodeList){0})

static PaintNodeList append(PaintNodeList list, PaintNode *node) {
    *(list.last ? &list.last->next : &list.first) = node;
    return (PaintNodeList){list.first, node, list.count + 1};
}

static PaintNode *binary(PaintParser *parser, const char *spelling, PaintNode *left, PaintNode *right) {
    return NODE(NODE_OPERATOR, span_join(left->span, right->span), .text = spelling,
                .items = append(append(NO_NODES, left), right));
}

// `name : f(a)` is `let name = f(name a)`.
static PaintNode *rebinding(PaintParser *parser, PaintNode *name, PaintNode *call) {
    PaintNode *operand = NODE(NODE_NAME, name->span, .text = name->text, .next = call->items.first);
    call->items = (PaintNodeList){operand, call->items.last ?: operand, call->items.count + 1};
    return NODE(NODE_LET, span_join(name->span, call->span), .items = append(NO_NODES, name),
                .body = call);
}

static bool add_position(PaintParser *parser, RouteDraft *draft, RoutePosition position,
                         bool starred, Span span) {
    Route *route = &draft->pattern.route;
    if (route->positions == SWITCH_POSITIONS)
        return diag_error(parser->diagnostics, span, "a switch has at most %d positions",
                          SWITCH_POSITIONS);
    if (starred && draft->starred)
        return diag_error(parser->diagnostics, span, "only one position can be marked with '*'");
    if ((position.dropped.inputs | position.dropped.outputs) >> PORT_C)
        return diag_error(parser->diagnostics, span, "a region has no C edge for '|' to name");
    if (starred) route->start = route->positions, draft->starred = true;
    draft->pattern.dropped[route->positions] = position.dropped;
    route->rules[route->positions++] = position.rule;
    return true;
}
}

%union {
    const char *text;
    int64_t integer;
    double real;
    uint8_t ports;
    bool flag;
    PaintNode *node;
    PaintNodeList list;
    RoutePosition position;
    RouteDraft draft;
}

%token PAINT_YYEOF 0 "end of file"
%token LET "'let'" DEFINE "'define'" INCLUDE "'include'" QUOTIENT "'//'"
%token ROUTE "route" RING "'ring'" POP "'pop=adv'"
%token <text> NAME "name" CALL "call" SYMBOL "symbol" STRING "string"
%token <text> GEO "geo-variable" LINK "symbol variable"
%token <integer> INTEGER "integer"
%token <real> REAL "number"
%token <ports> PORT "port"

%type <node> statement item expression name call pair
%type <list> statements items names pairs
%type <text> head
%type <ports> ports
%type <flag> arrow star
%type <position> position inputs outputs
%type <draft> route positions options

%precedence ITEM
%left '+' '-'
%left '*' '/' QUOTIENT
%precedence NEGATION

%%

file
    : %empty
    | file statement { parser->statements = append(parser->statements, $2); }
    | file recovery
    ;

recovery: error { if (!parser->recovers || parser->diagnostics->errors > MAX_MESSAGES) YYABORT; };

statements
    : %empty               { $$ = NO_NODES; }
    | statements statement { $$ = append($1, $2); }
    | statements recovery
    ;

statement
    : LET name '=' item          { $$ = NODE(NODE_LET, @$, .items = append(NO_NODES, $2), .body = $4); }
    | LET '[' names ']' '=' item { $$ = NODE(NODE_LET, @$, .items = $3, .body = $6); }
    | DEFINE head names ')' '{' statements '}'
        { $$ = NODE(NODE_DEFINE, @2, .text = $2, .items = $3, .body = $6.first, .end = @$.end); }
    | INCLUDE STRING             { $$ = NODE(NODE_INCLUDE, @2, .text = $2); }
    | name ':' head items ')'
        { $$ = rebinding(parser, $1, NODE(NODE_CALL, span_join(@3, @5), .text = $3, .items = $4)); }
    | item
    ;

// Where only a call can stand, white space may come before its parenthesis.
head: CALL | NAME '(' { $$ = $1; };

name: NAME { $$ = NODE(NODE_NAME, @$, .text = $1); };
call: CALL items ')' { $$ = NODE(NODE_CALL, @$, .text = $1, .items = $2); };
pair: name ':' item { $$ = NODE(NODE_PAIR, @$, .text = $1->text, .body = $3); };
item: expression %prec ITEM;

names: %empty { $$ = NO_NODES; } | names name { $$ = append($1, $2); };
items: %empty { $$ = NO_NODES; } | items item { $$ = append($1, $2); };
pairs: pair { $$ = append(NO_NODES, $1); } | pairs pair { $$ = append($1, $2); };

expression
    : INTEGER                        { $$ = NODE(NODE_INTEGER, @$, .integer = $1); }
    | REAL                           { $$ = NODE(NODE_REAL, @$, .real = $1); }
    | STRING                         { $$ = NODE(NODE_STRING, @$, .text = $1); }
    | SYMBOL                         { $$ = NODE(NODE_SYMBOL, @$, .text = $1); }
    | GEO                            { $$ = NODE(NODE_GEO, @$, .text = $1); }
    | LINK                           { $$ = NODE(NODE_LINK, @$, .text = $1); }
    | name
    | call
    | '(' expression ')'             { $$ = $2; $$->span = @$; }
    | '[' ']'                        { $$ = NODE(NODE_LIST, @$, .items = NO_NODES); }
    | '[' item items ']' {
        $2->next = $3.first;
        $$ = NODE(NODE_LIST, @$, .items = {$2, $3.last ?: $2, $3.count + 1});
    }
    | '[' pairs ']'                  { $$ = NODE(NODE_DICTIONARY, @$, .items = $2); }
    | ROUTE route ']' {
        $$ = NODE(NODE_ROUTE, @$, .pattern = arena_copy(parser->arena, &$2.pattern, sizeof(RoutePattern)));
    }
    | '-' expression %prec NEGATION {
        $$ = NODE(NODE_OPERATOR, @$, .text = "-", .items = append(NO_NODES, $2));
    }
    | expression '+' expression      { $$ = binary(parser, "+", $1, $3); }
    | expression '-' expression      { $$ = binary(parser, "-", $1, $3); }
    | expression '*' expression      { $$ = binary(parser, "*", $1, $3); }
    | expression '/' expression      { $$ = binary(parser, "/", $1, $3); }
    | expression QUOTIENT expression { $$ = binary(parser, "//", $1, $3); }
    ;

route: positions | options;

options
    : positions ';' RING { $$ = $1; $$.pattern.route.ring = true; }
    | positions ';' POP  { $$ = $1; $$.pattern.route.pop = POP_ON_ADVANCE; }
    | options RING       { $$ = $1; $$.pattern.route.ring = true; }
    | options POP        { $$ = $1; $$.pattern.route.pop = POP_ON_ADVANCE; }
    ;

positions
    : position star {
        $$ = (RouteDraft){0};
        if (!add_position(parser, &$$, $1, $2, @$)) YYABORT;
    }
    | positions ';' position star {
        $$ = $1;
        if (!add_position(parser, &$$, $3, $4, span_join(@3, @4))) YYABORT;
    }
    ;

position: inputs arrow outputs {
    $$.rule = (Rule){$1.rule.inputs, $3.rule.outputs, $2};
    $$.dropped = (Rule){$1.dropped.inputs, $3.dropped.outputs, false};
};

inputs
    : ports           { $$ = (RoutePosition){.rule.inputs = $1}; }
    | ports '|' ports { $$ = (RoutePosition){.dropped.inputs = $1, .rule.inputs = $3}; }
    ;

outputs
    : ports           { $$ = (RoutePosition){.rule.outputs = $1}; }
    | ports '|' ports { $$ = (RoutePosition){.rule.outputs = $1, .dropped.outputs = $3}; }
    ;

ports: %empty { $$ = 0; } | ports PORT { $$ = $1 | $2; };
arrow: '>' { $$ = false; } | 'X' { $$ = true; };
star: %empty { $$ = false; } | '*' { $$ = true; };

%%

// Syntax errors go to yyreport_syntax_error, so this hears only of a full stack.
static void paint_yyerror(const Span *span, void *scanner, PaintParser *parser, const char *text) {
    (void)scanner, (void)text;
    diag_error(parser->diagnostics, *span, "this expression is nested past the limit of %d",
               MAX_EVALUATION_DEPTH);
}

static bool is_inside(const PaintParser *parser, char opener) {
    return parser->depth &&
           parser->source->text[parser->openers[parser->depth - 1].start] == opener;
}

static int yyreport_syntax_error(const yypcontext_t *context, void *scanner, PaintParser *parser) {
    (void)scanner;
    enum { MOST_LISTED = 4 };
    yysymbol_kind_t found = yypcontext_token(context), expected[MOST_LISTED];
    int count = yypcontext_expected_tokens(context, expected, MOST_LISTED);
    g_autoptr(GString) message = g_string_new(yysymbol_name(found));
    for (int i = 0; i < count; i++) {
        g_string_append(message, i == 0 ? "; expected " : i + 1 < count ? ", " : " or ");
        g_string_append(message, yysymbol_name(expected[i]));
    }
    diag_error(parser->diagnostics, *yypcontext_location(context), "unexpected %s", message->str);
    if (found == YYSYMBOL_QUOTIENT)
        diag_hint(parser->diagnostics, "'//' divides; a comment is written (* like this *)");
    char first = parser->source->text[yypcontext_location(context)->start];
    if (first == '=' && is_inside(parser, '['))
        diag_hint(parser->diagnostics, "a dictionary is written [key:value ...]");
    bool starts_statement = found == YYSYMBOL_LET || found == YYSYMBOL_DEFINE;
    if (parser->depth && (found == YYSYMBOL_YYEOF || starts_statement))
        diag_note(parser->diagnostics, parser->openers[parser->depth - 1], "this is still open");
    return 0;
}

static bool run_parser(PaintParser *parser) {
    void *scanner = NULL;
    paint_yylex_init_extra(parser, &scanner);
    paint_yy_scan_bytes(parser->source->text, (int)parser->source->size, scanner);
    bool parsed = paint_yyparse(scanner, parser) == 0;
    paint_yylex_destroy(scanner);
    return parsed;
}

bool paint_parse(const Source *source, Arena *arena, const PaintNode **statements,
                 Diagnostics *diagnostics) {
    PaintParser parser = {.source = source, .arena = arena, .diagnostics = diagnostics};
    bool parsed = run_parser(&parser);
    *statements = parser.statements.first;
    return parsed;
}

const PaintNode *paint_parse_recovering(const Source *source, Arena *arena) {
    g_autoptr(Diagnostics) unreported = diagnostics_new();
    PaintParser parser = {source, arena, unreported, .recovers = true};
    run_parser(&parser);
    return parser.statements.first;
}

/* Paint's tokens. Routes have a mode of their own, in which each letter is a port. */
%option reentrant bison-bridge bison-locations prefix="paint_yy" extra-type="PaintParser *"
%option noyywrap nounput nodefault never-interactive 8bit warn

%top{
#include "compiler/paint/language/grammar.tab.h"

#define YYSTYPE PAINT_YYSTYPE
#define YYLTYPE PAINT_YYLTYPE
}

%{
#include "lib/base/source.h"

#include <errno.h>
#include <math.h>

#define YY_USER_ACTION                                                                             \
    *yylloc = (Span){yyextra->source, yyextra->offset, yyextra->offset + yyleng};                  \
    yyextra->offset += yyleng;

#define REFUSE(...) (diag_error(parser->diagnostics, span, __VA_ARGS__), PAINT_YYerror)

// Just past the `*)` that closes the comment whose text starts at `at`, or NULL.
static const char *comment_end(const char *at, bool nested) {
    for (int depth = 1; *at; at++) {
        if (nested && at[0] == '(' && at[1] == '*') depth++, at++;
        else if (at[0] == '*' && at[1] == ')' && (at++, --depth == 0)) return at + 1;
    }
    return NULL;
}

// Comments nest, unless that would leave one open.
static const char *skip_comment(PaintParser *parser, const char *at) {
    const char *end = parser->flat_comments ? NULL : comment_end(at, true);
    parser->flat_comments = !end;
    return end ? end : comment_end(at, false);
}

// Whether what follows a `[` is a route. `>`, `|` and `;` occur nowhere else; without them, it must
// be ports around one X.
static bool route_follows(PaintParser *parser, const char *at) {
    int swaps = 0, ports = 0, others = 0;
    while (at && !strchr("[]:\">|;", *at)) {
        if (at[0] == '(' && at[1] == '*') {
            at = skip_comment(parser, at + 2);
            continue;
        }
        if (*at == 'X') swaps++;
        else if (strchr(PORT_LETTERS, *at)) ports++;
        else if (*at != '*' && !g_ascii_isspace(*at)) others++;
        at++;
    }
    if (!at || !*at) return false;
    return strchr(">|;", *at) || (*at == ']' && swaps == 1 && ports && !others);
}

static int open_bracket(PaintParser *parser, Span span, int token) {
    if (parser->depth == MAX_PAINT_NESTING)
        return REFUSE("brackets are nested past the limit of %d", MAX_PAINT_NESTING);
    parser->openers[parser->depth++] = (Span){span.source, span.end - 1, span.end};
    return token;
}

static int close_bracket(PaintParser *parser, int token) {
    if (parser->depth) parser->depth--;
    return token;
}

// The token's text, less `before` bytes at its start and `after` at its end.
static const char *inner_text(PaintParser *parser, Span span, int before, int after) {
    return arena_strndup(parser->arena, span.source->text + span.start + before,
                         span.end - span.start - before - after);
}

static bool is_short(PaintParser *parser, Span span, const char *what) {
    return span.end - span.start <= MAX_PAINT_NAME_BYTES ||
           diag_error(parser->diagnostics, span, "this %s is past the limit of %d bytes", what,
                      MAX_PAINT_NAME_BYTES);
}

// A name may hold any character past ASCII, except those that pass for ASCII.
static bool name_is_plain(PaintParser *parser, Span span) {
    if (!is_short(parser, span, "name")) return false;
    const char *text = span.source->text;
    for (const char *at = text + span.start; at < text + span.end; at = g_utf8_next_char(at)) {
        if (!lookalike_name(g_utf8_get_char(at))) continue;
        report_stray_character(parser->diagnostics, (Span){span.source, at - text, span.end});
        return false;
    }
    return true;
}

#define NAMED(token, before, after)                                                                \
    (yylval->text = inner_text(yyextra, *yylloc, before, after),                                   \
     name_is_plain(yyextra, *yylloc) ? (token) : PAINT_YYerror)

static int integer(PaintParser *parser, Span span, const char *digits, int base, int64_t *value) {
    errno = 0;
    *value = g_ascii_strtoll(digits, NULL, base);
    return errno ? REFUSE("this number does not fit in 64 bits") : INTEGER;
}

static int real(PaintParser *parser, Span span, const char *digits, double *value) {
    *value = g_ascii_strtod(digits, NULL);
    return isfinite(*value) ? REAL : REFUSE("this number is too large");
}

static int stray(PaintParser *parser, Span span) {
    report_stray_character(parser->diagnostics, span);
    char character = span.source->text[span.start];
    if (character == ',' || character == ';')
        diag_hint(parser->diagnostics, "white space alone separates arguments and statements");
    if (character == '%') diag_hint(parser->diagnostics, "a remainder is written mod(a b)");
    if (character == '#') diag_hint(parser->diagnostics, "a comment is written (* like this *)");
    return PAINT_YYerror;
}
%}

%x IN_ROUTE

LETTER   [A-Za-z_\x80-\xff]
NAME     {LETTER}({LETTER}|[0-9])*
EXPONENT [eE][-+]?[0-9]+

%%
%{
    PaintParser *parser = yyextra;
    bool after_let = parser->after_let;
    parser->after_let = false;
%}

<*>[ \t\n\f\v]+ ;
<*>"(*" {
    const char *text = parser->source->text, *end = skip_comment(parser, text + parser->offset);
    Span span = *yylloc;
    if (!end) return REFUSE("this comment is never closed");
    for (; text + parser->offset < end; parser->offset++) input(yyscanner);
}

"let"/"(*"?     { parser->after_let = true; return LET; }
"define"/"(*"?  { return DEFINE; }
"include"/"(*"? { return INCLUDE; }
{NAME}/"(*" { return NAMED(NAME, 0, 0); }
{NAME}     { return NAMED(NAME, 0, 0); }
{NAME}"("  { return open_bracket(parser, *yylloc, NAMED(CALL, 0, 1)); }
"@"{NAME}  { return NAMED(GEO, 1, 0); }
"$"{NAME}  { return NAMED(LINK, 1, 0); }
"'"({LETTER}|[-.0-9])+ { return NAMED(SYMBOL, 1, 0); }
\"[^"\n]*\" {
    yylval->text = inner_text(parser, *yylloc, 1, 1);
    return is_short(parser, *yylloc, "string") ? STRING : PAINT_YYerror;
}
\"          { Span span = *yylloc; return REFUSE("this string is never closed"); }

[0-9]+              { return integer(parser, *yylloc, yytext, 10, &yylval->integer); }
0[xX][0-9a-fA-F]+   { return integer(parser, *yylloc, yytext, 16, &yylval->integer); }
([0-9]+"."[0-9]*|"."[0-9]+){EXPONENT}? |
[0-9]+{EXPONENT}    { return real(parser, *yylloc, yytext, &yylval->real); }
[0-9]+[A-Za-z_][A-Za-z_0-9]* { Span span = *yylloc; return REFUSE("'%s' is not a number", yytext); }

"[" {
    bool route = !after_let && route_follows(parser, parser->source->text + parser->offset);
    if (route) BEGIN(IN_ROUTE);
    return open_bracket(parser, *yylloc, route ? ROUTE : '[');
}
[({]       { return open_bracket(parser, *yylloc, *yytext); }
[)}\]]     { return close_bracket(parser, *yytext); }
"//"       { return QUOTIENT; }
[-+*/=:]   { return *yytext; }

<IN_ROUTE>{
[LRUDC]    { yylval->ports = 1 << (strchr(PORT_LETTERS, *yytext) - PORT_LETTERS); return PORT; }
[>X|;*]    { return *yytext; }
"ring"     { return RING; }
"pop"[ \t\n]*"="[ \t\n]*"adv" { return POP; }
"pop"[ \t\n]*"="[ \t\n]*{NAME}? { Span span = *yylloc; return REFUSE("the only known pop mode is pop=adv"); }
"]"        { BEGIN(INITIAL); return close_bracket(parser, ']'); }
[a-z][a-z_]*|[A-Z] {
    diag_error(parser->diagnostics, *yylloc, "'%s' has no meaning in a route", yytext);
    diag_hint(parser->diagnostics, "the ports are L, R, U, D and C; the options are ring and pop=adv");
    return PAINT_YYerror;
}
}

<*>.       { return stray(parser, *yylloc); }
<<EOF>>    { *yylloc = (Span){parser->source, yylloc->end, yylloc->end}; return PAINT_YYEOF; }
%%

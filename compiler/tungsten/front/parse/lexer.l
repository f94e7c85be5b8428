/* Tungsten's tokens. Words are only collected here; tokens.c decides which are keywords. */
%option reentrant prefix="tungsten_scanner_" extra-type="Parser *"
%option 8bit batch never-interactive nodefault noyywrap nounput noinput warn

%top{
#include "compiler/tungsten/front/parse/parser.h"
}

%{
#include "compiler/tungsten/front/advice.h"
#include "compiler/tungsten/front/parse/grammar.tab.h"
#include "lib/base/source.h"

#define YY_USER_ACTION                                                                             \
    if (yyextra->abandoned || yyextra->kernel->diagnostics->errors > MAX_MESSAGES) yyterminate();  \
    yyextra->offset += yyleng;
#define ADD(kind) add_token(yyextra, kind, yyleng)
#define HERE ((Span){yyextra->source, yyextra->offset - yyleng, yyextra->offset})
#define REFUSE(...) diag_error(yyextra->kernel->diagnostics, HERE, __VA_ARGS__)
#define HINT(...) diag_hint(yyextra->kernel->diagnostics, __VA_ARGS__)
#define KEEP(length)                                                                               \
    do {                                                                                           \
        int kept = (int)(length);                                                                  \
        yyextra->offset -= yyleng - kept;                                                          \
        yyless(kept);                                                                              \
    } while (0)

// The bytes before the first character that only looks like ASCII.
static size_t length_before_lookalike(const char *word) {
    const char *at = word;
    while (*at && (!(*at & 0x80) || !lookalike_name(g_utf8_get_char(at))))
        at = g_utf8_next_char(at);
    return at - word;
}

static void add_number(Parser *parser, char *text, uint32_t length, int suffix) {
    Token *token = add_token(parser, TOKEN_NUMBER, length);
    g_autofree char *digits = suffix == UNSET ? NULL : g_strndup(text, strcspn(text, ":"));
    token->name = intern(parser->kernel, digits ? digits : text);
    token->scalar = (int8_t)suffix;
    if (length > MAX_NUMBER_LENGTH)
        diag_error(parser->kernel->diagnostics, token_span(parser, token),
                   "this number is longer than the limit of %d characters", MAX_NUMBER_LENGTH);
}
%}

%s PRAGMA
%x COMMENT DIRECTIVE

/* Any character outside ASCII is a letter, but for ← ∀ ∈ ∑ ∞. The text is known to be UTF-8. */
TAIL      [\x80-\xbf]
ARROWS    \xe2\x86[\x80-\x8f\x91-\xbf]
MATHS     \xe2\x88[\x81-\x87\x89-\x90\x92-\x9d\x9f-\xbf]
THREE     [\xe0\xe1\xe3-\xef]{TAIL}{2}|\xe2[\x80-\x85\x87\x89-\xbf]{TAIL}|{ARROWS}|{MATHS}
LETTER    [A-Za-z_]|[\xc2-\xdf]{TAIL}|{THREE}|[\xf0-\xf4]{TAIL}{3}
WORD      {LETTER}({LETTER}|[0-9])*
DECIMAL   ([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?
NUMBER    {DECIMAL}|0[xX][0-9a-fA-F]+

%%
    uint32_t comment_start = 0;
    int before_comment = INITIAL;

<PRAGMA>\n          ADD(TOKEN_PRAGMA_END); BEGIN(INITIAL);
<PRAGMA><<EOF>>     add_token(yyextra, TOKEN_PRAGMA_END, 0); yyterminate();
[ \t\f\v]+|\n       ;
"//".*              ;
"/*"                comment_start = yyextra->offset - 2; before_comment = YY_START; BEGIN(COMMENT);
<COMMENT>"*/"       BEGIN(before_comment);
<COMMENT>[^*]+|"*"  ;
<COMMENT><<EOF>>    {
    diag_error(yyextra->kernel->diagnostics,
               (Span){yyextra->source, comment_start, comment_start + 2},
               "this comment is never closed");
    yyextra->abandoned = !yyextra->kernel->recovers;
    yyterminate();
}

"#"[ \t]*"pragma"   ADD(TOKEN_PRAGMA); BEGIN(PRAGMA);
"#"[a-z]*           {
    REFUSE("Tungsten has no preprocessor; its only directive is '#pragma'");
    if (foreign_advice(yytext)) HINT("%s", foreign_advice(yytext));
    BEGIN(DIRECTIVE);
}
<DIRECTIVE>.+|\n    BEGIN(INITIAL);

{NUMBER}            add_number(yyextra, yytext, yyleng, UNSET);
{NUMBER}":"{WORD}   {
    // In `c ? 1:n` the colon is not a suffix.
    ScalarType suffix = SCALAR_XP;
    bool suffixed = scalar_from_name(strchr(yytext, ':') + 1, &suffix);
    if (!suffixed) KEEP(strcspn(yytext, ":"));
    add_number(yyextra, yytext, yyleng, suffixed ? (int)suffix : UNSET);
}
{NUMBER}[A-Za-z_][A-Za-z_0-9]* {
    REFUSE("'%.40s' is not a number", yytext);
    HINT("a number is decimal or 0x, and its type follows a colon: '0.5:sp', '7:u32'");
    ADD(TOKEN_NUMBER)->name = intern(yyextra->kernel, "0");
}
{WORD}              {
    size_t plain = length_before_lookalike(yytext);
    KEEP(plain ? plain : (size_t)(g_utf8_next_char(yytext) - yytext));
    if (plain) add_word(yyextra, yytext, yyleng);
    else report_stray_character(yyextra->kernel->diagnostics, HERE);
}

"<-"|"←"            ADD(TOKEN_ARROW);
"<+-"|"+="|"←̟"      ADD(TOKEN_ADD_INTO);
"-="                ADD(TOKEN_SUBTRACT_FROM);
"∀"                 ADD(TOKEN_FOR_ALL);
"∈"                 ADD(TOKEN_IN);
"∞"                 ADD(TOKEN_INFINITY);
"∑"                 ADD(TOKEN_SUM);
"->"                ADD(TOKEN_GIVES);
"<<"                ADD(TOKEN_SHIFT_LEFT);
">>"                ADD(TOKEN_SHIFT_RIGHT);
"<="                ADD(TOKEN_LESS_EQUAL);
">="                ADD(TOKEN_GREATER_EQUAL);
"=="                ADD(TOKEN_EQUAL);
"!="                ADD(TOKEN_NOT_EQUAL);
"&&"                ADD(TOKEN_AND);
"||"                ADD(TOKEN_OR);
"++"|"**"|([*/%&|^]|"<<"|">>")"="  ADD(TOKEN_FOREIGN);
[-+*/%&|^~!<>=?:;,.(){}\[\]]  ADD(yytext[0]);

\"[^"\n]*\"|'[^'\n]*' {
    REFUSE("Tungsten has no strings or characters");
    HINT("%s", unknown_name_advice("print"));
}
"$"{WORD}           {
    REFUSE("'%.40s' is a link() symbol, and these are not supported", yytext);
}
.                   report_stray_character(yyextra->kernel->diagnostics, HERE);

%%

void scan_source(Parser *parser) {
    yyscan_t scanner;
    yylex_init_extra(parser, &scanner);
    yy_scan_bytes(parser->source->text, (int)parser->source->size, scanner);
    yylex(scanner);
    yylex_destroy(scanner);
    parser->offset = parser->tokens->len ? token_at(parser, INT32_MAX)->end : 0;
    if (parser->kernel->recovers) add_closing_tokens(parser);
    add_token(parser, TOKEN_YYEOF, 0);
}

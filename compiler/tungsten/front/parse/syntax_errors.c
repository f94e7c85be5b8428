// Words for a syntax error, from what the grammar expected and the tokens around the spot.
#include "compiler/tungsten/front/parse/parser.h"

#include "compiler/tungsten/front/advice.h"
#include "compiler/tungsten/front/parse/grammar.tab.h"

enum { LONGEST_QUOTE = 40, TOKENS_SEARCHED = 6 };

static char *spelling(const Parser *parser, const Token *token) {
    const char *start = parser->source->text + token->start;
    glong characters = g_utf8_strlen(start, token->end - token->start);
    return g_strndup(start,
                     g_utf8_offset_to_pointer(start, MIN(characters, LONGEST_QUOTE)) - start);
}

static char *describe(const Parser *parser, const Token *token) {
    if (token->kind == TOKEN_YYEOF) return g_strdup("the end of the file");
    if (token->kind == TOKEN_PRAGMA_END) return g_strdup("the end of the line");
    g_autofree char *text = spelling(parser, token);
    return g_strdup_printf("'%s'", text);
}

static char *describe_expected(const Expectation *expected) {
    if (expected->statement && expected->closer) return g_strdup("a statement or '}'");
    if (expected->statement) return g_strdup("a statement");
    if (expected->expression) return g_strdup("an expression");
    if (expected->count > 0 && expected->count <= (int)G_N_ELEMENTS(expected->names)) {
        GString *text = g_string_new(expected->names[0]);
        for (int i = 1; i < expected->count; i++)
            g_string_append_printf(text, "%s%s", i + 1 < expected->count ? ", " : " or ",
                                   expected->names[i]);
        return g_string_free(text, false);
    }
    if (expected->semicolon) return g_strdup("';'");
    return expected->closer ? g_strdup_printf("'%c'", expected->closer) : NULL;
}

// Advice for a word of another language that is at or just before the error.
static const char *nearby_advice(const Parser *parser, int index) {
    for (int i = index; i >= 0 && i > index - TOKENS_SEARCHED; i--) {
        const Token *token = token_at(parser, i);
        if (i < index && (token->kind == ';' || token->kind == '{' || token->kind == '}')) break;
        g_autofree char *text = spelling(parser, token);
        const char *advice = foreign_advice(text);
        if (advice) return advice;
    }
    return NULL;
}

static bool is_spelled(const Token *token, const char *text) {
    return token->name && strcmp(token->name->text, text) == 0;
}

// For mistakes in a loop's head, a function's head, or a value.
static const char *advice_on_form(const Parser *parser, int index, const Expectation *expected) {
    const Token *token = token_at(parser, index), *before = token_at(parser, index - 1);
    const Token *opener = token->opener == NO_TOKEN ? NULL : token_at(parser, token->opener);
    if (is_spelled(before, "in")) return foreign_advice("for");
    if (token->kind == ',' && opener && opener->kind == '[' && expected->closer == ')')
        return "a range steps by 1; scale its index: 'i in [0, N / 2) a[2 * i] ...'";
    if (opener && token_at(parser, token->opener - 2)->kind == TOKEN_FUNCTION &&
        before->kind == TOKEN_NAME)
        return "each parameter has its type before it: 'function f(sp x, xp a[])'";
    if (before->kind == TOKEN_GIVES || token_at(parser, index - 2)->kind == TOKEN_GIVES)
        return "a result is one scalar; to give more, write to an array or record parameter";
    if (!expected->expression || expected->statement) return NULL;
    if (token->kind == TOKEN_SCALAR && token_at(parser, index + 1)->kind == '(')
        return "a cast is written '(sp)v'";
    if (token->kind == '+') return "Tungsten has no unary '+'";
    return token->kind == '{' ? "only a declaration takes a list of values" : NULL;
}

static const char *advice_for(const Parser *parser, int index, const Expectation *expected) {
    const Token *token = token_at(parser, index), *next = token_at(parser, index + 1);
    int before = index ? token_at(parser, index - 1)->kind : 0;
    bool in_expression = expected->closer == ')' || expected->closer == ']' || expected->semicolon;
    if (token->kind == TOKEN_ARROW && in_expression)
        return "'<-' assigns; to compare with a negative value, write '< -'";
    if (token->kind == '=' && in_expression)
        return "an assignment is a statement of its own; to compare, write '=='";
    if (token->kind == '-' && next->kind == '-') return foreign_advice("--");
    if (token->kind == TOKEN_CONST || token->kind == TOKEN_PARAM)
        return "the type comes first: 'xp const N = 4;'";
    if (token->kind == TOKEN_SUM) return "put a sum that is an operand in parentheses";
    if (token->kind == TOKEN_INFINITY) return "'∞' is only the upper bound of a range";
    if (token->kind == '*' && before == TOKEN_SCALAR)
        return "Tungsten has no pointers; an array parameter is written 'sp a[]'";
    if (token->kind == ',' && expected->closer == ']')
        return "each dimension has brackets of its own: 'a[i][j]'";
    if (token->kind == '(' && before == TOKEN_NAME &&
        token_at(parser, index - 2)->kind == TOKEN_SCALAR)
        return foreign_advice("void");
    const char *advice = advice_on_form(parser, index, expected);
    return advice ? advice : nearby_advice(parser, index);
}

static void note_opener(const Parser *parser, const Token *token) {
    if (token->opener == NO_TOKEN) return;
    const Token *opener = token_at(parser, token->opener);
    diag_note(parser->kernel->diagnostics, token_span(parser, opener), "to match this '%c'",
              opener->kind);
}

// The head of C's `for` holds semicolons, at which recovery would otherwise stop and stumble.
static void skip_parentheses(Parser *parser) {
    int opener = parser->next;
    const Token *token = NULL;
    do token = token_at(parser, parser->next++);
    while (token->kind != TOKEN_YYEOF && !(token->kind == ')' && token->opener == opener));
}

void report_syntax_error(Parser *parser, const Expectation *expected) {
    if (parser->abandoned || parser->kernel->recovers) return;
    Diagnostics *diagnostics = parser->kernel->diagnostics;
    int index = MIN(parser->next, (int)parser->tokens->len) - 1;
    const Token *token = token_at(parser, index), *before = token_at(parser, index - 1);
    Span span = token_span(parser, token);
    // Recovery from an earlier error may have skipped the `if` that this belongs to.
    if (token->kind == TOKEN_ELSE && diagnostics->errors) return;
    g_autofree char *found = describe(parser, token), *wanted = describe_expected(expected);
    bool starts_line = span_line(span) > span_line(token_span(parser, before));

    if (token->kind == TOKEN_FOREIGN) {
        diag_error(diagnostics, span, "Tungsten has no %s", found);
        if (token->name) skip_parentheses(parser);
    } else if (expected->semicolon && !expected->statement && starts_line) {
        diag_error(diagnostics, (Span){parser->source, before->end, before->end}, "expected ';'");
    } else if (wanted) {
        diag_error(diagnostics, span, "expected %s, found %s", wanted, found);
        if (expected->closer && (token->kind == TOKEN_YYEOF || !expected->expression))
            note_opener(parser, token);
    } else {
        diag_error(diagnostics, span, "unexpected %s", found);
    }
    const char *advice = advice_for(parser, index, expected);
    if (advice) diag_hint(diagnostics, "%s", advice);
    if (diagnostics->errors > MAX_MESSAGES) parser->abandoned = true;
}

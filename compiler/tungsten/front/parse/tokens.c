// The token stream: brackets are paired as tokens arrive, and words are told apart as they leave.
#include "compiler/tungsten/front/parse/parser.h"

#include "compiler/tungsten/front/parse/grammar.tab.h"

Name *intern(Kernel *kernel, const char *text) {
    Name *name = g_hash_table_lookup(kernel->names, text);
    if (name) return name;
    name = ARENA_NEW(kernel->arena, Name, 1);
    char *copy = arena_strdup(kernel->arena, text);
    name->text = copy;
    g_hash_table_insert(kernel->names, copy, name);
    return name;
}

static const struct {
    const char *text;
    int token;
} keywords[] = {
    {"bitcast", TOKEN_BITCAST},   {"const", TOKEN_CONST},
    {"dispatch", TOKEN_DISPATCH}, {"else", TOKEN_ELSE},
    {"fifo", TOKEN_FIFO},         {"filter", TOKEN_FILTER},
    {"for", TOKEN_FOREIGN},       {"forever", TOKEN_FOREVER},
    {"function", TOKEN_FUNCTION}, {"if", TOKEN_IF},
    {"import", TOKEN_IMPORT},     {"in", TOKEN_IN},
    {"inline", TOKEN_INLINE},     {"iterator", TOKEN_ITERATOR},
    {"let", TOKEN_LET},           {"parallel", TOKEN_PARALLEL},
    {"param", TOKEN_PARAM},       {"reset", TOKEN_RESET},
    {"return", TOKEN_RETURN},     {"socket", TOKEN_SOCKET},
    {"stream", TOKEN_STREAM},     {"struct", TOKEN_STRUCT},
    {"typedef", TOKEN_TYPEDEF},   {"union", TOKEN_UNION},
    {"while", TOKEN_WHILE},       {"x", TOKEN_SHIFT_ARITHMETIC},
};

const char *keyword_at(size_t index) {
    for (size_t i = 0; i < G_N_ELEMENTS(keywords); i++) {
        bool is_word =
            keywords[i].token != TOKEN_FOREIGN && keywords[i].token != TOKEN_SHIFT_ARITHMETIC;
        if (is_word && !index--) return keywords[i].text;
    }
    return NULL;
}

void add_keywords(Kernel *kernel) {
    for (size_t i = 0; i < G_N_ELEMENTS(keywords); i++)
        intern(kernel, keywords[i].text)->keyword = keywords[i].token;
    for (int i = 0; i < SCALAR_TYPE_COUNT; i++)
        intern(kernel, scalar_info[i].name)->keyword = TOKEN_SCALAR;
}

static void pair_brackets(Parser *parser, const Token *token) {
    Token *opener = parser->opener == NO_TOKEN ? NULL : token_at(parser, parser->opener);
    int kind = token->kind;
    if (opener && opener->kind == '[' && (kind == ',' || kind == ')')) opener->opens_range = true;
    if (kind == '(' || kind == '[' || kind == '{') {
        parser->opener = (int32_t)parser->tokens->len - 1;
        if (++parser->brackets > MAX_NESTING) abandon_too_deep(parser, token_span(parser, token));
    } else if (opener && (kind == ')' || kind == ']' || kind == '}')) {
        parser->opener = opener->opener;
        parser->brackets--;
    }
}

Token *add_token(Parser *parser, int kind, uint32_t length) {
    Token added = {.kind = (int16_t)kind,
                   .scalar = UNSET,
                   .opener = parser->opener,
                   .start = parser->offset - length,
                   .end = parser->offset};
    g_array_append_val(parser->tokens, added);
    pair_brackets(parser, &added);
    if (++parser->kernel->token_count > MAX_TOKENS && !parser->abandoned) {
        diag_error(parser->kernel->diagnostics, token_span(parser, &added),
                   "the kernel is longer than the limit of %d tokens", MAX_TOKENS);
        parser->abandoned = true;
    }
    return token_at(parser, INT32_MAX);
}

void add_word(Parser *parser, const char *text, uint32_t length) {
    Token *token = add_token(parser, TOKEN_NAME, length);
    token->name = intern(parser->kernel, text);
    if (length > MAX_NAME_BYTES)
        diag_error(parser->kernel->diagnostics, token_span(parser, token),
                   "this name is longer than the limit of %d bytes", MAX_NAME_BYTES);
    ScalarType scalar = SCALAR_XP;
    if (token->name->keyword == TOKEN_SCALAR && scalar_from_name(text, &scalar))
        token->scalar = (int8_t)scalar;
}

// Recovery from an error stops at a ';' or a block, and may have skipped a '}' on its way there.
void add_closing_tokens(Parser *parser) {
    parser->offset = parser->source->size;
    for (const char *kind = ";{}"; *kind; kind++) add_token(parser, *kind, 0);
    for (int open = parser->brackets + 1; open > 0; open--) {
        add_token(parser, '}', 0);
        add_token(parser, ';', 0);
    }
}

static int kind_at(const Parser *parser, int index) {
    return index < 0 ? ';' : token_at(parser, index)->kind;
}

// Whether the token at `index`, which is not settled yet, is the `in` of `i in [a, b)`.
static bool is_membership(const Parser *parser, int index) {
    const Token *token = token_at(parser, index);
    return token->name && token->name->keyword == TOKEN_IN &&
           token_at(parser, index + 1)->opens_range;
}

static bool ends_operand(const Parser *parser, int index) {
    int kind = kind_at(parser, index);
    if (kind != ')') return kind == TOKEN_NAME || kind == TOKEN_NUMBER || kind == ']';
    int inside = kind_at(parser, index - 1);
    bool ends_cast = inside == TOKEN_SCALAR || inside == TOKEN_TYPE_NAME;
    return !ends_cast && kind_at(parser, token_at(parser, index)->opener) == '(';
}

static bool is_keyword_here(const Parser *parser, int index) {
    const Token *word = token_at(parser, index), *next = token_at(parser, index + 1);
    int before = kind_at(parser, index - 1);
    bool word_follows = next->kind == TOKEN_NAME && !is_membership(parser, index + 1);
    if (before == '.' || before == TOKEN_FOR_ALL) return false;
    switch (word->name->keyword) {
    case TOKEN_IN: return before == TOKEN_NAME && is_membership(parser, index);
    case TOKEN_SHIFT_ARITHMETIC:
        return next->kind == TOKEN_SHIFT_RIGHT && next->start == word->end &&
               ends_operand(parser, index - 1);
    case TOKEN_BITCAST:
    case TOKEN_FOREIGN: return next->kind == '(';
    case TOKEN_DISPATCH: return before == TOKEN_FOREVER;
    case TOKEN_PARALLEL: return next->kind == '{';
    case TOKEN_FOREVER: return before != TOKEN_SCALAR && (next->kind == '{' || word_follows);
    case TOKEN_PARAM:
    case TOKEN_SOCKET:
    case TOKEN_FIFO: return word_follows;
    case TOKEN_FILTER:
    case TOKEN_IMPORT:
    case TOKEN_INLINE:
    case TOKEN_ITERATOR:
    case TOKEN_LET:
    case TOKEN_RESET:
    case TOKEN_STREAM: return word_follows && before != TOKEN_SCALAR && before != ',';
    default: return word->name->keyword != 0;
    }
}

// Only a cast needs to know a typedef from a variable: `(t) - 1`.
static bool is_cast_type(const Parser *parser, int index) {
    int caller = kind_at(parser, index - 2);
    return token_at(parser, index)->name->names_type && kind_at(parser, index - 1) == '(' &&
           kind_at(parser, index + 1) == ')' && caller != TOKEN_NAME && caller != TOKEN_IF &&
           caller != TOKEN_WHILE;
}

const Token *next_token(Parser *parser) {
    int index = parser->next++;
    Token *token = token_at(parser, index);
    if (token->kind == TOKEN_PRAGMA || token->kind == TOKEN_PRAGMA_END)
        parser->in_pragma = token->kind == TOKEN_PRAGMA;
    if (token->kind != TOKEN_NAME || parser->in_pragma) return token;
    if (token->name->keyword && is_keyword_here(parser, index))
        token->kind = (int16_t)token->name->keyword;
    else if (is_cast_type(parser, index))
        token->kind = TOKEN_TYPE_NAME;
    if (token->kind == TOKEN_SHIFT_ARITHMETIC) token->end = token_at(parser, parser->next++)->end;
    return token;
}

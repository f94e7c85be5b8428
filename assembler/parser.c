// Drives the grammar, knows Yeti's words, and explains syntax errors.
#include "assembler/grammar.tab.h"

#define YYSTYPE YETI_STYPE
#define YYLTYPE YETI_LTYPE
#include "assembler/lexer.lex.h"

static const struct Keyword {
    const char *text;
    int token, code;
} keywords[] = {
    {"param", TOKEN_DECLARER, STATEMENT_PARAM},
    {"message", TOKEN_DECLARER, STATEMENT_MESSAGE},
    {"vector", TOKEN_DECLARER, STATEMENT_VECTOR},
    {"recv", TOKEN_DECLARER, STATEMENT_RECV},
    {"send", TOKEN_DECLARER, STATEMENT_SEND},
    {"iqueue", TOKEN_QUEUE_DECLARER, STATEMENT_IQUEUE},
    {"oqueue", TOKEN_QUEUE_DECLARER, STATEMENT_OQUEUE},
    {"filter", TOKEN_DECLARER, STATEMENT_FILTER},
    {"fifo", TOKEN_DECLARER, STATEMENT_FIFO},
    {"task", TOKEN_BLOCK, STATEMENT_TASK},
    {"handler", TOKEN_BLOCK, STATEMENT_HANDLER},
    {"origin", TOKEN_ORIGIN, STATEMENT_ORIGIN},
    {"independent", TOKEN_INDEPENDENT, STATEMENT_INDEPENDENT},
    {"record", TOKEN_RECORD, STATEMENT_RECORD},
    {"variable", TOKEN_VARIABLE, STATEMENT_VARIABLE},
    {"local", TOKEN_LOCAL, STATEMENT_DATA},
    {"routing", TOKEN_PREFIX, MARK_ROUTING},
    {"statement", TOKEN_PREFIX, MARK_STATEMENT},
};

enum { CODE_BITS = 8 };

const char *statement_keyword(StatementKind kind) {
    for (size_t i = 0; kind != STATEMENT_DATA && i < G_N_ELEMENTS(keywords); i++)
        if (keywords[i].code == (int)kind) return keywords[i].text;
    return kind == STATEMENT_DATA ? "data" : kind == STATEMENT_LABEL ? "label" : "member";
}

static void add_word(GHashTable *words, const char *text, int token, int code) {
    g_hash_table_insert(words, (char *)text, GINT_TO_POINTER(token << CODE_BITS | code));
}

static GHashTable *new_word_table(void) {
    GHashTable *words = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < G_N_ELEMENTS(keywords); i++)
        add_word(words, keywords[i].text, keywords[i].token, keywords[i].code);
    for (int i = 0; i < SCALAR_TYPE_COUNT; i++) add_word(words, scalar_info[i].name, TOKEN_TYPE, i);
    for (int i = 0; i < OPCODE_COUNT; i++)
        add_word(words, opcode_info[i].mnemonic, TOKEN_MNEMONIC, i);
    return words;
}

int scan_word(YetiParser *parser, const char *text, YetiNode **node) {
    *node = new_node(parser, NODE_LITERAL, parser->current, NULL, NULL);
    if (parse_register(text, &(*node)->literal)) return TOKEN_REGISTER;
    (*node)->kind = NODE_NAME;
    void *spelling = NULL, *word = NULL;
    if (!g_hash_table_lookup_extended(parser->words, text, &spelling, &word)) {
        (*node)->name = arena_strdup(parser->arena, text);
        return TOKEN_NAME;
    }
    (*node)->name = spelling;
    (*node)->code = GPOINTER_TO_INT(word) & ((1 << CODE_BITS) - 1);
    return GPOINTER_TO_INT(word) >> CODE_BITS;
}

uint32_t line_near(const Source *source, uint32_t offset, uint32_t earlier) {
    const uint32_t *starts = (const uint32_t *)source->line_starts->data;
    uint32_t line = earlier + 1;
    if (line < source->line_starts->len && starts[line - 1] <= offset && offset < starts[line])
        return line;
    return span_line((Span){source, offset, offset});
}

void scan_annotation(YetiParser *parser) {
    uint32_t start = parser->current.start;
    parser->annotated_line = line_near(parser->source, start, parser->annotated_line);
    parser->program->annotations[parser->annotated_line] = start + strlen("//@");
}

YetiNode *new_node(YetiParser *parser, YetiNodeKind kind, Span span, const YetiNode *name,
                   YetiNode *children) {
    YetiNode *node = ARENA_NEW(parser->arena, YetiNode, 1);
    *node = (YetiNode){kind, .span = span, .name = name ? name->name : NULL, .children = children};
    return node;
}

YetiNode *new_operation(YetiParser *parser, int code, Span span, YetiNode *first,
                        YetiNode *second) {
    YetiNode *node = new_node(parser, NODE_OPERATION, span, NULL, first);
    node->code = code;
    first->next = second;
    return node;
}

YetiNodeList nodes_append(YetiNodeList nodes, YetiNode *node) {
    if (nodes.last) nodes.last->next = node;
    return (YetiNodeList){nodes.first ? nodes.first : node, node};
}

Statement *add_statement(YetiParser *parser, Statement statement) {
    Statement *added = arena_copy(parser->arena, &statement, sizeof statement);
    *parser->tail = added;
    parser->tail = &added->next;
    if (added->kind != STATEMENT_INSTRUCTION) {
        *parser->declarations_tail = added;
        parser->declarations_tail = &added->next_declaration;
    }
    return added;
}

void skip_statement(YetiParser *parser, Span span) {
    char *text =
        arena_strndup(parser->arena, span.source->text + span.start, span.end - span.start);
    parser->lost_a_brace |= strpbrk(text, "{}") != NULL;
    for (char *end = text + strlen(text); text < end; text += strlen(text) + 1) {
        text[strspn(text, NAME_CHARACTERS)] = '\0';
        g_hash_table_add(parser->program->skipped_words, text);
    }
}

static char *span_text(Span span) {
    enum { LONGEST = 40 };
    return g_utf8_make_valid(span.source->text + span.start, MIN(span.end - span.start, LONGEST));
}

YetiNode *register_as_name(YetiParser *parser, const YetiNode *node) {
    g_autofree char *text = span_text(node->span);
    return new_node(parser, NODE_NAME, node->span,
                    &(YetiNode){.name = arena_strdup(parser->arena, text)}, NULL);
}

// Instructions that are known by name alone, from traces, or from the earlier compiler's listings.
bool is_unsupported_vendor_word(const char *word) {
    return g_regex_match_simple(
        "^(compact|tensor|xr|DPR\\d|lda|ld(d|s0|s1)ds|(addc|subc)(16|32)|"
        "(dep|extr|(add|sub)s[su])16|imul11|movri|addsp|ld64|fs?sqr[hse]|(fdp|fstdpa)[he]|"
        "fscaleh|(fnorm|fun)[hs]|(fmac|fms)[he]s|faddhs|sts[01]wds|ldxds|ldsr|jmpt|[io]qflush|"
        "q(empty|full|depth|avail))$",
        word, 0, 0);
}

void report_vendor_word(Diagnostics *diagnostics, Span span, const char *word) {
    diag_error(diagnostics, span, "the vendor's '%s' is not supported", word);
    diag_note(diagnostics, NO_SPAN, "what it does is not public, so it could not be run rightly");
}

static bool reports_vendor_word(YetiParser *parser, Span span) {
    g_autofree char *word = span.source ? span_text(span) : NULL;
    if (!word || !is_unsupported_vendor_word(word)) return false;
    report_vendor_word(parser->diagnostics, span, word);
    return true;
}

// The grammar takes an unknown word at the start of a statement for a label.
static void report_unknown_word(YetiParser *parser) {
    g_autofree char *word = span_text(parser->previous);
    diag_error(parser->diagnostics, parser->previous, "'%s' is not an instruction or a declaration",
               word);
    Suggestion suggestion = {.wanted = word};
    g_autofree const char **known = (const char **)g_hash_table_get_keys_as_array(parser->words, 0);
    for (int i = 0; known[i]; i++) suggestion_offer(&suggestion, known[i]);
    diag_suggest(parser->diagnostics, &suggestion);
    if (!suggestion.best)
        diag_hint(parser->diagnostics, "'tungsten isa WORD' finds instructions by name or meaning");
}

// What may come next as a person would say it, without all that could lengthen an expression.
static char *describe(const char *const *expected) {
    bool name = g_strv_contains(expected, "a name");
    if (g_strv_contains(expected, "a value")) return g_strdup("a value");
    if (name && g_strv_contains(expected, "'!'"))
        return g_strdup(g_strv_contains(expected, "'}'") ? "a statement or '}'" : "a statement");
    if (name) return g_strdup("a name");
    if (g_strv_contains(expected, "an instruction")) return g_strdup("an instruction");

    GString *text = g_string_new(NULL);
    bool in_expression = g_strv_contains(expected, "'*'");
    for (const char *const *at = expected; *at; at++) {
        bool is_mark = **at == '\'' && strchr(in_expression ? ";,=:)]}" : ";,=:?()[]{}", (*at)[1]);
        if (is_mark || (**at == 'a' && !text->len))
            g_string_append_printf(text, "%s%s", text->len ? " or " : "", *at);
    }
    return g_string_free(text, false);
}

void yeti_syntax_error(YetiParser *parser, const char *const *expected) {
    Span found = parser->current, previous = parser->previous;
    if (reports_vendor_word(parser, previous) || reports_vendor_word(parser, found)) return;
    if (g_strcmp0(expected[0], "':'") == 0 && !expected[1]) {
        report_unknown_word(parser);
        return;
    }
    g_autofree char *wanted = describe(expected), *text = span_text(found);
    bool new_line = previous.source && span_line(previous) < span_line(found);
    if (new_line && g_strv_contains(expected, "';'") && !g_strv_contains(expected, "a register"))
        diag_error(parser->diagnostics, (Span){previous.source, previous.end, previous.end},
                   "expected ';' at the end of the statement");
    else if (!*text)
        diag_error(parser->diagnostics, previous, "expected %s, but the file ends here", wanted);
    else
        diag_error(parser->diagnostics, found, "expected %s, not '%s'", wanted, text);
    if (strcmp(wanted, "a name") == 0 && parse_register(text, &(YetiValue){0}))
        diag_hint(parser->diagnostics, "'%s' is a register; as a name, write it `%s`", text, text);
}

bool parse_yeti(const Source *source, Arena *arena, YetiProgram *program,
                Diagnostics *diagnostics) {
    g_autoptr(GHashTable) words = new_word_table();
    YetiParser parser = {
        source,        arena, diagnostics, program, &program->statements, &program->declarations,
        .words = words};
    *program =
        (YetiProgram){.annotations = ARENA_NEW(arena, uint32_t, source->line_starts->len + 1),
                      .skipped_words = arena_table(arena, g_str_hash, g_str_equal)};
    yyscan_t scanner = NULL;
    yeti_lex_init_extra(&parser, &scanner);
    yeti__scan_bytes(source->text, (int)source->size, scanner); // flex writes in its buffer
    bool parsed = yeti_parse(scanner, &parser) == 0;
    yeti_lex_destroy(scanner);
    return parsed && diagnostics->errors <= MAX_MESSAGES && !parser.lost_a_brace;
}

#include "runtime/rows/rows.h"

#include "lib/base/source.h"

#include <string.h>

enum { MAX_ROWS = 100000 };

static bool is_setting(const char *word) {
    size_t length = strcspn(word, "=");
    return length && word[length] && strcspn(word, " \t:#$;") > length - 1;
}

static bool is_label(const char *word) { return *word && !strpbrk(word, "=/ \t"); }

// Comments may hold anything.
static bool is_plain(Span line, Diagnostics *diagnostics) {
    const char *text = line.source->text;
    for (const char *at = text + line.start; at < text + line.end && *at != '#';
         at = g_utf8_next_char(at)) {
        if (!lookalike_name(g_utf8_get_char(at))) continue;
        report_stray_character(diagnostics, (Span){line.source, at - text, at - text});
        return false;
    }
    return true;
}

static bool add_word(TestRow *row, char *word, Span line, Diagnostics *diagnostics) {
    if (!is_setting(word) && !is_label(word))
        return diag_error(diagnostics, line, "'%s' is neither a label nor KEY=VALUE", word);
    if (!is_setting(word) && row->settings->len) {
        diag_error(diagnostics, line, "the label '%s' comes after a setting", word);
        diag_hint(diagnostics, "quote a value that holds spaces, and put none after '='");
        return false;
    }
    g_ptr_array_add(is_setting(word) ? row->settings : row->labels, word);
    return true;
}

static Span line_span(const Source *source, int line) {
    uint32_t start = g_array_index(source->line_starts, uint32_t, line - 1);
    return (Span){source, start, start + strcspn(source->text + start, "\n")};
}

static bool holds_row(Span line) {
    const char *text = line.source->text + line.start;
    return !strchr("#\n", text[strspn(text, " \t\f\v")]);
}

bool row_parse(Arena *arena, const Source *source, int line, TestRow *row,
               Diagnostics *diagnostics) {
    Span span = line_span(source, line);
    *row = (TestRow){.line = line, .labels = arena_list(arena), .settings = arena_list(arena)};
    if (!holds_row(span)) return diag_error(diagnostics, span, "there is no row here");
    if (!is_plain(span, diagnostics)) return false;
    g_autofree char *text = g_strndup(source->text + span.start, span.end - span.start);
    g_auto(GStrv) words = NULL;
    if (!g_shell_parse_argv(g_strstrip(g_strdelimit(text, "\t", ' ')), NULL, &words, NULL))
        return diag_error(diagnostics, span, "a quotation or a backslash is left open");
    for (char **word = words; *word; word++)
        if (!add_word(row, arena_strdup(arena, *word), span, diagnostics)) return false;
    return true;
}

GArray *rows_parse(Arena *arena, const Source *source, Diagnostics *diagnostics) {
    GArray *rows = arena_array(arena, sizeof(TestRow));
    bool sound = true;
    for (int line = 1; line <= (int)source->line_starts->len; line++) {
        Span span = line_span(source, line);
        if (!holds_row(span)) continue;
        if (rows->len == MAX_ROWS) {
            diag_error(diagnostics, span, "there are more rows than the limit of %d", MAX_ROWS);
            return NULL;
        }
        TestRow row;
        sound &= row_parse(arena, source, line, &row, diagnostics);
        row.number = (int)rows->len + 1;
        g_array_append_val(rows, row);
    }
    if (!rows->len) sound = diag_error(diagnostics, NO_SPAN, "%s has no rows", source->path);
    return sound ? rows : NULL;
}

static const char *matching_label(const TestRow *row, GPatternSpec *pattern) {
    for (guint i = 0; i < row->labels->len; i++)
        if (g_pattern_match_string(pattern, row->labels->pdata[i])) return row->labels->pdata[i];
    return NULL;
}

static bool is_number(const char *word) { return word[strspn(word, "0123456789")] == 0; }

// Returns how many rows the word names.
static int choose(Arena *arena, GArray *rows, const char *word) {
    g_autoptr(GPatternSpec) pattern = g_pattern_spec_new(word);
    TestRow *first = (TestRow *)rows->data, *end = first + rows->len;
    int labelled = 0, chosen = 0;
    uint64_t wanted = is_number(word) ? g_ascii_strtoull(word, NULL, 10) : 0;
    for (TestRow *row = first; row < end; row++) labelled += matching_label(row, pattern) != NULL;
    for (TestRow *row = first; row < end; row++) {
        const char *label = matching_label(row, pattern);
        bool numbered = g_str_equal(word, "*") || (!labelled && (uint64_t)row->number == wanted);
        if (!label && !numbered) continue;
        const char *number = arena_printf(arena, "%d", row->number);
        chosen++;
        row->test = label ? label : number;
        row->name = labelled == 1 && g_strcmp0(label, word) == 0 ? label : number;
    }
    return chosen;
}

static bool refuse_word(const GArray *rows, const char *word, Diagnostics *diagnostics) {
    diag_error(diagnostics, NO_SPAN, "TEST=%s: none of the %u rows of test.rc has that %s", word,
               rows->len, is_number(word) ? "number" : "label");
    Suggestion suggestion = {.wanted = word};
    for (guint i = 0; i < rows->len; i++) {
        const GPtrArray *labels = g_array_index(rows, TestRow, i).labels;
        for (guint j = 0; j < labels->len; j++) suggestion_offer(&suggestion, labels->pdata[j]);
    }
    diag_suggest(diagnostics, &suggestion);
    return false;
}

// A label that is a number could otherwise give two rows one folder.
static void separate_folders(Arena *arena, GArray *rows) {
    int chosen = 0;
    TestRow *first = (TestRow *)rows->data, *end = first + rows->len;
    for (TestRow *row = first; row < end; row++) chosen += row->name != NULL;
    for (TestRow *row = first; row < end && chosen > 1; row++)
        if (row->name && is_number(row->name)) row->name = arena_printf(arena, "%d", row->number);
}

bool rows_choose(Arena *arena, GArray *rows, const char *selection, bool optional,
                 Diagnostics *diagnostics) {
    if (selection && !g_utf8_validate(selection, -1, NULL))
        return diag_error(diagnostics, NO_SPAN, "the value of TEST is not UTF-8 text");
    bool everything = !selection || !selection[strspn(selection, " \t")];
    g_auto(GStrv) words = g_strsplit_set(everything ? "*" : selection, " \t", -1);
    for (char **word = words; *word; word++)
        if (**word && !choose(arena, rows, *word) && !optional)
            return refuse_word(rows, *word, diagnostics);
    separate_folders(arena, rows);
    return true;
}

#include "lib/base/diagnostics.h"

#include <stdio.h>
#include <string.h>

enum { CONTEXT_BYTES = 100, TAB_STOP = 4 };

uint32_t span_line(Span span) {
    const GArray *starts = span.source->line_starts;
    uint32_t low = 0, high = starts->len;
    while (high - low > 1) {
        uint32_t middle = (low + high) / 2;
        *(g_array_index(starts, uint32_t, middle) <= span.start ? &low : &high) = middle;
    }
    return low + 1;
}

typedef struct Message {
    size_t start;
    guint first_part;
    bool is_error;
    char *key; // its place and its format string, by which a repeat is known
} Message;

static void message_clear(void *message) { g_free(((Message *)message)->key); }

static void part_clear(void *part) {
    g_free(((MessagePart *)part)->path);
    g_free(((MessagePart *)part)->wording);
}

static void add_part(Diagnostics *diagnostics, MessagePart part) {
    part.path = g_strdup(part.path);
    part.wording = g_strdup(part.wording);
    g_array_append_val(diagnostics->parts, part);
}

Diagnostics *diagnostics_new(void) {
    Diagnostics *diagnostics = g_new0(Diagnostics, 1);
    diagnostics->parts = g_array_new(false, false, sizeof(MessagePart));
    g_array_set_clear_func(diagnostics->parts, part_clear);
    diagnostics->messages = g_array_new(false, false, sizeof(Message));
    g_array_set_clear_func(diagnostics->messages, message_clear);
    diagnostics->text = g_string_new(NULL);
    return diagnostics;
}

void diagnostics_free(Diagnostics *diagnostics) {
    if (!diagnostics) return;
    g_string_free(diagnostics->text, true);
    g_array_unref(diagnostics->parts);
    g_array_unref(diagnostics->messages);
    g_free(diagnostics);
}

void diagnostics_flush(Diagnostics *diagnostics) {
    fflush(stdout);
    fputs(diagnostics->text->str, stderr);
    g_string_truncate(diagnostics->text, 0);
}

// Appends the character at `at` in a form that a terminal shows as text. Returns its width.
static size_t append_visible(GString *out, const char *at, const char *end, size_t column) {
    gunichar character = g_utf8_get_char_validated(at, end - at);
    if (character == '\t') {
        size_t width = TAB_STOP - column % TAB_STOP;
        g_string_append_printf(out, "%*s", (int)width, "");
        return width;
    }
    if (!g_unichar_validate(character) || g_unichar_iscntrl(character)) character = 0xfffd;
    g_string_append_unichar(out, character);
    return g_unichar_iszerowidth(character) ? 0 : 1 + g_unichar_iswide(character);
}

static const char *next_character(const char *at, const char *end) {
    const char *next = g_utf8_find_next_char(at, end);
    return next ? next : end;
}

// Quotes the span's first line, or the part of a very long one that is near the span.
static void append_excerpt(GString *out, Span span, uint32_t line, const char *line_start) {
    const char *text = span.source->text, *start = text + span.start, *stop = text + span.end;
    const char *from = start - MIN(start - line_start, CONTEXT_BYTES);
    const char *to = start + strcspn(start, "\n");
    if (from > line_start) from = next_character(from, start);
    if (to - start > CONTEXT_BYTES) to = next_character(start + CONTEXT_BYTES, to);

    g_autoptr(GString) marks = g_string_new(NULL);
    g_string_append_printf(out, "%5u | ", line);
    size_t column = 0, indent = 0;
    for (const char *at = from; at < to; at = next_character(at, to)) {
        size_t width = append_visible(out, at, to, column);
        column += width;
        if (at < start) indent = column;
        while (at >= start && at < stop && width--) g_string_append_c(marks, '~');
    }
    g_string_append_printf(out, "\n      | %*s^%s\n", (int)indent, "", marks->str + !!marks->len);
}

static void append_message(Diagnostics *diagnostics, Span span, Severity severity,
                           const char *format, va_list arguments) {
    static const char *const severities[] = {"error", "warning", "note", "hint"};
    if (diagnostics->muted) return;
    g_autofree char *wording = g_strdup_vprintf(format, arguments);
    add_part(diagnostics, (MessagePart){severity, span.source ? span.source->path : NULL,
                                        span.start, span.end, wording});
    GString *out = diagnostics->text;
    uint32_t line = 0;
    const char *line_start = NULL;
    if (span.source) {
        span.start = MIN(span.start, span.source->size);
        line = span_line(span);
        line_start =
            span.source->text + g_array_index(span.source->line_starts, uint32_t, line - 1);
        glong column = g_utf8_strlen(line_start, span.source->text + span.start - line_start) + 1;
        g_string_append_printf(out, "%s:%u:%ld: ", span.source->path, line, column);
    }
    g_string_append_printf(out, "%s: %s\n", severities[severity], wording);
    if (span.source) append_excerpt(out, span, line, line_start);
}

#define APPEND_MESSAGE(span, severity)                                                             \
    do {                                                                                           \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        append_message(diagnostics, span, severity, format, arguments);                            \
        va_end(arguments);                                                                         \
    } while (0)

static void count_message(Diagnostics *diagnostics, bool is_error) {
    int *count = is_error ? &diagnostics->errors : &diagnostics->warnings;
    const char *plural = is_error ? "errors" : "warnings";
    diagnostics->muted = ++*count > MAX_MESSAGES;
    if (*count == MAX_MESSAGES + 1)
        g_string_append_printf(diagnostics->text, "note: further %s are not shown\n", plural);
}

static void start_message(Diagnostics *diagnostics, bool is_error, Span span, const char *format) {
    count_message(diagnostics, is_error);
    if (diagnostics->muted) return;
    Message message = {diagnostics->text->len, diagnostics->parts->len, is_error, NULL};
    if (span.source)
        message.key = g_strdup_printf("%s:%u:%s", span.source->path, span.start, format);
    g_array_append_val(diagnostics->messages, message);
}

void diagnostics_merge(Diagnostics *into, const Diagnostics *from, GHashTable *seen) {
    const Message *messages = (const Message *)from->messages->data;
    for (guint i = 0; i < from->messages->len; i++) {
        const Message *message = &messages[i];
        if (seen && message->key && g_hash_table_contains(seen, message->key)) continue;
        Message end = i + 1 < from->messages->len
                          ? message[1]
                          : (Message){from->text->len, .first_part = from->parts->len};
        count_message(into, message->is_error);
        if (into->muted) continue;
        Message copy = {into->text->len, into->parts->len, message->is_error,
                        g_strdup(message->key)};
        g_array_append_val(into->messages, copy);
        g_string_append_len(into->text, from->text->str + message->start,
                            (gssize)(end.start - message->start));
        for (guint part = message->first_part; part < end.first_part; part++)
            add_part(into, g_array_index(from->parts, MessagePart, part));
    }
    for (guint i = 0; seen && i < from->messages->len; i++)
        if (messages[i].key) g_hash_table_add(seen, messages[i].key);
}

bool diag_error(Diagnostics *diagnostics, Span span, const char *format, ...) {
    start_message(diagnostics, true, span, format);
    APPEND_MESSAGE(span, SEVERITY_ERROR);
    return false;
}

void diag_warning(Diagnostics *diagnostics, Span span, const char *format, ...) {
    start_message(diagnostics, false, span, format);
    APPEND_MESSAGE(span, SEVERITY_WARNING);
}

void diag_note(Diagnostics *diagnostics, Span span, const char *format, ...) {
    APPEND_MESSAGE(span, SEVERITY_NOTE);
}

void diag_hint(Diagnostics *diagnostics, const char *format, ...) {
    APPEND_MESSAGE(NO_SPAN, SEVERITY_HINT);
}

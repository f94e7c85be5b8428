// The lines of the function that is being written, and what they say of the source.
#include "compiler/tungsten/c/writer.h"

static void add_line(CWriter *writer, Span span, const char *text) {
    CLine line = {writer->body.depth, span, text};
    g_array_append_val(writer->body.lines, line);
}

void emit_line(CWriter *writer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    add_line(writer, writer->body.span, arena_strdup(writer->arena, text));
}

void emit_spanless_line(CWriter *writer, const char *text) { add_line(writer, NO_SPAN, text); }

void forget_names(CWriter *writer, guint scope) {
    CFunction *body = &writer->body;
    while (body->names->len > scope)
        g_hash_table_remove(body->visible,
                            g_ptr_array_steal_index(body->names, body->names->len - 1));
}

GArray *cut_lines(CWriter *writer, guint first) {
    GArray *lines = writer->body.lines, *cut = g_array_new(false, false, sizeof(CLine));
    if (first < lines->len)
        g_array_append_vals(cut, &g_array_index(lines, CLine, first), lines->len - first);
    g_array_set_size(lines, first);
    return cut;
}

void paste_lines(CWriter *writer, const GArray *lines, int indent) {
    for (guint i = 0; i < lines->len; i++) {
        CLine line = g_array_index(lines, CLine, i);
        line.depth += indent;
        g_array_append_val(writer->body.lines, line);
    }
}

static bool is_same_line(Span first, Span second) {
    return first.source == second.source && span_line(first) == span_line(second);
}

// How many whole statements from here on stand for one line of the source, and fit on one of C.
static guint lines_to_join(const CLine *first, guint left) {
    enum { WIDTH = 100 };
    size_t width = 4 * (size_t)first->depth;
    guint count = 1;
    int unclosed = 0;
    for (guint i = 0; first->span.source && i < left; i++) {
        const CLine *line = &first[i];
        bool closes = *line->text == '}';
        width += strlen(line->text) + 1;
        if (width > WIDTH || (closes && !unclosed) ||
            (line->span.source ? !is_same_line(line->span, first->span) : !closes))
            break;
        unclosed += g_str_has_suffix(line->text, "{") - closes;
        if (!unclosed) count = i + 1;
    }
    return count;
}

// A directive is written only where the C compiler's own count would go wrong.
void append_lines(GString *out, CWriter *writer, const GArray *lines) {
    enum { DEEPEST = 24 };
    const Source *source = NULL;
    uint32_t counted = 0;
    for (guint i = 0; i < lines->len; counted++) {
        const CLine *line = &g_array_index(lines, CLine, i);
        uint32_t number = line->span.source ? span_line(line->span) : counted;
        if (line->span.source && line->span.source != source) {
            source = line->span.source;
            g_string_append_printf(out, "#line %u %s\n", number,
                                   string_literal(writer, source->path));
        } else if (number == counted + 1) {
            g_string_append_c(out, '\n');
        } else if (number != counted) {
            g_string_append_printf(out, "#line %u\n", number);
        }
        counted = number;
        g_string_append_printf(out, "%*s", 4 * MIN(line->depth, DEEPEST), "");
        for (guint count = lines_to_join(line, lines->len - i); count--; line++, i++)
            g_string_append_printf(out, "%s%c", line->text, count ? ' ' : '\n');
    }
}

const char *fault_site(CWriter *writer, Span span) {
    if (is_same_line(span, writer->body.span)) return use_prelude(writer, "HERE");
    return string_literal(writer, TEXT("%s:%u", span.source->path, span_line(span)));
}

void refuse_in_c(CWriter *writer, Span span, const char *what) {
    bool is_called = span.source->is_standard && writer->call.source;
    Span blamed = is_called ? writer->call : span;
    if (!g_hash_table_add(writer->refused, blamed.source->text + blamed.start)) return;
    diag_error(writer->diagnostics, blamed,
               "emit=c cannot translate %s, which has no meaning off the machine", what);
    if (is_called) diag_note(writer->diagnostics, span, "the call comes to it here");
}

#include "runtime/host/lsp/positions.h"

#include <string.h>

// In UTF-16, of the character that starts with this byte; 0 for any other byte.
static int code_units(char byte) {
    return (uint8_t)byte >= 0xf0 ? 2 : ((uint8_t)byte & 0xc0) != 0x80;
}

Span whole_line(const Source *source, uint32_t line) {
    const uint32_t *starts = (const uint32_t *)source->line_starts->data;
    return (Span){source, starts[line - 1],
                  line < source->line_starts->len ? starts[line] - 1 : source->size};
}

uint32_t offset_from_position(const Source *source, const json_t *position) {
    double line = json_number_value(json_object_get(position, "line"));
    double column = json_number_value(json_object_get(position, "character"));
    if (line >= source->line_starts->len) return source->size;
    Span span = whole_line(source, (uint32_t)MAX(line, 0) + 1);
    uint32_t at = span.start;
    for (; at < span.end && (column > 0 || !code_units(source->text[at])); at++)
        column -= code_units(source->text[at]);
    return at;
}

json_t *position_to_json(const Source *source, uint32_t offset) {
    offset = MIN(offset, source->size);
    uint32_t line = span_line((Span){source, offset, offset});
    int column = 0;
    for (uint32_t at = whole_line(source, line).start; at < offset; at++)
        column += code_units(source->text[at]);
    return json_pack("{si si}", "line", (int)line - 1, "character", column);
}

json_t *range_to_json(Span span) {
    return json_pack("{so so}", "start", position_to_json(span.source, span.start), "end",
                     position_to_json(span.source, MAX(span.start, span.end)));
}

json_t *text_to_json(const char *text) {
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string(valid);
}

// Annotations: `//@file:line[function] < @caller:line`. Each distinct text is read once, so equal
// locations are one Location.
#include "assembler/assembly.h"

#include <string.h>

#define CALLER_MARK " < @"

// Reads `file:line` or `file:line[function]` from the right, since a path may hold anything.
static bool parse_place(Assembly *assembly, const char *text, size_t length, Location *location) {
    const char *end = text + length;
    const char *function = length && end[-1] == ']' ? memrchr(text, '[', length) : NULL;
    const char *colon = memrchr(text, ':', (function ? function : end) - text);
    if (!colon || colon == text || !g_ascii_isdigit(colon[1])) return false;
    char *stop = NULL;
    uint64_t line = g_ascii_strtoull(colon + 1, &stop, 10);
    if (stop != (function ? function : end) || line > UINT32_MAX) return false;
    if (colon[1] == '0' && stop > colon + 2) return false;
    Arena *arena = assembly->object->arena;
    *location = (Location){arena_strndup(arena, text, colon - text),
                           function ? arena_strndup(arena, function + 1, end - function - 2) : NULL,
                           .line = line};
    return true;
}

// `text` lives as long as the assembly. NULL if it is not an annotation.
static const Location *parse_chain(Assembly *assembly, const char *text, int depth) {
    const Location *known = g_hash_table_lookup(assembly->annotations, text);
    if (known || depth > MAX_INLINE_DEPTH) return known;
    Location location;
    const char *mark = strstr(text, CALLER_MARK);
    if (!parse_place(assembly, text, mark ? (size_t)(mark - text) : strlen(text), &location))
        return NULL;
    if (mark && !(location.caller = parse_chain(assembly, mark + strlen(CALLER_MARK), depth + 1)))
        return NULL;
    Location *fresh = arena_copy(assembly->object->arena, &location, sizeof location);
    g_hash_table_insert(assembly->annotations, (char *)text, fresh);
    return fresh;
}

static int chain_length(const Location *location) {
    int length = 0;
    for (; location; location = location->caller) length++;
    return length;
}

static const Location *annotated_location(Assembly *assembly, uint32_t start) {
    const char *text = assembly->source->text + start;
    size_t length = strcspn(text, "\n");
    const Location *location =
        parse_chain(assembly, g_strchomp(arena_strndup(assembly->scratch, text, length)), 0);
    if (location && chain_length(location) <= MAX_INLINE_DEPTH) return location;
    diag_warning(assembly->diagnostics, (Span){assembly->source, start, start + length},
                 "this is not 'file:line', followed by at most %d of ' < @file:line'",
                 MAX_INLINE_DEPTH - 1);
    return NULL;
}

// The source's own line, under a name that an annotation could hold.
static const Location *own_location(Assembly *assembly, uint32_t line) {
    g_autofree char *path = g_utf8_make_valid(assembly->source->path, -1);
    g_strdelimit(path, "\n\r", '?');
    for (char *mark = path; (mark = strstr(mark, CALLER_MARK));) *mark = '?';
    return parse_chain(assembly, arena_printf(assembly->scratch, "%s:%u", *path ? path : "?", line),
                       0);
}

const Location *statement_location(Assembly *assembly, const Statement *statement) {
    uint32_t line = line_near(assembly->source, statement->span.end, assembly->last_line);
    if (line != assembly->last_line) {
        uint32_t start = assembly->program.annotations[line];
        const Location *location = start ? annotated_location(assembly, start) : NULL;
        assembly->last_location = location ? location : own_location(assembly, line);
        assembly->last_line = line;
    }
    return assembly->last_location;
}

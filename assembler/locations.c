// Annotations: `//@file:line[function] < @caller:line`. Equal locations are one Location.
#include "assembler/assembly.h"

#include <string.h>

#define CALLER_MARK " < @"

guint location_hash(const void *location) {
    const Location *place = location;
    return g_str_hash(place->file) + g_str_hash(place->function ?: "") + place->line * 0x9e3779b1 +
           g_direct_hash(place->caller);
}

gboolean locations_equal(const void *first, const void *second) {
    const Location *a = first, *b = second;
    return a->line == b->line && a->caller == b->caller && g_str_equal(a->file, b->file) &&
           g_strcmp0(a->function, b->function) == 0;
}

static const Location *keep_location(YetiAssembly *assembly, Location location) {
    Location *kept = g_hash_table_lookup(assembly->locations, &location);
    if (kept) return kept;
    location.file = keep_string(assembly, location.file);
    location.function = keep_string(assembly, location.function);
    kept = arena_copy(assembly->object->arena, &location, sizeof location);
    g_hash_table_add(assembly->locations, kept);
    return kept;
}

// Cuts up `file:line` or `file:line[function]`, from the right, since a path may hold anything.
static bool parse_place(char *text, Location *location) {
    char *function = g_str_has_suffix(text, "]") ? strrchr(text, '[') : NULL;
    if (function) {
        *function++ = '\0';
        function[strlen(function) - 1] = '\0';
    }
    char *colon = strrchr(text, ':');
    guint64 line = 0;
    if (!colon || colon == text || (colon[1] == '0' && colon[2]) ||
        !g_ascii_string_to_unsigned(colon + 1, 10, 0, UINT32_MAX, &line, NULL))
        return false;
    *colon = '\0';
    *location = (Location){text, function, .line = line};
    return true;
}

// Cuts up `text`. NULL if it is not an annotation.
static const Location *parse_chain(YetiAssembly *assembly, char *text, int depth) {
    char *mark = strstr(text, CALLER_MARK);
    if (mark) *mark = '\0';
    Location location;
    if (depth > MAX_INLINE_DEPTH || !parse_place(text, &location)) return NULL;
    if (mark && !(location.caller = parse_chain(assembly, mark + strlen(CALLER_MARK), depth + 1)))
        return NULL;
    return keep_location(assembly, location);
}

static const Location *annotated_location(YetiAssembly *assembly, uint32_t start) {
    const char *text = assembly->source->text + start;
    size_t length = strcspn(text, "\n");
    g_autofree char *copy = g_strchomp(g_strndup(text, length));
    const Location *location = parse_chain(assembly, copy, 1);
    if (location) return location;
    diag_warning(assembly->diagnostics, (Span){assembly->source, start, start + length},
                 "this is not 'file:line', followed by at most %d of ' < @file:line'",
                 MAX_INLINE_DEPTH - 1);
    return NULL;
}

// The source's own line, under a name that an annotation could hold.
static const Location *own_location(YetiAssembly *assembly, uint32_t line) {
    g_autofree char *path = g_utf8_make_valid(assembly->source->path, -1);
    g_strdelimit(path, "\n\r", '?');
    for (char *mark = path; (mark = strstr(mark, CALLER_MARK));) *mark = '?';
    return keep_location(assembly, (Location){*path ? path : "?", .line = line});
}

const Location *statement_location(YetiAssembly *assembly, const Statement *statement) {
    uint32_t line = line_near(assembly->source, statement->span.end, assembly->last_line);
    if (line != assembly->last_line) {
        uint32_t start = assembly->program.annotations[line];
        const Location *location = start ? annotated_location(assembly, start) : NULL;
        assembly->last_location = location ? location : own_location(assembly, line);
        assembly->last_line = line;
    }
    return assembly->last_location;
}

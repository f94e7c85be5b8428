#include "lib/formats/probe.h"

#include "lib/base/files.h"

#include <string.h>

bool source_line_parse(Arena *arena, const char *text, SourceLine *parsed) {
    const char *colon = strrchr(text, ':');
    uint64_t line;
    if (!colon || colon == text ||
        !g_ascii_string_to_unsigned(colon + 1, 10, 1, UINT32_MAX, &line, NULL))
        return false;
    *parsed = (SourceLine){arena_strndup(arena, text, colon - text), line};
    return true;
}

bool source_has_name(const char *name, const char *path) {
    size_t before = strlen(path) - strlen(name);
    return (g_str_has_suffix(path, name) && (!before || path[before - 1] == '/')) ||
           same_file(path, name);
}

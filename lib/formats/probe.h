// How a recording asks the compiler to keep a variable readable, and finds what it has kept.
//
// The compiler's word `record=NAME@FILE:LINE` puts a probe instruction before that line. The object
// then has a DebugVariable called `NAME@` for each copy of it, whose scope is that instruction, and
// one with an empty scope, which gives the type even if no copy is left. `record=NAME` alone makes
// a symbol of a scalar at file level.
#pragma once

#include "lib/base/arena.h"

#include <stdbool.h>
#include <stdint.h>

#define PROBE_WORD "record="
#define PROBE_SUFFIX "@"
enum { MAX_PROBES = 64 };

typedef struct SourceLine {
    const char *file;
    uint32_t line;
} SourceLine;

// False unless the text is FILE:LINE.
bool source_line_parse(Arena *arena, const char *text, SourceLine *parsed);

// Whether the user's `name` means the source at `path`: by its last parts, or by being that file.
bool source_has_name(const char *name, const char *path);

// The seeds that a test tries: the first N, or those from A to B, as a variable in the environment
// says N or A-B.
#pragma once

#include <glib.h>

typedef struct Seeds {
    int first, end;
} Seeds;

static inline Seeds seeds_from(const char *variable, int usual) {
    g_auto(GStrv) range = g_strsplit(g_getenv(variable) ?: "", "-", 2);
    if (!range[0]) return (Seeds){0, usual};
    int number = (int)g_ascii_strtoll(range[0], NULL, 10);
    Seeds seeds = range[1] ? (Seeds){number, (int)g_ascii_strtoll(range[1], NULL, 10) + 1}
                           : (Seeds){0, number};
    if (seeds.first >= seeds.end) g_error("%s names no seed", variable);
    return seeds;
}

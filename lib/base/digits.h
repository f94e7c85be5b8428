// Listings and maps are mostly short numbers, and printf would be most of the cost of writing them.
#pragma once

#include <glib.h>
#include <stdint.h>

// In base 10 or 16.
static inline void append_digits(GString *out, uint64_t number, unsigned base) {
    char digits[sizeof "18446744073709551615"], *first = digits + sizeof digits;
    do *--first = "0123456789abcdef"[number % base];
    while (number /= base);
    g_string_append_len(out, first, digits + sizeof digits - first);
}

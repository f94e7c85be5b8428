// Values of the scalar types as the host gives and shows them. Floats round to nearest, once.
#pragma once

#include "lib/machine/scalar.h"

#include <glib.h>
#include <stdint.h>

// How the host stores a number, in NumPy's terms.
typedef struct NumberFormat {
    char kind; // 'i', 'u' or 'f'
    int bytes;
} NumberFormat;

bool number_format_exists(NumberFormat format);
NumberFormat number_format_of(ScalarType type);
// Whether numbers in that format need no converting.
bool number_format_is_exactly(NumberFormat format, ScalarType type);

// The number may be unaligned.
double number_load(NumberFormat format, const void *number);

// Stores numbers as values of `type`, up to the first that does not fit: one out of the type's
// range, or a fraction for an integer. Returns how many it stored.
size_t values_convert(NumberFormat format, const void *numbers, size_t count, ScalarType type,
                      uint16_t *words);

// False if the text is not a number, or does not fit.
bool value_parse(const char *text, ScalarType type, uint16_t *words);

// Appends the shortest text that value_parse reads back as the same value.
void value_append(GString *out, ScalarType type, const uint16_t *words);
// Appends `count` values, with a space between each two.
void values_append(GString *out, ScalarType type, const uint16_t *words, size_t count);

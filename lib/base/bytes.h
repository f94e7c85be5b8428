// Writes binary data, in the forms that lib/base/cursor.h reads.
#pragma once

#include <glib.h>
#include <stdint.h>
#include <string.h>

// The low `size` bytes of a number, little-endian.
static inline void bytes_put(GByteArray *out, uint32_t value, int size) {
    uint32_t little = GUINT32_TO_LE(value);
    g_byte_array_append(out, (const uint8_t *)&little, size);
}

static inline void bytes_put_leb128(GByteArray *out, uint64_t value) {
    uint8_t bytes[10], *at = bytes;
    for (; value > 0x7f; value >>= 7) *at++ = value | 0x80;
    *at++ = value;
    g_byte_array_append(out, bytes, at - bytes);
}

// With its NUL.
static inline void bytes_put_string(GByteArray *out, const char *text) {
    g_byte_array_append(out, (const uint8_t *)text, strlen(text) + 1);
}

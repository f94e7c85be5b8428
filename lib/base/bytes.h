// Writes and reads binary data, little-endian.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

_Static_assert(G_BYTE_ORDER == G_LITTLE_ENDIAN, "files and simulated memory are little-endian");

// The low `size` bytes of a number.
static inline void bytes_put(GByteArray *out, uint32_t value, int size) {
    g_byte_array_append(out, (const uint8_t *)&value, size);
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

// Reads from the front. Past the end it gives zeros and remembers that it overran, so a reader need
// check only once.
typedef struct Cursor {
    const uint8_t *at;
    size_t left;
    bool overran;
} Cursor;

static inline Cursor cursor_on(GBytes *bytes) {
    return (Cursor){g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), false};
}

static inline bool cursor_at_end(const Cursor *cursor) { return !cursor->overran && !cursor->left; }

// Steps over `size` bytes and returns them, or NULL.
static inline const void *cursor_take(Cursor *cursor, size_t size) {
    if (size > cursor->left) *cursor = (Cursor){.overran = true};
    if (!cursor->at) return NULL;
    cursor->at += size;
    cursor->left -= size;
    return cursor->at - size;
}

static inline void cursor_copy(Cursor *cursor, void *to, size_t size) {
    const void *from = cursor_take(cursor, size);
    from ? memcpy(to, from, size) : memset(to, 0, size);
}

static inline uint32_t cursor_u32(Cursor *cursor) {
    uint32_t value;
    cursor_copy(cursor, &value, sizeof value);
    return value;
}

// Unsigned. A number of over ten bytes counts as an overrun.
static inline uint64_t cursor_leb128(Cursor *cursor) {
    uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
        const uint8_t *byte = cursor_take(cursor, 1);
        if (!byte) break;
        value |= (uint64_t)(*byte & 0x7f) << shift;
        if (!(*byte & 0x80)) return value;
    }
    *cursor = (Cursor){.overran = true};
    return 0;
}

#include "lib/formats/object_file.h"

#include <string.h>

Strings strings_new(void) {
    Strings strings = {g_byte_array_new(), g_hash_table_new(g_str_hash, g_str_equal)};
    bytes_put_string(strings.bytes, "");
    return strings;
}

void strings_clear(Strings *strings) {
    g_byte_array_unref(strings->bytes);
    g_hash_table_unref(strings->offsets);
}

uint32_t strings_add(Strings *strings, const char *text) {
    if (!text) return 0;
    uint32_t offset = GPOINTER_TO_UINT(g_hash_table_lookup(strings->offsets, text));
    if (offset) return offset;
    offset = strings->bytes->len;
    bytes_put_string(strings->bytes, text);
    g_hash_table_insert(strings->offsets, (char *)text, GUINT_TO_POINTER(offset));
    return offset;
}

void object_digest(const void *data, size_t size, uint8_t digest[OBJECT_DIGEST_BYTES]) {
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_MD5);
    g_checksum_update(checksum, data, (gssize)size);
    g_checksum_get_digest(checksum, digest, &(gsize){OBJECT_DIGEST_BYTES});
}

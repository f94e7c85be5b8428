#include "runtime/report/parts.h"

#include "lib/base/source.h"
#include "runtime/profile/sources.h"

#include <zlib.h>

json_t *report_text(const char *text) {
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string_nocheck(valid);
}

Catalog catalog_new(void) { return (Catalog){json_array(), json_object()}; }

json_int_t catalog_find(const Catalog *catalog, const char *key) {
    const json_t *index = json_object_get(catalog->indices, key);
    return index ? json_integer_value(index) : -1;
}

json_int_t catalog_add(Catalog *catalog, const char *key, json_t *value) {
    json_int_t index = (json_int_t)json_array_size(catalog->values);
    json_array_append_new(catalog->values, value);
    json_object_set_new_nocheck(catalog->indices, key, json_integer(index));
    return index;
}

json_t *catalog_finish(Catalog *catalog) {
    json_decref(catalog->indices);
    return catalog->values;
}

json_t *report_bytes(const uint8_t *bytes, size_t size) {
    enum { HURRIED_SIZE = 1 << 18 };
    uLongf packed_size = compressBound(size);
    g_autofree uint8_t *packed = LARGE_NEW(uint8_t, packed_size);
    int level = size > HURRIED_SIZE ? Z_BEST_SPEED : Z_DEFAULT_COMPRESSION;
    if (compress2(packed, &packed_size, bytes, size, level) != Z_OK) out_of_memory();
    headroom_require(3 * packed_size); // for two copies of its text
    g_autofree char *text = g_base64_encode(packed, packed_size);
    return json_string_nocheck(text);
}

json_t *report_numbers(const uint64_t *numbers, size_t count) {
    uint64_t all = 0;
    for (size_t i = 0; i < count; i++) all |= numbers[i];
    size_t width = all ? (g_bit_storage(all) + 7) / 8 : 0;
    g_autofree uint8_t *bytes = LARGE_NEW(uint8_t, width * count);
    for (size_t byte = 0; byte < width; byte++)
        for (size_t i = 0; i < count; i++) bytes[byte * count + i] = numbers[i] >> 8 * byte;
    return report_bytes(bytes, width * count);
}

json_t *report_cycles(const Layout *layout, uint64_t *plane) {
    size_t count = plane_size(layout);
    for (size_t i = 0; count > MOST_EXACT_PES && i < count; i++) {
        if (!(plane[i] >> ROUNDED_BITS)) continue;
        uint64_t unit = 1ULL << (g_bit_storage(plane[i]) - ROUNDED_BITS);
        plane[i] = (plane[i] + unit / 2) & -unit;
    }
    return report_numbers(plane, count);
}

// An image can name any file, so only kernels' sources are copied into a page that may be shared.
static json_t *file_text(Report *report, const char *path) {
    if (!g_str_has_suffix(path, ".w") && !g_str_has_suffix(path, ".yeti")) return json_null();
    g_autoptr(Source) source = source_as_painted(report->subject->image, path);
    if (!source || source->size > report->source_bytes_left) return json_null();
    report->source_bytes_left -= source->size;
    return report_text(source->text);
}

static json_int_t file_index(Report *report, const char *path) {
    json_int_t index = catalog_find(&report->files, path);
    if (index >= 0) return index;
    return catalog_add(
        &report->files, path,
        json_pack("{s:o, s:o}", "path", report_text(path), "text", file_text(report, path)));
}

json_int_t report_place(Report *report, const Location *location) {
    gsize known = GPOINTER_TO_SIZE(g_hash_table_lookup(report->located, location));
    if (known || !location) return (json_int_t)known - 1;
    g_autoptr(GString) key = g_string_new(NULL);
    location_append(key, location);
    json_int_t index = catalog_find(&report->places, key->str);
    if (index < 0) {
        json_int_t caller = report_place(report, location->caller);
        index = catalog_add(&report->places, key->str,
                            json_pack("[III]", file_index(report, location->file),
                                      (json_int_t)location->line, caller));
    }
    g_hash_table_insert(report->located, (gpointer)location, GSIZE_TO_POINTER(index + 1));
    return index;
}

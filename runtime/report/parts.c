#include "runtime/report/parts.h"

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

#include "runtime/report/parts.h"

json_t *report_text(const char *text) {
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string_nocheck(valid);
}

Pool pool_new(void) { return (Pool){json_array(), json_object()}; }

json_int_t pool_find(const Pool *pool, const char *key) {
    const json_t *index = json_object_get(pool->indices, key);
    return index ? json_integer_value(index) : -1;
}

json_int_t pool_add(Pool *pool, const char *key, json_t *value) {
    json_int_t index = (json_int_t)json_array_size(pool->values);
    json_array_append_new(pool->values, value);
    json_object_set_new_nocheck(pool->indices, key, json_integer(index));
    return index;
}

json_t *pool_finish(Pool *pool) {
    json_decref(pool->indices);
    return pool->values;
}

#include "compiler/paint/side_files.h"

#include <jansson.h>

void write_json_string(FILE *out, const char *text, size_t length) {
    g_autofree char *valid = g_utf8_make_valid(text, (gssize)length);
    json_t *string = json_string_nocheck(valid);
    json_dumpf(string, out, JSON_ENCODE_ANY);
    json_decref(string);
}

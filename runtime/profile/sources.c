#include "runtime/profile/sources.h"

#include "lib/base/source.h"

#include <string.h>

enum { LONGEST_LINE = 200 }; // characters

struct Sources {
    const Image *image;
    GHashTable *files; // paths to their Sources, or to NULL
};

Source *source_as_painted(const Image *image, const char *name) {
    g_autofree char *path = path_of_stored_name(name);
    g_autoptr(Diagnostics) ignored = diagnostics_new();
    g_autoptr(Source) source =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? source_load(path, NO_SPAN, ignored) : NULL;
    return source && image_matches_source(image, source) ? g_steal_pointer(&source) : NULL;
}

Sources *sources_new(const Image *image) {
    Sources *sources = g_new(Sources, 1);
    sources->image = image;
    sources->files =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)source_free);
    return sources;
}

void sources_free(Sources *sources) {
    if (sources) g_hash_table_unref(sources->files);
    g_free(sources);
}

static const Source *find_source(Sources *sources, const char *file) {
    void *source = NULL;
    if (g_hash_table_lookup_extended(sources->files, file, NULL, &source)) return source;
    source = source_as_painted(sources->image, file);
    g_hash_table_insert(sources->files, g_strdup(file), source);
    return source;
}

char *sources_line(Sources *sources, const char *file, uint32_t line) {
    const Source *source = find_source(sources, file);
    if (!source || !line || line > source->line_starts->len) return NULL;
    const char *at = source->text + g_array_index(source->line_starts, uint32_t, line - 1);
    if (!*at) return NULL;
    GString *text = g_string_new(NULL);
    for (int i = 0; *at && *at != '\n' && i < LONGEST_LINE; i++, at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        g_string_append_unichar(
            text, character != '\t' && g_unichar_iscntrl(character) ? 0xfffd : character);
    }
    return g_string_free(text, false);
}

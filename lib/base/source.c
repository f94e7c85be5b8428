#include "lib/base/source.h"

#include "lib/base/files.h"

#include <string.h>

static Source *normalise(const char *path, const char *text, size_t size) {
    if (size >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0) text += 3, size -= 3;
    Source *source = g_new0(Source, 1);
    source->path = g_strdup(path);
    source->text = g_malloc0(size + 2);
    source->line_starts = g_array_new(false, false, sizeof(uint32_t));
    g_array_append_val(source->line_starts, source->size);
    for (size_t i = 0; i < size; i++) {
        if (text[i] == '\r' && i + 1 < size && text[i + 1] == '\n') continue;
        bool ends_line = text[i] == '\n' || text[i] == '\r';
        source->text[source->size++] = (char)(ends_line ? '\n' : text[i]);
        if (ends_line) g_array_append_val(source->line_starts, source->size);
    }
    return source;
}

// Windows tools write UTF-16, with a byte-order mark or without. Either way, zero bytes show.
static const char *wide_encoding(const char *text, size_t size) {
    if (size < 4) return NULL;
    bool marked = memcmp(text, "\xff\xfe", 2) == 0 || memcmp(text, "\xfe\xff", 2) == 0;
    if ((!text[0] && !text[1] && text[3]) || (text[0] && !text[2] && !text[3])) return "UTF-32";
    return marked || (!text[0] != !text[1] && !text[2] != !text[3]) ? "UTF-16" : NULL;
}

Source *source_from_text(const char *path, const char *text, size_t size,
                         Diagnostics *diagnostics) {
    Source *source = normalise(path, text, size);
    const char *bad = NULL;
    if (g_utf8_validate_len(source->text, source->size, &bad)) return source;
    uint32_t at = bad - source->text;
    const char *encoding = wide_encoding(text, size) ?: *bad ? "Latin-1 or the like" : "binary";
    diag_error(diagnostics, (Span){source, at, at + 1},
               "byte 0x%02x is not UTF-8 text: the file seems to be %s", (uint8_t)*bad, encoding);
    diag_hint(diagnostics, "save the file as UTF-8");
    source_free(source);
    return NULL;
}

bool is_standard_path(const char *path) {
    g_autofree char *modules = data_path("modules"), *whole = canonical_path(path);
    g_autofree char *folder = g_path_get_dirname(whole);
    return g_str_equal(folder, modules);
}

#define STANDARD_FOLDER "<standard>/"

char *source_stored_name(const Source *source) {
    if (!source->is_standard) return g_utf8_make_valid(source->path, -1);
    g_autofree char *file = g_path_get_basename(source->path);
    return g_strconcat(STANDARD_FOLDER, file, NULL);
}

char *path_of_stored_name(const char *name) {
    if (!g_str_has_prefix(name, STANDARD_FOLDER)) return g_strdup(name);
    g_autofree char *modules = data_path("modules");
    return g_build_filename(modules, name + strlen(STANDARD_FOLDER), NULL);
}

Source *source_load(const char *path, Span wanted_at, Diagnostics *diagnostics) {
    g_autoptr(GBytes) bytes = file_read(path, MAX_SOURCE_BYTES, wanted_at, diagnostics);
    if (!bytes) return NULL;
    Source *source =
        source_from_text(path, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), diagnostics);
    if (source) source->is_standard = is_standard_path(path);
    return source;
}

Source *source_open(const char *path, GHashTable *unsaved, Span wanted_at,
                    Diagnostics *diagnostics) {
    g_autofree char *whole = unsaved ? canonical_path(path) : NULL;
    const Source *edited = unsaved ? g_hash_table_lookup(unsaved, whole) : NULL;
    if (!edited) return source_load(path, wanted_at, diagnostics);
    Source *source = normalise(path, edited->text, edited->size);
    source->is_standard = is_standard_path(path);
    return source;
}

void source_free(Source *source) {
    if (!source) return;
    g_array_unref(source->line_starts);
    g_free(source->text);
    g_free(source->path);
    g_free(source);
}

const char *lookalike_name(gunichar character) {
    switch (character) {
    case 0x00a0:
    case 0x2007:
    case 0x202f: return "a no-break space";
    case 0x00ad: return "a soft hyphen";
    case 0x200b ... 0x200f:
    case 0x2060: return "a zero-width space";
    case 0xfeff: return "a byte-order mark";
    case 0x2212: return "a typographic minus";
    case 0x2010 ... 0x2015: return "a typographic dash";
    case 0x2018 ... 0x201f: return "a typographic quote";
    case 0x00d7: return "a multiplication sign";
    default: return character > 0x7f && g_unichar_isspace(character) ? "a typographic space" : NULL;
    }
}

void report_stray_character(Diagnostics *diagnostics, Span span) {
    const char *at = span.source->text + span.start;
    gunichar character = g_utf8_get_char(at);
    int length = (int)(g_utf8_next_char(at) - at);
    span.end = span.start + length;
    const char *name = lookalike_name(character);
    if (name) {
        diag_error(diagnostics, span, "%s (U+%04X) is not allowed here", name, character);
        diag_hint(diagnostics, "retype it as plain ASCII");
    } else if (g_unichar_isprint(character)) {
        diag_error(diagnostics, span, "stray '%.*s'", length, at);
    } else {
        diag_error(diagnostics, span, "stray character U+%04X", character);
    }
}

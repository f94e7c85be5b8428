// Loads the text of any of our languages: valid UTF-8, LF line ends, no byte-order mark.
#pragma once

#include "lib/base/diagnostics.h"

enum { MAX_SOURCE_BYTES = 16 << 20 };

// Both report and return NULL when the text is too large or is not UTF-8. `wanted_at` is the
// import or include that names the file, or NO_SPAN.
Source *source_load(const char *path, Span wanted_at, Diagnostics *diagnostics);
Source *source_from_text(const char *path, const char *text, size_t size, Diagnostics *diagnostics);
// The same as source_load, but an editor's text comes before the file's. `unsaved` maps canonical
// paths to Sources, and may be NULL.
Source *source_open(const char *path, GHashTable *unsaved, Span wanted_at,
                    Diagnostics *diagnostics);
// Whether the file is in the folder of the standard modules.
bool is_standard_path(const char *path);
// What listings, objects and images call a file: its path, or `<standard>/NAME` for a standard
// module, so that they are the same wherever we are installed. And the path for such a name.
char *source_stored_name(const Source *source);
char *path_of_stored_name(const char *name);
void source_free(Source *source);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Source, source_free)

static inline bool is_source_path(const char *path) {
    return g_str_has_suffix(path, ".w") || g_str_has_suffix(path, ".yeti") ||
           g_str_has_suffix(path, ".paint");
}

// Names a character that word processors put in place of an ASCII one, as in "a no-break space".
// NULL for any other.
const char *lookalike_name(gunichar character);

// Reports the character at the start of `span` as out of place, by name if it is a lookalike.
void report_stray_character(Diagnostics *diagnostics, Span span);

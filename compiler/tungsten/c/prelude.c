// Copies those paragraphs of prelude.h that a kernel needs.
#include "compiler/tungsten/c/writer.h"

static const char *const prelude_lines[] = {
#include "compiler/tungsten/c/prelude.inc"
    NULL};

// The first is the prelude's own heading.
static GStrv paragraphs(void) {
    g_autofree char *text = g_strjoinv("\n", (char **)prelude_lines);
    return g_strsplit(strstr(text, "\n\n") + 2, "\n\n", 0);
}

// Adds what the pattern's group catches, each time that it matches.
static void collect(CWriter *writer, const GRegex *pattern, const char *text, GHashTable *names) {
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(pattern, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch(match, 1);
        if (name && *name) g_hash_table_add(names, arena_strdup(writer->arena, name));
    }
}

static GRegex *definition_pattern(void) {
    return g_regex_new("^(?|#define (\\w+)|typedef \\w+ (\\w+)|"
                       "(?:static|_Noreturn) [^(\\[;]*?(\\w+)[(\\[;])",
                       G_REGEX_MULTILINE, 0, NULL);
}

const char *use_prelude(CWriter *writer, const char *name) {
    g_hash_table_add(writer->needed, (char *)name);
    return name;
}

bool uses_prelude(const CWriter *writer, const char *name) {
    return g_hash_table_contains(writer->needed, name);
}

void reserve_prelude_names(CWriter *writer) {
    g_autoptr(GRegex) definition = definition_pattern();
    for (const char *const *line = prelude_lines; *line; line++)
        collect(writer, definition, *line, writer->global_names);
}

void append_prelude(GString *out, CWriter *writer) {
    g_autoptr(GRegex) definition = definition_pattern();
    g_autoptr(GRegex) word = g_regex_new("//.*|\"[^\"]*\"|->\\w+|(\\w+)", 0, 0, NULL);
    g_auto(GStrv) all = paragraphs();
    gssize start = (gssize)out->len;
    for (guint i = g_strv_length(all); i--;) {
        g_autoptr(GHashTable) defined = g_hash_table_new(g_str_hash, g_str_equal);
        collect(writer, definition, all[i], defined);
        g_autofree const char **names =
            (const char **)g_hash_table_get_keys_as_array(defined, NULL);
        const char **name = names;
        while (*name && !uses_prelude(writer, *name)) name++;
        if (!*name) continue;
        collect(writer, word, all[i], writer->needed);
        g_string_insert(out, start, TEXT("%s\n\n", all[i]));
    }
}

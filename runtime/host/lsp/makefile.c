#include "runtime/host/lsp/makefile.h"

#include <string.h>

// A variable may refer to itself, or double in length at each of many steps.
enum { MOST_REFERENCES = 1000, LONGEST_EXPANSION = 1 << 16 };

static bool expand(GString *out, GHashTable *variables, const char *text, int *references) {
    for (const char *at = text; *at; at++) {
        if (out->len > LONGEST_EXPANSION) return false;
        if (*at != '$' || *++at == '$') {
            g_string_append_c(out, *at);
            continue;
        }
        bool is_bracketed = *at == '(' || *at == '{';
        size_t length = is_bracketed ? strcspn(++at, ")}$: \t") : *at != '\0';
        if (!length || (is_bracketed && at[length] != ')' && at[length] != '}')) return false;
        g_autofree char *name = g_strndup(at, length);
        const MakeVariable *variable = g_hash_table_lookup(variables, name);
        if (variable && (!variable->value || ++*references > MOST_REFERENCES ||
                         !expand(out, variables, variable->value, references)))
            return false;
        at += length - !is_bracketed;
    }
    return true;
}

const char *makefile_expand(Arena *arena, GHashTable *variables, const char *text) {
    g_autoptr(GString) out = g_string_new(NULL);
    int references = 0;
    return text && expand(out, variables, text, &references)
               ? g_strstrip(arena_strdup(arena, out->str))
               : NULL;
}

// The value of `:=`, in a form that a second expansion leaves alone.
static const char *expand_now(Arena *arena, GHashTable *variables, const char *text) {
    const char *value = makefile_expand(arena, variables, text);
    if (!value) return NULL;
    g_auto(GStrv) parts = g_strsplit(value, "$", 0);
    return arena_own(arena, g_strjoinv("$$", parts), g_free);
}

// `flavour` is the first character of the operator.
static void assign(Arena *arena, GHashTable *variables, char flavour, MakeVariable new) {
    char *name =
        arena_strndup(arena, new.span.source->text + new.span.start, new.span.end - new.span.start);
    const MakeVariable *old = g_hash_table_lookup(variables, name);
    if (old && (old->is_fixed || flavour == '?')) return;
    if (flavour == ':') new.value = expand_now(arena, variables, new.value);
    if (flavour == '+' && old)
        new.value = old->value &&new.value &&strlen(old->value) < LONGEST_EXPANSION
                        ? arena_printf(arena, "%s %s", old->value, new.value)
                        : NULL;
    if (flavour == '!') new.value = NULL;
    g_hash_table_insert(variables, name, arena_copy(arena, &new, sizeof new));
}

void makefile_read(Arena *arena, const Source *source, GHashTable *variables) {
    enum { OPENER = 1, CLOSER, NAME, OPERATOR, VALUE };
    g_autoptr(GRegex) statement =
        g_regex_new("^ *+(?:(ifn?eq|ifn?def|define)[ \t(]|(endif|endef)\\b|"
                    "(?:export +|override +)?(\\w+)[ \t]*([?+!:]{0,2}=)([^#\n]*))",
                    G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    // Joining lines in place keeps every offset.
    g_autofree char *text = g_strdup(source->text);
    for (char *at = text; (at = strstr(at, "\\\n"));) at[0] = at[1] = ' ';
    g_autoptr(GMatchInfo) match = NULL;
    int conditionals = 0;
    for (g_regex_match(statement, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        int last_group = g_match_info_get_match_count(match) - 1, start = 0, end = 0;
        conditionals += (last_group == OPENER) - (last_group == CLOSER);
        if (last_group != VALUE) continue;
        g_match_info_fetch_pos(match, NAME, &start, &end);
        g_autofree char *spelling = g_match_info_fetch(match, OPERATOR);
        const char *value = arena_own(arena, g_match_info_fetch(match, VALUE), g_free);
        assign(arena, variables, spelling[0],
               (MakeVariable){conditionals ? NULL : value, {source, start, end}, false});
    }
}

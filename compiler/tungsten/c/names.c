// Names for the C: each is the source's own, unless C has another use for that.
#include "compiler/tungsten/c/writer.h"

// Keywords, the macros that compilers and the file's headers define, and what its functions use.
// Other functions of the C library may be hidden without harm.
static const char reserved[] =
    "^(auto|break|case|char|const|continue|default|do|double|else|enum|extern|float|for|goto|if|"
    "inline|int|long|register|restrict|return|short|signed|sizeof|static|struct|switch|typedef|"
    "union|unsigned|void|volatile|while|asm|typeof|typeof_unqual|alignas|alignof|bool|true|false|"
    "constexpr|nullptr|static_assert|thread_local|linux|unix|i386|stdin|stdout|stderr|errno|"
    "signgam|math_errhandling|va_list|(strtok|strerror|tmpnam|lgamma[fl]?)_r|u?int\\w*_t|"
    "(s?size|off|fpos|float|double|locale|wchar|ptrdiff)_t|(FP|M|FLT|DBL|SEEK)_[A-Z0-9_]+|"
    "[A-Z0-9]+_(MIN|MAX)|fmaf|resume|I)$";

static bool is_reserved(const char *name) {
    static GRegex *pattern;
    if (g_once_init_enter(&pattern)) g_once_init_leave(&pattern, g_regex_new(reserved, 0, 0, NULL));
    return g_regex_match(pattern, name, 0, NULL);
}

// Any header may define such a macro.
static bool looks_like_macro(const char *name) {
    return g_ascii_isupper(*name) && strlen(name) > 2 &&
           (strchr(name, '_') || !strpbrk(name, "abcdefghijklmnopqrstuvwxyz"));
}

// C compilers warn of a letter that has another, normal form.
static bool is_plain_letter(gunichar character) {
    char letter[8] = {0};
    g_unichar_to_utf8(character, letter);
    g_autofree char *normal = g_utf8_normalize(letter, -1, G_NORMALIZE_NFKC);
    return g_unichar_isalpha(character) && character <= 0xffff &&
           g_unichar_type(character) != G_UNICODE_MODIFIER_LETTER && g_str_equal(letter, normal);
}

// C takes letters such as ρ, but not primes or all other marks: those become their code, as
// `u2032`. A name that the front end made up holds a dot.
static const char *spelling_of(Arena *arena, const char *name) {
    g_autoptr(GString) text = g_string_new(NULL);
    for (const char *at = name; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (character < 0x80 && !g_ascii_isalnum(*at)) {
            if (*at != '.' || at[1]) g_string_append_c(text, '_');
        } else if (character < 0x80 || is_plain_letter(character)) {
            g_string_append_unichar(text, character);
        } else {
            g_string_append_printf(text, "%su%04x", text->len ? "_" : "", character);
        }
    }
    return arena_strdup(arena, text->str);
}

const char *default_prefix(Arena *arena, const Source *source) {
    g_autofree char *base = g_path_get_basename(source->path);
    if (g_str_has_suffix(base, ".w")) base[strlen(base) - strlen(".w")] = '\0';
    g_autofree char *valid = g_utf8_make_valid(base, -1);
    const char *stem = spelling_of(arena, valid);
    return !*stem || *stem == '_' || g_ascii_isdigit(*stem) ? arena_printf(arena, "k%s", stem)
                                                            : stem;
}

// The first of `stem`, `stem_2` and so on that is in neither set.
static char *first_free(CWriter *writer, const char *stem, GHashTable *one, GHashTable *other) {
    char *name = TEXT("%s%s", stem, is_reserved(stem) ? "_" : "");
    if (!g_hash_table_contains(one, name) && !g_hash_table_contains(other, name)) return name;
    enum { MOST_TRIES = 9 };
    for (guint number = 2;; number++) {
        if (number == MOST_TRIES) number += g_hash_table_size(one) + g_hash_table_size(other);
        name = TEXT("%s_%u", stem, number);
        if (!g_hash_table_contains(one, name) && !g_hash_table_contains(other, name) &&
            !is_reserved(name))
            return name;
    }
}

static const char *bare_stem(CWriter *writer, const char *wanted) {
    const char *stem = spelling_of(writer->arena, wanted);
    return *stem == '_' || looks_like_macro(stem) ? TEXT("v%s%s", *stem == '_' ? "" : "_", stem)
                                                  : stem;
}

const char *member_name(CWriter *writer, GHashTable *taken, const char *wanted) {
    char *name = first_free(writer, bare_stem(writer, wanted), taken, taken);
    g_hash_table_add(taken, name);
    return name;
}

const char *global_name(CWriter *writer, const char *wanted) {
    const char *stem = TEXT("%s_%s", writer->prefix, spelling_of(writer->arena, wanted));
    char *name = first_free(writer, stem, writer->global_names, writer->local_names);
    g_hash_table_add(writer->global_names, name);
    return name;
}

const char *local_name(CWriter *writer, const char *wanted) {
    char *name =
        first_free(writer, bare_stem(writer, wanted), writer->global_names, writer->body.visible);
    g_hash_table_add(writer->local_names, name);
    g_hash_table_add(writer->body.visible, name);
    g_ptr_array_add(writer->body.names, name);
    return name;
}

// A question mark could start a trigraph.
const char *string_literal(CWriter *writer, const char *text) {
    g_autofree char *escaped = g_strescape(text, NULL);
    g_autoptr(GString) literal = g_string_new(escaped);
    g_string_replace(literal, "?", "\\?", 0);
    return TEXT("\"%s\"", literal->str);
}

#include "runtime/host/lsp/globals.h"

#include "assembler/assembly.h"
#include "compiler/paint/paint.h"
#include "lib/base/files.h"
#include "lib/base/source.h"
#include "runtime/host/lsp/makefile.h"
#include "runtime/host/lsp/positions.h"
#include "runtime/rows/rows.h"

#include <inttypes.h>

const char *const globals_files[] = {"test.rc", "GNUmakefile", "makefile", "Makefile", NULL};

typedef struct GlobalsReader {
    Arena *arena;
    const char *folder;
    Globals *globals;
    GHashTable *variables; // of MakeVariable
    GPtrArray *row_names, *library_paths;
} GlobalsReader;

static const Source *open_beside(GlobalsReader *reader, const char *name) {
    g_autoptr(Diagnostics) unreported = diagnostics_new();
    g_autofree char *path = g_build_filename(reader->folder, name, NULL);
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR)) return NULL;
    Source *source = source_open(path, reader->globals->unsaved, NO_SPAN, unreported);
    return arena_own(reader->arena, source, (GDestroyNotify)source_free);
}

static Span find_key(Span line, const char *name) {
    const char *text = line.source->text;
    size_t length = strlen(name);
    for (uint32_t at = line.start; at + length < line.end; at++)
        if ((at == line.start || g_ascii_isspace(text[at - 1])) && text[at + length] == '=' &&
            strncmp(text + at, name, length) == 0)
            return (Span){line.source, at, at + length};
    return line;
}

static void read_row(GlobalsReader *reader) {
    g_autoptr(Diagnostics) unreported = diagnostics_new();
    const Source *source = open_beside(reader, globals_files[0]);
    const GArray *rows = source ? rows_parse(reader->arena, source, unreported) : NULL;
    if (!rows) return;
    reader->globals->row_count = (int)rows->len;
    const TestRow *row =
        &g_array_index(rows, TestRow, MIN(reader->globals->row, (int)rows->len - 1));
    for (guint i = 0; i < row->settings->len; i++) {
        const char *word = row->settings->pdata[i], *equals = strchr(word, '=');
        char *name = arena_strndup(reader->arena, word, equals - word);
        MakeVariable variable = {equals + 1, find_key(whole_line(source, row->line), name), true};
        if (g_hash_table_insert(reader->variables, name,
                                arena_copy(reader->arena, &variable, sizeof variable)))
            g_ptr_array_add(reader->row_names, name);
    }
}

// The shell's `$((...))` has C's operators, and so has a Yeti param, which is evaluated once it is
// used.
static const char *shell_arithmetic(Arena *arena, const char *value) {
    g_auto(GStrv) parts = g_strsplit(value, "$((", 0);
    g_autofree char *expression = g_strjoinv("((", parts);
    const char *text =
        arena_printf(arena, "param result = %s; xp data[1] = {result != 0};", expression);
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    g_autoptr(Source) source = source_from_text("", text, strlen(text), diagnostics);
    if (!source) return NULL;
    const YetiAssembly *assembly = assembly_run(arena, source, NULL, diagnostics);
    object_free(assembly->object);
    const Statement *result = assembly->program.statements;
    return diagnostics->errors || result->resolved.kind != VALUE_INTEGER
               ? NULL
               : arena_printf(arena, "%" PRId64, (int64_t)result->resolved.integer);
}

static void add_setting(GlobalsReader *reader, const char *name, const char *value, Span span) {
    if (value && strpbrk(value, "$`")) value = shell_arithmetic(reader->arena, value);
    Setting setting = {name, value && *value ? value : NULL, span};
    g_array_append_val(reader->globals->settings, setting);
}

static void add_variable(GlobalsReader *reader, const char *name) {
    const MakeVariable *variable = g_hash_table_lookup(reader->variables, name);
    add_setting(reader, name,
                variable ? makefile_expand(reader->arena, reader->variables, variable->value)
                         : NULL,
                variable ? variable->span : NO_SPAN);
}

static char **words_of(GlobalsReader *reader, const char *text) {
    return arena_own(reader->arena, g_strsplit_set(text, " \t", 0), (GDestroyNotify)g_strfreev);
}

// A row runs in a folder of its own, and a plain make in the project's.
static void add_library(GlobalsReader *reader, const char *path) {
    static const char *const working_folders[] = {"test-1", "."};
    for (size_t i = 0; i < G_N_ELEMENTS(working_folders); i++) {
        g_autofree char *whole =
            g_path_is_absolute(path)
                ? g_strdup(path)
                : g_build_filename(reader->folder, working_folders[i], path, NULL);
        char *folder = arena_own(reader->arena, canonical_path(whole), g_free);
        if (!g_file_test(folder, G_FILE_TEST_IS_DIR)) continue;
        g_ptr_array_add(reader->library_paths, folder);
        return;
    }
}

// Word by word, so that one which cannot be expanded costs no other.
static void read_paint_flags(GlobalsReader *reader) {
    const MakeVariable *flags = g_hash_table_lookup(reader->variables, "PAINTFLAGS")
                                    ?: g_hash_table_lookup(reader->variables, "PAINTOPTS");
    if (!flags || !flags->value) return;
    for (char **written = words_of(reader, flags->value); *written; written++) {
        const char *text = makefile_expand(reader->arena, reader->variables, *written);
        for (char **word = words_of(reader, text ?: *written); *word; word++) {
            if (g_str_has_prefix(*word, "lib=")) add_library(reader, *word + strlen("lib="));
            char *name = g_str_has_prefix(*word, "set=") ? *word + strlen("set=") : NULL;
            char *equals = name ? strchr(name, '=') : NULL;
            if (!equals) continue;
            *equals = '\0';
            add_setting(reader, name, equals + 1, flags->span);
        }
    }
}

// Without PAINTVARS to choose among them, all of the row's settings are taken.
static void read_settings(GlobalsReader *reader) {
    const Source *makefile = NULL;
    for (const char *const *name = globals_files + 1; *name && !makefile; name++)
        makefile = open_beside(reader, *name);
    MakeVariable top = {.value = ".."};
    g_hash_table_insert(reader->variables, "TOP", arena_copy(reader->arena, &top, sizeof top));
    if (makefile) makefile_read(reader->arena, makefile, reader->variables);
    read_paint_flags(reader);
    const char *chosen = makefile_expand(reader->arena, reader->variables, "$(PAINTVARS)");
    bool chooses = chosen && *chosen;
    reader->globals->is_complete = chooses || (!makefile && reader->globals->row_count);
    const char *const *names =
        chooses ? (const char *const *)words_of(reader, chosen) : list_strings(reader->row_names);
    for (; *names; names++)
        if (**names) add_variable(reader, *names);
}

Globals *globals_read(Arena *arena, const char *folder, int row, GHashTable *unsaved) {
    Globals *globals = ARENA_NEW(arena, Globals, 1);
    *globals = (Globals){arena_array(arena, sizeof(Setting)), .unsaved = unsaved, .row = row};
    GlobalsReader reader = {arena,
                            folder,
                            globals,
                            arena_table(arena, g_str_hash, g_str_equal),
                            arena_list(arena),
                            arena_list(arena)};
    read_row(&reader);
    read_settings(&reader);
    GPtrArray *words = arena_list(arena);
    for (guint i = 0; i < globals->settings->len; i++) {
        const Setting *setting = &g_array_index(globals->settings, Setting, i);
        if (setting->value)
            g_ptr_array_add(words, arena_printf(arena, "%s=%s", setting->name, setting->value));
    }
    globals->library_paths = list_strings(reader.library_paths);
    PaintOptions options = {list_strings(words), globals->library_paths, .threads = 1,
                            .unsaved = unsaved};
    globals->options = arena_copy(arena, &options, sizeof options);
    return globals;
}

const Setting *setting_named(const GArray *settings, const char *name) {
    for (guint i = settings->len; i--;)
        if (g_str_equal(g_array_index(settings, Setting, i).name, name))
            return &g_array_index(settings, Setting, i);
    return NULL;
}

// Settings are in capitals by custom, which is all that tells one from a misspelling.
bool globals_leave_open(const Globals *globals, const char *name) {
    return setting_named(globals->settings, name) ||
           (!globals->is_complete && !strpbrk(name, G_CSET_a_2_z));
}

// The listing: every source line with the address of its code, as JSON. It is streamed, because it
// grows with the fabric and because the vendor's form repeats a key.
#include "compiler/paint/outputs/outputs.h"
#include "lib/base/source.h"

#include <jansson.h>

void write_json_string(FILE *out, const char *text, size_t length) {
    g_autofree char *valid = g_utf8_make_valid(text, (gssize)length);
    json_t *string = json_string_nocheck(valid);
    json_dumpf(string, out, JSON_ENCODE_ANY);
    json_decref(string);
}

// For each file, a table of one more than the address of each line's first instruction.
static GHashTable *line_addresses(const Object *object) {
    GHashTable *files =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_hash_table_unref);
    for (uint32_t i = object ? object->code_count : 0; i--;) {
        for (const Location *at = object->locations[i]; at; at = at->caller) {
            if (!g_hash_table_contains(files, at->file))
                g_hash_table_insert(files, (char *)at->file, g_hash_table_new(NULL, NULL));
            g_hash_table_insert(g_hash_table_lookup(files, at->file), GUINT_TO_POINTER(at->line),
                                GUINT_TO_POINTER(object_address(object, i) + 1));
        }
    }
    return files;
}

static void write_rows(FILE *out, const char *text, GHashTable *addresses) {
    fputc('[', out);
    for (guint line = 1; *text; line++) {
        size_t length = strcspn(text, "\n");
        guint after = addresses
                          ? GPOINTER_TO_UINT(g_hash_table_lookup(addresses, GUINT_TO_POINTER(line)))
                          : 0;
        fprintf(out, "%s\n[%u, ", line > 1 ? "," : "", line);
        if (after)
            fprintf(out, "\"%04x\", ", after - 1);
        else
            fputs("\"-1\", ", out);
        write_json_string(out, text, length);
        fputc(']', out);
        text += length + (text[length] == '\n');
    }
    fputc(']', out);
}

static bool write_file_rows(FILE *out, const char *path, GHashTable *files,
                            Diagnostics *diagnostics) {
    g_autoptr(Source) source = source_load(path, NO_SPAN, diagnostics);
    if (!source) return false;
    g_autofree char *name = source_stored_name(source);
    write_rows(out, source->text, g_hash_table_lookup(files, name));
    return true;
}

// With its annotations made plain comments, an instruction's location is its own line of Yeti.
static void write_yeti_rows(FILE *out, const Unit *unit) {
    g_autoptr(GString) bare = g_string_new(unit->yeti->str);
    for (char *mark = bare->str; (mark = strstr(mark, "//@"));) mark[2] = ' ';
    g_autoptr(Diagnostics) unreported = diagnostics_new();
    g_autoptr(Object) object = unit_assemble(unit, bare, unreported);
    g_autoptr(GHashTable) files = line_addresses(object);
    bool has_code = object && object->code_count;
    write_rows(out, unit->yeti->str,
               has_code ? g_hash_table_lookup(files, object->locations[0]->file) : NULL);
}

static void write_parameters(FILE *out, const Unit *unit) {
    fputs(",\n\"parameters\": {", out);
    for (uint32_t i = 0; i < unit->setting_count; i++) {
        const char *value = unit->settings[i].value, *color = strstr(value, ".color=");
        json_t *number = json_loads(value, JSON_DECODE_ANY, NULL);
        fputs(i ? ", " : "", out);
        write_json_text(out, unit->settings[i].name);
        fputs(": [", out);
        if (color)
            fprintf(out, "{\"color\": %d, \"bus\": 0}",
                    (int)g_ascii_strtoll(strchr(color, '=') + 1, NULL, 10));
        else if (number)
            fputs(value, out);
        else
            write_json_text(out, value);
        fputc(']', out);
        json_decref(number);
    }
    fputc('}', out);
}

static void append_term(GString *command, const char *key, const char *value) {
    g_autofree char *quoted = g_shell_quote(value);
    g_string_append_printf(command, " %s%s", key, quoted);
}

// The command that would make the same unit.
static void write_command(FILE *out, const PaintOptions *options, const Unit *unit) {
    bool compiled = g_str_has_suffix(unit->code->path, ".w");
    g_autoptr(GString) command = g_string_new(compiled ? "carbide" : "yetias");
    g_auto(GStrv) settings = unit_setting_words(unit);
    append_term(command, "source=", unit->code->path);
    for (char **setting = settings; *setting; setting++) append_term(command, "set=", *setting);
    for (const char *const *path = options->library_paths; compiled && path && *path; path++)
        append_term(command, "libpath=", *path);
    for (const char *const *word = options->compiler_words; compiled && word && *word; word++)
        append_term(command, "", *word);
    fputs(",\n\"cmd\": ", out);
    write_json_text(out, command->str);
}

static bool write_unit(FILE *out, Painting *painting, guint index) {
    const Unit *unit = &g_array_index(painting->units, Unit, index);
    g_autoptr(GHashTable) files = line_addresses(image_kernel(painting->image, (int)index)->object);
    g_autofree char *key = unit_key(painting->units, index);
    fprintf(out, "\"%u\": {\"key\": ", index + 1);
    write_json_text(out, key);
    write_command(out, painting->options, unit);
    fputs(",\n\"fname\": ", out);
    write_json_text(out, unit->code->path);
    write_parameters(out, unit);
    fputs(",\n\"source\": [", out);
    bool written = write_file_rows(out, unit->code->path, files, painting->diagnostics);
    fputs(",\n", out);
    write_yeti_rows(out, unit);

    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    g_ptr_array_add(paths, (char *)unit->code->path);
    if (unit->overlay) g_ptr_array_add(paths, (char *)unit->overlay->path);
    g_ptr_array_extend(paths, unit->imports, NULL, NULL);
    for (guint i = 0; written && i < paths->len; i++) {
        fputs(i ? ",\n" : "],\n\"source_files\": {", out);
        write_json_text(out, paths->pdata[i]);
        fputs(": ", out);
        written = write_file_rows(out, paths->pdata[i], files, painting->diagnostics);
    }
    fputs("}},\n", out);
    return written;
}

static void write_unit_map(FILE *out, const Image *image) {
    const Layout *layout = &image->layout;
    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func(g_free); // by unit
    for (guint unit = 0; unit <= image->kernels->len; unit++)
        g_ptr_array_add(cells, unit ? g_strdup_printf(",[%u]", unit) : g_strdup(",[]"));
    g_autoptr(GString) column = g_string_new(NULL);
    fputs("\".map\": [", out);
    for (uint32_t x = 0; x < layout->width; x++) {
        if (x == 0 || layout->column_class[x] != layout->column_class[x - 1]) {
            g_string_truncate(column, 0);
            for (uint32_t y = 0; y < layout->height; y++)
                g_string_append(column, cells->pdata[layout_at(layout, x, y)->kernel + 1]);
        }
        fprintf(out, "%s\n[%s]", x ? "," : "", column->str + 1);
    }
    fputc(']', out);
}

static void write_sources(FILE *out, const GPtrArray *sources, const char *key) {
    for (guint i = 0; i < sources->len; i++) {
        const Source *source = sources->pdata[i];
        write_json_text(out, key ?: source->path);
        fputs(": ", out);
        write_rows(out, source->text, NULL);
        fputs(",\n", out);
    }
}

bool write_listing(FILE *out, Painting *painting) {
    fputs("{\n", out);
    write_sources(out, painting->setting_texts, "(null)");
    write_sources(out, painting->layout_files, NULL);
    for (guint i = 0; i < painting->units->len; i++)
        if (!write_unit(out, painting, i)) return false;
    write_unit_map(out, painting->image);
    fputs("\n}\n", out);
    return true;
}

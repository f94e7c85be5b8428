#include "lib/base/files.h"
#include "lib/formats/data_file.h"
#include "lib/formats/number_table.h"
#include "runtime/data/symbol_data.h"
#include "runtime/image/tools.h"
#include "runtime/machine/machine.h"

typedef enum Style { STYLE_TEXT, STYLE_DECIMAL, STYLE_VALUES, STYLE_NONE } Style;

static bool choose_style(const Arguments *arguments, Style *style) {
    static const char *const names[STYLE_NONE] = {"text", "decimal", "values"};
    int chosen = 0;
    *style = argument(arguments, "data") ? STYLE_NONE : STYLE_DECIMAL;
    for (Style named = 0; named < STYLE_NONE; named++)
        if (argument(arguments, names[named])) *style = named, chosen++;
    return chosen <= 1;
}

// The words of one turn of the fastest dimension that is more than a value.
static size_t line_words(const Selection *selection) {
    const SelectedLine *line = &selection->lines[0];
    size_t value_words = scalar_info[selection->type].words;
    for (int i = 0; i < line->entry->rank; i++)
        if (line->strides[i] == value_words && line->entry->dimensions[i].extent > 1)
            return value_words * line->entry->dimensions[i].extent;
    return value_words;
}

static void append_hex(GString *out, const uint16_t *words, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (i) g_string_append_c(out, ' ');
        for (int shift = 12; shift >= 0; shift -= 4)
            g_string_append_c(out, "0123456789abcdef"[words[i] >> shift & 15]);
    }
}

static void print_words(FILE *stream, const Selection *selection, const uint16_t *words,
                        Style style, char separator) {
    ScalarType type = style == STYLE_VALUES ? selection->type : SCALAR_U16;
    g_autoptr(GString) line = g_string_new(NULL);
    for (size_t done = 0, step = line_words(selection); done < selection->words; done += step) {
        size_t count = MIN(step, selection->words - done) / scalar_info[type].words;
        g_string_truncate(line, 0);
        if (style == STYLE_TEXT)
            append_hex(line, words + done, count);
        else
            values_append(line, type, words + done, count);
        g_strdelimit(line->str, " ", separator);
        fputs(g_string_append_c(line, '\n')->str, stream);
    }
}

static bool has_mapped_registers(const Selection *selection) {
    for (size_t i = 0; i < selection->line_count; i++)
        if (selection->lines[i].entry->address >= MAPPED_FIRST) return true;
    return false;
}

static uint16_t *fetch(Image *image, const Selection *selection, Diagnostics *diagnostics) {
    // Only the simulator knows what its registers hold.
    bool mapped = has_mapped_registers(selection);
    g_autoptr(Machine) machine = mapped ? machine_for_image(image, diagnostics) : NULL;
    if (mapped && !machine) return NULL;
    Memories memories = mapped ? machine_memories(image, machine) : image_memories(image);
    return symbol_fetch(&memories, selection, diagnostics);
}

static bool can_give(const Selection *selection, Style style, const char *path,
                     Diagnostics *diagnostics) {
    if (style == STYLE_NONE) return symbol_can_be_saved(selection, path, diagnostics);
    if (path && is_npy_path(path))
        return diag_error(diagnostics, NO_SPAN, "%s is named as an array, but a style gives text",
                          path);
    return (!path || check_data_extension(path, diagnostics)) &&
           (style != STYLE_VALUES || selection_has_values(selection, "'values'", diagnostics));
}

static bool give(const Selection *selection, const uint16_t *words, Style style, const char *path,
                 Diagnostics *diagnostics) {
    if (style == STYLE_NONE) return symbol_save(selection, NULL, words, path, diagnostics);
    Output output = {.stream = stdout};
    if (path && !output_open(&output, path, diagnostics)) return false;
    print_words(output.stream, selection, words, style, path ? table_separator(path) : ' ');
    return !path || output_commit(&output, diagnostics);
}

static ExitStatus run(const Arguments *arguments, Diagnostics *diagnostics) {
    Style style;
    if (!choose_style(arguments, &style))
        return command_line_error(diagnostics, "give only one of 'text', 'decimal' and 'values'");
    const char *path = argument(arguments, "image"), *map = argument(arguments, "map");
    const char *data = argument(arguments, "data"), *inputs[] = {path, map, NULL};
    if (!check_not_a_source(data, inputs, diagnostics)) return EXIT_BAD_INPUT;
    g_autoptr(Image) image = open_image(path, map, diagnostics);
    g_autoptr(Selection) selection = image ? select_symbol(image, arguments, diagnostics) : NULL;
    bool possible = selection && can_give(selection, style, data, diagnostics);
    g_autofree uint16_t *words = possible ? fetch(image, selection, diagnostics) : NULL;
    if (!words) {
        remove_stale_output(data, inputs);
        return EXIT_BAD_INPUT;
    }
    return give(selection, words, style, data, diagnostics) ? EXIT_DONE : EXIT_BAD_INPUT;
}

int main(int argc, char **argv) {
    const Term terms[] = {
        {"image", "FILE", "the image or core", .required = true},
        MAP_TERM,
        SYMBOL_TERM,
        ORDER_TERM,
        {"data", "FILE",
         "where to put it: raw words, a .npy array or text, as its name says, unless a style is "
         "given",
         .required = false},
        {.name = "text", .help = "style: words in hexadecimal"},
        {.name = "decimal", .help = "style: unsigned words; the default on standard output"},
        {.name = "values", .help = "style: numbers of the symbol's type"},
        {0},
    };
    Command command = {"miget", "Read a symbol out of an image or core.", terms, run};
    return command_main(&command, argc, argv);
}

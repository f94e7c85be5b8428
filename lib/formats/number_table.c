#include "lib/formats/number_table.h"

#include "lib/base/files.h"
#include "lib/base/source.h"

#include <string.h>

#define SPACE " \t\f\v"
enum { MAX_TABLE_BYTES = 1 << 30 };

struct NumberTable {
    Source *source;
    char *text;    // the source's, with a NUL after each cell
    GArray *cells; // where each starts
    size_t columns;
};

bool is_table_path(const char *path) {
    return has_extension(path, ".csv") || has_extension(path, ".tsv") ||
           has_extension(path, ".txt");
}

char table_separator(const char *path) {
    if (has_extension(path, ".csv")) return ',';
    return has_extension(path, ".tsv") ? '\t' : ' ';
}

void table_free(NumberTable *table) {
    if (!table) return;
    source_free(table->source);
    g_array_unref(table->cells);
    g_free(table->text);
    g_free(table);
}

static Span span_of(const NumberTable *table, const char *cell) {
    return (Span){table->source, cell - table->text, cell - table->text + strlen(cell)};
}

static bool refuse_cell(const NumberTable *table, const char *cell, Diagnostics *diagnostics) {
    if (!*cell) return diag_error(diagnostics, span_of(table, cell), "a number is missing here");
    diag_error(diagnostics, span_of(table, cell), "'%.40s' is not a number", cell);
    const char *lookalike = lookalike_name(g_utf8_get_char(cell));
    if (lookalike)
        diag_hint(diagnostics, "it starts with %s; retype it as plain ASCII", lookalike);
    else if (!table->cells->len)
        diag_hint(diagnostics, "if this is a heading, put '#' before it");
    if (strchr(cell, ',')) diag_hint(diagnostics, "write a number as 1234.5");
    return false;
}

// 0010 may be hexadecimal, as `miget text` writes it, and 000 the end of "1,000" or "1 000".
static bool is_padded(const char *cell) {
    const char *digits = cell + (*cell == '-');
    return digits[0] == '0' && g_ascii_isdigit(digits[1]);
}

static bool add_cell(NumberTable *table, char *cell, Diagnostics *diagnostics) {
    cell += strspn(cell, SPACE);
    size_t length = strlen(g_strchomp(cell));
    if (length >= 2 && cell[0] == '"' && cell[length - 1] == '"') cell[length - 1] = '\0', cell++;
    char *end;
    g_ascii_strtod(cell, &end);
    if (end == cell || *end) return refuse_cell(table, cell, diagnostics);
    if (is_padded(cell))
        return diag_error(diagnostics, span_of(table, cell),
                          "'%.40s' starts with a zero, so it may not be a whole decimal number",
                          cell);
    g_array_append_val(table->cells, (uint32_t){cell - table->text});
    return true;
}

// Where a comma may be a decimal one, it parts nothing, and its number is refused.
static const char *separators_of(const char *line) {
    if (strchr(line, ';')) return ";";
    return strchr(line, ',') && (!strchr(line, '\t') || strstr(line, ",\t")) ? "," : SPACE;
}

// What a spreadsheet writes for a formula that has failed is no comment.
static void cut_comment(char *line) {
    static const char *const errors[] = {"#N/A",  "#DIV/0!", "#NAME?", "#NULL!",
                                         "#NUM!", "#REF!",   "#VALUE!"};
    char *mark = strchrnul(line, '#');
    for (size_t i = 0; i < G_N_ELEMENTS(errors); i++)
        if (g_str_has_prefix(mark, errors[i])) return;
    *mark = '\0';
}

static bool add_row(NumberTable *table, char *line, Diagnostics *diagnostics) {
    cut_comment(line);
    line += strspn(line, SPACE);
    // Spreadsheets end rows with empty cells.
    size_t length = strlen(line), first = table->cells->len;
    while (length && strchr(SPACE ",;", line[length - 1])) length--;
    if (!length) return true;
    const char *separators = separators_of(g_strchomp(line));
    line[length] = '\0';
    Span row = span_of(table, line);
    for (char *rest = line, *cell; (cell = strsep(&rest, separators));)
        if ((*cell || *separators != ' ') && !add_cell(table, cell, diagnostics)) return false;
    size_t columns = table->cells->len - first;
    if (!first) table->columns = columns;
    return columns == table->columns ||
           diag_error(diagnostics, row, "this row has %zu numbers, but the first has %zu", columns,
                      table->columns);
}

NumberTable *table_read(const char *path, Diagnostics *diagnostics) {
    g_autoptr(GBytes) file = file_read(path, MAX_TABLE_BYTES, NO_SPAN, diagnostics);
    if (!file) return NULL;
    Source *source =
        source_from_text(path, g_bytes_get_data(file, NULL), g_bytes_get_size(file), diagnostics);
    if (!source) return NULL;
    g_autoptr(NumberTable) table = g_new(NumberTable, 1);
    *table = (NumberTable){source, g_strdup(source->text),
                           g_array_new(false, false, sizeof(uint32_t)), 0};
    for (char *rest = table->text, *line; (line = strsep(&rest, "\n"));)
        if (!add_row(table, line, diagnostics)) return NULL;
    if (table->columns) return g_steal_pointer(&table);
    diag_error(diagnostics, NO_SPAN, "%s holds no numbers", path);
    return NULL;
}

Shape table_shape(const NumberTable *table) {
    return (Shape){2, {table->cells->len / table->columns, table->columns}};
}

const char *table_cell(const NumberTable *table, size_t index) {
    return table->text + g_array_index(table->cells, uint32_t, index);
}

bool table_values(const NumberTable *table, ScalarType type, uint16_t *words,
                  Diagnostics *diagnostics) {
    for (size_t i = 0; i < table->cells->len; i++, words += scalar_info[type].words) {
        const char *cell = table_cell(table, i);
        if (!value_parse(cell, type, words))
            return diag_error(diagnostics, span_of(table, cell), "'%.40s' does not fit the type %s",
                              cell, scalar_info[type].name);
    }
    return true;
}

void table_append(FILE *stream, char separator, ScalarType type, size_t rows, size_t columns,
                  const uint16_t *words) {
    g_autoptr(GString) cell = g_string_new(NULL);
    for (size_t i = 1; i <= rows * columns; i++, words += scalar_info[type].words) {
        value_append(g_string_truncate(cell, 0), type, words);
        fputs(cell->str, stream);
        fputc(i % columns ? separator : '\n', stream);
    }
}

bool table_write(const char *path, ScalarType type, size_t rows, size_t columns,
                 const uint16_t *words, Diagnostics *diagnostics) {
    Output output;
    if (!output_open(&output, path, diagnostics)) return false;
    table_append(output.stream, table_separator(path), type, rows, columns, words);
    return output_commit(&output, diagnostics);
}

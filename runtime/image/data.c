#include "runtime/image/data.h"

#include "lib/table.h"

#include <string.h>

bool symbol_write_numbers(const Store *store, const Selection *selection, NumberFormat format,
                          const void *numbers, Diagnostics *diagnostics) {
    if (format_is_exactly(format, selection->type) && (uintptr_t)numbers % sizeof(uint16_t) == 0)
        return symbol_write(store, selection, numbers, diagnostics);
    g_autofree uint16_t *words = symbol_buffer(selection, diagnostics);
    if (!words) return false;
    size_t count = selection_values(selection);
    size_t fitted = values_convert(format, numbers, count, selection->type, words);
    if (fitted == count) return symbol_write(store, selection, words, diagnostics);
    return diag_error(diagnostics, NO_SPAN,
                      "%.15g, at index %zu, does not fit %s, whose type is %s",
                      number_load(format, (const char *)numbers + fitted * format.bytes), fitted,
                      selection->name, scalar_info[selection->type].name);
}

bool is_number_list(const char *text) {
    char *end;
    g_ascii_strtod(text, &end);
    return end != text && (!*end || strchr(", ", *end)) && !has_extension(text, ".bin") &&
           !is_npy_path(text) && !is_table_path(text);
}

bool symbol_write_list(const Store *store, const Selection *selection, const char *list,
                       Diagnostics *diagnostics) {
    if (!selection_has_values(selection, "a list", diagnostics)) return false;
    g_autofree char *stripped = g_strstrip(g_strdup(list));
    g_auto(GStrv) numbers = g_strsplit(stripped, strchr(list, ',') ? "," : " ", -1);
    size_t count = g_strv_length(numbers);
    const ScalarInfo *type = &scalar_info[selection->type];
    if (count != selection_values(selection)) {
        diag_error(diagnostics, NO_SPAN, "%s takes %zu values, but the list has %zu",
                   selection->name, selection_values(selection), count);
        selection_describe(selection, diagnostics);
        return false;
    }
    g_autofree uint16_t *words = g_new(uint16_t, selection->words);
    for (size_t i = 0; i < count; i++)
        if (!value_parse(g_strstrip(numbers[i]), selection->type, words + i * type->words))
            return diag_error(diagnostics, NO_SPAN, "'%s' does not fit %s, whose type is %s",
                              numbers[i], selection->name, type->name);
    return symbol_write(store, selection, words, diagnostics);
}

// Whether each axis of `coarse` is a run of the axes of `fine`.
static bool joins_axes(const Shape *coarse, const Shape *fine) {
    int next = 0;
    for (int axis = 0; axis < coarse->rank; axis++) {
        uint64_t extent = 1;
        while (extent < coarse->extents[axis] && next < fine->rank) extent *= fine->extents[next++];
        if (extent != coarse->extents[axis]) return false;
    }
    return next == fine->rank;
}

// Any other shape of the right size is more likely transposed than meant. So is a whole grid, in
// the map's order, which takes a PE's tile at a time.
static bool shape_suits(const Shape *given, const Selection *selection) {
    Shape own = selection_shape(selection), wanted = shape_squeezed(&own),
          got = shape_squeezed(given);
    if (got.rank == 1) return got.extents[0] == selection_values(selection);
    return joins_axes(&got, &wanted) && (got.rank == wanted.rank || selection->reordered);
}

static bool refuse_shape(const Shape *given, const Selection *selection, const char *path,
                         Diagnostics *diagnostics) {
    Shape wanted = selection_shape(selection);
    g_autofree char *got = shape_text(given), *own = shape_text(&wanted);
    return diag_error(diagnostics, NO_SPAN, "%s has shape %s, but %s has shape %s", path, got,
                      selection->name, own);
}

// As text, a symbol has a row for each turn of its fastest dimension.
static Shape shape_as_table(const Selection *selection) {
    Shape own = selection_shape(selection), shape = shape_squeezed(&own);
    size_t columns = shape.rank > 1 ? shape.extents[shape.rank - 1] : 1;
    return (Shape){2, {selection_values(selection) / MAX(columns, 1), columns}};
}

static bool load_table(const Store *store, const Selection *selection, const char *path,
                       Diagnostics *diagnostics) {
    g_autoptr(Table) table = table_read(path, diagnostics);
    if (!table || !selection_has_values(selection, path, diagnostics)) return false;
    Shape given = table_shape(table), own = shape_as_table(selection);
    bool is_own = given.extents[0] == own.extents[0] && given.extents[1] == own.extents[1];
    if (!is_own && !shape_suits(&given, selection))
        return refuse_shape(&given, selection, path, diagnostics);
    g_autofree uint16_t *words = symbol_buffer(selection, diagnostics);
    return words && table_values(table, selection->type, words, diagnostics) &&
           symbol_write(store, selection, words, diagnostics);
}

static bool load_array(const Store *store, const Selection *selection, NumberFormat format,
                       const Shape *shape, GBytes *numbers, const char *path,
                       Diagnostics *diagnostics) {
    if (!selection_has_values(selection, path, diagnostics)) return false;
    if (!shape_suits(shape, selection)) return refuse_shape(shape, selection, path, diagnostics);
    if (symbol_write_numbers(store, selection, format, g_bytes_get_data(numbers, NULL),
                             diagnostics))
        return true;
    diag_note(diagnostics, NO_SPAN, "while loading %s", path);
    return false;
}

bool symbol_load(const Store *store, const Selection *selection, const char *path,
                 Diagnostics *diagnostics) {
    if (is_table_path(path)) return load_table(store, selection, path, diagnostics);
    NumberFormat format;
    Shape shape;
    g_autoptr(GBytes) file = array_read(path, &format, &shape, diagnostics);
    if (!file) return false;
    if (shape.rank != RAW_RANK)
        return load_array(store, selection, format, &shape, file, path, diagnostics);
    size_t size = g_bytes_get_size(file), wanted = selection->words * sizeof(uint16_t);
    if (size == wanted)
        return symbol_write(store, selection, g_bytes_get_data(file, NULL), diagnostics);
    diag_error(diagnostics, NO_SPAN, "%s holds %zu bytes, but %s takes %zu", path, size,
               selection->name, wanted);
    selection_describe(selection, diagnostics);
    return false;
}

bool symbol_can_be_saved(const Selection *selection, const char *path, Diagnostics *diagnostics) {
    if (!is_npy_path(path) && !is_table_path(path)) return is_data_path(path, diagnostics);
    return selection_has_values(selection, path, diagnostics);
}

bool symbol_save(const Selection *selection, const uint16_t *words, const char *path,
                 Diagnostics *diagnostics) {
    if (is_table_path(path)) {
        Shape table = shape_as_table(selection);
        return table_write(path, selection->type, table.extents[0], table.extents[1], words,
                           diagnostics);
    }
    if (!is_npy_path(path))
        return file_write(path, words, selection->words * sizeof *words, diagnostics);
    Shape shape = selection_shape(selection);
    return array_write(path, format_of(selection->type), &shape, words, diagnostics);
}

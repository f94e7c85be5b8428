#include "runtime/image/data.h"

#include "lib/files.h"

#include <string.h>

// An ep and a u1 have fewer values than the format that holds them.
static bool needs_converting(NumberFormat format, const void *numbers, ScalarType type) {
    NumberFormat own = format_of(type);
    return format.kind != own.kind || format.bytes != own.bytes || type == SCALAR_EP ||
           type == SCALAR_U1 || (uintptr_t)numbers % sizeof(uint16_t);
}

bool symbol_write_numbers(const Store *store, const Selection *selection, NumberFormat format,
                          const void *numbers, Diagnostics *diagnostics) {
    if (!needs_converting(format, numbers, selection->type))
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
    return end != text && (!*end || strchr(", ", *end)) && !g_str_has_suffix(text, ".bin") &&
           !is_npy_path(text);
}

bool symbol_write_list(const Store *store, const Selection *selection, const char *list,
                       Diagnostics *diagnostics) {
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

static Shape squeezed(const Shape *shape) {
    Shape result = {0};
    for (int i = 0; i < shape->rank; i++)
        if (shape->extents[i] != 1) result.extents[result.rank++] = shape->extents[i];
    return result;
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
    Shape own = selection_shape(selection), wanted = squeezed(&own), got = squeezed(given);
    if (got.rank == 1) return got.extents[0] == selection_values(selection);
    return joins_axes(&got, &wanted) && (got.rank == wanted.rank || selection->reordered);
}

static bool load_array(const Store *store, const Selection *selection, NumberFormat format,
                       const Shape *shape, GBytes *numbers, const char *path,
                       Diagnostics *diagnostics) {
    if (!selection_has_values(selection, path, diagnostics)) return false;
    if (!shape_suits(shape, selection)) {
        Shape wanted = selection_shape(selection);
        g_autofree char *got = shape_text(shape), *own = shape_text(&wanted);
        return diag_error(diagnostics, NO_SPAN, "%s has shape %s, but %s has shape %s", path, got,
                          selection->name, own);
    }
    if (symbol_write_numbers(store, selection, format, g_bytes_get_data(numbers, NULL),
                             diagnostics))
        return true;
    diag_note(diagnostics, NO_SPAN, "while loading %s", path);
    return false;
}

bool symbol_load(const Store *store, const Selection *selection, const char *path,
                 Diagnostics *diagnostics) {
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

bool symbol_save(const Selection *selection, const uint16_t *words, const char *path,
                 Diagnostics *diagnostics) {
    if (!is_npy_path(path))
        return file_write(path, words, selection->words * sizeof *words, diagnostics);
    Shape shape = selection_shape(selection);
    return array_write(path, format_of(selection->type), &shape, words, diagnostics);
}

#include "runtime/data/symbol_data.h"

#include "lib/formats/data_file.h"
#include "lib/formats/number_list.h"
#include "lib/formats/number_table.h"

#include <string.h>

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

// Any other shape of the right size is more likely transposed than meant.
static bool shape_suits(const Shape *given, const Selection *selection) {
    Shape own = selection_shape(selection), wanted = shape_squeezed(&own),
          got = shape_squeezed(given);
    if (got.rank == 1) return got.extents[0] == selection_values(selection);
    return joins_axes(&got, &wanted) && (got.rank == wanted.rank || selection->reordered);
}

// As text, a symbol has a row for each turn of its fastest dimension.
static Shape shape_as_table(const Selection *selection) {
    Shape own = selection_shape(selection), shape = shape_squeezed(&own);
    size_t columns = shape.rank > 1 ? shape.extents[shape.rank - 1] : 1;
    return (Shape){2, {selection_values(selection) / MAX(columns, 1), columns}};
}

static Shape field_as_table(const Tiling *field) {
    size_t rows = field->shape.extents[0];
    return (Shape){2, {rows, field->words / scalar_info[field->type].words / rows}};
}

// NULL if the symbol makes none.
static Tiling *field_if_any(const Image *image, const Selection *selection) {
    g_autoptr(Diagnostics) ignored = diagnostics_new();
    return field_of_symbol(image, selection, ignored);
}

Tiling *field_for_text(const Image *image, const Selection *selection) {
    g_autoptr(Tiling) field = field_if_any(image, selection);
    bool is_flat = field && tiling_tile(field, 0)->shape->rank == 2 && !field->record;
    return is_flat ? g_steal_pointer(&field) : NULL;
}

static bool same_when_squeezed(Shape a, Shape b) {
    a = shape_squeezed(&a);
    b = shape_squeezed(&b);
    return shapes_equal(&a, &b);
}

// Data that is on its way into a symbol.
typedef struct Input {
    const Memories *memories;
    const Selection *selection;
    const char *from; // for messages
    Fields fields;
    Tiling *field; // if it is one
} Input;

static void input_clear(Input *input) { tiling_free(input->field); }
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Input, input_clear)

static bool fits_field(const Tiling *field, Shape given, bool is_table) {
    return field && same_when_squeezed(given, is_table ? field_as_table(field) : field->shape);
}

// Data that would suit the symbol's own shape is still a field if it was written as one: by us, to
// text; or with exactly the field's axes. Returns that field, or NULL.
static Tiling *likelier_field(const Input *input, Shape given, bool is_table) {
    const Image *image = input->memories->image;
    Shape own = selection_shape(input->selection);
    if (!is_table && (given.rank < 2 || shapes_equal(&given, &own))) return NULL;
    g_autoptr(Tiling) field = (is_table ? field_for_text : field_if_any)(image, input->selection);
    bool fits =
        fits_field(field, given, is_table) && (is_table || shapes_equal(&given, &field->shape));
    return fits ? g_steal_pointer(&field) : NULL;
}

static bool match_shape(Input *input, Shape given, bool is_table, Diagnostics *diagnostics) {
    const Selection *selection = input->selection;
    if (!selection_has_values(selection, input->from, diagnostics)) return false;
    Shape table = shape_as_table(selection), own = selection_shape(selection);
    bool is_own = shape_suits(&given, selection) || (is_table && shapes_equal(&given, &table));
    if (is_own && input->fields == FIELDS_SECOND) {
        input->field = likelier_field(input, given, is_table);
        return true;
    }
    g_autoptr(Tiling) field =
        input->fields == FIELDS_NEVER ? NULL : field_if_any(input->memories->image, selection);
    if (fits_field(field, given, is_table)) input->field = g_steal_pointer(&field);
    if (is_own || input->field) return true;
    g_autofree char *got = shape_text(&given), *wanted = shape_text(&own);
    g_autofree char *whole =
        field && !same_when_squeezed(field->shape, own) ? shape_text(&field->shape) : NULL;
    return diag_error(diagnostics, NO_SPAN, "%s has shape %s, but %s has shape %s%s%s", input->from,
                      got, selection->name, wanted, whole ? ", or as one field " : "", whole ?: "");
}

static bool write_words(const Input *input, const uint16_t *words, Diagnostics *diagnostics) {
    if (!input->field) return symbol_write(input->memories, input->selection, words, diagnostics);
    g_autofree uint16_t *in_order = symbol_buffer(input->selection, diagnostics);
    if (in_order) field_scatter(input->field, words, in_order);
    return in_order && symbol_write(input->memories, input->selection, in_order, diagnostics);
}

static bool write_numbers(const Input *input, NumberFormat format, const void *numbers,
                          Diagnostics *diagnostics) {
    const Selection *selection = input->selection;
    if (number_format_is_exactly(format, selection->type) &&
        (uintptr_t)numbers % sizeof(uint16_t) == 0)
        return write_words(input, numbers, diagnostics);
    g_autofree uint16_t *words = symbol_buffer(selection, diagnostics);
    if (!words) return false;
    size_t count = selection_values(selection);
    size_t fitted = values_convert(format, numbers, count, selection->type, words);
    if (fitted == count) return write_words(input, words, diagnostics);
    return diag_error(diagnostics, NO_SPAN,
                      "%.15g, at index %zu, does not fit %s, whose type is %s",
                      number_load(format, (const char *)numbers + fitted * format.bytes), fitted,
                      selection->name, scalar_info[selection->type].name);
}

bool symbol_write_numbers(const Memories *memories, const Selection *selection, const Tiling *field,
                          NumberFormat format, const void *numbers, Diagnostics *diagnostics) {
    return write_numbers(&(Input){memories, selection, .field = (Tiling *)field}, format, numbers,
                         diagnostics);
}

bool symbol_write_list(const Memories *memories, const Selection *selection, const char *text,
                       Fields fields, Diagnostics *diagnostics) {
    g_auto(Input) input = {memories, selection, "the list", fields, NULL};
    Shape shape;
    g_autoptr(GPtrArray) numbers = number_list_parse(text, &shape, diagnostics);
    if (!numbers || !selection_has_values(selection, "a list", diagnostics)) return false;
    if (numbers->len != selection_values(selection)) {
        diag_error(diagnostics, NO_SPAN, "%s takes %zu values, but the list has %u",
                   selection->name, selection_values(selection), numbers->len);
        selection_describe(selection, diagnostics);
        return false;
    }
    if (!match_shape(&input, shape, false, diagnostics)) return false;
    const ScalarInfo *type = &scalar_info[selection->type];
    g_autofree uint16_t *words = g_new(uint16_t, selection->words);
    for (size_t i = 0; i < numbers->len; i++)
        if (!value_parse(numbers->pdata[i], selection->type, words + i * type->words))
            return diag_error(diagnostics, NO_SPAN, "'%s' does not fit %s, whose type is %s",
                              (char *)numbers->pdata[i], selection->name, type->name);
    return write_words(&input, words, diagnostics);
}

static bool load_table(Input *input, Diagnostics *diagnostics) {
    g_autoptr(NumberTable) table = table_read(input->from, diagnostics);
    if (!table || !match_shape(input, table_shape(table), true, diagnostics)) return false;
    g_autofree uint16_t *words = symbol_buffer(input->selection, diagnostics);
    return words && table_values(table, input->selection->type, words, diagnostics) &&
           write_words(input, words, diagnostics);
}

static bool load_array(Input *input, NumberFormat format, Shape shape, GBytes *numbers,
                       Diagnostics *diagnostics) {
    if (!match_shape(input, shape, false, diagnostics)) return false;
    if (write_numbers(input, format, g_bytes_get_data(numbers, NULL), diagnostics)) return true;
    diag_note(diagnostics, NO_SPAN, "while loading %s", input->from);
    return false;
}

bool symbol_load(const Memories *memories, const Selection *selection, const char *path,
                 Fields fields, Diagnostics *diagnostics) {
    g_auto(Input) input = {memories, selection, path, fields, NULL};
    if (is_table_path(path)) return load_table(&input, diagnostics);
    NumberFormat format;
    Shape shape;
    g_autoptr(GBytes) file = array_read(path, &format, &shape, diagnostics);
    if (!file) return false;
    if (shape.rank != RAW_RANK) return load_array(&input, format, shape, file, diagnostics);
    if (fields == FIELDS_FIRST &&
        !(input.field = field_of_symbol(memories->image, selection, diagnostics)))
        return false;
    size_t size = g_bytes_get_size(file), wanted = selection->words * sizeof(uint16_t);
    if (size == wanted) return write_words(&input, g_bytes_get_data(file, NULL), diagnostics);
    diag_error(diagnostics, NO_SPAN, "%s holds %zu bytes, but %s takes %zu", path, size,
               selection->name, wanted);
    selection_describe(selection, diagnostics);
    return false;
}

bool symbol_can_be_saved(const Selection *selection, const char *path, Diagnostics *diagnostics) {
    if (!is_npy_path(path) && !is_table_path(path)) return check_data_extension(path, diagnostics);
    return selection_has_values(selection, path, diagnostics);
}

bool symbol_save(const Selection *selection, const Tiling *field, const uint16_t *words,
                 const char *path, Diagnostics *diagnostics) {
    if (is_table_path(path)) {
        Shape table = field ? field_as_table(field) : shape_as_table(selection);
        return table_write(path, selection->type, table.extents[0], table.extents[1], words,
                           diagnostics);
    }
    if (!is_npy_path(path))
        return file_write(path, words, selection->words * sizeof *words, diagnostics);
    Shape shape = field ? field->shape : selection_shape(selection);
    return array_write(path, number_format_of(selection->type), &shape, words, diagnostics);
}

bool symbol_read_field(const Memories *memories, const Selection *selection, const Tiling *field,
                       uint16_t *words, Diagnostics *diagnostics) {
    if (!field) return symbol_read(memories, selection, words, diagnostics);
    g_autofree uint16_t *in_order = symbol_fetch(memories, selection, diagnostics);
    if (in_order) field_gather(field, in_order, words);
    return in_order;
}

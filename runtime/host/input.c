#include "runtime/host/input.h"

#include "lib/files.h"
#include "runtime/image/transfer.h"

#include <string.h>

static bool write_words(Session *session, const Selection *selection, const uint16_t *words,
                        Diagnostics *diagnostics) {
    Store store = machine_store(session->image, session->machine);
    return symbol_write(&store, selection, words, diagnostics);
}

static bool load_list(Session *session, const Selection *selection, const char *list,
                      Diagnostics *diagnostics) {
    g_auto(GStrv) numbers = g_strsplit(list, ",", -1);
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
    return write_words(session, selection, words, diagnostics);
}

static Shape squeezed(const Shape *shape) {
    Shape result = {0};
    for (int i = 0; i < shape->rank; i++)
        if (shape->extents[i] != 1) result.extents[result.rank++] = shape->extents[i];
    return result;
}

// Any other shape of the right size is more likely transposed than meant.
static bool shape_suits(const Shape *given, const Selection *selection) {
    Shape own = selection_shape(selection), wanted = squeezed(&own), got = squeezed(given);
    if (got.rank == 1) return got.extents[0] == selection_values(selection);
    return memcmp(got.extents, wanted.extents, sizeof got.extents) == 0 && got.rank == wanted.rank;
}

static bool load_npy(Session *session, const Selection *selection, GBytes *file, const char *path,
                     Diagnostics *diagnostics) {
    NumberFormat format;
    Shape shape, wanted = selection_shape(selection);
    g_autoptr(GBytes) numbers = npy_read(file, path, &format, &shape, diagnostics);
    if (!numbers) return false;
    if (!shape_suits(&shape, selection)) {
        g_autofree char *got = shape_text(&shape), *own = shape_text(&wanted);
        return diag_error(diagnostics, NO_SPAN, "%s has shape %s, but %s has shape %s", path, got,
                          selection->name, own);
    }
    if (session_write(session, selection, format, g_bytes_get_data(numbers, NULL), diagnostics))
        return true;
    diag_note(diagnostics, NO_SPAN, "while loading %s", path);
    return false;
}

// It starts with a number, and that is not the start of a file's name such as 1.bin.
static bool is_list(const char *data) {
    char *end;
    g_ascii_strtod(data, &end);
    return end != data && (!*end || strchr(", ", *end)) && !g_str_has_suffix(data, ".bin") &&
           !is_npy_path(data);
}

bool input_load(Session *session, const Selection *selection, const char *data,
                Diagnostics *diagnostics) {
    if (is_list(data)) return load_list(session, selection, data, diagnostics);
    g_autoptr(GBytes) file = file_map(data, diagnostics);
    if (!file) return false;
    if (is_npy_path(data)) return load_npy(session, selection, file, data, diagnostics);
    return selection_takes(selection, file, data, diagnostics) &&
           write_words(session, selection, g_bytes_get_data(file, NULL), diagnostics);
}

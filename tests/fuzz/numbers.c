// Any text, as a table or as a list, is refused or has as many numbers as its shape says. The
// values of a table come back the same when they are written and read again.
#include "lib/formats/number_list.h"
#include "lib/formats/number_table.h"
#include "tests/fuzz/scratch.h"

// Text keeps neither a NaN's sign nor its payload.
static bool is_nan(ScalarType type, const uint16_t *words) {
    g_autoptr(GString) text = g_string_new(NULL);
    value_append(text, type, words);
    return g_str_equal(text->str, "nan");
}

static void check_round_trip(const NumberTable *table, ScalarType type, const char *path) {
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    Shape shape = table_shape(table);
    size_t bytes = shape.extents[0] * shape.extents[1] * scalar_info[type].words * sizeof(uint16_t);
    g_autofree uint16_t *first = g_malloc(bytes), *second = g_malloc(bytes);
    if (!table_values(table, type, first, diagnostics)) return;
    g_assert(table_write(path, type, shape.extents[0], shape.extents[1], first, diagnostics));
    g_autoptr(NumberTable) again = table_read(path, diagnostics);
    if (!again) g_error("%s", diagnostics->text->str);
    Shape its_shape = table_shape(again);
    g_assert(shapes_equal(&shape, &its_shape) && table_values(again, type, second, diagnostics));
    size_t words = scalar_info[type].words;
    for (size_t at = 0; at < bytes / sizeof *first; at += words)
        g_assert(memcmp(first + at, second + at, words * sizeof *first) == 0 ||
                 (is_nan(type, first + at) && is_nan(type, second + at)));
}

static void try_list(const char *text, ScalarType type) {
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    Shape shape;
    g_autoptr(GPtrArray) numbers = number_list_parse(text, &shape, diagnostics);
    g_assert(!numbers == !!diagnostics->errors);
    if (!numbers) return;
    size_t count = 1;
    for (int axis = 0; axis < shape.rank; axis++) count *= shape.extents[axis];
    g_assert(count == numbers->len);
    for (guint i = 0; i < numbers->len; i++) value_parse(numbers->pdata[i], type, (uint16_t[4]){0});
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const paths[] = {"t.csv", "t.tsv", "t.txt"};
    ScalarType type = size % SCALAR_TYPE_COUNT;
    g_autofree char *text = g_strndup((const char *)data, size);
    try_list(text, type);

    G_GNUC_UNUSED g_auto(Scratch) scratch = scratch_enter();
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    put_file("given", data, (gssize)size);
    g_autoptr(NumberTable) table = table_read("given", diagnostics);
    g_assert(!table == !!diagnostics->errors);
    if (table) check_round_trip(table, type, paths[size / SCALAR_TYPE_COUNT % G_N_ELEMENTS(paths)]);
    return 0;
}

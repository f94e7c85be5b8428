// The error is the largest difference over the largest magnitude in `b`. Element by element, a
// right answer could be far off wherever terms cancel. Integers must be equal.
#include "lib/base/arguments.h"
#include "lib/formats/data_file.h"
#include "lib/formats/number_table.h"

#include <math.h>
#include <stdio.h>

#define DEFAULT_LIMIT 1e-5
#define DOUBLE_FORMAT ((NumberFormat){'f', sizeof(double)})

typedef struct Numbers {
    const char *path;
    NumberFormat format;
    ScalarType type;
    bool stated, guessed; // the format: by a term; from the look of text
    Shape shape;
    const char *data;
    size_t count;
} Numbers;

typedef struct Comparison {
    double largest, difference;
    size_t worst, unequal;
} Comparison;

static bool choose_format(const Arguments *arguments, const char *term, Numbers *numbers,
                          Diagnostics *diagnostics) {
    const char *name = argument(arguments, term);
    numbers->type = SCALAR_SP;
    numbers->stated = name != NULL;
    bool is_double = g_strcmp0(name, "dp") == 0;
    if (name && !is_double && !scalar_from_name(name, &numbers->type)) {
        command_line_error(diagnostics, "%s=%s: expected sp, hp, ep, dp or an integer type", term,
                           name);
        return false;
    }
    numbers->format = is_double ? DOUBLE_FORMAT : number_format_of(numbers->type);
    return true;
}

static bool choose_limit(const Arguments *arguments, double *limit, Diagnostics *diagnostics) {
    const char *text = argument(arguments, "limit");
    char *end = NULL;
    *limit = text ? g_ascii_strtod(text, &end) : DEFAULT_LIMIT;
    if (!text || (end != text && !*end && isfinite(*limit) && *limit >= 0)) return true;
    command_line_error(diagnostics, "limit=%s: expected a number that is not negative", text);
    return false;
}

static bool parse_integers(const NumberTable *table, size_t count, char kind, void *values) {
    for (size_t i = 0; i < count; i++) {
        const char *cell = table_cell(table, i);
        if (!(kind == 'u'
                  ? g_ascii_string_to_unsigned(cell, 10, 0, UINT64_MAX, (guint64 *)values + i, NULL)
                  : g_ascii_string_to_signed(cell, 10, INT64_MIN, INT64_MAX, (gint64 *)values + i,
                                             NULL)))
            return false;
    }
    return true;
}

// Text of no stated type holds integers if it looks so, and otherwise doubles.
static GBytes *load_table(Numbers *numbers, Diagnostics *diagnostics) {
    g_autoptr(NumberTable) table = table_read(numbers->path, diagnostics);
    if (!table) return NULL;
    Shape shape = numbers->shape = table_shape(table);
    size_t count = shape.extents[0] * shape.extents[1];
    g_autofree void *values = g_new(double, count);
    numbers->guessed = !numbers->stated;
    NumberFormat *format = &numbers->format;
    if (numbers->guessed)
        *format = (NumberFormat){parse_integers(table, count, 'u', values)   ? 'u'
                                 : parse_integers(table, count, 'i', values) ? 'i'
                                                                             : 'f',
                                 sizeof(double)};
    if (format->kind == 'f' && format->bytes == sizeof(double))
        for (size_t i = 0; i < count; i++)
            ((double *)values)[i] = g_ascii_strtod(table_cell(table, i), NULL);
    else if (numbers->stated && !table_values(table, numbers->type, values, diagnostics))
        return NULL;
    return g_bytes_new_take(g_steal_pointer(&values), count * format->bytes);
}

static GBytes *load(Numbers *numbers, Diagnostics *diagnostics) {
    g_autoptr(GBytes) file =
        is_table_path(numbers->path)
            ? load_table(numbers, diagnostics)
            : array_read(numbers->path, &numbers->format, &numbers->shape, diagnostics);
    if (!file) return NULL;
    size_t size;
    numbers->data = g_bytes_get_data(file, &size);
    numbers->count = size / numbers->format.bytes;
    if (size && size % numbers->format.bytes == 0) return g_steal_pointer(&file);
    diag_error(diagnostics, NO_SPAN, "%s holds %zu bytes, not one or more values of %d",
               numbers->path, size, numbers->format.bytes);
    return NULL;
}

// Small integers, when they are read as sp, are subnormals and NaNs with a payload; and all NaNs
// match.
static bool are_misread_integers(const Numbers *numbers) {
    enum { SMALL = 1 << 22 };
    if (numbers->stated || numbers->shape.rank != RAW_RANK) return false;
    for (size_t i = 0; i < numbers->count; i++) {
        int32_t value;
        memcpy(&value, numbers->data + i * sizeof value, sizeof value);
        if (value <= -SMALL || value >= 2 * SMALL) return false;
    }
    return true;
}

static double number_at(const Numbers *numbers, size_t index) {
    return number_load(numbers->format, numbers->data + index * numbers->format.bytes);
}

// A double cannot carry every 64-bit integer.
static long double exact_at(const Numbers *numbers, size_t index) {
    if (numbers->format.kind == 'f' || numbers->format.bytes != sizeof(uint64_t))
        return number_at(numbers, index);
    uint64_t bits;
    memcpy(&bits, numbers->data + index * sizeof bits, sizeof bits);
    return numbers->format.kind == 'u' ? (long double)bits : (long double)(int64_t)bits;
}

// An infinity or a NaN matches only its like, and never widens the scale.
static Comparison compare(const Numbers *a, const Numbers *b) {
    Comparison result = {0};
    for (size_t i = 0; i < a->count; i++) {
        double got = number_at(a, i), wanted = number_at(b, i);
        if (isfinite(wanted)) result.largest = MAX(result.largest, fabs(wanted));
        double difference = fabs(got - wanted);
        if (fabs(wanted) >= 0x1p53) difference = (double)fabsl(exact_at(a, i) - exact_at(b, i));
        if (difference == 0 || (isinf(got) && got == wanted) || (isnan(got) && isnan(wanted)))
            continue;
        if (isnan(difference)) difference = INFINITY;
        result.unequal++;
        if (difference > result.difference) result.difference = difference, result.worst = i;
    }
    return result;
}

static int digits_of(const Numbers *numbers) { return numbers->format.kind == 'f' ? 9 : 20; }

// A result that is written as 3 may be a float, so text is taken for integers only beside others.
static bool holds_integers(const Numbers *result, const Numbers *reference) {
    return result->format.kind != 'f' && (!result->guessed || reference->format.kind != 'f');
}

// As when one is the other's transpose.
static bool shapes_clash(const Shape *first, const Shape *second) {
    Shape a = shape_squeezed(first), b = shape_squeezed(second);
    return a.rank > 1 && a.rank == b.rank &&
           memcmp(a.extents, b.extents, a.rank * sizeof *a.extents) != 0;
}

static bool judge(const Numbers *a, const Numbers *b, double limit, bool report,
                  Diagnostics *diagnostics) {
    if (a->count != b->count)
        return diag_error(diagnostics, NO_SPAN, "%s holds %zu values, but %s holds %zu", a->path,
                          a->count, b->path, b->count);
    if (shapes_clash(&a->shape, &b->shape)) {
        g_autofree char *got = shape_text(&a->shape), *wanted = shape_text(&b->shape);
        return diag_error(diagnostics, NO_SPAN, "%s has shape %s, but %s has shape %s", a->path,
                          got, b->path, wanted);
    }
    Comparison result = compare(a, b);
    double error = result.unequal ? result.difference / result.largest : 0;
    if (report)
        printf("%zu values, %zu unequal; largest difference %g, largest magnitude %g; error %g, "
               "limit %g\n",
               a->count, result.unequal, result.difference, result.largest, error, limit);
    if (error <= limit) return true;
    diag_error(diagnostics, NO_SPAN, "%s and %s differ by %g of the largest value; the limit is %g",
               a->path, b->path, error, limit);
    diag_note(diagnostics, NO_SPAN, "the worst is value %zu: %.*Lg against %.*Lg", result.worst,
              digits_of(a), exact_at(a, result.worst), digits_of(b), exact_at(b, result.worst));
    return false;
}

static ExitStatus run(const Arguments *arguments, Diagnostics *diagnostics) {
    Numbers a = {.path = argument(arguments, "a")}, b = {.path = argument(arguments, "b")};
    double limit;
    uint64_t report = 0;
    if (!choose_format(arguments, "aformat", &a, diagnostics) ||
        !choose_format(arguments, "bformat", &b, diagnostics) ||
        !choose_limit(arguments, &limit, diagnostics) ||
        !argument_number(arguments, "report", 0, UINT32_MAX, &report, diagnostics))
        return EXIT_BAD_COMMAND_LINE;
    g_autoptr(GBytes) a_file = load(&a, diagnostics), b_file = load(&b, diagnostics);
    if (!a_file || !b_file) return EXIT_BAD_INPUT;
    if (are_misread_integers(&a) && are_misread_integers(&b))
        a.format = b.format = number_format_of(SCALAR_S32);
    if (!argument(arguments, "limit") && holds_integers(&a, &b)) limit = 0;
    return judge(&a, &b, limit, report, diagnostics) ? EXIT_DONE : EXIT_BAD_INPUT;
}

int main(int argc, char **argv) {
    const Term terms[] = {
        {"a", "FILE", "the result: raw numbers, a .npy array, or text", .required = true},
        {"b", "FILE", "the reference", .required = true},
        {"aformat", "TYPE", "of raw numbers: sp (the default), hp, ep, dp or an integer type",
         .required = false},
        {"bformat", "TYPE", "the same, for the reference", .required = false},
        {"limit", "X",
         "largest difference over largest reference magnitude; 1e-5, or 0 for integers",
         .required = false},
        {"report", "1", "print statistics", .required = false},
        {0},
    };
    Command command = {"fcmp", "Compare two files of numbers, and fail if they differ.", terms,
                       run};
    return command_main(&command, argc, argv);
}

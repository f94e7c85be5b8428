// The error is the largest difference over the largest magnitude in `b`. Element by element, a
// right answer could be far off wherever terms cancel.
#include "lib/arguments.h"
#include "lib/npy.h"

#include <math.h>
#include <stdio.h>

#define DEFAULT_LIMIT 1e-5

typedef struct Numbers {
    const char *path;
    NumberFormat format;
    const char *data;
    size_t count;
} Numbers;

typedef struct Comparison {
    double largest, difference;
    size_t worst, unequal;
} Comparison;

static bool choose_format(const Arguments *arguments, const char *term, NumberFormat *format,
                          Diagnostics *diagnostics) {
    const char *name = argument(arguments, term);
    ScalarType type = SCALAR_SP;
    bool is_double = g_strcmp0(name, "dp") == 0;
    if (name && !is_double && !scalar_from_name(name, &type)) {
        command_line_error(diagnostics, "%s=%s: expected sp, hp, ep, dp or an integer type", term,
                           name);
        return false;
    }
    *format = is_double ? (NumberFormat){'f', sizeof(double)} : format_of(type);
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

static GBytes *load(Numbers *numbers, Diagnostics *diagnostics) {
    g_autoptr(GBytes) file = array_read(numbers->path, &numbers->format, &(Shape){0}, diagnostics);
    if (!file) return NULL;
    size_t size;
    numbers->data = g_bytes_get_data(file, &size);
    numbers->count = size / numbers->format.bytes;
    if (size && size % numbers->format.bytes == 0) return g_steal_pointer(&file);
    diag_error(diagnostics, NO_SPAN, "%s holds %zu bytes, not one or more values of %d",
               numbers->path, size, numbers->format.bytes);
    return NULL;
}

static double number_at(const Numbers *numbers, size_t index) {
    return number_load(numbers->format, numbers->data + index * numbers->format.bytes);
}

// An infinity or a NaN matches only its like, and never widens the scale.
static Comparison compare(const Numbers *a, const Numbers *b) {
    Comparison result = {0};
    for (size_t i = 0; i < a->count; i++) {
        double got = number_at(a, i), wanted = number_at(b, i);
        if (isfinite(wanted)) result.largest = MAX(result.largest, fabs(wanted));
        if (got == wanted || (isnan(got) && isnan(wanted))) continue;
        double difference = isfinite(got - wanted) ? fabs(got - wanted) : INFINITY;
        result.unequal++;
        if (difference > result.difference) result.difference = difference, result.worst = i;
    }
    return result;
}

static bool judge(const Numbers *a, const Numbers *b, double limit, bool report,
                  Diagnostics *diagnostics) {
    if (a->count != b->count)
        return diag_error(diagnostics, NO_SPAN, "%s holds %zu values, but %s holds %zu", a->path,
                          a->count, b->path, b->count);
    Comparison result = compare(a, b);
    double error = result.unequal ? result.difference / result.largest : 0;
    if (report)
        printf("%zu values, %zu unequal; largest difference %g, largest magnitude %g; error %g, "
               "limit %g\n",
               a->count, result.unequal, result.difference, result.largest, error, limit);
    if (error <= limit) return true;
    diag_error(diagnostics, NO_SPAN, "%s and %s differ by %g of the largest value; the limit is %g",
               a->path, b->path, error, limit);
    diag_note(diagnostics, NO_SPAN, "the worst is value %zu: %.9g against %.9g", result.worst,
              number_at(a, result.worst), number_at(b, result.worst));
    return false;
}

static ExitStatus run(const Arguments *arguments, Diagnostics *diagnostics) {
    Numbers a = {.path = argument(arguments, "a")}, b = {.path = argument(arguments, "b")};
    double limit;
    uint64_t report = 0;
    if (!choose_format(arguments, "aformat", &a.format, diagnostics) ||
        !choose_format(arguments, "bformat", &b.format, diagnostics) ||
        !choose_limit(arguments, &limit, diagnostics) ||
        !argument_number(arguments, "report", 0, UINT32_MAX, &report, diagnostics))
        return EXIT_BAD_COMMAND_LINE;
    g_autoptr(GBytes) a_file = load(&a, diagnostics), b_file = load(&b, diagnostics);
    return a_file && b_file && judge(&a, &b, limit, report, diagnostics) ? EXIT_DONE
                                                                         : EXIT_BAD_INPUT;
}

int main(int argc, char **argv) {
    const Term terms[] = {
        {"a", "FILE", "the result: raw numbers, or a .npy array", .required = true},
        {"b", "FILE", "the reference", .required = true},
        {"aformat", "TYPE", "of raw numbers: sp (the default), hp, ep, dp or an integer type",
         .required = false},
        {"bformat", "TYPE", "the same, for the reference", .required = false},
        {"limit", "X", "largest difference over largest reference magnitude; 1e-5 by default",
         .required = false},
        {"report", "1", "print statistics", .required = false},
        {0},
    };
    Command command = {"fcmp", "Compare two files of numbers, and fail if they differ.", terms,
                       run};
    return command_main(&command, argc, argv);
}

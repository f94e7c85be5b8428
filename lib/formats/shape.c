#include "lib/formats/shape.h"

#include <glib.h>
#include <stdint.h>
#include <string.h>

char *shape_text(const Shape *shape) {
    GString *text = g_string_new("(");
    for (int i = 0; i < shape->rank; i++)
        g_string_append_printf(text, "%s%zu", i ? ", " : "", shape->extents[i]);
    return g_string_free(g_string_append(text, shape->rank == 1 ? ",)" : ")"), false);
}

bool shapes_equal(const Shape *a, const Shape *b) {
    return a->rank == b->rank && memcmp(a->extents, b->extents, a->rank * sizeof *a->extents) == 0;
}

Shape shape_squeezed(const Shape *shape) {
    Shape result = {0};
    for (int i = 0; i < shape->rank; i++)
        if (shape->extents[i] != 1) result.extents[result.rank++] = shape->extents[i];
    return result;
}

size_t shape_bytes(const Shape *shape, size_t element_bytes) {
    size_t bytes = element_bytes;
    for (int i = 0; i < shape->rank; i++)
        if (!g_size_checked_mul(&bytes, bytes, shape->extents[i])) bytes = SIZE_MAX;
    return bytes;
}

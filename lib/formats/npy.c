#include "lib/formats/npy.h"

#include "lib/base/bytes.h"
#include "lib/base/headroom.h"

#define MAGIC "\x93NUMPY"
enum { MAGIC_BYTES = sizeof MAGIC - 1, NEWEST_VERSION = 3, HEADER_ALIGNMENT = 64 };

typedef struct NpyHeader {
    NumberFormat format;
    Shape shape;
    bool big_endian, fortran_order, boolean;
} NpyHeader;

bool has_npy_magic(const void *data, size_t size) {
    return size >= MAGIC_BYTES && memcmp(data, MAGIC, MAGIC_BYTES) == 0;
}

// The header is a Python dictionary with three known keys, so it is enough to find each key.
static const char *value_of(const char *dictionary, const char *key) {
    const char *at = strstr(dictionary, key);
    return at ? at + strlen(key) + strspn(at + strlen(key), "'\": ") : "";
}

// Counts the dimensions that are past the limit too.
static bool parse_shape(const char *at, Shape *shape) {
    if (*at++ != '(') return false;
    for (char *end; *(at += strspn(at, "L, ")) != ')'; at = end) {
        if (!g_ascii_isdigit(*at)) return false;
        shape->extents[shape->rank++ % MAX_NPY_RANK] = g_ascii_strtoull(at, &end, 10);
    }
    return true;
}

static const char *kind_name(char kind) {
    switch (kind) {
    case 'c': return "complex numbers";
    case 'f': return "floats of an unusual width";
    case 'O': return "Python objects";
    case 'S':
    case 'U': return "strings";
    case 'm':
    case 'M': return "times";
    case '[': return "records";
    default: return "values of an unknown type";
    }
}

static bool parse_type(const char *at, const char *path, NpyHeader *header,
                       Diagnostics *diagnostics) {
    header->big_endian = *at == '>';
    at += strspn(at, "<>|=");
    header->boolean = *at == 'b';
    guint64 bytes = *at ? g_ascii_strtoull(at + 1, NULL, 10) : 0;
    header->format = (NumberFormat){*at == 'b' ? 'u' : *at, (int)MIN(bytes, INT8_MAX)};
    if (number_format_exists(header->format)) return true;
    diag_error(diagnostics, NO_SPAN, "%s holds %s", path, kind_name(*at));
    diag_hint(diagnostics, "save booleans, integers, or floats of at most 64 bits");
    return false;
}

static bool read_header(Cursor *cursor, const char *path, NpyHeader *header,
                        Diagnostics *diagnostics) {
    const uint8_t *start = cursor_take(cursor, MAGIC_BYTES + 2);
    if (!start || !has_npy_magic(start, MAGIC_BYTES))
        return diag_error(diagnostics, NO_SPAN, "%s is not a .npy file", path);
    int version = start[MAGIC_BYTES];
    if (version < 1 || version > NEWEST_VERSION)
        return diag_error(diagnostics, NO_SPAN, "%s is in the unknown .npy version %d", path,
                          version);
    uint32_t length = 0;
    cursor_copy(cursor, &length, version == 1 ? sizeof(uint16_t) : sizeof(uint32_t));
    const char *text = cursor_take(cursor, length);
    g_autofree char *dictionary = text ? g_strndup(text, length) : g_strdup("");
    const char *order = value_of(dictionary, "fortran_order");
    header->fortran_order = g_str_has_prefix(order, "True");
    if (!(header->fortran_order || g_str_has_prefix(order, "False")) ||
        !parse_shape(value_of(dictionary, "shape"), &header->shape))
        return diag_error(diagnostics, NO_SPAN, "%s has a damaged header", path);
    if (header->shape.rank > MAX_NPY_RANK)
        return diag_error(diagnostics, NO_SPAN, "%s is past the limit of %d dimensions", path,
                          MAX_NPY_RANK);
    return parse_type(value_of(dictionary, "descr"), path, header, diagnostics);
}

static GBytes *rearrange(const NpyHeader *header, const uint8_t *from, size_t size) {
    const Shape *shape = &header->shape;
    size_t width = header->format.bytes, strides[MAX_NPY_RANK], index[MAX_NPY_RANK] = {0};
    for (size_t i = 0, stride = width; i < (size_t)shape->rank; i++) {
        size_t axis = header->fortran_order ? i : shape->rank - 1 - i;
        strides[axis] = stride;
        stride *= shape->extents[axis];
    }
    uint8_t *numbers = LARGE_NEW(uint8_t, size);
    for (size_t to = 0, at = 0; to < size; to += width) {
        for (size_t byte = 0; byte < width; byte++)
            numbers[to + byte] = from[at + (header->big_endian ? width - 1 - byte : byte)];
        if (header->boolean) numbers[to] = numbers[to] != 0; // NumPy takes any other byte as true
        for (int axis = shape->rank - 1; axis >= 0; axis--) {
            at += strides[axis];
            if (++index[axis] < shape->extents[axis]) break;
            at -= strides[axis] * index[axis];
            index[axis] = 0;
        }
    }
    return g_bytes_new_take(numbers, size);
}

GBytes *npy_read(GBytes *file, const char *path, NumberFormat *format, Shape *shape,
                 Diagnostics *diagnostics) {
    Cursor cursor = cursor_on(file);
    NpyHeader header = {0};
    if (!read_header(&cursor, path, &header, diagnostics)) return NULL;
    if (shape_bytes(&header.shape, header.format.bytes) != cursor.left) {
        g_autofree char *text = shape_text(&header.shape);
        diag_error(diagnostics, NO_SPAN, "%s is damaged: %zu bytes of data do not make shape %s",
                   path, cursor.left, text);
        return NULL;
    }
    *format = header.format;
    *shape = header.shape;
    if (header.big_endian || header.fortran_order || header.boolean)
        return rearrange(&header, cursor.at, cursor.left);
    return g_bytes_new_from_bytes(file, g_bytes_get_size(file) - cursor.left, cursor.left);
}

GString *npy_header(NumberFormat format, const Shape *shape, size_t least) {
    g_autofree char *tuple = shape_text(shape);
    g_autofree char *dictionary =
        g_strdup_printf("{'descr': '<%c%d', 'fortran_order': False, 'shape': %s, }", format.kind,
                        format.bytes, tuple);
    size_t before = MAGIC_BYTES + 2 + sizeof(uint16_t);
    size_t unpadded = MAX(before + strlen(dictionary) + 1, least);
    int length = (int)(unpadded + -unpadded % HEADER_ALIGNMENT - before);
    GString *header = g_string_new(MAGIC);
    const char version_and_length[] = {1, 0, (char)length, (char)(length >> 8)};
    g_string_append_len(header, version_and_length, sizeof version_and_length);
    g_string_append_printf(header, "%-*s\n", length - 1, dictionary);
    return header;
}

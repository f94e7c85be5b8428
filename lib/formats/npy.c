#include "lib/formats/npy.h"

#include "lib/base/cursor.h"

#define MAGIC "\x93NUMPY"
enum { MAGIC_BYTES = sizeof MAGIC - 1, NEWEST_VERSION = 3, HEADER_ALIGNMENT = 64 };

typedef struct Header {
    NumberFormat format;
    Shape shape;
    bool big_endian, fortran_order, boolean;
} Header;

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

// SIZE_MAX if that is too many to count.
static size_t array_bytes(NumberFormat format, const Shape *shape) {
    size_t bytes = format.bytes;
    for (int i = 0; i < shape->rank; i++)
        if (!g_size_checked_mul(&bytes, bytes, shape->extents[i])) bytes = SIZE_MAX;
    return bytes;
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

static bool parse_type(const char *at, const char *path, Header *header, Diagnostics *diagnostics) {
    header->big_endian = *at == '>';
    at += strspn(at, "<>|=");
    header->boolean = *at == 'b';
    guint64 bytes = *at ? g_ascii_strtoull(at + 1, NULL, 10) : 0;
    header->format = (NumberFormat){*at == 'b' ? 'u' : *at, (int)MIN(bytes, INT8_MAX)};
    if (format_exists(header->format)) return true;
    diag_error(diagnostics, NO_SPAN, "%s holds %s", path, kind_name(*at));
    diag_hint(diagnostics, "save booleans, integers, or floats of at most 64 bits");
    return false;
}

static bool read_header(Cursor *cursor, const char *path, Header *header,
                        Diagnostics *diagnostics) {
    const uint8_t *start = cursor_take(cursor, MAGIC_BYTES + 2);
    if (!start || memcmp(start, MAGIC, MAGIC_BYTES) != 0)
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

static GBytes *rearrange(const Header *header, const uint8_t *from, size_t size) {
    const Shape *shape = &header->shape;
    size_t width = header->format.bytes, strides[MAX_NPY_RANK], index[MAX_NPY_RANK] = {0};
    for (size_t i = 0, stride = width; i < (size_t)shape->rank; i++) {
        size_t axis = header->fortran_order ? i : shape->rank - 1 - i;
        strides[axis] = stride;
        stride *= shape->extents[axis];
    }
    uint8_t *numbers = g_malloc(size);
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
    Header header = {0};
    if (!read_header(&cursor, path, &header, diagnostics)) return NULL;
    if (array_bytes(header.format, &header.shape) != cursor.left) {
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

bool is_data_path(const char *path, Diagnostics *diagnostics) {
    static const char *const foreign[] = {
        ".npz",  ".zip", ".gz",   ".bz2", ".xz",  ".zst",    ".mat", ".h5",      ".hdf5", ".nc",
        ".json", ".xls", ".xlsx", ".ods", ".pkl", ".pickle", ".pt",  ".parquet", ".png"};
    for (size_t i = 0; i < G_N_ELEMENTS(foreign); i++) {
        if (!has_extension(path, foreign[i])) continue;
        diag_error(diagnostics, NO_SPAN, "%s: the format %s is not supported%s", path, foreign[i],
                   i ? "" : ", since it is an archive of arrays");
        diag_hint(diagnostics, "use a .npy file for each array");
        return false;
    }
    return true;
}

// One digit and a separator take the room of one word, so the size alone would let text through.
// A few bytes of binary data may well be printable, so short text must be numbers and no more.
static bool looks_like_text(const char *data, size_t size) {
    enum { LEAST_UNENDED = 4, LEAST_PROSE = 16 };
    if (size >= 3 && memcmp(data, "\xef\xbb\xbf", 3) == 0) data += 3, size -= 3;
    bool digits = false, prose = false, lines = false;
    for (const char *at = data; at < data + size; at++) {
        if (!g_ascii_isprint(*at) && !g_ascii_isspace(*at)) return false;
        digits |= g_ascii_isdigit(*at);
        lines |= *at == '\n';
        prose |= !strchr("0123456789+-.eE,; \t\r\n", *at);
    }
    return digits && (prose ? lines && size >= LEAST_PROSE : lines || size >= LEAST_UNENDED);
}

GBytes *array_read(const char *path, NumberFormat *format, Shape *shape, Diagnostics *diagnostics) {
    g_autoptr(GBytes) file = is_data_path(path, diagnostics) ? file_map(path, diagnostics) : NULL;
    if (!file) return NULL;
    size_t size;
    const char *data = g_bytes_get_data(file, &size);
    if (is_npy_path(path) || (size >= MAGIC_BYTES && memcmp(data, MAGIC, MAGIC_BYTES) == 0))
        return npy_read(file, path, format, shape, diagnostics);
    shape->rank = RAW_RANK;
    if (has_extension(path, ".bin") || has_extension(path, ".raw") || !looks_like_text(data, size))
        return g_steal_pointer(&file);
    diag_error(diagnostics, NO_SPAN, "%s is text, by its contents, but is not named as text", path);
    diag_hint(diagnostics, "end its name in .txt or .csv; or in .bin, if it is raw binary");
    return NULL;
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

bool array_write(const char *path, NumberFormat format, const Shape *shape, const void *numbers,
                 Diagnostics *diagnostics) {
    Output output;
    if (!output_open(&output, path, diagnostics)) return false;
    g_autoptr(GString) header = npy_header(format, shape, 0);
    if (is_npy_path(path)) fwrite(header->str, 1, header->len, output.stream);
    size_t size = array_bytes(format, shape);
    if (size) fwrite(numbers, 1, size, output.stream);
    return output_commit(&output, diagnostics);
}

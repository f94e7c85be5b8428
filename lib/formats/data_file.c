#include "lib/formats/data_file.h"

#include <string.h>

bool check_data_extension(const char *path, Diagnostics *diagnostics) {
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
    g_autoptr(GBytes) file =
        check_data_extension(path, diagnostics) ? file_map(path, diagnostics) : NULL;
    if (!file) return NULL;
    size_t size;
    const char *data = g_bytes_get_data(file, &size);
    if (is_npy_path(path) || has_npy_magic(data, size))
        return npy_read(file, path, format, shape, diagnostics);
    shape->rank = RAW_RANK;
    if (has_extension(path, ".bin") || has_extension(path, ".raw") || !looks_like_text(data, size))
        return g_steal_pointer(&file);
    diag_error(diagnostics, NO_SPAN, "%s is text, by its contents, but is not named as text", path);
    diag_hint(diagnostics, "end its name in .txt or .csv; or in .bin, if it is raw binary");
    return NULL;
}

bool array_write(const char *path, NumberFormat format, const Shape *shape, const void *numbers,
                 Diagnostics *diagnostics) {
    Output output;
    if (!output_open(&output, path, diagnostics)) return false;
    g_autoptr(GString) header = npy_header(format, shape, 0);
    if (is_npy_path(path)) fwrite(header->str, 1, header->len, output.stream);
    size_t size = shape_bytes(shape, format.bytes);
    if (size) fwrite(numbers, 1, size, output.stream);
    return output_commit(&output, diagnostics);
}

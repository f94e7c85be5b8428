#include "lib/formats/npy.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    g_autoptr(GBytes) file = g_bytes_new_static(data, size);
    NumberFormat format;
    Shape shape;
    g_autoptr(GBytes) numbers = npy_read(file, "fuzz.npy", &format, &shape, diagnostics);
    g_assert(!numbers == (diagnostics->errors > 0));
    if (!numbers) return 0;

    size_t count = g_bytes_get_size(numbers) / format.bytes;
    g_autofree uint16_t *words = g_malloc(count * sizeof(uint64_t));
    for (ScalarType type = 0; type < SCALAR_TYPE_COUNT; type++)
        values_convert(format, g_bytes_get_data(numbers, NULL), count, type, words);
    return 0;
}

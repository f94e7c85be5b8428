#include "runtime/run/streams.h"

#include "lib/base/headroom.h"
#include "lib/formats/data_file.h"
#include "lib/formats/number_table.h"

#include <string.h>

#define WAVELET_FORMAT ((NumberFormat){'u', sizeof(uint32_t)})

bool edge_port(uint32_t x, uint32_t y, char side, uint32_t color, EdgePort *port) {
    const char *letters = PORT_LETTERS, *letter = memchr(letters, side, PORT_C);
    if (!letter || color >= COLOR_COUNT) return false;
    *port = (EdgePort){x, y, letter - letters, color};
    return true;
}

bool stream_parse(const char *text, HostStream *stream) {
    unsigned x, y, color;
    char side;
    int length = 0;
    sscanf(text, "%9u,%9u,%c,%9u:%n", &x, &y, &side, &color, &length);
    stream->path = text + length;
    return length && *stream->path && edge_port(x, y, side, color, &stream->port);
}

static bool can_hold_wavelets(const char *path, Diagnostics *diagnostics) {
    if (!is_table_path(path)) return check_data_extension(path, diagnostics);
    diag_error(diagnostics, NO_SPAN, "%s is named as text, but a wavelet is 32 bits of no type",
               path);
    diag_hint(diagnostics, "a host stream is a .npy file, or raw binary");
    return false;
}

bool stream_feed(const HostStream *stream, HostState *host, uint64_t *digest,
                 Diagnostics *diagnostics) {
    if (!can_hold_wavelets(stream->path, diagnostics)) return false;
    NumberFormat format = WAVELET_FORMAT;
    g_autoptr(GBytes) numbers = array_read(stream->path, &format, &(Shape){0}, diagnostics);
    if (!numbers) return false;
    size_t size, count = g_bytes_get_size(numbers) / format.bytes;
    const char *data = g_bytes_get_data(numbers, &size);
    if (format.bytes != sizeof(uint16_t) && format.bytes != sizeof(uint32_t))
        return diag_error(diagnostics, NO_SPAN,
                          "%s holds values of %d bits; a wavelet carries 16 or 32", stream->path,
                          8 * format.bytes);
    if (size % format.bytes)
        return diag_error(diagnostics, NO_SPAN, "%s holds %zu bytes, and a wavelet takes 4",
                          stream->path, size);
    bool in_place = format.bytes == sizeof(uint32_t) && (uintptr_t)data % sizeof(uint32_t) == 0;
    g_autofree uint32_t *widened = in_place ? NULL : LARGE_NEW(uint32_t, count + 1);
    for (size_t i = 0; widened && i < count; i++)
        memcpy(&widened[i], data + i * format.bytes, format.bytes);
    // A stream that is too long is refused before it is read.
    if (!host_feed(host, stream->port, stream->path, widened ?: (const uint32_t *)data, count,
                   diagnostics))
        return false;
    *digest = digest_add_bytes(digest_add(*digest, count), data, size);
    return true;
}

bool stream_listen(const HostStream *stream, HostState *host, Diagnostics *diagnostics) {
    return can_hold_wavelets(stream->path, diagnostics) &&
           host_listen(host, stream->port, stream->path, diagnostics);
}

bool stream_write(const HostStream *stream, const GArray *wavelets, Diagnostics *diagnostics) {
    return array_write(stream->path, WAVELET_FORMAT, &(Shape){1, {wavelets->len}}, wavelets->data,
                       diagnostics);
}

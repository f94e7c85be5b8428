// Files attached to ports at the fabric's edge. A file holds raw 32-bit wavelets, or is a .npy.
#pragma once

#include "runtime/data/host_state.h"

typedef struct HostStream {
    EdgePort port;
    const char *path;
} HostStream;

// False unless `side` is one of L, R, U and D, and the color exists.
bool edge_port(uint32_t x, uint32_t y, char side, uint32_t color, EdgePort *port);

// From X,Y,PORT,COLOR:FILE. The path points into the text.
bool stream_parse(const char *text, HostStream *stream);

// Adds the file's wavelets to `*digest`.
bool stream_feed(const HostStream *stream, HostState *host, uint64_t *digest,
                 Diagnostics *diagnostics);
bool stream_listen(const HostStream *stream, HostState *host, Diagnostics *diagnostics);
bool stream_write(const HostStream *stream, const GArray *wavelets, Diagnostics *diagnostics);

// JSON-RPC messages on standard input and output, each after a Content-Length header.
#pragma once

#include "lib/base/diagnostics.h"

#include <jansson.h>

enum { MAX_HEADER_BYTES = 4096, MAX_MESSAGE_BYTES = 128 << 20 };

typedef struct Connection {
    GString *input;
    size_t taken; // of the input
    bool closed;  // nothing more will be read
    Diagnostics *diagnostics;
} Connection;

// Appends what one read gives. False at the end of the stream.
bool read_some(int descriptor, GString *into);

void connection_read(Connection *connection);

// Whether a whole message has been read. `*message` is then NULL if it is not JSON. A header that
// makes no sense is reported, and closes the connection.
bool connection_take(Connection *connection, json_t **message);

// Takes over the message.
void connection_send(Connection *connection, json_t *message);

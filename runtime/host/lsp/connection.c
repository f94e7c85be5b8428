#include "runtime/host/lsp/connection.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

bool read_some(int descriptor, GString *into) {
    char block[1 << 16];
    ssize_t got = read(descriptor, block, sizeof block);
    if (got > 0) g_string_append_len(into, block, got);
    return got > 0 || (got < 0 && (errno == EINTR || errno == EAGAIN));
}

void connection_read(Connection *connection) {
    g_string_erase(connection->input, 0, (gssize)connection->taken);
    connection->taken = 0;
    connection->closed |= !read_some(STDIN_FILENO, connection->input);
}

// 0xd800 or 0xdc00 where the text starts with the escape of that half of a surrogate pair.
static unsigned surrogate_at(const char *text) {
    if (strncmp(text, "\\u", 2) != 0 || g_ascii_tolower(text[2]) != 'd') return 0;
    int digit = g_ascii_xdigit_value(text[3]);
    if (digit < 8 || !g_ascii_isxdigit(text[4]) || !g_ascii_isxdigit(text[5])) return 0;
    return digit < 12 ? 0xd800 : 0xdc00;
}

// An editor may hold half of a surrogate pair, or bytes that are not UTF-8. Refusing its message
// would lose an edit, and put every later one in the wrong place.
static json_t *parse_body(const char *body, size_t size) {
    g_autofree char *text = g_utf8_make_valid(body, (gssize)size);
    for (char *at = text; (at = strchr(at, '\\')) && at[1]; at += 2) {
        if (surrogate_at(at) == 0xd800 && surrogate_at(at + 6) == 0xdc00)
            at += 6;
        else if (surrogate_at(at))
            memcpy(at + 2, "fffd", 4);
    }
    return json_loads(text, JSON_ALLOW_NUL | JSON_DECODE_ANY, NULL);
}

static bool content_length(const char *header, size_t size, guint64 *length) {
    g_autofree char *lower = g_ascii_strdown(header, (gssize)size);
    char *field = strstr(lower, "content-length:");
    if (!field) return false;
    field[strcspn(field, "\r")] = '\0';
    return g_ascii_string_to_unsigned(g_strstrip(strchr(field, ':') + 1), 10, 0, MAX_MESSAGE_BYTES,
                                      length, NULL);
}

bool connection_take(Connection *connection, json_t **message) {
    const char *start = connection->input->str + connection->taken;
    size_t size = connection->input->len - connection->taken;
    const char *blank = memmem(start, MIN(size, MAX_HEADER_BYTES), "\r\n\r\n", 4);
    guint64 length = 0;
    if (!blank && size < MAX_HEADER_BYTES) return false;
    if (!blank || !content_length(start, blank - start, &length)) {
        connection->closed = true;
        return diag_error(connection->diagnostics, NO_SPAN,
                          "a message must start with a Content-Length of at most %d bytes",
                          MAX_MESSAGE_BYTES);
    }
    size_t header = blank + 4 - start;
    if (size - header < length) return false;
    *message = parse_body(start + header, length);
    connection->taken += header + length;
    return true;
}

void connection_send(Connection *connection, json_t *message) {
    json_object_set_new(message, "jsonrpc", json_string("2.0"));
    char *body = json_dumps(message, JSON_COMPACT);
    json_decref(message);
    printf("Content-Length: %zu\r\n\r\n%s", strlen(body), body);
    free(body);
    connection->closed |= fflush(stdout) != 0;
}

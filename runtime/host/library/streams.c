// Host streams.
#include "runtime/run/streams.h"
#include "runtime/host/library/library.h"

static bool begin_with_port(Scheelite *session, ScheelitePort given, EdgePort *port) {
    return library_begin(session) &&
           (edge_port(given.x, given.y, given.side, given.color, port) ||
            diag_error(session->diagnostics, NO_SPAN,
                       "a port's side is L, R, U or D, and its color is below %d", COLOR_COUNT));
}

static bool feed(Scheelite *session, EdgePort port, const uint32_t *wavelets, size_t count) {
    return make_call(session, &(HostCall){CALL_FEED, .port = port, .data = wavelets,
                                          .size = count * sizeof *wavelets});
}

static bool start_listening(Scheelite *session, EdgePort port) {
    if (!host_listen(session->loaded->host, port, NULL, session->diagnostics)) return false;
    for (guint i = 0; i < session->listened->len; i++)
        if (same_port(g_array_index(session->listened, EdgePort, i), port)) return true;
    g_array_append_val(session->listened, port);
    return true;
}

bool scheelite_feed(Scheelite *session, ScheelitePort port, const uint32_t *wavelets,
                    size_t count) {
    LIBRARY_CALL_THAT_RUNS(session);
    EdgePort edge;
    return begin_with_port(session, port, &edge) && feed(session, edge, wavelets, count);
}

bool scheelite_feed_numbers(Scheelite *session, ScheelitePort port, const char *type,
                            const char *format, const void *numbers, size_t count) {
    LIBRARY_CALL_THAT_RUNS(session);
    EdgePort edge;
    NumberFormat given;
    ScalarType scalar;
    if (!begin_with_port(session, port, &edge) ||
        !parse_format(format, &given, session->diagnostics))
        return false;
    if (!scalar_from_name(type, &scalar) || scalar_info[scalar].words > 2)
        return diag_error(session->diagnostics, NO_SPAN, "a wavelet cannot carry a '%s'", type);
    g_autofree uint32_t *wavelets = LARGE_NEW(uint32_t, count);
    FREE_IF_OUT_OF_MEMORY(wavelets, g_free);
    for (size_t i = 0; i < count; i++) {
        const char *number = (const char *)numbers + i * given.bytes;
        if (number_format_is_exactly(given, scalar))
            memcpy(&wavelets[i], number, given.bytes);
        else if (!values_convert(given, number, 1, scalar, (uint16_t *)&wavelets[i]))
            return diag_error(session->diagnostics, NO_SPAN, "%.15g does not fit a stream of %s",
                              number_load(given, number), type);
    }
    return feed(session, edge, wavelets, count);
}

bool scheelite_listen(Scheelite *session, ScheelitePort port) {
    LIBRARY_CALL(session);
    EdgePort edge;
    return begin_with_port(session, port, &edge) && start_listening(session, edge);
}

bool scheelite_collect(Scheelite *session, ScheelitePort port, const uint32_t **wavelets,
                       size_t *count) {
    LIBRARY_CALL(session);
    EdgePort edge;
    if (!begin_with_port(session, port, &edge) || !start_listening(session, edge)) return false;
    const GArray *collected = host_collect(session->loaded->host, edge);
    *wavelets = (const uint32_t *)collected->data;
    *count = collected->len;
    if (*count)
        g_clear_pointer(&session->replay_log,
                        replay_log_free); // another run would hand them over again
    return true;
}

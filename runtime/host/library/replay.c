#include "runtime/host/library/library.h"
#include "runtime/machine/observe.h"

enum { MOST_BYTES = 256 << 20 };

struct ReplayLog {
    Arena *arena;
    GArray *list;
    size_t bytes;
};

ReplayLog *replay_log_new(void) {
    Arena *arena = arena_new();
    return arena_copy(arena, &(ReplayLog){arena, arena_array(arena, sizeof(HostCall)), 0},
                      sizeof(ReplayLog));
}

void replay_log_free(ReplayLog *replay_log) { arena_free(replay_log->arena); }

void log_call(Scheelite *session, const HostCall *call) {
    ReplayLog *replay_log = session->replay_log;
    if (!replay_log) return;
    GArray *list = replay_log->list;
    if (call->kind == CALL_RUN && list->len &&
        g_array_index(list, HostCall, list->len - 1).kind == CALL_RUN) {
        g_array_index(list, HostCall, list->len - 1).until = call->until;
    } else if ((replay_log->bytes += sizeof *call + call->size) > MOST_BYTES ||
               (call->size && 2 * call->size > headroom())) {
        g_clear_pointer(&session->replay_log, replay_log_free);
    } else {
        HostCall kept = *call;
        if (call->name) kept.name = arena_strdup(replay_log->arena, call->name);
        if (call->size) kept.data = arena_copy(replay_log->arena, call->data, call->size);
        g_array_append_val(list, kept);
    }
}

static bool carry_out(Scheelite *session, const HostCall *call) {
    const Session *loaded = session->loaded;
    if (call->kind == CALL_WRITE) return write_symbol(session, call);
    if (call->kind == CALL_FEED)
        return host_feed(loaded->host, call->port, NULL, call->data, call->size / sizeof(uint32_t),
                         session->diagnostics);
    uint64_t now = machine_clock(loaded->machine);
    if (host_run(loaded->host, MAX(call->until, now) - now).ending != ENDING_INTERRUPTED)
        return true;
    session->interrupted = false;
    return diag_error(session->diagnostics, NO_SPAN,
                      "the program was stopped short of where it had been");
}

bool make_call(Scheelite *session, const HostCall *call) {
    if (!carry_out(session, call)) return false;
    log_call(session, call);
    return true;
}

bool replay_calls(Scheelite *session) {
    const GArray *list = session->replay_log->list;
    for (guint i = 0; i < list->len; i++) {
        if (carry_out(session, &g_array_index(list, HostCall, i))) continue;
        g_clear_pointer(&session->replay_log, replay_log_free);
        return false;
    }
    return true;
}

#include "runtime/host/library.h"
#include "runtime/machine/observe.h"

enum { MOST_BYTES = 256 << 20 };

struct Deeds {
    Arena *arena;
    GArray *list;
    size_t bytes;
};

Deeds *deeds_new(void) {
    Arena *arena = arena_new();
    return arena_copy(arena, &(Deeds){arena, arena_array(arena, sizeof(Deed)), 0}, sizeof(Deeds));
}

void deeds_free(Deeds *deeds) { arena_free(deeds->arena); }

void keep_deed(Scheelite *session, const Deed *deed) {
    Deeds *deeds = session->deeds;
    if (!deeds) return;
    GArray *list = deeds->list;
    if (deed->kind == DEED_RUN && list->len &&
        g_array_index(list, Deed, list->len - 1).kind == DEED_RUN) {
        g_array_index(list, Deed, list->len - 1).until = deed->until;
    } else if ((deeds->bytes += sizeof *deed + deed->size) > MOST_BYTES ||
               (deed->size && 2 * deed->size > headroom())) {
        g_clear_pointer(&session->deeds, deeds_free);
    } else {
        Deed kept = *deed;
        if (deed->name) kept.name = arena_strdup(deeds->arena, deed->name);
        if (deed->size) kept.data = arena_copy(deeds->arena, deed->data, deed->size);
        g_array_append_val(list, kept);
    }
}

static bool carry_out(Scheelite *session, const Deed *deed) {
    const Session *loaded = session->loaded;
    if (deed->kind == DEED_WRITE) return write_symbol(session, deed);
    if (deed->kind == DEED_FEED)
        return host_feed(loaded->host, deed->port, NULL, deed->data, deed->size / sizeof(uint32_t),
                         session->diagnostics);
    uint64_t now = machine_clock(loaded->machine);
    if (host_run(loaded->host, MAX(deed->until, now) - now).ending != ENDING_INTERRUPTED)
        return true;
    session->interrupted = false;
    return diag_error(session->diagnostics, NO_SPAN,
                      "the program was stopped short of where it had been");
}

bool do_deed(Scheelite *session, const Deed *deed) {
    if (!carry_out(session, deed)) return false;
    keep_deed(session, deed);
    return true;
}

bool redo_deeds(Scheelite *session) {
    const GArray *list = session->deeds->list;
    for (guint i = 0; i < list->len; i++) {
        if (carry_out(session, &g_array_index(list, Deed, i))) continue;
        g_clear_pointer(&session->deeds, deeds_free);
        return false;
    }
    return true;
}

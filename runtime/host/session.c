#include "runtime/host/session.h"

#include "compiler/tungsten/compile.h"
#include "lib/base/headroom.h"
#include "lib/base/source.h"

// The first setting or compiler's word that was given, or NULL. A debugger can do without its own.
static const char *first_build_option(const PaintOptions *paint) {
    if (paint->settings && paint->settings[0]) return paint->settings[0];
    for (const char *const *word = paint->compiler_words; word && *word; word++)
        if (!g_str_equal(*word, "debug")) return *word;
    return NULL;
}

static Image *open_built(const char *path, const PaintOptions *paint, Diagnostics *diagnostics) {
    g_autoptr(Image) image = image_load(path, diagnostics);
    const char *option = first_build_option(paint);
    if (!image) diag_hint(diagnostics, "the name of a source ends in .w, .yeti or .paint");
    if (!image || !option) return g_steal_pointer(&image);
    diag_error(diagnostics, NO_SPAN, "cannot apply '%s': %s is already built", option, path);
    return NULL;
}

bool session_restart(Session *session, const MachineOptions *options, Diagnostics *diagnostics) {
    g_clear_pointer(&session->host, host_free);
    g_clear_pointer(&session->machine, machine_free);
    session->machine = machine_new(session->image, options, diagnostics);
    session->memories = machine_memories(session->image, session->machine);
    if (session->machine)
        session->host = host_new(session->image, session->machine, NULL, diagnostics);
    return session->host;
}

Session *session_open(const char *path, const PaintOptions *paint, const MachineOptions *options,
                      Diagnostics *diagnostics) {
    g_autoptr(Session) session = g_new0(Session, 1);
    FREE_IF_OUT_OF_MEMORY(session, session_free);
    PaintOptions listing = *paint;
    listing.listings = session->listings = g_ptr_array_new_with_free_func(g_free);
    session->image = is_source_path(path) ? paint_image(path, &listing, diagnostics)
                                          : open_built(path, paint, diagnostics);
    return session->image && session_restart(session, options, diagnostics)
               ? g_steal_pointer(&session)
               : NULL;
}

void session_free(Session *session) {
    if (!session) return;
    host_free(session->host);
    g_clear_pointer(&session->machine, machine_free);
    image_free(session->image);
    g_ptr_array_unref(session->listings);
    g_free(session);
}

Selection *session_select(const Session *session, const char *name, Diagnostics *diagnostics) {
    return selection_new(&session->image->map, name, NULL, diagnostics);
}

// Kernels that differ only in their settings mostly share theirs, which are given once.
GStrv session_remarks(const Session *session) {
    g_autoptr(GHashTable) earlier = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GStrvBuilder) all = g_strv_builder_new();
    for (guint i = 0; i < session->listings->len; i++) {
        g_auto(GStrv) remarks = listing_remarks(session->listings->pdata[i]);
        for (char **remark = remarks; *remark; remark++)
            if (g_hash_table_add(earlier, g_strdup(*remark))) g_strv_builder_add(all, *remark);
    }
    return g_strv_builder_end(all);
}

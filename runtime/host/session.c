#include "runtime/host/session.h"

#include "runtime/image/transfer.h"

static bool is_source(const char *path) {
    return g_str_has_suffix(path, ".w") || g_str_has_suffix(path, ".yeti") ||
           g_str_has_suffix(path, ".paint");
}

static Image *open_built(const char *path, const PaintOptions *paint, Diagnostics *diagnostics) {
    g_autoptr(Image) image = image_load(path, diagnostics);
    if (!image) diag_hint(diagnostics, "the name of a source ends in .w, .yeti or .paint");
    if (!image || !paint->settings || !paint->settings[0]) return g_steal_pointer(&image);
    diag_error(diagnostics, NO_SPAN, "cannot set %s: %s is already built", paint->settings[0],
               path);
    return NULL;
}

Session *session_open(const char *path, const PaintOptions *paint, const MachineOptions *options,
                      Diagnostics *diagnostics) {
    g_autoptr(Session) session = g_new0(Session, 1);
    PaintOptions listing = *paint;
    listing.listings = session->listings = g_ptr_array_new_with_free_func(g_free);
    session->image = is_source(path) ? paint_image(path, &listing, diagnostics)
                                     : open_built(path, paint, diagnostics);
    if (session->image) session->machine = machine_new(session->image, options, diagnostics);
    return session->machine ? g_steal_pointer(&session) : NULL;
}

void session_free(Session *session) {
    if (!session) return;
    g_clear_pointer(&session->machine, machine_free);
    image_free(session->image);
    g_ptr_array_unref(session->listings);
    g_free(session);
}

Selection *session_select(const Session *session, const char *name, Diagnostics *diagnostics) {
    return selection_new(&session->image->map, name, NULL, diagnostics);
}

Shape selection_shape(const Selection *selection) {
    const MapEntry *entry = selection->lines[0].entry;
    Shape flat = {1, {selection_values(selection)}};
    Shape shape = {.rank = entry->rank - (scalar_info[selection->type].words > 1)};
    if (shape.rank > MAX_NPY_RANK || shape.rank < 0) return flat;
    size_t count = 1;
    for (int i = 0; i < shape.rank; i++) count *= shape.extents[i] = entry->dimensions[i].extent;
    return count == flat.extents[0] ? shape : flat;
}

bool session_read(Session *session, const Selection *selection, uint16_t *words,
                  Diagnostics *diagnostics) {
    Store store = machine_store(session->image, session->machine);
    return symbol_read(&store, selection, words, diagnostics);
}

// An ep and a u1 have fewer values than the format that holds them.
static bool is_ready(NumberFormat format, const void *numbers, ScalarType type) {
    NumberFormat own = format_of(type);
    return format.kind == own.kind && format.bytes == own.bytes && type != SCALAR_EP &&
           type != SCALAR_U1 && (uintptr_t)numbers % sizeof(uint16_t) == 0;
}

static uint16_t *convert(const Selection *selection, NumberFormat format, const char *numbers,
                         Diagnostics *diagnostics) {
    g_autofree uint16_t *words = symbol_buffer(selection, diagnostics);
    if (!words) return NULL;
    size_t count = selection_values(selection);
    size_t fitted = values_convert(format, numbers, count, selection->type, words);
    if (fitted == count) return g_steal_pointer(&words);
    diag_error(diagnostics, NO_SPAN, "%.15g, at index %zu, does not fit %s, whose type is %s",
               number_load(format, numbers + fitted * format.bytes), fitted, selection->name,
               scalar_info[selection->type].name);
    return NULL;
}

bool session_write(Session *session, const Selection *selection, NumberFormat format,
                   const void *numbers, Diagnostics *diagnostics) {
    g_autofree uint16_t *converted = NULL;
    if (!is_ready(format, numbers, selection->type)) {
        numbers = converted = convert(selection, format, numbers, diagnostics);
        if (!converted) return false;
    }
    Store store = machine_store(session->image, session->machine);
    return symbol_write(&store, selection, numbers, diagnostics);
}

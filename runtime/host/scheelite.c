#include "runtime/host/scheelite.h"

#include "assembler/assembler.h"
#include "runtime/host/session.h"
#include "runtime/host/thread_state.h"
#include "runtime/simfabric/log.h"
#include "runtime/simfabric/streams.h"

struct Scheelite {
    Session *loaded; // or NULL
    Diagnostics *diagnostics;
    volatile sig_atomic_t interrupted;

    GHashTable *lines; // each symbol's name, to an array of its MapEntry

    // What the caller has been lent.
    GString *listing;
    GPtrArray *names;
};

const char *scheelite_version(void) { return PACKAGE_VERSION; }

static void forget_messages(Scheelite *session) {
    diagnostics_free(session->diagnostics);
    session->diagnostics = diagnostics_new();
}

static bool begin(Scheelite *session) {
    forget_messages(session);
    return session->loaded || diag_error(session->diagnostics, NO_SPAN, "no program is loaded");
}

Scheelite *scheelite_new(void) {
    Scheelite *session = g_new0(Scheelite, 1);
    session->diagnostics = diagnostics_new();
    session->lines =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_array_unref);
    session->listing = g_string_new(NULL);
    session->names = g_ptr_array_new();
    return session;
}

void scheelite_free(Scheelite *session) {
    if (!session) return;
    session_free(session->loaded);
    diagnostics_free(session->diagnostics);
    g_string_free(session->listing, true);
    g_hash_table_unref(session->lines);
    g_ptr_array_unref(session->names);
    g_free(session);
}

const char *scheelite_messages(const Scheelite *session) { return session->diagnostics->text->str; }

// A caller may ask about every symbol, and a search of the map for each would be quadratic.
static void index_symbols(Scheelite *session, const Map *map) {
    for (const MapEntry *entry = map->entries; entry < map->entries + map->count; entry++) {
        if (entry_is_region(entry)) continue;
        GArray *lines = g_hash_table_lookup(session->lines, entry->name);
        if (!lines) {
            lines = g_array_new(false, false, sizeof(MapEntry));
            g_hash_table_insert(session->lines, (char *)entry->name, lines);
            g_ptr_array_add(session->names, (char *)entry->name);
        }
        g_array_append_vals(lines, entry, 1);
    }
}

bool scheelite_load(Scheelite *session, const char *path, const ScheeliteOptions *options) {
    WITH_DEFAULT_THREAD_STATE;
    forget_messages(session);
    g_hash_table_remove_all(session->lines);
    g_ptr_array_set_size(session->names, 0);
    g_clear_pointer(&session->loaded, session_free);
    ScheeliteOptions given = options ? *options : (ScheeliteOptions){0};
    PaintOptions paint = {.settings = given.settings,
                          .library_paths = given.library_paths,
                          .compiler_words = given.compiler_words,
                          .threads = MAX(given.threads, 0)};
    MachineOptions machine = {.threads = paint.threads, .interrupted = &session->interrupted};
    session->loaded = session_open(path, &paint, &machine, session->diagnostics);
    if (session->loaded) index_symbols(session, &session->loaded->image->map);
    return session->loaded;
}

void scheelite_grid(const Scheelite *session, uint32_t *width, uint32_t *height) {
    *width = session->loaded ? session->loaded->image->layout.width : 0;
    *height = session->loaded ? session->loaded->image->layout.height : 0;
}

int scheelite_kernel_count(const Scheelite *session) {
    return session->loaded ? (int)session->loaded->image->kernels->len : 0;
}

int scheelite_kernel_at(const Scheelite *session, uint32_t x, uint32_t y) {
    uint32_t width, height;
    scheelite_grid(session, &width, &height);
    if (x >= width || y >= height) return NO_KERNEL;
    return layout_at(&session->loaded->image->layout, x, y)->kernel;
}

bool scheelite_kernel(Scheelite *session, int index, ScheeliteKernel *kernel) {
    WITH_DEFAULT_THREAD_STATE;
    if (!begin(session)) return false;
    if (index < 0 || index >= scheelite_kernel_count(session))
        return diag_error(session->diagnostics, NO_SPAN, "there is no kernel %d", index);
    const ImageKernel *found = image_kernel(session->loaded->image, index);
    const GPtrArray *listings = session->loaded->listings;
    if (!listings->len) {
        GString *text = disassemble(found->object, found->name, session->diagnostics);
        if (!text) return false;
        g_string_free(session->listing, true);
        session->listing = text;
    }
    const char *listing = listings->len ? listings->pdata[index] : session->listing->str;
    *kernel = (ScheeliteKernel){found->name, listing, object_free_words(found->object)};
    return true;
}

const char *const *scheelite_symbol_names(Scheelite *session) {
    return list_strings(session->names);
}

static Selection *begin_with_symbol(Scheelite *session, const char *name) {
    if (!begin(session)) return NULL;
    const GArray *lines = g_hash_table_lookup(session->lines, name);
    Map map = lines ? (Map){lines->len, (MapEntry *)lines->data} : session->loaded->image->map;
    return selection_new(&map, name, NULL, session->diagnostics);
}

bool scheelite_symbol(Scheelite *session, const char *name, ScheeliteSymbol *symbol) {
    WITH_DEFAULT_THREAD_STATE;
    g_autoptr(Selection) selection = begin_with_symbol(session, name);
    if (!selection) return false;
    Shape shape = selection_shape(selection);
    *symbol = (ScheeliteSymbol){
        .type = scalar_info[selection->type].name,
        .count = selection_values(selection),
        .rank = shape.rank,
    };
    NumberFormat format = format_of(selection->type);
    g_snprintf(symbol->format, sizeof symbol->format, "%c%d", format.kind, format.bytes);
    G_STATIC_ASSERT(sizeof symbol->shape == sizeof shape.extents);
    memcpy(symbol->shape, shape.extents, sizeof symbol->shape);
    return true;
}

static bool is_whole(const Selection *selection, NumberFormat format, size_t size,
                     Diagnostics *diagnostics) {
    size_t count = selection_values(selection);
    return size == count * format.bytes ||
           diag_error(diagnostics, NO_SPAN, "the %zu values of %s take %zu bytes, not %zu", count,
                      selection->name, count * format.bytes, size);
}

bool scheelite_read(Scheelite *session, const char *name, void *values, size_t size) {
    WITH_DEFAULT_THREAD_STATE;
    g_autoptr(Selection) selection = begin_with_symbol(session, name);
    return selection && selection_has_values(selection, "reading", session->diagnostics) &&
           is_whole(selection, format_of(selection->type), size, session->diagnostics) &&
           symbol_read(&session->loaded->store, selection, values, session->diagnostics);
}

static bool parse_format(const char *text, NumberFormat *format, Diagnostics *diagnostics) {
    *format = strlen(text) == 2 ? (NumberFormat){text[0], text[1] - '0'} : (NumberFormat){0};
    return format_exists(*format) ||
           diag_error(diagnostics, NO_SPAN, "there are no numbers of format '%s'", text);
}

bool scheelite_write(Scheelite *session, const char *name, const char *format, const void *numbers,
                     size_t size) {
    WITH_DEFAULT_THREAD_STATE;
    g_autoptr(Selection) selection = begin_with_symbol(session, name);
    NumberFormat given;
    if (!selection || !selection_has_values(selection, "writing", session->diagnostics) ||
        !parse_format(format, &given, session->diagnostics) ||
        !is_whole(selection, given, size, session->diagnostics) ||
        !symbol_write_numbers(&session->loaded->store, selection, NULL, given, numbers,
                              session->diagnostics))
        return false;
    host_note_input(session->loaded->host);
    return true;
}

bool scheelite_run(Scheelite *session, uint64_t cycles, ScheeliteOutcome *outcome) {
    WITH_DEFAULT_THREAD_STATE;
    static const ScheeliteEnding endings[] = {
        [ENDING_FINISHED] = SCHEELITE_FINISHED,           [ENDING_DEADLOCK] = SCHEELITE_DEADLOCK,
        [ENDING_OUT_OF_CYCLES] = SCHEELITE_OUT_OF_CYCLES, [ENDING_FAULT] = SCHEELITE_FAULT,
        [ENDING_INTERRUPTED] = SCHEELITE_INTERRUPTED,
    };
    if (!begin(session)) return false;
    Outcome ended = host_run(session->loaded->host, cycles);
    session->interrupted = false;
    host_explain(session->loaded->host, session->diagnostics->text);
    *outcome = (ScheeliteOutcome){endings[ended.ending], reported_cycles(&ended)};
    return host_inputs_were_used(session->loaded->host, session->diagnostics);
}

void scheelite_interrupt(Scheelite *session) { session->interrupted = true; }

bool scheelite_save(Scheelite *session, const char *path) {
    WITH_DEFAULT_THREAD_STATE;
    return begin(session) && host_save(session->loaded->host, path, session->diagnostics);
}

static bool begin_with_port(Scheelite *session, ScheelitePort given, EdgePort *port) {
    return begin(session) &&
           (edge_port(given.x, given.y, given.side, given.color, port) ||
            diag_error(session->diagnostics, NO_SPAN,
                       "a port's side is L, R, U or D, and its color is below %d", COLOR_COUNT));
}

bool scheelite_feed(Scheelite *session, ScheelitePort port, const uint32_t *wavelets,
                    size_t count) {
    WITH_DEFAULT_THREAD_STATE;
    EdgePort edge;
    return begin_with_port(session, port, &edge) &&
           host_feed(session->loaded->host, edge, NULL, wavelets, count, session->diagnostics);
}

bool scheelite_feed_numbers(Scheelite *session, ScheelitePort port, const char *type,
                            const char *format, const void *numbers, size_t count) {
    WITH_DEFAULT_THREAD_STATE;
    EdgePort edge;
    NumberFormat given;
    ScalarType scalar;
    if (!begin_with_port(session, port, &edge) ||
        !parse_format(format, &given, session->diagnostics))
        return false;
    if (!scalar_from_name(type, &scalar) || scalar_info[scalar].words > 2)
        return diag_error(session->diagnostics, NO_SPAN, "a wavelet cannot carry a '%s'", type);
    g_autofree uint32_t *wavelets = g_new0(uint32_t, count);
    for (size_t i = 0; i < count; i++) {
        const char *number = (const char *)numbers + i * given.bytes;
        if (format_is_exactly(given, scalar))
            memcpy(&wavelets[i], number, given.bytes);
        else if (!values_convert(given, number, 1, scalar, (uint16_t *)&wavelets[i]))
            return diag_error(session->diagnostics, NO_SPAN, "%.15g does not fit a stream of %s",
                              number_load(given, number), type);
    }
    return host_feed(session->loaded->host, edge, NULL, wavelets, count, session->diagnostics);
}

bool scheelite_listen(Scheelite *session, ScheelitePort port) {
    WITH_DEFAULT_THREAD_STATE;
    EdgePort edge;
    return begin_with_port(session, port, &edge) &&
           host_listen(session->loaded->host, edge, NULL, session->diagnostics);
}

bool scheelite_collect(Scheelite *session, ScheelitePort port, const uint32_t **wavelets,
                       size_t *count) {
    WITH_DEFAULT_THREAD_STATE;
    EdgePort edge;
    if (!begin_with_port(session, port, &edge) ||
        !host_listen(session->loaded->host, edge, NULL, session->diagnostics))
        return false;
    const GArray *collected = host_collect(session->loaded->host, edge);
    *wavelets = (const uint32_t *)collected->data;
    *count = collected->len;
    return true;
}

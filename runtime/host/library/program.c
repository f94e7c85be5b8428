// The session, and the program in it.
#include "assembler/assembler.h"
#include "compiler/tungsten/compile.h"
#include "lib/base/source.h"
#include "runtime/host/library/library.h"

const char *scheelite_version(void) { return PACKAGE_VERSION; }

static void forget_messages(Scheelite *session) {
    diagnostics_free(session->diagnostics);
    session->diagnostics = diagnostics_new();
}

bool library_begin(Scheelite *session) {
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

static void forget_program(Scheelite *session) {
    g_hash_table_remove_all(session->lines);
    g_ptr_array_set_size(session->names, 0);
    g_clear_pointer(&session->loaded, session_free);
}

static void unload(Scheelite *session) {
    forget_program(session);
    g_clear_pointer(&session->recorder, recorder_free);
    g_clear_pointer(&session->replay_log, replay_log_free);
    g_clear_pointer(&session->remarks, g_strfreev);
    g_clear_pointer(&session->arena, arena_free);
    forget_profile(session);
}

bool library_give_up(Scheelite *session) {
    unload(session);
    return report_out_of_memory(session->diagnostics);
}

void scheelite_free(Scheelite *session) {
    if (!session) return;
    unload(session);
    diagnostics_free(session->diagnostics);
    g_string_free(session->listing, true);
    g_hash_table_unref(session->lines);
    g_ptr_array_unref(session->names);
    g_clear_pointer(&session->layouts, arena_free);
    free(session->shown);
    g_free(session);
}

const char *scheelite_messages(const Scheelite *session) { return session->diagnostics->text->str; }

// A caller may ask about every symbol, and a search of the map for each would be quadratic.
static void index_symbols(Scheelite *session, const Map *map) {
    for (const MapEntry *entry = map->entries; entry < map->entries + map->count; entry++) {
        if (map_entry_is_region(entry)) continue;
        GArray *lines = g_hash_table_lookup(session->lines, entry->name);
        if (!lines) {
            lines = g_array_new(false, false, sizeof(MapEntry));
            g_hash_table_insert(session->lines, (char *)entry->name, lines);
            g_ptr_array_add(session->names, (char *)entry->name);
        }
        g_array_append_vals(lines, entry, 1);
    }
}

static GPtrArray *copy_list(Arena *arena, const char *const *items) {
    GPtrArray *list = arena_list(arena);
    for (; items && *items; items++) g_ptr_array_add(list, arena_strdup(arena, *items));
    return list;
}

// The caller may have changed its folder since the first build.
static const char *as_loaded(const BuildSettings *build, const char *path, Arena *arena) {
    g_autofree char *folder = g_get_current_dir();
    if (g_str_equal(folder, build->folder)) return path;
    return arena_own(arena, g_canonicalize_filename(path, build->folder), g_free);
}

Session *library_build(Scheelite *session) {
    const BuildSettings *build = &session->build;
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (guint i = 0; i < build->words->len; i++)
        g_strv_builder_add(builder, build->words->pdata[i]);
    if (is_source_path(build->path)) g_strv_builder_add(builder, "remarks");
    recorder_add_words(session->recorder, builder);
    g_auto(GStrv) words = g_strv_builder_end(builder);
    GPtrArray *folders = arena_list(arena);
    for (guint i = 0; i < build->library_paths->len; i++)
        g_ptr_array_add(folders, (char *)as_loaded(build, build->library_paths->pdata[i], arena));
    PaintOptions paint = {.settings = list_strings(build->settings),
                          .library_paths = list_strings(folders),
                          .compiler_words = (const char *const *)words,
                          .threads = session->plain.threads};
    return session_open(as_loaded(build, build->path, arena), &paint, &session->plain,
                        session->diagnostics);
}

void library_adopt(Scheelite *session, Session *built) {
    recorder_detach(session->recorder);
    forget_program(session);
    session->loaded = built;
    session->is_watched = false;
    index_symbols(session, &built->image->map);
    if (!session->remarks) session->remarks = session_remarks(built);
    if (g_strv_contains(list_strings(session->build.words), "remarks")) return;
    for (guint i = 0; i < built->listings->len; i++)
        listing_drop_remarks(built->listings->pdata[i]);
}

static void note_progress(void *context, uint64_t cycles) {
    __atomic_store_n(&((Scheelite *)context)->progress, cycles, __ATOMIC_RELAXED);
}

uint64_t scheelite_progress(const Scheelite *session) {
    return __atomic_load_n(&session->progress, __ATOMIC_RELAXED);
}

bool scheelite_load(Scheelite *session, const char *path, const ScheeliteOptions *options) {
    LIBRARY_CALL_THAT_RUNS(session);
    forget_messages(session);
    unload(session);
    ScheeliteOptions given = options ? *options : (ScheeliteOptions){0};
    Arena *arena = session->arena = arena_new();
    session->build =
        (BuildSettings){arena_strdup(arena, path), arena_own(arena, g_get_current_dir(), g_free),
                        copy_list(arena, given.settings), copy_list(arena, given.library_paths),
                        copy_list(arena, given.compiler_words)};
    session->plain = (MachineOptions){.threads = MAX(given.threads, 0),
                                      .interrupted = &session->interrupted,
                                      .progress = note_progress,
                                      .progress_context = session};
    session->listened = arena_array(arena, sizeof(EdgePort));
    session->numbered = arena_list(arena);
    session->showing = arena_list(arena);
    session->recorder = recorder_new();
    session->replay_log = is_source_path(path) ? replay_log_new() : NULL;
    Session *built = library_build(session);
    if (built) library_adopt(session, built);
    return built;
}

bool library_connect(Scheelite *session) {
    bool connected = true;
    for (guint i = 0; i < session->listened->len; i++)
        connected &=
            host_listen(session->loaded->host, g_array_index(session->listened, EdgePort, i), NULL,
                        session->diagnostics);
    return attach_recordings(session) && connected;
}

bool scheelite_reset(Scheelite *session) {
    LIBRARY_CALL_THAT_RUNS(session);
    if (!library_begin(session)) return false;
    recorder_detach(session->recorder);
    forget_profile(session);
    session->is_watched = false;
    note_progress(session, 0);
    g_clear_pointer(&session->replay_log, replay_log_free);
    if (is_source_path(session->build.path)) session->replay_log = replay_log_new();
    if (session_restart(session->loaded, &session->plain, session->diagnostics))
        return library_connect(session);
    unload(session);
    return false;
}

const char *const *scheelite_remarks(const Scheelite *session) {
    static const char *const none[] = {NULL};
    return session->remarks ? (const char *const *)session->remarks : none;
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
    LIBRARY_CALL(session);
    if (!library_begin(session)) return false;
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

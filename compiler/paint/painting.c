// What the passes share.
#include "compiler/paint/painting.h"

Painting *painting_new(const PaintOptions *options, Diagnostics *diagnostics) {
    Arena *arena = arena_new();
    Painting *painting = ARENA_NEW(arena, Painting, 1);
    *painting = (Painting){.arena = arena,
                           .options = options,
                           .diagnostics = diagnostics,
                           .inputs = arena_table(arena, g_str_hash, g_str_equal),
                           .misses = arena_table(arena, g_str_hash, g_str_equal),
                           .used_names = arena_table(arena, g_str_hash, g_str_equal),
                           .layout_files = arena_list(arena),
                           .setting_texts = arena_list(arena),
                           .colors = arena_list(arena),
                           .geo_variables = arena_list(arena),
                           .image = image_new()};
    // A rect binds these before any code can have used them.
    g_ptr_array_add(painting->geo_variables, "x");
    g_ptr_array_add(painting->geo_variables, "y");
    return painting;
}

void painting_free(Painting *painting) {
    if (!painting) return;
    g_clear_pointer(&painting->image, image_free);
    arena_free(painting->arena);
}

void painting_add_input(Painting *painting, const char *path) {
    if (!g_hash_table_contains(painting->inputs, path))
        g_hash_table_add(painting->inputs, arena_strdup(painting->arena, path));
}

bool painting_spend(Painting *painting, int64_t work) {
    bool was_within = painting->work <= MAX_PAINTING_WORK;
    painting->work += work;
    if (was_within && painting->work > MAX_PAINTING_WORK)
        diag_error(
            painting->diagnostics, painting->root->span,
            "this layout is too large or irregular: painting it is past the limit of %d steps",
            MAX_PAINTING_WORK);
    return painting->work <= MAX_PAINTING_WORK;
}

char *painting_join(Painting *painting, const char *prefix, const char *name, const char *suffix) {
    size_t size = strlen(prefix) + strlen(name) + strlen(suffix) + 1;
    if (!painting_spend(painting, (int64_t)size * WORK_FOR_A_BYTE)) return NULL;
    char *text = arena_alloc(painting->arena, size);
    g_stpcpy(g_stpcpy(g_stpcpy(text, prefix), name), suffix);
    return text;
}

const char *color_title(Painting *painting, const Color *color) {
    if (color->pin != UNPINNED) return arena_printf(painting->arena, "color %d", color->pin);
    if (color->name) return arena_printf(painting->arena, "color '%s'", color->name);
    return arena_printf(painting->arena, "the color of line %u", span_line(color->span));
}

uint64_t geo_variable_bit(const Painting *painting, const char *name) {
    guint index = 0;
    bool found =
        g_ptr_array_find_with_equal_func(painting->geo_variables, name, g_str_equal, &index);
    return found ? UINT64_C(1) << index : 0;
}

uint64_t variables_bound_by(const Painting *painting, const Replication *replication) {
    uint64_t bound =
        replication->variables ? 0 : geo_variable_bit(painting, replication_dimension(replication));
    for (uint32_t i = 0; i < replication->variable_count; i++)
        bound |= geo_variable_bit(painting, replication->variables[i]->key);
    return bound;
}

bool setting_split(Painting *painting, const char *setting, KernelArgument *argument) {
    const char *equals = strchr(setting, '=');
    if (!equals || equals == setting)
        return diag_error(painting->diagnostics, NO_SPAN, "the setting '%s' is not NAME=VALUE",
                          setting);
    *argument = (KernelArgument){.key = arena_strndup(painting->arena, setting, equals - setting),
                                 .text = equals + 1};
    return true;
}

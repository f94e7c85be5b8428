#include "runtime/data/selection.h"

#include <string.h>

enum { LINES_DESCRIBED = 4, UNLISTED = -1 };

void selection_free(Selection *selection) {
    if (selection) arena_free(selection->arena);
}

const char *without_regions(const char *name) {
    const char *dot = strrchr(name, '.');
    return dot ? dot + 1 : name;
}

// The first symbol that is called `name` in some region, or that lies in a region of that name.
static const char *find_relative(const Map *map, const char *name) {
    g_autofree char *region = g_strconcat(name, g_str_has_suffix(name, ".") ? "" : ".", NULL);
    for (const MapEntry *entry = map->entries; entry < map->entries + map->count; entry++)
        if (!map_entry_is_region(entry) &&
            (g_str_equal(without_regions(entry->name), without_regions(name)) ||
             g_str_has_prefix(entry->name, region)))
            return entry->name;
    return NULL;
}

static void refuse_name(const Map *map, const char *name, Diagnostics *diagnostics) {
    diag_error(diagnostics, NO_SPAN, "no symbol '%s' in the map", name);
    Suggestion suggestion = {.wanted = name};
    for (const MapEntry *entry = map->entries; entry < map->entries + map->count; entry++)
        if (!map_entry_is_region(entry)) suggestion_offer(&suggestion, entry->name);
    if (!suggestion.best) suggestion.best = find_relative(map, name);
    diag_suggest(diagnostics, &suggestion);
    if (!suggestion.best) diag_hint(diagnostics, "a kernel exports its top-level arrays");
}

static bool is_line_of(const MapEntry *entry, const char *name) {
    return g_str_equal(entry->name, name) && !map_entry_is_region(entry);
}

static bool types_agree(ScalarType a, ScalarType b) {
    const ScalarInfo *one = &scalar_info[a], *other = &scalar_info[b];
    return a == b || (!one->is_float && !other->is_float && one->words == other->words &&
                      one->is_signed == other->is_signed);
}

static void find_lines(Selection *selection, const Map *map) {
    size_t count = 0;
    for (uint32_t i = 0; i < map->count; i++)
        count += is_line_of(&map->entries[i], selection->name);
    selection->lines = ARENA_NEW(selection->arena, SelectedLine, count);
    for (const MapEntry *entry = map->entries; selection->line_count < count; entry++) {
        if (!is_line_of(entry, selection->name)) continue;
        selection->mixed |= selection->line_count && !types_agree(entry->type, selection->type);
        selection->type = selection->mixed ? SCALAR_U16 : entry->type;
        selection->lines[selection->line_count++] = (SelectedLine){
            entry, selection->words, ARENA_NEW(selection->arena, size_t, entry->rank),
            ARENA_NEW(selection->arena, int, entry->rank), 0};
        selection->words += map_entry_words(entry);
    }
}

void selection_describe(const Selection *selection, Diagnostics *diagnostics) {
    for (size_t i = 0; i < MIN(selection->line_count, LINES_DESCRIBED); i++) {
        const MapEntry *entry = selection->lines[i].entry;
        g_autoptr(GString) shape = g_string_new(NULL);
        for (const MapDimension *d = entry->dimensions; d < entry->dimensions + entry->rank; d++)
            g_string_append_printf(shape, "%s<%u ", d->name, d->extent);
        diag_note(diagnostics, NO_SPAN, "%s is %s [ %s], from PE (%u, %u)", entry->name,
                  scalar_info[entry->type].name, shape->str, entry->x, entry->y);
    }
    if (selection->line_count > 1)
        diag_hint(diagnostics,
                  "the map has %zu lines called %s, taken one after another; name() "
                  "their regions to tell them apart",
                  selection->line_count, selection->name);
}

Shape selection_shape(const Selection *selection) {
    const SelectedLine *line = &selection->lines[0];
    Shape flat = {1, {selection_values(selection)}};
    Shape shape = {.rank = line->ordered - (scalar_info[selection->type].words > 1)};
    if (shape.rank > MAX_NPY_RANK || shape.rank < 0) return flat;
    size_t count = 1;
    for (int i = 0; i < shape.rank; i++) {
        int index = line->order[line->ordered - 1 - i];
        shape.extents[i] = index == UNLISTED ? 1 : line->entry->dimensions[index].extent;
        count *= shape.extents[i];
    }
    return count == flat.extents[0] ? shape : flat;
}

bool selection_has_values(const Selection *selection, const char *user, Diagnostics *diagnostics) {
    if (selection->mixed) {
        diag_error(diagnostics, NO_SPAN, "%s needs values of one type, but %s names several", user,
                   selection->name);
        selection_describe(selection, diagnostics);
        return false;
    }
    for (size_t i = 0; i < selection->line_count && scalar_info[selection->type].words > 1; i++) {
        const SelectedLine *line = &selection->lines[i];
        if (line->entry->rank && line->strides[line->entry->rank - 1] != 1)
            return diag_error(diagnostics, NO_SPAN,
                              "%s needs " WORD_DIMENSION " last in order=", user);
    }
    return true;
}

static void give_stride(SelectedLine *line, int index, size_t *stride) {
    line->order[line->ordered++] = index;
    line->strides[index] = *stride;
    *stride *= MAX(line->entry->dimensions[index].extent, 1);
}

// Gives the next stride to the last dimension of that name which has none.
static bool place_dimension(SelectedLine *line, const char *name, size_t *stride) {
    for (int i = line->entry->rank - 1; i >= 0; i--) {
        if (line->strides[i] || !g_str_equal(line->entry->dimensions[i].name, name)) continue;
        give_stride(line, i, stride);
        return true;
    }
    return false;
}

// Whether a larger mesh would have a dimension of that name: a replication of one copy, or a side
// of a symbol that lies in one row or column.
static bool is_unlisted(const MapEntry *entry, const char *name) {
    for (int i = 0; i < entry->singleton_count; i++)
        if (g_str_equal(entry->singletons[i], name)) return true;
    bool is_x = g_str_equal(name, "x");
    for (const MapDimension *d = entry->dimensions; d < entry->dimensions + entry->rank; d++)
        if (g_str_equal(d->name, name) || (is_x ? d->x_step : d->y_step)) return false;
    return is_x || g_str_equal(name, "y");
}

static bool place_unlisted(SelectedLine *line, const GPtrArray *names, guint index) {
    guint first;
    g_ptr_array_find_with_equal_func((GPtrArray *)names, names->pdata[index], g_str_equal, &first);
    if (first != index || !is_unlisted(line->entry, names->pdata[index])) return false;
    line->order[line->ordered++] = UNLISTED;
    return true;
}

// Marks the names that the line uses. Returns a dimension that they leave out, or NULL.
static const char *order_line(SelectedLine *line, const GPtrArray *names, bool *used) {
    size_t stride = 1;
    for (guint i = names->len; i-- > 0;)
        used[i] |=
            place_dimension(line, names->pdata[i], &stride) || place_unlisted(line, names, i);
    for (int i = 0; i < line->entry->rank; i++) {
        const MapDimension *dimension = &line->entry->dimensions[i];
        if (!line->strides[i] && dimension->extent > 1) return dimension->name;
    }
    return NULL;
}

static bool apply_order(Selection *selection, const char *order, Diagnostics *diagnostics) {
    g_auto(GStrv) words = g_strsplit_set(order, ", \t", -1);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (char **word = words; *word; word++)
        if (**word) g_ptr_array_add(names, *word);

    bool *used = ARENA_NEW(selection->arena, bool, names->len);
    const char *missing = NULL, *surplus = NULL;
    for (size_t i = 0; i < selection->line_count; i++) {
        selection->lines[i].order = ARENA_NEW(selection->arena, int, names->len);
        const char *left_out = order_line(&selection->lines[i], names, used);
        if (!missing) missing = left_out;
    }
    for (guint i = 0; i < names->len && !surplus; i++)
        if (!used[i]) surplus = names->pdata[i];
    if (!surplus && !missing) return true;

    if (surplus)
        diag_error(diagnostics, NO_SPAN, "order=\"%s\" has a dimension '%s' that %s has not", order,
                   surplus, selection->name);
    else
        diag_error(diagnostics, NO_SPAN, "order=\"%s\" leaves out dimension '%s' of %s", order,
                   missing, selection->name);
    selection_describe(selection, diagnostics);
    return false;
}

static void apply_map_order(Selection *selection) {
    for (size_t i = 0; i < selection->line_count; i++) {
        SelectedLine *line = &selection->lines[i];
        size_t stride = 1;
        for (int index = line->entry->rank; index--;) give_stride(line, index, &stride);
    }
}

Selection *selection_new(const Map *map, const char *name, const char *order,
                         Diagnostics *diagnostics) {
    Arena *arena = arena_new();
    g_autoptr(Selection) selection = ARENA_NEW(arena, Selection, 1);
    *selection =
        (Selection){.arena = arena, .name = arena_strdup(arena, name), .reordered = order != NULL};
    find_lines(selection, map);
    if (selection->line_count == 0) {
        refuse_name(map, name, diagnostics);
        return NULL;
    }
    if (!order)
        apply_map_order(selection);
    else if (!apply_order(selection, order, diagnostics))
        return NULL;
    return g_steal_pointer(&selection);
}

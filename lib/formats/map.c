#include "lib/formats/map.h"

#include "lib/base/digits.h"
#include "lib/formats/layout.h"

#include <string.h>

enum { MAX_RUNS = MAX_MESH_SIDE * MAX_MESH_SIDE };
enum { WIDEST_COLUMN = 128 }; // so that one huge name does not swell every line

typedef enum MapAxis { AXIS_ADDRESS, AXIS_X, AXIS_Y, AXIS_COUNT } MapAxis;

static int64_t origin_on(const MapEntry *entry, MapAxis axis) {
    return axis == AXIS_ADDRESS ? entry->address : axis == AXIS_X ? entry->x : entry->y;
}

static int64_t step_on(const MapDimension *dimension, MapAxis axis) {
    if (axis == AXIS_ADDRESS) return dimension->address_step;
    return axis == AXIS_X ? dimension->x_step : dimension->y_step;
}

uint64_t map_entry_words(const MapEntry *entry) {
    uint64_t words = !map_entry_is_region(entry);
    for (int i = 0; i < entry->rank; i++)
        if (!g_uint64_checked_mul(&words, words, entry->dimensions[i].extent)) words = UINT64_MAX;
    return words;
}

int map_entry_outer_rank(const MapEntry *entry) {
    int rank = entry->rank;
    for (uint32_t words = 1; rank > 0; words *= entry->dimensions[--rank].extent) {
        const MapDimension *next = &entry->dimensions[rank - 1];
        if (next->extent != 1 &&
            (next->x_step || next->y_step || next->address_step != (int64_t)words))
            break;
    }
    return rank;
}

typedef struct AxisRange {
    int64_t least, most;
} AxisRange;

static AxisRange range_on(const MapEntry *entry, MapAxis axis) {
    AxisRange range = {origin_on(entry, axis), origin_on(entry, axis)};
    for (int i = 0; i < entry->rank; i++) {
        int64_t span = step_on(&entry->dimensions[i], axis) * (entry->dimensions[i].extent - 1);
        *(span < 0 ? &range.least : &range.most) += CLAMP(span, -INT32_MAX, INT32_MAX);
    }
    return range;
}

// Strides are worked out even for a line with no words, so its other extents are bounded too.
static bool has_sound_extents(const MapEntry *entry) {
    uint64_t room = (uint64_t)MAX_RUNS * MAPPED_END;
    for (int i = 0; i < entry->rank; i++) room /= MAX(entry->dimensions[i].extent, 1);
    return room > 0;
}

bool map_entry_fits(const MapEntry *entry, uint32_t width, uint32_t height) {
    uint64_t words = map_entry_words(entry);
    if (words == 0) return has_sound_extents(entry);
    MapEntry runs = *entry;
    runs.rank = map_entry_outer_rank(entry);
    AxisRange address = range_on(entry, AXIS_ADDRESS);
    AxisRange x = range_on(entry, AXIS_X), y = range_on(entry, AXIS_Y);
    return map_entry_words(&runs) <= MAX_RUNS && words % scalar_info[entry->type].words == 0 &&
           words_exist(address.least, address.most - address.least + 1) && x.least >= 0 &&
           x.most < width && y.least >= 0 && y.most < height;
}

// A line's fields: the name, the dimensions, then an expression for each axis.
enum {
    FIELD_NAME,
    FIELD_DIMENSIONS,
    FIELD_FIRST_AXIS,
    FIELD_COUNT = FIELD_FIRST_AXIS + AXIS_COUNT
};

static void append_dimensions(GString *out, const MapEntry *entry) {
    for (int i = 0; i < entry->rank; i++) {
        if (i) g_string_append_c(out, ' ');
        g_string_append_c(g_string_append(out, entry->dimensions[i].name), '<');
        append_digits(out, entry->dimensions[i].extent, 10);
    }
}

static void append_expression(GString *out, const MapEntry *entry, MapAxis axis) {
    if (axis == AXIS_ADDRESS) g_string_append(out, "0x");
    append_digits(out, origin_on(entry, axis), axis == AXIS_ADDRESS ? 16 : 10);
    for (int i = 0; i < entry->rank; i++) {
        const MapDimension *dimension = &entry->dimensions[i];
        int64_t step = step_on(dimension, axis);
        if (step == 0 || dimension->extent == 1) continue;
        g_string_append_c(out, step < 0 ? '-' : '+');
        if (ABS(step) != 1) {
            append_digits(out, ABS(step), 10);
            g_string_append_c(out, '*');
        }
        g_string_append(out, dimension->name);
    }
}

static void append_field(GString *out, const MapEntry *entry, int field) {
    switch (field) {
    case FIELD_NAME: g_string_append(out, entry->name); break;
    case FIELD_DIMENSIONS: append_dimensions(out, entry); break;
    default: append_expression(out, entry, field - FIELD_FIRST_AXIS);
    }
}

static void append_line(GString *out, const MapEntry *entry, const size_t widths[FIELD_COUNT]) {
    static const char *const after[FIELD_COUNT] = {" [ ", " ] ( ", " ", " ", " )"};
    for (int field = 0; field < FIELD_COUNT; field++) {
        size_t end = out->len + widths[field];
        append_field(out, entry, field);
        while (out->len < end) g_string_append_c(out, ' ');
        g_string_append(out, after[field]);
    }
}

GString *map_format(const Map *map) {
    GString *out = g_string_new(NULL);
    size_t widths[FIELD_COUNT] = {0};
    for (uint32_t i = 0; i < map->count; i++) {
        for (int field = 0; field < FIELD_COUNT; field++) {
            append_field(out, &map->entries[i], field);
            if (out->len <= WIDEST_COLUMN) widths[field] = MAX(widths[field], out->len);
            g_string_truncate(out, 0);
        }
    }
    for (uint32_t i = 0; i < map->count; i++) {
        append_line(out, &map->entries[i], widths);
        g_string_append_c(out, '\n');
    }
    return out;
}

static const char *skip_space(const char *at) {
    while (g_ascii_isspace(*at)) at++;
    return at;
}

// What follows `wanted` at the start of `text`, white space aside; NULL if it is not there.
static const char *skip_match(const char *text, const char *wanted) {
    for (; *(wanted = skip_space(wanted)); wanted++, text++)
        if (*(text = skip_space(text)) != *wanted) return NULL;
    return text;
}

bool map_matches(const Map *map, const Source *text, const char *image_path,
                 Diagnostics *diagnostics) {
    g_autoptr(GString) wanted = g_string_new(NULL);
    const char *at = text->text;
    for (uint32_t i = 0; i < map->count; i++) {
        append_line(wanted, &map->entries[i], (size_t[FIELD_COUNT]){0});
        const char *next = skip_match(at, wanted->str);
        if (!next) break;
        at = next;
        g_string_truncate(wanted, 0);
    }
    at = skip_space(at);
    if (!*at && !wanted->len) return true;

    uint32_t start = at - text->text;
    diag_error(diagnostics, (Span){text, start, start + strcspn(at, "\n")},
               "this is not the map of %s", image_path);
    diag_note(diagnostics, NO_SPAN, "its map has %s", wanted->len ? wanted->str : "no more lines");
    diag_hint(diagnostics, "use the image and the map from one run of paint");
    return false;
}

#include "compiler/paint/extents.h"

// Changes nothing unless the lattice has at most one repeat along each axis.
static void describe_lattice(MapEntry *entry, Lattice lattice) {
    MapDimension axes[2] = {{"y", 1, 0, 0, 1}, {"x", 1, 0, 1, 0}};
    for (const Repeat *repeat = lattice.repeats; repeat; repeat = repeat->outer) {
        MapDimension *axis = &axes[repeat->dx != 0];
        if (axis->extent > 1 || repeat->unrolled) return;
        *axis = (MapDimension){axis->name, repeat->count, 0, repeat->dx, repeat->dy};
    }
    memcpy(entry->dimensions, axes, sizeof axes);
    entry->x = lattice.x;
    entry->y = lattice.y;
}

// With room for two more dimensions.
static MapEntry box_entry(Arena *arena, const char *name, Box box) {
    MapDimension axes[4] = {{"y", box.bottom - box.top, 0, 0, 1},
                            {"x", box.right - box.left, 0, 1, 0}};
    return (MapEntry){arena_strdup(arena, name), .x = box.left, .y = box.top, .rank = 2,
                      .dimensions = arena_copy(arena, axes, sizeof axes)};
}

void map_extent(Arena *arena, GArray *entries, const Extent *extent) {
    MapEntry entry = box_entry(arena, extent->name, extent->box);
    if (extent->lattice_count == 1) describe_lattice(&entry, extent->lattice);
    g_array_append_val(entries, entry);
}

static bool map_has(const GArray *entries, const char *name) {
    for (guint i = 0; i < entries->len; i++)
        if (g_str_equal(g_array_index(entries, MapEntry, i).name, name)) return true;
    return false;
}

void map_registers(const Painting *painting, GArray *entries) {
    static const struct {
        const char *name;
        uint32_t address, count, words;
    } registers[] = {
        {"owq", MAPPED_OUTPUT_QUEUES, FABRIC_QUEUES, 1},
        {"iwq", MAPPED_INPUT_QUEUES, FABRIC_QUEUES, 2},
        {"router", MAPPED_ROUTES, COLOR_COUNT, 1},
        {"switch", MAPPED_SWITCHES, COLOR_COUNT, 4},
        {"rowid", MAPPED_ROW, 1, 1},
        {"colid", MAPPED_COLUMN, 1, 1},
    };
    for (size_t i = G_N_ELEMENTS(registers); i--;) {
        if (map_has(entries, registers[i].name)) continue;
        MapEntry entry = box_entry(painting->image->arena, registers[i].name, painting->root->box);
        entry.type = SCALAR_U16;
        entry.address = registers[i].address;
        uint32_t words = registers[i].words;
        entry.dimensions[entry.rank++] =
            (MapDimension){"r", registers[i].count, .address_step = (int32_t)words};
        if (words > 1)
            entry.dimensions[entry.rank++] = (MapDimension){"n", words, .address_step = 1};
        g_array_insert_val(entries, painting->plan.extents->len, entry);
    }
}

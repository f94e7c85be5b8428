// Builds the symbol map. A placement gives each symbol one line, if all its PEs' kernels agree on
// where and what the symbol is; otherwise a line for each copy, or at worst for each PE.
#include "compiler/paint/painting.h"

// The lines that belong to no kernel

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

static void map_named_region(Arena *arena, GArray *entries, const NamedRegion *named) {
    MapEntry entry = box_entry(arena, named->name, named->box);
    if (named->lattice_count == 1) describe_lattice(&entry, named->lattice);
    g_array_append_val(entries, entry);
}

static bool map_has(const GArray *entries, const char *name) {
    for (guint i = 0; i < entries->len; i++)
        if (g_str_equal(g_array_index(entries, MapEntry, i).name, name)) return true;
    return false;
}

// They go between the named regions and the symbols, but give way to a symbol of the same name.
static void map_registers(const Painting *painting, GArray *entries) {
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
        g_array_insert_val(entries, painting->flat.named_regions->len, entry);
    }
}

// The kernels' symbols

typedef struct Mapper {
    Painting *painting;
    GArray *entries;
    GStringChunk *words;  // the names of dimensions, each once
    GHashTable **symbols; // for each kernel, by name, once one is looked up
    GHashTable *listed; // what `code` placements gave, as KERNEL NAME; NULL if there is no overlay
} Mapper;

// The copies of one placement.
typedef struct PlacementGroup {
    const Placement *placements;
    uint32_t count;
} PlacementGroup;

static const Object *object_of(const Mapper *mapper, int kernel) {
    return image_kernel(mapper->painting->image, kernel)->object;
}

static const Symbol *symbol_in(Mapper *mapper, int kernel, const char *name) {
    GHashTable **table = &mapper->symbols[kernel];
    if (!*table) {
        const Object *object = object_of(mapper, kernel);
        *table = arena_table(mapper->painting->arena, g_str_hash, g_str_equal);
        for (Symbol *symbol = object->symbols; symbol < object->symbols + object->symbol_count;
             symbol++)
            if (!symbol->local) g_hash_table_insert(*table, (char *)symbol->name, symbol);
    }
    return g_hash_table_lookup(*table, name);
}

static bool symbols_agree(const Symbol *a, const Symbol *b) {
    bool agree = a->address == b->address && a->type == b->type && a->rank == b->rank;
    for (int i = 0; agree && i < a->rank; i++)
        agree = a->dimensions[i].extent == b->dimensions[i].extent &&
                g_strcmp0(a->dimensions[i].name, b->dimensions[i].name) == 0;
    return agree;
}

static int kernel_at(const Mapper *mapper, Point point) {
    return layout_at(&mapper->painting->image->layout, point.x, point.y)->kernel;
}

// Only an overlay can make the kernel vary within a lattice. NULL after errors.
static GArray *kernels_of(const Mapper *mapper, PlacementGroup site) {
    enum { WORK_FOR_A_PE = 16 };
    g_autoptr(GArray) kernels = g_array_new(false, false, sizeof(int));
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (uint32_t i = 0; i < site.count; i++) {
        Lattice lattice = site.placements[i].lattice;
        uint32_t size = mapper->listed ? lattice_size(lattice) : 1;
        if (!painting_spend(mapper->painting, (int64_t)size * WORK_FOR_A_PE)) return NULL;
        for (uint32_t k = 0; k < size; k++) {
            int kernel = kernel_at(mapper, lattice_point(lattice, k));
            if (g_hash_table_add(seen, GINT_TO_POINTER(kernel)))
                g_array_append_val(kernels, kernel);
        }
    }
    return g_steal_pointer(&kernels);
}

typedef enum Agreement { AGREED, VARIED, MISSING } Agreement;

static Agreement agreement_on(Mapper *mapper, const GArray *kernels, const Symbol *symbol) {
    Agreement agreement = AGREED;
    for (guint i = 1; i < kernels->len; i++) {
        const Symbol *other = symbol_in(mapper, g_array_index(kernels, int, i), symbol->name);
        if (!other) return MISSING;
        if (!symbols_agree(symbol, other)) agreement = VARIED;
    }
    return agreement;
}

static bool has_name(const MapEntry *entry, const char *name) {
    for (int i = 0; i < entry->rank; i++)
        if (g_str_equal(entry->dimensions[i].name, name)) return true;
    for (int i = 0; i < entry->singleton_count; i++)
        if (g_str_equal(entry->singletons[i], name)) return true;
    return false;
}

// A name that the line has already is numbered, so that `order=` can tell the two apart.
static const char *unique_name(Mapper *mapper, const MapEntry *entry, const char *name) {
    const char *unique = g_string_chunk_insert_const(mapper->words, name);
    for (int clashes = 1; has_name(entry, unique); clashes++) {
        g_autofree char *numbered = g_strdup_printf("%s_%d", name, clashes);
        unique = g_string_chunk_insert_const(mapper->words, numbered);
    }
    return unique;
}

static void add_dimension(Mapper *mapper, MapEntry *entry, MapDimension dimension) {
    dimension.name = unique_name(mapper, entry, dimension.name);
    entry->dimensions[entry->rank++] = dimension;
}

// One is left out if a dimension inside it has taken the name that it would have in a larger mesh:
// an order that was written for that mesh must be refused, and not misread.
static void add_singletons(Mapper *mapper, MapEntry *entry, const Singleton *singleton) {
    if (!singleton) return;
    add_singletons(mapper, entry, singleton->outer);
    size_t length = strlen(singleton->name);
    for (int i = singleton->repeats; i < entry->rank; i++) {
        const char *name = entry->dimensions[i].name;
        if (g_str_has_prefix(name, singleton->name) && strchr("_", name[length])) return;
    }
    const char *name = unique_name(mapper, entry, singleton->name);
    entry->singletons[entry->singleton_count++] = name;
}

static void add_repeats(Mapper *mapper, MapEntry *entry, const Repeat *repeat, bool with_unrolled) {
    if (!repeat) return;
    add_repeats(mapper, entry, repeat->outer, with_unrolled);
    if (with_unrolled || !repeat->unrolled)
        add_dimension(mapper, entry,
                      (MapDimension){repeat->name, repeat->count, 0, repeat->dx, repeat->dy});
}

static void add_shape(Mapper *mapper, MapEntry *entry, const Symbol *symbol) {
    int first = entry->rank;
    if (symbol->rank == 0) add_dimension(mapper, entry, (MapDimension){"n", .extent = 1});
    for (int i = 0; i < symbol->rank; i++) {
        char numbered[16];
        g_snprintf(numbered, sizeof numbered, "n%d", i);
        add_dimension(mapper, entry,
                      (MapDimension){symbol->dimensions[i].name ?: numbered,
                                     .extent = symbol->dimensions[i].extent});
    }
    uint32_t words = scalar_info[symbol->type].words, step = 1;
    if (words > 1) add_dimension(mapper, entry, (MapDimension){WORD_DIMENSION, .extent = words});
    for (int i = entry->rank; i-- > first; step *= entry->dimensions[i].extent)
        entry->dimensions[i].address_step = (int32_t)step;
}

// This is what bounds the size of the map, whatever the lengths of its lines.
static int64_t work_for_line(const MapEntry *entry) {
    enum { BYTES_FOR_A_DIMENSION = 4 };
    size_t bytes = strlen(entry->name);
    for (int i = 0; i < entry->rank; i++)
        bytes += strlen(entry->dimensions[i].name) + BYTES_FOR_A_DIMENSION;
    for (int i = 0; i < entry->singleton_count; i++) bytes += strlen(entry->singletons[i]);
    return (int64_t)bytes * WORK_FOR_A_BYTE;
}

static bool add_line(Mapper *mapper, const char *name, const Symbol *symbol, Lattice lattice,
                     const Singleton *singletons, bool with_unrolled) {
    Painting *painting = mapper->painting;
    if (mapper->entries->len >= MAX_MAP_LINES)
        return diag_error(painting->diagnostics, painting->root->span,
                          "this layout's map is past the limit of %d lines", MAX_MAP_LINES);
    Arena *arena = painting->image->arena;
    int most = (lattice.repeats ? lattice.repeats->depth : 0) + MAX(symbol->rank, 1) + 1;
    MapEntry entry = {name,      symbol->type, symbol->address,
                      lattice.x, lattice.y,    .dimensions = ARENA_NEW(arena, MapDimension, most)};
    add_repeats(mapper, &entry, lattice.repeats, with_unrolled);
    add_shape(mapper, &entry, symbol);
    if (singletons) entry.singletons = ARENA_NEW(arena, const char *, singletons->count);
    add_singletons(mapper, &entry, singletons);
    g_array_append_val(mapper->entries, entry);
    if (!painting_spend(painting, work_for_line(&entry))) return false;
    const Layout *layout = &painting->image->layout;
    return map_entry_fits(&entry, layout->width, layout->height) ||
           diag_error(painting->diagnostics, painting->root->span,
                      "this layout's copies overlap so much that %s has more words than the fabric",
                      name);
}

static bool add_lines_of_copy(Mapper *mapper, const char *name, const char *symbol_name,
                              const Placement *copy) {
    Lattice lattice = copy->lattice;
    const Symbol *symbol =
        symbol_in(mapper, kernel_at(mapper, lattice_point(lattice, 0)), symbol_name);
    g_autoptr(GArray) kernels =
        mapper->listed ? kernels_of(mapper, (PlacementGroup){copy, 1}) : NULL;
    if (mapper->listed && !kernels) return false;
    if (!kernels || agreement_on(mapper, kernels, symbol) == AGREED)
        return add_line(mapper, name, symbol, lattice, copy->singletons, false);
    for (uint32_t i = 0, size = lattice_size(lattice); i < size; i++) {
        Point point = lattice_point(lattice, i);
        symbol = symbol_in(mapper, kernel_at(mapper, point), symbol_name);
        if (!add_line(mapper, name, symbol, (Lattice){point.x, point.y, NULL}, NULL, false))
            return false;
    }
    return true;
}

static bool is_even(Lattice lattice) {
    for (const Repeat *repeat = lattice.repeats; repeat; repeat = repeat->outer)
        if (repeat->uneven) return false;
    return true;
}

// An overlay's kernel also holds the symbols of the code under it, which has listed them already.
static bool claim_name(Mapper *mapper, const Placement *placement, const GArray *kernels,
                       const char *name) {
    bool is_new = false;
    for (guint i = 0; i < kernels->len; i++) {
        g_autofree char *key = g_strdup_printf("%d %s", g_array_index(kernels, int, i), name);
        if (g_hash_table_contains(mapper->listed, key)) continue;
        if (!placement->overlay)
            g_hash_table_add(mapper->listed, arena_strdup(mapper->painting->arena, key));
        is_new = true;
    }
    return is_new || !placement->overlay;
}

// A symbol that some of the site's kernels lack is an overlay's, and is listed with that.
static bool add_symbol(Mapper *mapper, PlacementGroup site, const GArray *kernels,
                       const Symbol *symbol) {
    const Placement *first = site.placements;
    Agreement agreement = agreement_on(mapper, kernels, symbol);
    const char *name =
        arena_printf(mapper->painting->image->arena, "%s%s", first->prefix, symbol->name);
    if (!painting_spend(mapper->painting, (int64_t)strlen(name) * kernels->len)) return false;
    if (agreement == MISSING || (mapper->listed && !claim_name(mapper, first, kernels, name)))
        return true;
    if (agreement == AGREED && is_even(first->lattice))
        return add_line(mapper, name, symbol, first->lattice, first->singletons, true);
    for (uint32_t i = 0; i < site.count; i++)
        if (!add_lines_of_copy(mapper, name, symbol->name, &site.placements[i])) return false;
    return true;
}

static bool add_site(Mapper *mapper, PlacementGroup site) {
    g_autoptr(GArray) kernels = kernels_of(mapper, site);
    if (!kernels) return false;
    const Object *object = object_of(mapper, g_array_index(kernels, int, 0));
    for (const Symbol *symbol = object->symbols; symbol < object->symbols + object->symbol_count;
         symbol++)
        if (!symbol->local && !add_symbol(mapper, site, kernels, symbol)) return false;
    return true;
}

static bool repeats_agree(const Repeat *a, const Repeat *b) {
    for (; a && b; a = a->outer, b = b->outer)
        if (a->count != b->count || a->dx != b->dx || a->dy != b->dy ||
            !g_str_equal(a->name, b->name))
            return false;
    return a == b;
}

static guint site_hash(const void *site) {
    const Placement *first = ((const PlacementGroup *)site)->placements;
    return g_str_hash(first->prefix) + first->lattice.x + first->lattice.y * MAX_MESH_SIDE;
}

// A region can occur twice in a union, as when each occurrence is painted with another color.
static gboolean sites_coincide(const void *first, const void *second) {
    const PlacementGroup *one = first, *other = second;
    bool same = one->count == other->count;
    for (uint32_t i = 0; same && i < one->count; i++) {
        const Placement *a = &one->placements[i], *b = &other->placements[i];
        same = a->overlay == b->overlay && g_str_equal(a->prefix, b->prefix) &&
               a->lattice.x == b->lattice.x && a->lattice.y == b->lattice.y &&
               repeats_agree(a->lattice.repeats, b->lattice.repeats);
    }
    return same;
}

static int by_site(const void *first, const void *second) {
    const Placement *a = first, *b = second;
    return a->overlay != b->overlay ? a->overlay - b->overlay : (int)(a->site - b->site);
}

bool build_map(Painting *painting) {
    Image *image = painting->image;
    GArray *entries = arena_array(image->arena, sizeof(MapEntry));
    Mapper mapper = {
        painting, entries,
        arena_own(image->arena, g_string_chunk_new(BUFSIZ), (GDestroyNotify)g_string_chunk_free),
        ARENA_NEW(painting->arena, GHashTable *, image->kernels->len), NULL};
    for (guint i = 0; i < painting->flat.named_regions->len; i++)
        map_named_region(image->arena, entries,
                         &g_array_index(painting->flat.named_regions, NamedRegion, i));

    g_array_sort(painting->flat.placements, by_site); // stable, so copies stay in order
    const Placement *placements = (Placement *)painting->flat.placements->data;
    guint count = painting->flat.placements->len;
    if (count && placements[count - 1].overlay)
        mapper.listed = arena_table(painting->arena, g_str_hash, g_str_equal);
    GHashTable *sites = arena_table(painting->arena, site_hash, sites_coincide);
    for (guint first = 0, end = 0; first < count; first = end) {
        while (end < count && by_site(&placements[first], &placements[end]) == 0) end++;
        PlacementGroup *site = ARENA_NEW(painting->arena, PlacementGroup, 1);
        *site = (PlacementGroup){&placements[first], end - first};
        if (g_hash_table_add(sites, site) && !add_site(&mapper, *site)) return false;
    }
    if (painting->options->map_registers) map_registers(painting, entries);
    image->map = (Map){entries->len, (MapEntry *)entries->data};
    return true;
}

#include "lib/formats/image_program.h"

#include "lib/base/bytes.h"

// Everything is made of 32-bit numbers and counted byte strings; docs/formats.md gives the order.
enum { BLOB_ALIGNMENT = 8, NUMBER_BYTES = sizeof(uint32_t) };

static void put_all(GByteArray *out, const uint32_t *numbers, size_t count) {
    g_byte_array_append(out, (const guint8 *)numbers, count * sizeof *numbers);
}

#define PUT(out, ...)                                                                              \
    put_all(out, (uint32_t[]){__VA_ARGS__}, sizeof((uint32_t[]){__VA_ARGS__}) / NUMBER_BYTES)

static void put_name(GByteArray *out, const char *name) {
    PUT(out, strlen(name));
    g_byte_array_append(out, (const guint8 *)name, strlen(name));
}

static void put_route(GByteArray *out, const Route *route) {
    PUT(out, route->positions);
    if (route->positions) PUT(out, route->start, route->pop, route->ring);
    for (const Rule *rule = route->rules; rule < route->rules + route->positions; rule++)
        PUT(out, rule->inputs, rule->outputs, rule->swap);
}

static void put_layout(GByteArray *out, const Layout *layout) {
    PUT(out, layout->left, layout->top, layout->width, layout->height, layout->column_classes,
        layout->row_classes, layout->type_count);
    put_all(out, layout->column_class, layout->width);
    put_all(out, layout->row_class, layout->height);
    put_all(out, layout->grid, (size_t)layout->row_classes * layout->column_classes);
    for (const TileType *type = layout->types; type < layout->types + layout->type_count; type++) {
        PUT(out, type->kernel + 1, type->message_colors);
        for (int color = 0; color < COLOR_COUNT; color++) put_route(out, &type->routes[color]);
    }
}

static void put_entry(GByteArray *out, const MapEntry *entry) {
    put_name(out, entry->name);
    PUT(out, entry->type, entry->address, entry->x, entry->y, entry->singleton_count + entry->rank);
    for (int i = 0; i < entry->singleton_count; i++) {
        put_name(out, entry->singletons[i]);
        PUT(out, 1, 0, 0, 0);
    }
    for (int i = 0; i < entry->rank; i++) {
        const MapDimension *dimension = &entry->dimensions[i];
        put_name(out, dimension->name);
        PUT(out, dimension->extent, dimension->address_step, dimension->x_step, dimension->y_step);
    }
}

static void put_kernel(GByteArray *out, const ImageKernel *kernel) {
    put_name(out, kernel->name);
    size_t size;
    const guint8 *elf = g_bytes_get_data(kernel->elf, &size);
    PUT(out, size);
    g_byte_array_append(out, (guint8[BLOB_ALIGNMENT]){0}, -out->len % BLOB_ALIGNMENT);
    g_byte_array_append(out, elf, size);
}

GBytes *image_program_encode(const Image *image) {
    GByteArray *out = g_byte_array_new();
    PUT(out, image->kernels->len);
    for (guint i = 0; i < image->kernels->len; i++) put_kernel(out, image_kernel(image, (int)i));
    put_layout(out, &image->layout);
    PUT(out, image->map.count);
    for (uint32_t i = 0; i < image->map.count; i++) put_entry(out, &image->map.entries[i]);
    if (image->source_hashes->len) PUT(out, image->source_hashes->len);
    put_all(out, (const uint32_t *)image->source_hashes->data,
            (size_t)2 * image->source_hashes->len);
    return g_byte_array_free_to_bytes(out);
}

typedef struct ProgramReader {
    Cursor cursor;
    Arena *arena;
    const char *flaw; // the first
} ProgramReader;

static bool require(ProgramReader *reader, bool sound, const char *what) {
    if (!reader->flaw && !sound) reader->flaw = what;
    return sound;
}

// A number below `bound`; after a flaw, 0.
static uint32_t get_below(ProgramReader *reader, uint64_t bound, const char *what) {
    uint32_t number = cursor_u32(&reader->cursor);
    return require(reader, number < bound, what) ? number : 0;
}

// A count of things that take at least `numbers` each, which bounds what is allocated for them.
static uint32_t get_count(ProgramReader *reader, size_t numbers) {
    uint32_t count = cursor_u32(&reader->cursor);
    size_t room = reader->cursor.left / (numbers * NUMBER_BYTES);
    return require(reader, count <= room, "a count") ? count : 0;
}

static uint32_t *get_indices(ProgramReader *reader, size_t count, uint32_t bound,
                             const char *what) {
    if (!require(reader, count <= reader->cursor.left / NUMBER_BYTES, "a count")) return NULL;
    uint32_t *indices = ARENA_NEW(reader->arena, uint32_t, count);
    for (size_t i = 0; i < count; i++) indices[i] = get_below(reader, bound, what);
    return indices;
}

static const char *get_name(ProgramReader *reader) {
    uint32_t length = cursor_u32(&reader->cursor);
    const char *name = cursor_take(&reader->cursor, length);
    if (!require(reader, name && g_utf8_validate_len(name, length, NULL), "a name")) return "";
    return arena_strndup(reader->arena, name, length);
}

static void get_kernel(ProgramReader *reader, GBytes *bytes, GArray *kernels) {
    ImageKernel kernel = {.name = get_name(reader)};
    uint32_t size = cursor_u32(&reader->cursor);
    size_t offset = g_bytes_get_size(bytes) - reader->cursor.left;
    size_t padding = -offset % BLOB_ALIGNMENT;
    if (!require(reader, cursor_take(&reader->cursor, padding + size), "a kernel's size")) return;
    kernel.elf = g_bytes_new_from_bytes(bytes, offset + padding, size);
    g_array_append_val(kernels, kernel);
}

static void get_route(ProgramReader *reader, Route *route) {
    route->positions = get_below(reader, SWITCH_POSITIONS + 1, "a route");
    if (!route->positions) return;
    route->start = get_below(reader, route->positions, "a route");
    route->pop = get_below(reader, POP_ON_ADVANCE_OR_NOP + 1, "a route");
    route->ring = get_below(reader, 2, "a route");
    for (Rule *rule = route->rules; rule < route->rules + route->positions; rule++) {
        rule->inputs = get_below(reader, 1 << PORT_COUNT, "a route");
        rule->outputs = get_below(reader, 1 << PORT_COUNT, "a route");
        rule->swap = get_below(reader, 2, "a route");
    }
}

// Whether any PE that is above the fabric, or to its left, has a kernel.
static bool has_outlying_kernel(const Layout *layout) {
    g_autofree bool *above = g_new0(bool, layout->row_classes);
    g_autofree bool *beside = g_new0(bool, layout->column_classes);
    for (uint32_t y = 0; y < layout->top; y++) above[layout->row_class[y]] = true;
    for (uint32_t x = 0; x < layout->left; x++) beside[layout->column_class[x]] = true;
    const uint32_t *cell = layout->grid;
    for (uint32_t row = 0; row < layout->row_classes; row++)
        for (uint32_t column = 0; column < layout->column_classes; column++, cell++)
            if ((above[row] || beside[column]) && layout->types[*cell].kernel != NO_KERNEL)
                return true;
    return false;
}

static void get_layout(ProgramReader *reader, Layout *layout, uint32_t kernel_count) {
    const char *size = "the mesh's size";
    layout->left = cursor_u32(&reader->cursor);
    layout->top = cursor_u32(&reader->cursor);
    layout->width = get_below(reader, MAX_MESH_SIDE + 1, size);
    layout->height = get_below(reader, MAX_MESH_SIDE + 1, size);
    require(reader, layout->left < layout->width && layout->top < layout->height, size);
    layout->column_classes = get_count(reader, 1);
    layout->row_classes = get_count(reader, 1);
    layout->type_count = get_count(reader, COLOR_COUNT);
    layout->column_class = get_indices(reader, layout->width, layout->column_classes, "a class");
    layout->row_class = get_indices(reader, layout->height, layout->row_classes, "a class");
    layout->grid = get_indices(reader, (size_t)layout->row_classes * layout->column_classes,
                               layout->type_count, "a tile's type");
    layout->types = ARENA_NEW(reader->arena, TileType, layout->type_count);
    for (TileType *type = layout->types; type < layout->types + layout->type_count; type++) {
        type->kernel = (int32_t)get_below(reader, kernel_count + 1, "a tile's kernel") - 1;
        type->message_colors = get_below(reader, 1 << COLOR_COUNT, "a set of colors");
        for (int color = 0; color < COLOR_COUNT; color++) get_route(reader, &type->routes[color]);
    }
    require(reader, reader->flaw || !has_outlying_kernel(layout), "a kernel's place");
}

// The replications of one copy are stored as leading dimensions that go nowhere.
static void split_singletons(MapEntry *entry, Arena *arena) {
    for (; entry->rank; entry->rank--, entry->dimensions++) {
        const MapDimension *first = entry->dimensions;
        if (first->extent != 1 || first->address_step || first->x_step || first->y_step) return;
        if (!entry->singletons) entry->singletons = ARENA_NEW(arena, const char *, entry->rank);
        entry->singletons[entry->singleton_count++] = first->name;
    }
}

static void get_entry(ProgramReader *reader, MapEntry *entry, const Layout *layout) {
    Cursor *cursor = &reader->cursor;
    entry->name = get_name(reader);
    entry->type = get_below(reader, SCALAR_TYPE_COUNT, "a symbol's type");
    entry->address = cursor_u32(cursor);
    entry->x = cursor_u32(cursor);
    entry->y = cursor_u32(cursor);
    entry->rank = (int)get_count(reader, 5);
    entry->dimensions = ARENA_NEW(reader->arena, MapDimension, entry->rank);
    for (int i = 0; i < entry->rank; i++) {
        MapDimension *dimension = &entry->dimensions[i];
        dimension->name = get_name(reader);
        dimension->extent = cursor_u32(cursor);
        dimension->address_step = (int32_t)cursor_u32(cursor);
        dimension->x_step = (int32_t)cursor_u32(cursor);
        dimension->y_step = (int32_t)cursor_u32(cursor);
    }
    split_singletons(entry, reader->arena);
    require(reader, map_entry_fits(entry, layout->width, layout->height), "a symbol's place");
}

const char *image_program_decode(Image *image, GBytes *bytes) {
    ProgramReader reader = {.cursor = cursor_on(bytes), .arena = image->arena};
    for (uint32_t count = get_count(&reader, 2); count && !reader.flaw; count--)
        get_kernel(&reader, bytes, image->kernels);
    get_layout(&reader, &image->layout, image->kernels->len);
    Map *map = &image->map;
    map->count = get_count(&reader, 6);
    map->entries = ARENA_NEW(image->arena, MapEntry, map->count);
    for (uint32_t i = 0; i < map->count && !reader.flaw; i++)
        get_entry(&reader, &map->entries[i], &image->layout);
    uint32_t source_hashes = reader.cursor.left ? get_count(&reader, 2) : 0;
    g_array_append_vals(image->source_hashes,
                        cursor_take(&reader.cursor, source_hashes * sizeof(SourceHash)),
                        source_hashes);
    require(&reader, cursor_at_end(&reader.cursor), "the program's size");
    return reader.flaw;
}

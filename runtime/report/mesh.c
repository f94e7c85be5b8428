// What the page shows of each PE. A value for every PE makes a plane, which is deflated so that a
// regular wafer takes a few kilobytes.
#include "runtime/report/parts.h"

#include <zlib.h>

enum {
    MOST_EXACT_PES = 1 << 16, // past this, times are rounded to a byte
    MOST_SITUATIONS = 1000,
};

typedef struct Mesh {
    const ReportSubject *subject;
    const Layout *layout;
    size_t pe_count;
    uint64_t *values; // the plane in hand, row by row
    Catalog situations;
    Spent kind; // of the cycles in hand
} Mesh;

typedef uint64_t Measure(Mesh *mesh, uint32_t x, uint32_t y);

static json_t *deflated(const uint8_t *bytes, size_t size) {
    uLongf packed_size = compressBound(size);
    g_autofree uint8_t *packed = g_malloc(packed_size);
    if (compress(packed, &packed_size, bytes, size) != Z_OK) g_error("out of memory");
    g_autofree char *text = g_base64_encode(packed, packed_size);
    return json_string_nocheck(text);
}

// Values are stored in multiples of `unit`, up to `levels`: every low byte, then every next byte.
static json_t *plane(Mesh *mesh, Measure *measure, uint64_t levels) {
    const Layout *layout = mesh->layout;
    uint64_t most = 0, *value = mesh->values;
    for (uint32_t y = layout->top; y < layout->height; y++) {
        for (uint32_t x = layout->left; x < layout->width; x++, value++) {
            *value = measure(mesh, x, y);
            most = MAX(most, *value);
        }
    }
    uint64_t unit = most <= levels ? 1 : most / levels + 1;
    size_t width = (g_bit_storage(MIN(most, levels)) + 7) / 8, count = mesh->pe_count;
    g_autofree uint8_t *bytes = g_malloc(width * count);
    for (size_t i = 0; i < count; i++) {
        uint64_t level = (mesh->values[i] + unit / 2) / unit;
        for (size_t byte = 0; byte < width; byte++) bytes[byte * count + i] = level >> 8 * byte;
    }
    return json_pack("{s:I, s:o}", "unit", (json_int_t)unit, "bytes",
                     deflated(bytes, width * count));
}

static uint64_t type_index(Mesh *mesh, uint32_t x, uint32_t y) {
    return layout_at(mesh->layout, x, y) - mesh->layout->types;
}

static uint64_t spent(Mesh *mesh, uint32_t x, uint32_t y) {
    return profile_of_pe(mesh->subject->profile, x, y).cycles[mesh->kind];
}

static uint64_t link_waits(Mesh *mesh, uint32_t x, uint32_t y) {
    return profile_of_router(mesh->subject->profile, x, y);
}

// An endless thread is meant to be left waiting, except to send.
static bool is_stuck(const ThreadView *view, Ending ending) {
    return !view->endless || view->activity == ACTIVITY_FAULTED ||
           (view->activity == ACTIVITY_SENDING && ending == ENDING_DEADLOCK);
}

static json_t *describe_thread(const Image *image, const ThreadView *view) {
    static const char *const activities[] = {
        [ACTIVITY_RUNNING] = "running", [ACTIVITY_RECEIVING] = "receiving",
        [ACTIVITY_SENDING] = "sending", [ACTIVITY_JOINING] = "joining",
        [ACTIVITY_FAULTED] = "faulted",
    };
    const Object *object = image_kernel(image, view->place.kernel)->object;
    bool receives = view->activity == ACTIVITY_RECEIVING;
    const char *queue = receives || view->activity == ACTIVITY_SENDING
                            ? object_queue_name(object, view->queue, receives)
                            : NULL;
    g_autoptr(GString) place = g_string_new(NULL);
    if (view->place.instruction < object->code_count)
        location_append(place, object->locations[view->place.instruction]);
    return json_pack("{s:s, s:o, s:o, s:i}", "activity", activities[view->activity], "queue",
                     report_text(queue ?: ""), "place", report_text(place->str), "instruction",
                     (int)view->place.instruction);
}

// 0 if the PE has no stuck thread; otherwise one more than the index of their description.
static uint64_t situation(Mesh *mesh, uint32_t x, uint32_t y) {
    const ReportSubject *subject = mesh->subject;
    int kernel = layout_at(mesh->layout, x, y)->kernel;
    if (kernel == NO_KERNEL || subject->outcome->ending == ENDING_FINISHED) return 0;
    ThreadView views[THREAD_COUNT];
    int count = 0;
    for (int i = 0, all = machine_threads(subject->machine, x, y, views); i < all; i++)
        if (is_stuck(&views[i], subject->outcome->ending)) views[count++] = views[i];
    if (count == 0) return 0;

    g_autoptr(GString) key = g_string_new(NULL);
    for (int i = 0; i < count; i++)
        g_string_append_printf(key, "%d %u %d,", kernel, views[i].place.instruction,
                               views[i].activity);
    json_int_t index = catalog_find(&mesh->situations, key->str);
    if (index >= 0) return index + 1;
    if (json_array_size(mesh->situations.values) == MOST_SITUATIONS) return MOST_SITUATIONS + 1;
    json_t *threads = json_array();
    for (int i = 0; i < count; i++)
        json_array_append_new(threads, describe_thread(subject->image, &views[i]));
    return catalog_add(&mesh->situations, key->str, threads) + 1;
}

static json_t *describe_route(int color, const Route *route) {
    json_t *rules = json_array();
    for (const Rule *rule = route->rules; rule < route->rules + route->positions; rule++)
        json_array_append_new(rules, json_pack("[iii]", rule->inputs, rule->outputs, rule->swap));
    return json_pack("{s:i, s:o, s:i, s:i, s:b}", "color", color, "rules", rules, "start",
                     route->start, "pop", route->pop, "ring", route->ring);
}

static json_t *describe_types(const Layout *layout, Catalog *routes) {
    json_t *types = json_array();
    for (const TileType *type = layout->types; type < layout->types + layout->type_count; type++) {
        json_t *indices = json_array();
        for (int color = 0; color < COLOR_COUNT; color++) {
            const Route *route = &type->routes[color];
            if (!route->positions) continue;
            g_autofree char *bits = g_base64_encode((const guchar *)route, sizeof *route);
            g_autofree char *key = g_strdup_printf("%d %s", color, bits);
            json_int_t index = catalog_find(routes, key);
            if (index < 0) index = catalog_add(routes, key, describe_route(color, route));
            json_array_append_new(indices, json_integer(index));
        }
        json_array_append_new(types,
                              json_pack("[iio]", type->kernel, (int)type->message_colors, indices));
    }
    return types;
}

static json_t *describe_regions(const Map *map) {
    json_t *regions = json_array();
    for (uint32_t i = 0; i < map->count; i++) {
        const MapEntry *entry = &map->entries[i];
        if (!entry_is_region(entry) || entry->rank != 2) continue;
        const MapDimension *rows = &entry->dimensions[0], *columns = &entry->dimensions[1];
        json_array_append_new(regions,
                              json_pack("[o[iii][iii]]", report_text(entry->name), (int)entry->x,
                                        (int)columns->extent, columns->x_step, (int)entry->y,
                                        (int)rows->extent, rows->y_step));
    }
    return regions;
}

json_t *report_mesh(const ReportSubject *subject) {
    const Layout *layout = &subject->image->layout;
    int width = (int)(layout->width - layout->left), height = (int)(layout->height - layout->top);
    size_t pe_count = (size_t)width * height;
    g_autofree uint64_t *values = g_new(uint64_t, pe_count);
    Mesh mesh = {subject, layout, pe_count, values, .situations = catalog_new()};
    uint64_t time_levels = pe_count <= MOST_EXACT_PES ? UINT32_MAX : UINT8_MAX;
    json_t *planes = json_pack("{s:o, s:o, s:o}", "type", plane(&mesh, type_index, UINT32_MAX),
                               "situation", plane(&mesh, situation, UINT32_MAX), "links",
                               plane(&mesh, link_waits, time_levels));
    static const char *const names[] = {
        [SPENT_COMPUTING] = "computing", [SPENT_COPYING] = "moving",
        [SPENT_SENDING] = "sending",     [SPENT_RECEIVING] = "receiving",
        [SPENT_CONTENDED] = "contended",
    };
    for (mesh.kind = 0; mesh.kind < SPENT_KINDS; mesh.kind++)
        json_object_set_new(planes, names[mesh.kind], plane(&mesh, spent, time_levels));
    Catalog routes = catalog_new();
    json_t *types = describe_types(layout, &routes);
    return json_pack("{s:i, s:i, s:i, s:i, s:o, s:o, s:o, s:o, s:o}", "left", (int)layout->left,
                     "top", (int)layout->top, "width", width, "height", height, "planes", planes,
                     "types", types, "routes", catalog_finish(&routes), "situations",
                     catalog_finish(&mesh.situations), "regions",
                     describe_regions(&subject->image->map));
}

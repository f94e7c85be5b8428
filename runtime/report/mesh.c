// What the page shows of each PE. Planes are deflated, so a regular wafer takes a few kilobytes.
#include "runtime/report/parts.h"

static json_t *describe_planes(const ReportSubject *subject) {
    enum { LINKS = SPENT_KINDS, TYPES, PLANES };
    const Layout *layout = &subject->image->layout;
    size_t count = plane_size(layout);
    g_autofree uint64_t *planes = LARGE_NEW(uint64_t, PLANES * count);
    FREE_IF_OUT_OF_MEMORY(planes, g_free);
    for (uint32_t y = layout->top; y < layout->height; y++) {
        for (uint32_t x = layout->left; x < layout->width; x++) {
            uint64_t *value = planes + plane_index(layout, x, y);
            Tally tally = profile_of_pe(subject->profile, x, y);
            for (Spent kind = 0; kind < SPENT_KINDS; kind++)
                value[kind * count] = tally.cycles[kind];
            value[LINKS * count] = profile_of_router(subject->profile, x, y);
            value[TYPES * count] = layout_at(layout, x, y) - layout->types;
        }
    }
    json_t *spent = json_array();
    for (Spent kind = 0; kind < SPENT_KINDS; kind++)
        json_array_append_new(spent, report_cycles(layout, planes + kind * count));
    return json_pack("{s:o, s:o, s:o}", "spent", spent, "links",
                     report_cycles(layout, planes + LINKS * count), "type",
                     report_numbers(planes + TYPES * count, count));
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
        if (!map_entry_is_region(entry) || entry->rank != 2) continue;
        const MapDimension *rows = &entry->dimensions[0], *columns = &entry->dimensions[1];
        json_array_append_new(regions,
                              json_pack("[o[iii][iii]]", report_text(entry->name), (int)entry->x,
                                        (int)columns->extent, columns->x_step, (int)entry->y,
                                        (int)rows->extent, rows->y_step));
    }
    return regions;
}

json_t *report_mesh(const ReportSubject *subject) {
    const Image *image = subject->image;
    const Layout *layout = &image->layout;
    Catalog routes = catalog_new();
    json_t *types = describe_types(layout, &routes);
    return json_pack("{s:i, s:i, s:i, s:i, s:i, s:o, s:o, s:o, s:o}", "left", (int)layout->left,
                     "top", (int)layout->top, "width", (int)(layout->width - layout->left),
                     "height", (int)(layout->height - layout->top), "roundedFrom",
                     plane_size(layout) > MOST_EXACT_PES ? 1 << ROUNDED_BITS : 0, "planes",
                     describe_planes(subject), "types", types, "routes", catalog_finish(&routes),
                     "regions", describe_regions(&image->map));
}

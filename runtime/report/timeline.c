// What the page shows of the run over time: its slices, and its critical path.
#include "runtime/report/parts.h"

#include <math.h>

// Each count becomes a byte. Past 255 that holds the root of its share of the greatest, so that a
// small one is neither lost nor far off.
static json_t *describe_counts(const uint64_t *counts, size_t size) {
    int64_t most = 0;
    for (size_t i = 0; counts && i < size; i++) most = MAX(most, (int64_t)counts[i]);
    if (!most) return json_null();
    g_autofree uint8_t *bytes = LARGE_NEW(uint8_t, size);
    float scale = (float)UINT8_MAX * UINT8_MAX / (float)most;
    for (size_t i = 0; i < size; i++) {
        int64_t count = MAX((int64_t)counts[i], 0);
        bytes[i] =
            most <= UINT8_MAX || !count ? count : MAX((int)(sqrtf((float)count * scale) + 0.5F), 1);
    }
    return json_pack("{s:I, s:o}", "most", (json_int_t)most, "bytes", report_bytes(bytes, size));
}

json_t *report_timeline(Machine *machine) {
    g_autoptr(Slices) slices = machine_slices(machine);
    uint64_t end = machine_clock(machine);
    if (!slices || end <= slices->origin) return json_null();
    size_t count = ((end - 1 - slices->origin) >> slices->shift) + 1;
    json_t *kinds = json_array();
    for (int kind = 0; kind < SLICED_KINDS; kind++)
        json_array_append_new(
            kinds, describe_counts(slices->counts[kind], count * slices->columns * slices->rows));
    return json_pack("{s:i, s:i, s:i, s:I, s:I, s:i, s:o}", "side", (int)slices->side, "columns",
                     (int)slices->columns, "rows", (int)slices->rows, "origin",
                     (json_int_t)slices->origin, "length", (json_int_t)1 << slices->shift, "count",
                     (int)count, "kinds", kinds);
}

static int longer_first(const void *first, const void *second) {
    const LineCost *a = first, *b = second;
    return (a->cycles < b->cycles) - (a->cycles > b->cycles);
}

// With its longest lines, and always the one at which the path leaves.
static json_t *describe_visit(Report *report, const Visit *visit) {
    enum { MOST_LINES = 4 };
    const Image *image = report->subject->image;
    const Object *object =
        image_kernel(image, layout_at(&image->layout, visit->x, visit->y)->kernel)->object;
    g_autoptr(GArray) ranked = g_array_copy(visit->lines);
    g_array_sort(ranked, longer_first);
    uint64_t least =
        ranked->len > MOST_LINES ? g_array_index(ranked, LineCost, MOST_LINES).cycles : 0;
    json_t *lines = json_array();
    for (guint i = 0; i < visit->lines->len; i++) {
        const LineCost *line = &g_array_index(visit->lines, LineCost, i);
        if (line->cycles > least || i + 1 == visit->lines->len)
            json_array_append_new(
                lines,
                json_pack("[IiI]", report_place(report, object->locations[line->instruction]),
                          (int)line->instruction, (json_int_t)line->cycles));
    }
    return json_pack("[IIIoii]", (json_int_t)plane_index(&image->layout, visit->x, visit->y),
                     (json_int_t)visit->from, (json_int_t)visit->until, lines, visit->handover,
                     visit->color);
}

json_t *report_path(Report *report) {
    const CriticalPath *path = report->path;
    if (!path || !path->visit_count) return json_null();
    const Layout *layout = &report->subject->image->layout;
    json_t *visits = json_array();
    for (guint i = 0; i < path->visits->len; i++)
        json_array_append_new(visits,
                              describe_visit(report, &g_array_index(path->visits, Visit, i)));
    g_autofree uint64_t *plane = LARGE_NEW(uint64_t, plane_size(layout));
    for (uint32_t y = layout->top; y < layout->height; y++)
        for (uint32_t x = layout->left; x < layout->width; x++)
            plane[plane_index(layout, x, y)] = path->pes[(size_t)y * layout->width + x];
    return json_pack("{s:I, s:I, s:b, s:I, s:I, s:o, s:o}", "from", (json_int_t)path->from, "until",
                     (json_int_t)path->until, "whole", path->whole, "inFabric",
                     (json_int_t)path->in_fabric, "visitCount", (json_int_t)path->visit_count,
                     "visits", visits, "plane", report_numbers(plane, plane_size(layout)));
}

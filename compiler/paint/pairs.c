// Gives each color a virtual color. Every color starts with a pair of virtual colors to itself, and
// each colorpair unites two such pairs, crosswise.
#include "compiler/paint/painting.h"

static uint32_t root_of(uint32_t *parents, uint32_t virtual_color) {
    while (parents[virtual_color] != virtual_color)
        virtual_color = parents[virtual_color] = parents[parents[virtual_color]];
    return virtual_color;
}

static bool report_impossible(Painting *painting, const Pairing *pairing, uint32_t a, uint32_t b) {
    const char *first = color_title(painting, pairing->colors[0]);
    const char *second = color_title(painting, pairing->colors[1]);
    if (pairing->colors[0] == pairing->colors[1])
        return diag_error(painting->diagnostics, pairing->span, "%s cannot be its own partner",
                          first);
    diag_error(painting->diagnostics, pairing->span, "%s and %s cannot be partners", first, second);
    if (a == b)
        diag_note(painting->diagnostics, NO_SPAN, "other pairs give them the same number");
    else
        diag_note(painting->diagnostics, NO_SPAN,
                  "they must be %u and %u, but the partner of %u is %u", a, b, a, a ^ 1);
    return false;
}

bool pair_colors(Painting *painting) {
    Color **colors = (Color **)painting->colors->pdata;
    uint32_t color_count = painting->colors->len, virtual_count = COLOR_COUNT + 2 * color_count;
    g_autofree uint32_t *parents = g_new(uint32_t, virtual_count);
    for (uint32_t i = 0; i < virtual_count; i++) parents[i] = i;
    for (uint32_t i = 0; i < color_count; i++)
        colors[i]->virtual_color =
            colors[i]->pin == UNPINNED ? COLOR_COUNT + 2 * i : (uint32_t)colors[i]->pin;

    for (guint i = 0; i < painting->flat.pairings->len; i++) {
        const Pairing *pairing = &g_array_index(painting->flat.pairings, Pairing, i);
        uint32_t a = root_of(parents, pairing->colors[0]->virtual_color);
        uint32_t b = root_of(parents, pairing->colors[1]->virtual_color);
        if (a == b || (MAX(a, b) < COLOR_COUNT && a != (b ^ 1)))
            return report_impossible(painting, pairing, a, b);
        // The lower virtual color stays the root, so a pinned number always does.
        parents[MAX(a, b)] = MIN(a, b) ^ 1;
        parents[MAX(a, b) ^ 1] = MIN(a, b);
        colors[pairing->colors[0]->id]->paired = colors[pairing->colors[1]->id]->paired = true;
    }
    for (uint32_t i = 0; i < color_count; i++)
        colors[i]->virtual_color = root_of(parents, colors[i]->virtual_color);
    return true;
}

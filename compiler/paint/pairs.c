// Gives each color a channel. Every color starts with a pair of channels to itself, and each
// colorpair unites two such pairs, crosswise.
#include "compiler/paint/painting.h"

static uint32_t root_of(uint32_t *parents, uint32_t channel) {
    while (parents[channel] != channel) channel = parents[channel] = parents[parents[channel]];
    return channel;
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
    uint32_t color_count = painting->colors->len, channel_count = COLOR_COUNT + 2 * color_count;
    g_autofree uint32_t *parents = g_new(uint32_t, channel_count);
    for (uint32_t i = 0; i < channel_count; i++) parents[i] = i;
    for (uint32_t i = 0; i < color_count; i++)
        colors[i]->channel =
            colors[i]->pin == UNPINNED ? COLOR_COUNT + 2 * i : (uint32_t)colors[i]->pin;

    for (guint i = 0; i < painting->plan.pairings->len; i++) {
        const Pairing *pairing = &g_array_index(painting->plan.pairings, Pairing, i);
        uint32_t a = root_of(parents, pairing->colors[0]->channel);
        uint32_t b = root_of(parents, pairing->colors[1]->channel);
        if (a == b || (MAX(a, b) < COLOR_COUNT && a != (b ^ 1)))
            return report_impossible(painting, pairing, a, b);
        // The lower channel stays the root, so a pinned number always does.
        parents[MAX(a, b)] = MIN(a, b) ^ 1;
        parents[MAX(a, b) ^ 1] = MIN(a, b);
        colors[pairing->colors[0]->id]->paired = colors[pairing->colors[1]->id]->paired = true;
    }
    for (uint32_t i = 0; i < color_count; i++)
        colors[i]->channel = root_of(parents, colors[i]->channel);
    return true;
}

// Frames as lines of text: the printf that kernels lack.
#include "lib/base/headroom.h"
#include "runtime/record/state.h"

#include <inttypes.h>

// A tile's next line. Each tile's are in order already, so they are merged.
typedef struct ShownLine {
    uint64_t cycle, frame;
    uint32_t place, order; // the PE; and within its cycle, the instruction and then the recording
    Recording *recording;
    size_t tile;
} ShownLine;

static int compare_lines(const void *first, const void *second) {
    const ShownLine *a = first, *b = second;
    if (a->cycle != b->cycle) return a->cycle < b->cycle ? -1 : 1;
    if (a->place != b->place) return a->place < b->place ? -1 : 1;
    return (a->order > b->order) - (a->order < b->order);
}

// Frames from before a core have no cycle. False after the tile's last.
static bool find_line(ShownLine *line) {
    for (; line->frame < recording_frames_of(line->recording, line->tile); line->frame++) {
        line->cycle = recording_cycle(line->recording, line->frame, line->tile);
        if (line->cycle == NO_CYCLE) continue;
        line->order = (uint16_t)frames_stamp(line->recording, line->frame, line->tile) << 16 |
                      (uint16_t)line->order;
        return true;
    }
    return false;
}

static void print_line(FILE *stream, const ShownLine *line, GString *text) {
    const RecordRequest *request = &line->recording->request;
    const Tiling *tiling = line->recording->subject.tiling;
    const Tile *tile = tiling_tile(tiling, line->tile);
    uint16_t words[MEMORY_WORDS];
    if (!frames_get(line->recording, line->frame, line->tile, words)) return;
    values_append(g_string_truncate(text, 0), tiling->type, words,
                  tile->words / scalar_info[tiling->type].words);
    fprintf(stream, "cycle %" PRIu64 ", PE (%u, %u)%s%s: %s = %s\n", line->cycle, tile->x, tile->y,
            request->at ? ", " : "", request->at ?: "", request->name, text->str);
}

void recordings_print(FILE *stream, Recording *const *recordings, size_t count) {
    g_autoptr(GArray) lines = g_array_new(false, false, sizeof(ShownLine));
    for (size_t i = 0; i < count; i++) {
        Recording *recording = recordings[i];
        for (size_t index = 0; index < tile_count(recording); index++) {
            const Tile *tile = tiling_tile(recording->subject.tiling, index);
            ShownLine line = {0,    recording->passed[index], tile->y << 16 | tile->x, i, recording,
                              index};
            if (find_line(&line)) large_array_append(lines, &line, 1);
            recording->passed[index] = recording_frames_of(recording, index);
        }
    }
    g_autoptr(GTree) waiting = g_tree_new(compare_lines);
    for (guint i = 0; i < lines->len; i++)
        g_tree_insert(waiting, &g_array_index(lines, ShownLine, i), NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    while (g_tree_nnodes(waiting) && !ferror(stream)) {
        ShownLine *line = g_tree_node_key(g_tree_node_first(waiting));
        g_tree_remove(waiting, line);
        print_line(stream, line, text);
        line->frame++;
        if (find_line(line)) g_tree_insert(waiting, line, NULL);
    }
}

// Under MPI each rank records its own rows, and at the end sends them to the first.
#include "runtime/record/state.h"

#include <string.h>

enum { MESSAGE_BYTES = 1 << 20 };

// What a message says of one tile. If `frame` is not NO_FRAME, the tile's words follow.
#define NO_FRAME UINT64_MAX
typedef struct TileHeader {
    uint32_t x, y;
    uint64_t frame, arrivals;
    Stamp stamp;
} TileHeader;

// Where a rank has got to. The counts come after the last frame.
typedef struct SendPosition {
    uint64_t frame;
    size_t tile;
} SendPosition;

void keep_own_tiles(Tiling *tiling, const Machine *machine) {
    guint kept = 0;
    tiling->words = 0;
    for (guint i = 0; i < tiling->tiles->len; i++) {
        Tile tile = *tiling_tile(tiling, i);
        if (tile.is_hole || !machine_has_row(machine, tile.y)) continue;
        tile.first = tiling->words;
        tiling->words += tile.row_words = tile.words;
        *tiling_tile(tiling, kept++) = tile;
    }
    g_array_set_size(tiling->tiles, kept);
}

static void write_message(GByteArray *message, Recording *recording, SendPosition *at) {
    uint16_t words[MEMORY_WORDS];
    for (; at->frame <= recording->frames; at->frame++, at->tile = 0) {
        for (; at->tile < tile_count(recording); at->tile++) {
            if (message->len >= MESSAGE_BYTES) return;
            const Tile *tile = tiling_tile(recording->subject.tiling, at->tile);
            bool counts = at->frame == recording->frames;
            if (!counts && (at->frame < recording->passed[at->tile] ||
                            at->frame >= recording_frames_of(recording, at->tile) ||
                            !frames_get(recording, at->frame, at->tile, words)))
                continue;
            TileHeader header = {tile->x, tile->y,
                                 counts ? NO_FRAME : at->frame + recording->first_frame,
                                 recording->arrivals[at->tile],
                                 counts ? 0 : frames_stamp(recording, at->frame, at->tile)};
            g_byte_array_append(message, (guint8 *)&header, sizeof header);
            if (!counts) g_byte_array_append(message, (guint8 *)words, tile->words * sizeof *words);
        }
    }
}

static void read_message(const GByteArray *message, Recording *recording) {
    for (const guint8 *at = message->data; at < message->data + message->len;) {
        TileHeader header;
        memcpy(&header, at, sizeof header);
        at += sizeof header;
        size_t tile =
            recording->tile_at[(size_t)header.y * recording->layout->width + header.x] - 1;
        recording->arrivals[tile] = header.arrivals;
        if (header.frame == NO_FRAME) continue;
        frames_put(recording, header.frame - recording->first_frame, tile, (const uint16_t *)at,
                   header.stamp);
        at += tiling_tile(recording->subject.tiling, tile)->words * sizeof(uint16_t);
    }
}

bool gather_frames(Recording *recording, const Cluster *cluster, Diagnostics *diagnostics) {
    g_autoptr(GPtrArray) boxes = g_ptr_array_new_with_free_func((GDestroyNotify)g_byte_array_unref);
    for (int i = 0; i < 2 * cluster->ranks; i++) g_ptr_array_add(boxes, g_byte_array_new());
    GByteArray **sent = (GByteArray **)boxes->pdata, **received = sent + cluster->ranks;
    recording_count(recording);
    SendPosition position = {0};
    for (uint32_t all_sent = false; !all_sent; cluster->least(&all_sent, 1)) {
        g_byte_array_set_size(sent[0], 0);
        if (cluster->rank) write_message(sent[0], recording, &position);
        all_sent = sent[0]->len < MESSAGE_BYTES;
        cluster->exchange(0, cluster->ranks, sent, received);
        for (int rank = 1; rank < cluster->ranks; rank++) read_message(received[rank], recording);
    }
    bool kept =
        !cluster->rank || (spool_settle(recording->values, 0, diagnostics) &&
                           (!recording->stamps || spool_settle(recording->stamps, 0, diagnostics)));
    return cluster_agrees(cluster, kept, diagnostics);
}

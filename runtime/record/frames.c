// The files in which a recording keeps its frames.
#include "lib/base/headroom.h"
#include "lib/formats/data_file.h"
#include "lib/formats/number_table.h"
#include "runtime/record/state.h"

#include <string.h>

enum { COPIED_AT_ONCE = 1 << 15 /* bytes */ };

Shape frames_shape(const Recording *recording, uint64_t frames) {
    const Shape *frame = &recording->subject.tiling->shape;
    Shape shape = {frame->rank + 1, {frames}};
    memcpy(shape.extents + 1, frame->extents, frame->rank * sizeof *shape.extents);
    return shape;
}

static GString *header_for(const Recording *recording, uint64_t frames, size_t least) {
    Shape shape = frames_shape(recording, frames);
    return npy_header(number_format_of(recording->subject.tiling->type), &shape, least);
}

// Text, a pipe or a device can only be written in order, and so from a copy.
static bool open_output(Recording *recording, const char *path, Diagnostics *diagnostics) {
    if (is_table_path(path) ||
        (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR)))
        return true;
    if (!output_open(&recording->output, path, diagnostics)) return false;
    recording->is_direct = recording->output.temporary;
    if (!recording->is_direct) output_abandon(&recording->output);
    g_autoptr(GString) longest = header_for(recording, UINT64_MAX, 0);
    if (recording->is_direct && is_npy_path(path)) recording->header = longest->len;
    return true;
}

bool frames_open(Recording *recording, bool leads, Diagnostics *diagnostics) {
    const RecordRequest *request = &recording->request;
    if (leads && request->path &&
        (!check_data_extension(request->path, diagnostics) ||
         !open_output(recording, request->path, diagnostics)))
        return false;
    g_autofree char *name = g_strconcat("the frames of ", request->name, NULL);
    recording->values =
        spool_new(recording->output.temporary, recording->is_direct ? request->path : name,
                  frame_bytes(recording), diagnostics);
    if (!recording->values || !request->timed || !request->at) return recording->values;
    return (recording->stamps =
                spool_new(NULL, name, tile_count(recording) * sizeof(Stamp), diagnostics));
}

void frames_close(Recording *recording) {
    g_clear_pointer(&recording->values, spool_free);
    g_clear_pointer(&recording->stamps, spool_free);
    output_abandon(&recording->output);
}

// Some of a tile's words, which are unbroken in the file.
typedef struct Piece {
    uint32_t first, count;
    uint16_t *words; // NULL if the file has failed
} Piece;

static inline Piece piece_at(Recording *recording, int worker, uint64_t frame, size_t index,
                             uint32_t first, uint32_t end) {
    if (first == end) return (Piece){0};
    const Tiling *tiling = recording->subject.tiling;
    const Tile *tile = tiling_tile(tiling, index);
    uint32_t column = first < tile->row_words ? first : first % tile->row_words;
    uint32_t count = MIN(end - first, tile->row_words - column);
    uint64_t word = frame * tiling->words + tile_word(tiling, tile, first);
    return (Piece){first, count,
                   spool_room(recording->values, worker,
                              recording->header + word * sizeof(uint16_t),
                              count * sizeof(uint16_t))};
}

#define EACH_PIECE(piece, recording, worker, frame, tile, from, end)                               \
    for (Piece piece = piece_at(recording, worker, frame, tile, from, end); (piece).words;         \
         (piece) = piece_at(recording, worker, frame, tile, (piece).first + (piece).count, end))

static uint32_t tile_words(const Recording *recording, size_t tile) {
    return tiling_tile(recording->subject.tiling, tile)->words;
}

static inline Stamp *stamp_room(Recording *recording, int worker, uint64_t frame, size_t tile) {
    if (!recording->stamps) return NULL;
    return spool_room(recording->stamps, worker,
                      (frame * tile_count(recording) + tile) * sizeof(Stamp), sizeof(Stamp));
}

// The part of the file that the last lane wrote to, which the next is likely to want as well.
typedef struct MappedRange {
    uint64_t offset, size;
    char *start;
} MappedRange;

static inline void take_words(Recording *recording, MappedRange *range, uint64_t frame,
                              size_t index, const Reading *reading, int lane) {
    const Tiling *tiling = recording->subject.tiling;
    const Tile *tile = tiling_tile(tiling, index);
    uint32_t first = reading->first, end = first + reading->count;
    if (end > tile->row_words) {
        *range = (MappedRange){0};
        EACH_PIECE(piece, recording, reading->worker, frame, index, first, end)
        reading_copy(reading, lane, piece.first, piece.count, piece.words);
        return;
    }
    uint64_t offset =
        recording->header + (frame * tiling->words + tile->first + first) * sizeof(uint16_t);
    size_t size = reading->count * sizeof(uint16_t);
    if (offset < range->offset || offset + size > range->offset + range->size) {
        *range =
            (MappedRange){offset, 0, spool_room(recording->values, reading->worker, offset, size)};
        if (!range->start) return;
        range->size = spool_room_size(recording->values, reading->worker, offset);
    }
    reading_copy(reading, lane, first, reading->count,
                 (uint16_t *)(range->start + (offset - range->offset)));
}

void frames_take(void *context, const Reading *reading) {
    Recording *recording = context;
    uint64_t period = recording->probe.period, stride = recording->request.stride;
    uint64_t frame = period ? reading->cycle / period : 0;
    size_t width = recording->layout->width;
    MappedRange range = {0};
    for (uint64_t lanes = reading->lanes; lanes; lanes &= lanes - 1) {
        int lane = __builtin_ctzll(lanes);
        size_t tile =
            recording
                ->tile_at[(reading->places[lane] >> 16) * width + (uint16_t)reading->places[lane]];
        if (!tile--) continue;
        if (!period) frame = recording->arrivals[tile]++;
        if (!period && stride > 1 && frame % stride) continue;
        if (!period && stride > 1) frame /= stride;
        if (frame < recording->first_frame) continue;
        take_words(recording, &range, frame - recording->first_frame, tile, reading, lane);
        Stamp *stamp = stamp_room(recording, reading->worker, frame - recording->first_frame, tile);
        if (stamp)
            *stamp = (reading_cycle(reading, lane) + 1) << STAMP_SHIFT | reading->site->instruction;
    }
}

void frames_put(Recording *recording, uint64_t frame, size_t tile, const uint16_t *words,
                Stamp stamp) {
    EACH_PIECE(piece, recording, 0, frame, tile, 0, tile_words(recording, tile))
    memcpy(piece.words, words + piece.first, piece.count * sizeof *words);
    Stamp *room = stamp_room(recording, 0, frame, tile);
    if (room) *room = stamp;
}

bool frames_get(Recording *recording, uint64_t frame, size_t tile, uint16_t *words) {
    uint32_t left = tile_words(recording, tile);
    EACH_PIECE(piece, recording, 0, frame, tile, 0, tile_words(recording, tile)) {
        memcpy(words + piece.first, piece.words, piece.count * sizeof *words);
        left -= piece.count;
    }
    return !left;
}

Stamp frames_stamp(Recording *recording, uint64_t frame, size_t tile) {
    const Stamp *stamp = stamp_room(recording, 0, frame, tile);
    return stamp ? *stamp : 0;
}

void frames_pad(Recording *recording, size_t tile, uint64_t first, uint64_t end) {
    if (first >= end) return;
    ScalarType type = recording->subject.tiling->type;
    uint16_t words[MEMORY_WORDS], blank[sizeof(uint64_t) / sizeof(uint16_t)] = {0};
    if (scalar_info[type].is_float) value_parse("nan", type, blank);
    for (uint32_t i = 0; i < tile_words(recording, tile); i++)
        words[i] = blank[i % scalar_info[type].words];
    for (uint64_t frame = first; frame < end; frame++) frames_put(recording, frame, tile, words, 0);
}

void frames_append(Recording *recording, uint64_t offset, const void *bytes, size_t size) {
    for (size_t done = 0; done < size; done += COPIED_AT_ONCE) {
        size_t count = MIN(size - done, COPIED_AT_ONCE);
        void *room = spool_room(recording->values, 0, offset + done, count);
        if (room) memcpy(room, (const char *)bytes + done, count);
    }
}

// A few frames at a time, so that the file is gone through in order.
static void fill_gaps(Recording *recording) {
    enum { BYTES_AT_ONCE = 4 << 20 };
    g_autoptr(GArray) short_tiles = g_array_new(false, false, sizeof(size_t));
    for (size_t tile = 0; recording->padded < recording->frames && tile < tile_count(recording);
         tile++)
        if (recording_frames_of(recording, tile) < recording->frames)
            large_array_append(short_tiles, &tile, 1);
    uint64_t step = BYTES_AT_ONCE / frame_bytes(recording) + 1;
    for (uint64_t frame = recording->padded; frame < recording->frames; frame += step) {
        for (guint i = 0; i < short_tiles->len; i++) {
            size_t tile = g_array_index(short_tiles, size_t, i);
            frames_pad(recording, tile, MAX(frame, recording_frames_of(recording, tile)),
                       MIN(frame + step, recording->frames));
        }
    }
    recording->padded = recording->frames;
}

int recording_file(const Recording *recording, uint64_t *offset) {
    *offset = recording->header;
    return spool_descriptor(recording->values);
}

bool recording_read(const Recording *recording, uint64_t first, uint64_t count, uint16_t *words,
                    Diagnostics *diagnostics) {
    size_t size = frame_bytes(recording);
    return spool_read(recording->values, recording->header + first * size, count * size, words,
                      diagnostics);
}

// As text, a frame is a row.
static bool write_copy(const Recording *recording, Diagnostics *diagnostics) {
    const char *path = recording->request.path;
    const Tiling *tiling = recording->subject.tiling;
    Output output;
    if (!output_open(&output, path, diagnostics)) return false;
    g_autoptr(GString) header = header_for(recording, recording->frames, 0);
    if (is_npy_path(path)) fwrite(header->str, 1, header->len, output.stream);
    uint64_t step = COPIED_AT_ONCE / frame_bytes(recording) + 1;
    g_autofree uint16_t *words = LARGE_NEW(uint16_t, step * tiling->words);
    for (uint64_t frame = 0; frame < recording->frames && !ferror(output.stream); frame += step) {
        uint64_t count = MIN(step, recording->frames - frame);
        if (!recording_read(recording, frame, count, words, diagnostics)) {
            output_abandon(&output);
            return false;
        }
        if (is_table_path(path))
            table_append(output.stream, table_separator(path), tiling->type, count,
                         tiling->words / scalar_info[tiling->type].words, words);
        else
            fwrite(words, frame_bytes(recording), count, output.stream);
    }
    return output_commit(&output, diagnostics);
}

bool frames_settle(Recording *recording, Diagnostics *diagnostics) {
    fill_gaps(recording);
    g_autoptr(GString) header = header_for(recording, recording->frames, recording->header);
    frames_append(recording, 0, header->str, recording->header);
    uint64_t frames = recording->frames;
    if (!spool_settle(recording->values, recording->header + frames * frame_bytes(recording),
                      diagnostics) ||
        (recording->stamps &&
         !spool_settle(recording->stamps, frames * tile_count(recording) * sizeof(Stamp),
                       diagnostics))) {
        output_abandon(&recording->output);
        return false;
    }
    // From now on, a later run adds to the file in place.
    if (recording->is_direct) return output_commit(&recording->output, diagnostics);
    return !recording->request.path || write_copy(recording, diagnostics);
}

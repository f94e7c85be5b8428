// Symbols and recordings as pictures. A PE's values make a tile, whose last axis runs across and
// whose others run down, and the tiles lie as the PEs do. A picture that is too large for the page
// keeps every nth row and column, and a recording every nth frame.
#include "lib/machine/values.h"
#include "runtime/record/recording.h"
#include "runtime/report/parts.h"

enum {
    SYMBOL_SAMPLES = 400000, // for all the symbols
    FRAME_SAMPLES = 2000000, // and for all the recordings
    LEAST_SAMPLES = 256,     // that any picture may have
    LEAST_FRAMES = 64,       // likewise
    MOST_FRAMES = 10000,
    MOST_SYMBOLS = 1000,
};

// One direction of a picture.
typedef struct Axis {
    uint32_t count;                 // of the mesh's columns, or rows, that have tiles
    uint16_t places[MAX_MESH_SIDE]; // those
    int32_t ranks[MAX_MESH_SIDE];   // of each place among them, plus one
    size_t extent;                  // of the largest tile
    size_t step, samples;
} Axis;

typedef struct Picture {
    const Tiling *tiling;
    Axis across, down;
    const Tile **tiles; // by rank down, then across; NULL where there is none
    GArray *bits;       // of each sample of each frame, as a float or a double
} Picture;

static void picture_free(Picture *picture) {
    g_free(picture->tiles);
    g_array_unref(picture->bits);
    g_free(picture);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Picture, picture_free)

static size_t tile_columns(const Tile *tile) {
    return tile->shape->rank ? MAX(tile->shape->extents[tile->shape->rank - 1], 1) : 1;
}

static size_t tile_rows(const Tiling *tiling, const Tile *tile) {
    return tile->words / scalar_info[tiling->type].words / tile_columns(tile);
}

static void rank_places(Axis *axis) {
    for (int place = 0; place < MAX_MESH_SIDE; place++) {
        if (!axis->ranks[place]) continue;
        axis->places[axis->count] = place;
        axis->ranks[place] = (int32_t)++axis->count;
    }
    axis->step = 1;
    axis->samples = axis->count * axis->extent;
}

static size_t sample_count(const Picture *picture) {
    return picture->across.samples * picture->down.samples;
}

static Picture *picture_new(const Tiling *tiling) {
    Picture *picture = g_new0(Picture, 1);
    Axis *across = &picture->across, *down = &picture->down;
    picture->tiling = tiling;
    picture->bits = g_array_new(false, false, sizeof(uint64_t));
    for (guint i = 0; i < tiling->tiles->len; i++) {
        const Tile *tile = tiling_tile(tiling, i);
        if (tile->is_hole) continue;
        across->ranks[tile->x] = down->ranks[tile->y] = 1;
        across->extent = MAX(across->extent, tile_columns(tile));
        down->extent = MAX(down->extent, tile_rows(tiling, tile));
    }
    rank_places(across);
    rank_places(down);
    picture->tiles = LARGE_NEW(const Tile *, (size_t)across->count * down->count);
    for (guint i = 0; i < tiling->tiles->len; i++) {
        const Tile *tile = tiling_tile(tiling, i);
        if (!tile->is_hole)
            picture->tiles[(size_t)(down->ranks[tile->y] - 1) * across->count +
                           across->ranks[tile->x] - 1] = tile;
    }
    return picture;
}

static void thin(Picture *picture, size_t most) {
    while (sample_count(picture) > MAX(most, LEAST_SAMPLES)) {
        Axis *axis =
            picture->across.samples > picture->down.samples ? &picture->across : &picture->down;
        axis->step += 1 + axis->step / 16;
        axis->samples = (axis->count * axis->extent - 1) / axis->step + 1;
    }
}

// The tile of a sample, and the sample's first word in it. NULL if it has none.
static const Tile *locate(const Picture *picture, size_t sample, uint32_t *word) {
    const Axis *across = &picture->across, *down = &picture->down;
    size_t x = sample % across->samples * across->step, y = sample / across->samples * down->step;
    const Tile *tile = picture->tiles[y / down->extent * across->count + x / across->extent];
    if (!tile || x % across->extent >= tile_columns(tile)) return NULL;
    *word = (y % down->extent * tile_columns(tile) + x % across->extent) *
            scalar_info[picture->tiling->type].words;
    return *word < tile->words ? tile : NULL;
}

// Whether a float cannot hold all its values.
static bool is_wide(ScalarType type) {
    return !scalar_info[type].is_float && scalar_info[type].words > 1;
}

static void add_sample(Picture *picture, const uint16_t *words) {
    ScalarType type = picture->tiling->type;
    double value = words ? number_load(number_format_of(type), words) : 0;
    uint64_t bits = 0;
    if (is_wide(type))
        memcpy(&bits, &value, sizeof value);
    else
        memcpy(&bits, &(float){(float)value}, sizeof(float));
    large_array_append(picture->bits, &bits, 1);
}

static json_t *describe_axis(const Axis *axis) {
    json_t *places = json_array();
    for (uint32_t i = 0; i < axis->count; i++)
        json_array_append_new(places, json_integer(axis->places[i]));
    return json_pack("{s:o, s:I, s:I, s:I}", "places", places, "extent", (json_int_t)axis->extent,
                     "step", (json_int_t)axis->step, "samples", (json_int_t)axis->samples);
}

// `depths` has the number of frames in which each sample exists.
static json_t *describe_picture(const Picture *picture, const uint64_t *depths) {
    const Tiling *tiling = picture->tiling;
    return json_pack("{s:o, s:s, s:b, s:o, s:o, s:o, s:o}", "name", report_text(tiling->name),
                     "type", scalar_info[tiling->type].name, "wide", is_wide(tiling->type),
                     "across", describe_axis(&picture->across), "down",
                     describe_axis(&picture->down), "depths",
                     report_numbers(depths, sample_count(picture)), "bits",
                     report_numbers((const uint64_t *)picture->bits->data, picture->bits->len));
}

// Takes its share of `*samples_left` among `sharers`.
static json_t *describe_symbol(const ReportSubject *subject, const Selection *selection,
                               size_t *samples_left, size_t sharers) {
    g_autoptr(Tiling) tiling = tiling_of_symbol(subject->image, selection);
    FREE_IF_OUT_OF_MEMORY(tiling, tiling_free);
    g_autoptr(Picture) picture = picture_new(tiling);
    thin(picture, *samples_left / sharers);
    *samples_left -= MIN(*samples_left, sample_count(picture));
    g_autofree uint64_t *depths = LARGE_NEW(uint64_t, sample_count(picture));
    for (size_t sample = 0; sample < sample_count(picture); sample++) {
        uint32_t word;
        uint16_t words[sizeof(uint64_t) / sizeof(uint16_t)];
        const Tile *tile = locate(picture, sample, &word);
        if (tile)
            machine_read(subject->machine, tile->x, tile->y, tile->address + word,
                         scalar_info[tiling->type].words, words);
        depths[sample] = tile != NULL;
        add_sample(picture, tile ? words : NULL);
    }
    return describe_picture(picture, depths);
}

static int smaller_first(const void *first, const void *second) {
    const Selection *a = *(Selection *const *)first, *b = *(Selection *const *)second;
    return (selection_values(a) > selection_values(b)) -
           (selection_values(a) < selection_values(b));
}

// Returns how many are left out.
static size_t add_symbols(json_t *fields, const ReportSubject *subject) {
    const Map *map = &subject->image->map;
    g_autoptr(Diagnostics) ignored = diagnostics_new();
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) selections =
        g_ptr_array_new_with_free_func((GDestroyNotify)selection_free);
    for (const MapEntry *entry = map->entries; entry != map->entries + map->count; entry++) {
        if (!map_entry_words(entry) || !g_hash_table_add(names, (gpointer)entry->name) ||
            selections->len == MOST_SYMBOLS)
            continue;
        Selection *selection = selection_new(map, entry->name, NULL, ignored);
        if (selection) g_ptr_array_add(selections, selection);
    }
    g_ptr_array_sort(selections, smaller_first);
    size_t samples_left = SYMBOL_SAMPLES;
    for (guint i = 0; i < selections->len; i++)
        json_array_append_new(fields, describe_symbol(subject, selections->pdata[i], &samples_left,
                                                      selections->len - i));
    return g_hash_table_size(names) - selections->len;
}

// When the first tile that has the frame gave it.
static json_t *describe_cycle(Recording *recording, uint64_t frame) {
    for (guint tile = 0; tile < recording_tiling(recording)->tiles->len; tile++) {
        if (recording_frames_of(recording, tile) <= frame) continue;
        uint64_t cycle = recording_cycle(recording, frame, tile);
        return cycle == NO_CYCLE ? json_null() : json_integer((json_int_t)cycle);
    }
    return json_null();
}

static void add_frame(Picture *picture, const Recording *recording, uint64_t frame,
                      const uint16_t *words, uint64_t *depths) {
    const Tiling *tiling = picture->tiling;
    for (size_t sample = 0; sample < sample_count(picture); sample++) {
        uint32_t word;
        const Tile *tile = locate(picture, sample, &word);
        bool exists = tile && recording_frames_of(recording, tile - tiling_tile(tiling, 0)) > frame;
        depths[sample] += exists;
        add_sample(picture, exists ? words + tile_word(tiling, tile, word) : NULL);
    }
}

// The first frame and the last are always among those kept.
static json_t *describe_recording(Recording *recording, size_t samples, Diagnostics *diagnostics) {
    const Tiling *tiling = recording_tiling(recording);
    g_autoptr(Picture) picture = picture_new(tiling);
    uint64_t frames = sample_count(picture) ? recording_frames(recording) : 0;
    uint64_t kept =
        MIN(frames, CLAMP(samples / MAX(sample_count(picture), 1), LEAST_FRAMES, MOST_FRAMES));
    thin(picture, samples / MAX(kept, 1));
    g_autofree uint16_t *words = LARGE_NEW(uint16_t, tiling->words);
    g_autofree uint64_t *depths = LARGE_NEW(uint64_t, sample_count(picture));
    json_t *moments = json_array();
    for (uint64_t i = 0; i < kept; i++) {
        uint64_t frame = i ? i * (frames - 1) / (kept - 1) : 0;
        if (!recording_read(recording, frame, 1, words, diagnostics))
            return json_decref(moments), NULL;
        add_frame(picture, recording, frame, words, depths);
        json_array_append_new(
            moments, json_pack("[Io]", (json_int_t)frame, describe_cycle(recording, frame)));
    }
    const RecordRequest *request = recording_request(recording);
    g_autofree char *when =
        request->at ? g_strdup_printf("at %s", request->at)
                    : g_strdup_printf("every %" G_GUINT64_FORMAT " cycles", request->every);
    json_t *field = describe_picture(picture, depths);
    json_object_set_new(field, "when", report_text(when));
    json_object_set_new(field, "moments", moments);
    return field;
}

json_t *report_fields(const ReportSubject *subject, Diagnostics *diagnostics) {
    json_t *fields = json_array();
    const GPtrArray *recordings = subject->recordings;
    for (guint i = 0; recordings && i < recordings->len; i++) {
        json_t *field =
            describe_recording(recordings->pdata[i], FRAME_SAMPLES / recordings->len, diagnostics);
        if (!field) return json_decref(fields), NULL;
        json_array_append_new(fields, field);
    }
    size_t omitted = add_symbols(fields, subject);
    return json_pack("{s:o, s:I}", "list", fields, "omitted", (json_int_t)omitted);
}

// An open row is its unpacked runs. Writes gather beside them, and the two are merged on closing.
#include "lib/base/headroom.h"
#include "runtime/data/memories.h"

#include <stdlib.h>
#include <string.h>

typedef struct ImageRow {
    Image *image;
    uint32_t y;
    GBytes *stored;
    const MemoryRun **first; // [width + 1]: each PE's runs end where those of the next begin
    GByteArray *written;     // runs and their words, in the order of writing

    // The initial words last asked for. Finding them searches every symbol, and the next PE
    // usually wants the same.
    const Object *object;
    MemoryRun initial_run;
    uint16_t *initial;
} ImageRow;

static void *open_row(const Memories *memories, uint32_t y, Diagnostics *diagnostics) {
    GBytes *stored = image_unpack_row(memories->image, y, ROW_MEMORY, diagnostics);
    if (!stored) return NULL;
    uint32_t width = memories->image->layout.width;
    ImageRow *row = g_new(ImageRow, 1);
    *row = (ImageRow){memories->image, y, stored, g_new(const MemoryRun *, width + 1),
                      .written = g_byte_array_new()};

    const MemoryRun *run = g_bytes_get_data(stored, NULL);
    const void *end = (const char *)run + g_bytes_get_size(stored);
    for (uint32_t x = 0; x <= width; x++) {
        row->first[x] = run;
        while (run != end && run->x == x) run = memory_run_next(run);
    }
    return row;
}

static bool covers(const MemoryRun *run, MemoryRun wanted) {
    return run->address <= wanted.address &&
           wanted.address + wanted.count <= run->address + run->count;
}

static const uint16_t *initial_words(ImageRow *row, MemoryRun wanted) {
    int kernel = layout_at(&row->image->layout, wanted.x, row->y)->kernel;
    const Object *object = image_kernel(row->image, kernel)->object;
    if (object != row->object || !covers(&row->initial_run, wanted)) {
        row->object = object;
        row->initial_run = wanted;
        row->initial = g_renew(uint16_t, row->initial, wanted.count);
        object_initial_words(object, wanted.address, wanted.count, row->initial);
    }
    return row->initial + (wanted.address - row->initial_run.address);
}

static void read_words(void *opened, MemoryRun wanted, uint16_t *words) {
    ImageRow *row = opened;
    const MemoryRun *run = row->first[wanted.x], *end = row->first[wanted.x + 1];
    while (run < end && run->address + run->count <= wanted.address) run = memory_run_next(run);
    if (run == end || !covers(run, wanted))
        memcpy(words, initial_words(row, wanted), wanted.count * sizeof *words);
    for (; run < end && run->address < wanted.address + wanted.count; run = memory_run_next(run)) {
        int from = MAX(run->address, wanted.address);
        int to = MIN(run->address + run->count, wanted.address + wanted.count);
        memcpy(words + (from - wanted.address), memory_run_words(run) + (from - run->address),
               (to - from) * sizeof *words);
    }
}

static void write_words(void *opened, MemoryRun run, const uint16_t *words) {
    GByteArray *written = ((ImageRow *)opened)->written;
    headroom_require_growth(written->len, sizeof run + run.count * sizeof *words);
    g_byte_array_append(written, (const guint8 *)&run, sizeof run);
    g_byte_array_append(written, (const guint8 *)words, run.count * sizeof *words);
}

// A run, and its place in time: where runs overlap, the later wins.
typedef struct Layer {
    const MemoryRun *run;
    size_t age;
} Layer;

static int compare_places(const void *a, const void *b) {
    const MemoryRun *first = ((const Layer *)a)->run, *second = ((const Layer *)b)->run;
    return first->x != second->x ? first->x - second->x : first->address - second->address;
}

static int compare_ages(const void *a, const void *b) {
    return ((const Layer *)a)->age < ((const Layer *)b)->age ? -1 : 1;
}

// Layers come nearly always in order, and looking is much cheaper than sorting.
static void sort_layers(Layer *layers, size_t count, GCompareFunc compare) {
    size_t sorted = 1;
    while (sorted < count && compare(&layers[sorted - 1], &layers[sorted]) <= 0) sorted++;
    if (sorted < count) qsort(layers, count, sizeof *layers, compare);
}

static size_t count_runs(const MemoryRun *run, const void *end) {
    size_t count = 0;
    for (; run != end; run = memory_run_next(run)) count++;
    return count;
}

// The stored runs and the written ones, by place. The stored ones are already in order.
static Layer *gather_layers(const ImageRow *row, size_t *count) {
    const MemoryRun *stored = row->first[0], *stored_end = row->first[row->image->layout.width];
    const MemoryRun *written = (const MemoryRun *)row->written->data;
    size_t old = count_runs(stored, stored_end);
    *count = old + count_runs(written, row->written->data + row->written->len);
    Layer *layers = g_new(Layer, *count);
    for (size_t i = old; i < *count; i++, written = memory_run_next(written))
        layers[i] = (Layer){written, i};
    sort_layers(layers + old, *count - old, compare_places);

    for (size_t to = 0, from = old; stored != stored_end; to++) {
        Layer layer = {stored, 0};
        if (from < *count && compare_places(&layers[from], &layer) < 0)
            layer = layers[from++];
        else
            stored = memory_run_next(stored);
        layers[to] = layer;
    }
    return layers;
}

// Makes one run of the first layers, as far as they touch. Returns how many it took.
static size_t flatten(Layer *layers, size_t count, MemoryRun *out) {
    *out = *layers[0].run;
    size_t taken = 1;
    bool overlap = false;
    for (; taken < count; taken++) {
        const MemoryRun *run = layers[taken].run;
        int gap = run->address - (out->address + out->count);
        if (run->x != out->x || gap > 0) break;
        overlap |= gap < 0;
        out->count += MAX(gap + run->count, 0);
    }
    if (overlap) sort_layers(layers, taken, compare_ages);
    for (const Layer *layer = layers; layer < layers + taken; layer++)
        memcpy((uint16_t *)(out + 1) + (layer->run->address - out->address),
               memory_run_words(layer->run), layer->run->count * sizeof(uint16_t));
    return taken;
}

static GBytes *merge(const ImageRow *row) {
    size_t count;
    g_autofree Layer *layers = gather_layers(row, &count);
    g_autofree char *merged = LARGE_NEW(char, g_bytes_get_size(row->stored) + row->written->len);
    MemoryRun *out = (MemoryRun *)merged;
    for (size_t done = 0; done < count; out = (MemoryRun *)memory_run_next(out))
        done += flatten(layers + done, count - done, out);
    return block_pack(merged, (char *)out - merged);
}

static void close_row(void *opened) {
    ImageRow *row = opened;
    if (row->written->len) {
        GBytes **block = &row->image->rows[row->y][ROW_MEMORY];
        g_bytes_unref(*block);
        *block = merge(row);
    }
    g_byte_array_unref(row->written);
    g_bytes_unref(row->stored);
    g_free(row->first);
    g_free(row->initial);
    g_free(row);
}

Memories image_memories(Image *image) {
    return (Memories){image, NULL, true, open_row, read_words, write_words, close_row};
}

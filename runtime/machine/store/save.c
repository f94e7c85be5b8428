// A machine as a core. Rows are packed a batch at a time, so saving needs little memory.
#include "lib/workers.h"
#include "runtime/machine/pe/memory.h"
#include "runtime/machine/schedule/team.h"
#include "runtime/machine/store/codec.h"

enum { CHUNK_WORDS = 16, BATCH_TILES = 1 << 15 };

static void append_run(GByteArray *out, const Tile *tile, uint32_t from, uint32_t to) {
    if (from >= to) return;
    MemoryRun run = {tile->x, from, to - from};
    g_byte_array_append(out, (guint8 *)&run, sizeof run);
    g_byte_array_append(out, (guint8 *)(tile->memory + from), run.count * sizeof(Word));
}

// Appends, in whole chunks, the words of [from, to) that differ from `initial`, or else from zero.
static void append_changes(GByteArray *out, const Tile *tile, uint32_t from, uint32_t to,
                           const uint16_t *initial) {
    static const uint16_t zeros[CHUNK_WORDS];
    uint32_t start = from;
    for (uint32_t at = from; at < to; at += CHUNK_WORDS) {
        size_t size = MIN(CHUNK_WORDS, to - at) * sizeof(Word);
        if (memcmp(tile->memory + at, initial ? initial + at : zeros, size) != 0) continue;
        append_run(out, tile, start, at);
        start = at + CHUNK_WORDS;
    }
    append_run(out, tile, start, to);
}

static void append_memory(GByteArray *out, const Tile *tile) {
    const Program *program = tile->program;
    append_changes(out, tile, 0, program->memory_words, program->initial);
    append_changes(out, tile, program->memory_words, tile->memory_words, NULL);
}

typedef struct Saving {
    Machine *machine;
    uint32_t first, count;        // the rows of the present batch
    GBytes *(*blocks)[ROW_PARTS]; // theirs, until they are handed over
    uint32_t supplied;            // blocks so far
} Saving;

static bool pack_row(void *context, size_t index, Diagnostics *diagnostics) {
    (void)diagnostics;
    Saving *saving = context;
    const Machine *machine = saving->machine;
    uint32_t y = saving->first + index;
    Shard *shard = shard_of_row(machine, y);
    if (!shard || !shard_owns(shard, y)) return true;
    g_autoptr(GByteArray) memory = g_byte_array_new();
    g_autoptr(GByteArray) state = g_byte_array_new();
    Codec codec = {.out = state};
    for (uint32_t x = machine->layout->left; x < machine->layout->width; x++) {
        Tile *tile = shard->tiles[tile_order(shard, x, y)];
        if (!tile) continue;
        if (tile->program) append_memory(memory, tile);
        if (!tile_has_state(shard, tile)) continue;
        codec_number(&codec, x, 0);
        code_tile(&codec, shard, tile);
    }
    saving->blocks[index][ROW_MEMORY] = block_pack(memory->data, memory->len);
    saving->blocks[index][ROW_STATE] = block_pack(state->data, state->len);
    return true;
}

static GBytes *fetch_from_owner(Machine *machine, GBytes *block) {
    GArray *bytes = g_array_new(false, false, 1);
    if (block) {
        g_array_append_vals(bytes, g_bytes_get_data(block, NULL), g_bytes_get_size(block));
        g_bytes_unref(block);
    }
    ranks_gather(machine, bytes);
    guint size = bytes->len;
    char *data = g_array_free(bytes, !size);
    return size ? g_bytes_new_take(data, size) : NULL;
}

static GBytes *supply(void *context, uint32_t y, RowPart part) {
    Saving *saving = context;
    Machine *machine = saving->machine;
    if (y >= saving->first + saving->count) {
        saving->first = y;
        saving->count =
            MIN(MAX(BATCH_TILES / machine->layout->width, (uint32_t)machine->local_count),
                machine->layout->height - y);
        g_autoptr(Diagnostics) none = diagnostics_new();
        run_jobs(saving->count, machine->local_count, pack_row, saving, none);
    }
    saving->supplied = y * ROW_PARTS + part + 1;
    GBytes *block = g_steal_pointer(&saving->blocks[y - saving->first][part]);
    return machine->options.cluster ? fetch_from_owner(machine, block) : block;
}

bool machine_save(Machine *machine, const char *path, Diagnostics *diagnostics) {
    uint32_t rows = machine->layout->height;
    Saving saving = {machine, 0, 0, g_malloc0_n(rows, sizeof *saving.blocks), 0};
    Codec codec = {.out = g_byte_array_new()};
    code_run_state(&codec, machine);
    g_autoptr(GBytes) run_state = g_byte_array_free_to_bytes(codec.out);
    Image core = *machine->image;
    core.run_state = run_state;
    bool writes = cluster_leads(machine->options.cluster);
    bool saved = !writes || image_save(&core, path, supply, &saving, diagnostics);
    // The other ranks take part in every block, even if the file could not be written.
    while (saving.supplied < rows * ROW_PARTS) {
        GBytes *block = supply(&saving, saving.supplied / ROW_PARTS, saving.supplied % ROW_PARTS);
        if (block) g_bytes_unref(block);
    }
    g_free(saving.blocks);
    return saved;
}

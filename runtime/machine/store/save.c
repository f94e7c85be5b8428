// A machine as a core. Rows are packed a few bands at a time, so saving needs little memory.
#include "lib/base/workers.h"
#include "runtime/machine/pe/memory.h"
#include "runtime/machine/schedule/team.h"
#include "runtime/machine/store/store.h"
#include "runtime/machine/store/tiles.h"

enum { CHUNK_WORDS = 16, BATCH_TILES = 1 << 16 };

typedef struct Saving {
    Machine *machine;
    Image core; // its rows are those that have been packed and not yet written
    Sorter *sorter;
    GArray *landings;  // for each shard, the cycle after the last arrival in its channels
    GArray *batch;     // the first row of each band that is being packed
    uint32_t packed;   // rows so far
    uint32_t supplied; // blocks so far
} Saving;

static void append_run(GByteArray *out, uint16_t x, const uint16_t *words, uint32_t from,
                       uint32_t to) {
    if (from >= to) return;
    MemoryRun run = {x, from, to - from};
    headroom_require_growth(out->len, sizeof run + run.count * sizeof(Word));
    g_byte_array_append(out, (const guint8 *)&run, sizeof run);
    g_byte_array_append(out, (const guint8 *)(words + from), run.count * sizeof(Word));
}

// Appends, in whole chunks, the words of [from, to) that differ from `initial`, or else from zero.
static void append_changes(GByteArray *out, uint16_t x, const uint16_t *words, uint32_t from,
                           uint32_t to, const uint16_t *initial) {
    static const uint16_t zeros[CHUNK_WORDS];
    uint32_t start = from;
    for (uint32_t at = from; at < to; at += CHUNK_WORDS) {
        size_t size = MIN(CHUNK_WORDS, to - at) * sizeof(Word);
        if (memcmp(words + at, initial ? initial + at : zeros, size) != 0) continue;
        append_run(out, x, words, start, at);
        start = at + CHUNK_WORDS;
    }
    append_run(out, x, words, start, to);
}

static void append_memory(GByteArray *out, Seat seat) {
    const Gang *gang = seat.gang;
    const Program *program = gang->program;
    uint16_t words[MEMORY_WORDS], x = lane_x(gang, seat.lane);
    memory_read(seat, 0, gang->memory_words, words, gang->shard->machine->now);
    append_changes(out, x, words, 0, program->memory_words, program->initial);
    append_changes(out, x, words, program->memory_words, gang->memory_words, NULL);
}

static GBytes *pack(const GByteArray *bytes) { return block_pack(bytes->data, bytes->len); }

static void pack_memory(Saving *saving, const Shard *shard, uint32_t top, uint32_t bottom) {
    uint32_t width = saving->core.layout.width;
    g_autoptr(GPtrArray) rows = g_ptr_array_new_with_free_func((GDestroyNotify)g_byte_array_unref);
    FREE_IF_OUT_OF_MEMORY(rows, g_ptr_array_unref);
    for (uint32_t y = top; y < bottom; y++) g_ptr_array_add(rows, g_byte_array_new());
    for (uint32_t left = 0; left < width; left += STRIP_COLUMNS)
        for (uint32_t y = top; y < bottom; y++)
            for (uint32_t x = left; x < MIN(left + STRIP_COLUMNS, width); x++) {
                Seat seat = seat_at(shard, x, y);
                if (seat.gang) append_memory(rows->pdata[y - top], seat);
            }
    for (uint32_t y = top; y < bottom; y++)
        saving->core.rows[y][ROW_MEMORY] = pack(rows->pdata[y - top]);
}

static void pack_tiles(Saving *saving, Shard *shard, uint32_t y) {
    g_autoptr(GArray) held = sorter_take(saving->sorter, y);
    g_autoptr(GByteArray) out = g_byte_array_new();
    FREE_IF_OUT_OF_MEMORY(out, g_byte_array_unref);
    RowCodec row = {.codec = {saving->machine, .out = out},
                    .shard = shard,
                    .y = y,
                    .held = (const Held *)held->data,
                    .held_count = held->len};
    for (row.x = saving->core.layout.left; row.x < saving->core.layout.width; row.x++)
        code_tile(&row);
    saving->core.rows[y][ROW_STATE] = pack(out);
}

static bool pack_band(void *context, size_t index, Diagnostics *diagnostics) {
    (void)diagnostics;
    Saving *saving = context;
    uint32_t top = g_array_index(saving->batch, uint32_t, index);
    Shard *shard = shard_of_row(saving->machine, top);
    pack_memory(saving, shard, top, band_end(shard, top));
    for (uint32_t y = top; y < band_end(shard, top); y++) pack_tiles(saving, shard, y);
    return true;
}

static void run_on_all_threads(Saving *saving, size_t count, Job *job) {
    g_autoptr(Diagnostics) none = diagnostics_new();
    run_jobs(count, saving->machine->local_count, job, saving, none);
}

// Packs this process's next rows: about so many tiles, but a band for each thread.
static void pack_batch(Saving *saving, size_t tiles) {
    const Machine *machine = saving->machine;
    const Layout *layout = machine->layout;
    size_t bands = MAX(tiles / BAND_ROWS / layout->width / machine->local_count, 1);
    g_array_set_size(saving->batch, 0);
    while (saving->packed < layout->height && saving->batch->len < bands * machine->local_count) {
        const Shard *shard = shard_of_row(machine, saving->packed);
        bool own = shard && shard_owns(shard, saving->packed);
        if (own) g_array_append_val(saving->batch, saving->packed);
        saving->packed = own ? band_end(shard, saving->packed) : saving->packed + 1;
    }
    run_on_all_threads(saving, saving->batch->len, pack_band);
}

static bool unfold_channels(void *context, size_t index, Diagnostics *diagnostics) {
    (void)diagnostics;
    Saving *saving = context;
    const Machine *machine = saving->machine;
    const Shard *shard = &machine->shards[index];
    g_autoptr(GArray) held = g_array_new(false, false, sizeof(Held));
    Time landing = 0;
    for (guint i = 0; i < shard->channels->len; i++) {
        const Channel *channel = shard->channels->pdata[i];
        if (!channel->writer || channel->writer->kind == ACTOR_FEED) continue;
        FOR_EACH_BIT (nth, channel->lanes)
            if (channel_slots(channel, nth).ring->count)
                landing =
                    later(landing, channel_unfold(machine, channel, nth, machine->now, held) + 1);
        for (guint k = 0; k < held->len; k++) {
            Held wavelet = g_array_index(held, Held, k);
            sorter_add(saving->sorter, shard, wavelet.buffer.y, wavelet);
        }
        g_array_set_size(held, 0);
    }
    g_array_index(saving->landings, Time, index) = MIN(landing, machine->now + RAMP_UP_CYCLES);
    return true;
}

// The run cannot end before a wavelet has arrived, even one whose arrival is not kept.
static GBytes *run_state_of(const Machine *machine, const GArray *landings) {
    Time landing = MAX(machine->landing, machine->now);
    for (guint i = 0; i < landings->len; i++)
        landing = MAX(landing, g_array_index(landings, Time, i));
    RunState state = {.cycles = cycle_of(machine, machine->now),
                      .last_instruction = machine->outcome.last_instruction,
                      .last_wavelet = machine->outcome.last_wavelet,
                      .landing = landing - machine->now,
                      .host_record = machine->host_record};
    Codec codec = {machine, .out = g_byte_array_new()};
    code_run_state(&codec, &state, IMAGE_VERSION);
    return g_byte_array_free_to_bytes(codec.out);
}

static void release_rows(Image *core) {
    for (uint32_t y = 0; y < core->layout.height; y++)
        for (int part = 0; part < ROW_PARTS; part++) g_bytes_unref(core->rows[y][part]);
    g_bytes_unref(core->run_state);
    g_free(core->rows);
}

static void saving_free(Saving *saving) {
    release_rows(&saving->core);
    sorter_free(saving->sorter);
    g_array_unref(saving->landings);
    g_array_unref(saving->batch);
    g_free(saving);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Saving, saving_free)

static Saving *saving_new(Machine *machine) {
    Saving *saving = g_new(Saving, 1);
    *saving = (Saving){.machine = machine,
                       .core = *machine->image,
                       .sorter = sorter_new(machine),
                       .landings = g_array_new(false, true, sizeof(Time)),
                       .batch = g_array_new(false, false, sizeof(uint32_t))};
    saving->core.format = IMAGE_VERSION;
    saving->core.run_state = NULL;
    saving->core.rows = g_malloc0_n(machine->layout->height, sizeof *saving->core.rows);
    FREE_IF_OUT_OF_MEMORY(saving, saving_free);
    g_array_set_size(saving->landings, machine->local_count);
    run_on_all_threads(saving, machine->local_count, unfold_channels);
    sorter_deliver(saving->sorter);
    ranks_pool(machine, saving->landings);
    saving->core.run_state = run_state_of(machine, saving->landings);
    return saving;
}

Image *snapshot_take(Machine *machine) {
    g_autoptr(Saving) saving = saving_new(machine);
    FREE_IF_OUT_OF_MEMORY(saving, saving_free);
    pack_batch(saving, SIZE_MAX);
    Image *snapshot = g_memdup2(&saving->core, sizeof saving->core);
    saving->core = (Image){0};
    return snapshot;
}

void snapshot_free(Image *snapshot) {
    if (snapshot) release_rows(snapshot);
    g_free(snapshot);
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
    if (y >= saving->packed) pack_batch(saving, BATCH_TILES);
    saving->supplied = y * ROW_PARTS + part + 1;
    GBytes *block = g_steal_pointer(&saving->core.rows[y][part]);
    return saving->machine->options.cluster ? fetch_from_owner(saving->machine, block) : block;
}

bool machine_save(Machine *machine, const char *path, Diagnostics *diagnostics) {
    g_autoptr(Saving) saving = saving_new(machine);
    FREE_IF_OUT_OF_MEMORY(saving, saving_free);
    bool writes = cluster_leads(machine->options.cluster);
    bool saved = !writes || image_save(&saving->core, path, supply, saving, diagnostics);
    // The other ranks take part in every block, even if the file could not be written.
    while (saving->supplied < machine->layout->height * ROW_PARTS)
        g_bytes_unref(supply(saving, saving->supplied / ROW_PARTS, saving->supplied % ROW_PARTS));
    return saved;
}

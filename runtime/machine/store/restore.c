// A machine from an image or a core. Each shard loads its own rows, a band at a time. Then each
// makes the channels that it writes to, from the wavelets that all have read.
#include "lib/base/workers.h"
#include "runtime/machine/pe/memory.h"
#include "runtime/machine/store/first_format.h"
#include "runtime/machine/store/store.h"

enum { ARBITER_PERIOD = 32 };

typedef struct Restoring {
    Machine *machine;
    const Image *image;
    Sorter *sorter;
    Converter *converter; // NULL unless it is a core of the first format
} Restoring;

static bool refuse(const Image *image, Diagnostics *diagnostics) {
    return diag_error(diagnostics, NO_SPAN, "%s: the state of the run that it holds is damaged",
                      image->path);
}

bool restore_run_state(Machine *machine, const Image *image, Diagnostics *diagnostics) {
    RunState state = {0};
    Codec codec = {machine, .in = image->run_state ? cursor_on(image->run_state) : (Cursor){0}};
    if (image->run_state) code_run_state(&codec, &state, image->format);
    // The routers' arbiters go by a time's low bits.
    machine->now = LEG_START + MIN(state.cycles, HISTORY + state.cycles % ARBITER_PERIOD);
    machine->epoch = (int64_t)state.cycles - machine->now;
    machine->restored = machine->now;
    machine->landing = state.landing ? machine->now + state.landing : 0;
    machine->outcome.cycles = state.cycles;
    machine->outcome.last_instruction = state.last_instruction;
    machine->outcome.last_wavelet = state.last_wavelet;
    machine_set_host_record(machine, state.host_record);
    return !codec_failed(&codec) || refuse(image, diagnostics);
}

// Writes the runs that lie in memory, or else those among the mapped registers. Returns whether
// there are others.
static bool write_runs(Shard *shard, uint32_t top, const GPtrArray *blocks, bool mapped) {
    Cursor cursors[BAND_ROWS];
    bool others = false;
    for (guint i = 0; i < blocks->len; i++) cursors[i] = cursor_on(blocks->pdata[i]);
    for (uint32_t left = 0; left < shard->machine->layout->width; left += STRIP_COLUMNS)
        for (guint i = 0; i < blocks->len; i++)
            for (const MemoryRun *run;
                 cursors[i].left &&
                 (run = (const MemoryRun *)cursors[i].at)->x < left + STRIP_COLUMNS;) {
                cursor_take(&cursors[i], sizeof *run + run->count * sizeof(Word));
                if ((run->address >= MAPPED_FIRST) == mapped)
                    memory_write(seat_at(shard, run->x, top + i), run->address, run->count,
                                 memory_run_words(run), shard->machine->now);
                else
                    others = true;
            }
    return others;
}

static bool read_tiles(const Restoring *restoring, RowCodec row, Diagnostics *diagnostics) {
    const Image *image = restoring->image;
    g_autoptr(GBytes) block = image_unpack_row(image, row.y, ROW_STATE, diagnostics);
    if (!block) return false;
    Codec *codec = &row.codec;
    *codec = (Codec){restoring->machine, .in = cursor_on(block)};
    for (uint32_t least = image->layout.left; codec->in.left; least = row.x + 1) {
        CODE(codec, row.x, image->layout.width - 1);
        if (codec_failed(codec) || row.x < least || !image->run_state)
            return refuse(image, diagnostics);
        if (restoring->converter)
            convert_tile(restoring->converter, &row);
        else
            code_tile(&row);
    }
    return !codec_failed(codec) || refuse(image, diagnostics);
}

// Words for the mapped registers were put there after the state was saved.
static bool restore_band(const Restoring *restoring, RowCodec row, Diagnostics *diagnostics) {
    uint32_t top = row.y, bottom = band_end(row.shard, top);
    g_autoptr(GPtrArray) blocks = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    FREE_IF_OUT_OF_MEMORY(blocks, g_ptr_array_unref);
    for (uint32_t y = top; y < bottom; y++) {
        GBytes *block = image_unpack_row(restoring->image, y, ROW_MEMORY, diagnostics);
        if (!block) return false;
        g_ptr_array_add(blocks, block);
    }
    bool has_mapped = write_runs(row.shard, top, blocks, false);
    for (; row.y < bottom; row.y++)
        if (!read_tiles(restoring, row, diagnostics)) return false;
    if (has_mapped) write_runs(row.shard, top, blocks, true);
    return true;
}

static bool restore_shard(void *context, size_t index, Diagnostics *diagnostics) {
    const Restoring *restoring = context;
    Shard *shard = &restoring->machine->shards[index];
    shard->safe = shard->routed = shard->machine->now;
    for (guint i = 0; !restoring->image->run_state && i < shard->gangs->len; i++) {
        preset_mapped_symbols(shard->gangs->pdata[i]);
        gang_start(shard->gangs->pdata[i]);
    }
    g_autoptr(GHashTable) starts = channel_table_new(NULL);
    RowCodec row = {.shard = shard, .y = shard->top, .sorter = restoring->sorter, .starts = starts};
    for (; row.y < shard->bottom; row.y = band_end(shard, row.y))
        if (!restore_band(restoring, row, diagnostics)) return false;
    return true;
}

static bool fill_channels(void *context, size_t index, Diagnostics *diagnostics) {
    const Restoring *restoring = context;
    Shard *shard = &restoring->machine->shards[index];
    for (uint32_t y = shard->top; y < shard->bottom; y++) {
        g_autoptr(GArray) held = sorter_take(restoring->sorter, y);
        for (guint first = 0, count; first < held->len; first += count) {
            const Held *wavelets = &g_array_index(held, Held, first);
            count = buffer_run(wavelets, held->len - first);
            if (!channel_fold(shard, wavelets, (int)count))
                return refuse(restoring->image, diagnostics);
        }
    }
    return true;
}

static bool on_all_shards(Restoring *restoring, Job *job, Diagnostics *diagnostics) {
    const Machine *machine = restoring->machine;
    bool done = run_jobs(machine->local_count, machine->local_count, job, restoring, diagnostics);
    return cluster_agrees(machine->options.cluster, done, diagnostics);
}

bool restore_rows(Machine *machine, const Image *image, Diagnostics *diagnostics) {
    g_autoptr(Sorter) sorter = sorter_new(machine);
    FREE_IF_OUT_OF_MEMORY(sorter, sorter_free);
    g_autoptr(Converter) converter = image->run_state && image->format == FIRST_IMAGE_VERSION
                                         ? converter_new(machine, image)
                                         : NULL;
    Restoring restoring = {machine, image, sorter, converter};
    if (!on_all_shards(&restoring, restore_shard, diagnostics)) return false;
    if (!image->run_state) return true;
    sorter_deliver(sorter);
    if (!on_all_shards(&restoring, fill_channels, diagnostics)) return false;
    if (converter) converter_finish(converter);
    return true;
}

#include "lib/workers.h"
#include "runtime/machine/pe/program.h"

#include "runtime/machine/store/codec.h"
#include "runtime/machine/store/store.h"
#include "runtime/machine/tile.h"

static bool refuse(const Machine *machine, Diagnostics *diagnostics) {
    return diag_error(diagnostics, NO_SPAN, "%s: the state of the run that it holds is damaged",
                      machine->image->path);
}

bool restore_run_state(Machine *machine, Diagnostics *diagnostics) {
    if (!machine->image->run_state) return true;
    Codec codec = {.in = cursor_on(machine->image->run_state)};
    code_run_state(&codec, machine);
    for (int i = 0; i < machine->local_count; i++) machine->shards[i].safe = machine->now;
    return (!codec.invalid && cursor_at_end(&codec.in)) || refuse(machine, diagnostics);
}

// Patch by patch, so that tiles which run together lie together.
static void make_tiles(Shard *shard) {
    const Layout *layout = shard->machine->layout;
    for (uint32_t top = shard->top; top < shard->bottom; top += PATCH_SIDE)
        for (uint32_t left = 0; left < layout->width; left += PATCH_SIDE)
            for (uint32_t y = top; y < MIN(top + PATCH_SIDE, shard->bottom); y++)
                for (uint32_t x = MAX(left, layout->left);
                     x < MIN(left + PATCH_SIDE, layout->width); x++) {
                    if (layout_at(layout, x, y)->kernel == NO_KERNEL) continue;
                    Tile *tile = shard_tile(shard, x, y);
                    if (!shard->machine->image->run_state) tile_reset(shard, tile);
                }
}

static bool restore_state(Shard *shard, uint32_t y, Diagnostics *diagnostics) {
    const Machine *machine = shard->machine;
    g_autoptr(GBytes) block = image_unpack_row(machine->image, y, ROW_STATE, diagnostics);
    if (!block) return false;
    Codec codec = {.in = cursor_on(block)};
    for (uint32_t least = machine->layout->left; codec.in.left && !codec_failed(&codec);) {
        uint32_t x = codec_number(&codec, 0, machine->layout->width - 1);
        codec.invalid |= x < least || !machine->image->run_state;
        if (!codec_failed(&codec)) code_tile(&codec, shard, shard_tile(shard, x, y));
        least = x + 1;
    }
    return !codec_failed(&codec) || refuse(machine, diagnostics);
}

static bool restore_memory(Machine *machine, uint32_t y, Diagnostics *diagnostics) {
    g_autoptr(GBytes) block = image_unpack_row(machine->image, y, ROW_MEMORY, diagnostics);
    if (!block) return false;
    size_t size;
    const char *runs = g_bytes_get_data(block, &size);
    for (const MemoryRun *run = (const MemoryRun *)runs; size && (const char *)run < runs + size;
         run = run_after(run))
        machine_write(machine, run->x, y, run->address, run->count, run_words(run));
    return true;
}

static bool restore_shard(void *context, size_t index, Diagnostics *diagnostics) {
    Machine *machine = context;
    Shard *shard = &machine->shards[index];
    make_tiles(shard);
    for (uint32_t y = shard->top; y < shard->bottom; y++)
        if (!restore_state(shard, y, diagnostics) || !restore_memory(machine, y, diagnostics))
            return false;
    return true;
}

bool restore_rows(Machine *machine, Diagnostics *diagnostics) {
    bool restored =
        run_jobs(machine->local_count, machine->local_count, restore_shard, machine, diagnostics);
    return cluster_agrees(machine->options.cluster, restored, diagnostics);
}

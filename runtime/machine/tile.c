#include "runtime/machine/tile.h"

#include "runtime/machine/fabric/router.h"
#include "runtime/machine/pe/memory.h"
#include "runtime/machine/pe/replan.h"

enum { FIRST_WINDOW = 1024, TASK_STACK_WORDS = 256 };

static uint32_t patches_in(uint32_t tiles) { return (tiles + PATCH_SIDE - 1) / PATCH_SIDE; }

void shard_init(Shard *shard, Machine *machine, int index, uint32_t top, uint32_t bottom) {
    uint32_t across = patches_in(machine->layout->width);
    uint32_t patches = across * patches_in(bottom - top);
    *shard = (Shard){
        .machine = machine,
        .index = index,
        .top = top,
        .bottom = bottom,
        .patches_across = across,
        .patch_count = patches,
        .quota = LARGEST_QUOTA,
        .window = FIRST_WINDOW,
        .first_deferred = NEVER,
        .kept_plans = g_new0(KeptPlan, KEPT_PLANS),
        .deferred = g_ptr_array_new(),
        .races = g_ptr_array_new_with_free_func((GDestroyNotify)races_free),
        .borders = channel_table_new(NULL),
        .faults = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .listeners = channel_table_new((GDestroyNotify)g_array_unref),
    };
    // From the pool, so that no two host threads write one cache line.
    Pool *pool = &shard->pool;
    shard->unwired = POOL_NEW(pool, Channel);

    shard->ready_tiles = pool_alloc(pool, patches * sizeof(uint64_t), CACHE_LINE);
    shard->ready_patches = pool_alloc(pool, (patches / 64 + 1) * sizeof(uint64_t), CACHE_LINE);
    shard->tiles = pool_alloc(pool, (size_t)patches * PATCH_TILES * sizeof(Tile *), CACHE_LINE);
}

void shard_release(Shard *shard) {
    g_free(shard->kept_plans);
    g_ptr_array_unref(shard->deferred);
    g_ptr_array_unref(shard->races);
    g_hash_table_unref(shard->borders);
    g_hash_table_unref(shard->faults);
    g_hash_table_unref(shard->listeners);
    agenda_release(&shard->agenda);
    pool_release(&shard->pool);
}

static void install_program(Shard *shard, Tile *tile, const Program *program) {
    tile->program = program;
    tile->memory = TILE_PART(tile, uint16_t, memory_at);
    tile->memory_words = program->memory_words;
    memcpy(tile->memory, program->initial, program->initial_words * sizeof(Word));
    for (int end = 0; end < program->end_count; end++) tile->queues[end] = shard->unwired;
    for (int number = 0; program->dsr_count && number < DSR_COUNT; number++)
        if (program->dsr_places[number] != NO_PLACE)
            tile_dsrs(tile)[program->dsr_places[number]] = program->preloaded[number];
    if (program->ordered) *tile_turns(tile) = (Turns){.holder = NO_SLOT, .last = NO_SLOT};
    if (!program->watched_threads) return;
    tile->races = races_new(program->object, program->watched_threads);
    g_ptr_array_add(shard->races, tile->races);
}

Tile *shard_tile(Shard *shard, uint32_t x, uint32_t y) {
    uint32_t order = tile_order(shard, x, y);
    if (shard->tiles[order]) return shard->tiles[order];
    const TileType *type = layout_at(shard->machine->layout, x, y);
    const Program *program = type_program(shard->machine, type);
    size_t size = program ? program->tile_bytes : sizeof(Tile);
    Tile *tile = shard->tiles[order] = pool_alloc(&shard->pool, size, CACHE_LINE);
    *tile = (Tile){.order = order, .x = x, .y = y, .type = type};
    if (program) install_program(shard, tile, program);
    if (program && program->configures) tile_router(shard, tile);
    return tile;
}

void tile_reset(Shard *shard, Tile *tile) {
    const Program *program = tile->program;
    const Object *object = program->object;
    for (uint32_t i = 0; program->initial_mapped && i < object->symbol_count; i++) {
        const Symbol *symbol = &object->symbols[i];
        if (symbol->address >= MAPPED_FIRST && symbol->initial_words)
            mapped_preset(shard, tile, symbol->address, symbol->words,
                          program->initial_mapped + (symbol->address - MAPPED_FIRST), 0);
    }
    FOR_EACH_BIT (slot, program->task_slots) {
        const Task *task = &object->tasks[program->thread_of[slot]];
        tile_task(tile, slot)->blocked = task->blocked;
        // Code in the vendor's style pushes without setting SP. The first task's stack is lowest.
        int later_tasks = __builtin_popcount(program->task_slots >> slot) - 1;
        uint16_t top = MEMORY_WORDS - later_tasks * TASK_STACK_WORDS;
        memcpy(tile_task(tile, slot)->file + FILE_SP, &top, sizeof top);
        if (task->active) task_activate(shard, tile, slot, 0, false);
    }
}

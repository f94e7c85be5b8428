// Reset, and the loop over cycles.
#include "tests/machine/reference/tile.h"

enum { STACK_WORDS = 256 };

static Tile *tile_at(const Reference *machine, uint32_t x, uint32_t y) {
    const Layout *layout = machine->layout;
    if (x < layout->left || x >= layout->width || y < layout->top || y >= layout->height)
        return NULL;
    return machine->tiles
        ->pdata[(y - layout->top) * (layout->width - layout->left) + x - layout->left];
}

// In each cycle: the router, then the task, then the transfers. What a tile does cannot be seen by
// another in the same cycle, so their order does not matter.
ReferenceOutcome reference_run(Reference *machine, uint64_t cap) {
    // Two cycles after the last clock and arrival, all that could have acted has had its chance.
    for (; machine->now < machine->end + 2; machine->now++) {
        if ((uint64_t)machine->now >= cap) return (ReferenceOutcome){false, machine->faulted, cap};
        for (guint i = 0; i < machine->tiles->len; i++) {
            ref_step_router(machine->tiles->pdata[i]);
            ref_step_task(machine->tiles->pdata[i]);
            ref_step_transfers(machine->tiles->pdata[i]);
        }
    }
    return (ReferenceOutcome){true, machine->faulted, machine->end};
}

static void reset_memory(Tile *tile) {
    const Object *object = tile->object;
    object_initial_words(object, 0, MEMORY_WORDS, tile->words);
    for (int queue = 0; queue < FABRIC_QUEUES; queue++) {
        tile->words[MAPPED_OUTPUT_QUEUES + queue] = object->outputs[queue].color << 4;
        tile->words[MAPPED_INPUT_QUEUES + 2 * queue] = object->inputs[queue].color;
        tile->filter_counts[queue] = object->inputs[queue].filter.start;
    }
    for (uint32_t i = 0; i < object->symbol_count; i++) {
        const Symbol *symbol = &object->symbols[i];
        tile->configures |= touches_routing(symbol->address, (int)symbol->words);
        if (symbol->address < MAPPED_FIRST || !symbol->initial_words) continue;
        g_autofree uint16_t *words = g_new(uint16_t, symbol->words);
        object_initial_words(object, symbol->address, symbol->words, words);
        ref_preset(tile, symbol->address, symbol->words, words);
    }
}

static void reset_processor(Tile *tile) {
    const Object *object = tile->object;
    for (uint32_t i = 0; i < object->code_count; i++) tile->configures |= object->code[i].routing;
    for (uint32_t i = 0; i < object->descriptor_count; i++)
        if (object->descriptors[i].preloaded != NO_REGISTER)
            tile->dsrs[object->descriptors[i].preloaded] = ref_declared_dsr(object, i);
    for (int number = THREAD_COUNT - 1, stack = MEMORY_WORDS; number >= 0; number--) {
        Thread *thread = &tile->threads[number];
        thread->number = number;
        if (number < MAIN_TASK || !object->tasks[number].name) continue;
        thread->registers[STACK_POINTER] = stack;
        stack -= STACK_WORDS;
        thread->blocked = object->tasks[number].blocked;
        if (object->tasks[number].active) ref_activate(tile, thread, 0);
    }
}

static void reset_tile(Reference *machine, const Image *image, uint32_t x, uint32_t y) {
    Tile *tile = tile_at(machine, x, y);
    tile->machine = machine;
    tile->x = x;
    tile->y = y;
    tile->type = layout_at(&image->layout, x, y);
    tile->neighbours[PORT_L] = tile_at(machine, x - 1, y);
    tile->neighbours[PORT_R] = tile_at(machine, x + 1, y);
    tile->neighbours[PORT_U] = tile_at(machine, x, y + 1);
    tile->neighbours[PORT_D] = tile_at(machine, x, y - 1);
    for (int color = 0; color < COLOR_COUNT; color++) {
        tile->colors[color].route = tile->type->routes[color];
        tile->colors[color].position = tile->type->routes[color].start;
    }
    if (tile->type->kernel == NO_KERNEL) return;
    tile->object = image_kernel(image, tile->type->kernel)->object;
    reset_memory(tile);
    reset_processor(tile);
}

static void free_tile(gpointer data) {
    Tile *tile = data;
    for (Color *color = tile->colors; color < tile->colors + COLOR_COUNT; color++) {
        g_queue_clear_full(&color->unread.wavelets, g_free);
        for (Port port = 0; port < PORT_COUNT; port++) {
            g_queue_clear_full(&color->inputs[port].wavelets, g_free);
            g_queue_clear_full(&color->outside[port].wavelets, g_free);
        }
    }
    for (int queue = 0; queue < FABRIC_QUEUES; queue++)
        g_queue_clear_full(&tile->queues[queue].wavelets, g_free);
    g_list_free(tile->transfers);
    g_free(tile);
}

Reference *reference_new(const Image *image, Diagnostics *diagnostics) {
    if (image->run_state) {
        diag_error(diagnostics, NO_SPAN, "%s is a core, and the reference runs only from reset",
                   image->path);
        return NULL;
    }
    const Layout *layout = &image->layout;
    g_autoptr(Reference) machine = g_new(Reference, 1);
    *machine = (Reference){.layout = layout, .tiles = g_ptr_array_new_with_free_func(free_tile)};
    for (uint32_t i = 0; i < (layout->width - layout->left) * (layout->height - layout->top); i++)
        g_ptr_array_add(machine->tiles, g_new0(Tile, 1));
    for (uint32_t y = layout->top; y < layout->height; y++) {
        for (uint32_t x = layout->left; x < layout->width; x++) reset_tile(machine, image, x, y);
        g_autoptr(GBytes) row = image_unpack_row(image, y, ROW_MEMORY, diagnostics);
        if (!row) return NULL;
        size_t size;
        const MemoryRun *first = g_bytes_get_data(row, &size);
        for (const MemoryRun *run = first; (size_t)((const char *)run - (const char *)first) < size;
             run = memory_run_next(run))
            ref_preset(tile_at(machine, run->x, y), run->address, run->count,
                       memory_run_words(run));
    }
    return g_steal_pointer(&machine);
}

void reference_free(Reference *machine) {
    if (machine) g_ptr_array_unref(machine->tiles);
    g_free(machine);
}

// The host is a buffer without limit, whose wavelets all arrive in the next cycle.
void reference_feed(Reference *machine, uint64_t cycle, uint32_t x, uint32_t y, Port port,
                    int color, const uint32_t *wavelets, size_t count) {
    Tile *tile = tile_at(machine, x, y);
    machine->now = (Cycle)cycle;
    run_lasts_until(tile, machine->now);
    for (size_t i = 0; i < count; i++, tile->waiting++) {
        Wavelet wavelet = {wavelets[i], KIND_DATA, machine->now + 1};
        g_queue_push_tail(&tile->colors[color].inputs[port].wavelets,
                          g_memdup2(&wavelet, sizeof wavelet));
    }
}

void reference_write(Reference *machine, uint32_t x, uint32_t y, uint32_t address, uint32_t count,
                     const uint16_t *words) {
    ref_preset(tile_at(machine, x, y), address, count, words);
}

uint64_t reference_waits(const Reference *machine, uint32_t x, uint32_t y) {
    return tile_at(machine, x, y)->waited;
}

GArray *reference_collect(const Reference *machine, uint32_t x, uint32_t y, Port port, int color) {
    GArray *data = g_array_new(false, false, sizeof(uint32_t));
    for (GList *link = tile_at(machine, x, y)->colors[color].outside[port].wavelets.head; link;
         link = link->next) {
        const Wavelet *wavelet = link->data;
        if (wavelet->kind == KIND_DATA) g_array_append_val(data, wavelet->data);
    }
    return data;
}

void reference_read(const Reference *machine, uint32_t x, uint32_t y, uint32_t address,
                    uint32_t count, uint16_t *words) {
    const Tile *tile = tile_at(machine, x, y);
    Cycle cycle = machine->now < machine->end + 2 ? machine->now : machine->end;
    memcpy(words, tile->words + address, count * sizeof *words);
    for (uint32_t i = 0; address >= MAPPED_FIRST && i < count; i++)
        words[i] = ref_peek(tile, address + i, cycle);
}

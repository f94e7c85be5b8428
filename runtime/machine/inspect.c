// The host's view of a machine that is not running.
#include "runtime/machine/ending/census.h"
#include "runtime/machine/fabric/wiring.h"
#include "runtime/machine/pe/memory.h"
#include "runtime/machine/tile.h"

// NULL without a kernel, or on another rank.
static Tile *pe_at(const Machine *machine, uint32_t x, uint32_t y) {
    const Layout *layout = machine->layout;
    bool inside = x >= layout->left && x < layout->width && y >= layout->top && y < layout->height;
    Tile *tile = inside ? tile_find(machine, x, y) : NULL;
    return tile && tile->program ? tile : NULL;
}

void machine_read(Machine *machine, uint32_t x, uint32_t y, uint32_t address, uint32_t count,
                  uint16_t *words) {
    const Tile *tile = pe_at(machine, x, y);
    uint32_t stored =
        tile && address < tile->memory_words ? MIN(count, tile->memory_words - address) : 0;
    if (stored) memcpy(words, tile->memory + address, stored * sizeof *words);
    for (uint32_t i = stored; i < count; i++)
        words[i] =
            tile && address >= MAPPED_FIRST ? mapped_peek(tile, address + i, machine->now) : 0;
}

void machine_write(Machine *machine, uint32_t x, uint32_t y, uint32_t address, uint32_t count,
                   const uint16_t *words) {
    Tile *tile = pe_at(machine, x, y);
    if (!tile) return;
    Shard *shard = shard_of_row(machine, y);
    if (address >= MAPPED_FIRST)
        mapped_preset(shard, tile, address, count, words, machine->now);
    else
        memcpy(memory_span(shard, tile, address, address + count, true), words,
               count * sizeof *words);
}

void machine_heed(Machine *machine, int kernel, uint32_t instruction, bool heeded) {
    machine->programs[kernel]->code[instruction].unheeded = !heeded;
}

void machine_heed_pe(Machine *machine, uint32_t x, uint32_t y, bool heeded) {
    Tile *tile = pe_at(machine, x, y);
    if (tile) tile->heeded = heeded;
}

void machine_ignore(Machine *machine, int kernel, bool ignored) {
    machine->programs[kernel]->ignored = ignored;
}

InstructionView machine_instruction(const Machine *machine, int kernel, uint32_t instruction) {
    const Program *program = machine->programs[kernel];
    const Decoded *decoded = &program->code[instruction];
    uint32_t stall = decoded->acts - decoded->starts;
    bool is_vector = instruction_is_vector(&program->object->code[instruction]);
    return (InstructionView){stall, is_vector ? stall + 1 : decoded->ends - decoded->starts,
                             decoded->unheeded_runs, decoded->unheeded_cycles};
}

uint64_t machine_unheeded_cycles(const Machine *machine, uint32_t x, uint32_t y) {
    const Tile *tile = pe_at(machine, x, y);
    return tile ? *tile_unheeded_cycles(tile) : 0;
}

uint64_t machine_clock(const Machine *machine) { return machine->now; }

Timing machine_timing(const Machine *machine) { return machine->options.timing; }

GBytes *machine_host_record(const Machine *machine) { return machine->host_record; }

void machine_set_host_record(Machine *machine, GBytes *record) {
    g_bytes_unref(machine->host_record);
    machine->host_record = record;
}

int machine_threads(Machine *machine, uint32_t x, uint32_t y, ThreadView views[THREAD_COUNT]) {
    const Tile *tile = pe_at(machine, x, y);
    int count = 0;
    FOR_EACH_BIT (slot, tile ? tile->live : 0)
        views[count++] = thread_view(shard_of_row(machine, y), tile, slot);
    return count;
}

bool machine_first_fault(Machine *machine, ThreadPlace *place) {
    bool found = false;
    for (Shard *shard = machine->shards; shard < machine->shards + machine->local_count; shard++)
        FOR_EACH_TILE (tile, shard)
            FOR_EACH_BIT (slot, tile->faulted) {
                ThreadPlace here = thread_view(shard, tile, slot).place;
                if (!found || place_precedes(&here, place)) *place = here;
                found = true;
            }
    return found;
}

uint32_t machine_register(Machine *machine, uint32_t x, uint32_t y, int task, Operand operand) {
    const Tile *tile = pe_at(machine, x, y);
    int slot =
        tile && task >= MAIN_TASK && task < THREAD_COUNT ? tile->program->slot_of[task] : NO_SLOT;
    if (slot == NO_SLOT) return 0;
    const TaskState *state = tile_task(tile, slot);
    if (operand.kind == OPERAND_IP)
        return state->next ? object_address(tile->program->object, state->next->instruction) : 0;
    bool wide = operand.kind == OPERAND_PAIR || operand.kind == OPERAND_ACCUMULATOR;
    return file_offset(operand) < 0 ? 0 : words_get(state->file + file_offset(operand), 1 + wide);
}

bool machine_descriptor(Machine *machine, uint32_t x, uint32_t y, int number,
                        Descriptor *descriptor, uint32_t *position) {
    const Tile *tile = pe_at(machine, x, y);
    const Dsr *dsr = tile ? tile_dsr(tile, number) : NULL;
    if (!dsr || !dsr->descriptor) return false;
    *descriptor = tile->program->object->descriptors[dsr->descriptor - 1];
    descriptor->base = dsr->base;
    descriptor->length = dsr->length;
    memcpy(descriptor->extents, dsr->extents, sizeof dsr->extents);
    memcpy(descriptor->strides, dsr->strides, sizeof dsr->strides);
    *position = dsr->position;
    return true;
}

GArray *machine_queue(Machine *machine, uint32_t x, uint32_t y, bool output, int queue,
                      int *color) {
    GArray *wavelets = g_array_new(false, false, sizeof(uint32_t));
    Tile *tile = pe_at(machine, x, y);
    bool fifo = queue >= FABRIC_QUEUES, ramp = output && !fifo;
    *color = tile && !fifo ? queue_color(tile, output, queue) : 0;
    if (!tile) return wavelets;
    Shard *shard = shard_of_row(machine, y);
    const Channel *channel = ramp ? wire_output(shard, tile, queue)
                                  : channel_find(shard, (ChannelKey){x, y, END_QUEUE, queue});
    if (!channel) return wavelets;

    // The queue may be just one end of the channel.
    uint32_t first = ramp ? channel->capacity - RAMP_UP_CAPACITY : 0, end = channel->count;
    if (!output && !fifo) end = MIN(end, (uint32_t)input_queue_capacity(queue));
    for (uint32_t i = first; i < end; i++) {
        uint32_t data = channel_slot(channel, i)->data;
        g_array_append_val(wavelets, data);
    }
    return wavelets;
}

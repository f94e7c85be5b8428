// The host's view of a machine that is not running.
#include "runtime/machine/ending/census.h"
#include "runtime/machine/fabric/wiring.h"
#include "runtime/machine/pe/memory.h"

// `gang` is NULL without a kernel, or on another rank.
static Seat find_seat(const Machine *machine, uint32_t x, uint32_t y) {
    const Shard *shard =
        layout_holds(machine->layout, (Place){(int)x, (int)y}) ? shard_of_row(machine, y) : NULL;
    return shard ? seat_at(shard, x, y) : (Seat){0};
}

void machine_read(Machine *machine, uint32_t x, uint32_t y, uint32_t address, uint32_t count,
                  uint16_t *words) {
    Seat seat = find_seat(machine, x, y);
    if (seat.gang)
        memory_read(seat, address, count, words, machine->now);
    else
        memset(words, 0, count * sizeof *words);
}

void machine_heed(Machine *machine, int kernel, uint32_t instruction, bool heeded) {
    Program *program = machine->programs[kernel];
    program->heeded += heeded - program->code[instruction].heeded;
    program->code[instruction].heeded = heeded;
}

void machine_heed_pe(Machine *machine, uint32_t x, uint32_t y, bool heeded) {
    Seat seat = find_seat(machine, x, y);
    if (!seat.gang) return;
    gpointer key = channel_key_bits((ChannelKey){x, y, END_QUEUE, 0});
    if (heeded)
        g_hash_table_add(machine->heeded_pes, key);
    else
        g_hash_table_remove(machine->heeded_pes, key);
    seat.gang->heeded &= ~lane_bit(seat.lane);
    seat.gang->heeded |= (Lanes)heeded << seat.lane;
}

InstructionView machine_instruction(const Machine *machine, int kernel, uint32_t instruction) {
    const Program *program = machine->programs[kernel];
    const Decoded *decoded = &program->code[instruction];
    uint32_t stall = decoded->acts - decoded->starts;
    bool is_vector = instruction_is_vector(&program->object->code[instruction]);
    return (InstructionView){stall, is_vector ? stall + 1 : decoded->ends - decoded->starts};
}

uint64_t machine_clock(const Machine *machine) { return cycle_of(machine, machine->now); }

GBytes *machine_host_record(const Machine *machine) { return machine->host_record; }

void machine_set_host_record(Machine *machine, GBytes *record) {
    g_bytes_unref(machine->host_record);
    machine->host_record = record;
}

int machine_threads(Machine *machine, uint32_t x, uint32_t y, ThreadView views[THREAD_COUNT]) {
    Seat seat = find_seat(machine, x, y);
    if (!seat.gang) return 0;
    PeRoom room;
    const Pe *pe = pe_view(seat.gang, seat.lane, &room);
    int count = 0;
    FOR_EACH_BIT (slot, pe->live) views[count++] = thread_view(pe, slot);
    return count;
}

// By cycle, row and column.
static bool place_precedes(const ThreadPlace *a, const ThreadPlace *b) {
    return a->cycle != b->cycle ? a->cycle < b->cycle : a->y != b->y ? a->y < b->y : a->x < b->x;
}

static void keep_earliest_fault(const Pe *pe, void *earliest) {
    FOR_EACH_BIT (slot, pe->faulted) {
        ThreadPlace place = thread_view(pe, slot).place;
        if (place_precedes(&place, earliest)) *(ThreadPlace *)earliest = place;
    }
}

bool machine_first_fault(Machine *machine, ThreadPlace *place) {
    ThreadPlace earliest = {.cycle = UINT64_MAX};
    for (int i = 0; i < machine->local_count; i++)
        visit_live_pes(&machine->shards[i], keep_earliest_fault, &earliest);
    if (earliest.cycle == UINT64_MAX) return false;
    *place = earliest;
    return true;
}

uint32_t machine_register(Machine *machine, uint32_t x, uint32_t y, int task, Operand operand) {
    Seat seat = find_seat(machine, x, y);
    if (!seat.gang || task < MAIN_TASK || task >= THREAD_COUNT) return 0;
    const Program *program = seat.gang->program;
    int slot = program->slot_of[task], offset = file_offset(operand);
    if (slot == NO_SLOT) return 0;
    if (operand.kind == OPERAND_IP) {
        PeRoom room;
        const Pe *pe = pe_view(seat.gang, seat.lane, &room);
        return pe->live >> slot & 1 ? object_address(program->object, thread_instruction(pe, slot))
                                    : 0;
    }
    bool wide = operand.kind == OPERAND_PAIR || operand.kind == OPERAND_ACCUMULATOR;
    return offset < 0 ? 0 : lane_register(seat.gang, seat.lane, slot, offset, 1 + wide);
}

bool machine_descriptor(Machine *machine, uint32_t x, uint32_t y, int number,
                        Descriptor *descriptor, uint32_t *position) {
    Seat seat = find_seat(machine, x, y);
    Dsr dsr = seat.gang ? lane_dsr(seat.gang, seat.lane, number) : (Dsr){0};
    if (!dsr.descriptor) return false;
    *descriptor = seat.gang->program->object->descriptors[dsr.descriptor - 1];
    descriptor->base = dsr.base;
    descriptor->length = dsr.length;
    memcpy(descriptor->extents, dsr.extents, sizeof dsr.extents);
    memcpy(descriptor->strides, dsr.strides, sizeof dsr.strides);
    *position = dsr.position;
    return true;
}

static void append_fifo(GArray *wavelets, Seat seat, int number) {
    PeRoom room;
    const FifoState *states = pe_view(seat.gang, seat.lane, &room)->fifos;
    const Fifo *fifo = &seat.gang->program->object->fifos[number];
    for (uint32_t i = 0; states && i < states[number].count; i++) {
        uint32_t address = fifo->base + (states[number].head + i) % fifo->length * fifo->words;
        uint32_t data = lane_get(seat.gang, seat.gang->memory, seat.lane, address, fifo->words);
        g_array_append_val(wavelets, data);
    }
}

// Those from `first` up to `end`, of a channel of which the queue may be just one end.
static void append_wavelets(GArray *wavelets, Slots slots, uint32_t first, uint32_t end) {
    for (uint32_t i = first; i < MIN(end, slots.ring->count); i++) {
        uint32_t data = *slot_data(slots, ring_index(*slots.ring, i));
        g_array_append_val(wavelets, data);
    }
}

GArray *machine_queue(Machine *machine, uint32_t x, uint32_t y, bool output, int queue,
                      int *color) {
    GArray *wavelets = g_array_new(false, false, sizeof(uint32_t));
    Seat seat = find_seat(machine, x, y);
    *color = seat.gang && is_fabric_queue(queue) ? queue_color(seat, output, queue) : 0;
    if (!seat.gang) return wavelets;
    if (!is_fabric_queue(queue)) {
        append_fifo(wavelets, seat, queue - FABRIC_QUEUES);
    } else if (output) {
        Outlet outlet = queue_outlet(seat, queue);
        if (outlet.channel)
            append_wavelets(wavelets, channel_slots(outlet.channel, outlet.nth),
                            outlet.channel->path.capacity - RAMP_UP_CAPACITY, MOST_CAPACITY);
    } else if (seat.gang->inlets[queue]) {
        append_wavelets(wavelets, inlet_slots(seat.gang->inlets[queue], seat.lane), 0,
                        input_queue_capacity(queue));
    }
    return wavelets;
}

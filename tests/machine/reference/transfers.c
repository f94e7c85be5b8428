// Vector instructions with a queue operand. An element takes its wavelet, computes and sends in one
// act.
#include "tests/machine/reference/tile.h"

static bool is_fabric(int queue) { return queue != NONE && queue < FABRIC_QUEUES; }
static bool is_fifo(int queue) { return queue >= FABRIC_QUEUES; }

// The plain moves, which have the lowest opcodes, go round the datapath.
static bool computes(const Vector *vector) { return vector->instruction.opcode > OP_ST32; }

void ref_start_transfer(Tile *tile, Thread *task, const Vector *vector) {
    Thread *thread = vector->microthread == NONE ? task : &tile->threads[vector->microthread];
    if (thread == task)
        ref_end_turn(tile);
    else
        ref_go_to(tile, task, task->next + 1, now(tile) + 1);
    thread->vector = *vector;
    thread->vector.issued = now(tile);
    thread->state = THREAD_TRANSFERRING;
    set_clock(tile, thread, now(tile));
    tile->live |= 1U << thread->number;
    tile->transfers = g_list_append(tile->transfers, thread);
}

// A FIFO takes one element and gives one in a cycle. Neither shows to the other until the next.

static uint16_t fifo_address(const Tile *tile, int queue, int element) {
    const Fifo *fifo = &tile->object->fifos[queue - FABRIC_QUEUES];
    return fifo->base +
           (tile->fifos[queue - FABRIC_QUEUES].first + element) % fifo->length * fifo->words;
}

static int fifo_words(const Tile *tile, int queue) {
    return tile->object->fifos[queue - FABRIC_QUEUES].words;
}

// Whether the input has an element to give, and which.
static bool look_at_input(Tile *tile, int queue, Wavelet *wavelet) {
    if (is_fifo(queue)) {
        const Ring *ring = &tile->fifos[queue - FABRIC_QUEUES];
        return ring->next_pop <= now(tile) && ring->count > (ring->next_push > now(tile)) &&
               ref_load(tile, fifo_address(tile, queue, 0), fifo_words(tile, queue),
                        &wavelet->data);
    }
    const Wavelet *front = ref_buffer_front(tile, &tile->queues[queue]);
    if (front) *wavelet = *front;
    return front && tile->ramp_down_free <= now(tile);
}

// An element that goes back into its own FIFO takes the place that it frees.
static bool output_has_room(const Tile *tile, const Vector *vector) {
    int queue = vector->output;
    if (is_fifo(queue)) {
        const Ring *ring = &tile->fifos[queue - FABRIC_QUEUES];
        return ring->next_push <= now(tile) &&
               ring->count + (ring->next_pop > now(tile)) - (vector->input == queue) <
                   tile->object->fifos[queue - FABRIC_QUEUES].length;
    }
    int color = ref_queue_color_now(tile, queue, true);
    return tile->ramp_up_free <= now(tile) && color < COLOR_COUNT &&
           ref_buffer_has_room(tile, &tile->colors[color].inputs[PORT_C], RAMP_UP_CAPACITY);
}

static void receive_element(Tile *tile, int queue) {
    if (is_fifo(queue)) {
        Ring *ring = &tile->fifos[queue - FABRIC_QUEUES];
        ring->first = (ring->first + 1) % tile->object->fifos[queue - FABRIC_QUEUES].length;
        ring->count--;
        ring->next_pop = now(tile) + 1;
        return;
    }
    ref_buffer_take(tile, &tile->queues[queue]);
    tile->ramp_down_free = now(tile) + 1;
}

static void send_element(Tile *tile, const Vector *vector) {
    int queue = vector->output;
    if (is_fifo(queue)) {
        Ring *ring = &tile->fifos[queue - FABRIC_QUEUES];
        ref_store(tile, &vector->instruction, fifo_address(tile, queue, ring->count++),
                  fifo_words(tile, queue), vector->sent.data);
        ring->next_push = now(tile) + 1;
        return;
    }
    ref_buffer_put(tile, &tile->colors[ref_queue_color_now(tile, queue, true)].inputs[PORT_C],
                   vector->sent, RAMP_UP_CYCLES);
    tile->waiting++;
    tile->ramp_up_free = now(tile) + 1;
}

// A result for memory is stored as the task's next instruction acts; one for a register, now.
static void end_transfer(Tile *tile, Thread *thread) {
    const Vector *vector = &thread->vector;
    set_clock(tile, thread, thread->clock + (vector->slept ? COMPLETION_CYCLES : 0));
    tile->transfers = g_list_remove(tile->transfers, thread);
    if (thread->number < MAIN_TASK) {
        ref_finish(tile, thread);
        return;
    }
    thread->owes_store = operand_is_addressed(vector->instruction.operands[0]);
    if (!thread->owes_store)
        ref_write_scalar(tile, thread, &vector->instruction, vector->sent.data);
    ref_go_to(tile, thread, thread->next + 1, thread->clock);
}

static void move_element(Tile *tile, Thread *thread) {
    Vector *vector = &thread->vector;
    Wavelet received = {0};
    if (thread->state == THREAD_FAULTED || thread->clock > now(tile) ||
        (computes(vector) && tile->datapath_free > now(tile)) ||
        (vector->input != NONE && !look_at_input(tile, vector->input, &received)) ||
        (vector->output != NONE && !output_has_room(tile, vector)))
        return;
    tile->waited += now(tile) - thread->clock;
    if (!vector->done)
        vector->slept = is_fabric(vector->input) && received.arrival > vector->issued;
    if (!ref_compute_element(tile, vector, received.data)) {
        set_clock(tile, thread, now(tile));
        ref_fault(tile, thread);
        return;
    }
    if (vector->input != NONE) receive_element(tile, vector->input);
    if (vector->output != NONE) send_element(tile, vector);
    int period = MAX(1, vector->rate / RATE_UNIT);
    set_clock(tile, thread, now(tile) + period);
    if (computes(vector)) {
        tile->datapath_free = now(tile) + period;
        if (tile->holder) set_clock(tile, tile->holder, tile->holder->clock + period);
    }
    if (vector->done == vector->count) end_transfer(tile, thread);
}

// The oldest goes first. Endless ones come last, and take turns.
static int goes_before(gconstpointer first, gconstpointer second) {
    const Thread *a = first, *b = second;
    bool endless = a->vector.count == ENDLESS_COUNT;
    if (endless != (b->vector.count == ENDLESS_COUNT)) return endless ? 1 : -1;
    Cycle lead = endless ? a->clock - b->clock : a->vector.issued - b->vector.issued;
    return lead ? (lead > 0) - (lead < 0) : a->number - b->number;
}

void ref_step_transfers(Tile *tile) {
    tile->transfers = g_list_sort(tile->transfers, goes_before);
    for (GList *link = tile->transfers, *next; link; link = next) {
        next = link->next;
        move_element(tile, link->data);
    }
}

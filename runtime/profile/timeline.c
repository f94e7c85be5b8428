#include "runtime/profile/timeline.h"

#include "lib/machine/timing.h"

struct Timeline {
    const Image *image;
    Machine *machine;
    Trace *trace;
    TraceWindow window;
    uint64_t began; // later than 0 when a core is run on
    // A task's vector instruction, whose length shows only when it is over: from a track to its
    // ThreadPlace, with the cycle before its stalls.
    GHashTable *pending;
};

Timeline *timeline_new(const Image *image, Machine *machine, Trace *trace, TraceWindow window) {
    window.width = MIN(window.width, image->layout.width - window.x);
    window.height = MIN(window.height, image->layout.height - window.y);
    for (uint64_t y = window.y; y < window.y + window.height; y++)
        for (uint64_t x = window.x; x < window.x + window.width; x++)
            machine_heed_pe(machine, x, y, true);
    Timeline timeline = {image,
                         machine,
                         trace,
                         window,
                         machine_clock(machine),
                         g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    return g_memdup2(&timeline, sizeof timeline);
}

void timeline_free(Timeline *timeline) {
    if (!timeline) return;
    g_hash_table_unref(timeline->pending);
    g_free(timeline);
}

static bool is_traced(const Timeline *timeline, const ThreadPlace *place) {
    const TraceWindow *window = &timeline->window;
    return place->x - window->x < window->width && place->y - window->y < window->height;
}

static const Instruction *instruction_at(const Timeline *timeline, const ThreadPlace *place) {
    return &image_kernel(timeline->image, place->kernel)->object->code[place->instruction];
}

static InstructionView cost_at(const Timeline *timeline, const ThreadPlace *place) {
    return machine_instruction(timeline->machine, place->kernel, place->instruction);
}

static gpointer pending_key(const Timeline *timeline, const ThreadPlace *place) {
    return GUINT_TO_POINTER(trace_track(timeline->trace, place));
}

// The caller frees it. NULL if there is none.
static ThreadPlace *take_pending(const Timeline *timeline, const ThreadPlace *place) {
    gpointer pending = NULL;
    g_hash_table_steal_extended(timeline->pending, pending_key(timeline, place), NULL, &pending);
    return pending;
}

static uint64_t since(uint64_t start, uint64_t end) { return end - MIN(end, start); }

static bool starts_microthread(const Timeline *timeline, const ThreadPlace *place) {
    const Operand *operands = instruction_at(timeline, place)->operands;
    for (int i = 0; i < OPERAND_COUNT; i++) {
        Descriptor descriptor;
        if (operands[i].kind == OPERAND_VECTOR &&
            machine_descriptor(timeline->machine, place->x, place->y, operands[i].number,
                               &descriptor, &(uint32_t){0}) &&
            descriptor.microthread != NO_MICROTHREAD)
            return true;
    }
    return false;
}

static void settle(const Timeline *timeline, const ThreadPlace *thread, uint64_t end) {
    g_autofree ThreadPlace *pending = take_pending(timeline, thread);
    if (!pending) return;
    uint64_t cycles = since(pending->cycle, end), issue = cost_at(timeline, pending).cycles;
    // Waiting for the microthread to be free is a kind of join.
    if (cycles < issue || (cycles > issue && starts_microthread(timeline, pending))) cycles = issue;
    trace_add(timeline->trace, &(Stretch){*pending, .working = cycles});
}

// What the instruction adds to its issue, if it is a branch that is about to be taken.
static int branch_cycles(const Timeline *timeline, const ThreadPlace *place) {
    const Instruction *instruction = instruction_at(timeline, place);
    if (!taken_cycles(instruction)) return 0;
    bool set = machine_register(timeline->machine, place->x, place->y, place->thread,
                                (Operand){OPERAND_PREDICATE, instruction->guard - 1, 0});
    return set == instruction->negated ? 0 : taken_cycles(instruction);
}

void timeline_instruction(Timeline *timeline, const ThreadPlace *place) {
    if (!is_traced(timeline, place)) return;
    InstructionView cost = cost_at(timeline, place);
    ThreadPlace start = *place;
    start.cycle = since(cost.stall, place->cycle);
    settle(timeline, place, start.cycle);
    if (instruction_is_vector(instruction_at(timeline, place)))
        g_hash_table_insert(timeline->pending, pending_key(timeline, place),
                            g_memdup2(&start, sizeof start));
    else
        trace_add(timeline->trace,
                  &(Stretch){start, .working = cost.cycles + branch_cycles(timeline, place)});
}

void timeline_transfer(Timeline *timeline, const ThreadPlace *place, uint64_t end, uint64_t working,
                       bool sending) {
    if (!is_traced(timeline, place)) return;
    ThreadPlace start = *place;
    g_autofree ThreadPlace *pending = take_pending(timeline, place);
    start.cycle = pending ? pending->cycle : MAX(place->cycle, timeline->began);
    if (pending) working += cost_at(timeline, place).stall;
    uint64_t length = since(start.cycle, end);
    trace_add(timeline->trace,
              &(Stretch){start, since(working, length), MIN(working, length), sending});
}

static void close_pe(Timeline *timeline, uint32_t x, uint32_t y, uint64_t end) {
    ThreadView views[THREAD_COUNT];
    for (int i = 0, count = machine_threads(timeline->machine, x, y, views); i < count; i++) {
        ThreadView *view = &views[i];
        bool sending = view->activity == ACTIVITY_SENDING;
        if (sending || view->activity == ACTIVITY_RECEIVING || view->moved) {
            view->place.cycle = view->issued;
            timeline_transfer(timeline, &view->place, end, view->moved, sending);
        } else {
            settle(timeline, &view->place, view->place.cycle);
        }
    }
}

void timeline_close(Timeline *timeline, uint64_t end) {
    const TraceWindow *window = &timeline->window;
    for (uint64_t y = window->y; y < window->y + window->height; y++)
        for (uint64_t x = window->x; x < window->x + window->width; x++)
            close_pe(timeline, x, y, end);
}

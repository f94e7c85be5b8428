#include "runtime/profile/tracer.h"

#include "lib/machine/timing.h"

struct Tracer {
    const Image *image;
    Machine *machine;
    Trace *trace;
    Area area;
    uint64_t began; // later than 0 when a core is run on
    // A task's vector instruction, whose length shows only when it is over: from a track to its
    // ThreadPlace, with the cycle before its stalls.
    GHashTable *pending;
};

Tracer *tracer_new(const Image *image, Machine *machine, Trace *trace, Area area) {
    area.width = MIN(area.width, image->layout.width - area.x);
    area.height = MIN(area.height, image->layout.height - area.y);
    for (uint64_t y = area.y; y < area.y + area.height; y++)
        for (uint64_t x = area.x; x < area.x + area.width; x++)
            machine_heed_pe(machine, x, y, true);
    Tracer tracer = {image,
                     machine,
                     trace,
                     area,
                     machine_clock(machine),
                     g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    return g_memdup2(&tracer, sizeof tracer);
}

void tracer_free(Tracer *tracer) {
    if (!tracer) return;
    g_hash_table_unref(tracer->pending);
    g_free(tracer);
}

static const Instruction *instruction_at(const Tracer *tracer, const ThreadPlace *place) {
    return &image_kernel(tracer->image, place->kernel)->object->code[place->instruction];
}

static InstructionView cost_at(const Tracer *tracer, const ThreadPlace *place) {
    return machine_instruction(tracer->machine, place->kernel, place->instruction);
}

static gpointer pending_key(const Tracer *tracer, const ThreadPlace *place) {
    return GUINT_TO_POINTER(trace_track(tracer->trace, place));
}

// The caller frees it. NULL if there is none.
static ThreadPlace *take_pending(const Tracer *tracer, const ThreadPlace *place) {
    gpointer pending = NULL;
    g_hash_table_steal_extended(tracer->pending, pending_key(tracer, place), NULL, &pending);
    return pending;
}

static uint64_t since(uint64_t start, uint64_t end) { return end - MIN(end, start); }

static bool starts_microthread(const Tracer *tracer, const ThreadPlace *place) {
    const Operand *operands = instruction_at(tracer, place)->operands;
    for (int i = 0; i < OPERAND_COUNT; i++) {
        Descriptor descriptor;
        if (operands[i].kind == OPERAND_VECTOR &&
            machine_descriptor(tracer->machine, place->x, place->y, operands[i].number, &descriptor,
                               &(uint32_t){0}) &&
            descriptor.microthread != NO_MICROTHREAD)
            return true;
    }
    return false;
}

static void settle(const Tracer *tracer, const ThreadPlace *thread, uint64_t end) {
    g_autofree ThreadPlace *pending = take_pending(tracer, thread);
    if (!pending) return;
    uint64_t cycles = since(pending->cycle, end), issue = cost_at(tracer, pending).cycles;
    // Waiting for the microthread to be free is a kind of join.
    if (cycles < issue || (cycles > issue && starts_microthread(tracer, pending))) cycles = issue;
    trace_add(tracer->trace, &(TraceSpan){*pending, .working = cycles});
}

// What the instruction adds to its issue, if it is a branch that is about to be taken.
static int branch_cycles(const Tracer *tracer, const ThreadPlace *place) {
    const Instruction *instruction = instruction_at(tracer, place);
    if (!taken_cycles(instruction)) return 0;
    bool set = machine_register(tracer->machine, place->x, place->y, place->thread,
                                (Operand){OPERAND_PREDICATE, instruction->guard - 1, 0});
    return set == instruction->negated ? 0 : taken_cycles(instruction);
}

void tracer_instruction(Tracer *tracer, const ThreadPlace *place) {
    if (!area_holds(tracer->area, place->x, place->y)) return;
    InstructionView cost = cost_at(tracer, place);
    ThreadPlace start = *place;
    start.cycle = since(cost.stall, place->cycle);
    settle(tracer, place, start.cycle);
    if (instruction_is_vector(instruction_at(tracer, place)))
        g_hash_table_insert(tracer->pending, pending_key(tracer, place),
                            g_memdup2(&start, sizeof start));
    else
        trace_add(tracer->trace,
                  &(TraceSpan){start, .working = cost.cycles + branch_cycles(tracer, place)});
}

void tracer_transfer(Tracer *tracer, const ThreadPlace *place, uint64_t end, uint64_t working,
                     bool sending) {
    if (!area_holds(tracer->area, place->x, place->y)) return;
    ThreadPlace start = *place;
    g_autofree ThreadPlace *pending = take_pending(tracer, place);
    start.cycle = pending ? pending->cycle : MAX(place->cycle, tracer->began);
    if (pending) working += cost_at(tracer, place).stall;
    uint64_t length = since(start.cycle, end);
    trace_add(tracer->trace,
              &(TraceSpan){start, since(working, length), MIN(working, length), sending});
}

static void close_pe(Tracer *tracer, uint32_t x, uint32_t y, uint64_t end) {
    ThreadView views[THREAD_COUNT];
    for (int i = 0, count = machine_threads(tracer->machine, x, y, views); i < count; i++) {
        ThreadView *view = &views[i];
        bool sending = view->activity == ACTIVITY_SENDING;
        if (sending || view->activity == ACTIVITY_RECEIVING || view->moved) {
            view->place.cycle = view->issued;
            tracer_transfer(tracer, &view->place, end, view->moved, sending);
        } else {
            settle(tracer, &view->place, view->place.cycle);
        }
    }
}

void tracer_close(Tracer *tracer, uint64_t end) {
    const Area *area = &tracer->area;
    for (uint64_t y = area->y; y < area->y + area->height; y++)
        for (uint64_t x = area->x; x < area->x + area->width; x++) close_pe(tracer, x, y, end);
}

#include "runtime/profile/timeline.h"

#include "lib/timing.h"

typedef struct Cost {
    uint16_t issue, stall;
    bool is_vector;
} Cost;

// A task's vector instruction, whose length shows only when it is over.
typedef struct Pending {
    struct Pending *next; // of the same PE
    ThreadPlace place;    // its cycle is before the stalls
    bool open;
} Pending;

struct Timeline {
    const Image *image;
    Machine *machine;
    StretchSink *sink;
    void *context;
    Arena *arena;
    uint64_t began;    // later than 0 when a core is run on
    Pending **pending; // for each PE
    Cost **costs;      // for each kernel and instruction
};

static Cost *find_costs(const Timeline *timeline, int kernel) {
    const Object *object = image_kernel(timeline->image, kernel)->object;
    Cost *costs = ARENA_NEW(timeline->arena, Cost, object->code_count);
    for (uint32_t i = 0; i < object->code_count; i++) {
        InstructionView view = machine_instruction(timeline->machine, kernel, i);
        costs[i] = (Cost){view.cycles, view.stall, instruction_is_vector(&object->code[i])};
    }
    return costs;
}

Timeline *timeline_new(const Image *image, Machine *machine, StretchSink *sink, void *context) {
    Arena *arena = arena_new();
    Timeline *timeline = ARENA_NEW(arena, Timeline, 1);
    *timeline = (Timeline){image, machine, sink, context, arena, .began = machine_clock(machine)};
    timeline->pending = ARENA_NEW(arena, Pending *, image->layout.width * image->layout.height);
    timeline->costs = ARENA_NEW(arena, Cost *, image->kernels->len);
    for (guint kernel = 0; kernel < image->kernels->len; kernel++)
        timeline->costs[kernel] = find_costs(timeline, (int)kernel);
    return timeline;
}

void timeline_free(Timeline *timeline) {
    if (timeline) arena_free(timeline->arena);
}

static bool has_loop_exits(const Object *object) {
    for (uint32_t i = 0; i < object->descriptor_count; i++)
        if (object->descriptors[i].exits_loop) return true;
    return false;
}

// A vector instruction's length shows at the next instruction, which after a loop exit may be any.
void timeline_skip_scalars(const Timeline *timeline) {
    for (int kernel = 0; kernel < (int)timeline->image->kernels->len; kernel++) {
        const Object *object = image_kernel(timeline->image, kernel)->object;
        const Cost *costs = timeline->costs[kernel];
        if (has_loop_exits(object)) continue;
        for (uint32_t i = 0; i < object->code_count; i++)
            machine_heed(timeline->machine, kernel, i,
                         costs[i].is_vector || (i && costs[i - 1].is_vector));
    }
}

static const Instruction *instruction_at(const Timeline *timeline, const ThreadPlace *place) {
    return &image_kernel(timeline->image, place->kernel)->object->code[place->instruction];
}

static Cost cost_at(const Timeline *timeline, const ThreadPlace *place) {
    return timeline->costs[place->kernel][place->instruction];
}

static Pending **pending_of_pe(const Timeline *timeline, const ThreadPlace *place) {
    return &timeline->pending[(size_t)place->y * timeline->image->layout.width + place->x];
}

static Pending *find_pending(const Timeline *timeline, const ThreadPlace *place) {
    Pending *pending = *pending_of_pe(timeline, place);
    while (pending && pending->place.thread != place->thread) pending = pending->next;
    return pending;
}

static void emit(const Timeline *timeline, const ThreadPlace *place, uint64_t start,
                 Cycles cycles) {
    timeline->sink(timeline->context, &(Stretch){place, start, cycles});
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

static void settle(const Timeline *timeline, Pending *pending, uint64_t end) {
    if (!pending || !pending->open) return;
    pending->open = false;
    uint64_t cycles = since(pending->place.cycle, end),
             issue = cost_at(timeline, &pending->place).issue;
    // Waiting for the microthread to be free is a kind of join.
    if (cycles < issue || (cycles > issue && starts_microthread(timeline, &pending->place)))
        cycles = issue;
    emit(timeline, &pending->place, pending->place.cycle, (Cycles){.computing = cycles});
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
    Cost cost = cost_at(timeline, place);
    uint64_t start = since(cost.stall, place->cycle);
    Pending *pending = find_pending(timeline, place);
    settle(timeline, pending, start);
    if (!cost.is_vector) {
        emit(timeline, place, start,
             (Cycles){.computing = cost.issue + branch_cycles(timeline, place)});
        return;
    }
    if (!pending) {
        Pending **first = pending_of_pe(timeline, place);
        pending = ARENA_NEW(timeline->arena, Pending, 1);
        pending->next = *first;
        *first = pending;
    }
    pending->place = *place;
    pending->place.cycle = start;
    pending->open = true;
}

void timeline_transfer(Timeline *timeline, const ThreadPlace *place, uint64_t end, uint64_t working,
                       bool sending) {
    uint64_t start = MAX(place->cycle, timeline->began);
    Pending *pending = find_pending(timeline, place);
    if (pending && pending->open) {
        pending->open = false;
        start = pending->place.cycle;
        working += cost_at(timeline, place).stall;
    }
    Cycles cycles = {.computing = MIN(working, since(start, end))};
    *(sending ? &cycles.sending : &cycles.receiving) = since(start, end) - cycles.computing;
    emit(timeline, place, start, cycles);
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
            settle(timeline, find_pending(timeline, &view->place), view->place.cycle);
        }
    }
}

void timeline_close(Timeline *timeline, uint64_t end) {
    const Layout *layout = &timeline->image->layout;
    for (uint32_t y = 0; y < layout->height; y++)
        for (uint32_t x = 0; x < layout->width; x++) close_pe(timeline, x, y, end);
}

// Such a core runs on to the values that its release would have come to, in this release's time.
#include "runtime/machine/store/first_format.h"

#include "runtime/machine/code/expand.h"
#include "runtime/machine/fabric/router.h"
#include "runtime/machine/pe/memory.h"
#include "runtime/machine/schedule/team.h"

struct Converter {
    Machine *machine;
    bool *took_turns; // for each kernel: whether one task ran at a time
    GArray **severed; // for each local shard: the buffers beyond outputs that a teardown had cut
};

static bool read_flag(Codec *codec) { return codec_number(codec, 0, 1); }

static void skip(Codec *codec, int numbers) {
    while (numbers--) codec_number(codec, 0, UINT64_MAX);
}

static void read_clock(Codec *codec, ThreadRecord *thread) {
    const Machine *machine = codec->machine;
    int64_t time = (int64_t)CODE(codec, thread->fault_cycle, INT64_MAX / 2) - machine->epoch;
    thread->clock = CLAMP(time, LEG_START, machine->now + HISTORY);
}

static bool took_turns(const Program *program, bool exact) {
    const Object *object = program->object;
    bool order_shows = exact || !object->independent;
    for (uint32_t i = 0; i < object->code_count; i++)
        order_shows |= object->code[i].routing || object->code[i].opcode == OP_YIELD;
    for (int queue = 0, colors = 0; queue < FABRIC_QUEUES; queue++) {
        int color = object->outputs[queue].name ? 1 << object->outputs[queue].color : 0;
        order_shows |= colors & color;
        colors |= color;
    }
    return object->tasks[TEARDOWN_TASK].name || (program->slot_count > 1 && order_shows);
}

Converter *converter_new(Machine *machine, const Image *core) {
    Converter *converter = g_new(Converter, 1);
    *converter = (Converter){machine, g_new(bool, core->kernels->len),
                             g_new(GArray *, machine->local_count)};
    bool exact = read_flag(&(Codec){.in = cursor_on(core->run_state)});
    for (guint i = 0; i < core->kernels->len; i++)
        converter->took_turns[i] = took_turns(machine->programs[i], exact);
    for (int i = 0; i < machine->local_count; i++)
        converter->severed[i] = g_array_new(false, false, sizeof(ChannelKey));
    return converter;
}

void converter_free(Converter *converter) {
    for (int i = 0; i < converter->machine->local_count; i++) g_array_unref(converter->severed[i]);
    g_free(converter->severed);
    g_free(converter->took_turns);
    g_free(converter);
}

// Tasks
//
// A task could stop between any two phases of an instruction: the test of its guard, a load of each
// source, the operation, and a store, with a phase more for each step of SP. One that has done
// nothing that lasts starts its instruction again. A vector instruction of one element was carried
// out as a scalar one, whose first load might be a receive, and whose store might be a send.

typedef struct OldTask {
    Seat seat;
    PeRecord *pe;
    int slot;
    ThreadRecord *thread;
    const Instruction *instruction;
    int phases_done;
} OldTask;

static int words_of(const OldTask *task, int position) {
    return MAX(class_words(opcode_info[task->instruction->opcode].classes[position]), 1);
}

static Word *register_at(const OldTask *task, int offset) {
    return task->thread->file + offset / sizeof(Word);
}

static Word *hidden_at(const OldTask *task, int position) {
    return register_at(task, FILE_HIDDEN + 4 * position);
}

static bool passed(OldTask *task) { return task->phases_done-- > 0; }

// These count a part's phases. The first returns how far they have moved SP.
static int pass_loads(OldTask *task, const Plan *scalar_plan, bool loads_constants) {
    int popped = 0;
    for (int position = 1; position < OPERAND_COUNT; position++) {
        Operand operand = task->instruction->operands[position];
        bool is_last = position + 1 == OPERAND_COUNT ||
                       task->instruction->operands[position + 1].kind == OPERAND_NONE;
        bool is_constant = operand.kind == OPERAND_IMMEDIATE || operand.kind == OPERAND_IP;
        if (operand_is_addressed(operand) ||
            (scalar_plan && scalar_plan->walks[position].kind == WALK_MEMORY) ||
            (is_constant && loads_constants &&
             (!is_last || opcode_moves(task->instruction->opcode))))
            passed(task);
        if (operand.kind == OPERAND_POP && passed(task)) popped += words_of(task, position);
    }
    return popped;
}

static void undo_push(OldTask *task) {
    if (task->instruction->operands[0].kind == OPERAND_PUSH && passed(task))
        *register_at(task, FILE_SP) += words_of(task, 0);
}

static bool has_one_element(const OldTask *task, Plan *plan) {
    const Program *program = task->pe->program;
    const Instruction *vector = &program->code[task->thread->instruction].vector;
    return plan_in_advance(program, vector, plan) && plan->count == 1 && plan->slot == NO_SLOT;
}

static void fault(const OldTask *task, const char *message) {
    task->pe->faulted |= 1U << task->slot;
    g_hash_table_insert(task->seat.gang->shard->faults,
                        thread_key(task->seat.gang, task->seat.lane, task->slot),
                        g_strdup(message));
}

static void access_memory(const OldTask *task, int position, uint16_t address, bool stores) {
    int words = words_of(task, position);
    Time now = task->seat.gang->shard->machine->now;
    if (!words_exist(address, words))
        fault(task, "an operand's address is neither memory nor a register");
    else if (stores)
        memory_write(task->seat, address, words, hidden_at(task, position), now);
    else
        memory_read(task->seat, address, words, hidden_at(task, position), now);
}

// Returns a source's value; with `whole`, that of one which a vector or a queue gave too.
static uint32_t fetch(const OldTask *task, const Plan *plan, int position, bool whole) {
    Operand operand = task->instruction->operands[position];
    const Walk *walk = &plan->walks[position];
    Word *sp = register_at(task, FILE_SP);
    if (walk->kind == WALK_NONE || walk->kind == WALK_CONSTANT) return walk->base;
    if (operand.kind == OPERAND_VECTOR && !whole) return 0;
    if (walk->kind == WALK_MEMORY) access_memory(task, position, walk->base, false);
    if (operand_is_addressed(operand)) {
        Word base = operand.kind == OPERAND_MEMORY    ? 0
                    : operand.kind == OPERAND_INDEXED ? task->thread->file[operand.number]
                                                      : *sp;
        access_memory(task, position, base + (operand.kind == OPERAND_POP ? 0 : operand.value),
                      false);
        if (operand.kind == OPERAND_POP) *sp += walk->words;
    }
    const Word *value = file_offset(operand) >= 0 ? register_at(task, file_offset(operand))
                        : walk->kind == WALK_QUEUE && opcode_moves(plan->opcode)
                            ? hidden_at(task, 0)
                            : hidden_at(task, position);
    return value[0] | (walk->words == 2 ? (uint32_t)value[1] << 16 : 0);
}

static void begin_transfer(const OldTask *task, const Plan *plan) {
    task->thread->transfer = (TransferRecord){task->thread->instruction, *plan, .done = 0};
    task->thread->stage = STAGE_FETCHED;
    task->pe->transferring |= 1U << task->slot;
    if (task->pe->holder == task->slot) task->pe->holder = NO_SLOT;
}

static void begin_send(const OldTask *task, Plan plan, uint32_t value) {
    uint8_t words = plan.walks[0].words;
    plan.opcode = words == 2 ? OP_IMOV32 : OP_IMOV16;
    plan.input = NO_QUEUE;
    memset(plan.walks + 1, 0, (OPERAND_COUNT - 1) * sizeof(Walk));
    plan.walks[1] = (Walk){.kind = WALK_CONSTANT, .words = words, .scalar = 1};
    begin_transfer(task, &plan);
    task->thread->transfer.scalars[1] = value;
}

// It has its wavelet, which may have no place to go back to.
static void compute_element(const OldTask *task, const Plan *plan) {
    uint32_t sources[OPERAND_COUNT - 1], result = 0;
    for (int position = 1; position < OPERAND_COUNT; position++)
        sources[position - 1] = fetch(task, plan, position, true);
    round_as(task->seat.gang, task->seat.lane);
    if (!isa_evaluate(plan->opcode, sources, &result)) fault(task, DIVISION_BY_ZERO);
    set_host_rounding(task->seat.gang->shard, 0);
    if (task->pe->faulted >> task->slot & 1) return;
    Operand to = task->instruction->operands[0];
    memcpy(file_offset(to) >= 0 ? register_at(task, file_offset(to)) : hidden_at(task, 0), &result,
           words_of(task, 0) * sizeof(Word));
    if (plan->walks[0].kind == WALK_MEMORY) access_memory(task, 0, plan->walks[0].base, true);
    if (plan->output != NO_QUEUE)
        begin_send(task, *plan, result);
    else if (operand_is_addressed(to))
        task->thread->stage = STAGE_COMPUTED;
    else
        task->thread->instruction++;
}

// `plan` is NULL unless it is a vector instruction.
static void convert_scalar(OldTask *task, const Plan *plan) {
    TransferRecord *transfer = &task->thread->transfer;
    bool transfers = task->pe->transferring >> task->slot & 1;
    if (transfers && transfer->plan.output != NO_QUEUE) {
        begin_send(task, transfer->plan, transfer->scalars[1]);
        return;
    }
    bool receives = plan && plan->input != NO_QUEUE, received = receives && passed(task);
    *register_at(task, FILE_SP) -= pass_loads(task, plan, true);
    if (!opcode_moves(task->instruction->opcode)) passed(task);
    undo_push(task);
    if (received && !transfers) compute_element(task, plan);
    if (!receives || !transfers) return;
    begin_transfer(task, plan);
    for (int position = 1; position < OPERAND_COUNT; position++)
        if (plan->walks[position].kind != WALK_NONE)
            transfer->scalars[plan->walks[position].scalar] = fetch(task, plan, position, false);
}

static void convert_task(OldTask *task) {
    const Instruction *instruction = task->instruction;
    bool is_vector = instruction_is_vector(instruction);
    Plan plan;
    if (task->pe->faulted >> task->slot & ~task->pe->transferring >> task->slot & 1) return;
    if (instruction->guard) passed(task);
    if (is_vector && has_one_element(task, &plan)) {
        convert_scalar(task, &plan);
    } else if ((task->pe->transferring | task->pe->joining) >> task->slot & 1) {
        task->thread->stage = STAGE_FETCHED;
    } else if (is_vector) {
        int popped = pass_loads(task, NULL, false);
        task->thread->stage = passed(task) ? STAGE_COMPUTED : STAGE_NONE;
        if (task->thread->stage == STAGE_NONE) *register_at(task, FILE_SP) -= popped;
        undo_push(task);
    } else if (opcode_info[instruction->opcode].computes) {
        convert_scalar(task, NULL);
    } else if (instruction->opcode == OP_CALL && task->phases_done >= 2) {
        ++*register_at(task, FILE_SP);
    }
}

static void read_threads(const Converter *converter, Codec *codec, PeRecord *pe, Seat seat,
                         int phases[THREAD_COUNT]) {
    const Program *program = pe->program;
    code_sets(codec, pe);
    for (int slot = 0; slot < program->slot_count; slot++) {
        ThreadRecord *thread = &pe->threads[slot];
        read_clock(codec, thread);
        if (slot_is_task(program, slot)) {
            thread->started = read_flag(codec);
            thread->activated = read_flag(codec);
            thread->blocked = read_flag(codec);
            code_words(codec, thread->file, G_N_ELEMENTS(thread->file));
            if (pe->joining >> slot & 1) CODE(codec, thread->awaits, UINT32_MAX);
            if (pe->live >> slot & 1) {
                CODE(codec, thread->instruction, program->object->code_count - 1);
                CODE(codec, phases[slot], UINT8_MAX);
            }
        }
        if (pe->transferring >> slot & 1) code_transfer(codec, &thread->transfer, program);
        if (pe->faulted >> slot & 1) code_fault(codec, seat, slot);
    }
    for (int number = 0; number < DSR_COUNT; number++)
        if (program->dsr_places[number] != NO_PLACE) code_dsr(codec, seat, number);
    if (!converter->took_turns[program->kernel]) return;
    CODE_FROM(codec, pe->holder, NO_SLOT, program->slot_count - 1);
    CODE_FROM(codec, pe->last, NO_SLOT, program->slot_count - 1);
    skip(codec, 3); // whose turn was next, and when
}

static bool install_threads(PeRecord *pe, Seat seat, const int phases[THREAD_COUNT]) {
    const Object *object = pe->program->object;
    FOR_EACH_BIT (slot, pe->live & pe->program->task_slots) {
        ThreadRecord *thread = &pe->threads[slot];
        convert_task(
            &(OldTask){seat, pe, slot, thread, &object->code[thread->instruction], phases[slot]});
    }
    int count = 0;
    FOR_EACH_BIT (slot, pe->transferring) pe->order[count++] = slot;
    return pe_record_install(pe, seat);
}

// Routers

static void convert_circuit(Converter *converter, RowCodec *row, const Router *router, int color) {
    Codec *codec = &row->codec;
    Circuit circuit = {.route = router->type->routes[color]};
    CODE(codec, circuit.route.positions, SWITCH_POSITIONS);
    CODE(codec, circuit.route.pop, POP_ON_ADVANCE_OR_NOP);
    CODE(codec, circuit.route.ring, 1);
    skip(codec, 1); // whether it was paired
    for (int position = 0; position < SWITCH_POSITIONS; position++)
        code_rule(codec, &circuit.route.rules[position]);
    CODE(codec, circuit.position, SWITCH_POSITIONS - 1);
    CODE(codec, circuit.suspended, 1);
    FOR_EACH_BIT (port, codec_number(codec, 0, UINT8_MAX) & LINKS & ~router->edges) {
        codec->invalid |= !(codec->machine->control_colors >> color & 1);
        Place next = place_beyond((Place){row->x, row->y}, port);
        ChannelKey buffer = {next.x, next.y, opposite_port(port), color};
        g_array_append_val(converter->severed[row->shard - converter->machine->shards], buffer);
    }
    skip(codec, 1); // its clock
    CODE(codec, circuit.strays, UINT64_MAX);
    for (Port port = read_flag(codec) ? 0 : PORT_COUNT; port < PORT_COUNT; port++) {
        CODE(codec, circuit.messages.left[port], UINT8_MAX);
        CODE(codec, circuit.messages.bound_for[port], PORT_C);
        skip(codec, 2); // the clocks of the input and the output
    }
    install_circuit(row, color, &circuit);
}

static void convert_router(Converter *converter, RowCodec *row, const Program *program) {
    Router *router = shard_router(row->shard, row->x, row->y);
    skip(&row->codec, PORT_COUNT); // when each link was free
    for (int queue = 0; queue < FABRIC_QUEUES; queue++)
        code_queue(&row->codec, router, queue, program);
    FOR_EACH_BIT (color, codec_number(&row->codec, 0, (1 << COLOR_COUNT) - 1))
        convert_circuit(converter, row, router, (int)color);
}

// A severed output stood for the routers that its teardown suspends. If that has left the first
// one's buffer, it has done so.
void converter_finish(Converter *converter) {
    Machine *machine = converter->machine;
    g_autoptr(GArray) passed = g_array_new(false, false, sizeof(ChannelKey));
    for (int i = 0; i < machine->local_count; i++)
        for (guint k = 0; k < converter->severed[i]->len; k++) {
            ChannelKey buffer = g_array_index(converter->severed[i], ChannelKey, k);
            if (!wire_writer(&machine->shards[i], buffer).channel->slots.ring->count)
                g_array_append_val(passed, buffer);
        }
    ranks_pool(machine, passed);
    for (guint i = 0; i < passed->len; i++) {
        ChannelKey buffer = g_array_index(passed, ChannelKey, i);
        Shard *shard = shard_of_row(machine, buffer.y);
        if (!shard) continue;
        Router *router = shard_router(shard, buffer.x, buffer.y);
        Rule partner = router->type->routes[buffer.number ^ 1].rules[0];
        bool swapped = partner.swap && partner.inputs >> buffer.end & 1;
        router_circuit(shard, router, buffer.number ^ swapped)->suspended = true;
    }
}

// Channels. Each stood for a FIFO, a host stream, or any length of fixed route.

// Its wavelets go as far along the route as there is room.
static void spread_wavelets(RowCodec *row, ChannelKey buffer, Held *wavelets, guint count) {
    const Machine *machine = row->codec.machine;
    row->codec.invalid |= !buffer_exists(machine, buffer);
    for (guint first = 0, here; first < count && !row->codec.invalid; first += here) {
        here = MIN(count - first, path_start(machine, buffer).capacity);
        for (guint i = first; i < first + here; i++) wavelets[i].buffer = buffer;
        install_wavelets(row, wavelets + first, (int)here);
        row->codec.invalid |= first + here < count && !buffer_before(machine, buffer, &buffer);
    }
}

static void convert_channel(RowCodec *row, PeRecord *pe) {
    Codec *codec = &row->codec;
    ChannelKey last = {.x = row->x, .y = row->y};
    CODE(codec, last.end, END_QUEUE);
    CODE(codec, last.number, COLOR_COUNT - 1);
    skip(codec, 2); // its writer
    uint32_t capacity = codec_number(codec, 0, codec->in.left);
    skip(codec, 3); // its delays, and whether it was folded
    uint32_t head = codec_number(codec, 0, capacity), count = codec_number(codec, 0, capacity);
    g_autofree Held *wavelets = g_new0(Held, count);
    g_autofree uint32_t *data = g_new0(uint32_t, count);
    for (uint32_t i = 0; i < count; i++) {
        skip(codec, 1); // its arrival
        wavelets[i].stamp = codec_number(codec, 0, WAVELET_CONTROL) << KIND_SHIFT;
        wavelets[i].data = CODE(codec, data[i], UINT32_MAX);
    }
    skip(codec, (int)(capacity - count)); // when each free place was freed
    if (codec_failed(codec)) return;
    unsigned fifo = last.number - FABRIC_QUEUES;
    if (last.end == END_QUEUE && fifo < FIFO_COUNT && pe) {
        const Fifo *declared = &pe->program->object->fifos[fifo];
        codec->invalid = !declared->name || capacity != declared->length || head == capacity;
        pe->fifos[fifo].head = head;
        pe->fifos[fifo].count = count;
    } else if (!layout_holds(codec->machine->layout, writer_of(last))) {
        feed_add(row->shard, last, data, count, codec->machine->now);
    } else {
        spread_wavelets(row, last, wavelets, count);
    }
}

void convert_tile(Converter *converter, RowCodec *row) {
    Codec *codec = &row->codec;
    Seat seat = seat_at(row->shard, row->x, row->y);
    const Program *program = seat.gang ? seat.gang->program : NULL;
    PeRecord pe;
    int phases[THREAD_COUNT] = {0};
    if (program) pe_record_init(&pe, program);
    bool has_threads = codec_number(codec, 0, program != NULL);
    if (has_threads) read_threads(converter, codec, &pe, seat, phases);
    if (codec_number(codec, 0, program != NULL)) code_registers(codec, seat);
    if (read_flag(codec)) convert_router(converter, row, program);
    for (uint64_t left = codec_number(codec, 0, UINT8_MAX); left-- && !codec_failed(codec);)
        convert_channel(row, program ? &pe : NULL);
    if (!codec_failed(codec) && program && (has_threads || program->has_fifos))
        codec->invalid = !install_threads(&pe, seat, phases);
}

// How a core encodes a PE: its threads, descriptors and mapped registers.
#include "runtime/machine/pe/memory.h"
#include "runtime/machine/store/pe_record.h"

enum { LONGEST_MESSAGE = 1 << 20, LONGEST_STRIDE = 1 << 16, FURTHEST_BASE = 1 << 30 };

void code_registers(Codec *codec, Seat seat) {
    Registers *registers = lane_registers(seat.gang, seat.lane);
    CODE(codec, registers->counter_since, INT64_MAX);
    CODE(codec, registers->counter, UINT64_MAX);
    CODE(codec, registers->latched, UINT64_MAX);
    CODE(codec, registers->counter_control, UINT16_MAX);
    CODE(codec, registers->float_control, UINT16_MAX);
    if (codec_reads(codec)) set_float_control(seat, registers->float_control);
    if (codec_number(codec, registers->plain != NULL, 1))
        code_words(codec, lane_plain_registers(seat.gang, seat.lane), MAPPED_END - MAPPED_FIRST);
}

static void code_walk(Codec *codec, Plan *plan, int position) {
    OperandClass class = opcode_info[plan->opcode].classes[position];
    Walk *walk = &plan->walks[position];
    if (class == CLASS_NONE) return;
    walk->words = MAX(class_words(class), 1);
    CODE(codec, walk->kind, WALK_QUEUE);
    walk->scalar = codec_number(codec, !walk->scalar, 1) ? 0 : position;
    codec->invalid |= walk->kind == WALK_NONE || (!position && walk->kind == WALK_CONSTANT);
    if (walk->kind == WALK_REGISTER) {
        CODE(codec, walk->base, FILE_BYTES - 2 * walk->words);
        codec->invalid |= walk->base % (2 * walk->words) || (!position && walk->base == FILE_ZERO);
    }
    if (walk->kind != WALK_MEMORY) return;
    CODE_FROM(codec, walk->base, -FURTHEST_BASE, FURTHEST_BASE);
    CODE(codec, walk->start, UINT32_MAX);
    CODE_FROM(codec, walk->rank, 1, MAX_RANK);
    for (int loop = 0; loop < walk->rank; loop++) {
        CODE_FROM(codec, walk->strides[loop], -LONGEST_STRIDE, LONGEST_STRIDE);
        codec->invalid |= walk->strides[loop] % walk->words != 0;
        if (loop < walk->rank - 1) CODE_FROM(codec, walk->extents[loop], 1, UINT16_MAX);
    }
}

static bool is_declared(const Object *object, const Queue *queues, int queue) {
    return queue == NO_QUEUE ||
           (is_fabric_queue(queue) ? queues[queue].name
                                   : object->fifos[queue - FABRIC_QUEUES].name);
}

static bool queues_are_sound(const Plan *plan, const Program *program) {
    const Object *object = program->object;
    int inputs = 0;
    for (int position = 1; position < OPERAND_COUNT; position++)
        inputs += plan->walks[position].kind == WALK_QUEUE;
    uint32_t colors = plan->kind == WAVELET_FLIP ? program->flip_colors : program->control_colors;
    return plan_transfers(plan) && inputs == (plan->input != NO_QUEUE) &&
           (plan->walks[0].kind == WALK_QUEUE) == (plan->output != NO_QUEUE) &&
           is_declared(object, object->inputs, plan->input) &&
           is_declared(object, object->outputs, plan->output) &&
           (!plan->kind ||
            (is_fabric_queue(plan->output) && colors >> object->outputs[plan->output].color & 1));
}

static void code_plan(Codec *codec, Plan *plan, const Program *program, uint32_t instruction) {
    // The opcode is its instruction's, or else a move of one or two words from a register.
    Opcode own = program->object->code[instruction].opcode;
    int moves = plan->opcode == own ? 0 : plan->walks[0].words;
    CODE(codec, moves, 2);
    plan->opcode = !moves ? own : moves == 2 ? OP_IMOV32 : OP_IMOV16;
    CODE(codec, plan->count, ENDLESS_COUNT);
    CODE_FROM(codec, plan->input, NO_QUEUE, QUEUE_COUNT - 1);
    CODE_FROM(codec, plan->output, NO_QUEUE, QUEUE_COUNT - 1);
    CODE(codec, plan->kind, WAVELET_CONTROL);
    for (int position = 0; position < OPERAND_COUNT; position++) code_walk(codec, plan, position);
    codec->invalid |= !opcode_info[plan->opcode].computes || !plan->count ||
                      (plan->count > UINT16_MAX && plan->count != ENDLESS_COUNT) ||
                      !queues_are_sound(plan, program);
}

void code_transfer(Codec *codec, TransferRecord *transfer, const Program *program) {
    const Walk *walks = transfer->plan.walks;
    CODE(codec, transfer->instruction, program->object->code_count - 1);
    code_plan(codec, &transfer->plan, program, transfer->instruction);
    CODE(codec, transfer->done, MIN(transfer->plan.count - 1, INT64_MAX));
    for (int position = 0; position < OPERAND_COUNT; position++)
        if (walks[position].kind == WALK_CONSTANT || walks[position].kind == WALK_REGISTER)
            CODE(codec, transfer->scalars[position], UINT32_MAX);
}

// The operands in memory that it has fetched, or the one that it has yet to store.
static void code_operands(Codec *codec, ThreadRecord *task, const Instruction *instruction) {
    for (int position = 0; position < OPERAND_COUNT; position++)
        if (operand_is_addressed(instruction->operands[position]) &&
            task->stage == (position ? STAGE_FETCHED : STAGE_COMPUTED))
            code_words(codec, task->file + FILE_HIDDEN / sizeof(Word) + 2 * position,
                       MAX(class_words(opcode_info[instruction->opcode].classes[position]), 1));
}

static void code_task(Codec *codec, PeRecord *record, int slot) {
    const Object *object = record->program->object;
    ThreadRecord *task = &record->threads[slot];
    CODE(codec, task->activated, 1);
    CODE(codec, task->blocked, 1);
    code_words(codec, task->file, FILE_ZERO / sizeof(Word));
    if (!(record->live >> slot & 1)) return;
    CODE(codec, task->started, 1);
    CODE(codec, task->instruction, object->code_count - 1);
    CODE(codec, task->stage, STAGE_COMPUTED);
    code_operands(codec, task, &object->code[task->instruction]);
    if (record->joining >> slot & 1) CODE(codec, task->awaits, UINT32_MAX);
}

void code_fault(Codec *codec, Seat seat, int slot) {
    GHashTable *faults = seat.gang->shard->faults;
    gpointer key = thread_key(seat.gang, seat.lane, slot);
    const char *text = g_hash_table_lookup(faults, key);
    size_t length = codec_number(codec, text ? strlen(text) : 0, LONGEST_MESSAGE);
    if (codec_reads(codec)) {
        text = cursor_take(&codec->in, length);
        g_hash_table_insert(faults, key,
                            g_utf8_make_valid(text ? text : "", text ? (gssize)length : 0));
    } else {
        g_byte_array_append(codec->out, (const guint8 *)text, length);
    }
}

// It differs from the one at reset only as the kernel's code can make it.
static bool dsr_is_sound(const Program *program, int number, const Dsr *dsr) {
    const Dsr *first = &program->preloaded[number];
    if (program->dsr_places[number] == NO_PLACE) return false;
    return program->reshaped_dsrs >> number & 1 ||
           (dsr_same_loops(dsr, first) && !dsr->position &&
            (dsr->base == first->base || program->rebased_dsrs >> number & 1) &&
            (dsr->length == first->length || program->resized_dsrs >> number & 1));
}

void code_dsr(Codec *codec, Seat seat, int number) {
    const Program *program = seat.gang->program;
    Dsr dsr = lane_dsr(seat.gang, seat.lane, number);
    CODE(codec, dsr.descriptor, program->object->descriptor_count);
    CODE(codec, dsr.base, UINT16_MAX);
    CODE(codec, dsr.length, UINT16_MAX);
    CODE(codec, dsr.position, UINT32_MAX);
    code_words(codec, dsr.extents, G_N_ELEMENTS(dsr.extents));
    code_words(codec, dsr.strides, G_N_ELEMENTS(dsr.strides));
    if (!codec_reads(codec)) return;
    codec->invalid |= !dsr_is_sound(program, number, &dsr);
    if (!codec->invalid) lane_set_dsr(seat.gang, seat.lane, program->dsr_places[number], &dsr);
}

static void code_dsrs(Codec *codec, Seat seat) {
    const Program *program = seat.gang->program;
    uint64_t changed = 0;
    FOR_EACH_BIT (number, program->rebased_dsrs | program->resized_dsrs | program->reshaped_dsrs) {
        Dsr dsr = lane_dsr(seat.gang, seat.lane, number);
        if (memcmp(&dsr, &program->preloaded[number], sizeof dsr) != 0)
            changed |= (uint64_t)1 << number;
    }
    CODE(codec, changed, ((uint64_t)1 << DSR_COUNT) - 1);
    FOR_EACH_BIT (number, changed) code_dsr(codec, seat, number);
}

static uint64_t code_for_races(void *codec, uint64_t value, uint64_t most) {
    return codec_number(codec, value, most);
}

static void code_races(Codec *codec, Seat seat) {
    bool watched = seat.gang->extras && seat.gang->extras[seat.lane].races;
    if (seat.gang->program->watched_threads && codec_number(codec, watched, 1))
        races_code(lane_races(seat.gang, seat.lane), code_for_races, codec);
}

void code_sets(Codec *codec, PeRecord *record) {
    uint32_t all = ((uint64_t)1 << record->program->slot_count) - 1;
    CODE(codec, record->live, all);
    CODE(codec, record->transferring, all);
    CODE(codec, record->joining, all);
    CODE(codec, record->faulted, all);
    CODE(codec, record->endless, all);
}

void code_threads(Codec *codec, PeRecord *record, Seat seat) {
    const Program *program = record->program;
    code_sets(codec, record);
    CODE_FROM(codec, record->holder, NO_SLOT, program->slot_count - 1);
    CODE_FROM(codec, record->last, NO_SLOT, program->slot_count - 1);
    CODE(codec, record->yielded, 1);
    code_time(codec, &record->datapath_free);
    for (int slot = 0; slot < program->slot_count; slot++) {
        code_time(codec, &record->threads[slot].clock);
        if (slot_is_task(program, slot)) code_task(codec, record, slot);
        if (!(record->faulted >> slot & 1)) continue;
        CODE(codec, record->threads[slot].fault_cycle, INT64_MAX / 2);
        code_fault(codec, seat, slot);
    }
    for (int i = 0; i < __builtin_popcount(record->transferring); i++) {
        int slot = CODE(codec, record->order[i], program->slot_count - 1);
        code_transfer(codec, &record->threads[slot].transfer, program);
        CODE(codec, record->threads[slot].transfer.slept, 1);
    }
    for (int i = 0; i < FIFO_COUNT; i++) {
        const Fifo *fifo = &program->object->fifos[i];
        if (!fifo->name) continue;
        CODE(codec, record->fifos[i].head, fifo->length - 1);
        CODE(codec, record->fifos[i].count, fifo->length);
    }
    code_dsrs(codec, seat);
    code_races(codec, seat);
}

// The records of a PE's threads and registers.
#include "runtime/machine/fabric/channel.h"
#include "runtime/machine/pe/memory.h"
#include "runtime/machine/store/codec.h"

enum { LONGEST_MESSAGE = 1 << 20, LONGEST_STRIDE = 1 << 16 };

static void code_words(Codec *codec, void *words, size_t count) {
    for (size_t i = 0; i < count; i++) CODE(codec, ((Word *)words)[i], UINT16_MAX);
}

static int64_t code_signed(Codec *codec, int64_t value, int64_t bound) {
    return (int64_t)codec_number(codec, value + bound, 2 * bound) - bound;
}

void code_registers(Codec *codec, Shard *shard, Tile *tile) {
    Registers *registers = tile_registers(shard, tile);
    CODE(codec, registers->counter_since, NEVER);
    CODE(codec, registers->counter, UINT64_MAX);
    CODE(codec, registers->latched, UINT64_MAX);
    CODE(codec, registers->counter_control, UINT16_MAX);
    CODE(codec, registers->float_control, UINT16_MAX);
    tile->rounding = registers->float_control & 3;
    if (codec_number(codec, registers->plain != NULL, 1))
        code_words(codec, tile_plain_registers(shard, tile), MAPPED_END - MAPPED_FIRST);
}

static void code_walk(Codec *codec, Walk *walk, OperandClass class, int position) {
    if (class == CLASS_NONE) return;
    walk->words = MAX(class_words(class), 1);
    CODE(codec, walk->kind, WALK_QUEUE);
    walk->scalar = codec_number(codec, !walk->scalar, 1) ? 0 : position;
    if (walk->kind == WALK_REGISTER) CODE(codec, walk->base, FILE_BYTES - 2 * walk->words);
    if (walk->kind != WALK_MEMORY) return;
    walk->base = (int32_t)code_signed(codec, walk->base, INT32_MAX / 2 + 1);
    CODE(codec, walk->start, UINT32_MAX);
    walk->rank = codec_number(codec, walk->rank - 1, MAX_RANK - 1) + 1;
    for (int loop = 0; loop < walk->rank; loop++) {
        walk->strides[loop] = (int32_t)code_signed(codec, walk->strides[loop], LONGEST_STRIDE);
        if (loop == walk->rank - 1) break;
        walk->extents[loop] = codec_number(codec, walk->extents[loop] - 1, UINT16_MAX - 1) + 1;
    }
}

static bool queues_are_sound(const Plan *plan, const Program *program) {
    int inputs = 0;
    for (int position = 1; position < OPERAND_COUNT; position++)
        inputs += plan->walks[position].kind == WALK_QUEUE;
    return plan_transfers(plan) && inputs == (plan->input != NO_QUEUE) &&
           (plan->walks[0].kind == WALK_QUEUE) == (plan->output != NO_QUEUE) &&
           (plan->input == NO_QUEUE || program->input_ends[plan->input] != NO_PLACE) &&
           (plan->output == NO_QUEUE || program->output_ends[plan->output] != NO_PLACE) &&
           (!plan->kind || (plan->output >= 0 && plan->output < FABRIC_QUEUES));
}

static void code_plan(Codec *codec, Plan *plan, const Program *program, uint32_t instruction) {
    // The opcode is its instruction's, or else a move of one or two words to or from a register.
    Opcode own = program->object->code[instruction].opcode;
    int moves = plan->opcode == own ? 0 : plan->walks[0].words;
    CODE(codec, moves, 2);
    plan->opcode = !moves ? own : moves == 2 ? OP_IMOV32 : OP_IMOV16;
    CODE(codec, plan->count, ENDLESS_COUNT);
    plan->input = (int8_t)(codec_number(codec, plan->input + 1, QUEUE_COUNT) - 1);
    plan->output = (int8_t)(codec_number(codec, plan->output + 1, QUEUE_COUNT) - 1);
    plan->kind = codec_number(codec, plan->kind >> 62, 2) << 62;
    const OpcodeInfo *info = &opcode_info[plan->opcode];
    for (int position = 0; position < OPERAND_COUNT; position++)
        code_walk(codec, &plan->walks[position], info->classes[position], position);
    if (!codec_reads(codec)) return;
    codec->invalid |= !info->computes || !plan->count || !queues_are_sound(plan, program);
    if (!codec_failed(codec)) plan_complete(plan, program);
}

static void code_transfer(Codec *codec, Shard *shard, Tile *tile, int slot) {
    const Program *program = tile->program;
    Transfer *transfer = tile_transfer(tile, slot);
    CODE(codec, transfer->instruction, program->object->code_count - 1);
    Plan plan = codec_reads(codec) ? (Plan){.slot = NO_SLOT} : *transfer->plan;
    code_plan(codec, &plan, program, transfer->instruction);
    CODE(codec, transfer->done, plan.count - 1);
    for (int position = 0; position < OPERAND_COUNT; position++)
        if (plan.walks[position].kind == WALK_CONSTANT ||
            plan.walks[position].kind == WALK_REGISTER)
            CODE(codec, transfer->scalars[position], UINT32_MAX);
    if (!codec_reads(codec)) return;
    transfer->plan = memcpy(POOL_NEW(&shard->pool, Plan), &plan, sizeof plan);
    if (program->observed) tile_issue_times(tile)[slot] = tile_clocks(tile)[slot];
}

static void code_position(Codec *codec, Tile *tile, int slot) {
    const Program *program = tile->program;
    TaskState *task = tile_task(tile, slot);
    bool reads = codec_reads(codec), transfers = tile->transferring >> slot & 1;
    uint32_t instruction =
        codec_number(codec, reads ? 0 : task->next->instruction, program->object->code_count - 1);
    int phase = (int)codec_number(codec, reads ? 0 : task->next->phase,
                                  program->code[instruction].phases - 1);
    if (!reads) return;
    task->next = program_stepped(program, instruction, phase) + (transfers && !phase);
    codec->invalid |= transfers && task->next->kind != UOP_VECTOR;
}

static void code_task(Codec *codec, Tile *tile, int slot) {
    TaskState *task = tile_task(tile, slot);
    CODE(codec, task->started, 1);
    CODE(codec, task->activated, 1);
    CODE(codec, task->blocked, 1);
    code_words(codec, task->file, FILE_BYTES / sizeof(Word));
    if (tile->joining >> slot & 1) CODE(codec, task->awaits, UINT32_MAX);
    if (tile->live >> slot & 1) code_position(codec, tile, slot);
}

static void code_fault(Codec *codec, Shard *shard, Tile *tile, int slot) {
    char *message = g_hash_table_lookup(shard->faults, thread_key(tile, slot));
    size_t length = codec_number(codec, message ? strlen(message) : 0, LONGEST_MESSAGE);
    if (codec_reads(codec)) {
        const char *text = cursor_take(&codec->in, length);
        g_hash_table_insert(shard->faults, thread_key(tile, slot),
                            g_utf8_make_valid(text ? text : "", text ? (gssize)length : 0));
    } else {
        g_byte_array_append(codec->out, (guint8 *)message, length);
    }
}

static void code_dsr(Codec *codec, Dsr *dsr, const Object *object) {
    CODE(codec, dsr->descriptor, object->descriptor_count);
    CODE(codec, dsr->base, UINT16_MAX);
    CODE(codec, dsr->length, UINT16_MAX);
    CODE(codec, dsr->position, UINT32_MAX);
    code_words(codec, dsr->extents, G_N_ELEMENTS(dsr->extents));
    code_words(codec, dsr->strides, G_N_ELEMENTS(dsr->strides));
}

static void code_turns(Codec *codec, Tile *tile) {
    Turns *turns = tile_turns(tile);
    int slots = tile->program->slot_count;
    turns->holder = (int)codec_number(codec, turns->holder + 1, slots) - 1;
    turns->last = (int)codec_number(codec, turns->last + 1, slots) - 1;
    CODE(codec, turns->next, THREAD_COUNT - 1);
    CODE(codec, turns->free, NEVER - 1);
    CODE(codec, turns->next_element, NEVER - 1);
    uint32_t able = tile->live & tile->program->task_slots & ~tile->transferring & ~tile->joining;
    codec->invalid |= turns->holder != NO_SLOT && !(able >> turns->holder & 1);
}

static uint64_t code_for_races(void *codec, uint64_t value, uint64_t most) {
    return codec_number(codec, value, most);
}

void code_threads(Codec *codec, Shard *shard, Tile *tile) {
    const Program *program = tile->program;
    CODE(codec, tile->live, ((uint64_t)1 << program->slot_count) - 1);
    uint32_t *subsets[] = {&tile->transferring, &tile->joining, &tile->faulted};
    for (size_t i = 0; i < G_N_ELEMENTS(subsets); i++)
        codec->invalid |= (CODE(codec, *subsets[i], UINT32_MAX) & ~tile->live) != 0;
    // The short cuts leave stale bits for microthreads that have finished.
    tile->endless &= tile->live | program->task_slots;
    CODE(codec, tile->endless, UINT32_MAX);
    codec->invalid |= tile->joining & (tile->transferring | ~program->task_slots) ||
                      tile->live & ~program->task_slots & ~tile->transferring ||
                      (tile->transferring && !program->end_count);
    for (int slot = 0; slot < program->slot_count && !codec_failed(codec); slot++) {
        CODE(codec, tile_clocks(tile)[slot], NEVER / 2);
        if (slot_is_task(program, slot)) code_task(codec, tile, slot);
        if (tile->transferring >> slot & 1) code_transfer(codec, shard, tile, slot);
        if (tile->faulted >> slot & 1) code_fault(codec, shard, tile, slot);
    }
    for (int place = 0; place < program->dsr_count; place++)
        code_dsr(codec, &tile_dsrs(tile)[place], program->object);
    if (program->ordered) code_turns(codec, tile);
    if (tile->races) races_code(tile->races, code_for_races, codec);
    if (codec_reads(codec) && tile->live) tile_wake(shard, tile, tile->live);
}

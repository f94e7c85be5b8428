// What the simulator needs to know about a kernel as a whole, and the layout of its tiles.
#include "runtime/machine/pe/program.h"

#include "runtime/machine/pe/decode.h"
#include "runtime/machine/pe/flow.h"
#include "runtime/machine/pe/thread.h"

enum { ALIGNED_MEMORY_WORDS = 128 };

static void assign_slots(Program *program) {
    const Object *object = program->object;
    uint32_t threads = 0;
    for (uint32_t i = 0; i < object->descriptor_count; i++) {
        const Descriptor *descriptor = &object->descriptors[i];
        if (descriptor->kind != DESCRIPTOR_VECTOR && descriptor->microthread != NO_MICROTHREAD)
            threads |= 1U << descriptor->microthread;
    }
    program->first_task = __builtin_popcount(threads);
    for (int task = MAIN_TASK; task < THREAD_COUNT; task++)
        if (object->tasks[task].name) threads |= 1U << task;
    memset(program->slot_of, NO_SLOT, sizeof program->slot_of);
    FOR_EACH_BIT (thread, threads) {
        int slot = program->slot_count++;
        program->slot_of[thread] = (int8_t)slot;
        program->thread_of[slot] = (int8_t)thread;
        if (thread >= MAIN_TASK) program->task_slots |= 1U << slot;
    }
}

static void assign_queue_ends(Program *program) {
    const Object *object = program->object;
    for (int queue = 0; queue < QUEUE_COUNT; queue++) {
        int8_t *input = &program->input_ends[queue], *output = &program->output_ends[queue];
        *input = *output = NO_PLACE;
        if (queue >= FABRIC_QUEUES) {
            if (object->fifos[queue - FABRIC_QUEUES].name)
                *input = *output = (int8_t)program->end_count++;
            continue;
        }
        if (object->inputs[queue].name) *input = (int8_t)program->end_count++;
        if (object->outputs[queue].name) *output = (int8_t)program->end_count++;
    }
}

static void assign_dsrs(Program *program) {
    const Object *object = program->object;

    program->declared = arena_table(program->arena, NULL, NULL);
    for (uint32_t i = 0; i < object->descriptor_count; i++) {
        const Descriptor *descriptor = &object->descriptors[i];
        Dsr dsr = dsr_from(object, i);
        if (descriptor->preloaded == NO_REGISTER) {
            g_hash_table_insert(program->declared, GUINT_TO_POINTER(descriptor->address),
                                arena_copy(program->arena, &dsr, sizeof dsr));
            continue;
        }
        program->preloaded[descriptor->preloaded] = dsr;
        if (descriptor->save || descriptor->step)
            program->reshaped_dsrs |= (uint64_t)1 << descriptor->preloaded;
    }
    for (uint32_t i = 0; i < object->code_count; i++) {
        const Instruction *instruction = &object->code[i];
        if (instruction->operands[0].kind != OPERAND_DSR) continue;
        uint64_t *set = opcode_rebases(instruction->opcode)   ? &program->rebased_dsrs
                        : opcode_resizes(instruction->opcode) ? &program->resized_dsrs
                                                              : &program->reshaped_dsrs;
        *set |= (uint64_t)1 << instruction->operands[0].number;
    }
    uint64_t changing = program->rebased_dsrs | program->resized_dsrs | program->reshaped_dsrs;
    for (int number = 0; number < DSR_COUNT; number++)
        program->dsr_places[number] =
            (int8_t)(changing >> number & 1 ? program->dsr_count++ : NO_PLACE);
}

static void survey_data(Program *program) {
    const Object *object = program->object;
    bool mapped = false;
    for (uint32_t i = 0; i < object->symbol_count; i++) {
        const Symbol *symbol = &object->symbols[i];
        mapped |= symbol->address >= MAPPED_FIRST;
        program->configures |= touches_routing(symbol->address, (int)symbol->words);
        if (symbol->address < MEMORY_WORDS)
            program->memory_words = MAX(program->memory_words, symbol->address + symbol->words);
    }
    for (int i = 0; i < FIFO_COUNT; i++) {
        const Fifo *fifo = &object->fifos[i];
        uint32_t end = fifo->base + (uint32_t)fifo->length * fifo->words;
        if (fifo->name) program->memory_words = MAX(program->memory_words, end);
    }
    program->initial = ARENA_NEW(program->arena, uint16_t, program->memory_words);
    object_initial_words(object, 0, program->memory_words, program->initial);
    for (uint32_t i = 0; i < program->memory_words; i++)
        if (program->initial[i]) program->initial_words = i + 1;
    if (!mapped) return;
    program->initial_mapped = ARENA_NEW(program->arena, uint16_t, MAPPED_END - MAPPED_FIRST);
    object_initial_words(object, MAPPED_FIRST, MAPPED_END - MAPPED_FIRST, program->initial_mapped);
}

// Shifts the PE's memory in the host's, so that most long vectors are stored in whole host vectors.
static void choose_skew(Program *program) {
    const Object *object = program->object;
    uint32_t votes[CACHE_LINE] = {0};
    for (uint32_t i = 0; i < object->code_count; i++) {
        Operand written = object->code[i].operands[0];
        if (written.kind != OPERAND_VECTOR) continue;
        const Dsr *dsr = &program->preloaded[written.number];
        uint32_t skew = -2U * dsr->base % CACHE_LINE;
        bool nested = dsr->descriptor && object->descriptors[dsr->descriptor - 1].rank > 1;
        uint32_t row = nested ? dsr->extents[0] : dsr->length;
        if (!row && program->resized_dsrs >> written.number & 1) row = LONG_ROW / sizeof(WordPair);
        if (row * sizeof(WordPair) >= LONG_ROW && dsr->strides[0] == 1) votes[skew] += row;
        if (votes[skew] > votes[program->skew]) program->skew = skew;
    }
}

static uint32_t pair_of(int color) { return 3U << (color & ~1); }

// Returns whether a thread can see how far another has got.
static bool survey_code(Program *program) {
    const Object *object = program->object;
    bool order_shows = !object->independent || object->tasks[TEARDOWN_TASK].name;
    for (uint32_t i = 0; i < object->code_count; i++) {
        const Instruction *instruction = &object->code[i];
        program->configures |= instruction->routing;
        order_shows |= instruction->routing || instruction->opcode == OP_YIELD;
        if (instruction->opcode != OP_FLIP) continue;
        program->flips = true;
        program->control_colors |= pair_of(object->outputs[instruction->operands[1].value].color);
    }
    for (uint32_t i = 0; i < object->descriptor_count; i++) {
        const Descriptor *send = &object->descriptors[i];
        if (send->kind == DESCRIPTOR_SEND && send->control && send->queue < FABRIC_QUEUES)
            program->control_colors |= pair_of(object->outputs[send->queue].color);
    }
    if (program->configures && program->control_colors) program->control_colors = UINT32_MAX;

    // Queues on one color merge, in the order of the sends.
    uint32_t colors = 0;
    for (int queue = 0; queue < FABRIC_QUEUES; queue++) {
        if (!object->outputs[queue].name) continue;
        order_shows |= colors >> object->outputs[queue].color & 1;
        colors |= 1U << object->outputs[queue].color;
    }
    return order_shows;
}

static void lay_out_tile(Program *program) {
    size_t at = sizeof(Tile) + program->end_count * sizeof(Channel *), slots = program->slot_count;
    program->clocks_at = at;
    program->tasks_at = at += (program->observed ? 2 * slots + 1 : slots) * sizeof(Time);
    program->transfers_at = at += (slots - program->first_task) * sizeof(TaskState);
    program->dsrs_at = at += (program->end_count ? slots : 0) * sizeof(Transfer);
    program->plans_at = at += program->dsr_count * sizeof(Dsr);
    program->turns_at = at += program->plans_transfers ? slots * sizeof(Plan) : 0;
    at += program->ordered ? sizeof(Turns) : 0;
    size_t alignment = program->memory_words >= ALIGNED_MEMORY_WORDS ? CACHE_LINE : sizeof(Time);
    program->memory_at = ((at + alignment - 1) & -alignment) + program->skew;
    program->tile_bytes = program->memory_at + program->memory_words * sizeof(Word);
}

Program *program_new(const Machine *machine, int kernel) {
    Arena *arena = arena_new();
    Program *program = ARENA_NEW(arena, Program, 1);
    *program = (Program){.arena = arena,
                         .object = image_kernel(machine->image, kernel)->object,
                         .engine = engine_for(machine->simd),
                         .simd = machine->simd,
                         .kernel = kernel,
                         .observed = machine->options.observer != NULL};
    program->watched_threads = races_thread_count(program->object);
    assign_slots(program);
    assign_queue_ends(program);
    assign_dsrs(program);
    survey_data(program);
    choose_skew(program);
    bool order_shows = survey_code(program), exact = machine->options.timing == TIMING_EXACT;
    program->concurrent = program->slot_count > 1 || program->object->tasks[TEARDOWN_TASK].name;
    program->shares_datapath = program->concurrent && exact;
    program->ordered = program->concurrent && (order_shows || exact);
    decode(program);
    measure_lookahead(program);
    lay_out_tile(program);
    return program;
}

void decoded_program_free(Program *program) {
    if (program) arena_free(program->arena);
}

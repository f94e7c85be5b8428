// What the simulator needs to know about a kernel as a whole.
#include "runtime/machine/code/program.h"

#include "runtime/machine/code/decode.h"
#include "runtime/machine/code/reach.h"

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

static bool may_load_queue(const Program *program, const Instruction *instruction) {
    if (!opcode_does(instruction->opcode, DSR_LOAD)) return false;
    Operand source = instruction->operands[1];
    const Dsr *dsr = source.kind == OPERAND_MEMORY ? program_declared(program, source.value) : NULL;
    return !dsr || program->object->descriptors[dsr->descriptor - 1].kind != DESCRIPTOR_VECTOR;
}

static void assign_dsrs(Program *program) {
    const Object *object = program->object;

    program->declared = arena_table(program->arena, NULL, NULL);
    for (uint32_t i = 0; i < object->descriptor_count; i++) {
        const Descriptor *descriptor = &object->descriptors[i];
        Dsr dsr = dsr_from(object, i);
        program->waves |= descriptor->wave;
        if (descriptor->preloaded == NO_REGISTER) {
            g_hash_table_insert(program->declared, GUINT_TO_POINTER(descriptor->address),
                                arena_copy(program->arena, &dsr, sizeof dsr));
            continue;
        }
        program->preloaded[descriptor->preloaded] = dsr;
        if (descriptor->kind != DESCRIPTOR_VECTOR)
            program->queue_dsrs |= (uint64_t)1 << descriptor->preloaded;
        if (descriptor->save || descriptor->step)
            program->saving_dsrs |= (uint64_t)1 << descriptor->preloaded;
    }
    for (uint32_t i = 0; i < object->code_count; i++) {
        const Instruction *instruction = &object->code[i];
        for (int position = 0; position < OPERAND_COUNT; position++)
            if (instruction->operands[position].kind == OPERAND_VECTOR &&
                class_words(opcode_info[instruction->opcode].classes[position]) == 2)
                program->pair_dsrs |= (uint64_t)1 << instruction->operands[position].number;
        if (instruction->operands[0].kind != OPERAND_DSR) continue;
        uint64_t *set = opcode_does(instruction->opcode, DSR_REBASE)   ? &program->rebased_dsrs
                        : opcode_does(instruction->opcode, DSR_RESIZE) ? &program->resized_dsrs
                                                                       : &program->reshaped_dsrs;
        *set |= (uint64_t)1 << instruction->operands[0].number;
        if (may_load_queue(program, instruction))
            program->queue_dsrs |= (uint64_t)1 << instruction->operands[0].number;
    }
    uint64_t reloaded = program->reshaped_dsrs;
    program->reshaped_dsrs |= program->saving_dsrs;
    program->saving_dsrs &= ~reloaded;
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
        program->reroutes |=
            words_overlap(symbol->address, (int)symbol->words, MAPPED_ROUTES, COLOR_COUNT) ||
            words_overlap(symbol->address, (int)symbol->words, MAPPED_OUTPUT_QUEUES, FABRIC_QUEUES);
        if (symbol->address < MEMORY_WORDS)
            program->memory_words = MAX(program->memory_words, symbol->address + symbol->words);
    }
    for (int i = 0; i < FIFO_COUNT; i++) {
        const Fifo *fifo = &object->fifos[i];
        uint32_t end = fifo->base + (uint32_t)fifo->length * fifo->words;
        program->has_fifos |= fifo->name != NULL;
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

static bool reads_routes(const Program *program, const Instruction *instruction) {
    for (int position = 1; position < OPERAND_COUNT; position++) {
        Operand source = instruction->operands[position];
        uint32_t address = source.value;
        if (source.kind == OPERAND_VECTOR) address = program->preloaded[source.number].base;
        if (source.kind >= OPERAND_MEMORY && touches_routes(address, address + 2)) return true;
    }
    return false;
}

static void survey_code(Program *program) {
    const Object *object = program->object;
    for (const Instruction *at = object->code; at < object->code + object->code_count; at++) {
        program->configures |= at->routing;
        program->lives_on |= at->opcode == OP_ENDLESS && program->slot_count > 1;
        program->reroutes |= reads_routes(program, at);
        if (at->opcode == OP_FLIP)
            program->flip_colors |= pair_of(object->outputs[at->operands[1].value].color);
    }
    for (uint32_t i = 0; i < object->descriptor_count; i++) {
        const Descriptor *send = &object->descriptors[i];
        program->lives_on |= send->length == ENDLESS_LENGTH && program->slot_count > 1;
        if (send->kind == DESCRIPTOR_SEND && send->control && send->queue < FABRIC_QUEUES)
            program->control_colors |= pair_of(object->outputs[send->queue].color);
    }
    if (program->configures && program->control_colors) program->control_colors = UINT32_MAX;
}

static int compare_taps(const void *first, const void *second) {
    return (int)((const Tap *)first)->site->instruction -
           (int)((const Tap *)second)->site->instruction;
}

static void find_taps(Program *program, const GPtrArray *probes) {
    program->taps = arena_array(program->arena, sizeof(Tap));
    program->samplers = arena_array(program->arena, sizeof(Tap));
    for (guint i = 0; probes && i < probes->len; i++) {
        const Probe *probe = probes->pdata[i];
        for (guint k = 0; k < probe->sites->len; k++) {
            Tap tap = {probe, &g_array_index(probe->sites, ProbeSite, k)};
            if (tap.site->kernel == program->kernel)
                g_array_append_val(probe->period ? program->samplers : program->taps, tap);
        }
    }
    g_array_sort(program->taps, compare_taps);
}

static const Kernels *row_kernels(G_GNUC_UNUSED Simd simd) {
#ifdef __x86_64__
    if (simd != SIMD_NONE) return kernels_avx2;
#endif
    return kernels_portable;
}

Program *program_new(const Image *image, int kernel, Simd simd, const MachineOptions *options) {
    Arena *arena = arena_new();
    Program *program = ARENA_NEW(arena, Program, 1);
    *program = (Program){.arena = arena,
                         .object = image_kernel(image, kernel)->object,
                         .kernels = row_kernels(simd),
                         .simd = simd,
                         .kernel = kernel,
                         .tallied = options->tallies,
                         .journaled = options->journal,
                         .observed = options->observer != NULL};
    assign_slots(program);
    assign_dsrs(program);
    survey_data(program);
    choose_skew(program);
    survey_code(program);
    find_taps(program, options->probes);
    decode(program);
    measure_lookahead(program);
    program->heeded = program->observed ? program->object->code_count : 0;
    return program;
}

void decoded_program_free(Program *program) {
    if (program) arena_free(program->arena);
}

#include "runtime/machine/code/reach.h"

enum { MOST_SUCCESSORS = 2 };

// The index of the instruction at `address`, or NO_PLACE.
static int instruction_at(const Program *program, uint32_t address) {
    uint32_t index;
    return object_index(program->object, address, &index) ? (int)index : NO_PLACE;
}

// The graph has one more node than the code has instructions: a hub, through which each computed
// jump goes to every instruction whose address is known to the program.
static int successors(const Program *program, uint32_t index, uint32_t next[MOST_SUCCESSORS]) {
    const Object *object = program->object;
    const Instruction *instruction = &object->code[index];
    Operand first = instruction->operands[1];
    int count = 0;
    const OpcodeInfo *info = &opcode_info[instruction->opcode];
    // A stepped loop's exit is taken later than it is set, so its edge can only shorten a path.
    if (opcode_takes_label(instruction->opcode, 1)) {
        int target = instruction_at(program, first.value);
        bool direct = first.kind == OPERAND_IMMEDIATE && target != NO_PLACE;
        next[count++] = direct ? (uint32_t)target : object->code_count;
    } else if (info->classes[1] == CLASS_TASK && info->schedule != SCHEDULE_BLOCK) {
        next[count++] = object->tasks[first.value].entry;
    }
    bool falls_through = instruction_falls_through(instruction) || object_calls(object, index);
    if (falls_through && index + 1 < object->code_count) next[count++] = index + 1;
    return count;
}

// Other actors notice only transfers, and writes to the router.
static bool is_noticed(const Decoded *decoded) {
    for (uint32_t phase = 0; phase < decoded->phases; phase++)
        if (decoded->fast[phase].kind == UOP_TRANSFER) return true;
    return false;
}

// Whether every computed jump is a return to just after a `call`.
static bool jumps_only_return(const Object *object) {
    for (uint32_t i = 0; i < object->code_count; i++) {
        const Instruction *instruction = &object->code[i];
        OperandKind source = instruction->operands[1].kind;
        if (source == OPERAND_IP || instruction->opcode == OP_SETJT ||
            (instruction->opcode == OP_JMP && source != OPERAND_IMMEDIATE && source != OPERAND_POP))
            return false;
    }
    return true;
}

void measure_lookahead(Program *program) {
    const Object *object = program->object;
    Decoded *code = program->code;
    for (uint32_t i = 0; i < object->code_count; i++)
        code[i].lookahead = is_noticed(&code[i]) || object->code[i].routing ? 0 : UNREACHABLE;
    bool only_returns = jumps_only_return(object);
    uint32_t hub = UNREACHABLE;
    // Backward sweeps settle in as many passes as loops and calls are nested.
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t i = object->code_count; i--;) {
            const Instruction *instruction = &object->code[i];
            uint64_t cycles =
                instruction_is_vector(instruction) ? 1 : opcode_info[instruction->opcode].cycles;
            if (!instruction->guard) cycles += code[i].elements;
            uint32_t next[MOST_SUCCESSORS];
            for (int k = successors(program, i, next); k--;) {
                uint64_t distance =
                    cycles + (next[k] == object->code_count ? hub : code[next[k]].lookahead);
                if (distance < code[i].lookahead) code[i].lookahead = distance, changed = true;
            }
            bool returned_to = !only_returns || (i && instruction[-1].opcode == OP_CALL);
            if (returned_to && code[i].lookahead < hub) hub = code[i].lookahead, changed = true;
        }
    }
}

static uint32_t queue_read_through(const Program *program, const Dsr *dsr) {
    if (!dsr->descriptor) return 0;
    const Descriptor *descriptor = &program->object->descriptors[dsr->descriptor - 1];
    return descriptor->kind == DESCRIPTOR_RECV ? 1U << descriptor->queue : 0;
}

// A descriptor that is not one of the declared ones, such as a stream's, may name any queue.
static uint32_t queues_loaded_from(const Program *program, Operand source) {
    const Dsr *declared = program_declared(program, source.value);
    return source.kind == OPERAND_MEMORY && declared ? queue_read_through(program, declared)
                                                     : UINT32_MAX;
}

// The queues that each descriptor register may ever read.
static void find_readable_queues(const Program *program, uint32_t queues[DSR_COUNT]) {
    const Object *object = program->object;
    for (int number = 0; number < DSR_COUNT; number++)
        queues[number] = queue_read_through(program, &program->preloaded[number]);
    for (const Instruction *at = object->code; at < object->code + object->code_count; at++)
        if (opcode_does(at->opcode, DSR_LOAD))
            queues[at->operands[0].number] |= queues_loaded_from(program, at->operands[1]);
}

// Threads share a register by loading it just before each use, and then it reads only that queue.
static uint32_t queues_read_at(const Program *program, uint32_t index, int number,
                               const uint32_t readable[DSR_COUNT]) {
    enum { FURTHEST_LOAD = 32 };
    const Object *object = program->object;
    for (uint32_t at = index; at && index - at < FURTHEST_LOAD; at--) {
        const Instruction *before = &object->code[at - 1];
        if (object_is_labelled(object, at) || object_calls(object, at - 1)) break;
        if (!opcode_does(before->opcode, DSR_LOAD) || before->operands[0].number != number)
            continue;
        if (before->guard) break;
        return queues_loaded_from(program, before->operands[1]);
    }
    return readable[number];
}

// Only code that the thread reaches without a further call can return to its present callers.
typedef enum Reach { UNREACHED, REACHED_IN_CALL, REACHED_DIRECTLY } Reach;

typedef struct Search {
    const Program *program;
    const Whereabouts *from;
    uint8_t *reaches; // by instruction
    GArray *pending;
} Search;

static void reach(Search *search, uint32_t index, Reach how) {
    if (index >= search->program->object->code_count || search->reaches[index] >= how) return;
    search->reaches[index] = how;
    g_array_append_val(search->pending, index);
}

static int called_by(const Program *program, uint32_t index) {
    if (!object_calls(program->object, index)) return NO_PLACE;
    return instruction_at(program, program->object->code[index].operands[1].value);
}

// A return is taken to belong to the subroutine that starts last before it.
static void reach_callers(Search *search, uint32_t index) {
    const Object *object = search->program->object;
    int entry = NO_PLACE;
    for (uint32_t i = 0; i < object->code_count; i++) {
        int target = called_by(search->program, i);
        if (target <= (int)index) entry = MAX(entry, target);
    }
    bool known = false;
    for (const uint16_t *call = search->from->calls;
         call < search->from->calls + search->from->call_count; call++) {
        if (called_by(search->program, *call) != entry) continue;
        reach(search, *call + 1, REACHED_DIRECTLY);
        known = true;
    }
    for (uint32_t i = 0; entry != NO_PLACE && !known && i < object->code_count; i++)
        if (called_by(search->program, i) == entry) reach(search, i + 1, REACHED_DIRECTLY);
}

// A task that serves several branches jumps to the handler whose address was stored for it.
static int handler_stored_by(const Program *program, const Instruction *instruction) {
    Operand value = instruction->operands[1];
    if (instruction->opcode != OP_ST16 || value.kind != OPERAND_IMMEDIATE) return NO_PLACE;
    int target = instruction_at(program, value.value);
    bool starts = target > 0 && !instruction_falls_through(&program->object->code[target - 1]) &&
                  object_is_labelled(program->object, target);
    return starts ? target : NO_PLACE;
}

static void reach_successors(Search *search, uint32_t index) {
    const Instruction *instruction = &search->program->object->code[index];
    bool jumps =
        opcode_takes_label(instruction->opcode, 1) && !object_calls(search->program->object, index);
    Reach how = search->reaches[index];
    uint32_t next[MOST_SUCCESSORS];
    for (int k = successors(search->program, index, next); k--;)
        reach(search, next[k], jumps || next[k] == index + 1 ? how : REACHED_IN_CALL);
    reach(search, handler_stored_by(search->program, instruction), REACHED_IN_CALL);
    if (jumps && instruction->operands[1].kind == OPERAND_POP && how == REACHED_DIRECTLY)
        reach_callers(search, index);
}

uint32_t queues_read_from(const Program *program, const Whereabouts *from) {
    uint32_t queues = 0, readable[DSR_COUNT];
    find_readable_queues(program, readable);
    g_autofree uint8_t *reaches = g_new0(uint8_t, program->object->code_count);
    g_autoptr(GArray) pending = g_array_new(false, false, sizeof(uint32_t));
    Search search = {program, from, reaches, pending};
    reach(&search, from->instruction, REACHED_DIRECTLY);
    for (guint i = 0; i < pending->len; i++) {
        uint32_t index = g_array_index(pending, uint32_t, i);
        for (int position = 1; position < OPERAND_COUNT; position++) {
            Operand source = program->object->code[index].operands[position];
            if (source.kind == OPERAND_VECTOR)
                queues |= queues_read_at(program, index, source.number, readable);
        }
        reach_successors(&search, index);
    }
    return queues;
}

#include "runtime/machine/pe/flow.h"

enum { MOST_SUCCESSORS = 2 };

// The graph has one more node than the code has instructions: a hub, through which each computed
// jump goes to every instruction whose address is known to the program.
static int successors(const Program *program, uint32_t index, uint32_t next[MOST_SUCCESSORS]) {
    const Object *object = program->object;
    const Instruction *instruction = &object->code[index];
    Operand first = instruction->operands[1];
    int count = 0;
    bool falls_through = true;
    switch (instruction->opcode) {
    case OP_JMP:
    case OP_JNC:
    case OP_CALL: {
        int target = program_instruction_at(program, first.value);
        bool direct = first.kind == OPERAND_IMMEDIATE && target != NO_PLACE;
        next[count++] = direct ? (uint32_t)target : object->code_count;
        falls_through = instruction->guard || instruction->opcode == OP_CALL;
        break;
    }
    case OP_TERM: falls_through = instruction->guard; break;
    case OP_ACTVT:
    case OP_UBLK: next[count++] = object->tasks[first.value].entry; break;
    // A stepped loop's exit is taken later than this, so the edge can only shorten a path.
    case OP_SETJT: next[count++] = program_instruction_at(program, first.value); break;
    default: break;
    }
    if (falls_through && index + 1 < object->code_count) next[count++] = index + 1;
    return count;
}

static bool uses_routing(const Program *program, uint32_t index) {
    const Instruction *instruction = &program->object->code[index];
    for (int position = 1; position < OPERAND_COUNT; position++) {
        Operand source = instruction->operands[position];
        uint32_t address = source.value;
        if (source.kind == OPERAND_VECTOR) address = program->preloaded[source.number].base;
        if (source.kind >= OPERAND_MEMORY && touches_routes(address, address + 2)) return true;
    }
    return instruction->routing;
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
        code[i].lookahead = uses_routing(program, i) ? 0 : UNREACHABLE;
    if (!program->configures) return;
    bool only_returns = jumps_only_return(object);
    uint32_t hub = UNREACHABLE;
    // Backward sweeps settle in as many passes as loops and calls are nested.
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t i = object->code_count; i--;) {
            const Instruction *instruction = &object->code[i];
            uint64_t cycles =
                instruction_is_vector(instruction) ? 1 : opcode_info[instruction->opcode].cycles;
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

static uint32_t queues_read_by(const Program *program, const Instruction *instruction) {
    uint32_t queues = 0;
    for (int position = 1; position < OPERAND_COUNT; position++) {
        Operand source = instruction->operands[position];
        if (source.kind != OPERAND_VECTOR) continue;
        if (program->dsr_places[source.number] != NO_PLACE) return UINT32_MAX;
        uint32_t index = program->preloaded[source.number].descriptor;
        const Descriptor *descriptor = index ? &program->object->descriptors[index - 1] : NULL;
        if (descriptor && descriptor->kind == DESCRIPTOR_RECV) queues |= 1U << descriptor->queue;
    }
    return queues;
}

uint32_t queues_read_from(const Program *program, uint32_t instruction) {
    uint32_t count = program->object->code_count, queues = 0, depth = 0;
    g_autofree bool *seen = g_new0(bool, count);
    g_autofree uint32_t *stack = g_new(uint32_t, count);
    stack[depth++] = instruction;
    seen[instruction] = true;
    while (depth) {
        uint32_t index = stack[--depth], next[MOST_SUCCESSORS];
        queues |= queues_read_by(program, &program->object->code[index]);
        for (int k = successors(program, index, next); k--;) {
            // A return from the subroutine that it is in could lead anywhere.
            if (next[k] == count && program->task_slots == 1U << program->first_task)
                return UINT32_MAX;
            if (next[k] == count || seen[next[k]]) continue;
            seen[next[k]] = true;
            stack[depth++] = next[k];
        }
    }
    return queues;
}

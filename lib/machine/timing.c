#include "lib/machine/timing.h"

#include <glib.h>

static bool uses_descriptor(const Instruction *instruction, int number) {
    Operand through = {.kind = OPERAND_VECTOR, .number = number};
    return same_operand(instruction->operands[0], through) ||
           instruction_reads(instruction, through);
}

// What `user` waits for the result of `earlier`, which was issued `distance` instructions before.
static int stall_behind(const Instruction *earlier, const Instruction *user, int distance) {
    Operand result = earlier->operands[0];
    switch (result.kind) {
    case OPERAND_DSR:
        return uses_descriptor(user, result.number) ? DESCRIPTOR_LATENCY - distance : 0;
    case OPERAND_MEMORY:
    case OPERAND_INDEXED:
    case OPERAND_STACK:
        return instruction_reads(user, result) ? LOAD_AFTER_STORE + 1 - distance : 0;
    case OPERAND_REGISTER:
    case OPERAND_PAIR:
        return distance == 1 && !instruction_is_vector(earlier) && !instruction_is_vector(user) &&
                       class_is_float(opcode_info[earlier->opcode].classes[0]) &&
                       class_is_float(opcode_info[user->opcode].classes[1]) &&
                       instruction_reads(user, result)
                   ? FLOAT_RESULT_STALL
                   : 0;
    default: return 0;
    }
}

static bool has_wide_constant(const Instruction *instruction) {
    for (int i = 1; i < OPERAND_COUNT; i++) {
        Operand operand = instruction->operands[i];
        if (operand.kind == OPERAND_IMMEDIATE && opcode_info[instruction->opcode].computes &&
            is_wide_constant(operand.value))
            return true;
    }
    return false;
}

// What takes no time is there only for the simulator: it neither stalls nor hides a stall.
int issue_cycles(const Instruction *code, int index) {
    const Instruction *instruction = &code[index];
    if (!opcode_info[instruction->opcode].cycles) return 0;
    int stall = 0;
    for (int distance = 1; distance < DESCRIPTOR_LATENCY && index > 0;) {
        const Instruction *earlier = &code[--index];
        if (!opcode_info[earlier->opcode].cycles) continue;
        if (!opcode_info[earlier->opcode].computes && earlier->operands[0].kind == OPERAND_NONE &&
            earlier->opcode != OP_NOP)
            break;
        stall = MAX(stall, stall_behind(earlier, instruction, distance));
        if (instruction_is_vector(earlier)) break; // it has taken the stall, or outlasted it
        distance++;
    }
    bool branches = instruction->opcode == OP_JMP && instruction->guard;
    int cycles = opcode_info[branches ? OP_JNC : instruction->opcode].cycles;
    if (instruction_is_vector(instruction)) cycles = 1;
    return cycles + stall + (has_wide_constant(instruction) ? WIDE_CONSTANT_CYCLES : 0);
}

// Memory delivers a word a cycle from each bank, so a stride that revisits banks slows it.
static int memory_rate(Access access, int words) {
    int stride = ABS(access.stride);
    if (access.kind != ACCESS_MEMORY) return 0;
    if (stride <= words) return words;
    switch (stride % MEMORY_BANKS) {
    case 0: return RATE_UNIT;
    case 1:
    case 4:
    case 7: return RATE_UNIT / 2;
    default: return words;
    }
}

int vector_rate_with_clash(Opcode opcode, const Access operands[OPERAND_COUNT], bool clash) {
    const OpcodeInfo *info = &opcode_info[opcode];
    int rate = info->lanes ? RATE_UNIT / info->lanes : RATE_UNIT * (info->cycles + 1);
    int reading = 0, vectors = 0;
    bool queued = operands[0].kind == ACCESS_QUEUE;
    for (int i = 1; i < OPERAND_COUNT; i++) {
        const Access *source = &operands[i];
        reading += memory_rate(*source, class_words(info->classes[i]));
        vectors += source->kind != ACCESS_SCALAR;
        queued |= source->kind == ACCESS_QUEUE;
    }
    rate = MAX(rate, reading);
    // One source then waits for the other: as long again, but no more than a cycle an element.
    if (clash) rate += MIN(rate, RATE_UNIT);
    rate = MAX(rate, memory_rate(operands[0], class_words(info->classes[0])));
    // There are two source ports: a third vector stands for a stepped load, operation and jump.
    if (vectors > 2) rate = MAX(rate, 3 * RATE_UNIT);
    bool reduces = operands[0].kind == ACCESS_SCALAR ||
                   (operands[0].kind == ACCESS_MEMORY && !operands[0].stride);
    if (reduces && opcode != OP_FDPS && class_is_float(info->classes[0]) && info->classes[2])
        rate = MAX(rate, (1 + FLOAT_RESULT_STALL) * RATE_UNIT);
    if (reduces || queued) rate = (rate + RATE_UNIT - 1) / RATE_UNIT * RATE_UNIT;
    return rate;
}

#include "lib/isa.h"

#include "lib/behaviours.h"
#include "lib/watch.h"

#define CLASSES(D, A, B, C)                                                                        \
    { CLASS_##D, CLASS_##A, CLASS_##B, CLASS_##C }

const OpcodeInfo opcode_info[OPCODE_COUNT] = {
#define COMPUTE(id, mnemonic, D, A, B, C, cycles, lanes, behaviour, meaning)                       \
    {mnemonic, meaning, CLASSES(D, A, B, C), cycles, lanes, true, false},
#define DIVIDE(id, mnemonic, D, A, B, C, cycles, lanes, behaviour, meaning)                        \
    {mnemonic, meaning, CLASSES(D, A, B, C), cycles, lanes, true, true},
#define CONTROL(id, mnemonic, D, A, B, C, cycles, meaning)                                         \
    {mnemonic, meaning, CLASSES(D, A, B, C), cycles, 0, false, false},
#include "lib/isa.def"
};

bool isa_evaluate(Opcode opcode, const uint32_t sources[3], uint32_t *result) {
    const OpcodeInfo *info = &opcode_info[opcode];
    if (info->divides && !(class_words(info->classes[2]) == 1 ? sources[1] & 0xffff : sources[1]))
        return false;
    switch (opcode) {
#define COMPUTE(id, ...)                                                                           \
    case OP_##id:                                                                                  \
        *result = apply_##id(sources[0], sources[1], sources[2]);                                  \
        return true;
#include "lib/isa.def"
    default: return false;
    }
}

bool isa_trap_fires(Opcode opcode, uint32_t b, uint32_t c) {
    int64_t number = operand_number(opcode_info[opcode].classes[2], b);
    switch (opcode) {
    case OP_TRAP: return true;
    case OP_BOUND: return number < 0 || number >= (uint16_t)c;
    case OP_AVOID16: return number >= (uint16_t)c && number <= c >> 16;
    default: return number < INT16_MIN || number > INT16_MAX;
    }
}

static bool number_exists(Operand operand) {
    switch (operand.kind) {
    case OPERAND_REGISTER:
    case OPERAND_INDEXED: return operand.number < REGISTER_COUNT;
    case OPERAND_PAIR: return operand.number < REGISTER_COUNT && operand.number % 2 == 0;
    case OPERAND_PREDICATE: return operand.number < PREDICATE_COUNT;
    case OPERAND_ACCUMULATOR: return operand.number < ACCUMULATOR_COUNT;
    case OPERAND_VECTOR:
    case OPERAND_DSR: return operand.number < DSR_COUNT;
    default: return operand.kind < OPERAND_KIND_COUNT && operand.number == 0;
    }
}

static const char *value_flaw(Operand operand, int words, bool written, bool computes) {
    const char *wrong_width =
        words == 1 ? "a 16-bit operand is needed here" : "a 32-bit operand is needed here";
    switch (operand.kind) {
    case OPERAND_IP:
        if (written) return "IP cannot be written";
        return words == 1 ? NULL : wrong_width;
    case OPERAND_REGISTER:
    case OPERAND_SP:
    case OPERAND_JTR: return words == 1 ? NULL : wrong_width;
    case OPERAND_PAIR: return words == 2 ? NULL : wrong_width;
    case OPERAND_IMMEDIATE:
        if (written) return "a constant cannot be written";
        return words == 2 || operand.value <= UINT16_MAX ? NULL : "the constant needs over 16 bits";
    case OPERAND_PUSH: return written ? NULL : "[--SP] can only be written";
    case OPERAND_POP: return written ? "[SP++] can only be read" : NULL;
    case OPERAND_VECTOR: return computes ? NULL : "this instruction has no vector form";
    case OPERAND_ACCUMULATOR:
    case OPERAND_MEMORY:
    case OPERAND_INDEXED:
    case OPERAND_STACK: return NULL;
    default: return wrong_width;
    }
}

static const char *operand_flaw(Operand operand, const OpcodeInfo *info, int position) {
    OperandClass class = info->classes[position];
    if (!number_exists(operand)) return "there is no such register";
    if (class == CLASS_NONE) return operand.kind == OPERAND_NONE ? NULL : "too many operands";
    if (operand.kind == OPERAND_NONE) return "an operand is missing";
    if (operand_is_addressed(operand) && operand.value > UINT16_MAX)
        return "the address needs over 16 bits";
    switch (class) {
    case CLASS_PRED: return operand.kind == OPERAND_PREDICATE ? NULL : "a predicate is needed here";
    case CLASS_DSR:
        return operand.kind == OPERAND_DSR ? NULL : "a descriptor register is needed here";
    case CLASS_QUAD:
        return operand.kind >= OPERAND_MEMORY && operand.kind <= OPERAND_STACK
                   ? NULL
                   : "a memory operand is needed here";
    case CLASS_LABEL:
    case CLASS_MESSAGE:
    case CLASS_NUMBER:
        return operand.kind == OPERAND_IMMEDIATE ? NULL : "a constant is needed here";
    default: return value_flaw(operand, class_words(class), position == 0, info->computes);
    }
}

static const char *number_flaw(const Instruction *instruction, int *position) {
    *position = instruction->opcode == OP_SETDX || instruction->opcode == OP_SETDS ? 2 : 1;
    uint32_t number = instruction->operands[*position].value;
    switch (instruction->opcode) {
    case OP_SETDX:
    case OP_SETDS: return number < MAX_RANK ? NULL : "a descriptor's loops are 0 to 3";
    case OP_ACTVT:
    case OP_BLK:
    case OP_UBLK: return number >= MAIN_TASK && number < THREAD_COUNT ? NULL : "tasks are 8 to 30";
    case OP_JOIN: return number >> THREAD_COUNT ? "threads are bits 0 to 30" : NULL;
    case OP_FLIP: return number < FABRIC_QUEUES ? NULL : "output queues are 0 to 7";
    case OP_WATCH:
    case OP_WATCHD: return watch_event_exists(number) ? NULL : "there is no such event";
    default: return NULL;
    }
}

const char *instruction_flaw(const Instruction *instruction, int *position) {
    *position = 0;
    if (instruction->opcode >= OPCODE_COUNT) return "there is no such instruction";
    if (instruction->guard > PREDICATE_COUNT) return "there is no such predicate";
    const OpcodeInfo *info = &opcode_info[instruction->opcode];
    int addressed = 0;
    for (; *position < OPERAND_COUNT; ++*position) {
        Operand operand = instruction->operands[*position];
        const char *flaw = operand_flaw(operand, info, *position);
        if (flaw) return flaw;
        if (operand_is_addressed(operand) && ++addressed > 1)
            return "only one operand may address memory without a descriptor";
    }
    return number_flaw(instruction, position);
}

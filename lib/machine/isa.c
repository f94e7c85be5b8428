#include "lib/machine/isa.h"

#include "lib/machine/behaviours.h"
#include "lib/machine/watch.h"

// A number that is used twice fails the build here, as does one that leaves a gap.
#pragma GCC diagnostic error "-Woverride-init"

#define ROW(id, mnemonic, D, A, B, C, cycles, meaning, ...)                                        \
    [OP_##id] = {                                                                                  \
        mnemonic, meaning, {CLASS_##D, CLASS_##A, CLASS_##B, CLASS_##C}, cycles, __VA_ARGS__},

const OpcodeInfo opcode_info[OPCODE_COUNT] = {
#define COMPUTE(id, number, mnemonic, D, A, B, C, cycles, lanes, behaviour, meaning)               \
    ROW(id, mnemonic, D, A, B, C, cycles, meaning, lanes, .computes = true)
#define DIVIDE(id, number, mnemonic, D, A, B, C, cycles, lanes, behaviour, meaning)                \
    ROW(id, mnemonic, D, A, B, C, cycles, meaning, lanes, .computes = true, .divides = true)
#define CONTROL(id, number, mnemonic, D, A, B, C, cycles, does, meaning)                           \
    ROW(id, mnemonic, D, A, B, C, cycles, meaning, .effect = EFFECT_##does)
#define DESCRIPTOR(id, number, mnemonic, D, A, B, C, cycles, does, meaning)                        \
    ROW(id, mnemonic, D, A, B, C, cycles, meaning, .effect = EFFECT_DESCRIPTOR,                    \
        .descriptor = DSR_##does)
#define SCHEDULE(id, number, mnemonic, D, A, B, C, cycles, does, meaning)                          \
    ROW(id, mnemonic, D, A, B, C, cycles, meaning, .effect = EFFECT_SCHEDULE,                      \
        .schedule = SCHEDULE_##does)
#define CHECK(id, number, mnemonic, D, A, B, C, cycles, first, count, meaning)                     \
    ROW(id, mnemonic, D, A, B, C, cycles, meaning, .effect = EFFECT_CHECK)
#include "lib/machine/isa.def"
};

// As much of a value as the operand is wide.
static uint32_t bits_of(Opcode opcode, int position, uint32_t value) {
    return class_words(opcode_info[opcode].classes[position]) == 1 ? (uint16_t)value : value;
}

bool isa_evaluate(Opcode opcode, const uint32_t sources[3], uint32_t *result) {
    if (opcode_info[opcode].divides && !bits_of(opcode, 2, sources[1])) return false;
    switch (opcode) {
#define COMPUTE(id, ...)                                                                           \
    case OP_##id:                                                                                  \
        *result = apply_##id(sources[0], sources[1], sources[2]);                                  \
        return true;
#include "lib/machine/isa.def"
    default: return false;
    }
}

static uint32_t words_outside(uint32_t low, uint32_t high) {
    return 0x10000 - (low <= high ? high - low + 1 : 0);
}

AllowedRange isa_allowed_range(Opcode opcode, uint32_t c) {
    c = bits_of(opcode, 3, c);
    AllowedRange allowed = {0};
#define CHECK(id, number, mnemonic, D, A, B, C, cycles, first, count, meaning)                     \
    if (opcode == OP_##id) allowed = (AllowedRange){bits_of(opcode, 2, first), count};
#include "lib/machine/isa.def"
    return allowed;
}

bool isa_check_fails(Opcode opcode, uint32_t b, uint32_t c) {
    AllowedRange allowed = isa_allowed_range(opcode, c);
    return bits_of(opcode, 2, b - allowed.first) >= allowed.count;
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

static const char *immediate_flaw(Operand operand, OperandClass class) {
    if (operand.kind != OPERAND_IMMEDIATE) return "a constant is needed here";
    uint32_t number = operand.value;
    switch (class) {
    case CLASS_TASK:
        return number >= MAIN_TASK && number < THREAD_COUNT ? NULL : "tasks are 8 to 30";
    case CLASS_THREADS: return number >> THREAD_COUNT ? "threads are bits 0 to 30" : NULL;
    case CLASS_QUEUE: return number < FABRIC_QUEUES ? NULL : "output queues are 0 to 7";
    case CLASS_LOOP: return number < MAX_RANK ? NULL : "a descriptor's loops are 0 to 3";
    case CLASS_EVENT: return watch_event_exists(number) ? NULL : "there is no such event";
    default: return NULL;
    }
}

static const char *operand_flaw(Operand operand, const OpcodeInfo *info, int position) {
    OperandClass class = info->classes[position];
    if (!number_exists(operand)) return "there is no such register";
    if (class == CLASS_NONE) return operand.kind == OPERAND_NONE ? NULL : "too many operands";
    if (operand.kind == OPERAND_NONE) return "an operand is missing";
    if (operand_is_addressed(operand) && operand.value > UINT16_MAX)
        return "the address needs over 16 bits";
    if (class >= CLASS_LABEL) return immediate_flaw(operand, class);
    switch (class) {
    case CLASS_PRED: return operand.kind == OPERAND_PREDICATE ? NULL : "a predicate is needed here";
    case CLASS_DSR:
        return operand.kind == OPERAND_DSR ? NULL : "a descriptor register is needed here";
    case CLASS_QUAD:
        return operand.kind >= OPERAND_MEMORY && operand.kind <= OPERAND_STACK
                   ? NULL
                   : "a memory operand is needed here";
    default: return value_flaw(operand, class_words(class), position == 0, info->computes);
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
    return NULL;
}

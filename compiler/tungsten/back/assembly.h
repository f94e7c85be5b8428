// Machine instructions whose operands are still symbolic.
#pragma once

#include "compiler/tungsten/back/back.h"
#include "compiler/tungsten/back/descriptors.h"

typedef struct AsmBlock AsmBlock;

typedef struct AsmOperand {
    OperandKind kind;
    int number;     // of a general register, virtual until registers are allocated
    uint32_t value; // added to the address of whichever of these there is:
    Storage *symbol;
    AsmBlock *label;
    const AsmDescriptor *descriptor;
    const char *message;
    bool is_iterator; // a descriptor over memory, which never waits
} AsmOperand;

typedef struct AsmInstruction {
    Opcode opcode;
    uint8_t guard; // as in Instruction
    bool negated, routing;
    bool repeats;     // a vector instruction that may have more than one element
    bool is_volatile; // it may touch a mapped register
    AsmOperand operands[OPERAND_COUNT];
    const Site *site;
} AsmInstruction;

struct AsmBlock {
    const Block *source;
    struct AsmRoutine *routine;
    GPtrArray *code;
    AsmInstruction exit; // the guard and site of the jump that ends it, until code is laid out
    bool labelled;
    uint32_t index; // of its first instruction in the whole code
    const char *name;
};

typedef struct AsmRoutine {
    const Routine *source;
    GPtrArray *blocks;  // by the id of their source
    int register_count; // virtual ones
    uint32_t clobbers;  // the registers that it and its subroutines write, once `allocated`
    bool allocated;
} AsmRoutine;

struct Assembly {
    Module *module;
    Descriptors descriptors;
    GPtrArray *routines;            // by the id of their source
    Storage *entries[THREAD_COUNT]; // where a task that serves several routines finds its own
    uint32_t code_count;
    int origin;
    GPtrArray *placed; // the storages that take up memory or have a name
};

static inline AsmOperand asm_register(Width width, int number) {
    return (AsmOperand){width == WIDTH_16 ? OPERAND_REGISTER : OPERAND_PAIR, .number = number};
}
static inline AsmOperand asm_number(uint32_t value) {
    return (AsmOperand){OPERAND_IMMEDIATE, .value = value};
}
static inline bool asm_is_register(const AsmOperand *operand) {
    return operand->kind == OPERAND_REGISTER || operand->kind == OPERAND_PAIR;
}
static inline bool asm_is_addressed(const AsmOperand *operand) {
    return operand_is_addressed((Operand){.kind = operand->kind});
}
static inline bool asm_names_register(const AsmOperand *operand) {
    return asm_is_register(operand) || operand->kind == OPERAND_INDEXED;
}
static inline Width asm_register_width(const AsmOperand *operand) {
    return operand->kind == OPERAND_PAIR ? WIDTH_32 : WIDTH_16;
}
// Whether the instruction reads the general register that the operand names.
static inline bool asm_reads_register(const AsmInstruction *instruction, int position) {
    const AsmOperand *operand = &instruction->operands[position];
    if (!asm_is_register(operand)) return operand->kind == OPERAND_INDEXED;
    return position > 0 || instruction->guard;
}

static inline bool asm_is_move(const AsmInstruction *instruction) {
    return instruction->opcode == OP_IMOV16 || instruction->opcode == OP_IMOV32;
}
bool asm_addresses_memory(const AsmInstruction *instruction);
bool asm_is_vector(const AsmInstruction *instruction);
// It computes on registers, constants or plain memory, and can neither wait nor divide.
bool asm_is_ordinary(const AsmInstruction *instruction);
bool asm_is_copy(const AsmInstruction *instruction); // from one general register to another

// Only as much as the timing model needs, which just compares operands.
Instruction asm_for_timing(const AsmInstruction *instruction);

// Checked code lies at CHECKED_CODE_FIRST, as does code whose probes leave it no room in memory.
bool code_is_past_memory(const Assembly *assembly);
bool has_room_for_code(const Assembly *assembly);
// The memory that the descriptors with no register take.
int descriptor_words(const Assembly *assembly);

AsmInstruction *asm_new(Assembly *assembly, Opcode opcode, const Site *site);
// It is written as a load or a store if an operand ends up in memory.
AsmInstruction *asm_move(Assembly *assembly, Width width, AsmOperand to, AsmOperand from,
                         const Site *site);
// Closes the gaps that NULLs leave in a block's code.
void asm_compact(AsmBlock *block);

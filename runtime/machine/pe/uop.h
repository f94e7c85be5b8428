// Threaded code. An instruction decodes to one or more micro-operations, on registers only: its
// memory and queue operands become loads, stores and transfers through hidden registers.
#pragma once

#include "lib/isa.h"

// A task's registers, as byte offsets into one file.
enum {
    FILE_GENERAL = 0,
    FILE_ACCUMULATORS = FILE_GENERAL + 2 * REGISTER_COUNT,
    FILE_PREDICATES = FILE_ACCUMULATORS + 4 * ACCUMULATOR_COUNT,
    FILE_SP = FILE_PREDICATES + 2 * PREDICATE_COUNT,
    FILE_JTR = FILE_SP + 2,
    FILE_ZERO = FILE_JTR + 2,
    FILE_HIDDEN = FILE_ZERO + 2, // one for each operand position
    FILE_BYTES = FILE_HIDDEN + 4 * OPERAND_COUNT,
};

// The offset of an operand that is a register; -1 for any other.
static inline int file_offset(Operand operand) {
    switch (operand.kind) {
    case OPERAND_REGISTER:
    case OPERAND_PAIR: return FILE_GENERAL + 2 * operand.number;
    case OPERAND_ACCUMULATOR: return FILE_ACCUMULATORS + 4 * operand.number;
    case OPERAND_PREDICATE: return FILE_PREDICATES + 2 * operand.number;
    case OPERAND_SP: return FILE_SP;
    case OPERAND_JTR: return FILE_JTR;
    default: return -1;
    }
}

typedef uint16_t __attribute__((may_alias)) Word;
typedef uint32_t __attribute__((aligned(2), may_alias)) WordPair;

static inline uint32_t words_get(const void *at, int words) {
    return words == 2 ? *(const WordPair *)at : *(const Word *)at;
}

static inline void words_set(void *at, int words, uint32_t value) {
    if (words == 2)
        *(WordPair *)at = value;
    else
        *(Word *)at = value;
}

static inline uint16_t file_wave(const char *file) {
    return words_get(file + FILE_GENERAL + 2 * WAVE_REGISTER, 1);
}

// Besides the computing instructions, whose last source is a register or the immediate.
typedef enum UopKind {
    UOP_NOP,
    UOP_LOAD16, // d = [a + immediate]
    UOP_LOAD32,
    UOP_STORE16, // [a + immediate] = b
    UOP_STORE32,
    UOP_JUMP,
    UOP_JUMP_IF, // on predicate c
    UOP_JUMP_UNLESS,

    UOP_FIRST_ACTION,
    UOP_STEP = UOP_FIRST_ACTION, // begins each instruction of the stepped code
    UOP_JUMP_TO,                 // the address in a
    UOP_SWEEP,                   // a vector instruction within memory, planned in advance
    UOP_VECTOR,                  // any vector instruction; the next ten are short cuts for it
    UOP_MOVING_SWEEP,            // its kept plan is number `immediate`
    UOP_SWEPT_TRANSFER,
    UOP_SEND16,
    UOP_SEND32,
    UOP_RECEIVE16,
    UOP_RECEIVE32,
    UOP_SEND_RUN16,
    UOP_SEND_RUN32,
    UOP_RECEIVE_RUN16,
    UOP_RECEIVE_RUN32,
    UOP_JOIN,
    UOP_REBASE,     // the base of the changing descriptor register d = a, or the immediate
    UOP_RESIZE,     // its length, likewise
    UOP_RELOAD,     // all of it, from a declared descriptor
    UOP_DESCRIPTOR, // any other instruction that loads, changes or stores a descriptor
    UOP_CONTROL,    // any other
    UOP_KINDS
} UopKind;

typedef enum Form { FORM_REGISTER, FORM_IMMEDIATE, FORMS } Form;

// Micro-operations are numbered: the kinds above, then each opcode in each form.
#define UOP_COMPUTE(opcode, form) (UOP_KINDS + (opcode)*FORMS + (form))
enum { UOP_NATIVE = UOP_COMPUTE(OPCODE_COUNT, 0) };

typedef struct Uop {
    union {
        const struct Uop *target;
        const struct Plan *plan; // NULL when the descriptors are not known in advance
        const struct Sweep *sweep;
        const struct Dsr *dsr;
    };
    const void *entry; // into translated code, or NULL
    uint32_t immediate;
    // The clock is a task's base plus the instruction's place in its straight run of code, so
    // falling through costs the host nothing. This is that place; for a jump, the change of base.
    int32_t cycles;
    uint8_t d, a, b, c;
    uint16_t number;
    uint16_t handler; // its number, or UOP_NATIVE if it has an entry
    uint16_t instruction;
    uint8_t phase : 7; // which of its instruction's micro-operations it is, STEP aside
    bool stepped : 1;
    uint8_t kind; // a UopKind, short cuts aside; UOP_KINDS when it computes
} Uop;

static inline bool uop_jumps(const Uop *uop) {
    return uop->kind >= UOP_JUMP && uop->kind <= UOP_JUMP_UNLESS;
}

// Carries out a micro-operation: see core.h.
typedef struct Core Core;
typedef const Uop *Action(Core *core, const Uop *uop);

// An instruction decodes to one or more micro-operations, on registers only: its addressed operands
// become loads and stores through hidden registers.
#pragma once

#include "lib/machine/isa.h"

enum { CACHE_LINE = 64 }; // the host's, in bytes

enum { MOST_LANES = 64, COLUMN_LANES = 16 }; // in a gang; and in each of its columns of PEs

#define INLINE static inline __attribute__((always_inline))

// For code that is expanded from the table of instructions.
#define USED(Class) (CLASS_##Class != CLASS_NONE)

// No trip of the following loop depends on another.
#ifdef __clang__
#define INDEPENDENT
#else
#define INDEPENDENT _Pragma("GCC ivdep")
#endif

// Runs the following statement with `bit` as each set bit of `set`, lowest first.
#define FOR_EACH_BIT(bit, set)                                                                     \
    for (uint64_t bit##_rest = (set), bit;                                                         \
         bit##_rest && (bit = __builtin_ctzll(bit##_rest), true); bit##_rest &= bit##_rest - 1)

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
    FILE_PLANES = FILE_BYTES / 4,
    FILE_WAVE = FILE_GENERAL + 2 * WAVE_REGISTER,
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
    UOP_MOVING_SWEEP,            // one that is planned as it issues, in kept plan `immediate`
    UOP_REBASE,     // the base of the changing descriptor register d = a, or the immediate
    UOP_RESIZE,     // its length, likewise
    UOP_RELOAD,     // all of it, from a declared descriptor
    UOP_DESCRIPTOR, // any other instruction that loads, changes or stores a descriptor
    UOP_CHECK,      // a trap or a watch, of b and c
    UOP_PROBE,      // before its instruction: the program's tap number `immediate`
    UOP_TRANSFER,   // with its plan; without one, a vector instruction that may be a transfer
    UOP_JOIN,       // of the slots in `immediate`
    UOP_CONTROL,    // any other
    UOP_KINDS
} UopKind;

typedef enum Form { FORM_REGISTER, FORM_IMMEDIATE, FORMS } Form;

// Micro-operations are numbered: the kinds above, then each opcode in each form.
#define UOP_COMPUTE(opcode, form) (UOP_KINDS + (opcode)*FORMS + (form))

enum { MOST_EXCHANGED = 16, LONGEST_EXCHANGE = 256 }; // elements in a transfer; cycles of sending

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
    // falling through costs the host nothing.
    int32_t acts;   // that place
    int32_t cycles; // for a jump, the change of base
    uint8_t d, a, b, c;
    uint16_t number;
    uint16_t instruction;
    uint8_t phase; // which of its instruction's micro-operations it is, STEP aside
    bool stepped;
    uint8_t kind;      // a UopKind; UOP_KINDS when it computes
    uint8_t splats;    // which operand position is the immediate; or 0
    bool simple : 1;   // it cannot fault: it computes, or moves a pair to or from a fixed address
    bool forks : 1;    // it gives a microthread a plan that flows
    bool inlines : 1;  // it may be a short transfer by the task itself: see pe/inline_transfers.c
    bool bulky : 1;    // it begins an exchange, with a send of which a channel may not hold two
    uint8_t exchanges; // how many of those, if it begins an exchange: see pe/exchanges.c
    uint8_t halves;    // the operand positions whose registers are the high halves of their planes
} Uop;

static inline bool uop_jumps(const Uop *uop) {
    return uop->kind >= UOP_JUMP && uop->kind <= UOP_JUMP_UNLESS;
}

static inline Opcode uop_opcode(const Uop *uop) { return (uop->number - 0U - UOP_KINDS) / FORMS; }

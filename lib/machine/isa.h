// Instructions, as the compiler, the assembler and the simulator all see them.
#pragma once

#include "lib/machine/hardware.h"

#include <stdbool.h>
#include <stdint.h>

typedef enum Opcode {
#define COMPUTE(id, number, ...) OP_##id = (number),
#define CONTROL COMPUTE
#include "lib/machine/isa.def"
    OPCODE_COUNT = 0
#define COMPUTE(...) +1 // NOLINT(bugprone-macro-parentheses)
#define CONTROL COMPUTE
#include "lib/machine/isa.def"
} Opcode;

// What an instruction does. A `switch` that carries effects out has no `default`, so that one which
// it has forgotten fails the build.
#pragma GCC diagnostic error "-Wswitch"

typedef enum Effect {
    EFFECT_COMPUTE,
    EFFECT_NOTHING,
    EFFECT_JUMP,
    EFFECT_CALL,
    EFFECT_SET_EXIT, // of a stepped loop
    EFFECT_JOIN,
    EFFECT_FLIP,
    EFFECT_WATCH,
    EFFECT_CHECK,
    EFFECT_DESCRIPTOR,
    EFFECT_SCHEDULE,
} Effect;

typedef enum DescriptorEffect {
    DSR_LOAD,
    DSR_STORE,
    DSR_REBASE,
    DSR_RESIZE,
    DSR_SET_EXTENT,
    DSR_SET_STRIDE,
} DescriptorEffect;

typedef enum ScheduleEffect {
    SCHEDULE_ACTIVATE,
    SCHEDULE_BLOCK,
    SCHEDULE_UNBLOCK,
    SCHEDULE_YIELD,
    SCHEDULE_FINISH,
    SCHEDULE_MARK_ENDLESS,
} ScheduleEffect;

// What an instruction takes in one operand position.
typedef enum OperandClass {
    CLASS_NONE,
    CLASS_U16,
    CLASS_S16,
    CLASS_F16,
    CLASS_U32,
    CLASS_S32,
    CLASS_F32,
    CLASS_F19,  // an ep
    CLASS_PRED, // a predicate register
    CLASS_DSR,  // a descriptor register itself
    CLASS_QUAD, // four words of memory: a declared descriptor, or what stdwds stored

    // The rest are immediates.
    CLASS_LABEL,   // an instruction's address
    CLASS_MESSAGE, // an index into the object's messages
    CLASS_TASK,
    CLASS_THREADS, // a set of them, as bits
    CLASS_QUEUE,   // an output queue of the fabric
    CLASS_LOOP,    // of a descriptor, counted from the innermost
    CLASS_EVENT,   // see watch.h
    CLASS_NUMBER,
} OperandClass;

// The width of a value in words; 0 for a class that is not a value.
static inline int class_words(OperandClass class) {
    return class >= CLASS_U16 && class <= CLASS_F19 ? 1 + (class >= CLASS_U32) : 0;
}

static inline bool class_is_float(OperandClass class) {
    return class == CLASS_F16 || class == CLASS_F32 || class == CLASS_F19;
}

enum { OPERAND_COUNT = 4 }; // the destination, then the sources

typedef struct OpcodeInfo {
    const char *mnemonic, *meaning;
    OperandClass classes[OPERAND_COUNT];
    uint8_t cycles, lanes;
    bool computes; // a function of its sources, which isa_evaluate can apply
    bool divides;  // faults when its second source is zero
    Effect effect;
    union {
        DescriptorEffect descriptor;
        ScheduleEffect schedule;
    };
} OpcodeInfo;

extern const OpcodeInfo opcode_info[OPCODE_COUNT];

static inline bool opcode_does(Opcode opcode, DescriptorEffect effect) {
    return opcode_info[opcode].effect == EFFECT_DESCRIPTOR &&
           opcode_info[opcode].descriptor == effect;
}

// Whether an immediate in this position is an instruction's address.
static inline bool opcode_takes_label(Opcode opcode, int position) {
    return opcode_info[opcode].classes[position] == CLASS_LABEL ||
           (opcode_info[opcode].effect == EFFECT_JUMP && position == 1);
}

typedef enum OperandKind {
    OPERAND_NONE,
    OPERAND_REGISTER,    // R0..Rf
    OPERAND_PAIR,        // D0..De; `number` is the even register, which holds the low half
    OPERAND_PREDICATE,   // P0..P2
    OPERAND_ACCUMULATOR, // A0..A3, of 32 bits; a 16-bit operand is the low half
    OPERAND_SP,
    OPERAND_IP, // read only: this instruction's address
    OPERAND_JTR,
    OPERAND_IMMEDIATE, // the bits in `value`, zero-extended
    OPERAND_MEMORY,    // [value]
    OPERAND_INDEXED,   // [Rn+value], wrapping at 16 bits
    OPERAND_STACK,     // [SP+value]
    OPERAND_PUSH,      // [--SP], a destination
    OPERAND_POP,       // [SP++], a source
    OPERAND_VECTOR,    // [Txx], through descriptor register `number`, 0..47
    OPERAND_DSR,       // Txx
    OPERAND_KIND_COUNT,
} OperandKind;

typedef struct Operand {
    uint8_t kind, number;
    uint32_t value;
} Operand;

static inline bool operand_is_addressed(Operand operand) {
    return operand.kind >= OPERAND_MEMORY && operand.kind <= OPERAND_POP;
}

// `[routing] [Pn? | !Pn?] mnemonic d = a, b, c;`
typedef struct Instruction {
    uint8_t opcode;
    uint8_t guard; // 0, or 1 + the predicate's number
    bool negated;  // it runs when that predicate is false
    bool routing;  // it may write a routing register; from any other instruction that is a fault
    Operand operands[OPERAND_COUNT];
} Instruction;

static inline bool same_operand(Operand a, Operand b) {
    return a.kind == b.kind && a.number == b.number && a.value == b.value;
}

static inline bool instruction_reads(const Instruction *instruction, Operand operand) {
    for (int i = 1; i < OPERAND_COUNT; i++)
        if (same_operand(instruction->operands[i], operand)) return true;
    return false;
}

static inline bool instruction_is_vector(const Instruction *instruction) {
    for (int i = 0; i < OPERAND_COUNT; i++)
        if (instruction->operands[i].kind == OPERAND_VECTOR) return true;
    return false;
}

// Why no PE can run this instruction, or NULL. `*position` is set to the operand at fault.
const char *instruction_flaw(const Instruction *instruction, int *position);

// Applies a computing instruction to the bits of its sources, exactly as the simulator does.
// Returns false where it would fault.
bool isa_evaluate(Opcode opcode, const uint32_t sources[3], uint32_t *result);

// It takes a message, and may end the run with it: `trap`, or one of the checks.
static inline bool opcode_is_check(Opcode opcode) {
    return opcode_info[opcode].effect == EFFECT_CHECK;
}

// The number that the bits of an integer operand stand for.
static inline int64_t operand_number(OperandClass class, uint32_t bits) {
    if (class == CLASS_S16) return (int16_t)bits;
    return class == CLASS_U16 ? (uint16_t)bits : class == CLASS_S32 ? (int64_t)(int32_t)bits : bits;
}

// The values of b that pass a check, given c: `count` of them from `first`, wrapping at b's width.
typedef struct AllowedRange {
    uint32_t first, count;
} AllowedRange;
AllowedRange isa_allowed_range(Opcode opcode, uint32_t c);

// Whether a check ends the run, given the bits of its last two sources.
bool isa_check_fails(Opcode opcode, uint32_t b, uint32_t c);

// For expanding behaviours: each class's stored bits, the C type that a behaviour sees, and the
// conversions between them. They need lib/machine/numbers.h.
// clang-format off
typedef uint16_t BitsNONE; typedef int      ValueNONE;
typedef uint16_t BitsPRED; typedef int      ValuePRED;
typedef uint16_t BitsU16;  typedef uint16_t ValueU16;
typedef uint16_t BitsS16;  typedef int16_t  ValueS16;
typedef uint16_t BitsF16;  typedef float    ValueF16;
typedef uint32_t BitsU32;  typedef uint32_t ValueU32;
typedef uint32_t BitsS32;  typedef int32_t  ValueS32;
typedef uint32_t BitsF32;  typedef float    ValueF32;
typedef uint32_t BitsF19;  typedef float    ValueF19;
// clang-format on
#define UNPACK_NONE(bits) 0
#define UNPACK_PRED(bits) ((uint16_t)(bits))
#define UNPACK_U16(bits) ((uint16_t)(bits))
#define UNPACK_S16(bits) ((int16_t)(bits))
#define UNPACK_F16(bits) half_to_float(bits)
#define UNPACK_U32(bits) ((uint32_t)(bits))
#define UNPACK_S32(bits) ((int32_t)(bits))
#define UNPACK_F32(bits) bits_float(bits)
#define UNPACK_F19(bits) ep_to_float(bits)
#define PACK_PRED(value) ((uint16_t)(value))
#define PACK_U16(value) ((uint16_t)(value))
#define PACK_S16(value) ((uint16_t)(value))
#define PACK_F16(value) float_to_half(value)
#define PACK_U32(value) ((uint32_t)(value))
#define PACK_S32(value) ((uint32_t)(value))
#define PACK_F32(value) float_bits(value)
#define PACK_F19(value) float_to_ep(value)

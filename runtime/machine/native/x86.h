// The few x86-64 instructions that join stencils together: moves, tests and jumps.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

// clang-format off
typedef int HostRegister;
enum {
    RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R8, R9, R10, R11, R12, R13, R14, R15,
    XMM0, XMM15 = XMM0 + 15, // as wide as the move that names one
};
// clang-format on

enum { FIRST_SPARE_VECTOR = XMM0 + 6 }; // stencils use those before it

typedef enum SpotKind { SPOT_REGISTER, SPOT_MEMORY, SPOT_WORD, SPOT_CONSTANT } SpotKind;

// Where a value is.
typedef struct Spot {
    uint8_t kind, base, index;
    int64_t value; // a constant, or an offset
} Spot;

static inline Spot in_register(HostRegister host) { return (Spot){SPOT_REGISTER, host, 0, 0}; }
static inline Spot in_memory(HostRegister base, int64_t offset) {
    return (Spot){SPOT_MEMORY, base, 0, offset};
}
static inline Spot at_word(HostRegister base, HostRegister index) {
    return (Spot){SPOT_WORD, base, index, 0};
}
static inline Spot constant(int64_t value) { return (Spot){SPOT_CONSTANT, 0, 0, value}; }
static inline Spot address_of(const void *pointer) { return constant((intptr_t)pointer); }

static inline bool is_general(Spot spot) { return spot.kind == SPOT_REGISTER && spot.base < XMM0; }

// Each is opposite to the one that differs from it in bit 0. They compare as the host's do.
typedef enum Condition {
    IF_NOT_BELOW = 3,
    IF_ZERO,
    IF_NOT_ZERO,
    IF_NEGATIVE = 8,
    IF_NOT_NEGATIVE,

    IF_NOT_GREATER = 14,
    IF_GREATER,
    ALWAYS
} Condition;

typedef uint32_t Mark; // a place in the code, which may be jumped to before it is known

typedef struct HostCode {
    GString *bytes;
    GArray *marks; // their offsets
    GArray *jumps; // the offsets of their fields, which hold a Mark until the code is linked
} HostCode;

HostCode x86_begin(void);
void x86_link(HostCode *code);
void x86_clear(HostCode *code);

// Returns the first of `count` new marks.
Mark x86_marks(HostCode *code, uint32_t count);
void x86_place(HostCode *code, Mark mark);
uint32_t x86_offset(const HostCode *code, Mark mark);
void x86_align(HostCode *code);

// Moves 2 to 64 bytes between any two spots, through RCX where the host has no such move. What a
// register holds above them is undefined.
void x86_move(HostCode *code, Spot to, Spot from, int bytes);
void x86_move_if(HostCode *code, Condition condition, HostRegister to, HostRegister from);

// Fills `width` bytes, or 32 if that is more, with copies of a value.
void x86_broadcast(HostCode *code, HostRegister to, int width, Spot from, int bytes);

// Takes 64 bytes from two registers of 64, starting `shift` into the low one. May change XMM5.
void x86_funnel(HostCode *code, HostRegister to, HostRegister low, HostRegister high, int shift);

// to = (from + addend) mod 2^16, with the rest cleared.
void x86_wrapped_sum(HostCode *code, HostRegister to, Spot from, int32_t addend);

void x86_address(HostCode *code, HostRegister to, Spot of);

// Arithmetic in 64 bits.
void x86_add_spot(HostCode *code, HostRegister to, Spot addend);
void x86_subtract(HostCode *code, HostRegister from, HostRegister subtrahend);
void x86_multiply(HostCode *code, HostRegister to, HostRegister from, int32_t factor);
void x86_multiply_by(HostCode *code, HostRegister to, HostRegister factor);
void x86_shift_right(HostCode *code, HostRegister value, int bits);

// Divides the low half of RAX, through RCX. The remainder is left in RDX.
void x86_divide(HostCode *code, uint32_t divisor);

// These set the flags.
void x86_add(HostCode *code, Spot to, int32_t addend);
void x86_compare(HostCode *code, HostRegister left, Spot right, int bytes);
void x86_test(HostCode *code, Spot value, int bytes);
void x86_test_bits(HostCode *code, Spot value, uint32_t bits);

void x86_jump(HostCode *code, Condition condition, Mark mark);
void x86_jump_through(HostCode *code, Spot address);
void x86_call(HostCode *code, const void *function); // through RAX
void x86_push(HostCode *code, HostRegister from);
void x86_pop(HostCode *code, HostRegister to);
void x86_return(HostCode *code);

// After wide moves, or the C code's narrow ones are slow on some hosts.
void x86_end_wide_moves(HostCode *code);

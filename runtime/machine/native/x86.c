#include "runtime/machine/native/x86.h"

// An opcode byte, and what comes before it.
typedef enum Encoding {
    MAP_0F = 1 << 8,
    MAP_0F38 = 2 << 8,
    MAP_0F3A = 3 << 8,
    PREFIX_66 = 1 << 10,
    PREFIX_F3 = 2 << 10,
    BITS_64 = 1 << 12,
    VEX = 1 << 13,
    BITS_256 = 1 << 14,
    BITS_512 = 1 << 15,
    SECOND_SOURCE = 1 << 16, // times a vector register's number

    // The register field of these is the destination or the source, as the name says.
    LOAD = 0x8b,
    LOAD_16 = MAP_0F | 0xb7,
    LOAD_ADDRESS = 0x8d,
    LOAD_IF = MAP_0F | 0x40,
    STORE = 0x89,
    ADD = 0x03,
    SUBTRACT = 0x2b,
    MULTIPLY = MAP_0F | 0xaf,
    MULTIPLY_CONSTANT = 0x69,
    COMPARE = 0x3b,
    TEST = 0x85,
    VECTOR_LOAD = VEX | MAP_0F | 0x10,
    VECTOR_STORE = VEX | MAP_0F | 0x11,
    VECTOR_LOAD_32 = VEX | PREFIX_66 | MAP_0F | 0x6e,
    VECTOR_STORE_32 = VEX | PREFIX_66 | MAP_0F | 0x7e,
    BROADCAST_16 = VEX | PREFIX_66 | MAP_0F38 | 0x79,
    BROADCAST_32 = VEX | PREFIX_66 | MAP_0F38 | 0x58,
    FUNNEL_PAIRS = VEX | PREFIX_66 | MAP_0F3A | BITS_512 | 0x03,
    FUNNEL_IN_QUARTERS = VEX | PREFIX_66 | MAP_0F3A | BITS_512 | 0x0f, // of 16 bytes each

    // That of these extends the opcode.
    ARITHMETIC = 0x81,
    SHIFT = 0xc1,
    TEST_OR_DIVIDE = 0xf7,
    INDIRECT = 0xff,

    // These end in a register's number, or a condition.
    PUSH = 0x50,
    POP = 0x58,
    LOAD_CONSTANT = 0xb8,
    JUMP_IF = 0x80,
} Encoding;

enum {
    FIELD_ADD = 0,
    FIELD_TEST = 0,
    FIELD_CALL = 2,
    FIELD_JUMP = 4,
    FIELD_RIGHT = 5,
    FIELD_DIVIDE = 6
};
enum {
    REX = 0x40,
    ESCAPE = 0x0f,
    LONG_VEX = 0xc4,
    EVEX = 0x62,
    EVEX_512 = 0x48,
    JUMP = 0xe9,
    RETURN = 0xc3,
    NOP = 0x90
};
enum { LOOP_ALIGNMENT = 32, LONGEST_NOP = 4 };

static void put(HostCode *code, uint64_t value, int bytes) {
    for (; bytes--; value >>= 8) g_string_append_c(code->bytes, (char)value);
}

static void put_prefixes(HostCode *code, Encoding encoding, int field, Spot spot) {
    int extensions = (field >> 3 & 1) << 2 | (spot.index >> 3 & 1) << 1 | (spot.base >> 3 & 1);
    int map = encoding >> 8 & 3, prefix = encoding >> 10 & 3, wide = !!(encoding & BITS_64);
    if (encoding & VEX) {
        bool evex = encoding & BITS_512, is_long = encoding & (BITS_256 | BITS_512);
        put(code, evex ? EVEX : LONG_VEX, 1);
        put(code, (~extensions & 7) << 5 | evex << 4 | map, 1);
        put(code, wide << 7 | (15 - encoding / SECOND_SOURCE) << 3 | is_long << 2 | prefix, 1);
        if (evex) put(code, EVEX_512, 1);
        return;
    }
    if (prefix) put(code, 0x66, 1);
    if (wide || extensions) put(code, REX | wide << 3 | extensions, 1);
    if (map) put(code, ESCAPE, 1);
}

static void encode(HostCode *code, Encoding encoding, int field, Spot spot) {
    put_prefixes(code, encoding, field, spot);
    put(code, encoding, 1);
    // AVX-512 would scale a short offset.
    bool is_short = encoding & BITS_512 ? !spot.value : spot.value == (int8_t)spot.value;
    bool indexed = spot.kind == SPOT_WORD;
    int mode = spot.kind == SPOT_REGISTER ? 3 : is_short ? 1 : 2, base = spot.base & 7;
    put(code, mode << 6 | (field & 7) << 3 | (indexed ? RSP : base), 1);
    if (spot.kind == SPOT_REGISTER) return;
    if (indexed || base == RSP)
        put(code, (indexed ? 1 << 6 | (spot.index & 7) << 3 : RSP << 3) | base, 1);
    put(code, spot.value, is_short ? 1 : 4);
}

static void encode_with_register(HostCode *code, Encoding encoding, HostRegister host) {
    put_prefixes(code, encoding, 0, in_register(host));
    put(code, encoding + (host & 7), 1);
}

static Encoding width(int bytes) { return bytes == 2 ? PREFIX_66 : bytes == 8 ? BITS_64 : 0; }

static Encoding vector_width(int bytes) {
    return bytes == 64 ? BITS_512 : bytes == 32 ? BITS_256 : 0;
}

HostCode x86_begin(void) {
    return (HostCode){g_string_sized_new(4096), g_array_new(false, false, sizeof(uint32_t)),
                      g_array_new(false, false, sizeof(uint32_t))};
}

void x86_link(HostCode *code) {
    for (guint i = 0; i < code->jumps->len; i++) {
        uint32_t at = g_array_index(code->jumps, uint32_t, i), field;
        memcpy(&field, code->bytes->str + at, sizeof field);
        field = x86_offset(code, field) - (at + sizeof field);
        memcpy(code->bytes->str + at, &field, sizeof field);
    }
}

void x86_clear(HostCode *code) {
    g_string_free(code->bytes, true);
    g_array_unref(code->marks);
    g_array_unref(code->jumps);
}

Mark x86_marks(HostCode *code, uint32_t count) {
    g_array_set_size(code->marks, code->marks->len + count);
    return code->marks->len - count;
}

void x86_place(HostCode *code, Mark mark) {
    g_array_index(code->marks, uint32_t, mark) = code->bytes->len;
}

uint32_t x86_offset(const HostCode *code, Mark mark) {
    return g_array_index(code->marks, uint32_t, mark);
}

void x86_align(HostCode *code) {
    for (int gap; (gap = -code->bytes->len % LOOP_ALIGNMENT);) {
        put(code, 0x66666666, MIN(gap, LONGEST_NOP) - 1);
        put(code, NOP, 1);
    }
}

static bool is_vector(Spot spot) { return spot.kind == SPOT_REGISTER && spot.base >= XMM0; }

static Encoding vector_move(bool stores, Spot other, int bytes) {
    if (bytes > 8 || is_vector(other))
        return (stores ? VECTOR_STORE : VECTOR_LOAD) | vector_width(bytes);
    return (stores ? VECTOR_STORE_32 : VECTOR_LOAD_32) | (bytes == 8 ? BITS_64 : 0);
}

static void load_general(HostCode *code, HostRegister to, Spot from, int bytes) {
    if (from.kind == SPOT_CONSTANT) {
        encode_with_register(code, LOAD_CONSTANT | (bytes == 8 ? BITS_64 : 0), to);
        put(code, from.value, MAX(bytes, 4));
    } else if (is_vector(from)) {
        encode(code, VECTOR_STORE_32, from.base, in_register(to));
    } else if (bytes == 2) {
        encode(code, is_general(from) ? LOAD : LOAD_16, to, from);
    } else {
        encode(code, LOAD | width(bytes), to, from);
    }
}

void x86_move(HostCode *code, Spot to, Spot from, int bytes) {
    if (to.kind == SPOT_REGISTER && from.kind == SPOT_REGISTER && to.base == from.base) return;
    if (is_general(to)) {
        load_general(code, to.base, from, bytes);
    } else if (is_vector(to) && from.kind != SPOT_CONSTANT &&
               (bytes > 2 || from.kind == SPOT_REGISTER)) {
        encode(code, vector_move(false, from, bytes), to.base, from);
    } else if (is_general(from)) {
        encode(code, STORE | width(bytes), from.base, to);
    } else if (is_vector(from) && bytes > 2) {
        encode(code, vector_move(true, to, bytes), from.base, to);
    } else {
        load_general(code, RCX, from, bytes);
        x86_move(code, to, in_register(RCX), bytes);
    }
}

void x86_move_if(HostCode *code, Condition condition, HostRegister to, HostRegister from) {
    encode(code, LOAD_IF + condition, to, in_register(from));
}

void x86_broadcast(HostCode *code, HostRegister to, int width, Spot from, int bytes) {
    if (from.kind == SPOT_CONSTANT) {
        x86_move(code, in_register(to), from, bytes);
        from = in_register(to);
    }
    encode(code, (bytes == 2 ? BROADCAST_16 : BROADCAST_32) | vector_width(MAX(width, 32)), to,
           from);
}

// Returns the register that holds the result: `spare`, unless it is one of the sources.
static HostRegister funnel_pairs(HostCode *code, HostRegister spare, HostRegister low,
                                 HostRegister high, int shift) {
    if (shift % 64 == 0) return shift ? high : low;
    encode(code, FUNNEL_PAIRS | SECOND_SOURCE * (high - XMM0), spare, in_register(low));
    put(code, shift / 4, 1);
    return spare;
}

void x86_funnel(HostCode *code, HostRegister to, HostRegister low, HostRegister high, int shift) {
    if (shift % 4 == 0) {
        x86_move(code, in_register(to), in_register(funnel_pairs(code, to, low, high, shift)), 64);
        return;
    }
    HostRegister first = funnel_pairs(code, to, low, high, shift & -16);
    HostRegister second = funnel_pairs(code, XMM0 + 5, low, high, (shift & -16) + 16);
    encode(code, FUNNEL_IN_QUARTERS | SECOND_SOURCE * (second - XMM0), to, in_register(first));
    put(code, shift % 16, 1);
}

void x86_wrapped_sum(HostCode *code, HostRegister to, Spot from, int32_t addend) {
    if (addend) {
        if (!is_general(from)) x86_move(code, in_register(to), from, 2);
        encode(code, LOAD_ADDRESS, to, in_memory(is_general(from) ? from.base : to, addend));
        from = in_register(to);
    }
    encode(code, LOAD_16, to, from);
}

void x86_address(HostCode *code, HostRegister to, Spot of) {
    encode(code, LOAD_ADDRESS | BITS_64, to, of);
}

void x86_add_spot(HostCode *code, HostRegister to, Spot addend) {
    encode(code, ADD | BITS_64, to, addend);
}

void x86_subtract(HostCode *code, HostRegister from, HostRegister subtrahend) {
    encode(code, SUBTRACT | BITS_64, from, in_register(subtrahend));
}

void x86_multiply(HostCode *code, HostRegister to, HostRegister from, int32_t factor) {
    encode(code, MULTIPLY_CONSTANT | BITS_64, to, in_register(from));
    put(code, factor, 4);
}

void x86_multiply_by(HostCode *code, HostRegister to, HostRegister factor) {
    encode(code, MULTIPLY | BITS_64, to, in_register(factor));
}

void x86_shift_right(HostCode *code, HostRegister value, int bits) {
    encode(code, SHIFT | BITS_64, FIELD_RIGHT, in_register(value));
    put(code, bits, 1);
}

void x86_divide(HostCode *code, uint32_t divisor) {
    load_general(code, RCX, constant(divisor), 4);
    load_general(code, RDX, constant(0), 4);
    encode(code, TEST_OR_DIVIDE, FIELD_DIVIDE, in_register(RCX));
}

void x86_add(HostCode *code, Spot to, int32_t addend) {
    encode(code, ARITHMETIC | BITS_64, FIELD_ADD, to);
    put(code, addend, 4);
}

void x86_compare(HostCode *code, HostRegister left, Spot right, int bytes) {
    encode(code, COMPARE | width(bytes), left, right);
}

void x86_test(HostCode *code, Spot value, int bytes) {
    if (!is_general(value)) {
        x86_move(code, in_register(RCX), value, bytes);
        value = in_register(RCX);
    }
    encode(code, TEST | width(bytes), value.base, value);
}

void x86_test_bits(HostCode *code, Spot value, uint32_t bits) {
    encode(code, TEST_OR_DIVIDE, FIELD_TEST, value);
    put(code, bits, 4);
}

void x86_jump(HostCode *code, Condition condition, Mark mark) {
    if (condition != ALWAYS) put(code, ESCAPE, 1);
    put(code, condition == ALWAYS ? JUMP : JUMP_IF + condition, 1);
    uint32_t at = code->bytes->len;
    g_array_append_val(code->jumps, at);
    put(code, mark, sizeof mark);
}

void x86_jump_through(HostCode *code, Spot address) { encode(code, INDIRECT, FIELD_JUMP, address); }

void x86_call(HostCode *code, const void *function) {
    x86_move(code, in_register(RAX), address_of(function), 8);
    encode(code, INDIRECT, FIELD_CALL, in_register(RAX));
}

void x86_push(HostCode *code, HostRegister from) { encode_with_register(code, PUSH, from); }
void x86_pop(HostCode *code, HostRegister to) { encode_with_register(code, POP, to); }
void x86_return(HostCode *code) { put(code, RETURN, 1); }
void x86_end_wide_moves(HostCode *code) { put(code, 0x77f8c5, 3); }

// Each computing instruction's behaviour as inline functions: behave_ID on values, and apply_ID
// on their stored bits.
#pragma once

#include "lib/machine/isa.h"
#include "lib/machine/numbers.h"

#define COMPUTE(id, number, mnemonic, D, A, B, C, cycles, lanes, behaviour, meaning)               \
    static inline Value##D behave_##id(Value##A a, Value##B b, Value##C c) {                       \
        (void)b, (void)c;                                                                          \
        return (Value##D)(behaviour);                                                              \
    }                                                                                              \
    static inline Bits##D apply_##id(Bits##A a, Bits##B b, Bits##C c) {                            \
        (void)b, (void)c;                                                                          \
        return PACK_##D(behave_##id(UNPACK_##A(a), UNPACK_##B(b), UNPACK_##C(c)));                 \
    }
#include "lib/machine/isa.def"

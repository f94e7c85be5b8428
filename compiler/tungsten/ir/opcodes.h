// The instructions that the IR has beside the machine's computing ones.
#pragma once

#include "lib/machine/isa.h"

// What an instruction may do, apart from computing on its arguments.
typedef enum Trait {
    TRAIT_READS = 1,       // a word of memory
    TRAIT_ACTS = 2,        // it changes something, and so must stay
    TRAIT_DESCRIBED = 4,   // it uses descriptors
    TRAIT_STEERS = 8,      // it sets the descriptor of an iterator or a stream
    TRAIT_HANDS_OVER = 16, // other code runs because of it
    TRAIT_STALLS = 32,     // it may hold up its thread, without using a queue
    TRAIT_ENDS = 64,       // its block
} Trait;

// X(opcode, name, traits), with the fields that each uses and then its (arguments).
#define IR_OPCODES(X)                                                                              \
    X(CONSTANT, "constant", 0)            /* bits */                                               \
    X(ADDRESS, "address", 0)              /* memory */                                             \
    X(PHI, "phi", 0)                      /* (one for each predecessor); phis open their block */  \
    X(LOAD, "load", READS)                /* memory (index) */                                     \
    X(STORE, "store", ACTS)               /* memory (index, value), and maybe a predicate */       \
    X(TAKE, "take", ACTS | DESCRIBED)     /* channel: its next element */                          \
    X(PUT, "put", ACTS | DESCRIBED)       /* channel, control (value) */                           \
    X(VECTOR, "vector", ACTS | DESCRIBED) /* vector (see VectorArgument) */                        \
    X(REWIND, "rewind", SETS_CURSOR)      /* channel, memory (index): it starts again there */     \
    X(EXTENT, "extent", SETS_CURSOR)      /* channel, level (extent) */                            \
    X(STRIDE, "stride", SETS_CURSOR)      /* channel, level (stride in elements) */                \
    X(DESCRIBE, "describe", ACTS | DESCRIBED) /* channel, memory (index): stores its descriptor */ \
    X(BIND, "bind", SETS_CURSOR)              /* channel, memory (index): loads its descriptor */  \
    X(FLIP, "flip", ACTS | STALLS)            /* channel */                                        \
    X(CALL, "call", ACTS | HANDS_OVER)        /* routine */                                        \
    X(SPAWN, "spawn", ACTS | HANDS_OVER)      /* routine: starts a thread */                       \
    X(JOIN, "join", GIVES_WAY)                /* bits: the threads spawned just before it */       \
    X(YIELD, "yield", GIVES_WAY)              /* in a loop that may be polling */                  \
    X(ENDLESS, "endless", ACTS | STALLS)      /* bits: whether the thread may now wait for ever */ \
    X(TRAP, "trap", ACTS)                     /* message (two 32-bit values, predicate) */         \
    X(CHECK, "check", ACTS)                   /* message, check, words (value); takes no time */   \
    X(WATCH, "watch", ACTS)   /* event, cursor, memory (b, c), as lib/machine/watch.h has them */  \
    X(PROBE, "probe", ACTS)   /* (value), or memory (index): its site says which it is */          \
    X(JUMP, "jump", ENDS)     /* to successor 0 */                                                 \
    X(BRANCH, "branch", ENDS) /* (predicate): to successor 0 if it holds */                        \
    X(RETURN, "return", ENDS)

typedef enum IrOpcode {
    IR_BEFORE_FIRST = OPCODE_COUNT - 1,
#define X(opcode, name, traits) IR_##opcode,
    IR_OPCODES(X) IR_OPCODE_COUNT
#undef X
} IrOpcode;

extern const uint8_t ir_traits[IR_OPCODE_COUNT];

const char *ir_opcode_name(int op);

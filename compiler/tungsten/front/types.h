// Types, with their layout in 16-bit words. Padding is C's, with two words as the largest
// alignment.
#pragma once

#include "lib/base/arena.h"
#include "lib/base/diagnostics.h"
#include "lib/machine/scalar.h"

typedef struct Type Type;

typedef enum TypeKind { TYPE_SCALAR, TYPE_ARRAY, TYPE_RECORD } TypeKind;

typedef struct Member {
    const char *name;
    const Type *type;
    uint32_t offset;
} Member;

struct Type {
    TypeKind kind;
    uint32_t words; // a multiple of the alignment
    uint32_t alignment;
    int depth; // of arrays and records within it
    union {
        ScalarType scalar;
        struct {
            const Type *element;
            uint32_t extent;   // 0 when empty, or when a parameter leaves it to the caller
            const char *label; // of the axis in the map, or NULL
        } array;
        struct {
            const char *tag; // or NULL
            bool is_union;
            int member_count;
            const Member *members;
        } record;
    };
};

// Sizes saturate here, which is far past what fits in memory.
enum { MAX_TYPE_WORDS = 1 << 30 };

// An s16 computes as an xp does.
static inline ScalarType computing_type(ScalarType type) {
    return type == SCALAR_S16 ? SCALAR_XP : type;
}

const Type *type_scalar(ScalarType scalar);
const Type *type_array(Arena *arena, const Type *element, uint32_t extent, const char *label);
// Fills in the offsets of `members`, which the type keeps.
const Type *type_record(Arena *arena, const char *tag, bool is_union, Member *members, int count);

// What is left when all the array dimensions are taken off.
const Type *type_innermost(const Type *type);

// Whether the two have one layout and meaning. Labels do not count, and `s16` is `xp`.
bool type_equal(const Type *first, const Type *second);

// As a message writes it: `sp[4][3]`, `struct body`.
const char *type_name(Arena *arena, const Type *type);

// The scalar types of Tungsten and Yeti.
#pragma once

#include <stdbool.h>

typedef enum ScalarType {
    SCALAR_XP,
    SCALAR_S16,
    SCALAR_U16,
    SCALAR_S32,
    SCALAR_U32,
    SCALAR_U1,
    SCALAR_HP,
    SCALAR_EP,
    SCALAR_SP,
    SCALAR_U64,
    SCALAR_WV,
    SCALAR_TYPE_COUNT,
} ScalarType;

typedef struct ScalarInfo {
    const char *name;
    int words;
    bool is_signed, is_float;
} ScalarInfo;

extern const ScalarInfo scalar_info[SCALAR_TYPE_COUNT];

bool scalar_from_name(const char *name, ScalarType *type);

#include "lib/machine/scalar.h"

#include <string.h>

const ScalarInfo scalar_info[SCALAR_TYPE_COUNT] = {
    [SCALAR_XP] = {"xp", 1, true, false},    [SCALAR_S16] = {"s16", 1, true, false},
    [SCALAR_U16] = {"u16", 1, false, false}, [SCALAR_S32] = {"s32", 2, true, false},
    [SCALAR_U32] = {"u32", 2, false, false}, [SCALAR_U1] = {"u1", 1, false, false},
    [SCALAR_HP] = {"hp", 1, true, true},     [SCALAR_EP] = {"ep", 2, true, true},
    [SCALAR_SP] = {"sp", 2, true, true},     [SCALAR_U64] = {"u64", 4, false, false},
    [SCALAR_WV] = {"wv", 2, false, false},
};

bool scalar_from_name(const char *name, ScalarType *type) {
    for (int i = 0; i < SCALAR_TYPE_COUNT; i++) {
        if (strcmp(name, scalar_info[i].name) != 0) continue;
        *type = i;
        return true;
    }
    return false;
}

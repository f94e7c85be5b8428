#include "runtime/machine/pe/engine.h"

const Engine *engine_for_host(G_GNUC_UNUSED bool portable) {
#ifdef __x86_64__
    // Every processor with these has F16C.
    if (!portable && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
        __builtin_cpu_supports("bmi"))
        return &engine_avx2;
#endif
    return &engine_portable;
}

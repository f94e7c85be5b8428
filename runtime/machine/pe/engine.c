#include "runtime/machine/pe/engine.h"

Simd host_simd(void) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512vl"))
        return SIMD_AVX512;
    // Every processor with these has F16C.
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
        __builtin_cpu_supports("bmi"))
        return SIMD_AVX2;
#endif
    return SIMD_NONE;
}

// Only translated code uses AVX-512.
const Engine *engine_for(G_GNUC_UNUSED Simd simd) {
#ifdef __x86_64__
    if (simd != SIMD_NONE) return &engine_avx2;
#endif
    return &engine_portable;
}

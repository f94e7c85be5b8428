#include "runtime/machine/pe/engine.h"

extern const Engine engine_single, engine_wide, engine_single_avx2, engine_avx2, engine_avx512;

#ifdef __x86_64__
#include <cpuid.h>

// Some compilers' own test does not know this one.
static bool has_f16c(void) {
    unsigned eax, ebx, ecx, edx;
    return __get_cpuid(1, &eax, &ebx, &ecx, &edx) && ecx & bit_F16C;
}
#endif

Simd host_simd(void) {
#ifdef __x86_64__
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
        !__builtin_cpu_supports("bmi") || !__builtin_cpu_supports("bmi2") || !has_f16c())
        return SIMD_NONE;
    return __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
                   __builtin_cpu_supports("avx512vl")
               ? SIMD_AVX512
               : SIMD_AVX2;
#else
    return SIMD_NONE;
#endif
}

const Engine *engine_for(G_GNUC_UNUSED Simd simd, bool wide) {
#ifdef __x86_64__
    if (simd != SIMD_NONE)
        return !wide ? &engine_single_avx2 : simd == SIMD_AVX512 ? &engine_avx512 : &engine_avx2;
#endif
    return wide ? &engine_wide : &engine_single;
}

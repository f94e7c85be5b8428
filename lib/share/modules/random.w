// Random numbers by counter: each is a function of a key and a counter, so there is no state, and
// the order in which PEs draw them does not matter. They are not for cryptography.

import math;

// The odd multiplier carries each bit upwards, and the shift brings the high half back down.
inline function random_stir(u32 bits, u32 multiplier) -> u32 {
    bits = bits * multiplier;
    return bits ^ bits >> 16;
}

inline function random_mix(u32 bits) -> u32 {
    return random_stir(random_stir(bits ^ bits >> 16, 0x9e3779b1), 0x85ebca6b);
}

// The key enters twice, so that one key's numbers are not another's in a different order.
inline function random_bits(u32 key, u32 counter) -> u32 {
    u32 first = random_mix(key + 0x6a09e667);
    return random_mix(random_mix(counter ^ first) + random_mix(first));
}

// In [0, 1), from the low 24 bits.
inline function random_fraction(u32 bits) -> sp { return (sp)(s32)(bits & 0xffffff) / 16777216.0; }

inline function random_uniform(u32 key, u32 counter) -> sp {
    return random_fraction(random_bits(key, counter));
}

// Of mean 0 and variance 1, by Box and Muller's method.
inline function random_normal(u32 key, u32 counter) -> sp {
    sp radius = sqrt(-2.0 * log(1.0 - random_uniform(key, counter)));
    return radius * cospi(2.0 * random_uniform(key ^ 0xbb67ae85, counter));
}

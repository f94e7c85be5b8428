// Radix-2 FFT, in place, with bit reversal. The spectrum is NumPy's, in hundredths.
import math;
xp param LOG = 4;
xp const N = 1 << LOG;
struct complex { sp re, im; };
struct complex z[n=N], twiddle[n=N / 2];

function reversed(u16 v) -> xp {
    u16 r = 0;
    b in [0, LOG) { r = r << 1 | v & 1; v = v >> 1; }
    return r;
}
i in [0, N) { z[i].re = (sp)(i % 7) - 3; z[i].im = (sp)(i % 3); }
k in [0, N / 2) {
    sp angle = -6.283185307179586 * k / N;
    twiddle[k].re = cos(angle);
    twiddle[k].im = sin(angle);
}
i in [0, N) {
    xp j = reversed(i);
    if (i < j) { struct complex t = z[i]; z[i] = z[j]; z[j] = t; }
}
stage in [0, LOG) {
    xp half = 1 << stage, step = N >> (stage + 1);
    group in [0, step) k in [0, half) {
        xp top = 2 * half * group + k, bottom = top + half;
        struct complex w = twiddle[k * step];
        sp re = w.re * z[bottom].re - w.im * z[bottom].im;
        sp im = w.re * z[bottom].im + w.im * z[bottom].re;
        z[bottom].re = z[top].re - re;
        z[bottom].im = z[top].im - im;
        z[top].re += re;
        z[top].im += im;
    }
}
xp re[n=N], im[n=N];
i in [0, N) { re[i] = 100 * z[i].re; im[i] = 100 * z[i].im; }
// expect re = -500 -582 -1761 447 0 789 19 -640 -100 -550 361 1 -200 343 -1819 -608
// expect im = 1500 -95 129 -480 -800 -128 354 642 100 -388 271 -1251 400 210 -354 -110

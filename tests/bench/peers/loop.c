// Repeats one pass over x and y, and leaves y in peer.bin. The benchmark defines the macros.
#include <math.h>
#include <stdio.h>

#define BARRIER __asm__ volatile("" : : "r"(x), "r"(y) : "memory")

static ELEMENT x[LENGTH], y[LENGTH];

int main(void) {
    for (int i = 0; i < LENGTH; i++) x[i] = 1 + i % 11;
    for (long pass = 0; pass < PASSES; pass++) {
        PASS BARRIER;
    }
    FILE *out = fopen("peer.bin", "wb");
    return !out || fwrite(y, sizeof y, 1, out) != 1 || fclose(out);
}

// blur WIDTH HEIGHT STEPS: programs/blur.w as one native loop, from in.bin to peer.bin.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void reflect(float *grid, size_t width, size_t height) {
    size_t pitch = width + 2;
    for (float *row = grid + pitch; row <= grid + height * pitch; row += pitch)
        row[0] = row[1], row[width + 1] = row[width];
    memcpy(grid, grid + pitch, pitch * sizeof *grid);
    memcpy(grid + (height + 1) * pitch, grid + height * pitch, pitch * sizeof *grid);
}

static void blur_row(float *restrict to, const float *restrict from, size_t width, size_t pitch) {
    for (size_t x = 1; x <= width; x++) {
        float level = fmaf(from[x + 1], 0.2F, fmaf(from[x - 1], 0.2F, from[x] * 0.2F));
        to[x] = fmaf(from[x + pitch], 0.2F, fmaf(from[x - pitch], 0.2F, level));
    }
}

int main(int argc, char **argv) {
    FILE *in = fopen("in.bin", "rb"), *out = fopen("peer.bin", "wb");
    if (argc != 4 || !in || !out) return 1;
    size_t width = atoi(argv[1]), height = atoi(argv[2]), steps = atoi(argv[3]), pitch = width + 2;
    size_t size = pitch * (height + 2);
    float *grids = calloc(2 * size, sizeof *grids);
    for (size_t y = 1; y <= height; y++)
        if (fread(grids + y * pitch + 1, sizeof *grids, width, in) != width) return 1;
    for (size_t step = 0; step < steps; step++) {
        float *from = grids + step % 2 * size, *to = grids + (step + 1) % 2 * size;
        reflect(from, width, height);
        for (size_t y = 1; y <= height; y++)
            blur_row(to + y * pitch, from + y * pitch, width, pitch);
    }
    for (size_t y = 1; y <= height; y++)
        fwrite(grids + steps % 2 * size + y * pitch + 1, sizeof *grids, width, out);
    return fclose(out);
}

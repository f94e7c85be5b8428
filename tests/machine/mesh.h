// Random layouts whose right answers are known: streams that wander over a mesh, through every
// kind of router, between threads of every kind.
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct Expectation {
    char *symbol; // an array of u32
    int x, y;
    GArray *values;
} Expectation;

// Writes mesh.paint and its kernels into the current folder. Returns the Expectations.
GArray *write_random_mesh(uint32_t seed);

// Random machines, each made from a seed. No task in them races with a transfer of its own PE.
#pragma once

#include "runtime/machine/machine.h"

// What an array of u32 must hold at the end.
typedef struct Expectation {
    char *symbol;
    int x, y;
    GArray *values;
} Expectation;

// The host listens at the port, and feeds it these, which may be none.
typedef struct HostStream {
    EdgePort port;
    GArray *fed;
} HostStream;

typedef struct Mesh {
    GRand *random;
    int width, height;
    Image *image;
    GArray *expectations, *streams;
    bool finishes; // else it may deadlock, fault, leave wavelets or go on for ever
} Mesh;

// Writes its sources into the current folder. Its image is NULL after errors.
Mesh *mesh_new(uint32_t seed, Diagnostics *diagnostics);
void mesh_free(Mesh *mesh);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Mesh, mesh_free)

// The kinds of mesh, each of which writes layout.paint and its kernels.

// Tungsten, a kernel for each PE: streams whose values are known wander through all kinds of
// router.
void write_streams(Mesh *mesh);
// Tungsten, one kernel for all PEs within a rim: what scientists write.
void write_crowd(Mesh *mesh);
// Tungsten, one kernel for all PEs: sweeps from corner to corner.
void write_systolic(Mesh *mesh);
// Yeti, a kernel for each column: relays of all kinds, from the host to the host.
void write_pipeline(Mesh *mesh);
// Yeti, with one kernel or a few: threads that use every rule of the machine, on routes that Paint
// would not lay. Those routes and the host streams are added to the image.
void write_traffic(Mesh *mesh);
void route_traffic(Mesh *mesh);

// The colors of traffic. On each lane, a PE's sends reach a neighbour by way of the partner color.
enum {
    LANES = 4,              // colors 0, 2, 4 and 6
    FIRST_WILD = 2 * LANES, // these have any kind of route
    WILD_COLORS = 6,
    MESSAGE_COLOR = FIRST_WILD + WILD_COLORS,
};

// For the generators. Both ends of a range are in it. A call's arguments are evaluated in no fixed
// order, so a seed names one mesh only for one C compiler.
static inline int pick(Mesh *mesh, int least, int most) {
    return g_rand_int_range(mesh->random, least, most + 1);
}
static inline bool one_in(Mesh *mesh, int count) { return pick(mesh, 1, count) == 1; }
#define ANY(mesh, ...)                                                                             \
    ((const char *const[]){                                                                        \
        __VA_ARGS__})[pick(mesh, 0, (int)G_N_ELEMENTS(((const char *const[]){__VA_ARGS__})) - 1)]

void save_text(const char *path, const GString *text);

// What surrounds a kernel on trial: its mesh, its routes and its settings. The kernel's own text
// says which, in notes that start with `//!`:
//
//     //! mesh 3 2      It runs on every PE of 3 columns and 2 rows, and not on one alone.
//     //! set N=40000   A parameter's value.
//     //! fill N        This parameter is made as large as memory allows at `opt=0`.
//     //! codeunion     The rest of the text is a second kernel, on the same PEs.
//     //! nests         It is for the loop rewrites: it is optimised, and printed as tuned source.
//     //! checked       If the evaluator finds a race, a subscript out of range or an unwritten
//                       scalar on this line, `check` must find it too.
//
// The evaluator reads what the front end made, so these two notes are what hold that to account:
//
//     //! holds a=-1    The array `a` of one integer ends up with this value.
//     //! refused       The compiler refuses the kernel, and names a line that has this note.
#pragma once

#include "compiler/tungsten/options.h"
#include "lib/base/arena.h"

// A kernel may declare these sockets. `s0` and up lead back to the PE that sends. `east` and
// `south` reach the next PE that way. `west` goes from the last PE of a row to all the others.
enum { LOOPBACKS = 5, MOST_SIDE = 4, MOST_PES = MOST_SIDE * MOST_SIDE };

#define REFUSED_NOTE "//! refused"

typedef struct Holding {
    const char *array;
    int64_t value;
} Holding;

typedef struct Bench {
    Arena *arena;
    int width, height;
    const char *kernel;
    const char *overlay;   // or NULL. Its lines keep the numbers that they had in the whole text
    const char *layout;    // in Paint, for the kernels `k` and `overlay`
    GArray *settings;      // of Setting: the parameters, and then colors for the front end alone
    guint parameter_count; // among those
    int filler;            // the one that fills memory, or -1
    bool is_for_nests;
    guint checked_line;    // or 0
    GArray *holdings;      // of Holding
    GArray *refused_lines; // of guint
} Bench;

Bench *bench_new(const char *text);
void bench_free(Bench *bench);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Bench, bench_free)

// The set of PEs that get what one sends on a socket. They are numbered row by row.
uint32_t bench_receivers(const Bench *bench, const char *socket, int sender);

// Running out of memory without ending the process.
//
// GLib aborts when an allocation fails. So a margin of memory is kept free for its small ones, and
// whatever grows with a mesh or with its data asks here first. If that would eat into the margin,
// the work is abandoned: control jumps, as in Lua, to the thread's latest ON_OUT_OF_MEMORY. What
// was being changed must still be safe to free. With no handler the process aborts.
#pragma once

#include "lib/base/diagnostics.h"

#include <setjmp.h>

// The bytes that may still be asked for: within `ulimit -v` and `-d`, and the machine's memory.
uint64_t headroom(void);
bool headroom_allows_thread(void);

G_GNUC_NORETURN void out_of_memory(void);

// Before allocating `size` bytes. Small requests are added up, so it is cheap to call often.
void headroom_require(uint64_t size);

// As g_new0 and g_array_append_vals, after asking.
#define LARGE_NEW(Type, count)                                                                     \
    (headroom_require(sizeof(Type) * (uint64_t)(count)), g_new0(Type, count))
void large_array_append(GArray *array, const void *elements, size_t count);

// Before a GLib string or array of `size` bytes gains `more`, which may make it double. realloc
// copies a small block, but remaps a large one, which so needs room only for its growth.
static inline void headroom_require_growth(uint64_t size, uint64_t more) {
    enum { REMAPPED = 64 << 20 };
    if ((size ^ (size + more)) > size)
        headroom_require((1ULL << g_bit_storage(size + more)) - (size < REMAPPED ? 0 : size));
}

// Returns false.
bool report_out_of_memory(Diagnostics *diagnostics);

// Each of these two lasts to the end of its block. The statement after the first is run if memory
// runs out, and must leave the block.
#define ON_OUT_OF_MEMORY                                                                           \
    jmp_buf out_of_memory_handler;                                                                 \
    UNWINDING(.handler = &out_of_memory_handler);                                                  \
    if (setjmp(out_of_memory_handler))

// The jump passes over g_autoptr. This frees what a variable then points to, unless that is NULL.
#define FREE_IF_OUT_OF_MEMORY(pointer, function)                                                   \
    UNWINDING(.variable = (void **)&(pointer), .release = (GDestroyNotify)(function))

// A thread has a stack of these.
typedef struct Unwinding {
    struct Unwinding *outer;
    jmp_buf *handler;
    void **variable;
    GDestroyNotify release;
} Unwinding;

Unwinding *unwinding_push(Unwinding *entry);
void unwinding_pop(Unwinding *const *entry);
#define UNWINDING(...)                                                                             \
    G_GNUC_UNUSED __attribute__((cleanup(unwinding_pop))) Unwinding *const G_PASTE(                \
        unwinding_, __LINE__) = unwinding_push(&(Unwinding){__VA_ARGS__})

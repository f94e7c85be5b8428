#include "runtime/machine/state/state.h"

#include <stdbool.h>
#include <sys/mman.h>

enum { FIRST_CHUNK = 256 << 10, HUGE_PAGE = 2 << 20, LARGEST_CHUNK = 64 << 20 };

// A whole gang's lanes may be reached from either end of a plane.
enum { MARGIN = MOST_LANES * sizeof(uint32_t) };

typedef struct Chunk {
    void *start;
    size_t size;
} Chunk;

static char *align_up(char *at, size_t alignment) {
    return at + (-(uintptr_t)at & (alignment - 1));
}

static void add_chunk(Pool *pool, size_t needed) {
    if (!pool->chunks) pool->chunks = g_array_new(false, false, sizeof(Chunk));
    size_t size = pool->chunks->len < 3 ? FIRST_CHUNK << 4 * pool->chunks->len : LARGEST_CHUNK;
    // Other threads may be taking theirs from the same room.
    uint64_t room = headroom();
    size = MAX(MIN(size, room / 16), needed + 2 * MARGIN);
    bool huge = size >= HUGE_PAGE;
    Chunk chunk = {.size = size + (huge ? HUGE_PAGE : 0)};
    if (chunk.size > room) out_of_memory();
    chunk.start =
        mmap(NULL, chunk.size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (chunk.start == MAP_FAILED) out_of_memory();
    g_array_append_val(pool->chunks, chunk);
    pool->free = huge ? align_up(chunk.start, HUGE_PAGE) : chunk.start;
    pool->end = pool->free + size - MARGIN;
#ifdef MADV_HUGEPAGE
    if (huge) madvise(pool->free, size, MADV_HUGEPAGE);
#endif
    pool->free += MARGIN;
}

void *pool_alloc(Pool *pool, size_t size, size_t alignment) {
    if (!pool->chunks || (size_t)(pool->end - pool->free) < size + alignment)
        add_chunk(pool, size + alignment);
    char *block = align_up(pool->free, alignment);
    pool->free = block + size;
    return block;
}

void pool_release(Pool *pool) {
    if (!pool->chunks) return;
    for (guint i = 0; i < pool->chunks->len; i++) {
        Chunk chunk = g_array_index(pool->chunks, Chunk, i);
        munmap(chunk.start, chunk.size);
    }
    g_array_unref(pool->chunks);
}

void *cache_lines_new(size_t size) {
    void *block;
    if (posix_memalign(&block, CACHE_LINE, size) != 0) out_of_memory();
    return memset(block, 0, size);
}

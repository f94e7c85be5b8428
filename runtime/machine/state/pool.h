// Zeroed memory for a shard's gangs, routers and channels, in huge pages once there is much of it.
#pragma once

#include "lib/base/headroom.h"
#include "runtime/machine/code/uop.h"

#include <glib.h>
#include <stdint.h>

typedef struct Pool {
    GArray *chunks;
    char *free, *end;
} Pool;

// Both allocators may leave by out_of_memory. The machine can then only be freed.
void *pool_alloc(Pool *pool, size_t size, size_t alignment);
void pool_release(Pool *pool);

// Zeroed memory outside any pool that starts a cache line, for free().
void *cache_lines_new(size_t size);

#define POOL_NEW(pool, Type) ((Type *)pool_alloc(pool, sizeof(Type), _Alignof(Type)))

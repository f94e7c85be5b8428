// A file that many threads fill in any order, each through a few mapped windows of its own. The
// memory that it takes does not grow with the file.
#pragma once

#include "lib/diagnostics.h"

typedef struct Spool Spool;

// On an empty file that exists; or with no `path`, on a temporary one that has no name. Messages
// call it `name`.
Spool *spool_new(const char *path, const char *name, Diagnostics *diagnostics);
void spool_free(Spool *spool);

// Room for at most a PE's memory, which lasts until the worker's next call. Once the file could not
// grow, NULL.
void *spool_room(Spool *spool, int worker, uint64_t offset, size_t size);

// The rest are for when no worker is busy. This one reports a failure to grow, and else gives the
// file this size.
bool spool_settle(Spool *spool, uint64_t size, Diagnostics *diagnostics);
bool spool_read(const Spool *spool, uint64_t offset, size_t size, void *data,
                Diagnostics *diagnostics);

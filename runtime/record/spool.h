// A file that many threads fill in any order, each through a few mapped windows of its own. The
// memory that it takes does not grow with the number of frames.
#pragma once

#include "lib/base/diagnostics.h"

typedef struct Spool Spool;

// On an empty file that exists; or with no `path`, on a temporary one that has no name. Messages
// call it `name`.
Spool *spool_new(const char *path, const char *name, uint64_t frame_bytes,
                 Diagnostics *diagnostics);
void spool_free(Spool *spool);

int spool_descriptor(const Spool *spool);

// Room for at most a PE's memory, which lasts until the worker's next call. Once the file could not
// grow, NULL.
void *spool_room(Spool *spool, int worker, uint64_t offset, size_t size);

// How many bytes that room has in all, if it was given at `offset`.
uint64_t spool_room_size(const Spool *spool, int worker, uint64_t offset);

// The rest are for when no worker is busy. This one reports a failure to grow, and else gives the
// file this size.
bool spool_settle(Spool *spool, uint64_t size, Diagnostics *diagnostics);
bool spool_read(const Spool *spool, uint64_t offset, size_t size, void *data,
                Diagnostics *diagnostics);

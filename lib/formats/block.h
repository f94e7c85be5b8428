// The unit of an image file: a checksum, then the zstd frame that it covers. zstd's own checksum
// would cover only what the frame unpacks to, and so miss a flipped bit in the frame's header.
// All three functions are thread-safe, and take NULL for the empty block.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

GBytes *block_pack(const void *data, size_t size);

// Whether the checksum holds. Many times cheaper than unpacking.
bool block_is_whole(GBytes *block);

// NULL if the block is damaged, or would unpack to more than `limit` bytes.
GBytes *block_unpack(GBytes *block, size_t limit);

// The one that it was written with; 0 for an empty block.
uint64_t block_checksum(GBytes *block);

// A hash of several things, one after another. It starts as 0.
uint64_t digest_add_bytes(uint64_t digest, const void *data, size_t size);
static inline uint64_t digest_add(uint64_t digest, uint64_t number) {
    return digest_add_bytes(digest, &number, sizeof number);
}

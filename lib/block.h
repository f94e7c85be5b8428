// The unit of an image file: a checksum, then the zstd frame that it covers. zstd's own checksum
// would cover only what the frame unpacks to, and so miss a flipped bit in the frame's header.
// All three functions are thread-safe, and take NULL for the empty block.
#pragma once

#include <glib.h>
#include <stdbool.h>

GBytes *block_pack(const void *data, size_t size);

// Whether the checksum holds. Many times cheaper than unpacking.
bool block_is_whole(GBytes *block);

// NULL if the block is damaged, or would unpack to more than `limit` bytes.
GBytes *block_unpack(GBytes *block, size_t limit);

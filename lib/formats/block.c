#include "lib/formats/block.h"

#include "lib/base/headroom.h"

#include <stdint.h>
#include <string.h>
#include <xxhash.h>
#include <zstd.h>

enum { LEVEL = 1, CHECKSUM_BYTES = sizeof(XXH64_hash_t) };

// A context costs more to make than a row does to pack, so each thread keeps its two.
static void free_packer(void *context) { ZSTD_freeCCtx(context); }
static void free_unpacker(void *context) { ZSTD_freeDCtx(context); }

static ZSTD_CCtx *packer(void) {
    static GPrivate kept = G_PRIVATE_INIT(free_packer);
    if (!g_private_get(&kept)) g_private_set(&kept, ZSTD_createCCtx());
    return g_private_get(&kept);
}

static ZSTD_DCtx *unpacker(void) {
    static GPrivate kept = G_PRIVATE_INIT(free_unpacker);
    if (!g_private_get(&kept)) g_private_set(&kept, ZSTD_createDCtx());
    return g_private_get(&kept);
}

GBytes *block_pack(const void *data, size_t size) {
    if (size == 0) return NULL;
    size_t room = ZSTD_compressBound(size);
    headroom_require(room);
    char *block = g_malloc(CHECKSUM_BYTES + room), *frame = block + CHECKSUM_BYTES;
    size_t length = ZSTD_compressCCtx(packer(), frame, room, data, size, LEVEL);
    if (ZSTD_isError(length)) g_error("cannot compress: %s", ZSTD_getErrorName(length));
    XXH64_hash_t checksum = XXH3_64bits(frame, length);
    memcpy(block, &checksum, CHECKSUM_BYTES);
    length += CHECKSUM_BYTES;
    return g_bytes_new_take(g_realloc(block, length), length);
}

uint64_t block_checksum(GBytes *block) {
    uint64_t checksum = 0;
    if (block && g_bytes_get_size(block) >= CHECKSUM_BYTES)
        memcpy(&checksum, g_bytes_get_data(block, NULL), CHECKSUM_BYTES);
    return checksum;
}

uint64_t digest_add_bytes(uint64_t digest, const void *data, size_t size) {
    return XXH3_64bits_withSeed(data, size, digest);
}

bool block_is_whole(GBytes *block) {
    if (!block) return true;
    size_t length;
    const char *data = g_bytes_get_data(block, &length);
    if (length <= CHECKSUM_BYTES) return false;
    XXH64_hash_t checksum = XXH3_64bits(data + CHECKSUM_BYTES, length - CHECKSUM_BYTES);
    return memcmp(data, &checksum, CHECKSUM_BYTES) == 0;
}

GBytes *block_unpack(GBytes *block, size_t limit) {
    if (!block) return g_bytes_new_static("", 0);
    if (!block_is_whole(block)) return NULL;
    const char *frame = (const char *)g_bytes_get_data(block, NULL) + CHECKSUM_BYTES;
    size_t length = g_bytes_get_size(block) - CHECKSUM_BYTES;
    unsigned long long size = ZSTD_getFrameContentSize(frame, length);
    if (size <= limit) headroom_require(size);
    g_autofree char *data = size <= limit ? g_try_malloc(size) : NULL;
    if (!data || ZSTD_decompressDCtx(unpacker(), data, size, frame, length) != size) return NULL;
    return g_bytes_new_take(g_steal_pointer(&data), size);
}

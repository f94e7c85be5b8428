#include "runtime/machine/schedule/border.h"

#include "runtime/machine/fabric/wiring.h"

typedef enum News { NEWS_WAVELETS, NEWS_FREED, NEWS_WHOLE } News;

// It is followed by `slots` Slots, from the offset `first` on.
typedef struct __attribute__((packed, aligned(4))) Letter {
    Path path;
    uint32_t news, first, slots, count;
} Letter;

static ChannelEnd *remote_end(Channel *channel) {
    return channel->remote_writer ? &channel->writer : &channel->reader;
}

void border_attach(Shard *shard, Channel *channel, const Path *path) {
    Border *border = POOL_NEW(&shard->pool, Border);
    *border = (Border){.channel = channel, .path = *path};
    *remote_end(channel) = (ChannelEnd){.waits = BORDER_ACTOR, .border = border};
    if (channel->remote_writer) return;
    g_hash_table_insert(shard->borders, channel_key_bits(path->key), channel);
    // Even an empty channel makes the router that reads it, which a core shows.
    channel_notify(shard, &channel->reader);
}

static Letter letter_for(const Border *border) {
    const Channel *channel = border->channel;
    if (border->restored)
        return (Letter){border->path, NEWS_WHOLE, channel->head, channel->capacity, channel->count};
    bool frees = channel->remote_writer;
    uint32_t slots = frees ? border->known - channel->count : channel->count - border->known;
    Ring end = frees ? ring_front(channel) : ring_back(channel);
    uint32_t first = ring_skip(end, channel->capacity - slots).offset;
    return (Letter){border->path, frees ? NEWS_FREED : NEWS_WAVELETS, first, slots, 0};
}

Time borders_post(Shard *shard, GByteArray **boxes) {
    Time earliest = NEVER;
    for (Border *border = shard->changed_borders; border; border = border->next) {
        Channel *channel = border->channel;
        Letter letter = letter_for(border);
        uint32_t row = channel->remote_writer ? border->path.from_y : border->path.key.y;
        GByteArray *box = boxes[shard->machine->shard_of_row[row]];
        size_t size = sizeof letter + letter.slots * sizeof(Slot);
        g_byte_array_set_size(box, box->len + size);
        Letter *written = memcpy(box->data + box->len - size, &letter, sizeof letter);
        Slot *slots = (Slot *)(written + 1);
        Ring ring = {channel, letter.first};
        for (uint32_t k = 0; k < letter.slots; k++) slots[k] = *ring_step(&ring);
        if (letter.slots) earliest = MIN(earliest, slots->stamp & ~STAMP_KIND);
        border->known = channel->count;
        border->restored = false;
        remote_end(channel)->waits = BORDER_ACTOR;
    }
    shard->changed_borders = NULL;
    return earliest;
}

void borders_deliver(Shard *shard, const uint8_t *mail, size_t size) {
    for (const uint8_t *end = mail + size; mail < end;) {
        const Letter *letter = (const Letter *)mail;
        const Slot *slots = (const Slot *)(letter + 1);
        Path path = letter->path;
        Channel *channel = channel_open(shard, &path);
        Ring ring = {channel, letter->first};
        for (uint32_t k = 0; k < letter->slots; k++) *ring_step(&ring) = slots[k];
        if (letter->news == NEWS_WHOLE)
            channel_arrange(channel, letter->first, letter->count);
        else
            (letter->news == NEWS_FREED ? ring_read : ring_wrote)(shard, ring, letter->slots);
        remote_end(channel)->border->known = channel->count;
        mail = (const uint8_t *)(slots + letter->slots);
    }
}

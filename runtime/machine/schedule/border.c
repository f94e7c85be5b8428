#include "runtime/machine/schedule/border.h"

#include "runtime/machine/fabric/router.h"

typedef enum News { NEWS_PATH, NEWS_WAVELETS, NEWS_TAKEN } News;

// It is followed by the path; or by a stamp for each of `count` slots, and for wavelets their data.
typedef struct Letter {
    uint32_t id;
    uint16_t news, count;
} Letter;

enum { PATH_ROOM = (sizeof(Path) + 3) & -4, BORDERS_AT_ONCE = 64 };

// Returns where the rest goes.
static uint32_t *start_letter(GByteArray *box, Letter letter, size_t size) {
    guint at = box->len;
    g_byte_array_set_size(box, at + sizeof letter + size);
    return (uint32_t *)((Letter *)memcpy(box->data + at, &letter, sizeof letter) + 1);
}

static Time post_wavelets(Border *border, GByteArray *box) {
    const Channel *channel = border->channel;
    const Slots slots = channel->slots;
    const Ring ring = *slots.ring;
    if (!border->introduced)
        memcpy(start_letter(box, (Letter){border->id, NEWS_PATH, 0}, PATH_ROOM), &channel->path,
               sizeof(Path));
    border->introduced = true;
    uint16_t count = ring.count - border->known;
    uint32_t *words =
        start_letter(box, (Letter){border->id, NEWS_WAVELETS, count}, count * sizeof(uint32_t[2]));
    for (uint32_t i = 0; i < count; i++)
        memcpy(words + 2 * i, slot_stamp(slots, ring_index(ring, ring.count - count + i)),
               sizeof(uint32_t[2]));
    border->known = ring.count;
    return words[0] & ~STAMP_KIND;
}

static Time post_takings(Border *border, GByteArray *box) {
    Slots slots = border->channel->slots;
    Ring ring = *slots.ring;
    uint16_t count = border->known - ring.count;
    uint32_t *words =
        start_letter(box, (Letter){border->id, NEWS_TAKEN, count}, count * sizeof(Time));
    for (uint32_t i = 0; i < count; i++)
        words[i] = *slot_stamp(slots, ring_index(ring, ring.capacity - count + i));
    border->known = ring.count;
    return words[0] + border->channel->path.credit;
}

// Lists those of the next borders that have news. It has no branch that the host could guess
// wrongly.
static int find_news(GArray *borders, guint from, bool thrifty, Border *found[BORDERS_AT_ONCE]) {
    int count = 0;
    Border *all = (Border *)borders->data;
    for (Border *border = all + from, *end = all + MIN(from + BORDERS_AT_ONCE, borders->len);
         border != end; border++) {
        found[count] = border;
        count +=
            (border->ring->count != border->known) & (border->known >= thrifty * border->ample);
    }
    return count;
}

Time borders_post(Shard *shard, GByteArray **boxes, bool thrifty) {
    Time earliest = NEVER;
    Border *found[BORDERS_AT_ONCE];
    for (guint from = 0; from < shard->exports->len; from += BORDERS_AT_ONCE)
        for (int i = 0, count = find_news(shard->exports, from, false, found); i < count; i++)
            earliest = sooner(earliest, post_wavelets(found[i], boxes[found[i]->other]));
    thrifty &= earliest != NEVER;
    for (guint from = 0; from < shard->imports->len; from += BORDERS_AT_ONCE)
        for (int i = 0, count = find_news(shard->imports, from, thrifty, found); i < count; i++)
            earliest = sooner(earliest, post_takings(found[i], boxes[found[i]->other]));
    return earliest;
}

static guint *import_place(Shard *shard, int from, uint32_t id) {
    while (shard->import_places->len <= (guint)from)
        g_ptr_array_add(shard->import_places, g_array_new(false, false, sizeof(guint)));
    GArray *places = shard->import_places->pdata[from];
    if (places->len <= id) g_array_set_size(places, id + 1);
    return &g_array_index(places, guint, id);
}

// Each returns the end of the letter.
static const uint32_t *deliver_path(Shard *shard, int from, Letter letter, const uint32_t *words) {
    Path path;
    memcpy(&path, words, sizeof path);
    *import_place(shard, from, letter.id) = shard->imports->len;
    Channel *channel = wire_reader(shard, &path, NULL);
    Border border = {channel, channel->slots.ring, letter.id, from, .ample = path.capacity / 3 + 1};
    g_array_append_val(shard->imports, border);
    return words + PATH_ROOM / sizeof *words;
}

static const uint32_t *deliver_wavelets(Shard *shard, int from, Letter letter,
                                        const uint32_t *words) {
    Border *border = &g_array_index(shard->imports, Border, *import_place(shard, from, letter.id));
    border->known += letter.count;
    Slots slots = border->channel->slots;
    const Ring ring = *slots.ring;
    for (uint32_t i = 0; i < letter.count; i++) {
        uint32_t index = ring_index(ring, ring.count + i);
        *slot_stamp(slots, index) = words[2 * i];
        *slot_data(slots, index) = words[2 * i + 1];
    }
    ring_add(slots.ring, letter.count * RING_COUNT);
    if (!ring.count)
        channel_wake_reader(shard, border->channel, 0, MAX(words[0] & ~STAMP_KIND, shard->safe));
    return words + 2 * letter.count;
}

static const uint32_t *deliver_takings(Shard *shard, Letter letter, const uint32_t *words) {
    Border *border = &g_array_index(shard->exports, Border, letter.id);
    const Channel *channel = border->channel;
    border->known -= letter.count;
    const Slots slots = channel->slots;
    const Ring ring = *slots.ring;
    for (uint32_t i = 0; i < letter.count; i++) *slot_stamp(slots, ring_index(ring, i)) = words[i];
    ring_add(slots.ring, ring_taking(ring, letter.count));
    if (ring_is_full(ring) || writer_wants_room(channel->writer))
        channel_wake_writers(shard, channel, 1, *words + channel->path.credit);
    return words + letter.count;
}

void borders_deliver(Shard *shard, int from, const GByteArray *box) {
    const uint32_t *words = (const uint32_t *)box->data;
    while (box->len && words < (const uint32_t *)(box->data + box->len)) {
        Letter letter = *(const Letter *)words;
        words += sizeof letter / sizeof *words;
        words = letter.news == NEWS_PATH       ? deliver_path(shard, from, letter, words)
                : letter.news == NEWS_WAVELETS ? deliver_wavelets(shard, from, letter, words)
                                               : deliver_takings(shard, letter, words);
    }
}

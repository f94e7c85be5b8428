// A depth-first search, with the largest piece first. It remembers the states that failed, as sets
// of gaps, so pieces and gaps that are alike are not tried in every order.
#include "lib/machine/packing.h"

#include <glib.h>

enum { MOST_STEPS = 1 << 22 };

typedef struct Gap {
    uint32_t first, room;
    bool has_even, has_odd_size; // among its pieces
} Gap;

typedef struct PackingSearch {
    GArray *gaps;
    GPtrArray *order; // the pieces. Until they are laid out, an `address` is a gap's number
    GHashTable *failed;
    int64_t steps;
} PackingSearch;

static uint32_t size_of(const MemoryPiece *piece) {
    return piece->words + (piece->even && piece->words % 2);
}

static int larger_first(gconstpointer first, gconstpointer second) {
    return (int)size_of(*(MemoryPiece *const *)second) - (int)size_of(*(MemoryPiece *const *)first);
}

// A gap that starts at an odd address loses that word, unless a piece of odd size opens it.
static bool needs_padding(const Gap *gap) {
    return gap->first % 2 && gap->has_even && !gap->has_odd_size;
}

static uint64_t scramble(uint64_t bits) {
    bits = (bits + 1) * 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 32) * 0xd6e8feb86659fd93;
    return bits ^ bits >> 32;
}

static bool search_from(PackingSearch *search, guint next, uint32_t words_left) {
    Gap *gaps = (Gap *)search->gaps->data;
    guint count = search->gaps->len;
    uint32_t smallest = size_of(search->order->pdata[search->order->len - 1]), usable = 0;
    uint64_t state = scramble(~(uint64_t)next);
    bool padded = true;
    for (const Gap *gap = gaps; gap < gaps + count; gap++) {
        usable += gap->room >= smallest ? gap->room : 0;
        padded &= gap->room || !needs_padding(gap);
        state +=
            scramble(gap->room << 3 | gap->first % 2 << 2 | gap->has_even << 1 | gap->has_odd_size);
    }
    if (!padded || next == search->order->len) return padded;
    search->steps += count;
    if (usable < words_left || !g_hash_table_add(search->failed, GSIZE_TO_POINTER(state)))
        return false;
    MemoryPiece *piece = search->order->pdata[next];
    uint32_t size = size_of(piece);
    for (piece->address = 0; piece->address < count; piece->address++) {
        Gap *gap = &gaps[piece->address], before = *gap;
        if (gap->room < size) continue;
        *gap = (Gap){gap->first, gap->room - size, gap->has_even || piece->even,
                     gap->has_odd_size || size % 2};
        if (search_from(search, next + 1, words_left - size)) return true;
        *gap = before;
        if (search->steps > MOST_STEPS) break;
    }
    return false;
}

// Within a gap: a piece that makes its start even, then those that need that, then the rest.
static void lay_out(const PackingSearch *search) {
    enum { OPENER, EVEN, REST };
    g_autofree bool *laid = g_new0(bool, search->order->len);
    for (int turn = OPENER; turn <= REST; turn++) {
        for (guint i = 0; i < search->order->len; i++) {
            MemoryPiece *piece = search->order->pdata[i];
            if (laid[i]) continue;
            Gap *gap = &g_array_index(search->gaps, Gap, piece->address);
            laid[i] =
                turn == OPENER ? gap->first % 2 && size_of(piece) % 2 : turn == REST || piece->even;
            if (!laid[i]) continue;
            piece->address = gap->first + (piece->even && gap->first % 2);
            gap->first = piece->address + size_of(piece);
        }
    }
}

bool pack_pieces(MemoryPiece *pieces, uint32_t count, const bool taken[MEMORY_WORDS]) {
    g_autoptr(GArray) gaps = g_array_new(false, false, sizeof(Gap));
    for (uint32_t at = 0; at < MEMORY_WORDS; at++) {
        if (taken[at]) continue;
        if (!at || taken[at - 1]) g_array_append_vals(gaps, &(Gap){.first = at}, 1);
        g_array_index(gaps, Gap, gaps->len - 1).room++;
    }
    g_autoptr(GPtrArray) order = g_ptr_array_new();
    uint64_t total = 0;
    for (MemoryPiece *piece = pieces; piece < pieces + count; piece++) {
        piece->address = 0;
        total += size_of(piece);
        if (piece->words) g_ptr_array_add(order, piece);
    }
    if (!total || total > MEMORY_WORDS) return !total;
    g_ptr_array_sort(order, larger_first);
    g_autoptr(GHashTable) failed = g_hash_table_new(NULL, NULL);
    PackingSearch search = {gaps, order, failed, 0};
    if (!search_from(&search, 0, total)) return false;
    lay_out(&search);
    return true;
}

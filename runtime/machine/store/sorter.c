#include "runtime/machine/store/sorter.h"

#include "runtime/machine/schedule/team.h"

typedef struct Forwarded {
    uint32_t y;
    Held wavelet;
} Forwarded;

struct Sorter {
    Machine *machine;
    GArray **rows;      // of Held; NULL while empty
    GArray **forwarded; // from each of this process's shards, for the rows of others
};

static GArray *row_of(Sorter *sorter, uint32_t y) {
    if (!sorter->rows[y]) sorter->rows[y] = g_array_new(false, false, sizeof(Held));
    return sorter->rows[y];
}

Sorter *sorter_new(Machine *machine) {
    Sorter *sorter = g_new(Sorter, 1);
    *sorter = (Sorter){machine, g_new0(GArray *, machine->layout->height),
                       g_new(GArray *, machine->local_count)};
    for (int i = 0; i < machine->local_count; i++)
        sorter->forwarded[i] = g_array_new(false, false, sizeof(Forwarded));
    return sorter;
}

void sorter_free(Sorter *sorter) {
    for (uint32_t y = 0; y < sorter->machine->layout->height; y++)
        g_clear_pointer(&sorter->rows[y], g_array_unref);
    for (int i = 0; i < sorter->machine->local_count; i++) g_array_unref(sorter->forwarded[i]);
    g_free(sorter->rows);
    g_free(sorter->forwarded);
    g_free(sorter);
}

void sorter_add(Sorter *sorter, const Shard *from, uint32_t y, Held wavelet) {
    if (shard_owns(from, y))
        large_array_append(row_of(sorter, y), &wavelet, 1);
    else
        large_array_append(sorter->forwarded[from - sorter->machine->shards],
                           &(Forwarded){y, wavelet}, 1);
}

void sorter_deliver(Sorter *sorter) {
    ranks_pool(sorter->machine, sorter->forwarded[0]);
    for (int i = 0; i < sorter->machine->local_count; i++)
        for (guint k = 0; k < sorter->forwarded[i]->len; k++) {
            const Forwarded *item = &g_array_index(sorter->forwarded[i], Forwarded, k);
            if (shard_of_row(sorter->machine, item->y))
                large_array_append(row_of(sorter, item->y), &item->wavelet, 1);
        }
}

static uint64_t rank_of(const Held *wavelet) {
    ChannelKey key = wavelet->buffer;
    return (uint64_t)key.x << 40 | (uint64_t)key.y << 24 | key.end << 16 | key.number << 8 |
           (UINT8_MAX - wavelet->stage);
}

static int compare_wavelets(const void *a, const void *b) {
    return (rank_of(a) > rank_of(b)) - (rank_of(a) < rank_of(b));
}

// The sort is stable, and each buffer's wavelets came from one shard, in order.
GArray *sorter_take(Sorter *sorter, uint32_t y) {
    g_array_sort(row_of(sorter, y), compare_wavelets);
    return g_steal_pointer(&sorter->rows[y]);
}

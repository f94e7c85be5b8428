#include "runtime/machine/schedule/agenda.h"

static uint32_t empty_bucket(Agenda *agenda, int index) {
    uint32_t count = agenda->buckets[index].count;
    agenda->buckets[index].count = 0;
    agenda->filled &= ~((uint64_t)1 << index);
    return count;
}

const Appointment *agenda_advance(Agenda *agenda, Time time, uint32_t *count) {
    if (time != agenda->now) {
        // The buckets below this one are empty, and those above it keep their meaning.
        int index = 64 - __builtin_clzll(time ^ agenda->now);
        const Appointment *entries = agenda->buckets[index].entries;
        agenda->now = time;
        for (uint32_t i = 0, moved = empty_bucket(agenda, index); i < moved; i++)
            agenda_add(agenda, entries[i].time, entries[i].tile);
    }
    *count = empty_bucket(agenda, 0);
    return agenda->buckets[0].entries;
}

void agenda_release(Agenda *agenda) {
    for (size_t i = 0; i < G_N_ELEMENTS(agenda->buckets); i++) g_free(agenda->buckets[i].entries);
}

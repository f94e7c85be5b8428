#include "runtime/machine/schedule/agenda.h"

void bucket_grow(Bucket *bucket) {
    bucket->room = 2 * bucket->room + 16;
    bucket->entries = g_renew(Appointment, bucket->entries, bucket->room);
}

static int far_index(const Agenda *agenda, Time time) {
    return 63 - __builtin_clzll(time ^ agenda->now);
}

void agenda_add_far(Agenda *agenda, Appointment appointment) {
    int index = far_index(agenda, appointment.time);
    Time *earliest = &agenda->far_earliest[index];
    *earliest = agenda->far[index].count ? MIN(*earliest, appointment.time) : appointment.time;
    agenda->far_filled |= (uint64_t)1 << index;
    bucket_add(&agenda->far[index], appointment);
}

static const Appointment *take(Bucket *buckets, uint64_t *filled, int index, uint32_t *count) {
    *count = buckets[index].count;
    buckets[index].count = 0;
    *filled &= ~((uint64_t)1 << index);
    return buckets[index].entries;
}

const Appointment *agenda_advance(Agenda *agenda, Time time, uint32_t *count) {
    const Appointment *moved = NULL;
    *count = 0;
    // The buckets below this one are empty, and those above it keep their meaning.
    if ((time ^ agenda->now) >= AGENDA_BUCKETS)
        moved = take(agenda->far, &agenda->far_filled, far_index(agenda, time), count);
    agenda->now = time;
    for (uint32_t i = 0; i < *count; i++) agenda_add(agenda, moved[i]);
    return take(agenda->near, &agenda->near_filled, (int)(time % AGENDA_BUCKETS), count);
}

void agenda_release(Agenda *agenda) {
    for (int i = 0; i < AGENDA_BUCKETS; i++) {
        g_free(agenda->near[i].entries);
        g_free(agenda->far[i].entries);
    }
}

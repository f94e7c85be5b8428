// Actors by the time at which they are due: a radix heap, since time only moves forward.
#pragma once

#include <glib.h>
#include <stdint.h>

typedef uint64_t Time; // in cycles
#define NEVER ((Time)1 << 61)

typedef struct Tile Tile;

// A set of a tile's actors: threads by slot, then lanes by color.
typedef uint64_t Actors;

typedef struct Appointment {
    Time time;
    Tile *tile;
    Actors actors;
} Appointment;

typedef struct Bucket {
    Appointment *entries;
    uint32_t count, room;
} Bucket;

enum { AGENDA_BUCKETS = 64 };

// Each cycle in the present block of 64 has a near bucket. Far bucket b holds the times whose
// highest difference from `now` is bit b.
typedef struct Agenda {
    Time now;
    uint64_t near_filled, far_filled;
    Bucket near[AGENDA_BUCKETS], far[AGENDA_BUCKETS];
    Time far_earliest[AGENDA_BUCKETS];
} Agenda;

void bucket_grow(Bucket *bucket);
void agenda_add_far(Agenda *agenda, Appointment appointment);

static inline void bucket_add(Bucket *bucket, Appointment appointment) {
    if (G_UNLIKELY(bucket->count == bucket->room)) bucket_grow(bucket);
    bucket->entries[bucket->count++] = appointment;
}

// Its time is not before the agenda's present.
static inline void agenda_add(Agenda *agenda, Appointment appointment) {
    if (G_UNLIKELY((appointment.time ^ agenda->now) >= AGENDA_BUCKETS)) {
        agenda_add_far(agenda, appointment);
        return;
    }
    agenda->near_filled |= (uint64_t)1 << appointment.time % AGENDA_BUCKETS;
    bucket_add(&agenda->near[appointment.time % AGENDA_BUCKETS], appointment);
}

static inline Time agenda_earliest(const Agenda *agenda) {
    if (agenda->near_filled)
        return agenda->now - agenda->now % AGENDA_BUCKETS + __builtin_ctzll(agenda->near_filled);
    return agenda->far_filled ? agenda->far_earliest[__builtin_ctzll(agenda->far_filled)] : NEVER;
}

// Moves to `time`, which is not after the earliest entry, and removes the entries that are due.
// They can be read until the next addition.
const Appointment *agenda_advance(Agenda *agenda, Time time, uint32_t *count);
void agenda_release(Agenda *agenda);

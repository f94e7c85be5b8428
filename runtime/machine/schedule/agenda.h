// Tiles by the time at which they are due: a radix heap, since time only moves forward.
#pragma once

#include <glib.h>
#include <stdint.h>

typedef uint64_t Time; // in cycles
#define NEVER ((Time)1 << 61)

typedef struct Tile Tile;

typedef struct Appointment {
    Time time;
    Tile *tile;
} Appointment;

typedef struct Bucket {
    Appointment *entries;
    uint32_t count, room;
    Time earliest;
} Bucket;

// Bucket b holds the times whose highest difference from `now` is bit b - 1; bucket 0, `now`.
typedef struct Agenda {
    Time now;
    uint64_t filled;
    Bucket buckets[64];
} Agenda;

// `time` is not before the agenda's present.
static inline void agenda_add(Agenda *agenda, Time time, Tile *tile) {
    int index = time == agenda->now ? 0 : 64 - __builtin_clzll(time ^ agenda->now);
    Bucket *bucket = &agenda->buckets[index];
    if (bucket->count == bucket->room) {
        bucket->room = 2 * bucket->room + 16;
        bucket->entries = g_renew(Appointment, bucket->entries, bucket->room);
    }
    bucket->earliest = bucket->count ? MIN(bucket->earliest, time) : time;
    bucket->entries[bucket->count++] = (Appointment){time, tile};
    agenda->filled |= (uint64_t)1 << index;
}

static inline Time agenda_earliest(const Agenda *agenda) {
    return agenda->filled ? agenda->buckets[__builtin_ctzll(agenda->filled)].earliest : NEVER;
}

// Moves to `time`, which is not after the earliest entry, and removes the entries that are due.
// They can be read until the next addition.
const Appointment *agenda_advance(Agenda *agenda, Time time, uint32_t *count);
void agenda_release(Agenda *agenda);

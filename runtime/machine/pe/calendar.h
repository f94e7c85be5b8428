// The calendars of a gang's ramps, a vector of lanes at a time.
#pragma once

#include "runtime/machine/pe/flow.h"
#include "runtime/machine/pe/lanes.h"

// The bookings that some lanes have to go round, and the ramps that they book themselves.
typedef struct Diary {
    const struct Booking *bookings[RAMPS * MOST_BOOKINGS];
    int count;
    unsigned books;
} Diary;

// False if a calendar that is to be booked has no room for a batch.
INLINE bool diary_open(Diary *diary, Gang *gang, Lanes lanes, unsigned ramps, unsigned books) {
    diary->count = 0;
    diary->books = books;
    for (int ramp = 0; ramp < RAMPS; ramp++) {
        Calendar *calendar = gang->calendars[ramp];
        if (G_UNLIKELY(books >> ramp & 1 && !calendar))
            calendar = gang->calendars[ramp] = POOL_NEW(&gang->shard->pool, Calendar);
        if (!(ramps >> ramp & 1) || !calendar) continue;
        if (G_UNLIKELY(books >> ramp & 1 && calendar->count + LARGEST_BATCH > MOST_BOOKINGS) &&
            !calendar_weed(gang, calendar))
            return false;
        for (int i = 0; i < calendar->count; i++) {
            diary->bookings[diary->count] = &calendar->bookings[i];
            diary->count += (calendar->bookings[i].lanes & lanes) != 0;
        }
    }
    return true;
}

// Puts `cycle` off past the booking, if it lies inside. Returns where the booking starts.
INLINE Vector go_round(const Gang *gang, const struct Booking *booking, size_t at, Vector *cycle) {
    Vector from =
        choose(booking->lanes >> at & EVERY_BIT, load(booking->planes + at), splat(NEVER));
    Vector until = load(booking->planes + gang->width + at);
    *cycle = choose(less(*cycle, from), *cycle, greater_of(*cycle, until));
    return from;
}

// The first cycle from `cycle` on that is not booked. `barrier` becomes the next that is.
INLINE Vector first_free(const Gang *gang, const Diary *diary, size_t at, Bits bits, Vector cycle,
                         Vector *barrier) {
    // A booking that has been passed over may then be in the way.
    for (Bits again = 1; again; again = bits & ~less(cycle, *barrier)) {
        *barrier = splat(NEVER);
        for (int i = 0; i < diary->count; i++) {
            Vector from = go_round(gang, diary->bookings[i], at, &cycle);
            *barrier = choose(less(cycle, from), lesser_of(*barrier, from), *barrier);
        }
    }
    return cycle;
}

// A booking on the ramp for these lanes, whose planes the caller fills.
INLINE struct Booking *book(Gang *gang, int ramp, Lanes lanes) {
    Calendar *calendar = gang->calendars[ramp];
    struct Booking *booking = calendar->bookings;
    while (booking->lanes & lanes) booking++;
    if (G_UNLIKELY(!booking->planes)) booking->planes = gang_planes(gang, 2);
    calendar->count = MAX(calendar->count, booking - calendar->bookings + 1);
    booking->lanes |= lanes;
    return booking;
}

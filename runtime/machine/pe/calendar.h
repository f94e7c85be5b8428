// The calendars of a gang's ramps.
#pragma once

#include "runtime/machine/pe/flow.h"
#include "runtime/machine/pe/lanes.h"

#define FOR_EACH_RAMP(ramp, ramps)                                                                 \
    _Pragma("GCC unroll 2") for (int ramp = 0; ramp < RAMPS; ramp++) if ((ramps) >> ramp & 1)

// The first cycle from `cycle` on that is in no booking. `barrier` becomes the next that is.
INLINE Plane go_round(const Calendar *calendars, unsigned ramps, Lanes lanes, Plane cycle,
                      Plane *barrier) {
    size_t at = origin_of(lanes);
    int bookings = 0;
    FOR_EACH_RAMP (ramp, ramps) bookings += calendars[ramp].count;
    // A booking that has been passed over may be in the way once a later one has been gone round.
    do {
        *barrier = splat(NEVER);
        FOR_EACH_RAMP (ramp, ramps) {
            const Calendar *calendar = &calendars[ramp];
            for (int i = 0; i < calendar->count; i++) {
                const Booking *booking = &calendar->bookings[i];
                Plane from = load(booking->from + at);
                if (G_UNLIKELY(lanes & ~booking->lanes))
                    from = choose(mask_of(booking->lanes & lanes), from, splat(NEVER));
                Mask ahead = less(cycle, from);
                cycle = choose(ahead, cycle, greater_of(cycle, load(booking->until + at)));
                *barrier = choose(both(ahead, less(from, *barrier)), from, *barrier);
            }
        }
    } while (bookings > 1 && any(but_not(mask_of(lanes), less(cycle, *barrier))));
    return cycle;
}

INLINE Plane first_free(const Gang *gang, unsigned ramps, Lanes lanes, Plane cycle,
                        Plane *barrier) {
    FOR_EACH_RAMP (ramp, ramps)
        cycle = greater_of(cycle, load(gang->calendars[ramp].floor + origin_of(lanes)));
    return go_round(gang->calendars, ramps, lanes, cycle, barrier);
}

// Takes the ramps for a stretch. No younger transfer has a use for the cycles before `past`.
INLINE void book(Gang *gang, unsigned ramps, Lanes lanes, Plane past, Plane from, Plane until) {
    size_t at = origin_of(lanes);
    Mask mask = mask_of(lanes);
    FOR_EACH_RAMP (ramp, ramps) {
        Calendar *calendar = &gang->calendars[ramp];
        if (!any(both(mask, less(greater_of(load(calendar->floor + at), past), from)))) {
            store(calendar->floor + at, mask, until);
            continue;
        }
        Booking *booking = calendar->bookings;
        while (booking->lanes & lanes) booking++;
        calendar->count = MAX(calendar->count, booking + 1 - calendar->bookings);
        booking->lanes |= lanes;
        store(booking->from + at, mask, from);
        store(booking->until + at, mask, until);
    }
}

// Before each booking, so that it need not stop to make room.
INLINE void calendars_prepare(Gang *gang, unsigned ramps) {
    FOR_EACH_RAMP (ramp, ramps)
        if (G_UNLIKELY(gang->calendars[ramp].count == gang->calendars[ramp].made))
            add_booking(gang, &gang->calendars[ramp]);
}

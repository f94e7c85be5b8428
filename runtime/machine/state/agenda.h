// What is due on each strip of a shard's tiles, and when: a timing wheel, with a heap for later
// times. A cycle's entries come out in order of place, each once, however often it was booked.
#pragma once

#include "runtime/machine/code/uop.h"

#include <glib.h>

// Cycles since the machine's epoch. A run is cut into legs, so that a time fits in 30 bits.
typedef uint32_t Time;
enum { LEG_START = 256, LEG_END = 1 << 29, NEVER = (1 << 30) - 1 };

// MIN and MAX would work their arguments out twice.
static inline Time sooner(Time a, Time b) { return MIN(a, b); }
static inline Time later(Time a, Time b) { return MAX(a, b); }

// A set of the tiles of one strip. Those are consecutive, row by row.
typedef uint64_t Tiles;
enum { STRIP_TILES = 64 };
static inline Tiles tile_bit(uint32_t tile) { return (Tiles)1 << tile % STRIP_TILES; }

enum { BUNDLE_COLORS = 8, BUNDLES = COLOR_COUNT / BUNDLE_COLORS };

// A color is a duty too: to look at its channels, and step its bundle. See state/strip.h.
typedef enum Duty {
    DUTY_BUNDLE = COLOR_COUNT,
    DUTY_SINKS = DUTY_BUNDLE + BUNDLES,
    DUTY_FORKS,
    DUTY_PE
} Duty;
static inline Duty bundle_duty(int color) { return DUTY_BUNDLE + color / BUNDLE_COLORS; }

typedef struct Duties {
    Tiles pes;
    uint32_t others; // a set of Duty
} Duties;

typedef struct Appointment {
    Time time;
    uint32_t tile;
    Duty duty;
} Appointment;

enum { WHEEL_CYCLES = 32 };

typedef struct Agenda {
    Time now;
    uint32_t cycles; // of the wheel, that have duties
    uint32_t strip_count, summary_words;
    uint64_t (*summary)[WHEEL_CYCLES]; // for each 64 strips, those that have
    Duties (*duties)[WHEEL_CYCLES];    // for each strip
    GArray *distant;                   // a heap of Appointment
} Agenda;

void agenda_init(Agenda *agenda, size_t tiles);
void agenda_release(Agenda *agenda);

void agenda_book_later(Agenda *agenda, Appointment appointment);

// A time that is past means the present, and NEVER books nothing.
INLINE void agenda_book(Agenda *agenda, uint32_t tile, Duty duty, Time time) {
    if (G_UNLIKELY(time - agenda->now >= WHEEL_CYCLES)) {
        if (time != NEVER) agenda_book_later(agenda, (Appointment){time, tile, duty});
        return;
    }
    size_t cycle = time % WHEEL_CYCLES, strip = tile / STRIP_TILES;
    Duties *duties = &agenda->duties[strip][cycle];
    agenda->cycles |= 1U << cycle;
    agenda->summary[strip / 64][cycle] |= (uint64_t)1 << strip % 64;
    if (duty == DUTY_PE)
        duties->pes |= tile_bit(tile);
    else
        duties->others |= 1U << duty;
}

// Nothing is due before this.
Time agenda_earliest(const Agenda *agenda);

// Moves to `time`, which is not after the earliest.
void agenda_advance(Agenda *agenda, Time time);

// Runs the following statement with `strip` as each that has duties at a time in the wheel.
#define FOR_EACH_DUE(strip, agenda, time)                                                          \
    for (uint32_t word = 0, strip; word < (agenda)->summary_words; word++)                         \
        FOR_EACH_BIT (bit, *agenda_summary(agenda, time, word))                                    \
            if (strip = 64 * word + bit, true)

static inline uint64_t *agenda_summary(const Agenda *agenda, Time time, uint32_t word) {
    return &agenda->summary[word][time % WHEEL_CYCLES];
}

static inline Duties *agenda_duties(const Agenda *agenda, Time time, uint32_t strip) {
    return &agenda->duties[strip][time % WHEEL_CYCLES];
}

// The caller unmarks the cycle, before it takes them all.
static inline Duties agenda_take(Agenda *agenda, Time time, uint32_t strip) {
    Duties *duties = agenda_duties(agenda, time, strip), taken = *duties;
    *duties = (Duties){0};
    *agenda_summary(agenda, time, strip / 64) &= ~((uint64_t)1 << strip % 64);
    return taken;
}

// Takes out every appointment.
GArray *agenda_clear(Agenda *agenda);

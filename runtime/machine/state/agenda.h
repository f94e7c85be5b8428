// What is due on each tile of a shard, and when: a timing wheel, with a heap for later times.
// A cycle's entries come out in order of place, each once, however often it was booked.
#pragma once

#include "runtime/machine/code/uop.h"

#include <glib.h>

// Cycles since the machine's epoch. A run is cut into legs, so that a time fits in 30 bits.
typedef uint32_t Time;
enum { LEG_START = 256, LEG_END = 1 << 29, NEVER = (1 << 30) - 1 };

// What is due on a tile: a bit for each color of its router, and this one for its PE.
typedef uint32_t Duties;
enum { DUTY_PE = 1 << 30 };

enum { WHEEL_CYCLES = 32, STRIP_TILES = 16 };

// Of a strip of consecutive tiles.
typedef struct Wheel {
    uint16_t tiles[WHEEL_CYCLES]; // that have duties
    Duties duties[WHEEL_CYCLES][STRIP_TILES];
} Wheel;

typedef struct Appointment {
    Time time;
    uint32_t tile;
    Duties duties;
} Appointment;

typedef struct Agenda {
    Time now;
    uint32_t cycles;   // of the wheel, that have duties
    uint64_t *summary; // for each 64 strips and each cycle, those strips that have
    Wheel *strips;
    uint32_t strip_count;
    GArray *later; // a heap of Appointment
} Agenda;

void agenda_init(Agenda *agenda, size_t tiles);
void agenda_release(Agenda *agenda);

void agenda_book_later(Agenda *agenda, Appointment appointment);

// A time that is past means the present, and NEVER books nothing.
INLINE void agenda_book(Agenda *agenda, uint32_t tile, Duties duties, Time time) {
    if (G_UNLIKELY(time - agenda->now >= WHEEL_CYCLES)) {
        if (time != NEVER) agenda_book_later(agenda, (Appointment){time, tile, duties});
        return;
    }
    size_t cycle = time % WHEEL_CYCLES, strip = tile / STRIP_TILES;
    agenda->cycles |= 1U << cycle;
    agenda->summary[strip / 64 * WHEEL_CYCLES + cycle] |= (uint64_t)1 << strip % 64;
    agenda->strips[strip].tiles[cycle] |= 1U << tile % STRIP_TILES;
    agenda->strips[strip].duties[cycle][tile % STRIP_TILES] |= duties;
}

// Nothing is due before this.
Time agenda_earliest(const Agenda *agenda);

// Moves to `time`, which is not after the earliest.
void agenda_advance(Agenda *agenda, Time time);

typedef void Attend(void *context, uint32_t tile, Duties duties);

// Takes out the duties of a time that is in the wheel.
INLINE void agenda_take(Agenda *agenda, Time time, Attend *attend, void *context) {
    size_t cycle = time % WHEEL_CYCLES;
    if (!(agenda->cycles >> cycle & 1)) return;
    agenda->cycles &= ~(1U << cycle);
    for (uint32_t base = 0; base < agenda->strip_count; base += 64) {
        uint64_t *summary = &agenda->summary[(size_t)base / 64 * WHEEL_CYCLES + cycle];
        uint64_t strips = *summary;
        *summary = 0;
        FOR_EACH_BIT (strip, strips) {
            Wheel *wheel = &agenda->strips[base + strip];
            uint32_t tiles = wheel->tiles[cycle];
            wheel->tiles[cycle] = 0;
            FOR_EACH_BIT (tile, tiles) {
                Duties duties = wheel->duties[cycle][tile];
                wheel->duties[cycle][tile] = 0;
                attend(context, (base + strip) * STRIP_TILES + tile, duties);
            }
        }
    }
}

// Takes out every appointment. Their times are not kept.
GArray *agenda_clear(Agenda *agenda);

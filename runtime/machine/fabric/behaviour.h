// What can be known in advance about the routers of one tile type. Each color is fixed, and is then
// folded into channels or forked; or it is stepped, in order of time.
#pragma once

#include "runtime/machine/state/router.h"

typedef struct Behaviour {
    uint32_t stepped; // a set of colors
    uint8_t presumed; // the links that a fixed color shares, and is presumed to find free
    struct Fold {
        uint8_t folds, color, port;
    } folds[COLOR_COUNT][PORT_COUNT]; // what becomes of all that arrives in each buffer
} Behaviour;

// Sets machine->behaviours. Returns whether they presume that any link is free.
bool find_behaviours(Machine *machine);

static inline const Behaviour *behaviour_at(const Machine *machine, uint32_t x, uint32_t y) {
    return &machine->behaviours[layout_at(machine->layout, x, y) - machine->layout->types];
}

// Whose first rules take from a buffer: bit 0 for its own color, and bit 1 for the partner.
unsigned takers(const TileType *type, int color, Port port);

// Those that may leave by one of the links, with the partners that they swap with.
uint32_t colors_using(const TileType *type, unsigned links);

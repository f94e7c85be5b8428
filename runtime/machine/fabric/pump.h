// A pump copies data wavelets from one channel into some others. It is all that a router does with
// a color between changes, so a lane primes one with what it did last, and leaves the rest to it.
// Channels wake a pump directly, and it runs without a visit to its tile.
#pragma once

#include "runtime/machine/state.h"

// The first cache line is enough for two outputs.
struct Pump {
    Pump *next;    // in the shard's list
    Channel *in;   // NULL until it is primed, and after any change
    Time clock;    // the earliest cycle for its next wavelet
    Time *twin;    // another clock that keeps step with that one, or the same
    Time limit;    // its tile has to be asked about wavelets that leave from then on
    uint32_t left; // and about those after this many
    uint8_t count; // of outputs
    uint8_t links; // the ports among them on which it takes turns with other colors
    bool listed;
    uint8_t color;
    Channel *outs[PORT_COUNT];
    Tile *tile;
} __attribute__((aligned(CACHE_LINE)));

// Why a pump stopped, unless it is the cycle in which its next wavelet can leave.
#define PUMP_ASLEEP NEVER       // a channel will wake it
#define PUMP_AT_END (NEVER + 1) // or anything greater: the next wavelet is not one for a pump

// Moves the wavelets that can leave in [from, limit), and returns why it stopped.
Time pump_run(Shard *shard, Pump *pump, Time from, Time limit);

// Runs the pumps that have been woken, and those that they wake.
void run_woken_pumps(Shard *shard);

static inline void pump_wake(Shard *shard, Pump *pump) {
    if (pump->listed) return;
    pump->listed = true;
    pump->next = shard->woken_pumps;
    shard->woken_pumps = pump;
}

// A pump copies data wavelets from one channel into some others. It is all that a router does with
// a color between changes, so a lane primes one with what it did last, and leaves the rest to it.
// Channels wake a pump directly, and it runs without a visit to its tile.
#pragma once

#include "runtime/machine/state.h"

// One that is asleep has PUMP_WOKEN plus the number of channels that are still in its way.
enum { PUMP_IDLE, PUMP_WOKEN, PUMP_ASLEEP };

// The first cache line is enough for two outputs.
struct Pump {
    Pump *next;  // among the shard's woken ones
    Channel *in; // NULL until it is primed, and after any change
    Time clock;  // the earliest cycle for its next wavelet
    Time *twin;  // another clock that keeps step with that one, or the same
    Router *router;
    uint32_t left; // the wavelet after this many is an ordered step for its lane
    bool awaited;  // another input waits for those to pass
    uint8_t state;
    uint8_t count; // of outputs
    uint8_t links; // the ports among them on which it takes turns with other colors
    Channel *outs[PORT_COUNT];
    Tile *tile;
    uint8_t color;
} __attribute__((aligned(CACHE_LINE)));

// Its outputs are set apart from this.
static inline void pump_prime(Pump *pump, Channel *in, Time *twin, unsigned links) {
    pump->in = in;
    pump->twin = twin;
    pump->links = links;
    if (pump->state >= PUMP_ASLEEP) pump->state = PUMP_IDLE;
}

// Whether it is sure to go on by itself.
static inline bool pump_is_busy(const Pump *pump) { return pump->in && pump->state != PUMP_IDLE; }

bool pump_run_idle(Shard *shard, Pump *pump);

// During a visit to its tile: moves what the pump can. Returns false if the next wavelet is its
// lane's to move; else the pump or the lane will be woken.
static inline bool pump_run(Shard *shard, Pump *pump) {
    return pump_is_busy(pump) || (pump->in && pump_run_idle(shard, pump));
}

// Runs the pumps that have been woken, and those that they wake.
void run_woken_pumps(Shard *shard);

// A channel is no longer in its way. It wakes if that was the last, or if the others do not matter.
static inline void pump_release(Shard *shard, Pump *pump, bool regardless) {
    if (pump->state < PUMP_ASLEEP) return;
    pump->state = regardless ? PUMP_WOKEN : pump->state - 1;
    if (pump->state != PUMP_WOKEN) return;
    pump->next = shard->woken_pumps;
    shard->woken_pumps = pump;
}

// A PE's address space beyond its kernel's data: the rest of memory, and the mapped registers.
#pragma once

#include "runtime/machine/pe/thread.h"

// Made when one of them is first written.
struct Registers {
    Time counter_since;
    uint64_t counter, latched; // the count at `counter_since`, and at the last read of its low word
    uint16_t counter_control, float_control;
    uint16_t *plain; // from MAPPED_FIRST, for those that only store; NULL until one is written
};

Registers *tile_registers(Shard *shard, Tile *tile);
uint16_t *tile_plain_registers(Shard *shard, Tile *tile);

// For the host: a read with no effect, and a write of those words that differ.
uint16_t mapped_peek(const Tile *tile, uint16_t address, Time now);
void mapped_preset(Shard *shard, Tile *tile, uint16_t address, uint32_t count,
                   const uint16_t *words, Time now);

// Gives the PE all of its memory, which moves it.
void memory_grow(Shard *shard, Tile *tile);

// Where the words [low, high) are stored, or NULL if they must be reached one at a time.
char *memory_span(Shard *shard, Tile *tile, int64_t low, int64_t high, bool writes);

// One value at any address, now. False after a fault.
bool memory_load(const Act *act, uint16_t address, int words, uint32_t *value);
bool memory_store(const Act *act, uint16_t address, int words, uint32_t value);

// A load or a store that missed the kernel's data.
Result memory_access(const Act *act, const Uop *uop);

// Makes the host round as the PE's float control says; 0 is to nearest.
void set_host_rounding(int mode);

// One PE's address space, a word at a time: its memory, and the mapped registers.
#pragma once

#include "runtime/machine/state/gang.h"

Registers *lane_registers(Gang *gang, int lane);
uint16_t *lane_plain_registers(Gang *gang, int lane);
void set_float_control(Seat seat, uint16_t value);

// For the host: a read with no effect, and a write of those registers that differ.
uint16_t mapped_peek(Seat seat, uint16_t address, Time now);
void mapped_preset(Seat seat, uint16_t address, uint32_t count, const uint16_t *words, Time now);
void memory_read(Seat seat, uint32_t address, uint32_t count, uint16_t *words, Time now);
void memory_write(Seat seat, uint32_t address, uint32_t count, const uint16_t *words, Time now);

// Sets the mapped registers that the kernel initialises.
void preset_mapped_symbols(Gang *gang);

// A thread in the act of carrying out an instruction.
typedef struct Act {
    Seat seat;
    int slot;
    uint32_t instruction;
    Time now;
} Act;

#define DIVISION_BY_ZERO "integer division by zero"

// Says why the thread has to stop, and returns false.
bool act_fault(const Act *act, const char *format, ...) G_GNUC_PRINTF(2, 3);

// One value at any address. False after a fault.
bool memory_load(const Act *act, uint16_t address, int words, uint32_t *value);
bool memory_store(const Act *act, uint16_t address, int words, uint32_t value);

void set_host_rounding(Shard *shard, int mode);

// Makes the host round as the PE's float control says.
static inline void round_as(const Gang *gang, int lane) {
    if (G_UNLIKELY(gang->rounding[0] | gang->rounding[1] | gang->shard->rounding))
        set_host_rounding(gang->shard, lane_rounding(gang, lane));
}

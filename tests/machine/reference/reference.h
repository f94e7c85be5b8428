// The reference simulator: the machine's rules, stated in code. It visits every router and PE in
// every cycle, and shares nothing with runtime/machine, which the tests hold equal to it.
#pragma once

#include "lib/formats/image.h"

typedef struct Reference Reference;

typedef struct ReferenceOutcome {
    bool idle;    // it was seen, before the cap, that nothing can ever act again
    bool faulted; // some thread has
    uint64_t cycles;
} ReferenceOutcome;

// The image must outlive it. Returns NULL for a core, or an image that is damaged.
Reference *reference_new(const Image *image, Diagnostics *diagnostics);
void reference_free(Reference *machine);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Reference, reference_free)

// The host acts at `cycle`, before the machine does: nothing has acted then or since. It feeds a
// port that faces out of the fabric, or writes to the memory of a PE that has a kernel.
void reference_feed(Reference *machine, uint64_t cycle, uint32_t x, uint32_t y, Port port,
                    int color, const uint32_t *wavelets, size_t count);
void reference_write(Reference *machine, uint32_t x, uint32_t y, uint32_t address, uint32_t count,
                     const uint16_t *words);

// Runs, or runs on, until it is idle. Nothing acts at or after cycle `cap`, counted from reset.
ReferenceOutcome reference_run(Reference *machine, uint64_t cap);

// Words of a PE that has a kernel; all in memory, or all among the mapped registers.
void reference_read(const Reference *machine, uint32_t x, uint32_t y, uint32_t address,
                    uint32_t count, uint16_t *words);

// The cycles for which the elements that a PE has moved were kept waiting.
uint64_t reference_waits(const Reference *machine, uint32_t x, uint32_t y);

// A new array of the data wavelets (uint32_t) that have left the fabric by this port.
GArray *reference_collect(const Reference *machine, uint32_t x, uint32_t y, Port port, int color);

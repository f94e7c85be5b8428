// The memories of a mesh, a row at a time: in an image, or in a live machine.
#pragma once

#include "lib/formats/image.h"

typedef struct Machine Machine;

typedef struct Store {
    Image *image;
    Machine *machine;
    bool concurrent; // threads may each have a row open

    void *(*open_row)(const struct Store *store, uint32_t y, Diagnostics *diagnostics);
    // Both need a PE that has a kernel.
    void (*read)(void *row, MemoryRun run, uint16_t *words);
    void (*write)(void *row, MemoryRun run, const uint16_t *words);
    void (*close_row)(void *row);
} Store;

// Among the mapped registers, an image knows only what was written there before the run.
Store image_store(Image *image);
Store machine_store(Image *image, Machine *machine);

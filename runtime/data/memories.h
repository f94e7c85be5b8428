// The memories of a mesh, a row at a time: in an image, or in a live machine.
#pragma once

#include "lib/formats/image.h"

typedef struct Machine Machine;

typedef struct Memories {
    Image *image;
    Machine *machine;
    bool concurrent; // threads may each have a row open

    void *(*open_row)(const struct Memories *memories, uint32_t y, Diagnostics *diagnostics);
    // Both need a PE that has a kernel.
    void (*read)(void *row, MemoryRun run, uint16_t *words);
    void (*write)(void *row, MemoryRun run, const uint16_t *words);
    void (*close_row)(void *row);
} Memories;

// Among the mapped registers, an image knows only what was written there before the run.
Memories image_memories(Image *image);
Memories machine_memories(Image *image, Machine *machine);

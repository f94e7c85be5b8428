#include "runtime/data/memories.h"
#include "runtime/machine/machine.h"

typedef struct MachineRow {
    Machine *machine;
    uint32_t y;
} MachineRow;

static void *open_row(const Memories *memories, uint32_t y,
                      G_GNUC_UNUSED Diagnostics *diagnostics) {
    return g_memdup2(&(MachineRow){memories->machine, y}, sizeof(MachineRow));
}

static void read_words(void *opened, MemoryRun run, uint16_t *words) {
    const MachineRow *row = opened;
    machine_read(row->machine, run.x, row->y, run.address, run.count, words);
}

static void write_words(void *opened, MemoryRun run, const uint16_t *words) {
    const MachineRow *row = opened;
    machine_write(row->machine, run.x, row->y, run.address, run.count, words);
}

Memories machine_memories(Image *image, Machine *machine) {
    return (Memories){image, machine, false, open_row, read_words, write_words, g_free};
}

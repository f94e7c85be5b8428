#include "runtime/image/store.h"
#include "runtime/machine/machine.h"

typedef struct OpenRow {
    Machine *machine;
    uint32_t y;
} OpenRow;

static void *open_row(const Store *store, uint32_t y, G_GNUC_UNUSED Diagnostics *diagnostics) {
    return g_memdup2(&(OpenRow){store->machine, y}, sizeof(OpenRow));
}

static void read_words(void *opened, MemoryRun run, uint16_t *words) {
    const OpenRow *row = opened;
    machine_read(row->machine, run.x, row->y, run.address, run.count, words);
}

static void write_words(void *opened, MemoryRun run, const uint16_t *words) {
    const OpenRow *row = opened;
    machine_write(row->machine, run.x, row->y, run.address, run.count, words);
}

Store machine_store(Image *image, Machine *machine) {
    return (Store){image, machine, false, open_row, read_words, write_words, g_free};
}

#include "tests/oracle/toolchain.h"

#include "compiler/paint/paint.h"

#include <unistd.h>

static const char *const files[] = {"k.paint", "k.w", "overlay.w"};

void write_bench(const Bench *bench, const char *folder) {
    const char *texts[] = {bench->layout, bench->kernel, bench->overlay};
    for (size_t i = 0; i < G_N_ELEMENTS(files) && texts[i]; i++) {
        g_autofree char *path = g_build_filename(folder, files[i], NULL);
        if (!g_file_set_contents_full(path, texts[i], -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL))
            g_error("cannot write %s", path);
    }
}

void remove_bench(const char *folder) {
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        g_autofree char *path = g_build_filename(folder, files[i], NULL);
        unlink(path);
    }
}

Image *build_bench(const Bench *bench, const char *folder, Way way, Diagnostics *diagnostics) {
    g_autofree char *path = g_build_filename(folder, files[0], NULL);
    PaintOptions options = {.settings = (const char *const *)bench->parameters->pdata,
                            .library_paths = (const char *[]){folder, NULL},
                            .compiler_words = (const char *[]){"verify", way.word, NULL},
                            .threads = 1};
    return paint_image(path, &options, diagnostics);
}

Machine *load_bench(const Image *image, Way way, Diagnostics *diagnostics) {
    MachineOptions options = {.timing = way.exact_timing ? TIMING_EXACT : TIMING_FAST,
                              .threads = 1};
    return machine_new(image, &options, diagnostics);
}

uint16_t *read_symbol(Machine *machine, const Image *image, int pe, const char *name) {
    uint32_t x = pe % image->layout.width, y = pe / image->layout.width;
    const Object *object = image_kernel(image, layout_at(&image->layout, x, y)->kernel)->object;
    for (const Symbol *symbol = object->symbols; symbol < object->symbols + object->symbol_count;
         symbol++) {
        if (symbol->local || !g_str_equal(symbol->name, name)) continue;
        uint16_t *words = g_new(uint16_t, symbol->words);
        machine_read(machine, x, y, symbol->address, symbol->words, words);
        return words;
    }
    return NULL;
}

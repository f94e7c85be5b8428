#include "tests/oracle/toolchain.h"

#include "compiler/paint/paint.h"

#include <unistd.h>

static const char *const files[] = {"k.paint", "k.w", "overlay.w", "k.c", "k.so"};

void write_bench(const Bench *bench, const char *folder) {
    const char *texts[] = {bench->layout, bench->kernel, bench->overlay};
    for (size_t i = 0; i < G_N_ELEMENTS(texts) && texts[i]; i++) {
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

Image *build_bench(const Bench *bench, const char *folder, const char *word,
                   Diagnostics *diagnostics) {
    g_autofree char *path = g_build_filename(folder, files[0], NULL);
    g_auto(GStrv) settings = g_new0(char *, bench->parameter_count + 1);
    for (guint i = 0; i < bench->parameter_count; i++) {
        const Setting *setting = &g_array_index(bench->settings, Setting, i);
        settings[i] = g_strconcat(setting->name, "=", setting->value, NULL);
    }
    PaintOptions options = {.settings = (const char *const *)settings,
                            .library_paths = (const char *[]){folder, NULL},
                            .compiler_words = (const char *[]){"verify", word, NULL},
                            .threads = 1};
    return paint_image(path, &options, diagnostics);
}

static void set_filler(Bench *bench, int value) {
    g_array_index(bench->settings, Setting, bench->filler).value =
        arena_printf(bench->arena, "%d", value);
}

void fill_bench(Bench *bench, const char *folder) {
    int fits = 1, too_large = MEMORY_WORDS;
    while (too_large - fits > 1) {
        int middle = (fits + too_large) / 2;
        set_filler(bench, middle);
        g_autoptr(Diagnostics) diagnostics = diagnostics_new();
        g_autoptr(Image) image = build_bench(bench, folder, "opt=0", diagnostics);
        *(image ? &fits : &too_large) = middle;
    }
    set_filler(bench, fits);
}

const Symbol *find_exported(const Image *image, const char *name) {
    const Object *object = image_kernel(image, 0)->object;
    for (const Symbol *symbol = object->symbols; symbol < object->symbols + object->symbol_count;
         symbol++)
        if (!symbol->local && g_str_equal(symbol->name, name)) return symbol;
    return NULL;
}

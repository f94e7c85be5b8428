// Any layout is refused with an error, or gives an image that loads and side files.
#include "compiler/paint/outputs/outputs.h"

#include <stdlib.h>
#include <unistd.h>

static void put_file(const char *path, const void *data, gssize size) {
    g_assert(g_file_set_contents_full(path, data, size, G_FILE_SET_CONTENTS_NONE, 0666, NULL));
}

static void remove_folder(void) {
    g_autofree char *folder = g_get_current_dir();
    unlink("k.w");
    unlink("t.paint");
    unlink("t.img");
    rmdir(folder);
}

static void try_writers(Painting *painting) {
    Diagnostics *diagnostics = painting->diagnostics;
    g_assert(image_save(painting->image, "t.img", NULL, NULL, diagnostics));
    g_autoptr(Image) loaded = image_load("t.img", diagnostics);
    if (!loaded) g_error("%s", diagnostics->text->str);
    OutputWriter *writers[] = {write_note, write_entry_map, write_region_dump, write_drawing};
    FILE *nowhere = fopen("/dev/null", "w");
    for (size_t i = 0; i < G_N_ELEMENTS(writers); i++) g_assert(writers[i](nowhere, painting));
    fclose(nowhere);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    // Paths stay inside the scratch folder.
    if (memmem(data, size, "\"/", 2) || memmem(data, size, "..", 2)) return -1;
    g_autofree char *home = g_get_current_dir();
    g_autofree char *folder = g_dir_make_tmp("fuzz-XXXXXX", NULL);
    g_assert(chdir(folder) == 0);
    put_file("k.w", "xp param N = 1;\nxp socket s;\nxp v[n=N];\ns[] <- v[0];\n", -1);
    put_file("t.paint", data, (gssize)size);

    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    PaintOptions options = {.threads = 1};
    g_autoptr(Painting) painting = painting_new(&options, diagnostics);
    bool painted = painting_run(painting, "t.paint");
    g_assert(painted == !diagnostics->errors);
    if (painted) try_writers(painting);
    remove_folder();
    g_assert(chdir(home) == 0);
    return 0;
}

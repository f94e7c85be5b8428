// Any layout is refused with an error, or gives an image that loads and side files.
#include "compiler/paint/outputs/outputs.h"
#include "tests/fuzz/scratch.h"

static void try_writers(Painting *painting) {
    Diagnostics *diagnostics = painting->diagnostics;
    g_assert(image_save(painting->image, "t.img", NULL, NULL, diagnostics));
    g_autoptr(Image) loaded = image_load("t.img", diagnostics);
    if (!loaded) g_error("%s", diagnostics->text->str);
    OutputWriter *writers[] = {write_listing, write_note, write_entry_map, write_region_dump,
                               write_drawing};
    FILE *nowhere = fopen("/dev/null", "w");
    for (size_t i = 0; i < G_N_ELEMENTS(writers); i++) g_assert(writers[i](nowhere, painting));
    fclose(nowhere);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (may_leave_folder(data, size)) return -1;
    G_GNUC_UNUSED g_auto(Scratch) scratch = scratch_enter();
    put_file("k.w", "xp param N = 1;\nxp socket s;\nxp v[n=N];\ns[] <- v[0];\n", -1);
    put_file("t.paint", data, (gssize)size);

    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    PaintOptions options = {.threads = 1};
    g_autoptr(Painting) painting = painting_new(&options, diagnostics);
    bool painted = painting_run(painting, "t.paint");
    g_assert(painted == !diagnostics->errors);
    if (painted) try_writers(painting);
    return 0;
}

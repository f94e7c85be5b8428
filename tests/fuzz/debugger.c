// Any commands to the debugger are carried out or refused.
#include "compiler/paint/paint.h"
#include "tests/fuzz/debugging.h"

static Image *build_program(void) {
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    PaintOptions options = {.compiler_words = (const char *[]){"debug", NULL}, .threads = 1};
    Image *image =
        paint_image(SOURCE_ROOT "/tests/fuzz/debugged/pair.paint", &options, diagnostics);
    if (!image) g_error("%s", diagnostics->text->str);
    return image;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static Image *image;
    if (!image) image = build_program();
    g_autofree char *script = g_strndup((const char *)data, size);
    debug_image(image, script);
    return 0;
}

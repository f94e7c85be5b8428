#include "lib/files.h"
#include "runtime/image/data.h"
#include "runtime/image/tools.h"

static bool store_data(Image *image, const Arguments *arguments, Diagnostics *diagnostics) {
    g_autoptr(Selection) selection = select_symbol(image, arguments, diagnostics);
    Store store = image_store(image);
    return selection && symbol_load(&store, selection, argument(arguments, "data"), diagnostics);
}

static ExitStatus run(const Arguments *arguments, Diagnostics *diagnostics) {
    const char *path = argument(arguments, "image"), *map = argument(arguments, "map");
    const char *out = argument(arguments, "out"), *data = argument(arguments, "data");
    if (!output_spares(out, (const char *[]){map, data, NULL}, diagnostics)) return EXIT_BAD_INPUT;
    g_autoptr(Image) image = open_image(path, map, diagnostics);
    if (!image || !store_data(image, arguments, diagnostics)) {
        remove_stale_output(out, (const char *[]){path, NULL});
        return EXIT_BAD_INPUT;
    }
    return image_save(image, out, NULL, NULL, diagnostics) ? EXIT_DONE : EXIT_BAD_INPUT;
}

int main(int argc, char **argv) {
    const Term terms[] = {
        {"image", "FILE", "the image or core", .required = true},
        {"out", "FILE", "where to put the result; may be the same file", .required = true},
        MAP_TERM,
        SYMBOL_TERM,
        ORDER_TERM,
        {"data", "FILE", "raw little-endian words, or a .npy array", .required = true},
        {0},
    };
    Command command = {"miset", "Store a data file into a symbol of an image.", terms, run};
    return command_main(&command, argc, argv);
}

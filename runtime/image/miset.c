#include "lib/files.h"
#include "runtime/image/tools.h"
#include "runtime/image/transfer.h"

static bool store_data(Image *image, const Arguments *arguments, Diagnostics *diagnostics) {
    const char *path = argument(arguments, "data");
    g_autoptr(Selection) selection = select_symbol(image, arguments, diagnostics);
    g_autoptr(GBytes) data = selection ? file_map(path, diagnostics) : NULL;
    Store store = image_store(image);
    return data && selection_takes(selection, data, path, diagnostics) &&
           symbol_write(&store, selection, g_bytes_get_data(data, NULL), diagnostics);
}

static ExitStatus run(const Arguments *arguments, Diagnostics *diagnostics) {
    const char *path = argument(arguments, "image"), *map = argument(arguments, "map");
    const char *out = argument(arguments, "out");
    g_autoptr(Image) image = open_image(path, map, diagnostics);
    if (!image || !store_data(image, arguments, diagnostics)) {
        remove_stale_output(out, (const char *[]){path, map, argument(arguments, "data"), NULL});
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
        {"data", "FILE", "raw little-endian words", .required = true},
        {0},
    };
    Command command = {"miset", "Store a data file into a symbol of an image.", terms, run};
    return command_main(&command, argc, argv);
}

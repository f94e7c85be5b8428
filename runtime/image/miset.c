#include "lib/base/files.h"
#include "runtime/data/host_state.h"
#include "runtime/data/symbol_data.h"
#include "runtime/image/tools.h"

static bool store_data(const Memories *memories, const Arguments *arguments,
                       Diagnostics *diagnostics) {
    g_autoptr(Selection) selection = select_symbol(memories->image, arguments, diagnostics);
    return selection &&
           symbol_load(memories, selection, argument(arguments, "data"), FIELDS_NEVER, diagnostics);
}

static ExitStatus run(const Arguments *arguments, Diagnostics *diagnostics) {
    const char *path = argument(arguments, "image"), *map = argument(arguments, "map");
    const char *out = argument(arguments, "out"), *data = argument(arguments, "data");
    if (!check_not_a_source(out, (const char *[]){map, data, NULL}, diagnostics))
        return EXIT_BAD_INPUT;
    g_autoptr(Image) image = open_image(path, map, diagnostics);
    // A core must record that it has new inputs: its run may be over.
    bool is_core = image && image->run_state;
    g_autoptr(Machine) machine = is_core ? machine_for_image(image, diagnostics) : NULL;
    g_autoptr(HostState) host = machine ? host_new(image, machine, NULL, diagnostics) : NULL;
    Memories memories = host ? machine_memories(image, machine) : image_memories(image);
    if (!image || (is_core && !host) || !store_data(&memories, arguments, diagnostics)) {
        remove_stale_output(out, (const char *[]){path, NULL});
        return EXIT_BAD_INPUT;
    }
    if (host) host_note_input(host);
    bool saved =
        host ? host_save(host, out, diagnostics) : image_save(image, out, NULL, NULL, diagnostics);
    return saved ? EXIT_DONE : EXIT_BAD_INPUT;
}

int main(int argc, char **argv) {
    const Term terms[] = {
        {"image", "FILE", "the image or core", .required = true},
        {"out", "FILE", "where to put the result; may be the same file", .required = true},
        MAP_TERM,
        SYMBOL_TERM,
        ORDER_TERM,
        {"data", "FILE", "raw little-endian words, a .npy array, or text", .required = true},
        {0},
    };
    Command command = {"miset", "Store a data file into a symbol of an image.", terms, run};
    return command_main(&command, argc, argv);
}

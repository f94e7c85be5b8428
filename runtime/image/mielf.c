#include "runtime/image/tools.h"

static ExitStatus run(const Arguments *arguments, Diagnostics *diagnostics) {
    uint64_t width = MAX_MESH_SIDE, height = MAX_MESH_SIDE;
    if (!argument_number(arguments, "w", 1, MAX_MESH_SIDE, &width, diagnostics) ||
        !argument_number(arguments, "h", 1, MAX_MESH_SIDE, &height, diagnostics))
        return EXIT_BAD_COMMAND_LINE;
    return check_and_copy(argument(arguments, "image"), argument(arguments, "elf"), NULL, width,
                          height, diagnostics);
}

int main(int argc, char **argv) {
    const Term terms[] = {
        {"image", "FILE", "the image", .required = true},
        {"elf", "FILE", "where to put the program for simfabric", .required = true},
        {"w", "N", "refuse a layout that is wider than this", .required = false},
        {"h", "N", "refuse a layout that is taller than this", .required = false},
        {0},
    };
    Command command = {"mielf", "Check an image and pass it on to simfabric.", terms, run};
    return command_main(&command, argc, argv);
}

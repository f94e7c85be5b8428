#include "runtime/image/tools.h"

static ExitStatus run(const Arguments *arguments, Diagnostics *diagnostics) {
    return check_and_copy(argument(arguments, "elf"), argument(arguments, "image"), NULL,
                          MAX_MESH_SIDE, MAX_MESH_SIDE, diagnostics);
}

int main(int argc, char **argv) {
    const Term terms[] = {
        {"elf", "FILE", "simfabric's core", .required = true},
        {"image", "FILE", "where to put the image", .required = true},
        {0},
    };
    Command command = {"elfmi", "Check simfabric's core and pass it on as an image.", terms, run};
    return command_main(&command, argc, argv);
}

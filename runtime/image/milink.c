#include "runtime/image/tools.h"

static ExitStatus run(const Arguments *arguments, Diagnostics *diagnostics) {
    return check_and_copy(argument(arguments, "image"), argument(arguments, "out"),
                          argument(arguments, "map"), MAX_MESH_SIDE, MAX_MESH_SIDE, diagnostics);
}

int main(int argc, char **argv) {
    const Term terms[] = {
        {"image", "FILE", "the image", .required = true},
        {"out", "FILE", "where to put it; may be the same file", .required = true},
        {"map", "FILE", "the image's map", .required = false},
        NOTE_TERM,
        {0},
    };
    Command command = {"milink", "Check an image, which paint has linked, and pass it on.", terms,
                       run};
    return command_main(&command, argc, argv);
}

#include "runtime/image/tools.h"

static ExitStatus run(const Arguments *arguments, Diagnostics *diagnostics) {
    g_autoptr(Image) image =
        open_image(argument(arguments, "image"), argument(arguments, "map"), diagnostics);
    return image ? EXIT_DONE : EXIT_BAD_INPUT;
}

int main(int argc, char **argv) {
    const Term terms[] = {
        {"image", "FILE", "the image", .required = true},
        {"map", "FILE", "the image's map", .required = false},
        NOTE_TERM,
        {0},
    };
    Command command = {"weight", "Check an image, in which paint has put the initial data.", terms,
                       run};
    return command_main(&command, argc, argv);
}

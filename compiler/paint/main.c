#include "compiler/paint/command.h"

int main(int argc, char **argv) { return command_main(&paint_command, argc, argv); }

#include "assembler/assembler.h"
#include "lib/base/arguments.h"
#include "runtime/host/commands.h"

#include <stdio.h>

static ExitStatus run(const Arguments *arguments, Diagnostics *diagnostics) {
    const char *word = argument(arguments, OPERAND);
    g_autoptr(GString) out = g_string_new(NULL);
    if (!isa_look_up(out, word ? word : "", diagnostics)) return EXIT_BAD_INPUT;
    fputs(out->str, stdout);
    return EXIT_DONE;
}

int tungsten_isa(int argc, char **argv) {
    const Term terms[] = {
        {OPERAND, "WORD", "part of a name or a meaning; all by default", .required = false},
        {0},
    };
    Command command = {"tungsten isa", "Describe the instructions that a word names.", terms, run};
    return dashed_command_main(&command, argc, argv);
}

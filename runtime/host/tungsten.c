#include "lib/base/arguments.h"
#include "runtime/host/commands.h"

#include <stdio.h>

typedef struct Subcommand {
    const char *name, *summary;
    int (*main)(int argc, char **argv);
} Subcommand;

static const Subcommand subcommands[] = {
    {"run", "build a program, run it and give its results", tungsten_run},
    {"debug", "stop a program or open a core, and look inside", tungsten_debug},
    {"isa", "look up instructions", tungsten_isa},
    {"lsp", "serve an editor: errors, definitions, completion and remarks", tungsten_lsp},
    {"env", "print the shell's settings for the make flow and Python", tungsten_env},
    {0},
};

static int print_help(void) {
    puts("Usage: tungsten COMMAND [OPTION]...\n"
         "Run and examine Tungsten programs. Each command answers --help.\n\nCommands:");
    for (const Subcommand *command = subcommands; command->name; command++)
        printf("  %-8s  %s\n", command->name, command->summary);
    return EXIT_DONE;
}

static int refuse(const char *word) {
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    Suggestion suggestion = {.wanted = word};
    if (*word)
        command_line_error(diagnostics, "no command '%s'", word);
    else
        command_line_error(diagnostics, "no command is given");
    for (const Subcommand *command = subcommands; command->name; command++)
        suggestion_offer(&suggestion, command->name);
    diag_suggest(diagnostics, &suggestion);
    if (!suggestion.best) diag_hint(diagnostics, "'tungsten --help' lists the commands");
    diagnostics_flush(diagnostics);
    return EXIT_BAD_COMMAND_LINE;
}

int main(int argc, char **argv) {
    const char *word = argc > 1 ? argv[1] : "";
    for (const Subcommand *command = subcommands; command->name; command++)
        if (g_str_equal(word, command->name)) return command->main(argc - 1, argv + 1);
    if (g_str_equal(word, "--help")) return print_help();
    if (!g_str_equal(word, "--version") && !g_str_equal(word, "version")) return refuse(word);
    puts("tungsten (" PACKAGE_NAME ") " PACKAGE_VERSION);
    return EXIT_DONE;
}

// The `tungsten` command, and its two shortest subcommands.
#include "assembler/assembler.h"
#include "lib/base/headroom.h"
#include "lib/base/source.h"
#include "runtime/host/command/launch.h"
#include "runtime/host/command/subcommands.h"
#include "runtime/run/log.h"

#include <stdio.h>

static ExitStatus build_and_run(const Arguments *arguments, Diagnostics *diagnostics) {
    g_auto(Launch) launch = {0};
    FREE_IF_OUT_OF_MEMORY(launch.run, run_free);
    ExitStatus status = launch_start(&launch, arguments, NULL, diagnostics);
    if (status != EXIT_DONE) return status;

    Session *session = launch.session;
    run_go(launch.run);
    if (!host_inputs_were_used(session->host, diagnostics)) return run_refuse(launch.run);
    if (argument(arguments, "log") || !(launch.results->len + launch.run->recording.shown->len))
        log_print(&launch.run->outcome);
    bool given = launch_give_results(&launch, diagnostics);
    status = run_finish(launch.run, session->image, session->machine, diagnostics);
    return given ? status : EXIT_BAD_INPUT;
}

static int tungsten_run(int argc, char **argv) {
    const Term terms[] = {
        LAUNCH_TERMS,
        {.name = "log",
         .help = "print simfabric's log, as is done without --print, --show or --out"},
        {0},
    };
    Command command = {"tungsten run",
                       "Build a program, load its inputs, run it and give its results.", terms,
                       build_and_run};
    return dashed_command_main(&command, argc, argv);
}

static ExitStatus look_up(const Arguments *arguments, Diagnostics *diagnostics) {
    const char *word = argument(arguments, OPERAND);
    g_autoptr(GString) out = g_string_new(NULL);
    if (!isa_look_up(out, word ? word : "", diagnostics)) return EXIT_BAD_INPUT;
    fputs(out->str, stdout);
    return EXIT_DONE;
}

static int tungsten_isa(int argc, char **argv) {
    const Term terms[] = {
        {OPERAND, "WORD", "part of a name or a meaning; all by default", .required = false},
        {0},
    };
    Command command = {"tungsten isa", "Describe the instructions that a word names.", terms,
                       look_up};
    return dashed_command_main(&command, argc, argv);
}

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
    if (is_source_path(word))
        diag_hint(diagnostics, "to run it, write 'tungsten run %s'", word);
    else if (!suggestion.best)
        diag_hint(diagnostics, "'tungsten --help' lists the commands");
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

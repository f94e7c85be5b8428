#include "runtime/debugger/debugger.h"
#include "runtime/debugger/prompt.h"
#include "runtime/host/command/launch.h"
#include "runtime/host/command/subcommands.h"

#include <stdio.h>

typedef struct Debugged {
    const Arguments *arguments;
    Launch launch;
    ExitStatus status; // of the last load
    ExitStatus ending; // of the last run, once it has given its results
    GString *answers;
} Debugged;

static void flush(Debugged *debugged, Diagnostics *diagnostics) {
    fputs(debugged->answers->str, stdout);
    g_string_truncate(debugged->answers, 0);
    diagnostics_flush(diagnostics);
}

static Machine *load(void *context, const Observer *observer, const Image **image,
                     Diagnostics *diagnostics) {
    Debugged *debugged = context;
    launch_clear(&debugged->launch);
    debugged->status = launch_start(&debugged->launch, debugged->arguments, observer, diagnostics);
    if (debugged->status != EXIT_DONE) return NULL;
    *image = debugged->launch.session->image;
    return debugged->launch.session->machine;
}

static Outcome run_on(void *context) {
    Launch *launch = &((Debugged *)context)->launch;
    Run *run = launch->run;
    uint64_t before = machine_clock(launch->session->machine);
    run_go(run);
    if (run->cap != NO_CYCLE_CAP) run->cap -= MIN(run->cap, run->outcome.cycles - before);
    return run->outcome;
}

static void finish(void *context, Diagnostics *diagnostics) {
    Debugged *debugged = context;
    Launch *launch = &debugged->launch;
    flush(debugged, diagnostics);
    Session *session = launch->session;
    bool given = host_inputs_were_used(session->host, diagnostics) &&
                 launch_give_results(launch, diagnostics);
    ExitStatus status = run_finish(launch->run, session->image, session->machine, diagnostics);
    debugged->ending = given ? status : EXIT_BAD_INPUT;
    flush(debugged, diagnostics);
}

static bool print(void *context, const char *name, Diagnostics *diagnostics) {
    return launch_print(&((Debugged *)context)->launch, name, diagnostics);
}

static void converse(Debugger *debugger, Debugged *debugged, Diagnostics *diagnostics) {
    g_auto(Prompt) prompt = prompt_open();
    const char *line = NULL;
    do {
        flush(debugged, diagnostics);
        diagnostics->errors = diagnostics->warnings = 0; // each command starts afresh
        line = prompt_read(&prompt);
    } while (line && !ferror(stdout) && debugger_execute(debugger, line));
}

static ExitStatus debug(const Arguments *arguments, Diagnostics *diagnostics) {
    g_autoptr(GString) answers = g_string_new(NULL);
    Debugged debugged = {arguments, .ending = EXIT_INTERRUPTED, .answers = answers};
    Debuggee debuggee = {&debugged, load,  run_on,
                         finish,    print, argument(arguments, "trace") != NULL};
    Debugger *debugger = debugger_new(&debuggee, answers, diagnostics);
    ExitStatus status = debugger ? EXIT_DONE : MAX(debugged.status, EXIT_BAD_INPUT);
    if (debugger) converse(debugger, &debugged, diagnostics);
    debugger_free(debugger);
    launch_clear(&debugged.launch);
    // A script will take those files for a whole run's.
    bool has_results = argument(arguments, "out") || argument(arguments, "collect");
    if (status == EXIT_DONE && has_results) return debugged.ending;
    return debugged.ending == EXIT_BAD_INPUT ? EXIT_BAD_INPUT : status;
}

int tungsten_debug(int argc, char **argv) {
    const Term terms[] = {LAUNCH_TERMS, {0}};
    Command command = {"tungsten debug",
                       "Build a program or open a core, and take gdb's commands; try 'help'.",
                       terms, debug};
    return dashed_command_main(&command, argc, argv);
}

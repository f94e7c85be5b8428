#include "lib/base/headroom.h"
#include "runtime/host/commands.h"
#include "runtime/host/launch.h"
#include "runtime/simfabric/log.h"

static ExitStatus run(const Arguments *arguments, Diagnostics *diagnostics) {
    g_auto(Launch) launch = {0};
    FREE_IF_OUT_OF_MEMORY(launch.run, run_free);
    ExitStatus status = launch_start(&launch, arguments, NULL, diagnostics);
    if (status != EXIT_DONE) return status;

    Session *session = launch.session;
    run_go(launch.run);
    if (!host_inputs_were_used(session->host, diagnostics)) return run_refuse(launch.run);
    if (argument(arguments, "log") || !(launch.results->len + launch.run->recordings.shown->len))
        log_print(&launch.run->outcome);
    bool given = launch_give_results(&launch, diagnostics);
    status = run_finish(launch.run, session->image, session->machine, diagnostics);
    return given ? status : EXIT_BAD_INPUT;
}

int tungsten_run(int argc, char **argv) {
    const Term terms[] = {
        LAUNCH_TERMS,
        {.name = "log",
         .help = "print simfabric's log, as is done without --print, --show or --out"},
        {0},
    };
    Command command = {"tungsten run",
                       "Build a program, load its inputs, run it and give its results.", terms,
                       run};
    return dashed_command_main(&command, argc, argv);
}

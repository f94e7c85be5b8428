#include "runtime/simfabric/simfabric.h"

#include "runtime/simfabric/log.h"

// MPI belongs to the whole process.
static const Cluster *cluster;

static ExitStatus simulate(const Arguments *arguments, Diagnostics *diagnostics) {
    Stopwatch watch = {.started = g_get_monotonic_time()};
    g_autoptr(Run) run = run_new(arguments, diagnostics);
    if (!run) return EXIT_BAD_COMMAND_LINE;
    if (cluster && run->options.observer)
        return command_line_error(diagnostics,
                                  "a run under MPI cannot be profiled, traced or reported on");
    run->options.cluster = cluster;
    const char *path = argument(arguments, "elf");
    run_files_read(&run->files, path, FILE_PROGRAM);
    if (!run_files_are_distinct(&run->files, diagnostics)) return EXIT_BAD_INPUT;
    if (cluster_leads(cluster)) log_remove_files((const char *[]){path, NULL});

    g_autoptr(Image) image = image_load(path, diagnostics);
    if (!cluster_agrees(cluster, image, diagnostics)) return run_refuse(run);
    g_autoptr(Machine) machine = machine_new(image, &run->options, diagnostics);
    if (!machine ||
        !cluster_agrees(cluster, run_attach(run, image, machine, diagnostics), diagnostics))
        return run_refuse(run);

    watch.loaded = g_get_monotonic_time();
    run_go(run, machine);
    watch.stopped = g_get_monotonic_time();
    log_print(&run->outcome);
    ExitStatus status = run_finish(run, image, machine, diagnostics);
    bool logged = !cluster_leads(cluster) || log_write_files(run, image, &watch, diagnostics);
    return logged ? status : EXIT_BAD_INPUT;
}

int simfabric_main(int argc, char **argv, const Cluster *joined) {
    cluster = joined;
    const Term terms[] = {
        {"elf", "FILE", "the image, or a core to run on", .required = true},
        RUN_TERMS,
        {"json", "N", "accepted for the vendor's scripts, and ignored", .required = false},
        {0},
    };
    Command command = {"simfabric", "Run a machine image until nothing more can move.", terms,
                       simulate};
    return command_main(&command, argc, argv);
}

#include "runtime/simfabric/simfabric.h"

#include "lib/base/headroom.h"
#include "runtime/run/launcher.h"
#include "runtime/run/log.h"

// MPI belongs to the whole process.
static const Cluster *cluster;

// Refuses, on every rank, a `digest` that is not the same on all.
static bool ranks_match(uint64_t digest, const char *what, Diagnostics *diagnostics) {
    if (!cluster) return true;
    g_autoptr(GByteArray) own =
        g_byte_array_append(g_byte_array_new(), (guint8 *)&digest, sizeof digest);
    g_autoptr(GPtrArray) all = cluster_share(cluster, own);
    const GByteArray *first = all->pdata[0];
    for (int rank = 1; rank < cluster->ranks; rank++)
        if (memcmp(((GByteArray *)all->pdata[rank])->data, first->data, sizeof digest) != 0)
            return diag_error(diagnostics, NO_SPAN, "MPI ranks 0 and %d were given different %s",
                              rank, what);
    return true;
}

static bool has_joined_the_others(const Arguments *arguments, Diagnostics *diagnostics) {
    const char *variable = launcher_variable();
    if (!variable || argument(arguments, "alone") || (cluster && cluster->ranks > 1)) return true;
    diag_error(diagnostics, NO_SPAN,
               "this is one of several copies (%s=%s), but MPI cannot reach the others, so each "
               "would simulate the whole mesh",
               variable, g_getenv(variable));
    diag_hint(diagnostics, "start them with the launcher of the MPI that this was built with, or "
                           "with srun's --mpi; or give 'alone', "
                           "if each has a run of its own");
    return false;
}

static ExitStatus simulate(const Arguments *arguments, Diagnostics *diagnostics) {
    Stopwatch watch = {.started = g_get_monotonic_time()};
    g_autoptr(Run) run = run_new(arguments, diagnostics);
    if (run && cluster && cluster->ranks > 1 && (run->options.observer || run->options.tallies))
        command_line_error(diagnostics,
                           "a run under MPI cannot be profiled, traced or reported on");
    if (!cluster_agrees(cluster, !diagnostics->errors, diagnostics) || !run)
        return EXIT_BAD_COMMAND_LINE;
    if (!has_joined_the_others(arguments, diagnostics)) return EXIT_BAD_INPUT;
    ON_OUT_OF_MEMORY {
        report_out_of_memory(diagnostics);
        if (cluster) cluster->abandon(diagnostics->text->str);
        return EXIT_BAD_INPUT;
    }
    run->options.cluster = cluster;
    const char *path = argument(arguments, "elf");
    run_files_read(&run->files, path, FILE_PROGRAM);
    record_options_spare_files(&run->recording, &run->files);
    if (!cluster_agrees(cluster, run_files_are_distinct(&run->files, diagnostics), diagnostics))
        return EXIT_BAD_INPUT;
    if (cluster_leads(cluster)) log_remove_files((const char *[]){path, NULL});

    g_autoptr(Image) image = (cluster ? image_load_mapped : image_load)(path, diagnostics);
    if (!cluster_agrees(cluster, image, diagnostics) ||
        !ranks_match(image_digest(image), "images", diagnostics) ||
        !ranks_match(run_digest(run), "terms", diagnostics))
        return run_refuse(run);
    g_autoptr(Machine) machine = machine_new(image, &run->options, diagnostics);
    g_autoptr(HostState) host = machine ? host_new(image, machine, cluster, diagnostics) : NULL;
    if (!host ||
        !cluster_agrees(cluster, run_attach(run, image, machine, host, diagnostics), diagnostics) ||
        !ranks_match(run->fed_digest, "wavelets to feed", diagnostics))
        return run_refuse(run);

    watch.loaded = g_get_monotonic_time();
    run_go(run);
    if (!host_inputs_were_used(host, diagnostics)) return run_refuse(run);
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

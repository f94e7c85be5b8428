#include "lib/base/files.h"
#include "runtime/run/launcher.h"
#include "runtime/simfabric/simfabric.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char **argv) {
    if (!launcher_variable() || g_strv_contains((const char *const *)argv, "alone"))
        return simfabric_main(argc, argv, NULL);
    g_autofree char *self = program_path();
    g_autofree char *folder = g_path_get_dirname(self ? self : argv[0]);
    g_autofree char *program = g_build_filename(folder, "simfabric-mpi", NULL);
    execv(program, argv);
    fprintf(stderr,
            "error: cannot run %s: %s\nhint: it is built only where configure finds mpicc; give "
            "'alone' if each copy has a run of its own\n",
            program, g_strerror(errno));
    return EXIT_BAD_INPUT;
}

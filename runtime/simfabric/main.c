#include "runtime/simfabric/simfabric.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

// Whether MPICH's or Open MPI's launcher started several of this process.
static bool is_one_of_many(void) {
    const char *ranks = g_getenv("PMI_SIZE") ?: g_getenv("OMPI_COMM_WORLD_SIZE");
    return ranks && g_ascii_strtoull(ranks, NULL, 10) > 1;
}

int main(int argc, char **argv) {
    if (!is_one_of_many()) return simfabric_main(argc, argv, NULL);
    g_autofree char *self = realpath("/proc/self/exe", NULL);
    g_autofree char *program = g_strconcat(self ? self : argv[0], "-mpi", NULL);
    execv(program, argv);
    fprintf(stderr,
            "error: cannot run %s: %s\nhint: it is built only where configure finds MPICH\n",
            program, g_strerror(errno));
    return EXIT_BAD_INPUT;
}

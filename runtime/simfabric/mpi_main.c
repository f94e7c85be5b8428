// simfabric as one rank of an MPI job. It is a program of its own so that other runs do not load
// MPI.
#include "runtime/simfabric/simfabric.h"

#include <mpi.h>
#include <sched.h>
#include <stdio.h>

// MPI's own waits spin, which starves the other ranks when they share cores.
static void exchange(GByteArray *const *sent, GByteArray **received) {
    int ranks;
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    g_autofree MPI_Request *requests = g_new(MPI_Request, 2 * ranks);
    for (int to = 0; to < ranks; to++)
        MPI_Isend(sent[to]->data, (int)sent[to]->len, MPI_BYTE, to, 0, MPI_COMM_WORLD,
                  &requests[to]);
    for (int from = 0; from < ranks; from++) {
        MPI_Status status;
        int arrived, size;
        while (MPI_Iprobe(from, 0, MPI_COMM_WORLD, &arrived, &status), !arrived) sched_yield();
        MPI_Get_count(&status, MPI_BYTE, &size);
        g_byte_array_set_size(received[from], size);
        MPI_Irecv(received[from]->data, size, MPI_BYTE, from, 0, MPI_COMM_WORLD,
                  &requests[ranks + from]);
    }
    for (int i = 0, done; i < 2 * ranks; i++)
        while (MPI_Test(&requests[i], &done, MPI_STATUS_IGNORE), !done) sched_yield();
}

int main(int argc, char **argv) {
    Cluster cluster = {.exchange = exchange};
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &cluster.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &cluster.ranks);
    // Rank 0 speaks for all.
    bool quiet =
        cluster.rank && freopen("/dev/null", "w", stdout) && freopen("/dev/null", "w", stderr);
    int status = simfabric_main(argc, argv, &cluster);
    MPI_Finalize();
    return quiet ? EXIT_DONE : status;
}

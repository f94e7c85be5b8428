// simfabric as one rank of an MPI job. It is a program of its own so that other runs do not load
// MPI.
#include "runtime/simfabric/simfabric.h"

#include <mpi.h>
#include <sched.h>
#include <stdio.h>
#include <unistd.h>

// Standard error, which every rank but the first has otherwise closed.
static int last_words;

// MPI's own waits spin, which starves the other ranks when they share cores.
static void wait_for(MPI_Request *request) {
    for (int done; MPI_Test(request, &done, MPI_STATUS_IGNORE), !done;) sched_yield();
}

static void exchange(int first, int end, GByteArray *const *sent, GByteArray **received) {
    g_autofree MPI_Request *requests = g_new(MPI_Request, 2 * (end - first));
    int count = 0;
    for (int to = first; to < end; to++)
        MPI_Isend(sent[to]->data, (int)sent[to]->len, MPI_BYTE, to, 0, MPI_COMM_WORLD,
                  &requests[count++]);
    for (int from = first; from < end; from++) {
        MPI_Status status;
        int arrived, size;
        while (MPI_Iprobe(from, 0, MPI_COMM_WORLD, &arrived, &status), !arrived) sched_yield();
        MPI_Get_count(&status, MPI_BYTE, &size);
        g_byte_array_set_size(received[from], size);
        MPI_Irecv(received[from]->data, size, MPI_BYTE, from, 0, MPI_COMM_WORLD,
                  &requests[count++]);
    }
    for (int i = 0; i < count; i++) wait_for(&requests[i]);
}

static void least(uint32_t *values, int count) {
    MPI_Request request;
    MPI_Iallreduce(MPI_IN_PLACE, values, count, MPI_UINT32_T, MPI_MIN, MPI_COMM_WORLD, &request);
    wait_for(&request);
}

static void abandon(const char *why) {
    dprintf(last_words, "%s", why);
    MPI_Abort(MPI_COMM_WORLD, EXIT_BAD_INPUT);
}

int main(int argc, char **argv) {
    Cluster cluster = {.exchange = exchange, .least = least, .abandon = abandon};
    last_words = dup(STDERR_FILENO);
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

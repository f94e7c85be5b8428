#include "runtime/run/launcher.h"

#include <glib.h>
#include <stdint.h>

static uint64_t number_in(const char *variable) {
    const char *text = variable ? g_getenv(variable) : NULL;
    return text ? g_ascii_strtoull(text, NULL, 10) : 0;
}

// Of MPICH and its kin, Open MPI, PMIx, Cray's PALS and ALPS, IBM's JSM and POE, Flux and Slurm.
// One launcher may run inside another, so the first that gives its size has the last word.
// SLURM_NTASKS is left out: it is also set for a batch script, which runs once.
const char *launcher_variable(void) {
    static const struct {
        const char *size, *rank;
    } launchers[] = {
        {"PMI_SIZE", "PMI_RANK"},
        {"MPI_LOCALNRANKS", "PMI_ID"},
        {"MV2_COMM_WORLD_SIZE", "MV2_COMM_WORLD_RANK"},
        {"OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK"},
        {NULL, "PMIX_RANK"},
        {"PALS_LOCAL_SIZE", "PALS_RANKID"},
        {NULL, "ALPS_APP_PE"},
        {"JSM_NAMESPACE_SIZE", "JSM_NAMESPACE_RANK"},
        {NULL, "MP_CHILD"},
        {"FLUX_JOB_SIZE", "FLUX_TASK_RANK"},
        {"SLURM_STEP_NUM_TASKS", "SLURM_PROCID"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(launchers); i++) {
        uint64_t size = number_in(launchers[i].size);
        if (size > 1) return launchers[i].size;
        if (number_in(launchers[i].rank)) return launchers[i].rank;
        if (size) break;
    }
    return NULL;
}

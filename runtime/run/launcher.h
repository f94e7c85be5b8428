// Runs that a parallel launcher, such as mpirun or srun, has started several times.
#pragma once

// The variable by which a launcher says that this process is one of several copies, or NULL.
const char *launcher_variable(void);

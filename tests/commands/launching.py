"""Starts ranks under whichever MPI the build uses. All their traffic stays on this machine."""

import os
import shutil
from pathlib import Path

from support import BIN, CommandTest

# The launcher that belongs to the compiler: mpicc.mpich goes with mpirun.mpich.
MPICC = Path(shutil.which(os.environ.get("MPICC") or "mpicc") or "mpicc")
MPIRUN = shutil.which(MPICC.with_name("mpirun" + MPICC.suffix))
HAS_MPI = MPIRUN and (BIN / "simfabric-mpi").exists()

# Each MPI ignores the other's.
ON_THIS_MACHINE = {
    "HYDRA_LAUNCHER": "fork", "HYDRA_IFACE": "lo", "UCX_TLS": "self,sm",
    "OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "^tcp,openib,uct,ofi", "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_rmaps_base_oversubscribe": "1", "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    "OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
}


class LaunchTest(CommandTest):
    env = dict(CommandTest.env, **ON_THIS_MACHINE, ASAN_OPTIONS="detect_leaks=0")

    def launcher(self, ranks):
        return [MPIRUN, "-host", f"127.0.0.1:{ranks}", "-n", str(ranks)] if ranks > 1 else []

    def on_two_ranks(self, script):
        """The words that run a shell script in which $rank is 0 or 1."""
        return [*self.launcher(2), "sh", "-c", "rank=${PMI_RANK:-$PMIX_RANK}; " + script]

# The oldest tools that Scheelite accepts, as in RHEL 9. The package then runs with those or any later.
c_compiler_version: ["11"]
c_stdlib: [sysroot]
c_stdlib_version: ["2.17"]
glib: ["2.68"]
python: ["3.9"]

mpi: [none] # or mpich, or openmpi
optimise: [-O2]

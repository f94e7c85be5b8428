# All that builds, tests and packs Scheelite. `./bootstrap conda` makes this environment.
# MPI is left out: it must be the one that the cluster's launcher belongs to.
channels:
  - conda-forge
dependencies:
  - gcc_linux-64=14.4
  - sysroot_linux-64=2.17 # so that what is built runs wherever glibc is 2.17 or later
  - make=4.4
  - autoconf=2.72
  - automake=1.19
  - pkg-config=0.29
  - flex=2.6
  - bison=3.8
  - help2man=1.49
  - patchelf=0.19
  - glib=2.90
  - gmp=6.3
  - mpfr=4.2
  - elfutils=0.194
  - zstd=1.5
  - xxhash=0.8
  - jansson=2.15
  - zlib=1.3
  - libedit=3.1
  - check=0.15
  - python=3.12
  - numpy=2.5

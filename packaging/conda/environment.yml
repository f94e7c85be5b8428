# All that builds, tests and packs Scheelite. `./bootstrap conda` makes this environment.
# MPI is left out: it must be the one that the cluster's launcher belongs to.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gcc_linux-64=14
  - sysroot_linux-64=2.17 # so that what is built runs wherever glibc is 2.17 or later
  - make
  - autoconf
  - automake
  - pkg-config
  - flex
  - bison
  - help2man
  - patchelf
  - glib
  - gmp
  - mpfr
  - elfutils
  - zstd
  - xxhash
  - jansson
  - zlib
  - libedit
  - check
  - python=3.12
  - numpy

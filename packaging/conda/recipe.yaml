# rattler-build build --recipe packaging/conda
package:
  name: scheelite
  version: 0.2.0

source:
  path: ../..

build:
  python:
    version_independent: true
  script:
    - autoreconf --force --install
    - ./configure --quiet --prefix="$PREFIX" ${{ "--without-mpi" if mpi == "none" else "--with-mpi" }}
        CFLAGS="$CFLAGS ${{ optimise }}"
    - make -j"$CPU_COUNT" install-strip
    - mv "$PREFIX"/share/scheelite/python/* "$SP_DIR"
    - rmdir "$PREFIX/share/scheelite/python"
    # Activating the environment then sets up the make flow.
    - install -D -m 644 packaging/conda/activate.sh "$PREFIX/etc/conda/activate.d/scheelite.sh"
    - install -D -m 644 packaging/conda/deactivate.sh "$PREFIX/etc/conda/deactivate.d/scheelite.sh"

requirements:
  build:
    - ${{ compiler("c") }}
    - ${{ stdlib("c") }}
    - autoconf
    - automake
    - bison
    - flex
    - help2man
    - make
    - pkg-config
  host:
    - elfutils
    - glib
    - gmp
    - jansson
    - libedit
    - mpfr
    - python
    - xxhash
    - zlib
    - zstd
    - if: mpi != "none"
      then: ${{ mpi }}
  run:
    - make
    - numpy >=1.21
    - python >=3.9

tests:
  - script:
      - tungsten --version | grep -Fx "tungsten (Scheelite) $PKG_VERSION"
      - cp -r "$PREFIX/share/doc/scheelite/examples" .
      - make -C examples/2-kernel check
      - cd examples && python embedding/sweep.py

about:
  summary: An open toolchain for Tungsten, the kernel language of the Cerebras wafer-scale engine

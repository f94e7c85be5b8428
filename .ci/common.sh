# shellcheck shell=bash
# What each trial starts with. It stops at the first failure, and its folder is removed after it.
set -euo pipefail
./bootstrap tools
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Fails if it is given any lines, which $1 describes.
expect_none() {
    ! sed "s/^/error: $1: /" | grep .
}

# Makes the environment $scratch/$1, with the packages that follow.
conda_environment() {
    micromamba create --quiet --yes --override-channels --channel conda-forge \
        --prefix "$scratch/$1" "${@:2}" >/dev/null
}

# Unpacks what `make dist` packs into $scratch/source, so that a file which it misses is missed.
unpack_release() {
    make --silent distdir distdir="$scratch/source"
}

# Uses each part of the installation in the folder $1. Its commands are on PATH, and the Python $2
# must find its module.
use_installation() (
    cp -r "$1/share/doc/scheelite/examples" "$scratch"
    cd "$scratch/examples"
    [ "$(command -v tungsten)" = "$1/bin/tungsten" ]

    echo 'import math; sp v[1] = {9.0}; v[0] = sqrt(v[0]);' >root.w
    [ "$(tungsten run root.w --print v)" = "v = 3" ]
    "$2" embedding/sweep.py
    tungsten env make -C 5-stencil check

    read -ra flags < <(PKG_CONFIG_PATH=$1/lib/pkgconfig pkg-config --cflags --libs scheelite)
    cc -std=c99 -Wall -Wextra -Werror embedding/squares.c -o squares "${flags[@]}"
    ./squares embedding/squares.w

    paint source=5-stencil/bench.paint image=image set=W=4 set=H=4 set=STEPS=2
    simfabric elf=image core=alone
    HYDRA_IFACE=lo UCX_TLS=self,sm mpirun -host 127.0.0.1:2 -n 2 simfabric elf=image core=shared
    cmp alone shared

    for page in tungsten tungsten-run paint simfabric; do
        grep -q '^\.SH SYNOPSIS' "$1/share/man/man1/$page.1"
    done
)

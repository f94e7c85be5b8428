# shellcheck shell=sh
eval "$("$CONDA_PREFIX/bin/tungsten" env | grep -E '^export (FLUTEMK|TESTMK)=')"

# shellcheck shell=sh
unset FLUTEMK TESTMK

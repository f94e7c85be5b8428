#!/bin/sh
# A kernel on one PE, its machine code, and a stencil on a mesh. Needs the commands on PATH.
set -eu
cd "$(dirname "$0")"

show() {
    printf '\n$ %s\n' "$*"
    "$@"
}

show cat 2-kernel/axpy.w
show tungsten run 2-kernel/axpy.w --set N=4 --in x=1,2,3,4 --in y=10,20,30,40 --print y
show carbide source=2-kernel/axpy.w set=N=4
show tungsten run 5-stencil/bench.paint --set W=3 --set H=3 --set STEPS=1 \
    --in mesh.u=0,0,0,0,8,0,0,0,0 --print mesh.u --log

# shellcheck disable=SC2016
printf '\n%s\n' 'For these commands in your own shell: eval "$(build/bin/tungsten env)"' \
    'The tutorial is docs/tutorial.md.'

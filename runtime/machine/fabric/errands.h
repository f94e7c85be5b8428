// An errand is what a crossbar has left to do to the channel behind an outer port, once it has
// decided to move a wavelet. Nothing depends on it before the routers' cycle ends. On a large mesh
// each channel is a miss of the host's cache, so errands are done in bulk, where the misses
// overlap.
#pragma once

#include "runtime/machine/fabric/crossbars.h"

void errands_run(Shard *shard);

// Makes room for one for each of the tiles, and returns the first.
INLINE Errand *errands_add(Shard *shard, ErrandKind kind, Tiles tiles) {
    Errands *errands = &shard->errands[kind];
    if (G_UNLIKELY(errands->count + STRIP_TILES > MOST_ERRANDS)) errands_run(shard);
    Errand *first = errands->list + errands->count;
    errands->count += __builtin_popcountll(tiles);
    return first;
}

// Which links between neighbours the routes use, once each `|` is settled.
#pragma once

#include "compiler/paint/painting.h"

// The route of the plan's mark `index`, less the ports that it drops on this tile.
Route route_on_tile(Painting *painting, const Tile *tile, uint32_t index);

// Adds the colors that the neighbour beyond `port` sends to the tile.
void find_arrivals(Painting *painting, const Tile *tile, Port port, GPtrArray *colors);

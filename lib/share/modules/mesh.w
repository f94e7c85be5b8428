// Communication over a rectangle of PEs that all make the same calls in the same order. This gives
// the collectives for sp; mesh_hp, mesh_xp and the like give those for other types.

import mesh_sp;

// Returns once every PE of the scope has called it.
inline function mesh_barrier(xp scope) { mesh_combine(scope, MESH_SUM, 0.0); }

// The rest use fixed routes alone, so they need no bus.

// `u` is a tile of rows x columns cells, within a border one cell wide. Fills the border, corners
// too, from the neighbours' tiles. The border along the rectangle's own edge keeps its values.
function halo_exchange(xp rows, xp columns, sp u[][]) {
    xp x = mesh_x(), y = mesh_y();
    mesh_trade_strips(MESH_ROW, x, columns, 0, columns + 1, 1, rows + 2, u);
    mesh_trade_strips(MESH_COLUMN, y, rows, 0, rows + 1, 1, columns + 2, u);
}

// Copies the first `count` values of the PE at (0, 0) to every other PE.
function broadcast(xp count, sp values[]) { mesh_broadcast_from_corner(count, values); }

// Replaces each of the first `count` values with its sum over all PEs. Each row adds from east to
// west, and then the first column from south to north, so every PE and every run gets the same bits.
function all_reduce(xp count, sp values[]) {
    mesh_chain(MESH_SUM, mesh_x(), mesh_y(), 0, 0, count, values);
    broadcast(count, values);
}

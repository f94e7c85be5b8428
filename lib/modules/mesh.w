// Communication over a rectangle of PEs that all make the same calls in the same order. The routes
// come from mesh.paint.

xp param MESH_WIDTH, MESH_HEIGHT;
xp param MESH_LEFT = 0, MESH_TOP = 0; // where the rectangle lies in the fabric

// Each of the first four carries values one PE in its direction. East is +x, and south is +y.
sp socket mesh_east, mesh_west, mesh_south, mesh_north, mesh_all;

// This PE's column and row, counted from the rectangle's corner.
function mesh_x() -> xp {
    xp column[1] address(0x7c46);
    return column[0] - MESH_LEFT;
}

function mesh_y() -> xp {
    xp row[1] address(0x7c45);
    return row[0] - MESH_TOP;
}

// `u` is a tile of rows x columns cells, within a border one cell wide. Fills the border, corners
// too, from the neighbours' tiles. The border along the rectangle's own edge keeps its values.
function halo_exchange(xp rows, xp columns, sp u[][]) {
    xp x = mesh_x(), y = mesh_y();
    xp west = x > 0 ? rows + 2 : 0, east = x < MESH_WIDTH - 1 ? rows + 2 : 0;
    parallel {
        i in [0, east) mesh_east[] <- u[i][columns];
        i in [0, west) mesh_west[] <- u[i][1];
        i in [0, west) u[i][0] <- mesh_east[];
        i in [0, east) u[i][columns + 1] <- mesh_west[];
    }
    xp north = y > 0 ? columns + 2 : 0, south = y < MESH_HEIGHT - 1 ? columns + 2 : 0;
    parallel {
        j in [0, south) mesh_south[] <- u[rows][j];
        j in [0, north) mesh_north[] <- u[1][j];
        j in [0, north) u[0][j] <- mesh_south[];
        j in [0, south) u[rows + 1][j] <- mesh_north[];
    }
}

// Copies the first `count` values of the PE at (0, 0) to every other PE.
function broadcast(xp count, sp values[]) {
    xp x = mesh_x(), y = mesh_y();
    if (x > 0 || y > 0) {
        i in [0, count) values[i] <- mesh_all[];
    } else if (MESH_WIDTH > 1 || MESH_HEIGHT > 1) {
        i in [0, count) mesh_all[] <- values[i];
    }
}

// Replaces each of the first `count` values with its sum over all PEs. Each row adds from east to
// west, and then the first column from south to north, so every PE and every run gets the same bits.
function all_reduce(xp count, sp values[]) {
    xp x = mesh_x(), y = mesh_y();
    let i in [0, count);
    if (x > 0) {
        if (x == MESH_WIDTH - 1) ∀i mesh_west[] <- values[i];
        else ∀i mesh_west[] <- mesh_west[] + values[i];
    } else {
        if (MESH_WIDTH > 1) ∀i values[i] <- mesh_west[] + values[i];
        if (y == 0) {
            if (MESH_HEIGHT > 1) ∀i values[i] <- mesh_north[] + values[i];
        } else if (y == MESH_HEIGHT - 1) {
            ∀i mesh_north[] <- values[i];
        } else {
            ∀i mesh_north[] <- mesh_north[] + values[i];
        }
    }
    broadcast(count, values);
}

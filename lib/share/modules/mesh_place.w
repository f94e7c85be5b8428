// Where a PE lies in the rectangle that the modules mesh and message work over.

xp param MESH_WIDTH, MESH_HEIGHT;
xp param MESH_LEFT = 0, MESH_TOP = 0; // where the rectangle lies in the fabric

// A scope is the PEs that act together. The first two are also called axes.
xp const MESH_ROW = 1, MESH_COLUMN = 2, MESH_ALL = 3;

// This PE's column and row, counted from the rectangle's corner.
function mesh_x() -> xp {
    xp column[1] address(0x7c46);
    return MESH_WIDTH == 1 ? 0 : column[0] - MESH_LEFT;
}

function mesh_y() -> xp {
    xp row[1] address(0x7c45);
    return MESH_HEIGHT == 1 ? 0 : row[0] - MESH_TOP;
}

inline function mesh_length(xp axis) -> xp { return axis == MESH_ROW ? MESH_WIDTH : MESH_HEIGHT; }
inline function mesh_position(xp axis) -> xp { return axis == MESH_ROW ? mesh_x() : mesh_y(); }

// A scope's PEs are ranked from 0, row by row.
inline function mesh_size(xp scope) -> s32 {
    return scope == MESH_ALL ? (s32)MESH_WIDTH * MESH_HEIGHT : (s32)mesh_length(scope);
}

inline function mesh_rank(xp scope) -> s32 {
    if (scope != MESH_ALL) return (s32)mesh_position(scope);
    return (s32)mesh_y() * MESH_WIDTH + (s32)mesh_x();
}

// The row and column of a rank in the whole rectangle. Division is far quicker in 16 bits.
inline function mesh_y_of(s32 rank) -> xp {
    if ((s32)MESH_WIDTH * MESH_HEIGHT <= 32767) return (xp)((u16)rank / (u16)MESH_WIDTH);
    return (xp)(rank / MESH_WIDTH);
}

inline function mesh_x_of(s32 rank) -> xp { return (xp)rank - mesh_y_of(rank) * MESH_WIDTH; }

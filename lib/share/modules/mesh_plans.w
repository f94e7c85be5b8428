// Chooses the shape of each collective from the size of the mesh and of the vector.
//
// A value takes 2 cycles to pass a router, and 9 to pass through a PE that adds its own. A PE takes
// one value a cycle. So a chain of n PEs takes 9n + count cycles. Every other tree shortens the
// chain, and pays for that with a PE that must take the vector, or a piece of it, twice.
// The bus takes time to set up and is slow to simulate, so it is used only to save a tenth or more.

import mesh_place;

xp const MESH_RELAY_CYCLES = 9;

// Groups, for a line of `others` PEs beside the root. Each group is a chain of lanes, whose head
// sends to the root by the bus. The PEs that are left over form a chain to the root itself.
//
//     root ← ○ ← ○   ● ← ○ ← ○   ● ← ○ ← ○
//       ↑────────────┴───────────┘
//
// Groups of n take 2 * others + 7n + count cycles, if the root keeps up. It does from n = count / 2.
// With k larger groups, counting its own, the root sets the pace: 9 * others / k + (k - 1) * count,
// or nearly.
inline function mesh_wants_star(xp others, xp count) -> u1 {
    return others > 1 && count <= (others <= 8 ? 3 : 2);
}

inline function mesh_root_keeps_up(xp others, xp count) -> u1 {
    return others > 3 && count <= (others >> 1) + 2;
}

inline function mesh_wants_groups(xp others, xp count) -> u1 {
    return mesh_wants_star(others, count) || mesh_root_keeps_up(others, count) || count < 5 * (others - 8);
}

inline function mesh_group_size(xp others, xp count) -> xp {
    u1 is_star = mesh_wants_star(others, count), keeps_up = mesh_root_keeps_up(others, count);
    if (is_star) return 1;
    if (keeps_up) return (count + 1) >> 1;
    xp groups = 2 + (count >> 1 < others - 1) + (count < others);
    return (xp)(((u16)others + (u16)count / 12) / (u16)groups) + 1;
}

// Teeth, for a long vector on a long line. A spine runs from the far end to the root. While it is
// on its way, the PEs nearer the root add up among themselves, in chains called teeth. The spine
// passes over each tooth by the bus. A tooth hands one half of the vector to each of two PEs, so the
// spine need wait only count / 2 cycles for the first one, and is a plain chain until then.
//
//     root   ○ → ○ → 2 ⇄ 1 ← 0   ○ → 2 ⇄ 1 ← 0 ← ○ ← ○
//       ↑────────────┴───┘   ↑───────┴───┘
//
// The spine enters at 0. PE 1 adds the tooth's first half and sends that on, and PE 2 the second.
// A stretch is a tooth with those three. Each can be longer than the one before, by what the spine
// takes to cross it, less what its PEs take to find their places.
xp const MESH_LEAST_STRETCH = 10;

inline function mesh_first_stretch(xp count) -> xp {
    return (xp)((u16)count / (2 * MESH_RELAY_CYCLES)) + MESH_LEAST_STRETCH;
}

inline function mesh_next_stretch(xp size) -> xp { return size + ((7 * size + 39) >> 5); }

inline function mesh_wants_teeth(xp axis, xp others, xp count) -> u1 {
    xp skipped = others - mesh_first_stretch(count);
    return mesh_length(axis) > 32 && count >= 128 && skipped > 16 + (count >> 5);
}

inline function mesh_wants_bus(xp axis, xp others, xp count) -> u1 {
    return mesh_wants_groups(others, count) || mesh_wants_teeth(axis, others, count);
}

// The ring, for a long vector and a root with PEs on both sides, which would take it once from each.
// The chain from one end passes over the root by the bus, and comes back from the other end.
//
//     ○ → ○ → ●   root ← ○ ← ○ ← ●
//             └──────────────────↑
inline function mesh_wants_ring(xp axis, xp root, xp count) -> u1 {
    xp pes = mesh_length(axis);
    return root > 0 && root < pes - 1 && count > 6 * pes + 32;
}

// The comb, for a long vector on a mesh. Its teeth are the rows, or the columns if those are longer.
// The vector is cut into pieces. The teeth add piece k into column k, and then go on to the next,
// while the spine winds from column k through the nearer ones to the root. So no PE takes more than
// one piece twice.
//
//     Piece 0:  root ← ○ ← ○ ← ○        Piece 1:  root   ● ← ○ ← ○
//                  ↑                                 ↑   ↓
//                  ● ← ○ ← ○ ← ○                     ○   ● ← ○ ← ○
//                  ↑                                 ↑   ↓
//                  ● ← ○ ← ○ ← ○                     ○ ← ● ← ○ ← ○
xp const MESH_TEETH_AXIS = MESH_WIDTH >= MESH_HEIGHT ? MESH_ROW : MESH_COLUMN;
xp const MESH_SPINE_AXIS = MESH_ALL - MESH_TEETH_AXIS;
xp const MESH_TEETH = min(MESH_WIDTH, MESH_HEIGHT), MESH_TOOTH_LENGTH = max(MESH_WIDTH, MESH_HEIGHT);

// Each piece's spine takes this much longer than the last one's, so the piece is this much shorter.
xp const MESH_TAPER = MESH_RELAY_CYCLES * max(MESH_TEETH - 1, 1);

inline function mesh_wants_comb(xp count) -> u1 {
    return MESH_TEETH > 1 && count >= max(2 * MESH_TAPER + 32, 5 * MESH_TOOTH_LENGTH);
}

inline function mesh_last_piece(xp pieces, xp count) -> xp {
    return (xp)((u16)(count - MESH_TAPER * (pieces * (pieces - 1) >> 1)) / (u16)pieces);
}

// With k pieces, the comb adds count / k + (k + 1) * MESH_TAPER / 2 cycles to the vector's own, and
// some for changing pieces. Each test below says that one more pays. For the longest vectors, every
// column is part of the spine and the last piece is the whole: that is one chain through all PEs.
inline function mesh_comb_pieces(xp count) -> xp {
    xp const CHANGE = 16;
    xp room = (xp)((u16)count / (MESH_TAPER + 2 * CHANGE));
    xp pieces = 2 + (room >= 3) + (room >= 6) + (room >= 10) + (room >= 15) + (room >= 21) + (room >= 28);
    u1 winds = pieces + (mesh_last_piece(pieces, count) + CHANGE * pieces) / MESH_TAPER >= MESH_TOOTH_LENGTH;
    return winds ? MESH_TOOTH_LENGTH : pieces;
}

inline function mesh_piece_start(xp piece, xp pieces, xp count) -> xp {
    return piece * mesh_last_piece(pieces, count) + MESH_TAPER * (piece * (2 * pieces - 1 - piece) >> 1);
}

// All-reduces and periodic halos keep to fixed routes, unless the mesh is so large that passing through
// each PE would take much longer than the bus.
u1 const MESH_KEEPS_TO_FIXED_ROUTES = max(MESH_WIDTH, MESH_HEIGHT) <= 48;

// Chains to the middle are half as long as those to the corner, but there they meet in pairs.
inline function mesh_wants_middle(xp count) -> u1 {
    s32 const AXES = (MESH_WIDTH > 2) + (MESH_HEIGHT > 2);
    return AXES > 0 && 2 * AXES * (s32)count < 11 * (MESH_WIDTH + MESH_HEIGHT - 2) - 20 * AXES;
}

// On the bus, an all-reduce of a short vector meets in the middle, which halves the distance.
inline function mesh_meeting_point(xp axis, xp count) -> xp {
    xp pes = mesh_length(axis);
    return pes >= 64 && count <= pes / 8 ? pes / 2 : 0;
}

// What the collectives travel on, whatever the type of their values.

import assert;
import mesh_place;

xp const MESH_SUM = 0, MESH_MIN = 1, MESH_MAX = 2;

// A router's ports, as its registers number them. East is +x, and south is +y.
xp const MESH_WEST = 0, MESH_EAST = 1, MESH_SOUTH = 2, MESH_NORTH = 3, MESH_HERE = 4;

inline function mesh_opposite(xp port) -> xp { return port ^ 1; }
inline function mesh_forwards(xp axis) -> xp { return axis == MESH_ROW ? MESH_EAST : MESH_SOUTH; }
inline function mesh_backwards(xp axis) -> xp { return mesh_opposite(mesh_forwards(axis)); }

// Fixed routes. Each of the first four is a lane, which carries values one PE in its direction.
// The others lead to every PE, from the one at (0, 0) and from the one in the middle.
socket mesh_east, mesh_west, mesh_south, mesh_north, mesh_all, mesh_middle;

inline function mesh_middle_of(xp axis) -> xp { return mesh_length(axis) / 2; }

// The bus is one color, which is routed anew for each use, as a circuit. Its switch positions are:
//
//   0  At rest: from the PE back to itself. What a neighbour sends early waits.
//   1  The circuit. A PE writes this rule, and flips to it.
//   2  For a PE that first sends, and then lets the PEs behind it through.
//
// The last sender ends with a control wavelet that puts each router on its way back to rest. Each
// PE sends a token, which only position 0 takes, so its return says that the circuit is over.
socket mesh_bus [[iq=7]];

// A rule has one input port, and a set of outputs.
inline function mesh_rule(xp input, xp outputs) -> u16 { return (u16)(input << 5 | outputs); }

inline function mesh_open(u16 first, u16 second) {
    u16 const NO_THIRD = 0xa000;
    u16 queue[1] address(0x7bc0 + 2 * 7), switches[24][4] address(0x7c80);
    u32 pairs[24][2] address(0x7c80);
    u16 color = queue[0] & 31;
    if (second) pairs[color][0] = (u32)(second | NO_THIRD) << 16 | (u32)first;
    else switches[color][0] = first;
    mesh_bus.flip;
}

inline function mesh_send_token() { mesh_bus[] <- 0:u32; }

// A PE joins a circuit in one of these three ways.
inline function mesh_open_to_send(xp outputs) { mesh_open(mesh_rule(MESH_HERE, outputs), 0); }

inline function mesh_open_to_take_turns(xp direction) {
    xp outputs = 1 << direction;
    mesh_open(mesh_rule(MESH_HERE, outputs), mesh_rule(mesh_opposite(direction), outputs));
}

inline function mesh_open_to_carry(xp input, xp outputs) {
    mesh_open(mesh_rule(input, outputs), 0);
    mesh_send_token();
}

// The last sender closes the circuit, and any other gives way to those behind it.
inline function mesh_stop_sending(u1 is_last) {
    wv const RESET = {0x9249, 0x0980};
    if (is_last) mesh_bus[] <- control(RESET);
    else mesh_bus.flip;
    mesh_send_token();
}

inline function mesh_close() { mesh_stop_sending(1); }

// Every PE of a circuit ends with this.
inline function mesh_await_close() { u32 token = (u32)mesh_bus[]; }

inline function mesh_check_root(xp scope, s32 root) {
    u1 root_is_in_scope = (u32)root < (u32)mesh_size(scope);
    assert(root_is_in_scope);
}

// The set of ports along an axis that lead to a PE of the rectangle.
inline function mesh_neighbours(xp axis, xp position) -> xp {
    xp behind = 1 << mesh_backwards(axis), ahead = 1 << mesh_forwards(axis);
    return (position > 0 ? behind : 0) | (position < mesh_length(axis) - 1 ? ahead : 0);
}

// The port along an axis that leads to `root`, or `otherwise` at the root's own position.
inline function mesh_towards(xp axis, xp position, xp root, xp otherwise) -> xp {
    xp side = root > 0 && position < root ? mesh_forwards(axis) : mesh_backwards(axis);
    return position == root ? otherwise : side;
}

// Opens a circuit from the root to all its scope: along its row, and from there along each
// column. Says whether this PE is the root.
inline function mesh_open_broadcast(xp scope, s32 root) -> u1 {
    mesh_check_root(scope, root);
    xp input = MESH_HERE, ports = 0;
    if (scope & MESH_ROW) {
        xp x = mesh_x();
        input = mesh_towards(MESH_ROW, x, scope == MESH_ALL ? mesh_x_of(root) : (xp)root, input);
        ports = mesh_neighbours(MESH_ROW, x);
    }
    if (scope & MESH_COLUMN) {
        xp y = mesh_y(), root_y = scope == MESH_ALL ? mesh_y_of(root) : (xp)root;
        input = mesh_towards(MESH_COLUMN, y, root_y, input);
        ports = (y == root_y ? ports : 0) | mesh_neighbours(MESH_COLUMN, y);
    }
    if (input == MESH_HERE) mesh_open_to_send(ports);
    else mesh_open_to_carry(input, ports ^ (1 << input | 1 << MESH_HERE));
    return input == MESH_HERE;
}

// A reduction along a line of PEs cuts it into groups. Each group adds along a chain of lanes, at 9
// cycles a PE, and sends its result to the root by the bus, at 2 cycles a PE. But the root takes
// `count` cycles for each group. So short vectors want a star, middling ones groups that keep the
// root just busy, long ones a few groups, and the longest a single chain. The limits are measured.
inline function mesh_wants_star(xp pes, xp count) -> u1 {
    return pes > 2 && count <= (pes > 5 ? 2 + 26 / max(pes, 8) : 2);
}

inline function mesh_wants_many_groups(xp pes, xp count) -> u1 {
    return pes > 11 && count <= pes / 2;
}

inline function mesh_few_groups(xp pes, xp count) -> xp {
    return (count / 9 + 12 < pes) + (count + 24 < pes + pes / 2) + (count + 24 < pes);
}

// The size of each group but the root's.
inline function mesh_far_group_size(xp pes, xp count) -> xp {
    u1 star = mesh_wants_star(pes, count), many = mesh_wants_many_groups(pes, count);
    if (star) return 1;
    // With a power of two, a PE finds its group sooner.
    if (many) return count <= 4 ? 2 : count <= 8 ? 4 : max((count + 1) >> 1, 8);
    return (xp)((7 * (u16)pes + (u16)count) / (u16)(7 * mesh_few_groups(pes, count) + 9));
}

inline function mesh_root_group_size(xp pes, xp count) -> xp {
    u1 star = mesh_wants_star(pes, count), many = mesh_wants_many_groups(pes, count);
    xp size = mesh_far_group_size(pes, count);
    return star || many ? size : pes - mesh_few_groups(pes, count) * size;
}

// All-reduces and periodic halos keep to fixed routes, unless the mesh is so large that passing through
// each PE would take much longer than the bus.
inline function mesh_wants_chains() -> u1 { return max(MESH_WIDTH, MESH_HEIGHT) <= 48; }

// Chains to the middle are half as long as those to the corner, but there they meet in pairs.
inline function mesh_wants_middle(xp count) -> u1 {
    s32 const AXES = (MESH_WIDTH > 2) + (MESH_HEIGHT > 2);
    return AXES > 0 && 2 * AXES * (s32)count < 11 * (MESH_WIDTH + MESH_HEIGHT - 2) - 20 * AXES;
}

// The root's column takes each value twice, from its row and from its column. For a vector that is
// long enough, one chain that winds through every PE is quicker.
inline function mesh_wants_one_chain(xp count) -> u1 {
    s32 const DETOUR = 9 * (MESH_WIDTH - 1) * (MESH_HEIGHT - 1);
    return DETOUR > 0 && (s32)count > DETOUR;
}

// On the bus, an all-reduce of a short vector meets in the middle, which halves the distance.
inline function mesh_meeting_point(xp axis, xp count) -> xp {
    xp pes = mesh_length(axis);
    return pes >= 64 && count <= pes / 8 ? pes / 2 : 0;
}

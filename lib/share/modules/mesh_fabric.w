// What the collectives travel on, whatever the type of their values.

import assert;
import mesh_place;

// None is also a scope, so that a call which has the two the wrong way round is a fault.
xp const MESH_SUM = 4, MESH_MIN = 5, MESH_MAX = 6;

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
//   2  Its second rule, if it has one: most often to let the PEs behind it through.
//
// The last sender ends with a control wavelet that puts each router on its way back to rest. Each
// PE sends a token, which only position 0 takes, so its return says that the circuit is over.
socket mesh_bus [[iq=7]];

// A rule has one input port, and a set of outputs.
inline function mesh_rule(xp input, xp outputs) -> u16 { return (u16)(input << 5 | outputs); }

// The three rules of a circuit along a line, whose values travel in `direction`.
inline function mesh_sending(xp direction) -> u16 { return mesh_rule(MESH_HERE, 1 << direction); }

inline function mesh_passing(xp direction) -> u16 {
    return mesh_rule(mesh_opposite(direction), 1 << direction);
}

inline function mesh_receiving(xp direction) -> u16 {
    return mesh_rule(mesh_opposite(direction), 1 << MESH_HERE);
}

// Writes position 1, and the next word too if there is one: that holds positions 2 and 3.
inline function mesh_open_switch(u16 first, u1 has_next_word, u16 next_word) {
    u16 queue[1] address(0x7bc0 + 2 * 7), switches[24 * 4] address(0x7c80);
    u16 at = (queue[0] & 31) * 4;
    switches[at] = first;
    if (has_next_word) switches[at + 1] = next_word;
    mesh_bus.flip;
}

inline function mesh_as_last_position(u16 rule) -> u16 { return rule | 0xa000; }

inline function mesh_open(u16 rule) { mesh_open_switch(rule, 0, 0); }

inline function mesh_open_with_two(u16 first, u16 second) {
    mesh_open_switch(first, 1, mesh_as_last_position(second));
}

inline function mesh_send_token() { mesh_bus[] <- 0:u32; }

// For a PE that will not send.
inline function mesh_open_to_carry(u16 rule) {
    mesh_open(rule);
    mesh_send_token();
}

// Likewise, in a circuit that is advanced halfway.
inline function mesh_open_for_both_halves(u16 rule) {
    mesh_open_with_two(rule, rule);
    mesh_send_token();
}

inline function mesh_close() {
    wv const RESET = {0x9249, 0x0980};
    mesh_bus[] <- control(RESET);
    mesh_send_token();
}

// Moves every router of the circuit on to its next position.
inline function mesh_advance() {
    wv const ADVANCE = {0x9249, 0x0940};
    mesh_bus[] <- control(ADVANCE);
}

// PEs that take turns send nearest first. All end alike, to save a branch, but only the last one's
// router lets its close out. Another's waits there until the circuit is over, and then does nothing.
inline function mesh_open_to_take_turns(xp direction, u1 is_last) {
    u16 sending = mesh_as_last_position(mesh_sending(direction));
    u16 passing = mesh_as_last_position(mesh_passing(direction));
    mesh_open_switch(mesh_sending(direction), 1, is_last ? sending : passing);
}

inline function mesh_end_turn() {
    mesh_bus.flip;
    mesh_close();
}

// Every PE of a circuit ends with this.
inline function mesh_await_close() { u32 token = (u32)mesh_bus[]; }

inline function mesh_check_scope(xp scope) {
    u1 scope_is_row_column_or_all = scope >= MESH_ROW && scope <= MESH_ALL;
    assert(scope_is_row_column_or_all);
}

inline function mesh_check_op(xp op) {
    u1 op_is_sum_min_or_max = op >= MESH_SUM && op <= MESH_MAX;
    assert(op_is_sum_min_or_max);
}

inline function mesh_check_root(xp scope, s32 root) {
    mesh_check_scope(scope);
    u1 root_is_in_scope = (u32)root < (u32)mesh_size(scope);
    assert(root_is_in_scope);
}

// The set of ports along an axis that lead to a PE of the rectangle.
inline function mesh_neighbours(xp axis, xp position) -> xp {
    xp behind = 1 << mesh_backwards(axis), ahead = 1 << mesh_forwards(axis);
    return (position > 0 ? behind : 0) | (position < mesh_length(axis) - 1 ? ahead : 0);
}

// The rule of a PE that is not the root of a broadcast along an axis. It keeps each value, and hands
// it on to the next PE if there is one.
inline function mesh_hearing(xp axis, xp position, xp root) -> u16 {
    xp last = mesh_length(axis) - 1, forwards = mesh_forwards(axis), backwards = mesh_backwards(axis);
    u16 at_start = mesh_receiving(backwards), before = at_start | mesh_passing(backwards);
    u16 at_end = mesh_receiving(forwards), after = at_end | mesh_passing(forwards);
    u16 if_before = position == 0 ? at_start : before, if_after = position == last ? at_end : after;
    xp limit = root == last ? 32767 : root; // so that a constant root at the end needs no test
    return position <= limit ? if_before : if_after;
}

inline function mesh_line_rule(xp axis, xp root) -> u16 {
    xp position = mesh_position(axis);
    u16 telling = mesh_rule(MESH_HERE, mesh_neighbours(axis, root));
    u16 hearing = mesh_hearing(axis, position, root);
    return position == root ? telling : hearing;
}

// Along the root's row, and from there along each column.
inline function mesh_broadcast_rule(xp scope, s32 root) -> u16 {
    if (scope != MESH_ALL) return mesh_line_rule(scope, (xp)root);
    xp y = mesh_y(), root_y = mesh_y_of(root);
    u16 in_row = mesh_line_rule(MESH_ROW, mesh_x_of(root)) | mesh_neighbours(MESH_COLUMN, root_y);
    u16 elsewhere = mesh_hearing(MESH_COLUMN, y, root_y);
    return y == root_y ? in_row : elsewhere;
}

// Opens a circuit from the root to all its scope. Says whether this PE is the root.
inline function mesh_open_broadcast(xp scope, s32 root) -> u1 {
    mesh_check_root(scope, root);
    u16 rule = mesh_broadcast_rule(scope, root);
    mesh_open(rule);
    u1 is_root = rule >= mesh_rule(MESH_HERE, 0);
    if (!is_root) mesh_send_token();
    return is_root;
}

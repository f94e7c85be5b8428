// Messages between any two PEs of a rectangle. A message is a header and up to MESSAGE_LONGEST
// wavelets, and the routers find its way.

import assert;
import mesh_place;

xp const MESSAGE_LONGEST = 63;

socket message_port;

// The header for a message of `length` wavelets to the PE at (x, y) of the rectangle.
inline function message_header(xp x, xp y, xp length) -> u32 {
    u1 address_is_in_rectangle = (u16)x < MESH_WIDTH && (u16)y < MESH_HEIGHT;
    assert(address_is_in_rectangle);
    assert((u16)length <= MESSAGE_LONGEST);
    xp here = mesh_y(), column = x + MESH_LEFT, row = y + MESH_TOP;
    u16 low = (u16)(row << 8 | (y < here ? 0x80 : 0) | (y > here ? 0x40 : 0) | length);
    u16 high = (u16)(column << 4 | row >> 8);
    return (u32)low | (u32)high << 16;
}

// Starts a message. The caller then writes its `length` values, of any types, to message_port[].
inline function message_begin(xp x, xp y, xp length) {
    message_port[] <- message_header(x, y, length);
}

// Waits for a message, and gives its length. The caller then reads that many from message_port[].
inline function message_await() -> xp { return (xp)(u32)message_port[] & MESSAGE_LONGEST; }

inline function message_send(xp x, xp y, xp length, sp values[]) {
    message_begin(x, y, length);
    i in [0, length) message_port[] <- values[i];
}

// Gives the message's length. `values` has room for `room` of them.
inline function message_receive(xp room, sp values[]) -> xp {
    xp length = message_await();
    assert(length <= room);
    i in [0, length) values[i] <- (sp)message_port[];
    return length;
}

// Why a transfer cannot go on: what lies along its route, and at the far end.
#pragma once

#include "runtime/machine/ending/census.h"
#include "runtime/machine/fabric/wiring.h"

// In the order in which they are told.
typedef enum CauseKind {
    // The root of a deadlock, or as near to it as can be seen
    CAUSE_NO_RULE,     // no rule there takes or sends the wavelets
    CAUSE_SUSPENDED,   // by a teardown
    CAUSE_SWITCHED,    // the switch is in another position
    CAUSE_NO_STREAM,   // the route starts outside the fabric, where the host has fed nothing
    CAUSE_NO_SOCKET,   // the PE there has no socket on the color, or no kernel
    CAUSE_EDGE,        // the route starts outside the fabric, and no more is known
    CAUSE_USED_UP,     // all that the host fed there has gone in
    CAUSE_FINISHED,    // the PE there has finished
    CAUSE_MICROTHREAD, // a task needs one that is busy with another transfer
    CAUSE_MESSAGE,     // on a color that carries messages
    CAUSE_NO_COLOR,    // the queue's register names none
    CAUSE_SHADOWED,    // an earlier queue of this PE has the same color
    // A link in one
    CAUSE_PEER, // the PE there has not finished, or is on another rank
} CauseKind;

typedef struct Cause {
    CauseKind kind;
    Place place; // where the trail ends
    int color;
    Port port;
    bool downstream; // the trail ends on the way to a receiver
    bool held_back;  // it turned downstream at `fork`, into another branch of a multicast
    Place fork;
} Cause;

// For a thread that is sending or receiving on a fabric queue. `memo` is a
// channel_table_new(g_free), in which it remembers routes while the machine stays as it is.
Cause find_cause(const Pe *pe, const ThreadView *view, GHashTable *memo);

void cause_append(GString *out, const Cause *cause);

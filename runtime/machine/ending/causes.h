// Why a transfer cannot go on: what lies along its route, and at the far end.
#pragma once

#include "runtime/machine/ending/census.h"

typedef enum CauseKind {
    // The root of a deadlock, or as near to it as can be seen
    CAUSE_NO_RULE,    // no rule there takes or sends the wavelets
    CAUSE_SUSPENDED,  // by a teardown
    CAUSE_SWITCHED,   // the switch is in another position
    CAUSE_EDGE,       // the route starts outside the fabric
    CAUSE_NO_SOCKET,  // the PE there has no socket on the color, or no kernel
    CAUSE_FINISHED,   // the PE there has finished
    CAUSE_NO_MESSAGE, // on a color that carries messages
    CAUSE_NO_COLOR,   // the queue's register names none
    CAUSE_SHADOWED,   // an earlier queue of this PE has the same color
    // A link in one
    CAUSE_PEER, // the PE there has not finished, or is on another rank
} CauseKind;

typedef struct Cause {
    CauseKind kind;
    int x, y, color; // where the trail ends
    char port;       // the letter of the port concerned
} Cause;

// For a thread that is sending or receiving on a fabric queue. `signposts` is a
// channel_table_new(g_free), in which it remembers routes while the machine stays as it is.
Cause find_cause(const Machine *machine, const Tile *tile, const ThreadView *view,
                 GHashTable *signposts);

void cause_append(GString *out, const Cause *cause, bool sending);

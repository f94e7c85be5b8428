// The host's side of a machine: what it has fed, collected and written. A core keeps this, so a run
// that is stopped and run on with the same terms gives what an unbroken run gives.
//
// A stream is known by its port and its `file`, which is NULL for a program's own calls. Naming the
// same file again carries that stream on; any other is a further one.
#pragma once

#include "runtime/machine/machine.h"

typedef struct HostState HostState;

// `machine` was made from `image` for `cluster`, and must outlive this. NULL if a core's record is
// damaged.
HostState *host_new(const Image *image, Machine *machine, const Cluster *cluster,
                    Diagnostics *diagnostics);
void host_free(HostState *host);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HostState, host_free)

static inline bool same_port(EdgePort a, EdgePort b) {
    return a.x == b.x && a.y == b.y && a.port == b.port && a.color == b.color;
}

// Feeds those wavelets of the stream that the machine has not been given yet.
bool host_feed(HostState *host, EdgePort port, const char *file, const uint32_t *wavelets,
               size_t count, Diagnostics *diagnostics);

// Whether `file` may hold an earlier part of the stream, which a core of release 0.1 did not keep.
bool host_would_lose(const HostState *host, EdgePort port, const char *file);
bool host_listen(HostState *host, EdgePort port, const char *file, Diagnostics *diagnostics);

// The wavelets (uint32_t) of a listened port, lent until this is next called: for a file, the
// whole stream; otherwise those since the last call.
const GArray *host_collect(HostState *host, EdgePort port);

// Warns of wavelets at ports where only an earlier run listened.
void host_warn_of_uncollected(HostState *host, Diagnostics *diagnostics);

// To be called after writing a symbol.
void host_note_input(HostState *host);

// As machine_run, but a machine that has been fed is not finished until it is idle.
Outcome host_run(HostState *host, uint64_t cycles);
// After a run: refuses one that had finished before its inputs were written.
bool host_inputs_were_used(const HostState *host, Diagnostics *diagnostics);
void host_explain(const HostState *host, GString *out);

// How far recordings have got, in their own terms; or NULL. It is dropped when the machine moves
// on. Setting takes it.
GBytes *host_recording_progress(const HostState *host);
void host_set_recording_progress(HostState *host, GBytes *recorded);

bool host_save(HostState *host, const char *path, Diagnostics *diagnostics);

// The recordings of one machine.
#pragma once

#include "runtime/data/host_state.h"
#include "runtime/record/recording.h"

typedef struct Recorder Recorder;

Recorder *recorder_new(void);
void recorder_free(Recorder *recorder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recorder, recorder_free)

// Why the request is ill formed, or NULL.
const char *request_flaw(const RecordRequest *request);
// What the compiler has to be told, for a program that is built from source. The caller frees it.
char *request_compiler_word(const RecordRequest *request);

// Whether the image has what a well formed request names.
bool request_suits(const RecordRequest *request, const Image *image, Diagnostics *diagnostics);

// Copies a well formed request. The recording is empty until it is attached.
Recording *recorder_add(Recorder *recorder, const RecordRequest *request);
void recorder_remove(Recorder *recorder, Recording *recording);
const GPtrArray *recorder_recordings(const Recorder *recorder);

// Adds the compiler's word for each.
void recorder_add_words(const Recorder *recorder, GStrvBuilder *words);

// Attaches the recordings that are not yet, and sets the `probes` of `options`, with which the
// caller must refit the machine. Those that a core has kept count of go on where they were.
bool recorder_attach(Recorder *recorder, const Image *image, Machine *machine, HostState *host,
                     MachineOptions *options, Diagnostics *diagnostics);
// Forgets the machine, and all frames.
void recorder_detach(Recorder *recorder);

// After a run: makes the frames ready to be read, and writes the files. Under MPI it is called
// once, and leaves the frames on rank 0.
bool recorder_settle(Recorder *recorder, Diagnostics *diagnostics);
// After that, and before a core is written.
void recorder_note_progress(const Recorder *recorder, HostState *host);

// Tells of PEs that reached a line less often than others, or of a line that none did.
void recorder_warn_of_gaps(const Recorder *recorder, Diagnostics *diagnostics);

// show.c: prints a line for each frame of each PE that has had none yet, in order of time. The
// recordings must be timed, and their machine stopped.
void recordings_print(FILE *stream, Recording *const *recordings, size_t count);

// What the files of libscheelite share.
#pragma once

#include "lib/base/headroom.h"
#include "runtime/host/library/thread_state.h"
#include "runtime/host/scheelite.h"
#include "runtime/host/session.h"
#include "runtime/record/recorder.h"
#include "runtime/run/instruments.h"

// How the program was loaded, so that it can be built again.
typedef struct BuildSettings {
    const char *path, *folder;
    GPtrArray *settings, *library_paths, *words;
} BuildSettings;

typedef struct ReplayLog ReplayLog;

struct Scheelite {
    Diagnostics *diagnostics;
    volatile sig_atomic_t interrupted;
    uint64_t progress; // atomic

    // Of the program that is loaded
    Session *loaded; // or NULL
    Arena *arena;
    BuildSettings build;
    GStrv remarks;
    GHashTable *lines;     // each symbol's name, to an array of its MapEntry
    GArray *listened;      // of EdgePort
    ReplayLog *replay_log; // since its reset; NULL if they cannot be done again
    MachineOptions plain;  // for a machine that nothing watches
    bool is_watched;       // the machine is fitted for `instruments`
    Instruments instruments;
    Recorder *recorder;
    GPtrArray *numbered; // its recordings; NULL for those that were stopped
    GPtrArray *showing;  // those for scheelite_shown

    // What the caller has been lent.
    GString *listing;
    GPtrArray *names;
    Arena *layouts, *profiled;
    const ScheeliteProfile *profile;
    char *shown;
};

// Each call of the interface that does any work opens with one of these. They differ in what is
// left if memory runs out: all that the session had, or no program.
#define LIBRARY_CALL(session)                                                                      \
    WITH_DEFAULT_THREAD_STATE;                                                                     \
    ON_OUT_OF_MEMORY return report_out_of_memory((session)->diagnostics)
#define LIBRARY_CALL_THAT_RUNS(session)                                                            \
    WITH_DEFAULT_THREAD_STATE;                                                                     \
    ON_OUT_OF_MEMORY return library_give_up(session)

// program.c. Each reports to the session's diagnostics.
bool library_begin(Scheelite *session); // of a call that needs a program
bool library_give_up(Scheelite *session);
Session *library_build(Scheelite *session);
void library_adopt(Scheelite *session, Session *built);
// Gives a new machine the session's listened ports and recordings.
bool library_connect(Scheelite *session);

// replay.c: the calls that change the machine. They are logged, up to a limit, so that they can be
// made again when a recording needs the program to be built again.
typedef struct HostCall {
    enum { CALL_WRITE, CALL_FEED, CALL_RUN } kind;
    const char *name; // of a symbol
    bool as_field;
    NumberFormat format;
    EdgePort port;
    const void *data;
    size_t size;
    uint64_t until; // the cycle at which a run stopped; NO_CYCLE_CAP if it came to rest
} HostCall;

ReplayLog *replay_log_new(void);
void replay_log_free(ReplayLog *replay_log);
void log_call(Scheelite *session, const HostCall *call);
bool make_call(Scheelite *session, const HostCall *call); // and logs it
bool replay_calls(Scheelite *session);

// symbols.c
ScheeliteSymbol describe_values(ScalarType type, const Shape *shape);
const ScheeliteStruct *lend_layout(Scheelite *session, const Record *record); // which may be NULL
bool parse_format(const char *text, NumberFormat *format, Diagnostics *diagnostics);
bool write_symbol(Scheelite *session, const HostCall *call);

// runs.c
void forget_profile(Scheelite *session);
// Whether its files and those of the recordings can all be written.
bool outputs_are_writable(Scheelite *session, const InstrumentRequest *request);
// Gives the machine the session's recordings, and `request` unless that is NULL.
bool refit_machine(Scheelite *session, const InstrumentRequest *request);

// recordings.c
bool attach_recordings(Scheelite *session);

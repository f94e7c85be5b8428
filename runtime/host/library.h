// What the files of libscheelite share.
#pragma once

#include "lib/base/headroom.h"
#include "runtime/host/scheelite.h"
#include "runtime/host/session.h"
#include "runtime/host/thread_state.h"
#include "runtime/record/recorder.h"
#include "runtime/simfabric/insight.h"

// How the program was loaded, so that it can be built again.
typedef struct Recipe {
    const char *path, *folder;
    GPtrArray *settings, *library_paths, *words;
} Recipe;

typedef struct Deeds Deeds;

struct Scheelite {
    Diagnostics *diagnostics;
    volatile sig_atomic_t interrupted;
    uint64_t progress; // atomic

    // Of the program that is loaded
    Session *loaded; // or NULL
    Arena *arena;
    Recipe recipe;
    GStrv remarks;
    GHashTable *lines;    // each symbol's name, to an array of its MapEntry
    GArray *listened;     // of EdgePort
    Deeds *deeds;         // since its reset; NULL if they cannot be done again
    MachineOptions plain; // for a machine that nothing watches
    bool is_watched;      // the machine is fitted for `insight`
    Insight insight;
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

// scheelite.c. Each reports to the session's diagnostics.
bool library_begin(Scheelite *session); // of a call that needs a program
bool library_give_up(Scheelite *session);
Session *library_build(Scheelite *session);
void library_adopt(Scheelite *session, Session *built);
// Gives a new machine the session's listened ports and recordings.
bool library_connect(Scheelite *session);

// library_symbols.c
ScheeliteSymbol describe_values(ScalarType type, const Shape *shape);
const ScheeliteStruct *lend_layout(Scheelite *session, const Record *record); // which may be NULL
bool parse_format(const char *text, NumberFormat *format, Diagnostics *diagnostics);

// library_deeds.c: what the caller does to the machine. The deeds are kept, up to a limit, for when
// a recording needs the program to be built again.
typedef struct Deed {
    enum { DEED_WRITE, DEED_FEED, DEED_RUN } kind;
    const char *name; // of a symbol
    bool as_field;
    NumberFormat format;
    EdgePort port;
    const void *data;
    size_t size;
    uint64_t until; // the cycle at which a run stopped; NO_CYCLE_CAP if it came to rest
} Deed;

Deeds *deeds_new(void);
void deeds_free(Deeds *deeds);
void keep_deed(Scheelite *session, const Deed *deed);
bool do_deed(Scheelite *session, const Deed *deed); // and keeps it
bool redo_deeds(Scheelite *session);

// library_symbols.c
bool write_symbol(Scheelite *session, const Deed *deed);

// library_runs.c
void forget_profile(Scheelite *session);
// Whether its files and those of the recordings can all be written.
bool outputs_are_sound(Scheelite *session, const InsightRequest *request);
// Gives the machine the session's recordings, and `request` unless that is NULL.
bool refit_machine(Scheelite *session, const InsightRequest *request);

// library_recordings.c
bool attach_recordings(Scheelite *session);

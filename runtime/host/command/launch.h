// From the options of `tungsten run` or `tungsten debug` to a machine that is ready to go.
#pragma once

#include "runtime/host/session.h"
#include "runtime/run/run.h"

// clang-format off
#define LAUNCH_TERMS                                                                               \
    {OPERAND, "FILE", "a .w, .yeti or .paint source, or an image or core", .required = true},      \
    {"set", "K=V", "give a param, or a global of the layout, its value", .repeats = true},         \
    {"in", "SYMBOL=DATA", "load a list, such as [1, 2], or a raw, .npy or text file", .repeats = true},     \
    {"out", "SYMBOL=FILE", "afterwards, write it to a raw, .npy or text file", .repeats = true},         \
    {"print", "SYMBOL", "afterwards, print its values", .repeats = true},                          \
    {"lib", "DIR", "look there for kernels and modules", .repeats = true},                         \
    {"toolflag", "WORD", "pass a word, such as opt=0, to the compiler", .repeats = true},          \
    {.name = "check", .help = "catch bad subscripts, unset scalars and races"},                    \
    {.name = "check-nan", .help = "the same, and stop at the first NaN"},                          \
    {.name = "portable", .help = "warn of what the vendor's compiler may do otherwise"},           \
    {.name = "remarks", .help = "say what became of each loop, and how fast it is"},               \
    RUN_TERMS
// clang-format on

typedef struct Launch {
    Run *run;
    Session *session;
    GArray *results; // each --out, then each --print
} Launch;

// Builds the program, for debugging unless `debugger` is NULL, and loads its inputs.
// `*launch` must be cleared whatever the status.
ExitStatus launch_start(Launch *launch, const Arguments *arguments, const Observer *debugger,
                        Diagnostics *diagnostics);
void launch_clear(Launch *launch);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Launch, launch_clear)

// Carries out --out and --print.
bool launch_give_results(const Launch *launch, Diagnostics *diagnostics);

// Prints one symbol now.
bool launch_print(const Launch *launch, const char *name, Diagnostics *diagnostics);

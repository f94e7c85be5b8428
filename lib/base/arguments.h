// Command lines. The vendor's style is `key=value` and bare words, in any order; the `tungsten`
// command takes the same terms as `--key value` and `--word`.
#pragma once

#include "lib/base/diagnostics.h"

typedef enum ExitStatus {
    EXIT_DONE,
    EXIT_BAD_INPUT,
    EXIT_BAD_COMMAND_LINE,
    EXIT_DEADLOCK,
    EXIT_OUT_OF_CYCLES,
    EXIT_FAULT,
    EXIT_INTERRUPTED = 130, // as a shell reports a command that Ctrl-C ended
} ExitStatus;

typedef struct Term {
    const char *name;
    const char *value; // its placeholder in --help; NULL for a bare word
    const char *help;
    bool required;
    bool repeats;
    int words; // it may also be written as its bare name, then this many words
} Term;

typedef struct Arguments Arguments;

typedef struct Command {
    const char *name, *summary;
    const Term *terms; // ends with a zeroed term
    ExitStatus (*run)(const Arguments *arguments, Diagnostics *diagnostics);
} Command;

// Answers --help and --version, refuses a bad command line, or runs the command; then prints its
// messages. Returns the exit status.
int command_main(const Command *command, int argc, char **argv);

// The same, for options with dashes. A term named OPERAND takes the words that are not options.
#define OPERAND ""
int dashed_command_main(const Command *command, int argc, char **argv);

// The last value given, "" for a bare word, or NULL.
const char *argument(const Arguments *arguments, const char *name);
// Every value (or word) given, in order; NULL-terminated.
const char *const *argument_list(const Arguments *arguments, const char *name);
// The name of each term but the operand, as often and in the order given; NULL-terminated.
const char *const *argument_order(const Arguments *arguments);
// Leaves `*number` alone if the term is absent. Reports, and returns false, if it is out of range.
bool argument_number(const Arguments *arguments, const char *name, uint64_t least, uint64_t most,
                     uint64_t *number, Diagnostics *diagnostics);

ExitStatus command_line_error(Diagnostics *diagnostics, const char *format, ...)
    G_GNUC_PRINTF(2, 3);

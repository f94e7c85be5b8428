// Paint's builtin functions.
#pragma once

#include "compiler/paint/language/value.h"

typedef struct Call {
    Evaluator *evaluator;
    Span span;
    uint32_t count;
    const PaintValue *arguments; // of the kinds that the builtin's signature gives
    int variant;
    PaintValue result;
} Call;

typedef struct Builtin {
    const char *name;
    // A letter for each argument: integer, symbol, list, dictionary, color, bank, region, `w` for a
    // route, `.` for anything. The call may stop at a `|`, and `*` repeats the last letter.
    const char *signature;
    const char *usage;
    bool (*run)(Call *call);
    int variant; // tells apart the builtins that share `run`
} Builtin;

// Each table ends with a zeroed entry.
extern const Builtin geometry_builtins[], attribute_builtins[], value_builtins[];

const Builtin *builtin_at(size_t index); // NULL past the last
const Builtin *builtin_find(const char *name);
void builtin_offer_names(Suggestion *suggestion);

// Checks the arguments against the signature, then runs it.
bool builtin_call(const Builtin *builtin, Call *call);

// Reports a name that could not be one word of the map.
bool is_map_word(Call *call, const PaintValue *name);

// Makes the call's result a region over `children`, unless that is too large.
bool call_returns(Call *call, Region model, const Region *const *children, uint32_t count);

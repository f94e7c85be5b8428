// Checks on the globals that a command line gives to a layout.
#pragma once

#include "compiler/paint/syntax.h"
#include "compiler/paint/value.h"

// Adds the names that the statements read, whether or not they are run, to the painting's set.
void note_names(Painting *painting, const Node *statements);

bool setting_is_one_value(const char *name, const Node *statements, Diagnostics *diagnostics);

// Refuses a global `let` that changes a setting which nothing has read.
bool let_spares_setting(Evaluator *evaluator, const Node *name, const Value *value);

// After painting: warns of each setting that the layout never names, and refuses one that was meant
// for a kernel.
bool settings_are_used(Painting *painting, const char *path);

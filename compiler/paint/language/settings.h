// Checks on the globals that a command line gives to a layout.
#pragma once

#include "compiler/paint/language/syntax.h"
#include "compiler/paint/language/value.h"

// Adds the names that the statements read, whether or not they are run, to the painting's set.
void collect_used_names(Painting *painting, const PaintNode *statements);

bool setting_is_one_value(const char *name, const PaintNode *statements, Diagnostics *diagnostics);

// Refuses a global `let` that changes a setting which nothing has read.
bool check_let_keeps_setting(Evaluator *evaluator, const PaintNode *name, const PaintValue *value);

// After painting: warns of each setting that the layout never names, and refuses one that was meant
// for a kernel.
bool settings_are_used(Painting *painting, const char *path);

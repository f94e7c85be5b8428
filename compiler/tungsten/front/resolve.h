// Name resolution: ties each use of a name to its declaration.
#pragma once

#include "compiler/tungsten/front/syntax.h"

// Sets the `declaration` of every node that declares or uses a name. A name that is reported as
// unknown gets a DECLARED_NOTHING, so checking can go on. It stays NULL for a builtin function, and
// for a word such as `on` that is no variable. Also moves the loops of `∀c t = ∑ e;` into the sum.
void resolve_names(Arena *arena, Node *kernel, Diagnostics *diagnostics);

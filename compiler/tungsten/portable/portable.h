// `portable`: warnings of what the vendor's compiler may refuse, or compute differently. We have
// not had that compiler, so what counts as safe is what its documentation or a public program
// shows.
#pragma once

#include "compiler/tungsten/back/back.h"

// Of the source, and of the rules that its results rest on.
void warn_of_porting(const Program *program, Diagnostics *diagnostics);
// Once the kernel has its addresses.
void warn_of_narrow_fit(const Assembly *assembly);

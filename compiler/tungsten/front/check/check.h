// Type checking: resolved syntax to the checked program. It folds constants and lays out types as
// it goes, since dimensions need constants, and constants need types.
#pragma once

#include "compiler/tungsten/front/syntax.h"
#include "compiler/tungsten/options.h"

enum { MAX_TYPE_DEPTH = 64, MAX_MEMBERS = 1024 };

// One fewer than Yeti takes, as an array of records gains an axis of words.
enum { MAX_ARRAY_RANK = 31 };

// Functions with open dimensions, and named ranges, are checked anew at each use. These bound that.
enum { MAX_CHECKED_NODES = 4 << 20, MAX_CHECKING_DEPTH = 2 * MAX_NESTING };

// `overlay` may be NULL. After errors the program is incomplete, and must not be used.
Program *check_program(Arena *arena, Node *kernel, Node *overlay, const CompileOptions *options,
                       Diagnostics *diagnostics);

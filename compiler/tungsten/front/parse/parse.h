// Source text to a syntax tree.
#pragma once

#include "compiler/tungsten/front/syntax.h"
#include "compiler/tungsten/options.h"

enum { MAX_TOKENS = 2 << 20, MAX_IMPORT_DEPTH = 64, MAX_NUMBER_LENGTH = 1000 };

// A listing repeats the names of functions and arrays at each instruction.
enum { MAX_NAME_BYTES = 255 };

// A NODE_BLOCK of the kernel's items, or NULL after errors. The arena owns the tree, its names and
// the sources of its modules.
Node *parse_kernel(Arena *arena, const Source *source, const CompileOptions *options,
                   Diagnostics *diagnostics);

// For an editor: the same tree, less the statements that errors cost. It may be resolved and
// checked, but not compiled.
Node *parse_kernel_recovering(Arena *arena, const Source *source, const CompileOptions *options);

// The words that are keywords somewhere, other than the types. NULL past the last.
const char *keyword_at(size_t index);

// Yeti text to objects and back.
#pragma once

#include "lib/object.h"

// `settings` is a NULL-terminated list of "NAME=VALUE" for the source's `param`s, as Paint gives
// them: a number, or `{.color=N,.bus=0}`. Returns NULL after errors.
Object *assemble(const Source *source, const char *const *settings, Diagnostics *diagnostics);

// Text that assembles to the same object.
GString *disassemble(const Object *object);

// One instruction as Yeti, without its ';'.
void instruction_append(GString *out, const Object *object, uint32_t index);

// A name, in backquotes if it needs them; and text, as a string literal.
void yeti_name_append(GString *out, const char *name);
void yeti_string_append(GString *out, const char *text);

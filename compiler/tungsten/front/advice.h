// Advice for what people bring along from other languages.
#pragma once

// What to write in place of a word or operator that Tungsten lacks; or NULL.
const char *foreign_advice(const char *spelling);
// The same for a name that nothing declares, which may also be one from a library.
const char *unknown_name_advice(const char *name);

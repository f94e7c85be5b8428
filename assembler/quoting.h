// Text as Yeti spells it, for those who write Yeti.
#pragma once

#include <glib.h>

// A name, in backquotes if it needs them; and text, as a string literal.
void yeti_name_append(GString *out, const char *name);
void yeti_string_append(GString *out, const char *text);

// Tungsten source to Yeti text. Compilations share nothing, so threads can run them side by side.
#pragma once

#include "compiler/tungsten/options.h"

// Takes one of carbide's words (`check`, `opt=0`, ...) into the options. False if it is not one.
bool compile_option_parse(CompileOptions *options, const char *word);

// The passes that `dump` can name. The caller frees the list.
GStrv compile_pass_names(void);

// Returns NULL after errors.
GString *compile_tungsten(const Source *source, const CompileOptions *options,
                          Diagnostics *diagnostics);

// The remarks of a listing, each as `FILE:LINE: TEXT`.
GStrv listing_remarks(const char *listing);
void listing_drop_remarks(char *listing);

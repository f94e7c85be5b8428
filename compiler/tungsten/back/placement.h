// What takes up a PE's memory, beside the code.
#pragma once

#include "compiler/tungsten/back/assembly.h"

// Fills in the assembly's `placed`.
void find_placed(const Assembly *assembly);
// Of the descriptors that have no register.
int descriptor_words(const Assembly *assembly);

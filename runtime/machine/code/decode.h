#pragma once

#include "runtime/machine/code/program.h"

// Fills in program->code.
void decode(Program *program);

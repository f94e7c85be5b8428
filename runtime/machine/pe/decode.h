#pragma once

#include "runtime/machine/pe/program.h"

// Fills in program->code.
void decode(Program *program);

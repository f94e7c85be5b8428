// The `paint` command.
#pragma once

#include "lib/arguments.h"

extern const Command paint_command;

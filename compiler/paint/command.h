// The `paint` command.
#pragma once

#include "lib/base/arguments.h"

extern const Command paint_command;

#pragma once

#include "runtime/host/session.h"

// Fills a symbol from a list of numbers, a .npy file, or a file of raw words.
bool input_load(Session *session, const Selection *selection, const char *data,
                Diagnostics *diagnostics);

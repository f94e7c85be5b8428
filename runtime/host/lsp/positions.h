// Places as the protocol writes them: lines from 0, and columns in UTF-16 code units.
#pragma once

#include "lib/base/diagnostics.h"

#include <jansson.h>

// A position past the end of its line, or of the text, stands for that end.
uint32_t offset_from_position(const Source *source, const json_t *position);

json_t *position_to_json(const Source *source, uint32_t offset);
json_t *range_to_json(Span span);

// A message may quote part of a character, or a path that is not UTF-8.
json_t *text_to_json(const char *text);

// Without its newline. Lines count from 1.
Span whole_line(const Source *source, uint32_t line);

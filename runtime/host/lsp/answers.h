// The protocol's answers, made from an analysis.
#pragma once

#include "runtime/host/lsp/workspace.h"

typedef struct Question {
    const Workspace *workspace;
    const Analysis *analysis;
    const json_t *params;
    uint32_t offset; // of its position, if it has one
} Question;

json_t *answer_definition(const Question *question);
json_t *answer_references(const Question *question);
json_t *answer_hover(const Question *question);
json_t *answer_completion(const Question *question);
json_t *answer_outline(const Question *question);

json_t *diagnostics_to_json(const Workspace *workspace, const Analysis *analysis);
json_t *hints_to_json(const Analysis *analysis);
// Those of the hints that are on the lines of a range.
json_t *hints_within(const json_t *hints, const json_t *range);

// The protocol's answers, made from an analysis.
#pragma once

#include "runtime/host/lsp/workspace.h"

typedef struct Request {
    const Workspace *workspace;
    const Analysis *analysis;
    const json_t *params;
    uint32_t offset; // of its position, if it has one
} Request;

json_t *answer_definition(const Request *request);
json_t *answer_references(const Request *request);
json_t *answer_hover(const Request *request);
json_t *answer_completion(const Request *request);
json_t *answer_outline(const Request *request);

json_t *diagnostics_to_json(const Workspace *workspace, const Analysis *analysis);
json_t *hints_to_json(const Analysis *analysis);
// Those of the hints that are on the lines of a range.
json_t *hints_within(const json_t *hints, const json_t *range);

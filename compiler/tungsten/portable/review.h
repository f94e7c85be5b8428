// What the reviews of a checked program share.
#pragma once

#include "compiler/tungsten/front/syntax.h"

typedef struct PortingReview {
    const Program *program;
    Arena *arena;
    GHashTable *binaries; // the syntax of each binary operator, by its Span
    GArray *warnings;
} PortingReview;

// Warnings come out in the order of the source, each at most once for a line.
void add_warning(PortingReview *review, Span span, const char *message, const char *hint);

void review_syntax(PortingReview *review, const Node *kernel);
void review_rules(PortingReview *review); // after the syntax
void review_first_reads(PortingReview *review);

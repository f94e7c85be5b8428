// What the reviews of a checked program share.
#pragma once

#include "compiler/tungsten/front/syntax.h"

typedef struct Review {
    const Program *program;
    Arena *arena;
    GHashTable *binaries; // the syntax of each binary operator, by its Span
    GArray *findings;
} Review;

// They are told in the order of the source, and once for each line.
void add_finding(Review *review, Span span, const char *message, const char *hint);

void review_syntax(Review *review, const Node *kernel);
void review_rules(Review *review); // after the syntax
void review_first_reads(Review *review);

// A plain evaluator of the checked program, for one PE whose sockets all lead back to it. It runs
// the branches of a `parallel` one after another, so it suits only programs in which any order
// gives one result, and each branch sends only to those after it.
#pragma once

#include "tests/oracle/arithmetic.h"

typedef struct Evaluation Evaluation;

// The program must outlive the evaluation.
Evaluation *evaluate_program(const Program *program);
void evaluation_free(Evaluation *evaluation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Evaluation, evaluation_free)

// Why the language promises nothing about this run, such as a subscript out of range; or NULL.
const char *evaluation_objection(const Evaluation *evaluation);

// Compares the words that a variable was declared with to those that a machine has there. Appends
// the first difference to `report`.
bool evaluation_matches(const Evaluation *evaluation, const Variable *variable,
                        const uint16_t *words, GString *report);

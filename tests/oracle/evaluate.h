// A plain evaluator of the checked program, on every PE of a bench. It runs the threads in one
// order, and objects to a program whose result could depend on which.
#pragma once

#include "runtime/machine/machine.h"
#include "tests/oracle/arithmetic.h"
#include "tests/oracle/bench.h"

typedef struct Evaluation Evaluation;

typedef struct Prediction {
    const char *objection; // why the language promises nothing about the run; or NULL
    Ending ending;
    bool needs_check; // it is faulty in a way that only `check` promises to find
    GArray *lines;    // of guint. The account of a deadlock or a fault must name one of them
    int steps;        // statements run, on all PEs
    int threads;      // that were ever started, with the main ones
} Prediction;

// The program and the bench must outlive the evaluation.
Evaluation *evaluate_program(const Program *program, const Bench *bench);
void evaluation_free(Evaluation *evaluation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Evaluation, evaluation_free)

const Prediction *evaluation_prediction(const Evaluation *evaluation);

// Compares the words that a variable was declared with to those that a machine has there, after a
// run that finished. Appends the first difference to `report`.
bool evaluation_matches(const Evaluation *evaluation, int pe, const Variable *variable,
                        const uint16_t *words, GString *report);

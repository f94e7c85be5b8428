#include "compiler/tungsten/loops/analysis/solver.h"

#include <glib.h>

// Products of two such numbers, and their sums, cannot overflow.
#define LARGEST (INT64_C(1) << 30)

int64_t common_divisor(int64_t a, int64_t b) { return b ? common_divisor(b, a % b) : ABS(a); }

static bool is_too_large(const System *system, const Constraint *row) {
    int64_t largest = ABS(row->constant);
    for (int k = 0; k < system->unknowns; k++) largest = MAX(largest, ABS(row->coefficients[k]));
    return largest > LARGEST;
}

static int64_t content_of(const System *system, const Constraint *row) {
    int64_t divisor = 0;
    for (int k = 0; k < system->unknowns && divisor != 1; k++)
        if (row->coefficients[k]) divisor = common_divisor(row->coefficients[k], divisor);
    return divisor;
}

static void divide_row(const System *system, Constraint *row, int64_t divisor) {
    if (divisor <= 1) return;
    for (int k = 0; k < system->unknowns; k++) row->coefficients[k] /= divisor;
    row->constant = floor_quotient(row->constant, divisor);
}

static int smallest_coefficient(const System *system, const Constraint *row) {
    int best = -1;
    for (int k = 0; k < system->unknowns; k++)
        if (row->coefficients[k] &&
            (best < 0 || ABS(row->coefficients[k]) < ABS(row->coefficients[best])))
            best = k;
    return best;
}

typedef enum Outcome { IMPOSSIBLE, UNDECIDED, GIVEN_UP } Outcome;

// Euclid's algorithm on the unknowns: each step shifts one by whole multiples of the others, which
// leaves remainders in the equation. With a coefficient of 1 nothing remains, so that unknown is 0.
static Outcome solve_equation(System *system, Constraint *equation) {
    for (;;) {
        int64_t divisor = content_of(system, equation);
        if (divisor ? equation->constant % divisor : equation->constant) return IMPOSSIBLE;
        if (!divisor) return UNDECIDED;
        divide_row(system, equation, divisor);
        int pivot = smallest_coefficient(system, equation);
        int64_t unit = equation->coefficients[pivot];
        Constraint shift = {.constant = equation->constant / unit};
        for (int k = 0; k < system->unknowns; k++)
            if (k != pivot || ABS(unit) == 1)
                shift.coefficients[k] = equation->coefficients[k] / unit;
        for (Constraint *row = equation; row < system->constraints + system->count; row++) {
            int64_t times = row->coefficients[pivot];
            if (!times) continue;
            row->constant -= times * shift.constant;
            for (int k = 0; k < system->unknowns; k++)
                row->coefficients[k] -= times * shift.coefficients[k];
            if (is_too_large(system, row)) return GIVEN_UP;
        }
    }
}

// Rounds the inequality, and keeps it if it says anything. False if it cannot hold.
static bool keep_last(System *system) {
    Constraint *row = &system->constraints[system->count];
    int64_t divisor = content_of(system, row);
    if (!divisor) return row->constant >= 0;
    divide_row(system, row, divisor);
    system->count += !is_too_large(system, row);
    return true;
}

// The one that is exact to eliminate and makes the fewest new rows; -1 if none is left.
static int choose_unknown(const System *system) {
    int best = -1, least = INT_MAX;
    for (int k = 0; k < system->unknowns; k++) {
        int bounds[2] = {0};
        bool steep[2] = {false};
        for (int i = 0; i < system->count; i++) {
            int64_t coefficient = system->constraints[i].coefficients[k];
            bounds[coefficient < 0] += coefficient != 0;
            steep[coefficient < 0] |= ABS(coefficient) > 1;
        }
        int price = bounds[0] * bounds[1] + (steep[0] && steep[1]) * MAX_CONSTRAINTS;
        if (!(bounds[0] + bounds[1]) || price >= least) continue;
        best = k;
        least = price;
    }
    return best;
}

static void remove_row(System *system, int index) {
    system->constraints[index] = system->constraints[--system->count];
}

// Each lower bound of the unknown meets each upper one. Rows that find no room are forgotten.
static bool eliminate(System *system, int unknown) {
    int count = system->count;
    for (const Constraint *low = system->constraints; low < system->constraints + count; low++) {
        int64_t a = low->coefficients[unknown];
        for (int i = 0; a > 0 && i < count && system->count < MAX_CONSTRAINTS; i++) {
            const Constraint *high = &system->constraints[i];
            int64_t b = -high->coefficients[unknown];
            if (b <= 0) continue;
            Constraint *sum = &system->constraints[system->count];
            sum->constant = b * low->constant + a * high->constant;
            for (int k = 0; k < system->unknowns; k++)
                sum->coefficients[k] = b * low->coefficients[k] + a * high->coefficients[k];
            if (!keep_last(system)) return false;
        }
    }
    for (int i = count - 1; i >= 0; i--)
        if (system->constraints[i].coefficients[unknown]) remove_row(system, i);
    return true;
}

bool system_may_hold(System *system) {
    for (int i = 0; i < system->count; i++)
        if (is_too_large(system, &system->constraints[i])) return true;
    for (int i = 0; i < system->equations; i++) {
        Outcome outcome = solve_equation(system, &system->constraints[i]);
        if (outcome != UNDECIDED) return outcome == GIVEN_UP;
    }
    int count = system->count;
    system->count = 0;
    for (int i = system->equations; i < count; i++) {
        system->constraints[system->count] = system->constraints[i];
        if (!keep_last(system)) return false;
    }
    for (int unknown; (unknown = choose_unknown(system)) >= 0;)
        if (!eliminate(system, unknown)) return false;
    return true;
}

// The loop optimiser's solver against a search of every point in a small box.
#include "compiler/tungsten/loops/analysis/solver.h"
#include "tests/unit/unit.h"

#include <glib.h>

enum { UNKNOWNS = 3, SIDE = 7, TRIALS = 20000 };

static bool holds_somewhere(const System *system) {
    for (int point = 0; point < SIDE * SIDE * SIDE; point++) {
        const int values[UNKNOWNS] = {point % SIDE, point / SIDE % SIDE, point / SIDE / SIDE};
        bool holds = true;
        for (int i = 0; i < system->count && holds; i++) {
            int64_t sum = system->constraints[i].constant;
            for (int k = 0; k < UNKNOWNS; k++)
                sum += system->constraints[i].coefficients[k] * values[k];
            holds = i < system->equations ? sum == 0 : sum >= 0;
        }
        if (holds) return true;
    }
    return false;
}

static void draw_system(System *system, GRand *random, int largest) {
    system->unknowns = UNKNOWNS;
    system->equations = g_rand_int_range(random, 0, 2);
    system->count = system->equations + g_rand_int_range(random, 0, 3);
    for (int i = 0; i < system->count; i++) {
        system->constraints[i] = (Constraint){.constant = g_rand_int_range(random, -20, 21)};
        for (int k = 0; k < UNKNOWNS; k++)
            system->constraints[i].coefficients[k] =
                g_rand_int_range(random, -largest, largest + 1);
    }
    for (int k = 0; k < 2 * UNKNOWNS; k++) {
        Constraint *side = &system->constraints[system->count++];
        *side = (Constraint){.constant = k % 2 ? SIDE - 1 : 0};
        side->coefficients[k / 2] = k % 2 ? -1 : 1;
    }
}

START_TEST(it_misses_no_solution_and_seldom_invents_one) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autofree System *system = g_new(System, 1);
    int invented = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        draw_system(system, random, 1 + trial % 9);
        bool holds = holds_somewhere(system), may_hold = system_may_hold(system);
        if (holds && !may_hold) ck_abort_msg("trial %d has a solution", trial);
        invented += may_hold && !holds;
    }
    ck_assert_int_lt(invented, TRIALS / 50);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, it_misses_no_solution_and_seldom_invents_one);
}

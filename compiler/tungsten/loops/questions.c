// Puts sums and scopes to the solver. What finds no room is left out, which only allows more.
#include "compiler/tungsten/loops/linear.h"

void begin_question(Question *question, Tuner *tuner, const Stmt *loop) {
    question->tuner = tuner;
    question->loop = loop;
    question->overflowed = false;
    question->system.unknowns = question->system.count = 0;
    question->system.equations = 1;
    add_constraint(question, 0);
}

Constraint *add_constraint(Question *question, int64_t constant) {
    System *system = &question->system;
    question->overflowed |= system->count == MAX_CONSTRAINTS;
    if (!question->overflowed) system->count++;
    Constraint *constraint = &system->constraints[system->count - 1];
    *constraint = (Constraint){.constant = constant};
    return constraint;
}

static int new_unknown(Question *question, const Expr *atom, int side, Interval range) {
    question->overflowed |= question->system.unknowns == MAX_UNKNOWNS;
    if (question->overflowed) return 0;
    int unknown = question->system.unknowns++;
    question->atoms[unknown] = atom;
    question->sides[unknown] = side;
    question->ranges[unknown] = range;
    add_constraint(question, -range.least)->coefficients[unknown] = 1;
    add_constraint(question, range.most)->coefficients[unknown] = -1;
    return unknown;
}

void add_unknown(Question *question, Constraint *to, int64_t times, Interval range) {
    to->coefficients[new_unknown(question, NULL, 0, range)] += times;
}

void add_multiple(Question *question, Constraint *to, const Scope *scope, int side, Multiple term) {
    Tuner *tuner = question->tuner;
    const Expr *atom = term.atom;
    if (side && !changes(tuner, question->loop, atom)) side = 0;
    // Only an index is sure to keep its value from one use to the next in a round.
    bool is_index = atom->kind == EXPR_LOAD && usage_of(tuner, atom->place->variable)->is_index;
    if (side && !is_index) {
        add_unknown(question, to, term.times, atom_range(tuner, scope, atom));
        return;
    }
    int unknown = 0;
    while (unknown < question->system.unknowns &&
           !(question->sides[unknown] == side && question->atoms[unknown] &&
             same_expr(question->atoms[unknown], atom)))
        unknown++;
    if (unknown == question->system.unknowns)
        unknown = new_unknown(question, atom, side, atom_range(tuner, scope, atom));
    to->coefficients[unknown] += term.times;
}

void add_sum(Question *question, Constraint *to, const Scope *scope, int side, const Linear *sum,
             int64_t times) {
    question->overflowed |= sum->lost;
    to->constant += times * sum->constant;
    EACH_TERM (term, sum)
        add_multiple(question, to, scope, side, (Multiple){term->atom, times * term->times});
}

void add_relations(Question *question, const Scope *scope, const Scope *end, int side) {
    for (const Scope *known = scope; known != end && known->relates; known = known->outer) {
        bool has_room = known->kind == KNOWN_SIGN &&
                        question->system.unknowns + known->sum->count <= MAX_UNKNOWNS &&
                        question->system.count < MAX_CONSTRAINTS * 2 / 3;
        if (has_room) add_sum(question, add_constraint(question, 0), scope, side, known->sum, 1);
    }
}

bool may_hold(Question *question) {
    question->tuner->fuel -= question->system.count;
    return question->overflowed || system_may_hold(&question->system);
}

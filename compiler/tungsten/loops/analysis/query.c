#include "compiler/tungsten/loops/analysis/query.h"

void begin_query(Query *query, Tuner *tuner, const Stmt *loop) {
    query->tuner = tuner;
    query->loop = loop;
    query->overflowed = false;
    query->system.unknowns = query->system.count = 0;
    query->system.equations = 1;
    add_constraint(query, 0);
}

Constraint *add_constraint(Query *query, int64_t constant) {
    System *system = &query->system;
    query->overflowed |= system->count == MAX_CONSTRAINTS;
    if (!query->overflowed) system->count++;
    Constraint *constraint = &system->constraints[system->count - 1];
    *constraint = (Constraint){.constant = constant};
    return constraint;
}

static int new_unknown(Query *query, const Expr *atom, int side, Interval range) {
    query->overflowed |= query->system.unknowns == MAX_UNKNOWNS;
    if (query->overflowed) return 0;
    int unknown = query->system.unknowns++;
    query->atoms[unknown] = atom;
    query->sides[unknown] = side;
    query->ranges[unknown] = range;
    add_constraint(query, -range.least)->coefficients[unknown] = 1;
    add_constraint(query, range.most)->coefficients[unknown] = -1;
    return unknown;
}

void add_unknown(Query *query, Constraint *to, int64_t times, Interval range) {
    to->coefficients[new_unknown(query, NULL, 0, range)] += times;
}

void add_multiple(Query *query, Constraint *to, const Scope *scope, int side, Multiple term) {
    Tuner *tuner = query->tuner;
    const Expr *atom = term.atom;
    if (side && !changes(tuner, query->loop, atom)) side = 0;
    // Only an index is sure to keep its value from one use to the next in a round.
    if (side && !is_index(tuner, atom)) {
        add_unknown(query, to, term.times, atom_range(tuner, scope, atom));
        return;
    }
    int unknown = 0;
    while (unknown < query->system.unknowns &&
           !(query->sides[unknown] == side && query->atoms[unknown] &&
             same_expr(query->atoms[unknown], atom)))
        unknown++;
    if (unknown == query->system.unknowns)
        unknown = new_unknown(query, atom, side, atom_range(tuner, scope, atom));
    to->coefficients[unknown] += term.times;
}

void add_sum(Query *query, Constraint *to, const Scope *scope, int side, const Linear *sum,
             int64_t times) {
    query->overflowed |= sum->lost;
    to->constant += times * sum->constant;
    EACH_TERM (term, sum)
        add_multiple(query, to, scope, side, (Multiple){term->atom, times * term->times});
}

void add_relations(Query *query, const Scope *scope, const Scope *end, int side) {
    for (const Scope *known = scope; known != end && known->relates; known = known->outer) {
        bool has_room = known->kind == KNOWN_SIGN &&
                        query->system.unknowns + known->sum->count <= MAX_UNKNOWNS &&
                        query->system.count < MAX_CONSTRAINTS * 2 / 3;
        if (has_room) add_sum(query, add_constraint(query, 0), scope, side, known->sum, 1);
    }
}

bool may_hold(Query *query) {
    query->tuner->fuel -= query->system.count;
    return query->overflowed || system_may_hold(&query->system);
}

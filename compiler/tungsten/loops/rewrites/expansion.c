// Scalars become arrays with an element for each round, so that a loop can be taken apart.
#include "compiler/tungsten/loops/rewrites/rewrites.h"

const Expr *round_number(Tuner *tuner, const Stmt *loop) {
    return minus(tuner, load_of(tuner, loop->loop.index), loop->loop.lower);
}

const Expr *add_round_array(Tuner *tuner, const Scope *scope, const Stmt *loop, List *before,
                            const char *stem, ScalarType type) {
    uint32_t rounds = MAX(most_rounds(tuner, scope, loop), 1);
    const Variable *array =
        new_scratch(tuner, stem, type_array(tuner->arena, type_scalar(type), rounds, NULL));
    add_declaration(tuner, before, array);
    return element_of(tuner, array, round_number(tuner, loop));
}

// Whether the scalar can live in the element that this use copies it to. The statement that first
// gives the scalar a value may read that element.
static bool can_lend(const Uses *uses, const Use *copy, const Variable *scalar) {
    const Stmt *first = NULL;
    EACH_USE (use, uses) {
        if (use->writes && use->place->variable == scalar && use > copy) return false;
        if (use->writes && use->place->variable == scalar && !first) first = use->stmt;
    }
    if (!first || may_conflict(uses, copy, copy, "<")) return false;
    EACH_USE (use, uses) {
        bool seeds = use->stmt == first && is_in_list(first, uses->loop->loop.body) &&
                     same_place(use->place, copy->place);
        if (use != copy && !seeds && may_conflict(uses, copy, use, "")) return false;
    }
    return true;
}

// The element that a round's last value of the scalar goes to, if it can be there all along.
static const Expr *borrowed_home(Tuner *tuner, const Scope *scope, const Stmt *loop,
                                 const Variable *scalar) {
    g_auto(Uses) uses = find_uses(tuner, scope, loop);
    EACH_USE (use, &uses) {
        if (!use->writes || use->is_local || !is_load_of(use->stmt->assign.value, scalar) ||
            !is_in_list(use->stmt, loop->loop.body))
            continue;
        const Expr *home = make_load(tuner, use->place);
        if (is_even_element(tuner, loop, home) && can_lend(&uses, use, scalar)) return home;
    }
    return NULL;
}

bool can_expand(const Variable *variable) {
    return type_innermost(variable->type)->kind == TYPE_SCALAR &&
           variable->type->words <= MEMORY_WORDS;
}

// A local array gains a last dimension, so that each of its elements becomes a dense vector.
typedef struct Widening {
    const Variable *old, *array;
    Subscript round;
} Widening;

static const Type *widened(Arena *arena, const Type *type, uint32_t rounds) {
    if (type->kind == TYPE_SCALAR) return type_array(arena, type, rounds, NULL);
    return type_array(arena, widened(arena, type->array.element, rounds), type->array.extent, NULL);
}

static const Expr *widen(Tuner *tuner, const Expr *expr, void *context) {
    const Widening *widening = context;
    expr = map_operands(tuner, expr, widen, context);
    if (!is_load_of(expr, widening->old)) return expr;
    Place last = {.type = expr->place->type, .subscript_count = 1, .subscripts = &widening->round};
    Place *place = (Place *)place_within(tuner, expr->place, &last);
    place->variable = widening->array;
    place->offset *= widening->round.extent;
    for (int i = 0; i + 1 < place->subscript_count; i++)
        ((Subscript *)place->subscripts)[i].stride *= widening->round.extent;
    return make_load(tuner, place);
}

const Stmt *expand_variable(Tuner *tuner, const Scope *scope, const Stmt *loop,
                            const Variable *variable, List *before) {
    if (variable->type->kind == TYPE_SCALAR) {
        const Expr *home = borrowed_home(tuner, scope, loop, variable);
        if (!home)
            home =
                add_round_array(tuner, scope, loop, before, variable->name, variable->type->scalar);
        return replace_in_list(tuner, loop->loop.body, load_of(tuner, variable), home);
    }
    uint32_t width = type_innermost(variable->type)->words;
    uint32_t rounds = CLAMP(most_rounds(tuner, scope, loop), 1, MEMORY_WORDS);
    while (rounds * width % MEMORY_BANKS != width) rounds++; // each row starts in the next bank
    const Type *type = widened(tuner->arena, variable->type, rounds);
    Widening widening = {variable, new_scratch(tuner, variable->name, type),
                         .round = {round_number(tuner, loop), width, rounds}};
    add_declaration(tuner, before, widening.array);
    return map_list(tuner, loop->loop.body, widen, &widening);
}

// Carried scalars

// Whether this is the loop's one assignment of an outer scalar that others read.
static bool sets_carried(Tuner *tuner, const Stmt *loop, const Stmt *setter) {
    if (setter->kind != STMT_ASSIGN || !is_plain_scalar(setter->assign.place->variable))
        return false;
    const Variable *scalar = setter->assign.place->variable;
    bool is_read = false;
    EACH_STATEMENT (stmt, loop->loop.body) {
        if (stmt == setter) continue;
        if (writes_to(tuner, stmt, scalar)) return false;
        is_read |= count_mentions(stmt, scalar) > 0;
    }
    return is_read;
}

// The loop's body, where the scalar is in `held` until the setter puts it in `home`.
static const Stmt *carried_in(Tuner *tuner, const Stmt *loop, const Stmt *setter, const Expr *held,
                              const Expr *home) {
    const Expr *scalar = make_load(tuner, setter->assign.place);
    List body = {0};
    EACH_STATEMENT (stmt, loop->loop.body) {
        add_all(tuner, &body, replace_in_list(tuner, alone(tuner, stmt), scalar, held));
        if (stmt != setter) continue;
        body.last->assign.place = home->place;
        held = home;
    }
    return body.first;
}

// The element that gets the scalar before the setter changes it, if nothing else reaches that.
static const Expr *early_home(Tuner *tuner, const Scope *scope, const Stmt *loop,
                              const Stmt *setter) {
    g_auto(Uses) uses = find_uses(tuner, scope, loop);
    EACH_USE (copy, &uses) {
        if (!copy->writes || copy->is_local || !is_in_list(copy->stmt, loop->loop.body) ||
            !is_load_of(copy->stmt->assign.value, setter->assign.place->variable) ||
            !is_in_list(setter, copy->stmt->next))
            continue;
        const Expr *home = make_load(tuner, copy->place);
        bool is_free = is_even_element(tuner, loop, home);
        EACH_USE (use, &uses) is_free &= !may_conflict(&uses, copy, use, use == copy ? "<" : "");
        if (is_free) return home;
    }
    return NULL;
}

// Each round leaves the value in the next one's element, but the last is done as it was written.
static const Stmt *carry_forwards(Tuner *tuner, const Stmt *loop, const Stmt *setter,
                                  const Expr *home) {
    const Expr *scalar = make_load(tuner, setter->assign.place);
    const Expr *index = load_of(tuner, loop->loop.index), *last = plus(tuner, loop->loop.upper, -1);
    const Expr *next = replace_in_expr(tuner, home, index, plus(tuner, index, 1));
    List result = {0};
    add_assignment(tuner, &result, replace_in_expr(tuner, home, index, loop->loop.lower), scalar);
    add_loop(tuner, &result, loop, NULL, last, carried_in(tuner, loop, setter, home, next));
    add_assignment(tuner, &result, scalar, replace_in_expr(tuner, home, index, last));
    add_all(tuner, &result, with_fresh_locals(tuner, body_at(tuner, loop, last)));
    return result.first;
}

// The first round is done as it was written. After it, each finds the last one's value in an array.
const Stmt *expand_carried(Tuner *tuner, const Scope *scope, const Stmt *loop) {
    const Stmt *setter = loop->loop.body;
    while (setter && !sets_carried(tuner, loop, setter)) setter = setter->next;
    if (!setter) return NULL;
    const Variable *variable = setter->assign.place->variable;
    const Expr *scalar = load_of(tuner, variable), *index = load_of(tuner, loop->loop.index);
    const Expr *lower = loop->loop.lower, *home = setter->assign.value;
    if (!is_even_element(tuner, loop, home) || writes_to(tuner, loop, home->place->variable))
        home = borrowed_home(tuner, scope, loop, variable);
    const Expr *early = home ? NULL : early_home(tuner, scope, loop, setter);
    if (early) return if_it_runs(tuner, scope, loop, carry_forwards(tuner, loop, setter, early));
    List result = {0};
    add_all(tuner, &result, with_fresh_locals(tuner, body_at(tuner, loop, lower)));
    if (!home) {
        home = add_round_array(tuner, scope, loop, &result, variable->name, scalar->type);
        add_assignment(tuner, &result, replace_in_expr(tuner, home, index, lower), scalar);
    }
    const Expr *held = replace_in_expr(tuner, home, index, plus(tuner, index, -1));
    add_loop(tuner, &result, loop, plus(tuner, lower, 1), NULL,
             carried_in(tuner, loop, setter, held, home));
    add_assignment(tuner, &result, scalar,
                   replace_in_expr(tuner, home, index, plus(tuner, loop->loop.upper, -1)));
    return if_it_runs(tuner, scope, loop, result.first);
}

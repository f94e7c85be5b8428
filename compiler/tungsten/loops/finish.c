// What is done to a nest once its form is chosen.
#include "compiler/tungsten/loops/search.h"

typedef struct Sweep {
    Tuner *tuner;
    Rewrite *rewrite;
    bool changed;
} Sweep;

// Applies the rewrite to the outermost loops that it takes. Giving the loop back spares those in
// it.
static const Stmt *sweep_list(Sweep *sweep, const Scope *scope, const Stmt *list) {
    Tuner *tuner = sweep->tuner;
    List result = {0};
    EACH_STATEMENT (stmt, list) {
        const Stmt *loop = stmt->kind == STMT_LOOP ? alone(tuner, stmt) : NULL;
        const Stmt *code = loop ? sweep->rewrite(tuner, scope, loop) : NULL;
        if (code) {
            sweep->changed |= code != loop;
            add_all(tuner, &result, code);
            continue;
        }
        Stmt *copy = add(tuner, &result, stmt);
        if (loop && holds_loop(loop->loop.body))
            copy->loop.body = sweep_list(sweep, scope_in_loop(tuner, scope, loop), loop->loop.body);
        for (int i = 0; stmt->kind == STMT_IF && i < 2; i++) {
            const Stmt **arm = i ? &copy->branch.otherwise : &copy->branch.body;
            if (holds_loop(*arm))
                *arm = sweep_list(sweep, scope_in_arm(tuner, scope, stmt, !i), *arm);
        }
    }
    return result.first;
}

static bool runs_once(const Stmt *stmt, G_GNUC_UNUSED void *context) {
    return stmt->kind == STMT_LOOP && constant_rounds(stmt) == 1;
}

static const Stmt *hoist_from_vectors(Tuner *tuner, const Scope *scope, const Stmt *loop) {
    if (!is_vector_nest(tuner, scope, loop)) return NULL;
    // A loop of one round vanishes, and what then stays the same is not known here.
    return any_statement(loop, runs_once, NULL) ? loop : hoist_invariants_of_band(tuner, scope, loop) ?: loop;
}

static int64_t scratch_words(const Stmt *list) {
    int64_t words = 0;
    EACH_STATEMENT (stmt, list) {
        if (stmt->kind == STMT_IF) words += scratch_words(stmt->branch.body);
        if (stmt->kind == STMT_DECLARE && stmt->variable->is_scratch)
            words += stmt->variable->type->words;
    }
    return words;
}

// The vendor's compiler makes a vector instruction only of a loop around one operation. Where the
// arrays between those would be too long, a lone loop goes in strips.
static const Stmt *spell_out_vectors(Tuner *tuner, const Scope *scope, const Stmt *loop) {
    enum { SHORTEST_STRIP = 32, LONGEST_STRIP = 256 };
    const Stmt *steps =
        is_vector_nest(tuner, scope, loop) ? split_operations(tuner, scope, loop) : NULL;
    int64_t words = scratch_words(steps), room = tuner->spare_words / 2; // the rest is for later
    if (words <= room) {
        tuner->spare_words -= (int)words;
        return steps;
    }
    if (holds_loop(loop->loop.body)) return NULL;
    int rounds = most_rounds(tuner, scope, loop), length = LONGEST_STRIP;
    while (length >= SHORTEST_STRIP && (length >= rounds || 4 * words * length > room * rounds))
        length /= 2;
    const Stmt *strips = length >= SHORTEST_STRIP ? strip_mine(tuner, scope, loop, length) : NULL;
    tuner->lacks_memory |= !strips;
    if (!strips) return NULL;
    return sweep_list(&(Sweep){tuner, spell_out_vectors, false}, scope,
                      simplify_list(tuner, scope, &(KnownValues){0}, strips));
}

// Tells the vectoriser what it cannot find for itself. A branch is left out, as the IR may join its
// arms in another order.
static const Stmt *mark_band(Tuner *tuner, const Scope *scope, const Stmt *loop) {
    Band band;
    if (!find_band(tuner, loop, &band) || !is_straight(band.body)) return NULL;
    g_auto(Uses) uses = find_uses(tuner, scope, loop);
    Stmt *noted = add(tuner, &(List){0}, loop);
    noted->loop.dependences = band_dependences(&uses, &band);
    noted->loop.most_rounds = most_rounds(tuner, scope, loop);
    if (band.depth > 1)
        noted->loop.body = mark_band(tuner, scope_in_loop(tuner, scope, loop), loop->loop.body);
    return noted;
}

static bool is_formula(const Expr *expr, void *tuner) { return calls_formula(tuner, expr); }

// Only the standard functions care.
static const Stmt *mark_scalar_loops(Tuner *tuner, const Scope *scope, const Stmt *loop) {
    if (!any_expr(loop, is_formula, tuner) || is_vector_nest(tuner, scope, loop)) return loop;
    Stmt *marked = add(tuner, &(List){0}, loop);
    marked->stays_scalar = true;
    marked->loop.body = sweep_list(&(Sweep){tuner, mark_scalar_loops, false},
                                   scope_in_loop(tuner, scope, loop), loop->loop.body);
    return marked;
}

static void sweep(Tuner *tuner, const Scope *scope, Form *form, Rewrite *rewrite, unsigned change) {
    Sweep sweep = {tuner, rewrite, false};
    form->code = sweep_list(&sweep, scope, form->code);
    if (sweep.changed) form->changes |= change;
}

Form hoist_in_nest(Tuner *tuner, const Scope *scope, Form form) {
    sweep(tuner, scope, &form, hoist_from_vectors, BIT(HOISTED));
    return form;
}

Form finish_nest(Tuner *tuner, const Scope *scope, Form form) {
    form = hoist_in_nest(tuner, scope, form);
    if (tuner->spells_out) sweep(tuner, scope, &form, spell_out_vectors, BIT(SPELLED_OUT));
    sweep(tuner, scope, &form, mark_band, 0);
    sweep(tuner, scope, &form, mark_scalar_loops, 0);
    return form;
}

// Rewrites that change the order of a loop's work, as far as its dependences allow.
#include "compiler/tungsten/loops/rewrites.h"

// Interchange

// The least or greatest that an inner bound is in any round of the loop; NULL if it is not known.
static const Expr *extreme_bound(Tuner *tuner, const Scope *scope, const Stmt *loop,
                                 const Expr *bound, bool greatest) {
    if (!changes(tuner, loop, bound)) return bound;
    if (is_extreme(bound)) {
        const Expr *a = extreme_bound(tuner, scope, loop, operand(bound, 0), greatest);
        const Expr *b = extreme_bound(tuner, scope, loop, operand(bound, 1), greatest);
        return a && b ? make_binary(tuner, bound->operation.op, a, b) : NULL;
    }
    Linear sum = linear_of(bound);
    if (!is_exact(tuner, scope_in_loop(tuner, scope, loop), &sum)) return NULL;
    int64_t slope = take_term(&sum, loop->loop.index);
    if (ABS(slope) != 1 || changes(tuner, loop, expr_of(tuner, &sum))) return NULL;
    const Expr *end =
        (slope > 0) == greatest ? plus(tuner, loop->loop.upper, -1) : loop->loop.lower;
    return replace_in_expr(tuner, bound, load_of(tuner, loop->loop.index), end);
}

// `index >= bound`, or `index < bound`, as comparisons that split_range can take one by one.
static const Expr *within_bound(Tuner *tuner, const Expr *index, const Expr *bound, bool is_upper) {
    if (!is_extreme(bound))
        return make_binary(tuner, is_upper ? OPERATOR_LESS : OPERATOR_GREATER_EQUAL, index, bound);
    return make_binary(tuner,
                       is_operation(bound, OPERATOR_MIN) == is_upper ? OPERATOR_AND : OPERATOR_OR,
                       within_bound(tuner, index, operand(bound, 0), is_upper),
                       within_bound(tuner, index, operand(bound, 1), is_upper));
}

// Where the inner bounds change, the new outer loop covers them all, and a guard picks the rounds.
const Stmt *interchange(Tuner *tuner, const Scope *scope, const Stmt *loop) {
    const Stmt *inner = loop->loop.body;
    if (!is_lone(inner, STMT_LOOP)) return NULL;
    const Expr *old[] = {inner->loop.lower, inner->loop.upper}, *bounds[2];
    const Stmt *body = inner->loop.body;
    for (int i = 0; i < 2; i++) {
        bounds[i] = extreme_bound(tuner, scope, loop, old[i], i);
        if (!bounds[i] || may_fault(bounds[i])) return NULL;
        if (bounds[i] == old[i]) continue;
        const Expr *guard = within_bound(tuner, load_of(tuner, inner->loop.index), old[i], i);
        body = add_if(tuner, &(List){0}, guard, body, NULL);
    }
    g_auto(Uses) uses = find_uses(tuner, scope, loop);
    EACH_USE (first, &uses)
        EACH_USE (second, &uses)
            if (may_conflict(&uses, first, second, "<>")) return NULL;
    const Stmt *exchanged =
        add_loop(tuner, &(List){0}, inner, bounds[0], bounds[1], with_body(tuner, loop, body));
    bool is_harmless = is_safe(tuner, scope, bounds[0]) && is_safe(tuner, scope, bounds[1]);
    return is_harmless ? exchanged : if_it_runs(tuner, scope, loop, exchanged);
}

const Stmt *embed_tail(Tuner *tuner, const Scope *scope, const Stmt *loop) {
    const Stmt *inner = loop->loop.body;
    if (!inner || inner->kind != STMT_LOOP || !inner->next || holds_loop(inner->next)) return NULL;
    const Expr *upper = inner->loop.upper;
    if (!mentions(upper, loop->loop.index) || may_fault(upper)) return NULL;
    EACH_STATEMENT (stmt, inner)
        if (changes(tuner, stmt, upper) || changes(tuner, stmt, inner->loop.lower)) return NULL;
    scope = scope_in_loop(tuner, scope, loop);
    if (!proves_order(tuner, scope, inner->loop.lower, upper, 0) ||
        expr_range(tuner, scope, upper).most == INT16_MAX)
        return NULL;
    const Expr *is_early = within_bound(tuner, load_of(tuner, inner->loop.index), upper, true);
    const Stmt *body = add_if(tuner, &(List){0}, is_early, inner->loop.body, inner->next);
    return with_body(tuner, loop,
                     add_loop(tuner, &(List){0}, inner, NULL, plus(tuner, upper, 1), body));
}

// Exceptions

// Two assignments of one place, of which `condition` picks the first.
typedef struct Choice {
    const Expr *condition;
    Stmt ways[2];
} Choice;

static bool find_choice(const Stmt *list, Choice *choice) {
    if (is_lone(list, STMT_ASSIGN) && is_operation(list->assign.value, OPERATOR_SELECT)) {
        *choice = (Choice){operand(list->assign.value, 0), {*list, *list}};
        for (int i = 0; i < 2; i++)
            choice->ways[i].assign.value = operand(list->assign.value, 1 + i);
        return true;
    }
    if (!is_lone(list, STMT_IF) || !is_lone(list->branch.body, STMT_ASSIGN) ||
        !is_lone(list->branch.otherwise, STMT_ASSIGN))
        return false;
    *choice = (Choice){list->branch.condition, {*list->branch.body, *list->branch.otherwise}};
    return same_place(choice->ways[0].assign.place, choice->ways[1].assign.place);
}

const Stmt *patch_exception(Tuner *tuner, const Scope *scope, const Stmt *loop) {
    Band band;
    Choice choice;
    if (tuner->has_threads || !find_band(tuner, loop, &band) || !find_choice(band.body, &choice))
        return NULL;
    bool is_second = is_operation(choice.condition, OPERATOR_NOT_EQUAL);
    if (!is_second && !is_operation(choice.condition, OPERATOR_EQUAL)) return NULL;
    const Stmt *rule = add(tuner, &(List){0}, &choice.ways[!is_second]);
    const Stmt *exception = add(tuner, &(List){0}, &choice.ways[is_second]);
    const Scope *inside = scope;
    for (int level = 0; level < band.depth; level++) {
        const Stmt *each = band.loops[level];
        if (may_fault(each->loop.lower) || may_fault(each->loop.upper)) return NULL;
        inside = scope_in_loop(tuner, inside, each);
    }
    const Expr *target = make_load(tuner, rule->assign.place);
    if (reads_data(choice.condition) || changes(tuner, rule, choice.condition) ||
        changes(tuner, rule, exception->assign.value) || !is_even_element(tuner, loop, target) ||
        !is_safe(tuner, inside, rule->assign.value))
        return NULL;
    List result = {0};
    g_auto(Uses) uses =
        find_uses(tuner, scope, add(tuner, &result, with_innermost(tuner, &band, rule)));
    if (band_dependences(&uses, &band) != DEPENDENCES_NONE) return NULL;
    EACH_USE (use, &uses)
        if (is_carried(&uses, &band, use, use)) return NULL;
    const Expr *equal = make_binary(tuner, OPERATOR_EQUAL, operand(choice.condition, 0),
                                    operand(choice.condition, 1));
    add(tuner, &result,
        with_innermost(tuner, &band, add_if(tuner, &(List){0}, equal, exception, NULL)));
    return result.first;
}

// Distribution

enum { MOST_STATEMENTS = 256, SET_WORDS = MOST_STATEMENTS / 64 };

typedef struct Set {
    uint64_t words[SET_WORDS];
} Set;

static bool has(const Set *set, int member) { return set->words[member / 64] >> member % 64 & 1; }
static void put(Set *set, int member) { set->words[member / 64] |= UINT64_C(1) << member % 64; }
static void unite(Set *set, const Set *other) {
    for (int i = 0; i < SET_WORDS; i++) set->words[i] |= other->words[i];
}

typedef enum Nature { NATURE_VECTOR, NATURE_SCALAR, NATURE_NESTED } Nature;

// A statement of the body.
typedef struct Vertex {
    const Stmt *stmt;
    Set after;  // the statements that must come before it, in its own loop or an earlier one
    Set shares; // those with which it has a local variable in common
    Nature nature;
    int group; // UNSET until it has one
} Vertex;

typedef struct Graph {
    int count;
    Vertex vertices[MOST_STATEMENTS];
} Graph;

static void add_edges(Graph *graph, const Uses *uses, const Use *early, const Use *late) {
    Vertex *first = &graph->vertices[early->position], *second = &graph->vertices[late->position];
    bool is_shared = early->is_local && early->place->variable == late->place->variable;
    if (is_shared) {
        put(&first->shares, late->position);
        put(&second->shares, early->position);
    }
    if (first != second && !has(&second->after, early->position) &&
        may_conflict(uses, early, late, "L"))
        put(&second->after, early->position);
    if (has(&first->after, late->position) || (first == second && first->nature)) return;
    if (first == second ? may_conflict(uses, late, early, "<") && !is_one_instruction(late, early)
                        : (is_shared && !can_expand(early->place->variable)) ||
                              may_conflict(uses, late, early, "<"))
        put(&first->after, late->position);
}

typedef struct Judge {
    Tuner *tuner;
    const Stmt *loop;
} Judge;

static bool is_not_for_vectors(const Expr *expr, void *context) {
    const Judge *judge = context;
    if (is_element(expr)) return !is_even_element(judge->tuner, judge->loop, expr);
    if ((expr->kind == EXPR_CALL && !calls_formula(judge->tuner, expr)) || expr->type == SCALAR_U1)
        return changes(judge->tuner, judge->loop, expr);
    return any_operand(expr, is_not_for_vectors, context);
}

static Nature nature_of(Tuner *tuner, const Stmt *loop, const Stmt *stmt) {
    if (stmt->kind != STMT_ASSIGN)
        return holds_loop(alone(tuner, stmt)) ? NATURE_NESTED : NATURE_SCALAR;
    Judge judge = {tuner, loop};
    return is_not_for_vectors(stmt->assign.value, &judge) ||
                   is_not_for_vectors(make_load(tuner, stmt->assign.place), &judge)
               ? NATURE_SCALAR
               : NATURE_VECTOR;
}

static bool build_graph(Graph *graph, Tuner *tuner, const Scope *scope, const Stmt *loop) {
    graph->count = 0;
    int working = 0;
    EACH_STATEMENT (stmt, loop->loop.body) {
        if (graph->count == MOST_STATEMENTS) return false;
        bool works = stmt->kind != STMT_DECLARE;
        working += works;
        graph->vertices[graph->count++] = (Vertex){stmt, .group = works ? UNSET : INT_MAX};
    }
    if (working < 2) return false;
    Vertex *vertices = graph->vertices, *end = vertices + graph->count;
    for (Vertex *each = vertices; each < end; each++)
        if (each->group == UNSET) each->nature = nature_of(tuner, loop, each->stmt);
    g_auto(Uses) uses = find_uses(tuner, scope, loop);
    EACH_USE (late, &uses)
        for (const Use *early = (Use *)uses.all->data; early < late; early++)
            add_edges(graph, &uses, early, late);
    for (int via = 0; via < graph->count; via++)
        for (Vertex *each = vertices; each < end; each++)
            if (has(&each->after, via)) unite(&each->after, &vertices[via].after);
    // Statements that feed one another stay in one loop, and it is no vector's.
    for (int i = 0; i < graph->count; i++)
        for (int k = 0; k < graph->count; k++)
            if (has(&vertices[i].after, k) && has(&vertices[k].after, i))
                vertices[i].nature =
                    MAX(MAX(vertices[i].nature, vertices[k].nature), NATURE_SCALAR);
    return true;
}

static bool is_ready(const Graph *graph, int position) {
    const Vertex *vertex = &graph->vertices[position];
    for (int k = 0; vertex->group == UNSET && k < graph->count; k++) {
        const Vertex *other = &graph->vertices[k];
        if (has(&vertex->after, k) && other->group == UNSET && !has(&other->after, position))
            return false;
    }
    return vertex->group == UNSET;
}

// Scalar work shares a loop's bookkeeping, and vectors share what would else need an array.
static int form_groups(Graph *graph) {
    int groups = 0;
    Nature nature = NATURE_NESTED;
    for (Set shared = {0};;) {
        int next = UNSET;
        bool joins = false;
        for (int i = 0; i < graph->count && !joins; i++) {
            if (!is_ready(graph, i)) continue;
            joins = graph->vertices[i].nature == nature && nature != NATURE_NESTED &&
                    (nature == NATURE_SCALAR || has(&shared, i));
            if (joins || next == UNSET) next = i;
        }
        if (next == UNSET) return groups;
        if (!joins) shared = (Set){0};
        groups += !joins;
        const Vertex *chosen = &graph->vertices[next];
        nature = chosen->nature;
        for (int i = 0; i < graph->count; i++) {
            Vertex *each = &graph->vertices[i];
            if (each != chosen && !(has(&chosen->after, i) && has(&each->after, next))) continue;
            each->group = groups - 1;
            unite(&shared, &each->shares);
        }
    }
}

// The one group that names the variable; UNSET if there are several.
static int group_of(const Graph *graph, const Variable *variable) {
    int group = INT_MAX;
    for (const Vertex *each = graph->vertices; each < graph->vertices + graph->count; each++) {
        if (each->group == group || !count_mentions(each->stmt, variable)) continue;
        if (group != INT_MAX) return UNSET;
        group = each->group;
    }
    return group;
}

const Stmt *distribute(Tuner *tuner, const Scope *scope, const Stmt *loop) {
    Graph graph;
    int groups = build_graph(&graph, tuner, scope, loop) ? form_groups(&graph) : 0;
    if (groups < 2 || may_fault(loop->loop.lower) || may_fault(loop->loop.upper)) return NULL;
    List result = {0};
    Vertex *end = graph.vertices + graph.count;
    for (Vertex *each = graph.vertices; each < end; each++)
        if (each->stmt->kind == STMT_DECLARE) each->group = group_of(&graph, each->stmt->variable);
    for (const Vertex *each = graph.vertices; each < end; each++) {
        if (each->group != UNSET) continue;
        const Stmt *body = expand_variable(tuner, scope, loop, each->stmt->variable, &result);
        loop = with_body(tuner, loop, body);
    }
    for (int group = 0; group < groups; group++) {
        List body = {0};
        const Vertex *vertex = graph.vertices;
        EACH_STATEMENT (stmt, loop->loop.body)
            if (vertex++->group == group) add(tuner, &body, stmt);
        add_loop(tuner, &result, loop, NULL, NULL, body.first);
    }
    return result.first;
}

// Gives groups of a loop's statements loops of their own, in an order that their dependences allow.
#include "compiler/tungsten/loops/rewrites/rewrites.h"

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

typedef struct InLoop {
    Tuner *tuner;
    const Stmt *loop;
} InLoop;

static bool is_not_for_vectors(const Expr *expr, void *context) {
    const InLoop *in = context;
    if (is_element(expr)) return !is_even_element(in->tuner, in->loop, expr);
    if ((expr->kind == EXPR_CALL && !calls_formula(in->tuner, expr)) || expr->type == SCALAR_U1)
        return changes(in->tuner, in->loop, expr);
    return any_operand(expr, is_not_for_vectors, context);
}

static Nature nature_of(Tuner *tuner, const Stmt *loop, const Stmt *stmt) {
    if (stmt->kind != STMT_ASSIGN)
        return holds_loop(alone(tuner, stmt)) ? NATURE_NESTED : NATURE_SCALAR;
    InLoop in = {tuner, loop};
    return is_not_for_vectors(stmt->assign.value, &in) ||
                   is_not_for_vectors(make_load(tuner, stmt->assign.place), &in)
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
    if (groups < 2 || bounds_may_fault(loop)) return NULL;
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

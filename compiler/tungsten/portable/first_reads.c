// Reads of storage that nothing has written. Here that is often zero; on the machine it may not be.
//
// A scalar must be written on every path. A local array need only have been written somewhere, and
// a file-level one is the host's to fill.
#include "compiler/tungsten/portable/review.h"

#include "compiler/tungsten/each.h"
#include "compiler/tungsten/front/visit.h"

typedef uint64_t *Set; // of variables, by id

typedef struct Summary {
    GPtrArray *reads; // of Expr: the file-level scalars that a caller must have written
    Set writes;       // on every path
} Summary;

typedef struct Flow {
    Review *review;
    size_t length; // of a Set
    Summary *summaries;
    Summary *function; // NULL at top level
    Set written;       // for sure; everything, where control cannot come
    Set settled;       // there is no more to say of these: arrays with a store, or told of already
} Flow;

static bool holds(const uint64_t *set, const Variable *variable) {
    return set[variable->id / 64] >> variable->id % 64 & 1;
}

static void include(Set set, const Variable *variable, bool is_in) {
    uint64_t bit = (uint64_t)1 << variable->id % 64;
    set[variable->id / 64] = is_in ? set[variable->id / 64] | bit : set[variable->id / 64] & ~bit;
}

static Set copy_of(const Flow *flow, Set set) { return g_memdup2(set, flow->length * sizeof *set); }

static void fill(const Flow *flow, Set set, bool is_full) {
    memset(set, is_full ? 0xff : 0, flow->length * sizeof *set);
}

static void unite(const Flow *flow, Set set, const uint64_t *other) {
    for (size_t i = 0; i < flow->length; i++) set[i] |= other[i];
}

static void intersect(const Flow *flow, Set set, const uint64_t *other) {
    for (size_t i = 0; i < flow->length; i++) set[i] &= other[i];
}

static bool is_tracked(const Variable *variable) {
    return (!variable->exported || variable->is_recorded) && !variable->address_taken &&
           variable->address == UNSET && !has_runtime_address(variable) && !variable->initial;
}

static void note_read(Flow *flow, const Variable *variable, const Expr *read) {
    if (!is_tracked(variable) || holds(flow->written, variable) || holds(flow->settled, variable))
        return;
    if (variable->file_level && flow->function) {
        g_ptr_array_add(flow->function->reads, (void *)read);
        include(flow->written, variable, true);
        return;
    }
    include(flow->settled, variable, true);
    Review *review = flow->review;
    if (variable->accumulator != UNSET)
        add_finding(review, read->span, "that an accumulator starts as zero is our inference",
                    "begin with a sum that is not under 'dot.state(on)'");
    else
        add_finding(
            review, read->span,
            arena_printf(review->arena,
                         "'%s' may be read before it is written, and on the machine it may not "
                         "start as zero",
                         variable->name),
            "give it an initial value");
}

static void note_write(Flow *flow, const Variable *variable) {
    include(variable->type->kind == TYPE_SCALAR ? flow->written : flow->settled, variable, true);
}

static void follow_expr(const Expr *expr, void *context) {
    Flow *flow = context;
    if (expr->kind == EXPR_LOAD) note_read(flow, expr->place->variable, expr);
    if (expr->kind != EXPR_CALL) return;
    const Function *function = expr->call.function;
    for (int i = 0; i < function->parameter_count; i++) {
        const Place *place = expr->call.arguments[i].place;
        if (place && function->parameters[i]->written) note_write(flow, place->variable);
        if (place) note_read(flow, place->variable, expr);
    }
    const Summary *callee = &flow->summaries[function->id];
    EACH (Expr, read, callee->reads) note_read(flow, read->place->variable, read);
    unite(flow, flow->written, callee->writes);
}

static bool follow_statement(const Stmt *stmt, void *context);

static Visitor follower(Flow *flow) { return (Visitor){follow_statement, follow_expr, NULL, flow}; }

// Gives what is written after the statements, and leaves the flow as it was before them.
static Set follow_aside(Flow *flow, const Stmt *first, const Stmt *end) {
    Set before = flow->written, after = flow->written = copy_of(flow, before);
    for (const Stmt *stmt = first; stmt != end; stmt = stmt->next) follow_statement(stmt, flow);
    flow->written = before;
    return after;
}

static void follow_loop(Flow *flow, const Stmt *loop) {
    const Expr *lower = loop->loop.lower, *upper = loop->loop.upper;
    Visitor visitor = follower(flow);
    visit_expr(&visitor, lower);
    visit_expr(&visitor, upper);
    note_write(flow, loop->loop.index);
    g_autofree Set after = follow_aside(flow, loop->loop.body, NULL);
    if (!upper || (lower->kind == EXPR_CONSTANT && upper->kind == EXPR_CONSTANT &&
                   (int16_t)lower->bits < (int16_t)upper->bits))
        unite(flow, flow->written, after);
}

static void follow_branch(Flow *flow, const Stmt *stmt) {
    Visitor visitor = follower(flow);
    visit_expr(&visitor, stmt->branch.condition);
    g_autofree Set taken = follow_aside(flow, stmt->branch.body, NULL);
    visit_statements(&visitor, stmt->branch.otherwise);
    intersect(flow, flow->written, taken);
}

// No branch can count on what the others write.
static void follow_threads(Flow *flow, const Stmt *parallel) {
    g_autofree Set all = copy_of(flow, flow->written);
    for (const Stmt *branch = parallel->block.body; branch; branch = branch->next) {
        g_autofree Set after = follow_aside(flow, branch, branch->next);
        unite(flow, all, after);
    }
    unite(flow, flow->written, all);
}

static bool follow_statement(const Stmt *stmt, void *context) {
    Flow *flow = context;
    Visitor visitor = follower(flow);
    switch (stmt->kind) {
    case STMT_DECLARE: include(flow->written, stmt->variable, false); break;
    case STMT_LOOP: follow_loop(flow, stmt); break;
    case STMT_IF:
    case STMT_WHILE: follow_branch(flow, stmt); break;
    case STMT_PARALLEL: follow_threads(flow, stmt); break;
    case STMT_BACKGROUND: g_free(follow_aside(flow, stmt->block.body, NULL)); break;
    case STMT_PROBE: break;
    default: visit_parts(&visitor, stmt);
    }
    if (stmt->kind == STMT_ASSIGN) note_write(flow, stmt->assign.place->variable);
    if (stmt->kind == STMT_COPY) {
        note_read(flow, stmt->copy.from->variable, &(Expr){.span = stmt->span});
        note_write(flow, stmt->copy.to->variable);
    }
    if (stmt->kind == STMT_RETURN) {
        intersect(flow, flow->function->writes, flow->written);
        fill(flow, flow->written, true);
    }
    return false;
}

void review_first_reads(Review *review) {
    const Program *program = review->program;
    Arena *arena = review->arena;
    size_t length = program->variable_count / 64 + 1;
    Flow flow = {review, length, ARENA_NEW(arena, Summary, program->function_count),
                 .written = ARENA_NEW(arena, uint64_t, length),
                 .settled = ARENA_NEW(arena, uint64_t, length)};
    Visitor visitor = follower(&flow);
    for (int id = 0; id < program->function_count; id++) {
        const Function *function = program->functions[id];
        flow.function = &flow.summaries[id];
        *flow.function = (Summary){arena_list(arena), ARENA_NEW(arena, uint64_t, length)};
        fill(&flow, flow.function->writes, true);
        for (int i = 0; i < function->parameter_count; i++)
            note_write(&flow, function->parameters[i]);
        visit_statements(&visitor, function->body);
        intersect(&flow, flow.function->writes, flow.written);
        fill(&flow, flow.written, false);
    }
    flow.function = NULL;
    visit_statements(&visitor, program->body);
    visit_statements(&visitor, program->teardown);
}

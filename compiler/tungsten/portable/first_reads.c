// Reads of storage that nothing has written. Here that is often zero; on the machine it may not be.
//
// A scalar must be written on every path. A local array need only have been written somewhere, and
// a file-level one is the host's to fill.
#include "compiler/tungsten/portable/review.h"

#include "compiler/tungsten/each.h"
#include "compiler/tungsten/front/visit.h"

typedef uint64_t *VariableSet; // of variables, by id

typedef struct CallSummary {
    GPtrArray *reads;   // of Expr: the file-level scalars that a caller must have written
    VariableSet writes; // on every path
} CallSummary;

typedef struct ReadSearch {
    PortingReview *review;
    size_t length; // of a VariableSet
    CallSummary *summaries;
    CallSummary *function; // NULL at top level
    VariableSet written;   // for sure; everything, where control cannot come
    VariableSet ignored;   // arrays that have had a store, and variables already warned of
} ReadSearch;

static bool holds(const uint64_t *set, const Variable *variable) {
    return set[variable->id / 64] >> variable->id % 64 & 1;
}

static void include(VariableSet set, const Variable *variable, bool is_in) {
    uint64_t bit = (uint64_t)1 << variable->id % 64;
    set[variable->id / 64] = is_in ? set[variable->id / 64] | bit : set[variable->id / 64] & ~bit;
}

static VariableSet copy_of(const ReadSearch *search, VariableSet set) {
    return g_memdup2(set, search->length * sizeof *set);
}

static void fill(const ReadSearch *search, VariableSet set, bool is_full) {
    memset(set, is_full ? 0xff : 0, search->length * sizeof *set);
}

static void unite(const ReadSearch *search, VariableSet set, const uint64_t *other) {
    for (size_t i = 0; i < search->length; i++) set[i] |= other[i];
}

static void intersect(const ReadSearch *search, VariableSet set, const uint64_t *other) {
    for (size_t i = 0; i < search->length; i++) set[i] &= other[i];
}

static bool is_tracked(const Variable *variable) {
    return (!variable->exported || variable->is_recorded) && !variable->address_taken &&
           variable->address == UNSET && !has_runtime_address(variable) && !variable->initial;
}

static void note_read(ReadSearch *search, const Variable *variable, const Expr *read) {
    if (!is_tracked(variable) || holds(search->written, variable) ||
        holds(search->ignored, variable))
        return;
    if (variable->file_level && search->function) {
        g_ptr_array_add(search->function->reads, (void *)read);
        include(search->written, variable, true);
        return;
    }
    include(search->ignored, variable, true);
    PortingReview *review = search->review;
    if (variable->accumulator != UNSET)
        add_warning(review, read->span, "that an accumulator starts as zero is our inference",
                    "begin with a sum that is not under 'dot.state(on)'");
    else
        add_warning(
            review, read->span,
            arena_printf(review->arena,
                         "'%s' may be read before it is written, and on the machine it may not "
                         "start as zero",
                         variable->name),
            "give it an initial value");
}

static void note_write(ReadSearch *search, const Variable *variable) {
    include(variable->type->kind == TYPE_SCALAR ? search->written : search->ignored, variable,
            true);
}

static void follow_expr(const Expr *expr, void *context) {
    ReadSearch *search = context;
    if (expr->kind == EXPR_LOAD) note_read(search, expr->place->variable, expr);
    if (expr->kind != EXPR_CALL) return;
    const Function *function = expr->call.function;
    for (int i = 0; i < function->parameter_count; i++) {
        const Place *place = expr->call.arguments[i].place;
        if (place && function->parameters[i]->written) note_write(search, place->variable);
        if (place) note_read(search, place->variable, expr);
    }
    const CallSummary *callee = &search->summaries[function->id];
    EACH (Expr, read, callee->reads) note_read(search, read->place->variable, read);
    unite(search, search->written, callee->writes);
}

static bool follow_statement(const Stmt *stmt, void *context);

static Visitor follower(ReadSearch *search) {
    return (Visitor){follow_statement, follow_expr, NULL, search};
}

// Gives what is written after the statements, and leaves the flow as it was before them.
static VariableSet follow_aside(ReadSearch *search, const Stmt *first, const Stmt *end) {
    VariableSet before = search->written, after = search->written = copy_of(search, before);
    for (const Stmt *stmt = first; stmt != end; stmt = stmt->next) follow_statement(stmt, search);
    search->written = before;
    return after;
}

static void follow_loop(ReadSearch *search, const Stmt *loop) {
    const Expr *lower = loop->loop.lower, *upper = loop->loop.upper;
    Visitor visitor = follower(search);
    visit_expr(&visitor, lower);
    visit_expr(&visitor, upper);
    note_write(search, loop->loop.index);
    g_autofree VariableSet after = follow_aside(search, loop->loop.body, NULL);
    if (!upper || (lower->kind == EXPR_CONSTANT && upper->kind == EXPR_CONSTANT &&
                   (int16_t)lower->bits < (int16_t)upper->bits))
        unite(search, search->written, after);
}

static void follow_branch(ReadSearch *search, const Stmt *stmt) {
    Visitor visitor = follower(search);
    visit_expr(&visitor, stmt->branch.condition);
    g_autofree VariableSet taken = follow_aside(search, stmt->branch.body, NULL);
    visit_statements(&visitor, stmt->branch.otherwise);
    intersect(search, search->written, taken);
}

// No branch can count on what the others write.
static void follow_threads(ReadSearch *search, const Stmt *parallel) {
    g_autofree VariableSet all = copy_of(search, search->written);
    for (const Stmt *branch = parallel->block.body; branch; branch = branch->next) {
        g_autofree VariableSet after = follow_aside(search, branch, branch->next);
        unite(search, all, after);
    }
    unite(search, search->written, all);
}

static bool follow_statement(const Stmt *stmt, void *context) {
    ReadSearch *search = context;
    Visitor visitor = follower(search);
    switch (stmt->kind) {
    case STMT_DECLARE: include(search->written, stmt->variable, false); break;
    case STMT_LOOP: follow_loop(search, stmt); break;
    case STMT_IF:
    case STMT_WHILE: follow_branch(search, stmt); break;
    case STMT_PARALLEL: follow_threads(search, stmt); break;
    case STMT_BACKGROUND: g_free(follow_aside(search, stmt->block.body, NULL)); break;
    case STMT_PROBE: break;
    default: visit_parts(&visitor, stmt);
    }
    if (stmt->kind == STMT_ASSIGN) note_write(search, stmt->assign.place->variable);
    if (stmt->kind == STMT_COPY) {
        note_read(search, stmt->copy.from->variable, &(Expr){.span = stmt->span});
        note_write(search, stmt->copy.to->variable);
    }
    if (stmt->kind == STMT_RETURN) {
        intersect(search, search->function->writes, search->written);
        fill(search, search->written, true);
    }
    return false;
}

void review_first_reads(PortingReview *review) {
    const Program *program = review->program;
    Arena *arena = review->arena;
    size_t length = program->variable_count / 64 + 1;
    ReadSearch search = {review, length, ARENA_NEW(arena, CallSummary, program->function_count),
                         .written = ARENA_NEW(arena, uint64_t, length),
                         .ignored = ARENA_NEW(arena, uint64_t, length)};
    Visitor visitor = follower(&search);
    for (int id = 0; id < program->function_count; id++) {
        const Function *function = program->functions[id];
        search.function = &search.summaries[id];
        *search.function = (CallSummary){arena_list(arena), ARENA_NEW(arena, uint64_t, length)};
        fill(&search, search.function->writes, true);
        for (int i = 0; i < function->parameter_count; i++)
            note_write(&search, function->parameters[i]);
        visit_statements(&visitor, function->body);
        intersect(&search, search.function->writes, search.written);
        fill(&search, search.written, false);
    }
    search.function = NULL;
    visit_statements(&visitor, program->body);
    visit_statements(&visitor, program->teardown);
}

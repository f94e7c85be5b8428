// Finds the sockets that a kernel can really use. A socket cannot be an argument, so a function
// that serves several names them all, and picks one by a number. This follows each call with the
// integers that are constant there, and leaves out the branches that those rule out. It does not
// depend on the optimiser, so every kind of build gives a kernel the same queues.
#include "compiler/tungsten/front/check/checker.h"
#include "compiler/tungsten/front/opcodes.h"
#include "compiler/tungsten/front/visit.h"

enum {
    MOST_STEPS = 1 << 22,
    MOST_DEPTH = 4 * MAX_NESTING,
    CALL_DEPTH = MAX_NESTING / 16, // stands for the visitor's own frames on the way to a call
};

typedef struct Known {
    bool is_known;
    uint32_t bits;
} Known;

typedef struct Call {
    int returns;       // that may be reached
    Known result;      // of all those
    bool has_returned; // on every way to the statement at hand
} Call;

typedef struct Search {
    Visitor visitor;
    GHashTable *assignments; // how many each variable has
    GHashTable *values;      // of the variables that are known
    GHashTable *results;     // of the calls that have been followed, by function and arguments
    Arena *arena;
    Call call;
    int steps, depth;
    bool gave_up;
} Search;

static bool descend(Search *search, int levels) {
    search->gave_up |= ++search->steps > MOST_STEPS || search->depth + levels > MOST_DEPTH;
    if (!search->gave_up) search->depth += levels;
    return !search->gave_up;
}

static guint assignments_of(const Search *search, const Variable *variable) {
    return GPOINTER_TO_UINT(g_hash_table_lookup(search->assignments, variable));
}

static bool count_assignment(const Stmt *stmt, void *context) {
    Search *search = context;
    if (stmt->kind != STMT_ASSIGN) return true;
    const Variable *variable = stmt->assign.place->variable;
    g_hash_table_insert(search->assignments, (void *)variable,
                        GUINT_TO_POINTER(assignments_of(search, variable) + 1));
    return true;
}

// For a variable that nothing else assigns.
static void define(Search *search, const Variable *variable, Known value) {
    if (value.is_known && is_plain_scalar(variable))
        g_hash_table_insert(search->values, (void *)variable, GUINT_TO_POINTER(value.bits));
    else
        g_hash_table_remove(search->values, variable);
}

static Known follow_call(Search *search, const Expr *call);

static bool is_pure(const Expr *call) { return !call->call.function->has_side_effects; }

static Known value_of(Search *search, const Expr *expr);

static Known value_of_operation(Search *search, const Expr *expr) {
    Operator op = expr->operation.op;
    Known result = {.is_known = true};
    uint32_t sources[3] = {0};
    for (int i = 0; i < operator_arity(op); i++) {
        Known operand = value_of(search, expr->operation.operands[i]);
        if (operand.is_known && op == OPERATOR_SELECT && i == 0)
            return value_of(search, expr->operation.operands[operand.bits ? 1 : 2]);
        bool is_logic = expr->type == SCALAR_U1 && (op == OPERATOR_AND || op == OPERATOR_OR);
        if (operand.is_known && is_logic && operand.bits == (op == OPERATOR_OR)) return operand;
        result.is_known &= operand.is_known;
        sources[i] = operand.bits;
    }
    result.is_known = result.is_known && evaluate_operation(expr, sources, &result.bits);
    return result;
}

static Known value_of(Search *search, const Expr *expr) {
    Known value = {0};
    if (!expr || !descend(search, 1)) return value;
    void *bits = NULL;
    if (expr->kind == EXPR_CONSTANT) value = (Known){true, expr->bits};
    if (expr->kind == EXPR_OPERATION) value = value_of_operation(search, expr);
    if (expr->kind == EXPR_CALL && is_pure(expr)) value = follow_call(search, expr);
    if (expr->kind == EXPR_LOAD &&
        g_hash_table_lookup_extended(search->values, expr->place->variable, NULL, &bits))
        value = (Known){true, GPOINTER_TO_UINT(bits)};
    search->depth--;
    return value;
}

static Known search_function(Search *search, const Function *function, const Known *arguments) {
    if (!descend(search, CALL_DEPTH)) return (Known){0};
    for (int i = 0; i < function->parameter_count; i++)
        if (!assignments_of(search, function->parameters[i]))
            define(search, function->parameters[i], arguments[i]);
    Call caller = search->call;
    search->call = (Call){0};
    visit_statements(&search->visitor, function->body);
    Known result = search->call.result;
    search->call = caller;
    search->depth -= CALL_DEPTH;
    return result;
}

static Known follow_call(Search *search, const Expr *call) {
    const Function *function = call->call.function;
    g_autofree Known *arguments = g_new(Known, function->parameter_count);
    g_autoptr(GString) key = g_string_new(NULL);
    g_string_printf(key, "%p", (const void *)function);
    for (int i = 0; i < function->parameter_count; i++) {
        arguments[i] = value_of(search, call->call.arguments[i].value);
        if (arguments[i].is_known) g_string_append_printf(key, " %d=%u", i, arguments[i].bits);
    }
    const Known *earlier = g_hash_table_lookup(search->results, key->str);
    if (earlier) return *earlier;
    Known result = search_function(search, function, arguments);
    g_hash_table_insert(search->results, arena_strdup(search->arena, key->str),
                        arena_copy(search->arena, &result, sizeof result));
    return result;
}

static void mark_live(const Channel *channel, Direction direction) {
    ((CheckedChannel *)channel)->live[direction] = true;
}

static void search_expr(const Expr *expr, void *context) {
    Search *search = context;
    search->steps++;
    if (expr->kind == EXPR_TAKE || expr->kind == EXPR_DESCRIPTOR)
        mark_live(expr->channel, DIRECTION_IN);
    if (expr->kind == EXPR_CALL && !is_pure(expr)) follow_call(search, expr);
}

static void search_branch(Search *search, const Stmt *stmt) {
    visit_expr(&search->visitor, stmt->branch.condition);
    Known condition = value_of(search, stmt->branch.condition);
    bool all_return = true;
    for (uint32_t holds = 0; holds < 2; holds++) {
        if (condition.is_known && condition.bits != holds) continue;
        search->call.has_returned = false;
        visit_statements(&search->visitor, holds ? stmt->branch.body : stmt->branch.otherwise);
        all_return &= search->call.has_returned;
    }
    search->call.has_returned = all_return;
}

static void note_return(Call *call, Known value) {
    if (call->returns++) value.is_known &= call->result.is_known && call->result.bits == value.bits;
    call->result = value;
    call->has_returned = true;
}

static void search_whole(Search *search, const Stmt *stmt) {
    visit_parts(&search->visitor, stmt);
    switch (stmt->kind) {
    case STMT_ASSIGN: {
        const Variable *variable = stmt->assign.place->variable;
        if (is_initialiser(stmt, variable) && assignments_of(search, variable) == 1)
            define(search, variable, value_of(search, stmt->assign.value));
        break;
    }
    case STMT_RETURN: note_return(&search->call, value_of(search, stmt->value)); break;
    case STMT_PUT: mark_live(stmt->put.channel, DIRECTION_OUT); break;
    case STMT_FLIP: mark_live(stmt->channel, DIRECTION_OUT); break;
    case STMT_BLOCK: break;
    default: search->call.has_returned = false; // a loop may have no rounds
    }
}

static bool search_statement(const Stmt *stmt, void *context) {
    Search *search = context;
    if (search->call.has_returned || !descend(search, 1)) return false;
    (stmt->kind == STMT_IF ? search_branch : search_whole)(search, stmt);
    search->depth--;
    return false;
}

bool find_live_sockets(Checker *checker) {
    const Program *program = checker->program;
    Search search = {{search_statement, search_expr, .context = &search},
                     .assignments = arena_table(checker->arena, NULL, NULL),
                     .values = arena_table(checker->arena, NULL, NULL),
                     .results = arena_table(checker->arena, g_str_hash, g_str_equal),
                     .arena = checker->arena};
    Visitor counter = {count_assignment, .context = &search};
    EACH (Instance, instance, checker->instances)
        if (instance->reached) visit_statements(&counter, instance->function.body);
    visit_statements(&counter, program->teardown);
    visit_statements(&counter, program->body);

    // First, as it may run before any variable has its value.
    visit_statements(&search.visitor, program->teardown);
    visit_statements(&search.visitor, program->body);
    return !search.gave_up;
}

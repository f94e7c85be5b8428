// Brings a nest into the few forms that the rewrites know. Blocks are opened, sums and small calls
// become statements, and a scalar that only serves one round at a time is declared in that round.
#include "compiler/tungsten/loops/nest.h"

#include "compiler/tungsten/loops/analysis/counters.h"

// The call that is being expanded. Its statements take the line of the one that made it.
typedef struct Expansion {
    Span span;
    const Function *function; // NULL outside calls
    const Place **places;     // for its parameters by reference
    const Expr *result;
} Expansion;

typedef struct Preparation {
    List *out;
    List *outermost; // declarations of the arrays that last from round to round
    const Expansion *call;
    int depth;     // of loops
    bool in_order; // a call in the statement writes memory, so each load is made in its turn
    bool may_skip; // the expression is in an arm of a choice
} Preparation;

// What follows a list, unless it returns.
typedef struct Rest {
    const Stmt *list;
    const struct Rest *after;
} Rest;

static void prepare_list(Tuner *tuner, Preparation here, const Stmt *list, const Rest *rest);
static const Expr *prepare_expr(Tuner *tuner, const Expr *expr, void *context);
static const Expr *prepare_value(Tuner *tuner, Preparation here, const Expr *expr);

typedef struct Filling {
    const Variable *array;
    const Place *store;
} Filling;

static bool is_other_use(const Expr *expr, void *context) {
    const Filling *filling = context;
    return is_load_of(expr, filling->array) && !same_place(expr->place, filling->store);
}

// The store that a statement starts its use of the array with, if it then keeps to that element.
static const Place *first_store(const Stmt *stmt, const Variable *array) {
    const Stmt *first = stmt;
    if (stmt->kind == STMT_LOOP)
        for (first = stmt->loop.body; first && !count_mentions(first, array);) first = first->next;
    if (!first || first->kind != STMT_ASSIGN || first->assign.place->variable != array ||
        count_mentions(first, array) > 1)
        return NULL;
    return any_expr(stmt, is_other_use, &(Filling){array, first->assign.place})
               ? NULL
               : first->assign.place;
}

// A local array belongs to one round of a loop only if each round fills it before reading it. One
// that does not may hold what the last round left, or the zeros that it started with, as the rim of
// a padded row does.
static bool is_filled_first(const Variable *array, const Stmt *list) {
    int64_t words = array->type->words, left = words;
    g_autofree bool *filled = g_new0(bool, words);
    for (; list && left; list = list->next) {
        if (!count_mentions(list, array)) continue;
        const Place *store = first_store(list, array);
        if (!store) return false;
        bool repeats = list->kind == STMT_LOOP;
        Linear address = address_of(store);
        int64_t stride = repeats ? take_term(&address, list->loop.index) : 0;
        int rounds = repeats ? constant_rounds(list) : 1;
        if (!linear_is_constant(&address) || rounds == UNSET) return false;
        if (repeats) address.constant += stride * number_of(list->loop.lower);
        for (; rounds--; address.constant += stride) {
            for (int64_t word = address.constant; word < address.constant + store->type->words;
                 word++) {
                if (word < 0 || word >= words) return false;
                left -= !filled[word];
                filled[word] = true;
            }
        }
    }
    return !left;
}

static const Stmt *without_lasting_arrays(Tuner *tuner, List *outermost, const Stmt *list) {
    List result = {0};
    EACH_STATEMENT (stmt, list) {
        bool lasts = stmt->kind == STMT_DECLARE && stmt->variable->type->kind != TYPE_SCALAR &&
                     !is_filled_first(stmt->variable, stmt->next);
        if (!lasts || !declares(outermost->first, stmt->variable))
            add(tuner, lasts ? outermost : &result, stmt);
    }
    return result.first;
}

static const Expr *keep_in_scalar(Tuner *tuner, const Expr *expr, void *out) {
    return is_constant(expr) ? expr : add_scalar(tuner, out, "row", expr);
}

static const Expr *expand_call(Tuner *tuner, Preparation here, const Expr *call) {
    const Function *function = call->call.function;
    g_autofree const Place **places = g_new0(const Place *, function->parameter_count);
    Expansion expansion = {here.call->span, function, .places = places};
    List body = {0};
    for (int i = 0; i < function->parameter_count; i++) {
        Argument argument = call->call.arguments[i];
        const Expr *given = argument.place
                                ? prepare_value(tuner, here, make_load(tuner, argument.place))
                                : prepare_expr(tuner, argument.value, &here);
        if (argument.place) {
            places[i] = map_operands(tuner, given, keep_in_scalar, here.out)->place;
            continue;
        }
        add_declaration(tuner, &body, function->parameters[i]);
        add_assignment(tuner, &body, load_of(tuner, function->parameters[i]), given);
        body.last->span = expansion.span;
    }
    if (function->has_result) {
        expansion.result = load_of(tuner, new_scalar(tuner, function->name, function->result));
        add_declaration(tuner, here.out, expansion.result->place->variable);
    }
    prepare_list(tuner, (Preparation){&body, here.outermost, .call = &expansion}, function->body,
                 NULL);
    add_all(tuner, here.out,
            with_fresh_locals(tuner, without_lasting_arrays(tuner, here.outermost, body.first)));
    return expansion.result;
}

static const Expr *prepare_value(Tuner *tuner, Preparation here, const Expr *expr) {
    tuner->fuel--;
    if (expr->kind == EXPR_SEQUENCE) {
        prepare_list(tuner, here, expr->sequence.statements, NULL);
        return expr->sequence.value;
    }
    if (expr->kind == EXPR_CALL && !here.may_skip &&
        tuner->functions[expr->call.function->id].is_inlinable)
        return expand_call(tuner, here, expr);
    here.may_skip |= is_operation(expr, OPERATOR_SELECT);
    expr = map_operands(tuner, expr, prepare_expr, &here);
    const Function *function = here.call->function;
    for (int i = 0; function && i < function->parameter_count; i++)
        if (here.call->places[i] && is_load_of(expr, function->parameters[i]))
            return make_load(tuner, place_within(tuner, here.call->places[i], expr->place));
    return expr;
}

static const Expr *prepare_expr(Tuner *tuner, const Expr *expr, void *context) {
    const Preparation *here = context;
    bool reads = expr->kind == EXPR_LOAD || is_operation(expr, OPERATOR_SELECT);
    expr = prepare_value(tuner, *here, expr);
    if (!reads || !here->in_order || here->may_skip) return expr;
    expr = add_scalar(tuner, here->out, "value", expr);
    here->out->last->span = here->call->span;
    return expr;
}

static const Stmt *prepare_body(Tuner *tuner, Preparation here, const Stmt *list,
                                const Rest *rest) {
    List body = {0};
    here.out = &body;
    prepare_list(tuner, here, list, rest);
    return without_lasting_arrays(tuner, here.outermost, body.first);
}

typedef struct PrivateSearch {
    Tuner *tuner;
    int depth;
    GPtrArray *declared;
    const Variable *found;
} PrivateSearch;

static bool assigns_private_scalar(const Stmt *stmt, void *context) {
    PrivateSearch *search = context;
    if (stmt->kind == STMT_DECLARE) g_ptr_array_add(search->declared, (void *)stmt->variable);
    if (stmt->kind != STMT_ASSIGN) return false;
    search->found = stmt->assign.place->variable;
    return is_plain_scalar(search->found) &&
           facts_of(search->tuner, search->found)->private_depth == search->depth &&
           !g_ptr_array_find(search->declared, search->found, NULL);
}

static void prepare_loop(Tuner *tuner, Preparation here, const Stmt *stmt) {
    const Expr *bounds[] = {prepare_expr(tuner, stmt->loop.lower, &here),
                            prepare_expr(tuner, stmt->loop.upper, &here)};
    here.depth++;
    const Stmt *loop = with_body(tuner, stmt, prepare_body(tuner, here, stmt->loop.body, NULL));
    g_autoptr(GPtrArray) declared = g_ptr_array_new();
    PrivateSearch search = {tuner, here.depth, .declared = declared};
    while (!here.call->function && any_statement(loop, assigns_private_scalar, &search))
        loop = with_body(tuner, loop, declare_afresh(tuner, search.found, loop->loop.body));
    for (int i = 0; i < 2; i++)
        if (bounds[i]->has_effects || changes(tuner, loop, bounds[i]))
            bounds[i] = add_scalar(tuner, here.out, i ? "upper" : "lower", bounds[i]);
    add_loop(tuner, here.out, loop, bounds[0], bounds[1], loop->loop.body);
}

// The body still steps the counter, until close_induction sees to that.
static void add_counted_while(Tuner *tuner, List *to, const Stmt *stmt, const Stmt *body) {
    Countdown countdown;
    find_countdown(tuner, stmt, &countdown);
    const Expr *start = add_scalar(tuner, to, "start", countdown.counter);
    const Expr *lower = countdown.step > 0 ? start : countdown.bound;
    const Expr *upper = countdown.step > 0 ? countdown.bound : start;
    if (countdown.may_wrap) { // it then leaves memory, and faults, before so many rounds
        const Expr *gap =
            make_cast(tuner, OPERATOR_CONVERT, SCALAR_U16, minus(tuner, upper, lower));
        gap = make_binary(tuner, OPERATOR_MIN, gap, make_constant(tuner, SCALAR_U16, INT16_MAX));
        upper = make_cast(tuner, OPERATOR_CONVERT, SCALAR_XP, gap);
        lower = make_number(tuner, 0);
    }
    add(tuner, to, make_loop(tuner, new_index(tuner, "round."), lower, upper, body))->span =
        stmt->span;
}

static bool is_return(const Stmt *stmt, G_GNUC_UNUSED void *context) {
    return stmt->kind == STMT_RETURN;
}

// With `rest`, the statement may return, and what follows goes into the ways that do not.
static void prepare_statement(Tuner *tuner, Preparation here, const Stmt *stmt, const Rest *rest) {
    Expansion call = *here.call;
    if (!call.function) call.span = stmt->span;
    here.call = &call;
    here.in_order = any_own_expr(stmt, calls_writer, tuner);
    Stmt copy = *stmt;
    copy.span = call.span;
    switch (stmt->kind) {
    case STMT_BLOCK: prepare_list(tuner, here, stmt->block.body, rest); return;
    case STMT_LOOP: prepare_loop(tuner, here, &copy); return;
    case STMT_WHILE:
        add_counted_while(tuner, here.out, &copy,
                          prepare_body(tuner, here, stmt->branch.body, NULL));
        return;
    case STMT_EVALUATE: expand_call(tuner, here, stmt->value); return;
    case STMT_RETURN:
        if (!stmt->value) return;
        copy.kind = STMT_ASSIGN;
        copy.assign.place = call.result->place;
        copy.assign.value = prepare_expr(tuner, stmt->value, &here);
        break;
    case STMT_ASSIGN:
        copy.assign.place = prepare_value(tuner, here, make_load(tuner, stmt->assign.place))->place;
        copy.assign.value = prepare_expr(tuner, stmt->assign.value, &here);
        break;
    case STMT_IF:
        copy.branch.condition = prepare_expr(tuner, stmt->branch.condition, &here);
        copy.branch.body = prepare_body(tuner, here, stmt->branch.body, rest);
        copy.branch.otherwise = prepare_body(tuner, here, stmt->branch.otherwise, rest);
        break;
    default: break;
    }
    add(tuner, here.out, &copy);
}

static void prepare_list(Tuner *tuner, Preparation here, const Stmt *list, const Rest *rest) {
    for (; list && --tuner->fuel > 0; list = list->next) {
        bool returns = here.call->function && any_statement(list, is_return, NULL);
        prepare_statement(tuner, here, list, returns ? &(Rest){list->next, rest} : NULL);
        if (returns) return;
    }
    if (rest && tuner->fuel > 0) prepare_list(tuner, here, rest->list, rest->after);
}

const Stmt *prepare_nest(Tuner *tuner, const Stmt *stmt, int depth) {
    List whole = {0}, nest = {0};
    Expansion outside = {.span = stmt->span};
    prepare_statement(tuner, (Preparation){&nest, &whole, &outside, .depth = depth}, stmt, NULL);
    add_all(tuner, &whole, nest.first);
    return tuner->fuel > 0 ? whole.first : NULL;
}

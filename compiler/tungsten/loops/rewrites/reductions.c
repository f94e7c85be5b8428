// A vector instruction that reduces takes an element at a time. Where the order of the terms cannot
// change a bit, each round of the innermost loop keeps a partial total of its own instead.
#include "compiler/tungsten/loops/rewrites/rewrites.h"

#include <math.h>

// `total = total op term`
typedef struct Reduction {
    const Expr *total, *term;
    Operator op;
} Reduction;

static bool find_reduction(const Uses *uses, const Stmt *stmt, Reduction *found) {
    if (stmt->kind != STMT_ASSIGN || stmt->assign.value->kind != EXPR_OPERATION) return false;
    const Expr *value = stmt->assign.value, *total = make_load(uses->tuner, stmt->assign.place);
    Operator op = value->operation.op;
    bool is_float = scalar_info[value->type].is_float;
    bool associates =
        op == OPERATOR_ADD || op == OPERATOR_SUBTRACT || (op >= OPERATOR_AND && op <= OPERATOR_XOR);
    if (!(is_extreme(value) || (associates && !is_float)) || value->type == SCALAR_EP ||
        value->type == SCALAR_U1)
        return false;
    bool is_second = !is_float && op != OPERATOR_SUBTRACT && same_expr(operand(value, 1), total);
    *found = (Reduction){total, operand(value, !is_second), op};
    int mentions = 0;
    EACH_USE (use, uses) mentions += same_place(use->place, total->place);
    return same_expr(operand(value, is_second), total) && mentions == 2 &&
           stands_alone(uses, total->place, &(bool){0});
}

typedef struct Regrouping {
    const Scope *scope;
    const Stmt *inner;
    List before, body, after;
    // Of floats that compare equal, only the zeros differ, and then the order decides which comes
    // out. So the float extremes are kept only if none is zero, and else the loop runs after all.
    const Expr *none_is_zero;
    List keeping;
} Regrouping;

// `max(x, -x)` and x without its sign differ only for -0 and NaN, and neither comes out here.
static const Expr *with_plain_magnitude(Tuner *tuner, const Expr *term) {
    if (!is_operation(term, OPERATOR_MAX) || !is_operation(operand(term, 1), OPERATOR_NEGATE) ||
        !same_expr(operand(term, 0), operand(operand(term, 1), 0)))
        return term;
    bool is_half = term->type == SCALAR_HP;
    ScalarType word = is_half ? SCALAR_U16 : SCALAR_U32;
    const Expr *bits =
        make_binary(tuner, OPERATOR_AND, make_cast(tuner, OPERATOR_BITCAST, word, operand(term, 0)),
                    make_constant(tuner, word, is_half ? INT16_MAX : INT32_MAX));
    return make_cast(tuner, OPERATOR_BITCAST, term->type, bits);
}

// The term of a float extreme. It may be a local scalar that has just been set for this alone.
static const Expr *plain_term(Tuner *tuner, Regrouping *to, const Stmt *stmt, const Expr *term) {
    Stmt *setter = to->body.last;
    if (!setter || setter->kind != STMT_ASSIGN ||
        !is_load_of(term, setter->assign.place->variable) || is_element(term) ||
        !declares(to->body.first, term->place->variable))
        return with_plain_magnitude(tuner, term);
    EACH_STATEMENT (later, stmt->next)
        if (count_mentions(later, term->place->variable)) return term;
    setter->assign.value = with_plain_magnitude(tuner, setter->assign.value);
    return term;
}

static void add_partial_totals(Tuner *tuner, Regrouping *to, const Stmt *stmt,
                               Reduction reduction) {
    Operator op = reduction.op;
    const Expr *total = reduction.total;
    if (scalar_info[total->type].is_float) {
        reduction.term = plain_term(tuner, to, stmt, reduction.term);
        total = add_scalar(tuner, &to->before, "extreme", total);
        add_assignment(tuner, &to->keeping, reduction.total, total);
        to->none_is_zero = make_both(
            tuner, to->none_is_zero,
            make_binary(tuner, OPERATOR_NOT_EQUAL, total, make_constant(tuner, total->type, 0)));
    }
    // A vector's `min` of xp is slow, and an sp holds every xp.
    ScalarType type =
        is_extreme(stmt->assign.value) && total->type == SCALAR_XP ? SCALAR_SP : total->type;
    const Expr *partial =
        add_round_array(tuner, to->scope, to->inner, &to->before, "partial", type);
    const Expr *start = is_extreme(stmt->assign.value)
                            ? make_cast(tuner, OPERATOR_CONVERT, type, total)
                            : make_constant(tuner, type, op == OPERATOR_AND ? ~0U : 0);
    add(tuner, &to->before, with_body(tuner, to->inner, assignment(tuner, partial, start)));
    Stmt step = *stmt;
    step.assign.place = partial->place;
    step.assign.value =
        make_binary(tuner, op, partial, make_cast(tuner, OPERATOR_CONVERT, type, reduction.term));
    add(tuner, &to->body, &step);
    step.assign.place = total->place;
    step.assign.value = make_binary(tuner, op == OPERATOR_SUBTRACT ? OPERATOR_ADD : op, total,
                                    make_cast(tuner, OPERATOR_CONVERT, total->type, partial));
    add(tuner, &to->after, with_body(tuner, to->inner, add(tuner, &(List){0}, &step)));
}

static const Stmt *regroup_band(Tuner *tuner, const Scope *scope, const Stmt *loop) {
    Band band;
    Regrouping parts = {scope, .inner = innermost_of(tuner, scope, loop, &band)};
    if (!parts.inner) return NULL;
    g_auto(Uses) uses = find_uses(tuner, scope, loop);
    Reduction reduction;
    bool may_repeat = true; // it writes nothing but float extremes
    EACH_STATEMENT (stmt, band.body)
        if (stmt->kind == STMT_ASSIGN && !declares(band.body, stmt->assign.place->variable))
            may_repeat &= scalar_info[stmt->assign.value->type].is_float &&
                          find_reduction(&uses, stmt, &reduction);
    EACH_STATEMENT (stmt, band.body) {
        if (find_reduction(&uses, stmt, &reduction) &&
            !declares(band.body, reduction.total->place->variable) &&
            (may_repeat || !scalar_info[reduction.total->type].is_float))
            add_partial_totals(tuner, &parts, stmt, reduction);
        else
            add(tuner, &parts.body, stmt);
    }
    if (!parts.after.first) return NULL;
    add(tuner, &parts.before, with_innermost(tuner, &band, parts.body.first));
    add_all(tuner, &parts.before, parts.after.first);
    if (parts.none_is_zero)
        add_if(tuner, &parts.before, parts.none_is_zero, parts.keeping.first, alone(tuner, loop))
            ->branch.likely = true;
    return if_band_runs(tuner, scope, &band, parts.before.first);
}

// Few, since they are joined one at a time; and if possible, leaving no rounds over.
static int choose_partials(int rounds) {
    for (int count = 2 * MOST_LANES; rounds > 0 && count <= 4 * MOST_LANES; count++)
        if (rounds % count == 0) return count;
    return 2 * MOST_LANES;
}

static bool may_reduce(const Stmt *stmt, void *loop) {
    if (stmt->kind != STMT_ASSIGN) return false;
    for (int i = 0; i < stmt->assign.place->subscript_count; i++)
        if (mentions(stmt->assign.place->subscripts[i].index, ((Stmt *)loop)->loop.index))
            return false;
    return mentions(stmt->assign.value, stmt->assign.place->variable);
}

const Stmt *regroup(Tuner *tuner, const Scope *scope, const Stmt *loop) {
    if (!any_statement(loop, may_reduce, (void *)loop)) return NULL;
    if (holds_loop(loop->loop.body)) return regroup_band(tuner, scope, loop);
    int partials = choose_partials(constant_rounds(loop));
    const Stmt *strips = typical_rounds(tuner, scope, loop) >= 2 * partials
                             ? strip_mine(tuner, scope, loop, partials)
                             : NULL;
    if (strips && strips->kind == STMT_IF) strips = strips->branch.body;
    const Stmt *whole = strips ? regroup_band(tuner, scope, strips) : NULL;
    if (!whole) return NULL;
    List result = {0};
    add_all(tuner, &result, whole);
    add(tuner, &result, strips->next);
    return if_it_runs(tuner, scope, loop, result.first);
}

// Where an extreme lies

// The end of a body: `if (best < x) { notes } best = max(best, x);`, or the same with `min`.
typedef struct Record {
    const Stmt *branch, *renewal;
    const Expr *best, *candidate;
} Record;

// Each record's notes must replace those of the last, and nothing else may outlive a round.
static bool find_record(Tuner *tuner, const Stmt *loop, Record *record) {
    const Stmt *body = loop->loop.body, *branch = body;
    while (branch && (branch->kind == STMT_DECLARE || branch->kind == STMT_ASSIGN))
        branch = branch->next;
    Ordering order;
    if (!branch || branch->kind != STMT_IF || branch->branch.otherwise ||
        !is_lone(branch->next, STMT_ASSIGN) || !is_extreme(branch->next->assign.value) ||
        !as_ordering(branch->branch.condition, &order) || !order.is_strict)
        return false;
    const Expr *extreme = branch->next->assign.value;
    bool rises = is_operation(extreme, OPERATOR_MAX);
    *record = (Record){branch, branch->next, make_load(tuner, branch->next->assign.place),
                       rises ? order.high : order.low};
    const Stmt *end = AS_BLOCK(branch);
    bool holds = same_expr(rises ? order.low : order.high, record->best) &&
                 same_expr(operand(extreme, 0), record->best) &&
                 same_expr(operand(extreme, 1), record->candidate) && extreme->type != SCALAR_EP &&
                 !changes(tuner, end, record->candidate) && !changes(tuner, branch, record->best) &&
                 !moves_in(tuner, loop, record->best->place) &&
                 !declares(body, record->best->place->variable);
    for (const Stmt *stmt = body; stmt != branch; stmt = stmt->next)
        holds &= stmt->kind == STMT_DECLARE || (declares(body, stmt->assign.place->variable) &&
                                                is_plain_scalar(stmt->assign.place->variable) &&
                                                !changes(tuner, end, stmt->assign.value));
    EACH_STATEMENT (note, branch->branch.body)
        holds &= note->kind == STMT_ASSIGN && !moves_in(tuner, loop, note->assign.place) &&
                 !changes(tuner, end, note->assign.value) && !may_fault(note->assign.value);
    return holds;
}

// About as long as there are strips, and such that a walk across them visits every bank.
static int choose_strip_length(double rounds) {
    int length = (int)sqrt(rounds);
    while (length % MEMORY_BANKS != 3 && length % MEMORY_BANKS != 5) length++;
    return length;
}

// `if (a[at] < a[i]) at = i;` gets a scalar for `a[at]`, which is declared in `before`. Gives the
// loop itself if it is not of that kind.
static const Stmt *with_best_in_scalar(Tuner *tuner, const Stmt *loop, List *before) {
    const Stmt *branch = loop->loop.body;
    Ordering order;
    if (!is_lone(branch, STMT_IF) || branch->branch.otherwise ||
        !is_lone(branch->branch.body, STMT_ASSIGN) ||
        !as_ordering(branch->branch.condition, &order) || may_fault(branch->branch.condition))
        return loop;
    const Stmt *note = branch->branch.body;
    const Expr *at = make_load(tuner, note->assign.place);
    bool rises = mentions(order.low, at->place->variable);
    const Expr *holder = rises ? order.low : order.high,
               *candidate = rises ? order.high : order.low;
    if (is_element(at) || mentions(holder, loop->loop.index) ||
        !same_expr(replace_in_expr(tuner, holder, at, note->assign.value), candidate))
        return loop;
    const Expr *best = add_scalar(tuner, before, "best", holder);
    List body = {0};
    add_all(tuner, &body, replace_in_list(tuner, branch, holder, best));
    add_assignment(tuner, &body, best,
                   make_binary(tuner, rises ? OPERATOR_MAX : OPERATOR_MIN, best, candidate));
    return with_body(tuner, loop, body.first);
}

// The last record is set in the first strip that has the extreme, whatever the earlier ones held.
const Stmt *search_by_strips(Tuner *tuner, const Scope *scope, const Stmt *loop) {
    Record record;
    List whole = {0}, gathering = {0}, choosing = {0}, result = {0};
    loop = with_best_in_scalar(tuner, loop, &result);
    if (!find_record(tuner, loop, &record) || bounds_may_fault(loop)) return NULL;
    const Stmt *strips =
        strip_mine(tuner, scope, loop, choose_strip_length(typical_rounds(tuner, scope, loop)));
    if (!strips) return NULL;
    if (strips->kind == STMT_IF) strips = strips->branch.body;
    const Stmt *inner = strips->loop.body;
    if (!find_record(tuner, inner, &record)) return NULL;
    Operator op = record.renewal->assign.value->operation.op;
    const Expr *peak = add_round_array(tuner, scope, strips, &whole, "peak", record.best->type);
    add(tuner, &whole, with_body(tuner, strips, assignment(tuner, peak, record.best)));
    for (const Stmt *stmt = inner->loop.body; stmt != record.branch; stmt = stmt->next)
        add(tuner, &gathering, stmt);
    add_assignment(tuner, &gathering, peak, make_binary(tuner, op, peak, record.candidate));
    add(tuner, &whole, with_body(tuner, strips, with_body(tuner, inner, gathering.first)));

    const Expr *top = add_scalar(tuner, &whole, "top", record.best);
    const Expr *winner = add_scalar(tuner, &whole, "winner", strips->loop.lower);
    add_if(tuner, &choosing,
           make_binary(tuner, op == OPERATOR_MAX ? OPERATOR_GREATER : OPERATOR_LESS, peak, top),
           assignment(tuner, winner, load_of(tuner, strips->loop.index)), NULL);
    add_assignment(tuner, &choosing, top, make_binary(tuner, op, top, peak));
    add(tuner, &whole, with_body(tuner, strips, choosing.first));
    add_all(tuner, &whole, body_at(tuner, strips, winner));
    add_all(tuner, &result, if_it_runs(tuner, scope, strips, whole.first));
    add(tuner, &result, strips->next);
    return if_it_runs(tuner, scope, loop, result.first);
}

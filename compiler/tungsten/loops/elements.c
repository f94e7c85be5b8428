// Rewrites that give vector instructions the operands that they lack.
#include "compiler/tungsten/loops/dependence.h"
#include "compiler/tungsten/loops/rewrites.h"

// The most elements that an instruction does in a cycle, and so how far back it may read its own
// results without waiting for them.
enum { MOST_LANES = 8 };

// The index as a value

typedef struct Table {
    const Expr *index, *element;
    bool is_used;
} Table;

static const Expr *look_up_index(Tuner *tuner, const Expr *expr, void *context) {
    Table *table = context;
    if (!same_expr(expr, table->index))
        return expr->kind == EXPR_OPERATION ? map_operands(tuner, expr, look_up_index, table)
                                            : expr;
    table->is_used = true;
    return table->element;
}

// table[k] = table[k - step] + step, for k in [step, end)
static void count_on(Tuner *tuner, List *to, const Variable *table, int step, const Expr *end) {
    const Variable *index = new_index(tuner, new_scalar(tuner, "k", SCALAR_XP));
    const Expr *k = load_of(tuner, index),
               *earlier = element_of(tuner, table, plus(tuner, k, -step));
    const Stmt *body = assignment(tuner, element_of(tuner, table, k), plus(tuner, earlier, step));
    add(tuner, to,
        &(Stmt){STMT_LOOP, tuner->span, .loop = {index, make_number(tuner, step), end, body}});
}

static const Stmt *with_innermost(Tuner *tuner, const Band *band, const Stmt *body) {
    for (int level = band->depth; level--;) body = with_body(tuner, band->loops[level], body);
    return body;
}

// The innermost loop of a band whose bounds can be evaluated before it, or NULL.
static const Stmt *innermost_of(Tuner *tuner, const Scope *scope, const Stmt *loop, Band *band) {
    if (!find_band(tuner, loop, band) || !is_straight(band->body)) return NULL;
    const Stmt *inner = band->loops[band->depth - 1];
    return inner == loop || (is_safe(tuner, scope, inner->loop.lower) &&
                             is_safe(tuner, scope, inner->loop.upper))
               ? inner
               : NULL;
}

const Stmt *tabulate_index(Tuner *tuner, const Scope *scope, const Stmt *loop) {
    Band band;
    const Stmt *inner = innermost_of(tuner, scope, loop, &band);
    if (!inner) return NULL;
    List result = {0};
    Table table = {load_of(tuner, inner->loop.index),
                   .element = add_round_array(tuner, scope, inner, &result, "count", SCALAR_XP)};
    const Stmt *body = map_list(tuner, band.body, look_up_index, &table);
    if (!table.is_used) return NULL;
    const Variable *array = table.element->place->variable;
    const Expr *lower = inner->loop.lower;
    const Expr *end = make_binary(tuner, OPERATOR_MAX, lower, inner->loop.upper);
    const Expr *rounds = minus(tuner, end, lower);
    add_assignment(tuner, &result, element_of(tuner, array, make_number(tuner, 0)), lower);
    count_on(tuner, &result, array, 1,
             make_binary(tuner, OPERATOR_MIN, rounds, make_number(tuner, MOST_LANES)));
    count_on(tuner, &result, array, MOST_LANES, rounds);
    add(tuner, &result, with_innermost(tuner, &band, body));
    return result.first;
}

// Vector work inside scalar work

typedef struct Extraction {
    Tuner *tuner;
    const Stmt *loop, *stmt;
    List body;
    bool found;
} Extraction;

static bool needs_scalar_code(const Expr *expr, void *context) {
    const Extraction *extraction = context;
    Tuner *tuner = extraction->tuner;
    if (!changes(tuner, extraction->loop, expr)) return false;
    if (expr->kind == EXPR_OPERATION && expr->type != SCALAR_U1)
        return is_operation(expr, OPERATOR_SELECT) || any_operand(expr, needs_scalar_code, context);
    return !is_even_element(tuner, extraction->loop, expr) ||
           writes_to(tuner, extraction->loop, expr->place->variable);
}

static const Expr *extract(Tuner *tuner, const Expr *expr, void *context) {
    Extraction *extraction = context;
    if (is_operation(expr, OPERATOR_SELECT) || !changes(tuner, extraction->loop, expr)) return expr;
    if (expr->kind != EXPR_OPERATION || needs_scalar_code(expr, extraction))
        return map_operands(tuner, expr, extract, context);
    const Stmt *stmt = extraction->stmt;
    if (stmt->kind == STMT_ASSIGN && expr == stmt->assign.value) return expr;
    extraction->found = true;
    const Expr *part = add_scalar(tuner, &extraction->body, "part", expr);
    extraction->body.last->span = stmt->span;
    return part;
}

const Stmt *extract_vectors(Tuner *tuner, G_GNUC_UNUSED const Scope *scope, const Stmt *loop) {
    if (holds_loop(loop->loop.body)) return NULL;
    Extraction extraction = {tuner, .loop = loop};
    EACH_STATEMENT(stmt, loop->loop.body) {
        extraction.stmt = stmt;
        Stmt copy = *stmt;
        if (stmt->kind == STMT_ASSIGN)
            copy = *map_list(tuner, alone(tuner, stmt), extract, &extraction);
        else if (stmt->kind == STMT_IF)
            copy.branch.condition = extract(tuner, stmt->branch.condition, &extraction);
        add(tuner, &extraction.body, &copy);
    }
    return extraction.found ? with_body(tuner, loop, extraction.body.first) : NULL;
}

// Reductions

// `total = total op term`, where the order of the terms does not matter.
typedef struct Reduction {
    const Stmt *stmt;
    const Expr *total, *term;
    Operator op;
} Reduction;

static bool find_reduction(Tuner *tuner, const Scope *scope, const Band *band, Reduction *found) {
    const Stmt *stmt = band->body;
    while (stmt && stmt->next) stmt = stmt->next;
    if (!stmt || stmt->kind != STMT_ASSIGN || stmt->assign.value->kind != EXPR_OPERATION)
        return false;
    const Expr *value = stmt->assign.value, *total = make_load(tuner, stmt->assign.place);
    Operator op = value->operation.op;
    bool is_float = scalar_info[value->type].is_float;
    bool is_extreme = op == OPERATOR_MIN || op == OPERATOR_MAX;
    bool associates =
        op == OPERATOR_ADD || op == OPERATOR_SUBTRACT || (op >= OPERATOR_AND && op <= OPERATOR_XOR);
    if (is_float ? !is_extreme || value->type == SCALAR_EP || stmt != band->body
                 : (!is_extreme && !associates) || value->type == SCALAR_U1)
        return false;
    bool is_second = !is_float && op != OPERATOR_SUBTRACT && same_expr(operand(value, 1), total);
    *found = (Reduction){stmt, total, operand(value, !is_second), op};
    if (!same_expr(operand(value, is_second), total)) return false;
    g_auto(Uses) uses = find_uses(tuner, scope, band->loops[0]);
    int mentions = 0;
    EACH_USE(use, &uses) mentions += same_place(use->place, total->place);
    return mentions == 2 && stands_alone(&uses, total->place, &(bool){0});
}

// Each round of the innermost loop has a total of its own. A vector's `min` of xp is slow, and sp
// holds every xp.
static void add_partial_totals(Tuner *tuner, const Scope *scope, const Band *band,
                               Reduction reduction, const Expr *total, List *to) {
    const Stmt *inner = band->loops[band->depth - 1];
    Operator op = reduction.op;
    bool is_extreme = op == OPERATOR_MIN || op == OPERATOR_MAX;
    ScalarType type = is_extreme && total->type == SCALAR_XP ? SCALAR_SP : total->type;
    const Expr *partial = add_round_array(tuner, scope, inner, to, "partial", type);
    const Expr *start = is_extreme ? make_cast(tuner, OPERATOR_CONVERT, type, total)
                                   : make_constant(tuner, type, op == OPERATOR_AND ? ~0U : 0);
    add(tuner, to, with_body(tuner, inner, assignment(tuner, partial, start)));
    List body = {0};
    EACH_STATEMENT(stmt, band->body) add(tuner, &body, stmt);
    body.last->assign.place = partial->place;
    body.last->assign.value =
        make_binary(tuner, op, partial, make_cast(tuner, OPERATOR_CONVERT, type, reduction.term));
    add(tuner, to, with_innermost(tuner, band, body.first));
    const Expr *joined = make_binary(tuner, op == OPERATOR_SUBTRACT ? OPERATOR_ADD : op, total,
                                     make_cast(tuner, OPERATOR_CONVERT, total->type, partial));
    Stmt *join = add(tuner, &(List){0}, assignment(tuner, total, joined));
    join->span = reduction.stmt->span;
    add(tuner, to, with_body(tuner, inner, join));
}

static const Stmt *regroup_band(Tuner *tuner, const Scope *scope, const Band *band,
                                Reduction reduction) {
    List result = {0};
    if (!scalar_info[reduction.total->type].is_float) {
        add_partial_totals(tuner, scope, band, reduction, reduction.total, &result);
        return result.first;
    }
    // Of floats that compare equal, only the zeros differ: then the order decides which comes out.
    const Expr *extreme = add_scalar(tuner, &result, "extreme", reduction.total);
    add_partial_totals(tuner, scope, band, reduction, extreme, &result);
    const Expr *zero = make_constant(tuner, extreme->type, 0);
    add_if(tuner, &result, make_binary(tuner, OPERATOR_NOT_EQUAL, extreme, zero),
           assignment(tuner, reduction.total, extreme), alone(tuner, band->loops[0]))
        ->branch.likely = true;
    return result.first;
}

// Few, since they are joined one at a time; and if possible, leaving no rounds over.
static int choose_partials(int rounds) {
    for (int count = 2 * MOST_LANES; rounds > 0 && count <= 4 * MOST_LANES; count++)
        if (rounds % count == 0) return count;
    return 2 * MOST_LANES;
}

const Stmt *regroup(Tuner *tuner, const Scope *scope, const Stmt *loop) {
    Band band;
    Reduction reduction;
    if (!innermost_of(tuner, scope, loop, &band) ||
        !find_reduction(tuner, scope, &band, &reduction))
        return NULL;
    const Stmt *strips = loop;
    if (band.depth == 1) {
        strips = strip_mine(tuner, scope, loop, choose_partials(constant_rounds(loop)));
        if (!strips) return NULL;
        if (strips->kind == STMT_IF) strips = strips->branch.body;
        if (!find_band(tuner, strips, &band) || !find_reduction(tuner, scope, &band, &reduction))
            return NULL;
    }
    List result = {0};
    add_all(tuner, &result, regroup_band(tuner, scope, &band, reduction));
    if (strips != loop) add(tuner, &result, strips->next);
    if (strips == loop && !is_safe(tuner, scope, reduction.total))
        for (int level = band.depth; --level;)
            result.first = if_it_runs(tuner, scope, band.loops[level], result.first);
    return if_it_runs(tuner, scope, loop, result.first);
}

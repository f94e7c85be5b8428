// Rewrites that give vector instructions the operands that they lack.
#include "compiler/tungsten/loops/rewrites.h"

// The index as a value

typedef struct Table {
    const Expr *index, *element;
    bool is_used;
} Table;

static const Expr *look_up_index(Tuner *tuner, const Expr *expr, void *context) {
    Table *table = context;
    if (!same_expr(expr, table->index))
        return expr->kind == EXPR_OPERATION || calls_formula(tuner, expr)
                   ? map_operands(tuner, expr, look_up_index, table)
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
    EACH_STATEMENT (stmt, loop->loop.body) {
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

// Work that each row repeats

typedef struct Rows {
    Extraction whole; // of the band
    const Scope *scope;
    const Band *band;
    List before;
} Rows;

static const Expr *take_row(Tuner *tuner, const Expr *expr, void *context) {
    Rows *rows = context;
    const Stmt *inner = rows->band->loops[rows->band->depth - 1];
    if (expr->kind != EXPR_OPERATION || is_operation(expr, OPERATOR_SELECT)) return expr;
    bool repeats = mentions(expr, inner->loop.index) && !needs_scalar_code(expr, &rows->whole);
    for (int level = 0; level + 1 < rows->band->depth; level++)
        repeats &= !mentions(expr, rows->band->loops[level]->loop.index);
    if (!repeats || !is_safe(tuner, scope_in_loop(tuner, rows->scope, inner), expr))
        return map_operands(tuner, expr, take_row, context);
    const Expr *row = add_round_array(tuner, rows->scope, inner, &rows->before, "row", expr->type);
    add(tuner, &rows->before, with_body(tuner, inner, assignment(tuner, row, expr)));
    return row;
}

const Stmt *precompute_rows(Tuner *tuner, const Scope *scope, const Stmt *loop) {
    Band band;
    if (!innermost_of(tuner, scope, loop, &band) || band.depth < 2) return NULL;
    Rows rows = {{tuner, .loop = loop}, scope, .band = &band};
    const Stmt *body = map_list(tuner, band.body, take_row, &rows);
    if (!rows.before.first) return NULL;
    add(tuner, &rows.before, with_innermost(tuner, &band, body));
    return rows.before.first;
}

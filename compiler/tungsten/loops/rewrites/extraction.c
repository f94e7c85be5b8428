// Draws out of a loop the arithmetic that vectors can do beforehand.
#include "compiler/tungsten/loops/rewrites/rewrites.h"

// Vector work inside scalar work

typedef struct Extraction {
    Tuner *tuner;
    const Stmt *loop, *stmt;
    const Uses *uses; // NULL if any store to an array is to rule out all its elements
    List body;
    bool found;
} Extraction;

static bool is_overwritten(const Uses *uses, const Place *place) {
    EACH_USE (load, uses) {
        if (!same_place(load->place, place)) continue;
        EACH_USE (store, uses)
            if (may_conflict(uses, store, load, "")) return true;
    }
    return false;
}

static bool needs_scalar_code(const Expr *expr, void *context) {
    const Extraction *extraction = context;
    Tuner *tuner = extraction->tuner;
    if (!changes(tuner, extraction->loop, expr)) return false;
    if (expr->kind == EXPR_OPERATION && expr->type != SCALAR_U1)
        return is_operation(expr, OPERATOR_SELECT) || any_operand(expr, needs_scalar_code, context);
    if (!is_even_element(tuner, extraction->loop, expr)) return true;
    const Variable *array = expr->place->variable;
    return writes_to(tuner, extraction->loop, array) &&
           (!extraction->uses || is_declared_in(extraction->loop, array) ||
            is_overwritten(extraction->uses, expr->place));
}

static const Expr *extract(Tuner *tuner, const Expr *expr, void *context) {
    Extraction *extraction = context;
    if (is_operation(expr, OPERATOR_SELECT) || !changes(tuner, extraction->loop, expr)) return expr;
    if (expr->kind != EXPR_OPERATION || needs_scalar_code(expr, extraction))
        return map_operands(tuner, expr, extract, context);
    const Stmt *stmt = extraction->stmt;
    if (stmt->kind == STMT_ASSIGN && expr == stmt->assign.value) return expr;
    extraction->found = true;
    return add_scalar_at(tuner, &extraction->body, stmt, "part", expr);
}

const Stmt *extract_vectors(Tuner *tuner, const Scope *scope, const Stmt *loop) {
    if (holds_loop(loop->loop.body)) return NULL;
    g_auto(Uses) uses = find_uses(tuner, scope, loop);
    Extraction extraction = {tuner, loop, .uses = &uses};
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

// Addresses are compared whole, not dimension by dimension, since a subscript may run on into the
// next row.
#include "compiler/tungsten/loops/analysis/dependence.h"

#include "compiler/tungsten/loops/analysis/query.h"

typedef struct Gathering {
    Uses *uses;
    GPtrArray *inner, *locals; // variables that are declared deeper, and in the body itself
    Use use;
} Gathering;

static bool note_use(const Expr *expr, void *context) {
    if (expr->kind != EXPR_LOAD) return false;
    Gathering *gathering = context;
    const Variable *variable = expr->place->variable;
    if (facts_of(gathering->uses->tuner, variable)->is_index ||
        g_ptr_array_find(gathering->inner, variable, NULL))
        return false;
    Use *use = &gathering->use;
    use->place = expr->place;
    use->address = address_of(expr->place);
    use->is_local = g_ptr_array_find(gathering->locals, variable, NULL);
    g_array_append_val(gathering->uses->all, *use);
    return false;
}

static bool note_reads(const Expr *expr, void *gathering) {
    return any_subexpression(expr, note_use, gathering);
}

static bool note_statement(const Scope *scope, const Stmt *stmt, void *context) {
    Gathering *gathering = context;
    if (stmt->kind == STMT_DECLARE) g_ptr_array_add(gathering->inner, (void *)stmt->variable);
    Parts parts;
    find_parts(stmt, &parts);
    gathering->use.stmt = stmt;
    gathering->use.scope = scope;
    gathering->use.writes = false;
    for (int i = 0; i < 2 && parts.values[i]; i++) note_reads(parts.values[i], gathering);
    if (stmt->kind != STMT_ASSIGN) return false;
    any_operand(&parts.destination, note_reads, gathering);
    gathering->use.writes = true;
    return note_use(&parts.destination, gathering);
}

Uses find_uses(Tuner *tuner, const Scope *scope, const Stmt *loop) {
    Uses uses = {tuner, scope, loop, g_array_sized_new(false, false, sizeof(Use), 8)};
    g_autoptr(GPtrArray) inner = g_ptr_array_new();
    g_autoptr(GPtrArray) locals = g_ptr_array_new();
    Gathering gathering = {&uses, inner, .locals = locals};
    const Scope *inside = scope_in_loop(tuner, scope, loop);
    EACH_STATEMENT (stmt, loop->loop.body) {
        if (stmt->kind == STMT_DECLARE)
            g_ptr_array_add(locals, (void *)stmt->variable);
        else
            any_in_scope(tuner, inside, stmt, note_statement, &gathering);
        gathering.use.position++;
    }
    tuner->fuel -= (int)uses.all->len;
    return uses;
}

static void add_order(Query *query, const Uses *uses, const Use *first, const Use *second,
                      const char *order) {
    const Stmt *loop = uses->loop;
    for (; *order; order++, loop = loop->loop.body) {
        const Expr *index = load_of(uses->tuner, loop->loop.index);
        for (int sign = 1; sign >= -1; sign -= 2) {
            if (*order != '=' && (sign > 0) == (*order == '>')) continue;
            Constraint *gap = add_constraint(query, *order == '=' || *order == 'L' ? 0 : -1);
            add_multiple(query, gap, first->scope, 1, (Multiple){index, -sign});
            add_multiple(query, gap, second->scope, 2, (Multiple){index, sign});
        }
    }
}

// What the equation adds up to, over the ranges of its unknowns.
static Interval equation_range(const Query *query) {
    const Constraint *equation = query->system.constraints;
    Interval total = {equation->constant, equation->constant};
    for (int k = 0; k < query->system.unknowns; k++) {
        int64_t times = equation->coefficients[k];
        Interval range = query->ranges[k];
        total.least += times * (times > 0 ? range.least : range.most);
        total.most += times * (times > 0 ? range.most : range.least);
    }
    return total;
}

// Asks for one word, where the second variable starts `distance` past the first. False if it is
// plain that there is none.
static bool equate_addresses(Query *query, const Use *first, const Use *second, int distance) {
    Constraint *equation = query->system.constraints;
    equation->constant = -distance;
    add_sum(query, equation, first->scope, 1, &first->address, 1);
    add_sum(query, equation, second->scope, 2, &second->address, -1);
    // KnownValues lie at multiples of their widths, so only those of unequal widths overlap in
    // part.
    int a = (int)first->place->type->words, b = (int)second->place->type->words;
    if (a != b) add_unknown(query, equation, 1, (Interval){1 - b, a - 1});
    Interval range = equation_range(query);
    Interval wraps = {-floor_quotient(-range.least, ADDRESS_COUNT),
                      floor_quotient(range.most, ADDRESS_COUNT)};
    if (wraps.least > wraps.most && !query->overflowed) return false;
    if (wraps.least || wraps.most) add_unknown(query, equation, -ADDRESS_COUNT, wraps);
    return true;
}

// An address as `length * row + column`, in elements, where the length is known only at run time.
typedef struct Cell {
    Linear row, column;
} Cell;

// False unless the column is sure to lie within its row.
static bool find_cell(Tuner *tuner, const Use *use, const Expr *length, Cell *cell) {
    int64_t words = use->place->type->words;
    *cell = (Cell){.column.constant = use->address.constant / words};
    if (use->address.lost || use->address.constant % words) return false;
    EACH_TERM (term, &use->address) {
        const Expr *row =
            is_operation(term->atom, OPERATOR_MULTIPLY) ? other_operand(term->atom, length) : NULL;
        Linear part = linear_of(row ?: term->atom);
        if (term->times % words) return false;
        linear_add(row ? &cell->row : &cell->column, &part, term->times / words);
    }
    Linear room = linear_of(length);
    if (!is_exact(tuner, use->scope, &room)) return false;
    linear_add(&room, &cell->column, -1);
    return proves(tuner, use->scope, 1, &cell->column, 0) && proves(tuner, use->scope, 1, &room, 1);
}

// Whether the two lie too close for their addresses to meet by wrapping.
static bool are_near(Tuner *tuner, const Use *first, const Use *second, const Expr *length,
                     const Cell cells[2]) {
    Interval a = sum_range(tuner, first->scope, &cells[0].row);
    Interval b = sum_range(tuner, second->scope, &cells[1].row);
    int64_t rows = MAX(a.most - b.least, b.most - a.least) + 1;
    return rows * expr_range(tuner, first->scope, length).most * first->place->type->words <=
           ADDRESS_COUNT;
}

// Asks for one row and one column, if both are cells of a matrix.
static bool equate_cells(Query *query, const Uses *uses, const Use *first, const Use *second) {
    Tuner *tuner = uses->tuner;
    if (first->place->variable != second->place->variable ||
        first->place->type != second->place->type)
        return false;
    EACH_TERM (term, &first->address) {
        for (int i = 0; i < 2 && is_operation(term->atom, OPERATOR_MULTIPLY); i++) {
            const Expr *length = operand(term->atom, i);
            Cell cells[2];
            if (changes(tuner, uses->loop, length) || !find_cell(tuner, first, length, &cells[0]) ||
                !find_cell(tuner, second, length, &cells[1]) ||
                !are_near(tuner, first, second, length, cells))
                continue;
            add_sum(query, query->system.constraints, first->scope, 1, &cells[0].column, 1);
            add_sum(query, query->system.constraints, second->scope, 2, &cells[1].column, -1);
            for (int sign = 1; sign >= -1; sign -= 2) {
                Constraint *gap = add_constraint(query, 0);
                add_sum(query, gap, first->scope, 1, &cells[0].row, sign);
                add_sum(query, gap, second->scope, 2, &cells[1].row, -sign);
            }
            return true;
        }
    }
    return false;
}

bool may_conflict(const Uses *uses, const Use *first, const Use *second, const char *order) {
    const Variable *one = first->place->variable, *other = second->place->variable;
    if ((!first->writes && !second->writes) || !may_alias(uses->tuner, one, other)) return false;
    if (first->is_local) return *order == '=' || *order == 'L';
    int distance;
    if (!known_distance(one, other, &distance)) return true;

    Query query;
    begin_query(&query, uses->tuner, uses->loop);
    if (!equate_cells(&query, uses, first, second) &&
        !equate_addresses(&query, first, second, distance))
        return false;
    add_order(&query, uses, first, second, order);
    add_relations(&query, first->scope, NULL, 1);
    add_relations(&query, second->scope, uses->scope, 2);
    return may_hold(&query);
}

bool stands_alone(const Uses *uses, const Place *place, bool *is_written) {
    *is_written = false;
    if (moves_in(uses->tuner, uses->loop, place)) return false;
    EACH_USE (own, uses) {
        if (!same_place(own->place, place)) continue;
        if (own->is_local) return false;
        *is_written |= own->writes;
        EACH_USE (other, uses) {
            bool is_same = same_place(other->place, place) && other->place->type == place->type;
            if (!is_same && may_conflict(uses, own, other, "")) return false;
        }
    }
    return true;
}

// Whether the expression is the same in every round, but for a multiple of indices.
static bool is_even(Tuner *tuner, const Stmt *loop, const Expr *expr) {
    Linear sum = linear_of(expr);
    EACH_TERM (term, &sum) {
        const Expr *atom = term->atom;
        if (!changes(tuner, loop, atom) || is_index(tuner, atom)) continue;
        if (!is_operation(atom, OPERATOR_MULTIPLY)) return false;
        int varying = changes(tuner, loop, operand(atom, 1));
        if (changes(tuner, loop, operand(atom, !varying)) ||
            !is_even(tuner, loop, operand(atom, varying)))
            return false;
    }
    return true;
}

int stride_of(Tuner *tuner, const Stmt *loop, const Variable *index, const Linear *address) {
    if (address->lost) return UNEVEN_STRIDE;
    int stride = 0;
    EACH_TERM (term, address) {
        if (is_load_of(term->atom, index))
            stride = stride == UNKNOWN_STRIDE ? stride : (int16_t)term->times;
        else if (!is_even(tuner, loop, term->atom))
            return UNEVEN_STRIDE;
        else if (mentions(term->atom, index))
            stride = UNKNOWN_STRIDE;
    }
    return stride;
}

bool is_even_element(Tuner *tuner, const Stmt *loop, const Expr *expr) {
    if (!is_element(expr) || may_fault(expr)) return false;
    Linear address = address_of(expr->place);
    return stride_of(tuner, loop, loop->loop.index, &address) != UNEVEN_STRIDE;
}

bool find_band(Tuner *tuner, const Stmt *loop, Band *band) {
    const Stmt *outermost = loop;
    for (band->depth = 0; band->depth < MAX_BAND; loop = band->body) {
        if (band->depth && (changes(tuner, outermost, loop->loop.lower) ||
                            changes(tuner, outermost, loop->loop.upper)))
            return false;
        band->loops[band->depth++] = loop;
        band->body = loop->loop.body;
        if (!is_lone(band->body, STMT_LOOP)) return !holds_loop(band->body);
    }
    return false;
}

static bool is_load_from(const Expr *expr, void *place) {
    return expr->kind == EXPR_LOAD && expr->place == place;
}

// Rewriting lets several loads share one place, so it may stand at several depths.
static bool holds_load_from(const Expr *expr, void *place) {
    return !is_load_from(expr, place) && any_subexpression(expr, is_load_from, place);
}

bool is_one_instruction(const Use *store, const Use *load) {
    const Expr *value = store->stmt->assign.value;
    void *place = (void *)load->place;
    if (store->stmt != load->stmt || !store->writes) return false;
    return is_load_from(value, place) ||
           (value->kind == EXPR_OPERATION && any_operand(value, is_load_from, place) &&
            !any_operand(value, holds_load_from, place));
}

bool is_carried(const Uses *uses, const Band *band, const Use *from, const Use *to) {
    static const char *const orders[MAX_BAND] = {"<", "=<", "==<", "===<"};
    for (int level = 0; level < band->depth; level++)
        if (may_conflict(uses, from, to, orders[level])) return true;
    return false;
}

Dependences band_dependences(const Uses *uses, const Band *band) {
    Dependences found = DEPENDENCES_NONE;
    EACH_USE (later, uses) {
        for (const Use *earlier = (Use *)uses->all->data; earlier < later; earlier++) {
            if (is_carried(uses, band, later, earlier)) return DEPENDENCES_UNKNOWN;
            if (found == DEPENDENCES_NONE && is_carried(uses, band, earlier, later))
                found = DEPENDENCES_FORWARD;
        }
    }
    return found;
}

bool may_run_in_steps(const Uses *uses, const Band *band) {
    EACH_USE (later, uses)
        for (const Use *earlier = (Use *)uses->all->data; earlier < later; earlier++)
            if (!is_one_instruction(later, earlier) && is_carried(uses, band, later, earlier))
                return false;
    return true;
}

const Stmt *with_innermost(Tuner *tuner, const Band *band, const Stmt *body) {
    for (int level = band->depth; level--;) body = with_body(tuner, band->loops[level], body);
    return body;
}

const Stmt *innermost_of(Tuner *tuner, const Scope *scope, const Stmt *loop, Band *band) {
    if (!find_band(tuner, loop, band) || !is_straight(band->body)) return NULL;
    const Stmt *inner = band->loops[band->depth - 1];
    return inner == loop || (is_safe(tuner, scope, inner->loop.lower) &&
                             is_safe(tuner, scope, inner->loop.upper))
               ? inner
               : NULL;
}

const Stmt *if_band_runs(Tuner *tuner, const Scope *scope, const Band *band, const Stmt *list) {
    for (int level = band->depth; level--;)
        list = if_it_runs(tuner, scope, band->loops[level], list);
    return list;
}

// Gives each operation of a band a nest of its own, as the vectoriser would its instructions.
#include "compiler/tungsten/loops/cost.h"
#include "compiler/tungsten/loops/rewrites/rewrites.h"

enum { FEWEST_ELEMENTS = 8 };

// An array with an element for each round of the band.
typedef struct Buffer {
    const Expr *element;
    const Expr *holds; // what is still wanted from it; NULL if it is free
} Buffer;

typedef struct Splitting {
    Tuner *tuner;
    const Scope *scope;
    const Band *band;
    const Stmt *stmt;
    GArray *buffers;
    List before, steps;
    int count;
    bool is_indirect; // a statement's last operation goes through a buffer
} Splitting;

#define EACH_BUFFER(buffer, splitting)                                                             \
    for (Buffer *buffer = (Buffer *)(splitting)->buffers->data;                                    \
         buffer < (Buffer *)(splitting)->buffers->data + (splitting)->buffers->len; buffer++)

static const Expr *take_buffer(Splitting *splitting, const Expr *value) {
    Tuner *tuner = splitting->tuner;
    EACH_BUFFER (buffer, splitting) {
        if (buffer->holds || buffer->element->type != value->type) continue;
        buffer->holds = value;
        return buffer->element;
    }
    int depth = splitting->band->depth;
    Place place = {.type = type_scalar(value->type), .subscript_count = depth};
    Subscript *subscripts = ARENA_NEW(tuner->arena, Subscript, depth);
    const Type *type = place.type;
    for (int level = depth; level--;) {
        const Stmt *loop = splitting->band->loops[level];
        uint32_t rounds = MAX(most_rounds(tuner, splitting->scope, loop), 1);
        subscripts[level] = (Subscript){round_number(tuner, loop), type->words, rounds};
        type = type_array(tuner->arena, type, rounds, NULL);
    }
    place.variable = new_scratch(tuner, "step", type);
    place.subscripts = subscripts;
    add_declaration(tuner, &splitting->before, place.variable);
    Buffer buffer = {make_load(tuner, arena_copy(tuner->arena, &place, sizeof place)), value};
    g_array_append_val(splitting->buffers, buffer);
    return buffer.element;
}

typedef struct Repeats {
    const Expr *expr;
    int count;
} Repeats;

static bool count_repeat(const Expr *expr, void *context) {
    Repeats *repeats = context;
    repeats->count += same_expr(expr, repeats->expr);
    return false;
}

// A buffer is kept for a local scalar, and for what the statement needs more than once.
static void release(Splitting *splitting, const Expr *element) {
    EACH_BUFFER (buffer, splitting) {
        if (buffer->element != element || !buffer->holds || buffer->holds->kind == EXPR_LOAD)
            continue;
        Repeats repeats = {buffer->holds, 0};
        any_own_expr(splitting->stmt, count_repeat, &repeats);
        if (repeats.count < 2) buffer->holds = NULL;
    }
}

static void add_step(Splitting *splitting, const Expr *destination, const Expr *value) {
    Tuner *tuner = splitting->tuner;
    if (same_expr(destination, value)) return;
    add(tuner, &splitting->steps,
        with_innermost(tuner, splitting->band, assignment(tuner, destination, value)));
    splitting->count++;
}

typedef struct Operands {
    const Expr *old[3], *new[3];
} Operands;

static const Expr *put_operands(Tuner *tuner, const Expr *expr, void *context) {
    const Operands *operands = context;
    for (int i = 0; i < 3; i++)
        if (expr == operands->old[i]) return operands->new[i];
    // The two halves of a mask are one operand, though they need not be one node.
    if (operands->old[0] == operands->old[1] && same_expr(expr, operands->old[0]))
        return operands->new[0];
    return map_operands(tuner, expr, put_operands, context);
}

static const Expr *split_expr(Splitting *splitting, const Expr *expr, const Expr *destination,
                              bool is_free);

static const Expr *split_argument(G_GNUC_UNUSED Tuner *tuner, const Expr *expr, void *splitting) {
    return split_expr(splitting, expr, NULL, false);
}

// Gives the value as an operand. Its last operation writes `destination`, if there is one; and if
// that `is_free` until then, so do those that lead to its first operand.
static const Expr *split_expr(Splitting *splitting, const Expr *expr, const Expr *destination,
                              bool is_free) {
    Tuner *tuner = splitting->tuner;
    EACH_BUFFER (buffer, splitting)
        if (buffer->holds && same_expr(buffer->holds, expr)) return buffer->element;
    if (expr->kind == EXPR_CALL) return map_operands(tuner, expr, split_argument, splitting);
    if (expr->kind != EXPR_OPERATION) return expr;
    if (!changes(tuner, splitting->band->loops[0], expr))
        return add_scalar(tuner, &splitting->before, "factor", expr);
    Operands operands;
    Opcode opcode = instruction_for(expr, operands.old);
    bool is_lent = false;
    for (int i = 0; i < 3; i++) {
        const Expr *old = operands.old[i];
        bool lends = is_free && !is_lent && old && old->kind == EXPR_OPERATION &&
                     old->type == destination->type && opcode != OP_NOP &&
                     !(i && is_operation(expr, OPERATOR_MULTIPLY_ADD));
        is_lent |= lends;
        operands.new[i] = !old ? NULL
                          : i > 0 && old == operands.old[i - 1]
                              ? operands.new[i - 1]
                              : split_expr(splitting, old, lends ? destination : NULL, lends);
    }
    const Expr *step = map_operands(tuner, expr, put_operands, &operands);
    if (opcode == OP_NOP) return step;
    bool fuses = is_operation(expr, OPERATOR_MULTIPLY_ADD);
    for (int i = 0; i < (fuses ? 1 : 3); i++) release(splitting, operands.new[i]);
    bool adds_in_place = destination && (is_free || same_expr(destination, operands.new[0]));
    splitting->is_indirect |= destination && fuses && !adds_in_place;
    if (!destination || (fuses && !adds_in_place)) destination = take_buffer(splitting, expr);
    if (fuses) { // only adding into a place rounds once
        add_step(splitting, destination, operand(step, 0));
        Expr *in_place = arena_copy(tuner->arena, step, sizeof *step);
        in_place->operation.operands[0] = destination;
        step = in_place;
        for (int i = 1; i < 3; i++) release(splitting, operands.new[i]);
    }
    add_step(splitting, destination, step);
    return destination;
}

// Whether each round has that element to itself, and nothing else in the band looks at it.
static bool is_undisturbed(const Uses *uses, const Band *band, const Stmt *stmt) {
    const Use *store = (Use *)uses->all->data;
    while (store->stmt != stmt || !store->writes) store++;
    EACH_USE (use, uses)
        if (use != store && may_conflict(uses, store, use, "")) return false;
    return !is_carried(uses, band, store, store);
}

static void split_statement(Splitting *splitting, const Uses *uses, const Stmt *stmt) {
    Tuner *tuner = splitting->tuner;
    const Expr *target = make_load(tuner, stmt->assign.place), *destination = target;
    bool is_local = declares(splitting->band->body, target->place->variable);
    // A local scalar's new value has a buffer of its own, unless its last operation just renews it.
    const Expr *value = stmt->assign.value;
    bool is_renewed =
        is_local && value->kind == EXPR_OPERATION && same_expr(operand(value, 0), target);
    if (is_renewed)
        destination = split_expr(splitting, target, NULL, false);
    else if (is_local)
        destination =
            take_buffer(splitting, load_of(tuner, new_scalar(tuner, "next", target->type)));
    splitting->stmt = stmt;
    bool is_free = is_local ? !is_renewed : is_undisturbed(uses, splitting->band, stmt);
    add_step(splitting, destination, split_expr(splitting, value, destination, is_free));
    EACH_BUFFER (buffer, splitting) {
        if (!buffer->holds) continue;
        bool is_needed = buffer->holds->kind == EXPR_LOAD && !same_expr(buffer->holds, target);
        if (buffer->element == destination)
            buffer->holds = target;
        else if (!is_needed ||
                 !count_mentions(AS_BLOCK(stmt->next), buffer->holds->place->variable))
            buffer->holds = NULL;
    }
}

const Stmt *split_operations(Tuner *tuner, const Scope *scope, const Stmt *loop) {
    Band band;
    if (!innermost_of(tuner, scope, loop, &band)) return NULL;
    double elements = 1;
    for (int level = 0; level < band.depth; level++)
        elements *= typical_rounds(tuner, scope, band.loops[level]);
    g_auto(Uses) uses = find_uses(tuner, scope, loop);
    g_autoptr(GArray) buffers = g_array_new(false, false, sizeof(Buffer));
    Splitting splitting = {tuner, scope, &band, .buffers = buffers};
    EACH_STATEMENT (stmt, band.body)
        if (stmt->kind == STMT_DECLARE && stmt->variable->type->kind != TYPE_SCALAR) return NULL;
    EACH_STATEMENT (stmt, band.body)
        if (stmt->kind == STMT_ASSIGN) split_statement(&splitting, &uses, stmt);
    if ((splitting.count < 2 && !splitting.before.first) || elements < FEWEST_ELEMENTS) return loop;
    if (splitting.is_indirect && band_dependences(&uses, &band) == DEPENDENCES_UNKNOWN) return NULL;
    if (splitting.count > 1 && !may_run_in_steps(&uses, &band)) return NULL;
    bool is_harmless = true;
    EACH_STATEMENT (stmt, splitting.before.first)
        is_harmless &= stmt->kind != STMT_ASSIGN || is_safe(tuner, scope, stmt->assign.value);
    add_all(tuner, &splitting.before, splitting.steps.first);
    return is_harmless ? splitting.before.first
                       : if_band_runs(tuner, scope, &band, splitting.before.first);
}

const Stmt *split_plane(Tuner *tuner, const Scope *scope, const Stmt *loop) {
    Band band;
    if (!find_band(tuner, loop, &band) || band.depth != 2 ||
        constant_rounds(band.loops[1]) != UNSET ||
        !is_vector_nest(tuner, scope_in_loop(tuner, scope, loop), band.loops[1]))
        return NULL;
    const Stmt *steps = split_operations(tuner, scope, loop);
    return steps == loop ? NULL : steps;
}

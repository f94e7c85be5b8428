// The vendor's compiler makes a vector instruction only of a loop around one operation. So the
// source that is printed for it has a nest for each step, as our vectoriser would have made them.
#include "compiler/tungsten/loops/search.h"

enum { FEWEST_ELEMENTS = 8, SHORTEST_STRIP = 32, LONGEST_STRIP = 256 };

// An array with an element for each round of the band.
typedef struct Buffer {
    const Expr *element;
    const Expr *holds; // what is still wanted from it; NULL if it is free
} Buffer;

typedef struct Spelling {
    Tuner *tuner;
    const Scope *scope;
    const Band *band;
    const Stmt *stmt;
    GArray *buffers;
    List before, steps;
    int count;
    int64_t words;
    bool is_indirect; // a statement's last operation goes through a buffer
} Spelling;

#define EACH_BUFFER(buffer, spelling)                                                              \
    for (Buffer *buffer = (Buffer *)(spelling)->buffers->data;                                     \
         buffer < (Buffer *)(spelling)->buffers->data + (spelling)->buffers->len; buffer++)

static const Expr *take_buffer(Spelling *spelling, const Expr *value) {
    Tuner *tuner = spelling->tuner;
    EACH_BUFFER (buffer, spelling) {
        if (buffer->holds || buffer->element->type != value->type) continue;
        buffer->holds = value;
        return buffer->element;
    }
    int depth = spelling->band->depth;
    Place place = {.type = type_scalar(value->type), .subscript_count = depth};
    Subscript *subscripts = ARENA_NEW(tuner->arena, Subscript, depth);
    const Type *type = place.type;
    for (int level = depth; level--;) {
        const Stmt *loop = spelling->band->loops[level];
        uint32_t rounds = MAX(most_rounds(tuner, spelling->scope, loop), 1);
        subscripts[level] = (Subscript){round_number(tuner, loop), type->words, rounds};
        type = type_array(tuner->arena, type, rounds, NULL);
    }
    place.variable = new_scratch(tuner, "step", type);
    place.subscripts = subscripts;
    add_declaration(tuner, &spelling->before, place.variable);
    spelling->words += type->words;
    Buffer buffer = {make_load(tuner, arena_copy(tuner->arena, &place, sizeof place)), value};
    g_array_append_val(spelling->buffers, buffer);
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
static void release(Spelling *spelling, const Expr *element) {
    EACH_BUFFER (buffer, spelling) {
        if (buffer->element != element || !buffer->holds || buffer->holds->kind == EXPR_LOAD)
            continue;
        Repeats repeats = {buffer->holds, 0};
        any_own_expr(spelling->stmt, count_repeat, &repeats);
        if (repeats.count < 2) buffer->holds = NULL;
    }
}

static void add_step(Spelling *spelling, const Expr *destination, const Expr *value) {
    Tuner *tuner = spelling->tuner;
    if (same_expr(destination, value)) return;
    add(tuner, &spelling->steps,
        with_innermost(tuner, spelling->band, assignment(tuner, destination, value)));
    spelling->count++;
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

static const Expr *spell_expr(Spelling *spelling, const Expr *expr, const Expr *destination,
                              bool is_free);

static const Expr *spell_argument(G_GNUC_UNUSED Tuner *tuner, const Expr *expr, void *spelling) {
    return spell_expr(spelling, expr, NULL, false);
}

// Gives the value as an operand. Its last operation writes `destination`, if there is one; and if
// that `is_free` until then, so do those that lead to its first operand.
static const Expr *spell_expr(Spelling *spelling, const Expr *expr, const Expr *destination,
                              bool is_free) {
    Tuner *tuner = spelling->tuner;
    EACH_BUFFER (buffer, spelling)
        if (buffer->holds && same_expr(buffer->holds, expr)) return buffer->element;
    if (expr->kind == EXPR_CALL) return map_operands(tuner, expr, spell_argument, spelling);
    if (expr->kind != EXPR_OPERATION) return expr;
    if (!changes(tuner, spelling->band->loops[0], expr))
        return add_scalar(tuner, &spelling->before, "factor", expr);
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
                              : spell_expr(spelling, old, lends ? destination : NULL, lends);
    }
    const Expr *step = map_operands(tuner, expr, put_operands, &operands);
    if (opcode == OP_NOP) return step;
    bool fuses = is_operation(expr, OPERATOR_MULTIPLY_ADD);
    for (int i = 0; i < (fuses ? 1 : 3); i++) release(spelling, operands.new[i]);
    bool adds_in_place = destination && (is_free || same_expr(destination, operands.new[0]));
    spelling->is_indirect |= destination && fuses && !adds_in_place;
    if (!destination || (fuses && !adds_in_place)) destination = take_buffer(spelling, expr);
    if (fuses) { // only adding into a place rounds once
        add_step(spelling, destination, operand(step, 0));
        Expr *in_place = arena_copy(tuner->arena, step, sizeof *step);
        in_place->operation.operands[0] = destination;
        step = in_place;
        for (int i = 1; i < 3; i++) release(spelling, operands.new[i]);
    }
    add_step(spelling, destination, step);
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

static void spell_statement(Spelling *spelling, const Uses *uses, const Stmt *stmt) {
    Tuner *tuner = spelling->tuner;
    const Expr *target = make_load(tuner, stmt->assign.place), *destination = target;
    bool is_local = declares(spelling->band->body, target->place->variable);
    // A local scalar's new value has a buffer of its own, unless its last operation just renews it.
    const Expr *value = stmt->assign.value;
    bool is_renewed =
        is_local && value->kind == EXPR_OPERATION && same_expr(operand(value, 0), target);
    if (is_renewed)
        destination = spell_expr(spelling, target, NULL, false);
    else if (is_local)
        destination =
            take_buffer(spelling, load_of(tuner, new_scalar(tuner, "next", target->type)));
    spelling->stmt = stmt;
    bool is_free = is_local ? !is_renewed : is_undisturbed(uses, spelling->band, stmt);
    add_step(spelling, destination, spell_expr(spelling, value, destination, is_free));
    EACH_BUFFER (buffer, spelling) {
        if (!buffer->holds) continue;
        bool is_needed = buffer->holds->kind == EXPR_LOAD && !same_expr(buffer->holds, target);
        if (buffer->element == destination)
            buffer->holds = target;
        else if (!is_needed ||
                 !count_mentions(AS_BLOCK(stmt->next), buffer->holds->place->variable))
            buffer->holds = NULL;
    }
}

const Stmt *spell_out(Tuner *tuner, const Scope *scope, const Stmt *loop) {
    Band band;
    if (!innermost_of(tuner, scope, loop, &band)) return NULL;
    double elements = 1;
    for (int level = 0; level < band.depth; level++)
        elements *= typical_rounds(tuner, scope, band.loops[level]);
    g_auto(Uses) uses = find_uses(tuner, scope, loop);
    g_autoptr(GArray) buffers = g_array_new(false, false, sizeof(Buffer));
    Spelling spelling = {tuner, scope, &band, .buffers = buffers};
    EACH_STATEMENT (stmt, band.body)
        if (stmt->kind == STMT_DECLARE && stmt->variable->type->kind != TYPE_SCALAR) return NULL;
    EACH_STATEMENT (stmt, band.body)
        if (stmt->kind == STMT_ASSIGN) spell_statement(&spelling, &uses, stmt);
    if ((spelling.count < 2 && !spelling.before.first) || elements < FEWEST_ELEMENTS) return loop;
    if (spelling.is_indirect && band_dependences(&uses, &band) == DEPENDENCES_UNKNOWN) return NULL;
    if (spelling.count > 1 && !may_run_in_steps(&uses, &band)) return NULL;
    int room = tuner->spare_words / 2; // the rest is for the nests to come
    if (spelling.words <= room) {
        tuner->spare_words -= (int)spelling.words;
        bool is_harmless = true;
        EACH_STATEMENT (stmt, spelling.before.first)
            is_harmless &= stmt->kind != STMT_ASSIGN || is_safe(tuner, scope, stmt->assign.value);
        add_all(tuner, &spelling.before, spelling.steps.first);
        return is_harmless ? spelling.before.first
                           : if_band_runs(tuner, scope, &band, spelling.before.first);
    }
    int rounds = most_rounds(tuner, scope, loop), length = LONGEST_STRIP;
    while (length >= SHORTEST_STRIP &&
           (length >= rounds || 4 * length * spelling.words > (int64_t)room * rounds))
        length /= 2;
    const Stmt *strips =
        band.depth == 1 && length >= SHORTEST_STRIP ? strip_mine(tuner, scope, loop, length) : NULL;
    tuner->lacks_memory |= !strips && band.depth == 1;
    return strips
               ? spell_out_all(tuner, scope, simplify_list(tuner, scope, &(KnownValues){0}, strips))
               : NULL;
}

// Prices a band as the vectoriser builds it: an instruction for each operation that varies.
#include "compiler/tungsten/loops/analysis/dependence.h"
#include "compiler/tungsten/loops/cost.h"
#include "compiler/tungsten/opt/unroll.h"
#include "compiler/tungsten/vector/vectorise.h"
#include "lib/machine/timing.h"

enum { USUAL_STRIDE = 4 /* of a walk whose stride is known only at run time */ };

// An operand of an instruction.
typedef struct Stream {
    Access access;
    const Expr *element; // NULL for a scalar or an intermediate result
} Stream;

typedef struct Pricing {
    Tuner *tuner;
    const Band *band;
    const Uses *uses;
    struct {
        const Expr *expr;
        Stream stream;
    } known[MOST_REMEMBERED];
    int known_count;
    const Expr *total; // what the statement at hand reduces into, or NULL
    int steps, rate;   // over them all
    double setup;
    int cursors;
    int ideal_rate;
    bool is_fixed; // its bounds are constants
    bool moves_descriptors, suits_scalars, failed;
} Pricing;

static void remember(Pricing *pricing, const Expr *expr, Stream stream) {
    int slot = pricing->known_count++ % MOST_REMEMBERED;
    pricing->known[slot].expr = expr;
    pricing->known[slot].stream = stream;
}

static const Stream *recall(const Pricing *pricing, const Expr *expr) {
    for (int age = 1; age <= MIN(pricing->known_count, MOST_REMEMBERED); age++) {
        int slot = (pricing->known_count - age) % MOST_REMEMBERED;
        if (same_expr(pricing->known[slot].expr, expr)) return &pricing->known[slot].stream;
    }
    return NULL;
}

static Stream walk_of(Pricing *pricing, const Expr *element) {
    const Band *band = pricing->band;
    Linear address = address_of(element->place);
    int stride = stride_of(pricing->tuner, band->loops[0], band->loops[band->depth - 1]->loop.index,
                           &address);
    pricing->failed |= stride == UNEVEN_STRIDE;
    // A descriptor keeps its place along an outer index. Else it takes an addition and a setting.
    bool moves = false;
    for (int level = 0; level < band->depth; level++)
        if (take_term(&address, band->loops[level]->loop.index))
            moves |= !is_constant(band->loops[level]->loop.lower);
    pricing->suits_scalars |=
        address.count || element->place->variable->type->words <= MAX_PROMOTED_WORDS;
    EACH_TERM (term, &address)
        moves |= !pricing->is_fixed || term->atom->kind != EXPR_LOAD || is_element(term->atom);
    if (moves && !recall(pricing, element)) {
        pricing->setup += 2;
        pricing->moves_descriptors = true;
    }
    pricing->cursors += !moves && address.count;
    bool is_known = stride != UNKNOWN_STRIDE && stride != UNEVEN_STRIDE;
    return (Stream){{ACCESS_MEMORY, .stride = is_known ? stride : USUAL_STRIDE}, element};
}

// Placement keeps different arrays in different banks, but cannot help two rows of one.
static bool share_a_bank(const Stream *a, const Stream *b) {
    int distance;
    if (!a->element || !b->element || !a->access.stride || a->access.stride != b->access.stride ||
        !known_distance(a->element->place->variable, b->element->place->variable, &distance))
        return false;
    Linear gap = address_of(b->element->place), start = address_of(a->element->place);
    linear_add(&gap, &start, -1);
    EACH_TERM (term, &gap)
        if (term->times % MEMORY_BANKS) return false;
    return addresses_clash(gap.constant + distance + (gap.count ? MEMORY_WORDS : 0), 0);
}

static void add_step(Pricing *pricing, Opcode opcode, const Stream streams[OPERAND_COUNT]) {
    Access accesses[OPERAND_COUNT];
    bool clash = false;
    for (int i = 0; i < OPERAND_COUNT; i++) {
        accesses[i] = streams[i].access;
        for (int k = 1; k < i; k++) clash |= share_a_bank(&streams[k], &streams[i]);
    }
    bool is_dot = opcode == OP_FMACS && accesses[0].kind == ACCESS_SCALAR &&
                  accesses[2].kind != ACCESS_SCALAR && accesses[3].kind != ACCESS_SCALAR;
    pricing->rate += vector_rate_with_clash(is_dot ? OP_FDPS : opcode, accesses, clash);
    int lanes = opcode_info[opcode].lanes, sources = 0;
    for (int i = 1; i < OPERAND_COUNT; i++)
        if (accesses[i].kind == ACCESS_MEMORY)
            sources += class_words(opcode_info[opcode].classes[i]);
    pricing->ideal_rate += lanes ? MAX(RATE_UNIT / lanes, sources) : RATE_UNIT;
    pricing->setup += 1 + 2 * is_dot;
    pricing->steps++;
}

static Stream stream_of(Pricing *pricing, const Expr *expr, const Stream *destination);

static Stream operation_stream(Pricing *pricing, const Expr *expr, const Stream *destination) {
    const Expr *operands[3];
    Opcode opcode = instruction_for(expr, operands);
    if (opcode == OP_NOP) return stream_of(pricing, operands[0], destination);
    Stream buffer = {.access = {ACCESS_MEMORY, .stride = scalar_info[expr->type].words}};
    Stream streams[OPERAND_COUNT] = {destination ? *destination : buffer};
    bool varies = false;
    for (int i = 0; i < 3 && operands[i]; i++) {
        bool runs = destination && pricing->total && same_expr(operands[i], pricing->total);
        if (!runs) streams[1 + i] = stream_of(pricing, operands[i], NULL);
        varies |= streams[1 + i].access.kind != ACCESS_SCALAR;
    }
    if (!varies) {
        pricing->setup += opcode_info[opcode].cycles;
        return (Stream){0};
    }
    pricing->failed |= expr->type == SCALAR_U1 || is_operation(expr, OPERATOR_SELECT);
    if (opcode_info[opcode].divides && is_constant(operands[1]) && is_narrow_integer(expr->type)) {
        add_step(pricing, OP_IMUL16UD, streams);
        opcode = OP_SLR16;
        for (int i = 0; i < 3; i++) add_step(pricing, opcode, streams);
    }
    // A dot product takes in no negation.
    bool negates =
        opcode == OP_FMACS && (operands[1] != operand(expr, 1) || operands[2] != operand(expr, 2));
    add_step(pricing, negates ? OP_FMSS : opcode, streams);
    return buffer;
}

// A formula's instructions are not counted one by one, but at a typical rate.
static Stream formula_stream(Pricing *pricing, const Expr *call) {
    enum { USUAL_RATE = 3 };
    bool varies = false;
    for (int i = 0; i < call->call.function->parameter_count; i++)
        varies |=
            stream_of(pricing, call->call.arguments[i].value, NULL).access.kind != ACCESS_SCALAR;
    int operations = pricing->tuner->functions[call->call.function->id].operations;
    pricing->setup += operations;
    if (!varies) return (Stream){0};
    pricing->rate += operations * USUAL_RATE;
    pricing->steps += 2; // more than one, which is all that decides on buffers and dependences
    return (Stream){.access = {ACCESS_MEMORY, .stride = scalar_info[call->type].words}};
}

// The last operation goes straight to `destination`, if there is one.
static Stream stream_of(Pricing *pricing, const Expr *expr, const Stream *destination) {
    Tuner *tuner = pricing->tuner;
    const Stmt *loop = pricing->band->loops[0];
    tuner->fuel--;
    if (is_constant(expr) || pricing->failed) return (Stream){0};
    const Stream *known = recall(pricing, expr);
    if (known) return *known;
    Stream stream = {0};
    bool is_written;
    if (expr->kind == EXPR_OPERATION)
        stream = operation_stream(pricing, expr, destination);
    else if (calls_formula(tuner, expr))
        stream = formula_stream(pricing, expr);
    else if (!is_element(expr))
        pricing->failed |= expr->kind != EXPR_LOAD || changes(tuner, loop, expr);
    else if (stands_alone(pricing->uses, expr->place, &is_written) && !is_written)
        pricing->setup += 1;
    else
        stream = walk_of(pricing, expr);
    if (expr->kind == EXPR_OPERATION || is_element(expr)) remember(pricing, expr, stream);
    return stream;
}

static void price_assignment(Pricing *pricing, const Stmt *stmt) {
    const Expr *target = make_load(pricing->tuner, stmt->assign.place);
    const Variable *variable = target->place->variable;
    bool is_local = declares(pricing->band->body, variable);
    pricing->total = NULL;
    if (is_local) {
        pricing->failed |= target->place->subscript_count > 0;
        Stream value = stream_of(pricing, stmt->assign.value, NULL);
        for (int i = 0; i < MIN(pricing->known_count, MOST_REMEMBERED); i++)
            if (mentions(pricing->known[i].expr, variable)) pricing->known[i].expr = target;
        remember(pricing, target, value);
        return;
    }
    Stream destination = {0};
    if (stands_alone(pricing->uses, target->place, &(bool){0})) {
        pricing->total = target;
        EACH_USE (use, pricing->uses)
            pricing->failed |= use->stmt != stmt && same_place(use->place, target->place);
    } else {
        destination = recall(pricing, target) ? *recall(pricing, target) : walk_of(pricing, target);
        remember(pricing, target, destination);
    }
    int steps = pricing->steps;
    Stream value = stream_of(pricing, stmt->assign.value, &destination);
    if (pricing->steps > steps && !value.element) return;
    pricing->failed |= pricing->total && value.access.kind == ACCESS_SCALAR;
    add_step(pricing, scalar_info[target->type].words == 1 ? OP_IMOV16 : OP_IMOV32,
             (Stream[OPERAND_COUNT]){destination, value});
}

// A total may be read only by the operation that renews it.
static bool reads_total_early(const Pricing *pricing, const Uses *uses) {
    EACH_USE (store, uses) {
        if (!store->writes || store->is_local || !is_plain_scalar(store->place->variable)) continue;
        EACH_USE (load, uses)
            if (load != store && load->place->variable == store->place->variable &&
                !is_one_instruction(store, load))
                return true;
    }
    return pricing->failed;
}

bool estimate_vectors(Tuner *tuner, const Scope *scope, const Stmt *loop, double to_beat,
                      Cost *cost) {
    Band band;
    if (!find_band(tuner, loop, &band) || !is_straight(band.body)) return false;
    g_auto(Uses) uses = find_uses(tuner, scope, loop);
    Pricing pricing = {tuner, &band, &uses, .is_fixed = true};
    for (int level = 0; level < band.depth; level++)
        pricing.is_fixed &= constant_rounds(band.loops[level]) != UNSET;
    EACH_STATEMENT (stmt, band.body)
        if (stmt->kind == STMT_ASSIGN && !pricing.failed) price_assignment(&pricing, stmt);
    if (reads_total_early(&pricing, &uses) || !pricing.steps || pricing.steps > MAX_STEPS)
        return false;
    if (band.depth == 1 && pricing.is_fixed && pricing.suits_scalars &&
        constant_rounds(loop) <= FEW_ELEMENTS)
        return false;
    double elements = 1;
    for (int level = 0; level < band.depth; level++) {
        elements *= typical_rounds(tuner, scope, band.loops[level]);
        if (constant_rounds(band.loops[level]) != UNSET) continue;
        // Buffers need rows of a known length.
        if (level && (pricing.steps > 1 || band.depth > 2)) return false;
        pricing.setup += 3 + opcode_info[OP_JNC].cycles + pricing.steps * (1 + 2 * (level > 0));
        pricing.moves_descriptors = true;
    }
    double streaming = elements * pricing.rate / RATE_UNIT;
    double start = pricing.setup + (pricing.moves_descriptors ? DESCRIPTOR_LATENCY - 1 : 0);
    *cost = (Cost){MAX(start, start + streaming - pricing.steps / 2.0),
                   elements * pricing.ideal_rate / RATE_UNIT, (int)pricing.setup,
                   .cursors = pricing.cursors,
                   .is_rigid = pricing.moves_descriptors || elements > SHORT_VECTOR};
    return cost->cycles <= to_beat && (pricing.steps == 1 || may_run_in_steps(&uses, &band));
}

// Results that rest on a rule which we inferred, or on which we knowingly differ. Only code that
// can run is looked at.
#include "compiler/tungsten/portable/review.h"

#include "compiler/tungsten/front/visit.h"
#include "lib/machine/numbers.h"

typedef struct Rules {
    PortingReview *review;
    int64_t *least; // by variable: what a loop's index starts from, or ANY
} Rules;

#define ANY ((int64_t)INT32_MIN)
#define TEXT(...) arena_printf(review->arena, __VA_ARGS__)

static const char *type_of(const Expr *expr) { return scalar_info[expr->type].name; }

// Floats

// To multiply or divide by it is exact, however that is done.
static bool is_power_of_two(const Expr *expr) {
    if (expr->kind != EXPR_CONSTANT) return false;
    float value = expr->type == SCALAR_HP ? half_to_float(expr->bits) : bits_float(expr->bits);
    return fabsf(frexpf(value, &(int){0})) == 0.5F;
}

static bool is_inexact_product(const Expr *expr) {
    while (is_operation(expr, OPERATOR_NEGATE)) expr = operand(expr, 0);
    return is_operation(expr, OPERATOR_MULTIPLY) && !is_power_of_two(operand(expr, 0)) &&
           !is_power_of_two(operand(expr, 1));
}

static void review_floats(PortingReview *review, const Expr *expr) {
    Operator op = expr->operation.op;
    if (op == OPERATOR_DIVIDE && !is_power_of_two(operand(expr, 1)))
        add_warning(review, expr->span,
                    "float division is correctly rounded here, but the vendor's may differ in the "
                    "last bits",
                    "for the same bits, multiply by a reciprocal that is a constant or comes from "
                    "the host");
    if ((op == OPERATOR_ADD || op == OPERATOR_SUBTRACT) &&
        (is_inexact_product(operand(expr, 0)) || is_inexact_product(operand(expr, 1))))
        add_warning(review, expr->span,
                    "the product and the sum are each rounded here, but the vendor's compiler may "
                    "fuse them",
                    "write 'd <+- a * b;' to fuse them, or give the product a variable of its own");
}

static bool is_whole_number(const Expr *expr) {
    static const char *const makers[] = {"floor",   "ceil",     "round", "floor_hp",
                                         "ceil_hp", "round_hp", NULL};
    while (is_operation(expr, OPERATOR_CONVERT)) expr = operand(expr, 0);
    return expr->kind == EXPR_CALL && expr->call.function->span.source->is_standard &&
           g_strv_contains(makers, expr->call.function->name);
}

static void review_conversion(PortingReview *review, const Expr *expr) {
    const Expr *from = operand(expr, 0);
    const Node *written = g_hash_table_lookup(review->binaries, &from->span);
    if (is_float(from->type) && !is_float(expr->type) && !is_whole_number(from))
        add_warning(review, expr->span,
                    "that a float becomes the nearest integer, and saturates, is our inference",
                    "make it whole first, with floor, ceil or round from the module math");
    else if (expr->type == SCALAR_EP)
        add_warning(review, expr->span, "that a value becomes the nearest ep is our inference",
                    NULL);
    else if (is_operation(from, OPERATOR_MULTIPLY) && !is_float(from->type) &&
             !is_wide(from->type) && is_wide(expr->type) && written && !written->parenthesised)
        add_warning(review, expr->span,
                    "that this product wraps at 16 bits before it is widened is our inference",
                    TEXT("cast its factors to %s, or the product to say that this is meant",
                         type_of(expr)));
}

// Integers

// It takes nothing to overflow.
static int64_t least_value(const Rules *rules, const Expr *expr) {
    if (!scalar_info[expr->type].is_signed) return 0;
    if (expr->kind == EXPR_CONSTANT)
        return is_wide(expr->type) ? (int32_t)expr->bits : (int16_t)expr->bits;
    if (expr->kind == EXPR_LOAD) return rules->least[expr->place->variable->id];
    if (expr->kind != EXPR_OPERATION || is_float(operand(expr, 0)->type)) return ANY;
    Operator op = expr->operation.op;
    int64_t a = least_value(rules, operand(expr, op == OPERATOR_SELECT ? 2 : 0));
    if (operator_arity(op) == 1) return op == OPERATOR_CONVERT ? a : ANY;
    int64_t b = least_value(rules, operand(expr, 1));
    bool is_known = a > ANY && b > ANY, is_constant = operand(expr, 1)->kind == EXPR_CONSTANT;
    if (op == OPERATOR_ADD && is_known) return CLAMP(a + b, ANY, INT32_MAX);
    if (op == OPERATOR_SUBTRACT)
        return is_known && is_constant ? CLAMP(a - b, ANY, INT32_MAX) : ANY;
    if (op == OPERATOR_MAX) return MAX(a, b);
    if (op == OPERATOR_AND && MAX(a, b) >= 0) return 0;
    return MIN(a, b) >= 0 ? 0 : ANY;
}

static void review_integers(const Rules *rules, const Expr *expr) {
    PortingReview *review = rules->review;
    Operator op = expr->operation.op;
    const Expr *right = operand(expr, 1);
    if (op == OPERATOR_REMAINDER &&
        (least_value(rules, operand(expr, 0)) < 0 || least_value(rules, right) < 0))
        add_warning(
            review, expr->span, "what '%' gives for a negative number is our inference",
            "if neither side can be negative, make them unsigned; or write 'a - a / b * b'");
    if (operator_shifts(op) && right->kind == EXPR_CONSTANT &&
        right->bits >= 16U * scalar_info[expr->type].words)
        add_warning(review, expr->span,
                    TEXT("what a shift past the width of %s gives is our inference", type_of(expr)),
                    NULL);
}

// Operands

static void review_mixture(PortingReview *review, const Expr *expr, const Node *written, int side) {
    const Expr *converted = operand(expr, side), *own = converted;
    const Node *node = written->children[side];
    while (is_operation(own, OPERATOR_CONVERT)) own = operand(own, 0);
    ScalarType from = own->type, to = converted->type;
    if (node->kind == NODE_CAST && node->target->kind == NODE_SCALAR_TYPE)
        from = computing_type(node->target->scalar);
    Operator op = expr->operation.op;
    bool differs_in_sign = !is_float(from) && !is_float(to) && is_wide(from) == is_wide(to);
    if (own == converted || from == to || from == SCALAR_U1 ||
        (from == SCALAR_EP && operator_compares(op)) ||
        (differs_in_sign && !operator_has(op, TRAIT_SIGNED)))
        return;
    add_warning(review, node->span,
                TEXT("that this %s is converted to %s for the '%s' is our inference",
                     scalar_info[from].name, scalar_info[to].name, operator_spelling(op)),
                TEXT("cast it: '(%s)...'", scalar_info[to].name));
}

// The channels that it moves on, as a set. A call with a side effect may move any.
static void note_channel(const Expr *expr, void *set) {
    if (expr->kind == EXPR_TAKE) *(uint64_t *)set |= (uint64_t)1 << expr->channel->id % 64;
    if (expr->kind == EXPR_CALL && expr->call.function->has_side_effects)
        *(uint64_t *)set = UINT64_MAX;
}

static uint64_t channels_of(const Expr *expr) {
    uint64_t set = 0;
    if (expr->has_effects) visit_expr(&(Visitor){.expr = note_channel, .context = &set}, expr);
    return set;
}

static void review_operands(PortingReview *review, const Expr *expr) {
    Operator op = expr->operation.op;
    if (op == OPERATOR_SELECT) {
        if (channels_of(operand(expr, 1)) || channels_of(operand(expr, 2)))
            add_warning(review, expr->span,
                        "that '?:' runs only the arm that it chooses is our inference",
                        "an arm has a side effect, so write an 'if'");
        return;
    }
    int last = operator_arity(op) - 1;
    uint64_t later = channels_of(operand(expr, last));
    if (later && later & channels_of(operand(expr, last - 1)))
        add_warning(review, expr->span,
                    "that operands are evaluated from left to right is our inference",
                    "both have side effects, so give the first a variable of its own");
    const Node *written = g_hash_table_lookup(review->binaries, &expr->span);
    for (int side = 0; written && (Operator)written->op == op && !operator_shifts(op) && side < 2;
         side++)
        review_mixture(review, expr, written, side);
}

static void review_expr(const Expr *expr, void *context) {
    const Rules *rules = context;
    if (expr->kind != EXPR_OPERATION) return;
    if (is_operation(expr, OPERATOR_CONVERT)) review_conversion(rules->review, expr);
    if (operator_arity(expr->operation.op) == 1) return;
    review_operands(rules->review, expr);
    if (is_float(expr->type))
        review_floats(rules->review, expr);
    else
        review_integers(rules, expr);
}

// Statements and declarations

static void review_accumulation(PortingReview *review, const Stmt *assign) {
    const Variable *variable = assign->assign.place->variable;
    const Expr *value = assign->assign.value;
    bool is_sum = g_str_equal(variable->name, "sum.") || variable->accumulator != UNSET;
    if (is_sum && value->kind != EXPR_CONSTANT &&
        !(is_operation(value, OPERATOR_MULTIPLY_ADD) && value->type == SCALAR_SP))
        add_warning(review, assign->span,
                    "no public program shows a sum of anything but products of two sp",
                    "set the total to 0, and add into it with '<+-'");
}

static bool only_forwards(const Stmt *loop) {
    const Stmt *body = loop->loop.body;
    return body->kind == STMT_PUT && !body->next && body->put.value->kind == EXPR_TAKE;
}

static bool review_statement(const Stmt *stmt, void *context) {
    const Rules *rules = context;
    PortingReview *review = rules->review;
    if (stmt->kind == STMT_LOOP)
        rules->least[stmt->loop.index->id] = least_value(rules, stmt->loop.lower);
    if (stmt->kind == STMT_ASSIGN) review_accumulation(review, stmt);
    if (stmt->kind == STMT_COPY && stmt->copy.to->type->kind == TYPE_ARRAY &&
        !strchr(stmt->copy.from->variable->name, '.'))
        add_warning(review, stmt->span, "no public program shows a whole array being assigned",
                    "copy it in a loop");
    if (stmt->kind == STMT_BACKGROUND && !only_forwards(stmt->block.body))
        add_warning(
            review, stmt->span, "that the program goes on past this endless loop is our inference",
            "public programs do so only after 'dst[] <- src[]'; make it a branch of a 'parallel'");
    return true;
}

// Only the struct's own members are looked at.
static bool has_padding(const Type *type) {
    if (type->kind != TYPE_RECORD || type->record.is_union) return false;
    uint32_t words = 0;
    for (int i = 0; i < type->record.member_count; i++)
        words += type->record.members[i].type->words;
    return words < type->words;
}

void review_rules(PortingReview *review) {
    const Program *program = review->program;
    Rules rules = {review, ARENA_NEW(review->arena, int64_t, program->variable_count)};
    for (int id = 0; id < program->variable_count; id++) {
        const Variable *variable = program->variables[id];
        rules.least[id] = ANY;
        if (variable->exported && has_padding(type_innermost(variable->type)))
            add_warning(review, variable->span,
                        "the padding that the host sees in this struct is our inference",
                        "put its 32-bit members first, and add a member to make its words even");
    }
    for (int id = 0; id < program->channel_count; id++) {
        const Channel *channel = program->channels[id];
        if (channel->kind == CHANNEL_ITERATOR && !walk_is_constant(&channel->walk))
            add_warning(review, channel->span,
                        "when an iterator evaluates the variables in its walk is our inference",
                        NULL);
    }
    Visitor visitor = {review_statement, review_expr, .context = &rules};
    for (int id = 0; id < program->function_count; id++)
        visit_statements(&visitor, program->functions[id]->body);
    visit_statements(&visitor, program->body);
    visit_statements(&visitor, program->teardown);
}

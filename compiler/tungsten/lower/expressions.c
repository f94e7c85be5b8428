// Lowers expressions, as values and as conditions.
#include "compiler/tungsten/ir/effects.h"
#include "compiler/tungsten/lower/lowering.h"

static bool is_volatile(const Lowering *lowering, const Variable *variable) {
    const VariableState *state = &lowering->states[variable->id];
    const Storage *storage = state->binding.home.storage;
    return state->base || (storage && (storage_is_volatile(storage) || storage_is_fixed(storage)));
}

// Whether evaluating the expression has no effect that can be seen, and takes at most `*budget`
// steps. Without `indexed`, it must also be safe to run where the source does not.
static bool is_harmless(const Lowering *lowering, const Expr *expr, bool indexed, int *budget) {
    if (expr->kind == EXPR_CONSTANT) return true;
    if (expr->has_effects || --*budget < 0) return false;
    if (expr->kind == EXPR_LOAD) {
        const Place *place = expr->place;
        for (int i = 0; i < place->subscript_count; i++)
            if (!indexed || !is_harmless(lowering, place->subscripts[i].index, true, budget))
                return false;
        // A parameter may stand for an element whose subscript is out of range, and a check would
        // find a read that the source does not make.
        if (!indexed && (place->variable->by_reference || lowering->module->options->check))
            return false;
        return !is_volatile(lowering, place->variable);
    }
    if (expr->kind != EXPR_OPERATION) return false;
    Operator op = expr->operation.op;
    if (op == OPERATOR_DIVIDE || op == OPERATOR_REMAINDER || expr->operation.must_fit) return false;
    for (int i = 0; i < operator_arity(op); i++)
        if (!is_harmless(lowering, expr->operation.operands[i], indexed, budget)) return false;
    return true;
}

static bool may_skip(const Lowering *lowering, const Expr *expr) {
    return is_harmless(lowering, expr, true, &(int){64});
}

static bool may_speculate(const Lowering *lowering, const Expr *expr) {
    return !lowering->module->options->check_nan && is_harmless(lowering, expr, false, &(int){2});
}

static Condition lower_test(Lowering *lowering, const Expr *expr) {
    Builder *builder = &lowering->builder;
    if (expr->kind != EXPR_OPERATION || !operator_compares(expr->operation.op))
        return lower_comparison(builder, OPERATOR_NOT_EQUAL, SCALAR_U16, lower_expr(lowering, expr),
                                ir_word(builder, 0));
    const Expr *const *operands = expr->operation.operands;
    Value *a = lower_expr(lowering, operands[0]), *b = lower_expr(lowering, operands[1]);
    set_position(lowering, expr->span);
    return lower_comparison(builder, expr->operation.op, operands[0]->type, a, b);
}

void lower_condition(Lowering *lowering, const Expr *condition, Block *yes, Block *no) {
    bool both = is_operation(condition, OPERATOR_AND);
    if (is_operation(condition, OPERATOR_NOT)) {
        lower_condition(lowering, condition->operation.operands[0], no, yes);
    } else if ((both || is_operation(condition, OPERATOR_OR)) &&
               may_skip(lowering, condition->operation.operands[1])) {
        Block *second = new_block(lowering);
        lower_condition(lowering, condition->operation.operands[0], both ? second : yes,
                        both ? no : second);
        lowering->builder.block = second;
        if (!is_ruled_out(lowering))
            lower_condition(lowering, condition->operation.operands[1], yes, no);
    } else {
        Condition test = lower_test(lowering, condition);
        if (prunes(lowering) && ir_is_constant(test.predicate))
            ir_jump(&lowering->builder, !!test.predicate->bits != test.negated ? yes : no);
        else
            ir_branch(&lowering->builder, test.predicate, test.negated, yes, no);
    }
}

// Runs only the arm that is chosen.
static Value *lower_choice(Lowering *lowering, const Expr *condition, const Expr *yes,
                           const Expr *no) {
    Storage *chosen = temporary(lowering, "chosen", width_of(yes->type));
    Block *arms[] = {new_block(lowering), new_block(lowering)}, *join = new_block(lowering);
    lower_condition(lowering, condition, arms[0], arms[1]);
    Value *value = NULL;
    for (int i = 0; i < 2; i++) {
        lowering->builder.block = arms[i];
        if (!is_ruled_out(lowering)) {
            value = lower_expr(lowering, i ? no : yes);
            store_whole(lowering, chosen, value);
        }
        continue_at(lowering, join);
    }
    return join->predecessor_count == 1 ? value : load_whole(lowering, chosen);
}

// In `i < n && a[i] > 0`, a read whose value cannot matter is no fault, so checked code skips it.
static bool skips_for_checks(const Lowering *lowering, const Expr *expr) {
    return lowering->module->options->check && expr->type == SCALAR_U1 &&
           (is_operation(expr, OPERATOR_AND) || is_operation(expr, OPERATOR_OR)) &&
           expr->operation.operands[1]->kind == EXPR_OPERATION &&
           may_skip(lowering, expr->operation.operands[1]);
}

static Value *lower_select(Lowering *lowering, const Expr *expr) {
    const Expr *const *operands = expr->operation.operands;
    Builder *builder = &lowering->builder;
    if (may_speculate(lowering, operands[1]) && may_speculate(lowering, operands[2])) {
        Condition test = lower_test(lowering, operands[0]);
        Value *yes = lower_expr(lowering, operands[1]);
        return ir_choose(builder, test, yes, lower_expr(lowering, operands[2]));
    }
    return lower_choice(lowering, operands[0], operands[1], operands[2]);
}

Value *emit_check(Lowering *lowering, Opcode check, Value *value, const char *message) {
    Value *test = ir_emit(&lowering->builder, IR_CHECK, WIDTH_NONE, value, NULL, NULL);
    test->check = check;
    test->message = message;
    return test;
}

static void check_fit(Lowering *lowering, const Expr *conversion, Value *value) {
    ScalarType type = conversion->operation.operands[0]->type;
    Opcode check = type == SCALAR_U16 ? OP_FITSU16 : type == SCALAR_S32 ? OP_FITS32 : OP_FITSU32;
    emit_check(lowering, check, value,
               arena_printf(lowering->module->arena, "%s {0} does not fit in an xp",
                            conversion->operation.must_fit));
}

static Value *lower_operation(Lowering *lowering, const Expr *expr) {
    Builder *builder = &lowering->builder;
    Operator op = expr->operation.op;
    if (op == OPERATOR_SELECT) return lower_select(lowering, expr);
    if (skips_for_checks(lowering, expr))
        return lower_choice(lowering, expr, &(Expr){EXPR_CONSTANT, SCALAR_U1, .bits = 1},
                            &(Expr){EXPR_CONSTANT, SCALAR_U1, .bits = 0});
    if (operator_compares(op))
        return ir_choose(builder, lower_test(lowering, expr), ir_word(builder, 1),
                         ir_word(builder, 0));
    Value *operands[3] = {NULL};
    for (int i = 0; i < operator_arity(op); i++)
        operands[i] = lower_expr(lowering, expr->operation.operands[i]);
    set_position(lowering, expr->span);
    if (expr->operation.must_fit) check_fit(lowering, expr, operands[0]);
    Value *result = lower_arithmetic(builder, expr, operands);
    return op == OPERATOR_BITCAST ? result : emit_nan_check(lowering, expr, result);
}

static Value *lower_load(Lowering *lowering, const Expr *expr) {
    const Variable *variable = expr->place->variable;
    if (lowering->states[variable->id].constant) return lowering->states[variable->id].constant;
    Address address = lower_place(lowering, expr->place);
    set_position(lowering, expr->span);
    emit_unwritten_check(lowering, variable);
    Value *load = ir_load(&lowering->builder, width_of(expr->type), address.memory, address.index);
    load->array = variable;
    return load;
}

static Value *lower_sequence(Lowering *lowering, const Expr *expr) {
    Site *site = lowering->builder.site;
    lower_statements(lowering, expr->sequence.statements, NULL);
    lowering->builder.site = site;
    return lower_expr(lowering, expr->sequence.value);
}

static Value *lower_kind(Lowering *lowering, const Expr *expr) {
    switch (expr->kind) {
    case EXPR_LOAD: return lower_load(lowering, expr);
    case EXPR_OPERATION: return lower_operation(lowering, expr);
    case EXPR_CALL: return emit_nan_check(lowering, expr, lower_call(lowering, expr));
    case EXPR_ADDRESS: return address_value(lowering, lower_place(lowering, expr->place));
    case EXPR_SEQUENCE: return lower_sequence(lowering, expr);
    case EXPR_TAKE: {
        if (lacks_queue(expr->channel, false))
            return ir_constant(lowering->module, width_of(expr->type), 0);
        set_position(lowering, expr->span);
        Value *take = ir_emit(&lowering->builder, IR_TAKE, width_of(expr->type), NULL, NULL, NULL);
        take->channel = channel_here(lowering, expr->channel);
        take->endless = is_in_endless_loop(lowering);
        return take;
    }
    case EXPR_CONSTANT: return ir_constant(lowering->module, width_of(expr->type), expr->bits);
    case EXPR_DESCRIPTOR: break; // a u64 is no value: see lower_into
    }
    g_assert_not_reached();
}

Value *lower_expr(Lowering *lowering, const Expr *expr) {
    if (!enter_node(lowering, expr->span))
        return ir_constant(lowering->module, width_of(expr->type), 0);
    Value *value = lower_kind(lowering, expr);
    lowering->depth--;
    return value;
}

Address lower_descriptor(Lowering *lowering, const Expr *expr) {
    if (expr->kind == EXPR_LOAD) return lower_place(lowering, expr->place);
    Storage *copy = temporary(lowering, "descriptor", scalar_info[SCALAR_U64].words);
    Address address = {{copy, 0}, ir_word(&lowering->builder, 0)};
    lower_into(lowering, address, expr);
    return address;
}

void lower_into(Lowering *lowering, Address to, const Expr *expr) {
    Builder *builder = &lowering->builder;
    Site *site = builder->site;
    if (expr->type != SCALAR_U64) {
        Value *value = lower_expr(lowering, expr);
        builder->site = site;
        ir_store(builder, to.memory, to.index, value);
    } else if (expr->kind == EXPR_DESCRIPTOR) {
        if (lacks_queue(expr->channel, false)) return;
        Value *describe = ir_emit(builder, IR_DESCRIBE, WIDTH_NONE, to.index, NULL, NULL);
        describe->memory = to.memory;
        describe->channel = channel_here(lowering, expr->channel);
    } else {
        lower_copy(lowering, to, lower_place(lowering, expr->place), type_scalar(SCALAR_U64));
    }
}

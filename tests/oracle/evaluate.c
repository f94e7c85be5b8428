// The evaluator's expressions and statements.
#include "tests/oracle/evaluator.h"

enum { MOST_STEPS = 2000000 };

static Datum evaluate(Thread *thread, const Expr *expr);

static uint32_t require_exact(Thread *thread, Datum datum) {
    if (datum.certainty) object(thread, "unspecified bits decide a branch or an address");
    return datum.bits;
}

uint32_t decide(Thread *thread, const Expr *expr) {
    return require_exact(thread, evaluate(thread, expr));
}

static bool goes_on(Thread *thread) {
    require_in_range(thread);
    if (++thread->run->prediction.steps > MOST_STEPS) object(thread, "it takes too many steps");
    return !thread->returning;
}

static void evaluate_list(Thread *thread, const Stmt *list) {
    for (; list && goes_on(thread); list = list->next) evaluate_statement(thread, list);
    require_in_range(thread);
}

// Expressions

static Datum call(Thread *thread, const Expr *expr) {
    const Function *function = expr->call.function;
    // An argument may call the same function, so none is bound until all are known.
    Datum *values = g_newa(Datum, function->parameter_count + 1);
    for (int i = 0; i < function->parameter_count; i++) {
        const Argument *argument = &expr->call.arguments[i];
        values[i] = argument->place ? exact(locate(thread, argument->place))
                                    : evaluate(thread, argument->value);
    }
    for (int i = 0; i < function->parameter_count; i++) {
        const Variable *parameter = function->parameters[i];
        Binding *binding = own_binding(thread, parameter);
        if (parameter->by_reference)
            binding->base = values[i].bits;
        else
            store_datum(thread, binding->base, computing_type(parameter->type->scalar), values[i]);
    }
    const Expr *outer = thread->call;
    thread->call = expr;
    evaluate_list(thread, function->body);
    thread->call = outer;
    thread->returning = false;
    return thread->result;
}

static Datum operate(Thread *thread, const Expr *expr) {
    Operator op = expr->operation.op;
    const Expr *const *operands = expr->operation.operands;
    if (op == OPERATOR_SELECT)
        return evaluate(thread, operands[decide(thread, operands[0]) ? 1 : 2]);
    Datum values[3] = {0};
    for (int i = 0; i < operator_arity(op); i++) values[i] = evaluate(thread, operands[i]);
    if (scalar_info[expr->type].is_float || scalar_info[operands[0]->type].is_float)
        return apply_operator(expr, values,
                              load_datum(thread, MAPPED_FLOAT_CONTROL, SCALAR_XP).bits & 3);
    if (op == OPERATOR_DIVIDE || op == OPERATOR_REMAINDER) {
        if (values[1].certainty) object(thread, "it may divide by zero");
        if (!values[1].bits) predict_fault(thread, expr->span);
    }
    return apply_operator(expr, values, 0);
}

static Datum load_place(Thread *thread, const Expr *expr) {
    int strays = thread->strays;
    uint16_t address = locate(thread, expr->place);
    return thread->strays > strays ? (Datum){0, CERTAINTY_NONE}
                                   : load_datum(thread, address, expr->type);
}

static Datum evaluate(Thread *thread, const Expr *expr) {
    switch (expr->kind) {
    case EXPR_CONSTANT: return exact(expr->bits);
    case EXPR_LOAD: return load_place(thread, expr);
    case EXPR_OPERATION: return operate(thread, expr);
    case EXPR_CALL: return call(thread, expr);
    case EXPR_TAKE: return take_datum(thread, expr->channel, expr->type, expr->span);
    case EXPR_ADDRESS: return (Datum){locate(thread, expr->place), CERTAINTY_ADDRESS};
    // This is good for a stream, but the machine's bits are others.
    case EXPR_DESCRIPTOR: return (Datum){expr->channel->id, CERTAINTY_NONE};
    case EXPR_SEQUENCE:
        evaluate_list(thread, expr->sequence.statements);
        return evaluate(thread, expr->sequence.value);
    }
    g_assert_not_reached();
}

// Loops

// The checked program has one node for both kinds of conversion, so this reads the source.
static bool follows_cast(Span span) {
    uint32_t at = span.start;
    while (at && strchr(" (", span.source->text[at - 1])) at--;
    return at && span.source->text[at - 1] == ')';
}

// A bound of any integer type means its own value, so it faults if an xp cannot hold that.
static int loop_bound(Thread *thread, const Expr *bound) {
    if (bound->kind == EXPR_OPERATION && bound->operation.op == OPERATOR_CONVERT &&
        !follows_cast(bound->span))
        bound = bound->operation.operands[0];
    int64_t value = integer_of(bound->type, decide(thread, bound));
    if (value != (int16_t)value) predict_fault(thread, bound->span);
    return (int)value;
}

static void count_up(Thread *thread, const Stmt *loop) {
    int lower = loop_bound(thread, loop->loop.lower);
    int upper = loop->loop.upper ? loop_bound(thread, loop->loop.upper) : INT32_MAX;
    uint16_t address = own_binding(thread, loop->loop.index)->home;
    for (int index = lower; index < upper && goes_on(thread); index++) {
        store_datum(thread, address, SCALAR_XP, exact((uint16_t)index));
        evaluate_list(thread, loop->loop.body);
    }
}

// Waits until another thread makes the condition come out so.
static void poll_until(Thread *thread, const Expr *condition, bool wanted) {
    thread->polls = true;
    while (goes_on(thread) && decide(thread, condition) != wanted)
        suspend(thread, ACTIVITY_POLLING, condition->span);
    thread->polls = false;
}

static void repeat(Thread *thread, const Stmt *loop) {
    const Expr *polled = shape_polls(loop);
    if (polled) poll_until(thread, polled, loop->kind != STMT_WHILE);
    if (loop->kind == STMT_LOOP)
        count_up(thread, loop);
    else if (loop->kind == STMT_FOREVER)
        while (goes_on(thread)) evaluate_list(thread, loop->block.body);
    else
        while (goes_on(thread) && decide(thread, loop->branch.condition))
            evaluate_list(thread, loop->branch.body);
}

static void evaluate_loop(Thread *thread, const Stmt *loop) {
    if (loop != thread->statement && shape_is_background(loop)) {
        run_in_background(thread, loop);
        return;
    }
    bool endless = shape_is_endless(loop);
    thread->endless_loops += endless;
    repeat(thread, loop);
    thread->endless_loops -= endless;
}

// Other statements

static void assign(Thread *thread, const Place *place, const Expr *value) {
    uint16_t address = locate(thread, place);
    store_datum(thread, address, value->type, evaluate(thread, value));
}

static void copy(Thread *thread, const Place *to, const Place *from) {
    uint16_t destination = locate(thread, to);
    copy_data(thread, destination, locate(thread, from), to->type->words);
}

// An address is a number, a `.base` that was kept, or `a.base` plus a number.
static void rebase(Thread *thread, const Variable *array, const Expr *address) {
    const Expr *start = address, *offset = NULL;
    if (address->kind == EXPR_OPERATION && address->operation.op == OPERATOR_ADD &&
        address->operation.operands[0]->kind == EXPR_ADDRESS) {
        start = address->operation.operands[0];
        offset = address->operation.operands[1];
    }
    if (start->kind != EXPR_ADDRESS) {
        Datum kept = evaluate(thread, address);
        if (kept.certainty == CERTAINTY_ADDRESS)
            move_onto_array(thread, array, kept.bits);
        else
            move_to_address(thread, array, require_exact(thread, kept));
        return;
    }
    uint16_t first = locate(thread, start->place);
    move_near(thread, array, start->place->variable, first + (offset ? decide(thread, offset) : 0));
}

void evaluate_statement(Thread *thread, const Stmt *statement) {
    thread->place = statement->span;
    switch (statement->kind) {
    // Which loops go to the background is for this evaluator to say, and not for the front end.
    case STMT_BACKGROUND:
    case STMT_BLOCK: evaluate_list(thread, statement->block.body); break;
    case STMT_PARALLEL: run_branches(thread, statement); break;
    case STMT_DECLARE: begin_life(thread, statement->variable); break;
    case STMT_ASSIGN: assign(thread, statement->assign.place, statement->assign.value); break;
    case STMT_COPY: copy(thread, statement->copy.to, statement->copy.from); break;
    case STMT_EVALUATE: evaluate(thread, statement->value); break;
    case STMT_IF:
        evaluate_list(thread, decide(thread, statement->branch.condition)
                                  ? statement->branch.body
                                  : statement->branch.otherwise);
        break;
    case STMT_WHILE:
    case STMT_LOOP:
    case STMT_FOREVER: evaluate_loop(thread, statement); break;
    case STMT_RETURN:
        if (statement->value) thread->result = evaluate(thread, statement->value);
        thread->returning = true;
        break;
    case STMT_PUT:
        put_datum(thread, statement->put.channel, statement->put.value->type,
                  evaluate(thread, statement->put.value), statement->span);
        break;
    case STMT_RESET: rewind_iterator(thread, statement->channel); break;
    case STMT_BIND:
        bind_stream(thread, statement->put.channel,
                    thread->run->program->channels[evaluate(thread, statement->put.value).bits]);
        break;
    case STMT_REBASE:
        rebase(thread, statement->assign.place->variable, statement->assign.value);
        break;
    case STMT_PROBE: break;
    case STMT_FLIP: object(thread, "it needs switches");
    }
}

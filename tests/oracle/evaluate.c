#include "tests/oracle/evaluate.h"

// Variables that are not pinned go above the machine's addresses, where nothing can be pinned.
enum { ADDRESSES = 1 << 16, FIRST_FREE_ADDRESS = MAPPED_END, MAX_STEPS = 2000000 };

typedef struct Word {
    uint16_t bits;
    uint8_t certainty;
    uint8_t type; // of the NaN that it is part of
    bool unset;
} Word;

typedef struct Wavelet {
    Datum datum;
    ScalarType type;
} Wavelet;

typedef struct ChannelState {
    GArray *queued; // of Wavelet
    guint taken;    // from a FIFO, or along a walk
    uint16_t first, extents[MAX_RANK], strides[MAX_RANK];
    const Channel *bound; // to a stream
} ChannelState;

struct Evaluation {
    const Program *program;
    Word memory[ADDRESSES];
    uint16_t *homes, *bases; // of each variable: as declared, and as it is now
    ChannelState *channels;
    int steps;
    bool returning;
    Datum result;
    const char *objection;
};

static Datum evaluate(Evaluation *run, const Expr *expr);
static void execute_list(Evaluation *run, const Stmt *list);

static Datum exact(uint64_t bits) { return (Datum){bits, CERTAINTY_EXACT}; }

static Datum object(Evaluation *run, const char *objection) {
    if (!run->objection) run->objection = objection;
    return (Datum){0, CERTAINTY_NONE};
}

// A value that decides what happens next.
static uint32_t decide(Evaluation *run, const Expr *expr) {
    Datum datum = evaluate(run, expr);
    if (datum.certainty) object(run, "the bits of a NaN decide a branch or an address");
    return datum.bits;
}

static bool goes_on(Evaluation *run) {
    if (++run->steps > MAX_STEPS) object(run, "it takes too many steps");
    return !run->objection && !run->returning;
}

// Memory

static uint16_t locate(Evaluation *run, const Place *place) {
    uint32_t address = place->offset;
    for (int i = 0; i < place->subscript_count; i++) {
        const Subscript *subscript = &place->subscripts[i];
        uint32_t index = decide(run, subscript->index);
        if (index >= subscript->extent) object(run, "a subscript is out of range");
        address += index * subscript->stride;
    }
    return run->bases[place->variable->id] + address;
}

static Datum load(Evaluation *run, uint16_t address, ScalarType type) {
    const Word *first = &run->memory[address];
    Datum datum = {0, first->certainty};
    for (int i = 0; i < scalar_info[type].words; i++) {
        Word word = run->memory[(uint16_t)(address + i)];
        if (word.unset) return object(run, "a variable is read before it is written");
        datum.bits |= (uint64_t)word.bits << 16 * i;
        if (word.certainty != first->certainty || (word.certainty && word.type != type))
            datum.certainty = CERTAINTY_NONE;
    }
    return datum;
}

static void store(Evaluation *run, uint16_t address, ScalarType type, Datum datum) {
    for (int i = 0; i < scalar_info[type].words; i++)
        run->memory[(uint16_t)(address + i)] =
            (Word){datum.bits >> 16 * i, datum.certainty, type, false};
}

static void declare(Evaluation *run, const Variable *variable) {
    if (variable->initial || variable->overlays || variable->address != UNSET) return;
    for (uint32_t i = 0; i < variable->type->words; i++)
        run->memory[run->homes[variable->id] + i] =
            (Word){.certainty = CERTAINTY_NONE, .unset = true};
}

static void place_variables(Evaluation *run) {
    uint32_t free = FIRST_FREE_ADDRESS;
    for (int id = 0; id < run->program->variable_count; id++) {
        const Variable *variable = run->program->variables[id];
        uint32_t home = variable->overlays           ? run->homes[variable->overlays->id]
                        : variable->address != UNSET ? (uint32_t)variable->address
                                                     : free;
        if (home == free) free += (variable->type->words + 1) / 2 * 2;
        if (free >= ADDRESSES) {
            object(run, "its variables do not fit");
            return;
        }
        run->homes[id] = run->bases[id] = home;
        for (uint32_t i = 0; i < variable->initial_words; i++)
            run->memory[(uint16_t)(home + i)].bits = variable->initial[i];
    }
}

// Channels

static void rewind_iterator(Evaluation *run, const Channel *iterator) {
    ChannelState *state = &run->channels[iterator->id];
    state->taken = 0;
    state->first = locate(run, iterator->walk.first);
    for (int level = 0; level < iterator->walk.rank; level++) {
        state->extents[level] = level ? decide(run, iterator->walk.extents[level]) : 0;
        state->strides[level] = decide(run, iterator->walk.strides[level]);
        if (level && (int16_t)state->extents[level] <= 0) object(run, "an iterator is empty");
    }
}

static uint16_t advance(Evaluation *run, const Channel *iterator) {
    ChannelState *state = &run->channels[iterator->id];
    uint32_t count = state->taken++, elements = 0;
    for (int level = iterator->walk.rank - 1; level > 0 && !run->objection; level--) {
        elements += count % state->extents[level] * state->strides[level];
        count /= state->extents[level];
    }
    elements += count * state->strides[0];
    uint16_t address = state->first + elements * scalar_info[iterator->type].words;
    const Variable *array = iterator->walk.first->variable;
    if ((uint16_t)(address - run->bases[array->id]) >= array->type->words)
        object(run, "an iterator leaves its array");
    return address;
}

static Datum take(Evaluation *run, const Channel *channel, ScalarType type) {
    ChannelState *state = &run->channels[channel->id];
    if (channel->kind == CHANNEL_ITERATOR) return load(run, advance(run, channel), type);
    if (channel->kind == CHANNEL_STREAM && state->bound &&
        scalar_info[state->bound->type].words == scalar_info[type].words)
        return take(run, state->bound, type);
    if (state->taken >= state->queued->len)
        return object(run, "it waits for a value that never comes");
    Wavelet wavelet = g_array_index(state->queued, Wavelet, state->taken++);
    return wavelet.type == type ? wavelet.datum : object(run, "a wavelet is read as another type");
}

// A queue has no bound here: the thread that empties it has yet to have its turn.
static void put(Evaluation *run, const Channel *channel, ScalarType type, Datum datum) {
    if (channel->kind == CHANNEL_ITERATOR) {
        store(run, advance(run, channel), type, datum);
        return;
    }
    Wavelet wavelet = {datum, type};
    g_array_append_val(run->channels[channel->id].queued, wavelet);
    for (uint32_t i = 0; channel->kind == CHANNEL_FIFO && i < channel->fifo.store->type->words; i++)
        run->memory[run->homes[channel->fifo.store->id] + i].certainty = CERTAINTY_NONE;
}

static void require_empty_queues(Evaluation *run) {
    for (int id = 0; id < run->program->channel_count; id++)
        if (run->channels[id].taken < run->channels[id].queued->len)
            object(run, "values are left in a queue");
}

// Expressions

static Datum call(Evaluation *run, const Expr *expr) {
    const Function *function = expr->call.function;
    // An argument may call the same function, so none is bound until all are known.
    g_autofree Datum *values = g_new0(Datum, function->parameter_count);
    for (int i = 0; i < function->parameter_count; i++) {
        const Argument *argument = &expr->call.arguments[i];
        values[i] =
            argument->place ? exact(locate(run, argument->place)) : evaluate(run, argument->value);
    }
    for (int i = 0; i < function->parameter_count; i++) {
        const Variable *parameter = function->parameters[i];
        if (parameter->by_reference)
            run->bases[parameter->id] = values[i].bits;
        else
            store(run, run->bases[parameter->id], computing_type(parameter->type->scalar),
                  values[i]);
    }
    execute_list(run, function->body);
    run->returning = false;
    return run->result;
}

static Datum operate(Evaluation *run, const Expr *expr) {
    Operator op = expr->operation.op;
    const Expr *const *operands = expr->operation.operands;
    if (op == OPERATOR_SELECT) return evaluate(run, operands[decide(run, operands[0]) ? 1 : 2]);
    Datum values[3] = {0};
    for (int i = 0; i < operator_arity(op); i++) values[i] = evaluate(run, operands[i]);
    bool divides = op == OPERATOR_DIVIDE || op == OPERATOR_REMAINDER;
    if (divides && !scalar_info[expr->type].is_float && (values[1].certainty || !values[1].bits))
        return object(run, "it may divide by zero");
    return apply_operator(expr, values, run->memory[MAPPED_FLOAT_CONTROL].bits & 3);
}

static Datum evaluate(Evaluation *run, const Expr *expr) {
    switch (expr->kind) {
    case EXPR_CONSTANT: return exact(expr->bits);
    case EXPR_LOAD: return load(run, locate(run, expr->place), expr->type);
    case EXPR_OPERATION: return operate(run, expr);
    case EXPR_CALL: return call(run, expr);
    case EXPR_TAKE: return take(run, expr->channel, expr->type);
    // These two are good for `.base` and for streams, but the machine's bits are others.
    case EXPR_ADDRESS: return (Datum){locate(run, expr->place), CERTAINTY_NONE};
    case EXPR_DESCRIPTOR: return (Datum){expr->channel->id, CERTAINTY_NONE};
    case EXPR_SEQUENCE:
        execute_list(run, expr->sequence.statements);
        return evaluate(run, expr->sequence.value);
    }
    g_assert_not_reached();
}

// Statements

static void assign(Evaluation *run, const Place *place, const Expr *value) {
    uint16_t address = locate(run, place);
    store(run, address, value->type, evaluate(run, value));
}

static void copy(Evaluation *run, const Place *to, const Place *from) {
    uint16_t destination = locate(run, to), source = locate(run, from);
    for (uint32_t i = 0; i < to->type->words; i++)
        run->memory[destination++] = run->memory[source++];
}

static void execute_loop(Evaluation *run, const Stmt *loop) {
    int lower = (int16_t)decide(run, loop->loop.lower);
    int upper = loop->loop.upper ? (int16_t)decide(run, loop->loop.upper) : INT32_MAX;
    for (int index = lower; index < upper && goes_on(run); index++) {
        store(run, run->bases[loop->loop.index->id], SCALAR_XP, exact((uint16_t)index));
        execute_list(run, loop->loop.body);
    }
}

// Threads may or may not share the accumulators, so none can count on what they hold.
static void forget_accumulators(Evaluation *run) {
    for (int id = 0; id < run->program->variable_count; id++)
        if (run->program->variables[id]->accumulator != UNSET)
            store(run, run->homes[id], SCALAR_SP, (Datum){0, CERTAINTY_NONE});
}

static void execute_threads(Evaluation *run, const Stmt *threads) {
    forget_accumulators(run);
    execute_list(run, threads);
    require_empty_queues(run);
    forget_accumulators(run);
}

// An address is `a.base` plus an offset that is certain.
static uint16_t evaluate_address(Evaluation *run, const Expr *expr) {
    if (expr->kind == EXPR_ADDRESS) return locate(run, expr->place);
    if (expr->kind == EXPR_OPERATION && expr->operation.op == OPERATOR_ADD)
        return evaluate_address(run, expr->operation.operands[0]) +
               decide(run, expr->operation.operands[1]);
    return object(run, "an array is moved to an address that is not another's").bits;
}

static void execute(Evaluation *run, const Stmt *statement) {
    switch (statement->kind) {
    case STMT_BLOCK: execute_list(run, statement->block.body); break;
    case STMT_PARALLEL: execute_threads(run, statement->block.body); break;
    case STMT_DECLARE: declare(run, statement->variable); break;
    case STMT_ASSIGN: assign(run, statement->assign.place, statement->assign.value); break;
    case STMT_COPY: copy(run, statement->copy.to, statement->copy.from); break;
    case STMT_EVALUATE: evaluate(run, statement->value); break;
    case STMT_IF:
        execute_list(run, decide(run, statement->branch.condition) ? statement->branch.body
                                                                   : statement->branch.otherwise);
        break;
    case STMT_WHILE:
        while (goes_on(run) && decide(run, statement->branch.condition))
            execute_list(run, statement->branch.body);
        break;
    case STMT_LOOP: execute_loop(run, statement); break;
    case STMT_RETURN:
        if (statement->value) run->result = evaluate(run, statement->value);
        run->returning = true;
        break;
    case STMT_PUT:
        put(run, statement->put.channel, statement->put.value->type,
            evaluate(run, statement->put.value));
        break;
    case STMT_RESET: rewind_iterator(run, statement->channel); break;
    case STMT_BIND:
        run->channels[statement->put.channel->id].bound =
            run->program->channels[evaluate(run, statement->put.value).bits];
        break;
    case STMT_REBASE:
        run->bases[statement->assign.place->variable->id] =
            evaluate_address(run, statement->assign.value);
        break;
    case STMT_FOREVER:
    case STMT_BACKGROUND:
    case STMT_FLIP: object(run, "it needs a fabric, or never ends"); break;
    }
}

static void execute_list(Evaluation *run, const Stmt *list) {
    for (; list && goes_on(run); list = list->next) execute(run, list);
}

Evaluation *evaluate_program(const Program *program) {
    Evaluation *run = g_new0(Evaluation, 1);
    run->program = program;
    run->homes = g_new0(uint16_t, program->variable_count);
    run->bases = g_new0(uint16_t, program->variable_count);
    run->channels = g_new0(ChannelState, program->channel_count);
    place_variables(run);
    for (int id = 0; id < program->channel_count; id++) {
        const Channel *channel = program->channels[id];
        run->channels[id].queued = g_array_new(false, false, sizeof(Wavelet));
        if (channel->kind == CHANNEL_ITERATOR && channel->walk.preset)
            rewind_iterator(run, channel);
    }
    execute_list(run, program->body);
    require_empty_queues(run);
    return run;
}

void evaluation_free(Evaluation *evaluation) {
    for (int id = 0; id < evaluation->program->channel_count; id++)
        g_array_unref(evaluation->channels[id].queued);
    g_free(evaluation->channels);
    g_free(evaluation->bases);
    g_free(evaluation->homes);
    g_free(evaluation);
}

const char *evaluation_objection(const Evaluation *evaluation) { return evaluation->objection; }

// A NaN is judged at its last word, which holds its exponent and its quiet bit.
static bool word_matches(const Word *expected, uint16_t word, uint32_t address) {
    if (expected->certainty == CERTAINTY_EXACT) return word == expected->bits;
    if (expected->certainty == CERTAINTY_NONE) return true;
    if (expected->type == SCALAR_HP) return is_nan(SCALAR_HP, word);
    return address % 2 == 0 || is_nan(SCALAR_SP, (uint32_t)word << 16);
}

bool evaluation_matches(const Evaluation *evaluation, const Variable *variable,
                        const uint16_t *words, GString *report) {
    uint32_t home = evaluation->homes[variable->id];
    for (uint32_t i = 0; i < variable->type->words; i++) {
        const Word *expected = &evaluation->memory[(uint16_t)(home + i)];
        if (word_matches(expected, words[i], home + i)) continue;
        g_string_append_printf(report, "word %u of '%s' is 0x%04x, not 0x%04x", i, variable->name,
                               words[i], expected->bits);
        return false;
    }
    return true;
}

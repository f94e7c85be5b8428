// A vector instruction is sequential, so a body of one operation always keeps its meaning. A longer
// one is split into an instruction for each operation, where the dependences allow it.
#include "compiler/tungsten/ir/effects.h"
#include "compiler/tungsten/vector/nest.h"

static ValueFacts *facts_of(const VectorNest *nest, const Value *value) {
    return &nest->facts[value->id];
}

static bool has_one_inner_use(const VectorNest *nest, const Value *value) {
    return nest->uses[value->id] == 1 && facts_of(nest, value)->inner_uses == 1;
}

static bool plan_source(VectorNest *nest, Value *value, StepOperand *operand) {
    Variation variation = variation_of(nest, value);
    if (value->width == WIDTH_PREDICATE) return reject(nest, "it chooses between values");
    if (variation == INDEXED) return reject(nest, "it uses its index as a value");
    if (variation != STREAMED) {
        *operand =
            (StepOperand){variation == CARRIED ? VECTOR_RESULT : VECTOR_SCALAR, .value = value};
        return true;
    }
    VectorStep *producer = facts_of(nest, value)->step;
    if (producer) {
        *operand = (StepOperand){VECTOR_MEMORY, .producer = producer};
        producer->readers++;
    } else if (value->op == IR_LOAD) {
        *operand = (StepOperand){VECTOR_MEMORY, value, .pattern = facts_of(nest, value)->pattern};
    } else {
        *operand =
            (StepOperand){VECTOR_CHANNEL, value, .pattern = channel_pattern(nest, value->channel)};
    }
    return true;
}

// `value` is the operation that the step does, or else what it moves.
static VectorStep *add_step(VectorNest *nest, Value *value, bool operates) {
    if (nest->step_count == MAX_STEPS) {
        reject(nest, "its body is too long");
        return NULL;
    }
    VectorStep *step = &nest->steps[nest->step_count++];
    *step =
        (VectorStep){operates ? value->op : ir_move_opcode(value->width), value, .buffer = UNSET};
    for (int i = 0; i < (operates ? value->count : 1); i++)
        if (!plan_source(nest, operates ? ir_arg(value, i) : value, &step->operands[1 + i]))
            return NULL;
    return step;
}

// Whether a load would miss nothing if it were made only when `user` is.
static bool may_wait_for(const VectorNest *nest, const Value *load, const Value *user) {
    const AccessPattern *read = load->op == IR_LOAD ? facts_of(nest, load)->pattern : NULL;
    if (load->block != nest->body || variation_of(nest, load) != STREAMED) return true;
    for (const Value *between = load; read && between != user; between = between->next)
        if (between->op == IR_STORE &&
            !pattern_may_precede(nest, facts_of(nest, between)->pattern, read))
            return false;
    return true;
}

static const Value *last_user(const Value *value) {
    const Value *last = value;
    for (const Value *user = value->next; user; user = user->next)
        for (int i = 0; i < user->count; i++)
            if (ir_arg(user, i) == value) last = user;
    return last;
}

// A store or a put does the operation that only it needs.
static bool is_done_by_sink(const VectorNest *nest, const Value *value) {
    if (value->block != nest->body || !ir_computes(value) || !has_one_inner_use(nest, value) ||
        variation_of(nest, value) != STREAMED)
        return false;
    const Value *user = last_user(value);
    if ((user->op != IR_STORE && user->op != IR_PUT) || ir_data(user) != value) return false;
    for (int i = 0; i < value->count; i++)
        if (!may_wait_for(nest, ir_arg(value, i), user)) return false;
    return true;
}

static bool plan_sink(VectorNest *nest, Value *sink) {
    VectorStep *step = add_step(nest, ir_data(sink), is_done_by_sink(nest, ir_data(sink)));
    if (!step) return false;
    step->sink = sink;
    step->operands[0] =
        sink->op == IR_STORE
            ? (StepOperand){VECTOR_MEMORY, sink, .pattern = facts_of(nest, sink)->pattern}
            : (StepOperand){VECTOR_CHANNEL, sink, .pattern = channel_pattern(nest, sink->channel)};
    return true;
}

static bool plan_value(VectorNest *nest, Value *value) {
    ValueFacts *facts = facts_of(nest, value);
    if (value->op == IR_STORE || value->op == IR_PUT) return plan_sink(nest, value);
    if (value->op == IR_PHI || facts->variation < STREAMED) return true;
    bool leaves = nest->uses[value->id] != facts->inner_uses;
    bool is_scalar = facts->reduces || !facts->inner_uses;
    if (leaves && !is_scalar) return reject(nest, "the last value of a scalar is needed after it");
    // A load is an operand of its users, unless a store comes between: then it is copied first.
    bool is_operand = value->op == IR_LOAD && may_wait_for(nest, value, last_user(value));
    if (!is_scalar && (is_operand || is_done_by_sink(nest, value) ||
                       (value->op == IR_TAKE && has_one_inner_use(nest, value))))
        return true;
    facts->step = add_step(nest, value, ir_computes(value));
    if (facts->step) facts->step->operands[0].kind = is_scalar ? VECTOR_SCALAR : VECTOR_MEMORY;
    return facts->step != NULL;
}

static bool is_blocking(const StepOperand *operand) {
    return operand->kind == VECTOR_CHANNEL && channel_may_wait(operand->value->channel);
}

// Transfers that were interleaved may be waiting for one another, through other PEs.
static bool check_channels(VectorNest *nest) {
    const VectorStep *waiter = NULL;
    g_autoptr(GPtrArray) channels = g_ptr_array_new();
    for (const VectorStep *step = nest->steps; step < nest->steps + nest->step_count; step++) {
        int inputs = 0;
        for (int i = 0; i < OPERAND_COUNT; i++) {
            const StepOperand *operand = &step->operands[i];
            if (operand->kind != VECTOR_CHANNEL) continue;
            const Channel *channel = operand->value->channel;
            if (channel->kind != CHANNEL_SOCKET && g_ptr_array_find(channels, channel, NULL))
                return reject(nest, "it uses %s[] twice", channel->name);
            // An instruction takes its place in a walk once, before it starts to wait.
            if (operand->value->contested && nest->waits)
                return reject(nest, "another thread uses %s", channel->name);
            g_ptr_array_add(channels, (void *)channel);
            if (!is_blocking(operand)) continue;
            if ((waiter && waiter != step) || (i && ++inputs > 1))
                return reject(nest, "its transfers take turns, and do not fit one instruction");
            waiter = step;
        }
    }
    for (const VectorStep *step = nest->steps; step < nest->steps + nest->step_count; step++)
        if (step != waiter && shows_unfinished_work(nest, step->operands[0].pattern))
            return reject(nest, "the run may finish while it waits, with %s not up to date",
                          access_text(nest, step->operands[0].pattern));
    return true;
}

static bool check_pair(VectorNest *nest, const AccessPattern *first, const AccessPattern *second,
                       bool same_step) {
    // A load that an outer loop makes is not to see what the inner one stores.
    bool hoisted = (first->access && first->access->block != nest->body) ||
                   (second->access && second->access->block != nest->body);
    if (hoisted ? patterns_are_disjoint(nest, first, second)
                : same_step || pattern_may_precede(nest, first, second))
        return true;
    const char *early = access_text(nest, first), *late = access_text(nest, second);
    if (!first->access || !second->access)
        return reject(nest, "a walk over %s may meet %s", early, late);
    if (first->access->op == IR_STORE)
        return reject(nest, "%s would be written too soon for %s", early, late);
    if (first->access->site->statement == second->access->site->statement)
        return reject(nest, "%s depends on %s", late, early);
    return reject(nest, "%s may read what %s has written", early, late);
}

static bool check_steps(VectorNest *nest, const VectorStep *first, const VectorStep *second) {
    for (int i = 0; i < OPERAND_COUNT; i++) {
        for (int k = 0; k < (i ? 1 : OPERAND_COUNT); k++) {
            const AccessPattern *a = first->operands[i].pattern, *b = second->operands[k].pattern;
            if (a && b && a != b && !check_pair(nest, a, b, first == second)) return false;
        }
    }
    return true;
}

static bool may_be_split(VectorNest *nest, const StepOperand *operand) {
    const Storage *storage = operand->pattern ? operand->pattern->storage : NULL;
    if (operand->kind == VECTOR_CHANNEL && ir_is_barrier(operand->value))
        return reject(nest, "%s[] may reach a mapped register", operand->value->channel->name);
    if (storage && storage_is_volatile(storage) && !nest->dependences)
        return reject(nest,
                      storage->kind == STORAGE_REGISTERS
                          ? "%s is a mapped register"
                          : "%s is moved by .base, and may then lie anywhere",
                      access_text(nest, operand->pattern));
    if (storage && storage->shared && nest->waits)
        return reject(nest, "another thread shares %s", storage->name);
    return true;
}

static bool check_dependences(VectorNest *nest) {
    const VectorStep *end = nest->steps + nest->step_count;
    for (const VectorStep *first = nest->steps; first < end; first++) {
        for (int i = 0; nest->step_count > 1 && i < OPERAND_COUNT; i++)
            if (!may_be_split(nest, &first->operands[i])) return false;
        for (const VectorStep *second = first; second < end; second++)
            if (!check_steps(nest, first, second)) return false;
    }
    return true;
}

static bool stands_still(const VectorNest *nest, const AccessPattern *pattern) {
    for (int level = 0; level < nest->depth; level++)
        if (pattern->strides[level]) return false;
    return pattern_is_known(nest, pattern);
}

// A sum into one element of an array runs in a register, between one load and one store.
static void keep_in_register(VectorNest *nest, VectorStep *step) {
    const AccessPattern *total = step->operands[0].pattern;
    if (!total || !stands_still(nest, total) || storage_is_volatile(total->storage) ||
        nest->waits || is_endless(nest))
        return;
    StepOperand *running = NULL;
    for (VectorStep *other = nest->steps; other < nest->steps + nest->step_count; other++) {
        for (StepOperand *operand = other->operands; operand < other->operands + OPERAND_COUNT;
             operand++) {
            if (!operand->pattern || operand->pattern == total ||
                patterns_are_disjoint(nest, operand->pattern, total))
                continue;
            if (running || other != step || !patterns_are_equal(nest, operand->pattern, total) ||
                operand->value->block != nest->body)
                return;
            running = operand;
        }
    }
    if (!running || !ir_computes(step->origin)) return;
    facts_of(nest, running->value)->variation = INVARIANT;
    *running = (StepOperand){VECTOR_RESULT, .value = running->value};
    step->operands[0] = (StepOperand){.kind = VECTOR_SCALAR};
}

static bool is_vector(const StepOperand *operand) {
    return operand->kind == VECTOR_MEMORY || operand->kind == VECTOR_CHANNEL;
}

static void choose_opcode(VectorStep *step) {
    StepOperand *operands = step->operands;
    bool multiply_add = opcode_info[step->opcode].classes[3] != CLASS_NONE;
    if (multiply_add && !is_vector(&operands[2]) &&
        is_vector(&operands[3])) { // the scalar goes last
        StepOperand scalar = operands[2];
        operands[2] = operands[3];
        operands[3] = scalar;
    }
    if (step->opcode == OP_FMACS && operands[1].kind == VECTOR_RESULT && is_vector(&operands[2]) &&
        is_vector(&operands[3]))
        step->opcode = OP_FDPS;
}

static bool check_step(VectorNest *nest, const VectorStep *step) {
    bool walks = false, queues = false;
    for (const StepOperand *operand = step->operands; operand < step->operands + OPERAND_COUNT;
         operand++) {
        walks |= is_vector(operand);
        queues |= is_blocking(operand) && operand->value->channel->kind != CHANNEL_STREAM;
    }
    if (is_endless(nest) && (!queues || nest->step_count > 1))
        return reject(nest, "it is endless, and more than a single transfer");
    if (!walks) return reject(nest, "it computes on scalars alone");
    return step_rank(nest, step) <= MAX_RANK || reject(nest, "it nests too deeply");
}

static bool is_made_by_rewriting(const VectorNest *nest) {
    const Site *site = loop_site(outermost(nest));
    const Site *caller = site->caller;
    while (site && !site->is_rewritten) site = site->outer;
    return site && site->caller == caller;
}

bool plan_steps(VectorNest *nest) {
    enum { MOST_VALUES = 16 * MAX_STEPS };
    if (nest->body->last->id - nest->body->first->id > MOST_VALUES)
        return reject(nest, "its body is too long");
    for (Value *value = nest->body->first; value != nest->body->last; value = value->next)
        if (!plan_value(nest, value)) return false;
    if (!nest->step_count)
        return is_made_by_rewriting(nest) ||
               reject(nest, "it does nothing, and is kept as a delay");
    VectorStep *end = nest->steps + nest->step_count;
    for (VectorStep *step = nest->steps; step < end; step++) {
        keep_in_register(nest, step);
        choose_opcode(step);
        if (!check_step(nest, step)) return false;
    }
    return check_channels(nest) && check_dependences(nest);
}

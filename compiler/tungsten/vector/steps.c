// A vector instruction is sequential, so a body of one operation always keeps its meaning. A longer
// one is split into an instruction for each operation, where the dependences allow it.
#include "compiler/tungsten/ir/effects.h"
#include "compiler/tungsten/vector/nest.h"

static Facts *facts_of(const Nest *nest, const Value *value) { return &nest->facts[value->id]; }

static bool has_one_inner_use(const Nest *nest, const Value *value) {
    return nest->uses[value->id] == 1 && facts_of(nest, value)->inner_uses == 1;
}

static bool source_tap(Nest *nest, Value *value, Tap *tap) {
    Variation variation = variation_of(nest, value);
    if (value->width == WIDTH_PREDICATE) return obstruct(nest, "it chooses between values");
    if (variation == INDEXED) return obstruct(nest, "it uses its index as a value");
    if (variation != STREAMED) {
        *tap = (Tap){variation == CARRIED ? LANE_RESULT : LANE_SCALAR, .value = value};
        return true;
    }
    Step *maker = facts_of(nest, value)->step;
    if (maker) {
        *tap = (Tap){LANE_MEMORY, .maker = maker};
        maker->readers++;
    } else if (value->op == IR_LOAD) {
        *tap = (Tap){LANE_MEMORY, value, .reach = facts_of(nest, value)->reach};
    } else {
        *tap = (Tap){LANE_CHANNEL, value, .reach = channel_reach(nest, value->channel)};
    }
    return true;
}

// `value` is the operation that the step does, or else what it moves.
static Step *add_step(Nest *nest, Value *value, bool operates) {
    if (nest->step_count == MAX_STEPS) {
        obstruct(nest, "its body is too long");
        return NULL;
    }
    Step *step = &nest->steps[nest->step_count++];
    *step = (Step){operates ? value->op : ir_move_opcode(value->width), value, .buffer = UNSET};
    for (int i = 0; i < (operates ? value->count : 1); i++)
        if (!source_tap(nest, operates ? ir_arg(value, i) : value, &step->taps[1 + i])) return NULL;
    return step;
}

// Whether a load would miss nothing if it were made only when `user` is.
static bool may_wait_for(const Nest *nest, const Value *load, const Value *user) {
    const Reach *read = load->op == IR_LOAD ? facts_of(nest, load)->reach : NULL;
    if (load->block != nest->body || variation_of(nest, load) != STREAMED) return true;
    for (const Value *between = load; read && between != user; between = between->next)
        if (between->op == IR_STORE &&
            !reach_may_precede(nest, facts_of(nest, between)->reach, read))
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
static bool is_done_by_sink(const Nest *nest, const Value *value) {
    if (value->block != nest->body || !ir_computes(value) || !has_one_inner_use(nest, value) ||
        variation_of(nest, value) != STREAMED)
        return false;
    const Value *user = last_user(value);
    if ((user->op != IR_STORE && user->op != IR_PUT) || ir_data(user) != value) return false;
    for (int i = 0; i < value->count; i++)
        if (!may_wait_for(nest, ir_arg(value, i), user)) return false;
    return true;
}

static bool plan_sink(Nest *nest, Value *sink) {
    Step *step = add_step(nest, ir_data(sink), is_done_by_sink(nest, ir_data(sink)));
    if (!step) return false;
    step->sink = sink;
    step->taps[0] = sink->op == IR_STORE
                        ? (Tap){LANE_MEMORY, sink, .reach = facts_of(nest, sink)->reach}
                        : (Tap){LANE_CHANNEL, sink, .reach = channel_reach(nest, sink->channel)};
    return true;
}

static bool plan_value(Nest *nest, Value *value) {
    Facts *facts = facts_of(nest, value);
    if (value->op == IR_STORE || value->op == IR_PUT) return plan_sink(nest, value);
    if (value->op == IR_PHI || facts->variation < STREAMED) return true;
    bool leaves = nest->uses[value->id] != facts->inner_uses;
    bool is_scalar = facts->reduces || !facts->inner_uses;
    if (leaves && !is_scalar)
        return obstruct(nest, "the last value of a scalar is needed after it");
    // A load is an operand of its users, unless a store comes between: then it is copied first.
    bool is_operand = value->op == IR_LOAD && may_wait_for(nest, value, last_user(value));
    if (!is_scalar && (is_operand || is_done_by_sink(nest, value) ||
                       (value->op == IR_TAKE && has_one_inner_use(nest, value))))
        return true;
    facts->step = add_step(nest, value, ir_computes(value));
    if (facts->step) facts->step->taps[0].kind = is_scalar ? LANE_SCALAR : LANE_MEMORY;
    return facts->step != NULL;
}

static bool is_blocking(const Tap *tap) {
    return tap->kind == LANE_CHANNEL && channel_may_wait(tap->value->channel);
}

// Transfers that were interleaved may be waiting for one another, through other PEs.
static bool check_channels(Nest *nest) {
    const Step *waiter = NULL;
    g_autoptr(GPtrArray) channels = g_ptr_array_new();
    for (const Step *step = nest->steps; step < nest->steps + nest->step_count; step++) {
        int inputs = 0;
        for (int i = 0; i < OPERAND_COUNT; i++) {
            const Tap *tap = &step->taps[i];
            if (tap->kind != LANE_CHANNEL) continue;
            const Channel *channel = tap->value->channel;
            if (channel->kind != CHANNEL_SOCKET && g_ptr_array_find(channels, channel, NULL))
                return obstruct(nest, "it uses %s[] twice", channel->name);
            // An instruction takes its place in a walk once, before it starts to wait.
            if (tap->value->contested && nest->waits)
                return obstruct(nest, "another thread uses %s", channel->name);
            g_ptr_array_add(channels, (void *)channel);
            if (!is_blocking(tap)) continue;
            if ((waiter && waiter != step) || (i && ++inputs > 1))
                return obstruct(nest, "its transfers take turns, and do not fit one instruction");
            waiter = step;
        }
    }
    for (const Step *step = nest->steps; step < nest->steps + nest->step_count; step++)
        if (step != waiter && shows_unfinished_work(nest, step->taps[0].reach))
            return obstruct(nest, "the run may finish while it waits, with %s not up to date",
                            access_text(nest, step->taps[0].reach));
    return true;
}

static bool check_pair(Nest *nest, const Reach *first, const Reach *second, bool same_step) {
    // A load that an outer loop makes is not to see what the inner one stores.
    bool hoisted = (first->access && first->access->block != nest->body) ||
                   (second->access && second->access->block != nest->body);
    if (hoisted ? reaches_are_apart(nest, first, second)
                : same_step || reach_may_precede(nest, first, second))
        return true;
    const char *early = access_text(nest, first), *late = access_text(nest, second);
    if (!first->access || !second->access)
        return obstruct(nest, "a walk over %s may meet %s", early, late);
    if (first->access->op == IR_STORE)
        return obstruct(nest, "%s would be written too soon for %s", early, late);
    if (first->access->site->statement == second->access->site->statement)
        return obstruct(nest, "%s depends on %s", late, early);
    return obstruct(nest, "%s may read what %s has written", early, late);
}

static bool check_steps(Nest *nest, const Step *first, const Step *second) {
    for (int i = 0; i < OPERAND_COUNT; i++) {
        for (int k = 0; k < (i ? 1 : OPERAND_COUNT); k++) {
            const Reach *a = first->taps[i].reach, *b = second->taps[k].reach;
            if (a && b && a != b && !check_pair(nest, a, b, first == second)) return false;
        }
    }
    return true;
}

static bool may_be_split(Nest *nest, const Tap *tap) {
    const Storage *storage = tap->reach ? tap->reach->storage : NULL;
    if (tap->kind == LANE_CHANNEL && ir_is_barrier(tap->value))
        return obstruct(nest, "%s[] may reach a mapped register", tap->value->channel->name);
    if (storage && storage_is_volatile(storage) && !nest->dependences)
        return obstruct(nest,
                        storage->kind == STORAGE_REGISTERS
                            ? "%s is a mapped register"
                            : "%s is moved by .base, and may then lie anywhere",
                        access_text(nest, tap->reach));
    if (storage && storage->shared && nest->waits)
        return obstruct(nest, "another thread shares %s", storage->name);
    return true;
}

static bool check_dependences(Nest *nest) {
    const Step *end = nest->steps + nest->step_count;
    for (const Step *first = nest->steps; first < end; first++) {
        for (int i = 0; nest->step_count > 1 && i < OPERAND_COUNT; i++)
            if (!may_be_split(nest, &first->taps[i])) return false;
        for (const Step *second = first; second < end; second++)
            if (!check_steps(nest, first, second)) return false;
    }
    return true;
}

static bool stands_still(const Nest *nest, const Reach *reach) {
    for (int level = 0; level < nest->depth; level++)
        if (reach->strides[level]) return false;
    return reach_is_known(nest, reach);
}

// A sum into one element of an array runs in a register, between one load and one store.
static void keep_in_register(Nest *nest, Step *step) {
    const Reach *total = step->taps[0].reach;
    if (!total || !stands_still(nest, total) || storage_is_volatile(total->storage) ||
        nest->waits || is_endless(nest))
        return;
    Tap *running = NULL;
    for (Step *other = nest->steps; other < nest->steps + nest->step_count; other++) {
        for (Tap *tap = other->taps; tap < other->taps + OPERAND_COUNT; tap++) {
            if (!tap->reach || tap->reach == total || reaches_are_apart(nest, tap->reach, total))
                continue;
            if (running || other != step || !reaches_are_equal(nest, tap->reach, total) ||
                tap->value->block != nest->body)
                return;
            running = tap;
        }
    }
    if (!running || !ir_computes(step->origin)) return;
    facts_of(nest, running->value)->variation = INVARIANT;
    *running = (Tap){LANE_RESULT, .value = running->value};
    step->taps[0] = (Tap){.kind = LANE_SCALAR};
}

static bool is_vector(const Tap *tap) {
    return tap->kind == LANE_MEMORY || tap->kind == LANE_CHANNEL;
}

static void choose_opcode(Step *step) {
    Tap *taps = step->taps;
    bool multiply_add = opcode_info[step->opcode].classes[3] != CLASS_NONE;
    if (multiply_add && !is_vector(&taps[2]) && is_vector(&taps[3])) { // the scalar goes last
        Tap scalar = taps[2];
        taps[2] = taps[3];
        taps[3] = scalar;
    }
    if (step->opcode == OP_FMACS && taps[1].kind == LANE_RESULT && is_vector(&taps[2]) &&
        is_vector(&taps[3]))
        step->opcode = OP_FDPS;
}

static bool check_step(Nest *nest, const Step *step) {
    bool walks = false, queues = false;
    for (const Tap *tap = step->taps; tap < step->taps + OPERAND_COUNT; tap++) {
        walks |= is_vector(tap);
        queues |= is_blocking(tap) && tap->value->channel->kind != CHANNEL_STREAM;
    }
    if (is_endless(nest) && (!queues || nest->step_count > 1))
        return obstruct(nest, "it is endless, and more than a single transfer");
    if (!walks) return obstruct(nest, "it computes on scalars alone");
    return step_rank(nest, step) <= MAX_RANK || obstruct(nest, "it nests too deeply");
}

static bool is_made_by_rewriting(const Nest *nest) {
    const Site *site = loop_site(outermost(nest));
    const Site *caller = site->caller;
    while (site && !site->is_rewritten) site = site->outer;
    return site && site->caller == caller;
}

bool plan_steps(Nest *nest) {
    enum { MOST_VALUES = 16 * MAX_STEPS };
    if (nest->body->last->id - nest->body->first->id > MOST_VALUES)
        return obstruct(nest, "its body is too long");
    for (Value *value = nest->body->first; value != nest->body->last; value = value->next)
        if (!plan_value(nest, value)) return false;
    if (!nest->step_count)
        return is_made_by_rewriting(nest) ||
               obstruct(nest, "it does nothing, and is kept as a delay");
    Step *end = nest->steps + nest->step_count;
    for (Step *step = nest->steps; step < end; step++) {
        keep_in_register(nest, step);
        choose_opcode(step);
        if (!check_step(nest, step)) return false;
    }
    return check_channels(nest) && check_dependences(nest);
}

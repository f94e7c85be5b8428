// Adds the watches by which the simulator finds races: see lib/machine/watch.h. They report each
// access that may race, and all that could put such accesses in order. A kernel in which nothing
// may race gains no instruction.
#include "compiler/tungsten/ir/build.h"
#include "compiler/tungsten/ir/cfg.h"
#include "compiler/tungsten/ir/effects.h"
#include "compiler/tungsten/threads/race_analysis.h"
#include "compiler/tungsten/threads/summary.h"
#include "compiler/tungsten/threads/threads.h"
#include "lib/machine/watch.h"

// How a FIFO orders the threads that use it. Each use may make it one of the later kinds.
typedef enum FifoOrder {
    FIFO_UNWATCHED,  // no thread whose order matters uses it
    FIFO_BY_ELEMENT, // each pop follows its own push
    FIFO_BY_SIGNAL,  // threads share an end, so it is not known which element each will get
    FIFO_AS_FABRIC,  // a background transfer relays it, and tells of no element
} FifoOrder;

typedef struct Watcher {
    Module *module;
    int *numbers; // of the threads, by routine id
    FifoOrder fifos[FIFO_COUNT];
    bool contested_fifos[FIFO_COUNT];
} Watcher;

// Threads that run together get different numbers. Returns the first that is left free.
static int number_threads(Watcher *watcher, const SourceThread *thread, int number) {
    watcher->numbers[thread->routine->id] = number;
    int end = number + 1;
    EACH (Action, action, thread->actions) {
        int next = number + 1;
        if (action->branches)
            EACH (SourceThread, branch, action->branches)
                next = number_threads(watcher, branch, next);
        end = MAX(end, next);
    }
    return end;
}

// Calls `visit` for each action. `order_matters` is of its thread, or of the branches that it
// joins.
typedef void ActionVisitor(Watcher *watcher, const SourceThread *thread, const Action *action,
                           bool order_matters);

static void visit_actions(Watcher *watcher, const SourceThread *thread, bool order_matters,
                          ActionVisitor *visit) {
    EACH (Action, action, thread->actions) {
        bool within = order_matters;
        if (action->branches) {
            EACH (SourceThread, branch, action->branches) within |= branch->may_race;
            EACH (SourceThread, branch, action->branches)
                visit_actions(watcher, branch, within, visit);
        }
        visit(watcher, thread, action, within);
    }
}

static void classify_fifo(Watcher *watcher, const SourceThread *thread, const Action *action,
                          bool order_matters) {
    const Channel *channel = channel_used(action->value);
    if (!channel || channel->kind != CHANNEL_FIFO) return;
    FifoOrder order = thread->routine->kind == ROUTINE_BACKGROUND ? FIFO_AS_FABRIC
                      : action->shares_end                        ? FIFO_BY_SIGNAL
                      : order_matters                             ? FIFO_BY_ELEMENT
                                                                  : FIFO_UNWATCHED;
    watcher->fifos[channel->fifo.number] = MAX(watcher->fifos[channel->fifo.number], order);
    watcher->contested_fifos[channel->fifo.number] |= action->shares_end;
}

// Events

typedef struct EventEmitter {
    Builder builder;
    int number;
} EventEmitter;

static Value *emit_event(EventEmitter *emitter, WatchKind kind, int b, int c) {
    Builder *builder = &emitter->builder;
    Value *watch =
        ir_emit(builder, IR_WATCH, WIDTH_NONE, ir_word(builder, b), ir_word(builder, c), NULL);
    watch->event = watch_event(kind, emitter->number);
    return watch;
}

static void emit_signal(EventEmitter *emitter, bool releases, int signal) {
    emit_event(emitter, releases ? WATCH_RELEASE : WATCH_ACQUIRE, signal, 0)->stepwise =
        signal != SIGNAL_FABRIC;
}

static void watch_memory(EventEmitter *emitter, const Action *action) {
    Footprint footprint = ir_footprint(action->value);
    Value *watch =
        emit_event(emitter, action->writes ? WATCH_WRITE : WATCH_READ, 0, footprint.words);
    watch->memory = footprint.memory;
    watch->args[0] = footprint.index;
    watch->stepwise = action->surely_shares;
}

static void watch_cursor(EventEmitter *emitter, const Action *action) {
    const Value *value = action->value;
    bool takes = value->op == IR_TAKE, walks = takes || value->op == IR_PUT;
    WatchKind kind = !walks || action->polled ? WATCH_USE : takes ? WATCH_READ : WATCH_WRITE;
    emit_event(emitter, kind, 0, walks ? (takes ? value : ir_data(value))->width : 0)->cursor =
        value->channel;
}

static void watch_fifo(Watcher *watcher, EventEmitter *emitter, int fifo, bool pushes) {
    FifoOrder order = watcher->fifos[fifo];
    if (order == FIFO_UNWATCHED) return;
    if (order == FIFO_BY_ELEMENT) {
        emit_event(emitter, pushes ? WATCH_PUSH : WATCH_POP, fifo, 0)->stepwise = true;
        return;
    }
    // Either a token or the room for one may be the lock.
    bool both_ways = watcher->contested_fifos[fifo];
    int signal = order == FIFO_AS_FABRIC ? SIGNAL_FABRIC : SIGNAL_FIFOS + fifo;
    if (pushes || both_ways) emit_signal(emitter, true, signal);
    if (!pushes || both_ways) emit_signal(emitter, false, signal);
}

static void watch_channel(Watcher *watcher, EventEmitter *emitter, const Action *action,
                          bool order_matters) {
    const Value *value = action->value;
    const Channel *channel = value->channel;
    bool sends = value->op != IR_TAKE;
    if (channel->kind == CHANNEL_FIFO) {
        watch_fifo(watcher, emitter, channel->fifo.number, sends);
        return;
    }
    if (channel->kind == CHANNEL_SOCKET && action->shares_end)
        emit_event(emitter, WATCH_USE,
                   sends ? RESOURCE_OUTPUTS + channel->socket.output_queue
                         : RESOURCE_INPUTS + channel->socket.input_queue,
                   0);
    else if (action->shares_end || (action->shares_words && !value->memory.storage))
        watch_cursor(emitter, action);
    if (order_matters && (ir_transfers(value) || value->op == IR_FLIP))
        emit_signal(emitter, sends, SIGNAL_FABRIC);
}

static bool can_finish(const Routine *routine) {
    EACH_BLOCK (block, routine)
        if (block->last->op == IR_RETURN) return true;
    return false;
}

static void watch_finish(const Watcher *watcher, Routine *routine, WatchKind kind) {
    EACH_BLOCK (block, routine) {
        if (block->last->op != IR_RETURN) continue;
        EventEmitter emitter = {ir_before(watcher->module, routine, block->last),
                                watcher->numbers[routine->id]};
        emit_event(&emitter, kind, SIGNAL_FABRIC, 0);
    }
}

// A branch's last wait is settled at the join, so that it can be a microthread; but the join never
// comes if another branch is endless.
static void watch_parallel(const Watcher *watcher, const Action *action, int parent) {
    Module *module = watcher->module;
    Value *join = action->value;
    EventEmitter before = {.builder = ir_before(module, action->routine, first_branch(join))};
    EventEmitter after = {
        .builder = {module, action->routine, join->block, join->next, join->site}};
    bool joins = true;
    EACH (SourceThread, branch, action->branches) joins &= can_finish(branch->routine);
    EACH (SourceThread, branch, action->branches) {
        before.number = after.number = watcher->numbers[branch->routine->id];
        emit_event(&before, WATCH_FORK, parent, 0);
        emit_event(&after, WATCH_JOIN, parent, 0);
        if (!joins && branch->may_race) watch_finish(watcher, branch->routine, WATCH_SETTLE);
    }
}

static void watch_action(Watcher *watcher, const SourceThread *thread, const Action *action,
                         bool order_matters) {
    Value *value = action->value;
    int number = watcher->numbers[thread->routine->id];
    EventEmitter emitter = {ir_before(watcher->module, action->routine, value), number};
    if (action->shares_words && value->memory.storage) watch_memory(&emitter, action);
    if (channel_used(value)) watch_channel(watcher, &emitter, action, order_matters);
    if (!order_matters) return;
    if (action->polled) emit_signal(&emitter, action->writes, SIGNAL_POLLED);
    // A new route may let wavelets through.
    if (ir_may_write_register(value, touches_routing)) emit_signal(&emitter, true, SIGNAL_FABRIC);
    if (action->branches) watch_parallel(watcher, action, number);
    if (value->op != IR_SPAWN) return;
    emitter.number = watcher->numbers[value->routine->id];
    emit_event(&emitter, WATCH_DETACH, number, 0);
}

// A wavelet starts the teardown block, which is over before any other task has its turn.
static void watch_start_and_finish(const Watcher *watcher, Routine *root) {
    bool tears_down = root->kind == ROUTINE_TEARDOWN;
    EventEmitter emitter = {ir_before(watcher->module, root, ir_entry(root)->first),
                            watcher->numbers[root->id]};
    if (tears_down) emit_signal(&emitter, false, SIGNAL_FABRIC);
    watch_finish(watcher, root, tears_down ? WATCH_RELEASE : WATCH_SETTLE);
}

bool check_races(Module *module) {
    if (!module->options->check || module->options->omitted & OMIT_RACES || !has_threads(module))
        return true;
    GPtrArray *roots = find_possible_races(module);
    const SourceThread *first = roots->pdata[0];
    bool roots_may_race = false;
    EACH (SourceThread, root, roots) roots_may_race |= root != first && root->may_race;
    if (!roots_may_race && !first->may_race) return true;

    g_autofree int *numbers = g_new0(int, module->routines->len);
    Watcher watcher = {.module = module, .numbers = numbers};
    int count = 0;
    EACH (SourceThread, root, roots) count = number_threads(&watcher, root, count);
    if (count > MAX_WATCHED_THREADS)
        return diag_error(module->diagnostics, NO_SPAN, "more than %d threads run at once",
                          MAX_WATCHED_THREADS);
    EACH (SourceThread, root, roots)
        visit_actions(&watcher, root, roots_may_race || root != first, classify_fifo);
    EACH (SourceThread, root, roots) {
        visit_actions(&watcher, root, roots_may_race || root != first, watch_action);
        watch_start_and_finish(&watcher, root->routine);
    }
    EACH (Routine, routine, module->routines) cfg_analyse(module, routine);
    return true;
}

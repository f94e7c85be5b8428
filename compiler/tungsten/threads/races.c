// Has the code tell the simulator of each access that may race, and of all that could put such
// accesses in order: see lib/machine/watch.h. A kernel in which nothing may race gains no
// instruction.
#include "compiler/tungsten/ir/build.h"
#include "compiler/tungsten/ir/cfg.h"
#include "compiler/tungsten/ir/effects.h"
#include "compiler/tungsten/threads/rivals.h"
#include "compiler/tungsten/threads/summary.h"
#include "compiler/tungsten/threads/threads.h"
#include "lib/machine/watch.h"

// How a FIFO orders the threads that use it. Each use may make it one of the later kinds.
typedef enum FifoOrder {
    FIFO_UNTOLD,     // no thread whose order matters uses it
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
static int number_threads(Watcher *watcher, const Strand *strand, int number) {
    watcher->numbers[strand->routine->id] = number;
    int end = number + 1;
    EACH (Deed, deed, strand->deeds) {
        int next = number + 1;
        if (deed->branches)
            EACH (Strand, branch, deed->branches) next = number_threads(watcher, branch, next);
        end = MAX(end, next);
    }
    return end;
}

// Calls `visit` for each deed. `told` says whether the order of its thread matters, or that of the
// branches which it joins.
typedef void DeedVisitor(Watcher *watcher, const Strand *strand, const Deed *deed, bool told);

static void visit_deeds(Watcher *watcher, const Strand *strand, bool told, DeedVisitor *visit) {
    EACH (Deed, deed, strand->deeds) {
        bool within = told;
        if (deed->branches) {
            EACH (Strand, branch, deed->branches) within |= branch->may_race;
            EACH (Strand, branch, deed->branches) visit_deeds(watcher, branch, within, visit);
        }
        visit(watcher, strand, deed, within);
    }
}

static void classify_fifo(Watcher *watcher, const Strand *strand, const Deed *deed, bool told) {
    const Channel *channel = channel_used(deed->value);
    if (!channel || channel->kind != CHANNEL_FIFO) return;
    FifoOrder order = strand->routine->kind == ROUTINE_BACKGROUND ? FIFO_AS_FABRIC
                      : deed->shares_end                          ? FIFO_BY_SIGNAL
                      : told                                      ? FIFO_BY_ELEMENT
                                                                  : FIFO_UNTOLD;
    watcher->fifos[channel->fifo.number] = MAX(watcher->fifos[channel->fifo.number], order);
    watcher->contested_fifos[channel->fifo.number] |= deed->shares_end;
}

// Events

typedef struct Teller {
    Builder builder;
    int thread;
} Teller;

static Value *tell(Teller *teller, WatchKind kind, int b, int c) {
    Builder *builder = &teller->builder;
    Value *watch =
        ir_emit(builder, IR_WATCH, WIDTH_NONE, ir_word(builder, b), ir_word(builder, c), NULL);
    watch->event = watch_event(kind, teller->thread);
    return watch;
}

static void tell_of_signal(Teller *teller, bool releases, int signal) {
    tell(teller, releases ? WATCH_RELEASE : WATCH_ACQUIRE, signal, 0)->stepwise =
        signal != SIGNAL_FABRIC;
}

static void tell_of_memory(Teller *teller, const Deed *deed) {
    Footprint footprint = ir_footprint(deed->value);
    Value *watch = tell(teller, deed->writes ? WATCH_WRITE : WATCH_READ, 0, footprint.words);
    watch->memory = footprint.memory;
    watch->args[0] = footprint.index;
    watch->stepwise = deed->surely_shares;
}

static void tell_of_cursor(Teller *teller, const Deed *deed) {
    const Value *value = deed->value;
    bool takes = value->op == IR_TAKE, walks = takes || value->op == IR_PUT;
    WatchKind kind = !walks || deed->polled ? WATCH_USE : takes ? WATCH_READ : WATCH_WRITE;
    tell(teller, kind, 0, walks ? (takes ? value : ir_data(value))->width : 0)->cursor =
        value->channel;
}

static void tell_of_fifo(Watcher *watcher, Teller *teller, int fifo, bool pushes) {
    FifoOrder order = watcher->fifos[fifo];
    if (order == FIFO_UNTOLD) return;
    if (order == FIFO_BY_ELEMENT) {
        tell(teller, pushes ? WATCH_PUSH : WATCH_POP, fifo, 0)->stepwise = true;
        return;
    }
    // Either a token or the room for one may be the lock.
    bool both_ways = watcher->contested_fifos[fifo];
    int signal = order == FIFO_AS_FABRIC ? SIGNAL_FABRIC : SIGNAL_FIFOS + fifo;
    if (pushes || both_ways) tell_of_signal(teller, true, signal);
    if (!pushes || both_ways) tell_of_signal(teller, false, signal);
}

static void tell_of_channel(Watcher *watcher, Teller *teller, const Deed *deed, bool told) {
    const Value *value = deed->value;
    const Channel *channel = value->channel;
    bool sends = value->op != IR_TAKE;
    if (channel->kind == CHANNEL_FIFO) {
        tell_of_fifo(watcher, teller, channel->fifo.number, sends);
        return;
    }
    if (channel->kind == CHANNEL_SOCKET && deed->shares_end)
        tell(teller, WATCH_USE,
             sends ? RESOURCE_OUTPUTS + channel->socket.output_queue
                   : RESOURCE_INPUTS + channel->socket.input_queue,
             0);
    else if (deed->shares_end || (deed->shares_words && !value->memory.storage))
        tell_of_cursor(teller, deed);
    if (told && (ir_transfers(value) || value->op == IR_FLIP))
        tell_of_signal(teller, sends, SIGNAL_FABRIC);
}

static bool can_finish(const Routine *routine) {
    EACH_BLOCK (block, routine)
        if (block->last->op == IR_RETURN) return true;
    return false;
}

static void tell_of_finish(const Watcher *watcher, Routine *routine, WatchKind kind) {
    EACH_BLOCK (block, routine) {
        if (block->last->op != IR_RETURN) continue;
        Teller teller = {ir_before(watcher->module, routine, block->last),
                         watcher->numbers[routine->id]};
        tell(&teller, kind, SIGNAL_FABRIC, 0);
    }
}

// A branch's last wait is settled at the join, so that it can be a microthread; but the join never
// comes if another branch is endless.
static void tell_of_parallel(const Watcher *watcher, const Deed *deed, int parent) {
    Module *module = watcher->module;
    Value *join = deed->value;
    Teller before = {.builder = ir_before(module, deed->routine, first_branch(join))};
    Teller after = {.builder = {module, deed->routine, join->block, join->next, join->site}};
    bool joins = true;
    EACH (Strand, branch, deed->branches) joins &= can_finish(branch->routine);
    EACH (Strand, branch, deed->branches) {
        before.thread = after.thread = watcher->numbers[branch->routine->id];
        tell(&before, WATCH_FORK, parent, 0);
        tell(&after, WATCH_JOIN, parent, 0);
        if (!joins && branch->may_race) tell_of_finish(watcher, branch->routine, WATCH_SETTLE);
    }
}

static void tell_of_deed(Watcher *watcher, const Strand *strand, const Deed *deed, bool told) {
    Value *value = deed->value;
    int thread = watcher->numbers[strand->routine->id];
    Teller teller = {ir_before(watcher->module, deed->routine, value), thread};
    if (deed->shares_words && value->memory.storage) tell_of_memory(&teller, deed);
    if (channel_used(value)) tell_of_channel(watcher, &teller, deed, told);
    if (!told) return;
    if (deed->polled) tell_of_signal(&teller, deed->writes, SIGNAL_POLLED);
    // A new route may let wavelets through.
    if (ir_may_write_register(value, touches_routing)) tell_of_signal(&teller, true, SIGNAL_FABRIC);
    if (deed->branches) tell_of_parallel(watcher, deed, thread);
    if (value->op != IR_SPAWN) return;
    teller.thread = watcher->numbers[value->routine->id];
    tell(&teller, WATCH_DETACH, thread, 0);
}

// A wavelet starts the teardown block, which is over before any other task has its turn.
static void tell_of_ends(const Watcher *watcher, Routine *root) {
    bool tears_down = root->kind == ROUTINE_TEARDOWN;
    Teller teller = {ir_before(watcher->module, root, ir_entry(root)->first),
                     watcher->numbers[root->id]};
    if (tears_down) tell_of_signal(&teller, false, SIGNAL_FABRIC);
    tell_of_finish(watcher, root, tears_down ? WATCH_RELEASE : WATCH_SETTLE);
}

bool check_races(Module *module) {
    if (!module->options->check || module->options->omitted & OMIT_RACES || !has_threads(module))
        return true;
    GPtrArray *roots = find_rivalries(module);
    const Strand *first = roots->pdata[0];
    bool roots_may_race = false;
    EACH (Strand, root, roots) roots_may_race |= root != first && root->may_race;
    if (!roots_may_race && !first->may_race) return true;

    g_autofree int *numbers = g_new0(int, module->routines->len);
    Watcher watcher = {.module = module, .numbers = numbers};
    int count = 0;
    EACH (Strand, root, roots) count = number_threads(&watcher, root, count);
    if (count > MAX_WATCHED_THREADS)
        return diag_error(module->diagnostics, NO_SPAN, "more than %d threads run at once",
                          MAX_WATCHED_THREADS);
    EACH (Strand, root, roots)
        visit_deeds(&watcher, root, roots_may_race || root != first, classify_fifo);
    EACH (Strand, root, roots) {
        visit_deeds(&watcher, root, roots_may_race || root != first, tell_of_deed);
        tell_of_ends(&watcher, root->routine);
    }
    EACH (Routine, routine, module->routines) cfg_analyse(module, routine);
    return true;
}

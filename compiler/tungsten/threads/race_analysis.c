// Proves that most accesses cannot race, so that they need no check. Each thread is compared with
// those that may run at the same time. Their summaries tell which storages they use. Where
// subscripts are affine and bounded, counts for each word tell more, as of a tile's border and its
// inside.
#include "compiler/tungsten/threads/race_analysis.h"

#include "compiler/tungsten/ir/fold.h"
#include "compiler/tungsten/ir/loops.h"
#include "compiler/tungsten/opt/bounds.h"
#include "compiler/tungsten/threads/summary.h"

enum { MOST_AXES = 8, MOST_DEPTH = 8, NEAREST_CHECKS = 64 };

// The words `first + sum of k * step`, for each k below its axis's count.
typedef struct WordLattice {
    int64_t first;
    int rank;
    struct LatticeAxis {
        int64_t step, count;
    } axes[MOST_AXES];
    bool counted; // each axis is a loop's index, or the words of an element
} WordLattice;

typedef struct RaceAnalysis {
    Module *module;
    const RoutineSummary *summaries;
    bool *seen; // by routine id
    StorageSet *polled;
    GPtrArray *polling; // the routines that polling loops call or start

    // The concurrent threads. Each pair is for reads, then writes.
    ThreadSet concurrent;
    StorageSet *inexact[2]; // of their actions that have no lattice
    int **counts[2];        // of the others, by storage id and word

    bool polls_moved; // some loop polls through an array that `.base` has moved
} RaceAnalysis;

// Lattices

// The run goes no further unless the checks that stand around an access hold.
static Bounds checked_bounds(const Value *atom, const Value *access) {
    Conditions conditions = conditions_at(access->block);
    Bounds bounds = bounds_of(atom, &conditions);
    const Value *near = access;
    for (int i = 0; near && i < NEAREST_CHECKS; i++, near = near->previous) {
        int offset = 0;
        if (!ir_checks_subscript(near) || ir_strip_offset(ir_arg(near, 0), &offset) != atom)
            continue;
        offset = (int16_t)offset;
        if (ABS(offset) > INT16_MAX - near->words) continue; // the sum may have wrapped
        bounds = (Bounds){MAX(bounds.least, -offset), MIN(bounds.most, near->words - 1 - offset)};
    }
    return bounds;
}

// Adds `times * value`. False if that takes too many axes.
static bool add_term(WordLattice *lattice, const Value *access, const Value *value, int64_t times,
                     int depth) {
    times = (int16_t)times;
    const Value *a = depth && ir_computes(value) ? ir_arg(value, 0) : NULL;
    const Value *b = a && value->count > 1 ? ir_arg(value, 1) : NULL;
    if (b && (value->op == OP_ADD16 || value->op == OP_SUB16))
        return add_term(lattice, access, a, times, depth - 1) &&
               add_term(lattice, access, b, value->op == OP_ADD16 ? times : -times, depth - 1);
    if (b && value->op == OP_IMUL16 && ir_is_constant(b))
        return add_term(lattice, access, a, times * b->bits, depth - 1);
    if (b && value->op == OP_SLL16 && ir_is_constant(b) && b->bits < 16)
        return add_term(lattice, access, a, times * (1 << b->bits), depth - 1);
    if (a && value->op == OP_NEG16) return add_term(lattice, access, a, -times, depth - 1);

    Bounds bounds = checked_bounds(value, access);
    lattice->first += times * (times < 0 ? bounds.most : bounds.least);
    if (bounds.least >= bounds.most || !times) return true;
    if (lattice->rank == MOST_AXES) return false;
    lattice->axes[lattice->rank++] =
        (struct LatticeAxis){ABS(times), bounds.most - bounds.least + 1};
    lattice->counted &= value->op == IR_PHI && cfg_is_header(value->block);
    return true;
}

static WordLattice *find_lattice(Module *module, const Value *access) {
    Footprint footprint = ir_footprint(access);
    const Storage *storage = footprint.memory.storage;
    WordLattice lattice = {footprint.memory.offset, 1, {{1, footprint.words}}, true};
    if (storage->kind != STORAGE_PLAIN || storage->words > MEMORY_WORDS ||
        !add_term(&lattice, access, footprint.index, 1, MOST_DEPTH))
        return NULL;
    lattice.first = (int16_t)lattice.first;
    int64_t span = 1, points = 1;
    for (int i = 0; i < lattice.rank; i++) {
        span += lattice.axes[i].step * (lattice.axes[i].count - 1);
        points = MIN(points * lattice.axes[i].count, INT32_MAX);
    }
    if (lattice.first < 0 || lattice.first + span > storage->words) return NULL;
    if (points > span) lattice = (WordLattice){lattice.first, 1, {{1, span}}, lattice.counted};
    return arena_copy(module->arena, &lattice, sizeof lattice);
}

// Adds `change` to the count of each word, and returns whether any is then not zero.
static bool count_words(int *counts, const WordLattice *lattice, int rank, int change) {
    if (!rank) return *counts += change;
    const struct LatticeAxis *axis = &lattice->axes[rank - 1];
    bool any = false;
    for (int k = 0; k < axis->count; k++)
        any |= count_words(counts + k * axis->step, lattice, rank - 1, change);
    return any;
}

// Polling

static void add_polled(RaceAnalysis *analysis, const Storage *storage) {
    if (storage == analysis->module->anywhere)
        analysis->polls_moved = true;
    else
        storage_set_count(analysis->polled, storage, +1);
}

static void note_polled(Storage *storage, bool writes, void *analysis) {
    if (!writes && storage->shared) add_polled(analysis, storage);
}

// A moved array may lie anywhere, but to take everything for polled would leave no race to find.
// So it stands for what the source can aim it at.
static bool is_polled(const RaceAnalysis *analysis, const Storage *storage) {
    bool is_target = storage_is_pointee(storage) || storage_is_fixed(storage) ||
                     (storage->variable && storage->variable->base_is_read);
    return (analysis->polls_moved && is_target) || storage_set_overlaps(analysis->polled, storage);
}

// A polling loop may decide by what its branches depend on, and by whatever its calls read.
static void find_polled(RaceAnalysis *analysis, const Routine *routine, const Loop *loop) {
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) work = g_ptr_array_new();
    EACH_LOOP_BLOCK (block, routine, loop) {
        EACH_VALUE (value, block) {
            if (value->op == IR_BRANCH) g_ptr_array_add(work, value);
            if (value->op == IR_CALL || value->op == IR_SPAWN)
                g_ptr_array_add(analysis->polling, value->routine);
        }
    }
    EACH (Value, value, work) {
        visit_reached(analysis->module, value, note_polled, analysis);
        for (int i = 0; i < value->count; i++) {
            Value *arg = ir_arg(value, i);
            if (cfg_in_loop(loop, arg->block) && g_hash_table_add(seen, arg))
                g_ptr_array_add(work, arg);
        }
    }
}

static void find_all_polled(RaceAnalysis *analysis) {
    EACH (Routine, routine, analysis->module->routines)
        EACH_BLOCK (block, routine)
            EACH_VALUE (value, block)
                if (value->op == IR_YIELD && block->loop)
                    find_polled(analysis, routine, block->loop);
    g_autoptr(GPtrArray) summaries = gather_summaries(analysis->summaries, analysis->polling);
    EACH (RoutineSummary, summary, summaries) {
        g_autoptr(GList) reads = g_hash_table_get_keys(summary->reads);
        for (const GList *read = reads; read; read = read->next) add_polled(analysis, read->data);
    }
}

// The tree

const Channel *channel_used(const Value *value) {
    bool uses = value->op == IR_TAKE || value->op == IR_PUT || value->op == IR_FLIP ||
                ir_has(value, TRAIT_SETS_CURSOR);
    return uses ? value->channel : NULL;
}

// The compiler's own words, such as those of other checks, race only if the user's do.
static void note_storage(Storage *storage, bool writes, void *context) {
    Action *action = context;
    if (!storage->shared || storage->kind == STORAGE_REGISTERS || action->value->op == IR_REWIND ||
        (!storage->variable && storage->kind == STORAGE_PLAIN))
        return;
    action->storage = storage;
    action->writes = writes;
}

static SourceThread *new_source_thread(RaceAnalysis *analysis, Routine *routine);

static void add_action(RaceAnalysis *analysis, SourceThread *thread, Routine *routine,
                       Value *value) {
    Module *module = analysis->module;
    Action action = {.value = value, .routine = routine};
    visit_reached(module, value, note_storage, &action);
    action.polled = action.storage && is_polled(analysis, action.storage);
    if (action.storage && value->memory.storage) action.words = find_lattice(module, value);
    if (value->op == IR_JOIN) {
        g_autoptr(GPtrArray) branches = branches_of(value);
        action.branches = arena_list(module->arena);
        EACH (Routine, branch, branches)
            g_ptr_array_add(action.branches, new_source_thread(analysis, branch));
    }
    if (action.storage || action.branches || channel_used(value) ||
        (value->op == IR_SPAWN && is_root(value->routine)) ||
        ir_may_write_register(value, touches_routing))
        g_ptr_array_add(thread->actions, arena_copy(module->arena, &action, sizeof action));
}

static void add_actions(RaceAnalysis *analysis, SourceThread *thread, Routine *routine) {
    if (analysis->seen[routine->id]) return;
    analysis->seen[routine->id] = true;
    EACH_BLOCK (block, routine) {
        EACH_VALUE (value, block) {
            if (value->op == IR_CALL)
                add_actions(analysis, thread, value->routine);
            else if (!ir_is_inert(value) && !value->site->probe)
                add_action(analysis, thread, routine, value);
        }
    }
}

static SourceThread *new_source_thread(RaceAnalysis *analysis, Routine *routine) {
    SourceThread *thread = ARENA_NEW(analysis->module->arena, SourceThread, 1);
    *thread = (SourceThread){.routine = routine, .actions = arena_list(analysis->module->arena)};
    add_actions(analysis, thread, routine);
    return thread;
}

// Concurrent threads

static bool count_action(RaceAnalysis *analysis, const Action *action, bool writes, int change) {
    int **counts = &analysis->counts[writes][action->storage->id];
    if (!*counts) *counts = ARENA_NEW(analysis->module->arena, int, action->storage->words);
    return count_words(*counts + action->words->first, action->words, action->words->rank, change);
}

static void count_actions(RaceAnalysis *analysis, const SourceThread *thread, int change) {
    EACH (Action, action, thread->actions) {
        if (action->words)
            count_action(analysis, action, action->writes, change);
        else if (action->storage)
            storage_set_count(analysis->inexact[action->writes], action->storage, change);
        if (action->branches)
            EACH (SourceThread, branch, action->branches) count_actions(analysis, branch, change);
    }
}

static void count_concurrent(RaceAnalysis *analysis, const SourceThread *thread, int change) {
    thread_set_count(&analysis->concurrent, &analysis->summaries[thread->routine->id], change);
    count_actions(analysis, thread, change);
}

// Compares it with the concurrent threads' writes, or with their reads.
static void compare_words(RaceAnalysis *analysis, Action *action, bool writes) {
    if (!storage_set_overlaps(writes ? analysis->concurrent.writes : analysis->concurrent.reads,
                              action->storage))
        return;
    bool meets = action->words && count_action(analysis, action, writes, 0);
    action->surely_shares |= meets && action->words->counted;
    action->shares_words |=
        meets || !action->words || storage_set_overlaps(analysis->inexact[writes], action->storage);
}

static bool shares_end(const ThreadSet *concurrent, const Value *value) {
    const Channel *channel = channel_used(value);
    if (!channel) return false;
    uint32_t ends =
        ir_has(value, TRAIT_SETS_CURSOR) ? 0 : channel_ends(channel, value->op != IR_TAKE);
    for (int end = 0; end < QUEUE_ENDS; end++)
        if (ends >> end & 1 && concurrent->queue_ends[end]) return true;
    return thread_set_users(concurrent, channel);
}

static bool walk_together(RaceAnalysis *analysis, const GPtrArray *threads, guint first);

static bool walk_thread(RaceAnalysis *analysis, SourceThread *thread) {
    EACH (Action, action, thread->actions) {
        for (int writes = !action->writes; action->storage && !action->polled && writes < 2;
             writes++)
            compare_words(analysis, action, writes);
        action->shares_end = shares_end(&analysis->concurrent, action->value);
        thread->may_race |= action_may_race(action);
        if (action->branches) thread->may_race |= walk_together(analysis, action->branches, 0);
    }
    return thread->may_race;
}

// Walks those from `first` on, each with all the others as concurrent threads. Returns whether any
// of them may race.
static bool walk_together(RaceAnalysis *analysis, const GPtrArray *threads, guint first) {
    bool may_race = false;
    EACH (SourceThread, thread, threads) count_concurrent(analysis, thread, +1);
    for (guint i = first; i < threads->len; i++) {
        count_concurrent(analysis, threads->pdata[i], -1);
        may_race |= walk_thread(analysis, threads->pdata[i]);
        count_concurrent(analysis, threads->pdata[i], +1);
    }
    EACH (SourceThread, thread, threads) count_concurrent(analysis, thread, -1);
    return may_race;
}

GPtrArray *find_possible_races(Module *module) {
    Arena *arena = module->arena;
    RaceAnalysis analysis = {module,
                             summarise_routines(module),
                             ARENA_NEW(arena, bool, module->routines->len),
                             storage_set_new(module),
                             arena_list(arena),
                             thread_set_new(module),
                             {storage_set_new(module), storage_set_new(module)},
                             {ARENA_NEW(arena, int *, module->storages->len),
                              ARENA_NEW(arena, int *, module->storages->len)},
                             .polls_moved = false};
    find_all_polled(&analysis);
    GPtrArray *roots = arena_list(arena);
    EACH (Routine, routine, module->routines)
        if (is_root(routine)) g_ptr_array_add(roots, new_source_thread(&analysis, routine));
    // It takes two to race: if no other root may, then what main does before they start is safe.
    if (walk_together(&analysis, roots, 1))
        walk_together(&analysis, roots, 0);
    else
        walk_thread(&analysis, roots->pdata[0]);
    return roots;
}

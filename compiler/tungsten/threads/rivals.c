// Proves that most accesses cannot race, so that they need no check. A strand's rivals are those
// that may run meanwhile. Their summaries tell which storages they use; where subscripts are affine
// and bounded, counts for each word tell more, as of a tile's border and its inside.
#include "compiler/tungsten/threads/rivals.h"

#include "compiler/tungsten/ir/fold.h"
#include "compiler/tungsten/ir/loops.h"
#include "compiler/tungsten/opt/bounds.h"
#include "compiler/tungsten/threads/summary.h"

enum { MOST_AXES = 8, MOST_DEPTH = 8, NEAREST_CHECKS = 64 };

// The words `first + sum of k * step`, for each k below its axis's count.
typedef struct Lattice {
    int64_t first;
    int rank;
    struct Axis {
        int64_t step, count;
    } axes[MOST_AXES];
    bool counted; // each axis is a loop's index, or the words of an element
} Lattice;

typedef struct Rivalry {
    Module *module;
    const Summary *summaries;
    bool *seen; // by routine id
    Census *polled;
    GPtrArray *polling; // the routines that polling loops call or start

    // The rivals. Each pair is for reads, then writes.
    Crowd crowd;
    Census *vague[2]; // of their deeds that have no lattice
    int **counts[2];  // of the others, by storage id and word

    bool polls_moved; // some loop polls through an array that `.base` has moved
} Rivalry;

// Lattices

// The run goes no further unless the checks that stand around an access hold.
static Bounds checked_bounds(const Value *atom, const Value *access) {
    Premises premises = premises_at(access->block);
    Bounds bounds = bounds_of(atom, &premises);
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
static bool add_term(Lattice *lattice, const Value *access, const Value *value, int64_t times,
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
    lattice->axes[lattice->rank++] = (struct Axis){ABS(times), bounds.most - bounds.least + 1};
    lattice->counted &= value->op == IR_PHI && cfg_is_header(value->block);
    return true;
}

static Lattice *find_lattice(Module *module, const Value *access) {
    Footprint footprint = ir_footprint(access);
    const Storage *storage = footprint.memory.storage;
    Lattice lattice = {footprint.memory.offset, 1, {{1, footprint.words}}, true};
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
    if (points > span) lattice = (Lattice){lattice.first, 1, {{1, span}}, lattice.counted};
    return arena_copy(module->arena, &lattice, sizeof lattice);
}

// Adds `change` to the count of each word, and returns whether any is then not zero.
static bool count_words(int *counts, const Lattice *lattice, int rank, int change) {
    if (!rank) return *counts += change;
    const struct Axis *axis = &lattice->axes[rank - 1];
    bool any = false;
    for (int k = 0; k < axis->count; k++)
        any |= count_words(counts + k * axis->step, lattice, rank - 1, change);
    return any;
}

// Polling

static void add_polled(Rivalry *rivalry, const Storage *storage) {
    if (storage == rivalry->module->anywhere)
        rivalry->polls_moved = true;
    else
        census_count(rivalry->polled, storage, +1);
}

static void note_polled(Storage *storage, bool writes, void *rivalry) {
    if (!writes && storage->shared) add_polled(rivalry, storage);
}

// A moved array may lie anywhere, but to take everything for polled would leave no race to find.
// So it stands for what the source can aim it at.
static bool is_polled(const Rivalry *rivalry, const Storage *storage) {
    bool is_target = storage == rivalry->module->anywhere || storage == rivalry->module->indirect ||
                     storage_is_fixed(storage) ||
                     (storage->variable && storage->variable->base_is_read);
    return (rivalry->polls_moved && is_target) || census_overlaps(rivalry->polled, storage);
}

// A polling loop may decide by what its branches depend on, and by whatever its calls read.
static void find_polled(Rivalry *rivalry, const Routine *routine, const Loop *loop) {
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) work = g_ptr_array_new();
    EACH_LOOP_BLOCK (block, routine, loop) {
        EACH_VALUE (value, block) {
            if (value->op == IR_BRANCH) g_ptr_array_add(work, value);
            if (value->op == IR_CALL || value->op == IR_SPAWN)
                g_ptr_array_add(rivalry->polling, value->routine);
        }
    }
    EACH (Value, value, work) {
        visit_reached(rivalry->module, value, note_polled, rivalry);
        for (int i = 0; i < value->count; i++) {
            Value *arg = ir_arg(value, i);
            if (cfg_in_loop(loop, arg->block) && g_hash_table_add(seen, arg))
                g_ptr_array_add(work, arg);
        }
    }
}

static void find_all_polled(Rivalry *rivalry) {
    EACH (Routine, routine, rivalry->module->routines)
        EACH_BLOCK (block, routine)
            EACH_VALUE (value, block)
                if (value->op == IR_YIELD && block->loop)
                    find_polled(rivalry, routine, block->loop);
    g_autoptr(GPtrArray) summaries = gather_summaries(rivalry->summaries, rivalry->polling);
    EACH (Summary, summary, summaries) {
        g_autoptr(GList) reads = g_hash_table_get_keys(summary->reads);
        for (const GList *read = reads; read; read = read->next) add_polled(rivalry, read->data);
    }
}

// The tree

const Channel *channel_used(const Value *value) {
    bool uses = value->op == IR_TAKE || value->op == IR_PUT || value->op == IR_FLIP ||
                ir_has(value, TRAIT_STEERS);
    return uses ? value->channel : NULL;
}

// The compiler's own words, such as those of other checks, race only if the user's do.
static void note_storage(Storage *storage, bool writes, void *context) {
    Deed *deed = context;
    if (!storage->shared || storage->kind == STORAGE_REGISTERS || deed->value->op == IR_REWIND ||
        (!storage->variable && storage->kind == STORAGE_PLAIN))
        return;
    deed->storage = storage;
    deed->writes = writes;
}

static Strand *new_strand(Rivalry *rivalry, Routine *routine);

static void add_deed(Rivalry *rivalry, Strand *strand, Routine *routine, Value *value) {
    Module *module = rivalry->module;
    Deed deed = {.value = value, .routine = routine};
    visit_reached(module, value, note_storage, &deed);
    deed.polled = deed.storage && is_polled(rivalry, deed.storage);
    if (deed.storage && value->memory.storage) deed.words = find_lattice(module, value);
    if (value->op == IR_JOIN) {
        g_autoptr(GPtrArray) branches = branches_of(value);
        deed.branches = arena_list(module->arena);
        EACH (Routine, branch, branches)
            g_ptr_array_add(deed.branches, new_strand(rivalry, branch));
    }
    if (deed.storage || deed.branches || channel_used(value) ||
        (value->op == IR_SPAWN && is_root(value->routine)) ||
        ir_may_write_register(value, touches_routing))
        g_ptr_array_add(strand->deeds, arena_copy(module->arena, &deed, sizeof deed));
}

static void add_deeds(Rivalry *rivalry, Strand *strand, Routine *routine) {
    if (rivalry->seen[routine->id]) return;
    rivalry->seen[routine->id] = true;
    EACH_BLOCK (block, routine) {
        EACH_VALUE (value, block) {
            if (value->op == IR_CALL)
                add_deeds(rivalry, strand, value->routine);
            else if (!ir_is_inert(value) && !value->site->probe)
                add_deed(rivalry, strand, routine, value);
        }
    }
}

static Strand *new_strand(Rivalry *rivalry, Routine *routine) {
    Strand *strand = ARENA_NEW(rivalry->module->arena, Strand, 1);
    *strand = (Strand){.routine = routine, .deeds = arena_list(rivalry->module->arena)};
    add_deeds(rivalry, strand, routine);
    return strand;
}

// Rivals

static bool count_deed(Rivalry *rivalry, const Deed *deed, bool writes, int change) {
    int **counts = &rivalry->counts[writes][deed->storage->id];
    if (!*counts) *counts = ARENA_NEW(rivalry->module->arena, int, deed->storage->words);
    return count_words(*counts + deed->words->first, deed->words, deed->words->rank, change);
}

static void count_deeds(Rivalry *rivalry, const Strand *strand, int change) {
    EACH (Deed, deed, strand->deeds) {
        if (deed->words)
            count_deed(rivalry, deed, deed->writes, change);
        else if (deed->storage)
            census_count(rivalry->vague[deed->writes], deed->storage, change);
        if (deed->branches)
            EACH (Strand, branch, deed->branches) count_deeds(rivalry, branch, change);
    }
}

static void count_rival(Rivalry *rivalry, const Strand *strand, int change) {
    crowd_count(&rivalry->crowd, &rivalry->summaries[strand->routine->id], change);
    count_deeds(rivalry, strand, change);
}

// Compares it with the rivals' writes, or with their reads.
static void compare_words(Rivalry *rivalry, Deed *deed, bool writes) {
    if (!census_overlaps(writes ? rivalry->crowd.writes : rivalry->crowd.reads, deed->storage))
        return;
    bool meets = deed->words && count_deed(rivalry, deed, writes, 0);
    deed->surely_shares |= meets && deed->words->counted;
    deed->shares_words |=
        meets || !deed->words || census_overlaps(rivalry->vague[writes], deed->storage);
}

static bool shares_end(const Crowd *crowd, const Value *value) {
    const Channel *channel = channel_used(value);
    if (!channel) return false;
    uint32_t ends = ir_has(value, TRAIT_STEERS) ? 0 : channel_ends(channel, value->op != IR_TAKE);
    for (int end = 0; end < QUEUE_ENDS; end++)
        if (ends >> end & 1 && crowd->queue_ends[end]) return true;
    return crowd_users(crowd, channel);
}

static bool walk_together(Rivalry *rivalry, const GPtrArray *strands, guint first);

static bool walk_strand(Rivalry *rivalry, Strand *strand) {
    EACH (Deed, deed, strand->deeds) {
        for (int writes = !deed->writes; deed->storage && !deed->polled && writes < 2; writes++)
            compare_words(rivalry, deed, writes);
        deed->shares_end = shares_end(&rivalry->crowd, deed->value);
        strand->may_race |= deed_may_race(deed);
        if (deed->branches) strand->may_race |= walk_together(rivalry, deed->branches, 0);
    }
    return strand->may_race;
}

// Walks those from `first` on, each with all the others as further rivals. Returns whether any of
// them may race.
static bool walk_together(Rivalry *rivalry, const GPtrArray *strands, guint first) {
    bool may_race = false;
    EACH (Strand, strand, strands) count_rival(rivalry, strand, +1);
    for (guint i = first; i < strands->len; i++) {
        count_rival(rivalry, strands->pdata[i], -1);
        may_race |= walk_strand(rivalry, strands->pdata[i]);
        count_rival(rivalry, strands->pdata[i], +1);
    }
    EACH (Strand, strand, strands) count_rival(rivalry, strand, -1);
    return may_race;
}

GPtrArray *find_rivalries(Module *module) {
    Arena *arena = module->arena;
    Rivalry rivalry = {module,
                       summarise_routines(module),
                       ARENA_NEW(arena, bool, module->routines->len),
                       census_new(module),
                       arena_list(arena),
                       crowd_new(module),
                       {census_new(module), census_new(module)},
                       {ARENA_NEW(arena, int *, module->storages->len),
                        ARENA_NEW(arena, int *, module->storages->len)},
                       .polls_moved = false};
    find_all_polled(&rivalry);
    GPtrArray *roots = arena_list(arena);
    EACH (Routine, routine, module->routines)
        if (is_root(routine)) g_ptr_array_add(roots, new_strand(&rivalry, routine));
    // It takes two to race: if no other root may, then what main does before they start is safe.
    if (walk_together(&rivalry, roots, 1))
        walk_together(&rivalry, roots, 0);
    else
        walk_strand(&rivalry, roots->pdata[0]);
    return roots;
}

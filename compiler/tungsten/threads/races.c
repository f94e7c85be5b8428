// Compiles in the search for races between branches.
//
// Two small tables, keyed by address, remember recent writes and reads: by which thread, when, and
// from which line. An earlier access by another thread is in order only if it came before this one
// started, or if that thread has since signalled and this one has since listened. To signal is to
// send, or to store to a variable that some loop polls. A full table forgets, so a race may be
// missed, but none is made up.
#include "compiler/tungsten/ir/build.h"
#include "compiler/tungsten/ir/effects.h"
#include "compiler/tungsten/ir/loops.h"
#include "compiler/tungsten/threads/summary.h"
#include "compiler/tungsten/threads/threads.h"

enum { ENTRIES = 256, FRUGAL_ENTRIES = 16 };

// The words of a table's entry, and of a thread's record.
enum { ENTRY_TIME = 0, ENTRY_ADDRESS = 2, ENTRY_THREAD, ENTRY_LINE, ENTRY_WORDS = 6 };
enum { STARTED = 0, SIGNALLED = 2, LISTENED = 4, ADDRESS = 6, LINE, RECORD_WORDS };

// An instruction to watch.
typedef struct Point {
    Value *value;
    Routine *routine;
} Point;

typedef struct Watch {
    Module *module;
    int *threads;     // by routine id: the branch that it belongs to, from 1; or 0
    int thread_count; // including 0
    Census *polled;
    Census *narrow; // the storages that are reached a word at a time
    GPtrArray *points;
    GPtrArray *polling;   // the routines that polling loops call or start
    const Source *source; // of all the accesses, or NULL if they have several
    int entries;
    Storage *clock, *records, *tables[2]; // reads, writes
    Routine **checkers;                   // by thread, for a read and then for a write
} Watch;

static void note_polled_loads(Watch *watch, const Loop *loop, const Value *value,
                              GHashTable *seen) {
    g_autoptr(GPtrArray) work = g_ptr_array_new();
    g_ptr_array_add(work, (void *)value);
    EACH (Value, part, work) {
        if (part->op == IR_LOAD) census_count(watch->polled, part->memory.storage, +1);
        for (int i = 0; i < part->count; i++) {
            Value *arg = ir_arg(part, i);
            if (cfg_in_loop(loop, arg->block) && g_hash_table_add(seen, arg))
                g_ptr_array_add(work, arg);
        }
    }
}

// A polling loop may decide by what its branches depend on, and by whatever its calls read.
static void find_polled(Watch *watch, const Routine *routine, const Loop *loop) {
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    EACH_LOOP_BLOCK (block, routine, loop) {
        EACH_VALUE (value, block) {
            if (value->op == IR_BRANCH) note_polled_loads(watch, loop, value, seen);
            if (value->op == IR_CALL || value->op == IR_SPAWN)
                g_ptr_array_add(watch->polling, value->routine);
        }
    }
}

static void note_polling_routines(Watch *watch) {
    g_autoptr(GPtrArray) summaries =
        gather_summaries(summarise_routines(watch->module), watch->polling);
    EACH (Summary, summary, summaries) census_count_set(watch->polled, summary->reads, +1);
}

static bool is_shared_access(const Value *value) {
    return ir_is_access(value) && value->memory.storage->shared &&
           value->memory.storage->kind != STORAGE_REGISTERS;
}

static void find_points(Watch *watch, Routine *routine, int thread) {
    if (watch->threads[routine->id] != UNSET) return;
    watch->threads[routine->id] = thread;
    EACH_BLOCK (block, routine) {
        EACH_VALUE (value, block) {
            if (value->op == IR_YIELD) find_polled(watch, routine, block->loop);
            if (value->op == IR_CALL) find_points(watch, value->routine, thread);
            if (value->op == IR_SPAWN && !is_root(value->routine))
                find_points(watch, value->routine, watch->thread_count++);
            if (value->op != IR_JOIN &&
                !(thread && (is_shared_access(value) || ir_transfers(value))))
                continue;
            Point point = {value, routine};
            g_ptr_array_add(watch->points, arena_copy(watch->module->arena, &point, sizeof point));
        }
    }
}

static Memory record(const Watch *watch, int thread, int field) {
    return (Memory){watch->records, thread * RECORD_WORDS + field};
}

static Value *now(const Watch *watch, Builder *builder) {
    return ir_load(builder, WIDTH_32, (Memory){watch->clock, 0}, NULL);
}

static Value *tick(const Watch *watch, Builder *builder) {
    Value *time =
        ir_binary(builder, OP_ADD32, now(watch, builder), ir_constant(watch->module, WIDTH_32, 1));
    ir_store(builder, (Memory){watch->clock, 0}, NULL, time);
    return time;
}

// The line of a table's entry, if it is another thread's and is not in order; else 0.
static Value *pending_line(const Watch *watch, Builder *builder, int thread, Storage *table,
                           Value *slot) {
    Value *none = ir_word(builder, 0);
    Value *time = ir_load(builder, WIDTH_32, (Memory){table, ENTRY_TIME}, slot);
    Value *other = ir_load(builder, WIDTH_16, (Memory){table, ENTRY_THREAD}, slot);
    Value *line = ir_load(builder, WIDTH_16, (Memory){table, ENTRY_LINE}, slot);
    Value *signalled =
        ir_load(builder, WIDTH_32, record(watch, 0, SIGNALLED),
                ir_binary(builder, OP_IMUL16, other, ir_word(builder, RECORD_WORDS)));
    Value *listened = ir_load(builder, WIDTH_32, record(watch, thread, LISTENED), NULL);
    Value *started = ir_load(builder, WIDTH_32, record(watch, thread, STARTED), NULL);
    Value *horizon =
        ir_binary(builder, OP_MAXU32, started, ir_binary(builder, OP_MINU32, signalled, listened));
    line = ir_select(builder, ir_binary(builder, OP_LTU32, time, horizon), none, line);
    return ir_select(builder, ir_binary(builder, OP_EQ16, other, ir_word(builder, thread)), none,
                     line);
}

static void store_if(Builder *builder, Value *predicate, Memory memory, Value *index,
                     Value *value) {
    ir_emit(builder, IR_STORE, WIDTH_NONE, index, value, predicate)->memory = memory;
}

// Takes ADDRESS and LINE, and leaves in LINE that of a rival access, or 0. It has no branch, so no
// other task can cut in.
static Routine *new_checker(const Watch *watch, int thread, bool writes, Site *site) {
    Routine *routine = ir_routine_new(watch->module, ROUTINE_SUBROUTINE,
                                      writes ? "check_write" : "check_read", site);
    Builder *builder = &(Builder){watch->module, routine, ir_entry(routine), NULL, site};
    Value *address = ir_load(builder, WIDTH_16, record(watch, thread, ADDRESS), NULL);
    Value *slot =
        ir_binary(builder, OP_XOR16, address,
                  ir_binary(builder, OP_UDIV16, address, ir_word(builder, watch->entries)));
    slot = ir_binary(builder, OP_UMOD16, slot, ir_word(builder, watch->entries));
    slot = ir_binary(builder, OP_IMUL16, slot, ir_word(builder, ENTRY_WORDS));
    Value *none = ir_word(builder, 0), *rival = none, *pending[2];
    for (int kind = 0; kind < 2; kind++) {
        pending[kind] = pending_line(watch, builder, thread, watch->tables[kind], slot);
        if (!kind && !writes) continue;
        Value *known =
            ir_load(builder, WIDTH_16, (Memory){watch->tables[kind], ENTRY_ADDRESS}, slot);
        Value *line =
            ir_select(builder, ir_binary(builder, OP_EQ16, known, address), pending[kind], none);
        rival = ir_binary(builder, OP_MAXU16, rival, line);
    }
    Storage *table = watch->tables[writes];
    Value *vacant = ir_binary(builder, OP_EQ16, pending[writes], none);
    store_if(builder, vacant, (Memory){table, ENTRY_TIME}, slot, now(watch, builder));
    store_if(builder, vacant, (Memory){table, ENTRY_ADDRESS}, slot, address);
    store_if(builder, vacant, (Memory){table, ENTRY_THREAD}, slot, ir_word(builder, thread));
    store_if(builder, vacant, (Memory){table, ENTRY_LINE}, slot,
             ir_load(builder, WIDTH_16, record(watch, thread, LINE), NULL));
    ir_store(builder, record(watch, thread, LINE), NULL, rival);
    ir_emit_bare(builder, IR_RETURN);
    return routine;
}

// What comes before a line's number. A brace in a trap's message would stand for a value.
static void append_file(GString *message, const Source *source) {
    size_t start = message->len;
    if (source) ir_append_path(message, source);
    g_strdelimit(message->str + start, "{}", '?');
    g_string_append(message, source ? ":" : "line ");
}

static const char *race_message(const Watch *watch, const Value *access) {
    Arena *arena = watch->module->arena;
    const Storage *storage = access->memory.storage;
    bool writes = access->op == IR_STORE;
    const char *what = !storage->variable ? "the word at address {1}"
                       : storage->variable->type->kind == TYPE_SCALAR
                           ? storage->name
                           : arena_printf(arena, "word {1} of %s", storage->name);
    g_autoptr(GString) message = g_string_new("race between parallel branches: ");
    g_string_append_printf(message, "%s is %s at ", what, writes ? "written" : "read");
    append_file(message, access->site->span.source);
    g_string_append_printf(message, "%u, and %s at ", access->site->line,
                           writes ? "used" : "written");
    append_file(message, watch->source);
    return arena_strdup(arena, g_string_append(message, "{0}")->str);
}

static void watch_word(Watch *watch, Builder *builder, int thread, const Value *access, int nth) {
    bool writes = access->op == IR_STORE;
    Routine **checker = &watch->checkers[2 * thread + writes];
    if (!*checker) *checker = new_checker(watch, thread, writes, access->site);
    Value *word = ir_binary(builder, OP_ADD16, ir_arg(access, 0),
                            ir_word(builder, access->memory.offset + nth));
    Value *start = ir_address(watch->module, (Memory){access->memory.storage, 0});
    ir_store(builder, record(watch, thread, ADDRESS), NULL,
             ir_binary(builder, OP_ADD16, start, word));
    ir_store(builder, record(watch, thread, LINE), NULL,
             ir_word(builder, MIN(access->site->line, UINT16_MAX)));
    ir_emit_bare(builder, IR_CALL)->routine = *checker;
    Value *rival = ir_load(builder, WIDTH_16, record(watch, thread, LINE), NULL);
    Value *line = ir_unary(builder, OP_ZXTD16, rival);
    word = ir_unary(builder, OP_ZXTD16, word);
    Value *trap = ir_emit(builder, IR_TRAP, WIDTH_NONE, line, word,
                          ir_binary(builder, OP_LTU16, ir_word(builder, 0), rival));
    trap->message = race_message(watch, access);
}

static void watch_parallel(const Watch *watch, Routine *routine, Value *join) {
    int parent = watch->threads[routine->id];
    Value *first = first_branch(join);
    Builder before = ir_before(watch->module, routine, first);
    Builder after = {watch->module, routine, join->block, join->next, join->site};
    Value *start = tick(watch, &before), *end = tick(watch, &after);
    ir_store(&before, record(watch, parent, SIGNALLED), NULL, start);
    ir_store(&after, record(watch, parent, STARTED), NULL, end);
    for (const Value *spawn = first; spawn != join; spawn = spawn->next) {
        ir_store(&before, record(watch, watch->threads[spawn->routine->id], STARTED), NULL, start);
        ir_store(&after, record(watch, watch->threads[spawn->routine->id], SIGNALLED), NULL, end);
    }
}

// The compiler's own words, such as those of other checks, race only if the user's do.
static bool is_checked(const Watch *watch, const Value *point) {
    if (!is_shared_access(point)) return false;
    const Storage *storage = point->memory.storage;
    return !census_overlaps(watch->polled, storage) &&
           (storage->variable || storage->kind != STORAGE_PLAIN);
}

static void watch_point(Watch *watch, Routine *routine, Value *point) {
    int thread = watch->threads[routine->id];
    Builder builder = ir_before(watch->module, routine, point);
    if (point->op == IR_JOIN) {
        watch_parallel(watch, routine, point);
    } else if (is_checked(watch, point)) {
        // The first word stands for all, unless an overlay or a union reaches the others alone.
        int words =
            census_overlaps(watch->narrow, point->memory.storage) ? ir_footprint(point).words : 1;
        for (int nth = 0; nth < words; nth++) watch_word(watch, &builder, thread, point, nth);
    } else if (point->memory.storage && !census_overlaps(watch->polled, point->memory.storage)) {
        return;
    } else if (point->op == IR_PUT || point->op == IR_STORE) {
        ir_store(&builder, record(watch, thread, SIGNALLED), NULL, tick(watch, &builder));
    } else {
        builder.before = point->next;
        ir_store(&builder, record(watch, thread, LISTENED), NULL, now(watch, &builder));
    }
}

static Storage *shared_words(Module *module, const char *name, uint32_t words) {
    Storage *storage = ir_storage_new(module, name, words, NULL);
    storage->shared = true;
    return storage;
}

// False if there is nothing to check.
static bool make_tables(Watch *watch) {
    Module *module = watch->module;
    int most = module->frugal ? FRUGAL_ENTRIES : ENTRIES;
    EACH (Point, each, watch->points) {
        const Value *point = each->value;
        if (!is_checked(watch, point)) continue;
        if (ir_footprint(point).words == 1) census_count(watch->narrow, point->memory.storage, +1);
        const Source *source = point->site->span.source;
        watch->source = !watch->entries || watch->source == source ? source : NULL;
        uint32_t words = point->memory.storage->words;
        watch->entries =
            MAX(watch->entries, words && words < FRUGAL_ENTRIES ? 4 * FRUGAL_ENTRIES : most);
    }
    if (!watch->entries) return false;
    watch->entries = MIN(watch->entries, most);
    watch->clock = shared_words(module, "__clock", WIDTH_32);
    watch->records = shared_words(module, "__threads", watch->thread_count * RECORD_WORDS);
    watch->tables[0] = shared_words(module, "__reads", watch->entries * ENTRY_WORDS);
    watch->tables[1] = shared_words(module, "__writes", watch->entries * ENTRY_WORDS);
    watch->checkers = ARENA_NEW(module->arena, Routine *, 2 * watch->thread_count);
    return true;
}

void check_races(Module *module) {
    if (!module->options->check || !has_threads(module)) return;
    g_autofree int *threads = g_new(int, module->routines->len);
    Watch watch = {module,
                   threads,
                   1,
                   census_new(module),
                   census_new(module),
                   .points = arena_list(module->arena),
                   .polling = arena_list(module->arena)};
    EACH (Routine, routine, module->routines) threads[routine->id] = UNSET;
    EACH (Routine, routine, module->routines)
        if (is_root(routine)) find_points(&watch, routine, 0);
    note_polling_routines(&watch);
    if (!make_tables(&watch)) return;
    EACH (Point, point, watch.points) watch_point(&watch, point->routine, point->value);
    EACH (Routine, routine, module->routines) cfg_analyse(module, routine);
}

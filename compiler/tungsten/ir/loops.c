#include "compiler/tungsten/ir/loops.h"

#include "compiler/tungsten/ir/effects.h"

#include <string.h>

// The test at the bottom is a statement of its own, within the loop's.
Site *loop_site(const Loop *loop) {
    Block *const *from = loop->header->predecessors;
    while (!cfg_in_loop(loop, *from)) from++;
    Site *site = (*from)->last->site, *test = site->statement ? site->statement : site;
    Site *outer = test->outer;
    bool is_own =
        outer && outer->span.source == test->span.source && outer->span.start == test->span.start;
    return is_own ? outer : test;
}

int stepping_counter(const Value *branch, LoopCounter *counter) {
    if (branch->op != IR_BRANCH || !branch->counted || branch->negated) return 0;
    const Value *test = ir_arg(branch, 0);
    if (test->op != OP_LT16) return 0;
    Value *next = ir_arg(test, 0);
    if (!ir_adds_constant(next)) return 0;
    Value *index = ir_arg(next, 0);
    const Block *header = branch->block->successors[0];
    if (index->op != IR_PHI || index->block != header || index->count != 2) return 0;
    int back = cfg_predecessor_index(header, branch->block);
    *counter = (LoopCounter){index, ir_arg(index, !back), ir_arg(test, 1)};
    return ir_arg(index, back) == next ? (int)ir_arg(next, 1)->bits : 0;
}

// To walk each loop of a nest takes its size times its depth, so only the inner ones are looked at.
static bool is_too_deep(const Loop *loop) { return loop->height >= MOST_OPTIMISED_LEVELS; }

Block *loop_preheader(const Loop *loop) {
    Block *found = NULL;
    for (int i = 0; i < loop->header->predecessor_count; i++) {
        Block *from = loop->header->predecessors[i];
        if (cfg_in_loop(loop, from)) continue;
        if (found || from->successors[1]) return NULL;
        found = from;
    }
    return found;
}

bool loop_is_simple(const Routine *routine, const Loop *loop) {
    if (is_too_deep(loop) || !loop->latch || !loop_preheader(loop)) return false;
    EACH_LOOP_BLOCK (block, routine, loop)
        for (int i = 0; block != loop->latch && i < ir_successor_count(block); i++)
            if (!cfg_in_loop(loop, block->successors[i])) return false;
    return true;
}

Value *loop_phi(Builder *builder, const Loop *loop, Value *first) {
    Value *phi = ir_phi(builder, loop->header, first->width);
    phi->args[0] = phi->args[1] = first;
    return phi;
}

void set_next_value(const Loop *loop, Value *phi, Value *next) {
    phi->args[cfg_predecessor_index(loop->header, loop->latch)] = next;
}

Builder before_loop(Module *module, Routine *routine, const Loop *loop) {
    Builder builder = ir_before(module, routine, loop_preheader(loop)->last);
    builder.site = loop_site(loop);
    return builder;
}

bool loop_may_hold(const Routine *routine, const Loop *loop, bool (*test)(const Value *value)) {
    if (is_too_deep(loop)) return true;
    EACH_LOOP_BLOCK (block, routine, loop)
        EACH_VALUE (value, block)
            if (test(value)) return true;
    return false;
}

bool loop_allows_motion(const Routine *routine, const Loop *loop) {
    return loop_preheader(loop) && !loop_may_hold(routine, loop, ir_is_barrier);
}

// The loop is walked backwards as if it were straight code.
typedef struct Pressure {
    GHashTable *live;
    int words;
} Pressure;

static int register_words(const Value *value) {
    return value->block && value->width != WIDTH_PREDICATE ? value->width : 0;
}

static void make_live(Pressure *pressure, Value *value) {
    if (value->width == WIDTH_PREDICATE)
        for (int i = 0; i < value->count; i++) make_live(pressure, ir_arg(value, i));
    else if (register_words(value) && g_hash_table_add(pressure->live, value))
        pressure->words += register_words(value);
}

// What comes from outside, and what goes on to the next round.
static void make_live_at_end(Pressure *pressure, const Routine *routine, const Loop *loop) {
    EACH_LOOP_BLOCK (block, routine, loop) {
        EACH_VALUE (value, block) {
            bool carries = value->op == IR_PHI && block == loop->header;
            for (int i = 0; i < value->count; i++)
                if (carries ? cfg_in_loop(loop, block->predecessors[i])
                            : is_invariant(loop, ir_arg(value, i)))
                    make_live(pressure, ir_arg(value, i));
        }
    }
}

int spare_registers(const Routine *routine, const Loop *loop) {
    g_autoptr(GHashTable) live = g_hash_table_new(NULL, NULL);
    Pressure pressure = {live, 0};
    make_live_at_end(&pressure, routine, loop);
    int most = pressure.words;
    for (int id = loop->first + loop->count - 1; id >= loop->first; id--) {
        const Block *block = routine->blocks->pdata[id];
        for (Value *value = block->last; value; value = value->previous) {
            if (g_hash_table_remove(live, value)) pressure.words -= register_words(value);
            if (value->op == IR_PHI && cfg_is_header(block)) continue;
            for (int i = 0; i < value->count; i++) make_live(&pressure, ir_arg(value, i));
            most = MAX(most, pressure.words);
        }
    }
    return REGISTER_COUNT - most;
}

void remark_on_loop(Module *module, const Loop *loop, const char *format, ...) {
    if (!module->options->remarks) return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    Site *site = loop_site(loop);
    if (!site->remark)
        ir_remark(module, site, "%s", text);
    else if (!strstr(site->remark, text))
        ir_remark(module, site, "%s; %s", site->remark, text);
}

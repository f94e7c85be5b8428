// Tries each loop as the outermost of a nest, from the outside in.
#include "compiler/tungsten/vector/vectorise.h"

#include "compiler/tungsten/ir/size.h"
#include "compiler/tungsten/opt/passes.h"
#include "compiler/tungsten/vector/nest.h"

#include <string.h>

bool reject(VectorNest *nest, const char *format, ...) {
    if (!nest->module->options->remarks) return false;
    va_list arguments;
    va_start(arguments, format);
    nest->obstacle = arena_own(nest->module->arena, g_strdup_vprintf(format, arguments), g_free);
    va_end(arguments);
    return false;
}

// A load's site spans it, and a store's spans a statement that starts with it.
const char *access_text(VectorNest *nest, const AccessPattern *pattern) {
    if (!pattern->access || !nest->module->options->remarks) return pattern->storage->name;
    enum { LONGEST_QUOTE = 200 };
    Span span = pattern->access->site->span;
    const char *text = span.source->text + span.start;
    size_t length = 0;
    for (int depth = 0; length < span.end - span.start; length++) {
        if (length == LONGEST_QUOTE) return pattern->storage->name;
        if (text[length] == '\n' ||
            (!depth && (strchr(" \t<=+", text[length]) || g_str_has_prefix(text + length, "←"))))
            break;
        depth += (text[length] == '[') - (text[length] == ']');
    }
    return memchr(text, '[', length) ? arena_strndup(nest->module->arena, text, length)
                                     : pattern->storage->name;
}

static void remark_on_success(VectorNest *nest) {
    Module *module = nest->module;
    for (int level = 0; level + 1 < nest->depth; level++)
        ir_remark(module, loop_site(nest->levels[level].loop),
                  "this loop is part of its nest's vectors");
    const char *how =
        nest->strip > 0 ? arena_printf(module->arena, ", %d rounds at a time", nest->strip) : "";
    Site *site = loop_site(outermost(nest));
    site->is_vector = true;
    int count = 0;
    for (int i = 0; i < nest->step_count; i++) count += !nest->steps[i].is_redundant;
    if (!count)
        ir_remark(module, site, "this loop is dropped, as nothing needs its results");
    else if (count == 1)
        ir_remark(module, site, "this loop is one vector instruction%s", how);
    else
        ir_remark(module, site, "this loop is %d vector instructions%s", count, how);
}

static void vectorise_routine(Module *module, Routine *routine, int *spare_words) {
    if (!routine->loops->len) return;
    g_autofree uint32_t *uses = ir_count_uses(routine);
    g_autofree ValueFacts *facts = g_new(ValueFacts, routine->value_count);
    g_autofree bool *taken = g_new0(bool, routine->blocks->len); // by a loop's first block
    g_autoptr(GPtrArray) buffers = g_ptr_array_new();
    g_autofree VectorNest *nest = g_new(VectorNest, 1);
    bool changed = false;
    for (int i = (int)routine->loops->len - 1; i >= 0; i--) {
        Loop *loop = routine->loops->pdata[i];
        if (taken[loop->first]) continue;
        *nest = (VectorNest){
            module, routine, uses, facts, .buffers = buffers, .spare_words = spare_words};
        if (!analyse_nest(nest, loop) || !plan_steps(nest) || !is_profitable(nest) ||
            !plan_buffers(nest)) {
            ir_remark(module, loop_site(loop), "not a vector instruction: %s", nest->obstacle);
            continue;
        }
        if (module->options->remarks) remark_on_success(nest);
        rewrite_nest(nest);
        for (int level = 0; level < nest->depth; level++)
            taken[nest->levels[level].loop->first] = true;
        changed = true;
    }
    if (changed) analyse_and_simplify(module, routine);
}

void vectorise_loops(Module *module) {
    int spare_words = words_to_spend(module);
    EACH (Routine, routine, module->routines) vectorise_routine(module, routine, &spare_words);
}

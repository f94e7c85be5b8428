// What a name means in a frame. Where a value may be stale or overwritten, it is refused.
#include "assembler/assembler.h"
#include "runtime/debugger/state.h"

static bool is_in_frame(const DebugVariable *variable, const Frame *frame) {
    return variable->first <= frame->instruction && frame->instruction < variable->end &&
           variable->declared->caller == frame->location->caller &&
           g_strcmp0(variable->declared->function, frame->location->function) == 0;
}

static bool hides(const DebugVariable *variable, const DebugVariable *other) {
    return !other || variable->end - variable->first <= other->end - other->first;
}

const DebugVariable *variable_in_frame(const Object *object, const Frame *frame, const char *name) {
    const DebugVariable *best = NULL, *end = object->variables + object->variable_count;
    for (const DebugVariable *at = object->variables; at < end; at++)
        if (g_str_equal(at->name, name) && is_in_frame(at, frame) && hides(at, best)) best = at;
    return best;
}

GList *variables_in_frame(const Object *object, const Frame *frame) {
    g_autoptr(GHashTable) best = g_hash_table_new(g_str_hash, g_str_equal);
    for (DebugVariable *at = object->variables; at < object->variables + object->variable_count;
         at++)
        if (is_in_frame(at, frame) && hides(at, g_hash_table_lookup(best, at->name)))
            g_hash_table_insert(best, (char *)at->name, at);
    return g_hash_table_get_values(best);
}

// The compiler answers for registers only where a statement starts or a thread can stop by itself.
static bool is_settled(const Object *object, uint32_t index) {
    const Instruction *instruction = &object->code[index];
    return object->statements[index] || !has_statement_marks(object) ||
           instruction_is_vector(instruction) || !opcode_info[instruction->opcode].computes;
}

static uint16_t read_word(Debugger *debugger, const Focus *focus, Operand place) {
    Datum word = {{.scalar = SCALAR_U16}, .place = place};
    g_autofree uint16_t *words = read_datum(debugger, &focus->place, &word);
    return words ? *words : UINT16_MAX; // an address that is out of reach in its turn
}

const char *locate_variable(Debugger *debugger, const Focus *focus, const Frame *frame,
                            const DebugVariable *variable, Datum *datum) {
    Operand place = variable->place;
    if (place.kind == OPERAND_NONE) return "its value is not kept at this point";
    if (place.kind == OPERAND_STACK) {
        if (!frame || frame->sp == NO_SP) return "its task has moved on";
        place = (Operand){OPERAND_MEMORY, 0, (uint16_t)(frame->sp + place.value)};
    } else if (place.kind != OPERAND_MEMORY && place.kind != OPERAND_IMMEDIATE) {
        if (!frame || !frame->has_registers) return "its register may have been used again";
        if (!is_settled(object_at(debugger, &focus->place), frame->instruction))
            return "the thread is in the middle of a statement";
    }
    if (place.kind == OPERAND_INDEXED) {
        uint16_t base = read_word(debugger, focus, (Operand){OPERAND_REGISTER, place.number, 0});
        place = (Operand){OPERAND_MEMORY, 0, (uint16_t)(base + place.value)};
    }
    if (variable->indirect) place = (Operand){OPERAND_MEMORY, 0, read_word(debugger, focus, place)};
    *datum = (Datum){variable->type, place, variable};
    return NULL;
}

static const DebugVariable *global_variable(const Object *object, const char *name) {
    for (uint32_t i = 0; i < object->variable_count; i++) {
        const DebugVariable *variable = &object->variables[i];
        if (!variable->declared->function && !variable->first &&
            variable->end == object->code_count && g_str_equal(variable->name, name))
            return variable;
    }
    return NULL;
}

static bool is_variable_name(const Object *object, const char *name) {
    for (uint32_t i = 0; i < object->variable_count; i++)
        if (g_str_equal(object->variables[i].name, name)) return true;
    return false;
}

// A local symbol that is named like a variable is only its storage, and knows nothing of scopes.
static const Symbol *find_symbol(const Object *object, const char *name) {
    for (const Symbol *at = object->symbols; at < object->symbols + object->symbol_count; at++)
        if (g_str_equal(at->name, name))
            return at->local && is_variable_name(object, name) ? NULL : at;
    return NULL;
}

bool kernel_has_name(const Object *object, const char *name) {
    return is_variable_name(object, name) || find_symbol(object, name);
}

static bool hint_other_pe(Debugger *debugger, const char *name) {
    const Image *image = debugger->image;
    int kernel = 0;
    while (kernel < (int)image->kernels->len &&
           !kernel_has_name(image_kernel(image, kernel)->object, name))
        kernel++;
    for (uint32_t y = 0; y < image->layout.height; y++) {
        for (uint32_t x = 0; x < image->layout.width; x++) {
            if (layout_at(&image->layout, x, y)->kernel != kernel) continue;
            diag_hint(debugger->diagnostics, "'pe %u,%u' chooses one that has", x, y);
            return true;
        }
    }
    return false;
}

static bool report_unknown(Debugger *debugger, const Object *object, const char *name) {
    if (is_variable_name(object, name))
        return DEBUG_ERROR(debugger, "'%s' is not in scope here", name);
    Suggestion suggestion = {.wanted = name};
    for (uint32_t i = 0; i < object->variable_count; i++)
        suggestion_offer(&suggestion, object->variables[i].name);
    for (uint32_t i = 0; i < object->symbol_count; i++)
        suggestion_offer(&suggestion, object->symbols[i].name);
    DEBUG_ERROR(debugger, "this PE has nothing named '%s'", name);
    if (hint_other_pe(debugger, name)) return false;
    diag_suggest(debugger->diagnostics, &suggestion);
    if (!suggestion.best && !has_statement_marks(object))
        diag_hint(debugger->diagnostics, "for local variables, paint with 'toolflag w debug'");
    return false;
}

static bool look_up_register(Debugger *debugger, const Focus *focus, Operand place, Datum *datum) {
    const Frame *frame = focus_frame(focus);
    if (!frame || !frame->has_registers)
        return DEBUG_ERROR(debugger, "only a task's innermost subroutine has registers");
    bool wide = place.kind == OPERAND_PAIR || place.kind == OPERAND_ACCUMULATOR;
    *datum = (Datum){{.scalar = wide ? SCALAR_S32 : SCALAR_S16}, .place = place};
    const char *flaw = variable_flaw(&(DebugVariable){.type = datum->type, .place = place});
    return !flaw || DEBUG_ERROR(debugger, "%s", flaw);
}

bool look_up(Debugger *debugger, const Focus *focus, const char *name, Datum *datum) {
    const Object *object = object_at(debugger, &focus->place);
    const Frame *frame = focus_frame(focus);
    const DebugVariable *variable = frame ? variable_in_frame(object, frame, name) : NULL;
    if (!variable) variable = global_variable(object, name);
    const Symbol *symbol = variable ? NULL : find_symbol(object, name);
    if (symbol) {
        *datum = (Datum){symbol_type(symbol), {OPERAND_MEMORY, 0, symbol->address}, NULL};
        return true;
    }
    if (!variable && frame) {
        frame = &g_array_index(focus->frames, Frame, focus->frames->len - 1);
        if (!frame->location->function) variable = variable_in_frame(object, frame, name);
    }
    Operand place = {0};
    if (!variable && yeti_register(name + (*name == '$'), &place) && place.kind != OPERAND_DSR)
        return look_up_register(debugger, focus, place, datum);
    if (!variable) return report_unknown(debugger, object, name);
    const char *reason = locate_variable(debugger, focus, frame, variable, datum);
    return !reason || DEBUG_ERROR(debugger, "'%s' is not available: %s", name, reason);
}

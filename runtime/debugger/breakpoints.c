// Breakpoints and watchpoints, which share one list and one numbering.
#include "runtime/debugger/state.h"

#include <inttypes.h>
#include <string.h>

void breakpoint_free(void *pointer) {
    Breakpoint *breakpoint = pointer;
    g_free(breakpoint->text);
    g_free(breakpoint->condition);
    marks_free(breakpoint->marks);
    g_free(breakpoint->seen);
    g_free(breakpoint);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Breakpoint, breakpoint_free)

// Cuts ` WORD rest` off the end of `text`, and returns the rest; or NULL.
static char *cut_clause(char *text, const char *word) {
    char *clause = strstr(text, word);
    if (!clause) return NULL;
    *clause = '\0';
    return g_strstrip(clause + strlen(word));
}

// Spells out a place that is given relative to the focus, so that it keeps its meaning.
static char *full_place(Debugger *debugger, const char *text) {
    if (*text && text[strspn(text, G_CSET_DIGITS)]) return g_strdup(text);
    const Location *location = current_location(debugger);
    if (*text) return g_strdup_printf("%s:%s", location->file, text);
    return g_strdup_printf("%s:%u", location->file, location->line);
}

static void append_description(Debugger *debugger, const Breakpoint *breakpoint) {
    DEBUG_PRINT(debugger, breakpoint->seen ? "Watchpoint %d on %s" : "Breakpoint %d at %s",
                breakpoint->number, breakpoint->text);
    if (breakpoint->on_one_pe)
        DEBUG_PRINT(debugger, ", PE (%u, %u)", breakpoint->owner.x, breakpoint->owner.y);
    if (breakpoint->condition) DEBUG_PRINT(debugger, ", if %s", breakpoint->condition);
}

static bool add(Debugger *debugger, Breakpoint *breakpoint) {
    breakpoint->number = ++debugger->last_number;
    g_ptr_array_add(debugger->breakpoints, breakpoint);
    append_description(debugger, breakpoint);
    DEBUG_PRINT(debugger, "\n");
    return true;
}

static bool add_breakpoint(Debugger *debugger, const char *text, bool temporary) {
    g_autoptr(Breakpoint) breakpoint = g_new0(Breakpoint, 1);
    g_autofree char *place = g_strconcat(" ", text, NULL);
    breakpoint->condition = g_strdup(cut_clause(place, " if "));
    const char *pe = cut_clause(place, " pe ");
    if (pe && !parse_pe(debugger, pe, &breakpoint->owner)) return false;
    breakpoint->on_one_pe = pe != NULL;
    breakpoint->temporary = temporary;
    breakpoint->text = full_place(debugger, g_strstrip(place));
    breakpoint->marks = resolve_place(debugger, breakpoint->text);
    return breakpoint->marks && add(debugger, g_steal_pointer(&breakpoint));
}

bool do_break(Debugger *debugger, const char *text) {
    return add_breakpoint(debugger, text, false);
}
bool do_tbreak(Debugger *debugger, const char *text) {
    return add_breakpoint(debugger, text, true);
}

static bool aim_watchpoint(Debugger *debugger, const Focus *focus, Breakpoint *watchpoint) {
    Datum *datum = &watchpoint->watched;
    if (!evaluate_datum(debugger, focus, watchpoint->text, datum)) return false;
    if (datum->variable && datum->place.kind != OPERAND_MEMORY)
        return DEBUG_ERROR(debugger, "'%s' is not in memory, so it cannot be watched",
                           watchpoint->text);
    watchpoint->owner = focus->place;
    watchpoint->words = data_type_words(&datum->type, 0);
    g_free(watchpoint->seen);
    watchpoint->seen = read_datum(debugger, &focus->place, datum);
    return watchpoint->seen || DEBUG_ERROR(debugger, "0x%x is not in memory", datum->place.value);
}

bool do_watch(Debugger *debugger, const char *text) {
    g_autoptr(Breakpoint) watchpoint = g_new0(Breakpoint, 1);
    watchpoint->text = g_strdup(text);
    watchpoint->condition = g_strdup(cut_clause(watchpoint->text, " if "));
    watchpoint->on_one_pe = true;
    return aim_watchpoint(debugger, &debugger->focus, watchpoint) &&
           add(debugger, g_steal_pointer(&watchpoint));
}

static bool renew(Debugger *debugger, Breakpoint *breakpoint) {
    breakpoint->hits = 0;
    if (breakpoint->marks) {
        marks_free(breakpoint->marks);
        breakpoint->marks = resolve_place(debugger, breakpoint->text);
        return breakpoint->marks != NULL;
    }
    ThreadPlace place;
    if (!find_pe(debugger, breakpoint->owner.x, breakpoint->owner.y, &place)) return false;
    g_auto(Focus) focus = focus_on(debugger, &place);
    return aim_watchpoint(debugger, &focus, breakpoint);
}

void renew_breakpoints(Debugger *debugger) {
    for (guint i = debugger->breakpoints->len; i--;) {
        Breakpoint *breakpoint = debugger->breakpoints->pdata[i];
        if (renew(debugger, breakpoint)) continue;
        diag_note(debugger->diagnostics, NO_SPAN, "so number %d is deleted", breakpoint->number);
        g_ptr_array_remove_index(debugger->breakpoints, i);
    }
}

bool do_delete(Debugger *debugger, const char *text) {
    GPtrArray *breakpoints = debugger->breakpoints;
    if (!*text) g_ptr_array_set_size(breakpoints, 0);
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    for (char **word = words; *word; word++) {
        uint64_t number = 0;
        if (!**word) continue;
        if (!parse_count(debugger, *word, 0, &number)) return false;
        guint i = 0;
        while (i < breakpoints->len &&
               (uint64_t)((Breakpoint *)breakpoints->pdata[i])->number != number)
            i++;
        if (i == breakpoints->len) return DEBUG_ERROR(debugger, "there is no breakpoint %s", *word);
        g_ptr_array_remove_index(breakpoints, i);
    }
    return true;
}

bool info_breakpoints(Debugger *debugger, G_GNUC_UNUSED const char *text) {
    if (!debugger->breakpoints->len) DEBUG_PRINT(debugger, "No breakpoints or watchpoints.\n");
    for (guint i = 0; i < debugger->breakpoints->len; i++) {
        const Breakpoint *breakpoint = debugger->breakpoints->pdata[i];
        append_description(debugger, breakpoint);
        DEBUG_PRINT(debugger, "; hits: %" PRIu64 "\n", breakpoint->hits);
    }
    return true;
}

// A condition that cannot be evaluated stops the run, as in gdb.
static bool is_hit(Debugger *debugger, Breakpoint *breakpoint, const ThreadPlace *place) {
    bool holds = true;
    if (breakpoint->condition) {
        g_auto(Focus) focus = focus_on(debugger, place);
        if (!evaluate_condition(debugger, &focus, breakpoint->condition, &holds)) holds = true;
    }
    breakpoint->hits += holds;
    return holds;
}

bool has_breakpoint(const Debugger *debugger, int kernel, uint32_t instruction) {
    for (guint i = 0; i < debugger->breakpoints->len; i++) {
        const Breakpoint *breakpoint = debugger->breakpoints->pdata[i];
        if (breakpoint->marks && breakpoint->marks[kernel][instruction]) return true;
    }
    return false;
}

bool check_breakpoints(Debugger *debugger, const ThreadPlace *place) {
    bool stop = false;
    for (guint i = 0; i < debugger->breakpoints->len; i++) {
        Breakpoint *breakpoint = debugger->breakpoints->pdata[i];
        if (!breakpoint->marks || !breakpoint->marks[place->kernel][place->instruction] ||
            (breakpoint->on_one_pe && !same_pe(&breakpoint->owner, place)) ||
            !is_hit(debugger, breakpoint, place))
            continue;
        DEBUG_PRINT(debugger, "Breakpoint %d, ", breakpoint->number);
        stop = true;
        if (breakpoint->temporary) g_ptr_array_remove_index(debugger->breakpoints, i--);
    }
    return stop;
}

// A local variable's words may hold something else once its thread has left its scope.
static bool is_alive(Debugger *debugger, const Breakpoint *watchpoint) {
    const DebugVariable *watched = watchpoint->watched.variable;
    ThreadPlace place = watchpoint->owner;
    const Object *object = object_at(debugger, &place);
    if (!watched || (!watched->first && watched->end == object->code_count)) return true;
    if (!find_thread(debugger, &place)) return false;
    g_auto(Focus) focus = focus_on(debugger, &place);
    for (guint i = 0; i < focus.frames->len; i++) {
        const Frame *frame = &g_array_index(focus.frames, Frame, i);
        const DebugVariable *variable = variable_in_frame(object, frame, watched->name);
        if (variable && variable->declared == watched->declared) return true;
    }
    return false;
}

static void show_change(Debugger *debugger, const Breakpoint *watchpoint, const uint16_t *now) {
    DataType type = watchpoint->watched.type;
    uint32_t offset = 0, changed = 0;
    while (watchpoint->seen[changed] == now[changed]) changed++;
    DEBUG_PRINT(debugger, "Watchpoint %d: %s", watchpoint->number, watchpoint->text);
    uint32_t all = watchpoint->words;
    // While the change is within one element, show only that.
    for (; type.rank; type.rank--, type.dimensions++) {
        uint32_t step = data_type_words(&type, 1), index = (changed - offset) / step;
        uint32_t after = offset + (index + 1) * step;
        if (memcmp(watchpoint->seen + after, now + after, (all - after) * sizeof *now) != 0) break;
        DEBUG_PRINT(debugger, "[%u]", index);
        offset += index * step;
    }
    DEBUG_PRINT(debugger, "\nOld value = ");
    datum_append(debugger->out, &type, watchpoint->seen + offset, false);
    DEBUG_PRINT(debugger, "\nNew value = ");
    datum_append(debugger->out, &type, now + offset, false);
    DEBUG_PRINT(debugger, "\n");
}

bool check_watchpoints(Debugger *debugger, const ThreadPlace *place) {
    bool stop = false;
    for (guint i = 0; i < debugger->breakpoints->len; i++) {
        Breakpoint *watchpoint = debugger->breakpoints->pdata[i];
        if (!watchpoint->seen || (place && !same_pe(&watchpoint->owner, place))) continue;
        g_autofree uint16_t *now = read_datum(debugger, &watchpoint->owner, &watchpoint->watched);
        if (memcmp(now, watchpoint->seen, watchpoint->words * sizeof *now) == 0) continue;
        if (!is_alive(debugger, watchpoint)) {
            DEBUG_PRINT(debugger, "Watchpoint %d is deleted, as %s has left its scope.\n",
                        watchpoint->number, watchpoint->text);
            g_ptr_array_remove_index(debugger->breakpoints, i--);
            continue;
        }
        ThreadPlace pe = watchpoint->owner;
        pe.thread = NO_THREAD;
        if (is_hit(debugger, watchpoint, place ? place : &pe)) {
            show_change(debugger, watchpoint, now);
            stop = true;
        }
        memcpy(watchpoint->seen, now, watchpoint->words * sizeof *now);
    }
    return stop;
}

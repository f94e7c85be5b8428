// Commands that show values, registers, descriptors, queues and threads.
#include "assembler/assembler.h"
#include "runtime/debugger/state.h"

#include <inttypes.h>
#include <string.h>

enum { WORDS_A_LINE = 8, MOST_WAVELETS = 32 };

static void show_datum(Debugger *debugger, const char *name, const Datum *datum, bool hex) {
    g_autofree uint16_t *words = read_datum(debugger, &debugger->focus.place, datum);
    DEBUG_PRINT(debugger, "%s = ", name);
    if (!words)
        DEBUG_PRINT(debugger, "<at 0x%x, which is not in memory>", datum->place.value);
    else if (datum->variable && datum->variable->indirect && !data_type_words(&datum->type, 0))
        DEBUG_PRINT(debugger, "<an array of unknown length at 0x%x>", datum->place.value);
    else
        datum_append(debugger->out, &datum->type, words, hex);
    DEBUG_PRINT(debugger, "\n");
}

// A name of the map, unless it starts with one that this PE has.
static bool is_map_name(const Debugger *debugger, const char *text) {
    const Map *map = &debugger->image->map;
    g_autofree char *first = g_strndup(text, strcspn(text, "."));
    if (kernel_has_name(object_at(debugger, &debugger->focus.place), first)) return false;
    for (uint32_t i = 0; i < map->count; i++)
        if (g_str_equal(map->entries[i].name, text)) return true;
    return false;
}

bool do_print(Debugger *debugger, const char *text) {
    if (is_map_name(debugger, text))
        return debugger->debuggee.print(debugger->debuggee.context, text, debugger->diagnostics);
    bool hex = g_str_has_prefix(text, "/x");
    if (hex) text += 2 + strspn(text + 2, " \t");
    Datum datum;
    if (!evaluate_value(debugger, &debugger->focus, text, &datum)) return false;
    show_datum(debugger, text, &datum, hex);
    return true;
}

bool do_examine(Debugger *debugger, const char *text) {
    uint64_t count = 1;
    if (*text == '/') {
        count = g_ascii_strtoull(text + 1, (char **)&text, 10);
        text += strcspn(text, " \t");
        text += strspn(text, " \t");
    }
    uint32_t address = 0;
    if (!evaluate_address(debugger, &debugger->focus, text, &address)) return false;
    count = MAX(count, 1);
    if (count > MEMORY_WORDS || !words_exist(address, count))
        return DEBUG_ERROR(debugger, "%" PRIu64 " words from 0x%x are not all in memory", count,
                           address);
    g_autofree uint16_t *words = g_new(uint16_t, count);
    machine_read(debugger->machine, debugger->focus.place.x, debugger->focus.place.y, address,
                 count, words);
    for (uint32_t i = 0; i < count; i++) {
        if (i % WORDS_A_LINE == 0) DEBUG_PRINT(debugger, "%s0x%04x:", i ? "\n" : "", address + i);
        DEBUG_PRINT(debugger, " %04x", words[i]);
    }
    DEBUG_PRINT(debugger, "\n");
    return true;
}

static int declared_first(const void *first, const void *second) {
    const DebugVariable *a = first, *b = second;
    if (a->declared->line == b->declared->line) return strcmp(a->name, b->name);
    return a->declared->line < b->declared->line ? -1 : 1;
}

bool info_locals(Debugger *debugger, G_GNUC_UNUSED const char *text) {
    const Frame *frame = require_frame(debugger);
    if (!frame) return false;
    const Object *object = object_at(debugger, &debugger->focus.place);
    g_autoptr(GList) visible = g_list_sort(variables_in_frame(object, frame), declared_first);
    for (const GList *at = visible; at; at = at->next) {
        const DebugVariable *variable = at->data;
        Datum datum;
        const char *reason = locate_variable(debugger, &debugger->focus, frame, variable, &datum);
        if (reason)
            DEBUG_PRINT(debugger, "%s = <%s>\n", variable->name, reason);
        else
            show_datum(debugger, variable->name, &datum, false);
    }
    if (!visible) DEBUG_PRINT(debugger, "No variables are known here.\n");
    return true;
}

static void show_registers(Debugger *debugger, OperandKind kind, int count, int digits) {
    enum { COLUMNS = 4 };
    const ThreadPlace *place = &debugger->focus.place;
    for (int i = 0; i < count; i++) {
        Operand operand = {kind, i, 0};
        uint32_t bits =
            machine_register(debugger->machine, place->x, place->y, place->thread, operand);
        operand_append(debugger->out, object_at(debugger, place), operand);
        DEBUG_PRINT(debugger, " 0x%0*x", digits, bits);
        if (kind == OPERAND_REGISTER) DEBUG_PRINT(debugger, " %6d", (int16_t)bits);
        DEBUG_PRINT(debugger, "%s", i % COLUMNS == COLUMNS - 1 || i == count - 1 ? "\n" : "   ");
    }
}

bool info_registers(Debugger *debugger, G_GNUC_UNUSED const char *text) {
    if (!require_frame(debugger)) return false;
    if (debugger->focus.place.thread < MAIN_TASK)
        return DEBUG_ERROR(debugger, "a microthread has no registers; choose a task");
    if (!focus_frame(&debugger->focus)->has_registers)
        DEBUG_PRINT(debugger, "In the innermost frame:\n");
    show_registers(debugger, OPERAND_REGISTER, REGISTER_COUNT, 4);
    show_registers(debugger, OPERAND_ACCUMULATOR, ACCUMULATOR_COUNT, 8);
    show_registers(debugger, OPERAND_PREDICATE, PREDICATE_COUNT, 1);
    for (OperandKind kind = OPERAND_SP; kind <= OPERAND_JTR; kind++)
        show_registers(debugger, kind, 1, 4);
    return true;
}

bool info_descriptors(Debugger *debugger, G_GNUC_UNUSED const char *text) {
    static const char *const kinds[] = {"vector", "recv", "send"};
    const ThreadPlace *place = &debugger->focus.place;
    size_t length = debugger->out->len;
    for (int number = 0; number < DSR_COUNT; number++) {
        Descriptor descriptor;
        uint32_t position = 0;
        if (!machine_descriptor(debugger->machine, place->x, place->y, number, &descriptor,
                                &position))
            continue;
        DEBUG_PRINT(debugger, "T%02x  %s ", number, kinds[descriptor.kind]);
        descriptor_fields_append(debugger->out, object_at(debugger, place), &descriptor);
        DEBUG_PRINT(debugger, position ? ", at element %u\n" : "\n", position);
    }
    if (debugger->out->len == length) DEBUG_PRINT(debugger, "No descriptor is loaded.\n");
    return true;
}

static void show_queue(Debugger *debugger, int queue, bool output) {
    const ThreadPlace *place = &debugger->focus.place;
    const char *name = object_queue_name(object_at(debugger, place), queue, !output);
    if (!name) return;
    int color = 0;
    g_autoptr(GArray) wavelets =
        machine_queue(debugger->machine, place->x, place->y, output, queue, &color);
    if (queue < FABRIC_QUEUES)
        DEBUG_PRINT(debugger, "%cQ%d  %s, color %d:", output ? 'O' : 'I', queue, name, color);
    else
        DEBUG_PRINT(debugger, "FQ%d  %s:", queue - FABRIC_QUEUES, name);
    for (guint i = 0; i < MIN(wavelets->len, MOST_WAVELETS); i++)
        DEBUG_PRINT(debugger, " 0x%08x", g_array_index(wavelets, uint32_t, i));
    if (wavelets->len > MOST_WAVELETS)
        DEBUG_PRINT(debugger, " and %u more", wavelets->len - MOST_WAVELETS);
    DEBUG_PRINT(debugger, "%s\n", wavelets->len ? "" : " empty");
}

bool info_queues(Debugger *debugger, G_GNUC_UNUSED const char *text) {
    size_t length = debugger->out->len;
    for (int queue = 0; queue < QUEUE_COUNT; queue++) show_queue(debugger, queue, false);
    for (int queue = 0; queue < FABRIC_QUEUES; queue++) show_queue(debugger, queue, true);
    if (debugger->out->len == length) DEBUG_PRINT(debugger, "This kernel has no queues.\n");
    return true;
}

static void append_activity(Debugger *debugger, const ThreadView *view) {
    const Object *object = object_at(debugger, &view->place);
    bool input = view->activity == ACTIVITY_RECEIVING;
    if (input || view->activity == ACTIVITY_SENDING) {
        DEBUG_PRINT(debugger, "%s on %s, %" PRIu64 " so far", input ? "receiving" : "sending",
                    object_queue_name(object, view->queue, input), view->moved);
    } else if (view->activity == ACTIVITY_JOINING) {
        DEBUG_PRINT(debugger, "joining");
        for (int thread = 0; thread < THREAD_COUNT; thread++)
            if (view->awaits >> thread & 1) DEBUG_PRINT(debugger, " %d", thread);
    } else {
        DEBUG_PRINT(debugger, "%s", view->activity == ACTIVITY_FAULTED ? "faulted" : "running");
    }
}

bool info_threads(Debugger *debugger, G_GNUC_UNUSED const char *text) {
    const ThreadPlace *place = &debugger->focus.place;
    const Object *object = object_at(debugger, place);
    ThreadView views[THREAD_COUNT];
    int count = machine_threads(debugger->machine, place->x, place->y, views);
    if (!count) DEBUG_PRINT(debugger, "No thread is under way.\n");
    for (int i = 0; i < count; i++) {
        int thread = views[i].place.thread;
        DEBUG_PRINT(debugger, "%c %2d  %s: ", thread == place->thread ? '*' : ' ', thread,
                    thread < MAIN_TASK ? "microthread" : object->tasks[thread].name);
        append_activity(debugger, &views[i]);
        DEBUG_PRINT(debugger, "%s, at ", views[i].endless ? ", endless" : "");
        location_append(debugger->out, object->locations[views[i].place.instruction]);
        DEBUG_PRINT(debugger, "\n");
    }
    return true;
}

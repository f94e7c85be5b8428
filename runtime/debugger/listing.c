// Showing where a thread is: frames, source lines and instructions.
#include "assembler/assembler.h"
#include "runtime/debugger/state.h"

#include <inttypes.h>
#include <string.h>

enum { LISTED_LINES = 10, LISTED_INSTRUCTIONS = 12 };

bool show_line(Debugger *debugger, const char *file, uint32_t line) {
    g_autofree char *text = sources_line(debugger->sources, file, line);
    if (text) DEBUG_PRINT(debugger, "%u\t%s\n", line, text);
    return text != NULL;
}

static void append_place(Debugger *debugger, const Location *location) {
    if (location->function) DEBUG_PRINT(debugger, "%s at ", location->function);
    DEBUG_PRINT(debugger, "%s:%u", location->file, location->line);
}

void show_position(Debugger *debugger) {
    const ThreadPlace *place = &debugger->focus.place;
    const Frame *frame = focus_frame(&debugger->focus);
    DEBUG_PRINT(debugger, "PE (%u, %u), ", place->x, place->y);
    if (!frame) {
        DEBUG_PRINT(debugger, "with no thread under way\n");
        return;
    }
    DEBUG_PRINT(debugger, "thread %d, cycle %" PRIu64 ": ", place->thread, place->cycle);
    append_place(debugger, frame->location);
    DEBUG_PRINT(debugger, "\n");
    show_line(debugger, frame->location->file, frame->location->line);
}

void show_frame(Debugger *debugger, guint level) {
    const Location *location = g_array_index(debugger->focus.frames, Frame, level).location;
    DEBUG_PRINT(debugger, "#%u  ", level);
    append_place(debugger, location);
    DEBUG_PRINT(debugger, "%s\n", location->caller ? " (inlined)" : "");
}

void show_instruction(Debugger *debugger, uint32_t index) {
    const Object *object = object_at(debugger, &debugger->focus.place);
    const Frame *frame = focus_frame(&debugger->focus);
    if (object_is_labelled(object, index))
        DEBUG_PRINT(debugger, "%s:\n", object_label_before(object, index)->name);
    DEBUG_PRINT(debugger, "%2s 0x%04x  ", frame && frame->instruction == index ? "=>" : "",
                object_address(object, index));
    instruction_append(debugger->out, object, index);
    DEBUG_PRINT(debugger, "; //@");
    location_append(debugger->out, object->locations[index]);
    DEBUG_PRINT(debugger, "\n");
}

bool do_backtrace(Debugger *debugger, G_GNUC_UNUSED const char *text) {
    if (!require_frame(debugger)) return false;
    for (guint level = 0; level < debugger->focus.frames->len; level++) show_frame(debugger, level);
    return true;
}

bool do_list(Debugger *debugger, const char *text) {
    const Location *location = current_location(debugger);
    const char *colon = strrchr(text, ':');
    g_autofree char *file = colon ? g_strndup(text, colon - text) : g_strdup(location->file);
    uint64_t line = 0;
    if (!parse_count(debugger, colon ? colon + 1 : text, location->line, &line)) return false;
    uint32_t first = MAX(line, LISTED_LINES / 2 + 1) - LISTED_LINES / 2;
    if (!*text && debugger->listed) first = debugger->listed_to;
    uint32_t next = first;
    while (next - first < LISTED_LINES && show_line(debugger, file, next)) next++;
    debugger->listed = colon ? NULL : location;
    debugger->listed_to = next;
    return next > first ||
           DEBUG_ERROR(debugger, "%s has no line %" PRIu64 ", cannot be read, or has changed", file,
                       *text ? line : first);
}

bool do_disassemble(Debugger *debugger, const char *text) {
    const Object *object = object_at(debugger, &debugger->focus.place);
    const Frame *frame = focus_frame(&debugger->focus);
    uint64_t count = 0;
    if (!parse_count(debugger, text, LISTED_INSTRUCTIONS, &count)) return false;
    uint32_t first = frame ? frame->instruction - MIN(frame->instruction, count / 3) : 0;
    for (uint32_t i = first; i < object->code_count && i - first < count; i++)
        show_instruction(debugger, i);
    return true;
}

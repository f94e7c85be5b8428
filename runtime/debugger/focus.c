// Choosing the PE, the thread and the frame that commands apply to.
#include "runtime/debugger/state.h"

#include <string.h>

void set_focus(Debugger *debugger, const ThreadPlace *place) {
    Focus focus = focus_on(debugger, place);
    focus_clear(&debugger->focus);
    debugger->focus = focus;
    debugger->listed = NULL;
}

bool find_pe(Debugger *debugger, uint64_t x, uint64_t y, ThreadPlace *place) {
    const Layout *layout = &debugger->image->layout;
    if (x >= layout->width || y >= layout->height || layout_at(layout, x, y)->kernel == NO_KERNEL)
        return DEBUG_ERROR(debugger,
                           "PE (%" G_GUINT64_FORMAT ", %" G_GUINT64_FORMAT ") has no kernel", x, y);
    *place = (ThreadPlace){x, y, layout_at(layout, x, y)->kernel, .thread = NO_THREAD};
    return true;
}

bool parse_pe(Debugger *debugger, const char *text, ThreadPlace *place) {
    g_auto(GStrv) words = g_strsplit_set(text, "(), \t", -1);
    uint64_t numbers[2] = {0};
    guint count = 0;
    for (char **word = words; *word; word++) {
        if (!**word) continue;
        if (count < 2 && !parse_count(debugger, *word, 0, &numbers[count])) return false;
        count++;
    }
    if (count != 2) return DEBUG_ERROR(debugger, "a PE is written X,Y");
    return find_pe(debugger, numbers[0], numbers[1], place);
}

bool find_thread(Debugger *debugger, ThreadPlace *place) {
    ThreadView views[THREAD_COUNT];
    for (int i = 0, count = machine_threads(debugger->machine, place->x, place->y, views);
         i < count; i++) {
        if (views[i].place.thread != place->thread) continue;
        *place = views[i].place;
        return true;
    }
    return false;
}

// How much a thread is likely to interest someone who asks why the run stopped.
static int interest(const ThreadView *view) {
    bool in_transfer = view->activity == ACTIVITY_RECEIVING || view->activity == ACTIVITY_SENDING;
    return 1 + (view->place.thread >= MAIN_TASK) + 2 * in_transfer + 4 * !view->endless +
           8 * (view->activity == ACTIVITY_FAULTED);
}

// Moves `place` to the PE's most interesting thread, and returns that interest; or 0.
static int choose_thread(Debugger *debugger, ThreadPlace *place) {
    ThreadView views[THREAD_COUNT];
    int best = 0, count = machine_threads(debugger->machine, place->x, place->y, views);
    place->thread = NO_THREAD;
    for (int i = 0; i < count; i++) {
        if (interest(&views[i]) <= best) continue;
        best = interest(&views[i]);
        *place = views[i].place;
    }
    return best;
}

void refresh_focus(Debugger *debugger) {
    ThreadPlace place = debugger->focus.place;
    if (!find_thread(debugger, &place)) choose_thread(debugger, &place);
    set_focus(debugger, &place);
}

bool focus_on_trouble(Debugger *debugger, bool survey) {
    const Layout *layout = &debugger->image->layout;
    ThreadPlace chosen = {0};
    int best = machine_first_fault(debugger->machine, &chosen) ? INT_MAX : -1;
    for (uint32_t y = 0; y < layout->height; y++) {
        for (uint32_t x = 0; x < layout->width && (best < 0 || survey); x++) {
            ThreadPlace place = {x, y, .kernel = layout_at(layout, x, y)->kernel};
            int found = place.kernel == NO_KERNEL ? -1 : choose_thread(debugger, &place);
            if (found > best) chosen = place;
            best = MAX(best, found);
        }
    }
    if (best < 0) return DEBUG_ERROR(debugger, "no PE has a kernel");
    set_focus(debugger, &chosen);
    return true;
}

const Location *current_location(const Debugger *debugger) {
    const Frame *frame = focus_frame(&debugger->focus);
    if (frame) return frame->location;
    const Object *object = object_at(debugger, &debugger->focus.place);
    const Location *location = object->locations[object->tasks[MAIN_TASK].entry];
    while (location->caller) location = location->caller;
    return location;
}

const Frame *require_frame(Debugger *debugger) {
    const Frame *frame = focus_frame(&debugger->focus);
    if (!frame)
        DEBUG_ERROR(debugger, "PE (%u, %u) has no thread that is under way",
                    debugger->focus.place.x, debugger->focus.place.y);
    return frame;
}

bool do_pe(Debugger *debugger, const char *text) {
    ThreadPlace place;
    if (*text) {
        if (!parse_pe(debugger, text, &place)) return false;
        choose_thread(debugger, &place);
        set_focus(debugger, &place);
    }
    show_position(debugger);
    return true;
}

bool do_thread(Debugger *debugger, const char *text) {
    ThreadPlace place = debugger->focus.place;
    uint64_t number = 0;
    if (*text) {
        if (!parse_count(debugger, text, 0, &number)) return false;
        place.thread = (int)MIN(number, THREAD_COUNT);
        if (!find_thread(debugger, &place))
            return DEBUG_ERROR(debugger, "thread %s is not under way; 'info threads' lists them",
                               text);
        set_focus(debugger, &place);
    }
    show_position(debugger);
    return true;
}

static bool choose_frame(Debugger *debugger, const char *text, int direction) {
    Focus *focus = &debugger->focus;
    uint64_t count = 0;
    if (!require_frame(debugger) ||
        !parse_count(debugger, text, direction ? 1 : focus->level, &count))
        return false;
    uint64_t level = direction ? focus->level + direction * count : count;
    if (level >= focus->frames->len)
        return DEBUG_ERROR(debugger, "the frames are 0 to %u", focus->frames->len - 1);
    focus->level = level;
    debugger->listed = NULL;
    show_frame(debugger, level);
    show_line(debugger, focus_frame(focus)->location->file, focus_frame(focus)->location->line);
    return true;
}

bool do_frame(Debugger *debugger, const char *text) { return choose_frame(debugger, text, 0); }
bool do_up(Debugger *debugger, const char *text) { return choose_frame(debugger, text, 1); }
bool do_down(Debugger *debugger, const char *text) { return choose_frame(debugger, text, -1); }

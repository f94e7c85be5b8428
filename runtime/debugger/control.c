// Running, stepping and stopping.
#include "runtime/debugger/state.h"

#include <inttypes.h>

// All PEs move in time order, so that a stop shows them all at one cycle. That is many times slower
// than a plain run, so after this many instructions only what could stop the run is kept in order.
enum { INSTRUCTIONS_IN_STEP = 1000000 };

static void set_full_speed(Debugger *debugger, bool full_speed) {
    Machine *machine = debugger->machine;
    if (debugger->debuggee.traced || debugger->full_speed == full_speed) return;
    debugger->full_speed = full_speed;
    for (int kernel = 0; kernel < (int)debugger->image->kernels->len; kernel++)
        for (uint32_t i = 0; i < image_kernel(debugger->image, kernel)->object->code_count; i++)
            machine_heed(machine, kernel, i, !full_speed || has_breakpoint(debugger, kernel, i));
    for (guint i = 0; i < debugger->breakpoints->len; i++) {
        const Breakpoint *point = debugger->breakpoints->pdata[i];
        if (point->seen) machine_heed_pe(machine, point->owner.x, point->owner.y, full_speed);
    }
    const ThreadPlace *focus = &debugger->focus.place;
    if (debugger->stepping) machine_heed_pe(machine, focus->x, focus->y, full_speed);
}

// The machine brings all PEs to the cycle of its first report, even at full speed.
static bool stops_at_first_report(const Debugger *debugger) {
    for (guint i = 0; i < debugger->breakpoints->len; i++) {
        const Breakpoint *breakpoint = debugger->breakpoints->pdata[i];
        if (breakpoint->condition || breakpoint->on_one_pe) return false;
    }
    return true;
}

static bool step_is_over(Debugger *debugger, const ThreadPlace *place) {
    if (debugger->stepping == STEP_INSTRUCTION) return true;
    const Object *object = object_at(debugger, place);
    if (debugger->stepping != STEP_OUT) {
        bool same_line = object->locations[place->instruction] == debugger->origin.location &&
                         place->instruction > debugger->origin.instruction;
        if (same_line || !starts_statement(object, place->instruction)) return false;
        if (debugger->stepping == STEP_INTO) return true;
    }
    g_auto(Focus) focus = focus_on(debugger, place);
    return focus.frames->len + (debugger->stepping == STEP_OUT) <= debugger->origin_depth;
}

bool observe_instruction(void *context, const ThreadPlace *place) {
    Debugger *debugger = context;
    const ThreadPlace *focus = &debugger->focus.place;
    if (++debugger->reports == INSTRUCTIONS_IN_STEP) set_full_speed(debugger, true);
    bool stepped = debugger->stepping && same_pe(place, focus) && place->thread == focus->thread;
    if (stepped && debugger->passing) {
        debugger->passing = false;
        if (place->instruction == focus->instruction) return true;
    }
    bool watched = check_watchpoints(debugger, place);
    // The other PEs are usually just behind, and would take every step away from this one.
    bool heeded = !debugger->stepping || same_pe(place, focus);
    debugger->hit = (heeded && check_breakpoints(debugger, place)) || watched;
    debugger->stopped = debugger->hit || (stepped && step_is_over(debugger, place));
    if (debugger->stopped) debugger->stop = *place;
    return !debugger->stopped;
}

// A core does not say how its run ended. A copy finds out, so that the core stays as it was.
static void introduce_core(Debugger *debugger) {
    g_autoptr(Machine) copy = NULL;
    if (focus_frame(&debugger->focus))
        copy = machine_new(debugger->image, &(MachineOptions){0}, debugger->diagnostics);
    Ending ending = copy ? machine_run(copy, 1).ending : ENDING_FINISHED;
    if (ending == ENDING_DEADLOCK || ending == ENDING_FAULT) machine_explain(copy, debugger->out);
    show_position(debugger);
}

bool load_program(Debugger *debugger) {
    forget_stack_depths(debugger);
    debugger->machine = debugger->debuggee.load(debugger->debuggee.context, &debugger->observer,
                                                &debugger->image, debugger->diagnostics);
    sources_free(debugger->sources); // they may have been edited
    debugger->sources = sources_new(debugger->image);
    debugger->started = debugger->ended = debugger->stopped = false;
    bool is_core = debugger->machine && debugger->image->run_state;
    if (debugger->machine && !focus_on_trouble(debugger, is_core)) debugger->machine = NULL;
    if (!debugger->machine) return false;
    renew_breakpoints(debugger);
    if (is_core) introduce_core(debugger);
    return true;
}

static void end_run(Debugger *debugger, const Outcome *outcome) {
    static const char *const endings[] = {[ENDING_FINISHED] = "finished",
                                          [ENDING_DEADLOCK] = "is deadlocked",
                                          [ENDING_OUT_OF_CYCLES] = "ran out of cycles",
                                          [ENDING_FAULT] = "faulted"};
    debugger->ended = true;
    check_watchpoints(debugger, NULL);
    DEBUG_PRINT(debugger, "The program %s after %" PRIu64 " cycles.\n", endings[outcome->ending],
                outcome->cycles);
    debugger->debuggee.finish(debugger->debuggee.context, debugger->diagnostics);
    if (outcome->ending == ENDING_FINISHED) {
        refresh_focus(debugger);
    } else {
        focus_on_trouble(debugger, true);
        show_position(debugger);
    }
}

// False if something other than the end of a step stopped the run.
static bool resume(Debugger *debugger, StepKind stepping) {
    const Focus *focus = &debugger->focus;
    debugger->stepping = stepping;
    if (stepping) {
        debugger->origin = *focus_frame(focus);
        debugger->origin_depth = focus->frames->len - focus->level;
        debugger->passing = !debugger->stopped || !same_pe(&debugger->stop, &focus->place) ||
                            debugger->stop.thread != focus->place.thread;
    }
    debugger->started = true;
    debugger->stopped = debugger->hit = false;
    debugger->reports = 0;
    set_full_speed(debugger, !stepping && stops_at_first_report(debugger));
    Outcome outcome = debugger->debuggee.run(debugger->debuggee.context);
    set_full_speed(debugger, false);
    if (debugger->stopped) {
        set_focus(debugger, &debugger->stop);
    } else if (outcome.ending == ENDING_INTERRUPTED) {
        DEBUG_PRINT(debugger, "Interrupted, ");
        refresh_focus(debugger);
    } else {
        end_run(debugger, &outcome);
    }
    return debugger->stopped && !debugger->hit;
}

static bool go(Debugger *debugger, const char *text, StepKind stepping) {
    uint64_t count = 0;
    if (!parse_count(debugger, text, 1, &count)) return false;
    if (debugger->ended) return DEBUG_ERROR(debugger, "the run has ended; 'run' starts it again");
    if (stepping && !require_frame(debugger)) return false;
    if (stepping && debugger->focus.place.thread < MAIN_TASK)
        return DEBUG_ERROR(debugger, "a microthread runs one instruction; choose a task to step");
    while (count--) {
        bool undisturbed = resume(debugger, stepping);
        if (debugger->ended) break;
        show_position(debugger);
        if (stepping == STEP_INSTRUCTION)
            show_instruction(debugger, debugger->focus.place.instruction);
        if (stepping ? !undisturbed : !debugger->stopped) break;
    }
    return true;
}

static bool restart(Debugger *debugger, const char *text) {
    if (*text) return DEBUG_ERROR(debugger, "the program's arguments go on the command line");
    return (debugger->machine && !debugger->started) || load_program(debugger);
}

bool do_run(Debugger *debugger, const char *text) {
    return restart(debugger, text) && go(debugger, "", STEP_NONE);
}

bool do_start(Debugger *debugger, const char *text) {
    if (!restart(debugger, text) || !require_frame(debugger)) return false;
    const ThreadPlace *place = &debugger->focus.place;
    if (!starts_statement(object_at(debugger, place), place->instruction))
        return do_step(debugger, "");
    show_position(debugger);
    return true;
}

bool do_continue(Debugger *debugger, const char *text) { return go(debugger, text, STEP_NONE); }
bool do_step(Debugger *debugger, const char *text) { return go(debugger, text, STEP_INTO); }
bool do_next(Debugger *debugger, const char *text) { return go(debugger, text, STEP_OVER); }
bool do_stepi(Debugger *debugger, const char *text) { return go(debugger, text, STEP_INSTRUCTION); }

bool do_finish(Debugger *debugger, G_GNUC_UNUSED const char *text) {
    if (debugger->focus.level + 1 == debugger->focus.frames->len)
        return DEBUG_ERROR(debugger, "the outermost frame has no caller");
    return go(debugger, "", STEP_OUT);
}

// The debugger's state, and what its files offer one another. A function that returns false has
// reported why.
#pragma once

#include "runtime/debugger/debugger.h"
#include "runtime/profile/sources.h"

// One level of a backtrace. The levels of inlined calls share an instruction.
typedef struct Frame {
    const Location *location;
    uint32_t instruction; // the next to run; in a caller, the call
    int32_t sp;           // or NO_SP
    bool has_registers;   // a subroutine may have changed its callers'
} Frame;

enum { NO_SP = -1, NO_THREAD = -1 };

// Where names are looked up: a PE, and perhaps one of its threads.
typedef struct Focus {
    ThreadPlace place;
    GArray *frames; // innermost first; empty without a thread
    guint level;    // the chosen frame
} Focus;

// A value, and the place that it is in.
typedef struct Datum {
    DataType type;
    Operand place;                 // memory at a known address, a register, or a constant
    const DebugVariable *variable; // that it is a part of, or NULL
} Datum;

typedef struct Breakpoint {
    int number;
    char *text;      // the place, or the expression that is watched
    char *condition; // or NULL
    bool temporary, on_one_pe;
    ThreadPlace owner; // that PE; for a watchpoint also its thread
    uint64_t hits;

    bool **marks; // for each kernel, a flag for each instruction; NULL for a watchpoint

    Datum watched; // these three only for a watchpoint
    uint16_t *seen;
    uint32_t words;
} Breakpoint;

typedef enum StepKind { STEP_NONE, STEP_INSTRUCTION, STEP_INTO, STEP_OVER, STEP_OUT } StepKind;

struct Debugger {
    Debuggee debuggee;
    Observer observer;
    GString *out;
    Diagnostics *diagnostics;
    Sources *sources;

    const Image *image;
    Machine *machine; // NULL after a failed load
    bool started, ended;
    int32_t **stack_depths; // for each kernel, made when first needed; see frames.c
    Focus focus;

    GPtrArray *breakpoints;
    int last_number;

    StepKind stepping; // of the focused thread
    Frame origin;
    guint origin_depth;
    bool passing;      // the next instruction to be reported is the one that a step starts from
    bool stopped, hit; // by the observer, at `stop`; and for a breakpoint or watchpoint
    ThreadPlace stop;
    bool full_speed;        // only what could stop the run is heeded
    uint64_t reports;       // of instructions, since the run was resumed
    const Location *listed; // the place of the last `list`, and where it ended
    uint32_t listed_to;
};

#define DEBUG_PRINT(debugger, ...) g_string_append_printf((debugger)->out, __VA_ARGS__)
#define DEBUG_ERROR(debugger, ...) diag_error((debugger)->diagnostics, NO_SPAN, __VA_ARGS__)

static inline const Object *object_at(const Debugger *debugger, const ThreadPlace *place) {
    return image_kernel(debugger->image, place->kernel)->object;
}

static inline bool same_pe(const ThreadPlace *a, const ThreadPlace *b) {
    return a->x == b->x && a->y == b->y;
}

// NULL without a thread.
static inline const Frame *focus_frame(const Focus *focus) {
    return focus->frames->len ? &g_array_index(focus->frames, Frame, focus->level) : NULL;
}

// frames.c
Focus focus_on(Debugger *debugger, const ThreadPlace *place);
void focus_clear(Focus *focus);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Focus, focus_clear)
void forget_stack_depths(Debugger *debugger);
bool starts_statement(const Object *object, uint32_t index);
bool has_statement_marks(const Object *object);

// lookup.c
bool look_up(Debugger *debugger, const Focus *focus, const char *name, Datum *datum);
bool kernel_has_name(const Object *object, const char *name);
// The entry that gives this name its meaning among the frame's own variables, or NULL.
const DebugVariable *variable_in_frame(const Object *object, const Frame *frame, const char *name);
GList *variables_in_frame(const Object *object, const Frame *frame); // all those
// Why its value cannot be had, or NULL.
const char *locate_variable(Debugger *debugger, const Focus *focus, const Frame *frame,
                            const DebugVariable *variable, Datum *datum);

// expression.c
bool evaluate_datum(Debugger *debugger, const Focus *focus, const char *text, Datum *datum);
// The same, or else arithmetic, whose result is a constant.
bool evaluate_value(Debugger *debugger, const Focus *focus, const char *text, Datum *datum);
bool evaluate_condition(Debugger *debugger, const Focus *focus, const char *text, bool *holds);
bool evaluate_address(Debugger *debugger, const Focus *focus, const char *text, uint32_t *address);

// data.c. The words are NULL if the datum is out of reach; the caller frees them.
uint16_t *read_datum(Debugger *debugger, const ThreadPlace *place, const Datum *datum);
void datum_append(GString *out, const DataType *type, const uint16_t *words, bool hex);

// places.c: the instructions that a breakpoint's text names, in each kernel; NULL if there are
// none.
bool **resolve_place(Debugger *debugger, const char *text);
void marks_free(bool **marks);

// breakpoints.c
void breakpoint_free(void *pointer);
void renew_breakpoints(Debugger *debugger); // for a machine that was just loaded
bool has_breakpoint(const Debugger *debugger, int kernel, uint32_t instruction);
bool check_breakpoints(Debugger *debugger, const ThreadPlace *place);
bool check_watchpoints(Debugger *debugger, const ThreadPlace *place); // NULL for every PE

// control.c
bool load_program(Debugger *debugger);
bool observe_instruction(void *context, const ThreadPlace *place);

// focus.c
void set_focus(Debugger *debugger, const ThreadPlace *place);
void refresh_focus(Debugger *debugger); // after the machine has moved
// The first fault; or else with `survey` the likeliest stuck thread, and without it the first PE.
bool focus_on_trouble(Debugger *debugger, bool survey);
bool find_pe(Debugger *debugger, uint64_t x, uint64_t y, ThreadPlace *place);
bool parse_pe(Debugger *debugger, const char *text, ThreadPlace *place);
bool find_thread(Debugger *debugger, ThreadPlace *place); // where it is now; reports nothing
const Location *current_location(const Debugger *debugger);
const Frame *require_frame(Debugger *debugger);

// listing.c
void show_position(Debugger *debugger);
void show_frame(Debugger *debugger, guint level);
bool show_line(Debugger *debugger, const char *file, uint32_t line); // reports nothing
void show_instruction(Debugger *debugger, uint32_t index);

// Commands, each given the rest of its line.
typedef bool Action(Debugger *debugger, const char *text);
Action do_break, do_tbreak, do_watch, do_delete, info_breakpoints;
Action do_run, do_start, do_continue, do_step, do_next, do_stepi, do_finish, do_pe, do_thread;
Action do_backtrace, do_frame, do_up, do_down, do_list, do_disassemble;
Action do_print, do_examine, info_locals, info_registers, info_descriptors, info_queues,
    info_threads;

// commands.c
bool parse_count(Debugger *debugger, const char *text, uint64_t absent, uint64_t *count);

// The table of commands, and the debugger's life.
#include "runtime/debugger/state.h"

#include <string.h>

typedef struct DebugCommand {
    const char *name, *alias; // any start of a name that no other shares will do too
    const char *arguments, *help;
    Action *action; // NULL to quit
} DebugCommand;

static Action do_info, do_help;

static const DebugCommand commands[] = {
    {"run", "r", "", "run from the start", do_run},
    {"start", NULL, "", "stop at the first statement", do_start},
    {"continue", "c", "[N]", "run on", do_continue},
    {"step", "s", "[N]", "to this thread's next line", do_step},
    {"next", "n", "[N]", "the same, passing over calls", do_next},
    {"stepi", "si", "[N]", "to its next instruction", do_stepi},
    {"finish", NULL, "", "until this function returns", do_finish},
    {"break", "b", "PLACE [pe X,Y] [if COND]", "at [FILE:]LINE, a function, a label or *ADDRESS",
     do_break},
    {"tbreak", NULL, "PLACE ...", "the same, once", do_tbreak},
    {"watch", NULL, "VALUE [if COND]", "stop when it changes on this PE", do_watch},
    {"delete", "d", "[N]...", "remove those breakpoints, or all", do_delete},
    {"print", "p", "[/x] VALUE", "a variable, a part of one, a register, or arithmetic", do_print},
    {"x", NULL, "[/N] ADDRESS", "words of memory", do_examine},
    {"backtrace", "bt", "", "the calls that led here", do_backtrace},
    {"where", NULL, "", "the same", do_backtrace},
    {"frame", "f", "[N]", "choose one of them", do_frame},
    {"up", NULL, "[N]", "choose its caller", do_up},
    {"down", NULL, "[N]", "choose what it called", do_down},
    {"pe", NULL, "[X,Y]", "choose a PE", do_pe},
    {"thread", "t", "[N]", "choose one of its threads", do_thread},
    {"list", "l", "[[FILE:]LINE]", "source text", do_list},
    {"disassemble", NULL, "[N]", "the instructions near here", do_disassemble},
    {"info", "i", "TOPIC", "one of those below", do_info},
    {"help", "h", "", "this list", do_help},
    {"quit", "q", "", "leave", NULL},
    {0},
};

static const DebugCommand topics[] = {
    {"locals", NULL, "", "this frame's variables", info_locals},
    {"registers", NULL, "", "this task's", info_registers},
    {"descriptors", NULL, "", "what this PE's T00 to T2f hold", info_descriptors},
    {"queues", NULL, "", "its queues and FIFOs, with their wavelets", info_queues},
    {"threads", NULL, "", "its threads, and what they wait for", info_threads},
    {"breakpoints", NULL, "", "and watchpoints", info_breakpoints},
    {0},
};

// Takes the first word off `*text`.
static const DebugCommand *find_command(Debugger *debugger, const DebugCommand *table,
                                        const char **text) {
    g_autofree char *word = g_strndup(*text, strcspn(*text, " \t/"));
    *text += strlen(word);
    *text += strspn(*text, " \t");
    const DebugCommand *found = NULL;
    int matches = 0;
    Suggestion suggestion = {.wanted = word};
    for (const DebugCommand *command = table; command->name; command++) {
        if (g_str_equal(command->name, word) || g_strcmp0(command->alias, word) == 0)
            return command;
        if (g_str_has_prefix(command->name, word) && !matches++) found = command;
        suggestion_offer(&suggestion, command->name);
    }
    if (matches == 1) return found;
    DEBUG_ERROR(debugger, "'%s' is %s %s; 'help' lists them", word,
                matches ? "more than one" : "not a", table == commands ? "command" : "topic");
    diag_suggest(debugger->diagnostics, &suggestion);
    return NULL;
}

static bool do_info(Debugger *debugger, const char *text) {
    if (!*text) return do_help(debugger, text);
    const DebugCommand *topic = find_command(debugger, topics, &text);
    return topic && topic->action(debugger, text);
}

static void list_commands(Debugger *debugger, const char *prefix, const DebugCommand *table) {
    for (const DebugCommand *command = table; command->name; command++) {
        g_autofree char *form = g_strconcat(prefix, command->name, " ", command->arguments, NULL);
        DEBUG_PRINT(debugger, "%-3s%-32s%s\n", command->alias ? command->alias : "", form,
                    command->help);
    }
}

static bool do_help(Debugger *debugger, G_GNUC_UNUSED const char *text) {
    list_commands(debugger, "", commands);
    list_commands(debugger, "info ", topics);
    return true;
}

bool parse_count(Debugger *debugger, const char *text, uint64_t absent, uint64_t *count) {
    *count = absent;
    return !*text || g_ascii_string_to_unsigned(text, 10, 0, INT32_MAX, count, NULL) ||
           DEBUG_ERROR(debugger, "'%s' is not a whole number", text);
}

bool debugger_execute(Debugger *debugger, const char *line) {
    g_autofree char *copy = g_utf8_make_valid(line, -1);
    const char *text = g_strstrip(copy);
    const DebugCommand *command =
        *text && *text != '#' ? find_command(debugger, commands, &text) : NULL;
    if (!command || !command->action) return !command;
    if (debugger->machine || command->action == do_run || command->action == do_start)
        command->action(debugger, text);
    else
        DEBUG_ERROR(debugger, "no program is loaded; 'run' tries again");
    return true;
}

Debugger *debugger_new(const Debuggee *debuggee, GString *out, Diagnostics *diagnostics) {
    g_autoptr(Debugger) debugger = g_new(Debugger, 1);
    *debugger = (Debugger){
        .debuggee = *debuggee,
        .observer = {debugger, observe_instruction, .in_time_order = true},
        .out = out,
        .diagnostics = diagnostics,
        .breakpoints = g_ptr_array_new_with_free_func(breakpoint_free),
    };
    return load_program(debugger) ? g_steal_pointer(&debugger) : NULL;
}

void debugger_free(Debugger *debugger) {
    if (!debugger) return;
    forget_stack_depths(debugger);
    focus_clear(&debugger->focus);
    g_ptr_array_unref(debugger->breakpoints);
    sources_free(debugger->sources);
    g_free(debugger);
}

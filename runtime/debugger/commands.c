// The table of commands, and the debugger's life.
#include "runtime/debugger/state.h"

#include <string.h>

typedef struct Verb {
    const char *name, *alias; // any start of a name that no other shares will do too
    const char *arguments, *help;
    Action *action; // NULL to quit
} Verb;

static Action do_info, do_help;

static const Verb verbs[] = {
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

static const Verb topics[] = {
    {"locals", NULL, "", "this frame's variables", info_locals},
    {"registers", NULL, "", "this task's", info_registers},
    {"descriptors", NULL, "", "what this PE's T00 to T2f hold", info_descriptors},
    {"queues", NULL, "", "its queues and FIFOs, with their wavelets", info_queues},
    {"threads", NULL, "", "its threads, and what they wait for", info_threads},
    {"breakpoints", NULL, "", "and watchpoints", info_breakpoints},
    {0},
};

// Takes the first word off `*text`.
static const Verb *find_verb(Debugger *debugger, const Verb *table, const char **text) {
    g_autofree char *word = g_strndup(*text, strcspn(*text, " \t/"));
    *text += strlen(word);
    *text += strspn(*text, " \t");
    const Verb *found = NULL;
    int matches = 0;
    Suggestion suggestion = {.wanted = word};
    for (const Verb *verb = table; verb->name; verb++) {
        if (g_str_equal(verb->name, word) || g_strcmp0(verb->alias, word) == 0) return verb;
        if (g_str_has_prefix(verb->name, word) && !matches++) found = verb;
        suggestion_offer(&suggestion, verb->name);
    }
    if (matches == 1) return found;
    COMPLAIN(debugger, "'%s' is %s %s; 'help' lists them", word,
             matches ? "more than one" : "not a", table == verbs ? "command" : "topic");
    diag_suggest(debugger->diagnostics, &suggestion);
    return NULL;
}

static bool do_info(Debugger *debugger, const char *text) {
    if (!*text) return do_help(debugger, text);
    const Verb *topic = find_verb(debugger, topics, &text);
    return topic && topic->action(debugger, text);
}

static void list_verbs(Debugger *debugger, const char *prefix, const Verb *table) {
    for (const Verb *verb = table; verb->name; verb++) {
        g_autofree char *form = g_strconcat(prefix, verb->name, " ", verb->arguments, NULL);
        SAY(debugger, "%-3s%-32s%s\n", verb->alias ? verb->alias : "", form, verb->help);
    }
}

static bool do_help(Debugger *debugger, G_GNUC_UNUSED const char *text) {
    list_verbs(debugger, "", verbs);
    list_verbs(debugger, "info ", topics);
    return true;
}

bool parse_count(Debugger *debugger, const char *text, uint64_t absent, uint64_t *count) {
    *count = absent;
    return !*text || g_ascii_string_to_unsigned(text, 10, 0, INT32_MAX, count, NULL) ||
           COMPLAIN(debugger, "'%s' is not a whole number", text);
}

bool debugger_execute(Debugger *debugger, const char *line) {
    g_autofree char *copy = g_utf8_make_valid(line, -1);
    const char *text = g_strstrip(copy);
    const Verb *verb = *text && *text != '#' ? find_verb(debugger, verbs, &text) : NULL;
    if (!verb || !verb->action) return !verb;
    if (debugger->machine || verb->action == do_run || verb->action == do_start)
        verb->action(debugger, text);
    else
        COMPLAIN(debugger, "no program is loaded; 'run' tries again");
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

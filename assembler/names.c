// What names stand for: declarations, then settings, then the few built-in constants.
#include "assembler/assembly.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static bool parse_setting(const char *text, YetiSetting *given) {
    char color[8];
    given->is_color = sscanf(text, " { .color = %7[0-9]", color) == 1;
    return parse_number(given->is_color ? color : text, &given->value);
}

static void add_setting(YetiAssembly *assembly, const char *setting) {
    const char *equals = strchrnul(setting, '=');
    YetiSetting *given = ARENA_NEW(assembly->scratch, YetiSetting, 1);
    if (!*equals || !parse_setting(equals + 1, given)) {
        diag_error(assembly->diagnostics, NO_SPAN,
                   "the setting '%s' for %s is not NAME=NUMBER or NAME={.color=N,.bus=0}", setting,
                   assembly->source->path);
        given->value.kind = VALUE_INVALID;
    }
    g_hash_table_insert(assembly->settings,
                        arena_strndup(assembly->scratch, setting, equals - setting), given);
}

YetiSetting *take_setting(YetiAssembly *assembly, const char *name) {
    YetiSetting *given = g_hash_table_lookup(assembly->settings, name);
    if (given) given->used = true;
    return given;
}

static void declare(YetiAssembly *assembly, Statement *statement) {
    const YetiNode *name = statement->word;
    const Statement *earlier = declaration_of(assembly, name);
    if (earlier) {
        diag_error(assembly->diagnostics, name->span, "'%s' is declared twice", name->name);
        diag_note(assembly->diagnostics, earlier->word->span, "first as this %s",
                  statement_keyword(earlier->kind));
    } else {
        g_hash_table_insert(assembly->names, (char *)name->name, statement);
    }
}

void declare_names(YetiAssembly *assembly, const char *const *settings) {
    while (settings && *settings) add_setting(assembly, *settings++);
    FOR_DECLARATIONS (statement, assembly, STATEMENT_PARAM, STATEMENT_LABEL) {
        if (!is_empty_blocked_task(statement)) declare(assembly, statement);
        if (statement->kind > STATEMENT_MESSAGE) continue;
        check_attributes(assembly, statement, "");
        const YetiSetting *given = take_setting(assembly, statement->word->name);
        if (given) define(statement, given->value);
    }
    // A task's number may be a param, so these come last.
    FOR_DECLARATIONS (task, assembly, STATEMENT_TASK, STATEMENT_TASK)
        if (is_empty_blocked_task(task) && !drop_idle_data_task(assembly, task))
            declare(assembly, task);
}

uint32_t number_statements(YetiAssembly *assembly, StatementKind first, StatementKind last) {
    uint32_t count = 0;
    FOR_DECLARATIONS (statement, assembly, (int)first, last) {
        if (count == MAX_DECLARATIONS)
            diag_error(assembly->diagnostics, statement->span,
                       "a kernel may have at most %d declarations of one kind", MAX_DECLARATIONS);
        statement->index = count++;
    }
    return count;
}

Statement *declaration_of(const YetiAssembly *assembly, const YetiNode *node) {
    return node->kind == NODE_NAME ? g_hash_table_lookup(assembly->names, node->name) : NULL;
}

static YetiValue param_value(YetiAssembly *assembly, const Statement *param) {
    const YetiNode *value = param->initialiser;
    if (!value) {
        diag_error(assembly->diagnostics, param->span, "'%s' has no value", param->word->name);
        diag_hint(assembly->diagnostics, "write '= VALUE', or set it from Paint");
        return (YetiValue){0};
    }
    if (value->kind == NODE_LIST && item_value(value->children, "color"))
        value = item_value(value->children, "color");
    __auto_type outer = assembly->thread_names;
    assembly->thread_names = THREAD_AS_ADDRESS;
    YetiValue resolved = evaluate(assembly, value);
    assembly->thread_names = outer;
    return resolved;
}

// The thread that a task is, or that a descriptor starts; else NO_MICROTHREAD.
static int thread_of(const YetiAssembly *assembly, const Statement *statement) {
    if (statement->kind == STATEMENT_RECV || statement->kind == STATEMENT_SEND)
        return assembly->object->descriptors[statement->index].microthread;
    for (int task = MAIN_TASK; task < THREAD_COUNT; task++)
        if (g_strcmp0(assembly->object->tasks[task].name, statement->word->name) == 0) return task;
    return NO_MICROTHREAD;
}

static YetiValue declared_value(YetiAssembly *assembly, Statement *statement,
                                const YetiNode *name) {
    int thread = assembly->thread_names ? thread_of(assembly, statement) : NO_MICROTHREAD;
    if (thread != NO_MICROTHREAD)
        return integer_value(assembly->thread_names == THREAD_AS_BIT ? 1U << thread
                                                                     : (uint32_t)thread);
    if (statement->state == EVALUATED) return statement->resolved;
    if (statement->state == BEING_EVALUATED) {
        diag_error(assembly->diagnostics, name->span, "'%s' is defined by itself", name->name);
    } else if (statement->kind > STATEMENT_MESSAGE) {
        diag_error(assembly->diagnostics, name->span, "'%s' has not been placed yet", name->name);
        diag_hint(assembly->diagnostics, "sizes and places cannot depend on what is placed later");
    } else {
        statement->state = BEING_EVALUATED;
        define(statement, param_value(assembly, statement));
    }
    return statement->resolved;
}

static void report_undeclared(YetiAssembly *assembly, const YetiNode *name) {
    Diagnostics *diagnostics = assembly->diagnostics;
    if (diagnostics->errors > MAX_MESSAGES ||
        g_hash_table_contains(assembly->program.skipped_words, name->name))
        return;
    if (is_unsupported_vendor_word(name->name))
        return report_vendor_word(diagnostics, name->span, name->name);
    diag_error(diagnostics, name->span, "'%s' is not declared", name->name);
    Suggestion suggestion = {.wanted = name->name};
    FOR_DECLARATIONS (statement, assembly, STATEMENT_PARAM, STATEMENT_LABEL)
        suggestion_offer(&suggestion, statement->word->name);
    if (!suggestion.best && strlen(name->name) <= 3 && g_ascii_isdigit(name->name[1]) &&
        strchr("RDT", g_ascii_toupper(name->name[0])))
        diag_hint(diagnostics, "registers count in hex: R0 to Rf, D0 to De, T00 to T2f");
    diag_suggest(diagnostics, &suggestion);
}

YetiValue name_value(YetiAssembly *assembly, const YetiNode *name) {
    Statement *statement = declaration_of(assembly, name);
    if (statement) return declared_value(assembly, statement, name);
    const YetiSetting *given = take_setting(assembly, name->name);
    if (given) return given->value;
    if (is_word(name, "ENDLESS")) return integer_value(ENDLESS_LENGTH);
    if (is_word(name, "true") || is_word(name, "false"))
        return integer_value(is_word(name, "true"));
    if (is_word(name, "inf") || is_word(name, "nan"))
        return (YetiValue){.real = is_word(name, "inf") ? INFINITY : NAN, .kind = VALUE_REAL};
    report_undeclared(assembly, name);
    return (YetiValue){0};
}

void report_unused_settings(YetiAssembly *assembly) {
    g_autoptr(GList) names =
        g_list_sort(g_hash_table_get_keys(assembly->settings), (GCompareFunc)strcmp);
    for (const GList *name = names; name && assembly->diagnostics->warnings <= MAX_MESSAGES;
         name = name->next) {
        const YetiSetting *given = g_hash_table_lookup(assembly->settings, name->data);
        if (given->used || strcmp(name->data, "_") == 0) continue;
        if (given->is_color && is_color_of_unnamed_queue(assembly->object, given->value.integer))
            continue;
        diag_warning(assembly->diagnostics, NO_SPAN, "%s has no use for the setting '%s'",
                     assembly->source->path, (const char *)name->data);
        if (given->is_color)
            diag_hint(assembly->diagnostics,
                      "no queue has that name; if the queues have their colors written in, give "
                      "the layout the same ones, with color(N)");
        Suggestion suggestion = {.wanted = name->data};
        FOR_DECLARATIONS (param, assembly, STATEMENT_PARAM, STATEMENT_PARAM)
            suggestion_offer(&suggestion, param->word->name);
        diag_suggest(assembly->diagnostics, &suggestion);
    }
}

// Puts the instructions in order, and gives labels and tasks their places among them.
#include "assembler/assembly.h"

#include <string.h>

static Statement *implied_statement(YetiAssembly *assembly, StatementKind kind, Span span,
                                    const char *name, int code) {
    Statement *statement = ARENA_NEW(assembly->scratch, Statement, 1);
    YetiNode word = {NODE_NAME, code, span, .name = name};
    *statement =
        (Statement){kind, .span = span, .word = arena_copy(assembly->scratch, &word, sizeof word)};
    return statement;
}

static void add_label(YetiAssembly *assembly, Statement *statement) {
    Object *object = assembly->object;
    statement->index = assembly->instructions->len;
    object->labels[object->label_count++] =
        (Label){keep_string(assembly, statement->word->name), statement->index,
                statement->kind != STATEMENT_LABEL};
}

// A block whose end can be reached gets a `term` there.
static void end_block(YetiAssembly *assembly, Span span) {
    GPtrArray *code = assembly->instructions;
    const Object *object = assembly->object;
    if (object->labels[object->label_count - 1].instruction < code->len) {
        const Statement *last = code->pdata[code->len - 1];
        if (!instruction_falls_through(&(Instruction){last->word->code, .guard = !!last->guard}))
            return;
    }
    g_ptr_array_add(code,
                    implied_statement(assembly, STATEMENT_INSTRUCTION, span, "term", OP_TERM));
}

// Adds the labels and instructions that are outside all blocks, or else those that are inside.
// Returns the last of them.
static const Statement *add_code(YetiAssembly *assembly, bool outside) {
    const Statement *last = NULL;
    bool in_block = false;
    for (Statement *statement = assembly->program.statements; statement;
         statement = statement->next) {
        StatementKind kind = statement->kind;
        in_block |= kind == STATEMENT_TASK || kind == STATEMENT_HANDLER;
        bool is_label = kind >= STATEMENT_TASK && kind <= STATEMENT_LABEL;
        if (in_block != outside && (is_label || kind >= STATEMENT_INSTRUCTION)) {
            if (is_label) add_label(assembly, statement);
            if (kind == STATEMENT_INSTRUCTION) g_ptr_array_add(assembly->instructions, statement);
            if (kind == STATEMENT_BLOCK_END) end_block(assembly, statement->span);
            last = statement;
        }
        in_block &= kind != STATEMENT_BLOCK_END;
    }
    return last;
}

// Code outside any block is the main task. So is nothing, in a kernel that has only data.
static void add_implied_task(YetiAssembly *assembly, bool has_blocks) {
    Object *object = assembly->object;
    object->label_count = 1;
    const Statement *last = add_code(assembly, true);
    if (!last && has_blocks) {
        object->label_count = 0;
        return;
    }
    const char *name = "main";
    while (g_hash_table_contains(assembly->names, name))
        name = arena_printf(assembly->scratch, "_%s", name);
    object->labels[0] = (Label){keep_string(assembly, name), 0, true};
    object->tasks[MAIN_TASK] = (Task){object->labels[0].name, .active = true};
    end_block(assembly, last ? last->span : (Span){assembly->source, 0, 0});
}

static void set_status(YetiAssembly *assembly, const YetiNode *words, Task *task) {
    FOR_NODES (word, words) {
        task->active |= is_word(word, "active");
        task->blocked |= is_word(word, "block");
        if (!is_word(word, "active") && !is_word(word, "block") && !is_word(word, "idle"))
            diag_error(assembly->diagnostics, word->span, "expected active, block or idle");
    }
}

static void add_task(YetiAssembly *assembly, const Statement *statement, int number) {
    Task *task = &assembly->object->tasks[number];
    if (task->name) {
        diag_error(assembly->diagnostics, statement->span, "task %d is already '%s'", number,
                   task->name);
        if (!g_hash_table_contains(assembly->names, task->name))
            diag_hint(assembly->diagnostics, "instructions outside any block form that task");
    }
    const YetiNode *status = item_value(statement->attributes, "status");
    *task = (Task){keep_string(assembly, statement->word->name), statement->index,
                   .active = !status && number == MAIN_TASK};
    set_status(assembly, status, task);
}

static void add_numbered_task(YetiAssembly *assembly, const Statement *statement,
                              const YetiNode *id) {
    YetiValue value = evaluate(assembly, id);
    int errors = assembly->diagnostics->errors;
    if (value.kind == VALUE_INTEGER && value.integer >= 0 && value.integer < MAIN_TASK) {
        diag_error(assembly->diagnostics, id->span, "data tasks (0 to 7) are not supported");
        diag_hint(assembly->diagnostics, "receive in a loop, in one of the tasks 8 to 28");
        return;
    }
    if (value.kind == VALUE_INTEGER && value.integer == TIMER_TASK) {
        diag_error(assembly->diagnostics, id->span,
                   "task 30 is the timer's, which is not supported");
        diag_hint(assembly->diagnostics, "use one of the tasks 8 to 28");
        return;
    }
    int number = (int)value_between(assembly, value, id->span, MAIN_TASK, TEARDOWN_TASK);
    if (value.kind && assembly->diagnostics->errors == errors)
        add_task(assembly, statement, number);
}

// A task with no `id` takes the lowest that is free; `main` has the first choice.
static void add_tasks(YetiAssembly *assembly) {
    const Task *tasks = assembly->object->tasks;
    FOR_DECLARATIONS (statement, assembly, STATEMENT_TASK, STATEMENT_HANDLER) {
        check_attributes(assembly, statement, statement->kind == STATEMENT_TASK ? "id status" : "");
        const YetiNode *id = item_value(statement->attributes, "id");
        if (id) add_numbered_task(assembly, statement, id);
        if (!id && statement->kind == STATEMENT_TASK && is_word(statement->word, "main"))
            add_task(assembly, statement, MAIN_TASK);
    }
    FOR_DECLARATIONS (statement, assembly, STATEMENT_TASK, STATEMENT_TASK) {
        if (item_value(statement->attributes, "id") || is_word(statement->word, "main")) continue;
        int number = MAIN_TASK;
        while (number < TEARDOWN_TASK - 1 && tasks[number].name) number++;
        add_task(assembly, statement, number);
    }
}

// With no task at all, the handler `main`, or else the first, becomes the main task.
static void promote_handler(YetiAssembly *assembly) {
    Statement *chosen = NULL;
    FOR_DECLARATIONS (statement, assembly, STATEMENT_TASK, STATEMENT_HANDLER) {
        if (statement->kind == STATEMENT_TASK) return;
        if (!chosen || is_word(statement->word, "main")) chosen = statement;
    }
    if (chosen && !assembly->object->tasks[MAIN_TASK].name) add_task(assembly, chosen, MAIN_TASK);
}

bool order_instructions(YetiAssembly *assembly) {
    Object *object = assembly->object;
    bool has_blocks = number_statements(assembly, STATEMENT_TASK, STATEMENT_HANDLER);
    uint32_t labels = number_statements(assembly, STATEMENT_TASK, STATEMENT_LABEL);
    object->labels = ARENA_NEW(object->arena, Label, labels + 1);
    add_implied_task(assembly, has_blocks);
    add_code(assembly, false);
    object->code_count = assembly->instructions->len;
    add_tasks(assembly);
    promote_handler(assembly);
    return labels <= MAX_DECLARATIONS;
}

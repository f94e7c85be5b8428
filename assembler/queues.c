// Input and output queues, their filters, and FIFOs.
#include "assembler/assembly.h"

#include <string.h>

// The number in `register(IQn)`, or -1.
static int queue_register(YetiAssembly *assembly, const Statement *statement, YetiValueKind kind,
                          const char *example) {
    check_attributes(assembly, statement, "register");
    const YetiNode *node =
        required_item(assembly, statement, statement->attributes, "register", example);
    YetiValue value = node ? evaluate(assembly, node) : (YetiValue){0};
    if (value.kind == kind) return (int)value.integer;
    if (value.kind)
        diag_error(assembly->diagnostics, node->span, "expected a queue as in '%s'", example);
    return -1;
}

static bool name_queue(YetiAssembly *assembly, const Statement *statement, const char **name) {
    if (*name)
        return diag_error(assembly->diagnostics,
                          item_value(statement->attributes, "register")->span,
                          "this register already belongs to '%s'", *name);
    *name = keep_string(assembly, statement->word->name);
    return true;
}

static Filter build_filter(YetiAssembly *assembly, const YetiNode *name) {
    const Statement *found = NULL;
    FOR_DECLARATIONS (statement, assembly, STATEMENT_FILTER, STATEMENT_FILTER) {
        if (!is_word(name, statement->word->name)) continue;
        if (found)
            diag_error(assembly->diagnostics, statement->span, "'%s' is declared twice",
                       name->name);
        found = statement;
    }
    if (!found) {
        if (!is_word(name, "NONE") &&
            (name->literal.kind != VALUE_INTEGER || name->literal.integer))
            diag_error(assembly->diagnostics, name->span, "no filter has this name");
        return (Filter){0};
    }
    check_attributes(assembly, found, "");
    const YetiNode *fields = checked_fields(assembly, found, "limit maxpass start", "");
    return (Filter){keep_string(assembly, name->name),
                    item_between(assembly, fields, "limit", 0, UINT16_MAX, 0),
                    item_between(assembly, fields, "maxpass", 0, UINT16_MAX, 0),
                    item_between(assembly, fields, "start", 0, UINT16_MAX, 0)};
}

// A color that Paint binds to the queue's name wins, so a listing can stand in for its source.
static uint8_t queue_color(YetiAssembly *assembly, const Statement *statement,
                           const YetiNode *fields) {
    const YetiSetting *given = g_hash_table_lookup(assembly->settings, statement->word->name);
    if (given && given->is_color)
        return value_between(assembly, take_setting(assembly, statement->word->name)->value,
                             statement->span, 0, COLOR_COUNT - 1);
    required_item(assembly, statement, fields, "color", "= {.color=3}");
    return item_between(assembly, fields, "color", 0, COLOR_COUNT - 1, 0);
}

static int filtered_queues(const Object *object) {
    int count = 0;
    for (int queue = 0; queue < FABRIC_QUEUES; queue++)
        count += object->inputs[queue].filter.name != NULL;
    return count;
}

static void build_fabric_queue(YetiAssembly *assembly, const Statement *statement) {
    bool input = statement->kind == STATEMENT_IQUEUE;
    int number = input ? queue_register(assembly, statement, VALUE_INPUT_QUEUE, "register(IQ0)")
                       : queue_register(assembly, statement, VALUE_OUTPUT_QUEUE, "register(OQ0)");
    const YetiNode *fields = input ? checked_fields(assembly, statement, "color filter", "doubling")
                                   : checked_fields(assembly, statement, "color", "");
    if (number < 0) return;
    Queue *queue = &(input ? assembly->object->inputs : assembly->object->outputs)[number];
    if (!name_queue(assembly, statement, &queue->name)) return;
    if (input && item_value(fields, "filter"))
        queue->filter = build_filter(assembly, item_value(fields, "filter"));
    if (queue->filter.name && filtered_queues(assembly->object) > FILTER_COUNT)
        diag_error(assembly->diagnostics, item_value(fields, "filter")->span,
                   "too many queues have a filter: a PE has %d filters", FILTER_COUNT);
    queue->color = queue_color(assembly, statement, fields);
}

static bool is_storage(const Object *object, int first, int count) {
    for (uint32_t i = 0; i < object->descriptor_count; i++)
        if (object->descriptors[i].preloaded == NO_REGISTER &&
            words_overlap(first, count, object->descriptors[i].address, DESCRIPTOR_WORDS))
            return false;
    return first + count <= MEMORY_WORDS &&
           !words_overlap(first, count, object->origin,
                          (int)object->code_count * INSTRUCTION_WORDS);
}

static void build_fifo(YetiAssembly *assembly, const Statement *statement) {
    int number = queue_register(assembly, statement, VALUE_FIFO, "register(FQ0)");
    const YetiNode *fields = checked_fields(assembly, statement, "base length words", "");
    if (number < 0) return;
    Fifo *fifo = &assembly->object->fifos[number];
    if (!name_queue(assembly, statement, &fifo->name) ||
        !required_item(assembly, statement, fields, "base", ".base=store") ||
        !required_item(assembly, statement, fields, "length", ".length=64"))
        return;
    fifo->base = item_between(assembly, fields, "base", 0, MEMORY_WORDS - 1, 0);
    fifo->length = item_between(assembly, fields, "length", 1, MEMORY_WORDS, 1);
    fifo->words = item_between(assembly, fields, "words", 1, 2, 1);
    if (!is_storage(assembly->object, fifo->base, fifo->length * fifo->words))
        diag_error(assembly->diagnostics, statement->span,
                   "the FIFO's %d words from 0x%x run into code, a descriptor or the end of memory",
                   fifo->length * fifo->words, fifo->base);
}

void build_queues(YetiAssembly *assembly) {
    FOR_DECLARATIONS (statement, assembly, STATEMENT_IQUEUE, STATEMENT_OQUEUE)
        build_fabric_queue(assembly, statement);
    FOR_DECLARATIONS (statement, assembly, STATEMENT_FIFO, STATEMENT_FIFO)
        build_fifo(assembly, statement);
}

int evaluate_queue(YetiAssembly *assembly, const YetiNode *node, bool input) {
    const Object *object = assembly->object;
    for (int queue = 0; queue < QUEUE_COUNT; queue++) {
        const char *name = object_queue_name(object, queue, input);
        if (name && is_word(node, name)) return queue;
    }
    YetiValue value = evaluate(assembly, node);
    if (value.kind == (input ? VALUE_OUTPUT_QUEUE : VALUE_INPUT_QUEUE)) {
        diag_error(assembly->diagnostics, node->span, "an %s queue is needed here",
                   input ? "input" : "output");
        return 0;
    }
    int queue = value.kind < VALUE_INPUT_QUEUE
                    ? (int)value_between(assembly, value, node->span, 0, QUEUE_COUNT - 1)
                    : (int)value.integer + (value.kind == VALUE_FIFO ? FABRIC_QUEUES : 0);
    if (value.kind && !object_queue_name(object, queue, input))
        diag_error(assembly->diagnostics, node->span, "no %s is declared with this register",
                   queue >= FABRIC_QUEUES ? "fifo"
                   : input                ? "iqueue"
                                          : "oqueue");
    return queue;
}

// An object as Yeti. Every address and annotation is spelled out, so nothing is left to defaults.
#include "assembler/assembler.h"
#include "assembler/syntax.h"

#include <inttypes.h>
#include <string.h>

enum { VALUES_A_LINE = 8, SHORTEST_FILL = 4 };

// Names and places are spelled at each use, so a small object could make a huge text.
static bool has_room(const GString *out) { return out->len <= MAX_DISASSEMBLY_BYTES; }

static void append_head(GString *out, const char *keyword, const char *name) {
    g_string_append_printf(out, "%s ", keyword);
    yeti_name_append(out, name);
}

static void append_typed_name(GString *out, const DataType *type, const char *name) {
    if (type->record) append_head(out, "record", type->record->name);
    append_head(out, type->record ? "" : scalar_info[type->scalar].name, name);
    for (int i = 0; i < type->rank; i++) {
        g_string_append_c(out, '[');
        if (type->dimensions[i].name) {
            yeti_name_append(out, type->dimensions[i].name);
            g_string_append_c(out, '=');
        }
        g_string_append_printf(out, "%u]", type->dimensions[i].extent);
    }
}

static uint64_t initial_element(const Symbol *symbol, uint32_t index) {
    uint64_t bits = 0;
    for (int width = scalar_info[symbol->type].words, i = width; i--;)
        bits = bits << 16 | symbol->initial[index * width + i];
    return bits;
}

static void append_initial_values(GString *out, const Symbol *symbol) {
    uint32_t count = symbol->initial_words / scalar_info[symbol->type].words;
    g_string_append(out, " = {");
    for (uint32_t at = 0, items = 0; at < count; items++) {
        uint64_t bits = initial_element(symbol, at);
        uint32_t run = 1;
        while (at + run < count && initial_element(symbol, at + run) == bits) run++;
        if (items) g_string_append(out, items % VALUES_A_LINE ? ", " : ",\n    ");
        if (run >= SHORTEST_FILL)
            g_string_append_printf(out, "fill(%u, 0x%" PRIx64 ")", run, bits);
        else
            g_string_append_printf(out, "0x%" PRIx64, bits);
        at += run >= SHORTEST_FILL ? run : 1;
    }
    g_string_append_c(out, '}');
}

static void append_symbol(GString *out, const Symbol *symbol) {
    DataType type = symbol_type(symbol);
    if (symbol->local) g_string_append(out, "local ");
    append_typed_name(out, &type, symbol->name);
    g_string_append_printf(out, " address(0x%x)", symbol->address);
    if (symbol->initial_words) append_initial_values(out, symbol);
    g_string_append(out, ";\n");
}

static void append_filter(GString *out, const Object *object, int queue) {
    const Filter *filter = &object->inputs[queue].filter;
    if (!filter->name) return;
    while (queue--)
        if (g_strcmp0(object->inputs[queue].filter.name, filter->name) == 0) return;
    append_head(out, "filter", filter->name);
    g_string_append_printf(out, " = {.limit=%u, .maxpass=%u, .start=%u};\n", filter->limit,
                           filter->max_pass, filter->start);
}

static void append_queue(GString *out, const Queue *queue, int number, bool input) {
    if (!queue->name) return;
    append_head(out, input ? "iqueue" : "oqueue", queue->name);
    g_string_append_printf(out, " register(%cQ%d) = {.color=%u", input ? 'I' : 'O', number,
                           queue->color);
    if (queue->filter.name) {
        g_string_append(out, ", .filter=");
        yeti_name_append(out, queue->filter.name);
    }
    g_string_append(out, "};\n");
}

static void append_fifo(GString *out, const Object *object, int number) {
    const Fifo *fifo = &object->fifos[number];
    if (!fifo->name) return;
    append_head(out, "fifo", fifo->name);
    g_string_append_printf(out, " register(FQ%d) = {.base=", number);
    address_append(out, object, fifo->base);
    g_string_append_printf(out, ", .length=%u, .words=%u};\n", fifo->length, fifo->words);
}

static void append_loops(GString *out, const Descriptor *vector, bool strides) {
    g_string_append_printf(out, ", .%s=%s", strides ? "stride" : "extent",
                           vector->rank > 1 ? "{" : "");
    for (int i = vector->rank; i--;)
        g_string_append_printf(out, "%d%s", strides ? vector->strides[i] : vector->extents[i],
                               i ? "," : "");
    if (vector->rank > 1) g_string_append_c(out, '}');
}

void descriptor_fields_append(GString *out, const Object *object, const Descriptor *descriptor) {
    g_string_append_printf(out, "{.length=%u", descriptor->length);
    if (descriptor->kind == DESCRIPTOR_VECTOR) {
        g_string_append(out, ", .base=");
        address_append(out, object, descriptor->base);
        if (descriptor->rank > 1 || descriptor->extents[0] != descriptor->length)
            append_loops(out, descriptor, false);
        append_loops(out, descriptor, true);
    } else {
        char letter = descriptor->kind == DESCRIPTOR_RECV ? 'I' : 'O';
        g_string_append_printf(out, ", .qid=%cQ%d",
                               descriptor->queue < FABRIC_QUEUES ? letter : 'F',
                               descriptor->queue % FABRIC_QUEUES);
        if (descriptor->microthread != NO_MICROTHREAD)
            g_string_append_printf(out, ", .utid=%d, .upr=HIGH", descriptor->microthread);
    }
    if (descriptor->save) g_string_append(out, ", .save=1");
    if (descriptor->step) g_string_append(out, ", .step=1");
    if (descriptor->wave) g_string_append(out, ", .wave=1");
    if (descriptor->exits_loop) g_string_append(out, ", .rchoasjt=1");
    if (descriptor->control) g_string_append(out, ", .control=1");
    g_string_append_c(out, '}');
}

static void append_descriptor(GString *out, const Object *object, const Descriptor *descriptor) {
    append_head(out, statement_keyword(STATEMENT_VECTOR + descriptor->kind), descriptor->name);
    if (descriptor->preloaded == NO_REGISTER)
        g_string_append_printf(out, " address(0x%x) = ", descriptor->address);
    else
        g_string_append_printf(out, " register(T%02x) = ", descriptor->preloaded);
    descriptor_fields_append(out, object, descriptor);
    g_string_append(out, ";\n");
}

static void append_block_head(GString *out, const Object *object, const Label *label) {
    static const char *const statuses[2][2] = {{"idle", "block"}, {"active", "active, block"}};
    int number = MAIN_TASK;
    while (number < THREAD_COUNT && g_strcmp0(object->tasks[number].name, label->name) != 0)
        number++;
    g_string_append(out, label == object->labels ? "\n" : "}\n\n");
    append_head(out, number < THREAD_COUNT ? "task" : "handler", label->name);
    if (number < THREAD_COUNT)
        g_string_append_printf(
            out, " id(%d) status(%s)", number,
            statuses[object->tasks[number].active][object->tasks[number].blocked]);
    g_string_append(out, " {\n");
}

static void append_annotation(GString *out, const Location *location) {
    g_string_append(out, "; //@");
    location_append(out, location);
    g_string_append_c(out, '\n');
}

static void append_code(GString *out, const Object *object) {
    uint32_t next = 0;
    for (uint32_t i = 0; i < object->code_count && has_room(out); i++) {
        for (; next < object->label_count && object->labels[next].instruction == i && has_room(out);
             next++) {
            if (object->labels[next].opens_block) {
                append_block_head(out, object, &object->labels[next]);
            } else {
                yeti_name_append(out, object->labels[next].name);
                g_string_append(out, ":\n");
            }
        }
        g_string_append(out, object->statements[i] ? "    statement " : "    ");
        instruction_append(out, object, i);
        append_annotation(out, object->locations[i]);
    }
    g_string_append(out, "}\n");
}

static void append_record(GString *out, const Record *record) {
    append_head(out, "record", record->name);
    g_string_append_printf(out, " size(%u) {\n", record->words);
    for (uint32_t i = 0; i < record->member_count && has_room(out); i++) {
        g_string_append(out, "    ");
        append_typed_name(out, &record->members[i].type, record->members[i].name);
        g_string_append_printf(out, " offset(%u);\n", record->members[i].offset);
    }
    g_string_append(out, "}\n");
}

static void append_variable(GString *out, const Object *object, const DebugVariable *variable) {
    g_string_append(out, "variable ");
    append_typed_name(out, &variable->type, variable->name);
    if (variable->place.kind) {
        g_string_append(out, variable->indirect ? " via(" : " at(");
        operand_append(out, object, variable->place);
        g_string_append_c(out, ')');
    }
    g_string_append_printf(out, " scope(0x%x, 0x%x)", object_address(object, variable->first),
                           object_address(object, variable->end));
    append_annotation(out, variable->declared);
}

GString *disassemble(const Object *object, const char *name, Diagnostics *diagnostics) {
    GString *out = g_string_new(NULL);
    for (uint32_t i = 0; i < object->symbol_count && has_room(out); i++)
        append_symbol(out, &object->symbols[i]);
    for (int i = 0; i < FABRIC_QUEUES; i++) append_filter(out, object, i);
    for (int i = 0; i < FABRIC_QUEUES; i++) append_queue(out, &object->inputs[i], i, true);
    for (int i = 0; i < FABRIC_QUEUES; i++) append_queue(out, &object->outputs[i], i, false);
    for (int i = 0; i < FIFO_COUNT; i++) append_fifo(out, object, i);
    for (uint32_t i = 0; i < object->descriptor_count && has_room(out); i++)
        append_descriptor(out, object, &object->descriptors[i]);
    if (object->independent) g_string_append(out, "independent;\n");
    g_string_append_printf(out, "origin 0x%x;\n", object->origin);
    append_code(out, object);
    for (uint32_t i = 0; i < object->record_count && has_room(out); i++)
        append_record(out, &object->records[i]);
    for (uint32_t i = 0; i < object->variable_count && has_room(out); i++)
        append_variable(out, object, &object->variables[i]);
    if (has_room(out)) return out;
    g_string_free(out, true);
    diag_error(diagnostics, NO_SPAN, "the disassembly of %s is past the limit of %d bytes", name,
               MAX_DISASSEMBLY_BYTES);
    return NULL;
}

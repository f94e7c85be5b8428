// Writes the head of a listing: parameters, data, queues and descriptors.
#include "assembler/assembler.h"
#include "compiler/tungsten/back/listing.h"

static void end_group(GString *out) {
    if (out->len && !g_str_has_suffix(out->str, "\n\n")) g_string_append_c(out, '\n');
}

static void write_parameters(Listing *listing) {
    const Program *program = listing->assembly->module->program;
    for (int i = 0; i < program->parameter_count; i++) {
        const Parameter *parameter = program->parameters[i];
        const ScalarInfo *info = &scalar_info[parameter->type];
        g_string_append(listing->out, "param ");
        yeti_name_append(listing->out, unique_name(listing, parameter->name));
        int32_t number = info->words == 1 ? (int16_t)parameter->bits : (int32_t)parameter->bits;
        if (info->is_signed && !info->is_float)
            g_string_append_printf(listing->out, " = %d;\n", number);
        else
            g_string_append_printf(listing->out, info->is_float ? " = 0x%x;\n" : " = %u;\n",
                                   parameter->bits);
    }
}

void write_dimensions(GString *out, const Type *type) {
    for (; type->kind == TYPE_ARRAY; type = type->array.element) {
        g_string_append_c(out, '[');
        if (type->array.label) {
            yeti_name_append(out, type->array.label);
            g_string_append_c(out, '=');
        }
        g_string_append_printf(out, "%u]", type->array.extent);
    }
}

static void write_initial(GString *out, const uint16_t *words, uint32_t count, uint32_t width) {
    enum { PER_LINE = 8 };
    for (uint32_t i = 0; i < count; i += width) {
        uint64_t bits = 0;
        for (uint32_t k = 0; k < width && i + k < count; k++)
            bits |= (uint64_t)words[i + k] << 16 * k;
        g_string_append(out, !i ? " = {" : i / width % PER_LINE ? ", " : ",\n    ");
        g_string_append_printf(out, "0x%" G_GINT64_MODIFIER "x", bits);
    }
    g_string_append(out, count ? "};\n" : ";\n");
}

static void write_variable(GString *out, const Variable *variable, const char *name, int address) {
    const Type *element = type_innermost(variable->type);
    ScalarType scalar = element->kind == TYPE_SCALAR ? element->scalar : SCALAR_U16;
    g_string_append_printf(out, "%s%s ", variable->exported ? "" : "local ",
                           scalar_info[scalar].name);
    yeti_name_append(out, name);
    write_dimensions(out, variable->type);
    if (element->kind == TYPE_RECORD) g_string_append_printf(out, "[%u]", element->words);
    g_string_append_printf(out, " address(0x%x)", address);
    write_initial(out, variable->initial, variable->initial_words, scalar_info[scalar].words);
}

static void write_storage(Listing *listing, const Storage *storage) {
    const char *name = listing->symbols[storage->id];
    if (storage->variable) {
        write_variable(listing->out, storage->variable, name, storage->address);
        if (storage->words == storage->variable->type->words) return;
        name = unique_name(listing, name); // an overlay reaches further
    }
    g_string_append(listing->out, "local u16 ");
    yeti_name_append(listing->out, name);
    g_string_append_printf(listing->out, "[%u] address(0x%x)", storage->words, storage->address);
    write_initial(listing->out, storage->initial, storage->variable ? 0 : storage->initial_words,
                  1);
}

// What the host can name gets its name first.
static const char **name_data(Listing *listing) {
    const Module *module = listing->assembly->module;
    const Program *program = module->program;
    const char **names = g_new0(const char *, program->variable_count);
    for (int i = 0; i < program->variable_count; i++) {
        const Variable *variable = program->variables[i];
        if (!variable->exported) continue;
        names[i] = unique_name(listing, variable->name);
        if (!variable->overlays) listing->symbols[module->statics[i].home.storage->id] = names[i];
    }
    EACH (Storage, storage, listing->assembly->placed)
        if (!listing->symbols[storage->id])
            listing->symbols[storage->id] = unique_name(listing, storage->name);
    return names;
}

static void write_data(Listing *listing, const char **names) {
    const Module *module = listing->assembly->module;
    EACH (Storage, storage, listing->assembly->placed) write_storage(listing, storage);
    for (int i = 0; i < module->program->variable_count; i++) {
        const Variable *variable = module->program->variables[i];
        const Storage *storage = module->statics[i].home.storage;
        if (variable->overlays && storage && listing->symbols[storage->id])
            write_variable(listing->out, variable,
                           names[i] ? names[i] : unique_name(listing, variable->name),
                           storage->address);
    }
}

static void open_declaration(GString *out, const char *kind, const char *name) {
    g_string_append_printf(out, "%s ", kind);
    yeti_name_append(out, name);
}

static void write_input(GString *out, const Channel *socket) {
    const SocketFilter *filter = &socket->socket.filter;
    if (filter->name) {
        open_declaration(out, "filter", filter->name);
        g_string_append_printf(out, " = {.limit=%u, .maxpass=%u, .start=%u};\n", filter->limit,
                               filter->max_pass, filter->start);
    }
    open_declaration(out, "iqueue", socket->name);
    g_string_append_printf(out, " register(IQ%d) = {.color=%d", socket->socket.input_queue,
                           socket->socket.color);
    if (filter->name) yeti_name_append(g_string_append(out, ", .filter="), filter->name);
    g_string_append(out, "};\n");
}

static void write_fifo(Listing *listing, const Channel *fifo) {
    open_declaration(listing->out, "fifo", fifo->name);
    g_string_append_printf(listing->out, " register(FQ%d) = {.base=", fifo->fifo.number);
    write_address(listing, listing->assembly->module->channels[fifo->id].storage, 0);
    g_string_append_printf(listing->out, ", .length=%u, .words=%d};\n", fifo->fifo.length,
                           scalar_info[fifo->type].words);
}

static void write_output(GString *out, const Channel *socket) {
    open_declaration(out, "oqueue", socket->name);
    g_string_append_printf(out, " register(OQ%d) = {.color=%d};\n", socket->socket.output_queue,
                           socket->socket.color);
}

static void write_queues(Listing *listing) {
    const Program *program = listing->assembly->module->program;
    const Channel *inputs[FABRIC_QUEUES] = {0}, *outputs[FABRIC_QUEUES] = {0};
    for (int i = 0; i < program->channel_count; i++) {
        const Channel *channel = program->channels[i];
        if (channel->kind != CHANNEL_SOCKET) continue;
        int in = channel->socket.input_queue, out = channel->socket.output_queue;
        if (in != UNSET) inputs[in] = channel;
        if (out != UNSET) outputs[out] = channel;
    }
    for (int queue = 0; queue < FABRIC_QUEUES; queue++)
        if (inputs[queue]) write_input(listing->out, inputs[queue]);
    for (int queue = 0; queue < FABRIC_QUEUES; queue++)
        if (outputs[queue]) write_output(listing->out, outputs[queue]);
    for (int i = 0; i < program->channel_count; i++)
        if (program->channels[i]->kind == CHANNEL_FIFO) write_fifo(listing, program->channels[i]);
}

// A field that is set at run time is declared with a harmless value.
static int declared(const Value *field, int otherwise) {
    return field && ir_is_constant(field) ? (int)field->bits : otherwise;
}

static void write_walk(Listing *listing, const DescriptorShape *shape) {
    GString *out = listing->out;
    const Value *index = shape->fields[FIELD_BASE];
    Memory start = {shape->storage, shape->offset + declared(index, 0)};
    if (index && index->op == IR_ADDRESS)
        start = (Memory){index->memory.storage, shape->offset + index->memory.offset};
    g_string_append(out, ", .base=");
    write_address(listing, start.storage, start.offset);
    if (shape->rank > 1) {
        int outer = declared(shape->fields[FIELD_LENGTH], 0);
        for (int level = 0; level + 1 < shape->rank; level++)
            outer /= MAX(declared(shape->fields[FIELD_EXTENTS + level], 1), 1);
        g_string_append_printf(out, ", .extent={%d", MAX(outer, 1));
        for (int level = shape->rank - 2; level >= 0; level--)
            g_string_append_printf(out, ",%d", declared(shape->fields[FIELD_EXTENTS + level], 1));
        g_string_append_c(out, '}');
    }
    g_string_append(out, shape->rank > 1 ? ", .stride={" : ", .stride=");
    for (int level = shape->rank - 1; level >= 0; level--)
        g_string_append_printf(out, level ? "%d," : "%d",
                               (int16_t)declared(shape->fields[FIELD_STRIDES + level], 1));
    if (shape->rank > 1) g_string_append_c(out, '}');
    if (shape->channel) g_string_append(out, ", .save=1");
}

static void write_queue_end(GString *out, const DescriptorShape *shape) {
    const Channel *channel = shape->channel;
    if (channel->kind == CHANNEL_FIFO)
        g_string_append_printf(out, ", .qid=FQ%d", channel->fifo.number);
    else if (shape->sends)
        g_string_append_printf(out, ", .qid=OQ%d", channel->socket.output_queue);
    else
        g_string_append_printf(out, ", .qid=IQ%d", channel->socket.input_queue);
    if (shape->control) g_string_append(out, ", .control=1");
    if (shape->microthread != UNSET)
        g_string_append_printf(out, ", .utid=%d, .upr=HIGH", shape->microthread);
}

static void write_descriptor(Listing *listing, AsmDescriptor *descriptor) {
    GString *out = listing->out;
    const DescriptorShape *shape = &descriptor->shape;
    const Channel *channel = shape->channel;
    if (channel && channel->kind == CHANNEL_STREAM) {
        g_string_append_printf(out, "// T%02x is the stream %s\n", descriptor->number,
                               channel->name);
        return;
    }
    bool walks = !channel || channel->kind == CHANNEL_ITERATOR;
    const char *kind = walks ? "vector" : shape->sends ? "send" : "recv";
    g_autofree char *wanted =
        g_strconcat(channel ? channel->name : shape->storage->name, "_", kind, NULL);
    open_declaration(out, kind, descriptor->name = unique_name(listing, wanted));
    if (descriptor->number == UNSET)
        g_string_append_printf(out, " address(0x%x)", descriptor->address);
    else
        g_string_append_printf(out, " register(T%02x)", descriptor->number);
    g_string_append_printf(out, " = {.length=%d", declared(shape->fields[FIELD_LENGTH], 0));
    if (walks)
        write_walk(listing, shape);
    else
        write_queue_end(out, shape);
    g_string_append(out, "};\n");
}

void write_declarations(Listing *listing) {
    const Assembly *assembly = listing->assembly;
    g_autofree const char **names = name_data(listing);
    write_parameters(listing);
    end_group(listing->out);
    write_data(listing, names);
    end_group(listing->out);
    write_queues(listing);
    end_group(listing->out);
    EACH (AsmDescriptor, descriptor, assembly->descriptors.all)
        write_descriptor(listing, descriptor);
    end_group(listing->out);
    g_string_append_printf(listing->out, "origin 0x%x;\n", assembly->origin);
    if (assembly->module->independent) g_string_append(listing->out, "independent;\n");
}

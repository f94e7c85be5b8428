// Gives variables their C objects. Each is an object of its own type, for the debugger and the
// sanitizers to see, unless it shares another's words. Those that `.base` can reach also keep the
// addresses that they have on the machine.
#include "compiler/tungsten/c/writer.h"

enum { MOST_AUTOMATIC_WORDS = 8, ADDRESS_END = 1 << 16 };

typedef struct AddressedObject {
    int address, words;
    const char *name;
} AddressedObject;

// Which variables share a C object

static CObject *new_object(CWriter *writer, int address) {
    CObject object = {arena_list(writer->arena), .address = address};
    return arena_copy(writer->arena, &object, sizeof object);
}

static void add_to_object(CWriter *writer, CObject *object, const Variable *variable,
                          uint32_t offset) {
    writer->facts[variable->id].object = object;
    writer->facts[variable->id].offset = offset;
    g_ptr_array_add(object->variables, (void *)variable);
    object->words = MAX(object->words, offset + variable->type->words);
    object->is_exported |= variable->exported;
    bool is_pinned = variable->address != UNSET;
    object->is_global |= is_pinned || variable->initial_words || variable->file_level;
    object->is_addressed |= variable->base_is_read || variable->rebased ||
                            (writer->has_rebase && (variable->exported || is_pinned));
}

static int lower_pin_first(gconstpointer first, gconstpointer second) {
    const Variable *a = *(Variable *const *)first, *b = *(Variable *const *)second;
    return variable_root(a)->address - variable_root(b)->address ?: a->id - b->id;
}

const char *missing_register(int first, int words) {
    if (words_overlap(first, words, MAPPED_COUNTER, MAPPED_COUNTER_CONTROL + 1 - MAPPED_COUNTER))
        return "the cycle counter";
    if (touches_routing(first, words)) return "a register of a route, a switch or a queue";
    bool is_known = !words_overlap(first, words, MAPPED_FIRST, MAPPED_CACHE - MAPPED_FIRST) ||
                    (first == MAPPED_FLOAT_CONTROL && words == 1) ||
                    (first >= MAPPED_ROW && first + words <= MAPPED_COLUMN + 1);
    return is_known ? NULL : "a mapped register";
}

static void group_into_objects(CWriter *writer, GPtrArray *variables) {
    g_autoptr(GPtrArray) pinned = g_ptr_array_new();
    EACH (Variable, variable, variables) {
        const Variable *root = variable_root(variable);
        if (variable->by_reference || variable->is_constant) continue;
        if (root->address != UNSET) {
            g_ptr_array_add(pinned, variable);
            continue;
        }
        CObject *object = writer->facts[root->id].object;
        add_to_object(writer, object ?: new_object(writer, writer->compiled->addresses[root->id]),
                      variable, 0);
    }
    g_ptr_array_sort(pinned, lower_pin_first);
    CObject *object = NULL;
    EACH (Variable, variable, pinned) {
        int address = variable_root(variable)->address;
        // In memory, a subscript may run on from one pinned array into the next.
        if (!object || address >= object->address + (int)object->words + (address < MEMORY_WORDS))
            object = new_object(writer, address);
        add_to_object(writer, object, variable, address - object->address);
    }
    for (int id = 0; id < writer->program->channel_count; id++) {
        const Channel *channel = writer->program->channels[id];
        if (channel->kind == CHANNEL_FIFO)
            writer->facts[channel->fifo.store->id].object->is_global = true;
    }
}

// Addresses

static bool is_taken(const CWriter *writer, int address, int words) {
    for (guint i = 0; i < writer->addressed->len; i++) {
        const AddressedObject *other = &g_array_index(writer->addressed, AddressedObject, i);
        if (words_overlap(address, words, other->address, other->words)) return true;
    }
    return false;
}

// A local array that has no room of its own on the machine goes past the machine's addresses. If
// those run out too, it is a fault to use it there.
static int give_address(CWriter *writer, const CObject *object, const char *name) {
    AddressedObject addressed = {object->address, (int)object->words, name};
    if (addressed.address == UNSET || is_taken(writer, addressed.address, addressed.words)) {
        if (writer->spare_address + addressed.words > ADDRESS_END) return MEMORY_WORDS;
        addressed.address = writer->spare_address;
        writer->spare_address += addressed.words + addressed.words % 2;
    } else if (missing_register(addressed.address, addressed.words)) {
        return addressed.address;
    }
    use_prelude(writer, "WORDS");
    g_array_append_val(writer->addressed, addressed);
    return addressed.address;
}

void append_locator(GString *out, CWriter *writer) {
    g_string_append(out, "static u16 *locate(u16 address, const char *where) {\n");
    for (guint i = 0; i < writer->addressed->len; i++) {
        const AddressedObject *each = &g_array_index(writer->addressed, AddressedObject, i);
        if (!each->words) continue;
        g_string_append_printf(
            out, "    if ((u16)(address - 0x%x) < %d) return WORDS(&%s) + (address - 0x%x);\n",
            each->address, each->words, each->name, each->address);
    }
    g_string_append(out, "    return elsewhere(address, where);\n}\n\n");
}

// Declarations

// The variable that can lend the object its name and type, or NULL.
static const Variable *owner_of(const CWriter *writer, const CObject *object) {
    EACH (Variable, variable, object->variables)
        if (!writer->facts[variable->id].offset && variable->type->words == object->words &&
            variable->exported == object->is_exported)
            return variable;
    return NULL;
}

static uint16_t *initial_words(CWriter *writer, const CObject *object) {
    uint16_t *words = NULL;
    EACH (Variable, variable, object->variables) {
        if (!variable->initial_words) continue;
        words = words ?: ARENA_NEW(writer->arena, uint16_t, object->words);
        for (uint32_t i = 0; i < variable->initial_words; i++)
            words[writer->facts[variable->id].offset + i] |= variable->initial[i];
    }
    return words;
}

static const Type *object_type(CWriter *writer, const CObject *object, const Variable *owner) {
    return owner ? owner->type
                 : type_array(writer->arena, type_scalar(SCALAR_U16), object->words, NULL);
}

// Says where each of the object's variables lies, once the object is declared as `name`.
static void bind_variables(CWriter *writer, const CObject *object, const char *name,
                           const Variable *typed_owner) {
    int address = object->is_addressed ? give_address(writer, object, name) : UNSET;
    EACH (Variable, variable, object->variables) {
        uint32_t offset = writer->facts[variable->id].offset;
        CVariable *c_variable = &writer->c_variables[variable->id];
        *c_variable = (CVariable){{ACCESS_OBJECT, name, CONSTANT},
                                  .address = address == UNSET ? UNSET : address + (int)offset};
        if (variable->type->kind == TYPE_SCALAR)
            c_variable->bounds = type_bounds(variable->type->scalar);
        if (variable == typed_owner) continue;
        c_variable->location = (CLocation){ACCESS_WORDS, TEXT("WORDS(&%s)", name), CONSTANT};
        if (offset) c_variable->location.text = TEXT("%s + %u", c_variable->location.text, offset);
    }
}

// Exported arrays

static void list_array(CWriter *writer, const Variable *array, const char *name) {
    g_string_append(writer->arrays, ";\n");
    g_string_append_printf(writer->table, "    {%s, &%s, %u},\n",
                           string_literal(writer, array->name), name, 2 * array->type->words);
}

static void declare_host_copy(CWriter *writer, const Variable *array, const char *name,
                              const uint16_t *initial) {
    append_object(writer->arrays, writer, array->type, name, initial);
    list_array(writer, array, name);
    uint32_t words = array->type->words;
    if (!words) return;
    const char *shown = global_name(writer, TEXT("%s_shown", array->name));
    append_object(g_string_append(writer->statics, "static "), writer,
                  type_array(writer->arena, type_scalar(SCALAR_U16), words, NULL), shown, initial);
    g_string_append(writer->statics, ";\n");
    const char *arguments =
        TEXT("%s, WORDS(&%s), %s, %u", whole_words(writer, array).text, name, shown, words);
    g_string_append_printf(writer->copying_in, "    %s(%s);\n", use_prelude(writer, "copyin"),
                           arguments);
    g_string_append_printf(writer->copying_out, "    copyout(%s);\n", arguments);
}

static const char *export_name(CWriter *writer, const Variable *array) {
    const char *name = global_name(writer, array->name);
    if (strcmp(name, TEXT("%s_%s", writer->prefix, array->name)) != 0)
        diag_warning(writer->diagnostics, array->span, "in C, '%s' has to be called %s",
                     array->name, name);
    return name;
}

static void declare_global(CWriter *writer, const CObject *object, const char *const *exported) {
    const Variable *owner = owner_of(writer, object), *first = object->variables->pdata[0];
    bool is_public = owner && owner->exported;
    const char *name = is_public ? exported[owner->id]
                       : owner   ? global_name(writer, owner->name)
                                 : global_name(writer, TEXT("%s_words", first->name));
    const uint16_t *initial = initial_words(writer, object);
    GString *out = is_public ? writer->arrays : g_string_append(writer->statics, "static ");
    bool is_typed = append_object(out, writer, object_type(writer, object, owner), name, initial);
    if (is_public)
        list_array(writer, owner, name);
    else
        g_string_append(out, ";\n");
    if (!object->is_exported && !initial)
        g_string_append_printf(writer->preparation, "    memset(&%s, 0, sizeof %s);\n", name, name);
    bind_variables(writer, object, name, is_typed ? owner : NULL);
    EACH (Variable, variable, object->variables) {
        uint32_t offset = writer->facts[variable->id].offset;
        if (variable->exported && variable != owner)
            declare_host_copy(writer, variable, exported[variable->id],
                              initial ? initial + offset : NULL);
    }
}

// Registers that C can have

static const Variable *add_register(CWriter *writer, GPtrArray *variables, const char *name,
                                    int address, bool exported) {
    Variable variable = {name,
                         .type = type_scalar(SCALAR_XP),
                         .id = (int)variables->len,
                         .file_level = true,
                         .exported = exported,
                         .address = address,
                         .accumulator = UNSET};
    Variable *copy = arena_copy(writer->arena, &variable, sizeof variable);
    g_ptr_array_add(variables, copy);
    return copy;
}

static bool reaches_position(const CWriter *writer, GPtrArray *variables) {
    EACH (Variable, variable, variables)
        if (variable->address != UNSET &&
            words_overlap(variable->address, (int)variable->type->words, MAPPED_ROW, 2))
            return true;
    return writer->has_rebase && writer->compiled->rounding_unknown;
}

// It stands for the array from now on.
static void declare_base(CWriter *writer, const Variable *array) {
    CVariable *c_variable = &writer->c_variables[array->id];
    const char *wanted = TEXT("%s_base", array->name), *home = TEXT("0x%x", c_variable->address);
    const char *name =
        array->file_level
            ? global_name(writer, wanted)
            : declare_c_scalar(writer, "u16", wanted, writer->facts[array->id].is_captured, home);
    c_variable->location = (CLocation){ACCESS_ADDRESS, name, VARIES};
    if (!array->file_level) return;
    g_string_append_printf(writer->statics, "static u16 %s;\n", name);
    g_string_append_printf(writer->preparation, "    %s = %s;\n", name, home);
}

void declare_globals(CWriter *writer) {
    const Program *program = writer->program;
    g_autoptr(GPtrArray) variables = g_ptr_array_new();
    for (int id = 0; id < program->variable_count; id++)
        g_ptr_array_add(variables, (void *)program->variables[id]);
    if (reaches_position(writer, variables)) {
        add_register(writer, variables, "pe_row", MAPPED_ROW, true);
        add_register(writer, variables, "pe_column", MAPPED_COLUMN, true);
    }
    const Variable *mode =
        writer->compiled->rounding_unknown
            ? add_register(writer, variables, "rounding_mode", MAPPED_FLOAT_CONTROL, false)
            : NULL;
    group_into_objects(writer, variables);
    writer->addressed = arena_array(writer->arena, sizeof(AddressedObject));

    g_autofree const char **exported = g_new0(const char *, variables->len);
    EACH (Variable, variable, variables)
        if (variable->exported && variable->span.source)
            exported[variable->id] = export_name(writer, variable);
        else if (variable->exported)
            exported[variable->id] = global_name(writer, variable->name);
    EACH (Variable, variable, variables) {
        const CObject *object = writer->facts[variable->id].object;
        if (variable->accumulator != UNSET && writer->is_scheduled)
            writer->c_variables[variable->id].location = (CLocation){
                ACCESS_OBJECT, TEXT("running->sums[%d]", variable->accumulator), CONSTANT};
        else if (object && object->is_global && variable == object->variables->pdata[0])
            declare_global(writer, object, exported);
    }
    if (mode)
        writer->rounding_register = write_load(writer, whole_words(writer, mode), SCALAR_U16).text;
    EACH (Variable, variable, variables) {
        if (variable->initial_words) require_registers(writer, variable, variable->span);
        if (variable->rebased && variable->file_level) declare_base(writer, variable);
    }
}

void require_registers(CWriter *writer, const Variable *variable, Span span) {
    int address = variable_root(variable)->address, words = (int)variable->type->words;
    if (address == UNSET) return;
    const char *missing = missing_register(address, words);
    if (!missing && variable->written && words_overlap(address, words, MAPPED_ROW, 2))
        missing = "a store to the PE's position";
    if (missing)
        refuse_in_c(writer, span, TEXT("%s ('%s', at 0x%x)", missing, variable->name, address));
}

// Locals

const char *declare_c_scalar(CWriter *writer, const char *type, const char *wanted,
                             bool is_captured, const char *value) {
    const char *name = is_captured ? global_name(writer, wanted) : local_name(writer, wanted);
    const char *declarator = TEXT("%s%s%s", type, g_str_has_suffix(type, "*") ? "" : " ", name);
    if (is_captured)
        g_string_append_printf(writer->statics, "static %s;\n", declarator);
    else if (writer->body.persists)
        emit_line(writer, "static %s;", declarator);
    else
        emit_line(writer, "%s = %s;", declarator, value ?: "0");
    if (value && (is_captured || writer->body.persists)) emit_line(writer, "%s = %s;", name, value);
    return name;
}

bool is_c_scalar(const CWriter *writer, const Variable *variable) {
    return is_plain_scalar(variable) && variable->type->scalar != SCALAR_U64 &&
           !writer->facts[variable->id].object->is_global;
}

// As on the machine, a large array starts as zero and then keeps what it was left with.
static void declare_local(CWriter *writer, const CObject *object, const Variable *root) {
    const Variable *owner = owner_of(writer, object);
    bool is_outside = writer->facts[root->id].is_captured || object->is_addressed;
    const char *wanted = (owner ?: root)->name;
    const char *name = is_outside ? global_name(writer, wanted) : local_name(writer, wanted);
    g_autoptr(GString) text = g_string_new(NULL);
    bool is_typed = append_object(text, writer, object_type(writer, object, owner), name, NULL);
    if (is_outside)
        g_string_append_printf(writer->statics, "static %s;\n", text->str);
    else if (writer->body.persists || root->address_taken || object->words > MOST_AUTOMATIC_WORDS)
        emit_line(writer, "static %s;", text->str);
    else
        emit_line(writer, "%s = {0};", text->str);
    bind_variables(writer, object, name, is_typed ? owner : NULL);
}

void declare_variable(CWriter *writer, const Variable *variable, const char *value) {
    if (variable->is_constant) return;
    const VariableUse *facts = &writer->facts[variable->id];
    if (is_c_scalar(writer, variable))
        bind_variables(writer, facts->object,
                       declare_c_scalar(writer, element_type(writer, variable->type),
                                        variable->name, facts->is_captured, value),
                       variable);
    else if (!facts->object->is_global && !variable->overlays)
        declare_local(writer, facts->object, variable);
    if (variable->rebased) declare_base(writer, variable);
}

// Gives variables their C objects. Each is an object of its own type, for the debugger and the
// sanitizers to see, unless it shares another's words. Those that `.base` can reach also keep the
// addresses that they have on the machine.
#include "compiler/tungsten/c/writer.h"

enum { MOST_AUTOMATIC_WORDS = 8, ADDRESS_END = 1 << 16 };

typedef struct Located {
    int address, words;
    const char *name;
} Located;

// Regions

static Region *new_region(Writer *writer, int address) {
    Region region = {arena_list(writer->arena), .address = address};
    return arena_copy(writer->arena, &region, sizeof region);
}

static void join_region(Writer *writer, Region *region, const Variable *variable, uint32_t offset) {
    writer->facts[variable->id].region = region;
    writer->facts[variable->id].offset = offset;
    g_ptr_array_add(region->variables, (void *)variable);
    region->words = MAX(region->words, offset + variable->type->words);
    region->is_exported |= variable->exported;
    bool is_pinned = variable->address != UNSET;
    region->is_global |= is_pinned || variable->initial_words || variable->file_level;
    region->is_addressed |= variable->base_is_read || variable->rebased ||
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

static void find_regions(Writer *writer, GPtrArray *variables) {
    g_autoptr(GPtrArray) pinned = g_ptr_array_new();
    EACH (Variable, variable, variables) {
        const Variable *root = variable_root(variable);
        if (variable->by_reference || variable->is_constant) continue;
        if (root->address != UNSET) {
            g_ptr_array_add(pinned, variable);
            continue;
        }
        Region *region = writer->facts[root->id].region;
        join_region(writer, region ?: new_region(writer, writer->compiled->addresses[root->id]),
                    variable, 0);
    }
    g_ptr_array_sort(pinned, lower_pin_first);
    Region *region = NULL;
    EACH (Variable, variable, pinned) {
        int address = variable_root(variable)->address;
        // In memory, a subscript may run on from one pinned array into the next.
        if (!region || address >= region->address + (int)region->words + (address < MEMORY_WORDS))
            region = new_region(writer, address);
        join_region(writer, region, variable, address - region->address);
    }
    for (int id = 0; id < writer->program->channel_count; id++) {
        const Channel *channel = writer->program->channels[id];
        if (channel->kind == CHANNEL_FIFO)
            writer->facts[channel->fifo.store->id].region->is_global = true;
    }
}

// Addresses

static bool is_taken(const Writer *writer, int address, int words) {
    for (guint i = 0; i < writer->located->len; i++) {
        const Located *other = &g_array_index(writer->located, Located, i);
        if (words_overlap(address, words, other->address, other->words)) return true;
    }
    return false;
}

// A local array that has no room of its own on the machine goes past the machine's addresses. If
// those run out too, it is a fault to use it there.
static int give_address(Writer *writer, const Region *region, const char *name) {
    Located located = {region->address, (int)region->words, name};
    if (located.address == UNSET || is_taken(writer, located.address, located.words)) {
        if (writer->spare_address + located.words > ADDRESS_END) return MEMORY_WORDS;
        located.address = writer->spare_address;
        writer->spare_address += located.words + located.words % 2;
    } else if (missing_register(located.address, located.words)) {
        return located.address;
    }
    need(writer, "WORDS");
    g_array_append_val(writer->located, located);
    return located.address;
}

void append_locator(GString *out, Writer *writer) {
    g_string_append(out, "static u16 *locate(u16 address, const char *where) {\n");
    for (guint i = 0; i < writer->located->len; i++) {
        const Located *each = &g_array_index(writer->located, Located, i);
        if (!each->words) continue;
        g_string_append_printf(
            out, "    if ((u16)(address - 0x%x) < %d) return WORDS(&%s) + (address - 0x%x);\n",
            each->address, each->words, each->name, each->address);
    }
    g_string_append(out, "    return elsewhere(address, where);\n}\n\n");
}

// Objects

// The variable that can lend the region its name and type, or NULL.
static const Variable *owner_of(const Writer *writer, const Region *region) {
    EACH (Variable, variable, region->variables)
        if (!writer->facts[variable->id].offset && variable->type->words == region->words &&
            variable->exported == region->is_exported)
            return variable;
    return NULL;
}

static uint16_t *initial_words(Writer *writer, const Region *region) {
    uint16_t *words = NULL;
    EACH (Variable, variable, region->variables) {
        if (!variable->initial_words) continue;
        words = words ?: ARENA_NEW(writer->arena, uint16_t, region->words);
        for (uint32_t i = 0; i < variable->initial_words; i++)
            words[writer->facts[variable->id].offset + i] |= variable->initial[i];
    }
    return words;
}

static const Type *region_type(Writer *writer, const Region *region, const Variable *owner) {
    return owner ? owner->type
                 : type_array(writer->arena, type_scalar(SCALAR_U16), region->words, NULL);
}

// Ties the region's variables to the object that was declared for it.
static void settle_region(Writer *writer, const Region *region, const char *name,
                          const Variable *typed_owner) {
    int address = region->is_addressed ? give_address(writer, region, name) : UNSET;
    EACH (Variable, variable, region->variables) {
        uint32_t offset = writer->facts[variable->id].offset;
        Meaning *meaning = &writer->meanings[variable->id];
        *meaning = (Meaning){{ACCESS_OBJECT, name, CONSTANT},
                             .address = address == UNSET ? UNSET : address + (int)offset};
        if (variable->type->kind == TYPE_SCALAR)
            meaning->bounds = type_bounds(variable->type->scalar);
        if (variable == typed_owner) continue;
        meaning->location = (Location){ACCESS_WORDS, TEXT("WORDS(&%s)", name), CONSTANT};
        if (offset) meaning->location.text = TEXT("%s + %u", meaning->location.text, offset);
    }
}

// Exported arrays

static void list_array(Writer *writer, const Variable *array, const char *name) {
    g_string_append(writer->arrays, ";\n");
    g_string_append_printf(writer->table, "    {%s, &%s, %u},\n",
                           string_literal(writer, array->name), name, 2 * array->type->words);
}

static void declare_host_copy(Writer *writer, const Variable *array, const char *name,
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
    g_string_append_printf(writer->copying_in, "    %s(%s);\n", need(writer, "copyin"), arguments);
    g_string_append_printf(writer->copying_out, "    copyout(%s);\n", arguments);
}

static const char *export_name(Writer *writer, const Variable *array) {
    const char *name = global_name(writer, array->name);
    if (strcmp(name, TEXT("%s_%s", writer->prefix, array->name)) != 0)
        diag_warning(writer->diagnostics, array->span, "in C, '%s' has to be called %s",
                     array->name, name);
    return name;
}

static void declare_global(Writer *writer, const Region *region, const char *const *exported) {
    const Variable *owner = owner_of(writer, region), *first = region->variables->pdata[0];
    bool is_public = owner && owner->exported;
    const char *name = is_public ? exported[owner->id]
                       : owner   ? global_name(writer, owner->name)
                                 : global_name(writer, TEXT("%s_words", first->name));
    const uint16_t *initial = initial_words(writer, region);
    GString *out = is_public ? writer->arrays : g_string_append(writer->statics, "static ");
    bool is_typed = append_object(out, writer, region_type(writer, region, owner), name, initial);
    if (is_public)
        list_array(writer, owner, name);
    else
        g_string_append(out, ";\n");
    if (!region->is_exported && !initial)
        g_string_append_printf(writer->preparation, "    memset(&%s, 0, sizeof %s);\n", name, name);
    settle_region(writer, region, name, is_typed ? owner : NULL);
    EACH (Variable, variable, region->variables) {
        uint32_t offset = writer->facts[variable->id].offset;
        if (variable->exported && variable != owner)
            declare_host_copy(writer, variable, exported[variable->id],
                              initial ? initial + offset : NULL);
    }
}

// Registers that C can have

static const Variable *add_register(Writer *writer, GPtrArray *variables, const char *name,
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

static bool reaches_position(const Writer *writer, GPtrArray *variables) {
    EACH (Variable, variable, variables)
        if (variable->address != UNSET &&
            words_overlap(variable->address, (int)variable->type->words, MAPPED_ROW, 2))
            return true;
    return writer->has_rebase && writer->compiled->rounding_unknown;
}

// It stands for the array from now on.
static void declare_base(Writer *writer, const Variable *array) {
    Meaning *meaning = &writer->meanings[array->id];
    const char *wanted = TEXT("%s_base", array->name), *home = TEXT("0x%x", meaning->address);
    const char *name =
        array->file_level
            ? global_name(writer, wanted)
            : declare_c_scalar(writer, "u16", wanted, writer->facts[array->id].is_captured, home);
    meaning->location = (Location){ACCESS_ADDRESS, name, VARIES};
    if (!array->file_level) return;
    g_string_append_printf(writer->statics, "static u16 %s;\n", name);
    g_string_append_printf(writer->preparation, "    %s = %s;\n", name, home);
}

void declare_globals(Writer *writer) {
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
    find_regions(writer, variables);
    writer->located = arena_array(writer->arena, sizeof(Located));

    g_autofree const char **exported = g_new0(const char *, variables->len);
    EACH (Variable, variable, variables)
        if (variable->exported && variable->span.source)
            exported[variable->id] = export_name(writer, variable);
        else if (variable->exported)
            exported[variable->id] = global_name(writer, variable->name);
    EACH (Variable, variable, variables) {
        const Region *region = writer->facts[variable->id].region;
        if (variable->accumulator != UNSET && writer->is_scheduled)
            writer->meanings[variable->id].location = (Location){
                ACCESS_OBJECT, TEXT("running->sums[%d]", variable->accumulator), CONSTANT};
        else if (region && region->is_global && variable == region->variables->pdata[0])
            declare_global(writer, region, exported);
    }
    if (mode) writer->rounding_register = load(writer, whole_words(writer, mode), SCALAR_U16).text;
    EACH (Variable, variable, variables) {
        if (variable->initial_words) require_registers(writer, variable, variable->span);
        if (variable->rebased && variable->file_level) declare_base(writer, variable);
    }
}

void require_registers(Writer *writer, const Variable *variable, Span span) {
    int address = variable_root(variable)->address, words = (int)variable->type->words;
    if (address == UNSET) return;
    const char *missing = missing_register(address, words);
    if (!missing && variable->written && words_overlap(address, words, MAPPED_ROW, 2))
        missing = "a store to the PE's position";
    if (missing) refuse(writer, span, TEXT("%s ('%s', at 0x%x)", missing, variable->name, address));
}

// Locals

const char *declare_c_scalar(Writer *writer, const char *type, const char *wanted, bool is_captured,
                             const char *value) {
    const char *name = is_captured ? global_name(writer, wanted) : local_name(writer, wanted);
    const char *declarator = TEXT("%s%s%s", type, g_str_has_suffix(type, "*") ? "" : " ", name);
    if (is_captured)
        g_string_append_printf(writer->statics, "static %s;\n", declarator);
    else if (writer->body.persists)
        say(writer, "static %s;", declarator);
    else
        say(writer, "%s = %s;", declarator, value ?: "0");
    if (value && (is_captured || writer->body.persists)) say(writer, "%s = %s;", name, value);
    return name;
}

bool is_c_scalar(const Writer *writer, const Variable *variable) {
    return is_plain_scalar(variable) && variable->type->scalar != SCALAR_U64 &&
           !writer->facts[variable->id].region->is_global;
}

// As on the machine, a large array starts as zero and then keeps what it was left with.
static void declare_local(Writer *writer, const Region *region, const Variable *root) {
    const Variable *owner = owner_of(writer, region);
    bool is_outside = writer->facts[root->id].is_captured || region->is_addressed;
    const char *wanted = (owner ?: root)->name;
    const char *name = is_outside ? global_name(writer, wanted) : local_name(writer, wanted);
    g_autoptr(GString) text = g_string_new(NULL);
    bool is_typed = append_object(text, writer, region_type(writer, region, owner), name, NULL);
    if (is_outside)
        g_string_append_printf(writer->statics, "static %s;\n", text->str);
    else if (writer->body.persists || root->address_taken || region->words > MOST_AUTOMATIC_WORDS)
        say(writer, "static %s;", text->str);
    else
        say(writer, "%s = {0};", text->str);
    settle_region(writer, region, name, is_typed ? owner : NULL);
}

void declare_variable(Writer *writer, const Variable *variable, const char *value) {
    if (variable->is_constant) return;
    const VariableFacts *facts = &writer->facts[variable->id];
    if (is_c_scalar(writer, variable))
        settle_region(writer, facts->region,
                      declare_c_scalar(writer, element_type(writer, variable->type), variable->name,
                                       facts->is_captured, value),
                      variable);
    else if (!facts->region->is_global && !variable->overlays)
        declare_local(writer, facts->region, variable);
    if (variable->rebased) declare_base(writer, variable);
}

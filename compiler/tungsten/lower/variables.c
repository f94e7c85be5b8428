// Gives variables their storage, and finds the address of a place.
#include "compiler/tungsten/ir/fold.h"
#include "compiler/tungsten/lower/lowering.h"

#include <string.h>

Storage *temporary(Lowering *lowering, const char *name, uint32_t words) {
    return ir_storage_new(lowering->module, name, words, lowering->builder.routine);
}

Value *load_whole(Lowering *lowering, Storage *storage) {
    return ir_load(&lowering->builder, (Width)storage->words, (Memory){storage, 0}, NULL);
}

void store_whole(Lowering *lowering, Storage *storage, Value *value) {
    ir_store(&lowering->builder, (Memory){storage, 0}, NULL, value);
}

static StorageKind kind_at(int address, uint32_t words) {
    if (address == UNSET) return STORAGE_PLAIN;
    bool plain_words = address + words <= MAPPED_FIRST || address >= MAPPED_CACHE;
    return plain_words ? STORAGE_PINNED : STORAGE_REGISTERS;
}

static Storage *storage_for(Lowering *lowering, const Variable *variable, Routine *owner) {
    const Type *type = variable->type;
    Storage *storage = ir_storage_new(lowering->module, variable->name, type->words, owner);
    storage->kind = kind_at(variable->address, type->words);
    storage->variable = variable;
    storage->alignment = type->alignment;
    storage->address = variable->address;
    storage->initial = variable->initial;
    storage->initial_words = variable->initial_words;
    storage->exported = variable->exported;
    storage->shared = variable->is_recorded;
    return storage;
}

static Binding overlay(Lowering *lowering, const Variable *variable) {
    Binding root = lowering->states[variable->overlays->id].binding;
    Storage *storage = root.home.storage;
    storage->words = MAX(storage->words, variable->type->words);
    storage->alignment = MAX(storage->alignment, variable->type->alignment);
    storage->exported |= variable->exported;
    if (storage->kind != STORAGE_PLAIN) storage->kind = kind_at(storage->address, storage->words);
    storage->escapes |= variable->initial_words > 0;
    return root;
}

Address bound_address(Lowering *lowering, Binding binding) {
    return (Address){binding.home, binding.pointer ? load_whole(lowering, binding.pointer)
                                                   : ir_word(&lowering->builder, 0)};
}

Value *address_value(Lowering *lowering, Address address) {
    Value *start = ir_address(lowering->module, address.memory);
    return ir_binary(&lowering->builder, OP_ADD16, start, address.index);
}

static void list_local(Lowering *lowering, const Variable *variable, Binding binding) {
    Local **list = variable->file_level ? &lowering->module->globals : &lowering->locals;
    Local local = {variable, binding, lowering->builder.site, *list};
    *list = arena_copy(lowering->module->arena, &local, sizeof local);
}

// The debugger wants a variable at a fixed address, or its whole address at one.
static void keep_for_debugger(Lowering *lowering, const Variable *variable, Binding binding) {
    if (binding.pointer && !variable->rebased) {
        Value *address = address_value(lowering, bound_address(lowering, binding));
        binding.pointer = temporary(lowering, variable->name, 1);
        store_whole(lowering, binding.pointer, address);
    }
    (binding.pointer ? binding.pointer : binding.home.storage)->debugged = true;
    list_local(lowering, variable, binding);
}

static Binding moved_binding(const Module *module, Storage *base) {
    return (Binding){
        {module->program->bases_stay_in_memory ? module->indirect : module->anywhere, 0}, base};
}

void bind_variable(Lowering *lowering, const Variable *variable, Binding binding) {
    Module *module = lowering->module;
    VariableState *state = &lowering->states[variable->id];
    *state = (VariableState){.binding = binding};
    if (variable->rebased) {
        state->base = temporary(lowering, variable->name, 1);
        store_whole(lowering, state->base,
                    address_value(lowering, bound_address(lowering, binding)));
        binding = moved_binding(module, state->base);
    }
    if (module->options->debug && !strchr(variable->name, '.'))
        keep_for_debugger(lowering, variable, binding);
}

// One storage serves all the expansions of its function, if the image gives it its place or value.
static bool is_static(const Lowering *lowering, const Variable *variable) {
    if (variable->overlays) return is_static(lowering, variable->overlays);
    return variable->file_level || variable->address != UNSET || variable->initial_words ||
           lowering->module->statics[variable->id].home.storage;
}

static Binding static_binding(Lowering *lowering, const Variable *variable) {
    Binding *binding = &lowering->module->statics[variable->id];
    if (binding->home.storage) return *binding;
    if (variable->overlays) return *binding = overlay(lowering, variable);
    return *binding = (Binding){.home = {storage_for(lowering, variable, NULL), 0}};
}

Memory permanent_home(Lowering *lowering, const Variable *variable) {
    Memory home = static_binding(lowering, variable_root(variable)).home;
    home.storage->escapes = true;
    return home;
}

void keep_allocated(Lowering *lowering, guint first) {
    for (guint i = first; i < lowering->module->storages->len; i++) {
        Storage *storage = lowering->module->storages->pdata[i];
        storage->live_from = 0;
        storage->live_until = UINT32_MAX;
    }
}

static Storage *scratch_storage(Lowering *lowering, const Variable *array) {
    Storage *chosen = NULL;
    EACH (Storage, storage, lowering->scratch)
        if (storage->owner == lowering->builder.routine &&
            !g_ptr_array_find(lowering->living, storage, NULL) &&
            (!chosen || storage->words > chosen->words))
            chosen = storage;
    if (!chosen) {
        chosen = temporary(lowering, "__scratch", WIDTH_32);
        chosen->live_from = lowering->clock;
        g_ptr_array_add(lowering->scratch, chosen);
    }
    chosen->words = MAX(chosen->words, array->type->words);
    return chosen;
}

// Expansions of one function in one routine never live together, so they share a large array.
static Storage *local_storage(Lowering *lowering, const Variable *variable) {
    Routine *routine = lowering->builder.routine;
    Storage *storage = lowering->states[variable->id].binding.home.storage;
    if (variable->type->words <= MAX_PROMOTED_WORDS)
        return storage_for(lowering, variable, routine);
    if (variable->is_scratch) {
        storage = scratch_storage(lowering, variable);
    } else if (!storage || storage->owner != routine) {
        storage = storage_for(lowering, variable, routine);
        storage->live_from = lowering->clock;
    }
    g_ptr_array_add(lowering->living, storage);
    return storage;
}

void declare(Lowering *lowering, const Variable *variable) {
    if (variable->accumulator != UNSET) return;
    if (variable->is_constant) {
        list_local(lowering, variable, (Binding){0});
        return;
    }
    Binding binding = is_static(lowering, variable) ? static_binding(lowering, variable)
                      : variable->overlays
                          ? overlay(lowering, variable)
                          : (Binding){.home = {local_storage(lowering, variable), 0}};
    bind_variable(lowering, variable, binding);
    track_declaration(lowering, variable, variable->initial_words);
}

void declare_statics(Lowering *lowering) {
    const Program *program = lowering->module->program;
    for (int i = 0; i < program->variable_count; i++) {
        const Variable *variable = program->variables[i];
        if (variable->file_level) declare(lowering, variable);
    }
}

Storage *accumulator_storage(Lowering *lowering, LoweredThread *thread, int id) {
    Storage **sum = &thread->accumulators[id];
    if (!*sum) *sum = ir_storage_new(lowering->module, "sum", WIDTH_32, NULL);
    return *sum;
}

static Address variable_address(Lowering *lowering, const Variable *variable) {
    VariableState *state = &lowering->states[variable->id];
    if (variable->accumulator != UNSET) {
        Storage *sum = accumulator_storage(lowering, lowering->thread, variable->accumulator);
        return bound_address(lowering, (Binding){.home = {sum, 0}});
    }
    if (!state->binding.home.storage) declare(lowering, variable);
    if (!state->base) return bound_address(lowering, state->binding);
    return bound_address(lowering, moved_binding(lowering->module, state->base));
}

Address lower_place(Lowering *lowering, const Place *place) {
    Builder *builder = &lowering->builder;
    Address address = variable_address(lowering, place->variable);
    address.memory.offset += (int)place->offset;
    for (int i = 0; i < place->subscript_count; i++) {
        Value *index = lower_expr(lowering, place->subscripts[i].index);
        emit_subscript_check(lowering, place, i, index);
        int constant = 0, stride = (int16_t)place->subscripts[i].stride;
        index = ir_strip_offset(index, &constant);
        address.memory.offset = (int16_t)(address.memory.offset + constant * stride);
        if (!index) continue;
        index = ir_binary(builder, OP_IMUL16, index, ir_word(builder, stride));
        address.index = ir_binary(builder, OP_ADD16, address.index, index);
    }
    return address;
}

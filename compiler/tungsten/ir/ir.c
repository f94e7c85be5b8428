#include "compiler/tungsten/ir/ir.h"

#include "lib/base/source.h"
static guint hash_constant(gconstpointer key) {
    const Value *value = key;
    return (value->bits + value->memory.offset) * 31 + value->width +
           g_direct_hash(value->memory.storage);
}

static gboolean same_constant(gconstpointer first, gconstpointer second) {
    const Value *a = first, *b = second;
    return a->bits == b->bits && a->width == b->width && a->memory.storage == b->memory.storage &&
           a->memory.offset == b->memory.offset;
}

void ir_append_path(GString *out, const Source *source) {
    g_autofree char *path = source_stored_name(source);
    g_string_append(out, g_strdelimit(path, "\r\n", '?'));
}

static Storage *new_pointee(Module *module, StorageKind kind, const char *name) {
    Storage *storage = ir_storage_new(module, name, 0, NULL);
    storage->kind = kind;
    storage->address = 0;
    return storage;
}

Module *ir_module_new(const Source *source, const Program *program, const CompileOptions *options,
                      Diagnostics *diagnostics) {
    Arena *arena = arena_new();
    Module *module = ARENA_NEW(arena, Module, 1);
    *module = (Module){arena, source, program, options, diagnostics, .rounding_unknown = true};
    module->routines = arena_list(module->arena);
    module->storages = arena_list(module->arena);
    module->remarked = arena_list(module->arena);
    module->indirect = new_pointee(module, STORAGE_INDIRECT, "indirect");
    module->anywhere = new_pointee(module, STORAGE_ANYWHERE, "anywhere");
    module->statics = ARENA_NEW(arena, Binding, program->variable_count);
    module->channels = ARENA_NEW(arena, Memory, program->channel_count);
    module->constants = arena_table(arena, hash_constant, same_constant);
    return module;
}

void ir_module_free(Module *module) {
    if (module) arena_free(module->arena);
}

Storage *ir_storage_new(Module *module, const char *name, uint32_t words, Routine *owner) {
    Storage *storage = ARENA_NEW(module->arena, Storage, 1);
    *storage = (Storage){.name = name,
                         .id = (int)module->storages->len,
                         .words = words,
                         .alignment = words > 1 ? 2 : 1,
                         .address = UNSET,
                         .owner = owner,
                         .live_until = UINT32_MAX};
    g_ptr_array_add(module->storages, storage);
    return storage;
}

int lower_storage_first(gconstpointer first, gconstpointer second) {
    return (*(Storage *const *)first)->address - (*(Storage *const *)second)->address;
}

int larger_storage_first(gconstpointer first, gconstpointer second) {
    const Storage *a = *(Storage *const *)first, *b = *(Storage *const *)second;
    return (a->words < b->words) - (a->words > b->words);
}

Routine *ir_routine_new(Module *module, RoutineKind kind, const char *name, Site *site) {
    Routine *routine = ARENA_NEW(module->arena, Routine, 1);
    *routine = (Routine){.kind = kind,
                         .name = name,
                         .id = (int)module->routines->len,
                         .site = site,
                         .task = UNSET,
                         .blocks = arena_list(module->arena),
                         .loops = arena_list(module->arena),
                         .value_count = 1};
    g_ptr_array_add(module->routines, routine);
    ir_block_new(module, routine);
    return routine;
}

Block *ir_block_new(Module *module, Routine *routine) {
    Block *block = ARENA_NEW(module->arena, Block, 1);
    block->id = (int)routine->blocks->len;
    g_ptr_array_add(routine->blocks, block);
    return block;
}

void ir_drop_unused_routines(Module *module) {
    g_autofree bool *used = g_new0(bool, module->routines->len);
    g_autoptr(GPtrArray) work = g_ptr_array_new();
    EACH (Routine, routine, module->routines) {
        used[routine->id] = routine->kind == ROUTINE_MAIN || routine->kind == ROUTINE_TEARDOWN;
        if (used[routine->id]) g_ptr_array_add(work, routine);
    }
    EACH (Routine, routine, work) {
        EACH_BLOCK (block, routine) {
            EACH_VALUE (value, block) {
                if ((value->op != IR_CALL && value->op != IR_SPAWN) || used[value->routine->id])
                    continue;
                used[value->routine->id] = true;
                g_ptr_array_add(work, value->routine);
            }
        }
    }
    int count = 0;
    EACH (Routine, routine, module->routines) {
        routine->id = used[routine->id] ? count++ : UNSET;
        if (routine->id != UNSET) module->routines->pdata[routine->id] = routine;
    }
    g_ptr_array_set_size(module->routines, count);
}

void ir_remark(Module *module, Site *site, const char *format, ...) {
    if (!module->options->remarks) return;
    if (!site->remark) g_ptr_array_add(module->remarked, site);
    va_list arguments;
    va_start(arguments, format);
    site->remark = arena_own(module->arena, g_strdup_vprintf(format, arguments), g_free);
    va_end(arguments);
}

static Value *intern(Module *module, const Value *wanted) {
    Value *value = g_hash_table_lookup(module->constants, wanted);
    if (value) return value;
    value = arena_copy(module->arena, wanted, sizeof *wanted);
    g_hash_table_add(module->constants, value);
    return value;
}

Value *ir_constant(Module *module, Width width, uint32_t bits) {
    if (width == WIDTH_16) bits &= UINT16_MAX;
    return intern(module, &(Value){.op = IR_CONSTANT, .width = width, .bits = bits});
}

Value *ir_address(Module *module, Memory memory) {
    if (memory.storage->kind != STORAGE_PLAIN)
        return ir_constant(module, WIDTH_16, memory.storage->address + memory.offset);
    memory.offset = (int16_t)memory.offset;
    memory.storage->escapes = true;
    return intern(module, &(Value){.op = IR_ADDRESS, .width = WIDTH_16, .memory = memory});
}

Value *ir_initial_value(Module *module, Memory memory, Width width) {
    uint32_t bits = 0;
    for (uint32_t i = 0; i < width && memory.offset + i < memory.storage->initial_words; i++)
        bits |= (uint32_t)memory.storage->initial[memory.offset + i] << 16 * i;
    return ir_constant(module, width, bits);
}

Value *ir_value_new(Module *module, Routine *routine, int op, Width width, int count) {
    Value *value = arena_alloc(module->arena, sizeof(Value) + count * sizeof(Value *));
    value->op = op;
    value->width = width;
    value->id = routine->value_count++;
    routine->numbered = false;
    value->count = count;
    value->args = (Value **)(value + 1);
    return value;
}

Value *ir_clone(Module *module, Routine *routine, const Value *value) {
    Value *copy = ir_value_new(module, routine, value->op, value->width, value->count);
    Value fresh = *copy;
    *copy = *value;
    copy->id = fresh.id;
    copy->args = fresh.args;
    copy->block = NULL;
    for (int i = 0; i < value->count; i++) copy->args[i] = ir_arg(value, i);
    if (value->op == IR_VECTOR)
        copy->vector = arena_copy(module->arena, value->vector, sizeof(Vector));
    return copy;
}

void ir_append_argument(Module *module, Value *value, Value *arg) {
    Value **args = ARENA_NEW(module->arena, Value *, value->count + 1);
    for (int i = 0; i < value->count; i++) args[i] = value->args[i];
    args[value->count++] = arg;
    value->args = args;
}

void ir_insert(Value *value, Block *block, Value *before) {
    value->block = block;
    value->next = before;
    value->previous = before ? before->previous : block->last;
    *(value->previous ? &value->previous->next : &block->first) = value;
    *(before ? &before->previous : &block->last) = value;
}

void ir_remove(Value *value) {
    *(value->previous ? &value->previous->next : &value->block->first) = value->next;
    *(value->next ? &value->next->previous : &value->block->last) = value->previous;
    value->block = NULL;
}

void ir_move(Value *value, Block *block, Value *before) {
    ir_remove(value);
    ir_insert(value, block, before);
}

void ir_replace(Value *value, Value *replacement) {
    value->replacement = ir_resolve(replacement);
    ir_remove(value);
}

uint32_t *ir_count_uses(const Routine *routine) {
    uint32_t *uses = g_new0(uint32_t, routine->value_count);
    EACH_BLOCK (block, routine)
        EACH_VALUE (value, block)
            for (int i = 0; i < value->count; i++) uses[ir_arg(value, i)->id]++;
    return uses;
}

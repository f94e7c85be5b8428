#include "compiler/tungsten/front/types.h"

const Type *type_scalar(ScalarType scalar) {
#define SCALAR(name, size, align)                                                                  \
    [name] = {.kind = TYPE_SCALAR, .words = (size), .alignment = (align), .scalar = (name) }
    static const Type types[SCALAR_TYPE_COUNT] = {
        SCALAR(SCALAR_XP, 1, 1),  SCALAR(SCALAR_S16, 1, 1), SCALAR(SCALAR_U16, 1, 1),
        SCALAR(SCALAR_S32, 2, 2), SCALAR(SCALAR_U32, 2, 2), SCALAR(SCALAR_U1, 1, 1),
        SCALAR(SCALAR_HP, 1, 1),  SCALAR(SCALAR_EP, 2, 2),  SCALAR(SCALAR_SP, 2, 2),
        SCALAR(SCALAR_U64, 4, 2), SCALAR(SCALAR_WV, 2, 2),
    };
#undef SCALAR
    return &types[scalar];
}

static uint32_t saturate(uint64_t words) { return MIN(words, MAX_TYPE_WORDS); }

static uint32_t align_up(uint32_t words, uint32_t alignment) {
    return (words + alignment - 1) / alignment * alignment;
}

const Type *type_array(Arena *arena, const Type *element, uint32_t extent, const char *label) {
    Type *type = ARENA_NEW(arena, Type, 1);
    *type = (Type){.kind = TYPE_ARRAY,
                   .words = saturate((uint64_t)element->words * extent),
                   .alignment = element->alignment,
                   .depth = element->depth + 1,
                   .array = {element, extent, label}};
    return type;
}

const Type *type_record(Arena *arena, const char *tag, bool is_union, Member *members, int count) {
    Type *type = ARENA_NEW(arena, Type, 1);
    *type = (Type){.kind = TYPE_RECORD, .alignment = 1, .record = {tag, is_union, count, members}};
    for (Member *member = members; member < members + count; member++) {
        member->offset = is_union ? 0 : align_up(type->words, member->type->alignment);
        type->words = MAX(type->words, saturate((uint64_t)member->offset + member->type->words));
        type->alignment = MAX(type->alignment, member->type->alignment);
        type->depth = MAX(type->depth, member->type->depth + 1);
    }
    type->words = align_up(type->words, type->alignment);
    return type;
}

const Type *type_innermost(const Type *type) {
    while (type->kind == TYPE_ARRAY) type = type->array.element;
    return type;
}

bool type_equal(const Type *first, const Type *second) {
    if (first->kind != second->kind) return false;
    if (first->kind == TYPE_SCALAR)
        return computing_type(first->scalar) == computing_type(second->scalar);
    if (first->kind == TYPE_RECORD) return first == second;
    return first->array.extent == second->array.extent &&
           type_equal(first->array.element, second->array.element);
}

const char *type_name(Arena *arena, const Type *type) {
    const Type *innermost = type_innermost(type);
    g_autoptr(GString) name = g_string_new(NULL);
    if (innermost->kind == TYPE_SCALAR) {
        g_string_append(name, scalar_info[innermost->scalar].name);
    } else {
        g_string_append_printf(name, "%s %s", innermost->record.is_union ? "union" : "struct",
                               innermost->record.tag ? innermost->record.tag : "{...}");
    }
    for (; type->kind == TYPE_ARRAY; type = type->array.element)
        g_string_append_printf(name, "[%.0u]", type->array.extent);
    return arena_strdup(arena, name->str);
}

#include "lib/base/arena.h"

#include "lib/base/headroom.h"

#include <stdalign.h>
#include <stdbool.h>
#include <string.h>

enum { FIRST_CHUNK = 8 << 10, LARGEST_CHUNK = 1 << 20 };

typedef struct Owned {
    struct Owned *next;
    void *data;
    GDestroyNotify release;
} Owned;

struct Arena {
    GPtrArray *chunks;
    char *free;
    size_t room, chunk_size;
    Owned *owned;
};

Arena *arena_new(void) {
    Arena *arena = g_new0(Arena, 1);
    arena->chunks = g_ptr_array_new_with_free_func(g_free);
    arena->chunk_size = FIRST_CHUNK;
    return arena;
}

void arena_free(Arena *arena) {
    if (!arena) return;
    for (Owned *owned = arena->owned; owned; owned = owned->next) owned->release(owned->data);
    g_ptr_array_unref(arena->chunks);
    g_free(arena);
}

void *arena_alloc(Arena *arena, size_t size) {
    size = (MAX(size, 1) + alignof(max_align_t) - 1) & -alignof(max_align_t);
    if (size > arena->room) {
        headroom_require(MAX(size, arena->chunk_size));
        arena->room = MAX(size, arena->chunk_size);
        arena->free = g_malloc0(arena->room);
        arena->chunk_size = MIN(2 * arena->chunk_size, LARGEST_CHUNK);
        g_ptr_array_add(arena->chunks, arena->free);
    }
    void *block = arena->free;
    arena->free += size;
    arena->room -= size;
    return block;
}

void *arena_copy(Arena *arena, const void *data, size_t size) {
    void *copy = arena_alloc(arena, size);
    return size ? memcpy(copy, data, size) : copy;
}

char *arena_strndup(Arena *arena, const char *text, size_t length) {
    return memcpy(arena_alloc(arena, length + 1), text, length);
}

char *arena_strdup(Arena *arena, const char *text) {
    return arena_strndup(arena, text, strlen(text));
}

char *arena_printf(Arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return arena_own(arena, text, g_free);
}

void *arena_own(Arena *arena, void *data, GDestroyNotify release) {
    Owned *owned = ARENA_NEW(arena, Owned, 1);
    *owned = (Owned){arena->owned, data, release};
    arena->owned = owned;
    return data;
}

GPtrArray *arena_list(Arena *arena) {
    return arena_own(arena, g_ptr_array_sized_new(1), (GDestroyNotify)g_ptr_array_unref);
}

const char *const *list_strings(GPtrArray *list) {
    g_ptr_array_add(list, NULL);
    list->len--;
    return (const char *const *)list->pdata;
}

GArray *arena_array(Arena *arena, size_t element_size) {
    return arena_own(arena, g_array_new(false, true, element_size), (GDestroyNotify)g_array_unref);
}

GHashTable *arena_table(Arena *arena, GHashFunc hash, GEqualFunc equal) {
    return arena_own(arena, g_hash_table_new(hash, equal), (GDestroyNotify)g_hash_table_unref);
}

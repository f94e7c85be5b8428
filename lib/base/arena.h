// Memory that is released all at once. An arena belongs to one thread at a time.
#pragma once

#include <glib.h>

typedef struct Arena Arena;

Arena *arena_new(void);
void arena_free(Arena *arena);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Arena, arena_free)

// Zeroed, and aligned for any type.
void *arena_alloc(Arena *arena, size_t size);
void *arena_copy(Arena *arena, const void *data, size_t size);
char *arena_strndup(Arena *arena, const char *text, size_t length);
char *arena_strdup(Arena *arena, const char *text);
char *arena_printf(Arena *arena, const char *format, ...) G_GNUC_PRINTF(2, 3);
#define ARENA_NEW(arena, Type, count) ((Type *)arena_alloc(arena, sizeof(Type) * (count)))

// Has `release(data)` called when the arena is freed, latest first. Returns `data`.
void *arena_own(Arena *arena, void *data, GDestroyNotify release);

// Empty containers that are freed with the arena. An array's new elements are zero.
GPtrArray *arena_list(Arena *arena);
GArray *arena_array(Arena *arena, size_t element_size);
GHashTable *arena_table(Arena *arena, GHashFunc hash, GEqualFunc equal);

// The items of any list and then a NULL, until the list changes.
const char *const *list_strings(GPtrArray *list);

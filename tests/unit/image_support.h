// A small image, made without Paint.
#pragma once

#include "assembler/assembler.h"
#include "lib/base/source.h"
#include "lib/formats/image.h"
#include "tests/unit/unit.h"

enum { MESH_WIDTH = 5, MESH_HEIGHT = 4, PRESET_WORD = 7 };

// Every PE but those of the last column runs one kernel, whose word 1 starts as PRESET_WORD.
static inline Image *sample_image(void) {
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    const char text[] = "xp v[n=2] address(0) = {0, 7};\ntask main id(8) status(active) { term; }";
    g_autoptr(Source) source = source_from_text("k.yeti", text, sizeof text - 1, diagnostics);
    g_autoptr(Object) object = assemble(source, NULL, diagnostics);
    ck_assert_str_eq(diagnostics->text->str, "");
    g_autoptr(GBytes) elf = object_to_elf(object);

    Image *image = image_new();
    ck_assert_int_eq(image_add_kernel(image, "k", elf, diagnostics), 0);
    image->layout = (Layout){
        .width = MESH_WIDTH,
        .height = MESH_HEIGHT,
        .column_classes = 2,
        .row_classes = 1,
        .type_count = 2,
        .column_class = ARENA_NEW(image->arena, uint32_t, MESH_WIDTH),
        .row_class = ARENA_NEW(image->arena, uint32_t, MESH_HEIGHT),
        .grid = arena_copy(image->arena, (uint32_t[]){0, 1}, 2 * sizeof(uint32_t)),
        .types = ARENA_NEW(image->arena, TileType, 2),
    };
    image->layout.column_class[MESH_WIDTH - 1] = 1;
    image->layout.types[0].routes[3] =
        (Route){{{1 << PORT_L, 1 << PORT_C, false}, {1 << PORT_L, 1 << PORT_R, true}},
                2,
                1,
                POP_ALWAYS,
                true};
    image->layout.types[1].kernel = NO_KERNEL;
    image_start_rows(image);
    return image;
}

static inline void add_entry(Image *image, MapEntry entry) {
    Map *map = &image->map;
    MapEntry *entries = ARENA_NEW(image->arena, MapEntry, map->count + 1);
    for (uint32_t i = 0; i < map->count; i++) entries[i] = map->entries[i];
    entry.dimensions =
        arena_copy(image->arena, entry.dimensions, entry.rank * sizeof(MapDimension));
    entries[map->count] = entry;
    *map = (Map){map->count + 1, entries};
}

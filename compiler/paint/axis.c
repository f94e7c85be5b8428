#include "compiler/paint/axis.h"

#include "compiler/paint/numbering.h"

#include <stdlib.h>

// A lattice's shadow on the axis is a key: its least coordinate, then a count and a step for each
// repeat along the axis.
static uint32_t add_shadow(Numbering *shadows, Lattice lattice, bool of_rows) {
    uint32_t words[1 + 2 * (MAX_REPLICATION_DEPTH + 1)], count = 1;
    int32_t least = of_rows ? lattice.y : lattice.x;
    for (const Repeat *repeat = lattice.repeats; repeat; repeat = repeat->outer) {
        int32_t step = of_rows ? repeat->dy : repeat->dx;
        if (repeat->unrolled || step == 0 || repeat->count == 1) continue;
        if (step < 0) least += step * (int32_t)(repeat->count - 1);
        words[count++] = repeat->count;
        words[count++] = abs(step);
    }
    words[0] = least;
    return numbering_add(shadows, words, count);
}

static uint32_t shadow_extent(const Key *shadow) {
    uint32_t extent = 1;
    for (uint32_t i = 1; i < shadow->count; i += 2)
        extent += (shadow->words[i] - 1) * shadow->words[i + 1];
    return extent;
}

// Takes time in proportion to the extent, however much the copies overlap.
static uint32_t shadow_coordinates(const Key *shadow, uint16_t coordinates[MAX_MESH_SIDE]) {
    // For each offset, how many more copies the current repeat can reach from it, and 0 if bare.
    uint16_t reach[MAX_MESH_SIDE];
    uint32_t extent = 1, count = 0;
    reach[0] = 1;
    for (uint32_t i = 1; i < shadow->count; i += 2) {
        uint32_t copies = shadow->words[i], step = shadow->words[i + 1];
        uint32_t wider = extent + (copies - 1) * step;
        for (uint32_t at = 0; at < wider; at++) {
            bool original = at < extent && reach[at];
            uint32_t carried = at >= step && reach[at - step] ? reach[at - step] - 1 : 0;
            reach[at] = original ? copies : carried;
        }
        extent = wider;
    }
    for (uint32_t at = 0; at < extent; at++)
        if (reach[at]) coordinates[count++] = shadow->words[0] + at;
    return count;
}

typedef struct Class {
    uint32_t size, hits, split_to, listed_by;
} Class;

typedef struct Partition {
    uint32_t count;
    Class *classes;
    uint16_t *class_of;
} Partition;

static void refine(Partition *partition, const uint16_t *coordinates, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        partition->classes[partition->class_of[coordinates[i]]].hits++;
    for (uint32_t i = 0; i < count; i++) {
        uint16_t *number = &partition->class_of[coordinates[i]];
        Class *class = &partition->classes[*number];
        if (class->hits) {
            class->split_to = class->hits == class->size ? *number : partition->count++;
            class->size -= class->hits;
            partition->classes[class->split_to].size = class->hits;
            class->hits = 0;
        }
        *number = class->split_to;
    }
}

static ClassList classes_under(Partition *partition, const Key *shadow, Arena *scratch) {
    uint16_t list[MAX_MESH_SIDE];
    uint32_t size = shadow_coordinates(shadow, list), count = 0;
    for (uint32_t i = 0; i < size; i++) {
        uint16_t number = partition->class_of[list[i]];
        if (partition->classes[number].listed_by != shadow->number + 1) list[count++] = number;
        partition->classes[number].listed_by = shadow->number + 1;
    }
    return (ClassList){count, arena_copy(scratch, list, count * sizeof *list)};
}

static void split_by_neighbours(Axis *axis, const Partition *partition, uint32_t start,
                                uint32_t end, Arena *scratch) {
    Numbering triples = numbering_new(scratch);
    uint32_t outside = partition->count;
    axis->fine = ARENA_NEW(scratch, FineClass, end);
    axis->fine_class = ARENA_NEW(scratch, uint32_t, end);
    for (uint32_t at = 0; at < end; at++) {
        uint32_t triple[3] = {outside, outside, outside};
        for (uint32_t i = 0; at >= start && i < 3; i++)
            if (at + i > start && at + i <= end) triple[i] = partition->class_of[at + i - 1];
        axis->fine_class[at] = numbering_add(&triples, triple, 3);
        if (axis->fine_class[at] == axis->fine_count)
            axis->fine[axis->fine_count++] = (FineClass){triple[0], triple[1], triple[2], at};
    }
}

bool axis_classify(Painting *painting, Arena *scratch, bool of_rows, Axis *axis) {
    enum { WORK_FOR_A_COORDINATE = 4 };
    const GArray *lattices = painting->plan.lattices;
    Box box = painting->root->box;
    uint32_t start = of_rows ? box.top : box.left, end = of_rows ? box.bottom : box.right;
    Numbering shadows = numbering_new(scratch);
    uint32_t *shadow_of = ARENA_NEW(scratch, uint32_t, lattices->len);
    for (guint i = 0; i < lattices->len; i++)
        shadow_of[i] = add_shadow(&shadows, g_array_index(lattices, Lattice, i), of_rows);

    Partition partition = {1, ARENA_NEW(scratch, Class, end), ARENA_NEW(scratch, uint16_t, end)};
    partition.classes[0].size = end;
    for (uint32_t i = 0; i < numbering_count(&shadows); i++) {
        const Key *shadow = numbering_key(&shadows, i);
        if (!painting_spend(painting,
                            (int64_t)shadow_extent(shadow) * shadow->count * WORK_FOR_A_COORDINATE))
            return false;
        uint16_t coordinates[MAX_MESH_SIDE];
        refine(&partition, coordinates, shadow_coordinates(shadow, coordinates));
    }

    ClassList *lists = ARENA_NEW(scratch, ClassList, numbering_count(&shadows));
    for (uint32_t i = 0; i < numbering_count(&shadows); i++)
        lists[i] = classes_under(&partition, numbering_key(&shadows, i), scratch);
    *axis = (Axis){partition.count + 1, .covered = ARENA_NEW(scratch, ClassList, lattices->len)};
    for (guint i = 0; i < lattices->len; i++) axis->covered[i] = lists[shadow_of[i]];
    split_by_neighbours(axis, &partition, start, end, scratch);
    return true;
}

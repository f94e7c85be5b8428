#include "compiler/paint/flat_layout.h"

uint32_t lattice_size(Lattice lattice) {
    uint64_t size = 1;
    for (const Repeat *repeat = lattice.repeats; repeat; repeat = repeat->outer)
        if (!repeat->unrolled) size = MIN(size * repeat->count, UINT32_MAX);
    return size;
}

Point lattice_point(Lattice lattice, uint32_t index) {
    Point point = {lattice.x, lattice.y};
    for (const Repeat *repeat = lattice.repeats; repeat; repeat = repeat->outer) {
        if (repeat->unrolled) continue;
        int32_t copy = (int32_t)(index % repeat->count);
        point = (Point){point.x + copy * repeat->dx, point.y + copy * repeat->dy};
        index /= repeat->count;
    }
    return point;
}

Box box_repeated(Box box, const Repeat *repeats) {
    for (const Repeat *repeat = repeats; repeat; repeat = repeat->outer) {
        int64_t last = repeat->unrolled ? 0 : repeat->count - 1;
        Transform to_last = {.dx = last * repeat->dx, .dy = last * repeat->dy};
        box = box_join(box, box_transformed(box, to_last));
    }
    return box;
}

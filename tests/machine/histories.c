#include "tests/machine/histories.h"

#include "runtime/profile/critical_path.h"
#include "runtime/profile/profile.h"

#include <check.h>

static uint64_t sliced(const Slices *slices, int kind, size_t cell) {
    uint64_t sum = 0;
    for (size_t slice = 0; slices->counts[kind] && slice < slices->end; slice++)
        sum += slices->counts[kind][slice * slices->columns * slices->rows + cell];
    return sum;
}

static void check_slices(const Image *image, Machine *machine, GByteArray *all) {
    g_autoptr(Slices) slices = machine_slices(machine);
    g_autoptr(Profile) profile = profile_new(image, machine, 0);
    const Layout *layout = &image->layout;
    size_t cells = (size_t)slices->columns * slices->rows;
    for (size_t cell = 0; cell < cells; cell++) {
        uint32_t x = layout->left + cell % slices->columns,
                 y = layout->top + cell / slices->columns;
        Tally ended = machine_pe_tally(machine, x, y), settled = profile_of_pe(profile, x, y);
        uint64_t waits = 0, link_waits = 0;
        for (int kind = SPENT_RECEIVING; kind < SLICED_KINDS; kind++)
            *(kind < SLICED_LINKS ? &waits : &link_waits) += sliced(slices, kind, cell);
        if (sliced(slices, SPENT_COMPUTING, cell) != ended.cycles[SPENT_COMPUTING] ||
            sliced(slices, SPENT_COPYING, cell) != ended.cycles[SPENT_COPYING] ||
            waits != tally_waiting(&settled) || link_waits < machine_link_waits(machine, x, y))
            ck_abort_msg("the slices of (%u, %u) do not add up to its tallies", x, y);
    }
    for (int kind = 0; all && kind < SLICED_KINDS; kind++)
        if (slices->counts[kind])
            g_byte_array_append(all, (guint8 *)slices->counts[kind],
                                cells * slices->end * sizeof(uint64_t));
}

void check_history(const Image *image, Machine *machine, GByteArray *all) {
    check_slices(image, machine, all);
    g_autoptr(CriticalPath) path = critical_path_new(image, machine, 0);
    Tally total = {0};
    for (guint kernel = 0; kernel < image->kernels->len; kernel++) {
        const Tally *tallies = path->kernels->pdata[kernel];
        uint32_t count = tallies ? image_kernel(image, (int)kernel)->object->code_count : 0;
        for (uint32_t i = 0; i < count * SPENT_KINDS; i++)
            total.cycles[i % SPENT_KINDS] += tallies[i / SPENT_KINDS].cycles[i % SPENT_KINDS];
    }
    ck_assert_uint_eq(tally_total(&total) + path->in_fabric, path->until - path->from);
    if (!all) return;
    ck_assert(path->whole || !path->visit_count);
    for (guint i = 0; i < path->visits->len; i++) {
        const Visit *visit = &g_array_index(path->visits, Visit, i);
        uint64_t facts[] = {visit->x, visit->y, visit->from, visit->until};
        g_byte_array_append(all, (guint8 *)facts, sizeof facts);
    }
}

#include "tests/machine/differences.h"

#include <inttypes.h>

enum { MOST_BYTES = 1500 }; // of the report

static void compare_words(const Object *object, Reference *reference, Machine *machine, uint32_t x,
                          uint32_t y, uint32_t first, uint32_t end, GString *out) {
    uint16_t wanted[MEMORY_WORDS], got[MEMORY_WORDS];
    reference_read(reference, x, y, first, end - first, wanted);
    machine_read(machine, x, y, first, end - first, got);
    if (memcmp(wanted, got, (end - first) * sizeof *got) == 0) return;
    const NamedRange *reported = NULL;
    for (uint32_t i = 0; i < end - first && out->len < MOST_BYTES; i++) {
        const NamedRange *landmark = object_named_range_at(object, first + i);
        if (wanted[i] == got[i] || (landmark && landmark == reported)) continue;
        reported = landmark;
        g_string_append_printf(out, "PE (%u, %u), 0x%04x", x, y, first + i);
        if (landmark)
            g_string_append_printf(out, " (%s + %u)", landmark->name,
                                   first + i - landmark->address);
        g_string_append_printf(out, ": %u in the reference, %u in the product\n", wanted[i],
                               got[i]);
    }
}

void find_differences(const Image *image, Reference *reference, Machine *machine, Outcome outcome,
                      GString *out) {
    // The reference takes two cycles to see that it is idle.
    ReferenceOutcome wanted = reference_run(reference, outcome.cycles + 2 * outcome.idle);
    if (wanted.idle != outcome.idle || wanted.cycles != outcome.cycles)
        g_string_append_printf(
            out, "the reference is %s at cycle %" PRIu64 ", the product %s at %" PRIu64 "\n",
            wanted.idle ? "idle" : "busy", wanted.cycles, outcome.idle ? "idle" : "busy",
            outcome.cycles);
    if (wanted.faulted != (outcome.ending == ENDING_FAULT))
        g_string_append_printf(out, "only the %s has faulted\n",
                               wanted.faulted ? "reference" : "product");
    const Layout *layout = &image->layout;
    for (uint32_t y = layout->top; y < layout->height; y++)
        for (uint32_t x = layout->left; x < layout->width; x++) {
            int kernel = layout_at(layout, x, y)->kernel;
            if (kernel == NO_KERNEL) continue;
            const Object *object = image_kernel(image, kernel)->object;
            compare_words(object, reference, machine, x, y, 0, MEMORY_WORDS, out);
            compare_words(object, reference, machine, x, y, MAPPED_FIRST, MAPPED_END, out);
        }
}

// Runs an image on the product and on the reference, and prints where they differ.
#include "tests/machine/differences.h"

#include <inttypes.h>

static void print_symbol(const Image *image, const Reference *reference, const char *name) {
    const Layout *layout = &image->layout;
    for (uint32_t y = layout->top; y < layout->height; y++)
        for (uint32_t x = layout->left; x < layout->width; x++) {
            int kernel = layout_at(layout, x, y)->kernel;
            const Object *object = kernel == NO_KERNEL ? NULL : image_kernel(image, kernel)->object;
            for (uint32_t i = 0; object && i < object->symbol_count; i++) {
                const Symbol *symbol = &object->symbols[i];
                if (strcmp(symbol->name, name) != 0) continue;
                g_autofree uint16_t *words = g_new(uint16_t, symbol->words);
                reference_read(reference, x, y, symbol->address, symbol->words, words);
                printf("%s %u %u:", name, x, y);
                for (uint32_t word = 0; word < symbol->words; word++) printf(" %u", words[word]);
                printf("\n");
            }
        }
}

static ExitStatus compare(const Arguments *arguments, Diagnostics *diagnostics) {
    uint64_t cap = NO_CYCLE_CAP, threads = 1;
    if (!argument_number(arguments, "cycles", 0, NO_CYCLE_CAP, &cap, diagnostics) ||
        !argument_number(arguments, "threads", 1, UINT8_MAX, &threads, diagnostics))
        return EXIT_BAD_COMMAND_LINE;
    g_autoptr(Image) image = image_load(argument(arguments, "image"), diagnostics);
    g_autoptr(Reference) reference = image ? reference_new(image, diagnostics) : NULL;
    if (!reference) return EXIT_BAD_INPUT;

    if (argument(arguments, "print")) {
        ReferenceOutcome outcome = reference_run(reference, cap);
        for (const char *const *name = argument_list(arguments, "print"); *name; name++)
            print_symbol(image, reference, *name);
        printf("%s at cycle %" PRIu64 "\n", outcome.idle ? "idle" : "busy", outcome.cycles);
        return outcome.faulted ? EXIT_FAULT : EXIT_DONE;
    }
    MachineOptions options = {.threads = (int)threads, .all_threads = true};
    g_autoptr(Machine) machine = machine_new(image, &options, diagnostics);
    if (!machine) return EXIT_BAD_INPUT;
    Outcome outcome = machine_run(machine, cap);
    g_autoptr(GString) differences = g_string_new(NULL);
    find_differences(image, reference, machine, outcome, differences);
    if (!differences->len) printf("equal at cycle %" PRIu64 "\n", outcome.cycles);
    fputs(differences->str, stdout);
    return differences->len ? EXIT_BAD_INPUT : EXIT_DONE;
}

int main(int argc, char **argv) {
    static const Term terms[] = {
        {"image", "FILE", "the image to run; as the first word, it needs no `image=`",
         .required = true},
        {"cycles", "N", .help = "stop at this cycle"},
        {"threads", "N", .help = "host threads for the product"},
        {"print", "SYMBOL", "run the reference alone, and print each PE's words of this",
         .repeats = true},
        {0},
    };
    static const Command command = {"compare", "Holds the simulator against the reference.", terms,
                                    compare};
    g_autofree char *image = NULL;
    if (argc > 1 && !strpbrk(argv[1], "=") && argv[1][0] != '-')
        argv[1] = image = g_strconcat("image=", argv[1], NULL);
    return command_main(&command, argc, argv);
}

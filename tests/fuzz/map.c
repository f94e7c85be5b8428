#include "lib/formats/map.h"
#include "lib/base/source.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    MapDimension dimensions[] = {
        {"x", 3, 0, 1, 0}, {"n", 4, 2, 0, 0}, {WORD_DIMENSION, 2, 1, 0, 0}};
    MapEntry entries[] = {{"pe.", SCALAR_U16, 0, 0, 0, 1, dimensions},
                          {"pe.v", SCALAR_SP, 2, 0, 0, 3, dimensions}};
    Map map = {G_N_ELEMENTS(entries), entries};

    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    g_autoptr(Source) text = source_from_text("fuzz.map", (const char *)data, size, diagnostics);
    bool matches = text && map_matches(&map, text, "fuzz.img", diagnostics);
    g_assert(matches == (diagnostics->errors == 0));
    return 0;
}

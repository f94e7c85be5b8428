// Any text is refused with an error, or compiles to Yeti that the assembler takes; and to C or
// tuned source, or an error that says why not.
#include "assembler/assembler.h"
#include "compiler/tungsten/compile.h"
#include "lib/base/source.h"
#include "tests/fuzz/scratch.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const Setting settings[] = {{.name = "rx", .value = "1"}, {.name = "tx", .value = "2"}};
    if (may_leave_folder(data, size)) return -1;
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    g_autoptr(Source) source = source_from_text("k.w", (const char *)data, size, diagnostics);
    if (!source) return 0;
    CompileOptions options = {.settings = settings,
                              .setting_count =
                                  strstr(source->text, "socket") ? G_N_ELEMENTS(settings) : 0,
                              .unoptimised = size % 4 == 1,
                              .check = size % 4 == 2,
                              .remarks = size % 4 == 3,
                              .portable = size % 3 == 0};
    g_autoptr(GString) yeti = compile_tungsten(source, &options, diagnostics);
    g_assert(!yeti == !!diagnostics->errors);
    if (!yeti) return 0;
    g_autoptr(Source) listing = source_from_text("k.yeti", yeti->str, yeti->len, diagnostics);
    g_autoptr(Object) object = listing ? assemble(listing, NULL, diagnostics) : NULL;
    if (!object) g_error("%s%s", yeti->str, diagnostics->text->str);
    options.emits = size / 4 % 2 ? EMIT_C : EMIT_TUNGSTEN;
    options.check = false;
    g_autoptr(GString) text = compile_tungsten(source, &options, diagnostics);
    g_assert(!text == !!diagnostics->errors);
    return 0;
}

// Shared by the tests that assemble Yeti from a string.
#pragma once

#include "assembler/assembler.h"
#include "lib/base/source.h"
#include "tests/unit/unit.h"

static inline Object *try_to_assemble(const char *text, const char *const *settings,
                                      Diagnostics *diagnostics) {
    g_autoptr(Source) source = source_from_text("k.yeti", text, strlen(text), diagnostics);
    return source ? assemble(source, settings, diagnostics) : NULL;
}

static inline Object *assembled(const char *text) {
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    Object *object = try_to_assemble(text, NULL, diagnostics);
    ck_assert_msg(object && !diagnostics->text->len, "%s", diagnostics->text->str);
    return object;
}

static inline GString *disassembled(const Object *object) {
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    GString *text = disassemble(object, "k.o", diagnostics);
    ck_assert_msg(text, "%s", diagnostics->text->str);
    return text;
}

#define ASSERT_HOLDS(text, part) ck_assert_msg(strstr(text, part), "no '%s' in:\n%s", part, text)

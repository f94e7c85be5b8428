// The builtins that make numbers, lists and colors.
#include "compiler/paint/language/builtins.h"

#include <inttypes.h>

static bool divide(Call *call) {
    return arithmetic(call->evaluator, call->variant ? "%" : "//", &call->arguments[0],
                      &call->arguments[1], call->span, &call->result);
}

static bool range(Call *call) {
    int64_t first = call->arguments[0].integer, end = call->arguments[1].integer;
    uint64_t count = end > first ? (uint64_t)end - (uint64_t)first : 0;
    if (count > MAX_MESH_SIDE)
        return diag_error(call->evaluator->diagnostics, call->span,
                          "a range of %" PRIu64 " integers is past the limit of %d", count,
                          MAX_MESH_SIDE);
    if (!evaluator_spend(call->evaluator, (int64_t)count, call->span)) return false;
    PaintValue *items = ARENA_NEW(call->evaluator->arena, PaintValue, count);
    for (uint32_t i = 0; i < count; i++)
        items[i] = (PaintValue){.kind = VALUE_INTEGER, .span = call->span, .integer = first + i};
    call->result = (PaintValue){.kind = VALUE_LIST, .count = count, .items = items};
    return true;
}

static Color *color_new(Call *call, int pin) {
    Evaluator *evaluator = call->evaluator;
    if (pin != UNPINNED && evaluator->pinned[pin]) return evaluator->pinned[pin];
    GPtrArray *colors = evaluator->painting->colors;
    Color *color = ARENA_NEW(evaluator->arena, Color, 1);
    *color = (Color){.id = colors->len, .pin = pin, .span = call->span};
    g_ptr_array_add(colors, color);
    if (pin != UNPINNED) evaluator->pinned[pin] = color;
    return color;
}

static bool color(Call *call) {
    const PaintValue *given = call->count ? &call->arguments[0] : NULL;
    bool of_bank = given && given->kind == VALUE_BANK;
    int pin = UNPINNED;
    if (of_bank) {
        pin = FIRST_BANK_COLOR + BANK_COLORS * (int)given->integer;
    } else if (given) {
        if (!value_in_range(call->evaluator, given, "a color", 0, COLOR_COUNT - 1)) return false;
        pin = (int)given->integer;
        if (!call->span.source->is_standard && evaluator_should_warn(call->evaluator, call->span))
            diag_warning(call->evaluator->diagnostics, call->span,
                         "deprecated use of hard-coded color assignment");
    }
    call->result = (PaintValue){.kind = VALUE_COLOR, .color = color_new(call, pin)};
    call->result.color->of_bank |= of_bank;
    return true;
}

static bool bank(Call *call) {
    call->result = (PaintValue){.kind = VALUE_BANK, .integer = call->arguments[0].integer};
    return value_in_range(call->evaluator, &call->arguments[0], "a bank", 0, BANK_COUNT - 1);
}

static bool refuse_link(Call *call) {
    return diag_error(call->evaluator->diagnostics, call->span,
                      "link() is not supported: its arguments are not documented");
}

const Builtin value_builtins[] = {
    {"idiv", "ii", "idiv(a b)", divide, false},
    {"mod", "ii", "mod(a b)", divide, true},
    {"range", "ii", "range(first end)", range, 0},
    {"color", "|.", "color(), color(number) or color(bank)", color, 0},
    {"bank", "i", "bank(number)", bank, 0},
    {"link", "|.*", "link()", refuse_link, 0},
    {0},
};

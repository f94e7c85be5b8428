// Calling builtins, and those that make plain values.
#include "compiler/paint/builtins.h"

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
    Value *items = ARENA_NEW(call->evaluator->arena, Value, count);
    for (uint32_t i = 0; i < count; i++)
        items[i] = (Value){.kind = VALUE_INTEGER, .span = call->span, .integer = first + i};
    call->result = (Value){.kind = VALUE_LIST, .count = count, .items = items};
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
    const Value *given = call->count ? &call->arguments[0] : NULL;
    bool of_bank = given && given->kind == VALUE_BANK;
    int pin = UNPINNED;
    if (of_bank) {
        pin = FIRST_BANK_COLOR + BANK_COLORS * (int)given->integer;
    } else if (given) {
        if (!value_in_range(call->evaluator, given, "a color", 0, COLOR_COUNT - 1)) return false;
        pin = (int)given->integer;
        if (evaluator_should_warn(call->evaluator, call->span))
            diag_warning(call->evaluator->diagnostics, call->span,
                         "deprecated use of hard-coded color assignment");
    }
    call->result = (Value){.kind = VALUE_COLOR, .color = color_new(call, pin)};
    call->result.color->of_bank |= of_bank;
    return true;
}

static bool bank(Call *call) {
    call->result = (Value){.kind = VALUE_BANK, .integer = call->arguments[0].integer};
    return value_in_range(call->evaluator, &call->arguments[0], "a bank", 0, BANK_COUNT - 1);
}

static bool refuse_link(Call *call) {
    return diag_error(call->evaluator->diagnostics, call->span,
                      "link() is not supported: its arguments are not documented");
}

static const Builtin value_builtins[] = {
    {"idiv", "ii", "idiv(a b)", divide, false},
    {"mod", "ii", "mod(a b)", divide, true},
    {"range", "ii", "range(first end)", range, 0},
    {"color", "|.", "color(), color(number) or color(bank)", color, 0},
    {"bank", "i", "bank(number)", bank, 0},
    {"link", "|.*", "link()", refuse_link, 0},
    {0},
};

static const Builtin *const tables[] = {geometry_builtins, attribute_builtins, value_builtins};

const Builtin *builtin_find(const char *name) {
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        for (const Builtin *builtin = tables[i]; builtin->name; builtin++)
            if (g_str_equal(builtin->name, name)) return builtin;
    return NULL;
}

void builtin_offer_names(Suggestion *suggestion) {
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        for (const Builtin *builtin = tables[i]; builtin->name; builtin++)
            suggestion_offer(suggestion, builtin->name);
}

static ValueKind kind_of_letter(char letter) {
    static const char letters[] = "isldcbrw";
    static const ValueKind kinds[] = {VALUE_INTEGER, VALUE_SYMBOL, VALUE_LIST,   VALUE_DICTIONARY,
                                      VALUE_COLOR,   VALUE_BANK,   VALUE_REGION, VALUE_ROUTE};
    return kinds[strchr(letters, letter) - letters];
}

static bool arguments_fit(const Builtin *builtin, const Call *call) {
    const char *at = builtin->signature;
    uint32_t taken = 0;
    for (; taken < call->count && *at; taken++) {
        at += *at == '|';
        const char *letter = *at == '*' ? at - 1 : at++;
        if (*letter != '.' &&
            !value_expect(call->evaluator, &call->arguments[taken], kind_of_letter(*letter)))
            return false;
    }
    return (taken == call->count && strchr("|*", *at)) ||
           diag_error(call->evaluator->diagnostics, call->span, "%s cannot take %u argument%s",
                      builtin->name, call->count, call->count == 1 ? "" : "s");
}

bool builtin_call(const Builtin *builtin, Call *call) {
    call->variant = builtin->variant;
    if (arguments_fit(builtin, call)) return builtin->run(call);
    diag_hint(call->evaluator->diagnostics, "it is called as %s", builtin->usage);
    return false;
}

bool call_returns(Call *call, Region model, const Region *const *children, uint32_t count) {
    model.span = call->span;
    const Region *region = region_new(call->evaluator->arena, model, children, count);
    call->result = (Value){.kind = VALUE_REGION, .region = region};
    Box box = region->box;
    if (box.right - box.left > MAX_MESH_SIDE || box.bottom - box.top > MAX_MESH_SIDE)
        return diag_error(call->evaluator->diagnostics, call->span,
                          "a region of %" PRId64 " x %" PRId64
                          " PEs is past the limit of %d on a side",
                          box.right - box.left, box.bottom - box.top, MAX_MESH_SIDE);
    if (MAX(ABS(box.left), ABS(box.top)) > MAX_COORDINATE)
        return diag_error(call->evaluator->diagnostics, call->span,
                          "this region lies past the limit of %d PEs from the origin",
                          MAX_COORDINATE);
    return evaluator_spend(call->evaluator, 1, call->span);
}

// The shortest of the usual precisions that reads back as the same number.
static const char *real_text(Arena *arena, double real) {
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_formatd(text, sizeof text, "%.15g", real);
    if (g_ascii_strtod(text, NULL) != real) g_ascii_dtostr(text, sizeof text, real);
    return arena_printf(arena, "%s%s", text, strpbrk(text, ".e") ? "" : ".0");
}

bool argument_from_value(Evaluator *evaluator, const Value *value, Argument *argument) {
    switch (value->kind) {
    case VALUE_INTEGER:
        argument->text = arena_printf(evaluator->arena, "%" PRId64, value->integer);
        return true;
    case VALUE_REAL: argument->text = real_text(evaluator->arena, value->real); return true;
    case VALUE_COLOR: argument->color = value->color; return true;
    case VALUE_LINK:
        return diag_error(evaluator->diagnostics, value->span,
                          "the symbol variable $%s is not a parameter value: it belongs to link()",
                          value->text);
    default:
        return diag_error(evaluator->diagnostics, value->span,
                          "'%s' needs a number or a color, but this is %s", argument->key,
                          value_kind_name(value->kind));
    }
}

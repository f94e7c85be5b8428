#include "compiler/paint/language/builtins.h"

#include <inttypes.h>

static const Builtin *const tables[] = {geometry_builtins, attribute_builtins, value_builtins};

const Builtin *builtin_at(size_t index) {
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        for (const Builtin *builtin = tables[i]; builtin->name; builtin++)
            if (!index--) return builtin;
    return NULL;
}

const Builtin *builtin_find(const char *name) {
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        for (const Builtin *builtin = tables[i]; builtin->name; builtin++)
            if (g_str_equal(builtin->name, name)) return builtin;
    return NULL;
}

void builtin_offer_names(Suggestion *suggestion) {
    for (size_t i = 0; builtin_at(i); i++) suggestion_offer(suggestion, builtin_at(i)->name);
}

static PaintValueKind kind_of_letter(char letter) {
    static const char letters[] = "isldcbrw";
    static const PaintValueKind kinds[] = {VALUE_INTEGER,    VALUE_SYMBOL, VALUE_LIST,
                                           VALUE_DICTIONARY, VALUE_COLOR,  VALUE_BANK,
                                           VALUE_REGION,     VALUE_ROUTE};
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
    call->result = (PaintValue){.kind = VALUE_REGION, .region = region};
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

bool is_map_word(Call *call, const PaintValue *name) {
    const char *at = name->text;
    while ((uint8_t)*at > ' ') at++;
    return (at > name->text && !*at) || diag_error(call->evaluator->diagnostics, name->span,
                                                   "a name cannot be empty or hold white space");
}

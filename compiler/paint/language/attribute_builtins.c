// The builtins that attach kernels, routes and names to a region.
#include "compiler/paint/language/builtins.h"

static bool attach(Call *call, Region model) {
    return call_returns(call, model, &call->arguments[0].region, 1);
}

static bool use_geo_variable(Evaluator *evaluator, const PaintValue *value, uint64_t *used) {
    GPtrArray *names = evaluator->painting->geo_variables;
    if (!geo_variable_bit(evaluator->painting, value->text)) {
        if (names->len == MAX_GEO_VARIABLES)
            return diag_error(evaluator->diagnostics, value->span,
                              "this is past the limit of %d geo-variables, with x and y",
                              MAX_GEO_VARIABLES);
        g_ptr_array_add(names, (char *)value->text);
    }
    *used |= geo_variable_bit(evaluator->painting, value->text);
    return true;
}

static bool take_arguments(Evaluator *evaluator, const PaintValue *dictionary, Region *model) {
    if (dictionary->count > MAX_KERNEL_ARGUMENTS)
        return diag_error(evaluator->diagnostics, dictionary->span,
                          "this is past the limit of %d parameters and sockets",
                          MAX_KERNEL_ARGUMENTS);
    if (!evaluator_spend(evaluator, dictionary->count, dictionary->span)) return false;
    KernelArgument *arguments = ARENA_NEW(evaluator->arena, KernelArgument, dictionary->count);
    model->attached.argument_count = dictionary->count;
    model->attached.arguments = arguments;
    for (uint32_t i = 0; i < dictionary->count; i++) {
        const PaintValue *value = &dictionary->items[i];
        arguments[i] = (KernelArgument){.key = value->key, .span = value->span};
        if (value->kind == VALUE_GEO) arguments[i].geo = value->text;
        if (arguments[i].geo ? !use_geo_variable(evaluator, value, &model->attached.geo_variables)
                             : !argument_from_value(evaluator, value, &arguments[i]))
            return false;
    }
    return true;
}

static bool code(Call *call) {
    bool overlay = call->variant;
    // A standard module's codeunion places its caller's kernel.
    if (overlay && call->span.source->is_standard) call->span = call->evaluator->latest_user_call;
    const Region *region = call->arguments[0].region;
    const Region *earlier = overlay ? region->overlay : region->code;
    Diagnostics *diagnostics = call->evaluator->diagnostics;
    if (earlier) {
        diag_error(diagnostics, call->span, "this region already has %s attached",
                   overlay ? "a codeunion" : "code");
        diag_note(diagnostics, earlier->span, "'%s' was attached here", earlier->attached.kernel);
        if (!overlay) diag_hint(diagnostics, "codeunion puts a second kernel on the same PEs");
        return false;
    }
    Region model = {.kind = REGION_CODE,
                    .attached = {.kernel = call->arguments[1].text, .overlay = overlay}};
    return (call->count < 3 || take_arguments(call->evaluator, &call->arguments[2], &model)) &&
           attach(call, model);
}

static bool paint(Call *call) {
    return attach(call, (Region){.kind = REGION_PAINT,
                                 .paint = {call->arguments[1].color, call->arguments[2].pattern}});
}

static bool name(Call *call) {
    return is_map_word(call, &call->arguments[1]) &&
           attach(call, (Region){.kind = REGION_NAME, .label = {.name = call->arguments[1].text}});
}

static bool colorpair(Call *call) {
    return attach(call, (Region){.kind = REGION_COLORPAIR,
                                 .pair = {call->arguments[1].color, call->arguments[2].color}});
}

static bool mp(Call *call) {
    return attach(call, (Region){.kind = REGION_MESSAGES, .bank = (int)call->arguments[1].integer});
}

static bool terminal(Call *call) {
    return value_expect(call->evaluator, &call->arguments[3], VALUE_PORT) &&
           attach(call, (Region){.kind = REGION_TERMINAL,
                                 .label = {call->arguments[1].text, call->arguments[4].color}});
}

static bool transport(Call *call) {
    const PaintValue *arguments = call->arguments;
    Region model = {.kind = REGION_TRANSPORT,
                    .transport = {arguments[0].text, arguments[1].text, arguments[2].text}};
    return call_returns(call, model, NULL, 0);
}

const Builtin attribute_builtins[] = {
    {"code", "rs|d", "code(region 'kernel [key:value ...])", code, false},
    {"codeunion", "rs|d", "codeunion(region 'kernel [key:value ...])", code, true},
    {"paint", "rcw", "paint(region color [inputs>outputs])", paint, 0},
    {"name", "rs", "name(region 'name)", name, 0},
    {"colorpair", "rcc", "colorpair(region color color)", colorpair, 0},
    {"mp", "rb", "mp(region bank)", mp, 0},
    {"terminal", "rss.c|...", "terminal(region 'name 'data CENTER color [n] [n] 1)", terminal, 0},
    {"transport", "sss", "transport('from.terminal 'to.terminal 'label)", transport, 0},
    {0},
};

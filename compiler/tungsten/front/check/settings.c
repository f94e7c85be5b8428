// What Paint or the command line supplies: the values of parameters and the colors of sockets.
#include "compiler/tungsten/front/check/checker.h"

#include "compiler/tungsten/front/parse/parse.h"

const Setting *claim_setting(Checker *checker, const char *name) {
    g_hash_table_add(checker->setting_names, (gpointer)name);
    for (int i = checker->options->setting_count; i--;)
        if (strcmp(checker->options->settings[i].name, name) == 0)
            return &checker->options->settings[i];
    return NULL;
}

// Points at the setting if the user wrote it in a file, and at the declaration in any case.
static void refuse_setting(Checker *checker, const Setting *setting, Span declared,
                           const char *wanted) {
    diag_error(checker->diagnostics, setting->span.source ? setting->span : declared,
               "'%s' needs %s, not %s", setting->name, wanted,
               setting->value[0] == '{' ? "a color"
                                        : arena_printf(checker->arena, "'%.60s'", setting->value));
    if (setting->span.source) diag_note(checker->diagnostics, declared, "it is declared here");
    if (setting->value[0] == '$')
        diag_hint(checker->diagnostics, "'$name' belongs to link(), and is not a value");
}

static RValue parse_setting(Checker *checker, const Setting *setting, Node *declarator,
                            ScalarType type) {
    const Constant *constant = strlen(setting->value) > MAX_NUMBER_LENGTH
                                   ? NULL
                                   : constant_parse(checker->arena, setting->value);
    if (!constant) {
        refuse_setting(checker, setting, declarator->span, "a number");
        return ERROR_VALUE;
    }
    RValue value = value_written(constant, setting->value, declarator);
    if (constant_fits(checker, value, type)) return value;
    refuse_setting(checker, setting, declarator->span,
                   arena_printf(checker->arena, "a %snumber that fits in %s",
                                is_float(type) ? "" : "whole ", scalar_info[type].name));
    if (!is_float(type) && type != SCALAR_U1 && has_room_for(type, constant))
        hint_at_fit(checker, value, type);
    return ERROR_VALUE;
}

static void list_parameter(Checker *checker, const char *name, const RValue *value) {
    if (value->kind != VALUE_CONSTANT || !checker->context.at_file_level) return;
    // An overlay may declare a parameter of the kernel under it.
    if (!g_hash_table_add(checker->listed, (gpointer)name)) return;
    Parameter parameter = {name, value->type, constant_bits(value->constant, value->type)};
    g_ptr_array_add(checker->parameters, arena_copy(checker->arena, &parameter, sizeof parameter));
}

// A parameter with no value is an error only where it is used, so its `constant` stays NULL.
void check_param(Checker *checker, Node *declarator, Node *type_node) {
    static const RValue failed = {.kind = VALUE_ERROR};
    Declaration *declaration = declarator->declaration;
    const Setting *setting = claim_setting(checker, declarator->name->text);
    ScalarType type = SCALAR_XP;
    declaration->constant = &failed;
    if (!check_scalar_type(checker, type_node, "a parameter", &type) ||
        !require_plain(checker, declarator, true))
        return;
    if (!is_number(type)) {
        diag_error(checker->diagnostics, type_node->span, "a parameter must be a number");
    } else if (setting || declarator->initialiser) {
        RValue value = setting
                           ? parse_setting(checker, setting, declarator, type)
                           : check_constant(checker, declarator->initialiser, type, "a default");
        define_constant(checker, declarator, value, type);
        list_parameter(checker, declarator->name->text, declaration->constant);
    } else {
        declaration->constant = NULL;
    }
}

// A standard module's keys are not for the user to set one by one.
static bool hint_at_placing(Checker *checker, Span span) {
    if (span.source->is_standard)
        diag_hint(
            checker->diagnostics,
            "this module needs a layout that includes \"library.paint\", and places the kernel "
            "with mesh_code(), message_code() or library_code()");
    return span.source->is_standard;
}

void report_unset_param(Checker *checker, Declaration *param) {
    const char *name = param->node->name->text;
    diag_error(checker->diagnostics, param->node->span, "the parameter '%s' has no value", name);
    if (!hint_at_placing(checker, param->node->span))
        diag_hint(
            checker->diagnostics,
            "set it with [%s:VALUE] in Paint's code(), or %s=VALUE on the command line; or give "
            "it a default",
            name, name);
    param->constant = ARENA_NEW(checker->arena, RValue, 1);
}

void bind_color(Checker *checker, CheckedChannel *socket) {
    const Setting *setting = socket->setting;
    Channel *channel = &socket->channel;
    if (!setting) {
        diag_error(checker->diagnostics, channel->span, "the socket '%s' has no color",
                   channel->name);
        if (!hint_at_placing(checker, channel->span))
            diag_hint(checker->diagnostics, "bind it with [%s:COLOR] in Paint's code()",
                      channel->name);
        return;
    }
    const char *field = strstr(setting->value, ".color=");
    const char *digits = field ? field + strlen(".color=") : setting->value;
    char *end = NULL;
    guint64 color = g_ascii_strtoull(digits, &end, 10);
    // Paint passes colors in braces, so a bare number in a layout is a mistake.
    bool well_formed = field ? *end == ',' || *end == '}' : !*end && !setting->span.source;
    if (end == digits || !well_formed)
        refuse_setting(checker, setting, channel->span, "a color");
    else if (color >= COLOR_COUNT)
        diag_error(checker->diagnostics, setting->span.source ? setting->span : channel->span,
                   "'%s' is given color %" G_GUINT64_FORMAT ", but colors end at %d", channel->name,
                   color, COLOR_COUNT - 1);
    else
        channel->socket.color = (int)color;
}

void report_unknown_settings(Checker *checker, const Source *source) {
    for (int i = 0; i < checker->options->setting_count; i++) {
        const Setting *setting = &checker->options->settings[i];
        // The vendor's Paint passes each kernel its own bus number as `_`.
        if (g_hash_table_contains(checker->setting_names, setting->name) ||
            strcmp(setting->name, "_") == 0)
            continue;
        diag_error(checker->diagnostics, setting->span, "%s has no parameter or socket '%s'",
                   source->path, setting->name);
        Suggestion suggestion = {.wanted = setting->name};
        g_autoptr(GList) names = g_hash_table_get_keys(checker->setting_names);
        for (const GList *name = names; name; name = name->next)
            suggestion_offer(&suggestion, name->data);
        diag_suggest(checker->diagnostics, &suggestion);
    }
}

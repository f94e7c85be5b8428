// No setting may be dropped in silence.
#include "compiler/paint/language/settings.h"

// Without recursion: a chain of operators may be very deep.
void collect_used_names(Painting *painting, const PaintNode *statements) {
    g_autoptr(GPtrArray) lists = g_ptr_array_new();
    g_ptr_array_add(lists, (PaintNode *)statements);
    while (lists->len) {
        for (const PaintNode *node = g_ptr_array_steal_index(lists, lists->len - 1); node;
             node = node->next) {
            bool binds = node->kind == NODE_LET || node->kind == NODE_DEFINE;
            if (node->kind == NODE_NAME) g_hash_table_add(painting->used_names, (char *)node->text);
            if (binds || node->kind == NODE_PAIR) g_ptr_array_add(lists, node->body);
            if (!binds) g_ptr_array_add(lists, node->items.first);
        }
    }
}

bool setting_is_one_value(const char *name, const PaintNode *statements, Diagnostics *diagnostics) {
    const PaintNode *surplus = statements->next;
    PaintNodeKind kind = statements->kind;
    if (kind == NODE_LET || kind == NODE_DEFINE) surplus = statements;
    if (!surplus) return true;
    diag_error(diagnostics, surplus->span, "the setting '%s' must be one value", name);
    diag_hint(diagnostics, "write a number without spaces, and a list as [1 2]");
    return false;
}

bool check_let_keeps_setting(Evaluator *evaluator, const PaintNode *name, const PaintValue *value) {
    if (!g_hash_table_remove(evaluator->unread_settings, name->text)) return true;
    const PaintValue *given = g_hash_table_lookup(evaluator->globals, name->text);
    if (given->kind == value->kind &&
        ((value->kind == VALUE_INTEGER && given->integer == value->integer) ||
         (value->kind == VALUE_REAL && given->real == value->real)))
        return true;
    diag_error(evaluator->diagnostics, name->span,
               "this replaces the setting '%s' before anything has used it", name->text);
    diag_hint(evaluator->diagnostics, "remove the setting, or this 'let'");
    return false;
}

// The path of a kernel that has a `param` of that name, or NULL. Its listing declares each.
static const char *kernel_with_param(const Painting *painting, const char *name) {
    g_autofree char *escaped = g_regex_escape_string(name, -1);
    g_autofree char *pattern = g_strdup_printf("(^|;)[ \\t]*param\\s+%s\\s*[=;]", escaped);
    g_autoptr(GRegex) declaration = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    for (guint i = 0; declaration && i < painting->units->len; i++) {
        const Unit *unit = &g_array_index(painting->units, Unit, i);
        if (g_regex_match(declaration, unit->yeti->str, 0, NULL)) return unit->code->path;
    }
    return NULL;
}

bool settings_are_used(Painting *painting, const char *path) {
    Diagnostics *diagnostics = painting->diagnostics;
    for (const char *const *setting = painting->options->settings; setting && *setting; setting++) {
        g_autofree char *name = g_strndup(*setting, strcspn(*setting, "="));
        if (g_hash_table_contains(painting->used_names, name)) continue;
        const char *kernel = kernel_with_param(painting, name);
        if (kernel) {
            diag_error(diagnostics, NO_SPAN, "%s does not pass the setting '%s' to %s", path, name,
                       kernel);
            diag_hint(diagnostics, "a param takes it from the layout, as in code(... [%s:%s])",
                      name, name);
            return false;
        }
        diag_warning(diagnostics, NO_SPAN, "%s has no use for the setting '%s'", path, name);
    }
    return true;
}

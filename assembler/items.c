// The attributes, `name(value)`, and the fields, `.name=value`, of declarations.
#include "assembler/assembly.h"

#include <string.h>

bool is_word(const YetiNode *node, const char *word) {
    return node && node->kind == NODE_NAME && strcmp(node->name, word) == 0;
}

int list_length(const YetiNode *list) {
    int count = 0;
    FOR_NODES (node, list) count++;
    return count;
}

const YetiNode *item_value(const YetiNode *items, const char *name) {
    FOR_NODES (node, items)
        if (g_strcmp0(node->name, name) == 0) return node->children;
    return NULL;
}

const YetiNode *required_item(YetiAssembly *assembly, const Statement *statement,
                              const YetiNode *items, const char *name, const char *example) {
    const YetiNode *value = item_value(items, name);
    if (!value)
        diag_error(assembly->diagnostics, statement->span, "this %s needs its %s, as in '%s'",
                   statement_keyword(statement->kind), name, example);
    return value;
}

int64_t item_between(YetiAssembly *assembly, const YetiNode *items, const char *name, int64_t least,
                     int64_t most, int64_t absent) {
    const YetiNode *value = item_value(items, name);
    return value ? evaluate_between(assembly, value, least, most) : absent;
}

static bool is_listed(const char *list, const char *word) {
    for (size_t length = 0; *list; list += length + !!list[length]) {
        length = strcspn(list, " ");
        if (strncmp(list, word, length) == 0 && !word[length]) return true;
    }
    return false;
}

static void report_unknown(YetiAssembly *assembly, const Statement *statement, const YetiNode *node,
                           const char *known) {
    if (is_unsupported_vendor_word(node->name))
        return report_vendor_word(assembly->diagnostics, node->span, node->name);
    const char *noun = node->kind == NODE_FIELD ? "field" : "attribute";
    diag_error(assembly->diagnostics, node->span, "this %s has no %s '%s'",
               statement_keyword(statement->kind), noun, node->name);
    g_auto(GStrv) words = g_strsplit(known, " ", -1);
    Suggestion suggestion = {.wanted = node->name};
    for (int i = 0; words[i]; i++) suggestion_offer(&suggestion, words[i]);
    diag_suggest(assembly->diagnostics, &suggestion);
    if (!suggestion.best && *known)
        diag_hint(assembly->diagnostics, "its %ss are: %s", noun, known);
}

// False after an error. Stopping there keeps a long list from taking quadratic time.
static bool check_item(YetiAssembly *assembly, const Statement *statement, const YetiNode *items,
                       const YetiNode *node, const char *known) {
    if (!is_listed(known, node->name)) {
        report_unknown(assembly, statement, node, known);
        return false;
    }
    return item_value(items, node->name) == node->children ||
           diag_error(assembly->diagnostics, node->span, "'%s' is given twice", node->name);
}

void check_attributes(YetiAssembly *assembly, const Statement *statement, const char *known) {
    FOR_NODES (node, statement->attributes) {
        if (!check_item(assembly, statement, statement->attributes, node, known)) return;
        int wanted = strcmp(node->name, "scope") == 0 ? 2 : 1;
        if (list_length(node->children) != wanted && strcmp(node->name, "status") != 0)
            diag_error(assembly->diagnostics, node->span, "'%s' takes %s", node->name,
                       wanted == 1 ? "one value" : "two values");
    }
}

static void check_is_zero(YetiAssembly *assembly, const YetiNode *field) {
    if (is_word(field->children, "NONE")) return;
    if (field->children->kind != NODE_NAME || declaration_of(assembly, field->children) ||
        is_word(field->children, "false")) {
        YetiValue value = evaluate(assembly, field->children);
        if (!value.kind || (value.kind == VALUE_INTEGER && !value.integer)) return;
    }
    diag_error(assembly->diagnostics, field->span, "the field '%s' is not supported", field->name);
    diag_hint(assembly->diagnostics, "leave it out, or give it 0 or NONE");
}

const YetiNode *checked_fields(YetiAssembly *assembly, const Statement *statement,
                               const char *known, const char *must_be_zero) {
    const YetiNode *list = statement->initialiser;
    if (!list) return NULL;
    if (list->kind != NODE_LIST) {
        diag_error(assembly->diagnostics, list->span, "expected fields, as in '{.name=value}'");
        return NULL;
    }
    FOR_NODES (node, list->children) {
        if (node->kind != NODE_FIELD)
            diag_error(assembly->diagnostics, node->span, "expected a field, as in '.name=value'");
        else if (is_listed(must_be_zero, node->name))
            check_is_zero(assembly, node);
        else if (!check_item(assembly, statement, list->children, node, known))
            break;
    }
    return list->children;
}

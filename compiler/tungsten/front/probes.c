// Puts in the probes that recordings ask for: see lib/formats/probe.h.
#include "compiler/tungsten/front/checker.h"

struct Scope {
    const Variable *variable;
    const struct Scope *earlier;
};

typedef struct Wish {
    const char *name;     // as it was asked for
    const char *variable; // that, without any region
    SourceLine where;     // its file is NULL if it only asks for a symbol
    const Node *seen;     // the first statement on that line
    const Node *chosen;   // the first there that has the variable in scope
    bool is_array;        // the kernel exports one of that name, perhaps further down...
    GPtrArray *early;     // ...than these probes
} Wish;

static bool is_in_file(const Wish *wish, Span span) {
    return wish->where.file && source_has_name(wish->where.file, span.source->path);
}

static bool wants_array_parameter(const Wish *wish, Node *items) {
    EACH_NODE (node, items) {
        if (node->kind == NODE_IMPORT && wants_array_parameter(wish, node->items)) return true;
        if (node->kind != NODE_FUNCTION) continue;
        for (const Node *formal = node->formals; formal; formal = formal->next)
            if (formal->declarators->dimensions && is_named(formal->declarators, wish->variable) &&
                is_in_file(wish, node->span))
                return true;
    }
    return false;
}

static bool declares_array(const Wish *wish, Node *items) {
    EACH_NODE (node, items) {
        if (node->kind != NODE_DECLARATION || node->declares != DECLARED_VARIABLE) continue;
        EACH_NODE (declarator, node->declarators)
            if (declarator->dimensions && is_named(declarator, wish->variable)) return true;
    }
    return false;
}

void read_wishes(Checker *checker, const Node *kernel, const Node *overlay) {
    const CompileOptions *options = checker->options;
    checker->wishes = arena_list(checker->arena);
    checker->probes = arena_list(checker->arena);
    for (int i = 0; i < options->probe_count; i++) {
        const char *text = options->probes[i], *at = strstr(text, PROBE_SUFFIX);
        Wish *wish = ARENA_NEW(checker->arena, Wish, 1);
        wish->name = at ? arena_strndup(checker->arena, text, at - text) : text;
        wish->variable = strrchr(wish->name, '.') ? strrchr(wish->name, '.') + 1 : wish->name;
        if (at && !source_line_parse(checker->arena, at + 1, &wish->where))
            diag_error(checker->diagnostics, NO_SPAN, PROBE_WORD "%s: expected NAME@FILE:LINE",
                       text);
        checker->probes_array_parameter |= wants_array_parameter(wish, kernel->items) ||
                                           (overlay && wants_array_parameter(wish, overlay->items));
        wish->is_array = declares_array(wish, kernel->items);
        wish->early = arena_list(checker->arena);
        g_ptr_array_add(checker->wishes, wish);
    }
}

void note_in_scope(Checker *checker, const Variable *variable) {
    if (!checker->wishes->len) return;
    struct Scope scope = {variable, checker->context.scope};
    checker->context.scope = arena_copy(checker->arena, &scope, sizeof scope);
}

static Variable *find_at_file_level(const Checker *checker, const char *name) {
    Variable *found = NULL;
    EACH (Variable, variable, checker->variables)
        if (variable->file_level && !variable->is_constant && g_str_equal(variable->name, name) &&
            (!found || found->span.source->is_standard))
            found = variable;
    return found;
}

// With its region, it is the map's name for a symbol, which no local variable hides.
static const Variable *find_variable(const Checker *checker, const Wish *wish) {
    const Variable *global = find_at_file_level(checker, wish->variable);
    if (wish->variable != wish->name && (global ? global->exported : wish->is_array)) return global;
    for (const struct Scope *at = checker->context.scope; at; at = at->earlier)
        if (g_str_equal(at->variable->name, wish->variable))
            return at->variable->is_constant ? NULL : at->variable;
    return global;
}

// A file can be named in several ways.
static bool repeats_another(const Checker *checker, const Wish *wish) {
    EACH (Wish, other, checker->wishes) {
        if (other == wish) break;
        if (other->chosen == wish->chosen && g_str_equal(other->name, wish->name)) return true;
    }
    return false;
}

static void aim_probe(Checker *checker, Stmt *probe, const Variable *variable) {
    const Type *element = type_innermost(variable->type);
    Expr *value =
        expr_new(checker, EXPR_LOAD, element->kind == TYPE_SCALAR ? element->scalar : SCALAR_U16,
                 probe->span);
    value->place = place_whole(checker, variable);
    probe->probe.value = value;
    g_ptr_array_add(checker->probes, probe);
}

void emit_probes(Checker *checker, const Node *node) {
    EACH (Wish, wish, checker->wishes) {
        if (wish->chosen
                ? wish->chosen != node
                : span_line(node->span) != wish->where.line || !is_in_file(wish, node->span))
            continue;
        wish->seen = wish->seen ?: node;
        const Variable *variable = find_variable(checker, wish);
        if (!variable && !wish->is_array) continue;
        wish->chosen = node;
        if (repeats_another(checker, wish)) continue;
        Stmt *probe = emit(checker, STMT_PROBE, node->span);
        probe->probe.name = arena_printf(checker->arena, "%s" PROBE_SUFFIX, wish->name);
        if (variable)
            aim_probe(checker, probe, variable);
        else
            g_ptr_array_add(wish->early, probe);
    }
}

// A module may well be imported by other kernels, which have the variable.
static void refuse_if_unknown(Checker *checker, const Wish *wish, const Source *kernel) {
    if (wish->chosen || !wish->seen || wish->seen->span.source != kernel) return;
    diag_error(checker->diagnostics, wish->seen->span,
               "cannot record '%s': no variable of that name is in scope before this",
               wish->variable);
    Suggestion suggestion = {.wanted = wish->variable};
    EACH (Variable, variable, checker->variables) {
        if (variable->is_constant || variable->span.source != kernel) continue;
        if (g_str_equal(variable->name, wish->variable)) {
            diag_note(checker->diagnostics, variable->span, "it is declared here");
            return;
        }
        if (!strchr(variable->name, '.')) suggestion_offer(&suggestion, variable->name);
    }
    diag_suggest(checker->diagnostics, &suggestion);
}

void finish_probes(Checker *checker, const Source *kernel) {
    EACH (Wish, wish, checker->wishes) {
        if (!checker->diagnostics->errors) refuse_if_unknown(checker, wish, kernel);
        Variable *variable = find_at_file_level(checker, wish->variable);
        if (!variable) continue;
        EACH (Stmt, probe, wish->early) aim_probe(checker, probe, variable);
        if (!wish->where.file && !variable->exported && variable->type->kind == TYPE_SCALAR)
            variable->exported = variable->address_taken = variable->is_recorded = true;
    }
    checker->program->probes = (const Stmt *const *)checker->probes->pdata;
    checker->program->probe_count = (int)checker->probes->len;
}

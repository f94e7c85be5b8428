// Puts in the probes that recordings ask for: see lib/formats/probe.h.
#include "compiler/tungsten/front/check/checker.h"

struct VisibleVariable {
    const Variable *variable;
    const struct VisibleVariable *earlier;
};

typedef struct ProbeRequest {
    const char *name;     // as it was asked for
    const char *variable; // that, without any region
    SourceLine where;     // its file is NULL if it only asks for a symbol
    const Node *seen;     // the first statement on that line
    const Node *chosen;   // the first there that has the variable in scope
    bool is_array;        // the kernel exports one of that name, perhaps further down...
    GPtrArray *early;     // ...than these probes
} ProbeRequest;

static bool is_in_file(const ProbeRequest *request, Span span) {
    return request->where.file && source_has_name(request->where.file, span.source->path);
}

static bool wants_array_parameter(const ProbeRequest *request, Node *items) {
    EACH_NODE (node, items) {
        if (node->kind == NODE_IMPORT && wants_array_parameter(request, node->items)) return true;
        if (node->kind != NODE_FUNCTION) continue;
        for (const Node *formal = node->formals; formal; formal = formal->next)
            if (formal->declarators->dimensions &&
                is_named(formal->declarators, request->variable) && is_in_file(request, node->span))
                return true;
    }
    return false;
}

static bool declares_array(const ProbeRequest *request, Node *items) {
    EACH_NODE (node, items) {
        if (node->kind != NODE_DECLARATION || node->declares != DECLARED_VARIABLE) continue;
        EACH_NODE (declarator, node->declarators)
            if (declarator->dimensions && is_named(declarator, request->variable)) return true;
    }
    return false;
}

void read_probe_requests(Checker *checker, const Node *kernel, const Node *overlay) {
    const CompileOptions *options = checker->options;
    checker->probe_requests = arena_list(checker->arena);
    checker->probes = arena_list(checker->arena);
    for (int i = 0; i < options->probe_count; i++) {
        const char *text = options->probes[i], *at = strstr(text, PROBE_SUFFIX);
        ProbeRequest *request = ARENA_NEW(checker->arena, ProbeRequest, 1);
        request->name = at ? arena_strndup(checker->arena, text, at - text) : text;
        request->variable =
            strrchr(request->name, '.') ? strrchr(request->name, '.') + 1 : request->name;
        if (at && !source_line_parse(checker->arena, at + 1, &request->where))
            diag_error(checker->diagnostics, NO_SPAN, PROBE_WORD "%s: expected NAME@FILE:LINE",
                       text);
        checker->probes_array_parameter |=
            wants_array_parameter(request, kernel->items) ||
            (overlay && wants_array_parameter(request, overlay->items));
        request->is_array = declares_array(request, kernel->items);
        request->early = arena_list(checker->arena);
        g_ptr_array_add(checker->probe_requests, request);
    }
}

void note_in_scope(Checker *checker, const Variable *variable) {
    if (!checker->probe_requests->len) return;
    struct VisibleVariable scope = {variable, checker->context.scope};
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
static const Variable *find_variable(const Checker *checker, const ProbeRequest *request) {
    const Variable *global = find_at_file_level(checker, request->variable);
    if (request->variable != request->name && (global ? global->exported : request->is_array))
        return global;
    for (const struct VisibleVariable *at = checker->context.scope; at; at = at->earlier)
        if (g_str_equal(at->variable->name, request->variable))
            return at->variable->is_constant ? NULL : at->variable;
    return global;
}

// A file can be named in several ways.
static bool repeats_another(const Checker *checker, const ProbeRequest *request) {
    EACH (ProbeRequest, other, checker->probe_requests) {
        if (other == request) break;
        if (other->chosen == request->chosen && g_str_equal(other->name, request->name))
            return true;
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
    EACH (ProbeRequest, request, checker->probe_requests) {
        if (request->chosen
                ? request->chosen != node
                : span_line(node->span) != request->where.line || !is_in_file(request, node->span))
            continue;
        request->seen = request->seen ?: node;
        const Variable *variable = find_variable(checker, request);
        if (!variable && !request->is_array) continue;
        request->chosen = node;
        if (repeats_another(checker, request)) continue;
        Stmt *probe = emit(checker, STMT_PROBE, node->span);
        probe->probe.name = arena_printf(checker->arena, "%s" PROBE_SUFFIX, request->name);
        if (variable)
            aim_probe(checker, probe, variable);
        else
            g_ptr_array_add(request->early, probe);
    }
}

// A module may well be imported by other kernels, which have the variable.
static void refuse_if_unknown(Checker *checker, const ProbeRequest *request, const Source *kernel) {
    if (request->chosen || !request->seen || request->seen->span.source != kernel) return;
    diag_error(checker->diagnostics, request->seen->span,
               "cannot record '%s': no variable of that name is in scope before this",
               request->variable);
    Suggestion suggestion = {.wanted = request->variable};
    EACH (Variable, variable, checker->variables) {
        if (variable->is_constant || variable->span.source != kernel) continue;
        if (g_str_equal(variable->name, request->variable)) {
            diag_note(checker->diagnostics, variable->span, "it is declared here");
            return;
        }
        if (!strchr(variable->name, '.')) suggestion_offer(&suggestion, variable->name);
    }
    diag_suggest(checker->diagnostics, &suggestion);
}

void finish_probes(Checker *checker, const Source *kernel) {
    EACH (ProbeRequest, request, checker->probe_requests) {
        if (!checker->diagnostics->errors) refuse_if_unknown(checker, request, kernel);
        Variable *variable = find_at_file_level(checker, request->variable);
        if (!variable) continue;
        EACH (Stmt, probe, request->early) aim_probe(checker, probe, variable);
        if (!request->where.file && !variable->exported && variable->type->kind == TYPE_SCALAR)
            variable->exported = variable->address_taken = variable->is_recorded = true;
    }
    checker->program->probes = (const Stmt *const *)checker->probes->pdata;
    checker->program->probe_count = (int)checker->probes->len;
}

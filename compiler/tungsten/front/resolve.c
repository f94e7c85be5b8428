#include "compiler/tungsten/front/resolve.h"

#include "compiler/tungsten/front/advice.h"

typedef struct Resolver {
    Arena *arena;
    Diagnostics *diagnostics;
    const Node *kernel;
    Declaration *latest; // the top of the stack of all that is in scope
    int scope;
    const Node *function;  // that is being defined
    const char *condition; // "if" or "while", inside the condition of one
    bool in_destination;   // of an assignment
    Declaration *nothing;
    GHashTable *standard; // by Name, what the standard modules have declared at file level
} Resolver;

static void resolve(Resolver *resolver, Node *node);

static void resolve_list(Resolver *resolver, Node *list) {
    EACH_NODE (node, list) resolve(resolver, node);
}

static void resolve_children(Resolver *resolver, Node *node) {
    for (int i = 0; i < NODE_CHILDREN; i++) resolve_list(resolver, node->children[i]);
}

// Scopes

static Declaration **binding_of(Name *name, DeclarationKind kind) {
    return kind == DECLARED_TAG ? &name->tag : &name->binding;
}

static bool is_standard(const Node *node) { return node->span.source->is_standard; }

// A kernel's own names hide those of the standard modules, which see none of the kernel's.
static Declaration *meaning_of(const Resolver *resolver, const Node *node) {
    Declaration *bound = node->name->binding;
    if (bound && is_standard(bound->node) == is_standard(node)) return bound;
    return g_hash_table_lookup(resolver->standard, node->name);
}

static void open_scope(Resolver *resolver) { resolver->scope++; }

static void close_scope(Resolver *resolver) {
    for (; resolver->latest && resolver->latest->scope == resolver->scope;
         resolver->latest = resolver->latest->previous)
        *binding_of(resolver->latest->node->name, resolver->latest->kind) =
            resolver->latest->shadowed;
    resolver->scope--;
}

static Declaration *declare(Resolver *resolver, Node *node, DeclarationKind kind) {
    bool kept_apart = !resolver->scope && is_standard(node) && kind != DECLARED_TAG;
    Declaration **binding = binding_of(node->name, kind);
    Declaration *old = kept_apart ? meaning_of(resolver, node) : *binding;
    bool renames_range = old && old->kind == DECLARED_RANGE && kind == DECLARED_RANGE;
    if (old && old->scope == resolver->scope && !renames_range) {
        diag_error(resolver->diagnostics, node->span, "'%s' is already declared", node->name->text);
        diag_note(resolver->diagnostics, old->node->span, "it is declared here, as %s",
                  declaration_kind_name(old->kind));
    }
    Declaration *declaration = ARENA_NEW(resolver->arena, Declaration, 1);
    *declaration = (Declaration){.kind = kind,
                                 .node = node,
                                 .shadowed = old,
                                 .previous = resolver->latest,
                                 .scope = resolver->scope};
    if (kept_apart)
        g_hash_table_insert(resolver->standard, node->name, declaration);
    else
        *binding = declaration;
    return node->declaration = resolver->latest = declaration;
}

// Unknown names

// A file-level declaration of the name, which can only come after its use.
static const Node *find_later(const Node *items, const Name *name) {
    for (const Node *item = items; item; item = item->next) {
        bool declares = item->kind == NODE_FUNCTION || item->kind == NODE_LET ||
                        item->kind == NODE_ITERATOR || item->kind == NODE_DECLARATOR;
        if (declares && item->name == name) return item;
        const Node *inner = item->kind == NODE_DECLARATION ? find_later(item->declarators, name)
                            : item->kind == NODE_IMPORT    ? find_later(item->items, name)
                                                           : NULL;
        if (inner) return inner;
    }
    return NULL;
}

static void advise_on_unknown(Resolver *resolver, const Node *node) {
    const char *text = node->name->text;
    const Node *later = find_later(resolver->kernel->items, node->name);
    Suggestion suggestion = {.wanted = text};
    for (const Declaration *each = resolver->latest; each; each = each->previous)
        if ((each->kind == DECLARED_TAG) == (node->kind == NODE_RECORD_TYPE))
            suggestion_offer(&suggestion, each->node->name->text);
    for (int i = 0; node->kind == NODE_NAMED_TYPE && i < SCALAR_TYPE_COUNT; i++)
        suggestion_offer(&suggestion, scalar_info[i].name);
    for (int op = 0; node->kind == NODE_CALL && op < OPERATOR_COUNT; op++)
        if (operator_has(op, TRAIT_BUILTIN)) suggestion_offer(&suggestion, operator_spelling(op));
    if (node->kind == NODE_CALL) suggestion_offer(&suggestion, CONTROL_BUILTIN);

    if (later && node->kind != NODE_RECORD_TYPE)
        diag_note(resolver->diagnostics, later->span, "it is declared here, after its use");
    else if (unknown_name_advice(text))
        diag_hint(resolver->diagnostics, "%s", unknown_name_advice(text));
    else if (node->kind == NODE_NAMED_TYPE && node->name->tag)
        diag_hint(resolver->diagnostics, "write '%s %s'",
                  node->name->tag->node->is_union ? "union" : "struct", text);
    else if (node->kind == NODE_BINDER && (!suggestion.best || strlen(text) < 3))
        diag_hint(resolver->diagnostics, "write '∀%s in [0, N)', or 'let %s in [0, N);' before it",
                  text, text);
    else
        diag_suggest(resolver->diagnostics, &suggestion);
}

// The part of a node that is its name. A call's span takes in its arguments.
static Span name_span(const Node *node) {
    return (Span){node->span.source, node->span.start, node->span.start + strlen(node->name->text)};
}

static Declaration *look_up(Resolver *resolver, Node *node, const char *what) {
    Declaration *found =
        node->kind == NODE_RECORD_TYPE ? node->name->tag : meaning_of(resolver, node);
    if (found) return found;
    diag_error(resolver->diagnostics, name_span(node), "unknown %s '%s'", what, node->name->text);
    if (!resolver->diagnostics->muted) advise_on_unknown(resolver, node);
    return resolver->nothing;
}

// Declarations

// A lone word here may be `on`, `in` or `wavelet`; only the checker knows whether it must exist.
static void resolve_option(Resolver *resolver, Node *value) {
    if (value && value->kind == NODE_NAME)
        value->declaration = meaning_of(resolver, value);
    else
        resolve_list(resolver, value);
}

static void resolve_declarator(Resolver *resolver, Node *node, DeclarationKind kind) {
    if (kind == DECLARED_FILTER) {
        Node *fields = node->initialiser && node->initialiser->kind == NODE_LIST
                           ? node->initialiser->items
                           : NULL;
        EACH_NODE (field, fields) {
            bool is_word = field->name && strcmp(field->name->text, "tick") == 0;
            if (!is_word) resolve(resolver, field);
        }
    } else {
        // The name comes into scope after its initialiser, so `xp n = n + 1;` reads the outer one.
        resolve_children(resolver, node);
    }
    if (kind != DECLARED_MEMBER) declare(resolver, node, kind);
}

static void resolve_record(Resolver *resolver, Node *node) {
    resolve_list(resolver, node->items);
    if (node->name && node->items)
        declare(resolver, node, DECLARED_TAG);
    else if (node->name)
        node->declaration = look_up(resolver, node, node->is_union ? "union" : "struct");
}

static void require_file_level(Resolver *resolver, const Node *node, const char *what) {
    if (resolver->scope > 0)
        diag_error(resolver->diagnostics, node->span,
                   "%s belongs at file level, outside any braces", what);
}

static void resolve_function(Resolver *resolver, Node *node) {
    require_file_level(resolver, node, "a function");
    declare(resolver, node, DECLARED_FUNCTION);
    const Node *outer = resolver->function;
    resolver->function = node;
    open_scope(resolver);
    resolve_children(resolver, node);
    close_scope(resolver);
    resolver->function = outer;
}

// Loops

static void resolve_binder(Resolver *resolver, Node *node) {
    Node *range = node->operand;
    const Declaration *named = NULL;
    if (range) {
        resolve(resolver, range);
    } else {
        named = look_up(resolver, node, "range");
        range = named->range;
    }
    if (named && !range && named->kind != DECLARED_NOTHING && named->kind != DECLARED_INDEX) {
        diag_error(resolver->diagnostics, node->span, "'%s' is %s, not a range", node->name->text,
                   declaration_kind_name(named->kind));
        diag_note(resolver->diagnostics, named->node->span, "it is declared here");
    }
    open_scope(resolver);
    declare(resolver, node, DECLARED_INDEX)->range = range;
}

// Resolves a node's binders, each of which opens a scope, and then its body.
static void resolve_bound(Resolver *resolver, Node *node) {
    EACH_NODE (binder, node->head) resolve_binder(resolver, binder);
    resolve(resolver, node->body);
    EACH_NODE (binder, node->head) close_scope(resolver);
}

// In `∀r ∀c t = ∑ e;` the sum runs over the innermost loop. It takes in each further loop, up to a
// brace, whose index is in the term but not in the destination.
static void move_loop_into_sum(Node *loop) {
    Node *statement = loop->body;
    bool braced = statement->kind == NODE_BLOCK && statement->items && !statement->items->next;
    if (braced) statement = statement->items;
    const Node *body = statement;
    while (statement && statement->kind == NODE_ATTRIBUTED) statement = statement->body;
    if (!statement || statement->kind != NODE_ASSIGN || statement->right->kind != NODE_SUM) return;

    Node *sum = statement->right, *binder = loop->head;
    if (binder->declaration->used_in_destination) return;
    if (sum->head && (braced || !sum->borrows_loops || !binder->declaration->used)) return;
    sum->borrows_loops = true;
    binder->next = sum->head;
    sum->head = binder;
    Node *next = loop->next;
    *loop = *body;
    loop->next = next;
}

// Expressions and statements

static void resolve_name(Resolver *resolver, Node *node) {
    node->declaration = look_up(resolver, node, "name");
    node->declaration->used = true;
    node->declaration->used_in_destination |= resolver->in_destination;
}

static void resolve_assignment(Resolver *resolver, Node *node) {
    resolver->in_destination = true;
    resolve(resolver, node->left);
    resolver->in_destination = false;
    resolve(resolver, node->right);
}

static void resolve_call(Resolver *resolver, Node *node) {
    Diagnostics *diagnostics = resolver->diagnostics;
    const Declaration *bound = meaning_of(resolver, node);
    bool is_function = bound && bound->kind == DECLARED_FUNCTION;
    const char *name = node->name->text;
    bool is_builtin = builtin_named(name, &(Operator){0}) || strcmp(name, CONTROL_BUILTIN) == 0;
    if (is_function || !is_builtin) node->declaration = look_up(resolver, node, "function");
    if (is_function && bound->node == resolver->function) {
        diag_error(diagnostics, node->span, "'%s' calls itself, and recursion is not supported",
                   node->name->text);
        diag_hint(diagnostics, "write it as a loop");
        node->declaration = resolver->nothing;
    } else if (is_function && resolver->condition) {
        diag_error(diagnostics, node->span,
                   "function calls are not supported in expression site [%s.cond]",
                   resolver->condition);
        diag_hint(diagnostics, "compute the value into a variable first");
    }
    resolve_list(resolver, node->items);
}

static void resolve_scope(Resolver *resolver, Node *list) {
    open_scope(resolver);
    resolve_list(resolver, list);
    close_scope(resolver);
}

static void resolve_branch(Resolver *resolver, Node *node) {
    resolver->condition = node->kind == NODE_IF ? "if" : "while";
    resolve(resolver, node->condition);
    resolver->condition = NULL;
    resolve_scope(resolver, node->then);
    resolve_scope(resolver, node->otherwise);
}

static void resolve(Resolver *resolver, Node *node) {
    switch (node->kind) {
    case NODE_NAME: resolve_name(resolver, node); break;
    case NODE_ASSIGN: resolve_assignment(resolver, node); break;
    case NODE_NAMED_TYPE: node->declaration = look_up(resolver, node, "type"); break;
    case NODE_RECORD_TYPE: resolve_record(resolver, node); break;
    case NODE_CALL: resolve_call(resolver, node); break;
    case NODE_ATTRIBUTE: resolve_option(resolver, node->operand); break;
    case NODE_FUNCTION: resolve_function(resolver, node); break;
    case NODE_SUM: resolve_bound(resolver, node); break;
    case NODE_BLOCK:
    case NODE_PARALLEL: resolve_scope(resolver, node->items); break;
    case NODE_IF:
    case NODE_WHILE: resolve_branch(resolver, node); break;
    case NODE_DECLARATION:
        resolve_list(resolver, node->type);
        EACH_NODE (each, node->declarators) resolve_declarator(resolver, each, node->declares);
        break;
    case NODE_LET:
        resolve(resolver, node->operand);
        declare(resolver, node, DECLARED_RANGE)->range = node->operand;
        break;
    case NODE_ITERATOR:
        resolve_bound(resolver, node);
        declare(resolver, node, DECLARED_ITERATOR);
        break;
    case NODE_LOOP:
        resolve_bound(resolver, node);
        move_loop_into_sum(node);
        break;
    case NODE_IMPORT:
        require_file_level(resolver, node, "an import");
        resolve_list(resolver, node->items);
        break;
    default: resolve_children(resolver, node);
    }
}

void resolve_names(Arena *arena, Node *kernel, Diagnostics *diagnostics) {
    Resolver resolver = {.arena = arena,
                         .diagnostics = diagnostics,
                         .kernel = kernel,
                         .nothing = ARENA_NEW(arena, Declaration, 1),
                         .standard = arena_table(arena, NULL, NULL)};
    resolver.nothing->kind = DECLARED_NOTHING;
    resolve_list(&resolver, kernel->items);
}

// The tuned source is the user's own text, comments and all, with the rewritten nests spliced in.
// They hold for one value of each `param`, so the text is made to refuse any other.
#include "compiler/tungsten/front/syntax.h"
#include "compiler/tungsten/front/visit.h"
#include "compiler/tungsten/loops/loops.h"
#include "compiler/tungsten/loops/source/print.h"
#include "compiler/tungsten/loops/tree.h"

typedef struct Splicer {
    const Program *program;
    Arena *arena;
    GHashTable *words;    // every name, with how often it is declared
    GHashTable *nests;    // by where their text starts: a list of the blocks that replace it
    GHashTable *copies;   // of each function, by where its name stands
    GHashTable *included; // the modules whose text has taken the place of their import
    bool tunes_modules;
    GString *out;
    const Source *source;
    uint32_t done;   // the text before this has been written
    guint instances; // of the function at hand
} Splicer;

static bool note_nest(const Stmt *stmt, void *context) {
    Splicer *splicer = context;
    if (stmt->kind != STMT_BLOCK || !stmt->block.rewrites) return true;
    GPtrArray *blocks = g_hash_table_lookup(splicer->nests, span_key(stmt->span));
    if (!blocks)
        g_hash_table_insert(splicer->nests, span_key(stmt->span),
                            blocks = arena_list(splicer->arena));
    g_ptr_array_add(blocks, (void *)stmt);
    splicer->tunes_modules |= stmt->span.source != splicer->program->syntax->span.source;
    return false;
}

static guint count_of(GHashTable *table, gconstpointer key) {
    return GPOINTER_TO_UINT(g_hash_table_lookup(table, key));
}

static void count(GHashTable *table, gconstpointer key, guint more) {
    g_hash_table_insert(table, (gpointer)key, GUINT_TO_POINTER(count_of(table, key) + more));
}

static void gather_words(GHashTable *words, const Node *node) {
    bool declares = node->kind == NODE_DECLARATOR || node->kind == NODE_FUNCTION ||
                    node->kind == NODE_BINDER || node->kind == NODE_LET ||
                    node->kind == NODE_ITERATOR;
    if (node->name) count(words, node->name->text, declares);
    for (int i = 0; i < NODE_CHILDREN; i++)
        EACH_NODE (child, node->children[i]) gather_words(words, child);
}

// Splicing

static void copy_until(Splicer *splicer, uint32_t end) {
    g_string_append_len(splicer->out, splicer->source->text + splicer->done, end - splicer->done);
    splicer->done = end;
}

static const char *indent_at(Splicer *splicer, Span span) {
    const char *line =
        span.source->text + g_array_index(span.source->line_starts, uint32_t, span_line(span) - 1);
    return arena_strndup(splicer->arena, line, strspn(line, " \t"));
}

typedef struct Naming {
    Splicer *splicer;
    const Node *loop;
    GHashTable *named;
} Naming;

// A name is safe if nothing else bears it, or if the loop's own text means the same by it.
static bool is_named_in(const Node *node, Span declared) {
    if (node->declaration && node->declaration->node &&
        span_key(node->declaration->node->span) == span_key(declared))
        return true;
    for (int i = 0; i < NODE_CHILDREN; i++)
        EACH_NODE (child, node->children[i])
            if (is_named_in(child, declared)) return true;
    return false;
}

static void note_name(Naming *naming, const char *name, Span declared) {
    if (!g_hash_table_contains(naming->named, name) &&
        (count_of(naming->splicer->words, name) == 1 || is_named_in(naming->loop, declared)))
        g_hash_table_add(naming->named, (void *)name);
}

static void note_place(const Place *place, void *naming) {
    note_name(naming, place->variable->name, place->variable->span);
}

static void note_call(const Expr *expr, void *naming) {
    if (expr->kind == EXPR_CALL)
        note_name(naming, expr->call.function->name, expr->call.function->span);
}

// NULL if it cannot be written there.
static const char *nest_text(Splicer *splicer, const Node *loop, const Stmt *block) {
    g_autoptr(GHashTable) named = g_hash_table_new(g_str_hash, g_str_equal);
    visit_statements(&(Visitor){NULL, note_call, note_place, &(Naming){splicer, loop, named}},
                     block->block.body);
    if (!count_of(splicer->words, "min")) g_hash_table_add(named, "min");
    if (!count_of(splicer->words, "max")) g_hash_table_add(named, "max");
    Span span = loop->span;
    Surroundings surroundings = {
        splicer->words, named, indent_at(splicer, span),
        arena_strndup(splicer->arena, span_key(span), loop->end - span.start)};
    g_autoptr(GString) text = g_string_new(NULL);
    g_autofree char *file = g_path_get_basename(span.source->path);
    g_autofree char *shown = g_strescape(file, NULL);
    g_string_printf(text, "{ // %s:%u: %s\n", shown, span_line(span), block->block.rewrites);
    if (!print_nest(text, block->block.body, &surroundings)) return NULL;
    return arena_printf(splicer->arena, "%s%s}", text->str, surroundings.indent);
}

// A function that is compiled once for each shape has one text, so its copies must agree.
static bool splice_nest(Splicer *splicer, const Node *loop) {
    const GPtrArray *blocks = g_hash_table_lookup(splicer->nests, span_key(loop->span));
    if (!blocks) return false;
    const char *text =
        blocks->len == splicer->instances ? nest_text(splicer, loop, blocks->pdata[0]) : NULL;
    for (guint i = 1; text && i < blocks->len; i++)
        if (g_strcmp0(text, nest_text(splicer, loop, blocks->pdata[i])) != 0) text = NULL;
    copy_until(splicer, loop->span.start);
    g_string_append(splicer->out, text ? text : "/* no one text gives this loop's rewrite */ ");
    if (text) splicer->done = loop->end;
    return true;
}

// Where the next of these characters stands, outside comments and brackets.
static uint32_t next_mark(const Source *source, uint32_t from, const char *marks) {
    const char *at = source->text + from;
    for (int depth = 0; depth || !strchr(marks, *at); at++) {
        if (g_str_has_prefix(at, "//"))
            at = strchr(at, '\n');
        else if (g_str_has_prefix(at, "/*"))
            at = strstr(at + 2, "*/") + 1;
        else
            depth += (*at == '(') - (*at == ')');
    }
    return at - source->text;
}

static void pin_parameters(Splicer *splicer, const Node *declaration) {
    g_autoptr(GString) guards = g_string_new(NULL);
    uint32_t end = 0;
    EACH_NODE (declarator, declaration->declarators) {
        end = next_mark(splicer->source, declarator->span.end, ",;");
        const Parameter *given = NULL;
        for (int i = 0; i < splicer->program->parameter_count; i++)
            if (strcmp(splicer->program->parameters[i]->name, declarator->name->text) == 0)
                given = splicer->program->parameters[i];
        if (!given || !declarator->declaration->used) continue;
        g_autoptr(GString) value = g_string_new(NULL);
        print_literal(value, given->type, given->bits, false);
        copy_until(splicer, declarator->span.end);
        g_string_append_printf(splicer->out, " = %s", value->str);
        splicer->done = end;
        const char *name = arena_printf(splicer->arena, "tuned_for_%s", given->name);
        while (g_hash_table_contains(splicer->words, name))
            name = arena_printf(splicer->arena, "%s_", name);
        g_string_append_printf(guards, " xp const %s = 1 / (%s == %s);", name, given->name,
                               value->str);
    }
    copy_until(splicer, end + 1);
    g_string_append(splicer->out, guards->str);
}

static void splice_text(Splicer *splicer, const Source *source, const Node *items);

// Once any module is tuned, only those that declare nothing but constants are still imported.
static void splice_import(Splicer *splicer, const Node *import) {
    bool stays = !g_hash_table_contains(splicer->included, import->name);
    EACH_NODE (item, import->items)
        stays &= item->kind == NODE_DECLARATION && item->declares == DECLARED_CONST;
    if (stays) return;
    const char *text = splicer->source->text;
    copy_until(splicer, g_strrstr_len(text, import->span.start, "import") - text);
    splicer->done = next_mark(splicer->source, import->span.end, ";") + 1;
    if (!g_hash_table_add(splicer->included, import->name)) return;
    g_string_append_printf(splicer->out, "// import %s;\n", import->name->text);
    splice_text(splicer, import->items->span.source, import->items);
    g_string_append_printf(splicer->out, "\n// end of %s\n", import->name->text);
}

static bool declares_parameter(const Node *list) {
    for (const Node *node = list; node; node = node->next)
        if (node->kind == NODE_IMPORT
                ? declares_parameter(node->items)
                : node->kind == NODE_DECLARATION && node->declares == DECLARED_PARAM)
            return true;
    return false;
}

static void splice_list(Splicer *splicer, const Node *list) {
    for (const Node *node = list; node; node = node->next) {
        guint instances = splicer->instances;
        if (node->kind == NODE_FUNCTION)
            splicer->instances = count_of(splicer->copies, span_key(node->span));
        if (node->kind == NODE_IMPORT) {
            if (splicer->tunes_modules) splice_import(splicer, node);
        } else if (node->kind == NODE_DECLARATION) {
            if (node->declares == DECLARED_PARAM) pin_parameters(splicer, node);
        } else if ((node->kind != NODE_LOOP && node->kind != NODE_WHILE) ||
                   !splice_nest(splicer, node)) {
            for (int i = 0; i < NODE_CHILDREN; i++) splice_list(splicer, node->children[i]);
        }
        splicer->instances = instances;
    }
}

static void splice_text(Splicer *splicer, const Source *source, const Node *items) {
    Splicer inner = *splicer;
    inner.source = source;
    inner.done = 0;
    splice_list(&inner, items);
    copy_until(&inner, source->size);
}

void write_tuned_source(GString *out, const Program *rewritten) {
    g_autoptr(Arena) arena = arena_new();
    Splicer splicer = {rewritten,
                       arena,
                       arena_table(arena, g_str_hash, g_str_equal),
                       arena_table(arena, NULL, NULL),
                       arena_table(arena, NULL, NULL),
                       arena_table(arena, NULL, NULL),
                       .out = out,
                       .instances = 1};
    const Node *kernel = rewritten->syntax;
    Visitor visitor = {note_nest, .context = &splicer};
    visit_statements(&visitor, rewritten->body);
    visit_statements(&visitor, rewritten->teardown);
    for (int i = 0; i < rewritten->function_count; i++) {
        visit_statements(&visitor, rewritten->functions[i]->body);
        count(splicer.copies, span_key(rewritten->functions[i]->span), 1);
    }
    gather_words(splicer.words, kernel);
    EACH_NODE (item, kernel->items)
        splicer.tunes_modules |= item->kind == NODE_IMPORT && declares_parameter(item->items);
    bool is_tuned = g_hash_table_size(splicer.nests) > 0;
    splice_text(&splicer, kernel->span.source, is_tuned ? kernel->items : NULL);
}

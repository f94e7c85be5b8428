// Data: its shapes, which are needed before placement, and its initial values, which come after.
#include "assembler/assembly.h"

#include <string.h>

enum { MAX_INITIAL_WORDS = 1 << 20 }; // over all symbols, which may overlap

// Walks an initialiser. With no `words` it only counts.
typedef struct Filler {
    YetiAssembly *assembly;
    DataType type;
    uint16_t *words;
    uint32_t at, room; // in elements
} Filler;

static uint32_t elements(const DataType *type, int subscripts) {
    return data_type_words(type, subscripts) / scalar_info[type->scalar].words;
}

static bool put(Filler *filler, YetiValue value, Span span, uint32_t count) {
    if (count > filler->room - filler->at)
        return filler->words &&
               diag_error(filler->assembly->diagnostics, span, "there is no room for this value");
    if (filler->words) {
        uint64_t bits = value_bits(filler->assembly, value, span, filler->type.scalar);
        uint32_t width = scalar_info[filler->type.scalar].words;
        for (uint32_t i = 0; i < count * width; i++)
            filler->words[filler->at * width + i] = bits >> 16 * (i % width);
    }
    filler->at += count;
    return true;
}

static bool put_expression(Filler *filler, const YetiNode *node, uint32_t count) {
    YetiValue value = filler->words ? evaluate(filler->assembly, node) : (YetiValue){0};
    return put(filler, value, node->span, count);
}

static bool fill(Filler *filler, const YetiNode *node, int level);

// As in C, inner braces hold one row, and what they leave out is zero.
static bool fill_list(Filler *filler, const YetiNode *list, int level) {
    uint32_t room = filler->room;
    if (level) {
        uint32_t row = level < filler->type.rank ? elements(&filler->type, level) : 0;
        if (!row || filler->at % row || row > room - filler->at)
            return filler->words &&
                   diag_error(filler->assembly->diagnostics, list->span, "no row starts here");
        filler->room = filler->at + row;
    }
    FOR_NODES (node, list->children)
        if (!fill(filler, node, level + 1)) return false;
    if (level) filler->at = filler->room;
    filler->room = room;
    return true;
}

static bool fill(Filler *filler, const YetiNode *node, int level) {
    if (node->kind == NODE_LIST) return fill_list(filler, node, level);
    if (node->kind == NODE_CALL && strcmp(node->name, "fill") == 0) {
        if (list_length(node->children) != 2)
            return filler->words && diag_error(filler->assembly->diagnostics, node->span,
                                               "fill takes a count and a value");
        return put_expression(filler, node->children->next,
                              evaluate_between(filler->assembly, node->children, 0, MEMORY_WORDS));
    }
    if (node->literal.kind != VALUE_TEXT) return put_expression(filler, node, 1);
    for (const char *at = node->literal.text; *at; at = g_utf8_next_char(at))
        if (!put(filler, integer_value(g_utf8_get_char(at)), node->span, 1)) return false;
    return true;
}

void evaluate_shape(YetiAssembly *assembly, const Statement *statement, DataType *type) {
    Dimension *dimensions =
        ARENA_NEW(assembly->object->arena, Dimension, list_length(statement->dimensions));
    type->dimensions = dimensions;
    FOR_NODES (node, statement->dimensions) {
        if (type->rank == MAX_DIMENSIONS) {
            diag_error(assembly->diagnostics, node->span, "an array has at most %d dimensions",
                       MAX_DIMENSIONS);
            return;
        }
        if (!node->children && (type->rank || !statement->initialiser))
            diag_error(assembly->diagnostics, node->span,
                       "only the first extent of initialised data may be left out");
        dimensions[type->rank++] = (Dimension){
            keep_string(assembly, node->name),
            node->children ? evaluate_between(assembly, node->children, 0, UINT16_MAX) : 0};
    }
}

static void shape_symbol(YetiAssembly *assembly, const Statement *statement, Symbol *symbol) {
    check_attributes(assembly, statement, "address align bank");
    DataType type = {.scalar = statement->type->code};
    evaluate_shape(assembly, statement, &type);
    if (type.rank && !statement->dimensions->children && statement->initialiser) {
        Filler counter = {assembly, type, .room = UINT16_MAX};
        uint32_t row = MAX(elements(&type, 1), 1);
        fill(&counter, statement->initialiser, 0);
        ((Dimension *)type.dimensions)->extent = (counter.at + row - 1) / row;
    }
    *symbol = (Symbol){.name = keep_string(assembly, statement->word->name),
                       .type = type.scalar,
                       .words = data_type_words(&type, 0),
                       .local = statement->marks & MARK_LOCAL,
                       .rank = type.rank,
                       .dimensions = type.dimensions};
}

void shape_data(YetiAssembly *assembly) {
    Object *object = assembly->object;
    object->symbol_count = number_statements(assembly, STATEMENT_DATA, STATEMENT_DATA);
    object->symbols = ARENA_NEW(object->arena, Symbol, object->symbol_count);
    FOR_DECLARATIONS (statement, assembly, STATEMENT_DATA, STATEMENT_DATA)
        shape_symbol(assembly, statement, &object->symbols[statement->index]);
}

// `setters` has, for each address, the data that first gave it a value.
static void claim_words(YetiAssembly *assembly, const Statement *statement,
                        const Statement **setters) {
    const Symbol *symbols = assembly->object->symbols, *symbol = &symbols[statement->index];
    for (uint32_t i = 0; i < symbol->words && symbol->address + i < MAPPED_END; i++) {
        uint32_t address = symbol->address + i;
        if (!setters[address]) setters[address] = statement;
        const Symbol *first = &symbols[setters[address]->index];
        if (first->initial[address - first->address] == symbol->initial[i]) continue;
        diag_error(assembly->diagnostics, statement->span,
                   "'%s' shares the word at 0x%x with '%s', but gives it another initial value",
                   symbol->name, address, first->name);
        diag_note(assembly->diagnostics, setters[address]->span, "the first value is given here");
        return;
    }
}

void fill_data(YetiAssembly *assembly) {
    g_autofree const Statement **setters = g_new0(const Statement *, MAPPED_END);
    uint32_t total = 0;
    FOR_DECLARATIONS (statement, assembly, STATEMENT_DATA, STATEMENT_DATA) {
        Symbol *symbol = &assembly->object->symbols[statement->index];
        if (!statement->initialiser) continue;
        const char *unmodelled = unmodelled_register(symbol->address, (int)symbol->words, true);
        if (unmodelled)
            diag_error(assembly->diagnostics, statement->span,
                       "this would set %s: that is not simulated", unmodelled);
        total += symbol->words;
        if (total > MAX_INITIAL_WORDS) {
            diag_error(assembly->diagnostics, statement->span,
                       "initialised data may add up to at most %d words", MAX_INITIAL_WORDS);
            return;
        }
        Filler filler = {assembly, symbol_type(symbol),
                         .words = ARENA_NEW(assembly->object->arena, uint16_t, symbol->words)};
        filler.room = elements(&filler.type, 0);
        fill(&filler, statement->initialiser, 0);
        symbol->initial = filler.words;
        symbol->initial_words = filler.at * scalar_info[symbol->type].words;
        claim_words(assembly, statement, setters);
    }
}

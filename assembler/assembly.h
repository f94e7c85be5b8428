// One run of the assembler. Its steps are listed in assemble.c. A step that meets an error reports
// it and goes on with a harmless value, so that one run finds many.
#pragma once

#include "assembler/syntax.h"

typedef struct YetiAssembly {
    const Source *source;
    Diagnostics *diagnostics;
    Arena *scratch; // holds the program; what the object keeps is copied out
    YetiProgram program;
    Object *object;

    GHashTable *names;     // to their Statements
    GHashTable *settings;  // names to YetiSettings
    GHashTable *locations; // the set of Locations, each once
    uint32_t last_line;    // the last that a location was wanted for, and the answer
    const Location *last_location;
    GPtrArray *instructions;               // the Statements, in the order of the code
    const Statement *preloaded[DSR_COUNT]; // the descriptor that each register holds at reset

    int depth; // of evaluation
    enum { THREAD_AS_ADDRESS, THREAD_AS_NUMBER, THREAD_AS_BIT } thread_names;
} YetiAssembly;

typedef struct YetiSetting {
    YetiValue value;
    bool is_color, used;
} YetiSetting;

#define FOR_DECLARATIONS(statement, assembly, first_kind, last_kind)                               \
    for (Statement *statement = (assembly)->program.declarations; statement;                       \
         (statement) = (statement)->next_declaration)                                              \
        if ((int)(statement)->kind >= (first_kind) && (statement)->kind <= (last_kind))

#define FOR_NODES(node, list) for (const YetiNode *node = list; node; (node) = (node)->next)

static inline const char *keep_string(YetiAssembly *assembly, const char *text) {
    return text ? arena_strdup(assembly->object->arena, text) : NULL;
}

static inline void define(Statement *statement, YetiValue resolved) {
    statement->resolved = resolved;
    statement->state = EVALUATED;
}

// Runs all the steps, and leaves what they found even after errors. The caller frees the object.
YetiAssembly *assembly_run(Arena *scratch, const Source *source, const char *const *settings,
                           Diagnostics *diagnostics);

// The steps
void declare_names(YetiAssembly *assembly, const char *const *settings);
bool order_instructions(YetiAssembly *assembly);
void shape_data(YetiAssembly *assembly);
void declare_descriptors(YetiAssembly *assembly);
bool place_in_memory(YetiAssembly *assembly);
void fill_data(YetiAssembly *assembly);
void build_queues(YetiAssembly *assembly);
void build_descriptors(YetiAssembly *assembly);
void build_code(YetiAssembly *assembly);
void build_variables(YetiAssembly *assembly);
void report_unused_settings(YetiAssembly *assembly);

// names.c
Statement *declaration_of(const YetiAssembly *assembly,
                          const YetiNode *node); // NULL unless it is a name
YetiValue name_value(YetiAssembly *assembly, const YetiNode *name);
YetiSetting *take_setting(YetiAssembly *assembly, const char *name);
// Gives each statement of these kinds its index, and returns their count.
uint32_t number_statements(YetiAssembly *assembly, StatementKind first, StatementKind last);

// evaluate.c
YetiValue evaluate(YetiAssembly *assembly, const YetiNode *node);
// `least`, after an error.
int64_t evaluate_between(YetiAssembly *assembly, const YetiNode *node, int64_t least, int64_t most);
int64_t value_between(YetiAssembly *assembly, YetiValue value, Span span, int64_t least,
                      int64_t most);
// The value as a scalar of this type holds it.
uint64_t value_bits(YetiAssembly *assembly, YetiValue value, Span span, ScalarType type);

// items.c: attributes and fields. `known` and `must_be_zero` are lists of words, with spaces
// between.
void check_attributes(YetiAssembly *assembly, const Statement *statement, const char *known);
const YetiNode *checked_fields(YetiAssembly *assembly, const Statement *statement,
                               const char *known, const char *must_be_zero);
const YetiNode *item_value(const YetiNode *items, const char *name); // its first value, or NULL
const YetiNode *required_item(YetiAssembly *assembly, const Statement *statement,
                              const YetiNode *items, const char *name, const char *example);
int64_t item_between(YetiAssembly *assembly, const YetiNode *items, const char *name, int64_t least,
                     int64_t most, int64_t absent);
bool is_word(const YetiNode *node, const char *word);
int list_length(const YetiNode *list);

// data.c. A missing outermost extent is left as 0.
void evaluate_shape(YetiAssembly *assembly, const Statement *statement, DataType *type);

// queues.c: a declared queue or FIFO, by its name, register or number.
int evaluate_queue(YetiAssembly *assembly, const YetiNode *node, bool input);

// code.c
ScalarType immediate_type(Opcode opcode, int position);
Operand evaluate_operand(YetiAssembly *assembly, const YetiNode *node, ScalarType type);

// vendor.c
bool is_empty_blocked_task(const Statement *statement);
bool drop_idle_data_task(YetiAssembly *assembly, Statement *task); // false if it is no data task
void refuse_short_float(YetiAssembly *assembly, const YetiNode *node);
// Whether a queue has this color that is named only after its register, so that Paint cannot bind
// it.
bool is_color_of_unnamed_queue(const Object *object, Integer color);
void convert_stores_to_bases(Object *object);

// locations.c: what the annotation on the statement's last line says, or else that line.
const Location *statement_location(YetiAssembly *assembly, const Statement *statement);
guint location_hash(const void *location);
gboolean locations_equal(const void *first, const void *second);

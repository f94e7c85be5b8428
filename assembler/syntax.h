// Yeti as it is parsed: a flat list of statements, whose parts are trees of nodes.
#pragma once

#include "lib/formats/object.h"

typedef __int128 Integer; // room for any value of 64 bits, signed or not

typedef enum YetiValueKind {
    VALUE_INVALID, // its error has been reported
    VALUE_INTEGER,
    VALUE_REAL,
    VALUE_TEXT,
    VALUE_REGISTER, // with an offset in `integer`
    VALUE_INPUT_QUEUE,
    VALUE_OUTPUT_QUEUE,
    VALUE_FIFO,
} YetiValueKind;

typedef struct YetiValue {
    Integer integer;
    union {
        double real; // rounded to odd, so that rounding it again to any of our types is right
        const char *text;
        Operand operand;
    };
    YetiValueKind kind;
    bool bits; // written in hex or binary, so where a float is wanted it gives the bits
} YetiValue;

static inline YetiValue integer_value(Integer integer) {
    return (YetiValue){integer, .kind = VALUE_INTEGER};
}

typedef enum YetiNodeKind {
    NODE_LITERAL,
    NODE_NAME,
    NODE_OPERATION, // of one, two or three children
    NODE_CALL,      // name(children); also an attribute
    NODE_FIELD,     // .name=child
    NODE_DIMENSION, // [name=child]; either may be missing
    NODE_LIST,      // {children}
    NODE_MEMORY,    // [child]
} YetiNodeKind;

// An operator of one character is that character.
enum YetiOperator {
    SHIFT_LEFT = 256,
    SHIFT_RIGHT,
    LESS_EQUAL,
    GREATER_EQUAL,
    EQUAL,
    NOT_EQUAL,
    LOGICAL_AND,
    LOGICAL_OR
};

typedef struct YetiNode {
    YetiNodeKind kind;
    int code; // an operator; or for a word of Yeti's its Opcode, ScalarType or StatementKind
    Span span;
    const char *name;
    struct YetiNode *children, *next;
    YetiValue literal;
} YetiNode;

typedef struct YetiNodeList {
    YetiNode *first, *last;
} YetiNodeList;

typedef enum StatementKind {
    // These share one set of names.
    STATEMENT_PARAM,
    STATEMENT_MESSAGE,
    STATEMENT_DATA,
    STATEMENT_VECTOR,
    STATEMENT_RECV,
    STATEMENT_SEND,
    STATEMENT_TASK,
    STATEMENT_HANDLER,
    STATEMENT_LABEL,

    STATEMENT_IQUEUE,
    STATEMENT_OQUEUE,
    STATEMENT_FILTER,
    STATEMENT_FIFO,
    STATEMENT_RECORD,
    STATEMENT_MEMBER, // of the record before it
    STATEMENT_VARIABLE,
    STATEMENT_ORIGIN,
    STATEMENT_INDEPENDENT,
    STATEMENT_DROPPED,
    STATEMENT_INSTRUCTION,
    STATEMENT_BLOCK_END,
} StatementKind;

enum { MARK_ROUTING = 1, MARK_STATEMENT = 2, MARK_NEGATED = 4, MARK_LOCAL = 8 };

typedef struct Statement {
    StatementKind kind;
    int marks;
    Span span;
    struct Statement *next, *next_declaration; // the second passes over instructions
    YetiNode *word;                            // its name, or an instruction's mnemonic
    union {
        struct {
            YetiNode *type; // a name; its `code` is a ScalarType, or RECORD_TYPE
            YetiNode *dimensions, *attributes, *initialiser;
        };
        struct {
            YetiNode *guard, *destination, *sources;
        };
    };

    // Filled in by the assembler.
    enum { UNEVALUATED, BEING_EVALUATED, EVALUATED } state;
    uint32_t index; // in the object's table for its kind
    YetiValue resolved;
} Statement;

enum { RECORD_TYPE = -1, MAX_YETI_NESTING = 1000, MAX_TOKEN_BYTES = 1 << 17 };

#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"

typedef struct YetiProgram {
    Statement *statements, *declarations;
    uint32_t *annotations;     // for each line, the offset of the text after its `//@`; or 0
    GHashTable *skipped_words; // of the statements that syntax errors cost
} YetiProgram;

// False when errors left too little of the program to check the rest.
bool parse_yeti(const Source *source, Arena *arena, YetiProgram *program, Diagnostics *diagnostics);

// A whole or real number, with an optional sign. False if `text` is not one.
bool parse_number(const char *text, YetiValue *value);

// False if `text` does not name a register or a queue.
bool parse_register(const char *text, YetiValue *value);

// The line at `offset`, found quickly if it follows the line `earlier`.
uint32_t line_near(const Source *source, uint32_t offset, uint32_t earlier);

bool is_unsupported_vendor_word(const char *word);
void report_vendor_word(Diagnostics *diagnostics, Span span, const char *word);

const char *statement_keyword(StatementKind kind);

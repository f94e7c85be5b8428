// The syntax tree: a kernel as it was written, with each import spliced in where it stands.
#pragma once

#include "compiler/tungsten/front/program.h"

typedef struct Declaration Declaration;
typedef struct Node Node;

// Each spelling has one Name, so names compare by address.
typedef struct Name {
    const char *text;
    int keyword;          // the token that it is, or may be in the right place; else 0
    bool names_type;      // some typedef has declared it
    Declaration *binding; // what it means at the point that name resolution has reached
    Declaration *tag;     // the same, after `struct` or `union`
} Name;

// X(kind, name in a dump), with the fields that each kind uses.
#define NODE_KINDS(X)                                                                              \
    X(NUMBER, "number")           /* name is its digits; scalar its suffix, or UNSET */            \
    X(NAME, "name")               /* name */                                                       \
    X(UNARY, "unary")             /* op, operand */                                                \
    X(BINARY, "binary")           /* op, left, right */                                            \
    X(LOGICAL, "logical")         /* op, left, right: `&&` or `||` */                              \
    X(NOT, "not")                 /* operand */                                                    \
    X(CONDITIONAL, "conditional") /* condition, then, otherwise */                                 \
    X(CAST, "cast")               /* operand, target */                                            \
    X(BITCAST, "bitcast")         /* operand, target */                                            \
    X(CALL, "call")               /* name, items */                                                \
    X(INDEX, "index")             /* left, right or NULL */                                        \
    X(MEMBER, "member")           /* name, operand */                                              \
    X(SUM, "sum")                 /* head is its binders; body its term; borrows_loops */          \
    X(LIST, "list")               /* items, which are fields */                                    \
    X(FIELD, "field")             /* name or NULL, operand */                                      \
    X(SCALAR_TYPE, "scalar")      /* scalar */                                                     \
    X(NAMED_TYPE, "type")         /* name */                                                       \
    X(RECORD_TYPE, "record")      /* name or NULL, is_union, items or NULL */                      \
    X(DIMENSION, "dimension")     /* name or NULL, operand or NULL */                              \
    X(DECLARATION, "declaration") /* declares, type or NULL, declarators */                        \
    X(DECLARATOR, "declarator")   /* name, dimensions, clauses, initialiser */                     \
    X(CLAUSE, "clause")           /* name, operand, takes_address */                               \
    X(ATTRIBUTE, "attribute")     /* name, with its dots; operand or NULL */                       \
    X(RANGE, "range")             /* left, right or NULL, is_faulty */                             \
    X(BINDER, "binder")           /* name; operand, the range, or NULL */                          \
    X(LET, "let")                 /* name, operand */                                              \
    X(ITERATOR, "iterator")       /* name; head is its binders; body its element */                \
    X(FUNCTION, "function")       /* name, is_inline, formals, result, definition */               \
    X(IMPORT, "import")           /* name, items */                                                \
    X(BLOCK, "block")             /* name or NULL, items */                                        \
    X(LOOP, "loop")               /* head is its binder; body */                                   \
    X(IF, "if")                   /* condition, then, otherwise */                                 \
    X(WHILE, "while")             /* condition, then */                                            \
    X(PARALLEL, "parallel")       /* items */                                                      \
    X(FOREVER, "forever")         /* operand */                                                    \
    X(DISPATCH, "dispatch")       /* head is the socket; body the handlers, as named blocks */     \
    X(ASSIGN, "assign")           /* op or UNSET, left, right, sent_as or NULL */                  \
    X(EVALUATE, "evaluate")       /* operand */                                                    \
    X(RESET, "reset")             /* operand */                                                    \
    X(RETURN, "return")           /* operand or NULL */                                            \
    X(ATTRIBUTED, "attributed")   /* head is the attributes; body */

typedef enum NodeKind {
#define X(kind, name) NODE_##kind,
    NODE_KINDS(X)
#undef X
} NodeKind;

typedef enum DeclarationKind {
    DECLARED_VARIABLE,
    DECLARED_PARAM,
    DECLARED_CONST,
    DECLARED_TABLE, // a `const` array or record
    DECLARED_TYPEDEF,
    DECLARED_TAG,
    DECLARED_MEMBER,
    DECLARED_SOCKET,
    DECLARED_FIFO,
    DECLARED_FILTER,
    DECLARED_STREAM,
    DECLARED_ITERATOR,
    DECLARED_RANGE,
    DECLARED_INDEX,
    DECLARED_FUNCTION,
    DECLARED_NOTHING, // stands in for a name that was reported as unknown
} DeclarationKind;

enum { NODE_CHILDREN = 3 };

struct Node {
    NodeKind kind : 8;
    bool warned : 1; // a node that is checked many times warns once
    bool parenthesised : 1;
    unsigned depth : 16;
    union {
        int op;       // an Operator
        int scalar;   // a ScalarType
        uint32_t end; // of a loop or a block: where its body's text ends
        DeclarationKind declares;
        bool is_union, is_inline, takes_address, borrows_loops, is_faulty;
    };
    Span span; // where there is a name that is declared or looked up, just that name
    Name *name;
    Declaration *declaration; // what `name` declares or refers to, after name resolution
    Node *next;
    union { // each child is the first of a list
        Node *children[NODE_CHILDREN];
        Node *items;
        struct {
            Node *operand, *target;
        };
        struct {
            Node *left, *right, *sent_as;
        };
        struct {
            Node *condition, *then, *otherwise;
        };
        struct {
            Node *head, *body;
        };
        struct {
            Node *type, *declarators;
        };
        struct {
            Node *dimensions, *clauses, *initialiser;
        };
        struct {
            Node *formals, *result, *definition;
        };
    };
};

#define EACH_NODE(node, list) for (Node *node = (list); node; node = node->next)

struct Declaration {
    DeclarationKind kind;
    Node *node;
    Declaration *shadowed;          // what the name meant before
    Declaration *previous;          // the one declared before this, in any scope that is still open
    int scope;                      // 0 at file level
    Node *range;                    // of a range or an index
    bool used, used_in_destination; // so far as name resolution has come

    // What the checker made of it; NULL after an error. Each instance of a function sets it anew.
    union {
        const struct RValue *constant;
        Variable *variable;
        const Type *type;
        struct CheckedChannel *channel;
        struct CheckedFunction *function;
    };
};

// The word for a kind of declaration, with its article: "a socket".
const char *declaration_kind_name(DeclarationKind kind);

int node_count(const Node *list);

// Appends a list of nodes as an indented tree, with the line that each resolved name refers to.
void syntax_print(GString *out, const Node *list);

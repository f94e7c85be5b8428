// Declarations of variables and constants.
#include "compiler/tungsten/front/check/checker.h"

// Placement

static void check_position(Checker *checker, const Variable *variable, int address, Span span) {
    int words = (int)variable->type->words;
    if (!words_exist(address, words)) {
        diag_error(checker->diagnostics, span,
                   "'%s' would lie at 0x%x to 0x%x, which is neither memory nor registers",
                   variable->name, address, address + words - 1);
        diag_hint(checker->diagnostics,
                  "memory is the %d words below 0x%x; registers are 0x%x to 0x%x", MEMORY_WORDS,
                  MEMORY_WORDS, MAPPED_FIRST, MAPPED_END - 1);
    } else if (address >= MAPPED_DSRS && address < MAPPED_CACHE) {
        diag_error(checker->diagnostics, span,
                   "'%s' would lie on the descriptor registers, which belong to the compiler",
                   variable->name);
        diag_hint(checker->diagnostics, "to move an array, assign its .base");
    } else if (address % variable->type->alignment) {
        diag_error(checker->diagnostics, span,
                   "'%s' holds 32-bit values, so its address must be even", variable->name);
    }
}

static void check_address(Checker *checker, Variable *variable, Node *value) {
    if (check_integer(checker, value, "an address", 0, MAPPED_END - 1, &variable->address))
        check_position(checker, variable, variable->address, value->span);
}

static void check_overlay(Checker *checker, Variable *variable, Node *name) {
    const Place *place = check_place(checker, name);
    if (!place) return;
    const Variable *under = place->variable;
    if (under->by_reference || name->declaration->kind == DECLARED_INDEX) {
        diag_error(checker->diagnostics, name->span, "'%s' has no fixed address to share",
                   under->name);
        return;
    }
    Variable *root = mutable_variable(checker, variable_root(under));
    if (root->address != UNSET) check_position(checker, variable, root->address, name->span);
    root->address_taken = variable->address_taken = true;
    variable->overlays = root;
}

static void check_clause(Checker *checker, Variable *variable, Node *clause) {
    bool is_address = is_named(clause, "address"), is_bank = is_named(clause, "bank");
    bool placed = variable->address != UNSET || variable->overlays;
    if (!is_address && !is_bank) {
        diag_error(checker->diagnostics, clause->span, "unknown clause '%s'", clause->name->text);
        diag_hint(checker->diagnostics, "a variable takes 'address(...)' and 'bank(...)'");
    } else if (is_bank ? variable->bank != UNSET : placed) {
        diag_error(checker->diagnostics, clause->span, "'%s' already has its %s", variable->name,
                   clause->name->text);
    } else if (is_bank && clause->takes_address) {
        diag_error(checker->diagnostics, clause->operand->span, "a bank is a number");
    } else if (is_bank) {
        check_integer(checker, clause->operand, "a bank", 0, MEMORY_BANKS - 1, &variable->bank);
    } else if (clause->takes_address) {
        check_overlay(checker, variable, clause->operand);
    } else {
        check_address(checker, variable, clause->operand);
    }
}

// Variables

static void require_same_place(Checker *checker, const Node *declarator, const Variable *first) {
    Variable second = {first->name, .type = first->type, .address = UNSET, .bank = UNSET};
    EACH_NODE (clause, declarator->clauses) check_clause(checker, &second, clause);
    if (second.address == UNSET && !second.overlays) return;
    const Variable *wanted = variable_root(&second), *given = variable_root(first);
    if (wanted == given || (wanted->address != UNSET && wanted->address == given->address)) return;
    diag_error(checker->diagnostics, declarator->span,
               "'%s' has another address in the kernel that shares this PE", first->name);
    diag_note(checker->diagnostics, first->span, "it is declared here");
}

// An overlay that declares an array of the kernel under it means that same array.
static Variable *shared_with_overlay(Checker *checker, const Node *declarator, const Type *type) {
    Variable *first = g_hash_table_lookup(checker->exported, declarator->name->text);
    if (!first) return NULL;
    bool are_records = type_innermost(type)->kind == TYPE_RECORD &&
                       type->kind == first->type->kind &&
                       type_innermost(first->type)->kind == TYPE_RECORD;
    if (are_records ? type->words != first->type->words : !type_equal(type, first->type)) {
        diag_error(checker->diagnostics, declarator->span,
                   "'%s' is %s here, but %s in the kernel that shares this PE", first->name,
                   type_name(checker->arena, type), type_name(checker->arena, first->type));
        diag_note(checker->diagnostics, first->span, "it is declared here");
    }
    require_same_place(checker, declarator, first);
    if (!are_records) return first;
    // Each kernel has record types of its own, so this one is a view of the other's words.
    Variable *view = variable_new(checker, first->name, declarator->span, type);
    Variable *root = mutable_variable(checker, variable_root(first));
    view->file_level = view->address_taken = root->address_taken = true;
    view->overlays = root;
    return view;
}

static bool is_pinned(const Node *declarator) {
    EACH_NODE (clause, declarator->clauses)
        if (is_named(clause, "address") && !clause->takes_address) return true;
    return false;
}

static Variable *check_variable(Checker *checker, Node *declarator, const Type *type) {
    const char *name = declarator->name->text;
    if (type->words > MEMORY_WORDS) {
        diag_error(checker->diagnostics, declarator->span,
                   "'%s' needs %s%u words, but a PE's memory is %d", name,
                   type->words == MAX_TYPE_WORDS ? "over " : "", type->words, MEMORY_WORDS);
        return NULL;
    }
    bool exported =
        checker->context.at_file_level && (type->kind != TYPE_SCALAR || is_pinned(declarator));
    Variable *variable = exported ? shared_with_overlay(checker, declarator, type) : NULL;
    if (!variable) {
        variable = variable_new(checker, name, declarator->span, type);
        variable->file_level = checker->context.at_file_level;
        variable->exported = exported;
        EACH_NODE (clause, declarator->clauses) check_clause(checker, variable, clause);
    }
    if (!variable->file_level) emit(checker, STMT_DECLARE, declarator->span)->variable = variable;
    if (declarator->initialiser) check_initialiser(checker, variable, declarator);
    return variable;
}

// Constants

static void show_to_debugger(Checker *checker, const Node *declarator, RValue value) {
    if (!checker->options->debug || value.kind == VALUE_ERROR) return;
    Variable *variable =
        variable_new(checker, declarator->name->text, declarator->span, type_scalar(value.type));
    variable->is_constant = true;
    variable->bits =
        value.kind == VALUE_CONSTANT ? constant_bits(value.constant, value.type) : value.expr->bits;
    variable->file_level = checker->context.at_file_level;
    if (!variable->file_level) emit(checker, STMT_DECLARE, declarator->span)->variable = variable;
}

void define_constant(Checker *checker, Node *declarator, RValue value, ScalarType type) {
    if (value.kind == VALUE_CONSTANT && is_number(type)) {
        bool fits = require_no_overflow(checker, value) && require_fit(checker, value, type);
        value = fits ? constant_retyped(checker, value, type, value.node) : ERROR_VALUE;
    } else {
        value = value_computed(value_as(checker, value, type), value.node);
    }
    declarator->declaration->constant = arena_copy(checker->arena, &value, sizeof value);
    show_to_debugger(checker, declarator, value);
}

bool require_plain(Checker *checker, const Node *declarator, bool takes_value) {
    const Node *extra = declarator->dimensions ? declarator->dimensions : declarator->clauses;
    if (!extra && !takes_value) extra = declarator->initialiser;
    const char *what = declarator->dimensions ? "dimensions"
                       : declarator->clauses  ? "clauses"
                                              : "initial value";
    return !extra || diag_error(checker->diagnostics, extra->span, "%s takes no %s",
                                declaration_kind_name(declarator->declaration->kind), what);
}

static void check_const(Checker *checker, Node *declarator, const Type *type) {
    Declaration *declaration = declarator->declaration;
    if (!declarator->initialiser) {
        diag_error(checker->diagnostics, declarator->span, "the constant '%s' needs a value",
                   declarator->name->text);
    } else if (type->kind != TYPE_SCALAR) {
        declaration->kind = DECLARED_TABLE;
        declaration->variable = check_variable(checker, declarator, type);
    } else if (require_plain(checker, declarator, true)) {
        RValue value = check_constant(checker, declarator->initialiser, type->scalar, "a 'const'");
        define_constant(checker, declarator, value, type->scalar);
    }
}

static void check_declarator(Checker *checker, const Node *group, Node *node, const Type *base) {
    Declaration *declaration = node->declaration;
    const Type *type = check_dimensions(checker, base, node->dimensions, false);
    declaration->variable = NULL;
    if (group->declares == DECLARED_TYPEDEF)
        declaration->type = type;
    else if (type && group->declares == DECLARED_CONST)
        check_const(checker, node, type);
    else if (type)
        declaration->variable = check_variable(checker, node, type);
}

void check_declaration(Checker *checker, Node *node) {
    bool holds_data = node->declares == DECLARED_VARIABLE || node->declares == DECLARED_CONST ||
                      node->declares == DECLARED_TYPEDEF;
    const Type *base = holds_data ? check_type(checker, node->type) : NULL;
    EACH_NODE (each, node->declarators) {
        switch (node->declares) {
        case DECLARED_PARAM: check_param(checker, each, node->type); break;
        case DECLARED_SOCKET: check_socket(checker, each, node->type); break;
        case DECLARED_FIFO: check_fifo(checker, each, node->type); break;
        case DECLARED_FILTER: check_filter(checker, each); break;
        case DECLARED_STREAM: check_stream(checker, each); break;
        default: check_declarator(checker, node, each, base);
        }
    }
}

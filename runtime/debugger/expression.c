// expression = operand { OPERATOR operand },  with C's precedence
// operand    = ('-' | '!') operand | '(' expression ')' | literal | datum
// datum      = ['(' TYPE ')'] name { '[' expression ']' | '.' member }
//
// Arithmetic is done in doubles, so it does not wrap.
#include "lib/machine/values.h"
#include "runtime/debugger/state.h"

#include <math.h>
#include <string.h>

enum { DEEPEST = 100 };

typedef struct ExpressionReader {
    Debugger *debugger;
    const Focus *focus;
    const char *at;
    int depth;
    bool unused; // this part cannot matter, as in `0 && v[-1]`, so its value is not at fault
} ExpressionReader;

typedef struct Number {
    double value;
    ScalarType type; // s32, or the widest float that it was made from
    bool is_real;    // it was made from a float, or from a literal such as 0.5
} Number;

static ExpressionReader reader_on(Debugger *debugger, const Focus *focus, const char *text) {
    return (ExpressionReader){debugger, focus, text, 0, false};
}

static bool take(ExpressionReader *reader, const char *text) {
    reader->at += strspn(reader->at, " \t");
    if (!g_str_has_prefix(reader->at, text)) return false;
    reader->at += strlen(text);
    return true;
}

static bool expected(ExpressionReader *reader, const char *what) {
    return DEBUG_ERROR(reader->debugger, *reader->at ? "expected %s at '%s'" : "expected %s%s",
                       what, reader->at);
}

static bool at_end(ExpressionReader *reader) {
    take(reader, "");
    return !*reader->at || expected(reader, "the end");
}

static char *take_name(ExpressionReader *reader) {
    take(reader, "");
    const char *start = reader->at;
    while (g_ascii_isalnum(*reader->at) || *reader->at == '_' || *reader->at == '$' ||
           *reader->at & 0x80)
        reader->at++;
    if (reader->at == start) expected(reader, "a name");
    return reader->at > start ? g_strndup(start, reader->at - start) : NULL;
}

static bool read_expression(ExpressionReader *reader, Number *number);

static bool move_within(ExpressionReader *reader, Datum *datum, uint64_t words) {
    if (datum->place.kind != OPERAND_MEMORY)
        return DEBUG_ERROR(reader->debugger, "this is in a register; print the whole of it");
    datum->place.value = MIN(datum->place.value + words, UINT16_MAX);
    return true;
}

static bool read_subscript(ExpressionReader *reader, Datum *datum) {
    DataType *type = &datum->type;
    Number subscript;
    if (!type->rank) return DEBUG_ERROR(reader->debugger, "only an array takes a subscript");
    if (!read_expression(reader, &subscript) || !(take(reader, "]") || expected(reader, "']'")))
        return false;
    double index = reader->unused ? 0 : subscript.value;
    uint32_t extent = type->dimensions->extent ? type->dimensions->extent : MEMORY_WORDS;
    if (index != floor(index) || index < 0 || index >= extent)
        return DEBUG_ERROR(reader->debugger, "the subscript %g is outside 0..%u", index,
                           extent - 1);
    type->rank--;
    type->dimensions++;
    return move_within(reader, datum, (uint64_t)index * data_type_words(type, 0));
}

static bool read_member(ExpressionReader *reader, Datum *datum) {
    g_autofree char *name = take_name(reader);
    if (!name) return false;
    const Record *record = datum->type.rank ? NULL : datum->type.record;
    for (uint32_t i = 0; record && i < record->member_count; i++) {
        if (!g_str_equal(record->members[i].name, name)) continue;
        datum->type = record->members[i].type;
        return move_within(reader, datum, record->members[i].offset);
    }
    return DEBUG_ERROR(reader->debugger, "this has no member '%s'", name);
}

static bool read_parts(ExpressionReader *reader, Datum *datum) {
    g_autofree char *name = take_name(reader);
    bool read = name && look_up(reader->debugger, reader->focus, name, datum);
    while (read) {
        if (take(reader, "["))
            read = read_subscript(reader, datum);
        else if (take(reader, "."))
            read = read_member(reader, datum);
        else
            break;
    }
    return read;
}

// Takes `(TYPE)`, if that comes next.
static bool take_cast(ExpressionReader *reader, ScalarType *type) {
    const char *start = reader->at;
    if (take(reader, "("))
        for (*type = 0; *type < SCALAR_TYPE_COUNT; ++*type) {
            ExpressionReader ahead = *reader;
            if (!take(&ahead, scalar_info[*type].name) || !take(&ahead, ")")) continue;
            *reader = ahead;
            return true;
        }
    reader->at = start;
    return false;
}

static bool datum_is_next(ExpressionReader reader) {
    take(&reader, "");
    return take_cast(&reader, &(ScalarType){0}) || !*reader.at ||
           !strchr("(-!" G_CSET_DIGITS, *reader.at);
}

// A type is given only to a register, which has none of its own.
static bool read_datum_text(ExpressionReader *reader, Datum *datum) {
    ScalarType type;
    if (!take_cast(reader, &type)) return read_parts(reader, datum);
    if (!read_parts(reader, datum)) return false;
    if (datum->variable || datum->place.kind == OPERAND_MEMORY ||
        scalar_info[type].words != scalar_info[datum->type.scalar].words)
        return DEBUG_ERROR(reader->debugger, "(%s) applies only to a register of its width",
                           scalar_info[type].name);
    datum->type.scalar = type;
    return true;
}

static bool read_scalar(ExpressionReader *reader, Number *number) {
    Datum datum;
    if (!read_datum_text(reader, &datum)) return false;
    if (datum.type.rank || datum.type.record)
        return DEBUG_ERROR(reader->debugger, "a single number is needed, not an array or a record");
    g_autofree uint16_t *words = read_datum(reader->debugger, &reader->focus->place, &datum);
    if (!words) return DEBUG_ERROR(reader->debugger, "0x%x is not in memory", datum.place.value);
    ScalarType type = datum.type.scalar;
    bool is_float = scalar_info[type].is_float;
    *number = (Number){number_load(number_format_of(type), words), is_float ? type : SCALAR_S32,
                       is_float};
    return true;
}

static Number integer(double value) { return (Number){value, SCALAR_S32, false}; }

static bool read_literal(ExpressionReader *reader, Number *number) {
    const char *start = reader->at;
    *number = integer(g_ascii_strtod(start, (char **)&reader->at));
    const char *marks = g_ascii_strncasecmp(start, "0x", 2) == 0 ? ".pP" : ".eE";
    number->is_real = start + strcspn(start, marks) < reader->at;
    return true;
}

static bool read_operand(ExpressionReader *reader, Number *number) {
    take(reader, "");
    if (g_ascii_isdigit(*reader->at)) return read_literal(reader, number);
    if (++reader->depth > DEEPEST)
        return DEBUG_ERROR(reader->debugger, "this is nested deeper than the limit of %d", DEEPEST);
    bool read;
    if (datum_is_next(*reader)) {
        read = read_scalar(reader, number);
    } else if (take(reader, "(")) {
        read = read_expression(reader, number) && (take(reader, ")") || expected(reader, "')'"));
    } else if (take(reader, "-")) {
        if ((read = read_operand(reader, number))) number->value = -number->value;
    } else {
        read = take(reader, "!") && read_operand(reader, number);
        if (read) *number = integer(number->value == 0);
    }
    reader->depth--;
    return read;
}

// False if the number does not fit the type.
static bool make_constant(double number, ScalarType type, Datum *datum) {
    uint16_t words[2] = {0};
    bool fits = values_convert((NumberFormat){'f', sizeof number}, &number, 1, type, words);
    *datum = (Datum){
        {.scalar = type}, {OPERAND_IMMEDIATE, 0, (uint32_t)words[1] << 16 | words[0]}, NULL};
    return fits;
}

// So that a float which prints as 0.1 is equal to 0.1.
static double rounded(double number, ScalarType type) {
    Datum datum;
    if (!scalar_info[type].is_float || !make_constant(number, type, &datum)) return number;
    return number_load(number_format_of(type), &datum.place.value);
}

// A spelling comes before any that it starts with.
#define OPERATORS(X)                                                                               \
    X(OR, "||", 1, a != 0 || b != 0)                                                               \
    X(AND, "&&", 2, a != 0 && b != 0)                                                              \
    X(EQUAL, "==", 3, a == b)                                                                      \
    X(UNEQUAL, "!=", 3, a != b)                                                                    \
    X(AT_MOST, "<=", 4, a <= b)                                                                    \
    X(AT_LEAST, ">=", 4, a >= b)                                                                   \
    X(LESS, "<", 4, a < b)                                                                         \
    X(GREATER, ">", 4, a > b)                                                                      \
    X(PLUS, "+", 5, a + b)                                                                         \
    X(MINUS, "-", 5, a - b)                                                                        \
    X(TIMES, "*", 6, (a) * (b))                                                                    \
    X(DIVIDE, "/", 6, is_real ? a / b : floor(a / b)) /* as in Tungsten */                         \
    X(MODULO, "%", 6, a - b * floor(a / b))

typedef enum Binary {
#define X(name, spelling, precedence, value) BINARY_##name,
    OPERATORS(X)
#undef X
} Binary;

static const struct {
    const char *spelling;
    int precedence;
} binaries[] = {
#define X(name, spelling, precedence, value) {spelling, precedence},
    OPERATORS(X)
#undef X
};

static double calculate(Binary binary, double a, double b, bool is_real) {
    switch (binary) {
#define X(name, spelling, precedence, value)                                                       \
    case BINARY_##name: return value;
        OPERATORS(X)
#undef X
    }
    g_assert_not_reached();
}

static bool apply(ExpressionReader *reader, Binary binary, Number *left, Number right) {
    ScalarType type = left->type == SCALAR_S32 || right.type == SCALAR_SP ? right.type : left->type;
    bool is_real = left->is_real || right.is_real;
    if (binary >= BINARY_DIVIDE && !is_real && right.value == 0 && !reader->unused)
        return DEBUG_ERROR(reader->debugger, "integer division by zero");
    if (binary >= BINARY_PLUS)
        *left = (Number){calculate(binary, left->value, right.value, is_real), type, is_real};
    else
        *left = integer(
            calculate(binary, rounded(left->value, type), rounded(right.value, type), is_real));
    return true;
}

// Takes an operator of at least that precedence, if one comes next.
static bool take_binary(ExpressionReader *reader, int least, Binary *binary) {
    for (*binary = 0; *binary < G_N_ELEMENTS(binaries); ++*binary)
        if (binaries[*binary].precedence >= least && take(reader, binaries[*binary].spelling))
            return true;
    return false;
}

static bool read_operations(ExpressionReader *reader, int least, Number *number) {
    if (!read_operand(reader, number)) return false;
    bool unused = reader->unused;
    for (Binary binary; take_binary(reader, least, &binary);) {
        Number right;
        reader->unused |= binary == (number->value != 0 ? BINARY_OR : BINARY_AND);
        if (!read_operations(reader, binaries[binary].precedence + 1, &right)) return false;
        reader->unused = unused;
        if (!apply(reader, binary, number, right)) return false;
    }
    return true;
}

static bool read_expression(ExpressionReader *reader, Number *number) {
    return read_operations(reader, 0, number);
}

static bool evaluate_number(Debugger *debugger, const Focus *focus, const char *text,
                            Number *number) {
    ExpressionReader reader = reader_on(debugger, focus, text);
    return read_expression(&reader, number) && at_end(&reader);
}

bool evaluate_datum(Debugger *debugger, const Focus *focus, const char *text, Datum *datum) {
    ExpressionReader reader = reader_on(debugger, focus, text);
    return read_datum_text(&reader, datum) && at_end(&reader);
}

bool evaluate_value(Debugger *debugger, const Focus *focus, const char *text, Datum *datum) {
    ExpressionReader reader = reader_on(debugger, focus, text);
    if (datum_is_next(reader)) {
        if (!read_datum_text(&reader, datum)) return false;
        if (datum->type.rank || datum->type.record || !*reader.at) return at_end(&reader);
    }
    Number number;
    if (!evaluate_number(debugger, focus, text, &number)) return false;
    return make_constant(number.value, number.type, datum) ||
           make_constant(number.value, SCALAR_U32, datum) ||
           make_constant(number.value, SCALAR_SP, datum) ||
           DEBUG_ERROR(debugger, "%g is too large for any type", number.value);
}

bool evaluate_condition(Debugger *debugger, const Focus *focus, const char *text, bool *holds) {
    Number number;
    if (!evaluate_number(debugger, focus, text, &number)) return false;
    *holds = number.value != 0;
    return true;
}

// A number, the address that a register holds, or the address of something in memory.
bool evaluate_address(Debugger *debugger, const Focus *focus, const char *text, uint32_t *address) {
    ExpressionReader reader = reader_on(debugger, focus, text);
    Datum datum = {0};
    if (datum_is_next(reader) && !read_datum_text(&reader, &datum)) return false;
    if (datum.place.kind == OPERAND_MEMORY) {
        *address = datum.place.value;
        return at_end(&reader);
    }
    Number number;
    if (!evaluate_number(debugger, focus, text, &number)) return false;
    if (!(number.value >= 0 && number.value <= UINT16_MAX))
        return DEBUG_ERROR(debugger, "%g is not an address", number.value);
    *address = (uint32_t)number.value;
    return true;
}

// datum     = ['(' TYPE ')'] name { '[' number ']' | '.' member }
// number    = product { ('+' | '-') product }
// product   = term { '*' term },  where a term is a literal or a scalar datum
// test      = number [comparison number]
// condition = test { '&&' test } { '||' test { '&&' test } }
#include "lib/machine/values.h"
#include "runtime/debugger/state.h"

#include <math.h>
#include <string.h>

enum { DEEPEST = 100 };

typedef struct Reader {
    Debugger *debugger;
    const Focus *focus;
    const char *at;
    int depth;
    ScalarType type; // of the number being read: s32, or the widest float in it
} Reader;

static Reader reader_on(Debugger *debugger, const Focus *focus, const char *text) {
    return (Reader){debugger, focus, text, 0, SCALAR_S32};
}

static bool take(Reader *reader, const char *text) {
    reader->at += strspn(reader->at, " \t");
    if (!g_str_has_prefix(reader->at, text)) return false;
    reader->at += strlen(text);
    return true;
}

static bool expected(Reader *reader, const char *what) {
    return DEBUG_ERROR(reader->debugger, *reader->at ? "expected %s at '%s'" : "expected %s%s",
                       what, reader->at);
}

static bool at_end(Reader *reader) {
    take(reader, "");
    return !*reader->at || expected(reader, "the end");
}

static char *take_name(Reader *reader) {
    take(reader, "");
    const char *start = reader->at;
    while (g_ascii_isalnum(*reader->at) || *reader->at == '_' || *reader->at == '$' ||
           *reader->at & 0x80)
        reader->at++;
    if (reader->at == start) expected(reader, "a name");
    return reader->at > start ? g_strndup(start, reader->at - start) : NULL;
}

static bool read_number(Reader *reader, double *number);

static bool move_within(Reader *reader, Datum *datum, uint64_t words) {
    if (datum->place.kind != OPERAND_MEMORY)
        return DEBUG_ERROR(reader->debugger, "this is in a register; print the whole of it");
    datum->place.value = MIN(datum->place.value + words, UINT16_MAX);
    return true;
}

static bool read_subscript(Reader *reader, Datum *datum) {
    DataType *type = &datum->type;
    double index = 0;
    if (!type->rank) return DEBUG_ERROR(reader->debugger, "only an array takes a subscript");
    if (!read_number(reader, &index) || !(take(reader, "]") || expected(reader, "']'")))
        return false;
    uint32_t extent = type->dimensions->extent ? type->dimensions->extent : MEMORY_WORDS;
    if (index != floor(index) || index < 0 || index >= extent)
        return DEBUG_ERROR(reader->debugger, "the subscript %g is outside 0..%u", index,
                           extent - 1);
    type->rank--;
    type->dimensions++;
    return move_within(reader, datum, (uint64_t)index * data_type_words(type, 0));
}

static bool read_member(Reader *reader, Datum *datum) {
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

static bool read_parts(Reader *reader, Datum *datum) {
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

// A type is given only to a register, which has none of its own.
static bool read_datum_text(Reader *reader, Datum *datum) {
    if (!take(reader, "(")) return read_parts(reader, datum);
    g_autofree char *name = take_name(reader);
    ScalarType type = SCALAR_XP;
    if (!name) return false;
    if (!scalar_from_name(name, &type) || !take(reader, ")"))
        return expected(reader, "a type, as in (sp)D0,");
    if (!read_parts(reader, datum)) return false;
    if (datum->variable || datum->place.kind == OPERAND_MEMORY ||
        scalar_info[type].words != scalar_info[datum->type.scalar].words)
        return DEBUG_ERROR(reader->debugger, "(%s) applies only to a register of its width", name);
    datum->type.scalar = type;
    return true;
}

static bool scalar_of(Reader *reader, const Datum *datum, double *number) {
    if (datum->type.rank || datum->type.record)
        return DEBUG_ERROR(reader->debugger, "a single number is needed, not an array or a record");
    g_autofree uint16_t *words = read_datum(reader->debugger, &reader->focus->place, datum);
    if (!words) return DEBUG_ERROR(reader->debugger, "0x%x is not in memory", datum->place.value);
    ScalarType type = datum->type.scalar;
    if (scalar_info[type].is_float && reader->type != SCALAR_SP) reader->type = type;
    *number = number_load(number_format_of(type), words);
    return true;
}

static bool read_term(Reader *reader, double *number) {
    take(reader, "");
    if (g_ascii_isdigit(reader->at[*reader->at == '-'])) {
        *number = g_ascii_strtod(reader->at, (char **)&reader->at);
        return true;
    }
    if (++reader->depth > DEEPEST)
        return DEBUG_ERROR(reader->debugger, "subscripts are nested deeper than the limit of %d",
                           DEEPEST);
    Datum datum;
    bool read = read_datum_text(reader, &datum) && scalar_of(reader, &datum, number);
    reader->depth--;
    return read;
}

static bool read_product(Reader *reader, double *number) {
    if (!read_term(reader, number)) return false;
    for (double factor = 0; take(reader, "*"); *number *= factor)
        if (!read_term(reader, &factor)) return false;
    return true;
}

static bool read_number(Reader *reader, double *number) {
    if (!read_product(reader, number)) return false;
    for (;;) {
        double sign = take(reader, "+") ? 1 : take(reader, "-") ? -1 : 0, term = 0;
        if (sign == 0) return true;
        if (!read_product(reader, &term)) return false;
        *number += sign * term;
    }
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

bool evaluate_datum(Debugger *debugger, const Focus *focus, const char *text, Datum *datum) {
    Reader reader = reader_on(debugger, focus, text);
    return read_datum_text(&reader, datum) && at_end(&reader);
}

bool evaluate_value(Debugger *debugger, const Focus *focus, const char *text, Datum *datum) {
    Reader reader = reader_on(debugger, focus, text);
    if (!g_ascii_isdigit(text[*text == '-'])) {
        if (!read_datum_text(&reader, datum)) return false;
        if (datum->type.rank || datum->type.record || !*reader.at) return at_end(&reader);
    }
    double number = 0;
    reader = reader_on(debugger, focus, text);
    if (!read_number(&reader, &number) || !at_end(&reader)) return false;
    return make_constant(number, reader.type, datum) || make_constant(number, SCALAR_U32, datum) ||
           make_constant(number, SCALAR_SP, datum) ||
           DEBUG_ERROR(debugger, "%g is too large for any type", number);
}

static bool read_test(Reader *reader, bool *holds) {
    enum { LESS = 1, SAME = 2, GREATER = 4, UNORDERED = 8, DIFFERENT = LESS | GREATER | UNORDERED };
    static const struct {
        const char *text;
        int accepts;
    } comparisons[] = {{"==", SAME},           {"!=", DIFFERENT}, {"<=", LESS | SAME},
                       {">=", GREATER | SAME}, {"<", LESS},       {">", GREATER}};
    double a = 0, b = 0;
    int accepts = DIFFERENT;
    reader->type = SCALAR_S32;
    if (!read_number(reader, &a)) return false;
    for (size_t i = 0; i < G_N_ELEMENTS(comparisons); i++) {
        if (!take(reader, comparisons[i].text)) continue;
        if (!read_number(reader, &b)) return false;
        accepts = comparisons[i].accepts;
        break;
    }
    a = rounded(a, reader->type);
    b = rounded(b, reader->type);
    *holds = accepts & (a < b ? LESS : a == b ? SAME : a > b ? GREATER : UNORDERED);
    return true;
}

bool evaluate_condition(Debugger *debugger, const Focus *focus, const char *text, bool *holds) {
    Reader reader = reader_on(debugger, focus, text);
    *holds = false;
    do {
        bool all = true, one = false;
        do {
            if (!read_test(&reader, &one)) return false;
            all &= one;
        } while (take(&reader, "&&"));
        *holds |= all;
    } while (take(&reader, "||"));
    return at_end(&reader);
}

// A number, the address that a register holds, or the address of something in memory.
bool evaluate_address(Debugger *debugger, const Focus *focus, const char *text, uint32_t *address) {
    Reader reader = reader_on(debugger, focus, text);
    Datum datum = {0};
    double number = 0;
    if (!g_ascii_isdigit(*text) && !read_datum_text(&reader, &datum)) return false;
    if (datum.place.kind == OPERAND_MEMORY) {
        *address = datum.place.value;
        return at_end(&reader);
    }
    reader.at = text;
    if (!read_number(&reader, &number) || !at_end(&reader)) return false;
    if (!(number >= 0 && number <= UINT16_MAX))
        return DEBUG_ERROR(debugger, "%g is not an address", number);
    *address = (uint32_t)number;
    return true;
}

// Turns a place, which is an offset and strides, back into members and subscripts. Where C would
// not promise the same word for those, it is reached by its offset.
#include "compiler/tungsten/c/writer.h"

// What is left of a place, as its variable's type is taken apart.
typedef struct PlaceTail {
    uint32_t offset;
    int count;
    const Subscript *subscripts;
    const CExpr *indices;
} PlaceTail;

static PlaceTail evaluate(CWriter *writer, const Place *place, bool must_be_stable) {
    require_registers(writer, place->variable, writer->body.span);
    int count = place->subscript_count;
    CExpr *indices = ARENA_NEW(writer->arena, CExpr, count);
    g_autofree const Expr **exprs = g_new(const Expr *, count);
    for (int i = 0; i < count; i++) exprs[i] = place->subscripts[i].index;
    write_operands(writer, exprs, count, must_be_stable, indices);
    for (int i = 0; i < count; i++) indices[i] = wrapped(writer, indices[i]);
    return (PlaceTail){place->offset, count, place->subscripts, indices};
}

static PlaceTail without_first(PlaceTail rest, int count) {
    return (PlaceTail){rest.offset, rest.count - count, rest.subscripts + count,
                       rest.indices + count};
}

// The offset and the first `count` subscripts, in units of so many words. Addresses wrap at 16
// bits, so a large u16 counts backwards.
static CExpr linear(CWriter *writer, PlaceTail rest, int count, uint32_t unit) {
    CExpr constant = c_constant(writer, SCALAR_XP, rest.offset / unit), sum = constant;
    bool wraps = false;
    for (int i = 0; i < count; i++) {
        CExpr term = rest.indices[i];
        wraps |= term.bounds.most > INT16_MAX && (count > 1 || constant.bounds.most);
        uint32_t factor = rest.subscripts[i].stride / unit;
        if (factor != 1)
            term = infix(writer, SCALAR_XP, term, "*", c_constant(writer, SCALAR_XP, factor),
                         MULTIPLICATIVE);
        sum = i ? infix(writer, SCALAR_XP, sum, "+", term, ADDITIVE) : term;
    }
    if (count && constant.bounds.most) sum = infix(writer, SCALAR_XP, sum, "+", constant, ADDITIVE);
    return wraps ? cast(writer, sum, SCALAR_XP) : sum;
}

// Paths

typedef struct PathSearch {
    CWriter *writer;
    const Type *goal;  // a number or a record
    bool shuns_unions; // a pointer into a union would hide from C that the other members change
    int unions;        // around the part at hand
    int steps;         // that are left
} PathSearch;

static const char *path_from(PathSearch *search, const char *text, const Type *type,
                             PlaceTail rest);

// `a[i][j]`, if `j` is known to stay in its row. C does not let it run on into the next.
static const char *by_dimensions(PathSearch *search, const char *text, const Type *type,
                                 PlaceTail rest) {
    CWriter *writer = search->writer;
    for (bool is_outermost = true; type->kind == TYPE_ARRAY; is_outermost = false) {
        uint32_t unit = type->array.element->words, extent = type->array.extent;
        const Subscript *next = rest.count ? rest.subscripts : NULL;
        bool varies = next && next->stride == unit && next->extent == extent;
        if (varies &&
            (rest.offset >= unit ||
             !(is_outermost || lies_within(rest.indices->bounds, (CBounds){0, extent - 1}))))
            return NULL;
        text = varies ? TEXT("%s[%s]", text, rest.indices->text)
                      : TEXT("%s[%u]", text, rest.offset / unit);
        rest = without_first(rest, varies);
        rest.offset %= unit;
        type = type->array.element;
    }
    return path_from(search, text, type, rest);
}

// `pointer[i * 8 + j]`
static const char *flatly(PathSearch *search, const char *pointer, const Type *type,
                          PlaceTail rest) {
    CWriter *writer = search->writer;
    const Type *element = type_innermost(type);
    int count = 0;
    while (count < rest.count && rest.subscripts[count].stride % element->words == 0) count++;
    const char *text = TEXT("%s[%s]", pointer, linear(writer, rest, count, element->words).text);
    rest.offset %= element->words;
    return path_from(search, text, element, without_first(rest, count));
}

static const char *through_member(PathSearch *search, const char *joined, const Type *type,
                                  PlaceTail rest) {
    CWriter *writer = search->writer;
    const char *path = NULL;
    if (type->record.is_union && search->shuns_unions) return NULL;
    search->unions += type->record.is_union;
    for (int i = 0; i < type->record.member_count && !path; i++) {
        const Member *member = &type->record.members[i];
        PlaceTail inner = rest;
        inner.offset -= member->offset;
        if (inner.offset < member->type->words)
            path = path_from(search, TEXT("%s%s", joined, member_names(writer, type)[i]),
                             member->type, inner);
    }
    search->unions -= type->record.is_union;
    return path;
}

static bool arrives(const PathSearch *search, const Type *type, PlaceTail rest) {
    return !rest.offset && !rest.count && type_equal(type, search->goal);
}

static const char *path_from(PathSearch *search, const char *text, const Type *type,
                             PlaceTail rest) {
    CWriter *writer = search->writer;
    if (arrives(search, type, rest)) return text;
    if (type->kind == TYPE_SCALAR || --search->steps < 0) return NULL;
    if (type->kind == TYPE_RECORD) return through_member(search, TEXT("%s.", text), type, rest);
    const char *path = by_dimensions(search, text, type, rest);
    if (path || search->unions) return path;
    if (type->array.element->kind == TYPE_ARRAY)
        text = TEXT("((%s *)%s)", element_type(writer, type), text);
    return flatly(search, text, type, rest);
}

// To the place's first number or record; or NULL.
static const char *find_path(CWriter *writer, const Place *place, PlaceTail rest,
                             bool shuns_unions) {
    enum { MOST_STEPS = 2000 };
    PathSearch search = {writer, type_innermost(place->type), shuns_unions, .steps = MOST_STEPS};
    CLocation start = writer->c_variables[place->variable->id].location;
    const Type *type = place->variable->type;
    if (start.access == ACCESS_OBJECT) return path_from(&search, start.text, type, rest);
    if (start.access != ACCESS_POINTER) return NULL;
    if (type->kind == TYPE_ARRAY || arrives(&search, type, rest))
        return flatly(&search, start.text, type, rest);
    return through_member(&search, TEXT("%s->", start.text), type, rest);
}

// Words and addresses

CLocation whole_words(CWriter *writer, const Variable *variable) {
    CLocation start = writer->c_variables[variable->id].location;
    if (start.access == ACCESS_ADDRESS) return start;
    use_prelude(writer, "WORDS");
    if (start.access != ACCESS_WORDS)
        start.text = TEXT("WORDS(%s%s)", start.access == ACCESS_OBJECT ? "&" : "", start.text);
    start.access = ACCESS_WORDS;
    return start;
}

CLocation words_after(CWriter *writer, CLocation first, CExpr offset) {
    if (g_str_equal(offset.text, "0")) return first;
    first.text = first.access == ACCESS_ADDRESS
                     ? TEXT("(u16)(%s + %s)", first.text, text_of(writer, offset, ADDITIVE))
                     : TEXT("%s + %s", first.text, text_of(writer, offset, MULTIPLICATIVE));
    first.constancy = MIN(first.constancy, offset.constancy);
    return first;
}

bool subscripts_are_sequenced(CWriter *writer, const Place *place) {
    for (int i = 0; i < place->subscript_count; i++)
        if (is_sequenced(writer, place->subscripts[i].index)) return true;
    return false;
}

// A base is read before the subscripts.
static CLocation starting_words(CWriter *writer, const Place *place, bool must_be_stable) {
    CLocation start = whole_words(writer, place->variable);
    if (start.constancy != VARIES || !(must_be_stable || subscripts_are_sequenced(writer, place)))
        return start;
    return (CLocation){ACCESS_ADDRESS, declare_c_scalar(writer, "u16", "base", false, start.text),
                       STABLE};
}

static CExpr all_words(CWriter *writer, PlaceTail rest) {
    return linear(writer, rest, rest.count, 1);
}

CExpr place_offset(CWriter *writer, const Place *place) {
    return all_words(writer, evaluate(writer, place, false));
}

CLocation locate_words(CWriter *writer, const Place *place, bool must_be_stable) {
    CLocation start = starting_words(writer, place, must_be_stable);
    return words_after(writer, start, all_words(writer, evaluate(writer, place, must_be_stable)));
}

static CLocation locate_address(CWriter *writer, const Place *place, bool must_be_stable) {
    const CVariable *c_variable = &writer->c_variables[place->variable->id];
    if (c_variable->location.access == ACCESS_ADDRESS)
        return locate_words(writer, place, must_be_stable);
    CLocation home = {ACCESS_ADDRESS, TEXT("0x%x", c_variable->address), CONSTANT};
    return words_after(writer, home, all_words(writer, evaluate(writer, place, must_be_stable)));
}

CExpr place_address(CWriter *writer, const Place *place) {
    CLocation address = locate_address(writer, place, false);
    CExpr code = c_expr(SCALAR_U16, UNARY, address.text, NULL, 0);
    code.constancy = address.constancy;
    return cast(writer, code, SCALAR_XP);
}

static CLocation locate(CWriter *writer, const Place *place, bool must_be_stable,
                        bool shuns_unions) {
    CLocation start = writer->c_variables[place->variable->id].location;
    if (start.access >= ACCESS_WORDS) return locate_words(writer, place, must_be_stable);
    PlaceTail rest = evaluate(writer, place, must_be_stable);
    CExpr offset = all_words(writer, rest);
    const char *path = find_path(writer, place, rest, shuns_unions);
    if (!path) return words_after(writer, whole_words(writer, place->variable), offset);
    return (CLocation){ACCESS_OBJECT, path, MIN(start.constancy, offset.constancy)};
}

CLocation locate_place(CWriter *writer, const Place *place, bool must_be_stable) {
    return locate(writer, place, must_be_stable, false);
}

CLocation locate_argument(CWriter *writer, const Place *place, const Variable *parameter,
                          bool must_be_stable) {
    if (parameter->base_is_read) return locate_address(writer, place, must_be_stable);
    if (!element_type(writer, parameter->type)) return locate_words(writer, place, must_be_stable);
    CLocation location = locate(writer, place, must_be_stable, true);
    if (location.access != ACCESS_OBJECT) return location;
    const char *path = location.text;
    location.access = ACCESS_POINTER;
    location.text = g_str_has_suffix(path, "[0]")
                        ? arena_strndup(writer->arena, path, strlen(path) - strlen("[0]"))
                        : TEXT("&%s", path);
    return location;
}

// Loads and stores

static ScalarType bits_type(ScalarType type) {
    return scalar_info[type].words == 1 ? SCALAR_U16 : SCALAR_U32;
}

static const char *accessor(CWriter *writer, CLocation location, ScalarType bits,
                            const char *by_words, const char *by_address) {
    bool is_address = location.access == ACCESS_ADDRESS;
    const char *name = TEXT("%s_%s", is_address ? by_address : by_words, name_of_type(bits));
    return TEXT("%s(%s%s", use_prelude(writer, name), location.text,
                is_address ? TEXT(", %s", use_prelude(writer, "HERE")) : "");
}

CExpr write_load(CWriter *writer, CLocation location, ScalarType type) {
    if (location.access == ACCESS_OBJECT)
        return (CExpr){location.text, PRIMARY, type, type_bounds(type), .constancy = VARIES};
    ScalarType bits = bits_type(type);
    const char *text = TEXT("%s)", accessor(writer, location, bits, "load", "peek"));
    return reinterpreted(writer, write_load(writer, (CLocation){.text = text}, bits), type);
}

void write_store(CWriter *writer, CLocation location, CExpr value) {
    ScalarType bits = bits_type(value.type);
    if (location.access == ACCESS_OBJECT)
        emit_line(writer, "%s = %s;", location.text, typed(writer, value));
    else
        emit_line(writer, "%s, %s);", accessor(writer, location, bits, "store", "poke"),
                  typed(writer, reinterpreted(writer, value, bits)));
}

// Turns a place, which is an offset and strides, back into members and subscripts. Where C would
// not promise the same word for those, it is reached by its offset.
#include "compiler/tungsten/c/writer.h"

// What is left of a place, as its variable's type is taken apart.
typedef struct Rest {
    uint32_t offset;
    int count;
    const Subscript *subscripts;
    const Code *indices;
} Rest;

static Rest evaluate(Writer *writer, const Place *place, bool settles) {
    require_registers(writer, place->variable, writer->body.span);
    int count = place->subscript_count;
    Code *indices = ARENA_NEW(writer->arena, Code, count);
    g_autofree const Expr **exprs = g_new(const Expr *, count);
    for (int i = 0; i < count; i++) exprs[i] = place->subscripts[i].index;
    write_operands(writer, exprs, count, settles, indices);
    for (int i = 0; i < count; i++) indices[i] = wrapped(writer, indices[i]);
    return (Rest){place->offset, count, place->subscripts, indices};
}

static Rest without_first(Rest rest, int count) {
    return (Rest){rest.offset, rest.count - count, rest.subscripts + count, rest.indices + count};
}

// The offset and the first `count` subscripts, in units of so many words. Addresses wrap at 16
// bits, so a large u16 counts backwards.
static Code linear(Writer *writer, Rest rest, int count, uint32_t unit) {
    Code constant = constant_code(writer, SCALAR_XP, rest.offset / unit), sum = constant;
    bool wraps = false;
    for (int i = 0; i < count; i++) {
        Code term = rest.indices[i];
        wraps |= term.bounds.most > INT16_MAX && (count > 1 || constant.bounds.most);
        uint32_t factor = rest.subscripts[i].stride / unit;
        if (factor != 1)
            term = infix(writer, SCALAR_XP, term, "*", constant_code(writer, SCALAR_XP, factor),
                         MULTIPLICATIVE);
        sum = i ? infix(writer, SCALAR_XP, sum, "+", term, ADDITIVE) : term;
    }
    if (count && constant.bounds.most) sum = infix(writer, SCALAR_XP, sum, "+", constant, ADDITIVE);
    return wraps ? cast(writer, sum, SCALAR_XP) : sum;
}

// Paths

typedef struct Search {
    Writer *writer;
    const Type *goal;  // a number or a record
    bool shuns_unions; // a pointer into a union would hide from C that the other members change
    int unions;        // around the part at hand
    int steps;         // that are left
} Search;

static const char *path_from(Search *search, const char *text, const Type *type, Rest rest);

// `a[i][j]`, if `j` is known to stay in its row. C does not let it run on into the next.
static const char *by_dimensions(Search *search, const char *text, const Type *type, Rest rest) {
    Writer *writer = search->writer;
    for (bool is_outermost = true; type->kind == TYPE_ARRAY; is_outermost = false) {
        uint32_t unit = type->array.element->words, extent = type->array.extent;
        const Subscript *next = rest.count ? rest.subscripts : NULL;
        bool varies = next && next->stride == unit && next->extent == extent;
        if (varies &&
            (rest.offset >= unit ||
             !(is_outermost || lies_within(rest.indices->bounds, (Bounds){0, extent - 1}))))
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
static const char *flatly(Search *search, const char *pointer, const Type *type, Rest rest) {
    Writer *writer = search->writer;
    const Type *element = type_innermost(type);
    int count = 0;
    while (count < rest.count && rest.subscripts[count].stride % element->words == 0) count++;
    const char *text = TEXT("%s[%s]", pointer, linear(writer, rest, count, element->words).text);
    rest.offset %= element->words;
    return path_from(search, text, element, without_first(rest, count));
}

static const char *through_member(Search *search, const char *joined, const Type *type, Rest rest) {
    Writer *writer = search->writer;
    const char *path = NULL;
    if (type->record.is_union && search->shuns_unions) return NULL;
    search->unions += type->record.is_union;
    for (int i = 0; i < type->record.member_count && !path; i++) {
        const Member *member = &type->record.members[i];
        Rest inner = rest;
        inner.offset -= member->offset;
        if (inner.offset < member->type->words)
            path = path_from(search, TEXT("%s%s", joined, member_names(writer, type)[i]),
                             member->type, inner);
    }
    search->unions -= type->record.is_union;
    return path;
}

static bool arrives(const Search *search, const Type *type, Rest rest) {
    return !rest.offset && !rest.count && type_equal(type, search->goal);
}

static const char *path_from(Search *search, const char *text, const Type *type, Rest rest) {
    Writer *writer = search->writer;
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
static const char *find_path(Writer *writer, const Place *place, Rest rest, bool shuns_unions) {
    enum { MOST_STEPS = 2000 };
    Search search = {writer, type_innermost(place->type), shuns_unions, .steps = MOST_STEPS};
    Location start = writer->meanings[place->variable->id].location;
    const Type *type = place->variable->type;
    if (start.access == ACCESS_OBJECT) return path_from(&search, start.text, type, rest);
    if (start.access != ACCESS_POINTER) return NULL;
    if (type->kind == TYPE_ARRAY || arrives(&search, type, rest))
        return flatly(&search, start.text, type, rest);
    return through_member(&search, TEXT("%s->", start.text), type, rest);
}

// Words and addresses

Location whole_words(Writer *writer, const Variable *variable) {
    Location start = writer->meanings[variable->id].location;
    if (start.access == ACCESS_ADDRESS) return start;
    need(writer, "WORDS");
    if (start.access != ACCESS_WORDS)
        start.text = TEXT("WORDS(%s%s)", start.access == ACCESS_OBJECT ? "&" : "", start.text);
    start.access = ACCESS_WORDS;
    return start;
}

Location words_after(Writer *writer, Location first, Code offset) {
    if (g_str_equal(offset.text, "0")) return first;
    first.text = first.access == ACCESS_ADDRESS
                     ? TEXT("(u16)(%s + %s)", first.text, text_of(writer, offset, ADDITIVE))
                     : TEXT("%s + %s", first.text, text_of(writer, offset, MULTIPLICATIVE));
    first.constancy = MIN(first.constancy, offset.constancy);
    return first;
}

bool subscripts_disturb(Writer *writer, const Place *place) {
    for (int i = 0; i < place->subscript_count; i++)
        if (disturbs(writer, place->subscripts[i].index)) return true;
    return false;
}

// A base is read before the subscripts.
static Location starting_words(Writer *writer, const Place *place, bool settles) {
    Location start = whole_words(writer, place->variable);
    if (start.constancy != VARIES || !(settles || subscripts_disturb(writer, place))) return start;
    return (Location){ACCESS_ADDRESS, declare_c_scalar(writer, "u16", "base", false, start.text),
                      STABLE};
}

static Code all_words(Writer *writer, Rest rest) { return linear(writer, rest, rest.count, 1); }

Code place_offset(Writer *writer, const Place *place) {
    return all_words(writer, evaluate(writer, place, false));
}

Location locate_words(Writer *writer, const Place *place, bool settles) {
    Location start = starting_words(writer, place, settles);
    return words_after(writer, start, all_words(writer, evaluate(writer, place, settles)));
}

static Location locate_address(Writer *writer, const Place *place, bool settles) {
    const Meaning *meaning = &writer->meanings[place->variable->id];
    if (meaning->location.access == ACCESS_ADDRESS) return locate_words(writer, place, settles);
    Location home = {ACCESS_ADDRESS, TEXT("0x%x", meaning->address), CONSTANT};
    return words_after(writer, home, all_words(writer, evaluate(writer, place, settles)));
}

Code place_address(Writer *writer, const Place *place) {
    Location address = locate_address(writer, place, false);
    Code code = code_of(SCALAR_U16, UNARY, address.text, NULL, 0);
    code.constancy = address.constancy;
    return cast(writer, code, SCALAR_XP);
}

static Location locate(Writer *writer, const Place *place, bool settles, bool shuns_unions) {
    Location start = writer->meanings[place->variable->id].location;
    if (start.access >= ACCESS_WORDS) return locate_words(writer, place, settles);
    Rest rest = evaluate(writer, place, settles);
    Code offset = all_words(writer, rest);
    const char *path = find_path(writer, place, rest, shuns_unions);
    if (!path) return words_after(writer, whole_words(writer, place->variable), offset);
    return (Location){ACCESS_OBJECT, path, MIN(start.constancy, offset.constancy)};
}

Location locate_place(Writer *writer, const Place *place, bool settles) {
    return locate(writer, place, settles, false);
}

Location locate_argument(Writer *writer, const Place *place, const Variable *parameter,
                         bool settles) {
    if (parameter->base_is_read) return locate_address(writer, place, settles);
    if (!element_type(writer, parameter->type)) return locate_words(writer, place, settles);
    Location location = locate(writer, place, settles, true);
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

static const char *accessor(Writer *writer, Location location, ScalarType bits,
                            const char *by_words, const char *by_address) {
    bool is_address = location.access == ACCESS_ADDRESS;
    const char *name = TEXT("%s_%s", is_address ? by_address : by_words, name_of_type(bits));
    return TEXT("%s(%s%s", need(writer, name), location.text,
                is_address ? TEXT(", %s", need(writer, "HERE")) : "");
}

Code load(Writer *writer, Location location, ScalarType type) {
    if (location.access == ACCESS_OBJECT)
        return (Code){location.text, PRIMARY, type, type_bounds(type), .constancy = VARIES};
    ScalarType bits = bits_type(type);
    const char *text = TEXT("%s)", accessor(writer, location, bits, "load", "peek"));
    return reinterpreted(writer, load(writer, (Location){.text = text}, bits), type);
}

void store(Writer *writer, Location location, Code value) {
    ScalarType bits = bits_type(value.type);
    if (location.access == ACCESS_OBJECT)
        say(writer, "%s = %s;", location.text, typed(writer, value));
    else
        say(writer, "%s, %s);", accessor(writer, location, bits, "store", "poke"),
            typed(writer, reinterpreted(writer, value, bits)));
}

// Builds C expressions out of others.
#include "compiler/tungsten/c/writer.h"

#include "lib/machine/numbers.h"
#include "lib/machine/values.h"

CBounds type_bounds(ScalarType type) {
    if (type == SCALAR_U1) return (CBounds){0, 1};
    int64_t count = scalar_info[type].words == 1 ? 1 << 16 : (int64_t)1 << 32;
    bool is_signed = scalar_info[type].is_signed && !scalar_info[type].is_float;
    return is_signed ? (CBounds){-count / 2, count / 2 - 1} : (CBounds){0, count - 1};
}

CExpr c_expr(ScalarType type, CPrecedence precedence, const char *text, const CExpr *operands,
             int count) {
    CExpr code = {text, precedence, type, type_bounds(type), .constancy = CONSTANT};
    for (int i = 0; i < count; i++) {
        code.has_effects |= operands[i].has_effects;
        code.constancy = MIN(code.constancy, operands[i].constancy);
        code.depth = MAX(code.depth, operands[i].depth + 1);
    }
    return code;
}

const char *text_of(CWriter *writer, CExpr code, CPrecedence least) {
    return code.precedence < least ? TEXT("(%s)", code.text) : code.text;
}

CExpr infix(CWriter *writer, ScalarType type, CExpr left, const char *op, CExpr right,
            CPrecedence precedence) {
    CPrecedence least = precedence == BITWISE      ? UNARY
                        : precedence == COMPARISON ? ADDITIVE
                        : precedence < COMPARISON  ? COMPARISON
                                                   : precedence + 1;
    bool chains =
        left.precedence == precedence && precedence != BITWISE && precedence != COMPARISON;
    const char *text = TEXT("%s %s %s", chains ? left.text : text_of(writer, left, least), op,
                            text_of(writer, right, least));
    CExpr code = c_expr(type, precedence, text, (CExpr[]){left, right}, 2);
    code.is_int = scalar_info[type].words == 1;
    return code;
}

CExpr prelude_call(CWriter *writer, ScalarType type, const char *name, const CExpr *operands,
                   int count, const char *last) {
    g_autoptr(GString) text = g_string_new(use_prelude(writer, name));
    for (int i = 0; i < count; i++)
        g_string_append_printf(text, "%s%s", i ? ", " : "(", typed(writer, operands[i]));
    if (last) g_string_append_printf(text, "%s%s", count ? ", " : "(", last);
    return c_expr(type, PRIMARY, TEXT("%s)", text->str), operands, count);
}

CExpr cast(CWriter *writer, CExpr code, ScalarType type) {
    const char *text = TEXT("(%s)%s", name_of_type(type), text_of(writer, code, UNARY));
    CExpr result = c_expr(type, UNARY, text, &code, 1);
    if (lies_within(code.bounds, result.bounds)) result.bounds = code.bounds;
    return result;
}

CExpr wrapped(CWriter *writer, CExpr code) {
    return lies_within(code.bounds, type_bounds(code.type)) ? code : cast(writer, code, code.type);
}

const char *typed(CWriter *writer, CExpr code) {
    bool is_truth =
        code.type == SCALAR_U1 && code.precedence != BITWISE && code.precedence != CHOICE;
    return (code.is_int && !is_truth ? cast(writer, code, code.type) : code).text;
}

static const char *float_text(CWriter *writer, ScalarType type, uint32_t bits) {
    g_autoptr(GString) text = g_string_new(NULL);
    value_append(text, type, (uint16_t[]){bits, bits >> 16});
    if (type == SCALAR_HP) return TEXT("0x%04x /* %s */", bits, text->str);
    if (isinf(bits_float(bits))) return bits & FLOAT_SIGN ? "-INFINITY" : "INFINITY";
    return TEXT("%s%sf", text->str, strpbrk(text->str, ".e") ? "" : ".0");
}

CExpr c_constant(CWriter *writer, ScalarType type, uint32_t bits) {
    enum { MOST_DECIMAL = 1 << 20 };
    bool is_float = scalar_info[type].is_float;
    if (is_float && type != SCALAR_HP && isnan(bits_float(bits)))
        return reinterpreted(writer, c_constant(writer, SCALAR_U32, bits), type);
    int64_t number = type == SCALAR_XP    ? (int16_t)bits
                     : type == SCALAR_S32 ? (int32_t)bits
                                          : +(int64_t)bits;
    const char *text = is_float ? float_text(writer, type == SCALAR_HP ? type : SCALAR_SP, bits)
                       : number == INT32_MIN                     ? "INT32_MIN"
                       : type != SCALAR_U32 && type != SCALAR_WV ? TEXT("%d", (int)number)
                       : bits < MOST_DECIMAL                     ? TEXT("%uu", bits)
                                                                 : TEXT("0x%xu", bits);
    CExpr code = c_expr(type, *text == '-' ? UNARY : PRIMARY, text, NULL, 0);
    if (!is_float) code.bounds = (CBounds){number, number};
    return code;
}

static bool is_c_float(ScalarType type) { return type == SCALAR_SP || type == SCALAR_EP; }

CExpr reinterpreted(CWriter *writer, CExpr code, ScalarType type) {
    if (code.type == type || (is_c_float(code.type) && is_c_float(type))) {
        code.type = type;
        return code;
    }
    if (is_c_float(code.type))
        return reinterpreted(writer, prelude_call(writer, SCALAR_U32, "as_u32", &code, 1, NULL),
                             type);
    if (is_c_float(type)) {
        CExpr bits = reinterpreted(writer, code, SCALAR_U32);
        return prelude_call(writer, type, "as_sp", &bits, 1, NULL);
    }
    if (code.type == SCALAR_XP && scalar_info[type].words > 1)
        code = cast(writer, code, SCALAR_U16);
    code = scalar_info[type].words > 1 ? wrapped(writer, code) : code;
    CBounds own = type_bounds(code.type), wanted = type_bounds(type);
    if (own.least != wanted.least || own.most != wanted.most) return cast(writer, code, type);
    code.type = type;
    return code;
}

CExpr stabilised(CWriter *writer, CExpr code) {
    enum { DEEPEST = 4 };
    if (code.constancy != VARIES && code.depth <= DEEPEST) return code;
    const char *name =
        declare_c_scalar(writer, name_of_type(code.type), "t", false, typed(writer, code));
    return (CExpr){name, PRIMARY, code.type, wrapped(writer, code).bounds,
                   .constancy = MAX(code.constancy, STABLE)};
}

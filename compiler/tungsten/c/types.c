// C's types for Tungsten's, and declarations with their initial values.
#include "compiler/tungsten/c/writer.h"

#include "lib/machine/numbers.h"

typedef struct CStruct {
    const char *type; // NULL if C cannot lay it out
    const char **members;
} CStruct;

static const char *dimensions(CWriter *writer, const Type *type) {
    if (type->kind != TYPE_ARRAY) return "";
    return TEXT("[%u]%s", type->array.extent, dimensions(writer, type->array.element));
}

// C has no empty arrays.
static const CStruct *record_of(CWriter *writer, const Type *type) {
    CStruct *record = g_hash_table_lookup(writer->records, type);
    if (record) return record;
    record = ARENA_NEW(writer->arena, CStruct, 1);
    g_hash_table_insert(writer->records, (void *)type, record);
    record->members = ARENA_NEW(writer->arena, const char *, type->record.member_count);
    g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GString) body = g_string_new(NULL);
    for (int i = 0; i < type->record.member_count; i++) {
        const Member *member = &type->record.members[i];
        const char *element = member->type->words ? element_type(writer, member->type) : NULL;
        if (!element) return record;
        record->members[i] = member_name(writer, taken, member->name);
        g_string_append_printf(body, "    %s %s%s;\n", element, record->members[i],
                               dimensions(writer, member->type));
    }
    record->type = TEXT("%s %s", type->record.is_union ? "union" : "struct",
                        global_name(writer, type->record.tag ?: "record"));
    g_string_append_printf(writer->types, "%s {\n%s};\n\n", record->type, body->str);
    return record;
}

const char *element_type(CWriter *writer, const Type *type) {
    if (type->kind == TYPE_SCALAR) return name_of_type(computing_type(type->scalar));
    if (type->kind == TYPE_RECORD) return record_of(writer, type)->type;
    return type->array.element->words ? element_type(writer, type->array.element) : NULL;
}

const char *const *member_names(CWriter *writer, const Type *record) {
    return record_of(writer, record)->members;
}

static uint32_t words_before_zeros(const uint16_t *words, uint32_t count) {
    while (count && !words[count - 1]) count--;
    return count;
}

static void separate(GString *out) {
    enum { WIDTH = 84 };
    const char *start = memrchr(out->str, '\n', out->len) ?: out->str;
    g_string_append(out, out->str + out->len - start > WIDTH ? ",\n    " : ", ");
}

// No constant of C has a NaN's payload, so that is left unsaid.
static void append_scalar(GString *out, CWriter *writer, ScalarType type, uint16_t *words) {
    enum { PLAIN_NAN = FLOAT_EXPONENT | FLOAT_QUIET };
    if (type == SCALAR_U64) {
        g_string_append(out, "{{0}}");
        return;
    }
    uint32_t bits = words[0] | (scalar_info[type].words > 1 ? (uint32_t)words[1] << 16 : 0);
    bool is_nan = (type == SCALAR_SP || type == SCALAR_EP) && isnan(bits_float(bits));
    g_string_append(out, is_nan ? "NAN" : c_constant(writer, computing_type(type), bits).text);
    if (!is_nan || bits == PLAIN_NAN) memset(words, 0, scalar_info[type].words * sizeof *words);
}

// Zeroes the words that it has said.
static void append_initial(GString *out, CWriter *writer, const Type *type, uint16_t *words) {
    if (type->kind == TYPE_SCALAR) return append_scalar(out, writer, type->scalar, words);
    g_string_append_c(out, '{');
    if (type->kind == TYPE_ARRAY) {
        uint32_t end = MAX(words_before_zeros(words, type->words), 1);
        for (uint32_t at = 0; at < end; at += type->array.element->words) {
            if (at) separate(out);
            append_initial(out, writer, type->array.element, words + at);
        }
    } else if (type->record.is_union) {
        int widest = 0;
        for (int i = 0; i < type->record.member_count; i++)
            if (type->record.members[i].type->words > type->record.members[widest].type->words)
                widest = i;
        g_string_append_printf(out, ".%s = ", member_names(writer, type)[widest]);
        append_initial(out, writer, type->record.members[widest].type, words);
    } else {
        for (int i = 0; i < type->record.member_count; i++) {
            const Member *member = &type->record.members[i];
            if (i) separate(out);
            append_initial(out, writer, member->type, words + member->offset);
        }
    }
    g_string_append_c(out, '}');
}

bool append_object(GString *out, CWriter *writer, const Type *type, const char *name,
                   const uint16_t *initial) {
    const char *element = type->words ? element_type(writer, type) : NULL;
    size_t start = out->len;
    if (element) {
        g_string_append_printf(out, "%s %s%s", element, name, dimensions(writer, type));
        if (!initial || !words_before_zeros(initial, type->words)) return true;
        g_autofree uint16_t *unsaid = g_memdup2(initial, type->words * sizeof *initial);
        append_initial(g_string_append(out, " = "), writer, type, unsaid);
        if (!words_before_zeros(unsaid, type->words)) return true;
    }
    g_string_append(g_string_truncate(out, start), "_Alignas(4) ");
    const Type *words =
        type_array(writer->arena, type_scalar(SCALAR_U16), MAX(type->words, 1), NULL);
    append_object(out, writer, words, name, type->words ? initial : NULL);
    return false;
}

#include "lib/formats/number_list.h"

#include "lib/formats/number_table.h"

#include <string.h>

#define SPACE " \t\r\n"

bool is_number_list(const char *text) {
    if (has_extension(text, ".bin") || is_npy_path(text) || is_table_path(text)) return false;
    const char *first = text + strspn(text, SPACE);
    if (*first == '[' || *first == '(') return !g_file_test(text, G_FILE_TEST_EXISTS);
    char *end;
    g_ascii_strtod(text, &end);
    return end != text && (!*end || strchr("," SPACE, *end));
}

typedef struct ListParser {
    const char *at;
    bool has_commas; // so that space alone parts nothing, and `1 000,2` is not three numbers
    GPtrArray *numbers;
    Shape shape; // its rank is 0 until the first number
} ListParser;

static const char *parse_items(ListParser *parser, int depth, char closer);

// Each returns what is wrong, or NULL.
static const char *parse_item(ListParser *parser, int depth) {
    const char *start = parser->at;
    if (*start == '[' || *start == '(') {
        parser->at++;
        return depth == MAX_NPY_RANK ? "its brackets nest too deeply"
                                     : parse_items(parser, depth + 1, *start == '[' ? ']' : ')');
    }
    parser->at += strcspn(start, parser->has_commas ? "[]()," : "[]()" SPACE);
    if (parser->at == start)
        return *start == ',' ? "a number is missing" : "its brackets do not match";
    if (parser->shape.rank && parser->shape.rank != depth) return "its rows differ in shape";
    parser->shape.rank = depth;
    g_ptr_array_add(parser->numbers, g_strchomp(g_strndup(start, parser->at - start)));
    return NULL;
}

static const char *parse_items(ListParser *parser, int depth, char closer) {
    size_t count = 0, *extent = &parser->shape.extents[depth - 1];
    for (; *(parser->at += strspn(parser->at, SPACE)) != closer; count++) {
        const char *flaw = parse_item(parser, depth);
        if (flaw) return flaw;
        parser->at += strspn(parser->at, SPACE);
        parser->at += *parser->at == ',';
    }
    parser->at += closer != '\0';
    if (!count) return "it has a row with no numbers";
    if (*extent && *extent != count) return "its rows differ in shape";
    *extent = count;
    return NULL;
}

GPtrArray *number_list_parse(const char *text, Shape *shape, Diagnostics *diagnostics) {
    g_autoptr(GPtrArray) numbers = g_ptr_array_new_with_free_func(g_free);
    ListParser parser = {text, strchr(text, ','), numbers, {0}};
    const char *flaw = parse_items(&parser, 1, '\0');
    if (flaw) {
        diag_error(diagnostics, NO_SPAN, "cannot read the list '%.60s': %s", text, flaw);
        return NULL;
    }
    // Brackets round the whole add no axis.
    int skipped = parser.shape.rank > 1 && parser.shape.extents[0] == 1;
    *shape = (Shape){parser.shape.rank - skipped, {0}};
    memcpy(shape->extents, parser.shape.extents + skipped, shape->rank * sizeof *shape->extents);
    return g_steal_pointer(&numbers);
}

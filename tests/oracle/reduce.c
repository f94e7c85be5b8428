#include "tests/oracle/reduce.h"

#include "tests/oracle/bench.h"

typedef struct Reduction {
    GString *text;
    StillFails *still_fails;
    void *context;
} Reduction;

// Puts `length` bytes of `replacement` in place of [from, to), if that is shorter and still fails.
static bool try_edit(Reduction *reduction, size_t from, size_t to, const char *replacement,
                     size_t length) {
    if (length >= to - from) return false;
    g_autoptr(GString) edited = g_string_new_len(reduction->text->str, (gssize)from);
    g_string_append_len(edited, replacement, (gssize)length);
    g_string_append(edited, reduction->text->str + to);
    if (!reduction->still_fails(edited->str, reduction->context)) return false;
    g_string_assign(reduction->text, edited->str);
    return true;
}

// The position after the bracket that closes the one at `at`. A range closes '[' with ')'.
static size_t past_bracket(const char *text, size_t at) {
    int depth = 0;
    do {
        depth += strchr("([{", text[at]) ? 1 : strchr(")]}", text[at]) ? -1 : 0;
    } while (text[++at] && depth > 0);
    return at;
}

static size_t past_line(const char *text, size_t at) {
    at += strcspn(text + at, "\n");
    return at + (text[at] != 0);
}

// A line goes with the block that it opens; failing that, the block may do without its line.
static bool drop_statement(Reduction *reduction, size_t start) {
    const char *text = reduction->text->str;
    size_t next = past_line(text, start);
    if (g_strstr_len(text + start, (gssize)(next - start), REFUSED_NOTE)) return false;
    if (next < 2 || text[next - 2] != '{') return try_edit(reduction, start, next, "", 0);
    size_t closer = past_bracket(text, next - 2) - 1, end = past_line(text, closer);
    return try_edit(reduction, start, end, "", 0) ||
           try_edit(reduction, start, end, text + next, closer - next);
}

static bool simplify_bracket(Reduction *reduction, size_t start) {
    const char *text = reduction->text->str;
    size_t end = past_bracket(text, start);
    if (text[start] == '[') return try_edit(reduction, start, end, "[0]", 3);
    if (text[start] == '{') return try_edit(reduction, start, end, "{1, 2, 3}", 9);
    if (try_edit(reduction, start, end, "(1)", 3)) return true;
    for (size_t inner = start + 1; inner < end - 1;) {
        size_t stop = inner;
        while (stop < end - 1 && text[stop] != ' ')
            stop = strchr("([", text[stop]) ? past_bracket(text, stop) : stop + 1;
        bool is_operand = g_ascii_isalnum(text[inner]) || text[inner] == '(';
        if (is_operand && try_edit(reduction, start, end, text + inner, stop - inner)) return true;
        inner = stop + 1;
    }
    return false;
}

// Later lines use earlier ones, so they go first.
static bool drop_statements(Reduction *reduction) {
    bool shrank = false;
    for (size_t at = reduction->text->len; at--;)
        if (at < reduction->text->len && (at == 0 || reduction->text->str[at - 1] == '\n'))
            shrank |= drop_statement(reduction, at);
    return shrank;
}

// What a note says is true only of its line as it stands.
static bool precedes_note(const char *text, size_t at) {
    return g_strstr_len(text + at, (gssize)(past_line(text, at) - at), "//!");
}

static bool simplify_brackets(Reduction *reduction) {
    bool shrank = false;
    for (size_t at = 0; at < reduction->text->len; at++)
        while (strchr("([{", reduction->text->str[at]) &&
               !precedes_note(reduction->text->str, at) && simplify_bracket(reduction, at))
            shrank = true;
    return shrank;
}

void reduce_kernel(GString *text, StillFails *still_fails, void *context) {
    Reduction reduction = {text, still_fails, context};
    do {
        while (drop_statements(&reduction)) continue;
    } while (simplify_brackets(&reduction));
}

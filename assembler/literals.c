// The values of numbers, quoted text and register names.
#include "assembler/grammar.tab.h"

#include <math.h>
#include <mpfr.h>
#include <string.h>

static bool parse_real(const char *text, YetiValue *value) {
    MPFR_DECL_INIT(real, DBL_MANT_DIG);
    char *end = NULL;
    bool inexact = mpfr_strtofr(real, text, &end, 0, MPFR_RNDZ) != 0;
    union {
        double real;
        uint64_t bits;
    } odd = {mpfr_get_d(real, MPFR_RNDZ)};
    mpfr_free_cache2(MPFR_FREE_LOCAL_CACHE);
    odd.bits |= inexact;
    *value = (YetiValue){.real = odd.real, .kind = VALUE_REAL};
    return end != text && !*end;
}

bool parse_number(const char *text, YetiValue *value) {
    const char *digits = text + (*text == '-' || *text == '+');
    int letter = *digits == '0' ? g_ascii_tolower(digits[1]) : 0;
    int base = letter == 'x' ? 16 : letter == 'b' ? 2 : 10;
    if (strpbrk(digits, base == 16 ? ".pP" : ".eE")) return parse_real(text, value);
    uint64_t magnitude = 0;
    if (!g_ascii_string_to_unsigned(digits + (base == 10 ? 0 : 2), base, 0, UINT64_MAX, &magnitude,
                                    NULL))
        return false;
    *value = integer_value(*text == '-' ? -(Integer)magnitude : magnitude);
    value->bits = base != 10 && *text != '-';
    return true;
}

static bool register_value(OperandKind kind, int number, YetiValue *value) {
    *value = (YetiValue){.operand = {kind, number, 0}, .kind = VALUE_REGISTER};
    return true;
}

static bool queue_value(YetiValueKind kind, int number, YetiValue *value) {
    *value = (YetiValue){number, .kind = kind};
    return number >= 0 && number < FABRIC_QUEUES;
}

// Numbers that no register has (D1, P7) are taken too, to be refused with a better message.
bool parse_register(const char *text, YetiValue *value) {
    if (!g_ascii_isupper(text[0]) || !text[1]) return false;
    if (strcmp(text, "SP") == 0) return register_value(OPERAND_SP, 0, value);
    if (strcmp(text, "IP") == 0) return register_value(OPERAND_IP, 0, value);
    if (strcmp(text, "JTR0") == 0) return register_value(OPERAND_JTR, 0, value);
    int digit = g_ascii_isupper(text[1]) ? -1 : g_ascii_xdigit_value(text[1]);
    if (!text[2]) {
        if (digit < 0) return false;
        if (text[0] == 'R') return register_value(OPERAND_REGISTER, digit, value);
        if (text[0] == 'D') return register_value(OPERAND_PAIR, digit, value);
        if (text[0] == 'P' && digit < 10) return register_value(OPERAND_PREDICATE, digit, value);
        return text[0] == 'A' && digit < 10 && register_value(OPERAND_ACCUMULATOR, digit, value);
    }
    int last = text[3] ? -1 : g_ascii_xdigit_value(text[2]);
    if (text[1] == 'Q' && text[0] == 'I') return queue_value(VALUE_INPUT_QUEUE, last, value);
    if (text[1] == 'Q' && text[0] == 'O') return queue_value(VALUE_OUTPUT_QUEUE, last, value);
    if (text[1] == 'Q' && text[0] == 'F') return queue_value(VALUE_FIFO, last, value);
    return text[0] == 'T' && digit >= 0 && digit < DSR_COUNT / 16 && last >= 0 &&
           register_value(OPERAND_DSR, digit * 16 + last, value);
}

int scan_error(YetiParser *parser, const char *message) {
    diag_error(parser->diagnostics, parser->current, "%s", message);
    return TOKEN_YETI_error;
}

int scan_number(YetiParser *parser, const char *text, YetiNode **node) {
    *node = new_node(parser, NODE_LITERAL, parser->current, NULL, NULL);
    if (parse_number(text, &(*node)->literal)) return TOKEN_LITERAL;
    return scan_error(parser, "this is not a number of at most 64 bits");
}

int scan_stack_operand(YetiParser *parser, OperandKind kind, YetiNode **node) {
    *node = new_node(parser, NODE_LITERAL, parser->current, NULL, NULL);
    register_value(kind, 0, &(*node)->literal);
    return TOKEN_STACK_OPERAND;
}

// The character that the escape at `*at` stands for, or 0. Moves to the escape's last character.
static int unescape(const char **at) {
    const char *text = ++*at;
    if (*text == 'n') return '\n';
    if (*text == 't') return '\t';
    if (*text != 'x') return strchr("\\\"'`", *text) ? *text : 0;
    if (text[1] < '0' || text[1] > '7' || !g_ascii_isxdigit(text[2])) return 0;
    *at += 2;
    return g_ascii_xdigit_value(text[1]) << 4 | g_ascii_xdigit_value(text[2]);
}

int scan_quoted(YetiParser *parser, const char *text, YetiNode **node) {
    char *contents = arena_alloc(parser->arena, strlen(text)), *end = contents;
    for (const char *at = text + 1; at[1]; at++)
        if (!(*end++ = (char)(*at == '\\' ? unescape(&at) : *at)))
            return scan_error(parser,
                              "the escapes are \\n, \\t, \\\\, a quote, and \\x01 to \\x7f");
    *node = new_node(parser, *text == '`' ? NODE_NAME : NODE_LITERAL, parser->current, NULL, NULL);
    if (*text == '`') {
        (*node)->name = contents;
        return *contents ? TOKEN_NAME : scan_error(parser, "a name cannot be empty");
    }
    if (*text == '\'' && g_utf8_strlen(contents, -1) != 1)
        return scan_error(parser, "single quotes hold one character");
    (*node)->literal = *text == '"' ? (YetiValue){.text = contents, .kind = VALUE_TEXT}
                                    : integer_value(g_utf8_get_char(contents));
    return TOKEN_LITERAL;
}

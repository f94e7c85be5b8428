#include "compiler/tungsten/front/advice.h"

#include <glib.h>

typedef struct Advice {
    const char *spellings[10];
    const char *text;
} Advice;

static const Advice on_syntax[] = {
    {{"for"}, "a counted loop is written 'i in [0, N) ...'"},
    {{"do"}, "Tungsten has no 'do'; use 'while (...) { ... }'"},
    {{"switch", "case", "elif"}, "use a chain of 'if' and 'else if'"},
    {{"break", "continue", "goto"},
     "Tungsten has no 'break', 'continue' or 'goto'; test a flag in a 'while', or 'return' from a "
     "function"},
    {{"sizeof"}, "Tungsten has no 'sizeof'; keep the extent in a 'const'"},
    {{"enum", "#define"}, "name a value with 'xp const NAME = 1;'"},
    {{"#include"}, "'import name;' brings in name.w"},
    {{"#if", "#ifdef", "#ifndef", "#else", "#endif"},
     "a plain 'if' on a 'param' is decided at compile time"},
    {{"int", "short", "long", "char", "unsigned", "i16", "i32"},
     "the integer types are xp, s16, u16, s32 and u32"},
    {{"float", "double", "half", "f16", "f32"}, "the float types are hp, ep and sp"},
    {{"bool", "true", "false"}, "a truth value is a u1, and is 0 or 1"},
    {{"void", "fn", "def"}, "a function is written 'function name(xp v) -> xp { ... }'"},
    {{"++", "--"}, "write 'v += 1;' or 'v -= 1;' as a statement of its own"},
    {{"*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>="},
     "only '+=' and '-=' combine with an operator; write 'v = v * 2;'"},
    {{"and", "or", "not"}, "the logical operators are '&&', '||' and '!'"},
    {{"**", "pow", "powf"}, "for a power, multiply, or 'import math;' and write 'exp(y * log(x))'"},
    {{"Σ"}, "that is the Greek letter; the sum is '∑' (U+2211)"},
    {{"≤", "≥", "≠"}, "comparisons are written '<=', '>=' and '!='"},
    {{"→"}, "a result type follows '->'"},
};

static const Advice on_names[] = {
    {{"abs", "fabs", "fabsf"}, "write 'max(v, -v)'"},
    {{"M_PI", "PI", "pi", "π"}, "declare it: 'sp const PI = 3.14159265;'"},
    {{"print", "printf", "puts"},
     "a kernel cannot print; store into a file-level array, which the host reads"},
    {{"sqrt", "rsqrt", "exp", "log", "tanh", "sin", "cos"}, "add 'import math;'"},
    {{"CE_TSC_ADDR", "CE_PERF_CNTR_CTRL_ADDR"}, "add 'import arch_hdr;'"},
};

static const char *find_advice(const Advice *table, size_t count, const char *spelling) {
    for (size_t i = 0; i < count; i++)
        if (g_strv_contains(table[i].spellings, spelling)) return table[i].text;
    return NULL;
}

const char *foreign_advice(const char *spelling) {
    return find_advice(on_syntax, G_N_ELEMENTS(on_syntax), spelling);
}

const char *unknown_name_advice(const char *name) {
    const char *advice = find_advice(on_names, G_N_ELEMENTS(on_names), name);
    return advice ? advice : foreign_advice(name);
}
